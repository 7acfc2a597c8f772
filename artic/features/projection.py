"""Linear discriminant analysis of each frame together with its neighbours."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.workers import SERIAL, Workers

_RIDGE = 0.02
_BLOCK = 8192
_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Projection(ReadOnlyArrays):
    """A linear map of ``context`` frames on each side: ``matrix`` is (window * static, dim)."""

    context: int
    matrix: Array = field(repr=False)

    def apply(self, static: Array) -> Array:
        """Return (time, dim) the projection of (time, static) frames. The end frames repeat."""
        ends = np.clip(np.arange(-self.context, len(static) + self.context), 0, len(static) - 1)
        windows = sliding_window_view(
            static[ends].ravel().astype(np.float32, copy=False), len(self.matrix)
        )[:: static.shape[1]]
        frames = np.empty((len(static), self.matrix.shape[1]), np.float32)
        for start in range(0, len(static), _BLOCK):
            block = slice(start, start + _BLOCK)
            np.matmul(np.ascontiguousarray(windows[block]), self.matrix, out=frames[block])
        return frames


def modulations(n_static: int, context: int, n_bases: int) -> Projection:
    """Return the projection on the slowest windowed cosines over time, column by column."""
    width = 2 * context + 1
    cosines = np.cos(np.outer(np.arange(width) + 0.5, np.arange(n_bases)) * np.pi / width)
    basis = np.hamming(width)[:, None] * cosines
    return Projection(context, np.kron(basis, np.eye(n_static)).astype(np.float32))


def fit_projection(
    start: Projection,
    utterances: Iterable[tuple[Array, Array]],
    n_classes: int,
    dim: int,
    workers: Workers = SERIAL,
) -> Projection:
    """Keep the directions of ``start`` that best tell some classes apart.

    Parameters
    ----------
    utterances
        Each is (time, static) frames, and (time,) their classes, with -1 for frames to leave out.
    dim
        The most directions to keep. Each has about unit variance within a class.
    """
    size = start.matrix.shape[1]
    scatter, sums, counts = np.zeros((size, size)), np.zeros((n_classes, size)), np.zeros(n_classes)

    def measure(utterance: tuple[Array, Array]) -> tuple[Array, Array, Array, Array] | None:
        static, classes = utterance
        frames, classes = start.apply(static)[classes >= 0], classes[classes >= 0]
        if not len(runs := np.flatnonzero(np.diff(classes, prepend=-1))):
            return None
        return (
            frames.T @ frames,
            classes[runs],
            np.add.reduceat(frames, runs).astype(float),
            classes,
        )

    utterances = iter(utterances)
    while some := list(islice(utterances, _AT_ONCE)):
        for squares, run_classes, run_sums, classes in filter(None, workers.map(measure, some)):
            scatter += squares
            np.add.at(sums, run_classes, run_sums)
            counts += np.bincount(classes, minlength=n_classes)
    explained = sums.T @ (sums / np.maximum(counts, 1)[:, None]) / counts.sum()
    mean = sums.sum(axis=0) / counts.sum()
    within, between = scatter / counts.sum() - explained, explained - np.outer(mean, mean)
    within += np.diag(_RIDGE * np.abs(within.diagonal()) + 1e-4 * between.diagonal() + 1e-6)
    whitener = np.linalg.inv(np.linalg.cholesky(within))
    directions = np.linalg.eigh(whitener @ between @ whitener.T).eigenvectors[:, ::-1][:, :dim]
    return Projection(start.context, (start.matrix @ whitener.T @ directions).astype(np.float32))
