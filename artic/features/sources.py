"""Where a model's static features come from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median_low
from typing import Protocol

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.workers import SERIAL, Workers
from artic.features.mfcc import MFCC_39, MFCC_42
from artic.features.projection import Projection
from artic.features.reduction import read_sample

_MFCCS = {"mfcc": MFCC_42, "mfcc39": MFCC_39}
_RATE_SAMPLE = 9
_FULL_RATE = 16_000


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
    corpus: Corpus,
    features: PathLike,
    encoder: str | None = None,
    layers: Sequence[int] | str | None = None,
    workers: Workers = SERIAL,
    *,
    articulatory: bool = False,
) -> Source:
    """Return the named features, over no wider a band than the corpus's audio has.

    Parameters
    ----------
    features
        "mfcc", "mfcc39", "ssl" for a pretrained encoder, or the path of precomputed features.
    encoder, layers
        For "ssl": see `artic.features.encoder.fit_encoder`.
    articulatory
        Whether the features are to tell movement, not phones: earlier layers, and more detail.
    """
    name = features.lower() if isinstance(features, str) else None
    if name != "ssl" and (encoder is not None or layers is not None):
        raise InputError("An encoder and its layers serve only --features ssl. Add that.")
    if name in _MFCCS:
        return replace(_MFCCS[name], high=min(_MFCCS[name].high, _usual_rate(corpus) / 2))
    if name == "ssl":
        from artic.features.encoder import fit_encoder

        return fit_encoder(corpus, encoder, layers, _usual_rate(corpus), workers, articulatory)
    if not features or not (path := Path(features).expanduser()).exists():
        raise InputError(
            f"features must be one of {', '.join(_MFCCS)}, ssl, or a folder or Kaldi archive of "
            f"precomputed features; got {str(features)!r}, which does not exist."
        )
    from artic.features.stored import fit_stored

    return fit_stored(corpus, path, workers, articulatory)


def _usual_rate(corpus: Corpus) -> int:
    with suppress(InputError):  # Files that cannot be read are reported in their turn.
        return median_low(read_sample(corpus, lambda u: u.read_audio().rate, _RATE_SAMPLE))
    return _FULL_RATE
