"""Velocity, acceleration and speed."""

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.kinematics.filters import as_floats

_MANY = 1000  # values, from which a kernel beats numpy


def derivative(values: ArrayLike, rate: float) -> Array:
    """Return the rate of change, per second, by central differences.

    The difference is one-sided at the ends and beside a gap, so a gap does not grow. Only a
    sample with no neighbour at all has no derivative.

    Parameters
    ----------
    values
        (time, ...) with NaN for missing samples.
    rate
        Samples a second.

    Examples
    --------
    >>> derivative([0.0, 1.0, 4.0, np.nan, 5.0, 7.0], 10).tolist()
    [10.0, 20.0, 30.0, nan, 20.0, 20.0]
    """
    values = as_floats(values)
    steps = np.full((len(values) + 1, *values.shape[1:]), np.nan, values.dtype)
    np.subtract(values[1:], values[:-1], out=steps[1:-1])
    before, after = steps[:-1], steps[1:]
    result = (before + after) / 2
    np.copyto(result, before, where=np.isnan(after))
    np.copyto(result, after, where=np.isnan(before))
    result *= rate
    return result


def tangential_speed(positions: ArrayLike, rate: float) -> Array:
    """Return (time, ...) the length of the velocity of (time, ..., axis) positions, in mm/s.

    >>> tangential_speed([[0.0, 0.0], [3.0, 4.0]], 10).tolist()
    [50.0, 50.0]
    """
    return length(derivative(positions, rate))


def length(vectors: Array) -> Array:
    """Return the length of vectors along the last axis."""
    if vectors.shape[-1] != 3 or vectors.size < _MANY or vectors.dtype != np.float32:
        return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return _lengths(read_only(vectors)).reshape(vectors.shape[:-1])


def unit(vectors: Array) -> Array:
    """Return vectors along the last axis scaled to length 1; NaN for one without length."""
    lengths = np.repeat(length(vectors), vectors.shape[-1])  # Faster than broadcasting.
    with np.errstate(invalid="ignore", divide="ignore"):
        return vectors / lengths.reshape(vectors.shape)


def read_only(values: Array) -> Array:
    """Return values flat and read-only, so that a kernel is compiled once for any array."""
    flat = np.ascontiguousarray(values).reshape(-1).view()
    flat.flags.writeable = False
    return flat


@kernel
def _lengths(flat: Array) -> Array:
    out = np.empty(len(flat) // 3, flat.dtype)
    for i in range(len(out)):
        x, y, z = flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]
        out[i] = np.sqrt(x * x + y * y + z * z)
    return out
