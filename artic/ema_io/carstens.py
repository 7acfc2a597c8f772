"""Position files (``.pos``) of the Carstens AG500 and AG501."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import read_bytes, write_bytes
from artic.core.recording import ANATOMICAL, Recording
from artic.ema_io.stored import Stored

AG501_MAGIC = b"AG50xDATA_V"
_N_VALUES = 7
_AG500_CHANNELS = 12
_AG500_RATE = 200.0
_PROBE_SAMPLES = 2000


def read_ag501(path: Path) -> Stored:
    """Read an AG501 sweep: a text header, then x, y, z, two angles, rms and a spare value."""
    data = read_bytes(path)
    try:
        header_size = int(data[15:23])
        text = data[24:header_size].split(b"\0")[0].decode("latin-1")
        header = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
        n_channels = int(header["NumberOfChannels"])
        rate = float(header.get("SamplingFrequencyHz", _AG500_RATE))
        if not (24 < header_size <= len(data) and 0 < n_channels <= 256 and 0 < rate < 1e6):
            raise ValueError
    except (KeyError, ValueError):
        raise InputError(
            f"{path} has a damaged or cut-off AG501 header. Copy it again from the articulograph."
        ) from None
    if path.suffix.casefold() == ".amp" or "Calf_Channel_0" in header:
        raise InputError(f"{path} holds amplitudes, not positions. Use the sweep's .pos file.")
    history = [
        f"Carstens {key}: {value}" for key, value in header.items() if key.startswith("normpos.")
    ]
    return replace(
        _with_angles("AG501", _samples(path, data, header_size, n_channels), rate),
        rate_is_stated="SamplingFrequencyHz" in header,
        history=tuple(history),
    )


def read_ag500(path: Path) -> Stored:
    """Read an AG500 sweep: 12 channels and no header, with angles or with unit vectors."""
    values = _samples(path, read_bytes(path), 0, _AG500_CHANNELS)
    _check_headerless(path, values)
    stored = _with_angles("AG500", values, _AG500_RATE)
    assert stored.fit_error is not None
    present = ~np.isnan(stored.positions[..., 0])
    step = max(1, len(values) // _PROBE_SAMPLES)
    lengths = np.linalg.norm(values[::step][present[::step]][:, 3:6].astype(float), axis=1)
    if lengths.size and np.mean(np.abs(lengths - 1) < 1e-4) > 0.9:
        stored = replace(
            stored,
            format="AG500 with unit vectors",
            axes=("left", "back", "up"),
            orientations=np.where(present[..., None], values[..., 3:6], np.nan),
            fit_error=np.where(present, values[..., 6], np.nan),
        )
    return replace(stored, rate_is_stated=False)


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


def _samples(path: Path, data: bytes, offset: int, n_channels: int) -> Array:
    """Return (time, channel, 7) values."""
    sample_bytes = 4 * _N_VALUES * n_channels
    n_samples, rest = divmod(len(data) - offset, sample_bytes)
    if rest or not n_samples:
        raise InputError(
            f"{path} is truncated or is no Carstens position file: {n_channels} channels take "
            f"{sample_bytes} bytes a sample, and it has {n_samples} samples and {rest} bytes. "
            "Copy it again from the articulograph."
        )
    values = np.frombuffer(data, "<f4", offset=offset)
    return np.require(values, np.float32, "A").reshape(n_samples, n_channels, _N_VALUES)


def _with_angles(name: str, values: Array, rate: float) -> Stored:
    with np.errstate(invalid="ignore"):
        missing: Array = ~values.any(axis=2) | ~np.isfinite(values[..., :3]).all(axis=2)
        values = np.where(missing[..., None], np.float32(np.nan), values)
        azimuth, elevation = np.radians(values[..., 3]), np.radians(values[..., 4])
        level = np.cos(elevation)
        vectors = [level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)]
    return Stored(
        format=name,
        positions=values[..., :3],
        rate=rate,
        unit="mm",
        axes=ANATOMICAL,
        orientations=np.stack(vectors, axis=2),
        fit_error=values[..., 5].copy(),
    )


def _check_headerless(path: Path, values: Array) -> None:
    """Refuse other data whose size happens to fit 12 channels."""
    with np.errstate(all="ignore"):
        flat = np.nan_to_num(values[:_PROBE_SAMPLES].astype(float), posinf=0, neginf=0).ravel()
    sizes = np.abs(flat[flat != 0])
    if sizes.size and np.mean((sizes > 1e-7) & (sizes < 1e4)) < 0.7:
        raise InputError(f"{path} does not hold AG500 positions. Check where the file came from.")

    def roughness(n_channels: int) -> float:
        width = n_channels * _N_VALUES
        return float(np.minimum(np.abs(flat[width:] - flat[:-width]), 100).mean())

    for n_channels in (8, 16, 24):
        if len(values) >= 8 and 10 * roughness(n_channels) < roughness(_AG500_CHANNELS):
            raise InputError(
                f"{path} has no header, but holds {n_channels} channels, not the AG500's 12. "
                "Export it again with the current AG501 software, which writes a header."
            )
