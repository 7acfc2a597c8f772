"""What the usual sensor names mean."""

import re
from collections.abc import Sequence

from artic.core.recording import Recording

TONGUE = ("tongue_tip", "tongue_blade", "tongue_middle", "tongue_back", "tongue_root")
_NAMES = {
    "tongue_tip": "tt ttip t1",
    "tongue_blade": "tbl tblade",
    "tongue_middle": "tb tm tmid t2 tonguemid tonguebody tbody",
    "tongue_back": "td tback t3 tonguedorsum tdorsum",
    "tongue_root": "tr t4 tonguerear troot",
    "upper_lip": "ul ulip",
    "lower_lip": "ll llip",
    "left_lip": "ml leftlipcorner lipleft mouthleft",
    "right_lip": "mr rightlipcorner lipright mouthright",
    "jaw": "li lowerincisor chin mi mni mani",
    "jaw_side": "jawl jawr mm mnm manm jawmolar molar",
    "velum": "v",
    "head": "ui upperincisor bn nose nosebridge nasion forehead ref reference leftear rightear "
    "headleft headright headl headr leftmastoid rightmastoid unnamed",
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


def find_sensor(given: str, sensors: Sequence[str]) -> str | None:
    """Return the sensor that a name, in any letter case, or a channel number from 1 stands for.

    >>> find_sensor("nose", ["TT", "Nose"]), find_sensor("1", ["TT", "Nose"])
    ('Nose', 'TT')
    """
    known = {
        prefix + str(i + 1): name for i, name in enumerate(sensors) for prefix in ("", "ch")
    } | {name.casefold(): name for name in sensors}
    return given if given in sensors else known.get(given.strip().casefold())


def speech_sensors(recording: Recording) -> tuple[str, ...]:
    """Return the sensors that are not known to be head references."""
    return tuple(
        sensor
        for sensor in recording.sensors
        if sensor not in recording.references and role_of(sensor) != "head"
    )
