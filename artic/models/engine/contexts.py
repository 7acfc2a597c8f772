"""A graph of phones, unfolded so that each arc knows the phones before and after it.

Each junction gets a copy for every (phone before, phone after) that can meet in it. Each arc
gets a copy for every distinct model that its phone has among those neighbours.
"""

from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array, offsets_of, ranges
from artic.core.compiled import kernel
from artic.language.phone_graph import NO_PHONE, PhoneGraph


class Unfolded(NamedTuple):
    """A graph, and for each of its arcs the arc that it copies and one pair of its neighbours."""

    phones: PhoneGraph
    origins: Array
    lefts: Array
    rights: Array


def unfold(graph: PhoneGraph, variants: Array, breaks: Array) -> Unfolded:
    """Return the graph with the same paths and weights in which every arc has one model.

    Parameters
    ----------
    variants
        (phone, left, right) numbers the models. The last left and right are the utterance's
        edge. The neighbours that share a model must be every pair of two sets, as trees give.
    breaks
        (arc,) which of the arcs without a phone look like an edge from either side.
    """
    width, last = variants.shape[1], int(graph.targets.max())
    sources, targets, phones = graph.sources, graph.targets, graph.phones
    seen = np.where(breaks, width - 1, phones)
    before = _reach(sources, targets, seen, np.argsort(targets), 0, last + 1, width)
    after = _reach(targets, sources, seen, np.argsort(-sources), last, last + 1, width)
    arcs, lefts, rights = _pairs(before, sources, after, targets)

    # Until they are numbered, junctions are known by keys that sort in their order in the graph.
    span = len(arcs) + width**2

    def copy(junction: Array | int, left: Array | int, right: Array | int) -> Array:
        return np.asarray((3 * junction + 1) * span + left * width + right)

    through, context = seen[arcs] < 0, seen[arcs]
    starts = copy(sources[arcs], lefts, np.where(through, rights, context))
    ends = copy(targets[arcs], np.where(through, lefts, context), rights)
    models = np.where(phones[arcs] < 0, 0, variants[phones[arcs], lefts, rights])
    keys = np.where(through, -1 - np.arange(len(arcs)), arcs * variants.size + models)
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    origins, numbers = arcs[first], np.arange(len(first))

    # A model with several ways in or out gets a junction of its own on that side.
    ways_in, ways_out = rights == rights[first][groups], lefts == lefts[first][groups]
    own_in, own_out = np.bincount(groups, ways_in) > 1, np.bincount(groups, ways_out) > 1
    entries = np.where(own_in, (3 * sources[origins] + 2) * span + numbers, starts[first])
    exits = np.where(own_out, 3 * targets[origins] * span + numbers, ends[first])
    ways_in, ways_out = ways_in & own_in[groups], ways_out & own_out[groups]
    opening = copy(0, width - 1, np.flatnonzero(after[0]))
    closing = copy(last, np.flatnonzero(before[last]), width - 1)
    finish = np.full(len(closing), 3 * (last + 1) * span)
    tails = [entries, starts[ways_in], exits[groups[ways_out]], np.full(len(opening), -1), closing]
    heads = [exits, entries[groups[ways_in]], ends[ways_out], opening, finish]
    tail, head = np.unique(np.concatenate(tails + heads), return_inverse=True)[1].reshape(2, -1)

    def padded(values: Array, fill: float) -> Array:
        return np.append(values, np.full(len(tail) - len(values), fill))

    return Unfolded(
        PhoneGraph(
            tail, head, padded(phones[origins], NO_PHONE), padded(graph.log_weights[origins], 0.0)
        ),
        padded(origins, -1),
        padded(lefts[first], 0),
        padded(rights[first], 0),
    )


def _pairs(before: Array, sources: Array, after: Array, targets: Array) -> tuple[Array, ...]:
    """Return every (arc, phone that can come before it, phone that can come after it)."""
    n_before, n_after = before.sum(axis=1), after.sum(axis=1)
    counts = n_before[sources] * n_after[targets]
    arcs = np.repeat(np.arange(len(counts)), counts)
    left, right = np.divmod(ranges(np.zeros_like(counts), counts), n_after[targets[arcs]])
    return (
        arcs,
        before.nonzero()[1][offsets_of(n_before)[sources[arcs]] + left],
        after.nonzero()[1][offsets_of(n_after)[targets[arcs]] + right],
    )


@kernel
def _reach(
    sources: Array, targets: Array, phones: Array, order: Array, edge: int, size: int, width: int
) -> Array:
    """Return (junction, phone) whether a path into the junction can have that phone last."""
    reached = np.zeros((size, width), np.bool_)
    reached[edge, width - 1] = True
    for arc in order:
        if phones[arc] >= 0:
            reached[targets[arc], phones[arc]] = True
        else:
            for phone in range(width):
                reached[targets[arc], phone] |= reached[sources[arc], phone]
    return reached
