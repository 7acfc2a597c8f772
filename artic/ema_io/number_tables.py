"""Text tables of numbers, as devices export them and as spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import read_bytes, read_first_lines

MAX_COLUMNS = 4096
_SPACES = r"\s+"
_SEPARATORS = ("\t", ";", "|", ",")
_MISSING = ("", "-", "--", "?", ".", "na", "nan", "n/a", "#n/a", "null", "none", "--undefined--")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_TAIL_BYTES = 2**16


@dataclass(frozen=True)
class Layout:
    """How a table is written.

    Attributes
    ----------
    n_skipped
        Lines above the first row of numbers.
    header
        The names of the columns; none if the table has no header.
    rows
        The cells of the first few rows of numbers.
    is_padded
        Whether there may be more white space than the separator.
    """

    encoding: str
    separator: str
    decimal: str
    n_skipped: int
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    is_padded: bool = True

    @property
    def n_columns(self) -> int:
        """Number of columns, without empty ones at the right."""
        return max(len(_trimmed(cells)) for cells in (self.header, *self.rows))


def find_layout(path: Path, *, n_bytes: int = 2**16) -> Layout | None:
    """Look at the top of a file. Return None unless it is a table of numbers."""
    if not (found := read_first_lines(path, n_bytes)):
        return None
    encoding, lines = found
    body = [line for line in lines if re.search(r"\d", line) and not line.startswith("#")]
    if not body:
        return None
    separator = Counter(map(_separator_of, body[:-12:-1])).most_common(1)[0][0]
    rows = (_split(line, separator) for line in lines)
    width = len(_split(body[-1], separator))
    above: list[tuple[str, ...]] = []
    for cells in rows:
        # pandas heads columns that have no names 0, 1, 2...
        counts = not above and cells == tuple(map(str, range(max(4, len(cells)))))
        # Under a header as wide as the table, a row with any number is data, however faulty.
        headed = width > 1 and above and len(_trimmed(above[-1])) == len(cells) == width
        if (
            _holds_numbers(cells) or (headed and any(map(_NUMBER.fullmatch, cells)))
        ) and not counts:
            break
        above.append(cells)
    else:
        return None
    first = (cells, *islice(filter(any, rows), 20))
    if max(map(len, (*above, *first))) > MAX_COLUMNS:
        raise InputError(f"{path} has over {MAX_COLUMNS} columns. Put each sample in a row.")
    # Titles and rows of units have fewer different cells than the names have.
    header = max(reversed(above), key=lambda cells: len(set(cells) - {""}), default=())
    header = _trimmed([header[0].lstrip("#% "), *header[1:]]) if header else ()
    if separator == _SPACES and header and not header[0]:
        header = header[1:]
    commas = any("," in cell and _NUMBER.fullmatch(cell) for row in first for cell in row) or (
        separator != ","
        and any("," in line and re.search(r"\d,\d", line) for line in lines[len(above) :])
    )
    header = header if len(header) > 1 else ()
    text = "\n".join(["", *lines[len(above) :], ""])
    pads = ("\n ", " \n", "  ", "\t") if separator == _SPACES else ("\n ", f"{separator} ")
    # NDI's lone blank column is never read.
    padded = any(pad in text.replace("\t \t", "\t\t") for pad in pads)
    return Layout(encoding, separator, "," if commas else ".", len(above), header, first, padded)


def read_columns(
    path: Path,
    layout: Layout,
    numbers: Sequence[int],
    texts: Sequence[int] = (),
    *,
    clocks: Sequence[int] = (0,),
) -> tuple[list[Array], list[Any]]:
    """Return some columns as numbers, with NaN in empty cells, and others as categories.

    Numbers are float32, except in the columns that are ``clocks``.
    """
    import pandas as pd

    width = max(*map(len, (layout.header, *layout.rows)), *(i + 1 for i in (*numbers, *texts)))
    # Only a reading of all columns notices rows with too many cells.
    unused = [] if texts else sorted(set(range(width)) - set(numbers))
    spellings = {
        form for text in _MISSING for form in (text, text.upper(), text.title(), "NaN", "-nan")
    }
    kinds = {index: np.float64 if index in clocks else np.float32 for index in numbers}
    parse = partial(
        pd.read_csv,
        path,
        decimal=layout.decimal,
        encoding=layout.encoding,
        encoding_errors="replace",
        compression=None,
        skiprows=layout.n_skipped,
        header=None,
        names=range(width),
        usecols=[*numbers, *texts] if texts else None,
        dtype={**kinds, **dict.fromkeys([*texts, *unused], "category")},
        keep_default_na=False,
        na_values={i: sorted(spellings) if i not in texts else [""] for i in range(width)},
    )
    frame = None
    with np.errstate(over="ignore"):
        if not layout.is_padded:  # pandas is half as fast when it has to skip spaces.
            with suppress(ValueError, TypeError):
                frame = parse(sep=" " if layout.separator == _SPACES else layout.separator)
        try:
            frame = parse(sep=layout.separator, skipinitialspace=True) if frame is None else frame
        except (ValueError, TypeError) as error:
            raise _find_fault(path, layout, numbers, width, str(error)) from None
    columns = [frame[index].to_numpy() for index in numbers]
    if layout.separator == _SPACES and np.isnan(columns[-1]).any():
        _check_widths(path, layout)
    _check_end(path, layout)
    return columns, [frame[index].array for index in texts]


def check_times(path: Path, layout: Layout, column: int, times: Array, filled: Array) -> None:
    """Refuse a row that is ``filled`` with values, but has no time."""
    if not np.isfinite(times[filled]).all():
        untimed = (
            n
            for n, cells in _rows(path, layout)
            if any(cells) and not re.search(r"\d", "".join(cells[column : column + 1]))
        )
        raise InputError(
            f"{path}, line {next(untimed, '?')}: values without a time. Correct the line."
        )


def stack(columns: Sequence[Array], keep: Array | None = None) -> Array:
    """Return columns side by side as (row, column) float32, with only the rows to ``keep``."""
    values = np.empty((len(columns[0]), len(columns)), np.float32)
    with np.errstate(over="ignore"):
        for first in range(0, len(values), 8192):
            rows = slice(first, first + 8192)
            values[rows] = np.array([column[rows] for column in columns], np.float32).T
    return values if keep is None or keep.all() else values[keep]


def _separator_of(line: str) -> str:
    bare = re.sub(r'"[^"]*"', "0", line).strip(" ")
    found = next((separator for separator in _SEPARATORS if separator in bare), _SPACES)
    mixed = found in ",\t" and re.search(r"\d +-?\d", bare)
    spaced = mixed and all(map(_NUMBER.fullmatch, bare.split()))
    return _SPACES if spaced and ", " not in bare else found


def _split(line: str, separator: str) -> tuple[str, ...]:
    if separator == _SPACES:
        return tuple(cell.strip('"') for cell in line.split())
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return ()
    return tuple(cell.strip() for cell in cells)


def _trimmed(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)])


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.casefold() in _MISSING


def _holds_numbers(cells: Sequence[str]) -> bool:
    n_words = len(cells) - sum(map(_is_value, cells))
    n_numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
    enough = n_numbers > n_words or (n_numbers and len(cells) > 2 * n_words and _is_value(cells[0]))
    return len(cells) > 1 and bool(enough) and not cells[0].startswith("#")


def _rows(path: Path, layout: Layout) -> Iterator[tuple[int, tuple[str, ...]]]:
    with path.open(encoding=layout.encoding, errors="replace") as file:
        for number, line in islice(enumerate(file, 1), layout.n_skipped, None):
            yield number, _split(line.strip("\r\n\ufeff"), layout.separator)


def _find_fault(
    path: Path, layout: Layout, numbers: Sequence[int], width: int, complaint: str
) -> InputError:
    other_mark = "." if layout.decimal == "," else ","
    for number, cells in _rows(path, layout):
        if len(cells) > width:
            found = f"{len(cells)} cells, where the first rows have {width}"
            return InputError(f"{path}, line {number}: {found}. Correct or remove the line.")
        for cell in (cells[index] for index in numbers if index < len(cells)):
            if not _is_value(cell) or (other_mark in cell and len(cell) > 1):
                return InputError(
                    f"{path}, line {number}: {cell[:40]!r} is not a plain number like "
                    f"-12{layout.decimal}5. Correct or remove the line."
                )
    return InputError(f"{path} is not a table of numbers ({complaint.strip()}). Save it again.")


def _check_widths(path: Path, layout: Layout) -> None:
    """Between spaces, nothing shows which cell of a short row is the absent one."""
    width = len(layout.rows[0])
    for number, cells in _rows(path, layout):
        if cells and len(cells) != width:
            raise InputError(
                f"{path} is truncated or damaged: line {number} has {len(cells)} numbers, and the "
                f"first row has {width}. Copy it again from its source."
            )


def _check_end(path: Path, layout: Layout) -> None:
    """Refuse a file that stops in the middle of a row."""
    size = path.stat().st_size
    encoding = layout.encoding
    if encoding in ("utf_16", "utf_32"):
        encoding += "_le" if read_bytes(path, 1) == b"\xff" else "_be"
    with path.open("rb") as file:
        file.seek(max(0, size - _TAIL_BYTES) // 4 * 4)
        last = re.split(r"[\r\n]", file.read().decode(encoding, "replace"))[-1]
    cells = _split(last, layout.separator)
    if any(cells) and len(cells) < len(layout.rows[0]):
        raise InputError(
            f"{path} is truncated: its last row has {len(cells)} of {len(layout.rows[0])} cells. "
            "Copy it again from its source, or remove that row."
        )
