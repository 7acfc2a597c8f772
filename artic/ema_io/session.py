"""``session.toml``: what a lab knows and its files do not say."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import read_text

FILE_NAME = "session.toml"
MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "0.01 mm": 0.01, "um": 0.001}
DIRECTIONS = {
    "front": ("front", 1),
    "back": ("front", -1),
    "left": ("left", 1),
    "right": ("left", -1),
    "up": ("up", 1),
    "down": ("up", -1),
}
_LEVELS_SEARCHED = 5
_KEYS: dict[str, dict[str, tuple[type, ...]]] = {
    "head": {"reference": (list,)},
    "ema": {"rate": (int, float), "unit": (str,), "axes": (list,)},
    "audio": {"channel": (int,)},
    "labels": {"tier": (str,)},
    "corpus": {"simulated": (bool,)},
}


@dataclass(frozen=True)
class Session:
    """Facts about the files in a folder. None means that the file or its format decides.

    Attributes
    ----------
    sensors
        Names by channel, counted from 1.
    reference
        The sensors that track the head.
    rate, unit, axes
        Of the articulation as stored: Hz, a key of `MM_PER_UNIT`, and for each stored axis the
        direction in which it grows, a key of `DIRECTIONS`.
    channel
        The audio channel that holds the speech, counted from 1.
    tier
        The TextGrid tier that holds the phones.
    simulated
        Whether the data comes from a simulator.
    """

    path: Path | None = None
    sensors: Mapping[int, str] = field(default_factory=dict)
    reference: tuple[str, ...] | None = None
    rate: float | None = None
    unit: str | None = None
    axes: tuple[str, ...] | None = None
    channel: int | None = None
    tier: str | None = None
    simulated: bool = False


def find_session(folder: Path) -> Session:
    """Read the nearest ``session.toml`` in a folder or the four folders above it."""
    folder = folder.absolute()
    for parent in [folder, *folder.parents][:_LEVELS_SEARCHED]:
        for name in (FILE_NAME, FILE_NAME.capitalize(), FILE_NAME.upper()):
            if (parent / name).is_file():
                return read_session(parent / name)
    return Session()


def read_session(path: Path) -> Session:
    """Read and check a ``session.toml``. An unknown key is an error, as it is usually a slip."""
    text = read_text(path) if path.stat().st_size else ""
    try:
        return _parse(path, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Lines look like 7 = "tongue_tip", in plain quotes.'
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(path: Path, document: dict[str, Any]) -> Session:
    values: dict[str, Any] = {}
    for section, table in document.items():
        section = section.casefold()
        check_choice("a section", section, ["sensors", *_KEYS])
        if not isinstance(table, dict):
            raise InputError(f"{section} must be a section that starts with the line [{section}].")
        if section == "sensors":
            values["sensors"] = _sensor_names(table)
            continue
        for key, value in table.items():
            key = key.casefold()
            check_choice(f"a key of [{section}]", key, _KEYS[section])
            if type(value) not in (kinds := _KEYS[section][key]):
                raise InputError(f"{key} must be of type {kinds[-1].__name__}; got {value!r}.")
            values[key] = tuple(map(str, value)) if isinstance(value, list) else value
    if "rate" in values:
        check_range("rate", values["rate"], 10, 100_000)
    if "channel" in values:
        check_range("channel", values["channel"], 1, 1024)
    if "unit" in values:
        values["unit"] = values["unit"].strip().casefold()
        check_choice("unit", values["unit"], MM_PER_UNIT)
    if "axes" in values:
        values["axes"] = tuple(axis.strip().casefold() for axis in values["axes"])
        for axis in values["axes"]:
            check_choice("each of axes", axis, DIRECTIONS)
    return Session(path, **values)


def _sensor_names(table: dict[str, Any]) -> dict[int, str]:
    for channel, name in table.items():
        if not (channel.isdecimal() and int(channel) and isinstance(name, str) and name.strip()):
            raise InputError(
                f'a line of [sensors] is a channel from 1 and a name, like 7 = "tongue_tip"; '
                f"got {channel} = {name!r}."
            )
    return {int(channel): name.strip() for channel, name in table.items()}
