"""Array conventions."""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class ReadOnlyArrays:
    """Base of frozen dataclasses whose array fields are read-only views."""

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray):
                object.__setattr__(self, field.name, read_only(value))


def read_only(values: Array) -> Array:
    """Return a view through which an array cannot be changed."""
    view = values.view()
    view.flags.writeable = False
    return view


def offsets_of(lengths: Any) -> Array:
    """Return where each of several consecutive runs starts, and then where the last one ends.

    >>> offsets_of([2, 3]).tolist()
    [0, 2, 5]
    """
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def ranges(starts: Array, lengths: Array) -> Array:
    """Return the indices of several runs, one run after another.

    >>> ranges(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def log(probabilities: Array) -> Array:
    """Return natural logs, with ``-inf`` for what is impossible."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities)
