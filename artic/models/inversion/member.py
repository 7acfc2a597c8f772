"""The estimators that are trained on one fold of the data."""

from dataclasses import dataclass, field

import numpy as np

from artic.core.arrays import Array
from artic.features.projection import Projection, modulations
from artic.models.inversion.mixture import Mixture, fit_mixture
from artic.models.inversion.network import Network, fit_network

METHODS = ("best", "mixture", "network", "ridge")
AMPLE_FRAMES = 100_000
"""What has few parameters is fitted to an even sample of about so many."""
_RIDGE = 3e-4  # for each input
_DIM = 30
_LAG = 6
_SHRINKAGE = 0.15
_SHARPNESS = 0.5  # Neighbouring frames are near duplicates, so a mixture is too sure of itself.
_FRAMES_PER_GAUSSIAN = 400
_DIRECT_INPUTS = 96
_BLOCK = 8192


@dataclass(frozen=True, eq=False)
class Member:
    """Maps standardised features to standardised positions and changes.

    Attributes
    ----------
    ridge
        (input, target) the linear estimate.
    reduction, mixture
        (input, dim) the directions that tell most about movement, and their joint mixture with it.
    trends
        Where the inputs are too many for the ``network``, it gets only the first, and these slow
        changes of the reduction.
    """

    ridge: Array = field(repr=False)
    reduction: Array = field(repr=False)
    mixture: Mixture | None = None
    trends: Projection | None = None
    network: Network | None = None

    def estimate(self, inputs: Array) -> tuple[dict[str, Array], Array]:
        """Return (time, target) each method's estimate, and the mixture's variance or else 0."""
        estimates, reduced = {"ridge": inputs @ self.ridge}, inputs @ self.reduction
        variances = np.zeros_like(estimates["ridge"])
        if self.mixture:
            parts = [self.mixture.regress(block, _SHARPNESS) for block in _blocks(reduced)]
            estimates["mixture"], variances = np.concatenate(parts, axis=1)
        if self.network:
            blocks = _blocks(_network_inputs(inputs, reduced, self.trends))
            estimates["network"] = np.concatenate([self.network.activations(b)[-1] for b in blocks])
        return estimates, variances


def fit_member(
    inputs: Array, targets: Array, rows: Array, method: str, gaussians: int, seed: int
) -> Member:
    """Train on some ``rows`` of the (time, input) features and (time, target) movement."""
    ridge, reduction = _fit_linear(inputs, targets, rows)
    mixture, trends, network, heard = None, None, None, inputs
    if method in ("best", "mixture"):
        size = int(np.clip(len(rows) // _FRAMES_PER_GAUSSIAN, 1, gaussians))
        some = rows[seed % 2 :: 2 + len(rows) // AMPLE_FRAMES]
        joint = np.hstack([inputs[some] @ reduction, targets[some]])
        mixture = fit_mixture(joint, size, shrinkage=_SHRINKAGE, n_passes=10, seed=seed)
    if method in ("best", "network"):
        if inputs.shape[1] > _DIRECT_INPUTS:
            reduced = inputs @ reduction
            trends = standardise(modulations(reduced.shape[1], context=10, n_bases=4), reduced)
            heard = _network_inputs(inputs, reduced, trends)
        network = fit_network(heard, targets, rows, seed)
    return Member(ridge, reduction, mixture, trends, network)


def standardise(view: Projection, frames: Array) -> Projection:
    """Scale a projection so that each output has unit spread on (time, static) frames."""
    stride = 1 + len(frames) // AMPLE_FRAMES
    spreads = view.apply_to_each(_blocks(frames)[::stride] if stride > 1 else [frames]).std(axis=0)
    return Projection(view.context, view.matrix / np.maximum(spreads, 1e-6))


def _fit_linear(inputs: Array, targets: Array, rows: Array) -> tuple[Array, Array]:
    """Return the ridge regression, and the main directions of one that looks ahead and back."""
    (_, n_inputs), (_, n_targets) = inputs.shape, targets.shape
    scatter, cross = np.zeros((n_inputs, n_inputs)), np.zeros((n_inputs, 2 * n_targets))
    for block in _blocks(np.arange(len(rows))):
        near = (
            targets[rows.take(block + lag, mode="clip"), : n_targets // 2] for lag in (-_LAG, _LAG)
        )
        own = inputs[rows[block]]
        scatter += own.T @ own
        cross += own.T @ np.hstack([targets[rows[block]], *near])
    slopes = np.linalg.solve(scatter + _RIDGE * n_inputs * len(rows) * np.eye(n_inputs), cross)
    powers, directions = np.linalg.eigh(slopes.T @ scatter @ slopes)
    reduction = slopes @ directions[:, powers >= 1e-6 * powers[-1]][:, -_DIM:]
    return slopes[:, :n_targets].astype(np.float32), reduction.astype(np.float32)


def _network_inputs(inputs: Array, reduced: Array, trends: Projection | None) -> Array:
    return np.hstack([trends.apply(reduced), inputs[:, :_DIRECT_INPUTS]]) if trends else inputs


def _blocks(rows: Array) -> list[Array]:
    return np.array_split(rows, 1 + len(rows) // _BLOCK)
