"""Tables of text that are safe to open in a spreadsheet, and read back after it saved them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from artic.core.errors import InputError
from artic.core.files import PathLike, read_text, write_text

# A sign alone (such as SAMPA's @) and a plain number cannot be formulas.
_FORMULA = re.compile(r"(?![-+]?[\d.]+$)(\s*[=+\-@].|[\t\r])", re.DOTALL)


def as_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    >>> as_cell("=1+1"), as_cell("@"), as_cell("tt")
    ("'=1+1", '@', 'tt')
    """
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    """Undo `as_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def read_rows(path: Path, columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Return the line number and the cells by lower-case heading of each row that is not empty.

    The header is the first line that names all these ``columns``, in any order.
    """
    lines = [f"{line}\n" for line in read_text(path, limit=2**30).split("\n")]
    for first, line in enumerate(lines[:20]):
        separator = max(",;\t|", key=line.count)
        names = [cell.strip().strip('"').casefold() for cell in line.split(separator)]
        if set(columns) <= set(names):
            reader = csv.reader(lines[first + 1 :], delimiter=separator, skipinitialspace=True)
            try:
                rows = [(first + 1 + reader.line_num, [*map(str.strip, row)]) for row in reader]
            except csv.Error as error:
                raise InputError(f"{path} is not a table ({error}). Check its quotes.") from None
            if short := [
                n for n, row in rows if any(row) and len(row) <= max(map(names.index, columns))
            ]:
                raise InputError(f"{path}, line {short[0]}: cells are missing. Correct the line.")
            return [
                (n, dict(zip(names, map(from_cell, row), strict=False)))
                for n, row in rows
                if any(row)
            ]
    raise InputError(f"{path} needs a header with the columns {', '.join(columns)}. Add it.")


def write_table(
    path: PathLike, columns: Sequence[str], rows: Iterable[Sequence[Any] | Mapping[str, Any]]
) -> None:
    """Write a UTF-8 CSV file atomically.

    Parameters
    ----------
    columns
        The header.
    rows
        Each a sequence of values, or a mapping from column to value. None, NaN and absent keys
        give empty cells, real numbers get 9 significant digits, and text stays text.
    """
    write_text(Path(path), format_table(columns, rows))


def format_table(columns: Sequence[str], rows: Iterable[Sequence[Any] | Mapping[str, Any]]) -> str:
    """Return the text that `write_table` writes."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(map(as_cell, columns))
    for row in rows:
        writer.writerow(map(_cell, map(row.get, columns) if isinstance(row, Mapping) else row))
    return text.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, float) or (isinstance(value, Real) and not isinstance(value, Integral)):
        return "" if math.isnan(value) else f"{value:.9g}"
    return "" if value is None else as_cell(str(value))
