"""Labelled phones as stretches of frames, and as batches for the engine."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays, offsets_of, ranges
from artic.core.frames import frame_at
from artic.core.skips import Skip
from artic.features.front_end import FrontEnd
from artic.language.phone_graph import phone_sequence
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch
from artic.models.examples import Example

_BATCH_FRAMES = 10_000


@dataclass(frozen=True, eq=False)
class Segments(ReadOnlyArrays):
    """Phone tokens in order. Frames are counted through all examples, one after another.

    Attributes
    ----------
    phones, starts, lengths, examples
        (token,) each token's phone, first frame, number of frames and example.
    offsets
        (example + 1,) each example's first frame.
    """

    phones: Array = field(repr=False)
    starts: Array = field(repr=False)
    lengths: Array = field(repr=False)
    examples: Array = field(repr=False)
    offsets: Array = field(repr=False)

    @property
    def rows(self) -> Array:
        """The frames of every token, token after token."""
        return ranges(self.starts, self.lengths)

    def select(self, tokens: Array) -> "Segments":
        """Return some tokens, given by mask or by index."""
        names = ("phones", "starts", "lengths", "examples")
        return replace(self, **{name: getattr(self, name)[tokens] for name in names})

    def count_frames(self, n_phones: int) -> Array:
        """Return (phone,) the number of frames."""
        return np.bincount(self.phones, self.lengths, n_phones).astype(np.int64)

    def parts(self, n_parts: int) -> list[Array]:
        """Return for each example (time,) the phone and equal part of it that a frame lies in.

        The value is ``phone * n_parts + part``, or -1 outside every token.
        """
        lengths = np.repeat(self.lengths, self.lengths)
        within = self.rows - np.repeat(self.starts, self.lengths)
        classes = np.full(self.offsets[-1], -1, np.int32)
        parts = (2 * within + 1) * n_parts // (2 * lengths)
        classes[self.rows] = np.repeat(self.phones, self.lengths) * n_parts + parts
        return np.split(classes, self.offsets[1:-1])


def find_segments(
    examples: Sequence[Example], phones: Sequence[str], step: float
) -> tuple[Segments, list[Skip]]:
    """Turn the examples' labels into frames. Labels that are not among ``phones`` are skipped."""
    index = {phone: number for number, phone in enumerate(phones)}
    tokens = [(i, token) for i, example in enumerate(examples) for token in example.phones or ()]
    offsets = offsets_of([len(example.static) for example in examples])
    owners = np.array([owner for owner, _ in tokens], np.int64)
    numbers = np.array([index.get(token.label, -1) for _, token in tokens], np.int64)
    bounds = frame_at(np.reshape([token[:2] for _, token in tokens], (-1, 2)), step)
    outside = (bounds[:, 0] > np.diff(offsets)[owners]) | (bounds[:, 1] < 0)
    bounds = np.clip(bounds, 0, np.diff(offsets)[owners, None])
    starts, lengths = offsets[owners] + bounds[:, 0], bounds[:, 1] - bounds[:, 0]
    unknown = Counter(token.label for _, token in tokens if token.label not in index)
    late = Counter(examples[owner].utterance.id for owner in owners[outside])
    skipped = [Skip("segments of phones that the model lacks", *item) for item in unknown.items()]
    skipped += [Skip("segments outside their audio", *item) for item in late.items()]
    segments = Segments(numbers, starts, lengths, owners, offsets)
    return segments.select((numbers >= 0) & ~outside), skipped


def fit_lengths(
    segments: Segments, min_frames: Array, phones: Sequence[str], *, widen: bool
) -> tuple[Segments, int, list[Skip]]:
    """Deal with tokens that are shorter than their (phone,) ``min_frames``.

    With ``widen`` they share frames with their neighbours; otherwise they are skipped. Returns
    the segments, how many were widened, and what was skipped.
    """
    lacking = np.maximum(min_frames[segments.phones] - segments.lengths, 0)
    low, high = segments.offsets[segments.examples], segments.offsets[segments.examples + 1]
    lengths = segments.lengths + lacking
    fits = lengths <= high - low if widen else lacking == 0
    starts = np.clip(segments.starts - (lacking + 1) // 2, low, high - lengths)
    short = Counter(phones[phone] for phone in segments.phones[~fits])
    skipped = [Skip("segments shorter than their phone's model", *item) for item in short.items()]
    widened = replace(segments, starts=starts, lengths=lengths).select(fits)
    return widened, int((fits & (lacking > 0)).sum()), skipped


def stack_frames(examples: Sequence[Example], front_end: FrontEnd) -> Array:
    """Return (time, dim) the frames of all examples, one after another."""
    offsets = offsets_of([len(example.static) for example in examples])
    dim = front_end.transform(examples[0].static[:1]).shape[1]
    frames = np.empty((offsets[-1], dim), np.float32)
    for start, example in zip(offsets, examples, strict=False):
        frames[start : start + len(example.static)] = front_end.transform(example.static)
    return frames


def group_tokens(segments: Segments) -> Iterator[tuple[int, Segments]]:
    """Yield each phone with its tokens, a common phone in several portions."""
    for phone in np.unique(segments.phones).tolist():
        tokens = np.flatnonzero(segments.phones == phone)
        portions = offsets_of(segments.lengths[tokens])[:-1] // _BATCH_FRAMES
        for portion in np.split(tokens, np.flatnonzero(np.diff(portions)) + 1):
            yield phone, segments.select(portion)


def segment_batches(segments: Segments, frames: Array, hmms: Hmms) -> list[Batch]:
    """Return the groups of `group_tokens` as batches, in which only the state is hidden."""
    return [
        Batch(compile_graph(phone_sequence([phone]), hmms), frames[group.rows], group.lengths)
        for phone, group in group_tokens(segments)
    ]
