"""From positions as a file stores them to a `Recording` in mm and anatomical axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.recording import ANATOMICAL, MIDSAGITTAL, Recording
from artic.core.sensors import find_sensor
from artic.core.skips import name_some
from artic.ema_io.session import FILE_NAME, Session
from artic.ema_io.session_files import DEVICE, DIRECTIONS, MM_PER_UNIT

ASSUMED = "assumed"
"""The first word of a step in a recording's history that rests on what is usual."""
MAX_SENSORS = 1024
_BLOCK = 2**14


@dataclass(frozen=True, eq=False)
class Stored:
    """What a format's reader found. None stands for what neither file nor format says.

    Attributes
    ----------
    positions, orientations, rolls
        (time, sensor, stored axis), NaN where missing. They may be changed in place.
    angles
        (2, time, sensor) azimuth and elevation in degrees, which stand for ``orientations``.
    rate_is_stated
        Tells a rate that is in the file from one that is only usual.
    is_ours
        artic wrote the file, so the lab's unit, axes and channel numbers do not hold for it.
    is_part
        The file holds only some of the session's sensors.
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
    rolls: Array | None = None
    angles: Array | None = None
    is_ours: bool = False
    is_part: bool = False


def to_recording(path: Path, stored: Stored, session: Session) -> Recording:
    """Apply the session's facts, and convert to mm and to the axes front, left and up."""
    if stored.is_ours:
        session = replace(session, rate=None, unit=None, axes=None)
    rate = (stored.rate_is_stated and stored.rate) or session.rate or stored.rate
    unit, axes = session.unit or stored.unit, session.axes or stored.axes
    n_samples, n_sensors, n_axes = stored.positions.shape
    if not (n_samples and 0 < n_sensors <= MAX_SENSORS):
        raise InputError(
            f"{path} holds {n_samples} samples of {n_sensors} sensors. Copy it again from its "
            "source, and check that each row is a sample."
        )
    target = ANATOMICAL if n_axes == 3 else MIDSAGITTAL
    if not (rate and unit and axes):
        example = 'axes = ["' + '", "'.join(target) + '"]'
        examples = {"rate = 200": rate, 'unit = "mm"': unit, example: axes}
        lines = [line for line, known in examples.items() if not known]
        raise InputError(
            f"{path} does not state its {' or '.join(line.split()[0] for line in lines)}. "
            f"Say so under [ema] in a {FILE_NAME} beside it, for example: {'; '.join(lines)}"
        )
    if session.rate and abs(session.rate / rate - 1) > 0.01:
        raise InputError(
            f"{path} states a rate of {rate:g} Hz, but {session.path} says {session.rate:g}. "
            'Remove that line, or say which files it is about: files = "*.txt"'
        )
    directions = target if axes == DEVICE else axes
    if sorted(DIRECTIONS[axis][0] for axis in directions) != sorted(target):
        raise InputError(
            f"{path} has {n_axes} axes, so axes in {session.path} must name one direction along "
            f"each of {', '.join(target)}; got {', '.join(axes)}."
        )
    frame = "the device's own axes" if axes == DEVICE else f"stored axes grow {', '.join(axes)}"
    history = [*stored.history, f"read as {stored.format} ({unit}; {frame})"]
    # The AG500 has only one rate.
    if not (stored.rate_is_stated or session.rate or stored.format.startswith("AG500")):
        history.append(
            f"{ASSUMED} {rate:g} Hz, the device's usual rate, as the file states none; "
            f"another goes under [ema] in {FILE_NAME}"
        )
    if session.path:
        history.append(f"described by {session.path.name}")
    orientations, rolls = (
        None if vectors is None else reorient(vectors, directions, 1.0)
        for vectors in (stored.orientations, stored.rolls)
    )
    sensors = _sensor_names(path, stored, session)
    recording = Recording(
        positions=reorient(stored.positions, directions, MM_PER_UNIT[unit]),
        rate=float(rate),
        sensors=sensors,
        axes=target,
        start=stored.start,
        orientations=orientations,
        rolls=rolls,
        fit_error=stored.fit_error,
        references=_references(path, sensors, session, stored),
        history=tuple(history),
        anatomical=axes != DEVICE,
    )
    if stored.angles is None:
        return recording
    return recording.with_orientations(partial(_from_angles, stored.angles, directions))


def with_session(path: Path, recording: Recording, session: Session) -> Recording:
    """Apply a session to a file that describes itself: it only adds names and references."""
    stored = Stored("", recording.positions, 0, "", (), sensors=recording.sensors, is_ours=True)
    sensors = _sensor_names(path, stored, session)
    kept = (
        new
        for old, new in zip(recording.sensors, sensors, strict=True)
        if old in recording.references
    )
    references = tuple(kept) or _references(path, sensors, session, stored)
    return replace(recording, sensors=sensors, references=references)


def reorient(vectors: Array, directions: Sequence[str], scale: float) -> Array:
    """Return (time, ..., stored axis) vectors as scaled float32 on the axes front, (left,) up.

    They are changed in place where their memory allows it.
    """
    target = ANATOMICAL if len(directions) == 3 else MIDSAGITTAL
    vectors = np.require(vectors, np.float32, ["C", "W"])
    if (tuple(directions) == target and scale == 1) or not vectors.size:
        return vectors
    names, signs = zip(*(DIRECTIONS[axis] for axis in directions), strict=True)
    order = [names.index(name) for name in target]
    rows = vectors.reshape(-1, len(target))
    factors = np.tile(np.float32(scale) * np.array(signs, np.float32)[order], (_BLOCK, 1))
    with np.errstate(all="ignore"):
        for first in range(0, len(rows), _BLOCK):
            block = rows[first : first + _BLOCK]
            if names != target:
                for column, values in enumerate([block[:, index].copy() for index in order]):
                    block[:, column] = values
            block *= factors[: len(block)]
    return vectors


def mask_partial(positions: Array) -> Array:
    """Make every axis of a sample NaN where one is not a finite number; in place."""
    with np.errstate(all="ignore"):
        for first in range(0, len(positions), 4096):
            block = positions[first : first + 4096]
            if not np.isfinite(block).all():
                axes = np.moveaxis(block, -1, 0)
                axes += sum(values * 0 for values in axes)
    return positions


def _from_angles(angles: Array, directions: Sequence[str]) -> Array:
    vectors = np.empty((*angles.shape[1:], 3), np.float32)
    pairs, rows = angles.reshape(2, -1), vectors.reshape(-1, 3)
    with np.errstate(invalid="ignore"):
        for first in range(0, len(rows), _BLOCK):
            azimuth, elevation = pairs[:, first : first + _BLOCK] * (np.pi / 180)
            block, level = rows[first : first + _BLOCK], np.cos(elevation)
            np.multiply(level, np.cos(azimuth), out=block[:, 0])
            np.multiply(level, np.sin(azimuth), out=block[:, 1])
            block[:, 2] = np.sin(elevation)
    return reorient(vectors, directions, 1.0)


def _sensor_names(path: Path, stored: Stored, session: Session) -> tuple[str, ...]:
    n_sensors = stored.positions.shape[1]
    given = stored.sensors or tuple(f"ch{index + 1}" for index in range(n_sensors))
    if stored.is_ours or stored.is_part:
        by_name = {f"ch{channel}": name for channel, name in session.sensors.items()}
        names = [by_name.get(name, name) for name in given]
    elif (highest := max(session.sensors, default=0)) > n_sensors:
        raise InputError(
            f"{session.path} names channel {highest}, but {path} has {n_sensors} channels. "
            "Correct [sensors]; channels count from 1."
        )
    else:
        names = [session.sensors.get(index + 1, name) for index, name in enumerate(given)]
    found = {old: find_sensor(old, given) for old in session.renames}
    if found and not (any(found.values()) or stored.is_ours or stored.is_part):
        raise InputError(
            f"{session.path} renames {name_some(found)}, but the sensors of {path} are "
            f"{name_some(given)}. Correct [sensors]."
        )
    for old, name in found.items():
        # Names in our own files may be the new ones already, and must not be renamed twice.
        if name and not (stored.is_ours and set(session.renames.values()) & set(given)):
            names[given.index(name)] = session.renames[old]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(
            f"{path} would have two sensors named {', '.join(repeated)}. "
            f"Give each its own name under [sensors] in {session.path or FILE_NAME}."
        )
    return tuple(names)


def _references(
    path: Path, sensors: tuple[str, ...], session: Session, stored: Stored
) -> tuple[str, ...]:
    references = []
    for given in session.reference or ():
        if stored.is_ours or stored.is_part:  # Channel numbers are those of the lab's own files.
            number = int(given) if given.isdecimal() else None
            given = given if number is None else session.sensors.get(number, f"ch{number}")
            references += [name for name in sensors if name.casefold() == given.casefold()]
        elif name := find_sensor(given, sensors):
            references.append(name)
        else:
            raise InputError(
                f"{session.path} has {given!r} as a reference, but the sensors of {path} are "
                f"{', '.join(sensors)}. Correct [head] or [sensors]."
            )
    return tuple(dict.fromkeys(references))
