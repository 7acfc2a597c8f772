"""From positions as a file stores them to a `Recording` in mm and anatomical axes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.recording import ANATOMICAL, MIDSAGITTAL, Recording
from artic.ema_io.session import DIRECTIONS, FILE_NAME, MM_PER_UNIT, Session


@dataclass(frozen=True, eq=False)
class Stored:
    """What a format's reader found. None stands for what neither file nor format says.

    ``positions`` and ``orientations`` are (time, sensor, stored axis), NaN where missing.
    ``rate_is_stated`` tells a rate that is in the file from one that is only usual.
    """

    format: str
    positions: Array
    rate: float | None
    unit: str | None
    axes: tuple[str, ...] | None
    rate_is_stated: bool = True
    sensors: tuple[str, ...] | None = None
    start: float = 0.0
    orientations: Array | None = None
    fit_error: Array | None = None
    history: tuple[str, ...] = ()


def to_recording(path: Path, stored: Stored, session: Session) -> Recording:
    """Apply the session's facts, and convert to mm and to the axes front, left and up."""
    rate = (stored.rate_is_stated and stored.rate) or session.rate or stored.rate
    unit, axes = session.unit or stored.unit, session.axes or stored.axes
    if not (rate and unit and axes):
        examples = {"rate = 200": rate, 'unit = "mm"': unit, 'axes = ["back", "up"]': axes}
        lines = [line for line, known in examples.items() if not known]
        raise InputError(
            f"{path} does not state its {' or '.join(line.split()[0] for line in lines)}. "
            f"Say so under [ema] in a {FILE_NAME} beside it, for example: {'; '.join(lines)}"
        )
    if session.rate and abs(session.rate / rate - 1) > 0.01:
        raise InputError(
            f"{path} states a rate of {rate:g} Hz, but {session.path} says {session.rate:g}. "
            "Remove that line."
        )
    n_axes = stored.positions.shape[2]
    target = ANATOMICAL if n_axes == 3 else MIDSAGITTAL
    names = [DIRECTIONS[axis][0] for axis in axes]
    if sorted(names) != sorted(target):
        raise InputError(
            f"{path} has {n_axes} axes, so axes in {session.path} must name one direction along "
            f"each of {', '.join(target)}; got {', '.join(axes)}."
        )

    def convert(vectors: Array, scale: float) -> Array:
        result = np.empty(vectors.shape, np.float32)
        for column, axis in enumerate(axes):
            name, sign = DIRECTIONS[axis]
            np.multiply(vectors[..., column], sign * scale, out=result[..., target.index(name)])
        return result

    sensors = _sensor_names(path, stored, session)
    usual = "" if stored.rate_is_stated or session.rate else f", taken to be {rate:g} Hz"
    return Recording(
        positions=convert(stored.positions, MM_PER_UNIT[unit]),
        rate=float(rate),
        sensors=sensors,
        axes=target,
        start=stored.start,
        orientations=None if stored.orientations is None else convert(stored.orientations, 1.0),
        fit_error=stored.fit_error,
        references=_references(path, sensors, session),
        history=(
            *stored.history,
            f"read as {stored.format} ({unit}; stored axes grow {', '.join(axes)}{usual})",
            *([f"described by {session.path}"] if session.path else []),
        ),
    )


def _sensor_names(path: Path, stored: Stored, session: Session) -> tuple[str, ...]:
    n_sensors = stored.positions.shape[1]
    if (highest := max(session.sensors, default=0)) > n_sensors:
        raise InputError(
            f"{session.path} names channel {highest}, but {path} has {n_sensors} channels. "
            "Correct [sensors]; channels count from 1."
        )
    defaults = stored.sensors or tuple(f"ch{index + 1}" for index in range(n_sensors))
    names = tuple(session.sensors.get(index + 1, name) for index, name in enumerate(defaults))
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(
            f"{path} would have two sensors named {', '.join(repeated)}. "
            f"Give each its own name under [sensors] in {session.path or FILE_NAME}."
        )
    return names


def _references(path: Path, sensors: tuple[str, ...], session: Session) -> tuple[str, ...]:
    known = {str(index + 1): name for index, name in enumerate(sensors)}
    known |= {name.casefold(): name for name in sensors} | {name: name for name in sensors}
    references = []
    for given in session.reference or ():
        if not (name := known.get(given) or known.get(given.strip().casefold())):
            raise InputError(
                f"{session.path} has {given!r} as a reference, but the sensors of {path} are "
                f"{', '.join(sensors)}. Correct [head] or [sensors]."
            )
        references.append(name)
    return tuple(references)
