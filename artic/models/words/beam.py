"""The best path through a large graph, following only the paths that are near the best so far."""

import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array, offsets_of
from artic.models.engine.contexts import Arrays
from artic.models.engine.graph import Graph
from artic.models.engine.hmms import Hmms
from artic.models.paths import Route
from artic.models.words import beam_kernels as kernels
from artic.models.words.beam_kernels import NAT, NONE, OPEN, SHIFT

_BLOCK_CELLS = 2**19
_TRAIL_ROWS = 2**16
_KEPT_ARCS = 2**23
_PACKING = threading.Lock()


class Found(NamedTuple):
    """A route, its log score, and the mean number of nodes that were active in a frame."""

    route: Route
    log_score: float
    n_active: float


class BeamSearch:
    """A graph with its arcs listed by the node that they leave. Threads may share it.

    It serves any `Hmms` of the shape that the graph was compiled for. Fixed weights are moved as
    early as they can go, so that a path is judged with the least that it has yet to pay.
    """

    def __init__(self, graph: Graph) -> None:
        ahead = kernels.best_completions(graph.offsets, graph.sources, graph.log_weights)
        is_junction = graph.columns < 0
        order = np.argsort(is_junction, kind="stable")
        number = np.empty(len(order), np.uint32)
        number[order] = np.arange(len(order))
        n_into = np.diff(graph.offsets)
        pushed = np.repeat(ahead, n_into) + graph.log_weights
        np.subtract(pushed, ahead[graph.sources], out=pushed, where=pushed > -np.inf)
        enters = is_junction[graph.sources] & np.repeat(~is_junction, n_into)
        targets = np.repeat(number << 1, n_into) | enters

        self.states = graph.states
        self.has_path = bool(ahead[0] > -np.inf)
        self._start, self._origins = float(ahead[0]), graph.origins[order]
        self._columns = graph.columns[order[: (~is_junction).sum()]].astype(np.uint32)
        self._parts = number[graph.sources], targets, pushed, graph.transitions
        self._packed: dict[bytes, Arrays] = {}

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
        n_nodes, n_emitting = len(self._origins), len(self._columns)
        graph = *self._arcs_of(hmms), self._columns
        work = (
            waiting := np.full(n_nodes, NONE),
            np.empty(2 * n_nodes + 2, np.uint32),
            np.empty(n_emitting, np.int64),
            np.zeros((n_nodes - n_emitting) // 32 + 1, np.int64),
        )
        trail, counts = np.empty((_TRAIL_ROWS, 3), np.int32), np.array([0, 1, 0, 0], np.int64)
        frame, beam = 0, float(min(beam, OPEN))
        for scores in blocks:
            is_last = frame + len(scores) == n_frames
            trail = kernels.advance(
                graph, scores, frame, is_last, beam, max_active, work, trail, counts
            )
            frame += len(scores)
        if not frame or (token := int(waiting[-1])) == NONE:
            return None
        rows, link = [], token % (1 << SHIFT) >> 1
        while link:
            rows.append(link)
            link = trail[link, 2]
        nodes, starts, _ = trail[rows[::-1]].T
        route = Route(self._origins[nodes], np.append(starts, n_frames))
        log_score = self._start + (counts[3] + (token >> SHIFT)) / NAT
        return Found(route, float(log_score), float(counts[2] / n_frames))

    def _arcs_of(self, hmms: Hmms) -> Arrays:
        """Return the bounds and arcs for some transitions, and keep those of the last speakers."""
        with _PACKING:
            if (key := hmms.log_transitions.tobytes()) not in self._packed:
                n_kept = 1 + _KEPT_ARCS // len(self._parts[0])
                self._packed = dict([*self._packed.items()][-n_kept:])
                self._packed[key] = self._pack(hmms.log_transitions)
            return self._packed[key]

    def _pack(self, log_transitions: Array) -> Arrays:
        sources, targets, pushed, transitions = self._parts
        arcs = pushed + log_transitions[transitions]
        possible = arcs > -OPEN
        sources, arcs = sources[possible], arcs[possible]
        arcs = np.rint(arcs * NAT, out=arcs).astype(np.int64)
        order = np.argsort((sources.astype(np.int64) << 36) - arcs, kind="stable")
        arcs <<= SHIFT
        arcs |= targets[possible]
        bounds = offsets_of(np.bincount(sources, minlength=len(self._origins)))
        return bounds.astype(np.uint32), arcs[order]
