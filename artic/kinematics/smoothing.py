"""Filling, filtering and resampling a recording, positions and directions alike."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import check_range
from artic.core.recording import Recording
from artic.kinematics import history
from artic.kinematics.derivatives import derivative, unit
from artic.kinematics.filters import ORDER, low_pass
from artic.kinematics.gaps import fill_gaps

_PASSED = 0.4  # of the new rate


def fill_recording(recording: Recording, max_gap: float) -> Recording:
    """Bridge gaps of up to ``max_gap`` seconds, and mark those samples in ``filled``."""
    missing = recording.missing
    columns = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    if not (max_gap and len(columns)):
        return recording

    def fill(values: Array) -> Array:
        values = values.copy()
        values[:, columns] = fill_gaps(values[:, columns], recording.rate, max_gap)
        return values

    result = replace(recording, **_changed(recording, fill))
    if not (filled := missing & ~result.missing).any():
        return recording
    step = f"{history.FILLED} of up to {max_gap:g} s with cubics: {filled.sum()} samples"
    filled = filled if recording.filled is None else filled | recording.filled
    return history.with_step(replace(result, filled=filled), step)


def filter_recording(recording: Recording, cutoffs: Mapping[int, float]) -> Recording:
    """Low-pass the sensors in these columns, each at its cutoff in Hz."""
    groups: dict[float, list[int]] = {}
    for column in np.flatnonzero(~recording.missing.all(axis=0)).tolist():
        if column in cutoffs:
            groups.setdefault(cutoffs[column], []).append(column)
    if not groups:
        return recording

    def smooth(values: Array) -> Array:
        values = values.copy()
        for cutoff, columns in groups.items():
            values[:, columns] = low_pass(values.take(columns, axis=1), recording.rate, cutoff)
        return values

    steps = [history.filter_step(cutoff, ORDER, columns) for cutoff, columns in groups.items()]
    return replace(recording, **_changed(recording, smooth), history=(*recording.history, *steps))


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
        **_changed(recording, curve),
        rate=float(rate),
        fit_error=worse(recording.fit_error),
        filled=worse(recording.filled),
        head_error=worse(recording.head_error),
        history=(*recording.history, f"resampled from {recording.rate:g} to {rate:g} Hz"),
    )


def _changed(recording: Recording, change: Callable[[Array], Array]) -> dict[str, Any]:
    """Change positions and directions alike."""
    arrays = {"positions": change(recording.positions)}
    for name in ("orientations", "rolls"):
        if (vectors := getattr(recording, name)) is not None:
            arrays[name] = unit(change(vectors))
    return arrays
