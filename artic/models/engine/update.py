"""The M step: new parameters from statistics."""

from dataclasses import dataclass, replace

import numpy as np

from artic.core.arrays import Array, offsets_of
from artic.models.engine.emissions import Stream
from artic.models.engine.hmms import Topology

_TINY = 1e-10


@dataclass(frozen=True)
class Smoothing:
    """How far estimates lean on their prior, each in frames' worth of evidence.

    With every field at 0 the update is plain maximum likelihood.

    Attributes
    ----------
    mean, variance
        Towards the Gaussian of the parent: for a component, that of its whole state.
    count
        Added to the count of every component and every possible transition.
    floor
        The least variance, as a share of the variance of all frames.
    shared
        Whether a state's components share one variance, which halves the cost of scoring.
    """

    mean: float = 10.0
    variance: float = 50.0
    count: float = 0.5
    floor: float = 0.01
    shared: bool = False


def update_stream(
    stream: Stream,
    moments: Array,
    smoothing: Smoothing,
    *,
    prior: Stream | None = None,
) -> Stream:
    """Re-estimate means, variances and weights. A component without evidence keeps its own.

    Parameters
    ----------
    moments
        From `Statistics`.
    prior
        Smooth each component towards its counterpart here instead: MAP adaptation.
    """
    overall = np.zeros(len(moments), np.int64)
    means, variances = _estimate(_pool(moments, overall), stream.means, stream.variances, 0, 0)
    floor = np.maximum(smoothing.floor * variances, _TINY)
    counts = moments[:, -1] + smoothing.count
    if prior is None:
        variances = np.maximum(variances, floor)
        pooled = _pool(moments, stream.states)
        means, variances = _estimate(
            pooled, means, variances, smoothing.mean / 10, smoothing.variance / 10
        )
    else:
        means, variances = prior.means, prior.variances
        counts = moments[:, -1] + smoothing.mean * prior.weights
    means, variances = _estimate(moments, means, variances, smoothing.mean, smoothing.variance)
    if smoothing.shared and prior is None:
        shares = counts[:, None] + _TINY
        variances = _pool(shares * variances, stream.states) / _pool(shares, stream.states)
    idle = (moments[:, -1:] + smoothing.mean <= _TINY) | (prior is None) & (
        _pool(moments[:, -1:], stream.states) <= _TINY
    )
    counts = counts + _TINY * stream.weights
    weights = counts / _pool(counts, stream.states)
    has_codes = stream.code_components is not None
    return replace(
        stream,
        weights=weights,
        code_probabilities=stream.code_shares * weights[stream.code_rows] if has_codes else None,
        means=np.where(idle, stream.means, means),
        variances=np.where(idle, stream.variances, np.maximum(variances, floor)),
    )


def update_topology(
    topology: Topology, counts: Array, smoothing: Smoothing, prior: Topology | None = None
) -> Topology:
    """Re-estimate transitions from their counts. What was impossible stays so."""
    old = topology.probabilities
    added = smoothing.mean * prior.probabilities if prior else smoothing.count * (old > 0)
    counts = counts + added + _TINY * old
    return Topology(counts / counts.sum(axis=1, keepdims=True))


def split_components(stream: Stream, sizes: Array) -> Stream:
    """Grow each state towards ``sizes`` components, at most twofold, by splitting its heaviest."""
    n_splits = np.clip(sizes - stream.sizes, 0, stream.sizes)
    rank = np.empty(len(stream.weights), np.int64)
    rank[np.lexsort((-stream.weights, stream.states))] = np.arange(len(rank))
    copies = 1 + (rank - stream.offsets[stream.states] < n_splits[stream.states])
    parents = np.repeat(np.arange(len(rank)), copies)
    side = 2 * (np.arange(len(parents)) - offsets_of(copies)[parents]) - (copies[parents] - 1)
    # Neighbours part along different diagonals, or repeated splits would all lie on one line.
    signs = np.random.default_rng(len(rank)).choice([-1.0, 1.0], stream.means.shape)
    shifts = 0.2 * side[:, None] * (signs * np.sqrt(stream.variances))[parents]
    return Stream(
        sizes=stream.sizes + n_splits,
        weights=(stream.weights / copies)[parents],
        means=stream.means[parents] + shifts,
        variances=stream.variances[parents],
    )


def _pool(values: Array, groups: Array) -> Array:
    """Give each row the sum over its group of consecutive rows."""
    is_first = np.diff(groups, prepend=-1) != 0
    return np.add.reduceat(values, np.flatnonzero(is_first))[np.cumsum(is_first) - 1]


def _estimate(
    moments: Array, means: Array, variances: Array, mean_frames: float, variance_frames: float
) -> tuple[Array, Array]:
    """Return means and variances that weigh moments against a prior."""
    dim = means.shape[1]
    sums, squares, counts = moments[:, :dim], moments[:, dim:-1], moments[:, -1:]
    mean_frames, variance_frames = mean_frames + _TINY, variance_frames + _TINY
    new_means = (sums + mean_frames * means) / (counts + mean_frames)
    scatter = np.maximum(squares - new_means * (2 * sums - counts * new_means), 0)
    return new_means, (scatter + variance_frames * variances) / (counts + variance_frames)
