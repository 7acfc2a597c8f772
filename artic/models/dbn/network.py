"""The discrete part of a DBN, as a pomegranate ``BayesianNetwork``.

Node 0 is the phone and its state as one value, which keeps pomegranate's queries exact. Codes
belong to a phone, so node 0 is a parent of every other node.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.hmms import Hmms
from artic.models.engine.statistics import Statistics
from artic.models.model import NODES, Articulation

Parents = tuple[tuple[int, ...], ...]
"""For each code node, its parents as indices into `NODES`."""

STRUCTURES: dict[str, Parents] = {
    "dbn-a": ((0,),),
    "dbn-a2": ((0,), (0,), (0,)),
    "dbn-a3": ((0,), (0, 1), (0, 2)),
}
_FRAMES_PER_CODE = 5.0


def read_structure(network: Any) -> Parents:
    """Return the arcs among A, Av and Aa of a pomegranate network, or of text like "A>Av,A>Aa".

    A network has these three nodes, or the state and then these three.
    """
    arcs = []
    if isinstance(network, str):
        names = {name.lower(): index for index, name in enumerate(NODES)}
        for chain in filter(None, re.split(r"[,;]", re.sub(r"\s|-", "", network.lower()))):
            for name in (nodes := chain.split(">")):
                check_choice("a node of the network", name, names)
            arcs += [(names[a], names[b]) for a, b in pairwise(nodes)]
    else:
        nodes = list(getattr(network, "distributions", ()))
        if len(nodes) not in (3, 4):
            raise InputError(
                "network must be a fitted or assembled pomegranate BayesianNetwork over "
                f"(A, Av, Aa) or (state, A, Av, Aa); got {len(nodes)} nodes."
            )
        index = {id(node): i for i, node in enumerate(nodes, 4 - len(nodes))}
        arcs = [(index[id(parent)], index[id(child)]) for parent, child in network.edges]
    parents = {node: sorted({0, *(a for a, b in arcs if b == node)}) for node in (1, 2, 3)}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError:
        raise InputError("The network's arcs form a cycle. Remove one of them.") from None
    return tuple(map(tuple, parents.values()))


def refit_network(hmms: Hmms, statistics: Statistics, parents: Parents, n_codes: int) -> Hmms:
    """Fit the network to the expected codes, and compile its tables into mixture weights."""
    streams = []
    for stream, moments, observed in zip(
        hmms.emissions.streams, statistics.moments, statistics.code_counts, strict=True
    ):
        own = parents if len(hmms.emissions.streams) == 1 else ((0,),)
        hidden = np.maximum(moments[:, -1] - stream.sum_over_codes(observed), 0)
        counts = observed + hidden[stream.code_rows] * stream.code_shares
        shape = (len(counts), *[n_codes] * len(own))
        tables = fit_tables(own, _smoothed(counts.reshape(shape), stream.code_shares > 0))
        streams.append(_compiled(stream, _joint(own, tables)))
    return replace(hmms, emissions=Emissions(tuple(streams)))


def network_of(hmms: Hmms, articulation: Articulation) -> Any:
    """Return the network that a model's emissions stand for."""
    parents, shares = articulation.parents, articulation.state_shares
    n_codes, streams = int(articulation.codebook.sizes.max()), hmms.emissions.streams
    if articulation.has_arc:
        occupancies = [t.occupancy.reshape(shares.shape[1], -1) for t in hmms.topologies]
        joints = [np.vstack([np.pad(o, ((0, 0), (0, n_codes - o.shape[1]))) for o in occupancies])]
    else:
        joints = [np.asarray(stream.code_probabilities) for stream in streams]
    own = parents if len(streams) == 1 else ((0,),)
    shape = (shares.size, *[n_codes] * len(own))
    tables = [table for joint in joints for table in fit_tables(own, joint.reshape(shape))]
    return build_network(parents, shares.ravel(), tables)


def fit_tables(parents: Parents, counts: Array) -> list[Array]:
    """Fit a network to (state, code, ...) soft counts, and return each code node's table."""
    uniform = [
        np.full([counts.shape[i] for i in (*own, node)], 1 / counts.shape[node])
        for node, own in enumerate(parents, 1)
    ]
    network = build_network(parents, np.full(len(counts), 1 / len(counts)), uniform)
    tables = []
    for node, own in enumerate(parents, 1):
        # A node sees only its parents, so the other nodes are summed out: far fewer rows.
        family = np.einsum(counts, range(counts.ndim), [*own, node])
        distribution, seen = network.distributions[node], family > 0
        distribution.fit(np.argwhere(seen)[..., None], family[seen].astype(np.float32))
        tables.append(distribution.probs[0].detach().numpy().astype(float))
    return [table / table.sum(axis=-1, keepdims=True) for table in tables]


def build_network(parents: Parents, state_shares: Array, tables: Sequence[Array]) -> Any:
    """Return the network with these tables. Each has an axis for each parent, then its own."""
    from pomegranate.bayesian_network import BayesianNetwork
    from pomegranate.distributions import Categorical, ConditionalCategorical

    nodes = [Categorical([state_shares.tolist()])]
    nodes += [ConditionalCategorical([table.astype(np.float32)]) for table in tables]
    edges = [(nodes[p], nodes[node]) for node, own in enumerate(parents, 1) for p in own]
    return BayesianNetwork(nodes, edges)


def _smoothed(counts: Array, possible: Array) -> Array:
    """Add a few frames for each code, spread as if the nodes were independent given the state."""
    possible, axes = possible.reshape(counts.shape), range(1, counts.ndim)
    prior = np.ones(counts.shape)
    for axis in axes:
        others = tuple(other for other in axes if other != axis)
        used = possible.any(axis=others, keepdims=True)
        marginal = counts.sum(axis=others, keepdims=True) + 0.5 * used
        prior *= marginal / marginal.sum(axis=axis, keepdims=True)
    return counts + _FRAMES_PER_CODE * used.sum(axis=-1, keepdims=True) * prior


def _joint(parents: Parents, tables: Sequence[Array]) -> Array:
    """Return (state, cell) P(all codes | state)."""
    operands: list[Any] = []
    for node, (own, table) in enumerate(zip(parents, tables, strict=True), 1):
        operands += [table, [*own, node]]
    return np.einsum(*operands, range(len(parents) + 1)).reshape(len(tables[0]), -1)


def _compiled(stream: Stream, joint: Array) -> Stream:
    return replace(stream, code_probabilities=joint, weights=stream.sum_over_codes(joint))
