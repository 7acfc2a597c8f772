"""Telling from their positions what unnamed sensors are glued to."""

from collections.abc import Sequence

import numpy as np

from artic.core.recording import Recording, in_space
from artic.core.sensors import role_of
from artic.kinematics.derivatives import length
from artic.kinematics.robust import median, quantiles

_STILL = 0.8  # mm of range under which a sensor is not on an articulator
_CALM = 0.75
_MIDLINE = 12.0
_LIPS_DEEP = 16.0  # mm by which a lip can be behind the foremost sensor
_LIPS_APART = (8.0, 50.0)
_MOUTH_DEEP = 95.0
_TONGUE_ROLES = {
    1: ("tongue_tip",),
    2: ("tongue_tip", "tongue_back"),
    3: ("tongue_tip", "tongue_middle", "tongue_back"),
    4: ("tongue_tip", "tongue_blade", "tongue_middle", "tongue_back"),
}


def guess_roles(sample: Recording, references: Sequence[str] = ()) -> dict[str, str]:
    """Return the likely sensor for each articulator that no sensor is named after.

    It assumes the usual set-up on anatomical axes: two lips at the front, tongue sensors in a
    row behind them, and perhaps a jaw and lip corners. Anything else gives no guess.

    Parameters
    ----------
    sample
        Head-corrected speech.
    references
        Sensors on the head.
    """
    positions = in_space(sample.positions)
    centre = median(positions)
    reach = length(np.diff(quantiles(positions, [0.025, 0.975]), axis=0)[0])
    moving = [
        index
        for index, name in enumerate(sample.sensors)
        if reach[index] > _STILL and name not in references and role_of(name) != "head"
    ]
    if len(moving) < 3 or not sample.anatomical:
        return {}
    front, left, up = (centre - median(centre[moving])).T
    midline = sorted((i for i in moving if abs(left[i]) < _MIDLINE), key=lambda i: -front[i])
    if len(midline) < 3 or front[midline[0]] - front[midline[1]] > _LIPS_DEEP:
        return {}
    foremost = sorted(
        (i for i in midline[:3] if front[midline[0]] - front[i] <= _LIPS_DEEP), key=lambda i: -up[i]
    )
    upper = foremost[0]
    lower = max(foremost[1:], key=lambda i: reach[i] + front[i])
    if not _LIPS_APART[0] < up[upper] - up[lower] < _LIPS_APART[1]:
        return {}
    found = {"upper_lip": upper, "lower_lip": lower}
    behind = [
        i for i in midline if i not in (upper, lower) and front[upper] - front[i] < _MOUTH_DEEP
    ]
    # The jaw is at the front, under the lips' gap, and moves less than any part of the tongue.
    if len(behind) > 1:
        lowest = min(behind[:2], key=lambda i: up[i])
        low = up[lowest] < (up[upper] + up[lower]) / 2
        calm = reach[lowest] < _CALM * min(reach[i] for i in behind if i != lowest)
        if low and (calm or up[lowest] < up[lower]):
            found["jaw"] = behind.pop(behind.index(lowest))
        elif low or calm:  # It may be the jaw or the tip, so the tongue cannot be counted off.
            behind = []
    found |= dict(zip(_TONGUE_ROLES.get(len(behind), ()), behind, strict=False))
    corners = [i for i in moving if i not in midline and up[lower] - 5 < up[i] < up[upper] + 5]
    corners = [i for i in corners if front[upper] - front[i] < 1.5 * _LIPS_DEEP]
    if len(corners) == 2 and left[corners].prod() < 0:
        found["right_lip"], found["left_lip"] = sorted(corners, key=lambda i: left[i])
    named = {role_of(name) for name in sample.sensors}
    return {
        role: sample.sensors[index]
        for role, index in found.items()
        if role not in named and role_of(sample.sensors[index]) is None
    }
