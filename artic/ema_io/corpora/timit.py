"""TIMIT: ``<TRAIN or TEST>/DR<n>/<speaker>/SA1.WAV`` with ``.PHN``, ``.WRD`` and ``.TXT``."""

import re
from dataclasses import replace
from pathlib import Path

from artic.core.corpus import Corpus
from artic.core.skips import Skip
from artic.ema_io.corpora.folder import Layout, named_like, read_folder
from artic.ema_io.corpora.listing import Folder

_STEM = re.compile(r"s[aix]\d{1,4}(\.wav)?", re.IGNORECASE)
_SPEAKER = re.compile(r"[fm][a-z]{3}\d", re.IGNORECASE)
_LAYOUT = Layout(
    "timit", lambda f, _: f.parts[-1] if f.parts and _SPEAKER.fullmatch(f.name) else None
)


def fits(folders: list[Folder]) -> bool:
    """Tell whether recordings and speakers are named as TIMIT's are."""
    return any(_SPEAKER.fullmatch(folder.name) for folder in folders) and named_like(_STEM, folders)


def read(root: Path, folders: list[Folder]) -> Corpus:
    """List the corpus. Some copies hold each sound twice, as ``SA1.WAV`` and ``SA1.WAV.wav``."""
    corpus = read_folder(root, folders, _LAYOUT)
    copies = {u.id for u in corpus if u.id[-4:].casefold() == ".wav" and u.id[:-4] in corpus.by_id}
    return replace(
        corpus,
        utterances=tuple(utterance for utterance in corpus if utterance.id not in copies),
        skipped=(*corpus.skipped, *(Skip("second copies of a sound", id) for id in sorted(copies))),
    )
