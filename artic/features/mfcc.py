"""Mel-frequency cepstral coefficients."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.corpus import Utterance
from artic.core.errors import InputError, check_range
from artic.core.frames import STEP, Frames, frame_at, frame_centres
from artic.features.projection import Projection, modulations

_PRE_EMPHASIS = 0.97
_REFERENCE_RATE = 16_000
_NOISE_FLOOR = 2.0**-30  # The power of one step of 16-bit audio. It keeps digital silence finite.
_BLOCK = 256


@dataclass(frozen=True)
class MfccSettings:
    """How MFCCs are made. The defaults give the 42 dimensions of Rudzicz et al. (2012).

    Attributes
    ----------
    window, step
        Of the frames, in seconds.
    n_cepstra
        Counting c0.
    energy
        Whether log energy follows the cepstra.
    n_filters, low, high
        The mel filters, and the band that they cover in Hz.
    """

    window: float = 0.020
    step: float = STEP
    n_cepstra: int = 13
    energy: bool = True
    n_filters: int = 26
    low: float = 20.0
    high: float = 8000.0

    def __post_init__(self) -> None:
        check_range("window", self.window, 0.01, 0.1)
        check_range("step", self.step, 0.001, 0.1)
        check_range("n_filters", self.n_filters, 2, 128)
        check_range("n_cepstra", self.n_cepstra, 1, self.n_filters)
        check_range("high", self.high, 1000, 96_000)
        check_range("low", self.low, 0, self.high / 2)

    @property
    def n_static(self) -> int:
        """Number of columns before the differences."""
        return self.n_cepstra + self.energy

    def extract(self, utterance: Utterance) -> tuple[Array, float]:
        """Return (time, static) an utterance's features, and its length in seconds."""
        audio = utterance.read_audio()
        try:
            return compute_cepstra(audio, self), audio.duration
        except InputError as error:
            raise InputError(f"{utterance.id}: {error}") from None

    def widen(self) -> Projection:
        """Return the slow changes of each column over 17 frames, from which LDA chooses."""
        return modulations(self.n_static, context=8, n_bases=8)

    def describe(self) -> str:
        """Return a few words for a summary."""
        return f"{self.n_static} MFCCs up to {self.high:g} Hz every {1000 * self.step:g} ms"


MFCC_42 = MfccSettings()
MFCC_39 = MfccSettings(window=0.025, energy=False)


def compute_mfcc(audio: Audio, settings: MfccSettings = MFCC_42) -> Frames:
    """Return cepstra (and log energy), then their first and second differences.

    The filters, the pre-emphasis and the scale are fixed in Hz, so the same sound gives the same
    features at any sampling rate that covers the band.

    Returns
    -------
    Frames
        (time, 3 * ``settings.n_static``), float32.
    """
    return Frames(with_differences(compute_cepstra(audio, settings)), settings.step, settings)


def compute_cepstra(audio: Audio, settings: MfccSettings) -> Array:
    """Return (time, ``settings.n_static``) the MFCCs without their differences."""
    if audio.rate < 2 * settings.high:
        raise InputError(
            f"audio at {audio.rate} Hz lacks the band up to {settings.high:g} Hz that these "
            "features use. Train the model on audio of this rate."
        )
    if audio.duration < settings.step:
        raise InputError("the audio lasts less than one frame. Check the recording.")
    window, filters, cosines = _transforms(settings, audio.rate)
    width, n_bins = round(settings.window * audio.rate), len(filters)
    centres = frame_centres(int(frame_at(audio.duration, settings.step)), settings.step)
    starts = np.round(centres * audio.rate + width / 2).astype(np.int64)
    padded = np.pad(audio.samples.astype(np.float32, copy=False), width, "reflect")
    windows = sliding_window_view(padded, width)
    cepstra = np.empty((len(starts), settings.n_static), np.float32)
    buffer = np.zeros((_BLOCK, len(window)), np.float32)
    averager = np.full(width, 1 / width, np.float32)
    for first in range(0, len(starts), _BLOCK):
        frames = windows[starts[first : first + _BLOCK]]
        frames -= (frames @ averager)[:, None]
        np.multiply(frames, window[:width], out=buffer[: len(frames), :width])
        # This norm keeps numpy's transform in single precision.
        spectrum = np.fft.rfft(buffer[: len(frames)], norm="forward").view(np.float32)
        powers = np.square(spectrum, out=spectrum)[:, :n_bins] @ filters
        cepstra[first : first + _BLOCK] = np.log(powers + np.float32(_NOISE_FLOOR)) @ cosines
    return cepstra


def with_differences(static: Array) -> Array:
    """Append slopes fitted over five frames, and the slopes of those.

    >>> with_differences(np.arange(9.0)[:, None])[4].tolist()
    [4.0, 1.0, 0.0]
    """
    blocks = [static]
    for _ in range(2):
        x = np.concatenate([blocks[-1][:1]] * 2 + [blocks[-1]] + [blocks[-1][-1:]] * 2)
        blocks.append((x[3:-1] - x[1:-3] + 2 * (x[4:] - x[:-4])) / 10)
    return np.hstack(blocks)


@lru_cache(maxsize=16)
def _transforms(settings: MfccSettings, rate: int) -> tuple[Array, Array, Array]:
    """Return the padded window, squared spectrum to band powers, and log powers to cepstra."""
    width = round(settings.window * rate)
    size = 1 << (width - 1).bit_length()
    window = np.pad(np.hamming(width), (0, size - width))
    hertz = np.fft.rfftfreq(size, 1 / rate)
    hertz = hertz[hertz <= settings.high]
    mels, (low, high) = (
        np.log1p(hertz / 700),
        np.log1p(np.array([settings.low, settings.high]) / 700),
    )
    peaks, spacing = np.linspace(low, high, settings.n_filters + 2, retstep=True)
    filters = np.maximum(1 - np.abs(mels[:, None] - peaks[1:-1]) / spacing, 0)
    filters *= (
        np.abs(1 - _PRE_EMPHASIS * np.exp(2j * np.pi * hertz / _REFERENCE_RATE))[:, None] ** 2
    )
    filters = np.column_stack([filters, np.ones(len(hertz))]) * 2 * size / (window**2).sum()

    bands = (np.arange(settings.n_filters) + 0.5) * np.pi / settings.n_filters
    cosines = np.zeros((settings.n_filters + 1, settings.n_static))
    cosines[:-1, : settings.n_cepstra] = np.cos(np.outer(bands, np.arange(settings.n_cepstra)))
    cosines *= np.sqrt(2 / settings.n_filters)
    cosines[-1, settings.n_cepstra :] = 1
    filters = np.repeat(filters, 2, axis=0)  # Real and imaginary parts lie side by side.
    return window.astype(np.float32), filters.astype(np.float32), cosines.astype(np.float32)
