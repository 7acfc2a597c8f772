"""Opening a corpus in any layout."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike as OsPath
from pathlib import Path

from artic.core.corpus import Corpus
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.ema_io.corpora import folder, mocha, torgo
from artic.ema_io.corpora.listing import list_folders
from artic.ema_io.lists import read_list

CorpusLike = Corpus | PathLike
Selection = PathLike | Iterable[str] | None


def read_corpus(corpus: CorpusLike, *, only: Selection = None) -> Corpus:
    """List the utterances in a folder, without reading any samples.

    Parameters
    ----------
    corpus
        MOCHA or TORGO as distributed, or any tree in which files with one stem belong together
        and the first folder names the speaker. A `Corpus` passes through.
    only
        The utterances to keep: their ids, or the path of a file with one id a line.
    """
    if not isinstance(corpus, Corpus):
        corpus = _read_layout(Path(corpus))
    if only is None:
        return corpus
    return corpus.select(read_list(Path(only), corpus) if isinstance(only, str | OsPath) else only)


def _read_layout(root: Path) -> Corpus:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Name the folder that holds the recordings.")
    folders = list_folders(root)
    if torgo.is_torgo(folders):
        corpus = torgo.read_torgo(root, folders)
    elif mocha.is_mocha(folders):
        corpus = mocha.read_mocha(root, folders)
    else:
        corpus = folder.read_folder(root, folders)
    if not corpus.utterances:
        raise InputError(
            f"{root} holds no audio (.wav, .sph, .flac) or articulation (.pos, .ema) files. "
            "Name the folder that holds the recordings."
        )
    return replace(corpus, utterances=tuple(sorted(corpus, key=lambda utterance: utterance.id)))
