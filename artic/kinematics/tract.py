"""Tract variables of the lips, and signals by name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice
from artic.core.recording import LETTERS, Recording
from artic.core.sensors import find_sensor, role_of
from artic.kinematics.derivatives import length
from artic.kinematics.palate import constriction

APERTURES = {"3d": "", "midsagittal": "xz", "vertical": "z"}
_SUFFIX = re.compile(r"(.+)_(x|y|z|xy|xz|yz|xyz|degree|location)", re.IGNORECASE)


def lip_aperture(
    recording: Recording, kind: str = "3d", *, upper: str = "upper_lip", lower: str = "lower_lip"
) -> Array:
    """Return (time,) the distance between the lips in mm: "3d", "midsagittal" or "vertical"."""
    check_choice("kind", kind, APERTURES)
    letters = APERTURES[kind]
    return length(_along(recording, upper, letters) - _along(recording, lower, letters))


def lip_protrusion(
    recording: Recording, *, upper: str = "upper_lip", lower: str = "lower_lip"
) -> Array:
    """Return (time,) the mean position of both lips towards the front, in mm."""
    return (_along(recording, upper, "x") + _along(recording, lower, "x"))[:, 0] / 2


@dataclass(frozen=True, eq=False)
class Signal:
    """A derived signal.

    Attributes
    ----------
    name
        As `derive_signal` reads it, with the recording's own sensor names.
    values
        (time, axis), in mm.
    sensors
        The sensors that it comes from.
    openness
        (time,) least where the vocal tract is most closed or the velum lowest, if the signal
        shows that.
    letters
        The axis of each column of a position, such as "xz"; empty for any other signal.
    """

    name: str
    values: Array
    sensors: tuple[str, ...]
    openness: Array | None = None
    letters: str = ""


def derive_signal(
    recording: Recording,
    name: str,
    *,
    palate: Array | None = None,
    roles: Mapping[str, str] | None = None,
) -> Signal:
    """Compute a signal from its name.

    ==================================  ===================================================
    ``lip_aperture``                    3-D distance between the lips
    ``lip_aperture_xz``, ``_z``         the same, midsagittal or vertical
    ``lip_protrusion``                  mean front-back position of both lips
    ``SENSOR``                          position on all axes
    ``SENSOR_x``, ``_z``, ``_xz``, ...  position on these axes: x front, y left, z up
    ``SENSOR_degree``, ``_location``    constriction against the palate
    ``SENSOR:SENSOR``                   distance between two sensors
    ==================================  ===================================================

    Parameters
    ----------
    recording
        One sweep.
    name
        SENSOR is a name, a channel number or an articulator, such as "tongue_tip" for "TT".
    palate
        (n, 2) outline, for constrictions.
    roles
        The sensor for each articulator, where the sensors' names do not say.
    """
    name = name.strip()
    whole = sensor_for(recording, name, roles)
    match = None if whole else _SUFFIX.fullmatch(name)
    base, suffix = (match[1], match[2].casefold()) if match else (name, "")
    tail, letters = (f"_{suffix}" if suffix else ""), suffix.replace("xyz", "")
    against_palate = suffix in ("degree", "location")
    key = re.sub(r"[ -]", "_", base.casefold())
    if not whole and not against_palate and (":" in base or key.startswith("lip_")):
        if key == "lip_protrusion" and not suffix:
            upper, lower = (_need(recording, lip, roles) for lip in ("upper_lip", "lower_lip"))
            values = lip_protrusion(recording, upper=upper, lower=lower)
            return Signal(key, values[:, None], (upper, lower))
        if key == "lip_aperture" or ":" in base:
            given = ("upper_lip", "lower_lip") if key == "lip_aperture" else base.split(":", 1)
            pair = tuple(_need(recording, one, roles) for one in given)
            first, second = (_along(recording, sensor, letters) for sensor in pair)
            values = length(first - second)
            label = key if key == "lip_aperture" else ":".join(pair)
            return Signal(label + tail, values[:, None], pair, values)
    sensor = whole or _need(recording, base, roles)
    if against_palate:
        if palate is None:
            raise InputError(f"{name} needs a palate. Give one under [palate] in session.toml.")
        points = _along(recording, sensor, "xz")
        degree, location = constriction(points, palate)
        values = degree if suffix == "degree" else location
        return Signal(sensor + tail, values[:, None], (sensor,), degree)
    openness = None
    if recording.anatomical and "z" in (letters or "z"):
        lowers = sensor in (sensor_for(recording, role, roles) for role in ("upper_lip", "velum"))
        openness = _along(recording, sensor, "z")[:, 0] * (1 if lowers else -1)
        if "x" in (letters or "x") and sensor == sensor_for(recording, "tongue_tip", roles):
            openness = openness - _along(recording, sensor, "x")[:, 0]  # The ridge is ahead too.
    axes = letters or "".join(LETTERS[axis] for axis in recording.axes)
    return Signal(sensor + tail, _along(recording, sensor, letters), (sensor,), openness, axes)


def needs_palate(name: str) -> bool:
    """Tell whether a signal's name asks for a constriction against the palate."""
    return name.strip().casefold().endswith(("_degree", "_location"))


def sensor_for(recording: Recording, given: str, roles: Mapping[str, str] | None) -> str | None:
    """Return the sensor for a name, a channel number or an articulator, if there is one."""
    role = role_of(given)
    by_role = (
        name for name in recording.sensors if role not in (None, "head") and role_of(name) == role
    )
    return find_sensor(given, recording.sensors) or next(by_role, (roles or {}).get(role or ""))


def _need(recording: Recording, given: str, roles: Mapping[str, str] | None = None) -> str:
    if (sensor := sensor_for(recording, given, roles)) is None:
        raise InputError(
            f"There is no sensor {given!r} among {', '.join(recording.sensors)}. Name the sensors "
            "in session.toml, or use a signal like lip_aperture, tongue_tip_z or ch1:ch2."
        )
    return sensor


def _along(recording: Recording, given: str, letters: str) -> Array:
    """Return (time, axis) one sensor's positions on the axes with these letters, or on all."""
    positions = recording.positions[:, recording.sensors.index(_need(recording, given))]
    if not letters:
        return positions
    if not recording.anatomical:
        raise InputError(
            "The recording is on the device's own axes, so front and up are unknown. Give a "
            "[bite_plate], or axes under [ema], in session.toml."
        )
    known = [LETTERS[axis] for axis in recording.axes]
    if not set(letters) <= set(known):
        raise InputError("The recording is midsagittal, so it has no y axis. Use x, z or xz.")
    return np.take(positions, [known.index(letter) for letter in letters], axis=1)
