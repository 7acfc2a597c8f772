"""MATLAB ``.mat`` files, up to version 7.3, as plain dictionaries, lists and arrays."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.errors import InputError
from artic.core.files import read_bytes
from artic.ema_io.hdf5 import open_hdf5, read_dataset

MAGIC = b"MATLAB "
_HDF5_MAGIC = b"MATLAB 7.3"
_COMPRESSED = 15
_PEEK_BYTES = 2048
_MAX_VARIABLES = 10_000
_MAX_DEPTH = 8


def peek(path: Path) -> bytes:
    """Return the start of each variable, which holds its name and those of its fields."""
    if not read_bytes(path, 128).startswith(_HDF5_MAGIC):
        return b"\0".join(_variable_heads(path))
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
    if read_bytes(path, 128).startswith(_HDF5_MAGIC):
        with open_hdf5(path) as file:
            return {name: _plain(path, file[name], 0) for name in file if name[0] != "#"}
    from scipy.io import loadmat

    peek(path)
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")
            variables = loadmat(file, simplify_cells=True)
    except Exception as error:  # scipy reports damage through a dozen kinds of error
        raise _damaged(path, str(error) or type(error).__name__) from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} is a truncated or damaged MATLAB file ({cause}). Copy it again from its source."
    )


def _variable_heads(path: Path) -> Iterator[bytes]:
    """Walk over the variables, and check that the file holds as much as each promises."""
    size = path.stat().st_size
    with path.open("rb") as file:
        order = {b"IM": "<", b"MI": ">"}.get(file.read(128)[126:])
        if order is None or size == 128:
            raise _damaged(path, "it has no header of version 5 or later, or nothing after it")
        position = 128
        for _ in range(_MAX_VARIABLES):
            file.seek(position)
            if len(tag := file.read(8)) < 8:
                return
            kind, n_bytes = struct.unpack(f"{order}II", tag)
            if (position := position + 8 + n_bytes) > size:
                raise _damaged(path, f"it promises {position} bytes and holds {size}")
            head = file.read(min(n_bytes, _PEEK_BYTES))
            try:
                yield (
                    zlib.decompressobj().decompress(head, _PEEK_BYTES)
                    if kind == _COMPRESSED
                    else head
                )
            except zlib.error as error:
                raise _damaged(path, str(error)) from None


def _plain(path: Path, item: Any, depth: int) -> Any:
    """Undo version 7.3: arrays are transposed, text is UTF-16, and struct fields are references."""
    if depth > _MAX_DEPTH:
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
