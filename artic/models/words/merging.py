"""A graph of triphones without twins: nodes that have the same past or the same future."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from artic.core.arrays import Array, offsets_of
from artic.core.compiled import kernel
from artic.language.phone_graph import PhoneGraph
from artic.models.engine.contexts import Arrays, unfold
from artic.models.engine.graph import Graph, compile_graph
from artic.models.engine.hmms import Hmms

_PART = 2**15
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def compile_merged(phones: PhoneGraph, hmms: Hmms) -> Graph:
    """Return a graph with the best paths and scores of `compile_graph`, and half its nodes.

    Two nodes of one state and one phone arc become one if all arcs into them agree, or all arcs
    out of them. Each round can uncover more.
    """
    (states, origins), (sources, targets, log_weights, transitions) = _compile(phones, hmms)
    n_nodes, n_arcs = len(states), len(sources)
    for by_past in (True, True, False, False):
        ends = (targets, sources) if by_past else (sources, targets)
        arcs = *ends, log_weights.view(np.uint64), transitions
        n_nodes, n_arcs = _merge(states[:n_nodes], origins, arcs, n_arcs, by_past)
    offsets = offsets_of(np.bincount(targets[:n_arcs], minlength=n_nodes)).astype(np.uint32)
    order = np.argsort(targets[:n_arcs], kind="stable")
    used = np.flatnonzero(np.bincount(states[:n_nodes] + 1)[1:])
    columns = np.full(hmms.emissions.n_states + 1, -1, np.int32)
    columns[used] = np.arange(len(used))
    return Graph(
        offsets=offsets,
        sources=sources[order],
        log_weights=log_weights[order],
        transitions=transitions[order],
        states=used,
        columns=columns[states[:n_nodes]],
        origins=origins[:n_nodes].copy(),
        is_chain=False,
    )


def _compile(phones: PhoneGraph, hmms: Hmms) -> tuple[Arrays, Arrays]:
    """Return each node's state and origin, and each arc's source, target, weight and transition.

    This is `compile_graph` in narrow types, and for a run of junctions at a time: all at once it
    would need several times the memory of its result.
    """
    assert hmms.tying is not None
    graph, copied, lefts, rights = unfold(phones, hmms.variants, np.zeros(len(phones.phones), bool))
    untied = replace(hmms, tying=None)
    sizes = np.append(hmms.sizes, 0)
    firsts = offsets_of(np.bincount(graph.targets, sizes[graph.phones]).astype(np.int64) + 1)
    bounds = offsets_of(np.bincount(graph.targets))
    order = np.argsort(graph.targets, kind="stable").astype(np.int32)

    n_each = np.array([1, *(np.count_nonzero(each.probabilities) for each in hmms.topologies)])
    n_arcs = np.bincount(graph.phones + 1, minlength=len(n_each)) @ n_each
    states, origins = np.full((2, firsts[-1]), -1, np.int32)
    kinds = np.uint32, np.uint32, float, np.min_scalar_type(len(hmms.log_transitions))
    arcs, done = tuple(np.empty(n_arcs, kind) for kind in kinds), 0
    cuts = np.unique(graph.targets[order[::-_PART]]) + 1
    for low, high in pairwise([0, *cuts]):
        # In a part, each arc leaves from a junction of its own. The real nodes come after those.
        own = order[bounds[low] : bounds[high]]
        n, heads = len(own), graph.targets[own] - low
        piece = PhoneGraph(np.arange(n), n + heads, graph.phones[own], graph.log_weights[own])
        part = compile_graph(piece, untied)
        nodes = np.append(firsts[graph.sources[own] + 1] - 1, np.arange(firsts[low], firsts[high]))
        emitting = np.flatnonzero(part.columns >= 0)
        owners, roots = own[part.origins[emitting]], part.states[part.columns[emitting]]
        states[nodes[emitting]] = hmms.tying[roots, lefts[owners], rights[owners]]
        origins[nodes[emitting]] = copied[owners]
        ends = nodes[part.sources], np.repeat(nodes, np.diff(part.offsets))
        for column, values in zip(arcs, (*ends, part.log_weights, part.transitions), strict=True):
            column[done : done + len(values)] = values
        done += len(part.sources)
    return (states, origins), arcs


@kernel
def _merge(
    states: Array, origins: Array, arcs: Arrays, n_arcs: int, by_past: bool
) -> tuple[int, int]:
    """Merge twins in place, and return how many nodes and arcs are left at the arrays' starts.

    An arc is the node whose twins it helps to decide, its other node, and its two labels.
    """
    own, other, weights, transitions = arcs
    keys = np.empty(len(states), np.uint64)
    for node in range(len(keys)):
        keys[node] = _mix(_mix(_MIXER, states[node]), origins[node])
    for arc in range(n_arcs):
        label = _mix(_mix(_MIXER, weights[arc]), transitions[arc])
        keys[own[arc]] += _mix(label, -1 if own[arc] == other[arc] else other[arc])
    keys[0], keys[-1] = 0, 1

    # The first or the last twin stays, so that arcs between junctions still lead upwards.
    twins, table = np.empty(len(keys), np.int32), np.full(2 * len(keys), -1, np.int32)
    for step in range(len(keys)):
        node = step if by_past else len(keys) - 1 - step
        slot = np.int64(keys[node] % np.uint64(len(table)))
        while table[slot] >= 0 and keys[table[slot]] != keys[node]:
            slot -= 1 if slot else 1 - len(table)
        if table[slot] < 0:
            table[slot] = node
        twins[node] = table[slot]

    numbers, n_nodes, n_kept = table, 0, 0
    for node in range(len(keys)):
        if twins[node] == node:
            numbers[node], states[n_nodes], origins[n_nodes] = n_nodes, states[node], origins[node]
            n_nodes += 1
    for arc in range(n_arcs):
        if twins[own[arc]] == own[arc]:
            own[n_kept], other[n_kept] = numbers[own[arc]], numbers[twins[other[arc]]]
            weights[n_kept], transitions[n_kept] = weights[arc], transitions[arc]
            n_kept += 1
    return n_nodes, n_kept


@kernel
def _mix(digest: np.uint64, value: int) -> np.uint64:
    """Return 64 well-mixed bits."""
    digest = (digest ^ np.uint64(value)) * _MIXER
    digest = (digest ^ digest >> np.uint64(32)) * _MIXER
    return digest ^ digest >> np.uint64(29)
