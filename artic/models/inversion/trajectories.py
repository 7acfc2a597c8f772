"""The likeliest path, given an estimate of position and of velocity in every frame."""

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import kernel


def likeliest_path(estimates: Array, stiffness: Array) -> Array:
    """Return (time, column) the maximum-likelihood trajectory (Toda, Black and Tokuda 2008).

    Parameters
    ----------
    estimates
        (time, 2 column) positions, and then their changes in one frame.
    stiffness
        (column,) the variance of the positions' errors over that of the changes' errors.

    Examples
    --------
    >>> likeliest_path(np.array([[0.0, 0], [3, 0], [0, 0]]), np.array([1e9])).round(3).ravel()
    array([1., 1., 1.])
    """
    path, changes = (np.array(half, float, order="C") for half in np.split(estimates, 2, axis=1))
    pulls = stiffness * (changes[1:] + changes[:-1]) / 2
    path[1:] += pulls
    path[:-1] -= pulls
    _solve(path, np.array(stiffness, float))
    return path


@kernel
def _solve(values: Array, stiffness: Array) -> None:
    """Solve (I + stiffness D'D) x = values in place, where D takes first differences."""
    n_frames, n_columns = values.shape
    ratios = np.empty_like(values)
    for t in range(n_frames):
        for c in range(n_columns):
            pivot = 1 + stiffness[c] * (int(t > 0) + int(t + 1 < n_frames))
            if t:
                pivot -= stiffness[c] * ratios[t - 1, c]
                values[t, c] += stiffness[c] * values[t - 1, c]
            ratios[t, c] = stiffness[c] / pivot
            values[t, c] /= pivot
    for t in range(n_frames - 2, -1, -1):
        for c in range(n_columns):
            values[t, c] += ratios[t, c] * values[t + 1, c]
