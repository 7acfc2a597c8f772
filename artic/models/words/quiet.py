"""Recordings in which nobody speaks."""

import numpy as np

from artic.core.corpus import Corpus, Utterance
from artic.core.labels import SILENCE, Interval
from artic.core.workers import Workers
from artic.models.examples import for_each
from artic.models.hypotheses import Hypothesis

_WINDOW = 0.05
_FEWEST_WINDOWS = 6
_POWER_RATIO = 2.0


def find_quiet(corpus: Corpus, workers: Workers) -> dict[str, Hypothesis]:
    """Return an empty hypothesis for each recording whose level stays within 3 dB throughout.

    Features lose the level when their mean is removed, so steady noise could pass for a word.
    """
    found, _ = for_each(_as_silence, corpus, workers, "Reading")  # Decoding reports bad files.
    return {name: hypothesis for name, hypothesis in found.items() if hypothesis}


def _as_silence(utterance: Utterance) -> Hypothesis | None:
    audio = utterance.read_audio()
    changes, width = np.diff(audio.samples), max(round(_WINDOW * audio.rate), 1)
    windows = changes[: len(changes) // width * width].reshape(-1, width)
    powers = np.einsum("ij,ij->i", windows, windows)
    if changes.any() and (
        len(powers) < _FEWEST_WINDOWS or powers.max() > _POWER_RATIO * powers.min()
    ):
        return None
    whole = Interval(0.0, audio.duration, "")
    return Hypothesis(
        (), {"words": (whole,), "phones": (whole._replace(label=SILENCE),)}, whole.end
    )
