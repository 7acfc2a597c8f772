"""Adapting a recogniser to the speakers of some utterances."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from artic.core.corpus import Corpus
from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import PathLike
from artic.core.labels import is_silence
from artic.core.skips import Skip, name_some
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.language.lexicon import LexiconLike
from artic.models.adapt.first_pass import heard_examples
from artic.models.adapt.pace import find_stretch, retime, with_stretch
from artic.models.adapt.steps import STEPS
from artic.models.decoding import decode_corpus, phone_decoder
from artic.models.examples import Example
from artic.models.model import AcousticModel, Voice, group_name
from artic.models.realignment import Transcripts, by_speaker
from artic.models.retraining import read_transcribed
from artic.models.segments import model_segments
from artic.models.storage import ModelLike, check_destination, read_model, write_model
from artic.models.training import TrainingData, report_record, with_examples

if TYPE_CHECKING:
    from artic.models.words.task import BigramLike, GrammarLike

BEST = "pace,cmllr,mllr,map"
GROUPINGS = ("speaker", "severity", "all")
_PACE = "pace"
_ENOUGH_SECONDS = 20.0


def adapt(
    model: ModelLike,
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    method: str | Sequence[str] | None = None,
    by: str = "speaker",
    step: float | None = None,
    first_pass: bool = False,
    lm: "BigramLike" = None,
    grammar: "GrammarLike" = None,
    jobs: int | None = None,
) -> AcousticModel:
    """Fit a recogniser to new speakers, from their audio with phone labels or transcripts.

    The result holds a version for each speaker, which decoding and alignment choose by the
    speaker's name. Anyone else gets the version that was adapted to all the utterances together.

    Parameters
    ----------
    out
        The model file to write.
    only
        The utterances to adapt on: their ids, or a file with one id a line.
    lexicon
        For aligning transcripts. By default the model's own, or else CMUdict.
    method
        Steps to take in turn, as a list or with commas: "pace" (a frame step that suits the
        speaking rate), "cmllr", "mllr", "mllr-global", "mllr-means", "map" and "retrain".
        By default "pace,cmllr,mllr,map".
    by
        What gets its own version: each "speaker", each "severity" group, or only "all".
    step
        A frame step in seconds, such as 0.015 for slow speech, in place of the "pace" step.
    first_pass
        Learn from what the model itself recognises, and read no labels or transcripts.
    lm, grammar
        For a first pass in words, as in `artic.decode`. Otherwise it recognises phones.
    jobs
        The cores to use. By default all.
    """
    steps = read_method(method)
    check_choice("by", by, GROUPINGS)
    check_range("step", 0.01 if step is None else step, 0.005, 0.05)
    if not first_pass and (lm is not None or grammar is not None):
        raise InputError("A bigram or grammar serves only a first pass. Add --first-pass.")
    check_destination(out, model)
    model, corpus = read_model(model), read_corpus(corpus, only=only)
    if by == "severity" and (unrated := [s for s, level in corpus.speakers.items() if not level]):
        raise InputError(f"{name_some(unrated)} have no severity. Give it in session.toml.")
    with start_workers(jobs) as workers:
        if first_pass:
            data = _recognise(model, corpus, lexicon, lm, grammar, workers)
        else:
            data = read_transcribed(model, corpus, lexicon, workers)
        adapted = adapt_model(model, data, steps, workers, by=by, step=step)
    report_record(adapted.record)
    if out is not None:
        write_model(out, adapted)
    return adapted


def read_method(method: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the names of a method's steps."""
    text = BEST if method is None else method if isinstance(method, str) else ",".join(method)
    steps = tuple(text.lower().replace("+", " ").replace(",", " ").split()) or (text,)
    for name in steps:
        check_choice("a step of adaptation", name, (_PACE, *STEPS))
    return steps


def adapt_model(
    model: AcousticModel,
    data: TrainingData,
    steps: Sequence[str],
    workers: Workers,
    *,
    by: str = "speaker",
    step: float | None = None,
) -> AcousticModel:
    """As `adapt`, from examples that `read_transcribed` has read with this model."""
    examples, groups = data.examples, dict[str, list[Example]]()
    skipped: Sequence[Skip] = model_segments(examples, model)[1]
    if by == "speaker":
        groups = by_speaker(examples)
    for example in examples if by == "severity" else ():
        groups.setdefault(group_name(example.utterance.severity), []).append(example)

    def fit(start: AcousticModel, own: Sequence[Example]) -> AcousticModel:
        # So little speech tells less than the second pass of a speaker-adaptive model will.
        kept = start.canonical if _speech_seconds(own) < _ENOUGH_SECONDS else None
        start = replace(start, voices={}, canonical=None if kept else start.canonical)
        if step is not None:
            start = with_stretch(start, step / start.front_end.source.step)
        own = retime(own, data.front_end, start.front_end)
        chosen = [name for name in steps if step is None or name != _PACE]
        fitted = take_steps(start, own, data.transcripts, chosen, workers)
        return replace(fitted, canonical=kept or fitted.canonical)

    shared, voices = fit(model, examples), {}
    for name, own in groups.items():
        start = model.for_speaker(name, own[0].utterance.severity)
        fitted = shared if len(groups) == 1 and start is model else fit(start, own)
        hmms, front_end = fitted.hmms, fitted.front_end
        voices[name] = Voice(
            hmms.topologies, hmms.emissions, front_end.stretch, front_end.warp, fitted.canonical
        )
    note = f"Adapted by {', '.join(steps)} on utterances: {len(examples)}"
    record = replace(
        with_examples(model.record, examples), skipped=(*data.skipped, *skipped), notes=(note,)
    )
    # A new speaker still gets a transform of their own from a speaker-adaptive model.
    is_open = model.canonical is not None and len(by_speaker(examples)) > 1
    return replace(
        shared,
        record=record,
        voices={**model.voices, **voices} if by != "all" else {},
        canonical=shared.canonical or (shared.hmms.emissions if is_open else None),
    )


def take_steps(
    model: AcousticModel,
    examples: Sequence[Example],
    transcripts: Transcripts,
    steps: Sequence[str],
    workers: Workers,
) -> AcousticModel:
    """Adapt one version of a model. Transcripts are aligned anew between the steps."""
    for index, name in enumerate(steps):
        if index:
            examples = transcripts.realign(model, examples, workers)
        if name == _PACE:
            paced = with_stretch(model, find_stretch(model, examples))
            model, examples = paced, retime(examples, model.front_end, paced.front_end)
        else:
            model = replace(STEPS[name](model, examples, workers), canonical=None)
    return model


def _speech_seconds(examples: Sequence[Example]) -> float:
    tokens = (token for example in examples for token in example.phones or ())
    return sum(token.end - token.start for token in tokens if not is_silence(token.label))


def _recognise(
    model: AcousticModel,
    corpus: Corpus,
    lexicon: LexiconLike,
    lm: "BigramLike",
    grammar: "GrammarLike",
    workers: Workers,
) -> TrainingData:
    from artic.models.words.task import word_decoder

    if lm is None and grammar is None:
        decoding = decode_corpus(model, corpus, phone_decoder(model), "phones", workers)
    else:
        decoder = word_decoder(model, lexicon, lm, grammar)
        decoding = decode_corpus(model, corpus, decoder, "words", workers)
        decoding = replace(decoding, skipped=(*decoder.skipped, *decoding.skipped))
    examples = heard_examples(model, corpus, decoding.hypotheses, workers)
    return TrainingData(examples, model.front_end, skipped=decoding.skipped)
