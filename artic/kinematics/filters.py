"""Zero-phase filtering that never spreads a gap."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.core.errors import InputError, check_range

ORDER = 4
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
    columns = values.reshape(len(values), -1).T.copy()
    pad = math.ceil(_PAD_PERIODS * max(order, ORDER) * rate / min(cutoff, rate / 2 - cutoff))
    _filter_rows(columns, _butterworth(order, cutoff / rate), min(pad, 400_000))
    return np.ascontiguousarray(columns.T).reshape(values.shape)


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
def _filter_rows(rows: Array, sections: Array, pad: int) -> None:
    n_samples = rows.shape[1]
    work = np.empty(n_samples + 2 * pad)
    for row in rows:
        start = 0
        while start < n_samples:
            stop = start
            while stop < n_samples and np.isfinite(row[stop]):
                stop += 1
            if stop - start > 2:
                _filter_span(row[start:stop], sections, pad, work[: stop - start + 2 * pad])
            start = stop + 1


@kernel
def _filter_span(span: Array, sections: Array, pad: int, work: Array) -> None:
    # Less its chord the span is 0 at both ends, so its reflections repeat with period 2 * last.
    last = len(span) - 1
    first = np.float64(span[0])
    slope = (span[last] - first) / last
    for i in range(last + 1):
        work[pad + i] = span[i] - first - slope * i
    for i in range(1, pad + 1):
        work[pad - i] = -work[pad + i]
        work[pad + last + i] = -work[pad + last - i]
    for index in range(0, len(sections), 2):
        _two_sections(work, sections[index], sections[index + 1])
        _two_sections(work[::-1], sections[index], sections[index + 1])
    for i in range(1, last):
        span[i] = work[pad + i] + first + slope * i


@kernel
def _two_sections(work: Array, first: Array, second: Array) -> None:
    """Run two sections in one loop, where the processor overlaps their recursions."""
    b0, b1, b2, a1, a2 = first
    d0, d1, d2, c1, c2 = second
    s1 = s2 = t1 = t2 = 0.0
    for i in range(len(work)):
        x = work[i]
        y = b0 * x + s1
        s1 = (b1 * x + s2) - a1 * y
        s2 = b2 * x - a2 * y
        z = d0 * y + t1
        t1 = (d1 * y + t2) - c1 * z
        t2 = d2 * y - c2 * z
        work[i] = z
