"""Binary records, read a block at a time so that each block is worked on in the cache."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError

_BLOCK_BYTES = 2**19


def read_blocks(
    path: Path, offset: int, n_records: int, record: np.dtype[np.generic]
) -> Iterator[tuple[slice, Array]]:
    """Yield which records a block holds, and the block. Its memory is used again."""
    size = max(1, _BLOCK_BYTES // record.itemsize)
    buffer = np.empty(min(size, n_records), record)
    with path.open("rb", buffering=0) as file:
        file.seek(offset)
        for first in range(0, n_records, size):
            block = buffer[: n_records - first]
            if file.readinto(block.reshape(-1).view(np.uint8).data) != block.nbytes:
                raise InputError(f"{path} changed while it was read. Try again once it is whole.")
            yield slice(first, first + len(block)), block


def count_records(path: Path, offset: int, record_bytes: int, what: str) -> int:
    """Return how many whole records follow a header. A part of one is an error."""
    n_records, rest = divmod(path.stat().st_size - offset, record_bytes)
    if rest or n_records < 1:
        raise InputError(
            f"{path} is truncated or is no {what}: a sample takes {record_bytes} bytes, and it "
            f"holds {max(n_records, 0)} samples and {rest} bytes. Copy it again from its source."
        )
    return n_records
