"""Where a model's static features come from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_choice
from artic.features.mfcc import MFCC_39, MFCC_42
from artic.features.projection import Projection

_MFCCS = {"mfcc": MFCC_42, "mfcc39": MFCC_39}
_RATE_SAMPLE = 9


class Source(Protocol):
    """Settings that turn an utterance into static features. A model file stores them."""

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""

    def extract(self, utterance: Utterance) -> tuple[Array, float]:
        """Return new (time, static) float32 features, and the audio's length in seconds."""

    def widen(self) -> Projection:
        """Return the view of each frame and its neighbours from which LDA chooses."""

    def describe(self) -> str:
        """Return a few words for a summary."""


def choose_source(
    corpus: Corpus, features: str, encoder: str | None = None, layers: Sequence[int] | None = None
) -> Source:
    """Return the named features, over no wider a band than the corpus's audio has."""
    check_choice("features", features, _MFCCS)
    spoken, rates = [utterance for utterance in corpus if utterance.audio], []
    for utterance in spoken[:: max(len(spoken) // _RATE_SAMPLE, 1)]:
        with suppress(InputError):  # A file that cannot be read is reported in its turn.
            rates.append(utterance.read_audio().rate)
    source = _MFCCS[features]
    if rates:
        source = replace(source, high=min(source.high, sorted(rates)[(len(rates) - 1) // 2] / 2))
    return source
