"""How much likelihood is gained by giving two groups of frames a Gaussian each.

Frames are known by their moments: rows of (sum, sum of squares, count), which add.
"""

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import finite_kernel


def moments_of(frames: Array) -> Array:
    """Return (time, 2 dim + 1) the moments of each single frame."""
    frames = frames.astype(float)
    return np.column_stack([frames, frames**2, np.ones(len(frames))])


def log_likelihood(moments: Array, floor: Array) -> Array:
    """Return the log-likelihood of each row's frames under their own diagonal Gaussian.

    Variances are at least (dim,) ``floor``. Terms that no split changes are left out.
    """
    rows = np.ascontiguousarray(moments).reshape(-1, moments.shape[-1])
    return _log_likelihoods(rows, floor).reshape(moments.shape[:-1])


@finite_kernel
def _log_likelihoods(moments: Array, floor: Array) -> Array:
    dim = len(floor)
    values, variances = np.empty(len(moments)), np.empty(dim)
    for index, row in enumerate(moments):
        share, total, product = 1 / max(row[-1], 1e-10), 0.0, 1.0
        for d in range(dim):
            spread = row[dim + d] * share - (row[d] * share) ** 2
            variances[d] = max(spread, floor[d])
            total += spread / variances[d]
        for variance in variances:  # One log serves as many variances as a product can hold.
            product *= variance
            if not 1e-200 < product < 1e200:
                total, product = total + np.log(product), 1.0
        values[index] = -0.5 * row[-1] * (total + np.log(product))
    return values


def best_split(
    moments: Array, questions: Array, floor: Array, min_frames: float
) -> tuple[float, int]:
    """Return the greatest gain, and which of the (question, row) masks gives it.

    The gain is ``-inf`` if every question leaves a side with under ``min_frames``.
    """
    total = moments.sum(axis=0)
    yes = questions @ moments
    gains = log_likelihood(yes, floor) + log_likelihood(total - yes, floor)
    gains[np.minimum(yes[:, -1], total[-1] - yes[:, -1]) < min_frames] = -np.inf
    return float(gains.max() - log_likelihood(total, floor)), int(gains.argmax())


def two_way_questions(moments: Array, floor: Array) -> Array:
    """Return (row - 1, row) masks that cut the rows, in order along their means' main axis."""
    dim, counts = len(floor), moments[:, -1:]
    means = moments[:, :dim] / counts / np.sqrt(floor)
    centred = means - np.average(means, 0, counts[:, 0])
    axis = np.linalg.svd(centred * np.sqrt(counts), full_matrices=False).Vh[0]
    ranks = np.argsort(np.argsort(centred @ axis))
    return ranks < np.arange(1, len(moments))[:, None]
