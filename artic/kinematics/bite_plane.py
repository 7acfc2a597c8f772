"""The frame in which the bite plane is level."""

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.recording import Recording
from artic.kinematics.derivatives import length, unit
from artic.kinematics.rigid import Rigid
from artic.kinematics.robust import mean

_MIN_APART = 5.0


def fit_bite_plane(
    plate: Recording,
    *,
    front: str,
    back: str | None = None,
    above: str | None = None,
    left: str | None = None,
    right: str | None = None,
    origin: str | None = None,
    offset: ArrayLike = (0.0, 0.0, 0.0),
) -> Rigid:
    """Find the fixed movement that makes the plate level and its midline the front-back axis.

    Parameters
    ----------
    plate
        A still, head-corrected sweep with the plate between the teeth.
    front, back, above
        Two sensors on the plate's midline, and a midline sensor above it, such as the nasion.
        Midsagittal data needs only ``front`` and ``back``.
    left, right
        Instead of ``back`` and ``above``: sensors on the speaker's left and right of the plate.
    origin, offset
        This sensor (by default ``front``) ends up at ``offset``: front, left and up, in mm.
    """
    flat = len(plate.axes) == 2

    def at(sensor: str) -> Array:
        position = mean(plate.select([sensor]).positions[:, 0])
        if np.isnan(position).any():
            raise InputError(f"{sensor} has no data in the bite-plate sweep. Check its channel.")
        return np.insert(position, 1, 0) if flat else position

    def direction(vector: Array, across: Array | None = None) -> Array:
        if across is not None:
            vector = vector - across * (vector @ across)
        if length(vector) < _MIN_APART:
            raise InputError(
                f"The bite plate's sensors lie within {_MIN_APART:g} mm of one line, so they "
                "give no plane. Check their channels."
            )
        return unit(vector)

    if left and right and not flat:
        forwards = direction(at(front) - (at(back) if back else (at(left) + at(right)) / 2))
        leftwards = direction(at(left) - at(right), forwards)
        if above and (at(above) - at(front)) @ np.cross(forwards, leftwards) < 0:
            raise InputError(f"{above} comes out under the bite plate. Swap left and right.")
    elif back and (above or flat):
        forwards = direction(at(front) - at(back))
        leftwards = np.array([0.0, 1.0, 0.0])
        if above and not flat:
            leftwards = np.cross(direction(at(above) - at(front), forwards), forwards)
    else:
        raise InputError(
            "A bite plate needs the sensors front, left and right, or front, back and above."
        )
    rotation = np.stack([forwards, leftwards, np.cross(forwards, leftwards)])
    return Rigid(rotation, np.asarray(offset, float) - rotation @ at(origin or front))
