"""Kaldi's archives (``.ark``) of matrices, and the script files (``.scp``) that index them."""

import os
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import atomic, read_bytes, read_text, write_text

_BINARY = b"\0B"
_PLAIN = {b"FM": "<f4", b"DM": "<f8"}
_COMPRESSED = {b"CM": "u1", b"CM2": "<u2", b"CM3": "u1"}
_MAX_KEY = 4096


class Place(NamedTuple):
    """Where a matrix starts."""

    path: Path
    offset: int


def is_archive(path: Path) -> bool:
    """Tell whether a file starts with a key and a matrix."""
    return bool(re.match(rb"\S+ (\0B(FM|DM|CM[23]?) | *\[\s*\n)", read_bytes(path, 512)))


def index_archive(path: Path) -> dict[str, Place]:
    """Return the place of each matrix in an archive or a script file, by key."""
    if path.suffix.casefold() == ".scp":
        return _read_script(path)
    places, position = {}, 0
    with _open(path) as file:
        while file.read(_MAX_KEY).strip():
            file.seek(position)
            key = _word(file).decode(errors="replace")
            places[key] = Place(path, file.tell())
            _matrix(path, file, skip=True)
            position = file.tell()
    return places


def read_matrix(place: Place) -> Array:
    """Read one (time, dim) matrix: binary, compressed or text."""
    with _open(place.path) as file, np.errstate(all="ignore"):
        file.seek(place.offset)
        return _matrix(place.path, file, skip=False)


def write_archive(path: Path, matrices: Iterable[tuple[str, Array]]) -> None:
    """Write keys and matrices as a binary archive, and its index as ``.scp`` beside it."""
    lines = []
    with atomic(path) as temporary, temporary.open("wb") as file:
        for key, values in matrices:
            file.write(f"{key} ".encode())
            lines.append(f"{key} {path.absolute()}:{file.tell()}\n")
            file.write(_BINARY + b"FM " + struct.pack("<bibi", 4, len(values), 4, values.shape[1]))
            file.write(values.astype("<f4").tobytes())
    write_text(path.with_suffix(".scp"), "".join(lines))


def _read_script(path: Path) -> dict[str, Place]:
    places = {}
    for number, line in enumerate(read_text(path, limit=2**30).split("\n"), 1):
        if not (words := line.split(None, 1)):
            continue
        target = words[-1].strip()
        if len(words) < 2 or target.endswith(("|", "]")):
            raise InputError(
                f"{path}, line {number}: expected a key and a place like feats.ark:12; artic runs "
                "no commands and takes no ranges. Write the features out with copy-feats."
            )
        name, offset = (
            match.groups() if (match := re.fullmatch(r"(.+):(\d{1,15})", target)) else (target, 0)
        )
        # Kaldi counts from its working folder; a copied data folder has its archive beside it.
        candidates = (Path(name), path.parent / name, path.parent / Path(name).name)
        archive = next(filter(os.path.isfile, candidates), candidates[0])
        places[words[0]] = Place(archive, int(offset))
    return places


@contextmanager
def _open(path: Path) -> Iterator[BinaryIO]:
    read_bytes(path, 512, limit=2**40)
    try:
        with path.open("rb") as file:
            yield file
    except (ValueError, KeyError, struct.error):
        raise InputError(
            f"{path} is truncated or is no Kaldi archive of matrices. Write it again."
        ) from None


def _word(file: BinaryIO) -> bytes:
    start = file.tell()
    chunk = file.read(_MAX_KEY)
    end = chunk.index(b" ")
    file.seek(start + end + 1)
    return chunk[:end].strip()


def _matrix(path: Path, file: BinaryIO, *, skip: bool) -> Array:
    if file.read(2) != _BINARY:
        return _text_matrix(file)
    if (kind := _word(file)) in _PLAIN:
        _, n_rows, _, n_columns = struct.unpack("<bibi", file.read(10))
        low, span, item = 0.0, 1.0, np.dtype(_PLAIN[kind])
    else:
        low, span, n_rows, n_columns = struct.unpack("<ffii", file.read(16))
        item = np.dtype(_COMPRESSED[kind])
    n_head = 8 * n_columns * (kind == b"CM")
    n_bytes = n_head + n_rows * n_columns * item.itemsize
    if min(n_rows, n_columns) < 0 or file.tell() + n_bytes > path.stat().st_size:
        raise ValueError
    if skip or not n_rows * n_columns:
        file.seek(n_bytes, 1)
        return np.empty((0, 0), np.float32)
    data = file.read(n_bytes)
    codes = np.frombuffer(data, item, offset=n_head)
    if kind == b"CM":  # Each column has its own quartiles, at the codes 0, 64, 192 and 255.
        marks = low + span / 65535 * np.frombuffer(data, "<u2", 4 * n_columns).reshape(-1, 4)
        pairs = zip(codes.reshape(n_columns, n_rows), marks, strict=True)
        columns = [np.interp(column, (0, 64, 192, 255), quartiles) for column, quartiles in pairs]
        return np.stack(columns, axis=1).astype(np.float32)
    values = codes if kind in _PLAIN else low + span / np.iinfo(item).max * codes
    return values.astype(np.float32).reshape(n_rows, n_columns)


def _text_matrix(file: BinaryIO) -> Array:
    file.seek(-2, 1)
    before, bracket, first = file.readline(2**20).partition(b"[")
    if before.strip() or not bracket:
        raise ValueError
    rows = [first]
    while b"]" not in rows[-1]:
        if not (line := file.readline(2**20)):
            raise ValueError
        rows.append(line)
    values = [cells for row in rows if (cells := row.replace(b"]", b" ").split())]
    return np.array(values, float).astype(np.float32) if values else np.empty((0, 0), np.float32)
