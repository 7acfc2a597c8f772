"""Loops over Gaussian components. They see only arrays.

Frames are scored in tiles of `WIDTH`, one frame in each lane. ``terms`` is (tile, component,
lane) for the components of the given ``states``; those of state ``s`` are the model's
``offsets[s]`` up to ``offsets[s + 1]``.
"""

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import finite_kernel, inline_kernel
from artic.models.engine.lanes import WIDTH, exp, load, log, maximum, repeat, store

IMPOSSIBLE = -1e30
"""Stands for ``-inf`` in these loops."""
SPARE_ROWS = 3
"""Products come four rows at a time, so a table of terms has this many rows to spare."""

_NEGLIGIBLE = 1e-5


@inline_kernel
def _multiply(factors: Array, chosen: Array, at: int, powers: Array, products: Array) -> None:
    """Set four rows of ``products``, from ``at``, to those of ``factors[chosen] @ powers``."""
    g0, g1, g2, g3 = chosen[at], chosen[at + 1], chosen[at + 2], chosen[at + 3]
    a = b = c = d = repeat(0)
    for column in range(factors.shape[1]):
        x = load(powers, column)
        a, b = a + x * factors[g0, column], b + x * factors[g1, column]
        c, d = c + x * factors[g2, column], d + x * factors[g3, column]
    store(products, at, a)
    store(products, at + 1, b)
    store(products, at + 2, c)
    store(products, at + 3, d)


@inline_kernel
def _keep_observed(terms: Array, codes: Array, components: Array, shares: Array) -> None:
    """Where a frame's code is known, leave one state only the term of that code."""
    for lane, code in enumerate(codes):
        if code >= 0:
            term = terms[components[code], lane] + shares[code]
            for g in range(len(terms)):
                terms[g, lane] = IMPOSSIBLE
            terms[components[code], lane] = term


@finite_kernel
def add_scores(
    frames: Array,
    codes: Array,
    states: Array,
    tables: tuple[Array, Array, Array, Array, Array, Array],
    terms: Array,
    totals: Array,
    scores: Array,
) -> None:
    """Add one stream's log-likelihoods to the (time, state) ``scores``.

    ``terms`` receives each component's density over that of its state's best, and ``totals``
    (tile, state, lane) their sum. If they have one tile, it is used again and again.
    ``codes`` is (time,) or empty, and ``tables`` are those of `Factors`.
    """
    offsets, centre, factors, common, code_components, code_shares = tables
    n_frames, dim = frames.shape
    components, n = np.zeros(terms.shape[1], np.uint32), 0
    owners = np.zeros(len(states) + SPARE_ROWS, np.uint32)
    for s, state in enumerate(states):
        owners[s] = state
        for g in range(offsets[state], offsets[state + 1]):
            components[n], n = g, n + 1
    powers = np.ones((2 * dim + 1, WIDTH), np.float32)
    sums = np.zeros((len(owners), WIDTH), np.float32)
    for start in range(0, n_frames, WIDTH):
        tile, n_lanes = start // WIDTH % len(terms), min(WIDTH, n_frames - start)
        own, own_totals = terms[tile], totals[tile]
        for lane in range(n_lanes):
            for d in range(dim):
                powers[1 + d, lane] = frames[start + lane, d] - centre[d]
        for d in range(1, dim + 1):
            store(powers, dim + d, load(powers, d) * load(powers, d))
        for s in range(0, len(states), 4):
            _multiply(common, owners, s, powers[dim + 1 :], sums)
        first = done = 0
        for s, state in enumerate(states):
            end = first + offsets[state + 1] - offsets[state]
            while done < end:
                _multiply(factors, components, done, powers, own)
                done += 4
            if len(codes):
                seen = codes[start : start + n_lanes]
                _keep_observed(own[first:end], seen, code_components[state], code_shares[state])
            peak, total = load(own, first), repeat(0)
            for g in range(first + 1, end):
                peak = maximum(peak, load(own, g))
            for g in range(first, end):
                term = exp(load(own, g) - peak)
                store(own, g, term)
                total = total + term
            store(own_totals, s, total)
            store(sums, s, load(sums, s) + peak + log(total))
            first = end
        for lane in range(n_lanes):
            for s in range(len(states)):
                scores[start + lane, s] += sums[s, lane]


@finite_kernel
def add_moments(
    frames: Array,
    occupancy: Array,
    terms: Array,
    totals: Array,
    offsets: Array,
    states: Array,
    moments: Array,
) -> None:
    """Add each frame, by its posterior, to the (component, sum + squares + count) ``moments``.

    ``occupancy`` is (state, time); ``terms`` and ``totals`` are as `add_scores` left them.
    """
    n_frames, dim = frames.shape
    lanes, heavy = np.empty(WIDTH, np.uint32), np.empty(WIDTH, np.uint32)
    weights, scales = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    for tile, start in enumerate(range(0, n_frames, WIDTH)):
        end = 0
        for s, state in enumerate(states):
            first, end, n_lanes = end, end + offsets[state + 1] - offsets[state], 0
            for lane, share in enumerate(occupancy[s, start : start + WIDTH]):
                lanes[n_lanes] = lane
                n_lanes += share > _NEGLIGIBLE
            for i in range(n_lanes):
                scales[i] = occupancy[s, start + lanes[i]] / totals[tile, s, lanes[i]]
            for g in range(first, end if n_lanes else first):
                n_heavy = 0
                for i in range(n_lanes):
                    heavy[n_heavy] = start + lanes[i]
                    weights[n_heavy] = weight = scales[i] * terms[tile, g, lanes[i]]
                    n_heavy += weight > _NEGLIGIBLE
                sums = moments[offsets[state] + g - first]
                squares = sums[dim:]
                for i in range(n_heavy):
                    frame, share = frames[heavy[i]], np.float64(weights[i])
                    for d in range(dim):
                        weighted = share * frame[d]
                        sums[d] += weighted
                        squares[d] += weighted * frame[d]
                    squares[dim] += share


@finite_kernel
def add_known(
    frames: Array,
    states: Array,
    lengths: Array,
    tables: tuple[Array, Array, Array, Array, Array, Array],
    moments: Array,
) -> float:
    """Add runs of frames whose states are known to ``moments``, and return their log-likelihood."""
    offsets, log_likelihood, end = tables[0], 0.0, 0
    for index, length in enumerate(lengths):
        state, run, end = states[index : index + 1], frames[end : end + length], end + length
        n_tiles, n_terms = -(-length // WIDTH), offsets[state[0] + 1] - offsets[state[0]]
        terms = np.empty((n_tiles, n_terms + SPARE_ROWS, WIDTH), np.float32)
        totals = np.empty((n_tiles, 1, WIDTH), np.float32)
        scores = np.zeros((length, 1), np.float32)
        add_scores(run, state[:0], state, tables, terms, totals, scores)
        add_moments(run, np.ones((1, length), np.float32), terms, totals, offsets, state, moments)
        for score in scores:
            log_likelihood += score[0]
    return log_likelihood


@finite_kernel
def add_codes(occupancy: Array, states: Array, codes: Array, counts: Array) -> None:
    """Add each known code, by the posterior of each state, to the (state, code) ``counts``."""
    for s, state in enumerate(states):
        for t, code in enumerate(codes):
            if code >= 0:
                counts[state, code] += occupancy[s, t]
