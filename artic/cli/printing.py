"""Tables for the terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    """Print rows under their column names: the first column to the left, the rest to the right."""
    lines = [list(rows[0]), *([str(value) for value in row.values()] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    for name, *cells in lines:
        print(name.ljust(first), *map(str.rjust, cells, widths), sep="  ")


def print_outcome(out: Path) -> None:
    """Say where an experiment's report and results are."""
    print(f"Wrote {out / 'report.html'} and results.json.")
