"""Feature transforms that raise the likelihood, estimated row by row (Gales 1998)."""

import numpy as np

from artic.core.arrays import Array
from artic.core.workers import SERIAL, Workers
from artic.models.states import Targets, weighted_scatters

PRIOR_FRAMES = 200.0
_SWEEPS = 20


def fit_cmllr(
    targets: Targets, prior_frames: float = PRIOR_FRAMES, workers: Workers = SERIAL
) -> Array:
    """Return (dim + 1, dim) the affine map of the frames that best fits their Gaussians.

    ``prior_frames`` imagined frames fit already, so that a few real ones change little.
    """
    frames, precisions, means = targets
    n_frames, dim = frames.shape
    centre = frames.mean(axis=0)
    extended = np.column_stack([frames - centre, np.ones(n_frames, np.float32)])
    scatters = weighted_scatters(extended, precisions, workers)
    products = (precisions * (means - centre)).T.astype(float) @ extended

    # The imagined frames spread as the real ones do, with the model's variance besides.
    precision = precisions.mean(axis=0, dtype=float)
    spread = np.diag(np.append(frames.var(axis=0, dtype=float) + 1 / precision, 1))
    weight = prior_frames + 1e-6
    scatters += weight * precision[:, None, None] * spread
    products += weight * (precision[:, None] * spread[:dim] - np.eye(dim, dim + 1))

    rows = _optimise_rows(scatters, products, n_frames + weight)
    rows[:, -1] += centre - rows[:, :-1] @ centre
    return rows.T


def fit_mllt(targets: Targets, workers: Workers = SERIAL) -> Array:
    """Return (dim, dim) the map of frames and means after which diagonal Gaussians fit best."""
    frames, precisions, means = targets
    scatters = weighted_scatters(frames - means, precisions, workers) + np.eye(frames.shape[1])
    return _optimise_rows(scatters, np.zeros(scatters.shape[:2]), len(frames) + 1).T


def chain_warps(first: Array | None, second: Array) -> Array:
    """Return the one (dim + 1, dim) affine map that does what two do in turn."""
    if first is None:
        return second
    return np.vstack([first[:-1] @ second[:-1], first[-1] @ second[:-1] + second[-1]])


def _optimise_rows(scatters: Array, products: Array, n_frames: float) -> Array:
    """Maximise n log|det A| + sum of (w k - w G w / 2) over the rows w of [A, b]."""
    dim, width = products.shape
    inverses, rows = np.linalg.inv(scatters), np.eye(dim, width)
    solved = np.einsum("ijk,ik->ij", inverses, products)
    for _ in range(_SWEEPS):
        inverse = np.linalg.inv(rows[:, :dim])
        for i in range(dim):
            cofactors = inverse[:, i].copy()
            direction = inverses[i, :, :dim] @ cofactors
            a, b = direction[:dim] @ cofactors, solved[i, :dim] @ cofactors
            # Of the two roots, this one keeps the determinant's sign.
            new = solved[i] + direction * (np.sqrt(b * b + 4 * a * n_frames) - b) / (2 * a)
            change, rows[i] = (new - rows[i])[:dim] @ inverse, new
            inverse -= np.outer(cofactors, change / (1 + change[i]))
    return rows
