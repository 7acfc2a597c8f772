"""The Wisconsin X-ray microbeam's ``.txy`` files: time in microseconds, then eight pellets."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from artic.core.recording import MIDSAGITTAL
from artic.ema_io.number_tables import Layout, read_columns, stack
from artic.ema_io.sampling import find_grid
from artic.ema_io.stored import Stored, mask_partial

PELLETS = ("UL", "LL", "T1", "T2", "T3", "T4", "MI", "MM")
MISSING = 1_000_000
_PERIOD = 6866


def is_microbeam(path: Path, layout: Layout) -> bool:
    """Tell whether a table has the microbeam's columns, and its name or its sampling."""
    if layout.header or layout.n_columns != 1 + 2 * len(PELLETS):
        return False
    times = [int(row[0]) for row in layout.rows[:2] if row[0].isdecimal() and len(row[0]) < 15]
    return path.suffix.casefold() == ".txy" or (len(times) == 2 and times[1] - times[0] == _PERIOD)


def read_microbeam(path: Path, layout: Layout) -> Stored:
    """Read the pellets' tracks."""
    (times, *columns), _ = read_columns(path, layout, range(layout.n_columns))
    timed = ~np.isnan(times)
    grid = find_grid(path, times[timed] / 1e6)
    positions = stack(columns, timed).reshape(-1, len(PELLETS), 2)
    positions[np.abs(positions) >= MISSING] = np.nan
    stored = Stored("X-ray microbeam", mask_partial(positions), None, "um", MIDSAGITTAL)
    return grid.apply(replace(stored, sensors=PELLETS))
