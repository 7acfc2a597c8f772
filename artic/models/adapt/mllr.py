"""Linear transforms of the means and scalings of the variances (Leggetter and Woodland 1995).

The Gaussians are divided top-down into a regression tree, as far as the data allows. Each class
leans on its parent's transform, so little data changes little.
"""

from dataclasses import replace

import numpy as np

from artic.core.arrays import Array
from artic.models.engine.emissions import Stream
from artic.models.states import weighted_scatters

MIN_FRAMES = 1000.0
PRIOR_FRAMES = 300.0
_SAMPLE = 512
_RIDGE = 0.1


def apply_mllr(
    stream: Stream,
    moments: Array,
    is_silent: Array,
    *,
    n_classes: int = 42,
    variances: bool = True,
    prior_frames: float = PRIOR_FRAMES,
) -> Stream:
    """Return the stream that the best transforms make of this one.

    Parameters
    ----------
    moments
        From `Statistics`.
    is_silent
        (state,) silence has a transform of its own, which is not counted among the classes.
    n_classes
        The most leaves of the tree; 1 gives a global transform.
    variances
        Whether each class's variances are scaled too.
    prior_frames
        The weight of the parent's transform; at the root, of leaving everything as it is.
    """
    means, scales = stream.means.astype(float), np.ones(stream.means.shape)
    silent, counts = is_silent[stream.states], moments[:, -1]

    def transform(members: Array) -> None:
        """Move a class on from where its parent's transform left it."""
        if counts[members].sum() > 0:
            spread = stream.variances[members]
            means[members] += _fit_shifts(means[members], spread, moments[members], prior_frames)
            misfit = _squared_errors(means[members], moments[members]) / spread
            weight = counts[members].sum() + prior_frames
            scales[members] = (misfit.sum(axis=0) + prior_frames * scales[members[0]]) / weight

    transform(np.flatnonzero(silent))
    transform(speech := np.flatnonzero(~silent))
    leaves = [speech]
    for _ in range(n_classes - 1):
        members = leaves.pop(int(np.argmax([counts[leaf].sum() for leaf in leaves])))
        if len(members) < 2 * stream.dim or counts[members].sum() < 2 * MIN_FRAMES:
            break
        side = _halve(stream.means[members] / np.sqrt(stream.variances[members].mean(axis=0)))
        for half in (members[side], members[~side]):
            if counts[half].sum() >= MIN_FRAMES:
                transform(half)
            leaves.append(half)
    spread = stream.variances * np.maximum(scales, 0.1) if variances else stream.variances
    return replace(stream, means=means, variances=spread)


def _fit_shifts(means: Array, variances: Array, moments: Array, prior_frames: float) -> Array:
    """Return (component, dim) the affine function of the means that best explains their errors."""
    dim, counts = means.shape[1], moments[:, -1:]
    extended = np.column_stack([means - means.mean(axis=0), np.ones(len(means))])
    # The prior is frames without any error, spread evenly over a sample of the Gaussians.
    weights, sample = counts.copy(), slice(None, None, len(means) // _SAMPLE + 1)
    weights[sample] += prior_frames / len(weights[sample])
    used = weights[:, 0] > 1e-3
    scatters = weighted_scatters(extended[used], (weights / variances)[used])
    units = np.append(variances.mean(axis=0), 1)
    scatters += (1e-6 + _RIDGE * prior_frames) * np.diag(units) / units[:-1, None, None]
    products = ((moments[:, :dim] - counts * means) / variances).T @ extended
    return extended @ np.linalg.solve(scatters, products[..., None])[..., 0].T


def _squared_errors(means: Array, moments: Array) -> Array:
    sums, squares = np.split(moments[:, :-1], 2, axis=1)
    return squares - means * (2 * sums - moments[:, -1:] * means)


def _halve(points: Array) -> Array:
    """Return (point,) a side of two-means clustering, started along the main axis."""
    points = points - points.mean(axis=0)
    side = points @ np.linalg.eigh(points.T @ points).eigenvectors[:, -1] > 0
    for _ in range(5 if 0 < side.sum() < len(side) else 0):
        one, other = points[side].mean(axis=0), points[~side].mean(axis=0)
        side = (points - (one + other) / 2) @ (one - other) > 0
    return side
