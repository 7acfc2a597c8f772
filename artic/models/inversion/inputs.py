"""What the estimators see of each frame: the slow changes of its features."""

from collections.abc import Sequence

import numpy as np

from artic.core.arrays import Array
from artic.features.projection import Projection, modulations

_CONTEXT = 0.1  # s on each side
_N_BASES = 6


def fit_inputs(
    statics: Sequence[Array], step: float
) -> tuple[Array, tuple[Projection, ...], Array]:
    """Return the centre, the projections to apply in turn, and their (time, input) output."""
    centre = sum(own.sum(axis=0, dtype=float) for own in statics) / sum(map(len, statics))
    centre = np.asarray(centre, np.float32)
    view = modulations(len(centre), round(_CONTEXT / step), _N_BASES)
    inputs = np.concatenate([view.apply(own - centre) for own in statics])
    scales = 1 / np.maximum(inputs.std(axis=0), 1e-6)
    inputs *= scales
    return centre, (Projection(view.context, view.matrix * scales),), inputs
