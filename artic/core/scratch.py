"""What a long job has finished so far, kept on disk so that it resumes after a stop.

Each result is a file named by a digest of all that it was computed from, and so is never stale.
"""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

import artic


def digest_of(*parts: object) -> str:
    """Return a digest of arrays, of other values by their ``repr``, and of artic's release."""
    digest = hashlib.sha256(artic.__version__.encode())
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(f"{part!r}\0".encode(errors="backslashreplace"))
    return digest.hexdigest()[:32]


@contextmanager
def scratch_in(folder: Path | None, suffix: str) -> Iterator[Path | None]:
    """Yield a folder for files that end in ``suffix``, and clear them after success."""
    if folder and any(folder.glob(f"*{suffix}")):
        logging.getLogger("artic").info("Resuming from %s, as far as the job is the same.", folder)
    yield folder
    if folder:
        for path in folder.glob(f"*{suffix}"):
            path.unlink()
        with suppress(OSError):
            folder.rmdir()
