"""mngu0: packages of sweeps, sound and labels, whose files are named like ``mngu0_s1_0001``."""

import re
from dataclasses import replace
from pathlib import Path

from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError
from artic.core.files import read_text
from artic.core.skips import Skip
from artic.ema_io.corpora.folder import Layout, named_like, read_folder
from artic.ema_io.corpora.listing import Folder

_STEM = re.compile(r"(mngu0_s\d)_\d{4}[a-z]?", re.IGNORECASE)
_LAYOUT = Layout(
    "mngu0",
    lambda _, stem: match[1].lower() if (match := _STEM.fullmatch(stem)) else None,
    home=lambda _: (),
)


def fits(folders: list[Folder]) -> bool:
    """Tell whether most recordings are named as mngu0's are."""
    return named_like(_STEM, folders)


def read(root: Path, folders: list[Folder]) -> Corpus:
    """List the corpus, wherever each package was unpacked."""
    normalised = [f for f in folders if any("norm" in part.casefold() for part in f.parts)]
    corpus = read_folder(root, [folder for folder in folders if folder not in normalised], _LAYOUT)
    prompts = {stem: path for f in folders for stem in f.files if (path := f.find(stem, [".utt"]))}

    def with_text(utterance: Utterance) -> Utterance:
        path = None if utterance.transcript else prompts.get(utterance.id.rpartition("/")[2])
        return replace(utterance, transcript=Source(path, read_prompt)) if path else utterance

    reason = "normalised files, which are trimmed and not in mm"
    skipped = (*corpus.skipped, *(Skip(reason, str(f.path), len(f.files)) for f in normalised))
    return replace(corpus, utterances=tuple(map(with_text, corpus)), skipped=skipped)


def read_prompt(path: Path) -> str:
    """Return the text that a Festival utterance was made from."""
    if not (match := re.search(r'\biform "((?:[^"\\]|\\.)*+)"', read_text(path))):
        raise InputError(f"{path} is no Festival utterance with a prompt. Copy it again.")
    text = match[1]
    for _ in range(2):  # The prompt is a quoted string inside a quoted string.
        text = re.sub(r"\\(.)", r"\1", text)
    return " ".join(text.strip('"').split())
