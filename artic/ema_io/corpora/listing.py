"""The files under a corpus folder, grouped by folder and stem."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from artic.core.audio import Audio
from artic.core.corpus import Source
from artic.core.errors import InputError
from artic.core.labels import Tier
from artic.ema_io.audio import read_audio
from artic.ema_io.labels import read_phones
from artic.ema_io.session import Session, find_session

MAX_FILES = 5_000_000


@dataclass(frozen=True)
class Folder:
    """One folder: its ``parts`` under the corpus, and file names by stem and lower-case suffix."""

    path: Path
    parts: tuple[str, ...]
    files: dict[str, dict[str, str]]
    session: Session

    def find(self, stem: str, suffixes: Iterable[str]) -> Path | None:
        """Return the file with this stem and the first of these suffixes that it has."""
        names = self.files.get(stem, {})
        return next((self.path / names[suffix] for suffix in suffixes if suffix in names), None)

    def id_of(self, path: Path) -> str:
        """Return the utterance id that a file of this folder gives."""
        return "/".join([*self.parts, path.stem])

    def audio_source(self, path: Path | None) -> Source[Audio] | None:
        """Return a file as audio."""
        return Source(path, partial(read_audio, channel=self.session.channel)) if path else None

    def label_source(
        self, path: Path | None, audio: Path | None, sample_rates: tuple[int, ...] = ()
    ) -> Source[Tier] | None:
        """Return a file as the labels of some audio."""
        reader = partial(
            read_phones, audio=audio, tier=self.session.tier, sample_rates=sample_rates
        )
        return Source(path, reader) if path else None


def list_folders(root: Path) -> list[Folder]:
    """List every folder that holds files. Links are followed, and hidden files passed over."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be listed: {error.strerror}. Check its rights.")

    folders, n_files = [], 0
    for name, children, names in os.walk(root, onerror=refuse, followlinks=True):
        path = Path(name)
        parts = path.relative_to(root).parts
        if path.is_symlink() and parts and any(map(path.samefile, path.absolute().parents)):
            children.clear()
            continue
        children[:] = sorted(c for c in children if not c.startswith((".", "__MACOSX")))
        if (n_files := n_files + len(names)) > MAX_FILES:
            raise InputError(f"{root} holds over {MAX_FILES} files. Name the corpus folder itself.")
        files: dict[str, dict[str, str]] = {}
        for file in sorted(names):
            stem, dot, suffix = file.rpartition(".")
            if dot and not file.startswith("."):
                files.setdefault(stem, {})[f".{suffix.casefold()}"] = file
        if files:
            folders.append(Folder(path, parts, _join_cases(files), find_session(path)))
    return folders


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
