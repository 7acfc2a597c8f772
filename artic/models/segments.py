"""Labelled phones as stretches of frames, and as batches for the engine."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays, offsets_of, ranges
from artic.core.errors import InputError
from artic.core.frames import frame_at
from artic.core.skips import Skip, describe_skips
from artic.core.workers import SERIAL, Workers
from artic.language.phone_graph import phone_sequence
from artic.models.engine.graph import Graph, compile_graph
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch
from artic.models.examples import Example
from artic.models.model import AcousticModel
from artic.models.stacking import stack_frames, take_rows

_BATCH_FRAMES = 10_000
_PORTION = 50_000
_LEAST_LABELLED = 0.5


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

    def select(self, tokens: Array | slice) -> "Segments":
        """Return some tokens, given by mask or by index."""
        names = ("phones", "starts", "lengths", "examples")
        return replace(self, **{name: getattr(self, name)[tokens] for name in names})

    def portions(self) -> Iterator[tuple[slice, "Segments"]]:
        """Yield runs of tokens that are short enough for arrays over their frames."""
        for start in range(0, len(self.phones), _PORTION):
            yield slice(start, start + _PORTION), self.select(slice(start, start + _PORTION))

    def count_frames(self, n_phones: int) -> Array:
        """Return (phone,) the number of frames."""
        return np.bincount(self.phones, self.lengths, n_phones).astype(np.int64)

    def sequences(self) -> list[list[int]]:
        """Return the phones of each example that has any."""
        parts = np.split(self.phones, np.flatnonzero(np.diff(self.examples)) + 1)
        return [part.tolist() for part in parts]

    def neighbours(self, edge: int) -> tuple[Array, Array]:
        """Return (token,) the phones before and after, with ``edge`` at an example's ends."""
        is_first = np.diff(self.examples, prepend=-1) != 0
        return (
            np.where(is_first, edge, np.roll(self.phones, 1)),
            np.where(np.roll(is_first, -1), edge, np.roll(self.phones, -1)),
        )

    def parts(self, n_parts: int) -> list[Array]:
        """Return for each example (time,) the phone and equal part of it that a frame lies in.

        The value is ``phone * n_parts + part``, or -1 outside every token.
        """
        classes = np.full(self.offsets[-1], -1, np.int32)
        for _, some in self.portions():
            lengths, rows = np.repeat(some.lengths, some.lengths), some.rows
            parts = (
                (2 * (rows - np.repeat(some.starts, some.lengths)) + 1) * n_parts // (2 * lengths)
            )
            classes[rows] = np.repeat(some.phones, some.lengths) * n_parts + parts
        return np.split(classes, self.offsets[1:-1])


def find_segments(
    examples: Sequence[Example], phones: Sequence[str], step: float
) -> tuple[Segments, list[Skip]]:
    """Turn the examples' labels into frames. Labels that are not among ``phones`` are skipped."""
    index = {phone: number for number, phone in enumerate(phones)}
    tokens = [token for example in examples for token in example.phones or ()]
    offsets = offsets_of([len(example.static) for example in examples])
    owners = np.repeat(np.arange(len(examples)), [len(e.phones or ()) for e in examples])
    numbers = np.array([index.get(token.label, -1) for token in tokens], np.int64)
    bounds = frame_at(np.column_stack([[t.start for t in tokens], [t.end for t in tokens]]), step)
    outside = (bounds[:, 0] > np.diff(offsets)[owners]) | (bounds[:, 1] < 0)
    bounds = np.clip(bounds, 0, np.diff(offsets)[owners, None])
    starts, lengths = offsets[owners] + bounds[:, 0], bounds[:, 1] - bounds[:, 0]
    unknown = Counter(tokens[number].label for number in np.flatnonzero(numbers < 0))
    late = Counter(examples[owner].utterance.id for owner in owners[outside])
    skipped = [Skip("segments of phones that the model lacks", *item) for item in unknown.items()]
    skipped += [Skip("segments outside their audio", *item) for item in late.items()]
    segments = Segments(numbers, starts, lengths, owners, offsets)
    return segments.select((numbers >= 0) & ~outside), skipped


def find_unlabelled_ends(examples: Sequence[Example]) -> list[Skip]:
    """Name the examples whose labels stop early, as they do when their times have a wrong unit."""
    ends = ((e, max(token.end for token in e.phones)) for e in examples if e.phones)
    return [
        Skip(
            "ends of recordings whose labels stop before half way (check the times)",
            f"{example.utterance.id}: at {end:.2f} of {example.duration:.2f} s",
        )
        for example, end in ends
        if end < _LEAST_LABELLED * example.duration
    ]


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


def model_segments(
    examples: Sequence[Example], model: AcousticModel
) -> tuple[Segments, list[Skip]]:
    """Return the tokens that a trained model can explain, widened where they are too short."""
    tokens, skipped = find_segments(examples, model.phones, model.front_end.step)
    least = np.array([topology.min_frames for topology in model.hmms.topologies])
    segments, _, short = fit_lengths(tokens, least, model.phones, widen=True)
    if not len(segments.phones):
        raise InputError(f"No labelled segment can be used.\n{describe_skips(skipped + short)}")
    return segments, skipped + short


def group_tokens(segments: Segments, kinds: Array | None = None) -> Iterator[tuple[int, Segments]]:
    """Yield each phone, or each of the (token,) ``kinds``, with its tokens, if many in portions."""
    kinds = segments.phones if kinds is None else kinds
    order = np.argsort(kinds, kind="stable")
    for tokens in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1) if len(order) else ():
        portions = offsets_of(segments.lengths[tokens])[:-1] // _BATCH_FRAMES
        for portion in np.split(tokens, np.flatnonzero(np.diff(portions)) + 1):
            yield int(kinds[tokens[0]]), segments.select(portion)


def group_by_model(segments: Segments, hmms: Hmms) -> Iterator[tuple[Graph, Segments]]:
    """Yield the tokens that share their states, with the graph of one such token."""
    plain = replace(hmms, tying=None)
    phones = np.unique(segments.phones).tolist()
    graphs = {phone: compile_graph(phone_sequence([phone]), plain) for phone in phones}
    if hmms.tying is None:
        yield from ((graphs[phone], group) for phone, group in group_tokens(segments))
        return
    lefts, rights = segments.neighbours(len(hmms.sizes))
    keys = hmms.variants[segments.phones, lefts, rights] * len(hmms.sizes) + segments.phones
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    for token, group in group_tokens(segments, first[kinds]):
        graph = graphs[segments.phones[token]]
        states = hmms.tying[graph.states, lefts[token], rights[token]].astype(np.int64)
        yield replace(graph, states=states), group


def segment_batches(
    segments: Segments, frames: Array, hmms: Hmms, workers: Workers = SERIAL
) -> list[Batch]:
    """Return the groups of `group_by_model` as batches, in which only the state is hidden."""

    def batch(item: tuple[Graph, Segments]) -> Batch:
        graph, group = item
        return Batch(graph, take_rows(frames, group.rows), group.lengths)

    return list(workers.map(batch, group_by_model(segments, hmms)))


def model_batches(
    examples: Sequence[Example], model: AcousticModel, workers: Workers
) -> tuple[list[Batch], list[Skip]]:
    """Return the tokens of `model_segments` as batches of the model's frames."""
    segments, skipped = model_segments(examples, model)
    frames = stack_frames(examples, model.front_end, workers)
    return segment_batches(segments, frames, model.hmms, workers), skipped
