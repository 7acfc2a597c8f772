"""From tract variables to sensor positions, and from those to the shape of the airway.

Positions are in mm towards the front, left and up, from the tip of the upper incisors, in a
head whose vocal tract is 175 mm long.
"""

import numpy as np

from artic.core.arrays import Array
from artic.simulate.gestures import Tract

REFERENCES = {
    "nose": (8.0, 0.0, 62.0),
    "left_ear": (-92.0, 68.0, 28.0),
    "right_ear": (-92.0, -68.0, 28.0),
}
SENSORS = (
    "tongue_tip",
    "tongue_middle",
    "tongue_back",
    "upper_lip",
    "lower_lip",
    "jaw",
    "velum",
    "left_lip",
    "right_lip",
    *REFERENCES,
)
N_SECTIONS = 16

_ROOF = np.polynomial.Polynomial.fit(
    [-74, -68, -60, -52, -42, -32, -24, -18, -13, -9, -5, -2],
    [4.5, 9.5, 14.0, 17.0, 19.3, 19.8, 18.2, 15.0, 11.0, 8.0, 5.5, 3.0],
    7,
)
_RIDGE = -10.0
_LIP_THICKNESS = 13.0
_VELUM_SHUT, _VELUM_TRAVEL = 10.5, 6.0
_HINGE = np.array([-88.0, 30.0])
_INCISOR = np.array([-2.0, -12.0])
# Where the larynx, pharynx, tongue back, middle and tip, teeth and lips lie among the sections.
_STATIONS = [0.0, 1.0, 2.5, 5.5, 9.0, 10.0, 11.5, 13.0, 14.0, 15.0]
_SPREADING = np.array(
    [np.interp(np.arange(N_SECTIONS), _STATIONS, row) for row in np.eye(len(_STATIONS))]
)


def palate_outline() -> Array:
    """Return (point, 2) the roof of the mouth, front first."""
    front = np.linspace(-2, -66, 65)
    return np.column_stack([front, _ROOF(front)])


def place_sensors(tract: Tract) -> tuple[Array, Array]:
    """Return (time, sensor, axis) positions and orientations, in the order of `SENSORS`."""
    location, degree = tract["body_location"], tract["body_degree"]
    turn = np.maximum(tract["jaw"], 0) / (_INCISOR - _HINGE)[0]
    arm = complex(*(_INCISOR - _HINGE)) * np.exp(-1j * turn)
    jaw = (_HINGE[0] + arm.real, _HINGE[1] + arm.imag)

    def under_palate(front: Array, gap: Array) -> tuple[Array, Array]:
        return front, _ROOF(front) - _touch(gap)

    tip_raising = np.maximum(9 - tract["tip_degree"], 0)
    tip = under_palate(_RIDGE - tract["tip_location"], tract["tip_degree"])
    middle = under_palate(
        -26 - 11 * location + 0.2 * tip_raising,
        degree + 11 * _touch(location - 0.15, 0.1) - 0.15 * tip_raising + 0.5,
    )
    back = under_palate(
        -43 - 13 * location + 0.1 * tip_raising,
        degree + 14 * _touch(0.4 - location, 0.1) - 7 * _touch(location - 0.6, 0.1),
    )
    # The lips press together a little after they meet.
    opening = (
        _LIP_THICKNESS + _touch(tract["lip_aperture"]) + 0.2 * np.minimum(tract["lip_aperture"], 0)
    )
    pout = tract["protrusion"]
    upper = (11 + 0.9 * pout, 3.0 + 0.22 * (opening - _LIP_THICKNESS) - 0.12 * tract["jaw"])
    lower = (10 + 1.1 * pout + 0.7 * (jaw[0] - _INCISOR[0]), upper[1] - opening)
    corner = (1.5 * pout - 1, (upper[1] + lower[1]) / 2)
    velum = (-66 + 2.5 * tract["velum"], _VELUM_SHUT - _VELUM_TRAVEL * tract["velum"])

    positions = np.zeros((len(degree), len(SENSORS), 3))
    for index, point in enumerate([tip, middle, back, upper, lower, jaw, velum, corner, corner]):
        positions[:, index, 0], positions[:, index, 2] = point
    # No sensor is glued exactly on the midline, and no tongue moves exactly along it.
    positions[:, :3, 1] = [0.8, -0.5, 0.4] + 0.07 * positions[:, :3, 2] * [1, -1, 1]
    positions[:, 7:9, 1] = np.outer(24 - 1.5 * pout, [1, -1])
    positions[:, 9:] = list(REFERENCES.values())

    pitch = np.zeros(positions.shape[:2])
    for index, (ahead, behind) in enumerate([(tip, middle), (tip, back), (middle, back)]):
        pitch[:, index] = np.arctan2(ahead[1] - behind[1], ahead[0] - behind[0])
    pitch[:, 4], pitch[:, 5], pitch[:, 6] = -2 * turn, -turn, 0.5 + 0.4 * tract["velum"]
    return positions, np.stack([np.cos(pitch), np.zeros_like(pitch), np.sin(pitch)], axis=2)


def airway(positions: Array) -> tuple[Array, Array, Array]:
    """Return the airway that these sensor positions leave open.

    Returns
    -------
    areas
        (time, section) in cm^2, from the glottis to the lips.
    front_cavity
        (time,) mm from the narrowest place to the open air.
    nasality
        (time,) from 0, with the velum shut, to 1.
    """
    front, up = positions[:, :, 0].T, positions[:, :, 2].T
    tip, middle, back = np.maximum(_ROOF(front[:3]) - up[:3], 0)
    lips = np.maximum(up[3] - up[4] - _LIP_THICKNESS, 0)
    pharynx = np.maximum(13 + 1.35 * (front[2] + 49) + 0.55 * (9 - back), 2)
    teeth = 5 + 0.9 * (_INCISOR[1] - up[5])
    larynx = np.full_like(tip, 7.0)
    widths = [larynx, larynx, pharynx + 2, pharynx, back, back, middle, tip, teeth, lips]
    areas = 0.005 + 0.11 * (np.column_stack(widths) @ _SPREADING) ** 1.35

    gaps = np.array([back, middle, tip, lips])
    lengths = np.vstack([front[3] - front[2::-1] - 5, np.full_like(tip, 3.0)])
    closeness = (gaps + 0.3) ** -4
    front_cavity = (closeness * lengths).sum(axis=0) / closeness.sum(axis=0)
    return areas, front_cavity, np.clip((_VELUM_SHUT - up[6]) / _VELUM_TRAVEL, 0, 1)


def _touch(gap: Array, softness: float = 0.35) -> Array:
    """Return the gap, eased to 0 where it would be negative: tissue stops at the wall."""
    return softness * np.logaddexp(0, gap / softness)
