"""The ways in which a transcript may have been spoken."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.language.phone_graph import NO_PHONE, PhoneGraph, from_arcs

Variants = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Liberties:
    """What each departure from a fluent reading costs, in nats. ``inf`` forbids it.

    Attributes
    ----------
    pause, inner_pause
        A silence between words, and inside a word.
    omission, omitted_phone
        A word that was not spoken, and in addition each of its phones.
    """

    pause: float = 2.0
    inner_pause: float = 60.0
    omission: float = 60.0
    omitted_phone: float = 20.0


TOLERANT = Liberties()
HALTING = Liberties(pause=0.0, inner_pause=15.0)
"""For learning from dysarthric speech, where a phone would otherwise swallow the gap beside it."""
FLUENT = Liberties(inner_pause=inf, omission=inf)


class TranscriptGraph(NamedTuple):
    """A graph, and (arc,) the place in the transcript of each arc's word, or -1 between words."""

    phones: PhoneGraph
    words: Array

    @property
    def omissions(self) -> Array:
        """(arc,) which arcs leave a word out. If contexts crossed them, all words would meet."""
        return (self.phones.phones == NO_PHONE) & (self.phones.sources > 0)


def transcript_graph(
    words: Sequence[Variants], silence: int | None, liberties: Liberties = TOLERANT
) -> TranscriptGraph:
    """Return the graph of some words, each given as its pronunciations in phone indices."""
    arcs = [(0, 1, NO_PHONE, 0.0, -1)]

    def allow_pause(junction: int, cost: float, place: int) -> None:
        if silence is not None and cost < inf:
            arcs.append((junction, junction, silence, -cost, place))

    start = 1
    for place, variants in enumerate(words):
        allow_pause(start, liberties.pause if place else 0.0, -1)
        end = start + 1 + sum(len(phones) - 1 for phones in variants)
        free = start + 1
        for phones in variants:
            junctions = [start, *range(free, free := free + len(phones) - 1), end]
            arcs += [(*junctions[i : i + 2], p, 0.0, place) for i, p in enumerate(phones)]  # type: ignore[misc]
            for junction in junctions[1:-1]:
                allow_pause(junction, liberties.inner_pause, place)
        if (cost := liberties.omission + liberties.omitted_phone * min(map(len, variants))) < inf:
            arcs.append((start, end, NO_PHONE, -cost, -1))
        start = end
    allow_pause(start, 0.0, -1)
    return TranscriptGraph(from_arcs(arc[:4] for arc in arcs), np.array([arc[4] for arc in arcs]))
