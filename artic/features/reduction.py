"""From another system's frames, of any width and step, to a model's static features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.frames import frame_at, frame_centres
from artic.core.workers import Workers
from artic.features.projection import Projection, modulations

T = TypeVar("T")

N_COMPONENTS, N_ARTICULATORY = 256, 384
SAMPLE_UTTERANCES = 150
_SAMPLE_FRAMES = 16_000
_LDA_INPUTS = 512


@dataclass(frozen=True, eq=False)
class Reduction(ReadOnlyArrays):
    """Principal components, largest first: (width,) ``centre`` and (width, static) ``basis``."""

    centre: Array = field(repr=False)
    basis: Array = field(repr=False)

    def apply(self, values: Array) -> Array:
        """Return (time, static) float32 for (time, width) frames."""
        pieces = np.array_split(values, len(values) // 4096 + 1)
        return np.concatenate([(p.astype(np.float32) - self.centre) @ self.basis for p in pieces])

    def widen(self) -> Projection:
        """Return what LDA chooses from: the fewer the components, the more of their changes."""
        n_static = self.basis.shape[1]
        n_bases = min(max(_LDA_INPUTS // n_static, 1), 8)
        return modulations(n_static, min(2 * n_bases - 2, 8), n_bases)

    def describe(self) -> str:
        """Return a few words for a summary."""
        return f"{self.basis.shape[1]} principal components of {len(self.basis)} columns"


def read_sample(
    corpus: Corpus, read: Callable[[Utterance], T], n: int, workers: Workers | None = None
) -> list[T]:
    """Read up to ``n`` utterances with audio, evenly spread, passing over the bad ones."""

    def attempt(utterance: Utterance) -> T | InputError:
        try:
            return read(utterance)
        except InputError as error:
            return error

    spoken = [utterance for utterance in corpus if utterance.audio] or list(corpus)
    chosen = [spoken[i * len(spoken) // min(n, len(spoken))] for i in range(min(n, len(spoken)))]
    results = list(workers.map(attempt, chosen, "Sampling") if workers else map(attempt, chosen))
    if not (found := [result for result in results if not isinstance(result, InputError)]):
        raise InputError(f"No utterance of {corpus.root} that was tried can be used. {results[0]}")
    return found


def thin_out(values: Array, n_utterances: int) -> Array:
    """Return one utterance's share of the frames that `fit_reduction` needs."""
    share = _SAMPLE_FRAMES // min(n_utterances, SAMPLE_UTTERANCES)
    return values[np.linspace(0, len(values) - 1, min(share, len(values))).astype(int)]


def fit_reduction(sample: Sequence[Array], articulatory: bool = False) -> Reduction:
    """Return the principal components of (time, width) frames, with each column standardised."""
    from sklearn.utils.extmath import randomized_svd

    frames = np.concatenate(sample, dtype=np.float32)
    centre = frames.mean(axis=0, dtype=float).astype(np.float32)
    frames -= centre
    spread = np.sqrt(np.einsum("tc,tc->c", frames, frames, dtype=float) / len(frames))
    if not spread.any():
        raise InputError("The features never change. Check the recordings and the features.")
    spread[spread == 0] = np.inf
    frames /= spread
    most = N_ARTICULATORY if articulatory else N_COMPONENTS
    _, sizes, axes = randomized_svd(frames, most, n_iter=3, random_state=0)
    axes = axes[sizes > 1e-4 * sizes[0]]
    return Reduction(centre, (axes / spread).T.astype(np.float32, order="C"))


def resample(
    static: Array, duration: float, old_step: float, step: float, start: float = 0.0
) -> Array:
    """Return (time, static) frames at another step, interpolated between the nearest two.

    The old frames begin at ``start`` seconds. Beyond their ends, the end frames repeat.

    >>> resample(np.arange(4.0)[:, None], 0.04, 0.01, 0.02).ravel().tolist()
    [0.5, 2.5]
    """
    n_frames = max(int(frame_at(duration, step)), 1)
    if (step, start, n_frames) == (old_step, 0, len(static)):
        return static
    places = np.clip((frame_centres(n_frames, step) - start) / old_step - 0.5, 0, len(static) - 1)
    low, share = places.astype(np.int64), (places % 1).astype(np.float32)[:, None]
    return (1 - share) * static[low] + share * static[np.minimum(low + 1, len(static) - 1)]
