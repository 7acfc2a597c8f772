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
_BLOCK = 2**14
_MAX_JITTER = 0.45  # of a sampling period
_PLAINLY_EVEN = 0.125
_MAX_COUNTER_SLIP = 0.025  # seconds


class Grid(NamedTuple):
    """Even sampling at a ``rate`` from a ``start``.

    ``samples`` gives the sample of each row, unless the rows simply are the samples.
    """

    rate: float
    start: float
    samples: Array | None = None

    @property
    def n_dropped(self) -> int:
        """Number of samples that no row gives."""
        return 0 if self.samples is None else int(self.samples.max()) + 1 - len(self.samples)

    def spread(self, values: Array) -> Array:
        """Return (row, ...) values as (time, ...), with NaN for dropped frames."""
        if self.samples is None:
            return values
        result = np.full((len(values) + self.n_dropped, *values.shape[1:]), np.nan, np.float32)
        result[self.samples] = values
        return result

    def apply(self, stored: Stored) -> Stored:
        """Return rows that were read as they stand, as evenly spaced samples."""
        arrays: dict[str, Any] = {
            name: self.spread(values)
            for name in ("positions", "orientations", "rolls", "fit_error")
            if (values := getattr(stored, name)) is not None
        }
        if stored.angles is not None and self.samples is not None:
            arrays["angles"] = np.stack([self.spread(values) for values in stored.angles])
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
    if (
        counter is None
        and len(times) > 1
        and 1e-5 < (span := float(times[-1]) - float(times[0])) < 1e12
    ):
        rate = (len(times) - 1) / span
        if (error := _misfit(times, None, rate)) < _PLAINLY_EVEN:
            return Grid(_settle(path, rate, error, len(times) - 1), float(times[0]))
    if len(times) < 2 or not -1e12 < times.min() < times.max() < 1e12:
        raise InputError(
            f"{path} needs at least two samples, each with its own time. Check its time column."
        )
    if counter is not None and (grid := _by_counter(times, counter)):
        return grid
    order, steps = None, np.diff(times)
    if (shortest := steps.min()) < 0:
        order = np.argsort(times)
        shortest = (steps := np.diff(times := times[order])).min()
    if shortest < 1e-9:
        raise InputError(
            f"{path} has two rows for the time {times[steps.argmin()]:g}. Keep one sweep in a "
            "file, and write its times with enough decimals."
        )
    index = np.arange(len(times), dtype=float)
    if steps.max() > 1.75 * shortest:
        period = steps[steps < 1.55 * np.quantile(steps, 0.25, method="lower")].mean()
        index[1:] = np.maximum(np.rint(steps / period), 1).cumsum()
    rate = float(index[-1] / (times[-1] - times[0]))
    if not ((error := _misfit(times, index, rate)) < _MAX_JITTER and _can_fill(index)):
        worst = times[np.abs(steps - np.median(steps)).argmax()]
        raise InputError(
            f"{path} has samples that are unevenly spaced in time, most of all after {worst:g} s. "
            "Correct its times, or resample it."
        )
    rate = _settle(path, rate, error, index[-1])
    if order is None and index[-1] == len(index) - 1:
        return Grid(rate, float(times[0]))
    return Grid(
        rate, float(times[0]), (index if order is None else index[order.argsort()]).astype(np.int64)
    )


def _settle(path: Path, rate: float, error: float, n_steps: float) -> float:
    """Take a whole rate if the rounding of the times cannot tell it from the measured one."""
    if not MIN_RATE <= rate < 1e6:
        raise InputError(
            f"{path} would have {rate:.3g} samples a second, so its times are not seconds. "
            'Write seconds, or head the column "time (ms)".'
        )
    slip = abs(round(rate) / rate - 1) * n_steps
    return (
        float(round(rate)) if slip <= min(max(2.05 * error, 2e-7 * n_steps), _MAX_JITTER) else rate
    )


def _misfit(times: Array, index: Array | None, rate: float) -> float:
    """Return the greatest distance of a time from its place on the grid, in samples."""
    worst, counting = [], np.arange(_BLOCK) / rate
    with np.errstate(all="ignore"):
        for first in range(0, len(times), _BLOCK):
            block = times[first : first + _BLOCK]
            if index is None:
                errors, origin = block - counting[: len(block)], times[0] + first / rate
            else:
                errors, origin = block - index[first : first + _BLOCK] / rate, times[0]
            worst += [errors.max() - origin, origin - errors.min()]
        return float(np.max(worst) * rate)


def _can_fill(index: Array) -> bool:
    return bool(index[-1] < _MAX_FILLING * len(index) + 10_000)


def _by_counter(times: Array, counter: Array) -> Grid | None:
    steps = np.diff(counter)
    if not (steps.min() > 0 and steps.max() < 1e9 and times[-1] > times[0]):
        return None
    index = np.rint((counter - counter[0]) / np.quantile(steps, 0.25, method="lower"))
    rate = float(index[-1] / (times[-1] - times[0]))
    agrees = _misfit(times, index, rate) < _MAX_COUNTER_SLIP * rate
    if not (agrees and np.diff(index).all() and _can_fill(index)):
        return None
    return Grid(rate, float(times[0]), None if index[-1] < len(index) else index.astype(np.int64))
