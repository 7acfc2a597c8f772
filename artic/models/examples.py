"""Utterances read into memory for training or alignment."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from typing import Any, TypeVar

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.labels import Tier
from artic.core.skips import Skip, describe_skips
from artic.core.workers import Workers
from artic.ema_io.audio import read_audio_header
from artic.features.front_end import FrontEnd
from artic.features.movement import Extent, Movement, MovementOnDisk, read_movement
from artic.language.words import fingerprint

T = TypeVar("T")
_LARGE_BYTES = 2**29
_FLAT = 1e-3  # Cepstra of digital silence differ by rounding alone.


@dataclass(frozen=True, eq=False)
class Example:
    """An utterance's (time, static) features, and whatever else is known of it.

    ``digest`` is that of `identify`, where that was made as the audio was read.
    """

    utterance: Utterance
    static: Array = field(repr=False)
    duration: float
    phones: Tier | None = field(default=None, repr=False)
    text: str | None = None
    movement: Movement | MovementOnDisk | None = field(default=None, repr=False)
    digest: str | None = field(default=None, repr=False)

    @property
    def is_compact(self) -> bool:
        """Whether it belongs to a corpus so large that memory has to be spared."""
        return bool(self.static.dtype == np.float16)


def identify(utterance: Utterance, duration: float) -> str:
    """Return a digest by which a take is known again, even in a copy of the corpus."""
    path = utterance.audio.path if utterance.audio else None
    checksum = zlib.crc32(path.read_bytes()) if path and path.is_file() else utterance.speaker
    return fingerprint(f"{utterance.id.rpartition('/')[2]} {duration:.6f} {checksum}")


def for_each(
    function: Callable[[Utterance], T],
    utterances: Iterable[Utterance],
    workers: Workers,
    description: str,
    reason: str = "utterances that cannot be used",
    *,
    spread: bool = False,
) -> tuple[dict[str, T], list[Skip]]:
    """Return the result for each utterance by its id. One that raises `InputError` is skipped.

    With ``spread``, the function may run on a cluster.
    """

    def attempt(utterance: Utterance) -> T | Skip:
        try:
            return function(utterance)
        except InputError as error:
            return Skip(reason, str(error))

    utterances = list(utterances)
    results = list((workers.spread if spread else workers.map)(attempt, utterances, description))
    return (
        {u.id: r for u, r in zip(utterances, results, strict=True) if not isinstance(r, Skip)},
        [result for result in results if isinstance(result, Skip)],
    )


def check_some_left(n_left: int, corpus: Corpus, skipped: Iterable[Skip]) -> None:
    """Raise `InputError`, with the reasons, if everything was skipped."""
    if not n_left:
        raise InputError(f"No utterance of {corpus.root} can be used.\n{describe_skips(skipped)}")


def at_most(corpus: Corpus, seconds: float) -> Corpus:
    """Return an even sample of a corpus, with about so many seconds of audio, or else all."""
    total = 0.0
    for utterance in corpus:
        with suppress(InputError):  # Reading it will say what is wrong.
            total += read_audio_header(utterance.audio.path).duration if utterance.audio else 0
    if total <= seconds:
        return corpus
    n_kept = ceil(len(corpus) * seconds / total)
    return corpus.select(corpus.utterances[i * len(corpus) // n_kept].id for i in range(n_kept))


def read_examples(
    corpus: Corpus, front_end: FrontEnd, workers: Workers, *, use_labels: bool = True
) -> tuple[list[Example], list[Skip]]:
    """Read the utterances that have audio, and phone labels or a transcript.

    The features of a large corpus, from about five hours, are kept in half precision.
    """
    paths = {utterance.audio.path for utterance in corpus if utterance.audio}
    is_large = sum(path.stat().st_size for path in paths if path.is_file()) > _LARGE_BYTES

    def read(utterance: Utterance) -> dict[str, Any]:
        phones = utterance.read_phones() if use_labels and utterance.labels else None
        if phones is None and utterance.transcript is None:
            labels = "phone labels (.lab, .phn, .TextGrid) and no " if use_labels else ""
            raise InputError(
                f"{utterance.id} has no {labels}usable transcript (.txt). "
                "Add one under the same name."
            )
        try:
            text = utterance.read_text()
        except InputError:
            if phones is None:
                raise
            text = None  # Beside labels, the text only tells which prompts were seen.
        static, duration = front_end.extract(utterance)
        if front_end.is_cepstral and len(static) > 1 and np.ptp(static, axis=0).max() < _FLAT:
            raise InputError(
                f"{utterance.id} holds no sound. If the microphone is on another channel, "
                "name that channel in session.toml."
            )
        if is_large:
            static = np.clip(static, -6e4, 6e4).astype(np.float16)
        digest = identify(utterance, duration)
        return dict(static=static, duration=duration, phones=phones, text=text, digest=digest)

    found, skipped = for_each(read, corpus, workers.in_processes(front_end.is_cepstral), "Reading")
    check_some_left(len(found), corpus, skipped)
    return [Example(corpus[k], **own) for k, own in found.items()], [*corpus.skipped, *skipped]


def add_movement(
    examples: Sequence[Example], step: float, workers: Workers
) -> tuple[list[Example], list[Skip]]:
    """Read the articulation. An example that has none is kept, for its sound."""
    durations = {example.utterance.id: example.duration for example in examples}
    is_large = examples[0].is_compact

    def reader(utterance: Utterance) -> Callable[[], Movement]:
        return partial(read_movement, utterance, durations[utterance.id], step)

    def read(utterance: Utterance) -> Movement | Extent:
        movement = reader(utterance)()
        return movement.extent if is_large else movement

    movements, skipped = for_each(
        read,
        [example.utterance for example in examples],
        workers.in_processes(),
        "Reading articulation",
        "articulation that cannot be used (the audio is kept)",
    )
    if not movements:
        raise InputError(
            "A DBN is trained on articulation, and no utterance has any that can be used. "
            f"Add it, or train the model hmm.\n{describe_skips(skipped)}"
        )

    def complete(example: Example) -> Example:
        if isinstance(found := movements.get(example.utterance.id), Extent):
            return replace(example, movement=MovementOnDisk(found, reader(example.utterance)))
        return replace(example, movement=found)

    return list(map(complete, examples)), skipped
