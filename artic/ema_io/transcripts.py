"""Transcripts: the text of one utterance in a file of its own."""

import re
from pathlib import Path

from artic.core.files import read_text


def read_transcript(path: Path) -> str:
    """Return a file's words on one line, without the sample numbers that TIMIT puts first."""
    return re.sub(r"^0 \d{4,} ", "", " ".join(read_text(path).split()))
