"""Runs of samples, and filling the short ones that are missing."""

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array, ranges
from artic.kinematics.filters import as_floats


def runs(mask: Array) -> tuple[Array, Array, Array]:
    """Return the column, start and stop of each run of True in a (time, column) mask.

    >>> [part.tolist() for part in runs(np.array([[0], [1], [1], [0]], bool))]
    [[0], [1], [3]]
    """
    padded = np.zeros((mask.shape[1], len(mask) + 2), bool)
    padded[:, 1:-1] = mask.T
    columns, edges = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), len(mask) + 1)
    return columns[::2], edges[::2], edges[1::2]


def spans(mask: Array) -> list[tuple[int, int]]:
    """Return the start and stop of each run of True in a (time,) mask."""
    _, starts, stops = runs(mask[:, None])
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def widen(mask: Array, n_samples: int) -> Array:
    """Return a (time,) mask in which each run of True has grown at both ends."""
    wider = mask.copy()
    for start, stop in spans(mask):
        wider[max(start - n_samples, 0) : stop + n_samples] = True
    return wider


def fill_gaps(values: ArrayLike, rate: float, max_gap: float) -> Array:
    """Bridge short gaps with a cubic that keeps the position and velocity on either side.

    Longer gaps, and gaps at the ends, stay missing.

    Parameters
    ----------
    values
        (time, ...) with NaN for missing samples.
    rate
        Samples a second.
    max_gap
        The longest gap to fill, in seconds.

    Examples
    --------
    >>> fill_gaps([0, 1, 4, np.nan, 16, 25, 36, np.nan], 100, 0.02).tolist()
    [0.0, 1.0, 4.0, 9.0, 16.0, 25.0, 36.0, nan]
    """
    values = as_floats(values).copy()
    if not np.isnan(values).any():
        return values
    table = values.reshape(len(values), -1)
    columns, starts, stops = runs(np.isnan(table))
    short = (starts > 0) & (stops < len(table)) & (stops - starts <= max_gap * rate + 0.05)
    if not short.any():
        return values
    columns, before, after = columns[short], starts[short] - 1, stops[short]
    width = after - before
    rise = table[after, columns] - table[before, columns]

    def bend(edge: Array, outwards: int) -> Array:
        """Return by how much the slope at an edge, times the width, exceeds the rise."""
        lag = outwards * np.maximum(width // 4, 1)  # Longer gaps need slopes with less noise.
        index = edge + lag * np.arange(3)[:, None]
        inside = (index >= 0) & (index < len(table))
        at, near, far = np.where(inside, table[np.where(inside, index, 0), columns], np.nan)
        slope = np.where(np.isnan(far), near - at, 2 * near - 1.5 * at - 0.5 * far) / lag
        return np.nan_to_num(slope * width - rise)

    first, last = bend(before, -1), bend(after, 1)
    rows, gap = ranges(before + 1, width - 1), np.repeat(np.arange(len(width)), width - 1)
    part = (rows - before[gap]) / width[gap]
    table[rows, columns[gap]] = table[before, columns][gap] + part * (
        rise[gap] + (1 - part) * (first[gap] * (1 - part) - last[gap] * part)
    )
    return values
