"""Lists of utterance ids."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from artic.core.corpus import Corpus
from artic.core.errors import InputError
from artic.core.files import read_text
from artic.core.skips import name_some

_HEADING = re.compile(r"(utt(erance)?s?|files?(name)?|names?)?[ _-]?(ids?)?")
_EXTENSION = re.compile(r"\.(wav|sph|flac|pos|ema|lab|phn|textgrid|txt)$", re.IGNORECASE)


def read_list(path: Path, corpus: Corpus) -> list[str]:
    """Return the ids in a list file, one a line. Lines that start with # are comments."""
    find = id_finder(corpus)
    ids: list[str] = []
    unknown = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        name = re.sub(r"^[\s,;\"']+|[\s,;\"']+$", "", line)
        if found := find(name):
            ids.append(found)
        elif name and not name.startswith("#") and (ids or not _HEADING.fullmatch(name.casefold())):
            unknown.append(f"{name[:80]!r} (line {number})")
    if unknown or not ids:
        what = f"ids that {corpus.root} lacks: {name_some(unknown, 5)}" if unknown else "no ids"
        raise InputError(
            f"{path} holds {what}. Each line is an audio file's path under the corpus without "
            f"its extension, like {corpus.utterances[0].id}; start any other line with #."
        )
    return ids


def id_finder(corpus: Corpus) -> Callable[[str], str | None]:
    """Return a function that gives the one id that a typed name can stand for, or None.

    The name may be as Windows or a spreadsheet gives it: with backslashes, with its extension, in
    another letter case, or 1 for 0001.
    """
    loose: dict[str, list[str]] = {}
    for known in corpus.by_id:
        loose.setdefault(_loosely(known), []).append(known)

    def find(name: str) -> str | None:
        if name in corpus.by_id:
            return name
        matches = loose.get(_loosely(name)) or loose.get(_loosely(_EXTENSION.sub("", name)), [])
        return matches[0] if len(matches) == 1 else None

    return find


def _loosely(name: str) -> str:
    name = name.encode(errors="surrogateescape").decode(errors="replace")  # For an ASCII locale.
    name = unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()
    return re.sub(r"^0+(?=\d+$)", "", name)
