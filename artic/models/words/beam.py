"""The best path through a large graph, following only the paths that are near the best so far."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from artic.core.arrays import Array, offsets_of
from artic.models.engine.graph import Graph
from artic.models.engine.hmms import Hmms
from artic.models.paths import Route
from artic.models.words import beam_kernels as kernels

_BLOCK_CELLS = 2**19
_TRAIL_ROWS = 2**16


class Found(NamedTuple):
    """A route, its log score, and the mean number of nodes that were active in a frame."""

    route: Route
    log_score: float
    n_active: float


class BeamSearch:
    """A graph with its arcs listed by the node that they leave. Threads may share it.

    It serves any `Hmms` of the shape that the graph was compiled for.
    """

    def __init__(self, graph: Graph) -> None:
        is_junction = graph.columns < 0
        order = np.argsort(is_junction, kind="stable")
        number = np.empty_like(order)
        number[order] = np.arange(len(order))
        n_emitting = int((~is_junction).sum())
        targets = np.repeat(number, np.diff(graph.offsets))
        keys = 2 * number[graph.sources] + (targets >= n_emitting)
        arcs = np.lexsort((-graph.log_weights, keys))
        self.states = graph.states
        self._origins = graph.origins[order]
        self._bounds = offsets_of(np.bincount(keys, minlength=2 * len(order))).astype(np.uint32)
        self._targets = targets[arcs].astype(np.uint32)
        self._columns = graph.columns[order[:n_emitting]].astype(np.uint32)
        self._fixed, self._transitions = graph.log_weights[arcs], graph.transitions[arcs]
        self._weights: WeakKeyDictionary[Hmms, Array] = WeakKeyDictionary()

    def score(self, hmms: Hmms, frames: Array) -> Iterator[Array]:
        """Yield (time, state) the scores of the graph's states, block after block."""
        step = max(_BLOCK_CELLS // hmms.scorer.n_terms(self.states), 128)
        for start in range(0, len(frames), step):
            yield hmms.scorer.score(frames[start : start + step], self.states).values

    def run(
        self, hmms: Hmms, blocks: Iterable[Array], n_frames: int, beam: float, max_active: int
    ) -> Found | None:
        """Return the best path that stays within ``beam`` nats of each frame's best, if any does.

        At most about ``max_active`` nodes are followed. An infinite beam follows all, and is exact.
        """
        n_nodes = len(self._origins)
        n_junctions = n_nodes - len(self._columns)
        if (weights := self._weights.get(hmms)) is None:
            weights = (self._fixed + hmms.log_transitions[self._transitions]).astype(np.float32)
            self._weights[hmms] = weights
        graph = self._bounds, self._targets, weights, self._columns
        nodes, values, links = tokens = (
            np.empty(2 * n_nodes + 2, np.uint32),
            np.empty(n_nodes, np.float32),
            np.empty(n_nodes, np.int32),
        )
        work = (
            np.full(n_nodes, -np.inf, np.float32),
            np.empty(n_nodes, np.int32),
            np.empty(n_junctions, np.int32),
            np.zeros(n_junctions // 32 + 1, np.int64),
        )
        trail = np.empty((_TRAIL_ROWS + n_junctions, 3), np.int32)
        frame, total, counts = 0, 0.0, np.zeros(3, np.int64)
        for scores in blocks:
            is_last = frame + len(scores) == n_frames
            trail, gained = kernels.advance(
                graph, scores, frame, is_last, float(beam), max_active,
                tokens, work, trail, counts,
            )  # fmt: skip
            frame, total = frame + len(scores), total + gained
        last = counts[0] - 1
        if last < 0 or nodes[last] != n_nodes - 1:
            return None
        rows, link = [], links[last]
        while link >= 0:
            rows.append(link)
            link = trail[link, 2]
        ends, stops, _ = trail[rows[::-1]].T
        route = Route(self._origins[ends], np.append(0, stops))
        return Found(route, total + float(values[last]), counts[2] / n_frames)
