"""``session.toml``: what a lab knows and its files do not say."""

import json
import math
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import OUTPUT_MARKER, read_text, write_text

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
# What each key holds. The key "*" stands for any key.
_KEYS: dict[str, dict[str, str]] = {
    "sensors": {"*": "text"},
    "head": {"reference": "a list of names", "corrected": "true or false"},
    "ema": {"rate": "a number", "unit": "text", "axes": "a list of names", "files": "text"}
    | {"channels": "a whole number"},
    "matrix": {
        "variable": "text",
        "columns": "a list of names",
        "per_sensor": "a list of names",
        "missing": "a number",
    },
    "audio": {"channel": "a whole number"},
    "labels": {"tier": "text"},
    "corpus": {"simulated": "true or false"},
    "bite_plate": {"sweep": "text", "offset": "a list of numbers"}
    | dict.fromkeys(("front", "back", "left", "right", "above", "origin"), "a name"),
    "palate": {"file": "text", "sensor": "a name", "start": "a number", "end": "a number"}
    | {"unit": "text", "axes": "a list of names"},
    "filters": {"*": "a number"},
    "groups": {"*": "a name"},
    "severity": {"*": "a name"},
}
_NOT_INHERITED = ("bite_plate", "palate")
_TYPESET = r'("(?:[^"\\\n]|\\.)*+")|[\u00a0\u201c\u201d]'
_Sections = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class BitePlate:
    """The ``sweep`` with the bite plate, the sensors on it, and the ``offset`` of the origin."""

    sweep: str | None = None
    front: str | None = None
    back: str | None = None
    left: str | None = None
    right: str | None = None
    above: str | None = None
    origin: str | None = None
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class PalateTrace:
    """The ``file`` with the palate, and which ``sensor`` traces it from ``start`` to ``end`` s.

    ``unit`` and ``axes`` describe an outline in two columns.
    """

    file: str | None = None
    sensor: str | None = None
    start: float | None = None
    end: float | None = None
    unit: str | None = None
    axes: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Matrix:
    """What the columns of a plain matrix or table hold.

    Attributes
    ----------
    variable
        Which one, in a ``.mat`` file with several.
    columns
        Names of the first columns or of all, such as "time" and "tongue_tip_x".
    per_sensor
        Names of each sensor's columns in the rest, such as "x", "y", "z" and "rms".
    missing
        The number that stands for a missing value.
    """

    variable: str | None = None
    columns: tuple[str, ...] = ()
    per_sensor: tuple[str, ...] = ()
    missing: float | None = None


@dataclass(frozen=True)
class Session:
    """Facts about the files in a folder. None means that the file or its format decides.

    Attributes
    ----------
    path
        The nearest ``session.toml``. Paths in it count from its folder.
    sensors, renames
        Names by channel, counted from 1, and by the name that the file gives.
    reference, corrected
        The sensors that track the head, and whether the others are already relative to it.
    rate, unit, axes
        Of the articulation as stored: Hz, a key of `MM_PER_UNIT`, and for each stored axis the
        direction in which it grows, a key of `DIRECTIONS`.
    files
        A pattern like ``*.csv`` for the files that ``rate``, ``unit``, ``axes`` and ``matrix``
        describe.
    channels
        How many a Carstens file without a header has.
    channel
        The audio channel that holds the speech, counted from 1.
    tier
        The TextGrid tier that holds the phones.
    simulated
        Whether the data comes from a simulator.
    filters
        Low-pass cutoffs in Hz, for "speech", "reference" or a sensor.
    groups, severity
        By speaker.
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
    renames: Mapping[str, str] = field(default_factory=dict)
    corrected: bool | None = None
    files: str | None = None
    matrix: Matrix | None = None
    bite_plate: BitePlate | None = None
    palate: PalateTrace | None = None
    filters: Mapping[str, float] = field(default_factory=dict)
    groups: Mapping[str, str] = field(default_factory=dict)
    severity: Mapping[str, str] = field(default_factory=dict)
    channels: int | None = None

    def about(self, path: Path) -> "Session":
        """Return the facts that hold for one articulation file."""
        if self.files is None or fnmatchcase(path.name.casefold(), self.files.casefold()):
            return self
        return replace(self, rate=None, unit=None, axes=None, matrix=None, files=None)

    def severity_of(self, speaker: str) -> str | None:
        """Return a speaker's severity, however the name is capitalised."""
        folded = {name.casefold(): level for name, level in self.severity.items()}
        return self.severity.get(speaker) or folded.get(speaker.casefold())


def find_session(folder: Path, *, levels: int = _LEVELS_SEARCHED) -> Session:
    """Read the ``session.toml`` files in a folder and the four folders above it.

    Each section comes from the nearest file that has it; the bite plate and the palate come from
    the nearest file alone. The search ends at a folder of artic's own results.
    """
    folder = folder.absolute()
    folder = folder.resolve() if ".." in folder.parts else folder
    nearest = None
    sections: _Sections = {}
    for parent in [folder, *folder.parents][:levels]:
        names = (FILE_NAME, FILE_NAME.capitalize(), FILE_NAME.upper())
        if path := next((parent / name for name in names if (parent / name).is_file()), None):
            found = _read_sections(path)
            if nearest:
                found = {name: table for name, table in found.items() if name not in _NOT_INHERITED}
            sections, nearest = found | sections, nearest or path
        if (parent / OUTPUT_MARKER).exists():
            break
    return _as_session(nearest, sections)


def read_session(path: Path) -> Session:
    """Read and check one ``session.toml``. An unknown key is an error, as it is usually a slip."""
    return _as_session(path, _read_sections(path))


def write_session_file(path: Path, sections: Mapping[str, Mapping[Any, Any]]) -> None:
    """Write sections of keys as a ``session.toml``. Empty sections and None are left out."""

    def toml(value: object) -> str:
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

    lines = []
    for name, table in sections.items():
        entries = [
            f"{key if re.fullmatch('[A-Za-z0-9_]+', str(key)) else toml(key)} = {toml(value)}"
            for key, value in table.items()
            if value is not None
        ]
        lines += [f"[{name}]", *entries, ""] if entries else []
    write_text(path, "\n".join(lines))


def _read_sections(path: Path) -> _Sections:
    text = "" if path.is_file() and not path.stat().st_size else read_text(path, limit=2**20)
    try:
        sections = {}
        for typed, table in tomllib.loads(re.sub(_TYPESET, _as_typed, text)).items():
            check_choice("a section", name := _key(typed), _KEYS)
            if not isinstance(table, dict) or name in sections:
                raise InputError(f"{name} must be one section that starts with the line [{name}].")
            sections[name] = _read_section(name, table)
        return sections
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Lines look like 7 = "tongue_tip", in plain '
            "quotes, and paths have / between folders."
        ) from None


def _as_typed(match: re.Match[str]) -> str:
    """Undo a word processor's quotes and spaces, outside of strings in plain quotes."""
    return match[1] or (" " if match[0].isspace() else '"')


def _key(typed: str) -> str:
    return typed.strip().casefold().replace("-", "_").replace(" ", "_")


def _read_section(name: str, table: dict[str, Any]) -> dict[str, Any]:
    kinds, values = _KEYS[name], {}
    for typed, given in table.items():
        key = typed.strip() if "*" in kinds else _key(typed)
        if "*" not in kinds:
            check_choice(f"a key of [{name}]", key, kinds)
        kind = kinds.get("*") or kinds[key]
        try:
            values[key] = _as_kind(given, kind)
        except ValueError:
            raise InputError(f"{key} in [{name}] must be {kind}; got {given!r}.") from None
    _check_section(name, values)
    return values


def _as_kind(value: Any, kind: str) -> Any:
    """Return a value as its kind. Quotes around a number or a truth value do no harm."""
    if kind.startswith("a list"):
        items = value if isinstance(value, list) else str(value).split(",")
        return tuple(_as_kind(item, "a name" if "names" in kind else "a number") for item in items)
    if not (text := str(value).strip()) or isinstance(value, list | dict):
        raise ValueError
    if kind == "true or false":
        return bool(["false", "true"].index(text.casefold()))
    if "number" in kind:
        if not math.isfinite(number := float(text)) or ("whole" in kind and number % 1):
            raise ValueError
        return int(number) if "whole" in kind else number
    if not isinstance(value, str) and (kind == "text" or isinstance(value, bool)):
        raise ValueError
    return text


def _check_section(name: str, values: dict[str, Any]) -> None:
    if name == "sensors" and any(key.isdecimal() and not int(key) for key in values):
        raise InputError('channels in [sensors] count from 1, like 7 = "tongue_tip"; got 0.')
    for key, value in values.items():
        if name == "filters":
            check_range(f"{key} in [filters]", value, 0, 100_000)
        elif (name, key) == ("ema", "rate"):
            check_range(key, value, 10, 100_000)
        elif (name, key) in (("audio", "channel"), ("ema", "channels")):
            check_range(key, value, 1, 256)
        elif key == "unit" and name in ("ema", "palate"):
            values[key] = value.casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
            check_choice(key, values[key], MM_PER_UNIT)
        elif key == "axes" and name in ("ema", "palate"):
            values[key] = tuple(axis.casefold() for axis in value)
            for axis in values[key]:
                check_choice("each of axes", axis, DIRECTIONS)
        elif (name, key) == ("bite_plate", "offset") and len(value) != 3:
            raise InputError(f"offset must be [front, left, up] in mm; got {list(value)}.")
        elif (name, key) in (("bite_plate", "sweep"), ("palate", "file")):
            values[key] = value.replace("\\", "/")


def _as_session(path: Path | None, sections: _Sections) -> Session:
    values: dict[str, Any] = {}
    records = {"matrix": Matrix, "bite_plate": BitePlate, "palate": PalateTrace}
    for name, table in sections.items():
        if name == "sensors":
            values["sensors"] = {int(key): new for key, new in table.items() if key.isdecimal()}
            values["renames"] = {key: new for key, new in table.items() if not key.isdecimal()}
        elif name in records:
            values[name] = records[name](**table) if table else None
        elif "*" in _KEYS[name]:
            values[name] = table
        else:
            values |= table
    return Session(path, **values)
