"""MOCHA-TIMIT: a plain folder in which the file name, like ``fsew0_001``, gives the speaker."""

import re
from dataclasses import replace
from pathlib import Path

from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError
from artic.core.files import read_text
from artic.core.skips import Skip
from artic.ema_io.corpora.folder import Layout, named_like, read_folder
from artic.ema_io.corpora.listing import Folder

_STEM = re.compile(r"([fm][a-z]{3}\d)_(\d{3}|palate)", re.IGNORECASE)
_LAYOUT = Layout(
    "mocha", lambda _, stem: match[1].lower() if (match := _STEM.fullmatch(stem)) else None
)


def fits(folders: list[Folder]) -> bool:
    """Tell whether most recordings are named as MOCHA's are."""
    return named_like(_STEM, folders)


def read(root: Path, folders: list[Folder]) -> Corpus:
    """List the corpus. The numbered sentences of ``mocha-timit.txt`` are its transcripts."""
    corpus = read_folder(root, folders, _LAYOUT)
    if not (path := next(filter(None, (f.find("mocha-timit", [".txt"]) for f in folders)), None)):
        return corpus
    try:
        sentences = dict(re.findall(r"^[ \t]*(\d{3})\.[ \t]+(.*\S)", read_text(path), re.MULTILINE))
    except InputError as error:
        return replace(corpus, skipped=(*corpus.skipped, Skip("lists of sentences", str(error))))

    def with_text(utterance: Utterance) -> Utterance:
        if utterance.transcript or not (text := sentences.get(utterance.id[-3:])):
            return utterance
        return replace(utterance, transcript=Source(path, lambda _: text))

    return replace(corpus, utterances=tuple(map(with_text, corpus)))
