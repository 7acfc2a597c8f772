"""Aligning transcripts again, as the model gets better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from artic.core.workers import Workers
from artic.language.lexicon import Lexicon
from artic.language.transcript_graph import HALTING
from artic.language.words import split_words
from artic.models.examples import Example
from artic.models.model import AcousticModel
from artic.models.transcripts import Aligner, label_examples


@dataclass(frozen=True, eq=False)
class Transcripts:
    """The ``words`` of each utterance id that came without phone labels, and their lexicon."""

    words: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)
    lexicon: Lexicon = field(default_factory=lambda: Lexicon({}), repr=False)

    def realign(
        self, model: AcousticModel, examples: Sequence[Example], workers: Workers
    ) -> list[Example]:
        """Return the examples with new phones. Those that cannot be aligned keep their own."""
        aligned: dict[str, Example] = {}
        for speaker, own in by_speaker(examples).items() if self.words else ():
            aligner = Aligner(model.for_speaker(speaker), self.lexicon, HALTING)
            found, _ = label_examples(aligner, own, self.words, workers)
            aligned |= {example.utterance.id: example for example in found}
        return [aligned.get(example.utterance.id, example) for example in examples]


def find_transcripts(examples: Sequence[Example], lexicon: Lexicon) -> Transcripts:
    """Return the transcripts of the examples without phones, where the lexicon has every word."""
    words = {e.utterance.id: split_words(e.text or "", lexicon) for e in examples if not e.phones}
    words = {name: each for name, each in words.items() if all(w in lexicon for w in each)}
    return Transcripts(words, lexicon.select({word for each in words.values() for word in each}))


def by_speaker(examples: Sequence[Example]) -> dict[str, list[Example]]:
    """Return each speaker's examples."""
    groups: dict[str, list[Example]] = {}
    for example in examples:
        groups.setdefault(example.utterance.speaker, []).append(example)
    return groups
