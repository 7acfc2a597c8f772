"""The Haskins rate comparison corpus: MVIEW files named like ``F01_B01_S01_R01_N.mat``."""

import re
from pathlib import Path

from artic.core.corpus import Corpus
from artic.ema_io.corpora.folder import Layout, named_like, read_folder
from artic.ema_io.corpora.listing import Folder

_STEM = re.compile(r"([FM]\d\d)_B\d\d_S\d\d_R\d\d_[NF]", re.IGNORECASE)
_LAYOUT = Layout(
    "haskins", lambda _, stem: match[1].upper() if (match := _STEM.fullmatch(stem)) else None
)


def fits(folders: list[Folder]) -> bool:
    """Tell whether most recordings are named as this corpus's are."""
    return named_like(_STEM, folders)


def read(root: Path, folders: list[Folder]) -> Corpus:
    """List the corpus. Each file holds the sweep, the sound, the labels and the sentence."""
    return read_folder(root, folders, _LAYOUT)
