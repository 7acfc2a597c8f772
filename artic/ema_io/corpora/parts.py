"""Which part of an utterance each file of a folder is. Only doubtful files are opened."""

from collections.abc import Iterator
from pathlib import Path

from artic.core.errors import InputError
from artic.core.files import read_bytes, read_first_lines
from artic.core.skips import Skip
from artic.ema_io import audio, labels, mview, ssff
from artic.ema_io.corpora.listing import Folder
from artic.ema_io.identify import PLAIN, RECORDINGS, identify
from artic.ema_io.label_rows import find_header

_SURE = {
    **dict.fromkeys(audio.SUFFIXES, "audio"),
    **dict.fromkeys((".pos", ".ema", ".txy"), "articulation"),
    **dict.fromkeys(labels.SUFFIXES, "labels"),
    ".lar": "laryngograph",
    ".epg": "epg",
}
_LIKELY = (".h5", ".hdf5", ".est", ".tsv", ".mat", ".ssff", ".fif")
_POSSIBLE = (".csv", ".txt", ".npy", ".dat")
# Of two files for one part, the earlier suffix is taken.
_RANK = {suffix: rank for rank, suffix in enumerate([*_SURE, *_LIKELY, *_POSSIBLE])}
_LARGEST_SURE_TRANSCRIPT = 1500


def sort_files(folder: Folder, skipped: list[Skip]) -> Iterator[tuple[str, str, Path]]:
    """Yield the stem, the part and the path of each file that belongs to an utterance.

    A part is a field of `Utterance`, or "sensor" for an SSFF file with one sensor of a sweep.
    """
    holds_sensor: dict[str, bool] = {}
    for stem, names in folder.files.items():
        for suffix in sorted(names, key=lambda suffix: _RANK.get(suffix, len(_RANK))):
            path = folder.path / names[suffix]
            if suffix in _SURE:
                yield stem, _SURE[suffix], path
            elif suffix in _RANK:
                yield from ((stem, part, path) for part in _look_at(folder, path, suffix, skipped))
            else:
                if suffix not in holds_sensor:
                    holds_sensor[suffix] = _holds_sensor(path)
                if holds_sensor[suffix]:
                    yield stem, "sensor", path


def _look_at(folder: Folder, path: Path, suffix: str, skipped: list[Skip]) -> list[str]:
    otherwise = ["transcript"] if suffix == ".txt" else []
    session = folder.session.about(path)
    described = bool(session.matrix or session.files or (suffix == ".npy" and session.axes))
    try:
        if otherwise and path.stat().st_size < _LARGEST_SURE_TRANSCRIPT:
            return otherwise
        if suffix in (".npy", ".dat") and not described:
            return []
        if suffix == ".mat" and (parts := mview.parts_of(path)):
            return sorted(parts)
        kind = identify(path, quick=True)
        if (
            kind in ("table", "unknown")
            and suffix in labels.TABLE_SUFFIXES
            and find_header((read_first_lines(path, 2048) or ("", []))[1])
        ):
            return ["labels"]
    except (InputError, OSError):  # Reading it will then say what is wrong.
        return ["articulation"] if suffix in _LIKELY else otherwise
    is_palate = path.name.casefold().endswith(("palate.csv", "pal.dat", "pha.dat"))
    if kind in RECORDINGS or (kind in PLAIN and described and not is_palate):
        return ["articulation"]
    if kind == "matlab":
        skipped.append(Skip("matrices that no [matrix] in session.toml describes", str(path)))
    return ["articulation"] if kind == "unknown" and suffix in (".h5", ".est") else otherwise


def _holds_sensor(path: Path) -> bool:
    try:
        return read_bytes(path, 32).startswith(ssff.MAGIC) and ssff.holds(path) == "sensors"
    except InputError:
        return False
