"""Writing a corpus that reads back with the ids, speakers and takes of the one it came from."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike, atomic, claim_folder, read_bytes, write_text
from artic.core.recording import Recording
from artic.ema_io import labels, matlab
from artic.ema_io.audio import write_audio
from artic.ema_io.corpora.manifest import write_manifest
from artic.ema_io.hdf5 import write_hdf5
from artic.ema_io.session import FILE_NAME, find_session
from artic.ema_io.session_files import update_sections
from artic.ema_io.textgrid import format_textgrid
from artic.ema_io.transcripts import read_transcript

_EDITABLE = (*labels.SUFFIXES, ".txt")
_COPIES = ".artic-copies"
"""In each folder: digests of the name and the content of each editable file that was written."""


def claim_for_corpus(out: PathLike, corpus: Corpus) -> Path:
    """Make a folder for files named by the corpus's ids. It must be new, empty or artic's own."""
    out = Path(out)
    if corpus.root.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out} holds the corpus itself. Name a new folder for the results.")
    if not claim_folder(out):
        raise InputError(f"{out} holds files that artic did not write. Name a new or empty folder.")
    place = f"{out.resolve()}{os.sep}"
    homes = {path.parent for utterance in corpus for path in utterance.paths}
    if any(f"{home.resolve()}{os.sep}".startswith(place) for home in homes):
        raise InputError(f"{out} holds files of the corpus. Name a new folder for the results.")
    return out


def start_corpus(
    out: PathLike, corpus: Corpus, sections: Mapping[str, Mapping[Any, Any]] | None = None
) -> None:
    """Prepare a folder for `write_utterance`.

    It gets ``utterances.csv`` with speakers, takes and severities, and a ``session.toml`` that
    keeps the speakers' groups and whether the data is simulated. Its other sections stay.

    Parameters
    ----------
    sections
        More for that ``session.toml``, such as ``{"head": {"corrected": True}}``.
    """
    out = claim_for_corpus(out, corpus)
    write_manifest(out, corpus)
    homes = sorted({path.parent for utterance in corpus for path in utterance.paths})
    kept = find_session(out, levels=1)
    sessions = [kept, *map(find_session, [corpus.root, *homes])]
    ours: dict[str, Mapping[str, Any]] = {
        "corpus": {"simulated": any(session.simulated for session in sessions) or None},
        "groups": {name: group for session in sessions for name, group in session.groups.items()},
    }
    more = sections or {}
    merged = {name: {**ours.get(name, {}), **more.get(name, {})} for name in [*ours, *more]}
    update_sections(out / FILE_NAME, merged)


def write_utterance(out: PathLike, utterance: Utterance, recording: Recording | None) -> Path:
    """Write ``<id>.h5`` into a folder from `start_corpus`, with the sound, labels and text.

    Returns
    -------
    Path
        Of the ``.h5`` file. Without a recording, only the other files are written.
    """
    path = path_for(out, utterance, ".h5")
    write_companions(out, utterance)
    if recording is not None:
        write_hdf5(path, recording)
    return path


def path_for(out: PathLike, utterance: Utterance, suffix: str) -> Path:
    """Return the place of an utterance's file. A dot in the id is no extension."""
    return Path(out) / f"{utterance.id}{suffix}"


def write_companions(out: PathLike, utterance: Utterance) -> None:
    """Copy an utterance's files but for the sweep, or rewrite those that cannot stand alone."""
    sound = None
    if utterance.audio and _is_embedded(utterance.audio):
        write_audio(sound := path_for(out, utterance, ".wav"), utterance.read_audio(), exact=True)
    elif utterance.audio:
        sound = _copy(out, utterance, utterance.audio.path)
    for signal in filter(None, (utterance.laryngograph, utterance.epg)):
        _copy(out, utterance, signal.path)
    if utterance.annotation:
        _write_labels(out, utterance, utterance.annotation, sound)
    if source := utterance.transcript:
        try:
            text = source.read()
        except InputError:  # The copy then fails in the same way when it is needed.
            text = None
        if source.reader is read_transcript:
            _copy(out, utterance, source.path)
        elif text:
            write_beside_edits(path_for(out, utterance, ".txt"), f"{text}\n", source.path)


def write_beside_edits(path: Path, text: str, source: Path) -> None:
    """Write text that was made from ``source``, unless the file has since been edited by hand."""
    _place(path, source, lambda temporary: write_text(temporary, text))


def _is_embedded(source: Source[Any]) -> bool:
    return read_bytes(source.path, 8).startswith(matlab.MAGIC)


def _write_labels(
    out: PathLike, utterance: Utterance, annotation: Source[Any], sound: Path | None
) -> None:
    first, *others = files = [annotation.path, *annotation.others]
    stands_alone = all(path.suffix.casefold() in labels.SUFFIXES for path in files)
    try:
        tiers = annotation.read()
    except InputError:
        tiers = None
    if tiers and stands_alone:
        stands_alone = False
        with suppress(InputError):  # TORGO's sample numbers may be at a rate of their own.
            stands_alone = labels.read_all_labels(first, others, sound, ()) == tiers
    if stands_alone:
        for path in files:
            _copy(out, utterance, path)
    elif tiers and tiers.names:
        write_beside_edits(path_for(out, utterance, ".TextGrid"), format_textgrid(tiers), first)


def _copy(out: PathLike, utterance: Utterance, source: Path) -> Path:
    path = path_for(out, utterance, source.suffix)
    _place(path, source, lambda temporary: shutil.copyfile(source, temporary))
    return path


def _place(path: Path, source: Path, write: Callable[[Path], object]) -> None:
    """Write a file with its source's date, unless it holds labels or text that were edited."""
    if not source.is_file():
        raise InputError(f"{source} is gone, or is a broken link. Restore it.")
    date = source.stat().st_mtime
    with atomic(path) as temporary:
        write(temporary)
        os.utime(temporary, (date, date))
        if path.suffix.casefold() not in _EDITABLE:
            return
        new = temporary.read_bytes()
        if path.exists() and path.read_bytes() != new and _is_edited(path, date):
            logging.getLogger("artic").warning(
                f"Kept {path}, which was edited. Delete it to get {source} instead."
            )
            shutil.copy2(path, temporary)
        else:
            with (path.parent / _COPIES).open("a") as file:
                file.write(f"{_digest(os.fsencode(path.name))} {_digest(new)}\n")


def _is_edited(path: Path, source_date: float) -> bool:
    """A file that is not listed as a copy is the user's if it is newer than its source."""
    copies, name = path.parent / _COPIES, _digest(os.fsencode(path.name))
    listed = copies.read_text() if copies.exists() else ""
    if name in listed:
        return f"{name} {_digest(path.read_bytes())}" not in listed
    return path.stat().st_mtime > source_date + 2


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
