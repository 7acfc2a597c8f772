"""Edinburgh Speech Tools tracks, the format of MOCHA-TIMIT and mngu0."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.errors import InputError
from artic.core.files import MAX_BYTES, read_bytes, read_text, write_bytes
from artic.core.recording import Recording
from artic.ema_io.stored import Stored

MAGIC = b"EST_File Track"
MOCHA_SENSORS = ("ui", "li", "ul", "ll", "tt", "tb", "td", "v", "unnamed", "bn")
_MOCHA_CHANNELS = tuple(
    f"{sensor}_{axis}"
    for group in (MOCHA_SENSORS[:5], MOCHA_SENSORS[5:])
    for axis in "xy"
    for sensor in group
)
_HEADER_END = re.compile(rb"EST_Header_End[ \t]*(\r\n|\n|\r)")


@dataclass(frozen=True, eq=False)
class Track(ReadOnlyArrays):
    """Any EST track: (time,) ``times`` in seconds and (time, channel) ``values``, NaN in breaks."""

    times: Array
    values: Array
    channels: tuple[str, ...]


def read_track(path: Path) -> Track:
    """Read a binary or ASCII EST track, whatever its channels hold."""
    data = read_bytes(path)
    end = _HEADER_END.search(data, 0, 2**20)
    try:
        if end is None or not data.startswith(MAGIC):
            raise ValueError
        lines = [line.split(None, 1) for line in data[: end.start()].decode("latin-1").splitlines()]
        header = {words[0]: words[-1].strip() for words in lines if words}
        n_frames, n_channels = int(header["NumFrames"]), int(header["NumChannels"])
        if n_frames < 0 or not 0 <= n_channels <= 100_000:
            raise ValueError
    except (KeyError, ValueError):
        raise InputError(
            f"{path} has a damaged or cut-off EST header. Copy it again from its source."
        ) from None
    if header.get("DataType", "ascii").startswith("ascii"):
        numbers = _parse_numbers(path, data[end.end() :].decode("latin-1")).ravel()
    else:
        order = "<" if header.get("ByteOrder", "01") == "01" else ">"
        numbers = np.frombuffer(data, f"{order}f4", (len(data) - end.end()) // 4, end.end())
    has_flags = "BreaksPresent" in header
    if header.get("BreaksPresent") == "false" and len(numbers) == n_frames * (1 + n_channels):
        has_flags = False
    width = 1 + has_flags + n_channels
    if len(numbers) != n_frames * width:
        raise InputError(
            f"{path} is truncated or damaged: its header promises {n_frames} frames, and it "
            f"holds {len(numbers) / width:.6g}. Copy it again from its source."
        )
    channels = tuple(
        header.get(f"Channel_{index}", f"ch{index + 1}") for index in range(n_channels)
    )
    return _as_track(numbers.reshape(n_frames, width), has_flags, channels)


def read_est(path: Path) -> Stored:
    """Read an EST track of sensor positions, with channels named like ``tt_x`` or ``T1_px``."""
    return _positions(path, read_track(path), "EST track")


def read_mocha_text(path: Path) -> Stored:
    """Read a MOCHA file that was converted to 22 columns of text without a header."""
    rows = _parse_numbers(path, read_text(path, limit=MAX_BYTES))
    if rows.shape[1] != 2 + len(_MOCHA_CHANNELS) or not np.isin(rows[:, 1], (0, 1)).all():
        raise InputError(
            f"{path} is neither an EST track nor MOCHA's 22 columns (time, flag, 20 channels). "
            "Use the file as the corpus distributes it."
        )
    return _positions(path, _as_track(rows, True, _MOCHA_CHANNELS), "MOCHA text")


def write_mocha(path: Path, recording: Recording) -> None:
    """Write sensors named as in `MOCHA_SENSORS` in MOCHA's binary layout, units and axes."""
    stored = recording.select(MOCHA_SENSORS).midsagittal() * np.array([-100.0, 100.0])
    values = stored.reshape(-1, 2, 5, 2).transpose(0, 1, 3, 2).reshape(len(stored), -1)
    valid = ~np.isnan(values).any(axis=1)
    rows = np.column_stack([recording.times, valid, np.nan_to_num(values, nan=-1)])
    names = ["****" if name.startswith("unnamed") else name for name in _MOCHA_CHANNELS]
    header = [
        MAGIC.decode(),
        "DataType binary",
        "ByteOrder 01",
        f"NumFrames {len(rows)}",
        f"NumChannels {len(names)}",
        "EqualSpace 1",
        "BreaksPresent true",
        *(f"Channel_{index} {name}" for index, name in enumerate(names)),
        "EST_Header_End\n",
    ]
    write_bytes(path, "\n".join(header).encode() + rows.astype("<f4").tobytes())


def _parse_numbers(path: Path, text: str) -> Array:
    try:
        if not text.strip():
            raise ValueError("it has no rows")
        return np.loadtxt(io.StringIO(text, newline=None), ndmin=2)
    except ValueError as error:
        raise InputError(
            f"{path} is truncated or is not a table of numbers ({str(error).split(';')[0]}). "
            "Copy it again from its source."
        ) from None


def _as_track(rows: Array, has_flags: bool, channels: tuple[str, ...]) -> Track:
    values = rows[:, 1 + has_flags :].astype(np.float32)
    if has_flags:
        values[rows[:, 1] == 0] = np.nan
    return Track(rows[:, 0].astype(float), values, channels)


def _positions(path: Path, track: Track, name: str) -> Stored:
    channels = list(track.channels)
    if channels.count("****") == 2:
        channels[channels.index("****")] = "unnamed_x"
        channels[channels.index("****")] = "unnamed_y"
    columns: dict[str, dict[str, int]] = {}
    for index, channel in enumerate(channels):
        if match := re.fullmatch(r"(.+)_p?([xyz])", channel, re.IGNORECASE):
            columns.setdefault(match[1], {})[match[2].lower()] = index
    axes = sorted({axis for found in columns.values() for axis in found})
    if len(axes) < 2 or any(len(found) < len(axes) for found in columns.values()):
        raise InputError(
            f"{path} is an EST track without sensor positions, which need channels named like "
            "tt_x and tt_y. Read other tracks with artic.read_track."
        )
    positions = track.values[:, [[found[axis] for axis in axes] for found in columns.values()]]
    positions[~np.isfinite(positions).all(axis=2)] = np.nan
    unit: str | None = None
    directions: tuple[str, ...] | None = None
    if axes == ["x", "y"] and {"ui", "li", "ul", "ll", "tt", "tb", "td"} <= columns.keys():
        unit, directions = "0.01 mm", ("back", "up")
    elif {"T1_px", "T2_py", "T3_pz", "upperlip_px"} <= set(channels):
        unit, directions = "cm", ("left", "back", "up")
    rate = _rate(path, track.times)
    return Stored(
        name, positions, rate, unit, directions, sensors=tuple(columns), start=float(track.times[0])
    )


def _rate(path: Path, times: Array) -> float:
    """Return the rate of evenly spaced times that were rounded to float32."""
    if len(times) > 1 and np.isfinite(times).all() and times[-1] > times[0]:
        rate = float((len(times) - 1) / (times[-1] - times[0]))
        if np.abs((times - times[0]) * rate - np.arange(len(times))).max() < 0.45:
            return float(round(rate)) if abs(round(rate) / rate - 1) < 2e-5 else rate
    raise InputError(
        f"{path} has fewer than two samples, or samples that are unevenly spaced in time. "
        "Resample it, for example with ch_track -S."
    )
