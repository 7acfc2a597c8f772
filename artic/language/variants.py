"""Applying rules to a lexicon, and the homophones that follow."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from math import prod
from typing import NamedTuple

from artic.language.lexicon import Lexicon, Pronunciation, weighted_lexicon
from artic.language.rules import Edit, Rules

WEIGHT = 0.3
MAX_VARIANTS = 12
_MAX_EDITS = 60


class Variant(NamedTuple):
    """A pronunciation's ``weight``, the ``usual`` one that it comes from, and the ``edits``."""

    weight: float
    usual: Pronunciation
    edits: tuple[Edit, ...]


def find_variants(
    lexicon: Lexicon, word: str, rules: Rules, weight: float = WEIGHT, limit: int = MAX_VARIANTS
) -> dict[Pronunciation, Variant]:
    """Return a word's own pronunciations, and the ``limit`` likeliest that the rules add.

    A variant has one or two changes, each with its rule's weight or else ``weight``. Rules see
    only the usual pronunciation, so one never feeds another.
    """
    found = {way: Variant(own, way, ()) for way, own in lexicon.weighted(word).items()}
    candidates = [
        Variant(usual.weight * prod(edit.weight for edit in edits), way, edits)
        for way, usual in found.items()
        for edits in _choices([e for rule in rules.rules for e in rule.edits(way, weight)])
    ]
    limit += len(found)
    for variant in sorted(candidates, key=lambda variant: (-variant.weight, len(variant.edits))):
        if len(found) < limit and (phones := _apply(variant.usual, variant.edits)):
            found.setdefault(phones, variant)
    return found


def apply_rules(lexicon: Lexicon, rules: Rules, weight: float = WEIGHT) -> Lexicon:
    """Return a lexicon with the variants that `find_variants` gives for each word.

    >>> from artic.language.rules import read_rules
    >>> apply_rules(Lexicon({"ship": (("sh", "ih", "p"),)}), read_rules().select(["M05"]))["ship"]
    (('sh', 'ih', 'p'), ('s', 'ih', 'p'))
    """
    entries = {
        word: {way: v.weight for way, v in find_variants(lexicon, word, rules, weight).items()}
        for word in lexicon.pronunciations
    }
    return weighted_lexicon(entries, lexicon.name)


def new_homophones(before: Lexicon, after: Lexicon) -> dict[Pronunciation, tuple[str, ...]]:
    """Return the words of each pronunciation that joins some which sounded different before."""
    speakers: dict[Pronunciation, list[str]] = {}
    for word, ways in sorted(after.pronunciations.items()):
        for way in ways:
            speakers.setdefault(way, []).append(word)
    return {
        way: tuple(words)
        for way, words in speakers.items()
        if any({*before[a]}.isdisjoint(before[b]) for a, b in combinations(words, 2))
    }


def _choices(edits: Sequence[Edit]) -> Iterator[tuple[Edit, ...]]:
    yield from ((edit,) for edit in edits)
    likeliest = islice(sorted(edits, key=lambda edit: -edit.weight), _MAX_EDITS)
    for first, second in combinations(sorted(likeliest), 2):
        if first.stop <= second.start and first[:2] != second[:2]:
            yield first, second


def _apply(phones: Pronunciation, edits: Sequence[Edit]) -> Pronunciation:
    for edit in reversed(edits):
        phones = (*phones[: edit.start], *edit.new, *phones[edit.stop :])
    return phones
