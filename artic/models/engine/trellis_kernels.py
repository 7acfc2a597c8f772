"""Loops over time, all in the log domain. They see only arrays.

The arcs into node ``n`` are ``offsets[n]`` up to ``offsets[n + 1]``. An emitting node has the
column of its score in ``columns`` and is reached from the frame before. A junction has -1 there,
and is reached within the frame from nodes that come earlier.

``alphas`` is (time + 1, node): row 0 holds what came before the block, and row ``t + 1`` the
scores after frame ``t``. Where ``starts[t]`` is set a new sequence begins, from ``initial``;
``starts`` has one entry more than there are frames. A sequence ends in the last node.
"""

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import kernel

_LOG_NEGLIGIBLE = -25.0
_NEGLIGIBLE = 1e-9


@kernel
def forward(
    offsets: Array,
    sources: Array,
    weights: Array,
    columns: Array,
    scores: Array,
    starts: Array,
    initial: Array,
    alphas: Array,
    best_only: bool,
) -> None:
    """Fill ``alphas`` with the sum over paths, or with the best path if ``best_only``."""
    for t in range(len(scores)):
        before, now, score = initial if starts[t] else alphas[t], alphas[t + 1], scores[t]
        for node, column in enumerate(columns):
            first, last = offsets[node], offsets[node + 1]
            best = -np.inf
            if column < 0:
                for arc in range(first, last):
                    best = max(best, now[sources[arc]] + weights[arc])
            else:
                for arc in range(first, last):
                    best = max(best, before[sources[arc]] + weights[arc])
            if not best_only and best > -np.inf:
                total = 0.0
                for arc in range(first, last):
                    source = now[sources[arc]] if column < 0 else before[sources[arc]]
                    gap = source + weights[arc] - best
                    if gap > _LOG_NEGLIGIBLE:
                        total += np.exp(gap) if gap < 0 else 1.0
                if total > 1:
                    best += np.log(total)
            now[node] = best if column < 0 else best + score[column]


@kernel
def backward(
    offsets: Array,
    sources: Array,
    weights: Array,
    columns: Array,
    scores: Array,
    starts: Array,
    initial: Array,
    alphas: Array,
    posterior: Array,
    occupancy: Array,
    arc_counts: Array,
) -> None:
    """Hand each node's posterior back along its arcs, in proportion to their part in its alpha.

    ``posterior`` holds what later frames hand to the block's last row, and receives what the
    block hands to row 0. ``occupancy`` (column, time) and ``arc_counts`` are added to.
    """
    n_nodes = len(columns)
    earlier = np.zeros(n_nodes)
    for t in range(len(scores) - 1, -1, -1):
        before, now = initial if starts[t] else alphas[t], alphas[t + 1]
        if starts[t + 1]:
            posterior[:] = 0
            posterior[n_nodes - 1] = now[n_nodes - 1] > -np.inf
        for node in range(n_nodes - 1, -1, -1):
            if posterior[node] > _NEGLIGIBLE:
                column = columns[node]
                arrived = now[node]
                if column >= 0:
                    occupancy[column, t] += posterior[node]
                    arrived -= scores[t, column]
                for arc in range(offsets[node], offsets[node + 1]):
                    source = sources[arc]
                    gap = (now[source] if column < 0 else before[source]) + weights[arc] - arrived
                    if gap > _LOG_NEGLIGIBLE:
                        share = posterior[node] * np.exp(gap)
                        arc_counts[arc] += share
                        if column < 0:
                            posterior[source] += share
                        else:
                            earlier[source] += share
        for node in range(n_nodes):
            posterior[node] = earlier[node]
            earlier[node] = 0


@kernel
def trace_back(
    offsets: Array,
    sources: Array,
    weights: Array,
    columns: Array,
    starts: Array,
    initial: Array,
    alphas: Array,
    node: int,
    path: Array,
    entered: Array,
) -> int:
    """Follow the best arcs back from ``node`` in the last row, and return the node in row 0.

    ``path`` receives each frame's node, or -1 in a sequence that has no path, and ``entered``
    whether that node was reached from a junction.
    """
    for t in range(len(path) - 1, -1, -1):
        if starts[t + 1]:
            node = len(columns) - 1 if alphas[t + 1, -1] > -np.inf else -1
        path[t] = -1
        while node >= 0 and path[t] < 0:
            row = alphas[t + 1]
            if columns[node] >= 0:
                path[t] = node
                row = initial if starts[t] else alphas[t]
            best, chosen = -np.inf, -1
            for arc in range(offsets[node], offsets[node + 1]):
                if row[sources[arc]] + weights[arc] > best:
                    best, chosen = row[sources[arc]] + weights[arc], np.int64(sources[arc])  # type: ignore[assignment]
            node = chosen
            entered[t] = columns[node] < 0
    return node


@kernel
def start_scores(
    offsets: Array, sources: Array, weights: Array, columns: Array, best_only: bool
) -> Array:
    """Return each node's score before the first frame: the junctions that node 0 leads to."""
    initial = np.full(len(columns), -np.inf)
    initial[0] = 0
    for node in range(1, len(columns)):
        if columns[node] < 0:
            for arc in range(offsets[node], offsets[node + 1]):
                score = initial[sources[arc]] + weights[arc]
                best = max(initial[node], score)
                initial[node] = best if best_only else np.logaddexp(initial[node], score)
    return initial
