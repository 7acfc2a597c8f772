"""The articulation that a DBN expects, from the posterior over its codes."""

from collections.abc import Callable

import numpy as np

from artic.core.arrays import Array, ranges
from artic.core.errors import InputError
from artic.kinematics.filters import low_pass
from artic.models.engine.graph import compile_graph
from artic.models.engine.inference import Batch, forward_backward
from artic.models.engine.scorer import Scores
from artic.models.inversion.model import speaker_space
from artic.models.model import AcousticModel, Articulation

_CUTOFF = 6.0  # Hz


def component_shapes(model: AcousticModel, articulation: Articulation) -> Array:
    """Return (component, column) the mean position that each Gaussian stands for."""
    stream, codebook = model.hmms.emissions.streams[0], articulation.codebook
    n_codes = int(codebook.sizes.max())
    shapes = np.zeros((len(model.phones), n_codes, 2 * len(codebook.sensors)))
    for own, quantiser in zip(shapes, codebook.quantisers[0], strict=True):
        own[: len(quantiser.centroids)] = quantiser.shapes
    # A cell of DBN-A3 is (a, v, c), and only a tells the position.
    n_cells = stream.code_shares.shape[1]
    codes = np.arange(n_cells) * n_codes // n_cells
    by_state = np.repeat(shapes, model.hmms.sizes, axis=0)
    return np.column_stack(
        [
            stream.sum_over_codes(stream.code_shares * own[:, codes])
            for own in by_state.transpose(2, 0, 1)
        ]
    )


def expectation_of(
    model: AcousticModel, articulation: Articulation
) -> Callable[[Array, str], tuple[Array, Array]]:
    """Return a function like `InversionModel.estimate`. Its standard deviations are NaN."""
    shapes, normaliser = component_shapes(model, articulation), articulation.codebook.normaliser
    graph, stream = compile_graph(model.phone_loop(), model.hmms), model.hmms.emissions.streams[0]
    sizes = stream.sizes[graph.states]
    shapes = shapes[ranges(stream.offsets[graph.states], sizes)]
    shapes = (shapes - normaliser.means.mean(axis=0)) / normaliser.spreads.mean(axis=0)
    weights = shapes.astype(np.float32)

    def estimate(static: Array, speaker: str) -> tuple[Array, Array]:
        path = np.empty((len(static), shapes.shape[1]))

        def visit(frames: slice, scores: Scores, occupancy: Array) -> None:
            path[frames] = (scores.streams[0].shares() * np.repeat(occupancy.T, sizes, 1)) @ weights

        batch = Batch(graph, model.front_end.transform(static))
        if forward_backward(model.hmms, batch, visit).log_likelihoods[0] == -np.inf:
            raise InputError("it is too short to hold a phone. Check the recording.")
        centre, spread = speaker_space(normaliser, speaker)
        return centre + spread * low_pass(path, 1 / model.front_end.step, _CUTOFF), path * np.nan

    return estimate
