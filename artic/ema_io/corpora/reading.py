"""Opening a corpus in any layout, or one utterance of it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from os import PathLike as OsPath
from pathlib import Path

from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike, read_bytes
from artic.core.labels import Labels
from artic.core.skips import Skip, describe_skips
from artic.ema_io import labels
from artic.ema_io.articulation import read_recording
from artic.ema_io.audio import read_audio
from artic.ema_io.corpora import haskins, mngu0, mocha, nemours, timit, torgo
from artic.ema_io.corpora.folder import KIND_FOLDER, read_folder
from artic.ema_io.corpora.listing import Folder, list_folders, make_folder
from artic.ema_io.corpora.manifest import has_manifest
from artic.ema_io.identify import PLAIN, RECORDINGS, identify
from artic.ema_io.lists import read_list

CorpusLike = Corpus | PathLike
Selection = PathLike | Iterable[str] | None


def read_corpus(corpus: CorpusLike, *, only: Selection = None) -> Corpus:
    """List the utterances in a folder, without reading any samples.

    Parameters
    ----------
    corpus
        MOCHA, TORGO, Nemours, TIMIT, mngu0 or Haskins as distributed, or any tree in which files
        with one stem belong together and the first folder names the speaker. A `Corpus` passes
        through.
    only
        The utterances to keep: their ids, or the path of a file with one id a line.
    """
    if not isinstance(corpus, Corpus):
        corpus = _read_tree(Path(corpus))
    if only is None:
        return corpus
    chosen = corpus.select(
        read_list(Path(only), corpus) if isinstance(only, str | OsPath) else only
    )
    if not corpus.skipped:
        return chosen
    names = {_place(path) for utterance in chosen for path in utterance.paths}
    skipped = (  # A single file matters only if it goes with a chosen utterance.
        skip
        for skip in corpus.skipped
        if not os.path.isfile(skip.detail) or _place(Path(skip.detail)) in names  # noqa: PTH113
    )
    return replace(chosen, skipped=tuple(skipped))


def _place(path: Path) -> tuple[Path, str]:
    """Return what a file has in common with the other files of its utterance."""
    folder = path.parent.parent if _is_by_kind(path.parent.name) else path.parent
    return folder, path.stem.casefold()


def find_utterance(path: PathLike) -> Utterance:
    """Return the utterance that a sweep, a sound or a label file belongs to.

    Its other files are looked for beside it, and in neighbouring folders like ``wav`` and ``pos``.
    """
    path = Path(path)
    read_bytes(path, 512)
    path = path.absolute()
    root = path.parent.parent if _is_by_kind(path.parent.name) else path.parent
    nearby = {root, path.parent, *(root / name for name in _names(root) if _is_by_kind(name))}
    folders = [make_folder(f, f.relative_to(root).parts, _names(f)) for f in sorted(nearby)]
    if not torgo.fits(folders):
        stem = path.stem.casefold()
        folders = [
            replace(f, files={s: names for s, names in f.files.items() if s.casefold() == stem})
            for f in folders
        ]
    found = _read_layout(root, folders).utterances
    if own := next((utterance for utterance in found if path in utterance.paths), None):
        return own
    # The file has an unusual extension, or another file of its name takes its place in a corpus.
    same = (u for u in found if u.id.rpartition("/")[2].casefold() == path.stem.casefold())
    utterance = next(same, Utterance(path.stem, root.name, path.stem))
    if (kind := identify(path)) == "audio":
        return replace(
            utterance, audio=Source(path, partial(read_audio, channel=utterance.channel))
        )
    if path.suffix.casefold() not in labels.SUFFIXES and (kind in RECORDINGS | PLAIN or not found):
        return replace(utterance, articulation=Source(path, read_recording))
    return utterance


def read_own_labels(path: Path) -> Labels:
    """Read one label file. The sound that goes with it, if any, shows the unit of its times."""
    utterance = find_utterance(path) if path.suffix.casefold() in labels.SUFFIXES else None
    sound = utterance.audio.path if utterance and utterance.audio else None
    is_torgo = (
        path.absolute().parent.name.casefold() in torgo.KINDS and path.suffix.casefold() == ".phn"
    )
    return labels.read_labels(path, audio=sound, sample_rates=torgo.LABEL_RATES if is_torgo else ())


def _is_by_kind(name: str) -> bool:
    return bool(KIND_FOLDER.fullmatch(name)) or name.casefold() in torgo.KINDS


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []


def _read_tree(root: Path) -> Corpus:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Name the folder that holds the recordings.")
    folders = list_folders(root)
    inner = {
        f.results for f in folders if f.results and root.resolve() in f.results.resolve().parents
    }
    corpus = _read_layout(root, [folder for folder in folders if folder.results not in inner])
    if inner and not corpus.utterances:
        corpus = _read_layout(root, folders)
    elif inner:
        skips = (Skip("folders of artic's own results", str(path)) for path in sorted(inner))
        corpus = replace(corpus, skipped=(*corpus.skipped, *skips))
    if not corpus.utterances:
        raise InputError(
            f"{root} holds no audio (.wav, .sph, .flac) or articulation (such as .pos, .ema, .tsv, "
            f".mat) files. Name the folder that holds the recordings.\n"
            f"{describe_skips(corpus.skipped)}".strip()
        )
    return replace(corpus, utterances=tuple(sorted(corpus, key=lambda utterance: utterance.id)))


def _read_layout(root: Path, folders: list[Folder]) -> Corpus:
    if not has_manifest(folders):
        for layout in (torgo, mocha, timit, nemours, haskins, mngu0):
            if layout.fits(folders):
                return layout.read(root, folders)
    return read_folder(root, folders)
