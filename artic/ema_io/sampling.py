"""From a column of time stamps to a rate, with gaps where frames were dropped."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.ema_io.stored import Stored

MIN_RATE = 5.0
_MAX_FILLING = 10
_MAX_JITTER = 0.45  # of a sampling period
_MAX_COUNTER_SLIP = 0.025  # seconds


class Grid(NamedTuple):
    """Even sampling: the ``rate``, the ``start`` time, and the sample that each row gives."""

    rate: float
    start: float
    positions: Array

    @property
    def n_dropped(self) -> int:
        """Number of samples that no row gives."""
        return int(self.positions.max()) + 1 - len(self.positions)

    def spread(self, values: Array) -> Array:
        """Return (row, ...) values as (time, ...), with NaN for dropped frames."""
        if not self.n_dropped and (np.diff(self.positions) == 1).all():
            return values
        shape = (int(self.positions.max()) + 1, *values.shape[1:])
        result = np.full(shape, np.nan, np.float32)
        result[self.positions] = values
        return result

    def apply(self, stored: Stored) -> Stored:
        """Return rows that were read as they stand, as evenly spaced samples."""
        arrays: dict[str, Any] = {
            name: self.spread(values)
            for name in ("positions", "orientations", "rolls", "fit_error")
            if (values := getattr(stored, name)) is not None
        }
        history = (*stored.history, *self.history())
        return replace(stored, rate=self.rate, start=self.start, history=history, **arrays)

    def history(self) -> tuple[str, ...]:
        """Return the step that tells of dropped frames, if there are any."""
        return (f"{self.n_dropped} dropped frames marked as missing",) * (self.n_dropped > 0)


def find_grid(path: Path, times: Array, counter: Array | None = None) -> Grid:
    """Return the even sampling behind times that were rounded, and may skip frames.

    A device's frame ``counter``, where it agrees with the times, says which frames are absent.
    """
    times = np.asarray(times, float)
    if len(times) < 2 or not np.abs(times).max() < 1e12 or times.min() == times.max():
        raise InputError(
            f"{path} needs at least two samples, each with its own time. Check its time column."
        )
    if counter is not None and (grid := _by_counter(times, counter)):
        return grid
    order = np.argsort(times, kind="stable") if (np.diff(times) < 0).any() else slice(None)
    rising = times[order]
    steps = np.diff(rising)
    if not steps.all():
        raise InputError(
            f"{path} has two rows for the time {rising[steps.argmin()]:g}. Keep one sweep in a "
            "file, and write its times with enough decimals."
        )
    index = np.arange(len(times), dtype=float)
    if steps.max() > 1.75 * steps.min():
        period = steps[steps < 1.55 * np.quantile(steps, 0.25, method="lower")].mean()
        index[1:] = np.maximum(np.rint(steps / period), 1).cumsum()
    rate = float(index[-1] / (rising[-1] - rising[0]))
    errors = np.abs((rising - rising[0]) * rate - index)
    if not (errors.max() < _MAX_JITTER and index[-1] < _MAX_FILLING * len(times) + 10_000):
        worst = rising[np.abs(steps - np.median(steps)).argmax()]
        raise InputError(
            f"{path} has samples that are unevenly spaced in time, most of all after {worst:g} s. "
            "Correct its times, or resample it."
        )
    if not MIN_RATE <= rate < 1e6:
        raise InputError(
            f"{path} would have {rate:.3g} samples a second, so its times are not seconds. "
            'Write seconds, or head the column "time (ms)".'
        )
    positions = np.empty(len(times), np.int64)
    positions[order] = index
    # A whole rate is taken if the rounding of the times cannot tell it from the measured one.
    off = np.abs((rising - rising[0]) * round(rate) - index).max()
    whole = off <= max(2.05 * errors.max(), 2e-7 * index[-1]) and off < _MAX_JITTER
    return Grid(float(round(rate)) if whole else rate, float(rising[0]), positions)


def _by_counter(times: Array, counter: Array) -> Grid | None:
    steps = np.diff(counter)
    if not (steps.min() > 0 and steps.max() < 1e9 and times[-1] > times[0]):
        return None
    index = np.rint((counter - counter[0]) / np.quantile(steps, 0.25, method="lower"))
    rate = float(index[-1] / (times[-1] - times[0]))
    agrees = np.abs(times - times[0] - index / rate).max() < _MAX_COUNTER_SLIP
    if agrees and np.diff(index).all() and index[-1] < _MAX_FILLING * len(times) + 10_000:
        return Grid(rate, float(times[0]), index.astype(np.int64))
    return None
