"""A recording as a table: CSV files and pandas data frames, wide or tidy."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.errors import InputError
from artic.core.files import PathLike, atomic
from artic.core.labels import Labels, Tier
from artic.core.recording import ANATOMICAL, LETTERS, MIDSAGITTAL, Recording
from artic.core.skips import name_some
from artic.ema_io.columns import find_columns
from artic.ema_io.sampling import find_grid
from artic.ema_io.stored import mask_partial
from artic.ema_io.tables import as_cell

_BLOCK = 1024
_TIME, _VALUE = "%.6f", ",%.5f"
_GAP = "\0"


def write_csv(path: PathLike, recording: Recording, *, tidy: bool = False) -> None:
    """Write ``time`` in seconds and ``<sensor>_x``, ``_y``, ``_z`` in mm, empty where missing.

    x is front, y left and z up; midsagittal data has no y. A ``tidy`` table has the columns
    ``time``, ``sensor``, ``x``, ``y``, ``z`` and a row for each sample of each sensor.
    """
    letters = [LETTERS[axis] for axis in recording.axes]
    header = ["time", "sensor", *letters] if tidy else ["time", *recording.columns]
    with atomic(Path(path)) as temporary, temporary.open("wb") as file:
        file.write(f"{_cells(header)}\n".encode(errors="replace"))
        file.writelines(tidy_rows(recording) if tidy else _wide_rows(recording))


def tidy_rows(recording: Recording, lead: Sequence[str] = ()) -> Iterator[bytes]:
    """Yield blocks of a tidy table's rows. Rows with ``lead`` cells in front always have a y."""
    values = _VALUE * len(recording.axes)
    if lead and recording.axes == MIDSAGITTAL:
        values = f"{_VALUE},{_VALUE}"
    front = _literal(f"{_cells(lead)},") if lead else ""
    form = "".join(f"{front}{_TIME},{_literal(_cells([s]))}{values}\n" for s in recording.sensors)
    times = recording.times
    for first in range(0, recording.n_samples, _BLOCK):
        positions = recording.positions[first : first + _BLOCK]
        when = np.broadcast_to(times[first : first + _BLOCK, None, None], (*positions.shape[:2], 1))
        yield _format(form, np.concatenate([when, positions], axis=2))


def to_pandas(source: Recording | Labels | Mapping[str, Tier], *, tidy: bool = False) -> Any:
    """Return a recording as a data frame with the columns of `write_csv`, or labels as one.

    Labels get the columns ``tier``, ``start``, ``end`` and ``label``; a point ends as it starts.
    """
    import pandas as pd

    if not isinstance(source, Recording):
        labels = source if isinstance(source, Labels) else Labels(source)
        return pd.DataFrame(labels.rows(), columns=["tier", "start", "end", "label"])
    n_samples, n_sensors, n_axes = source.positions.shape
    if tidy:
        frame = pd.DataFrame(
            source.positions.reshape(-1, n_axes),
            columns=[LETTERS[a] for a in source.axes],
            copy=True,
        )
        codes = np.tile(np.arange(n_sensors), n_samples)
        frame.insert(0, "sensor", pd.Categorical.from_codes(codes, source.sensors))
    else:
        values = source.positions.reshape(n_samples, -1)
        frame = pd.DataFrame(values, columns=source.columns, copy=True)
    frame.insert(0, "time", np.repeat(source.times, n_sensors if tidy else 1))
    frame.attrs["anatomical"] = source.anatomical
    return frame


def from_pandas(frame: Any) -> Recording:
    """Return a data frame with the columns of `to_pandas`, wide or tidy, as a recording."""
    name = Path("The data frame")
    anatomical = frame.attrs.get("anatomical", True)
    frame = frame.reset_index() if frame.index.name == "time" else frame
    if {"time", "sensor"} <= set(frame.columns):
        if frame.duplicated(["time", "sensor"]).any():
            raise InputError(f"{name} has two rows for one time and sensor. Pass one sweep.")
        sensors, letters = frame["sensor"].unique(), [a for a in "xyz" if a in frame]
        wide = frame.pivot(index="time", columns="sensor", values=letters)
        wide = wide[[(letter, sensor) for sensor in sensors for letter in letters]]
        frame = wide.set_axis([f"{s}_{a}" for a, s in wide.columns], axis=1).reset_index()
    columns = find_columns(name, names := list(map(str, frame.columns)))
    if not columns or columns.time is None or columns.axes not in (("x", "y", "z"), ("x", "z")):
        raise InputError(
            f"{name} needs the columns time, and like tt_x, tt_y and tt_z (or tt_x and tt_z); "
            f"got {name_some(names)}."
        )
    grid = find_grid(name, frame.iloc[:, columns.time].to_numpy(float) * columns.seconds)
    values = np.array(
        frame.iloc[:, columns.indices(columns.axes)].to_numpy(np.float32, na_value=np.nan),
        order="C",
    )
    return Recording(
        grid.spread(mask_partial(values.reshape(len(values), -1, len(columns.axes)))),
        grid.rate,
        tuple(columns.sensors),
        ANATOMICAL if len(columns.axes) == 3 else MIDSAGITTAL,
        start=grid.start,
        history=("taken from a data frame", *grid.history()),
        anatomical=anatomical,
    )


def _wide_rows(recording: Recording) -> Iterator[bytes]:
    form = f"{_TIME}{_VALUE * len(recording.columns)}\n"
    times, values = recording.times, recording.positions.reshape(recording.n_samples, -1)
    for first in range(0, recording.n_samples, _BLOCK):
        rows = slice(first, first + _BLOCK)
        yield _format(form, np.column_stack([times[rows], values[rows]]))


def _format(form: str, block: Any) -> bytes:
    text = (form * len(block)) % tuple(block.ravel().tolist())
    return text.replace(",nan", ",").replace(_GAP, "").encode(errors="replace")


def _literal(text: str) -> str:
    """Shield text from the formatting, and from the removal of NaN."""
    return text.replace("%", "%%").replace("nan", f"n{_GAP}an")


def _cells(texts: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(as_cell, texts))
    return line.getvalue().removesuffix("\r\n")
