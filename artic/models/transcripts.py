"""Transcripts as graphs of a model's phones."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.labels import Tier
from artic.core.skips import Skip, name_some
from artic.core.workers import Workers
from artic.language.lexicon import Lexicon
from artic.language.transcript_graph import TOLERANT, Liberties, TranscriptGraph, transcript_graph
from artic.language.words import split_words
from artic.models.engine.graph import compile_graph
from artic.models.engine.inference import Batch
from artic.models.examples import Example
from artic.models.model import AcousticModel
from artic.models.paths import best_route


def look_up(texts: Mapping[str, str], lexicon: Lexicon) -> tuple[dict[str, list[str]], list[Skip]]:
    """Return the words of each utterance id that the lexicon covers, and an account of the rest.

    Every unknown word is named in one message, which is an error if no utterance is left.
    """
    words = {name: split_words(text, lexicon) for name, text in texts.items()}
    unknown = Counter(word for each in words.values() for word in each if word not in lexicon)
    known = {k: each for k, each in words.items() if not any(word in unknown for word in each)}
    if not unknown:
        return known, []
    message = (
        f"{lexicon.name} lacks {len(unknown)} of the words: {name_some(sorted(unknown), 500)}. "
        "Add them to a lexicon of your own, and name it with --lexicon."
    )
    if not known:
        raise InputError(message)
    return known, [Skip("utterances with unknown words", message, len(words) - len(known))]


@dataclass(frozen=True, eq=False)
class Aligned:
    """An utterance's ``words`` and ``phones``, and the transcript's words that were not said."""

    words: Tier
    phones: Tier
    omitted: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Aligner:
    """Finds where words lie. ``lexicon`` should hold little more than the words that will come."""

    model: AcousticModel
    lexicon: Lexicon
    liberties: Liberties = TOLERANT

    @cached_property
    def _numbered(self) -> dict[str, list[tuple[int, ...]]]:
        return self.lexicon.numbered(self.model.phones)

    def graph(self, name: str, words: Sequence[str]) -> TranscriptGraph:
        """Return the ways to say the words of the utterance called ``name``."""
        for word in words:
            if word not in self._numbered:
                raise InputError(
                    f"{name} has the word {word!r} ({' '.join(self.lexicon[word][0])}), with a "
                    f"phone that the model was not trained on. Use a lexicon in the model's "
                    f"phones: {' '.join(self.model.phones)}."
                )
        if not words and self.model.silence is None:
            raise InputError(f"{name} has no words in its transcript. Write them in.")
        variants = [self._numbered[word] for word in words]
        return transcript_graph(variants, self.model.silence, self.liberties)

    def batch(self, example: Example, words: Sequence[str]) -> Batch:
        """Return an example as embedded training takes it."""
        graph = compile_graph(self.graph(example.utterance.id, words).phones, self.model.hmms)
        return Batch(graph, self.model.front_end.transform(example.static))

    def align(self, name: str, words: Sequence[str], frames: Array, duration: float) -> Aligned:
        """Return the best alignment of (time, dim) frames."""
        model, spoken = self.model, self.graph(name, words)
        phones, places = spoken
        route = best_route(model.hmms, compile_graph(phones, model.hmms, spoken.omissions), frames)
        if route is None:
            raise InputError(f"{name} is too short for its transcript. Check that they match.")
        places, step = places[route.arcs], model.front_end.step
        return Aligned(
            route.word_tier(places, words, step, duration),
            route.phone_tier(phones.phones, model.phones, step, duration),
            tuple(words[place] for place in np.setdiff1d(np.arange(len(words)), places)),
        )


def label_examples(
    aligner: Aligner,
    examples: Sequence[Example],
    words: Mapping[str, Sequence[str]],
    workers: Workers,
) -> tuple[list[Example], list[Skip]]:
    """Give phones to the examples whose ids are in ``words``. Other examples pass through."""

    def label(example: Example) -> tuple[Tier, tuple[str, ...]] | Skip:
        name, frames = example.utterance.id, aligner.model.front_end.transform(example.static)
        try:
            aligned = aligner.align(name, words[name], frames, example.duration)
        except InputError as error:
            return Skip("utterances that cannot be aligned", str(error))
        return aligned.phones, aligned.omitted

    wanted = [example for example in examples if example.utterance.id in words]
    results = dict(zip(wanted, workers.in_processes().map(label, wanted, "Aligning"), strict=True))
    labelled, skipped = [], []
    for example in examples:
        if isinstance(result := results.get(example), Skip):
            skipped.append(result)
            continue
        labelled.append(replace(example, phones=result[0]) if result else example)
        if result and (omitted := result[1]):
            detail = f"{example.utterance.id}: {name_some(omitted)}"
            skipped.append(Skip("transcript words that were not heard", detail, len(omitted)))
    return labelled, skipped
