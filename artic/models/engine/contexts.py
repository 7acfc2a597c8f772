"""A graph of phones, unfolded so that each arc knows the phones before and after it.

Each junction gets a copy for every (phone before, phone after) that can meet in it. Each arc
gets a copy for every distinct model that its phone has among those neighbours.
"""

from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array, offsets_of
from artic.core.compiled import kernel
from artic.language.phone_graph import NO_PHONE, PhoneGraph

Arrays = tuple[Array, ...]

_EXITS, _COPIES, _ENTRIES = range(3)


class Unfolded(NamedTuple):
    """A graph, and for each arc with a phone the arc that it copies and one pair of neighbours."""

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
    # Two more arcs, which look like the edge, lead in from a new start and out to a new end.
    width, end = variants.shape[1], int(graph.targets.max()) + 2
    sources = np.append(graph.sources + 1, [0, end - 1])
    targets = np.append(graph.targets + 1, [1, end])
    phones = np.append(graph.phones, [NO_PHONE] * 2)
    seen = np.append(np.where(breaks, width - 1, graph.phones), [width - 1] * 2)
    before = _reach(sources, targets, seen, np.argsort(targets), 0, end + 1, width)
    after = _reach(targets, sources, seen, np.argsort(-sources), end, end + 1, width)

    # A junction's copy for two phones is number rows[junction, left] + columns[junction, right].
    columns = after.cumsum(axis=1, dtype=np.int32) - 1
    rows = (before.cumsum(axis=1, dtype=np.int32) - 1) * (columns[:, -1:] + 1)
    known = (sources, targets, phones, seen), variants, _listed(before), _listed(after)
    counts = np.zeros((end + 1, 3), np.int64)
    counts[:, _COPIES] = before.sum(axis=1) * after.sum(axis=1)
    n_arcs = _copy_arcs(*known, rows, columns, counts, _table(1))
    firsts, table = offsets_of(counts.ravel())[:-1].reshape(-1, 3), _table(n_arcs)
    rows += firsts[:, _COPIES, None]
    _copy_arcs(*known, rows, columns, firsts, table)
    (tails, heads, origins), sides = table
    log_weights = np.append(graph.log_weights, [0.0] * 2)[origins]
    return Unfolded(
        PhoneGraph(tails, heads, phones.astype(np.int16)[origins], log_weights), origins, *sides
    )


def _listed(reached: Array) -> Arrays:
    """Return the bounds of each junction's phones, and all those phones."""
    return offsets_of(reached.sum(axis=1)), np.flatnonzero(reached) % reached.shape[1]


def _table(n_arcs: int) -> Arrays:
    """Return room for the arcs' (source, target, origin) and (left, right)."""
    return np.empty((3, n_arcs), np.int32), np.zeros((2, n_arcs), np.int16)


@kernel
def _copy_arcs(
    arcs: Arrays,
    variants: Array,
    before: Arrays,
    after: Arrays,
    rows: Array,
    columns: Array,
    numbers: Array,
    table: Arrays,
) -> int:
    """Write the copies into a table, and return how many there are. A table of one counts them.

    A model with several ways in or out gets a junction of its own on that side. ``numbers`` has
    the next free number for such exits and entries at each junction.
    """
    sources, targets, phones, seen = arcs
    ends, sides = table
    one_model = np.zeros(variants.shape[1:], np.int64)
    examples = np.full((one_model.size, 2), -1)
    n, last = 0, ends.shape[1] - 1
    for arc in range(len(sources)):
        source, target, context = sources[arc], targets[arc], seen[arc]
        lefts = before[1][before[0][source] : before[0][source + 1]]
        rights = after[1][after[0][target] : after[0][target + 1]]
        models, n_models = variants[phones[arc]] if phones[arc] >= 0 else one_model, 0
        for left in lefts:
            for right in rights:
                if context < 0:
                    at, n = min(n, last), n + 1
                    ends[0, at], ends[2, at] = rows[source, left] + columns[source, right], arc
                    ends[1, at] = rows[target, left] + columns[target, right]
                else:
                    model = models[left, right]
                    examples[model, 0], examples[model, 1] = left, right
                    n_models = max(n_models, model + 1)
        for model in range(n_models):
            left, right, n_in, n_out = examples[model, 0], examples[model, 1], 0, 0
            if left < 0:
                continue
            examples[model, 0] = -1
            tail = rows[source, left] + columns[source, context]
            head = rows[target, context] + columns[target, right]
            for other in lefts:
                n_in += models[other, right] == model
            for other in rights:
                n_out += models[left, other] == model
            if n_in > 1:
                tail = numbers[source, _ENTRIES]
                numbers[source, _ENTRIES] += 1
                for other in lefts:
                    if models[other, right] == model:
                        at, n = min(n, last), n + 1
                        way = rows[source, other] + columns[source, context]
                        ends[0, at], ends[1, at], ends[2, at] = way, tail, -1
            if n_out > 1:
                head = numbers[target, _EXITS]
                numbers[target, _EXITS] += 1
                for other in rights:
                    if models[left, other] == model:
                        at, n = min(n, last), n + 1
                        way = rows[target, context] + columns[target, other]
                        ends[0, at], ends[1, at], ends[2, at] = head, way, -1
            at, n = min(n, last), n + 1
            ends[0, at], ends[1, at], ends[2, at] = tail, head, arc
            sides[0, at], sides[1, at] = left, right
    return n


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
