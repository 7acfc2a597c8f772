"""The best path through a graph, as labelled intervals."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.labels import Interval, Tier, as_phones
from artic.models.engine.graph import Graph
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch, viterbi


class Route(NamedTuple):
    """(token,) the arcs of the phone graph that were taken, and (token + 1,) their first frames."""

    arcs: Array
    bounds: Array

    def tier(self, labels: Sequence[str], step: float, duration: float) -> Tier:
        """Return the tokens with a label each, in seconds. The last ends with the audio."""
        times = [*np.round(self.bounds[:-1] * step, 9).tolist(), duration]
        return tuple(map(Interval, times, times[1:], labels))

    def phone_tier(
        self, arc_phones: Array, phones: Sequence[str], step: float, duration: float
    ) -> Tier:
        """Return the tokens as phones, with repeated silences joined."""
        return as_phones(self.tier([phones[p] for p in arc_phones[self.arcs]], step, duration))

    def word_tier(self, places: Array, words: Sequence[str], step: float, duration: float) -> Tier:
        """Join the tokens that have one place in ``words``. Place -1 has no label."""
        tokens = zip(places.tolist(), self.tier([""] * len(places), step, duration), strict=True)
        runs = ((p, [token for _, token in run]) for p, run in groupby(tokens, lambda t: t[0]))
        return tuple(Interval(r[0].start, r[-1].end, words[p] if p >= 0 else "") for p, r in runs)


def best_route(hmms: Hmms, graph: Graph, frames: Array) -> Route | None:
    """Return the best way through a graph, or None if the frames are too few for any."""
    path = viterbi(hmms, Batch(graph, frames))
    if path.log_scores[0] == -np.inf:
        return None
    starts = np.flatnonzero(path.entered)
    return Route(graph.origins[path.nodes[starts]], np.append(starts, len(frames)))
