"""Movement as a multi-channel WAV file, which Praat shows beside the sound and a TextGrid."""

from pathlib import Path

import numpy as np
import soundfile

from artic.core.audio import Audio
from artic.core.errors import InputError
from artic.core.files import PathLike, atomic, write_text
from artic.core.recording import Recording

SOFTWARE = "artic"
_BLOCK = 2**14
_MAX_BYTES = 2**32 - 2**16
_SILENT_RATE = 1000


def write_praat_sound(path: PathLike, recording: Recording, audio: Audio | None = None) -> None:
    """Write the sound as channel 1, then each axis of each sensor, in mm, as 32-bit floats.

    Movement is interpolated linearly to the sound's clock. Missing samples are NaN, which Praat
    calls undefined, and sensors without any sample are left out. The channels are listed in a
    file beside it, named like ``0001.channels.txt``.
    """
    path = Path(path)
    seen = [
        s for s, gaps in zip(recording.sensors, recording.missing.T, strict=True) if not gaps.all()
    ]
    if not seen:
        raise InputError(f"{path} would be empty, as no sensor has a sample. Check the sweep.")
    recording = recording.select(seen)
    names = ["audio"] * bool(audio) + list(recording.columns)
    on_grid = float(recording.rate).is_integer() and (recording.start * recording.rate) % 1 == 0
    rate = audio.rate if audio else int(recording.rate) if on_grid else _SILENT_RATE
    end = recording.start + recording.duration
    n_samples = len(audio.samples) if audio else max(1, round(end * rate))
    if 4 * n_samples * len(names) > _MAX_BYTES or len(names) > 1024:
        raise InputError(f"{path} would exceed what a WAV file holds (4 GB). Choose fewer sensors.")
    values = recording.positions.reshape(recording.n_samples, -1)
    with (
        atomic(path) as temporary,
        soundfile.SoundFile(temporary, "w", rate, len(names), "FLOAT", format="WAV") as file,
    ):
        file.software = SOFTWARE
        for first in range(0, n_samples, _BLOCK):
            times = np.arange(first, min(first + _BLOCK, n_samples)) / rate
            index = ((times - recording.start) * recording.rate).round(6)
            inside = np.clip(index, 0, len(values) - 1)
            before, after = values[inside.astype(int)], values[np.ceil(inside).astype(int)]
            block = before + (after - before) * (inside % 1).astype(np.float32)[:, None]
            block[(index < -0.5) | (index > len(values))] = np.nan
            file.write(np.column_stack([audio.samples[first:][:_BLOCK], block]) if audio else block)
    lines = [f"{number}\t{' '.join(name.split())}\n" for number, name in enumerate(names, 1)]
    write_text(path.with_suffix(".channels.txt"), "".join(lines))
