"""Token passing with a beam. These loops see only arrays.

Emitting nodes are numbered first and junctions after them, in an order in which every arc between
junctions leads upwards. The arcs from node ``n`` to emitting nodes are ``bounds[2 n]`` up to
``bounds[2 n + 1]``, and those to junctions follow up to ``bounds[2 n + 2]``.

A token is a node, a score relative to the frame's best, and a link into the ``trail``. Each row of
the trail records a finished phone: its last node, the frame after its last, and the link before.
"""

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import kernel

Arrays = tuple[Array, ...]

_BINS = 256
_NONE = np.float32(-np.inf)


@kernel
def advance(
    graph: Arrays,
    scores: Array,
    first_frame: int,
    is_last: bool,
    beam: float,
    max_active: int,
    tokens: Arrays,
    work: Arrays,
    trail: Array,
    counts: Array,
) -> tuple[Array, float]:
    """Move the tokens through (time, column) ``scores``. Return the trail and the score gained.

    ``counts`` holds the number of tokens, of rows in the trail, and of tokens over all frames.
    With ``first_frame`` 0, a token starts in the first junction.
    """
    nodes, values, links = tokens
    best, came, ended, reached = work
    n_emitting = len(graph[3])
    n_tokens, n_rows, gained = counts[0], counts[1], 0.0
    if first_frame == 0:
        best[n_emitting], came[n_emitting], ended[0], reached[0] = 0, -1, -1, 1
        n_tokens, n_rows = _cross(graph, tokens, work, 0, trail, 0, 0, _NONE)
    for t in range(len(scores)):
        width = np.float32(np.inf if is_last and t == len(scores) - 1 else beam)
        n_tokens, peak = _emit(graph, scores[t], tokens, work, n_tokens, width)
        gained += np.float64(peak)
        floor = -width
        if n_tokens > max_active and width < np.inf:
            floor = _crowd_floor(values[:n_tokens], width, max_active)
        if n_rows + len(ended) > len(trail):
            trail, n_rows = _sweep(trail, n_rows, links[:n_tokens], len(ended))
        n_kept = 0
        for i in range(n_tokens):
            nodes[n_kept], values[n_kept], links[n_kept] = nodes[i], values[i], links[i]
            n_kept += values[i] >= floor
        n_tokens, n_rows = _cross(
            graph, tokens, work, n_kept, trail, n_rows, first_frame + t + 1, floor
        )
        counts[2] += n_tokens
    counts[0], counts[1] = n_tokens, n_rows
    return trail, gained


@kernel
def _emit(
    graph: Arrays,
    scores: Array,
    tokens: Arrays,
    work: Arrays,
    n_tokens: int,
    width: np.float32,
) -> tuple[int, np.float32]:
    """Replace the tokens by those of the next frame. Return their number and the best score."""
    nodes, values, links = tokens
    best, came, _, _ = work
    bounds, targets, weights, columns = graph
    fresh = nodes[len(nodes) // 2 :]
    n_fresh = 0
    for i in range(n_tokens):
        value, link, node = values[i], links[i], nodes[i]
        for arc in range(bounds[2 * node], bounds[2 * node + 1]):
            target, score = targets[arc], value + weights[arc]
            old = best[target]
            fresh[n_fresh] = target
            n_fresh += (old == _NONE) & (score > old)
            came[target] = link if score > old else came[target]
            best[target] = max(score, old)
    peak = _NONE
    for i in range(n_fresh):
        node = fresh[i]
        nodes[i], values[i], links[i] = node, best[node] + scores[columns[node]], came[node]
        peak = max(peak, values[i])
        best[node] = _NONE
    n_kept = 0
    for i in range(n_fresh):
        value = values[i] - peak
        nodes[n_kept], values[n_kept], links[n_kept] = nodes[i], value, links[i]
        n_kept += value > -width
    return n_kept, peak


@kernel
def _crowd_floor(values: Array, width: np.float32, max_active: int) -> np.float32:
    """Return the score above which about ``max_active`` tokens lie."""
    histogram = np.zeros(_BINS + 1, np.int32)
    scale = -_BINS / width
    for value in values:
        histogram[np.uint32(value * scale)] += 1
    total = 0
    for step in range(_BINS):
        total += histogram[step]
        if total >= max_active:
            return np.float32((step + 1) / scale)
    return -width


@kernel
def _cross(
    graph: Arrays,
    tokens: Arrays,
    work: Arrays,
    n_tokens: int,
    trail: Array,
    n_rows: int,
    frame: int,
    floor: np.float32,
) -> tuple[int, int]:
    """Add a token for each junction that the tokens reach. Return their number and the trail's."""
    nodes, values, links = tokens
    best, came, ended, reached = work
    bounds, targets, weights, columns = graph
    n_emitting, i, block = len(columns), 0, 0
    while True:
        if i == n_tokens:  # The lowest junction that was reached can gain nothing more.
            while block < len(reached) and reached[block] == 0:
                block += 1
            if block == len(reached):
                return n_tokens, n_rows
            lowest = reached[block] & -reached[block]
            reached[block] ^= lowest
            junction = 32 * block + (np.float32(lowest).view(np.int32) >> 23) - 127
            node = n_emitting + junction
            nodes[i], values[i], links[i] = node, best[node], came[node]
            best[node] = _NONE
            if ended[junction] >= 0:
                trail[n_rows, 0], trail[n_rows, 1], trail[n_rows, 2] = (
                    ended[junction],
                    frame,
                    links[i],
                )
                links[i] = n_rows
                n_rows += 1
            n_tokens += 1
        node = nodes[i]
        for arc in range(bounds[2 * node + 1], bounds[2 * node + 2]):
            target, score = targets[arc], values[i] + weights[arc]
            if score < floor:
                break
            if score > best[target]:
                junction = target - n_emitting
                best[target], came[target] = score, links[i]
                ended[junction] = node if node < n_emitting else -1
                reached[junction >> 5] |= 1 << (junction & 31)
        i += 1


@kernel
def _sweep(trail: Array, n_rows: int, links: Array, room: int) -> tuple[Array, int]:
    """Return a trail without the rows that no link leads to, and with ``room`` for more."""
    places = np.full(n_rows + 1, -1, np.int32)  # The last entry serves the link -1.
    n_alive = 0
    for link in links:
        while link >= 0 and places[link] < 0:
            places[link] = 0
            n_alive += 1
            link = trail[link, 2]
    size = 2 * n_alive + room
    kept = trail if size <= len(trail) else np.empty((2 * size, 3), np.int32)
    n_alive = 0
    for row in range(n_rows):
        if places[row] == 0:
            places[row] = n_alive
            kept[n_alive, 0], kept[n_alive, 1] = trail[row, 0], trail[row, 1]
            kept[n_alive, 2] = places[trail[row, 2]]
            n_alive += 1
    for i in range(len(links)):
        links[i] = places[links[i]]
    return kept, n_alive
