"""How well a combination of phone models recognises held-out speech."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

import numpy as np

from artic.analysis.scores import align_tokens
from artic.core.arrays import Array, offsets_of
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.labels import is_silence
from artic.core.workers import Workers
from artic.language.words import split_words
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch, viterbi
from artic.models.examples import check_some_left, for_each
from artic.models.model import AcousticModel
from artic.models.topology.bank import Bank, Design, Part
from artic.models.words.decoder import WordDecoder

_CACHE_BYTES = 2**30
_BLOCK = 2048
_Finder = Callable[[Array], tuple[float | None, list[str]]]


class Fitness(NamedTuple):
    """100 (N - D - S - I) / N, and the best paths' log score for each frame."""

    accuracy: float
    log_score: float


WORST = Fitness(-inf, -inf)


class Judge:
    """Decodes a fitness set: its words if there is a ``decoder``, and else its phones.

    Each part's scores are computed once. An utterance that no path fits counts as all deletions.
    """

    def __init__(
        self, bank: Bank, corpus: Corpus, decoder: WordDecoder | None, workers: Workers
    ) -> None:
        self.bank, self.decoder, front_end = bank, decoder, bank.base.front_end
        self.unit = "words" if decoder else "phones"

        def read(utterance: Utterance) -> tuple[Array, list[str]]:
            if decoder:
                said = split_words(utterance.read_text())
            else:
                said = [t.label for t in utterance.read_phones() if not is_silence(t.label)]
            return front_end.transform(front_end.extract(utterance).static), said

        found, self.skipped = for_each(read, corpus, workers, "Reading the fitness set")
        check_some_left(len(found), corpus, self.skipped)
        self.skipped += decoder.skipped if decoder else ()
        frames, self.references = zip(*found.values(), strict=True)
        self.n_tokens = sum(map(len, self.references))
        if not self.n_tokens:
            raise InputError(f"The fitness set holds no {self.unit}. List utterances with speech.")
        self._frames, self._offsets = np.concatenate(frames), offsets_of(list(map(len, frames)))
        self._start_cache()

    def __getstate__(self) -> dict[str, Any]:
        if decoder := copy(self.decoder):
            vars(decoder).pop("beam_search", None)  # Each design gets its own.
        return vars(self) | {"scores": None, "decoder": decoder}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_cache()

    def judge_all(
        self, designs: Sequence[Design], workers: Workers, description: str | None = None
    ) -> list[Fitness]:
        """Train what some designs lack, and return their fitness. Both steps run in parallel."""
        self.bank.train(designs, workers, description)
        tasks = [(own, {part: self.bank[part] for part in self.bank.parts(own)}) for own in designs]
        return list(workers.spread(self._judge_with_parts, tasks, keep="function"))

    def __call__(self, design: Design) -> Fitness:
        """Return a design's fitness. One with a part that cannot be trained is the worst."""
        if (model := self.bank.assemble(design)) is None:
            return WORST
        states, find = self._finder(model)
        scores = np.concatenate([self.scores(part) for part in self.bank.parts(design)])
        n_errors, log_score = 0, 0.0
        for said, start, end in zip(
            self.references, self._offsets, self._offsets[1:], strict=False
        ):
            found, heard = find(own := np.ascontiguousarray(scores[states, start:end].T))
            n_errors += sum(first != second for first, second in align_tokens(said, heard))
            log_score += float(own.mean(axis=1).sum()) if found is None else found
        return Fitness(100 * (1 - n_errors / self.n_tokens), log_score / len(self._frames))

    def digest(self) -> str:
        """Return a digest of everything that a design's fitness depends on."""
        bank, decoder = self.bank, self.decoder
        graph = decoder.spelling.weighted(1.0, 0.0) if decoder else bank.base.phone_loop()
        settings = (
            bank.recipe,
            self.references,
            decoder and (decoder.search, decoder.language.words),
        )
        digest = hashlib.blake2b(repr(settings).encode(errors="replace"), digest_size=16)
        for values in (
            bank.frames,
            self._frames,
            *vars(bank.tokens).values(),
            *vars(graph).values(),
        ):
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()

    def _judge_with_parts(self, task: tuple[Design, Mapping[Part, Hmms | None]]) -> Fitness:
        """A judge in another process has a bank of its own, which lacks the newer parts."""
        self.bank.add(task[1])
        return self(task[0])

    def _start_cache(self) -> None:
        n_kept = max(_CACHE_BYTES // (32 * len(self._frames)), len(self.bank.base.phones))
        self.scores = lru_cache(n_kept)(self._score)

    def _score(self, part: Part) -> Array:
        """Return (state, time) the log-likelihoods of all frames."""
        hmms, states = self.bank[part], np.arange(part.shape.states)
        assert hmms
        blocks = (
            self._frames[start : start + _BLOCK] for start in range(0, len(self._frames), _BLOCK)
        )
        return np.concatenate([hmms.scorer.score(own, states).values for own in blocks]).T.copy()

    def _finder(self, model: AcousticModel) -> tuple[Array, _Finder]:
        """Return the states that the search reads, and the search."""
        if self.decoder:
            decoder = self.decoder.changed(model)

            def find_words(scores: Array) -> tuple[float | None, list[str]]:
                found = decoder.find(model.hmms, lambda: [scores], len(scores))
                marks = decoder.spelling.words[found.route.arcs] if found else ()
                return found and found.log_score, split_words(
                    " ".join(decoder.language.words[m] for m in marks if m >= 0)
                )

            return decoder.beam_search.states, find_words

        loop = model.phone_loop()
        graph = compile_graph(loop, model.hmms)

        def find_phones(scores: Array) -> tuple[float | None, list[str]]:
            path = viterbi(model.hmms, Batch(graph, scores), scored=True)
            if path.log_scores[0] == -inf:
                return None, []
            phones = loop.phones[graph.origins[path.nodes[path.entered]]].tolist()
            heard = [model.phones[p] for p in phones if not is_silence(model.phones[p])]
            return float(path.log_scores[0]), heard

        return graph.states, find_phones
