"""The elements of a version 5 to 7 MATLAB file.

``scipy.io.loadmat`` crashes the interpreter on some damaged files, and copies the sound of a
sweep whose sensors alone are wanted. Here every size is checked, and arrays are views.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from artic.core.arrays import Array

HEADER_BYTES = 128
MAX_DEPTH = 8
_NUMBERS = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_MATRIX, _COMPRESSED, _UTF8, _UTF32 = 14, 15, 16, 18
_CELL, _STRUCT, _CHAR, _NUMERIC = 1, 2, 4, range(6, 16)
_COMPLEX = 0x800
_MAX_VARIABLE_BYTES = 2**31
_Element = tuple[int, memoryview]


def variable_heads(data: memoryview, n_bytes: int) -> Iterator[bytes]:
    """Yield the first bytes of each variable. Damage raises `ValueError` or `zlib.error`."""
    for kind, body in _elements(data[HEADER_BYTES:], _byte_order(data)):
        head = body[:n_bytes]
        yield zlib.decompressobj().decompress(head, n_bytes) if kind == _COMPRESSED else bytes(head)


def parse_variables(data: memoryview) -> dict[str, Any]:
    """Return the variables by name. What is no number, text, cell or struct reads as None."""
    order, variables = _byte_order(data), {}
    for kind, body in _elements(data[HEADER_BYTES:], order):
        if kind == _COMPRESSED:
            inflater = zlib.decompressobj()
            inflated = memoryview(inflater.decompress(body, _MAX_VARIABLE_BYTES))
            if not inflater.eof:
                raise ValueError("a compressed variable does not end")
            kind, body = _next(_elements(inflated, order))
        name, value = _matrix((kind, body), order, 0)
        variables[name] = value
    return {name: value for name, value in variables.items() if name}


def _byte_order(data: memoryview) -> str:
    order = {b"IM": "<", b"MI": ">"}.get(bytes(data[HEADER_BYTES - 2 : HEADER_BYTES]))
    if order is None or len(data) == HEADER_BYTES:
        raise ValueError("it has no header of version 5 or later, or nothing after it")
    return order


def _elements(data: memoryview, order: str) -> Iterator[_Element]:
    position = 0
    while position + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, position)
        if kind >> 16:  # Up to four bytes share the eight of their tag.
            yield kind & 0xFFFF, data[position + 4 : position + 4 + min(kind >> 16, 4)]
            position += 8
            continue
        if not kind or (end := position + 8 + size) > len(data):
            raise ValueError(
                f"an element promises {size} bytes, and {len(data) - position} are left"
            )
        yield kind, data[position + 8 : end]
        position = end if kind == _COMPRESSED else end + -size % 8


def _next(elements: Iterator[_Element]) -> _Element:
    if (element := next(elements, None)) is None:
        raise ValueError("a variable ends too early")
    return element


def _numbers(element: _Element, order: str) -> Array:
    if element[0] not in _NUMBERS:
        raise ValueError(f"numbers have the unknown type {element[0]}")
    return np.frombuffer(element[1], order + _NUMBERS[element[0]])


def _whole_numbers(element: _Element, order: str) -> list[int]:
    values = _numbers(element, order)
    if values.dtype.kind == "f" or not 0 < len(values) <= 32 or values.min() < 0:
        raise ValueError("a size or a flag is impossible")
    return values.tolist()


def _matrix(element: _Element, order: str, depth: int) -> tuple[str, Any]:
    if element[0] != _MATRIX or depth > MAX_DEPTH:
        raise ValueError("a variable is no array, or is nested too deeply")
    if not element[1]:
        return "", np.empty(0)
    parts = _elements(element[1], order)
    flags = _whole_numbers(_next(parts), order)[0]
    if (kind := flags & 0xFF) not in (_CELL, _STRUCT, _CHAR, *_NUMERIC) or flags & _COMPLEX:
        return "", None
    shape = _whole_numbers(_next(parts), order)
    name, size = bytes(_next(parts)[1]).decode("latin-1"), math.prod(shape)
    if kind == _CHAR:
        text = _text(_next(parts), order) if size else ""
        n_rows = min(shape[0], len(text))
        return name, [text[row::n_rows] for row in range(n_rows)] if n_rows > 1 else text
    if kind in _NUMERIC:
        values = _numbers(_next(parts), order) if size else np.empty(0)
        return name, values.reshape(shape, order="F").squeeze()[()] if size else values
    if kind == _CELL:
        items = [_matrix(_next(parts), order, depth + 1)[1] for _ in range(size)]
    else:
        width, names = max(_whole_numbers(_next(parts), order)[0], 1), bytes(_next(parts)[1])
        fields = [
            names[i : i + width].split(b"\0")[0].decode("latin-1")
            for i in range(0, len(names), width)
        ]
        items = [
            {field: _matrix(_next(parts), order, depth + 1)[1] for field in fields}
            for _ in range(size if fields else 0)
        ]
    return name, items[0] if len(items) == 1 else items


def _text(element: _Element, order: str) -> str:
    kind, data = element
    ending = "-le" if order == "<" else "-be"
    codecs = {1: "latin-1", 2: "latin-1", _UTF8: "utf-8", _UTF32: f"utf-32{ending}"}
    return bytes(data).decode(codecs.get(kind, f"utf-16{ending}"), "replace")
