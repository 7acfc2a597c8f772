"""Learning from a speaker's audio which pronunciation rules they follow."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.skips import Skip
from artic.core.workers import Workers
from artic.language.grammar import list_grammar
from artic.language.lexicon import Lexicon, Pronunciation, weighted_lexicon
from artic.language.rules import Rules
from artic.language.variants import find_variants
from artic.models.examples import check_some_left, for_each
from artic.models.model import AcousticModel
from artic.models.words.decoder import WordDecoder
from artic.models.words.task import choose_word_search

LEAST_HEARD = 2
LEAST_SHARE = 0.05
_TRIAL_WEIGHT = 0.5
_N_CANDIDATES = 60


class Evidence(NamedTuple):
    """How often a rule was ``heard``, in the ``chances`` that the words gave it."""

    heard: int
    chances: int

    @property
    def weight(self) -> float:
        """The odds that the speaker follows the rule, or 0 if there is too little sign of it."""
        if self.heard < max(LEAST_HEARD, LEAST_SHARE * self.chances):
            return 0.0
        return round(min(self.heard / (self.chances - self.heard + 1), 1.0), 4)


def weigh_rules(
    model: AcousticModel,
    corpus: Corpus,
    words: Mapping[str, Sequence[str]],
    lexicon: Lexicon,
    rules: Rules,
    workers: Workers,
) -> tuple[dict[str, Evidence], list[Skip]]:
    """Align each utterance's ``words`` with every rule on offer, and count which are taken."""
    variants = {
        word: find_variants(lexicon, word, rules, _TRIAL_WEIGHT, _N_CANDIDATES)
        for word in {word for utterance in corpus for word in words[utterance.id]}
    }
    weights = {w: {way: v.weight for way, v in ways.items()} for w, ways in variants.items()}
    offered = weighted_lexicon(weights, lexicon.name)

    def listen(utterance: Utterance) -> list[tuple[str, Pronunciation]]:
        return list(_pronunciations(model, utterance, words[utterance.id], offered))

    said, skipped = for_each(
        listen, corpus, workers, "Listening", "utterances that cannot be aligned"
    )
    check_some_left(len(said), corpus, skipped)
    heard, chances = Counter[str](), Counter[str]()
    for word, way in (token for tokens in said.values() for token in tokens):
        variant = variants[word][way]
        heard.update(edit.rule for edit in variant.edits)
        places = {(e.rule, e.start) for rule in rules.rules for e in rule.edits(variant.usual)}
        chances.update(rule for rule, _ in places)
    return {name: Evidence(heard[name], chances[name]) for name in rules.names}, skipped


def keep_heard(rules: Rules, evidence: Mapping[str, Evidence]) -> Rules:
    """Return the rules that the speaker follows, each weighted by its odds."""
    weighted = (replace(rule, weight=evidence[rule.name].weight) for rule in rules.rules)
    return Rules(tuple(rule for rule in weighted if rule.weight), {}, rules.name)


def _pronunciations(
    model: AcousticModel, utterance: Utterance, words: Sequence[str], lexicon: Lexicon
) -> Iterator[tuple[str, Pronunciation]]:
    own, lexicon = model.for_speaker(utterance.speaker, utterance.severity), lexicon.select(words)
    frames = own.front_end.transform(own.front_end.extract(utterance).static)
    search = choose_word_search(own, beam=inf)
    decoder = WordDecoder(own, lexicon, list_grammar([words], utterance.id), search)
    found = decoder.find(own.hmms, lambda: decoder.beam_search.score(own.hmms, frames), len(frames))
    if found is None:
        raise InputError(f"{utterance.id} is too short for its transcript. Check that they match.")
    arcs, index = found.route.arcs, lexicon.phone_numbers(own.phones)
    ends = np.flatnonzero(decoder.spelling.words[arcs] >= 0) + 1
    for word, phones in zip(
        words, np.split(decoder.spelling.phones.phones[arcs], ends), strict=False
    ):
        spoken = [phone for phone in phones if phone != own.silence]
        yield (
            word,
            next(
                way
                for way in lexicon[word]
                if [index[p] for p in way if index[p] != own.silence] == spoken
            ),
        )
