"""HTK parameter files: a 12-byte header, then big-endian frames."""

import struct
from pathlib import Path

import numpy as np

from artic.core.errors import InputError
from artic.core.files import PathLike, read_bytes, write_bytes
from artic.core.frames import Frames

_HEADER = struct.Struct(">iihH")
_TICKS = 10_000_000
_USER = 9
_REAL_KINDS = (1, 2, 3, 4, 6, 7, 8, _USER, 11)
_COMPRESSED, _CHECKSUM = 0o2000, 0o10000


def is_htk(path: Path) -> bool:
    """Tell whether a file's first bytes are an HTK header that fits its size."""
    n_frames, period, n_bytes, kind = _HEADER.unpack(read_bytes(path, 12).ljust(12, b"\0"))
    rest = path.stat().st_size - _HEADER.size - n_frames * n_bytes
    whole = n_bytes % (2 if kind & _COMPRESSED else 4) == 0
    fits = rest == 0 or (rest == 2 and kind & _CHECKSUM)
    return bool(
        min(n_frames, period, n_bytes) > 0 and whole and fits and kind & 0o77 in _REAL_KINDS
    )


def read_htk(path: Path) -> Frames:
    """Read plain or compressed parameters."""
    if not is_htk(path):
        raise InputError(f"{path} is truncated or is no HTK parameter file. Write it again.")
    data = read_bytes(path)
    n_frames, period, n_bytes, kind = _HEADER.unpack_from(data)
    if not kind & _COMPRESSED:
        values = np.frombuffer(data, ">f4", n_frames * n_bytes // 4, _HEADER.size)
        return Frames(values.astype(np.float32).reshape(n_frames, -1), period / _TICKS)
    if n_frames <= 4:  # The scales and offsets count as four frames.
        raise InputError(f"{path} is a compressed HTK file without frames. Write it again.")
    scale, offset = np.frombuffer(data, ">f4", n_bytes, _HEADER.size).reshape(2, -1)
    codes = np.frombuffer(data, ">i2", (n_frames - 4) * len(scale), _HEADER.size + 4 * n_bytes)
    with np.errstate(all="ignore"):
        values = (codes.reshape(-1, len(scale)) + offset) / scale
    return Frames(values.astype(np.float32), period / _TICKS)


def write_htk(path: PathLike, frames: Frames) -> None:
    """Write frames as the parameter kind USER, which makes no claim about their columns."""
    n_frames, n_dims = frames.values.shape
    if not 0 < n_dims < 2**13:
        raise InputError(f"{path}: an HTK frame holds 1 to 8191 values; got {n_dims}.")
    header = _HEADER.pack(n_frames, round(frames.step * _TICKS), 4 * n_dims, _USER)
    write_bytes(Path(path), header + frames.values.astype(">f4").tobytes())
