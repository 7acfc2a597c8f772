"""Frames whose states are known: the data of trees, feature transforms and quick training."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.workers import SERIAL, Workers, in_groups
from artic.models.engine.emissions import Emissions
from artic.models.engine.graph import Graph
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch, viterbi
from artic.models.engine.scorer import Scorer
from artic.models.engine.statistics import KnownStates
from artic.models.segments import Segments, group_by_model
from artic.models.stacking import take_rows

_BLOCK = 8192
_TRANSFORM_FRAMES = 100_000


class StatePath(NamedTuple):
    """(time,) each frame's state, or -1 outside every token, and (transition,) their counts."""

    states: Array
    transition_counts: Array


def align_states(hmms: Hmms, segments: Segments, frames: Array, workers: Workers) -> StatePath:
    """Find the best states within each token."""
    states = np.full(len(frames), -1, np.int32)
    counts = np.zeros(len(hmms.log_transitions))

    def align(item: tuple[Graph, Segments]) -> tuple[Array, Array, Array]:
        graph, group = item
        rows = group.rows
        path = viterbi(hmms, Batch(graph, frames[rows], group.lengths))
        found = path.nodes >= 0
        own, entered = graph.columns[path.nodes[found]], path.entered[found]
        phone = group.phones[0]
        outside = hmms.sizes[phone]
        steps = np.where(entered, outside, np.roll(own, 1)) * (outside + 1) + own
        exits = own[np.roll(entered, -1)] * (outside + 1) + outside
        taken = hmms.transition_offsets[phone] + np.append(steps, exits)
        return rows[found], graph.states[own], taken

    for rows, own, taken in workers.map(align, group_by_model(segments, hmms)):
        states[rows] = own
        counts += np.bincount(taken, minlength=len(counts))
    return StatePath(states, counts)


def rows_by_state(states: Array) -> Iterator[tuple[int, Array]]:
    """Yield each state with its frames' indices, a common state in several portions."""
    ends = np.cumsum(np.bincount(states + 1)).tolist()
    order = np.argsort(states.astype(np.min_scalar_type(-len(ends))), kind="stable")  # By radix.
    for state, (first, end) in enumerate(pairwise(ends)):
        for start in range(first, end, _BLOCK):
            yield state, order[start : min(start + _BLOCK, end)]


def state_batches(states: Array, frames: Array, workers: Workers) -> list[KnownStates]:
    """Return the frames that have a state, sorted by it."""

    def batch(runs: Sequence[tuple[int, Array]]) -> KnownStates:
        own, rows = zip(*runs, strict=True)
        lengths = np.array([len(run) for run in rows])
        return KnownStates(np.array(own), lengths, take_rows(frames, np.concatenate(rows)))

    groups = in_groups(rows_by_state(states), lambda run: len(run[1]), _BLOCK)
    return list(workers.map(batch, groups))


class Targets(NamedTuple):
    """Frames, and the Gaussians that each should fit, weighted by their posteriors.

    All are (time, dim): the ``frames``, the ``precisions`` and the ``means`` they belong to.
    """

    frames: Array
    precisions: Array
    means: Array


def transform_rows(states: Array) -> Array:
    """Return the frames that have a state, or an even sample that is ample for a transform."""
    rows = np.flatnonzero(states >= 0)
    return rows[:: len(rows) // _TRANSFORM_FRAMES + 1]


def find_targets(emissions: Emissions, states: Array, frames: Array) -> Targets:
    """Return the targets of the frames that have a state, in their own order."""
    frames, states = frames[states >= 0].astype(np.float32), states[states >= 0]
    precisions, means = np.empty((2, *frames.shape), np.float32)
    scorer = Scorer(emissions)
    for state, rows in rows_by_state(states):
        column = 0
        parts = scorer.score(frames[rows], np.array([state]), keep_terms=True).streams
        for stream, part in zip(emissions.streams, parts, strict=True):
            block = slice(column, column := column + stream.dim)
            components = slice(*stream.offsets[state : state + 2])
            shares, own = part.shares(), 1 / stream.variances[components]
            precisions[rows, block] = total = shares @ own
            means[rows, block] = shares @ (own * stream.means[components]) / total
    return Targets(frames, precisions, means)


def weighted_scatters(values: Array, precisions: Array, workers: Workers = SERIAL) -> Array:
    """Return (dim, column, column) the scatter of (time, column) values under each precision."""
    rows, columns = np.triu_indices(values.shape[1])

    def measure(start: int) -> Array:
        block = np.ascontiguousarray(values[start : start + 512].T)
        return (block[rows] * block[columns]) @ precisions[start : start + 512]

    sums = np.zeros((len(rows), precisions.shape[1]))
    for part in workers.map(measure, range(0, len(values), 512)):
        sums += part
    scatters = np.empty((precisions.shape[1], values.shape[1], values.shape[1]))
    scatters[:, rows, columns] = scatters[:, columns, rows] = sums.T
    return scatters
