"""Columns of text in a spreadsheet's export, found by their headings."""

import csv
import re
from collections.abc import Iterator, Sequence

from artic.core.errors import InputError

SEPARATORS = "\t,;|"
_TITLE_LINES = 20


def split_cells(name: str, line: str, separator: str) -> list[str]:
    """Return the cells of one line of the file called ``name``."""
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), ())]
    except csv.Error as error:
        raise InputError(f"{name} is no table: {error}. Put each entry on its own line.") from None


def named_columns(
    name: str, lines: Sequence[str], *headings: str
) -> Iterator[tuple[int, list[str]]] | None:
    """Yield each line's number and its cells under some headings; None if there is no such row.

    A heading is a regular expression. The first two must be there. Any other may be missing, and
    gives empty cells.

    >>> list(named_columns("a.csv", ["Title", "b;note;a", "1;x;2"], "a", "b"))
    [(3, ['2', '1'])]
    """
    for top, line in enumerate(lines[:_TITLE_LINES], 1):
        for separator in filter(line.__contains__, SEPARATORS):
            cells = [re.sub(r"[\s_-]+", "", c).lower() for c in split_cells(name, line, separator)]
            places = [
                next((i for i, cell in enumerate(cells) if re.fullmatch(heading, cell)), -1)
                for heading in headings
            ]
            if -1 not in places[:2]:
                rows = (dict(enumerate(split_cells(name, row, separator))) for row in lines[top:])
                return (
                    (n, [row.get(i, "") for i in places]) for n, row in enumerate(rows, top + 1)
                )
    return None
