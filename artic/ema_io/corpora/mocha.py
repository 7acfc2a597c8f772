"""MOCHA-TIMIT: a plain folder in which the file name, like ``fsew0_001``, gives the speaker."""

import re
from dataclasses import replace
from pathlib import Path

from artic.core.corpus import Corpus, Utterance
from artic.ema_io.corpora.folder import read_folder
from artic.ema_io.corpora.listing import Folder

_STEM = re.compile(r"([fm][a-z]{3}\d)_\d{3}", re.IGNORECASE)


def is_mocha(folders: list[Folder]) -> bool:
    """Tell whether most recordings are named as MOCHA's are."""
    named = [
        bool(_STEM.fullmatch(stem))
        for folder in folders
        for stem, names in folder.files.items()
        if ".wav" in names or ".ema" in names
    ]
    return 2 * sum(named) > len(named)


def read_mocha(root: Path, folders: list[Folder]) -> Corpus:
    """List the corpus, whether its speakers share a folder or each has a folder of any name."""
    corpus = read_folder(root, folders)
    return replace(corpus, layout="mocha", utterances=tuple(map(_with_speaker, corpus)))


def _with_speaker(utterance: Utterance) -> Utterance:
    match = _STEM.fullmatch(utterance.id.rpartition("/")[2])
    return replace(utterance, speaker=match[1].lower()) if match else utterance
