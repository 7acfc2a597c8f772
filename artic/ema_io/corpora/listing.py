"""The files under a corpus folder, grouped by folder and stem."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from artic.core.errors import InputError
from artic.core.files import OUTPUT_MARKER
from artic.ema_io.session import FILE_NAME, Session, find_session

MAX_FILES = 5_000_000
_LEVELS_ABOVE = 5


@dataclass(frozen=True)
class Folder:
    """One folder.

    Attributes
    ----------
    parts
        Its path under the corpus.
    files
        File names by stem and lower-case suffix.
    results
        The folder of artic's results that it lies in, if any.
    """

    path: Path
    parts: tuple[str, ...]
    files: dict[str, dict[str, str]]
    session: Session
    results: Path | None = None

    @property
    def name(self) -> str:
        """Its own name, in lower case."""
        return (self.parts[-1] if self.parts else self.path.absolute().name).casefold()

    def find(self, stem: str, suffixes: Iterable[str]) -> Path | None:
        """Return the file with this stem and the first of these suffixes that it has."""
        names = self.files.get(stem, {})
        return next((self.path / names[suffix] for suffix in suffixes if suffix in names), None)

    def id_of(self, path: Path) -> str:
        """Return the utterance id that a file of this folder gives."""
        return "/".join([*self.parts, path.stem])


def list_folders(root: Path) -> list[Folder]:
    """List every folder that holds files. Links are followed, and hidden files passed over."""
    folders: dict[tuple[str, ...], Folder] = {}
    n_files = 0
    for name, children, names in os.walk(root, onerror=_refuse, followlinks=True):
        path = Path(name)
        parts = path.relative_to(root).parts
        if parts and path.is_symlink() and any(map(path.samefile, path.absolute().parents)):
            children.clear()
            continue
        children[:] = sorted(c for c in children if not c.startswith((".", "__MACOSX")))
        if (n_files := n_files + len(names)) > MAX_FILES:
            raise InputError(f"{root} holds over {MAX_FILES} files. Name the corpus folder itself.")
        folders[parts] = make_folder(path, parts, names, folders[parts[:-1]] if parts else None)
    return [folder for folder in folders.values() if folder.files]


def make_folder(
    path: Path, parts: tuple[str, ...], names: list[str], parent: Folder | None = None
) -> Folder:
    """Describe a folder that holds files of these names."""
    files: dict[str, dict[str, str]] = {}
    for file in sorted(names):
        stem, dot, suffix = file.rpartition(".")
        if dot and not file.startswith("."):
            files.setdefault(stem, {})[f".{suffix.casefold()}"] = file
    if parent and OUTPUT_MARKER not in names and FILE_NAME not in map(str.casefold, names):
        return Folder(path, parts, _join_cases(files), parent.session, parent.results)
    above = islice([path, *path.resolve().parents], _LEVELS_ABOVE + len(parts))
    results = next((folder for folder in above if (folder / OUTPUT_MARKER).exists()), None)
    session = find_session(path, levels=_LEVELS_ABOVE + len(parts))
    return Folder(path, parts, _join_cases(files), session, results)


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be listed: {error.strerror}. Check its rights.")


def _join_cases(files: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """Put SA1.WAV with sa1.phn, but keep a.wav and A.wav apart."""
    joined: dict[str, dict[str, str]] = {}
    first: dict[str, str] = {}
    for stem, names in files.items():
        group = joined.setdefault(first.setdefault(stem.casefold(), stem), {})
        if group.keys() & names.keys():
            joined[stem] = names
        else:
            group.update(names)
    return joined
