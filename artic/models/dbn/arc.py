"""DBN-A with an arc from A[t-1] to A[t].

Codes of different phones are unrelated, so the arc starts afresh in each phone. The model is
then an ordinary one in which a phone has a state of one Gaussian for each (state, code).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from artic.core.arrays import Array
from artic.language.phone_graph import phone_sequence
from artic.models.engine.em import Trainer
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Hmms, Topology
from artic.models.engine.inference import Batch

_PRIOR_FRAMES = 3.0
_PASSES = 2


def unroll(topology: Topology, entry: Array, following: Array) -> Topology:
    """Return the topology over (state, code).

    ``entry`` is (state, code), P(code | state) in a phone's first frame, and ``following`` is
    (state, code before, code).
    """
    moves, size = topology.probabilities, entry.size
    unrolled = np.zeros((size + 1, size + 1))
    unrolled[:-1, :-1] = np.einsum("pq,qab->paqb", moves[:-1, :-1], following).reshape(size, size)
    unrolled[-1, :-1] = (moves[-1, :-1, None] * entry).ravel()
    unrolled[:-1, -1] = np.repeat(moves[:-1, -1], entry.shape[1])
    return Topology(unrolled)


def add_arc(compact: Hmms, batches: Sequence[Batch], trainer: Trainer) -> Hmms:
    """Learn how the codes of a trained DBN-A follow each other."""
    (stream,) = compact.emissions.streams
    n_components, n_codes = len(stream.weights), int(stream.sizes.max())
    codes = np.arange(n_components) - stream.offsets[stream.states]
    unrolled = Stream(
        sizes=np.ones(n_components, np.int64),
        weights=np.ones(n_components),
        means=stream.means,
        variances=stream.variances,
        code_components=np.zeros((n_components, n_codes), np.int64),
        code_probabilities=np.eye(n_codes)[codes],
    )
    by_phone = np.split(stream.weights, stream.offsets[compact.state_offsets[1:-1]])
    weights = [own.reshape(n, -1) for own, n in zip(by_phone, compact.sizes, strict=True)]
    no_counts = [np.zeros((own.size + 1,) * 2) for own in weights]
    hmms = Hmms(
        tuple(map(_estimate, compact.topologies, weights, no_counts)), Emissions((unrolled,))
    )

    phones = np.searchsorted(compact.state_offsets, [batch.graph.states[0] for batch in batches])
    batches = [
        replace(batch, graph=compile_graph(phone_sequence([phone]), hmms))
        for phone, batch in zip(phones, batches, strict=True)
    ]
    for _ in range(_PASSES):
        counts = hmms.by_phone(trainer.expect(hmms, batches).transition_counts)
        hmms = replace(hmms, topologies=tuple(map(_estimate, compact.topologies, weights, counts)))
    return hmms


def _estimate(topology: Topology, weights: Array, counts: Array) -> Topology:
    """Smooth each state's table towards its phone's, and that towards P(code | state)."""
    pairs = counts[:-1, :-1].reshape(*weights.shape, *weights.shape).sum(axis=0).transpose(1, 0, 2)
    of_phone = _lean(pairs.sum(axis=0), weights[:, None])
    entry = _lean(counts[-1, :-1].reshape(weights.shape), weights)
    return unroll(topology, entry, _lean(pairs, of_phone))


def _lean(counts: Array, prior: Array) -> Array:
    smoothed = counts + _PRIOR_FRAMES * prior
    return smoothed / smoothed.sum(axis=-1, keepdims=True)
