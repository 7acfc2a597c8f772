"""The utterances, vocabulary and divisions that experiments on words share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from artic.analysis.splits import folds, one_microphone, split, spoken_by
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_range
from artic.core.skips import Skip, name_some
from artic.core.workers import Workers
from artic.language.bigram import Bigram, fit_bigram
from artic.language.lexicon import Lexicon, LexiconLike, read_lexicon
from artic.models.examples import check_some_left, for_each
from artic.models.model import AcousticModel
from artic.models.transcripts import look_up
from artic.models.words.decoder import WordDecoder
from artic.models.words.task import choose_word_search, word_decoder


class Division(NamedTuple):
    """Ids of other speakers to ``train`` on, and of one speaker to ``adapt`` to and ``test`` on."""

    train: tuple[str, ...]
    adapt: tuple[str, ...]
    test: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Material:
    """The utterances that have audio and known words, and the lexicon of exactly those words.

    Attributes
    ----------
    reserved
        The prompts that are kept for testing, when training and test may share none. They are a
        random half, and are never trained on, adapted to or counted in a bigram.
    weight
        Of the bigram, if not each model's own.
    """

    corpus: Corpus
    lexicon: Lexicon
    words: Mapping[str, tuple[str, ...]] = field(repr=False)
    reserved: frozenset[tuple[str, ...]] = field(repr=False)
    seed: int = 0
    weight: float | None = None
    skipped: tuple[Skip, ...] = field(default=(), repr=False)

    def targets(self, speakers: Sequence[str] | None = None) -> list[str]:
        """Return the speakers to test: those named, or else all who are not known as controls."""
        known = self.corpus.speakers
        if unknown := [speaker for speaker in speakers or () if speaker not in known]:
            raise InputError(
                f"{self.corpus.root} has no usable speaker {name_some(unknown)}. "
                f"Choose from {name_some(known, 50)}."
            )
        impaired = [speaker for speaker, severity in known.items() if severity != "control"]
        return list(dict.fromkeys(speakers or impaired or known))

    def trainable(self, speakers: Iterable[str]) -> tuple[str, ...]:
        """Return the ids of these speakers that may be trained on."""
        wanted = set(speakers)
        return tuple(
            u.id
            for u in self.corpus
            if u.speaker in wanted and self.words[u.id] not in self.reserved
        )

    def divide(self, speaker: str, adapt_share: float = 0.25) -> Division:
        """Leave a speaker out. The test has one microphone of each take that is not adapted to."""
        check_range("adapt_share", adapt_share, 0.001, 0.999)
        own = spoken_by(self.corpus, speaker)
        adapt, test = self.trainable([speaker]), self._testable(own.by_id)
        if self.reserved:
            takes = sorted({own[name].take for name in adapt})
            n_wanted = max(round(adapt_share * len({u.take for u in own})), 1)
            chosen = set(np.random.default_rng(self.seed).permutation(takes)[:n_wanted].tolist())
            adapt = tuple(name for name in adapt if own[name].take in chosen)
        else:
            halves = split(own, test_share=1 - adapt_share, seed=self.seed)
            adapt, test = halves.train, self._testable(halves.test)
        if not adapt or not test:
            raise InputError(f"{speaker} has too few prompts to adapt and test. Leave them out.")
        return Division(self.trainable(self.corpus.speakers.keys() - {speaker}), adapt, test)

    def own_folds(self, speaker: str, n_folds: int) -> list[Division]:
        """Divide a speaker's utterances for cross-validation. Each ``adapt`` is a training set.

        ``train`` has the other speakers' utterances, for the bigram. Where no prompt may be
        shared, the folds go by prompt, and ``train`` lacks the fold's prompts.
        """
        by = "prompt" if self.reserved else "utterance"
        divisions = []
        for fold in folds(spoken_by(self.corpus, speaker), n_folds, by=by, seed=self.seed):
            barred = {self.words[name] for name in fold.test} if self.reserved else set()
            others = (u for u in self.corpus if u.speaker != speaker)
            train = tuple(u.id for u in others if self.words[u.id] not in barred)
            test = tuple(one_microphone(self.corpus.select(fold.test)).by_id)
            divisions.append(Division(train, fold.train, test))
        return divisions

    def bigram(self, ids: Iterable[str]) -> Bigram:
        """Return the bigram of these utterances' distinct prompts, over the whole vocabulary."""
        return fit_bigram({self.words[name] for name in ids}, self.lexicon.pronunciations)

    def decoder(
        self, model: AcousticModel, bigram: Bigram, lexicon: Lexicon | None = None
    ) -> WordDecoder:
        """Return a model's decoder, with the search that `artic.decode` would give it."""
        search = choose_word_search(model, weight=self.weight)
        return word_decoder(model, lexicon or self.lexicon, bigram, search=search)

    def describe(self) -> dict[str, object]:
        """Return the facts that a reader of the results needs."""
        return {
            "corpus": self.corpus.root.resolve().name,
            "utterances": len(self.corpus),
            "vocabulary": len(self.lexicon),
            "shared_prompts": not self.reserved,
            "seed": self.seed,
        }

    def _testable(self, ids: Iterable[str]) -> tuple[str, ...]:
        ids = [name for name in ids if not self.reserved or self.words[name] in self.reserved]
        return tuple(one_microphone(self.corpus.select(ids)).by_id) if ids else ()


def read_material(
    corpus: Corpus,
    lexicon: LexiconLike,
    workers: Workers,
    *,
    new_prompts: bool = False,
    seed: int = 0,
    weight: float | None = None,
) -> Material:
    """Read the transcripts. With ``new_prompts``, no test prompt is ever seen in training."""
    check_range("seed", seed, 0, 2**32 - 1)
    check_range("weight", weight or 0, 0, 1000)
    spoken = (utterance for utterance in corpus if utterance.audio)
    texts, skipped = for_each(
        Utterance.read_text, spoken, workers, "Reading", "utterances without a transcript"
    )
    check_some_left(len(texts), corpus, skipped)
    known = read_lexicon(lexicon)
    found, unknown = look_up(texts, known)
    words = {name: tuple(each) for name, each in found.items() if each}
    prompts = sorted(set(words.values()))
    if new_prompts and len(prompts) < 2:
        raise InputError(f"{corpus.root} has one prompt, so training and test must share it.")
    order = np.random.default_rng(seed).permutation(len(prompts))
    reserved = frozenset(prompts[i] for i in order[: len(prompts) // 2] if new_prompts)
    vocabulary = known.select(sorted({word for prompt in prompts for word in prompt}))
    skipped += [Skip("utterances without audio", u.id) for u in corpus if not u.audio]
    skipped += [Skip("transcripts without words", name) for name in found if name not in words]
    lost = (*skipped, *unknown)
    return Material(corpus.select(words), vocabulary, words, reserved, seed, weight, lost)
