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
    states, firsts = stream.states, stream.offsets[:-1]
    pooled = np.add.reduceat(moments, firsts)
    mean, variance = _estimate(
        pooled.sum(axis=0)[None], stream.means[:1], stream.variances[:1], 0, 0
    )
    floor = np.maximum(smoothing.floor * variance, _TINY)
    idle = moments[:, -1] + smoothing.mean <= _TINY
    if prior is None:
        leaning = smoothing.mean / 10, smoothing.variance / 10
        parents, owners = _estimate(pooled, mean, np.maximum(variance, floor), *leaning), states
        counts = moments[:, -1] + smoothing.count
        idle |= pooled[states, -1] <= _TINY
    else:
        parents, owners = (prior.means, prior.variances), np.arange(len(states))
        counts = moments[:, -1] + smoothing.mean * prior.weights
    means, variances = np.empty_like(stream.means, float), np.empty_like(stream.variances, float)
    for some in stream.blocks():
        towards = parents[0][owners[some]], parents[1][owners[some]]
        means[some], variances[some] = _estimate(
            moments[some], *towards, smoothing.mean, smoothing.variance
        )
    if smoothing.shared and prior is None:
        variances *= (shares := counts[:, None] + _TINY)
        variances = (np.add.reduceat(variances, firsts) / np.add.reduceat(shares, firsts))[states]
    np.maximum(variances, floor, out=variances)
    means[idle], variances[idle] = stream.means[idle], stream.variances[idle]
    counts = counts + _TINY * stream.weights
    weights = counts / np.add.reduceat(counts, firsts)[states]
    has_codes = stream.code_components is not None
    return replace(
        stream,
        weights=weights,
        code_probabilities=stream.code_shares * weights[stream.code_rows] if has_codes else None,
        means=means,
        variances=variances,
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
