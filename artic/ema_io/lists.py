"""Lists of utterance ids."""

import re
import unicodedata
from pathlib import Path

from artic.core.corpus import Corpus
from artic.core.errors import InputError
from artic.core.files import read_text
from artic.core.skips import name_some

_HEADING = re.compile(r"(utt(erance)?s?|files?(name)?|names?)?[ _-]?(ids?)?")
_EXTENSION = re.compile(r"\.(wav|sph|flac|pos|ema|lab|phn|textgrid|txt)$")


def read_list(path: Path, corpus: Corpus) -> list[str]:
    """Return the ids in a list file, one a line.

    An id may be typed as Windows or a spreadsheet would give it: quoted, with backslashes,
    with its extension, or in another letter case. Lines that start with # are comments.
    """
    exact = corpus.by_id
    loose: dict[str, list[str]] = {}
    for known in exact:
        loose.setdefault(_loosely(known), []).append(known)
    ids: list[str] = []
    unknown = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        name = re.sub(r"^[\s,;\"']+|[\s,;\"']+$", "", line)
        key = _loosely(name)
        matches = [name] if name in exact else loose.get(key) or loose.get(_EXTENSION.sub("", key))
        if matches and len(matches) == 1:
            ids += matches
        elif name and not name.startswith("#") and (ids or not _HEADING.fullmatch(key)):
            unknown.append(f"{name[:80]!r} (line {number})")
    if unknown or not ids:
        found = f"ids that {corpus.root} lacks: {name_some(unknown, 5)}" if unknown else "no ids"
        raise InputError(
            f"{path} holds {found}. Each line is an audio file's path under the corpus without "
            f"its extension, like {corpus.utterances[0].id}; start any other line with #."
        )
    return ids


def _loosely(name: str) -> str:
    name = name.encode(errors="surrogateescape").decode(errors="replace")  # For an ASCII locale.
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()
