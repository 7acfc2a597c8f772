"""The Carstens AG500 and AG501: positions (``.pos``), their text exports, and amplitudes."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import read_bytes, write_bytes
from artic.core.recording import ANATOMICAL, Recording
from artic.core.track import Track
from artic.ema_io.number_tables import Layout, read_columns, stack
from artic.ema_io.records import count_records, read_blocks
from artic.ema_io.stored import Stored

AG501_MAGIC = b"AG50xDATA_V"
_N_VALUES = 7
_AG500_CHANNELS = 12
_AG501_CHANNELS = (8, 16, 24)
_AG500_RATE = 200.0
_AG501_RATE = 250.0
_PROBE_SAMPLES = 500
_MAX_HEADER = 2**20


class Header(NamedTuple):
    """The ``size`` of a file's header in bytes, its ``facts`` by key, and what they amount to."""

    size: int
    facts: dict[str, str]
    n_channels: int
    rate: float


def read_header(path: Path, n_channels: int | None = None) -> Header:
    """Read an AG501 header. A file without one has ``n_channels``, by default the AG500's 12."""
    data = read_bytes(path, 24)
    if not data.startswith(AG501_MAGIC):
        return Header(0, {}, n_channels or _AG500_CHANNELS, _AG500_RATE)
    try:
        size = int(data[15:23])
        if not 24 < size <= min(path.stat().st_size, _MAX_HEADER):
            raise ValueError
        text = read_bytes(path, size)[24:].split(b"\0")[0].decode("latin-1")
        facts = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
        n_channels = int(facts["NumberOfChannels"])
        rate = float(facts.get("SamplingFrequencyHz", _AG500_RATE))
        if not (0 < n_channels <= 256 and 1 <= rate < 1e6):
            raise ValueError
    except (KeyError, ValueError):
        raise InputError(
            f"{path} has a damaged or cut-off AG501 header. Copy it again from the articulograph."
        ) from None
    return Header(size, facts, n_channels, rate)


def holds_amplitudes(path: Path) -> bool:
    """Tell amplitudes from positions, which have the same kind of header."""
    return path.suffix.casefold() == ".amp" or "Calf_Channel_0" in read_header(path).facts


def count_samples(path: Path, header: Header) -> int:
    """Return the number of samples in a position file, from its size."""
    what = f"Carstens position file of {header.n_channels} channels"
    if not header.size:
        what += " (for another number, put channels = 16 under [ema] in session.toml)"
    return count_records(path, header.size, 4 * _N_VALUES * header.n_channels, what)


def read_positions(path: Path, n_channels: int | None = None) -> Stored:
    """Read a sweep: for each channel x, y, z, then two angles, rms and a spare value.

    Some AG500 files hold a unit vector and rms after x, y and z.
    """
    header = read_header(path, n_channels)
    n_samples = count_samples(path, header)
    record = np.dtype(("<f4", (header.n_channels, _N_VALUES)))
    vectors = False
    if not header.size:
        probe = np.fromfile(path, record, min(n_samples, _PROBE_SAMPLES))
        _check_headerless(path, probe)
        vectors = _has_unit_vectors(probe)
    blocks = read_blocks(path, header.size, n_samples, record)
    stored = _unpack(blocks, n_samples, header.n_channels, vectors)
    is_ag500 = not header.size and header.n_channels == _AG500_CHANNELS
    return replace(
        stored,
        format=("AG500" if is_ag500 else "AG501") + " with unit vectors" * vectors,
        rate=header.rate,
        rate_is_stated="SamplingFrequencyHz" in header.facts,
        history=tuple(
            f"Carstens {key}: {value}"
            for key, value in header.facts.items()
            if key.startswith("normpos.")
        ),
    )


def is_headerless_sweep(path: Path) -> bool:
    """Tell whether a file of any name has the size and the values of an AG500 sweep."""
    record = np.dtype(("<f4", (_AG500_CHANNELS, _N_VALUES)))
    if path.stat().st_size % record.itemsize:
        return False
    probe = np.fromfile(path, record, 64)
    with np.errstate(invalid="ignore"):
        return _looks_like_positions(probe) and bool((np.abs(probe[..., :3]) > 1).mean() > 0.05)


def is_text_export(layout: Layout) -> bool:
    """Tell whether a table has Carstens' column names, or else its seven values a channel."""
    n_channels, rest = divmod(layout.n_columns, _N_VALUES)
    if len(layout.header) >= _N_VALUES:
        names = " ".join(layout.header[:_N_VALUES])
        return not rest and bool(re.fullmatch(r"(?i)ch\d+_x .*_phi .*_theta .*_rms \S+", names))
    spares = (cell for row in layout.rows for cell in row[_N_VALUES - 1 :: _N_VALUES])
    usual = not rest and n_channels in (_AG500_CHANNELS, *_AG501_CHANNELS)
    return usual and all(re.fullmatch(r"-?[0.,]*(e[-+]0+)?", cell) for cell in spares)


def read_text_export(path: Path, layout: Layout) -> Stored:
    """Read a sweep that Carstens' software exported as text."""
    columns, _ = read_columns(path, layout, range(layout.n_columns), clocks=())
    if np.isnan(columns[0]).any():  # Empty rows are no samples.
        columns = list(stack(columns, np.asarray(~np.isnan(columns).all(axis=0))).T)
    n_samples, n_channels = len(columns[0]), len(columns) // _N_VALUES

    def block(first: int) -> tuple[slice, Array]:
        rows = slice(first, first + _PROBE_SAMPLES)
        return rows, stack([column[rows] for column in columns]).reshape(-1, n_channels, _N_VALUES)

    vectors = _has_unit_vectors(block(0)[1], tolerance=0.02)
    names = tuple(name.casefold().removesuffix("_x") for name in layout.header[::_N_VALUES])
    is_ag500 = n_channels == _AG500_CHANNELS
    return replace(
        _unpack(map(block, range(0, n_samples, _PROBE_SAMPLES)), n_samples, n_channels, vectors),
        format="AG500 text" if is_ag500 else "AG501 text",
        rate=_AG500_RATE if is_ag500 else _AG501_RATE,
        rate_is_stated=False,
        sensors=names if len(names) == n_channels else None,
    )


def read_amplitudes(path: Path) -> Track:
    """Read an ``.amp`` file as (time, channel, transmitter) values, in the device's own unit."""
    header = read_header(path)
    record = np.dtype(("<f4", (header.n_channels, 9 if header.size else 6)))
    n_samples = count_records(path, header.size, record.itemsize, "Carstens amplitude file")
    return Track(
        np.arange(n_samples) / header.rate,
        np.fromfile(path, record, offset=header.size),
        tuple(f"ch{index + 1}" for index in range(header.n_channels)),
    )


def write_ag500(path: Path, recording: Recording) -> None:
    """Write up to 12 sensors, recorded in 3-D at 200 Hz, as an AG500 sweep."""
    n_sensors = len(recording.sensors)
    if (recording.rate, recording.axes) != (_AG500_RATE, ANATOMICAL) or n_sensors > _AG500_CHANNELS:
        raise InputError(f"{path}: an AG500 file holds at most 12 sensors, in 3-D, at 200 Hz.")
    values = np.zeros((recording.n_samples, _AG500_CHANNELS, _N_VALUES), "<f4")
    used = values[:, :n_sensors]
    used[..., :3] = recording.positions
    if recording.orientations is not None:
        x, y, z = np.moveaxis(recording.orientations, 2, 0)
        used[..., 3] = np.degrees(np.arctan2(y, x))
        used[..., 4] = np.degrees(np.arctan2(z, np.hypot(x, y)))
    if recording.fit_error is not None:
        used[..., 5] = recording.fit_error
    used[recording.missing] = 0
    write_bytes(path, values.tobytes())


def _unpack(
    blocks: Iterable[tuple[slice, Array]], n_samples: int, n_channels: int, vectors: bool
) -> Stored:
    """Turn blocks of (time, channel, 7) values into arrays, with NaN where all seven are zero."""
    shape = (n_samples, n_channels)
    positions, fit_error = np.empty((*shape, 3), np.float32), np.empty(shape, np.float32)
    turns = np.empty((*shape, 3) if vectors else (2, *shape), np.float32)
    targets = [
        *np.moveaxis(positions, 2, 0),
        *(np.moveaxis(turns, 2, 0) if vectors else turns),
        fit_error,
    ]
    flat = [target.reshape(-1) for target in targets]
    for rows, block in blocks:
        values = np.ascontiguousarray(block.reshape(-1, _N_VALUES).T)
        with np.errstate(all="ignore"):
            # One where the sample is there, and NaN where it is all zero or not finite.
            one = (np.bitwise_or.reduce(values.view(np.uint32)) << 1 != 0).astype(np.float32)
            total = values[0] + values[1] + values[2]
            one /= one + (total - total)
            span = slice(rows.start * n_channels, rows.start * n_channels + len(one))
            for source, target in zip(values, flat, strict=False):
                np.multiply(source, one, out=target[span])
    stored = Stored("", positions, None, "mm", ANATOMICAL, fit_error=fit_error)
    if vectors:
        return replace(stored, axes=("left", "back", "up"), orientations=turns)
    return replace(stored, angles=turns)


def _has_unit_vectors(values: Array, tolerance: float = 1e-4) -> bool:
    with np.errstate(all="ignore"):
        present = values[(values[..., 0] != 0) & np.isfinite(values[..., 0])]
        lengths = np.linalg.norm(present[:, 3:6].astype(float), axis=1)
    return bool(lengths.size and np.mean(np.abs(lengths - 1) < tolerance) > 0.9)


def _finite(values: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.where(np.isfinite(values), values, 0).ravel()


def _looks_like_positions(values: Array) -> bool:
    sizes = np.abs(_finite(values))
    return bool(np.sum((sizes > 1e-7) & (sizes < 1e4)) >= 0.7 * np.count_nonzero(sizes))


def _check_headerless(path: Path, values: Array) -> None:
    """Refuse other data whose size happens to fit."""
    if not _looks_like_positions(values):
        raise InputError(f"{path} does not hold AG500 positions. Check where the file came from.")
    flat = _finite(values[:100]).astype(float)

    def roughness(n_channels: int) -> float:
        width = n_channels * _N_VALUES
        return float(np.minimum(np.abs(flat[width:] - flat[:-width]), 100).mean())

    if len(values) >= 8:
        best = min((*_AG501_CHANNELS, _AG500_CHANNELS), key=roughness)
        if 10 * roughness(best) < roughness(values.shape[1]):
            raise InputError(
                f"{path} has no header, and holds {best} channels, not {values.shape[1]}. "
                f"Say so under [ema] in a session.toml beside it: channels = {best}; rate = 200"
            )
