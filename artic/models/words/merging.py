"""Merging the nodes of a graph that have the same past or the same future."""

import numpy as np

from artic.core.arrays import Array, offsets_of
from artic.models.engine.graph import Graph

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def merge_twins(graph: Graph) -> Graph:
    """Return a graph with the same best paths and scores. With triphones it is far smaller.

    Two nodes of one state and one phone arc become one if all arcs into them agree, or all arcs
    out of them. Each round can uncover more.
    """
    targets = np.repeat(np.arange(len(graph.columns)), np.diff(graph.offsets))
    sources, columns, origins = graph.sources.astype(np.int64), graph.columns, graph.origins
    kinds, arcs = (
        _digest(graph.log_weights.view(np.uint64), graph.transitions),
        np.arange(len(targets)),
    )
    for by_past in (True, True, False, False):
        own, other = (targets, sources) if by_past else (sources, targets)
        keys = _digest(columns, origins)
        np.add.at(keys, own, _digest(kinds[arcs], np.where(own == other, -1, other)))
        keys[[0, -1]] = 0, 1
        # The first or the last twin stays, so that arcs between junctions still lead upwards.
        places = np.arange(len(keys))[:: 1 if by_past else -1]
        _, first, groups = np.unique(keys[places], return_index=True, return_inverse=True)
        twins = places[first][groups][places]
        stays = twins == np.arange(len(keys))
        number, kept = (np.cumsum(stays) - 1)[twins], stays[own]
        sources, targets, arcs = number[sources[kept]], number[targets[kept]], arcs[kept]
        columns, origins = columns[stays], origins[stays]
    order = np.argsort(targets, kind="stable")
    return Graph(
        offsets=offsets_of(np.bincount(targets, minlength=len(columns))).astype(np.uint32),
        sources=sources[order].astype(np.uint32),
        log_weights=graph.log_weights[arcs[order]],
        transitions=graph.transitions[arcs[order]],
        states=graph.states,
        columns=columns,
        origins=origins,
        is_chain=False,
    )


def _digest(*columns: Array) -> Array:
    """Return 64 well-mixed bits for each row."""
    digest = np.full(len(columns[0]), _MIXER)
    for column in columns:
        digest = (digest ^ column.astype(np.uint64)) * _MIXER
        digest = (digest ^ digest >> np.uint64(32)) * _MIXER
        digest ^= digest >> np.uint64(29)
    return digest
