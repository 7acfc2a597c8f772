"""Outlines of the palate or the pharynx. A traced palate is an ordinary recording."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import OUTPUT_MARKER, PathLike, write_text
from artic.core.recording import MIDSAGITTAL
from artic.ema_io import matlab, ssff
from artic.ema_io.articulation import read_recording
from artic.ema_io.columns import split_unit
from artic.ema_io.identify import identify
from artic.ema_io.number_tables import Layout, find_layout, read_columns, stack
from artic.ema_io.session import FILE_NAME, PalateTrace, find_session
from artic.ema_io.session_files import DIRECTIONS, MM_PER_UNIT
from artic.ema_io.stored import reorient
from artic.ema_io.tables import format_table

_NAME = re.compile(r"palate\.csv|(.+_)?pal\.dat", re.IGNORECASE)
_MOCHA_NAME = re.compile(r"[fm][a-z]{3}\d_pal", re.IGNORECASE)
_LEVELS_SEARCHED = 3
_MAX_MM = 500


def find_palate(path: PathLike) -> Path | None:
    """Return the palate that goes with a sweep, or with the sweeps in a folder.

    It is the ``file`` under [palate] in ``session.toml``. Otherwise it is ``palate.csv``,
    ``PAL.DAT`` or ``<speaker>_pal.dat`` in that folder or up to two folders above.
    """
    path = Path(path).absolute()
    folder = path if path.is_dir() else path.parent
    if named := find_session(folder).locate_palate(path):
        return named
    for parent in islice([folder, *folder.parents], _LEVELS_SEARCHED):
        found = sorted(file for file in parent.glob("*[pP][aA][lL]*") if _NAME.fullmatch(file.name))
        if len(own := [file for file in found if not _is_anothers(file, path)]) == 1:
            return own[0]
        if found or (parent / OUTPUT_MARKER).exists():
            break
    return None


def is_outline(path: PathLike) -> bool:
    """Tell whether a file holds a finished curve, and not a sweep in which a sensor draws one."""
    path = Path(path)
    if (kind := identify(path)) in ("mview", "matlab"):
        return "pal" in matlab.read_variables(path)
    return kind == "table" and _is_outline(find_layout(path))


def read_outline(path: PathLike) -> Array:
    """Read the points of a palate or pharynx.

    Parameters
    ----------
    path
        Two columns headed like ``front,up``, a microbeam or MOCHA ``.dat`` file, a ``.mat`` file
        with the variable ``pal``, or an SSFF palate trace, whose points come as they were drawn.
        Other columns need ``unit`` and ``axes`` under [palate] in ``session.toml``.

    Returns
    -------
    Array
        (n, 2) front and up, in mm.
    """
    path = Path(path)
    kind = identify(path)
    stated = find_session(path.parent).palate or PalateTrace()
    if kind == "ssff" and ssff.holds(path) == "palate":
        points = read_recording(path).midsagittal()[:, 0]
    elif kind in ("mview", "matlab"):
        found = matlab.read_variables(path).get("pal")
        points = found.copy() if isinstance(found, np.ndarray) else np.empty(0)
        if points.ndim != 2 or points.shape[1] not in (2, 3) or points.dtype.kind not in "fiu":
            raise InputError(f"{path} has no variable pal with 2 or 3 columns. Name the palate.")
        if points.shape[1] == 3 and len(stated.axes or "xyz") == 3:
            points = _convert(path, points, stated, "mm", ("front", "left", "up"))
        else:
            points = _convert(path, points, stated, "mm", MIDSAGITTAL)
    elif _is_outline(layout := find_layout(path)):
        assert layout
        named = [
            i
            for i, name in enumerate(layout.header)
            if split_unit(name.casefold())[0] in DIRECTIONS
        ]
        columns = named if len(named) in (2, 3) else list(range(layout.n_columns))
        points = stack(read_columns(path, layout, columns)[0])
        layout = replace(
            layout, header=tuple(layout.header[i] for i in columns if i < len(layout.header))
        )
        unit, axes = _frame_of(path, layout, points)
        points = _convert(
            path, points, PalateTrace() if layout.header and axes else stated, unit, axes
        )
    else:
        raise InputError(f"{path} is no outline. Save one as two columns headed front,up, in mm.")
    points = points[np.isfinite(points).all(axis=1)].astype(float)
    if len(points) < 2 or np.abs(points).max() > _MAX_MM:
        raise InputError(
            f"{path} needs at least two points, all within {_MAX_MM} mm of the origin. "
            f"Check its unit, which goes under [palate] in {FILE_NAME}."
        )
    return points


def write_outline(path: PathLike, points: ArrayLike) -> None:
    """Write (n, 2) front and up, in mm, as CSV."""
    write_text(Path(path), format_outline(points))


def format_outline(points: ArrayLike) -> str:
    """Return what `write_outline` writes."""
    return format_table(MIDSAGITTAL, np.asarray(points, float).round(4).tolist())


def _is_anothers(palate: Path, sweep: Path) -> bool:
    """Where speakers share a folder, each file's name starts with its speaker's."""
    owner, speaker = (path.name.casefold().partition("_") for path in (palate, sweep))
    both_named = bool(owner[1] and speaker[1]) and len(owner[0]) == len(speaker[0])
    return both_named and owner[0] != speaker[0]


def _is_outline(layout: Layout | None) -> bool:
    return layout is not None and layout.n_columns in (2, 3)


def _frame_of(
    path: Path, layout: Layout, points: Array
) -> tuple[str | None, tuple[str, ...] | None]:
    """Return the unit and the axes, where the header or the corpus's habit gives them."""
    if layout.header:
        names, units = zip(*(split_unit(name.casefold()) for name in layout.header), strict=True)
        unit = units[0] or "mm"
        if set(names) <= DIRECTIONS.keys() and unit in MM_PER_UNIT:
            return unit, names
        if names in (("x", "z"), ("x", "y", "z")) and unit in MM_PER_UNIT:
            return unit, MIDSAGITTAL if len(names) == 2 else ("front", "left", "up")
    if points.shape[1] == 2 and (finite := points[np.isfinite(points)]).size:
        if np.abs(finite).max() > 10_000 and not (finite % 1).any():
            return "um", MIDSAGITTAL
        if _MOCHA_NAME.match(path.name):
            return "mm", ("back", "up")
    return None, None


def _convert(
    path: Path, points: Array, stated: PalateTrace, unit: str | None, axes: tuple[str, ...] | None
) -> Array:
    unit, axes = stated.unit or unit, stated.axes or axes
    wanted = sorted(MIDSAGITTAL if points.shape[1] == 2 else ("front", "left", "up"))
    if not (unit and axes and sorted(DIRECTIONS[axis][0] for axis in axes) == wanted):
        raise InputError(
            f"{path} does not state its unit and the direction of each column. Head the columns "
            f'like front,up, or say under [palate] in {FILE_NAME}: unit = "mm"; '
            'axes = ["back", "up"]'
        )
    return reorient(points, axes, MM_PER_UNIT[unit])[:, [0, -1]]
