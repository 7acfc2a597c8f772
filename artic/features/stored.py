"""Features that another system computed, from ``.npy`` or HTK files or a Kaldi archive."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import ArticError, InputError
from artic.core.frames import STEP, Frames
from artic.core.workers import Workers
from artic.ema_io.corpora.reading import read_corpus
from artic.ema_io.feature_files import find_features
from artic.features.projection import Projection
from artic.features.reduction import (
    SAMPLE_UTTERANCES,
    Reduction,
    fit_reduction,
    read_sample,
    resample,
    thin_out,
)

# Systems differ in the frames that they drop or add at the ends: by a window, at most.
_SLACK_SECONDS, _SLACK_FRAMES = 0.04, 2


@dataclass(frozen=True, eq=False)
class StoredFeatures:
    """Another system's frames, reduced, and interpolated to ``step``.

    Attributes
    ----------
    path, corpus
        Where the features and their corpus were in training.
    place
        Where any other corpus keeps its features, counted from its own folder.
    own_step
        Seconds from one stored frame to the next.
    """

    path: str
    corpus: str
    place: str
    own_step: float
    reduction: Reduction = field(repr=False)
    step: float = STEP

    def extract(self, utterance: Utterance) -> tuple[Array, float]:
        """Return (time, static) an utterance's features, and its length in seconds."""
        duration, root = utterance.read_audio().duration, _root_of(utterance)
        path = Path(self.path) if root == Path(self.corpus) else root / self.place
        if not path.exists():
            raise ArticError(
                f"The model was trained on precomputed features, from {self.path}. Put those of "
                f"this corpus at {path}, or a link to them."
            )
        values = _read(path, root, utterance)
        if values.shape[1] != (width := len(self.reduction.centre)):
            raise InputError(
                f"{utterance.id} has {values.shape[1]} columns in {path}, and the model's "
                f"features have {width}. Compute them all in one way."
            )
        if not _fits(len(values), duration, self.own_step):
            raise InputError(
                f"{utterance.id} lasts {duration:.2f} s, but has {len(values)} frames of "
                f"{1000 * self.own_step:.4g} ms in {path}. Compute them from the whole audio file."
            )
        # What is missing or extra is shared between the two ends, in whole frames of the model.
        start = self.step * round((duration - len(values) * self.own_step) / 2 / self.step)
        static = self.reduction.apply(values)
        return resample(static, duration, self.own_step, self.step, start), duration

    def widen(self) -> Projection:
        """Return the view of each frame and its neighbours from which LDA chooses."""
        return self.reduction.widen()

    def describe(self) -> str:
        """Return a few words for a summary."""
        rate = f"every {1000 * self.own_step:.4g} ms"
        return f"precomputed {rate} in {self.path}, {self.reduction.describe()}"


def fit_stored(corpus: Corpus, path: Path, workers: Workers, articulatory: bool) -> StoredFeatures:
    """Find the step and the principal components of the features at ``path``, from a sample."""
    path, root = path.parent.resolve() / path.name, corpus.root.resolve()
    path = path.resolve() if path.name == ".." or path.resolve() == root else path

    def read(utterance: Utterance) -> tuple[Array, int, float]:
        duration, values = utterance.read_audio().duration, _read(path, root, utterance)
        return thin_out(values, len(corpus)), len(values), duration

    sample = read_sample(corpus, read, SAMPLE_UTTERANCES, workers)
    frames, counts, durations = zip(*sample, strict=True)
    width = np.bincount([values.shape[1] for values in frames]).argmax()
    if (step := find_step(np.array(counts), np.array(durations))) is None:
        raise InputError(
            f"The numbers of frames in {path} do not follow the lengths of the audio. Features "
            "are (time, dim), with a frame every 1 to 100 ms of the whole audio file."
        )
    reduction = fit_reduction(
        [values for values in frames if values.shape[1] == width], articulatory
    )
    place = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
    return StoredFeatures(str(path), str(root), place, step, reduction)


def find_step(counts: Array, durations: Array) -> float | None:
    """Return the step by which most files' frames fill their seconds. Only HTK files state it.

    >>> find_step(np.array([98, 198, 30]), np.array([1.0, 2.0, 3.0]))
    0.01
    """
    from scipy.stats import theilslopes

    ratio = float(np.median(durations / counts))
    slope = float(theilslopes(durations, counts).slope) if np.ptp(counts) else ratio
    steps = [round(ratio, 2), round(ratio, 3), round(slope, 4), slope, ratio]  # Round ones first.
    steps = [step for step in steps if 0.001 <= step <= 0.1]
    best = max(steps, key=lambda step: _fits(counts, durations, step).sum(), default=None)
    return best if best and _fits(counts, durations, best).mean() > 0.5 else None


def _fits(counts: Array | int, durations: Array | float, step: float) -> Array:
    return np.abs(counts * step - durations) <= _SLACK_SECONDS + _SLACK_FRAMES * step


def _root_of(utterance: Utterance) -> Path:
    assert utterance.audio
    return utterance.audio.path.absolute().parents[utterance.id.count("/")].resolve()


class _Index(NamedTuple):
    sources: Mapping[str, Source[Frames]]
    stamp: object
    retry_at: float


_INDEXES: dict[tuple[Path, Path], _Index] = {}
_INDEXING = threading.Lock()


def _read(path: Path, root: Path, utterance: Utterance) -> Array:
    """Read an utterance's (time, dim) features.

    The index is made anew when its file changes. For a missing utterance it is made anew too, but
    so seldom that most of the time still goes to reading.
    """
    stamp = [
        (p.stat().st_mtime_ns, p.stat().st_size) for p in (path, path / "feats.scp") if p.exists()
    ]
    with _INDEXING:
        index, now = _INDEXES.get((path, root)), time.monotonic()
        if (
            not index
            or index.stamp != stamp
            or (utterance.id not in index.sources and now > index.retry_at)
        ):
            try:
                sources = find_features(path, read_corpus(root))
            except InputError as error:  # This ends the job, not one utterance.
                raise ArticError(str(error)) from None
            index = _INDEXES[path, root] = _Index(
                sources, stamp, now + 5 * (time.monotonic() - now)
            )
    if utterance.id not in index.sources:
        raise InputError(f"{utterance.id} has no features in {path}. Add them under that name.")
    return index.sources[utterance.id].read().values
