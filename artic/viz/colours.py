"""Colours that colour-blind readers can tell apart, and that stay with a sensor everywhere."""

import re
import zlib
from collections.abc import Iterable

from artic.core.sensors import role_of

INK = "#222222"
MUTED = "#666666"
FAINT = "#d9d9d9"
FLESH = "#b5656b"
BONE = "#8a8378"
CURVES = {"tongue": FLESH, "lips": "#8fa8bf", "jaw": INK}
SEQUENTIAL = "viridis"

# From the palettes of Okabe and Ito and of Paul Tol, picked to differ under each dichromacy.
_BY_ROLE = {
    "tongue_tip": "#d55e00",
    "lower_lip": "#0072b2",
    "tongue_back": "#009e73",
    "tongue_middle": "#e69f00",
    "upper_lip": "#56b4e9",
    "tongue_root": "#332288",
    "jaw": "#000000",
    "velum": "#cc79a7",
    "tongue_blade": "#882255",
    "left_lip": "#ddcc77",
    "right_lip": "#666633",
}
PALETTE = tuple(_BY_ROLE.values())
_HEAD = "#999999"


def sensor_colours(sensors: Iterable[str]) -> dict[str, str]:
    """Return a colour for each sensor of a recording.

    The colour follows from what the sensor is glued to, or else from its number or its name. Only
    where two sensors would share one does the later take the next that is free.

    >>> sensor_colours(["TT", "tongue tip 2"])["TT"] == sensor_colours(["tongue_tip"])["tongue_tip"]
    True
    """
    roles = {sensor: role_of(sensor) for sensor in sensors}
    colours: dict[str, str] = {}
    for sensor in sorted(roles, key=lambda name: roles[name] not in _BY_ROLE):
        role = roles[sensor]
        if role in _BY_ROLE:
            first = PALETTE.index(_BY_ROLE[role])
        elif role == "jaw_side":  # Labs that track a molar hardly ever track the velum.
            first = PALETTE.index(_BY_ROLE["velum"])
        elif number := re.search(r"\d{1,3}$", sensor):
            first = (int(number[0]) - 1) % len(PALETTE)
        else:
            first = zlib.crc32(sensor.encode(errors="replace")) % len(PALETTE)
        free = (c for c in PALETTE[first:] + PALETTE[:first] if c not in colours.values())
        colours[sensor] = _HEAD if role == "head" else next(free, PALETTE[first])
    return {sensor: colours[sensor] for sensor in roles}
