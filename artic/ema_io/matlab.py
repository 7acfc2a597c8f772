"""MATLAB ``.mat`` files, up to version 7.3, as plain dictionaries, lists and arrays."""

import mmap
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.errors import InputError
from artic.core.files import read_bytes
from artic.ema_io import hdf5
from artic.ema_io.hdf5 import open_hdf5, read_dataset
from artic.ema_io.matlab5 import MAX_DEPTH, parse_variables, variable_heads

MAGIC = b"MATLAB "
_PEEK_BYTES = 2048


def peek(path: Path) -> bytes:
    """Return the start of each variable, which holds its name and those of its fields."""
    if not _is_hdf5(path):
        with _mapped(path) as data:
            return b"\0".join(variable_heads(data, _PEEK_BYTES))
    with open_hdf5(path) as file:
        names = [name for name in file if not name.startswith("#")]
        groups = [file[name] for name in names if hasattr(file[name], "keys")]
        names += [field for group in groups for field in group]
        for item in (group["NAME"] for group in groups if "NAME" in group):
            first = file[item[(0,) * item.ndim]] if item.dtype == object else item
            names.append(str(_plain(path, first, 0)))
        return "\0".join(["", *names, ""]).encode(errors="replace")


def read_variables(path: Path) -> dict[str, Any]:
    """Return the variables. A struct is a dictionary, and an array of them a list."""
    if _is_hdf5(path):
        with open_hdf5(path) as file:
            return {name: _plain(path, file[name], 0) for name in file if name[0] != "#"}
    with _mapped(path) as data:
        return parse_variables(data)


def _is_hdf5(path: Path) -> bool:
    return read_bytes(path, 1024)[512:].startswith(hdf5.MAGIC)


@contextmanager
def _mapped(path: Path) -> Iterator[memoryview]:
    """Yield a file's bytes, of which only those that are used are fetched. Copy what you keep."""
    try:
        with path.open("rb") as file:
            yield memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (ValueError, OSError, zlib.error) as error:
        raise InputError(
            f"{path} is a truncated or damaged MATLAB file ({error}). Copy it again."
        ) from None


def _plain(path: Path, item: Any, depth: int) -> Any:
    """Undo version 7.3: arrays are transposed, text is UTF-16, and struct fields are references."""
    if depth > MAX_DEPTH:
        raise ValueError("its structs are nested too deeply")
    if hasattr(item, "keys"):
        fields = {name: _plain(path, item[name], depth + 1) for name in item}
        # The fields of an array of structs are lists of references without a class of their own.
        if fields and not any("MATLAB_class" in item[name].attrs for name in item):
            return [
                dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)
            ]
        return fields
    is_text = item.attrs.get("MATLAB_class") in (b"char", "char")
    if item.attrs.get("MATLAB_empty"):
        return "" if is_text else np.empty(0)
    values = np.asarray(read_dataset(path, item)).T
    if values.dtype == object:
        return [_plain(path, item.file[reference], depth + 1) for reference in values.ravel()]
    if is_text:
        return values.astype("<u2").tobytes().decode("utf-16-le", "replace")
    return values.squeeze()[()]
