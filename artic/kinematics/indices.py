"""Clinical indices of movement."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.kinematics.robust import quantiles

COVERAGE = 0.95
_SPLINE_POINTS = 1000
_INDEX_POINTS = 50


def normalise_repetition(values: ArrayLike) -> Array:
    """Return (50,) z-scores of one repetition, at every 20th point of a 1,000-point spline."""
    from scipy.interpolate import CubicSpline

    values = np.asarray(values, float)
    if values.ndim != 1 or len(values) < 4 or not values.std() > 0:
        raise InputError("A repetition must be one moving signal of 4 or more samples, no gaps.")
    spline = CubicSpline(
        np.linspace(0, 1, len(values)), (values - values.mean()) / values.std(ddof=1)
    )
    every = _SPLINE_POINTS // _INDEX_POINTS
    return spline(np.linspace(0, 1, _SPLINE_POINTS)[every - 1 :: every])


def spatiotemporal_index(repetitions: Iterable[ArrayLike]) -> float:
    """Return how much repetitions of one utterance differ in shape.

    Each (time,) repetition is normalised in amplitude and linearly in time. The index is the
    sum of the standard deviations across repetitions at 50 points. Few repetitions bias it low.

    >>> wave = np.sin(np.linspace(0, 6, 80))
    >>> round(spatiotemporal_index([wave, 3 * wave + 1]), 6)
    0.0
    """
    return index_of_normalised([normalise_repetition(values) for values in repetitions])


def index_of_normalised(repetitions: list[Array]) -> float:
    """Return the spatiotemporal index of what `normalise_repetition` gave."""
    if len(repetitions) < 2:
        raise InputError(f"The index needs at least 2 repetitions; got {len(repetitions)}.")
    return float(np.std(repetitions, axis=0, ddof=1).sum())


def range_of_movement(positions: ArrayLike) -> Array:
    """Return (axis,) the width of the middle 95% of (time, axis) positions, in mm."""
    low, high = quantiles(positions, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])
    return high - low


def working_space(positions: ArrayLike) -> float:
    """Return the size of the convex hull of the 95% most central positions.

    Central is by Mahalanobis distance. (time, 3) positions give mm^3, and (time, 2) give mm^2.
    """
    from scipy.spatial import ConvexHull, QhullError

    points = np.asarray(positions, float)
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < 10:
        return np.nan
    points = points - points.mean(axis=0)
    distance = (points @ np.linalg.pinv(points.T @ points) * points).sum(axis=1)
    try:
        return float(ConvexHull(points[distance <= np.quantile(distance, COVERAGE)]).volume)
    except QhullError:  # The points lie in one plane or on one line.
        return 0.0
