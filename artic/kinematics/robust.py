"""Statistics that pass over missing values and are not swayed by faults."""

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array


def quantiles(values: ArrayLike, fractions: ArrayLike) -> Array:
    """Return quantiles along axis 0 of what is not NaN, and NaN where nothing is left.

    Equal to ``numpy.nanquantile``, which loops over columns and warns about empty ones.

    >>> quantiles([[1, np.nan], [2, np.nan], [np.nan, np.nan]], [0, 0.5]).tolist()
    [[1.0, nan], [1.5, nan]]
    """
    ordered, fractions = np.sort(values, axis=0), np.asarray(fractions, float)
    shape = fractions.shape + ordered.shape[1:]
    if not ordered.size:
        return np.full(shape, np.nan)
    table = ordered.reshape(len(ordered), -1)
    last = np.maximum((~np.isnan(table)).sum(axis=0) - 1, 0)
    where = fractions.reshape(-1, 1) * last
    low, high = (
        np.take_along_axis(table, edge(where).astype(np.int64), 0) for edge in (np.floor, np.ceil)
    )
    return (low + (high - low) * (where % 1)).reshape(shape)


def median(values: ArrayLike) -> Array:
    """Return the median along axis 0 of what is not NaN."""
    return quantiles(values, 0.5)


def mean(values: Array) -> Array:
    """Return the mean along axis 0 of what is not NaN, and NaN where nothing is left."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(present, values, 0).sum(axis=0, dtype=float) / present.sum(axis=0)


def thin(values: Array, n_most: int) -> Array:
    """Return at most ``n_most`` evenly spaced rows."""
    return values[:: max(-(-len(values) // n_most), 1)]
