"""From an utterance's sound to the frames that a model scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Utterance
from artic.features.mfcc import MFCC_42, MfccSettings, with_differences
from artic.features.projection import Projection
from artic.features.reduction import resample
from artic.features.sources import Source

# Wider static features are principal components, largest first, and are meant for LDA.
_MOST_PLAIN = 32


class Sound(NamedTuple):
    """(time, static) features before any context is added, and the audio's length in seconds."""

    static: Array
    duration: float


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """Everything that decides a model's features. A model carries it, so decoding uses the same.

    Attributes
    ----------
    source
        How the static features are made.
    subtract_mean
        Whether each utterance's mean is removed, and with it the microphone and the gain.
    projection
        What adds context. Without one, first and second differences are appended.
    stretch
        The frame step over the source's. Above 1, a slow speaker's phones take fewer frames.
    warp
        (dim + 1, dim) a speaker's affine map of the finished frames; its last row is added.
    """

    source: Source = MFCC_42
    subtract_mean: bool = True
    projection: Projection | None = None
    stretch: float = 1.0
    warp: Array | None = field(default=None, repr=False)

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""
        return self.source.step * self.stretch

    @property
    def is_cepstral(self) -> bool:
        """Whether the features are MFCCs, which are quick to make and need only the audio."""
        return isinstance(self.source, MfccSettings)

    def extract(self, utterance: Utterance) -> Sound:
        """Read an utterance's audio, and nothing else of it, and compute its static features."""
        static, duration = self.source.extract(utterance)
        if self.subtract_mean:
            static -= static.mean(axis=0, dtype=np.float64).astype(np.float32)
        return Sound(resample(static, duration, self.source.step, self.step), duration)

    def transform(self, static: Array) -> Array:
        """Return (time, dim) the frames to score."""
        return self.transform_each([static])

    def transform_each(self, statics: Sequence[Array]) -> Array:
        """Return the frames of several utterances, one after another."""
        if self.projection:
            frames = self.projection.apply_to_each(statics)
        else:
            plain = (static[:, :_MOST_PLAIN].astype(np.float32) for static in statics)
            frames = np.concatenate([with_differences(static) for static in plain])
        return frames if self.warp is None else apply_warp(frames, self.warp)

    def describe(self) -> str:
        """Return one line for a summary."""
        steps = [self.source.describe()]
        steps += ["utterance mean removed"] if self.subtract_mean else []
        if self.projection:
            return ", ".join([*steps, f"LDA over {2 * self.projection.context + 1} frames"])
        return ", ".join([*steps, "first and second differences"])


def apply_warp(frames: Array, warp: Array) -> Array:
    """Return (time, dim) frames after a (dim + 1, dim) affine map."""
    warp = warp.astype(np.float32)
    return frames @ warp[:-1] + warp[-1]
