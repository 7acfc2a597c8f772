"""Zero-phase filtering that never spreads a gap."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.core.errors import InputError, check_range

ORDER = 4
_SIDE_BY_SIDE = 48
_PAD_PERIODS = 1.0  # of the cutoff, for each order of the filter


def low_pass(values: ArrayLike, rate: float, cutoff: float, *, order: int = ORDER) -> Array:
    """Remove what is faster than ``cutoff``, without delay.

    A Butterworth filter runs forwards and backwards over each stretch between gaps. Each
    stretch is continued by point reflection, so steady movement passes unchanged however short
    the stretch is, and its first and last samples stay where they are.

    Parameters
    ----------
    values
        (time, ...) with NaN for missing samples.
    rate
        Samples a second.
    cutoff
        In Hz. The two passes together halve the amplitude there. At or above half the rate
        there is nothing to remove.
    order
        Of each pass.

    Returns
    -------
    Array
        Of the same shape, missing at the same samples. float32 stays float32.

    Examples
    --------
    >>> low_pass([0.0, 1.0, 2.0, np.nan, 4.0], 100, 10).round(6).tolist()
    [0.0, 1.0, 2.0, nan, 4.0]
    """
    if not (rate > 0 and cutoff > 0):
        raise InputError(f"rate and cutoff must be above 0 Hz; got {rate:g} and {cutoff:g}.")
    check_range("order", order, 1, 16)
    values = as_floats(values)
    if cutoff >= rate / 2 or not values.size:
        return values.copy()
    check_range("cutoff", cutoff, rate * 1e-5, rate)
    table = np.array(values, order="C").reshape(len(values), -1)
    pad = math.ceil(_PAD_PERIODS * max(order, ORDER) * rate / min(cutoff, rate / 2 - cutoff))
    _filter_table(table, _butterworth(order, cutoff / rate), min(pad, 400_000))
    return table.reshape(values.shape)


def as_floats(values: ArrayLike) -> Array:
    """Return values as float64, unless they are float32 already."""
    values = np.asarray(values)
    return values if values.dtype == np.float32 else values.astype(np.float64, copy=False)


@lru_cache(maxsize=64)
def _butterworth(order: int, cutoff: float) -> Array:
    """Return an even number of sections (b0, b1, b2, a1, a2); ``cutoff`` is in cycles a sample.

    The closed form saves importing ``scipy.signal``, which takes longer than most jobs.
    """
    k = math.tan(math.pi * cutoff)
    sections = []
    for index in range(order // 2):
        damping = 2 * k * math.sin(math.pi * (2 * index + 1) / (2 * order))
        section = [k * k, 2 * k * k, k * k, 2 * (k * k - 1), 1 - damping + k * k]
        sections.append([value / (1 + damping + k * k) for value in section])
    if order % 2:
        sections.append([k / (1 + k), k / (1 + k), 0.0, (k - 1) / (1 + k), 0.0])
    if len(sections) % 2:
        sections.append([1.0, 0.0, 0.0, 0.0, 0.0])
    return np.array(sections)


@kernel
def _filter_table(table: Array, sections: Array, pad: int) -> None:
    """Filter neighbouring columns with the same gaps side by side, as the processor can."""
    n_samples, n_columns = table.shape
    differs = np.zeros(n_columns, np.bool_)
    for t in range(n_samples):
        for c in range(1, n_columns):
            differs[c] |= np.isfinite(table[t, c]) != np.isfinite(table[t, c - 1])
    low = 0
    while low < n_columns:
        high = low + 1
        while high < min(n_columns, low + _SIDE_BY_SIDE) and not differs[high]:
            high += 1
        start = 0
        while start < n_samples:
            stop = start
            while stop < n_samples and np.isfinite(table[stop, low]):
                stop += 1
            if stop - start > 2:
                _filter_span(table[start:stop], low, high - low, sections, pad)
            start = stop + 1
        low = high


@kernel
def _filter_span(span: Array, low: int, width: int, sections: Array, pad: int) -> None:
    # Less its chord the span is 0 at both ends, so its reflections repeat with period 2 * last.
    last = len(span) - 1
    first, slope, work = np.empty(width), np.empty(width), np.empty((last + 1 + 2 * pad, width))
    for c in range(width):
        first[c] = span[0, low + c]
        slope[c] = (span[last, low + c] - first[c]) / last
    for i in range(last + 1):
        row = span[i, low:]
        for c in range(width):
            work[pad + i, c] = row[c] - first[c] - slope[c] * i
    for i in range(1, pad + 1):
        for c in range(width):
            work[pad - i, c] = -work[pad + i, c]
            work[pad + last + i, c] = -work[pad + last - i, c]
    for index in range(0, len(sections), 2):
        for backwards in range(2):
            _two_sections(work, sections[index], sections[index + 1], backwards)
    for i in range(1, last):
        row = span[i, low:]
        for c in range(width):
            row[c] = work[pad + i, c] + first[c] + slope[c] * i


@kernel
def _two_sections(work: Array, first: Array, second: Array, backwards: int) -> None:
    b0, b1, b2, a1, a2 = first
    d0, d1, d2, c1, c2 = second
    n_rows, width = work.shape
    s1, s2, t1, t2 = np.zeros(width), np.zeros(width), np.zeros(width), np.zeros(width)
    for i in range(n_rows):
        row = work[n_rows - 1 - i if backwards else i]
        for c in range(width):
            x = row[c]
            y = b0 * x + s1[c]
            s1[c] = (b1 * x + s2[c]) - a1 * y
            s2[c] = b2 * x - a2 * y
            z = d0 * y + t1[c]
            t1[c] = (d1 * y + t2[c]) - c1 * z
            t2[c] = d2 * y - c2 * z
            row[c] = z
