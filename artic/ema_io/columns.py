"""What the names of columns say about sensors, in tables and in tracks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.recording import LETTERS
from artic.core.skips import name_some
from artic.ema_io.session_files import MM_PER_UNIT
from artic.ema_io.stored import Stored, mask_partial

_PARTS = {
    **{prefix + axis: axis for prefix in ("", "p", "pos") for axis in "xyz"},
    **{prefix + axis: f"o{axis}" for prefix in ("o", "ori") for axis in "xyz"},
    **{name: name for name in ("phi", "theta", "rms", *LETTERS)},
}
_COLUMN = re.compile(rf"(.+?)[ _.-]+({'|'.join(_PARTS)})", re.IGNORECASE | re.DOTALL)
_JOINED = re.compile(r"(.*[A-Z\d])([xyz]|phi|theta)(?:_raw)?")  # Like TTx and TTx_raw.
_UNIT = re.compile(r"(.*?)\s*(?:\(([^()]*)\)|\[([^][]*)\]|_(ms|s|sec|mm|cm))", re.IGNORECASE)
_TIMES = ("time", "t", "times", "seconds", "timestamp", "time stamp")
_SECONDS = {"": 1.0, "s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "ms": 1e-3, "msec": 1e-3}


@dataclass(frozen=True)
class Columns:
    """Which column holds what.

    Attributes
    ----------
    sensors
        For each sensor, the column of each part: its ``axes``, and any of "ox", "oy", "oz"
        (orientation), "phi", "theta" and "rms".
    time, seconds
        The column of times, and the seconds in its unit.
    unit
        Of the positions, if the names give one.
    """

    sensors: dict[str, dict[str, int]]
    axes: tuple[str, ...]
    time: int | None = None
    seconds: float = 1.0
    unit: str | None = None

    def indices(self, parts: Sequence[str]) -> list[int]:
        """Return these parts' columns, sensor by sensor; none unless every sensor has them."""
        if not all(part in found for found in self.sensors.values() for part in parts):
            return []
        return [found[part] for found in self.sensors.values() for part in parts]

    def gather(self, name: str, take: Callable[[list[int]], Array]) -> Stored:
        """Arrange what ``take`` returns, a fresh (time, column) array, by sensor."""

        def part(*parts: str) -> Array | None:
            if not (indices := self.indices(parts)):
                return None
            return take(indices).reshape(-1, len(self.sensors), len(parts))

        positions, orientations, angles = part(*self.axes), None, None
        assert positions is not None
        if len(self.axes) == 3 and (orientations := part("ox", "oy", "oz")) is None:
            angles = part("phi", "theta")
        rms = part("rms")
        return Stored(
            name,
            mask_partial(positions),
            None,
            self.unit,
            self.axes if self.axes[0] in LETTERS else None,
            sensors=tuple(self.sensors),
            orientations=orientations,
            angles=None if angles is None else np.moveaxis(angles, 2, 0),
            fit_error=None if rms is None else rms[..., 0],
        )


def split_unit(name: str) -> tuple[str, str]:
    """Take the unit off a column's name.

    >>> split_unit("Time (ms)"), split_unit("tt_x")
    (('Time', 'ms'), ('tt_x', ''))
    """
    match = _UNIT.fullmatch(name := name.strip()[:200])
    return (match[1], match[match.lastindex or 2].strip().casefold()) if match else (name, "")


def seconds_in(name: str) -> float | None:
    """Return the seconds in the unit of a column of times, or None for another column."""
    bare, unit = split_unit(name)
    return _SECONDS.get(unit) if bare.casefold() in _TIMES else None


def find_columns(path: Path, names: Sequence[str]) -> Columns | None:
    """Group names like ``tt_x``, ``T1_px`` or ``TTx`` by sensor. None if there are no such."""
    sensors: dict[str, dict[str, int]] = {}
    spellings: dict[str, str] = {}
    units = set()
    for index, name in enumerate(names):
        bare, unit = split_unit(name)
        if not (match := _COLUMN.fullmatch(bare) or _JOINED.fullmatch(bare)):
            continue
        part = _PARTS[match[2].casefold()]
        # "tongue tip x" is tongue_tip_x in words.
        given = match[1].replace(" ", "_") if bare[match.end(1)] == " " else match[1]
        sensor = spellings.setdefault(given.casefold(), given)
        if part in sensors.get(sensor, ()):
            sensor = given  # TT and tt are two sensors after all.
        if sensors.setdefault(sensor, {}).setdefault(part, index) != index:
            raise InputError(f"{path} has two columns named {name}. Give each its own name.")
        if part in ("x", "y", "z", *LETTERS):
            units.add(unit)
    for candidates in ("xyz", tuple(LETTERS)):
        placed = {
            name: found for name, found in sensors.items() if len(found.keys() & candidates) > 1
        }
        axes = tuple(a for a in candidates if any(a in found for found in placed.values()))
        if placed:
            break
    else:
        return None
    if lacking := [f"{name}_{a}" for name, found in placed.items() for a in axes if a not in found]:
        raise InputError(f"{path} has no column {name_some(lacking)}. Give each sensor every axis.")
    if len(units := units - {""}) > 1 or not units <= MM_PER_UNIT.keys():
        raise InputError(
            f"{path} gives positions in {name_some(sorted(units))}. Use one of "
            f"{', '.join(MM_PER_UNIT)} throughout."
        )
    time, seconds = next(
        ((i, scale) for i, name in enumerate(names) if (scale := seconds_in(name))), (None, 1.0)
    )
    return Columns(placed, axes, time, seconds, units.pop() if units else None)


def name_for_track(sensor: str) -> str:
    """Return a sensor's name as one word, which is all that a track's header can hold."""
    return re.sub(r"[\s;\"]+", "_", sensor)
