"""MOCHA's electropalatograms: no header, 200 frames a second, and a byte for each row."""

from pathlib import Path

import numpy as np

from artic.core.errors import InputError
from artic.core.files import read_bytes
from artic.core.track import Track

RATE = 200
_CORNERS = 0b1000_0001  # The front row has six contacts.
# Bytes a frame, the bytes of the rows from front to back, and those that must be zero.
_LAYOUTS = (
    (12, slice(7, None, -1), slice(8, 12)),
    (12, slice(4, 12), slice(0)),
    (8, slice(0, 8), slice(0)),
    (8, slice(7, None, -1), slice(0)),
)


def read_epg(path: Path) -> Track:
    """Read (time, row, column) contacts, True where the tongue touches; row 1 is the front."""
    data = np.frombuffer(read_bytes(path), np.uint8)
    for width, rows, spare in _LAYOUTS:
        if len(data) % width == 0:
            frames = data.reshape(-1, width)
            if not frames[:, spare].any() and not (frames[:, rows][:, 0] & _CORNERS).any():
                contacts = np.unpackbits(frames[:, rows, None], axis=2).view(bool)
                names = tuple(f"row{number}" for number in range(1, 9))
                return Track(np.arange(len(frames)) / RATE, contacts, names)
    raise InputError(
        f"{path} is truncated or is no MOCHA electropalatogram, whose frames take 8 or 12 bytes. "
        "Copy it again from its source."
    )
