"""``utterances.csv``: what a corpus that artic wrote remembers of the one that it came from."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from artic.core.corpus import Utterance
from artic.core.errors import InputError
from artic.ema_io.corpora.listing import Folder
from artic.ema_io.tables import read_rows, write_table

FILE_NAME = "utterances.csv"
_UNFINISHED = ".artic-unfinished-corpus"
_TEMPORARY = "." + "[0-9a-f]" * 32 + "*"  # as `atomic` names it


class Row(NamedTuple):
    """The fields of an `Utterance` that its files do not give."""

    id: str
    speaker: str
    take: str
    severity: str | None
    channel: int | None
    tier: str | None
    speech: str


class Manifests:
    """Looks utterances up in the manifest of the results that they lie in."""

    def __init__(self) -> None:
        self._rows: dict[Path, dict[str, Row]] = {}
        self._prefixes: dict[Path, str] = {}

    def row_of(self, folder: Folder, stem: str) -> Row | None:
        """Return an utterance's row, if it has one."""
        if folder.results is None:
            return None
        if folder.results not in self._rows:
            if (folder.results / _UNFINISHED).exists():
                raise InputError(
                    f"{folder.results} holds an unfinished run, so sweeps may be absent or out of "
                    "date. Repeat the command that wrote it."
                )
            self._rows[folder.results] = read_manifest(folder.results)
        if folder.path not in self._prefixes:
            depth = len(folder.path.resolve().parts) - len(folder.results.resolve().parts)
            parts = folder.path.resolve().parts[-depth:] if depth > 0 else ()
            self._prefixes[folder.path] = "".join(f"{part}/" for part in parts)
        return self._rows[folder.results].get(self._prefixes[folder.path] + stem)


@contextmanager
def rewriting(folder: Path) -> Iterator[None]:
    """Keep a corpus from being read until the block succeeds, and clear up after a killed run."""
    marker, remains = folder / _UNFINISHED, list(folder.rglob(_TEMPORARY))
    marker.touch()
    yield
    for path in (*remains, marker):
        path.unlink(missing_ok=True)


def has_manifest(folders: Iterable[Folder]) -> bool:
    """Tell whether any folder lies in a corpus that artic wrote."""
    return any((path / FILE_NAME).is_file() for path in {f.results for f in folders} if path)


def read_manifest(folder: Path) -> dict[str, Row]:
    """Return the rows by id; none if the folder has no manifest."""
    if not (path := folder / FILE_NAME).is_file():
        return {}
    rows = {}
    for number, row in read_rows(path, Row._fields[:3]):
        severity, channel, tier, speech = (row.get(name) or None for name in Row._fields[3:])
        if channel and not re.fullmatch(r"\d{1,3}", channel):
            raise InputError(f"{path}, line {number}: channel must be a number. Correct it.")
        rows[row["id"]] = Row(
            row["id"],
            row["speaker"],
            row["take"],
            severity,
            int(channel) if channel else None,
            tier,
            (speech or "yes").casefold(),
        )
    return rows


def write_manifest(folder: Path, utterances: Iterable[Utterance]) -> None:
    """Add utterances to a folder's manifest."""
    rows = read_manifest(folder) | {
        u.id: Row(
            u.id,
            u.speaker,
            u.take,
            u.severity,
            u.channel,
            u.phone_tier,
            "yes" if u.speech else "no",
        )
        for u in utterances
    }
    write_table(folder / FILE_NAME, Row._fields, (rows[id] for id in sorted(rows)))
