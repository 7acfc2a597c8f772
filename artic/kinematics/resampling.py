"""Changing the sampling rate."""

from dataclasses import replace

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import check_range
from artic.core.recording import Recording
from artic.kinematics.derivatives import derivative, unit
from artic.kinematics.filters import low_pass

_PASSED = 0.4  # of the new rate


def resample(recording: Recording, rate: float) -> Recording:
    """Return a recording at another rate, with the same start.

    Going down, an eighth-order low-pass at 0.4 of the new rate comes first. Samples between
    the old ones lie on a cubic, and are missing if either neighbour is.
    """
    check_range("rate", rate, 10, 50_000)
    if rate == recording.rate:
        return recording
    last = recording.n_samples - 1
    where = np.arange(int(last * rate / recording.rate + 1e-6) + 1) * (recording.rate / rate)
    before = np.floor(where + 1e-6).astype(np.int64)
    after = np.minimum(np.ceil(where - 1e-6).astype(np.int64), last)
    part = (where - before).astype(np.float32)[:, None, None]

    def curve(values: Array) -> Array:
        if rate < recording.rate:
            values = low_pass(values, recording.rate, _PASSED * rate, order=8)
        slopes = np.nan_to_num(derivative(values, 1))
        rise = values[after] - values[before]
        bend = (slopes[before] - rise) * (1 - part) - (slopes[after] - rise) * part
        return values[before] + part * (rise + (1 - part) * bend)

    def worse(values: Array | None) -> Array | None:
        return None if values is None else np.maximum(values[before], values[after])

    return replace(
        recording,
        positions=curve(recording.positions),
        rate=float(rate),
        orientations=None
        if recording.orientations is None
        else unit(curve(recording.orientations)),
        rolls=None if recording.rolls is None else unit(curve(recording.rolls)),
        fit_error=worse(recording.fit_error),
        filled=worse(recording.filled),
        head_error=worse(recording.head_error),
        history=(*recording.history, f"resampled from {recording.rate:g} to {rate:g} Hz"),
    )
