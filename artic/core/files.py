"""Reading whole files, and writing them atomically."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from artic.core.errors import ArticError, InputError

PathLike = str | os.PathLike[str]

MAX_BYTES = 4 * 2**30
MAX_TEXT_BYTES = 64 * 2**20
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_STAND_INS = {
    rb"\s*<(!doctype html|html)": "a web page, not data. Download the file again",
    rb"version https://git-lfs": "a Git LFS pointer, not data. Run `git lfs pull`",
}


def read_bytes(path: Path, n_bytes: int = -1, *, limit: int = MAX_BYTES) -> bytes:
    """Return a file's content or its first bytes. An empty or oversized file is refused."""
    try:
        size = path.stat().st_size
        if size > limit:
            raise InputError(
                f"{path} has {size >> 20} MB; the limit is {limit >> 20} MB. Split the file."
            )
        with path.open("rb") as file:
            data = file.read(n_bytes)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if not data:
        raise InputError(f"{path} is empty. Copy it again from its source.")
    for pattern, what in _STAND_INS.items():
        if re.match(pattern, data[:200], re.IGNORECASE):
            raise InputError(f"{path} is {what}.")
    return data


def read_text(path: Path, *, limit: int = MAX_TEXT_BYTES) -> str:
    """Return a text file's content, with line feeds as line ends."""
    match = from_bytes(
        read_bytes(path, limit=limit), cp_isolation=_ENCODINGS, threshold=100.0, chunk_size=64
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{path} is not readable as text. Save it as plain text in UTF-8.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of ``path`` once the block has succeeded."""
    temporary = path.parent / f".{uuid.uuid4().hex}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise ArticError(
            f"{path} cannot be written: {error.strerror or error}. "
            "Free some space or choose another place."
        ) from None


def write_bytes(path: Path, data: bytes) -> None:
    """Write a file atomically."""
    with atomic(path) as temporary:
        temporary.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    write_bytes(path, text.encode(errors="surrogateescape"))
