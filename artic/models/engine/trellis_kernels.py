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
from artic.core.compiled import inline_kernel, kernel
from artic.models.engine.lanes import WIDTH, exp, load, log, maximum, repeat, store
from artic.models.engine.mixture_kernels import IMPOSSIBLE

_LOG_NEGLIGIBLE = -25.0
_NEGLIGIBLE = 1e-9
_FAR, _STEPS = 17, 16


def _tabulate() -> Array:
    """Return for each step of the gap a parabola through log(1 + exp(-gap)), right to 2e-7."""
    gaps = (np.arange(_FAR * _STEPS + 1) + np.array([[0], [0.5], [1]])) / _STEPS
    low, middle, high = np.log1p(np.exp(-gaps)) * (gaps[0] < _FAR)
    return np.column_stack([low, 4 * middle - 3 * low - high, 2 * (low + high) - 4 * middle])


_PARABOLAS = _tabulate()


@inline_kernel
def _join(a: float, b: float, best_only: bool) -> float:
    """Return the greater of two logs, or the log of their sum."""
    if best_only:
        return a if a > b else b
    gap = abs(a - b)
    place = (gap if gap < _FAR else _FAR) * _STEPS  # Two impossible logs have a gap of NaN.
    step = np.uint32(place)
    rest = place - step
    extra = _PARABOLAS[step, 0] + rest * (_PARABOLAS[step, 1] + rest * _PARABOLAS[step, 2])
    return (a if a > b else b) + extra


@kernel
def weigh_hub(arcs: Array, weights: Array) -> Array:
    """Return (group, source, lane) the weights of a `Hub`'s arcs, with its nodes in the lanes."""
    n_sources, n_nodes = arcs.shape
    table = np.full((-(-n_nodes // WIDTH), n_sources, WIDTH), IMPOSSIBLE, np.float32)
    for source in range(n_sources):
        for node, arc in enumerate(arcs[source]):
            if arc >= 0:
                table[node // WIDTH, source, node % WIDTH] = max(weights[arc], IMPOSSIBLE)
    return table


@inline_kernel
def _cross_hub(now: Array, sources: Array, weights: Array, work: Array, best_only: bool) -> None:
    """Set the last nodes of ``now``, each in a lane, from the ``sources`` that they share."""
    top = IMPOSSIBLE
    for source in sources:
        top = max(top, now[source])
    behind = work.ravel()[WIDTH:]
    for i, source in enumerate(sources):
        behind[i] = max(now[source] - top, IMPOSSIBLE)
    for group in range(len(weights)):
        table, best = weights[group], repeat(IMPOSSIBLE)
        for i in range(len(sources)):
            best = maximum(best, load(table, i) + behind[i])
        if not best_only:
            total = repeat(0)
            for i in range(len(sources)):
                total = total + exp(load(table, i) + behind[i] - best)
            best = best + log(maximum(total, 1))
        store(work, 0, best)
        first = sources[-1] + 1 + group * WIDTH
        for node in range(first, min(first + WIDTH, len(now))):
            score = work[0, node - first]
            now[node] = top + score if score > IMPOSSIBLE / 2 else -np.inf


@kernel
def forward(
    offsets: Array,
    sources: Array,
    weights: Array,
    columns: Array,
    hub_sources: Array,
    hub_weights: Array,
    scores: Array,
    starts: Array,
    initial: Array,
    alphas: Array,
    best_only: bool,
) -> None:
    """Fill ``alphas`` with the sum over paths, or with the best path if ``best_only``.

    The nodes after the last of ``hub_sources`` take their arcs from `weigh_hub`.
    """
    n_sparse = hub_sources[-1] + 1 if len(hub_sources) else len(columns)
    work = np.empty((2 + len(hub_sources) // WIDTH, WIDTH), np.float32)
    rows, kept = alphas.ravel(), np.empty(len(columns))
    for t in range(len(scores)):
        for node in range(len(columns) if starts[t] else 0):
            kept[node], alphas[t, node] = alphas[t, node], initial[node]
        before, now = np.uint64(t * len(columns)), np.uint64((t + 1) * len(columns))
        for node in range(n_sparse):
            column, first, last = columns[node], offsets[node], offsets[node + 1]
            row = now if column < 0 else before
            best = rows[row + sources[first]] + weights[first] if first < last else -np.inf
            arc = first + np.uint32(1)
            while arc < last:
                best = _join(best, rows[row + sources[arc]] + weights[arc], best_only)
                arc += np.uint32(1)
            rows[now + np.uint64(node)] = (
                best if column < 0 else best + scores[t, np.uint64(column)]
            )
        if len(hub_sources):
            _cross_hub(alphas[t + 1], hub_sources, hub_weights, work, best_only)
        for node in range(len(columns) if starts[t] else 0):
            alphas[t, node] = kept[node]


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
        total = 0.0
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
                            total += share
        scale = 1 / total if total else 0.0  # Rounding must not add up over a long recording.
        for node in range(n_nodes):
            posterior[node] = earlier[node] * scale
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
