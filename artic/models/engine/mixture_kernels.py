"""Loops over Gaussian components. They see only arrays.

``terms`` is (component, time), so that every inner loop runs along time and vectorises. The
components of state ``s`` are the rows from ``offsets[s]`` up to ``offsets[s + 1]``.
"""

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import finite_kernel

IMPOSSIBLE = -1e30
"""Stands for ``-inf`` in the matrix product and in these loops."""

_NEGLIGIBLE = 1e-5


@finite_kernel
def expand(frames: Array, centre: Array) -> Array:
    """Return (time, 2 dim + 1) the centred frames, their squares, and 1."""
    n_frames, dim = frames.shape
    expanded = np.empty((n_frames, 2 * dim + 1), np.float32)
    for t in range(n_frames):
        frame, values, squares = frames[t], expanded[t], expanded[t, dim:]
        for d in range(dim):
            values[d] = frame[d] - centre[d]
        for d in range(dim):
            squares[d] = values[d] * values[d]
        squares[dim] = 1
    return expanded


@finite_kernel
def keep_observed(
    terms: Array, offsets: Array, states: Array, codes: Array, components: Array, shares: Array
) -> None:
    """Where a frame's code is known, leave each state only the term of that code.

    ``components`` and ``shares`` are (state, code): the component that a code chooses, and the
    log of the code's part in that component's weight.
    """
    for s, state in enumerate(states):
        for t, code in enumerate(codes):
            if code >= 0:
                chosen = offsets[s] + components[state, code]
                term = terms[chosen, t] + shares[state, code]
                for g in range(offsets[s], offsets[s + 1]):
                    terms[g, t] = IMPOSSIBLE
                terms[chosen, t] = term


@finite_kernel
def _exp(x: np.float32) -> np.float32:
    """Return e to the x for x <= 0, to a few parts in a million, in a form that vectorises."""
    power = max(x, np.float32(-80)) * np.float32(1.4426950408889634)
    whole = np.floor(power + np.float32(0.5))
    y = (power - whole) * np.float32(0.6931471805599453)
    series = np.float32(1 / 24) + y * np.float32(1 / 120)
    series = np.float32(1 / 2) + y * (np.float32(1 / 6) + y * series)
    series = np.float32(1) + y * (np.float32(1) + y * series)
    return series * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)


@finite_kernel
def mix(terms: Array, offsets: Array, peaks: Array, totals: Array) -> None:
    """Sum each state's terms, so that its score is ``peaks + log(totals)``, both (state, time).

    Each term is replaced by ``exp(term - peak)``.
    """
    n_frames = terms.shape[1]
    for s in range(len(offsets) - 1):
        peak, total = peaks[s], totals[s]
        for t in range(n_frames):
            peak[t] = 4 * IMPOSSIBLE
            total[t] = 0
        for g in range(offsets[s], offsets[s + 1]):
            row = terms[g]
            for t in range(n_frames):
                peak[t] = max(peak[t], row[t])
        for g in range(offsets[s], offsets[s + 1]):
            row = terms[g]
            for t in range(n_frames):
                row[t] = _exp(row[t] - peak[t])
                total[t] += row[t]


@finite_kernel
def add_moments(
    frames: Array,
    occupancy: Array,
    terms: Array,
    totals: Array,
    offsets: Array,
    targets: Array,
    moments: Array,
) -> None:
    """Add each frame, by its posterior, to the rows ``targets`` of the (sum, squares, count) table.

    ``occupancy`` is (state, time); ``terms`` and ``totals`` are as `mix` left them.
    """
    n_frames, dim = frames.shape
    active = np.empty(n_frames, np.uint32)
    scales = np.empty(n_frames, np.float32)
    for s in range(len(offsets) - 1):
        n_active = 0
        for t in range(n_frames):
            active[n_active] = t
            scales[n_active] = occupancy[s, t] / totals[s, t]
            n_active += occupancy[s, t] > _NEGLIGIBLE
        for g in range(offsets[s], offsets[s + 1]):
            row, sums, squares = terms[g], moments[targets[g]], moments[targets[g], dim:]
            for i in range(n_active):
                weight = np.float64(scales[i] * row[active[i]])
                if weight > _NEGLIGIBLE:
                    frame = frames[active[i]]
                    for d in range(dim):
                        weighted = weight * frame[d]
                        sums[d] += weighted
                        squares[d] += weighted * frame[d]
                    squares[dim] += weight


@finite_kernel
def add_codes(occupancy: Array, states: Array, codes: Array, counts: Array) -> None:
    """Add each known code, by the posterior of each state, to the (state, code) ``counts``."""
    for s, state in enumerate(states):
        for t, code in enumerate(codes):
            if code >= 0:
                counts[state, code] += occupancy[s, t]
