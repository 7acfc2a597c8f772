"""Edinburgh Speech Tools tracks, the format of MOCHA-TIMIT and mngu0."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import PathLike, read_bytes, write_bytes
from artic.core.recording import ANATOMICAL, MIDSAGITTAL, Recording
from artic.core.track import Track
from artic.ema_io.columns import find_columns, name_for_track
from artic.ema_io.number_tables import Layout, read_columns, stack
from artic.ema_io.records import read_blocks
from artic.ema_io.sampling import find_grid
from artic.ema_io.session_files import DEVICE
from artic.ema_io.stored import Stored

MAGIC = b"EST_File Track"
MOCHA_SENSORS = ("ui", "li", "ul", "ll", "tt", "tb", "td", "v", "unnamed", "bn")
OUR_KEY = "ArticVersion"
_MOCHA_CHANNELS = tuple(
    f"{sensor}_{axis}"
    for group in (MOCHA_SENSORS[:5], MOCHA_SENSORS[5:])
    for axis in "xy"
    for sensor in group
)
_HEADER_END = re.compile(rb"EST_Header_End[ \t]*(\r\n|\n|\r)")
_Take = Callable[[list[int]], Array]


class Header(NamedTuple):
    """What a track's header says. ``n_leading`` counts the time and the flag before the values."""

    size: int
    facts: dict[str, str]
    n_frames: int
    channels: tuple[str, ...]
    n_leading: int
    rows: tuple[tuple[str, ...], ...]

    @property
    def is_binary(self) -> bool:
        """Whether the frames are float32 rather than text."""
        return not self.facts.get("DataType", "ascii").startswith("ascii")


def read_header(path: Path) -> Header:
    """Read a track's header, and compare a binary track's size with it."""
    data = read_bytes(path, 2**14)
    if not (end := _HEADER_END.search(data)):
        end = _HEADER_END.search(data := read_bytes(path, 2**20))
    try:
        if end is None or not data.removeprefix(b"\xef\xbb\xbf").startswith(MAGIC):
            raise ValueError
        text = data[: end.start()].decode(errors="replace")
        lines = [line.split(None, 1) for line in text.splitlines()]
        facts = {words[0]: words[-1].strip() for words in lines if words}
        n_frames, n_channels = int(facts["NumFrames"]), int(facts["NumChannels"])
        if n_frames < 0 or not 0 <= n_channels <= 20_000:
            raise ValueError
    except (KeyError, ValueError):
        raise InputError(
            f"{path} has a damaged or cut-off EST header. Copy it again from its source."
        ) from None
    channels = tuple(facts.get(f"Channel_{i}", f"ch{i + 1}") for i in range(n_channels))
    header = Header(end.end(), facts, n_frames, channels, 1 + ("BreaksPresent" in facts), ())
    if header.is_binary:
        n_values = (path.stat().st_size - header.size) // 4
    else:
        first = read_bytes(path, header.size + 2**18)[header.size :].lstrip().split(b"\n")[0]
        header = header._replace(rows=(tuple(first.decode("latin-1").split()),))
        n_values = n_frames * len(header.rows[0])
    if facts.get("BreaksPresent") == "false" and n_values == n_frames * (1 + n_channels):
        header = header._replace(n_leading=1)
    _check_length(path, header, n_values / (header.n_leading + n_channels))
    return header


def read_track(path: Path) -> Track:
    """Read a binary or ASCII EST track, whatever its channels hold."""
    header = read_header(path)
    times, take = _open_frames(path, header)
    values = take(list(range(len(header.channels))))
    return Track(times(), values, header.channels)


def holds_positions(path: Path) -> bool:
    """Tell whether a track's channels are named like positions of sensors."""
    return find_columns(path, read_header(path).channels) is not None


def read_est(path: Path) -> Stored:
    """Read an EST track of sensor positions, with channels named like ``tt_x`` or ``T1_px``."""
    header = read_header(path)
    return _positions(path, header, *_open_frames(path, header), "EST track")


def is_mocha_text(layout: Layout) -> bool:
    """Tell whether a table has MOCHA's 22 columns (time, flag, 20 channels) and no header."""
    flags = all(re.fullmatch(r"[01]([.,]0*)?(e[-+]0+)?", "".join(row[1:2])) for row in layout.rows)
    return not layout.header and layout.n_columns == 2 + len(_MOCHA_CHANNELS) and flags


def read_mocha_text(path: Path, layout: Layout) -> Stored:
    """Read a MOCHA file that was converted to text."""
    header = Header(0, {}, 0, _MOCHA_CHANNELS, 2, layout.rows)
    return _positions(path, header, *_open_text(path, header, layout), "MOCHA text")


def write_est(path: PathLike, recording: Recording) -> None:
    """Write a binary track in mm, with channels named like ``tongue_tip_x`` and NaN for gaps."""
    values = recording.positions.reshape(recording.n_samples, -1)
    facts = {
        OUR_KEY: "1",
        "Unit": "mm",
        "Frame": "anatomical" if recording.anatomical else "device",
    }
    valid = np.asarray(~recording.missing.all(axis=1))
    _write(
        Path(path), recording.times, valid, values, map(name_for_track, recording.columns), facts
    )


def write_mocha(path: Path, recording: Recording) -> None:
    """Write sensors named as in `MOCHA_SENSORS` in MOCHA's binary layout, units and axes."""
    stored = recording.select(MOCHA_SENSORS).midsagittal() * np.array([-100.0, 100.0])
    values = stored.reshape(-1, 2, 5, 2).transpose(0, 1, 3, 2).reshape(len(stored), -1)
    valid = ~np.isnan(values).any(axis=1)
    names = ["****" if name.startswith("unnamed") else name for name in _MOCHA_CHANNELS]
    _write(path, recording.times, valid, np.nan_to_num(values, nan=-1), names, {})


def _write(
    path: Path,
    times: Array,
    valid: Array,
    values: Array,
    names: Iterable[str],
    facts: Mapping[str, str],
) -> None:
    header = [
        MAGIC.decode(),
        "DataType binary",
        "ByteOrder 01",
        f"NumFrames {len(values)}",
        f"NumChannels {values.shape[1]}",
        "EqualSpace 1",
        "BreaksPresent true",
        *(f"{key} {value}" for key, value in facts.items()),
        *(f"Channel_{index} {name}" for index, name in enumerate(names)),
        "EST_Header_End\n",
    ]
    rows = np.concatenate([times[:, None], valid[:, None], values], axis=1, dtype="<f4")
    write_bytes(path, "\n".join(header).encode() + rows.tobytes())


def _check_length(path: Path, header: Header, n_frames: float) -> None:
    if n_frames != header.n_frames:
        raise InputError(
            f"{path} is truncated or damaged: its header promises {header.n_frames} frames, and "
            f"it holds {n_frames:.6g}. Copy it again from its source."
        )


def _open_frames(path: Path, header: Header) -> tuple[Callable[[], Array], _Take]:
    """Return a function for the times, and one for (time, channel) values with NaN in breaks."""
    if not header.is_binary and header.n_frames:
        n_lines = len(read_bytes(path, header.size).splitlines())
        layout = Layout("latin-1", r"\s+", ".", n_lines, (), header.rows)
        read_times, take_text = _open_text(path, header, layout)
        _check_length(path, header, len(read_times()))
        return read_times, take_text
    order = "<" if header.facts.get("ByteOrder", "01") == "01" else ">"
    record = np.dtype((f"{order}f4", (header.n_leading + len(header.channels),)))
    times = np.empty(header.n_frames)

    def take(channels: list[int]) -> Array:
        values = np.empty((header.n_frames, len(channels)), np.float32)
        wanted = np.array(channels, int) + header.n_leading
        with np.errstate(invalid="ignore"):
            for rows, block in read_blocks(path, header.size, header.n_frames, record):
                times[rows] = block[:, 0]
                # With "wrap", numpy neither checks the indices nor buffers the result.
                np.asarray(block, np.float32).take(wanted, 1, values[rows], "wrap")
                if header.n_leading > 1 and not block[:, 1].all():
                    values[rows][block[:, 1] == 0] = np.nan
        return values

    return lambda: times, take  # The times are filled in by the first taking of values.


def _open_text(path: Path, header: Header, layout: Layout) -> tuple[Callable[[], Array], _Take]:
    columns, _ = read_columns(path, layout, range(header.n_leading + len(header.channels)))
    timed = ~np.isnan(columns[0])

    def take(channels: Sequence[int]) -> Array:
        if not channels:
            return np.empty((timed.sum(), 0), np.float32)
        values = stack([columns[header.n_leading + index] for index in channels], timed)
        if header.n_leading > 1:
            values[columns[1][timed] == 0] = np.nan
        return values

    return lambda: columns[0][timed], take


def _positions(
    path: Path, header: Header, times: Callable[[], Array], take: _Take, name: str
) -> Stored:
    channels = list(header.channels)
    if channels.count("****") == 2:
        channels[channels.index("****")] = "unnamed_x"
        channels[channels.index("****")] = "unnamed_y"
    if not (columns := find_columns(path, channels)):
        raise InputError(
            f"{path} is an EST track without sensor positions, which need channels named like "
            "tt_x and tt_y. Read other tracks with artic.read_track."
        )
    stored = columns.gather(name, take)
    mocha, mngu0 = {"ui", "li", "ul", "ll", "tt", "tb", "td"}, {"T1", "T2", "T3", "upperlip"}
    if OUR_KEY in header.facts:
        solid = DEVICE if header.facts.get("Frame") == "device" else ANATOMICAL
        axes = solid if len(columns.axes) == 3 else MIDSAGITTAL
        stored = replace(stored, unit="mm", axes=axes, is_ours=True)
    elif columns.axes == ("x", "y") and mocha <= columns.sensors.keys():
        stored = replace(stored, unit="0.01 mm", axes=("back", "up"))
    elif mngu0 <= columns.sensors.keys() and len(columns.axes) == 3:
        stored = replace(stored, unit="cm", axes=("left", "back", "up"))
    elif mngu0 <= columns.sensors.keys():
        raise InputError(
            f"{path} is mngu0's normalised articulation, which is trimmed and not in mm. "
            "Use the corpus's basic package, or read these values with artic.read_track."
        )
    return find_grid(path, times()).apply(stored)
