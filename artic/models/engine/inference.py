"""Forward-backward and Viterbi: frames through a graph.

Long input goes block by block. Where keeping every block would take too much memory, only the
scores at its start are kept, and the block is computed again on the way back.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array, read_only
from artic.core.scratch import digest_of
from artic.models.engine import trellis_kernels as kernels
from artic.models.engine.graph import Graph
from artic.models.engine.hmms import Hmms
from artic.models.engine.scorer import Scores

BLOCK_CELLS = 2**21
KEPT_CELLS = 2**24
BAND = 4096
"""In a long chain, the search covers this many nodes on each side of the best one so far."""


@dataclass(frozen=True, eq=False)
class Batch:
    """Sequences that share a graph.

    Attributes
    ----------
    frames
        (time, dim) one sequence after another.
    lengths
        Of each sequence, at least 1. By default all frames are one sequence.
    codes
        (time, stream) articulatory codes, -1 where hidden.
    """

    graph: Graph
    frames: Array = field(repr=False)
    lengths: Array | None = field(default=None, repr=False)
    codes: Array | None = field(default=None, repr=False)

    @property
    def states(self) -> Array:
        """The states that the frames may be in."""
        return self.graph.states

    @cached_property
    def digest(self) -> str:
        """Differs for batches that differ."""
        graph = (getattr(self.graph, part.name) for part in fields(Graph))
        return digest_of(self.frames[:], self.lengths, self.codes, *graph)


class Posteriors(NamedTuple):
    """Each sequence's log-likelihood (``-inf`` if it has no path), and each transition's count."""

    log_likelihoods: Array
    transition_counts: Array


class Path(NamedTuple):
    """The best path.

    ``nodes`` is (time,), with -1 throughout a sequence that has no path. ``entered`` is (time,),
    True where a phone begins. ``log_scores`` has an entry for each sequence.
    """

    nodes: Array
    entered: Array
    log_scores: Array


def forward_backward(
    hmms: Hmms, batch: Batch, visit: Callable[[slice, Scores, Array], None]
) -> Posteriors:
    """Sum over all paths.

    ``visit(frames, scores, occupancy)`` is called for each block of frames, last block first.
    ``occupancy`` is (state, time): P(state | all frames), for the states of the graph.
    """
    trellis = _Trellis(hmms, batch, best_only=False)
    graph = batch.graph
    posterior, arc_counts = np.zeros(len(graph.columns)), np.zeros(len(graph.sources))
    for block in trellis.backwards():
        band, values = block.band, block.scores.values
        occupancy = np.zeros(values.shape[::-1], np.float32)
        kernels.backward(
            *band.graph, values, block.starts, trellis.initial[band.nodes], block.alphas,
            posterior[band.nodes], occupancy, arc_counts[band.arcs],
        )  # fmt: skip
        visit(block.frames, block.scores, occupancy)
    counts = np.bincount(graph.transitions, arc_counts, len(hmms.log_transitions))
    return Posteriors(trellis.totals, counts)


def viterbi(hmms: Hmms, batch: Batch, *, scored: bool = False) -> Path:
    """Find the best path. If ``scored``, the frames are the scores of the graph's states."""
    trellis = _Trellis(hmms, batch, best_only=True, scored=scored)
    nodes, entered = np.empty(len(batch.frames), np.int64), np.zeros(len(batch.frames), bool)
    node = -1
    for block in trellis.backwards():
        band, path = block.band, nodes[block.frames]
        low = band.nodes.start
        node = kernels.trace_back(
            *band.graph, block.starts, trellis.initial[band.nodes], block.alphas,
            node - low, path, entered[block.frames],
        )  # fmt: skip
        node += low if node >= 0 else 0
        path[path >= 0] += low
    return Path(nodes, entered, trellis.totals)


class _Band(NamedTuple):
    """Consecutive nodes and the arcs into them, numbered from 0 as the kernels take them."""

    nodes: slice
    arcs: slice
    graph: tuple[Array, Array, Array, Array]


class _Block(NamedTuple):
    frames: slice
    band: _Band
    starts: Array
    scores: Scores
    alphas: Array


class _Trellis:
    """Runs the forward pass, and then gives its blocks back in reverse."""

    def __init__(self, hmms: Hmms, batch: Batch, *, best_only: bool, scored: bool = False) -> None:
        graph, n_frames = batch.graph, len(batch.frames)
        self._scorer = None if scored else hmms.scorer
        self._batch, self._best_only = batch, best_only
        self._weights = graph.log_weights + hmms.log_transitions[graph.transitions]
        self._hub = graph.hub.sources, kernels.weigh_hub(graph.hub.arcs, self._weights)
        self._starts = np.zeros(n_frames + 1, bool)
        self._starts[0] = True
        self._starts[n_frames if batch.lengths is None else np.cumsum(batch.lengths)] = True
        n_nodes = len(graph.columns)
        band = self._band(0, n_nodes)
        self.initial = kernels.start_scores(*band.graph, best_only)

        banded = graph.is_chain and n_nodes > 2 * BAND and batch.lengths is None
        width = 2 * BAND if banded else n_nodes
        n_kept = len(graph.states) if best_only else hmms.scorer.n_terms(graph.states)
        step = max(BLOCK_CELLS // (width + n_kept), 128)
        self._blocks: list[_Block | tuple[slice, slice, Array]] = []
        row, totals, kept = self.initial.copy(), [], 0
        for start in range(0, n_frames, step):
            frames = slice(start, min(start + step, n_frames))
            if banded:
                best = band.nodes.start + int(row[band.nodes].argmax())
                low = max(best - BAND, band.nodes.start)
                high = n_nodes if frames.stop == n_frames else max(best + BAND, width)
                row[max(low, min(high, band.nodes.stop)) : band.nodes.stop] = -np.inf
                band = self._band(low, min(high, n_nodes))
            before = row[band.nodes].copy()
            block = self._forward(frames, band, before)
            row[band.nodes] = block.alphas[-1]
            totals.append(block.alphas[1:, -1][block.starts[1:]])
            kept += block.alphas.size + sum(part.terms.size for part in block.scores.streams)
            keep = kept <= KEPT_CELLS or frames.stop == n_frames
            self._blocks.append(block if keep else (frames, band.nodes, before))
        self.totals = np.concatenate(totals)

    def backwards(self) -> Iterator[_Block]:
        while self._blocks:
            if isinstance(block := self._blocks.pop(), _Block):
                yield block
            else:
                frames, nodes, before = block
                yield self._forward(frames, self._band(nodes.start, nodes.stop), before)

    def _band(self, low: int, high: int) -> _Band:
        graph = self._batch.graph
        arcs = slice(graph.offsets[low], graph.offsets[high])
        if high - low == len(graph.columns):
            whole = graph.offsets, graph.sources, self._weights, graph.columns
            return _Band(slice(low, high), arcs, whole)
        sources = graph.sources[arcs] - np.uint32(low)  # What lies below wraps to far above.
        inside = sources < high - low
        arrays = (
            read_only(graph.offsets[low : high + 1] - graph.offsets[low]),
            read_only(np.where(inside, sources, np.uint32(0))),
            np.where(inside, self._weights[arcs], -np.inf),
            graph.columns[low:high],
        )
        return _Band(slice(low, high), arcs, arrays)

    def _forward(self, frames: slice, band: _Band, before: Array) -> _Block:
        batch = self._batch
        codes = None if batch.codes is None else batch.codes[frames]
        scores = Scores(batch.frames[frames], ())
        if self._scorer:
            keep = not self._best_only
            scores = self._scorer.score(scores.values, batch.states, codes, keep_terms=keep)
        starts = self._starts[frames.start : frames.stop + 1]
        alphas = np.empty((len(starts), len(before)))
        alphas[0] = before
        kernels.forward(
            *band.graph, *self._hub, scores.values, starts, self.initial[band.nodes], alphas,
            self._best_only,
        )  # fmt: skip
        return _Block(frames, band, starts, scores, alphas)
