"""DBN-A3's Gaussians, shared among the cells (A, Av, Aa) that sound alike.

A Gaussian for every cell would see less than one frame. So each of DBN-A's Gaussians is split
on sets of velocity or acceleration codes, for as long as the data supports it.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.models.clustering import best_split, moments_of, two_way_questions
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch
from artic.models.engine.statistics import occupancies

MIN_FRAMES = 20
MIN_TOKENS = 3
MIN_GAIN = 100.0
_MOST_BATCHES = 10


class _Frames(NamedTuple):
    """One state's frames: (time, 2 dim + 1) moments, (time, 3) codes and (time,) tokens."""

    moments: Array
    codes: Array
    tokens: Array


def tie_cells(hmms: Hmms, batches: Sequence[Batch], code_sizes: Array) -> Hmms:
    """Turn DBN-A into DBN-A3, with at most twice the Gaussians, each a copy of its parent.

    Parameters
    ----------
    batches
        Of single phones, with all three codes.
    code_sizes
        (3, phone) the number of codes.
    """
    (stream,), n_codes = hmms.emissions.streams, int(code_sizes.max())
    cells = np.indices((n_codes,) * 3).reshape(3, -1).T
    limits = np.repeat(code_sizes.T, hmms.sizes, axis=0)
    floor = 0.05 * np.average(stream.variances, 0, stream.weights)
    leaves = np.minimum(cells[:, 0], stream.sizes[:, None] - 1)
    parents = [list(range(size)) for size in stream.sizes]
    for state, frames in _frames_by_state(hmms, batches):
        _split_leaves(frames, cells, leaves[state], parents[state], floor)

    rows = np.concatenate(
        [np.add(own, first) for own, first in zip(parents, stream.offsets, strict=False)]
    )
    possible = (cells < limits[:, None]).all(axis=2)
    by_position = stream.weights[
        stream.offsets[:-1, None] + np.minimum(cells[:, 0], limits[:, :1] - 1)
    ]
    joint = possible * by_position / limits[:, 1:].prod(axis=1, keepdims=True)
    sizes = np.array([len(own) for own in parents])
    tied = Stream(
        sizes, np.ones(len(rows)), stream.means[rows], stream.variances[rows], leaves, joint
    )
    return replace(hmms, emissions=Emissions((replace(tied, weights=tied.sum_over_codes(joint)),)))


def as_cells(codes: Array, n_codes: int) -> Array:
    """Return (time, 1) the cell of each row of three codes, or -1 if they are hidden."""
    cells = codes @ n_codes ** np.arange(2, -1, -1, dtype=np.int32)
    return np.where(codes[:, 0] < 0, -1, cells)[:, None]


def _frames_by_state(hmms: Hmms, batches: Sequence[Batch]) -> Iterator[tuple[int, _Frames]]:
    for first in hmms.state_offsets[:-1]:
        own = [batch for batch in batches if batch.graph.states[0] == first]
        own = own[:: 1 + len(own) // _MOST_BATCHES]
        states = np.concatenate([b.graph.states[occupancies(hmms, b).argmax(axis=1)] for b in own])
        frames, codes, lengths = (
            np.concatenate([getattr(batch, name) for batch in own])
            for name in ("frames", "codes", "lengths")
        )
        tokens = np.repeat(np.arange(len(lengths)), lengths)
        for state in own[0].graph.states:
            if (chosen := (states == state) & (codes[:, 0] >= 0)).sum() >= 2 * MIN_FRAMES:
                yield state, _Frames(moments_of(frames[chosen]), codes[chosen], tokens[chosen])


def _split_leaves(
    frames: _Frames, cells: Array, leaves: Array, parents: list[int], floor: Array
) -> None:
    """Split greedily, changing the (cell,) ``leaves`` and each leaf's entry in ``parents``."""
    members, most = frames.codes[:, 0].copy(), 2 * len(parents)
    queue: list[tuple[float, int, int, list[int]]] = []

    def consider(leaf: int) -> None:
        if len(rows := np.flatnonzero(members == leaf)) >= 2 * MIN_FRAMES:
            own = _Frames(*(part[rows] for part in frames))
            gain, node, moved = max(_best_set(own, node, floor) for node in (1, 2))
            if gain > MIN_GAIN:
                heapq.heappush(queue, (-gain, leaf, node, moved))

    for leaf in range(len(parents)):
        consider(leaf)
    while queue and len(parents) < most:
        _, leaf, node, moved = heapq.heappop(queue)
        leaves[(leaves == leaf) & np.isin(cells[:, node], moved)] = len(parents)
        members[(members == leaf) & np.isin(frames.codes[:, node], moved)] = len(parents)
        parents.append(parents[leaf])
        consider(leaf)
        consider(len(parents) - 1)


def _best_set(frames: _Frames, node: int, floor: Array) -> tuple[float, int, list[int]]:
    """Return the gain, and the codes of the smaller side: unseen codes stay with the larger."""
    seen, index = np.unique(frames.codes[:, node], return_inverse=True)
    moments = (index == np.arange(len(seen))[:, None]) @ frames.moments
    questions = two_way_questions(moments, floor)
    _, tokens = np.unique(frames.tokens, return_inverse=True)
    occurs = np.zeros((len(seen), tokens.max() + 1), bool)
    occurs[index, tokens] = True
    fewest = np.minimum((questions @ occurs).sum(axis=1), (~questions @ occurs).sum(axis=1))
    if not len(questions := questions[fewest >= MIN_TOKENS]):
        return -np.inf, node, []
    gain, best = best_split(moments, questions, floor, MIN_FRAMES)
    is_smaller = 2 * (questions[best] @ moments[:, -1]) < len(index)
    return gain, node, seen[questions[best] == is_smaller].tolist()
