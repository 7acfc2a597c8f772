"""What is normal for each sensor, learned from the session itself.

Each statistic is taken within pieces of a few seconds and then across them, so that neither a
few bad sweeps nor long silences move it. Floors keep very clean data from being flagged for
what speech can do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.core.recording import Recording
from artic.kinematics.derivatives import length
from artic.kinematics.robust import median, quantiles, thin
from artic.kinematics.samples import distance_quantiles

_STEP_SECONDS = 0.004
_N_SAMPLES = 600
_NOISE_FLOOR, _JUMP_FLOOR = 0.12, 0.7
_NOISY_SENSOR = 0.5  # mm of usual roughness from which a sensor is judged by its fellows
_SPEEDS = (800.0, 1500.0)
_DISTANCE_MARGIN = 5.0
_CHANCE = 1e-10  # of a run of repeats that is called frozen
_OFTEN = 0.25


@dataclass(frozen=True, eq=False)
class Limits:
    """Limits for each sensor; NaN where the session has no data to set one.

    Attributes
    ----------
    noise, jump
        (sensor,) roughness in mm that is too much for a stretch, and for one step.
    speed
        (sensor,) in mm/s.
    fit_error
        (sensor,) in the device's unit.
    repeats
        (sensor,) how many steps without any change make a freeze; infinite if that is usual.
    resolution
        (sensor,) the smallest steps that occur, in mm.
    nearest, furthest
        (sensor, sensor) distances in mm.
    """

    noise: Array
    jump: Array
    speed: Array
    fit_error: Array
    repeats: Array
    resolution: Array
    nearest: Array
    furthest: Array

    def completed(self, other: "Limits") -> "Limits":
        """Return these limits, with another's where one is unknown."""
        pairs = [(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)]
        return Limits(*(np.where(np.isnan(mine), theirs, mine) for mine, theirs in pairs))


class Steps(NamedTuple):
    """A recording's steps from each sample to the one ``lag`` (about 4 ms) later.

    ``size`` is the length of the median of five steps around one, and ``roughness`` the step's
    distance from that median, which is near 0 for smooth movement. Both are (time, sensor), mm.
    """

    roughness: Array
    size: Array
    lag: int


def measure_steps(recording: Recording) -> Steps:
    """Compare every step with its neighbours."""
    lag = max(round(_STEP_SECONDS * recording.rate), 1)
    positions = recording.positions
    n_samples, n_sensors, n_axes = positions.shape
    steps = np.full((n_samples + 4 * lag, n_sensors, n_axes), np.nan, np.float32)
    np.subtract(positions[lag:], positions[:-lag], out=steps[2 * lag : n_samples + lag])
    steps = steps.reshape(len(steps), -1)
    usual = np.empty((n_samples, steps.shape[1]), np.float32)
    a, b, c, d, e = (steps[k * lag :][:n_samples].ravel() for k in range(5))
    _median_of_five(a, b, c, d, e, usual.ravel())
    excess = (steps[2 * lag : -2 * lag] - usual).reshape(positions.shape)
    return Steps(length(excess), length(usual.reshape(positions.shape)), lag)


def fit_limits(pieces: Sequence[Recording]) -> Limits:
    """Set each sensor's limits from sweeps of one session, or from parts of them."""
    each = np.stack([_describe(piece) for piece in pieces])
    rough, rough_high, speed, error, error_high, repeated, resolution = median(each)
    fellows = median(rough[rough > 0])
    rough = np.where(rough > np.fmax(_NOISY_SENSOR, 6 * fellows), fellows, rough)
    rough_high = np.minimum(rough_high, 4 * rough + 0.05)
    error_high = np.minimum(error_high, 2.5 * error)
    repeats = np.log(_CHANCE) / np.log(np.clip(repeated, 1e-3, _OFTEN))
    low, high = np.moveaxis(distance_quantiles(pieces, [0.02, 0.98]), 1, 0)
    low, high = quantiles(low, 0.15), quantiles(high, 0.85)
    margin = np.maximum(0.6 * (high - low), _DISTANCE_MARGIN)
    return Limits(
        noise=np.maximum(5 * rough, _NOISE_FLOOR),
        jump=np.maximum(5 * rough_high, _JUMP_FLOOR),
        speed=np.clip(2.5 * speed, *_SPEEDS),
        fit_error=np.where(error > 0, np.maximum(2 * error_high, error_high + 5), np.nan),
        repeats=np.where(repeated >= _OFTEN, np.inf, np.ceil(repeats)),
        resolution=resolution,
        nearest=low - margin,
        furthest=high + margin,
    )


def _describe(piece: Recording) -> Array:
    """Return (7, sensor) the statistics of one piece, in the order that `fit_limits` reads."""
    steps = measure_steps(piece)
    change = thin(length(np.diff(piece.positions, axis=0)), _N_SAMPLES)
    errors = (
        np.full((1, len(piece.sensors)), np.nan) if piece.fit_error is None else piece.fit_error
    )
    with np.errstate(invalid="ignore"):
        repeated = (change == 0).sum(axis=0) / (change >= 0).sum(axis=0)
    return np.vstack(
        [
            quantiles(thin(steps.roughness, _N_SAMPLES), [0.5, 0.9]),
            quantiles(thin(steps.size, _N_SAMPLES), 0.99) * piece.rate / steps.lag,
            quantiles(thin(errors, _N_SAMPLES), [0.5, 0.9]),
            repeated,
            quantiles(np.where(change > 0, change, np.nan), 0.01),
        ]
    )


@kernel
def _median_of_five(a: Array, b: Array, c: Array, d: Array, e: Array, out: Array) -> None:
    """Take the median around ``c``. A missing neighbour's mirror image stands in for it."""
    for i in range(len(out)):
        p, q, middle, r, s = a[i], b[i], c[i], d[i], e[i]
        q = r if q != q else q
        r = q if r != r else r
        p = s if p != p else p
        s = p if s != s else s
        p, s = (q if p != p else p), (r if s != s else s)
        q, r = (middle if q != q else q), (middle if r != r else r)
        p, s = (middle if p != p else p), (middle if s != s else s)
        low, high = max(min(p, q), min(r, s)), min(max(p, q), max(r, s))
        value = max(min(low, high), min(max(low, high), middle))
        out[i] = middle if middle != middle else value
