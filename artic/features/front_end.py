"""From an utterance's sound to the frames that a model scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Utterance
from artic.features.mfcc import MFCC_42, with_differences
from artic.features.projection import Projection
from artic.features.sources import Source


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
    """

    source: Source = MFCC_42
    subtract_mean: bool = True
    projection: Projection | None = None

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""
        return self.source.step

    def extract(self, utterance: Utterance) -> Sound:
        """Read an utterance's audio, and nothing else of it, and compute its static features."""
        static, duration = self.source.extract(utterance)
        if self.subtract_mean:
            static -= static.mean(axis=0, dtype=np.float64).astype(np.float32)
        return Sound(static, duration)

    def transform(self, static: Array) -> Array:
        """Return (time, dim) the frames to score."""
        return self.projection.apply(static) if self.projection else with_differences(static)

    def describe(self) -> str:
        """Return one line for a summary."""
        steps = [self.source.describe()]
        steps += ["utterance mean removed"] if self.subtract_mean else []
        if self.projection:
            return ", ".join([*steps, f"LDA over {2 * self.projection.context + 1} frames"])
        return ", ".join([*steps, "first and second differences"])
