"""The palate as a midsagittal curve, and constrictions against it."""

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.core.errors import InputError
from artic.kinematics.derivatives import length
from artic.kinematics.filters import low_pass

N_POINTS = 200
_BIN = 0.5
_REACH = 80.0  # mm from the middle of the points; anything further is not in the mouth
_MIN_LENGTH = 5.0


def palate_from_trace(points: ArrayLike) -> Array:
    """Reduce the path of a sensor that was drawn along the palate to one curve.

    The probe may go back and forth and leave the palate, since the curve follows the path's
    upper edge.

    Parameters
    ----------
    points
        (n, 2) front and up, in mm, corrected like the speech data.

    Returns
    -------
    Array
        (200, 2) evenly spaced points, from front to back.
    """
    return _upper_edge(points, radius=4.0)


def palate_from_envelope(points: ArrayLike) -> Array:
    """Estimate the palate as the upper envelope of (n, 2) tongue positions.

    It lies under the true palate wherever no sensor touched that. The result is like that of
    `palate_from_trace`.
    """
    return _upper_edge(points, radius=25.0)


def highest_points(points: ArrayLike) -> Array:
    """Return the highest of (n, 2) points in each half millimetre from back to front."""
    points = np.asarray(points, float).reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1)]
    points = points[np.argsort(-points[:, 1])]
    return points[np.unique(np.floor(points[:, 0] / _BIN), return_index=True)[1]]


def resample_palate(outline: ArrayLike) -> Array:
    """Return an (n, 2) outline as 200 evenly spaced points, from front to back."""
    outline = np.asarray(outline, float).reshape(-1, 2)
    outline = outline[np.isfinite(outline).all(axis=1)]
    if len(outline) < 2 or np.ptp(outline[:, 0]) < _MIN_LENGTH:
        raise InputError(
            f"A palate needs points that span at least {_MIN_LENGTH:g} mm from front to back. "
            "Check the sensor and the unit."
        )
    if outline[0, 0] < outline[-1, 0]:
        outline = outline[::-1]
    along = _arc_length(outline)
    even = np.linspace(0, along[-1], N_POINTS)
    return np.stack([np.interp(even, along, column) for column in outline.T], axis=1)


def constriction(points: ArrayLike, palate: ArrayLike) -> tuple[Array, Array]:
    """Return how near a sensor is to the palate, and where.

    Parameters
    ----------
    points
        (time, 2) front and up, in mm.
    palate
        (n, 2) outline in the same frame. It is resampled at 200 points.

    Returns
    -------
    degree : Array
        (time,) the least distance to those points, in mm; negative once through the palate.
    location : Array
        (time,) arc length from the palate's front end to the nearest point, in mm.

    Examples
    --------
    >>> degree, location = constriction([[-10, 7], [-30, 11]], [[0, 10], [-199, 10]])
    >>> degree.round(3).tolist(), location.round(3).tolist()
    ([3.0, -1.0], [10.0, 30.0])
    """
    points, palate = np.array(points, float, order="C"), resample_palate(palate)
    nearest = np.zeros(len(points), np.int64)
    _find_nearest(points, palate, nearest)
    away, backwards = points - palate[nearest], np.gradient(palate, axis=0)[nearest]
    through = backwards[:, 0] * away[:, 1] < backwards[:, 1] * away[:, 0]
    # Past an end there is no palate to go through, and the last piece's slope says little.
    at_end = (nearest == 0) | (nearest == N_POINTS - 1)
    through &= ~at_end | (away[:, 1] > np.abs(away[:, 0]))
    degree = np.where(through, -1, 1) * length(away)
    return degree, np.where(np.isnan(degree), np.nan, _arc_length(palate)[nearest])


def _arc_length(curve: Array) -> Array:
    return np.concatenate([[0], length(np.diff(curve, axis=0)).cumsum()])


def _upper_edge(points: ArrayLike, radius: float) -> Array:
    """Return the surface that a ball of this radius reaches when rolled over the points."""
    tops = highest_points(points)
    if len(tops):
        tops = tops[length(tops - np.median(tops, axis=0)) < _REACH]
    if len(tops) < 2:
        return resample_palate(tops)
    front = np.linspace(tops[0, 0], tops[-1, 0], N_POINTS)
    height = np.interp(front, *tops.T)
    centres = np.linspace(front[0] - 4 * radius, front[-1] + 4 * radius, 4 * N_POINTS)
    drop = (centres[:, None] - front) ** 2 / (2 * radius)
    height = ((height - drop).max(axis=1, keepdims=True) + drop).min(axis=0)
    height = low_pass(height, 1 / (front[1] - front[0]), 0.25)
    return resample_palate(np.stack([front, height], axis=1))


@kernel
def _find_nearest(points: Array, palate: Array, nearest: Array) -> None:
    for t in range(len(points)):
        least = np.inf
        for p in range(len(palate)):
            square = (points[t, 0] - palate[p, 0]) ** 2 + (points[t, 1] - palate[p, 1]) ** 2
            if square < least:
                least, nearest[t] = square, p
