"""The estimators that are trained on one fold of the data."""

from dataclasses import dataclass, field

import numpy as np

from artic.core.arrays import Array
from artic.models.inversion.mixture import Mixture, fit_mixture
from artic.models.inversion.network import Network, fit_network

METHODS = ("best", "mixture", "network", "ridge")
_RIDGE = 0.03
_DIM = 30
_LAG = 6
_SHRINKAGE = 0.15
_SHARPNESS = 0.5  # Neighbouring frames are near duplicates, so a mixture is too sure of itself.
_FRAMES_PER_GAUSSIAN = 400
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
    """

    ridge: Array = field(repr=False)
    reduction: Array | None = field(default=None, repr=False)
    mixture: Mixture | None = None
    network: Network | None = None

    def estimate(self, inputs: Array) -> tuple[dict[str, Array], Array]:
        """Return (time, target) each method's estimate, and the mixture's variance or else 0."""
        estimates = {"ridge": inputs @ self.ridge}
        variances = np.zeros_like(estimates["ridge"])
        if self.mixture:
            estimates["mixture"], variances = self.mixture.regress(
                inputs @ self.reduction, _SHARPNESS
            )
        if self.network:
            estimates["network"] = self.network.activations(inputs)[-1]
        return estimates, variances


def fit_member(
    inputs: Array, targets: Array, rows: Array, method: str, gaussians: int, seed: int
) -> Member:
    """Train on some ``rows`` of the (time, input) features and (time, target) movement."""
    scatter, cross, n_targets = 0.0, 0.0, targets.shape[1]
    for block in np.array_split(rows, 1 + len(rows) // _BLOCK):
        # Where the sensors were and will be a little later adds directions for the mixture.
        near = [
            rows[np.clip(np.searchsorted(rows, block) + n, 0, len(rows) - 1)] for n in (-_LAG, _LAG)
        ]
        wide = np.hstack([targets[block], *(targets[other, : n_targets // 2] for other in near)])
        own = inputs[block]
        scatter, cross = scatter + (own.T @ own).astype(float), cross + (own.T @ wide).astype(float)
    slopes = np.linalg.solve(scatter + _RIDGE * len(rows) * np.eye(inputs.shape[1]), cross)
    reduction, mixture, network = None, None, None
    if method in ("best", "mixture"):
        powers, directions = np.linalg.eigh(slopes.T @ scatter @ slopes)
        kept = np.flatnonzero(powers > 1e-6 * powers[-1])[-_DIM:]
        reduction = (slopes @ directions[:, kept]).astype(np.float32)
        size = int(np.clip(len(rows) // _FRAMES_PER_GAUSSIAN, 1, gaussians))
        sample = rows[seed % 2 :: 2]
        joint = np.hstack([(inputs @ reduction)[sample], targets[sample]])
        mixture = fit_mixture(joint, size, shrinkage=_SHRINKAGE, n_passes=10, seed=seed)
    if method in ("best", "network"):
        network = fit_network(inputs, targets, rows, seed)
    return Member(slopes[:, :n_targets].astype(np.float32), reduction, mixture, network)
