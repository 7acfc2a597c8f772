"""Token passing with a beam. These loops see only arrays.

A *token* is one integer: its score in `NAT` units above `SHIFT` bits, then a link into the trail,
and last a bit that is set as it enters a phone. So adding a weight is one sum, and keeping the
better of two tokens, with its history, is one maximum. An *arc* is laid out alike, with its target
in place of the link. Scores are relative to the best of the frame.

Emitting nodes are numbered first and junctions after them, in an order in which every arc between
junctions leads upwards. The arcs from node ``n`` are ``bounds[n]`` up to ``bounds[n + 1]``, the
likeliest first. Each row of the ``trail`` records the start of a phone: the node, the frame and
the link before. Link 0 is the start of the utterance.
"""

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.models.engine.contexts import Arrays

SHIFT = 28
NAT = 4096
OPEN = 2.0**20
"""The widest beam, in nats. Anything that costs more counts as impossible."""
NONE = -(2**63)

_LOW = (1 << SHIFT) - 1
_WEIGHT = ~_LOW | 1
_BINS = 128


@kernel
def best_completions(offsets: Array, sources: Array, weights: Array) -> Array:
    """Return the best sum of weights from each node to the last, counting none above 0.

    The arcs into node ``n`` are ``offsets[n]`` up to ``offsets[n + 1]``.
    """
    n_nodes = len(offsets) - 1
    best, waits = np.full(n_nodes, -np.inf), np.zeros(n_nodes, np.bool_)
    queue = np.empty(n_nodes, np.int64)
    best[-1], queue[0], head, tail = 0, n_nodes - 1, 0, 1
    while head < tail:
        node = queue[head % n_nodes]
        waits[node], head = False, head + 1
        for arc in range(offsets[node], offsets[node + 1]):
            source, total = sources[arc], best[node] + min(weights[arc], 0.0)
            if total > best[source]:
                best[source] = total
                if not waits[source]:
                    waits[source], queue[tail % n_nodes], tail = True, source, tail + 1
    return best


@kernel
def advance(
    graph: Arrays,
    scores: Array,
    first_frame: int,
    is_last: bool,
    beam: float,
    max_active: int,
    work: Arrays,
    trail: Array,
    counts: Array,
) -> Array:
    """Move the tokens through (time, column) ``scores``, and return the trail, which may move.

    ``work`` is the token that waits in each node, the emitting nodes that have one, their tokens,
    and a bit for each junction that has one. ``counts`` is the number of waiting tokens, of rows
    in the trail, of tokens over all frames, and the score gained. The last junction keeps the
    token that reached it after the latest frame.
    """
    columns = graph[2]
    waiting, nodes, tokens, reached = work
    n_waiting, n_rows = counts[0], counts[1]
    if first_frame == 0:
        waiting[len(columns)], reached[0] = 0, 1
        n_waiting = _spread(graph, work, 0, np.int64(-beam * NAT) << SHIFT)
    gains = np.empty(scores.shape[1], np.int64)
    for t in range(len(scores)):
        for column in range(len(gains)):
            gain = scores[t, column] if scores[t, column] > -3 * OPEN else -3 * OPEN
            gains[column] = np.int64(np.rint(gain * NAT)) << SHIFT
        peak = np.int64(-OPEN * NAT) << SHIFT
        for i in range(n_waiting):
            node = nodes[i]
            tokens[i], waiting[node] = waiting[node] + gains[columns[node]], NONE
            peak = max(peak, tokens[i])
        peak &= ~_LOW
        width = np.int64((OPEN if is_last and t == len(scores) - 1 else beam) * NAT)
        if n_waiting > max_active and width < OPEN * NAT:
            width = _narrow(tokens[:n_waiting], peak, width, max_active)
        if n_rows + n_waiting >= len(trail):
            trail, n_rows = _sweep(trail, n_rows, tokens[:n_waiting])
        floor, n_tokens = -width << SHIFT, 0
        for i in range(n_waiting):
            token, node = tokens[i] - peak, nodes[i]
            link, enters = (token & _LOW) >> 1, token & (token >= floor)
            trail[n_rows, 0], trail[n_rows, 1], trail[n_rows, 2] = node, first_frame + t, link
            nodes[n_tokens] = node
            tokens[n_tokens] = (token & ~_LOW) | (n_rows if enters else link) << 1
            n_rows += enters
            n_tokens += token >= floor
        n_waiting = _spread(graph, work, n_tokens, floor)
        counts[2] += n_tokens
        counts[3] += peak >> SHIFT
    counts[0], counts[1] = n_waiting, n_rows
    return trail


@kernel
def _spread(graph: Arrays, work: Arrays, n_tokens: int, floor: np.int64) -> np.int64:
    """Pass the tokens along their arcs and through junctions. Return how many then wait."""
    bounds, arcs, columns = graph
    waiting, nodes, tokens, reached = work
    n_emitting, n_found = len(columns), np.uint64(0)
    found = nodes[len(nodes) // 2 :]
    waiting[-1] = NONE
    for i in range(n_tokens):
        token, node = tokens[i], nodes[i]
        for index in range(bounds[node], bounds[node + np.uint32(1)]):
            arc = arcs[np.uint32(index)]
            target = np.uint32((arc & _LOW) >> 1)
            found[n_found], old = target, waiting[target]
            n_found += np.uint64(old == NONE)
            waiting[target] = max(old, token + (arc & _WEIGHT))
    n_waiting = np.uint64(0)
    for target in found[:n_found]:
        junction = max(target - n_emitting, 0)
        reached[junction >> 5] |= (target >= n_emitting) << (junction & 31)
        nodes[n_waiting] = target
        n_waiting += np.uint64(target < n_emitting)
    for block in range(len(reached)):
        while reached[block]:  # The lowest junction that was reached can gain nothing more.
            lowest = reached[block] & -reached[block]
            reached[block] ^= lowest
            node = np.uint32(
                n_emitting + 32 * block + (np.float32(lowest).view(np.int32) >> 23) - 127
            )
            token = waiting[node]
            waiting[node] = NONE if node < len(waiting) - 1 else token
            for index in range(bounds[node], bounds[node + np.uint32(1)]):
                arc = arcs[np.uint32(index)]
                target, passed = np.uint32((arc & _LOW) >> 1), token + (arc & _WEIGHT)
                if passed < floor:
                    break
                nodes[n_waiting], old = target, waiting[target]
                waiting[target] = max(old, passed)
                if arc & 1:
                    n_waiting += np.uint64(old == NONE)
                else:
                    reached[(target - n_emitting) >> 5] |= 1 << ((target - n_emitting) & 31)
    return np.int64(n_waiting)


@kernel
def _narrow(tokens: Array, peak: np.int64, width: np.int64, max_active: int) -> np.int64:
    """Return the width of the beam that holds about ``max_active`` tokens, judged from some."""
    histogram = np.zeros(_BINS + 1, np.int64)
    stride, scale = 1 + max_active // 1000, _BINS / width
    for token in tokens[::stride]:
        histogram[min(int((((peak | _LOW) - token) >> SHIFT) * scale), _BINS)] += stride
    total = 0
    for step in range(_BINS):
        total += histogram[step]
        if total >= max_active:
            return np.int64((step + 1) / scale)
    return width


@kernel
def _sweep(trail: Array, n_rows: int, tokens: Array) -> tuple[Array, int]:
    """Return a trail without the rows that no token leads to, and with room for more."""
    places = np.full(n_rows, -1, np.int32)
    places[0], n_alive = 0, 1
    for token in tokens:
        link = (token & _LOW) >> 1
        while places[link] < 0:
            places[link], link, n_alive = 0, trail[link, 2], n_alive + 1
    size = 2 * (n_alive + len(tokens))
    kept = trail if size <= len(trail) else np.empty((2 * size, 3), np.int32)
    n_alive = 1
    for row in range(1, n_rows):
        if places[row] == 0:
            places[row] = n_alive
            kept[n_alive, 0], kept[n_alive, 1] = trail[row, 0], trail[row, 1]
            kept[n_alive, 2] = places[trail[row, 2]]
            n_alive += 1
    for i, token in enumerate(tokens):
        tokens[i] = (token & _WEIGHT) | np.int64(places[(token & _LOW) >> 1]) << 1
    return kept, n_alive
