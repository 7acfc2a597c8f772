"""``session.toml``: what a lab knows and its files do not say."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from artic.core.errors import InputError
from artic.core.files import OUTPUT_MARKER, plain_path
from artic.ema_io.session_files import KEYS, Sections, read_sections

FILE_NAME = "session.toml"
_LEVELS_SEARCHED = 5
_NOT_INHERITED = ("bite_plate", "palate")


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

    def locate_plate(self, sweep: Path) -> Path | None:
        """Return the file that [bite_plate] names, as seen from a sweep or its folder."""
        return self._locate(self.bite_plate.sweep if self.bite_plate else None, sweep)

    def locate_palate(self, sweep: Path) -> Path | None:
        """Return the file that [palate] names, as seen from a sweep or its folder."""
        return self._locate(self.palate.file if self.palate else None, sweep)

    def _locate(self, given: str | None, sweep: Path) -> Path | None:
        """Look beside the sweep and up to ``session.toml``, also with the sweep's extension."""
        if not given or not self.path:
            return None
        top, sweep = plain_path(self.path.parent), plain_path(sweep)
        for home in [*(p for p in (sweep, *sweep.parents) if p.is_relative_to(top)), top]:
            for suffix in ("", sweep.suffix):
                if (path := home / f"{given}{suffix}").is_file():
                    return plain_path(path)
        raise InputError(f"{self.path} names {given}, which is not in {top}. Correct the path.")


def find_session(folder: Path, *, levels: int = _LEVELS_SEARCHED) -> Session:
    """Read the ``session.toml`` files in a folder and the four folders above it.

    Each section comes from the nearest file that has it; the bite plate and the palate come from
    the nearest file alone. The search ends at a folder of artic's own results.
    """
    return _as_session(*find_sections(folder, levels=levels))


def find_sections(folder: Path, *, levels: int = _LEVELS_SEARCHED) -> tuple[Path | None, Sections]:
    """Return the nearest file, and the sections that `find_session` reads."""
    folder = folder.absolute()
    folder = folder.resolve() if ".." in folder.parts else folder
    nearest = None
    sections: Sections = {}
    for parent in [folder, *folder.parents][:levels]:
        names = (FILE_NAME, FILE_NAME.capitalize(), FILE_NAME.upper())
        if path := next((parent / name for name in names if (parent / name).is_file()), None):
            found = read_sections(path)
            if nearest:
                found = {name: table for name, table in found.items() if name not in _NOT_INHERITED}
            sections, nearest = found | sections, nearest or path
        if (parent / OUTPUT_MARKER).exists():
            break
    return nearest, sections


def read_session(path: Path) -> Session:
    """Read and check one ``session.toml``. An unknown key is an error, as it is usually a slip."""
    return _as_session(path, read_sections(path))


def _as_session(path: Path | None, sections: Sections) -> Session:
    values: dict[str, Any] = {}
    records = {"matrix": Matrix, "bite_plate": BitePlate, "palate": PalateTrace}
    for name, table in sections.items():
        if name == "sensors":
            values["sensors"] = {int(key): new for key, new in table.items() if key.isdecimal()}
            values["renames"] = {key: new for key, new in table.items() if not key.isdecimal()}
        elif name in records:
            values[name] = records[name](**table) if table else None
        elif "*" in KEYS[name]:
            values[name] = table
        else:
            values |= table
    return Session(path, **values)
