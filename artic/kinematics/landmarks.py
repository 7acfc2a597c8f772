"""The seven landmarks of a gesture, as MVIEW's DelimitGest defines them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.errors import ArticError, check_range
from artic.kinematics.derivatives import length, tangential_speed
from artic.kinematics.filters import low_pass
from artic.kinematics.gaps import spans

THRESHOLD = 0.2
_CLOSING_PEAK = 0.2
_OPENING_PEAK = 0.15
_CUTOFF = 0.1  # cycles a sample, which is 0.2 of the Nyquist frequency


class NoGestureError(ArticError):
    """There is no gesture to measure at a place. The message says why, in a few words."""


class Landmarks(NamedTuple):
    """Times in seconds: onset, peak speed, nucleus onset, maximum constriction, and back out."""

    gons: float
    pvel: float
    nons: float
    maxc: float
    noffs: float
    pvel2: float
    goffs: float


class Movement(NamedTuple):
    """The closing (GONS to MAXC) or the opening (MAXC to GOFFS) of a gesture.

    ``duration`` is in s, ``peak_speed`` in mm/s, ``path`` and the straight ``displacement`` in
    mm, and ``stiffness``, peak speed over path, in 1/s.
    """

    duration: float
    peak_speed: float
    path: float
    displacement: float
    stiffness: float


@dataclass(frozen=True, eq=False)
class Gesture:
    """A gesture's landmarks, its two movements, and the signal's (axis,) ``target`` at MAXC."""

    landmarks: Landmarks
    closing: Movement
    opening: Movement
    target: Array


class Trajectory:
    """A signal in which to find gestures.

    Parameters
    ----------
    values
        (time,) or (time, axis), in mm. Speed is taken over all the axes given.
    rate
        Samples a second.
    start
        Time of the first sample, in seconds.

    Examples
    --------
    >>> height = -np.cos(2 * np.pi * np.arange(200) / 50)
    >>> Trajectory(height, 100).find_gesture(0.7).landmarks.maxc
    0.75
    """

    def __init__(self, values: ArrayLike, rate: float, start: float = 0.0) -> None:
        values = np.asarray(values, float)
        self.values, self.rate, self.start = values.reshape(len(values), -1), rate, start
        self.speed = tangential_speed(self.values, rate)
        self._smooth = low_pass(self.speed, 1, _CUTOFF, order=3)
        change = np.diff(self._smooth)
        self.minima = np.flatnonzero((change[:-1] <= 0) & (change[1:] > 0)) + 1
        self._spans = np.array(spans(~np.isnan(self.speed)), np.int64).reshape(-1, 2)

    def sample_at(self, time: float) -> int:
        """Return the sample nearest to a time, which may lie outside the signal."""
        return round((time - self.start) * self.rate)

    def find_gesture(
        self,
        anchor: float,
        *,
        window: tuple[float, float] | None = None,
        threshold: float = THRESHOLD,
    ) -> Gesture:
        """Delimit the gesture around the speed minimum that is nearest to ``anchor``.

        Parameters
        ----------
        anchor
            A time near the maximum constriction, in seconds.
        window
            The times between which both speed peaks must lie, and whose top speed says what
            counts as a peak. By default the whole signal. It never reaches across a gap.
        threshold
            The part of the way from a speed minimum to its peak at which movement starts or ends.

        Raises
        ------
        NoGestureError
            If a movement is absent or cut off. MVIEW would put a landmark on the window's edge.
        """
        check_range("threshold", threshold, 0.01, 0.99)
        at = self.sample_at(anchor)
        first, last = self._span_of(at, at)
        head, tail = (first, last) if window is None else map(self.sample_at, window)
        head, tail = max(head, first), min(tail, last)
        low, high = np.searchsorted(self.minima, [first, last])
        minima = self.minima[low:high]
        begin, end = np.searchsorted(minima, [head, tail + 1])
        if begin >= end:
            raise NoGestureError("no speed minimum in the window")
        index = begin + int(np.abs(minima[begin:end] - at).argmin())
        centre, top = int(minima[index]), self._smooth[head : tail + 1].max()
        before = self._flank(centre, minima[:index][::-1], first, head, _CLOSING_PEAK * top)
        after = self._flank(centre, minima[index + 1 :], last, tail, _OPENING_PEAK * top)
        speed = self.speed
        pvel = before + int(speed[before : centre + 1].argmax())
        pvel2 = centre + int(speed[centre : after + 1].argmax())
        maxc = pvel + int(speed[pvel : pvel2 + 1].argmin())

        def moving(trough: int, peak: int) -> Array:
            start, stop = sorted((trough, peak))
            level = speed[trough] + threshold * (speed[peak] - speed[trough])
            if not len(samples := np.flatnonzero(speed[start : stop + 1] > level)):
                raise NoGestureError("no clear speed peak")
            return start + samples

        gons, nons = moving(before, pvel)[0], moving(maxc, pvel)[-1]
        noffs, goffs = moving(maxc, pvel2)[0], moving(after, pvel2)[-1]
        samples = np.array([gons, pvel, nons, maxc, noffs, pvel2, goffs])
        return self.measure(Landmarks(*(self.start + samples / self.rate).tolist()))

    def measure(self, landmarks: Landmarks) -> Gesture:
        """Measure a gesture whose landmarks are given. Each is read at its nearest sample."""
        samples = [self.sample_at(time) for time in landmarks]
        if any(later < earlier for earlier, later in pairwise(samples)):
            raise NoGestureError("landmarks out of order")
        gons, pvel, _, maxc, _, pvel2, goffs = samples
        self._span_of(gons, goffs)

        def movement(start: int, peak: int, end: int, duration: float) -> Movement:
            path = float(length(np.diff(self.values[start : end + 1], axis=0)).sum())
            displacement = float(length(self.values[end] - self.values[start]))
            speed = float(self.speed[peak])
            return Movement(duration, speed, path, displacement, speed / path if path else np.nan)

        closing = movement(gons, pvel, maxc, landmarks.maxc - landmarks.gons)
        opening = movement(maxc, pvel2, goffs, landmarks.goffs - landmarks.maxc)
        return Gesture(landmarks, closing, opening, self.values[maxc])

    def _span_of(self, start: int, end: int) -> tuple[int, int]:
        """Return the first and last sample of the gap-free stretch that holds these two."""
        if start < 0 or end >= len(self.values):
            raise NoGestureError("outside the recording")
        index = int(np.searchsorted(self._spans[:, 0], start, side="right")) - 1
        if index < 0 or end >= self._spans[index, 1]:
            raise NoGestureError("missing data")
        return int(self._spans[index, 0]), int(self._spans[index, 1]) - 1

    def _flank(self, centre: int, minima: Array, edge: int, limit: int, needed: float) -> int:
        """Return the first of the minima, going outwards, with a large enough peak before it."""
        name = "closing" if edge < centre else "opening"
        for step in range(len(minima) + 1):
            outer = int(minima[step]) if step < len(minima) else edge
            start = min(outer, centre)
            smooth = self._smooth[start : max(outer, centre) + 1]
            peak, rise = start + int(smooth.argmax()), smooth.max() - smooth.min()
            if rise > needed and abs(peak - centre) <= abs(limit - centre):
                if outer != edge or self._smooth[edge] - smooth.min() < THRESHOLD * rise:
                    return outer
                cause = "the recording's end" if edge in (0, len(self.values) - 1) else "a gap"
                raise NoGestureError(f"{name} movement cut off by {cause}")
            if abs(outer - centre) >= abs(limit - centre):
                break
        raise NoGestureError(f"no {name} movement in the window")
