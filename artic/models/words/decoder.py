"""From frames to words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError, check_range
from artic.core.skips import Skip, name_some
from artic.language.bigram import Bigram
from artic.language.grammar import Grammar
from artic.language.lexicon import Lexicon
from artic.language.word_graph import NO_WORD, Spelling, spell
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Hmms
from artic.models.hypotheses import Hypothesis
from artic.models.model import AcousticModel
from artic.models.words.beam import BeamSearch, Found
from artic.models.words.merging import compile_merged

MAX_PRONUNCIATIONS = 300_000
MAX_TRIPHONE_PRONUNCIATIONS = 50_000
_FILLERS = frozenset({"<unk>", "[unk]", "!sil", "<sil>", "-pau-"})


@dataclass(frozen=True)
class WordSearch:
    """How words are decoded. Costs and the beam are in nats.

    Attributes
    ----------
    weight, penalty
        The factor on the language model's logs, and the cost of each word.
    beam, max_active
        How far behind the best a path may fall, and how many nodes are followed at most.
        By default the beam grows with the cost of a word. An infinite one lifts both limits.
    pause, inner_pause
        The cost of a silence between words, and inside a word.
    noise
        Silence never scores more than this behind a frame's best state, so that it can take in
        breaths, false starts and other sounds that are no words.
    """

    weight: float = 40.0
    penalty: float = 10.0
    beam: float | None = None
    max_active: int = 3000
    pause: float = 0.0
    inner_pause: float = 80.0
    noise: float = 17.0

    def __post_init__(self) -> None:
        check_range("weight", self.weight, 0, 1000)
        check_range("penalty", self.penalty, -1000, 1000)
        check_range("beam", self.width, 1, inf)
        check_range("max_active", self.max_active, 1, inf)

    @property
    def width(self) -> float:
        """The beam that is used."""
        return 80 + 9 * self.weight + max(self.penalty, 0) if self.beam is None else self.beam


@dataclass(frozen=True, eq=False)
class WordDecoder:
    """Finds the best words for some frames. Call it as a `Decoder`; threads may share it."""

    model: AcousticModel
    lexicon: Lexicon
    language: Bigram | Grammar
    search: WordSearch = WordSearch()
    _spelling: Spelling | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not self._spelling and not self._pronunciations:
            raise InputError(" ".join(skip.detail for skip in self.skipped))
        if not self.beam_search.has_path:
            causes = " ".join(skip.detail for skip in self.skipped) or "Check its last words."
            raise InputError(f"{self.language.name} allows no sentence that can be said. {causes}")

    def __call__(
        self, frames: Array, duration: float, own: AcousticModel | None = None
    ) -> Hypothesis | None:
        """Decode (time, dim) frames, if wished with a speaker's ``own`` version of the model."""
        own = own or self.model
        found = self.find(own.hmms, lambda: self.beam_search.score(own.hmms, frames), len(frames))
        return found and self._hypothesis(found, own.front_end.step, duration)

    def recognise(self, scores: Array, hmms: Hmms | None = None) -> tuple[str, ...] | None:
        """Return the words for (time, state) the scores of ``beam_search.states``, if any fit."""
        found = self.find(hmms or self.model.hmms, lambda: [scores], len(scores))
        return found and self._words(found)

    def changed(
        self, model: AcousticModel | None = None, search: WordSearch | None = None
    ) -> "WordDecoder":
        """Return the decoder for other models of the same phones, or for another search."""
        model, search = model or self.model, search or self.search
        ours, theirs = ((s.pause, s.inner_pause) for s in (self.search, search))
        spelling = self.spelling if ours == theirs and model.phones == self.model.phones else None
        return WordDecoder(model, self.lexicon, self.language, search, spelling)

    @cached_property
    def skipped(self) -> tuple[Skip, ...]:
        """The language model's words that cannot be recognised."""
        lost = sorted({*self.language.words} - self._pronunciations.keys() - _FILLERS)
        unknown = [word for word in lost if word not in self.lexicon]
        unspeakable = [word for word in lost if word in self.lexicon]
        skips = (
            Skip(
                "words without a pronunciation",
                f"{self.lexicon.name} lacks these words of {self.language.name}: "
                f"{name_some(unknown)}. Add them, or name another with --lexicon.",
                len(unknown),
            ),
            Skip(
                "words with a phone that the model lacks",
                f"The model cannot say {name_some(unspeakable)}. Use a lexicon in its phones: "
                f"{' '.join(self.model.phones)}.",
                len(unspeakable),
            ),
        )
        return (*self.language.skipped, *(skip for skip in skips if skip.count))

    @cached_property
    def _pronunciations(self) -> dict[str, dict[tuple[int, ...], float]]:
        return self.lexicon.select(self.language.words).numbered_weights(self.model.phones)

    @cached_property
    def spelling(self) -> Spelling:
        """The graph in phones."""
        if self._spelling:
            return self._spelling
        limit = MAX_PRONUNCIATIONS if self.model.hmms.tying is None else MAX_TRIPHONE_PRONUNCIATIONS
        if (size := sum(map(len, self._pronunciations.values()))) > limit:
            raise InputError(
                f"The words to recognise have {size:,} pronunciations; the limit for this model is "
                f"{limit:,}. Give a bigram or a grammar with fewer words."
            )
        costs = {"pause": self.search.pause, "inner_pause": self.search.inner_pause}
        return spell(self.language.graph(), self._pronunciations, self.model.silence, **costs)

    @cached_property
    def beam_search(self) -> BeamSearch:
        """The graph in states."""
        phones = self.spelling.weighted(self.search.weight, self.search.penalty)
        build = compile_graph if self.model.hmms.tying is None else compile_merged
        return BeamSearch(build(phones, self.model.hmms))

    def find(
        self, hmms: Hmms, blocks: Callable[[], Iterable[Array]], n_frames: int
    ) -> Found | None:
        """Search the scores that ``blocks()`` yields, more widely if no path reaches the end."""
        beam, max_active = self.search.width, self.search.max_active
        for widening in (1, 4, inf) if beam < inf else (1,):
            limit = min(max_active * widening, 2**31)
            scores = map(self._allow_noise, blocks())
            if found := self.beam_search.run(hmms, scores, n_frames, beam * widening, int(limit)):
                return found
        return None

    def _allow_noise(self, scores: Array) -> Array:
        scores, silent = np.array(scores, np.float32, order="C"), self._silent_columns
        floors = scores.max(axis=1, keepdims=True) - self.search.noise
        scores[:, silent] = np.maximum(scores[:, silent], floors)
        return scores

    @cached_property
    def _silent_columns(self) -> Array:
        hmms = self.model.hmms
        phones = hmms.state_phones[hmms.roots[self.beam_search.states]]
        return np.flatnonzero(phones == self.model.silence)

    def _words(self, found: Found) -> tuple[str, ...]:
        marks = self.spelling.words[found.route.arcs]
        return tuple(self.language.words[word] for word in marks[marks >= 0])

    def _hypothesis(self, found: Found, step: float, duration: float) -> Hypothesis:
        route, model, words = found.route, self.model, self._words(found)
        marks = self.spelling.words[route.arcs]
        is_end = marks >= 0
        places = np.where(marks == NO_WORD, -1, np.cumsum(is_end) - is_end)
        tiers = {
            "words": route.word_tier(places, words, step, duration),
            "phones": route.phone_tier(self.spelling.phones.phones, model.phones, step, duration),
        }
        return Hypothesis(words, tiers, duration)
