"""What a corpus has, what it lacks, and which of its files are damaged."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from artic.core.corpus import PARTS, Utterance
from artic.core.errors import InputError
from artic.core.files import read_bytes
from artic.core.skips import Skip, count_skips
from artic.core.workers import start_workers
from artic.ema_io.articulation import check_header
from artic.ema_io.audio import read_audio_header
from artic.ema_io.clocks import check_lengths
from artic.ema_io.corpora.reading import Selection, read_corpus
from artic.ema_io.session import Session, find_session


class _Look(NamedTuple):
    audio_seconds: float
    audio_rate: int | None
    setup: tuple[float, tuple[str, ...]] | None
    faults: list[Skip]


def describe_corpus(root: Path, only: Selection, deep: bool, jobs: int | None) -> dict[str, Any]:
    """Return the facts that `info` gives for a folder."""
    corpus = read_corpus(root, only=only)
    look = partial(_look_at, deep=deep, session_of=cache(find_session))
    with start_workers(jobs) as workers:
        looks = list(workers.in_processes().map(look, corpus, "Checking"))
    faults = list(dict.fromkeys(fault for look in looks for fault in look.faults))
    counts = {part: sum(getattr(u, part) is not None for u in corpus) for part in PARTS}
    setups = Counter(look.setup for look in looks if look.setup)
    return {
        "layout": corpus.layout,
        "simulated": find_session(root).simulated,
        "n_utterances": len(corpus),
        "n_takes": len({utterance.take for utterance in corpus}),
        "n_speakers": len(corpus.speakers),
        "audio_minutes": round(sum(look.audio_seconds for look in looks) / 60, 2),
        "audio_rates_hz": sorted({look.audio_rate for look in looks if look.audio_rate}),
        "counts": counts,
        "speakers": corpus.describe_speakers(),
        "sweeps": [
            {"rate_hz": rate, "sensors": list(sensors), "n": n}
            for (rate, sensors), n in setups.most_common()
        ],
        "missing": {
            part: [u.id for u in corpus if getattr(u, part) is None]
            for part in PARTS
            if 0 < counts[part] < len(corpus)
        },
        "left_out": _by_reason(corpus.skipped),
        "damaged": _by_reason(faults),
        "read_in_full": deep,
    }


def _by_reason(skips: Iterable[Skip]) -> list[dict[str, Any]]:
    skips = list(skips)
    return [
        {"reason": reason, "n": n, "details": [s.detail for s in skips if s.reason == reason]}
        for reason, n in count_skips(skips).items()
    ]


def _look_at(utterance: Utterance, deep: bool, session_of: Callable[[Path], Session]) -> _Look:
    faults: list[Skip] = []

    def attempt(what: str, read: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return read(*arguments)
        except InputError as error:
            # Labels are read against their audio, and then repeat its fault.
            if all(str(error) != fault.detail for fault in faults):
                faults.append(Skip(what, str(error)))

    header = recording = None
    sound, sweep = utterance.audio, utterance.articulation
    if sound and (deep or sound.path.suffix.casefold() != ".mat"):  # MVIEW's sound has no header.
        header = attempt("audio", read_audio_header, sound.path)
    if sweep and deep:
        recording = attempt("articulation", sweep.read)
    elif sweep:
        attempt("articulation", check_header, sweep.path, session_of(sweep.path.parent))
    if recording and header:
        attempt("lengths", check_lengths, utterance.id, recording, header.duration)
    rest = {"labels": utterance.labels or utterance.annotation, "transcripts": utterance.transcript}
    for what, source in (rest | {"audio": sound if header and deep else None}).items():
        if source:
            attempt(what, source.read if deep else partial(read_bytes, source.path, 512))
    setup = (round(recording.rate, 1), recording.sensors) if recording else None
    return _Look(header.duration if header else 0.0, header.rate if header else None, setup, faults)
