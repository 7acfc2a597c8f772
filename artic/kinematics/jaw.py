"""Taking the jaw's movement out of the sensors that ride on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice
from artic.core.recording import Recording, in_space
from artic.core.sensors import TONGUE, role_of
from artic.kinematics import history
from artic.kinematics.derivatives import length
from artic.kinematics.rigid import Rigid, fit_rigid
from artic.kinematics.robust import mean, median

METHODS = ("auto", "rigid", "orientation", "estimated", "subtract")
DEGREES_PER_MM = 0.52
_CLOSED = 0.95  # the quantile of jaw height from which the jaw counts as closed
_MIN_IN_PLANE = 0.5  # of a sensor's axis, for it to show the pitch
_MIN_WIDTH = 5.0


def decouple_jaw(
    recording: Recording,
    jaw: Sequence[str] | None = None,
    *,
    sensors: Sequence[str] | None = None,
    method: str = "auto",
    session: Recording | None = None,
) -> Recording:
    """Move the tongue and the lower lip to where they would be with the jaw closed.

    Parameters
    ----------
    recording
        Head-corrected, on anatomical axes.
    jaw
        The sensors on the jaw, the front one first. By default those named so.
    sensors
        The sensors to decouple. By default those named as the tongue and the lower lip.
    method
        "rigid" fits three or more jaw sensors. "orientation" takes the pitch from the first
        one's axis. "estimated" takes 0.52 degrees for each mm along its first principal
        component. "subtract" ignores the pitch, and can err by over 5 mm. "auto" is the first
        of these that the data allows.
    session
        Samples of the whole session, from which the closed jaw is taken, so that its sweeps
        can be compared. By default the recording itself.
    """
    check_choice("method", method, METHODS)
    jaw = jaw or [
        s for role in ("jaw", "jaw_side") for s in recording.sensors if role_of(s) == role
    ]
    riding = sensors or [s for s in recording.sensors if role_of(s) in (*TONGUE, "lower_lip")]
    if not (jaw and riding and recording.anatomical):
        raise InputError(
            "Jaw decoupling needs anatomical axes, and sensors named as the jaw and as the tongue "
            f"or lower lip; got {', '.join(recording.sensors)}. Name them in session.toml."
        )
    if history.has_step(recording, history.JAW_DECOUPLED):
        return recording
    movement, method = _jaw_movement(
        recording.select(jaw), (session or recording).select(jaw), method
    )
    moved = movement.apply(recording.select(riding))
    columns = [recording.sensors.index(sensor) for sensor in riding]
    changed = {}
    for name in ("positions", "orientations", "rolls"):
        if (values := getattr(recording, name)) is not None:
            changed[name] = values.copy()
            changed[name][:, columns] = getattr(moved, name)
    step = f"{history.JAW_DECOUPLED} ({method}; {', '.join(jaw)}): {', '.join(riding)}"
    return history.with_step(replace(recording, **changed), step)


def _jaw_movement(jaw: Recording, session: Recording, method: str) -> tuple[Rigid, str]:
    """Return the movement that closes the jaw at each sample, and the method that gave it."""
    points, usual = in_space(jaw.positions).astype(float), in_space(session.positions).astype(float)
    height = usual[:, 0, 2]
    if np.isnan(height).all():
        raise InputError(f"The jaw sensor {jaw.sensors[0]} has no data.")
    closed = height >= np.nanquantile(height, _CLOSED)
    rest = median(usual[closed])
    possible = {"estimated", "subtract"}
    if not np.isnan(fit_rigid(rest[None], rest, min_width=_MIN_WIDTH)[1][0]):
        possible.add("rigid")
    if session.orientations is not None and jaw.orientations is not None:
        axis = median(session.orientations[closed, 0])
        if np.hypot(axis[0], axis[-1]) > _MIN_IN_PLANE:
            possible.add("orientation")
    if method == "auto":
        method = min(possible, key=METHODS.index)
    elif method not in possible:
        raise InputError(
            f"The jaw sensors ({', '.join(jaw.sensors)}) do not allow the method {method}. "
            f"Choose from {', '.join(sorted(possible))}."
        )
    if method == "rigid":
        return fit_rigid(points, rest, min_width=_MIN_WIDTH / 2)[0], method
    lift = np.zeros(len(points))
    if method == "orientation" and jaw.orientations is not None:
        now = jaw.orientations[:, 0]
        lift = np.arctan2(axis[-1], axis[0]) - np.arctan2(now[:, -1], now[:, 0])
    elif method == "estimated":
        opening = (points[:, 0] - rest[0])[:, ::2] @ _opening_direction(usual[:, 0, ::2])
        lift = np.radians(DEGREES_PER_MM) * opening
    rotation = np.zeros((len(points), 3, 3))
    rotation[:, 0, 0] = rotation[:, 2, 2] = np.cos(lift)
    rotation[:, 1, 1], rotation[:, 2, 0], rotation[:, 0, 2] = 1, np.sin(lift), -np.sin(lift)
    return Rigid(rotation, rest[0] - np.einsum("tij,tj->ti", rotation, points[:, 0])), method


def _opening_direction(points: Array) -> Array:
    """Return the first principal component of (time, 2) positions, pointing downwards."""
    centred = (points - mean(points))[~np.isnan(length(points))]
    direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return -direction if direction[1] > 0 else direction
