"""Writing tables that are safe to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from artic.core.files import PathLike, write_text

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
