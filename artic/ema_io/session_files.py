"""The text of ``session.toml``: its keys, what each may hold, and reading and writing them."""

import json
import logging
import math
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import read_text, write_text

MM_PER_UNIT = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "0.01 mm": 0.01, "um": 0.001}
DIRECTIONS = {
    "front": ("front", 1),
    "back": ("front", -1),
    "left": ("left", 1),
    "right": ("left", -1),
    "up": ("up", 1),
    "down": ("up", -1),
}
DEVICE = ("x", "y", "z")
"""The axes of a file that is in its device's own frame."""
PLATE_SENSORS = ("front", "back", "left", "right", "above", "origin")
# What each key holds. The key "*" stands for any key.
KEYS: dict[str, dict[str, str]] = {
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
    | dict.fromkeys(PLATE_SENSORS, "a name"),
    "palate": {"file": "text", "sensor": "a name", "start": "a number", "end": "a number"}
    | {"unit": "text", "axes": "a list of names"},
    "filters": {"*": "a number"},
    "groups": {"*": "a name"},
    "severity": {"*": "a name"},
}
_TYPESET = r'("(?:[^"\\\n]|\\.)*+")|[\u00a0\u201c\u201d]'
Sections = dict[str, dict[str, Any]]


def write_session_file(path: Path, sections: Mapping[str, Mapping[Any, Any]]) -> None:
    """Write sections of keys as a ``session.toml``. Empty sections and None are left out."""
    write_text(path, format_sections(sections))


def format_sections(sections: Mapping[str, Mapping[Any, Any]]) -> str:
    """Return what `write_session_file` writes."""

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
    return "\n".join(lines)


def update_sections(
    path: Path, sections: Mapping[str, Mapping[Any, Any]], *, warn: bool = False
) -> None:
    """Replace these sections of a ``session.toml``, and keep its others.

    A file that says the same already stays as it is, with its comments. With ``warn``, the user is
    told of each section that held something else.
    """
    old = read_sections(path) if path.is_file() else {}
    new = {
        name: _read_section(name, {str(k): v for k, v in table.items() if v is not None})
        for name, table in sections.items()
    }
    changed = [name for name, table in new.items() if table != old.get(name, {})]
    if warn and (lost := [f"[{name}]" for name in changed if old.get(name)]):
        logging.getLogger("artic").warning(f"Replaced {', '.join(lost)} in {path}.")
    if changed or not path.is_file():
        write_session_file(path, old | new)


def read_sections(path: Path) -> Sections:
    """Return the checked keys of each section. An unknown key is an error, as it is a slip."""
    text = "" if path.is_file() and not path.stat().st_size else read_text(path, limit=2**20)
    try:
        sections = {}
        for typed, table in tomllib.loads(re.sub(_TYPESET, _as_typed, text)).items():
            check_choice("a section", name := _key(typed), KEYS)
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
    kinds, values = KEYS[name], {}
    for typed, given in table.items():
        key = typed.strip() if "*" in kinds else _key(typed)
        if name == "filters" and key.casefold() in ("speech", "reference"):
            key = key.casefold()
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
        items = value if isinstance(value, list | tuple) else str(value).split(",")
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
            for axis in () if (name, values[key]) == ("ema", DEVICE) else values[key]:
                check_choice("each of axes", axis, DIRECTIONS)
        elif (name, key) == ("bite_plate", "offset") and len(value) != 3:
            raise InputError(f"offset must be [front, left, up] in mm; got {list(value)}.")
        elif (name, key) in (("bite_plate", "sweep"), ("palate", "file")):
            values[key] = value.replace("\\", "/")
