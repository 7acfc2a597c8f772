"""Nemours: ``SPEECH/SENT/<speaker>/`` with the folders ``WAV``, ``SEG`` and ``TXT``."""

import re
from pathlib import Path

from artic.core.corpus import Corpus
from artic.ema_io.corpora.folder import Layout, named_like, read_folder
from artic.ema_io.corpora.listing import Folder

SEVERITY = {
    **dict.fromkeys(("BB", "FB", "LL", "MH"), "mild"),
    **dict.fromkeys(("JF", "RK", "RL"), "moderate"),
    **dict.fromkeys(("BK", "BV", "KS", "SC"), "severe"),
    "JP": "control",
}
# The control's reading of a speaker's sentences is kept with that speaker's, as JPBB1.
_STEM = re.compile(rf"({'|'.join(SEVERITY)})[a-z_]*\d*", re.IGNORECASE)
_LAYOUT = Layout(
    "nemours",
    lambda _, stem: match[1].upper() if (match := _STEM.fullmatch(stem)) else None,
    severity=SEVERITY,
)


def fits(folders: list[Folder]) -> bool:
    """Tell whether the tree has Nemours' speakers, and ``.SEG`` files or a ``SENT`` folder."""
    marked = (
        "sent" in map(str.casefold, folder.parts) or any(".seg" in n for n in folder.files.values())
        for folder in folders
    )
    return named_like(_STEM, folders) and any(marked)


def read(root: Path, folders: list[Folder]) -> Corpus:
    """List the corpus."""
    return read_folder(root, folders, _LAYOUT)
