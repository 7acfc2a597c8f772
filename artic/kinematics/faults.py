"""Finding the samples of a sweep that are not what the articulator did."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.core.recording import Recording
from artic.kinematics.derivatives import length
from artic.kinematics.gaps import runs, spans, widen
from artic.kinematics.limits import Limits, Steps, fit_limits, measure_steps
from artic.kinematics.samples import cut_pieces

_NOISE_WINDOW = 0.044
_SPIKE = 0.05  # s; a longer excursion is a jump
_RETURN = 5.0  # s within which a jump back ends an excursion
_LASTING = 2.0  # mm that a long excursion must reach
_STUB = 0.1  # s; so short a piece between a jump and a gap or an end is not trusted
_MARGIN = 0.02
_FREEZE = 0.012
_PLAIN_STEP = 0.1  # mm; a sensor that stops dead after such a step has frozen


class Fault(NamedTuple):
    """Samples ``start`` up to ``stop`` of the sensor in ``column`` are bad, for ``reason``."""

    column: int
    start: int
    stop: int
    reason: str


def find_faults(
    recording: Recording, limits: Limits | None = None, *, references: Sequence[str] = ()
) -> list[Fault]:
    """Find dead sensors, dropouts, freezes, noise, spikes, jumps and implausible values.

    Parameters
    ----------
    recording
        One sweep, before any filtering of ours.
    limits
        From `fit_limits` on the whole session. By default they come from this sweep alone.
    references
        Sensors that may stand perfectly still.

    Returns
    -------
    list of Fault
        Each sample is listed under the first of these reasons that applies: "dead", "dropout",
        "frozen", "noise", "spike" or "jump", "fit_error", "speed", "distance".
    """
    steps, missing = measure_steps(recording), recording.missing
    dead = missing.all(axis=0)
    if limits is None or np.isnan(limits.noise[~dead]).any():
        own = fit_limits(cut_pieces(recording, 64))
        limits = own if limits is None else limits.completed(own)
    change = length(np.diff(recording.positions, axis=0))
    speech = np.array([name not in references for name in recording.sensors])
    dead |= speech & (change == 0).any(axis=0) & ~(change > 0).any(axis=0)
    faults: list[Fault] = []
    bad = np.zeros(missing.shape, bool)

    def add(reason: str, mask: Array, margin: float = 0.0) -> None:
        if not mask.any():
            return
        if margin:
            mask = mask.copy()
            for column in np.flatnonzero(mask.any(axis=0)):
                mask[:, column] = widen(mask[:, column], round(margin * recording.rate))
        found = zip(*(part.tolist() for part in runs(mask & ~bad)), strict=True)
        faults.extend(Fault(column, start, stop, reason) for column, start, stop in found)
        bad[mask] = True

    add("dead", np.broadcast_to(dead, bad.shape))
    add("dropout", missing & ~dead)
    add("frozen", _frozen(change, limits, recording.rate))
    add("noise", _noisy(steps, limits, recording.rate))
    excursions = np.zeros((2, *bad.shape), bool)
    abrupt = steps.roughness > limits.jump.astype(np.float32) + steps.size / 2
    for column in np.flatnonzero(abrupt.any(axis=0)):
        path = recording.positions[:, column]
        events = _excursions(path, abrupt[:, column], bad[:, column], steps.lag, recording.rate)
        for start, stop, is_spike in events:
            excursions[int(is_spike), start:stop, column] = True
    add("jump", excursions[0])
    add("spike", excursions[1])
    if recording.fit_error is not None:
        add("fit_error", recording.fit_error > limits.fit_error, _MARGIN / 2)
    add("speed", (steps.size > limits.speed * steps.lag / recording.rate) & ~bad, _MARGIN)
    every = max(round(_MARGIN * recording.rate), 1)  # What is briefer is a spike.
    positions = np.array(recording.positions[::every], np.float32, order="C")
    astray = np.zeros(positions.shape[:2], bool)
    nearest, furthest = limits.nearest.astype(float), limits.furthest.astype(float)
    _find_astray(positions, bad[::every].copy(), nearest, furthest, astray)
    if astray.any():
        looked_at = np.zeros(bad.shape, bool)
        looked_at[::every] = astray
        add("distance", looked_at, 2 * _MARGIN)
    return sorted(faults)


def mask_of(faults: Iterable[Fault], recording: Recording) -> Array:
    """Return (time, sensor) True in every fault."""
    mask = np.zeros(recording.positions.shape[:2], bool)
    for column, start, stop, _ in faults:
        mask[start:stop, column] = True
    return mask


def mask_samples(recording: Recording, mask: Array) -> Recording:
    """Return a copy that is missing wherever the (time, sensor) mask is True."""
    if not mask.any():
        return recording
    changed = {}
    for name in ("positions", "orientations", "rolls"):
        if (values := getattr(recording, name)) is not None:
            changed[name] = values.copy()
            changed[name][mask] = np.nan
    return replace(recording, **changed)


def _frozen(change: Array, limits: Limits, rate: float) -> Array:
    """Mark repeats that last too long for chance, or that start or end too suddenly for rest."""
    mask = np.zeros((len(change) + 1, change.shape[1]), bool)
    columns, starts, stops = runs(change == 0)
    long = stops - starts >= max(_FREEZE * rate - 1e-6, 2)
    for column, start, stop in zip(columns[long], starts[long], stops[long], strict=True):
        beside = np.nan_to_num(change[max(start - 1, 0) : stop + 1, column]).max()
        sudden = beside > np.fmax(_PLAIN_STEP, 4 * limits.resolution[column])
        if beside and (sudden or stop - start >= limits.repeats[column]):
            mask[start : stop + 1, column] = True
    return mask


def _noisy(steps: Steps, limits: Limits, rate: float) -> Array:
    """Mark every short window in which most steps are rough."""
    rough = steps.roughness > limits.noise.astype(np.float32) + steps.size / 4
    width = max(round(_NOISE_WINDOW * rate), 9)
    mask = np.zeros(rough.shape, bool)
    for column in np.flatnonzero(rough.sum(axis=0) > width / 2):
        counts = np.convolve(rough[:, column], np.ones(width))[width // 2 :][: len(rough)]
        for start, stop in spans(widen(counts > width / 3, width // 2)):
            if counts[start:stop].max() > 0.6 * width:
                mask[start : stop + steps.lag, column] = True
    return mask


def _excursions(
    path: Array, abrupt: Array, bad: Array, lag: int, rate: float
) -> Iterator[tuple[int, int, bool]]:
    """Yield the start and stop of what lies between a jump and the jump back, and if it is brief.

    Where no jump leads back, nothing says which side is right, so only the jump is marked.
    """
    n_samples, stub = len(path), round(_STUB * rate)
    unanswered: list[tuple[int, int, Array]] = []
    lone = []
    for start, stop in spans(widen(abrupt, lag)):
        stop = min(stop + lag - 1, n_samples)
        if bad[start : stop + 1].any() and not np.isnan(path[start : stop + 1]).any():
            yield start + lag, stop - lag + 1, False  # The edge of a freeze or of noise.
            continue
        first, last = min(start + lag, stop - 1), max(stop - lag, start)
        first = start if abrupt[start] else first
        size = length(path[first : last + 1] - path[first]).max()
        sides = [
            path[first] - path[max(first - lag, 0)],
            path[min(last + lag, n_samples - 1)] - path[last],
        ]
        net = path[last] - path[first] - np.nan_to_num(sides).mean(axis=0) * (last - first) / lag
        if length(net) < size / 2:
            yield first, last + 1, last - first <= _SPIKE * rate
            continue
        while unanswered and first - unanswered[0][1] > _RETURN * rate:
            lone.append(unanswered.pop(0))
        for index in reversed(range(len(unanswered))):
            begin, _, out = unanswered[index]
            # The further apart two jumps are, the likelier they are to cancel by chance.
            size, brief = length(out), first - begin < 2 * stub
            if length(out + net) < size / (2 if brief else 4) and (brief or size > _LASTING):
                yield begin, last + 1, last - begin <= _SPIKE * rate
                del unanswered[index:]
                break
        else:
            unanswered.append((first, last, net))
    for first, last, _ in lone + unanswered:
        before = np.flatnonzero(np.isnan(path[max(first - stub, 0) : first, 0])[::-1])
        after = np.flatnonzero(np.isnan(path[last : last + stub, 0]))
        start = first - before[0] if len(before) else 0 if first < stub else first
        stop = last + after[0] if len(after) else n_samples if last + stub > n_samples else last + 1
        yield start, stop, False


@kernel
def _find_astray(positions: Array, bad: Array, nearest: Array, furthest: Array, out: Array) -> None:
    """Mark the fewest sensors without which every distance is within its limits."""
    n_samples, n_sensors, n_axes = positions.shape
    blame, oddness = np.empty(n_sensors), np.empty(n_sensors)
    for t in range(n_samples):
        for attempt in range(n_sensors + 1):  # The first attempt only looks for trouble.
            trouble = False
            for a in range(n_sensors):
                blame[a] = oddness[a] = 0.0
            for a in range(n_sensors):
                if bad[t, a] or out[t, a]:
                    continue
                for b in range(a):
                    if bad[t, b] or out[t, b]:
                        continue
                    square = 0.0
                    for axis in range(n_axes):
                        square += (positions[t, a, axis] - positions[t, b, axis]) ** 2
                    low, high = max(nearest[a, b], 0.0), furthest[a, b]
                    outside = square > high * high or square < low * low
                    trouble |= outside
                    if attempt and high > low:
                        odd = ((2 * np.sqrt(square) - low - high) / (high - low)) ** 2
                        for sensor in (a, b):
                            blame[sensor] += outside
                            oddness[sensor] += odd
            if not trouble:
                break
            if attempt:
                worst = 0
                for a in range(n_sensors):
                    if (blame[a], oddness[a]) > (blame[worst], oddness[worst]):
                        worst = a
                out[t, worst] = True
