"""Plain matrices and tables of positions: CSV, ``.npy`` and ``.mat``."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import read_bytes
from artic.core.recording import ANATOMICAL, MIDSAGITTAL
from artic.core.skips import name_some
from artic.ema_io.columns import Columns, find_columns, seconds_in, split_unit
from artic.ema_io.matlab import read_variables
from artic.ema_io.number_tables import Layout, check_times, read_columns, stack
from artic.ema_io.sampling import find_grid
from artic.ema_io.session import FILE_NAME, Matrix, Session
from artic.ema_io.session_files import DEVICE
from artic.ema_io.stored import MAX_SENSORS, Stored, mask_partial
from artic.ema_io.tables import from_cell

NPY_MAGIC = b"\x93NUMPY"
_OUR_AXES = {("x", "y", "z"): ANATOMICAL, ("x", "z"): MIDSAGITTAL}
_Take = Callable[[list[int]], Array]


def map_npy(path: Path) -> Array:
    """Open an array of numbers in a ``.npy`` file, without reading it yet."""
    read_bytes(path, 512)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            values = np.lib.format.open_memmap(path, "r")
    except Exception as error:  # numpy reports a bad header through many kinds of error
        raise InputError(
            f"{path} is a truncated or damaged .npy file, or holds no plain numbers ({error}). "
            "Save it again with numpy.save."
        ) from None
    if values.dtype.kind not in "fiu":
        raise InputError(f"{path} holds {values.dtype}, not numbers. Save a plain matrix.")
    return np.asarray(values)


def read_npy(path: Path, session: Session) -> Stored:
    """Read a matrix that the session describes, or a (time, sensor, axis) array."""
    return _from_array(path, map_npy(path), session, "NumPy matrix")


def read_mat(path: Path, session: Session) -> Stored:
    """Read the variable that the session names, the only matrix, or one named like the file."""
    matrices = {
        name: value
        for name, value in read_variables(path).items()
        if isinstance(value, np.ndarray) and value.ndim > 1 and value.dtype.kind in "fiu"
    }
    name = session.matrix and session.matrix.variable
    name = name or (next(iter(matrices)) if len(matrices) == 1 else path.stem)
    if name not in matrices:
        raise InputError(
            f"{path} has no MVIEW sweep and no matrix {name}; its matrices are "
            f"{name_some(matrices) or 'none'}. Name one under [matrix] in {FILE_NAME}: "
            'variable = "..."'
        )
    return _from_array(path, matrices[name], session, "MATLAB matrix")


def names_sensors(path: Path, layout: Layout) -> bool:
    """Tell whether a table's header alone shows that it holds a sweep."""
    columns = find_columns(path, layout.header)
    return bool(columns and columns.time is not None) or _tidy_columns(layout.header) is not None


def read_table(path: Path, layout: Layout, session: Session) -> Stored:
    """Read a table with a row for each sample, or for each sample of each sensor."""
    if tidy := _tidy_columns(layout.header):
        return _as_ours(path, _read_tidy(path, layout, *tidy), tidy[2], session)
    described = session.matrix and (session.matrix.columns or session.matrix.per_sensor)
    named = (
        None
        if described and session.files
        else find_columns(path, [*map(from_cell, layout.header)])
    )
    columns = named or _described(path, layout.n_columns, session)
    wanted = sorted({*(i for found in columns.sensors.values() for i in found.values())})
    wanted += (clocks := [] if columns.time is None else [columns.time])
    read = dict(zip(wanted, read_columns(path, layout, wanted, clocks=clocks)[0], strict=True))
    filled = np.zeros(len(read[wanted[0]]), bool)
    for values in reversed(read.values()):
        if (filled := filled | ~np.isnan(values)).all():
            break
    if columns.time is None:  # Only rows above and below the numbers are not samples.
        filled = np.maximum.accumulate(filled) & np.maximum.accumulate(filled[::-1])[::-1]
        times = None
    else:
        check_times(path, layout, columns.time, read[columns.time], filled)
        times = read[columns.time][filled]
    stored = _gather(
        path,
        "table",
        columns,
        lambda which: stack([read[i] for i in which], filled),
        times,
        session,
    )
    return _as_ours(path, stored, columns.axes, session) if named and times is not None else stored


def _from_array(path: Path, values: Array, session: Session, name: str) -> Stored:
    if values.ndim == 3 and values.shape[2] in (2, 3) and not session.matrix:
        with np.errstate(over="ignore"):
            return Stored(name, mask_partial(values.astype(np.float32, "C")), None, None, None)
    if values.ndim not in (2, 3) or not values.size:
        raise InputError(f"{path} holds an array of shape {values.shape}. Save (time, column).")
    values = values.reshape(len(values), -1)
    columns = _described(path, values.shape[1], session)

    def take(which: list[int]) -> Array:
        taken = np.empty((len(values), len(which)), np.float32)
        with np.errstate(all="ignore"):
            for first in range(0, len(values), 1024):
                taken[first : first + 1024] = values[first : first + 1024].take(which, axis=1)
        return taken

    times = None if columns.time is None else values[:, columns.time]
    return _gather(path, name, columns, take, times, session)


def _gather(
    path: Path, name: str, columns: Columns, take: _Take, times: Array | None, session: Session
) -> Stored:
    stored = columns.gather(name, take)
    if session.matrix and (code := session.matrix.missing) is not None:
        is_code = stored.positions == np.float32(code)
        # A true position may be zero on one axis.
        stored.positions[is_code.any(axis=2) if code else is_code.all(axis=2)] = np.nan
    return stored if times is None else find_grid(path, times * columns.seconds).apply(stored)


def _described(path: Path, n_columns: int, session: Session) -> Columns:
    matrix = session.matrix or Matrix()
    names = list(matrix.columns)
    if not (names or matrix.per_sensor):
        raise InputError(
            f"{path} has {n_columns} columns, and no names like tongue_tip_x that say what they "
            f"hold. Describe them in a {FILE_NAME} beside it, for example: [matrix] per_sensor = "
            '["x", "y", "z"]; [ema] rate = 200; unit = "mm"; axes = ["front", "left", "up"]'
        )
    n_sensors = max(0, n_columns - len(names)) // max(len(matrix.per_sensor), 1)
    if n_sensors <= MAX_SENSORS:
        names += [f"ch{i + 1}_{part}" for i in range(n_sensors) for part in matrix.per_sensor]
    if len(names) != n_columns or not (columns := find_columns(path, names)):
        raise InputError(
            f"{path} has {n_columns} columns, which [matrix] in {session.path} does not fit. Name "
            'each, with positions called "x", "y" and "z", and check that each row is a sample.'
        )
    return columns


def _as_ours(path: Path, stored: Stored, letters: tuple[str, ...], session: Session) -> Stored:
    """A table with artic's own column names is in mm and on our axes, unless said otherwise."""
    if not (axes := stored.axes or _OUR_AXES.get(letters)):
        return stored
    stored = replace(stored, unit=stored.unit or "mm", axes=axes)
    if session.files or session.axes == DEVICE:
        return stored
    if (session.unit or stored.unit, session.axes or axes) != (stored.unit, axes):
        raise InputError(
            f"{path} is headed like artic's tables, which are in mm with x front and z up, but "
            f"[ema] in {session.path} says otherwise. Add which files that section is about, "
            f'such as files = "*{path.suffix}" if it is about this one.'
        )
    return replace(stored, is_ours=True)


def _tidy_columns(header: Sequence[str]) -> tuple[int, int, tuple[str, ...], list[int]] | None:
    """Return the columns of time and sensor, the axes' letters, and their columns."""
    names = [split_unit(name)[0].casefold() for name in header]
    times = [index for index, name in enumerate(header) if seconds_in(name)]
    letters = tuple(letter for letter in "xyz" if letter in names)
    if not times or "sensor" not in names or len(letters) < 2:
        return None
    return times[0], names.index("sensor"), letters, [names.index(letter) for letter in letters]


def _read_tidy(
    path: Path, layout: Layout, time: int, sensor: int, letters: tuple[str, ...], axes: list[int]
) -> Stored:
    import pandas as pd

    (times, *columns), (sensors,) = read_columns(
        path, layout, [time, *axes], [sensor], clocks=[time]
    )
    check_times(path, layout, time, times, keep := (sensors.codes >= 0) | ~np.isnan(columns[0]))
    if (sensors.codes[keep] < 0).any():
        raise InputError(f"{path} has values in a row that names no sensor. Correct the row.")
    spellings, names = pd.factorize(
        np.array([" ".join(n.split()) for n in sensors.categories], object)
    )
    which, order = pd.factorize(spellings[sensors.codes[keep]])
    when, instants = pd.factorize(times[keep])
    n_cells = len(instants) * len(order)
    if n_cells > 16 * len(when) or np.bincount(when * len(order) + which, minlength=1).max() > 1:
        raise InputError(
            f"{path} does not have one row for each time and sensor. Keep one sweep in a file."
        )
    positions = np.full((len(instants), len(order), len(axes)), np.nan, np.float32)
    positions[when, which] = stack(columns, keep)
    named = find_columns(path, [f"s_{layout.header[index]}" for index in axes])
    stored = Stored(
        "tidy table",
        mask_partial(positions),
        None,
        named.unit if named else None,
        None,
        sensors=tuple(from_cell(name) for name in names[order]),
    )
    return find_grid(path, instants * (seconds_in(layout.header[time]) or 1.0)).apply(stored)
