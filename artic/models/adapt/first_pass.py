"""The second look that a speaker-adaptive model takes at a new speaker."""

from collections.abc import Mapping
from dataclasses import replace

from artic.core.corpus import Corpus, Utterance
from artic.core.workers import Workers
from artic.models.adapt.steps import cmllr
from artic.models.examples import Example, for_each
from artic.models.hypotheses import Hypothesis
from artic.models.model import AcousticModel


def heard_examples(
    model: AcousticModel, corpus: Corpus, heard: Mapping[str, Hypothesis], workers: Workers
) -> list[Example]:
    """Return the utterances that were heard, labelled with the phones that were recognised."""

    def read(utterance: Utterance) -> Example:
        phones = heard[utterance.id].tiers["phones"]
        return Example(utterance, *model.front_end.extract(utterance), phones)

    found, _ = for_each(read, (u for u in corpus if u.id in heard), workers, "Reading")
    return list(found.values())


def refine(
    model: AcousticModel, corpus: Corpus, heard: Mapping[str, Hypothesis], workers: Workers
) -> AcousticModel:
    """Return a speaker-adaptive model's version for the one speaker of a corpus."""
    examples = heard_examples(model, corpus, heard, workers)
    return cmllr(model, examples, workers) if examples else replace(model, canonical=None)
