"""The anatomy that is drawn through the sensors, and the box that holds it."""

import re
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.recording import ANATOMICAL, Recording
from artic.core.sensors import TONGUE, role_of

_CURVE_POINTS = 33
_LIP_RING = ("upper_lip", "left_lip", "lower_lip", "right_lip")
_OFF_MIDLINE = re.compile(r"left|right|lat|side|para", re.IGNORECASE)
_STRAY = 40.0  # mm from a sensor's median, which no articulator travels


class Curve(NamedTuple):
    """A line through some sensors: each point is a row of (point, sensor) ``weights`` on them."""

    part: str
    sensors: tuple[int, ...]
    weights: Array

    def through(self, positions: Array) -> Array:
        """Return (..., point, axis) for (..., sensor, axis); NaN if any sensor is missing."""
        return self.weights @ positions[..., self.sensors, :]


def centres_of(positions: Array) -> Array:
    """Return (sensor, axis) the median of (time, sensor, axis) positions."""
    return np.array(
        [np.nanmedian(path[:: 1 + len(path) // 5000], axis=0) for path in _present(positions)]
    )


def find_curves(sensors: tuple[str, ...], centres: Array) -> list[Curve]:
    """Return the tongue, the ring of the lips and the jaw, as far as the names reveal them."""
    roles = [role_of(sensor) or sensor.casefold() for sensor in sensors]
    curves = []
    tongue = [
        index
        for index, role in enumerate(roles)
        if role in TONGUE or (role.startswith("tongue") and not _OFF_MIDLINE.search(role))
    ]
    if len(tongue) > 1:
        # Labs use the same names for different places, so the positions give the order.
        points = centres[tongue] - centres[tongue].mean(axis=0)
        order = np.argsort(points @ np.linalg.svd(points)[2][0])
        chords = np.linalg.norm(np.diff(points[order], axis=0), axis=1) + 1e-3
        knots = np.concatenate([[0], chords.cumsum()])
        curves.append(Curve("tongue", tuple(tongue[i] for i in order), _spline(knots)))
    ring = [roles.index(role) for role in _LIP_RING if role in roles]
    if len(ring) == 4:
        # Two parabolas, which meet in the corners of the mouth.
        x = np.linspace(-1, 1, _CURVE_POINTS // 2 + 1)
        middle, left, right, none = 1 - x**2, x * (x + 1) / 2, x * (x - 1) / 2, 0 * x
        upper = np.column_stack([middle, left, none, right])
        lower = np.column_stack([none, left, middle, right])
        curves.append(Curve("lips", tuple(ring), np.vstack([upper, lower[-2::-1]])))
    elif len(ring) == 3 and {"upper_lip", "lower_lip"} <= set(roles):
        ring.sort(key=lambda index: roles[index] not in ("upper_lip", "lower_lip"))
        curves.append(Curve("lips", (ring[0], ring[2], ring[1]), np.eye(3)))
    if len(jaw := [index for index, role in enumerate(roles) if role.startswith("jaw")]) > 1:
        curves.append(Curve("jaw", tuple(jaw), np.eye(len(jaw))))
    return curves


def strays(positions: Array) -> Array:
    """Return (time, sensor) True where a sample is far from all the others of its sensor."""
    distances = np.linalg.norm(positions - centres_of(positions), axis=2)
    usual = np.array([np.quantile(path, 0.9) for path in _present(distances[..., None])])
    return distances > np.maximum(_STRAY, 3 * usual)


def thin(values: Array, limit: int) -> tuple[Array, int]:
    """Return at most ``limit`` evenly spaced rows, and their step. No gap is lost."""
    step = -(-len(values) // limit)
    if step <= 1:
        return values, 1
    gaps = np.logical_or.reduceat(np.isnan(values), np.arange(0, len(values), step))
    return np.where(gaps, np.nan, values[::step]), step


def axis_titles(recording: Recording) -> tuple[str, str, str]:
    """Return what to call the three axes. A device's own axes are never called front or up."""
    return ANATOMICAL if recording.anatomical else ("device x", "device y", "device z")


def _present(positions: Array) -> list[Array]:
    return [path[~np.isnan(path).any(axis=1)] for path in positions.transpose(1, 0, 2)]


def _spline(knots: Array) -> Array:
    """Return (point, knot) the weights of the natural cubic spline through values at knots."""

    def basis(x: Array) -> Array:
        return np.column_stack([np.abs(x[:, None] - knots) ** 3, np.ones_like(x), x])

    knots = knots / knots[-1]
    system = np.vstack([basis(knots), np.pad([np.ones_like(knots), knots], ((0, 0), (0, 2)))])
    return basis(np.linspace(0, 1, _CURVE_POINTS)) @ np.linalg.pinv(system)[:, : len(knots)]
