"""Transcripts: the text of one utterance in a file of its own."""

import re
import unicodedata
from pathlib import Path

from artic.core.files import read_text

_HINT = re.compile(r"\[[^][]*\]")


def read_transcript(path: Path) -> str:
    """Return a file's words on one line.

    Left out are hints in square brackets, lines that start with "# ", and the sample numbers
    that TIMIT puts first.
    """
    lines = [line for line in read_text(path).split("\n") if not line.lstrip().startswith("# ")]
    text = unicodedata.normalize("NFC", " ".join(lines)).replace(
        "\N{RIGHT SINGLE QUOTATION MARK}", "'"
    )
    words = _HINT.sub(" ", text).split()
    return re.sub(r"^0 \d{4,} ", "", " ".join(words))
