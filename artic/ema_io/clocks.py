"""Whether, and how, the recordings of one take share a clock."""

import numpy as np

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.corpus import Source
from artic.core.errors import InputError
from artic.core.recording import Recording

MAX_AUDIO_EXTRA = 1.0
"""Seconds by which audio may outlast its sweep. MOCHA and TORGO reach 0.8."""
MAX_SWEEP_EXTRA = 0.25
"""Seconds by which a sweep may outlast its audio."""

_ENVELOPE_RATE = 500
_MIN_CORRELATION = 0.5


def check_lengths(name: object, recording: Recording, audio_duration: float) -> None:
    """Raise `InputError` if a sweep and its audio differ too much in length."""
    end = recording.start + recording.duration
    extras = (audio_duration - end, audio_duration - recording.duration)
    if min(extras) > MAX_AUDIO_EXTRA or max(extras) < -MAX_SWEEP_EXTRA:
        raise InputError(
            f"{name} lasts {recording.duration:.2f} s at {recording.rate:g} Hz, but its audio "
            f"lasts {audio_duration:.2f} s. Check that the two belong together, and the rate."
        )


def measure_lag(first: Source[Audio], second: Source[Audio]) -> float:
    """Return how many seconds later the same sound comes in the second file, to 2 ms."""
    a, b = _envelope(first.read()), _envelope(second.read())
    size = len(a) + len(b)
    products = np.fft.irfft(np.fft.rfft(b, size) * np.fft.rfft(a, size).conj(), size)
    best = int(products.argmax())
    if not products[best] > _MIN_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b):
        raise InputError(
            f"{first.path} and {second.path} do not sound like one take, so the sweep cannot be "
            "lined up with the second. Check that they belong together."
        )
    return (best if best < len(b) else best - size) / _ENVELOPE_RATE


def _envelope(audio: Audio) -> Array:
    """Return loudness over 20 ms, less its usual level."""
    energy = np.cumsum(np.diff(audio.samples, prepend=audio.samples[0]).astype(float) ** 2)
    times = np.arange(0, audio.duration, 1 / _ENVELOPE_RATE)
    before, after = (
        energy[np.clip((times + shift) * audio.rate, 0, len(energy) - 1).astype(int)]
        for shift in (-0.01, 0.01)
    )
    loudness = (after - before) ** 0.25
    return loudness - loudness.mean()
