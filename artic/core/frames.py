"""Frames, and the one rule that turns seconds into them.

Frame ``i`` covers ``[i * step, (i + 1) * step)`` and belongs to whatever holds its centre.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.labels import Tier

STEP = 0.01


def frame_at(seconds: ArrayLike, step: float) -> Array:
    """Return the first frame whose centre is at or after each time.

    An interval holds the frames from ``frame_at(start)`` up to ``frame_at(end)``, and a
    recording has ``frame_at(duration)`` frames.

    >>> frame_at([0.0, 0.014, 0.015, 0.016], 0.01).tolist()
    [0, 1, 1, 2]
    """
    return np.ceil(np.asarray(seconds, dtype=float) / step - 0.5 - 1e-6).astype(np.int64)


def frame_centres(n_frames: int, step: float) -> Array:
    """Return (time,) the centre of each frame, in seconds."""
    return (np.arange(n_frames) + 0.5) * step


def labels_at(tier: Tier, times: Array) -> Array:
    """Return the label that holds each time, or "" where none does.

    >>> from artic.core.labels import Interval
    >>> labels_at((Interval(0.0, 0.01, "a"),), frame_centres(2, 0.01)).tolist()
    ['a', '']
    """
    starts = np.array([-np.inf, *(interval.start for interval in tier)])
    ends = np.array([-np.inf, *(interval.end for interval in tier)])
    index = np.searchsorted(starts, times + 1e-8, "right") - 1
    labels = np.array(["", *(interval.label for interval in tier)], object)
    return labels[np.where(times + 1e-8 < ends[index], index, 0)]


@dataclass(frozen=True, eq=False)
class Frames(ReadOnlyArrays):
    """(time, dim) ``values``, a row every ``step`` seconds, and the ``settings`` that made them."""

    values: Array = field(repr=False)
    step: float
    settings: object = None

    @property
    def times(self) -> Array:
        """(time,) the centre of each frame, in seconds."""
        return frame_centres(len(self.values), self.step)
