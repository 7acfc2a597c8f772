"""Grammars: the sentences that may be said, as a list or in JSGF."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import count, pairwise, repeat
from math import log
from pathlib import Path

import numpy as np

from artic.core.errors import InputError
from artic.core.files import PathLike, read_text
from artic.core.skips import Skip
from artic.language.jsgf import Choice, Expansion, Reference, Repeat, Series, parse_jsgf
from artic.language.word_graph import NO_WORD, WordGraph
from artic.language.words import split_words

MAX_PARTS = 2_000_000
_JSGF = re.compile(r"^\s*#JSGF|<[^<>\s]+>\s*=", re.IGNORECASE | re.MULTILINE)
_HEADING = re.compile(r"words|word ?list|phrases|prompts?|sentences|vocabulary")


@dataclass(frozen=True, eq=False)
class Grammar:
    """Sentences as a graph, and the ``name`` that messages use."""

    network: WordGraph = field(repr=False)
    name: str = "the grammar"
    skipped: tuple[Skip, ...] = field(default=(), repr=False)

    @property
    def words(self) -> tuple[str, ...]:
        """Every word that is used."""
        return self.network.vocabulary

    def graph(self) -> WordGraph:
        """Return the graph of the sentences."""
        return self.network


def read_grammar(path: Grammar | PathLike, known: Container[str] = ()) -> Grammar:
    """Read a JSGF grammar, or a list with a word or a phrase on each line.

    Spellings that are ``known`` keep their hyphens and stops. A `Grammar` passes through.
    """
    if isinstance(path, Grammar):
        return path
    return parse_grammar(read_text(Path(path)), str(path), known)


def parse_grammar(text: str, name: str = "the grammar", known: Container[str] = ()) -> Grammar:
    """As `read_grammar`, from a file's text."""
    if _JSGF.search(text):
        return _Builder(name, *parse_jsgf(name, text, known)).grammar
    if "\\data\\" in text:
        raise InputError(f"{name} is an ARPA language model. Name it with --lm.")
    lines = [split_words(line, known) for line in text.split("\n") if line.lstrip()[:1] != "#"]
    phrases = [words for words in lines if words]
    if phrases and _HEADING.fullmatch(" ".join(phrases[0])) and phrases[0] not in phrases[1:]:
        heading = Skip("headings", f"{name}: {' '.join(phrases.pop(0))!r}. Repeat it to keep it.")
        return Grammar(list_grammar(phrases, name).network, name, (heading,))
    return list_grammar(phrases, name)


def list_grammar(phrases: Iterable[Sequence[str]], name: str = "the list") -> Grammar:
    """Return the grammar in which an utterance is one of these phrases, each as likely."""
    distinct = dict.fromkeys(map(tuple, phrases))
    if not distinct:
        raise InputError(f"{name} holds no words. Write a word or a phrase on each line.")
    return _Builder(name, {}, Choice(tuple((1.0, Series(words)) for words in distinct))).grammar


def _size(part: Expansion, rules: Mapping[str, int]) -> int:
    """Return the number of words, brackets and uses of rules, once every use is written out."""
    if isinstance(part, str):
        return 1
    if isinstance(part, Reference):
        return 1 + rules[part.name]
    if isinstance(part, Repeat):
        return 1 + _size(part.part, rules)
    parts = part.parts if isinstance(part, Series) else (option for _, option in part.options)
    return 1 + sum(map(_size, parts, repeat(rules)))


class _Builder:
    """Lays out an expansion between junctions, a part at a time."""

    def __init__(self, name: str, rules: Mapping[str, Expansion], top: Expansion) -> None:
        self._name, self._rules = name, rules
        self._junctions = count(4)
        self._arcs: list[tuple[int, int, str | None, float]] = [(0, 1, None, 0), (2, 3, None, 0)]
        self._pending: list[tuple[Expansion, int, int, float]] = [(top, 1, 2, 0.0)]
        sizes: dict[str, int] = {}
        for rule, part in rules.items():
            sizes[rule] = min(_size(part, sizes), MAX_PARTS)
        if _size(top, sizes) > MAX_PARTS:
            raise InputError(f"{name} unfolds into more than {MAX_PARTS:,} parts. Use a bigram.")
        while self._pending:
            self._lay(*self._pending.pop())
        self.grammar = Grammar(self._graph(), name)

    def _lay(self, part: Expansion, source: int, target: int, log_p: float) -> None:
        if isinstance(part, str):
            self._arcs.append((source, target, part, log_p))
        elif isinstance(part, Reference):
            self._pending.append((self._rules[part.name], source, target, log_p))
        elif isinstance(part, Choice):
            total = sum(weight for weight, _ in part.options)
            self._pending += [
                (option, source, target, log_p + log(weight / total))
                for weight, option in part.options
                if weight
            ]
        elif isinstance(part, Repeat):
            first, last = next(self._junctions), next(self._junctions)
            self._pending.append((part.part, first, last, 0.0))
            self._arcs += [(source, first, None, log_p), (last, first, None, log(0.5))]
            self._arcs.append((last, target, None, log(0.5)))
        elif not part.parts:
            self._arcs.append((source, target, None, log_p))
        else:
            stops = [source, *(next(self._junctions) for _ in part.parts[1:]), target]
            self._pending += [
                (each, *ends, 0.0 if place else log_p)
                for place, (each, ends) in enumerate(zip(part.parts, pairwise(stops), strict=True))
            ]

    def _graph(self) -> WordGraph:
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for source, target, word, _ in self._arcs:
            sorter.add(source)
            sorter.add(target, *([source] if word is None else []))
        try:
            order = [0, 1, *(j for j in sorter.static_order() if j not in (0, 1, 3)), 3]
        except CycleError:
            raise InputError(
                f"{self._name} repeats something that may be empty, as in [a]* or (a*)+. "
                "Write a* instead."
            ) from None
        number = {junction: place for place, junction in enumerate(order)}
        words = tuple(sorted({arc[2] for arc in self._arcs if arc[2] is not None}))
        if not words:
            raise InputError(f"{self._name} allows no words. Add some to its public rule.")
        index = {word: place for place, word in enumerate(words)}
        rows = [(number[s], number[t], index.get(w or "", NO_WORD)) for s, t, w, _ in self._arcs]
        sources, targets, labels = np.array(rows).T
        return WordGraph(
            words, sources, targets, labels, np.array([a[3] for a in self._arcs], float)
        )
