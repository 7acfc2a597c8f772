"""What the usual sensor names mean."""

import re

from artic.core.recording import Recording

TONGUE = ("tongue_tip", "tongue_blade", "tongue_middle", "tongue_back", "tongue_root")
_NAMES = {
    "tongue_tip": "tt ttip t1",
    "tongue_blade": "tbl",
    "tongue_middle": "tb tm tmid t2 tonguemid tonguebody",
    "tongue_back": "td tback t3 tonguedorsum",
    "tongue_root": "tr t4 tonguerear",
    "upper_lip": "ul",
    "lower_lip": "ll",
    "left_lip": "ml leftlipcorner",
    "right_lip": "mr rightlipcorner",
    "jaw": "li lowerincisor chin",
    "velum": "v",
    "head": "ui upperincisor bn nose nosebridge nasion forehead ref leftear rightear "
    "headleft headright leftmastoid rightmastoid unnamed",
}
_ROLES = {
    name: role for role, names in _NAMES.items() for name in [role.replace("_", ""), *names.split()]
}


def role_of(sensor: str) -> str | None:
    """Return what a sensor is glued to, if its name says so.

    >>> role_of("TT"), role_of("Upper lip"), role_of("ch3")
    ('tongue_tip', 'upper_lip', None)
    """
    return _ROLES.get(re.sub(r"[\W_]", "", sensor.casefold()))


def speech_sensors(recording: Recording) -> tuple[str, ...]:
    """Return the sensors that are not known to be head references."""
    return tuple(
        sensor
        for sensor in recording.sensors
        if sensor not in recording.references and role_of(sensor) != "head"
    )
