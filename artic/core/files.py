"""Reading whole files, and writing them atomically."""

import os
import re
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charset_normalizer import from_bytes

from artic.core.errors import ArticError, InputError

PathLike = str | os.PathLike[str]

MAX_BYTES = 16 * 2**30
MAX_TEXT_BYTES = 64 * 2**20
OUTPUT_MARKER = ".artic-output"
"""A folder with this file holds results, and is no part of a corpus that surrounds it."""

# The first that fits is taken: guessing from the characters mistakes IPA and Chinese for noise.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_WEB_PAGE = rb"(\xef\xbb\xbf)?\s*(<!--.*?-->\s*|<\?xml.*?>\s*)?<(!doctype html|html|head>)"
_STAND_INS = {
    _WEB_PAGE: "a web page, not data. Download the file again",
    rb"version https://git-lfs": "a Git LFS pointer, not data. Run `git lfs pull`",
}


def plain_path(path: Path) -> Path:
    """Return an absolute path without "..". Links stay, as a corpus may be made of them."""
    return Path(os.path.normpath(path.absolute()))


def read_bytes(path: Path, n_bytes: int = -1, *, limit: int = MAX_BYTES) -> bytes:
    """Return a file's content or its first bytes. An empty or oversized file is refused."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not an ordinary file. Save the data in one.")
        if (size := status.st_size) > limit:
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
        if re.match(pattern, data[:500], re.IGNORECASE | re.DOTALL):
            raise InputError(f"{path} is {what}.")
    return data


def decode(path: Path, data: bytes) -> str:
    """Return the bytes of a file as text, with line feeds as line ends."""
    if not (decoded := _decode(data)):
        raise InputError(f"{path} is not readable as text. Save it as plain text in UTF-8.")
    return decoded[1]


def _decode(data: bytes) -> tuple[str, str] | None:
    """Return the encoding and the text."""
    matches = from_bytes(
        data, 1, 8, threshold=100.0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        return None
    return match.encoding, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_first_lines(path: Path, n_bytes: int) -> tuple[str, list[str]] | None:
    """Return a file's encoding and the whole lines in its first bytes, or None if it is no text."""
    data = read_bytes(path, n_bytes)
    is_cut = len(data) == n_bytes
    if is_cut:  # Stop at the end of a character, in every encoding.
        data = data[: len(data.rstrip(bytes(range(128, 256)))) - 1 if b"\0" not in data else None]
    if not (decoded := _decode(data)):
        return None
    lines = decoded[1].split("\n")
    return decoded[0], lines[:-1] if is_cut and len(lines) > 1 else lines


def read_text(path: Path, *, limit: int = MAX_TEXT_BYTES) -> str:
    """Return a text file's content, with line feeds as line ends."""
    return decode(path, read_bytes(path, limit=limit))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of ``path`` once the block has succeeded."""
    temporary = path.parent / f".{uuid.uuid4().hex}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(path)
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise
    except OSError as error:
        raise ArticError(
            f"{path} cannot be written: {error.strerror or error}. "
            "Free some space or choose another place."
        ) from None


def claim_folder(folder: Path) -> bool:
    """Make a folder for results, and tell whether it is artic's own.

    A new or empty folder is marked as ours. One that holds other files is left as it is.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / OUTPUT_MARKER).write_text("This folder holds results of artic.\n")
        return (folder / OUTPUT_MARKER).exists()
    except OSError as error:
        raise ArticError(
            f"{folder} cannot be made a folder: {error.strerror}. Choose another place."
        ) from None


def write_bytes(path: Path, data: bytes) -> None:
    """Write a file atomically."""
    with atomic(path) as temporary:
        temporary.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    write_bytes(path, text.encode(errors="surrogateescape"))
