"""Which word sequences are allowed, and the phones that spell them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from math import inf, log
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.language.phone_graph import NO_PHONE, PhoneGraph

NO_WORD = -1
INSIDE = -2
_DEEPEST = 30


@dataclass(frozen=True, eq=False)
class WordGraph(ReadOnlyArrays):
    """Weighted arcs between numbered junctions. Paths run from junction 0 to the highest.

    Each array is (arc,). An arc carries an index into ``vocabulary``, or `NO_WORD`. One without
    a word must lead to a higher junction. Junction 0 has one arc, to junction 1, and no word
    ends in the highest junction.
    """

    vocabulary: tuple[str, ...] = field(repr=False)
    sources: Array = field(repr=False)
    targets: Array = field(repr=False)
    words: Array = field(repr=False)
    log_probabilities: Array = field(repr=False)


class Spelling(NamedTuple):
    """The phones of a word graph.

    Each array is (arc,). ``words`` has a word's index on its last phone, `INSIDE` on its other
    phones and pauses, and `NO_WORD` elsewhere. The weights of ``phones`` hold the pauses' costs
    alone, so that one spelling serves every language weight and penalty.
    """

    phones: PhoneGraph
    words: Array
    log_probabilities: Array
    begins_word: Array

    def weighted(self, weight: float, penalty: float) -> PhoneGraph:
        """Return the phones with the language model's logs, and the nats charged for each word."""
        graph = self.phones
        logs = graph.log_weights + weight * self.log_probabilities - penalty * self.begins_word
        return PhoneGraph(graph.sources, graph.targets, graph.phones, logs)


class _Way(NamedTuple):
    phones: tuple[int, ...]
    word: int
    target: int
    log_probability: float


def spell(
    graph: WordGraph,
    pronunciations: Mapping[str, Mapping[tuple[int, ...], float]],
    silence: int | None,
    *,
    pause: float = 0.0,
    inner_pause: float = inf,
) -> Spelling:
    """Put each word's weighted pronunciations in place of its arcs. Other words drop out.

    The words that leave a junction share their beginnings, as a tree whose branches carry the
    probability of the likeliest word beyond them. The arcs of one word into one junction share
    their endings. A silence costs ``pause`` nats around words, and ``inner_pause`` inside one.
    """
    spoken, last = graph.words != NO_WORD, int(graph.targets.max())
    leaving: dict[int, list[_Way]] = {}
    columns = graph.sources, graph.targets, graph.words, graph.log_probabilities
    for source, target, word, log_p in zip(*(c[spoken].tolist() for c in columns), strict=True):
        for phones, weight in pronunciations.get(graph.vocabulary[word], {}).items():
            leaving.setdefault(source, []).append(_Way(phones, word, target, log_p + log(weight)))

    tree = _Tree(last)
    for source, ways in leaving.items():
        tree.branch(source, ways, 0, 0.0)
    end = next(tree.junctions)
    pauses = []
    if silence is not None:
        between = {1, *(way.target for ways in leaving.values() for way in ways)}
        inside = range(last, end) if inner_pause < inf else ()
        pauses = [(j, j, silence, NO_WORD, 0.0, False, -pause) for j in sorted(between)]
        pauses += [(j, j, silence, INSIDE, 0.0, False, -inner_pause) for j in inside]
    links = np.zeros(((~spoken).sum(), 7))
    links[:, 0], links[:, 4] = graph.sources[~spoken], graph.log_probabilities[~spoken]
    links[:, 1] = np.where(graph.targets[~spoken] == last, end, graph.targets[~spoken])
    links[:, 2:4] = NO_PHONE, NO_WORD
    table = np.vstack([links, np.array(tree.arcs + pauses).reshape(-1, 7)]).T
    sources, targets, phones, words = table[:4].astype(np.int64)
    return Spelling(PhoneGraph(sources, targets, phones, table[6]), words, table[4], table[5] > 0)


class _Tree:
    """Collects (source, target, phone, word, log-probability, begins a word, cost) arcs."""

    def __init__(self, first_junction: int) -> None:
        self.junctions: Iterator[int] = count(first_junction)
        self.arcs: list[tuple[int, int, int, int, float, bool, float]] = []
        self._endings: dict[tuple[int, int, tuple[int, ...]], int] = {}

    def branch(self, junction: int, ways: list[_Way], depth: int, paid: float) -> None:
        groups: dict[int, list[_Way]] = {}
        for way in ways:
            if len(way.phones) == depth + 1:
                self._finish(junction, way, depth, paid)
            else:
                groups.setdefault(way.phones[depth], []).append(way)
        for phone, group in groups.items():
            if len(group) == 1 or depth > _DEEPEST:
                for way in group:
                    self._finish(junction, way, depth, paid)
            else:
                best, fork = max(way.log_probability for way in group), next(self.junctions)
                self.arcs.append((junction, fork, phone, INSIDE, best - paid, not depth, 0.0))
                self.branch(fork, group, depth + 1, best)

    def _finish(self, junction: int, way: _Way, depth: int, paid: float) -> None:
        """Add the rest of one pronunciation, as far as an ending that exists already."""
        owed = way.log_probability - paid
        for place in range(depth, len(way.phones) - 1):
            key = way.target, way.word, way.phones[place + 1 :]
            if is_new := key not in self._endings:
                self._endings[key] = next(self.junctions)
            target = self._endings[key]
            self.arcs.append((junction, target, way.phones[place], INSIDE, owed, not place, 0.0))
            if not is_new:
                return
            junction, owed = target, 0.0
        is_whole = len(way.phones) == 1
        self.arcs.append((junction, way.target, way.phones[-1], way.word, owed, is_whole, 0.0))
