"""Which state sequences are allowed."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays, offsets_of, ranges
from artic.language.phone_graph import PhoneGraph
from artic.models.engine.contexts import Unfolded, unfold
from artic.models.engine.hmms import Hmms

_LEAST_FILLED = 1 / 4


class Hub(NamedTuple):
    """The junctions that end a phone loop, in which every phone's end leads to every beginning.

    Attributes
    ----------
    sources
        (source,) the nodes that lead into the hub, rising. The hub is every node after the last.
    arcs
        (source, node) the arc from a source to a node of the hub, or -1.
    """

    sources: Array
    arcs: Array


@dataclass(frozen=True, eq=False)
class Graph(ReadOnlyArrays):
    """Emitting nodes and junctions. Paths run from the first node to the last.

    Attributes
    ----------
    offsets
        (node + 1,) the first of the arcs into each node.
    sources, log_weights, transitions
        (arc,) where each arc comes from, its fixed weight, and the transition of the `Hmms`
        that multiplies the weight. So one graph serves every pass of training.
    states
        The states that the graph uses, in rising order.
    columns
        (node,) index into ``states``, or -1 for a junction.
    origins
        (node,) the arc of the `PhoneGraph` that the node comes from, or -1 for a junction.
    is_chain
        Whether paths only ever move on, so that far-off nodes may be left out of the search.
    """

    offsets: Array = field(repr=False)
    sources: Array = field(repr=False)
    log_weights: Array = field(repr=False)
    transitions: Array = field(repr=False)
    states: Array = field(repr=False)
    columns: Array = field(repr=False)
    origins: Array = field(repr=False)
    is_chain: bool

    @cached_property
    def hub(self) -> Hub:
        """The last junctions, if their arcs are dense enough to be taken as a table."""
        none = Hub(np.empty(0, np.int64), np.empty((0, 0), np.int64))
        if self.is_chain:
            return none
        n_nodes = len(self.columns)
        targets = np.repeat(np.arange(n_nodes), np.diff(self.offsets))
        first = np.flatnonzero(self.columns >= 0)[-1] + 2  # After the last phone's end.
        arcs = np.flatnonzero(targets >= first)
        sources, rows = np.unique(np.append(self.sources[arcs], first - 1), return_inverse=True)
        shape = len(sources), n_nodes - first
        if sources[-1] >= first or len(arcs) <= _LEAST_FILLED * shape[0] * shape[1]:
            return none
        table = np.full(shape, -1)
        table[rows[:-1], targets[arcs] - first] = arcs
        has_twins = (table >= 0).sum() < len(arcs)
        return none if has_twins else Hub(sources.astype(np.int64), table)


def compile_graph(phones: PhoneGraph, hmms: Hmms, breaks: Array | bool = False) -> Graph:
    """Put each phone's model in place of its arc.

    A triphone sees its neighbours through arcs without a phone, except the (arc,) ``breaks``.
    """
    is_chain = bool((phones.sources <= phones.targets).all())
    if hmms.tying is None:
        return _compile(phones, hmms, None, is_chain)
    unfolded = unfold(phones, hmms.variants, np.zeros(len(phones.phones), bool) | breaks)
    return _compile(unfolded.phones, hmms, unfolded, is_chain)


def _compile(phones: PhoneGraph, hmms: Hmms, unfolded: Unfolded | None, is_chain: bool) -> Graph:
    """Place each model's nodes just before the junction that its arc ends in."""
    sizes = np.where(phones.phones < 0, 0, hmms.sizes[phones.phones])
    order = np.argsort(phones.targets, kind="stable")
    first_node = np.empty_like(order)
    first_node[order] = offsets_of(sizes[order])[:-1] + phones.targets[order]
    junctions = np.cumsum(np.bincount(phones.targets, sizes).astype(np.int64) + 1) - 1
    n_nodes = junctions[-1] + 1

    nodes = ranges(first_node, sizes)
    arcs = np.repeat(np.arange(len(sizes)), sizes)
    node_states = ranges(hmms.state_offsets[phones.phones], sizes)
    if unfolded and hmms.tying is not None:
        node_states = hmms.tying[node_states, unfolded.lefts[arcs], unfolded.rights[arcs]]
        arcs = unfolded.origins[arcs]
    states, node_columns = np.unique(node_states.astype(np.int64), return_inverse=True)
    columns, origins = np.full((2, n_nodes), -1)
    columns[nodes], origins[nodes] = node_columns, arcs

    # An arc without a phone acts as a model of no states, whose one transition is certain.
    bounds = np.searchsorted(hmms.possible, hmms.transition_offsets)
    n_arcs = np.append(np.diff(bounds), 1)[phones.phones]
    owner = np.repeat(np.arange(len(sizes)), n_arcs)
    possible = np.append(hmms.possible, hmms.transition_offsets[-1])
    transitions = possible[ranges(bounds[phones.phones], n_arcs)]
    size = sizes[owner]
    row, column = np.divmod(transitions - hmms.transition_offsets[phones.phones[owner]], size + 1)
    sources = np.where(row == size, junctions[phones.sources[owner]], first_node[owner] + row)
    targets = np.where(column == size, junctions[phones.targets[owner]], first_node[owner] + column)

    order = np.argsort(targets, kind="stable")
    return Graph(
        offsets=offsets_of(np.bincount(targets, minlength=n_nodes)).astype(np.uint32),
        sources=sources[order].astype(np.uint32),
        log_weights=np.where(row == size, phones.log_weights[owner], 0.0)[order],
        transitions=transitions[order],
        states=states,
        columns=columns,
        origins=origins,
        is_chain=is_chain,
    )
