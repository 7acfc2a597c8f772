"""SSFF, the track format of EMU."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import PathLike, read_bytes, write_bytes
from artic.core.recording import ANATOMICAL, Recording
from artic.core.track import Track
from artic.ema_io.columns import Columns, find_columns, name_for_track
from artic.ema_io.records import count_records, read_blocks
from artic.ema_io.session_files import DEVICE
from artic.ema_io.stored import Stored

MAGIC = b"SSFF -- (c) SHLRC"
_END = "-" * 17
_TYPES = {"DOUBLE": "f8", "FLOAT": "f4", "LONG": "i4", "SHORT": "i2", "BYTE": "u1", "CHAR": "i1"}
_MUNICH = ("left", "back", "up")
_OUR_DEVICE = "_device"


class Header(NamedTuple):
    """What a file's header says. A column of several values gives ``channels`` like fm1, fm2."""

    size: int
    rate: float
    start: float
    channels: tuple[str, ...]
    record: np.dtype[np.void]
    n_frames: int


def read_header(path: Path) -> Header:
    """Read the header, and count the frames."""
    data = read_bytes(path, 2**16)
    try:
        if not (end := re.search(_END.encode() + rb"\r?\n", data)):
            raise ValueError
        lines = [line.split() for line in data[: end.start()].decode(errors="replace").split("\n")]
        facts = {words[0]: words[1] for words in lines if len(words) > 1}
        order = {"IBM-PC": "<", "SPARC": ">"}[facts["Machine"]]
        rate, start = float(facts["Record_Freq"]), float(facts.get("Start_Time", 0))
        columns = [
            (words[1], words[2], int(words[3])) for words in lines if words[:1] == ["Column"]
        ]
        counts = [count for *_, count in columns]
        if not (1e-3 < rate < 1e7 and abs(start) < 1e9 and 0 < min(counts) <= sum(counts) < 20_000):
            raise ValueError
        types = [order + _TYPES[kind] for _, kind, count in columns for _ in range(count)]
    except (KeyError, ValueError, IndexError):
        raise InputError(
            f"{path} has a damaged or cut-off SSFF header. Copy it again from its source."
        ) from None
    record = np.dtype([(str(index), kind) for index, kind in enumerate(types)])
    channels = tuple(
        name + str(index + 1) * (count > 1) for name, _, count in columns for index in range(count)
    )
    n_frames = count_records(path, end.end(), record.itemsize, "SSFF file")
    return Header(end.end(), rate, start, channels, record, n_frames)


def read_track(path: Path) -> Track:
    """Read an SSFF file, whatever its columns hold."""
    header = read_header(path)
    values = _take(path, header, range(len(header.channels)), np.float64)
    return Track(header.start + np.arange(header.n_frames) / header.rate, values, header.channels)


def holds(path: Path) -> str:
    """Return what a file holds: "palate", "sensors" or "other"."""
    if not (columns := find_columns(path, read_header(path).channels)):
        return "other"
    return (
        "palate" if [s.casefold() for s in columns.sensors] in (["pal"], ["palate"]) else "sensors"
    )


def is_ours(path: Path) -> bool:
    """Tell whether the columns are named as `write_ssff` names them."""
    return read_header(path).channels[0].endswith(("_front", f"{_OUR_DEVICE}_x"))


def read_ssff(path: Path) -> Stored:
    """Read sensor positions. The only sensor of a file is named by the file's extension."""
    header = read_header(path)
    if not (columns := find_columns(path, header.channels)):
        raise InputError(
            f"{path} is an SSFF file without sensor positions, which need columns named like "
            "tt_posx and tt_posy. Read other tracks with artic.read_track."
        )
    stored = columns.gather("SSFF", lambda channels: _take(path, header, channels, np.float32))
    stored = replace(stored, rate=header.rate, start=header.start, unit=stored.unit or "mm")
    if is_ours(path):
        sensors = [
            name if stored.axes else name.removesuffix(_OUR_DEVICE) for name in columns.sensors
        ]
        return replace(stored, sensors=tuple(sensors), axes=stored.axes or DEVICE, is_ours=True)
    if len(columns.sensors) == 1:
        named = path.suffix.casefold() not in ("", ".ssff")
        stored = replace(
            stored, sensors=(path.suffix[1:],) if named else stored.sensors, is_part=True
        )
    return replace(stored, axes=_axes(header, columns))


def write_ssff(path: PathLike, recording: Recording) -> None:
    """Write every sensor into one file, in mm, in columns like ``tongue_tip_front``."""
    axes = recording.axes if recording.anatomical else [f"{_OUR_DEVICE[1:]}_{a}" for a in DEVICE]
    header = [
        MAGIC.decode(),
        "Machine IBM-PC",
        f"Record_Freq {float(recording.rate)!r}",
        f"Start_Time {recording.start:.9f}",
        # Doubles, because the Edinburgh Speech Tools read no floats.
        *(
            f"Column {name_for_track(s)}_{axis} DOUBLE 1"
            for s in recording.sensors
            for axis in axes
        ),
        f"{_END}\n",
    ]
    write_bytes(
        Path(path), "\n".join(header).encode() + recording.positions.astype("<f8").tobytes()
    )


def _axes(header: Header, columns: Columns) -> tuple[str, ...] | None:
    """Return the frame of the tools that are known to write such names."""
    if len(columns.axes) < 3:
        return None
    name = header.channels[columns.indices(columns.axes)[0]]
    if name.endswith("_posx") or name == "palate_x":
        return _MUNICH
    return ANATOMICAL if name.endswith("x_raw") or name == "PALx" else DEVICE


def _take(path: Path, header: Header, channels: Sequence[int], kind: type[np.floating]) -> Array:
    values = np.empty((header.n_frames, len(channels)), kind)
    types = {header.record[index] for index in range(len(header.channels))}
    with np.errstate(all="ignore"):
        for rows, block in read_blocks(path, header.size, header.n_frames, header.record):
            if len(types) == 1:
                values[rows] = (
                    block.view(header.record[0])
                    .reshape(len(block), -1)
                    .take(channels, 1, mode="wrap")
                )
            else:
                values[rows] = np.column_stack([block[str(index)] for index in channels])
    return values
