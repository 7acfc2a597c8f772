"""Phone labels from transcripts alone: a flat start, and embedded Baum-Welch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from artic.core.errors import InputError
from artic.core.labels import SILENCE, is_silence
from artic.core.skips import Skip, describe_skips, name_some
from artic.core.workers import Workers
from artic.features.front_end import FrontEnd
from artic.language.lexicon import Lexicon
from artic.language.transcript_graph import FLUENT, HALTING, TOLERANT
from artic.models.engine.em import Trainer, update
from artic.models.engine.hmms import left_to_right
from artic.models.engine.update import Smoothing
from artic.models.examples import Example
from artic.models.hmm import flat_hmms, grow_hmm, start_model
from artic.models.model import AcousticModel
from artic.models.recipe import Recipe
from artic.models.stacking import stack_frames
from artic.models.transcripts import Aligner, label_examples, look_up

_FIRST_SECONDS = 600.0
_LONG_SECONDS = 30.0
_LOST_SECONDS = 40.0
_MOST_FOREIGN = 0.2
_SHARED_PASSES = _FREE_PASSES = 5
_SMOOTHING = Smoothing(mean=1.0, variance=20.0)
_ROUGH = Recipe(gaussians=4, frames_per_gaussian=150, project=False, smoothing=_SMOOTHING)


def label_from_transcripts(
    examples: Sequence[Example],
    lexicon: Lexicon,
    front_end: FrontEnd,
    workers: Workers,
    silence_states: int | None = None,
) -> tuple[list[Example], list[Skip]]:
    """Give phones to every example that has only a transcript, or skip it.

    Where most of the speech has labels already, a model trained on those aligns the rest, so
    that the two agree on the phones and on where they begin. ``silence_states`` is as in
    `Recipe`; such a silence also comes more freely inside words.
    """
    labelled = [example for example in examples if example.phones]
    texts = {e.utterance.id: e.text or "" for e in examples if not e.phones}
    try:
        words, skipped = look_up(texts, lexicon)
    except InputError as error:
        if not labelled:
            raise
        return labelled, [Skip("utterances with unknown words", str(error), len(texts))]
    skipped += [Skip("transcripts without words", name) for name in words if not words[name]]
    words = {name: each for name, each in words.items() if each}
    examples = [e for e in examples if e.phones or e.utterance.id in words]
    if not examples:
        raise InputError(f"No transcript can be aligned.\n{describe_skips(skipped)}")
    whole, lexicon = lexicon, lexicon.select({word for each in words.values() for word in each})
    trainer, rough = Trainer(_SMOOTHING, workers), replace(_ROUGH, silence_states=silence_states)
    liberties = HALTING if silence_states else TOLERANT

    def rough_model(examples: Sequence[Example]) -> AcousticModel:
        return grow_hmm(start_model(examples, front_end, rough, trainer), rough, trainer)

    def align(model: AcousticModel) -> tuple[list[Example], list[Skip]]:
        aligned, failed = label_examples(
            Aligner(model, lexicon, liberties), examples, words, workers
        )
        if not aligned:
            raise InputError(f"No transcript can be aligned.\n{describe_skips(failed)}")
        return aligned, failed

    is_mostly_labelled = 2 * sum(e.duration for e in labelled) > sum(e.duration for e in examples)
    if not is_mostly_labelled and (first := _first_examples([e for e in examples if not e.phones])):
        spelling = _spelling(labelled, whole) if labelled else {}
        aligned, _ = align(_embedded_model(first, words, lexicon, front_end, trainer))
        model = rough_model(
            [_respell(e, spelling) if e.utterance.id in words else e for e in aligned]
        )
    elif labelled:
        model = rough_model(labelled)
    else:
        raise InputError(
            f"Training from transcripts needs recordings of at most {_LOST_SECONDS:.0f} s to start "
            "from, and there are too few. Cut a few minutes into sentences, or label these "
            "recordings with `artic align` and a model trained elsewhere."
        )
    aligned, failed = align(model)
    return aligned, skipped + failed


def _first_examples(examples: Sequence[Example]) -> list[Example]:
    """Return an even sample of the short utterances: a flat model loses its way in long ones."""
    median = np.median([example.duration for example in examples])
    short = [e for e in examples if e.duration <= np.clip(median, _LONG_SECONDS, _LOST_SECONDS)]
    seconds = sum(example.duration for example in short)
    if median > _LOST_SECONDS and seconds < _LONG_SECONDS:
        return []
    return short[:: max(int(seconds / _FIRST_SECONDS), 1)]


def _spelling(labelled: Sequence[Example], lexicon: Lexicon) -> dict[str, str]:
    """Return how the labels write the lexicon's phones, so that no phone gets two models."""
    counts = Counter(token.label for example in labelled for token in example.phones or ())
    labels, phones = [label for label, _ in counts.most_common()], lexicon.phones
    small = Lexicon({phone: ((phone,),) for phone in phones})
    speech = [label for label in labels if not is_silence(label)]
    foreign = [label for label in speech if not small.numbered([label])]
    if sum(counts[p] for p in foreign) > _MOST_FOREIGN * sum(counts[p] for p in speech):
        raise InputError(
            f"The labels have phones that {lexicon.name} lacks: {name_some(foreign)}. Give a "
            "--lexicon in the labels' phones, or align every utterance with --ignore-labels."
        )
    numbers = small.phone_numbers(labels)
    return {phone: labels[numbers[phone]] for phone in phones if numbers[phone] >= 0}


def _respell(example: Example, spelling: Mapping[str, str]) -> Example:
    phones = (t._replace(label=spelling.get(t.label, t.label)) for t in example.phones or ())
    return replace(example, phones=tuple(phones))


def _embedded_model(
    examples: Sequence[Example],
    words: Mapping[str, Sequence[str]],
    lexicon: Lexicon,
    front_end: FrontEnd,
    trainer: Trainer,
) -> AcousticModel:
    phones = lexicon.phones if any(map(is_silence, lexicon.phones)) else (*lexicon.phones, SILENCE)
    hmms = flat_hmms([left_to_right(3)] * len(phones), stack_frames(examples, front_end))
    model = AcousticModel("hmm", phones, hmms, front_end, np.zeros((len(phones) + 1,) * 2))
    aligner = Aligner(model, lexicon, FLUENT)
    batches = [aligner.batch(example, words[example.utterance.id]) for example in examples]

    # At first a phone's states share one Gaussian. Free states settle on a neighbour's sound:
    # the closure of a stop ends up in the vowel before it.
    for _ in range(_SHARED_PASSES):
        statistics = trainer.expect(hmms, batches)
        shared = statistics.moments[0].reshape(len(phones), 3, -1).mean(axis=1).repeat(3, axis=0)
        hmms = update(hmms, replace(statistics, moments=(shared,)), trainer.smoothing)
    return replace(model, hmms=trainer.run(hmms, batches, _FREE_PASSES))
