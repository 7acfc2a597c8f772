"""Retraining a model on a new speaker's audio, with any articulation hidden."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from artic.core.corpus import Corpus
from artic.core.skips import Skip
from artic.core.workers import Workers
from artic.language.lexicon import LexiconLike, read_lexicon
from artic.language.transcript_graph import HALTING
from artic.models.engine.em import Trainer
from artic.models.engine.update import Smoothing
from artic.models.examples import Example, check_some_left, read_examples
from artic.models.model import AcousticModel
from artic.models.realignment import Transcripts, find_transcripts
from artic.models.segments import model_batches
from artic.models.training import TrainingData, with_examples
from artic.models.transcripts import Aligner, label_examples, look_up

RETRAINING = Smoothing(mean=3.0, variance=30.0)
_MAX_PASSES = 12
_TOLERANCE = 0.02  # nats a frame


def read_labelled(
    model: AcousticModel, corpus: Corpus, lexicon: LexiconLike, workers: Workers
) -> tuple[list[Example], list[Skip]]:
    """Return the examples of `read_transcribed`, and what was skipped."""
    data = read_transcribed(model, corpus, lexicon, workers)
    return list(data.examples), list(data.skipped)


def read_transcribed(
    model: AcousticModel, corpus: Corpus, lexicon: LexiconLike, workers: Workers
) -> TrainingData:
    """Read a corpus with a model's features, and align with that model what has no labels."""
    examples, skipped = read_examples(corpus, model.front_end, workers)
    silent = {e.utterance.id for e in examples if np.ptp(e.static, axis=0).max() < 1e-3}
    skipped += [Skip("utterances that are silent", name) for name in sorted(silent)]
    examples, transcripts = [e for e in examples if e.utterance.id not in silent], Transcripts()
    if texts := {e.utterance.id: e.text or "" for e in examples if not e.phones}:
        known = read_lexicon(model.lexicon if lexicon is None else lexicon)
        words, unknown = look_up(texts, known)
        transcripts = find_transcripts(examples, known)
        aligner = Aligner(model, transcripts.lexicon, HALTING)
        examples = [e for e in examples if e.phones or e.utterance.id in words]
        examples, failed = label_examples(aligner, examples, words, workers)
        skipped += unknown + failed
    check_some_left(len(examples), corpus, skipped)
    return TrainingData(examples, model.front_end, None, tuple(skipped), (), transcripts)


def retrain(
    model: AcousticModel,
    examples: Sequence[Example],
    workers: Workers,
    smoothing: Smoothing = RETRAINING,
) -> AcousticModel:
    """Re-estimate every parameter on labelled examples until the likelihood settles.

    The starting model is the prior, so a phone that the examples lack keeps its parameters.
    A DBN's codes are hidden, and its components drift from their articulatory meaning.
    """
    batches, skipped = model_batches(examples, model, workers)
    trainer = Trainer(smoothing, workers)
    hmms = trainer.run(model.hmms, batches, _MAX_PASSES, prior=model.hmms, tolerance=_TOLERANCE)
    record = replace(
        with_examples(model.record, examples),
        log_likelihoods=(*model.record.log_likelihoods, *trainer.log_likelihoods),
        skipped=tuple(skipped),
        notes=(f"Retrained on utterances: {len(examples)}",),
    )
    return replace(model, hmms=hmms, record=record)
