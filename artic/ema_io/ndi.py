"""NDI Wave ``.tsv`` files, in the dialect with states in words and in the one with numbers."""

import re
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.ema_io.number_tables import Layout, read_columns, stack
from artic.ema_io.sampling import find_grid
from artic.ema_io.session_files import DEVICE
from artic.ema_io.stored import Stored

_FAILED = 1e6  # The device writes -3.697314E28 for a failed sample.
_N_LEADING, _N_PER_SENSOR = 3, 9


def is_ndi(layout: Layout) -> bool:
    """Tell whether a table has the header of either dialect."""
    names = [re.sub(r"[\W_]", "", name.casefold()) for name in layout.header[:12]]
    return names[1:3] == ["measid", "wavid"] or names[2:5] == ["frame", "state", "q0"]


def read_ndi(path: Path, layout: Layout) -> Stored:
    """Read a sweep, on the device's axes and at the rate that its time stamps show."""
    names = [name.casefold() for name in layout.header]
    if "state" in names:
        states = [index for index, name in enumerate(names) if name == "state"]
        sensors = [layout.header[index - 2] for index in states]
        fields = [index + offset for index in states for offset in (5, 6, 7, 1, 2, 3, 4)]
        counter = states[0] - 1
    else:
        # The header may be shorter than the rows, and a row ends early if its last cells are empty.
        states, counter = [], 1
        firsts = range(_N_LEADING, layout.n_columns - 1, _N_PER_SENSOR)
        sensors = _numbered_sensors(layout, firsts)
        fields = [first + offset for first in firsts for offset in range(2, _N_PER_SENSOR)]
    if not sensors:
        raise InputError(f"{path} is an NDI Wave file without sensors. Export it again.")
    (times, frames, *columns), verdicts = read_columns(
        path, layout, [0, counter, *fields], states, clocks=[0, counter]
    )
    timed = ~np.isnan(times)
    timed[1:] &= (frames[1:] != frames[:-1]) | (times[1:] != times[:-1])  # A row written twice.
    values = stack(columns).reshape(len(times), len(sensors), 7)
    with np.errstate(invalid="ignore"):
        x, y, z = (np.abs(values[..., axis]) < _FAILED for axis in range(3))
    valid = x & y & z
    for index, verdict in enumerate(verdicts):
        is_ok = [str(state).strip().casefold() == "ok" for state in verdict.categories]
        valid[:, index] &= np.array([*is_ok, False])[verdict.codes]
    values[~valid] = np.nan
    grid = find_grid(path, times[timed], frames[timed])
    values = grid.spread(values if timed.all() else values[timed])
    orientations, rolls = _sensor_axes(values)
    return Stored(
        "NDI Wave",
        values[..., :3],
        grid.rate,
        "mm",
        DEVICE,
        sensors=tuple(sensors),
        start=grid.start,
        orientations=orientations,
        rolls=rolls,
        history=grid.history(),
    )


def _numbered_sensors(layout: Layout, firsts: range) -> list[str]:
    numbers = re.findall(r"sensor ?(\d+) ?id", " ".join(layout.header), re.IGNORECASE)
    if len(set(numbers)) != len(firsts):  # The Id cell is one less than the header's number.
        cells = [max(layout.rows, key=len)[first : first + 1] for first in firsts]
        numbers = [int(cell[0]) + 1 for cell in cells if cell and re.fullmatch(r"\d{1,4}", cell[0])]
    if len(set(numbers)) != len(firsts):
        numbers = list(range(1, len(firsts) + 1))
    return [f"Sensor {number}" for number in numbers]


def _sensor_axes(values: Array) -> tuple[Array, Array | None]:
    """Return where each quaternion takes the z axis and, for six-degree sensors, the x axis."""
    along = np.empty((*values.shape[:2], 3), np.float32)
    with np.errstate(all="ignore"):
        for first in range(0, len(values), 1024):
            w, x, y, z = np.moveaxis(values[first : first + 1024, :, 3:], 2, 0).copy()
            block = along[first : first + 1024]
            block[..., 0], block[..., 1] = 2 * (x * z + w * y), 2 * (y * z - w * x)
            block[..., 2] = 1 - 2 * (x * x + y * y)
        # A five-degree sensor has Qz = 0 as recorded. Where all sensors have a Qz, a script
        # has rotated them, and their roll means nothing.
        twist = np.abs(values[..., 6])
        six, seen = (twist > 0).any(axis=0), (twist >= 0).any(axis=0)
        if not six.any() or six.sum() == seen.sum() > 2:
            return along, None
        w, x, y, z = np.moveaxis(values[:, six, 3:], 2, 0)
        rolls = np.full_like(along, np.nan)
        rolls[:, six] = np.stack(
            [1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)], axis=2
        )
    return along, rolls
