"""Audio files: WAV, NIST SPHERE, FLAC and the sound in MVIEW files, told apart by content."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import soundfile

from artic.core.audio import Audio
from artic.core.errors import InputError
from artic.core.files import PathLike, atomic, read_bytes
from artic.ema_io import matlab, mview

SUFFIXES = (".wav", ".sph", ".flac")
MAX_SECONDS = 6 * 3600
_BLOCK = 4096
_EMPTY = 0.001  # An input with nothing plugged in stays under this part of full scale.
_UNKNOWN_SIZE = 0x7FFF0000  # Programs that write to a pipe put a size at least this large.


class AudioHeader(NamedTuple):
    """What an audio file's header says."""

    rate: int
    n_samples: int
    n_channels: int

    @property
    def duration(self) -> float:
        """Length in seconds."""
        return self.n_samples / self.rate


def read_audio_header(path: Path) -> AudioHeader:
    """Read an audio file's rate and size without its samples."""
    if _is_mview(path):
        audio = mview.read_audio(path)
        return AudioHeader(audio.rate, len(audio.samples), 1)
    with _open(path) as file:
        return AudioHeader(file.samplerate, file.frames, file.channels)


def is_plain_wav(path: Path) -> bool:
    """Tell whether a file is one channel of 16-bit WAV, which every tool reads."""
    if _is_mview(path):
        return False
    with _open(path) as file:
        return (file.format, file.subtype, file.channels) == ("WAV", "PCM_16", 1)


def read_audio(path: PathLike, *, channel: int | None = None) -> Audio:
    """Read one channel of an audio file.

    Parameters
    ----------
    path
        The file.
    channel
        Counted from 1. By default the first that is not empty.
    """
    if _is_mview(path := Path(path)):
        return mview.read_audio(path)
    with _open(path) as file:
        if not 1 <= (channel or 1) <= file.channels:
            raise InputError(f"{path} has {file.channels} channels, so no channel {channel}.")
        whole = file.subtype == "PCM_16"  # numpy converts these several times as fast as libsndfile
        stored = file.read(dtype="int16" if whole else "float32", always_2d=True).T
        scale = np.float32(32768 if whole else 1)
        if not channel and len(stored) > 1:
            live = (n for n, row in enumerate(stored, 1) if np.ptp(row / scale) > 2 * _EMPTY)
            channel = next(live, 1)
        samples = stored[(channel or 1) - 1] / scale
        if not (whole or np.abs(samples).max() < 1e6):
            raise InputError(f"{path} holds samples that are not sound. Export it again.")
        return Audio(np.ascontiguousarray(samples), file.samplerate)


def write_audio(
    path: PathLike, audio: Audio, container: Literal["WAV", "NIST"] = "WAV", *, exact: bool = False
) -> None:
    """Write 16-bit audio, or with ``exact`` 32-bit floats where 16 bits would lose something."""
    scaled = audio.samples * np.float32(32768)
    whole = np.clip(np.rint(scaled), -32768, 32767).astype(np.int16)
    as_floats = exact and not np.array_equal(whole, scaled)
    samples, subtype = (audio.samples, "FLOAT") if as_floats else (whole, "PCM_16")
    with atomic(Path(path)) as temporary, temporary.open("wb") as file:
        soundfile.write(file, samples, audio.rate, subtype, format=container)


def _is_mview(path: Path) -> bool:
    return path.suffix.casefold() not in SUFFIXES and read_bytes(path, 8).startswith(matlab.MAGIC)


@contextmanager
def _open(path: Path) -> Iterator[soundfile.SoundFile]:
    head = read_bytes(path, 1024)
    try:
        with soundfile.SoundFile(path) as file:
            if not file.frames or _is_truncated(file, head, path.stat().st_size):
                raise InputError(
                    f"{path} is truncated: its sound ends after {file.frames} samples. "
                    "Copy it again from its source."
                )
            if file.frames > MAX_SECONDS * file.samplerate:
                raise InputError(f"{path} lasts over {MAX_SECONDS // 3600} hours. Split the file.")
            yield file
    except soundfile.LibsndfileError as error:
        remedy = "Unpack it with sph2pipe" if b"shorten" in head else "Save it again as WAV"
        raise InputError(
            f"{path} is not readable audio ({error.error_string.rstrip('.')}). {remedy}."
        ) from None


def _is_truncated(file: soundfile.SoundFile, head: bytes, size: int) -> bool:
    """Compare the header's promise with the file, as libsndfile just reads what is left."""
    if promise := re.search(rb"sample_count -i (\d+)", head):
        return bool(int(promise[1]) > file.frames * file.channels)
    sizes = re.search(r"^data : (\d+) \(should be (\d+)\)", file.extra_info, re.MULTILINE)
    if not sizes or int(sizes[1]) >= _UNKNOWN_SIZE:
        return False
    # NDI's recorder leaves its last, partly filled block unwritten.
    return int(sizes[1]) - int(sizes[2]) > (8 if size % _BLOCK else _BLOCK)
