"""Arrays that are slow to compute, kept on disk under a digest of everything that made them.

An entry is written atomically and carries a checksum, so it is either right or absent. The cache
is only ever a saving: when it cannot be used, the work is done again.
"""

import hashlib
import io
import logging
import os
import threading
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from artic.core.arrays import Array
from artic.core.errors import ArticError
from artic.core.files import atomic

VERSION = 1
DEFAULT_GB = 10.0
_ENTRY = "[0-9a-f]" * 32 + "*.features"
_SHARE_AFTER_TRIM = 0.9


def make_key(settings: str, values: Array) -> str:
    """Return the name of the entry for some values and the settings that process them."""
    digest = hashlib.sha256(f"{VERSION} {settings} {values.dtype} {values.shape}".encode())
    digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()


class Cache:
    """A folder that only its owner can open. Past ``limit`` bytes, the longest unused go."""

    def __init__(self, folder: Path, limit: float) -> None:
        self.folder, self.limit = folder, limit
        self._lock = threading.Lock()
        self._room = 0.0
        self._is_writable = True

    def read(self, key: str) -> Array | None:
        """Return an entry, unless it is absent or damaged."""
        path = self._path(key)
        try:
            data = path.read_bytes() if self.limit else b""
        except OSError:
            return None
        if len(data) < 8 or data[:4] != _checksum(key, memoryview(data)[4:]):
            return None
        with suppress(OSError):
            os.utime(path)
        return np.load(io.BytesIO(data[4:]), allow_pickle=False)

    def write(self, key: str, values: Array) -> None:
        """Store an entry. A failure is reported once, and ends all further writing."""
        if not self._is_writable or values.nbytes > self.limit * (1 - _SHARE_AFTER_TRIM):
            return
        np.save(buffer := io.BytesIO(), values, allow_pickle=False)
        data = _checksum(key, buffer.getbuffer()) + buffer.getvalue()
        try:
            with self._lock:
                if not self.folder.is_dir():
                    self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                    logging.getLogger("artic").warning(
                        f"Features of the recordings are cached in {self.folder}, which only you "
                        "can read. Set ARTIC_CACHE to move it, or ARTIC_CACHE_GB=0 to keep none."
                    )
                if self._room < len(data):
                    self._room = self._trim(len(data))
                self._room -= len(data)
            with atomic(self._path(key)) as temporary:
                temporary.touch(mode=0o600)
                temporary.write_bytes(data)
        except (OSError, ArticError) as error:
            if self._is_writable:
                self._is_writable = False
                logging.getLogger("artic").warning(
                    f"Features are not being cached. Set ARTIC_CACHE to another folder. ({error})"
                )

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.features"

    def _trim(self, needed: int) -> float:
        """Make room, and return how many bytes may be written before the next count."""
        entries = []
        # The second pattern finds what a killed process left half written.
        for path in (*self.folder.glob(_ENTRY), *self.folder.glob(f".{_ENTRY}")):
            with suppress(FileNotFoundError):  # Another process may be trimming too.
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        total = sum(size for _, size, _ in entries)
        if total + needed > self.limit:
            for _, size, path in sorted(entries):
                if total <= self.limit * _SHARE_AFTER_TRIM:
                    break
                path.unlink(missing_ok=True)
                total -= size
        return min(self.limit - total, self.limit * (1 - _SHARE_AFTER_TRIM))


def open_cache() -> Cache:
    """Return the user's cache, as ``$ARTIC_CACHE`` and ``$ARTIC_CACHE_GB`` set it."""
    text = os.environ.get("ARTIC_CACHE_GB") or str(DEFAULT_GB)
    try:
        limit = float(text) * 1e9
    except ValueError:
        limit = -1
    if not limit >= 0:
        raise ArticError(f"ARTIC_CACHE_GB must be a number like 2.5, or 0 for none; got {text!r}.")
    home = Path(os.environ.get("ARTIC_CACHE") or user_cache_path("artic", appauthor=False))
    return _shared(home.expanduser().absolute() / "features", limit)


_shared = cache(Cache)


def _checksum(key: str, data: memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(key.encode())).to_bytes(4, "little")
