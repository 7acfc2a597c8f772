"""Linear discriminant analysis of each frame together with its neighbours."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from artic.core.arrays import Array, ReadOnlyArrays, offsets_of, ranges
from artic.core.workers import SERIAL, Workers, in_groups

_RIDGE = 0.02
_TIE_BREAK = 1e-4
_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Projection(ReadOnlyArrays):
    """A linear map of ``context`` frames on each side: ``matrix`` is (window * static, dim)."""

    context: int
    matrix: Array = field(repr=False)

    def apply(self, static: Array) -> Array:
        """Return (time, dim) the projection of (time, static) frames. The end frames repeat."""
        return self.apply_to_each([static])

    def apply_to_each(self, statics: Sequence[Array]) -> Array:
        """Return the projections of several utterances, one after another."""
        lengths, margin = np.array([len(static) for static in statics]), self.context
        parts = (
            part for s in statics for part in (s[:1].repeat(margin, 0), s, s[-1:].repeat(margin, 0))
        )
        padded = np.concatenate(list(parts), dtype=np.float32)
        windows = sliding_window_view(padded.ravel(), len(self.matrix))[:: padded.shape[1]]
        rows = ranges(offsets_of(lengths + 2 * margin)[:-1], lengths)
        frames = np.empty((len(rows), self.matrix.shape[1]), np.float32)
        for start in range(0, len(rows), _BLOCK):
            block = slice(start, start + _BLOCK)
            np.matmul(windows[rows[block]], self.matrix, out=frames[block])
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
    from artic.core.sums import sum_rows  # Applying a projection should not load numba.

    size = start.matrix.shape[1]
    scatter, sums, counts = np.zeros((size, size)), np.zeros((n_classes, size)), np.zeros(n_classes)

    def measure(some: Sequence[tuple[Array, Array]]) -> tuple[Array, Array, Array, Array]:
        classes = np.concatenate([own for _, own in some])
        frames = start.apply_to_each([static for static, _ in some])[classes >= 0]
        seen, groups, sizes = np.unique(
            classes[classes >= 0], return_inverse=True, return_counts=True
        )
        return frames.T @ frames, seen, sum_rows(frames, groups, len(seen)), sizes

    groups = in_groups(utterances, lambda utterance: len(utterance[0]), _BLOCK)
    for squares, seen, own_sums, sizes in workers.map(measure, groups):
        scatter += squares
        sums[seen] += own_sums
        counts[seen] += sizes
    explained = sums.T @ (sums / np.maximum(counts, 1)[:, None]) / counts.sum()
    mean = sums.sum(axis=0) / counts.sum()
    within, between = scatter / counts.sum() - explained, explained - np.outer(mean, mean)
    ridge = np.diag(_RIDGE * np.abs(within.diagonal()) + 1e-4 * between.diagonal() + 1e-6)
    whitener = np.linalg.inv(np.linalg.cholesky(within + ridge))
    if np.count_nonzero(counts) <= dim:  # Or rounding would choose the directions that are left.
        between += _TIE_BREAK * within
    directions = np.linalg.eigh(whitener @ between @ whitener.T).eigenvectors[:, ::-1][:, :dim]
    return Projection(start.context, (start.matrix @ whitener.T @ directions).astype(np.float32))
