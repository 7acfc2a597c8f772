"""Our own recording file: HDF5 that keeps every field of a `Recording` exactly."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.errors import ArticError, InputError
from artic.core.files import PathLike, read_bytes, write_bytes
from artic.core.recording import Recording

MAGIC = b"\x89HDF\r\n\x1a\n"
FORMAT = "artic-recording"
VERSION = 1
_ARRAYS = ("positions", "orientations", "rolls", "fit_error", "filled", "head_error")
_LISTS = ("sensors", "axes", "references", "history")
_MAX_COMPRESSION = 1000


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Open any HDF5 file for reading, and turn its faults into `InputError`."""
    import h5py

    read_bytes(path, 512)
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except ArticError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError) as error:
        raise InputError(
            f"{path} is a truncated or damaged HDF5 file ({error}). Copy it again from its source."
        ) from None


@contextmanager
def create_hdf5(path: Path) -> Iterator[Any]:
    """Yield a new HDF5 file, which is written atomically once the block has succeeded.

    It is built in memory, because the library does not recover from a full disk.
    """
    import h5py

    with h5py.File(buffer := io.BytesIO(), "w") as file:
        yield file
    write_bytes(path, buffer.getvalue())


def read_dataset(path: Path, dataset: Any) -> Any:
    """Return a dataset's values, unless it claims more than its file can hold."""
    if dataset.nbytes > _MAX_COMPRESSION * path.stat().st_size:
        raise ValueError(f"{dataset.name} is larger than the file")
    return dataset[()]


def format_of(path: Path) -> str | None:
    """Return an HDF5 file's root attribute ``format``, such as "artic-recording"."""
    with open_hdf5(path) as file:
        name = file.attrs.get("format")
    return name.decode(errors="replace") if isinstance(name, bytes) else name and str(name)


def read_hdf5(path: Path) -> Recording:
    """Read a file that `write_hdf5` wrote."""
    with open_hdf5(path) as file:
        facts = dict(file.attrs)
        if str(facts.get("format")) != FORMAT:
            raise InputError(f"{path} is HDF5, but no artic recording. Name a recording instead.")
        if facts["version"] > VERSION:
            raise InputError(
                f"{path} has format version {facts['version']}, and this release reads up to "
                f"{VERSION}. Upgrade artic."
            )
        arrays = {name: read_dataset(path, file[name]) for name in _ARRAYS if name in file}
        lists: dict[str, Any] = {name: tuple(map(str, facts[name])) for name in _LISTS}
        try:
            return Recording(
                rate=float(facts["rate"]),
                start=float(facts["start"]),
                anatomical=bool(facts["anatomical"]),
                **arrays,
                **lists,
            )
        except InputError as error:
            raise ValueError(str(error)) from None


def write_hdf5(path: PathLike, recording: Recording) -> None:
    """Write a recording. Its arrays become datasets, and its other fields root attributes."""
    with create_hdf5(Path(path)) as file:
        store_recording(file, recording)


def store_recording(file: Any, recording: Recording) -> None:
    """Put a recording into a file from `create_hdf5`."""
    import h5py

    file.attrs.update(format=FORMAT, version=VERSION, unit="mm")
    for name in ("rate", "start", "anatomical"):
        file.attrs[name] = getattr(recording, name)
    for name in _LISTS:
        texts = [text.encode(errors="backslashreplace") for text in getattr(recording, name)]
        file.attrs[name] = np.array(texts, h5py.string_dtype())
    for name in _ARRAYS:
        if (values := getattr(recording, name)) is not None:
            file.create_dataset(name, data=values, track_times=False)
