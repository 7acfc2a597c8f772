"""Training a recogniser from a corpus."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, overload

from artic.core.corpus import Corpus
from artic.core.errors import check_choice
from artic.core.files import PathLike
from artic.core.skips import Skip, report_skips
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.features.front_end import FrontEnd
from artic.features.sources import choose_source
from artic.language.lexicon import Lexicon, LexiconLike, read_lexicon
from artic.language.words import fingerprint
from artic.models.dbn.building import grow_dbn
from artic.models.engine.em import Trainer
from artic.models.engine.passes import scratch_for
from artic.models.examples import Example, add_movement, for_each, identify, read_examples
from artic.models.flat_start import label_from_transcripts
from artic.models.hmm import grow_hmm, start_model
from artic.models.loop_passes import learn_exits
from artic.models.model import AcousticModel, TrainingRecord
from artic.models.realignment import Transcripts, find_transcripts
from artic.models.recipe import KINDS, Recipe, make_recipe
from artic.models.storage import check_destination, write_model
from artic.models.triphones.building import grow_triphones

if TYPE_CHECKING:
    from artic.models.inversion.model import InversionModel


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Labelled examples, the front end that made them, and what happened on the way."""

    examples: Sequence[Example] = field(repr=False)
    front_end: FrontEnd
    lexicon: Lexicon | None = None
    skipped: tuple[Skip, ...] = ()
    notes: tuple[str, ...] = ()
    transcripts: Transcripts = field(default_factory=Transcripts)


@overload
def train(
    corpus: CorpusLike, model: Literal["inversion"], out: PathLike | None = None, **options: Any
) -> "InversionModel": ...
@overload
def train(
    corpus: CorpusLike, model: str = "hmm", out: PathLike | None = None, **options: Any
) -> AcousticModel: ...
def train(
    corpus: CorpusLike,
    model: str = "hmm",
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    recipe: str = "best",
    jobs: int | None = None,
    **options: Any,
) -> "AcousticModel | InversionModel":
    """Train a recogniser. Utterances without phone labels are first aligned to their transcripts.

    Parameters
    ----------
    model
        "hmm", or one of the DBNs of Rudzicz et al. (2012), which see articulation in training:
        "dbn-a", "dbn-a2" or "dbn-a3". "triphone" ties states by decision trees, and "sat"
        also trains them speaker-adaptively. "inversion" is no recogniser: it estimates
        articulation from audio, and its options are the fields of `InversionOptions`.
    out
        The model file to write.
    only
        The utterances to train on: their ids, or a file with one id a line.
    lexicon
        For aligning transcripts. By default CMUdict.
    recipe
        "best", or "paper" for the published method.
    jobs
        The cores to use. By default all. The model does not depend on it.
    **options
        Changes to the recipe: any field of `artic.models.recipe.Recipe`.
    """
    check_choice("model", model, (*KINDS, "inversion"))
    if model == "inversion":
        from artic.models.inversion.training import train_inversion

        options |= {"lexicon": lexicon, "recipe": None if recipe == "best" else recipe}
        return train_inversion(corpus, out, only=only, jobs=jobs, **options)
    chosen = make_recipe(model, recipe, **options)
    check_destination(out)
    corpus = read_corpus(corpus, only=only)
    with scratch_for(out) as scratch, start_workers(jobs, scratch) as workers:
        trained = fit_model(prepare(corpus, chosen, lexicon, workers), chosen, workers)
        report_record(trained.record)
        if out is not None:
            write_model(out, trained)
    return trained


def prepare(corpus: Corpus, recipe: Recipe, lexicon: LexiconLike, workers: Workers) -> TrainingData:
    """Read everything that a recipe needs, and align what has no labels."""
    own = None if lexicon is None else read_lexicon(lexicon)
    source = choose_source(corpus, recipe.features, recipe.encoder, recipe.layers, workers)
    front_end = FrontEnd(source, recipe.subtract_mean)
    examples, skipped = read_examples(corpus, front_end, workers, use_labels=recipe.use_labels)
    if recipe.is_dbn:
        examples, unusable = add_movement(examples, front_end.step, workers)
        skipped += unusable
    notes, transcripts = [], Transcripts()
    if n_unlabelled := sum(not example.phones for example in examples):
        n_labelled, known = len(examples) - n_unlabelled, read_lexicon(own)
        transcripts = find_transcripts(examples, known)
        examples, failed = _label(corpus, examples, known, front_end, recipe, workers)
        skipped += failed
        notes.append(f"Aligned transcripts with {known.name}: {len(examples) - n_labelled}")
    return TrainingData(examples, front_end, own, tuple(skipped), tuple(notes), transcripts)


def _label(
    corpus: Corpus,
    examples: Sequence[Example],
    lexicon: Lexicon,
    front_end: FrontEnd,
    recipe: Recipe,
    workers: Workers,
) -> tuple[list[Example], list[Skip]]:
    """Align transcripts, always with MFCCs: on an encoder's features a flat start goes astray."""
    if front_end.is_cepstral:
        return label_from_transcripts(examples, lexicon, front_end, workers, recipe.silence_states)
    plain = FrontEnd(choose_source(corpus, "mfcc"))
    sounds, skipped = for_each(plain.extract, (e.utterance for e in examples), workers, "Reading")
    own = {example.utterance.id: example for example in examples}
    heard = [replace(own[name], static=sound.static) for name, sound in sounds.items()]
    heard, failed = label_from_transcripts(heard, lexicon, plain, workers, recipe.silence_states)
    return [replace(own[e.utterance.id], phones=e.phones) for e in heard], skipped + failed


def fit_model(data: TrainingData, recipe: Recipe, workers: Workers) -> AcousticModel:
    """Train one model. Several recipes with the same features can share their data."""
    trainer = Trainer(recipe.smoothing, workers)
    start = start_model(data.examples, data.front_end, recipe, trainer)
    if recipe.is_dbn:
        model = grow_dbn(start, data.examples, recipe, trainer)
    elif recipe.has_contexts:
        model = start.model
        del start  # Its batches are a copy of all frames.
        model = grow_triphones(model, data.examples, data.transcripts, recipe, trainer)
    else:
        model = grow_hmm(start, recipe, trainer)
    if recipe.loop_passes:
        model = learn_exits(model, data.examples, recipe.loop_passes, trainer)
    record = replace(
        with_examples(model.record, data.examples),
        log_likelihoods=tuple(trainer.log_likelihoods),
        skipped=data.skipped + model.record.skipped,
        notes=data.notes + model.record.notes,
        options=recipe.describe(),
    )
    return replace(model, kind=recipe.kind, lexicon=data.lexicon, record=record)


def with_examples(record: TrainingRecord, examples: Sequence[Example]) -> TrainingRecord:
    """Return a record that also names these examples as seen."""
    takes = (e.digest or identify(e.utterance, e.duration) for e in examples)
    return replace(
        record,
        speakers=tuple(sorted({*record.speakers, *(e.utterance.speaker for e in examples)})),
        seconds=record.seconds + sum(example.duration for example in examples),
        utterances=(*record.utterances, *takes),
        prompts=tuple(
            sorted({*record.prompts, *(fingerprint(e.text) for e in examples if e.text)})
        ),
    )


def report_record(record: TrainingRecord) -> None:
    """Tell the user what was skipped or mended."""
    for note in record.notes:
        logging.getLogger("artic").info(note)
    report_skips(record.skipped)
