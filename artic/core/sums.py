"""Sums of rows by group."""

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import kernel


@kernel
def sum_rows(values: Array, groups: Array, n_groups: int) -> Array:
    """Return (group, column) the float64 sums of (row, column) values.

    >>> sum_rows(np.array([[1.0], [2.0], [4.0]]), np.array([1, 0, 1]), 3).ravel().tolist()
    [2.0, 5.0, 0.0]
    """
    sums = np.zeros((n_groups, values.shape[1]))
    for row, group in enumerate(groups):
        for column in range(values.shape[1]):
            sums[group, column] += values[row, column]
    return sums
