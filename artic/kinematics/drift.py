"""Changes in where a sensor sits from one sweep to the next: re-gluing and slow drift."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from artic.core.arrays import Array
from artic.kinematics.derivatives import length
from artic.kinematics.robust import median

AVERAGED_SWEEPS = 60
_SIDE = 10  # sweeps on each side of a step
_MIN_SIDE = 3
_MIN_SWEEPS = 6
_MIN_SCATTER = 0.1
_SHIFT, _DRIFT, _DISPLACED = 1.5, 2.0, 3.0  # mm, the least of each that is reported
_SURE = 6.0  # standard errors


@dataclass(frozen=True, eq=False)
class Drift:
    """What happened to one sensor over a session. Keys are sweeps, and values are sizes in mm.

    Attributes
    ----------
    shifts
        The first sweep after each lasting step, as from re-gluing.
    drifts
        The sweep by which a slow change has grown past its limit, with its full size.
    displaced
        Single sweeps in which the sensor is far from where it is before and after.
    offsets
        (sweep, axis) what to subtract to remove the steps and the drift: the moving average of
        60 sweeps, which never reaches across a step, less the session's mean.
    """

    shifts: dict[int, float]
    drifts: dict[int, float]
    displaced: dict[int, float]
    offsets: Array


def find_drift(centres: Array) -> Drift:
    """Follow a sensor's (sweep, axis) mean positions, given in the order of recording.

    A change counts if it stands out from the scatter that different sentences cause.
    """
    sweeps = np.flatnonzero(~np.isnan(centres).any(axis=1))
    offsets = np.zeros(centres.shape)
    if len(sweeps) < _MIN_SWEEPS:
        return Drift({}, {}, {}, offsets)
    path = centres[sweeps].astype(float)
    changes = np.diff(path, axis=0)
    scatter = np.maximum(1.05 * median(np.abs(changes - median(changes))), _MIN_SCATTER)
    # Mirrored ends, so that an odd first or last sweep is outvoted too.
    around = np.pad(path, ((2, 2), (0, 0)), mode="reflect")
    usual = np.median([around[k : k + len(path)] for k in range(5)], axis=0)
    odd = (length(path - usual) > _DISPLACED) & (length((path - usual) / scatter) > _SURE + 2)
    displaced = {int(sweeps[i]): float(length(path[i] - usual[i])) for i in np.flatnonzero(odd)}
    path[odd] = usual[odd]
    steps = _find_steps(path, scatter)
    drifts = {}
    for start, stop in pairwise([0, *sorted(steps), len(path)]):
        part = path[start:stop]
        offsets[sweeps[start:stop]] = _moving_average(part, AVERAGED_SWEEPS) - path.mean(axis=0)
        if len(part) >= _MIN_SWEEPS:
            time = np.linspace(-0.5, 0.5, len(part))
            change = time @ part / (time @ time)
            sure = length(change / scatter) * np.sqrt(time @ time) > _SURE
            if sure and (size := float(length(change))) > _DRIFT:
                drifts[int(sweeps[start + int((len(part) - 1) * _DRIFT / size)])] = size
    shifts = {int(sweeps[index]): size for index, size in sorted(steps.items())}
    return Drift(shifts, drifts, displaced, offsets)


def _find_steps(path: Array, scatter: Array) -> dict[int, float]:
    """Return where two levels fit the sweeps around better than a line does, and differ surely."""
    at = np.arange(_MIN_SIDE, len(path) - _MIN_SIDE + 1)
    starts, stops = np.maximum(at - _SIDE, 0), np.minimum(at + _SIDE, len(path))
    sums = np.concatenate([np.zeros((1, path.shape[1])), path.cumsum(axis=0)])
    n_before, n_after = at - starts, stops - at
    step = (sums[stops] - sums[at]) / n_after[:, None] - (sums[at] - sums[starts]) / n_before[
        :, None
    ]
    sureness, sizes = length(step / scatter) / np.sqrt(1 / n_before + 1 / n_after), length(step)
    found = []
    for i in np.flatnonzero((sureness > _SURE) & (sizes > _SHIFT)):
        time = np.arange(stops[i] - starts[i], dtype=float)
        time -= time.mean()
        if sureness[i] > length(time @ path[starts[i] : stops[i]] / scatter) / length(time):
            found.append((sureness[i], int(at[i]), float(sizes[i])))
    steps: dict[int, float] = {}
    for _, index, size in sorted(found, reverse=True):
        if all(abs(index - other) >= _SIDE // 2 + 1 for other in steps):
            steps[index] = size
    return steps


def _moving_average(values: Array, width: int) -> Array:
    """Return centred averages. The ends follow a straight line, as an average would lag."""
    if len(values) < _MIN_SWEEPS * 2:
        return np.broadcast_to(values.mean(axis=0), values.shape)
    width = min(width, len(values))
    sums = np.concatenate([np.zeros((1, values.shape[1])), values.cumsum(axis=0)])
    starts = np.clip(np.arange(len(values)) - width // 2, 0, len(values) - width)
    time = np.arange(width) - (width - 1) / 2
    first, last = (time @ part / (time @ time) for part in (values[:width], values[-width:]))
    beyond = (np.arange(len(values)) - starts - (width - 1) / 2)[:, None]
    slope = np.where(beyond < 0, first, last) * (np.abs(beyond) > 0.5)
    return (sums[starts + width] - sums[starts]) / width + beyond * slope
