"""What the DBN experiments share: each speaker's data, trials on it, and tables of frames right."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from artic.analysis.scores import Score, percent
from artic.analysis.scoring import score_decoding
from artic.analysis.splits import one_microphone, split, training_set
from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.skips import Skip, describe_skips
from artic.core.workers import Workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.outcome import Outcome, conclude
from artic.experiments.reporting import start_report
from artic.language.lexicon import LexiconLike
from artic.models.decoding import decode_corpus, phone_decoder
from artic.models.examples import Example
from artic.models.model import AcousticModel
from artic.models.recipe import Recipe, make_recipe
from artic.models.training import TrainingData, fit_model, prepare
from artic.viz.charts import Bar, plot_bars

SHUFFLED = "DBN-A, shuffled codes"
VARIANTS = ("HMM", SHUFFLED, "DBN-A", "DBN-A2", "DBN-A3")
Cells = dict[str, dict[str, list[Score]]]
"""Each speaker's score under a row and a column."""


def recipe_for(variant: str, name: str, loop: str, **options: Any) -> Recipe:
    """Return the recipe of one of `VARIANTS`. The HMM gets the size and smoothing of DBN-A."""
    kind = "dbn-a" if variant in ("HMM", SHUFFLED) else variant.lower()
    recipe = make_recipe(kind, name, shuffle_codes=variant == SHUFFLED, **options)
    recipe = replace(recipe, search=replace(recipe.search, loop=loop))
    return replace(recipe, kind="hmm", components=None) if variant == "HMM" else recipe


@dataclass(frozen=True)
class StudyOptions:
    """The options that the three experiments share: see `artic.compare_codebooks`."""

    only: Selection = None
    test: Selection = None
    by: str = "utterance"
    test_share: float = 0.1
    recipe: str = "paper"
    features: str = "mfcc"
    lexicon: LexiconLike = None
    seed: int = 0
    jobs: int | None = None

    def recipe_for(self, variant: str, loop: str, **changes: Any) -> Recipe:
        """Return the recipe of one of `VARIANTS`, with these features and this seed."""
        return recipe_for(
            variant, self.recipe, loop, features=self.features, seed=self.seed, **changes
        )


@dataclass(frozen=True, eq=False)
class Subject:
    """One speaker's training data, and the utterances to test on."""

    name: str
    severity: str | None
    data: TrainingData = field(repr=False)
    test: Corpus = field(repr=False)

    @property
    def has_articulation(self) -> bool:
        """Whether a DBN can be trained on this speaker."""
        return any(example.movement for example in self.data.examples)

    def train_and_try(self, recipe: Recipe) -> Score:
        """Train the speaker's own model on one thread, and score it."""
        return self.try_model(fit_model(self.data, recipe, Workers()), Workers())

    def try_model(self, model: AcousticModel, workers: Workers) -> Score:
        """Decode the test utterances from their audio alone, and score them."""
        decoding = decode_corpus(model, self.test, phone_decoder(model), "phones", workers)
        result = score_decoding(self.test, decoding, workers)
        return replace(result, skipped=(*model.record.skipped, *decoding.skipped, *result.skipped))


@dataclass(frozen=True, eq=False)
class Study:
    """The speakers of a corpus, and the ``facts`` of how they were divided."""

    corpus: Corpus
    subjects: tuple[Subject, ...]
    facts: Mapping[str, object]
    skipped: tuple[Skip, ...]

    def with_articulation(self) -> "Study":
        """Keep the speakers on whom every model can be trained."""
        kept = tuple(subject for subject in self.subjects if subject.has_articulation)
        lost = [
            Skip("speakers without articulation", s.name) for s in self.subjects if s not in kept
        ]
        if not kept:
            raise InputError(f"No speaker of {self.corpus.root} has articulation to train on.")
        return replace(self, subjects=kept, skipped=(*self.skipped, *lost))


def read_study(
    corpus: CorpusLike, recipe: Recipe, options: StudyOptions, workers: Workers
) -> Study:
    """Divide a corpus by a list or at random. No test utterance shapes the training data."""
    corpus, only, test = read_corpus(corpus), options.only, options.test
    division = "by list"
    if test is None:
        by, share, seed = options.by, options.test_share, recipe.seed
        if by == "speaker":
            raise InputError("These models are speaker-dependent. Split by utterance or prompt.")
        lists = split(corpus, by=by, test_share=share, only=only, seed=seed)
        only, test, division = lists.train, lists.test, f"{share:.0%} by {by}, seed {seed}"
    testing = read_corpus(corpus, only=test)
    data = prepare(training_set(corpus, only, test=testing), recipe, options.lexicon, workers)
    references = _read_references(testing, data, options.lexicon, workers)
    tests = [example for example in references.examples if example.utterance.id in testing.by_id]
    subjects, skipped = [], [*data.skipped, *references.skipped]
    for name, severity in corpus.speakers.items():
        seen = [example for example in data.examples if example.utterance.speaker == name]
        unseen = tuple(_labelled(e) for e in tests if e.utterance.speaker == name)
        if seen and unseen:
            held_out = one_microphone(replace(corpus, utterances=unseen))
            subjects.append(Subject(name, severity, replace(data, examples=seen), held_out))
        elif seen or unseen:
            skipped.append(Skip("speakers without both training and test utterances", name))
    if not subjects:
        raise InputError(f"No speaker of {corpus.root} can be tested.\n{describe_skips(skipped)}")
    facts = {
        "split": division,
        "features": data.front_end.source.describe(),
        "test_utterances_aligned_here": sum(e.utterance.labels is None for e in tests),
        "recipe": options.recipe,
    }
    return Study(corpus, tuple(subjects), facts, tuple(skipped))


def _read_references(
    test: Corpus, training: TrainingData, lexicon: LexiconLike, workers: Workers
) -> TrainingData:
    """Read the test's phones. Where it has none, the training labels guide an alignment."""
    guides = () if all(u.labels for u in test) else map(_labelled, training.examples)
    return prepare(replace(test, utterances=(*guides, *test)), make_recipe("hmm"), lexicon, workers)


def _labelled(example: Example) -> Utterance:
    """Return the utterance with the phones that it was read or aligned with."""
    return replace(example.utterance, labels=Source(Path(), lambda _: example.phones or ()))


def pool(scores: Iterable[Score]) -> Score:
    """Return several speakers' scores as one."""
    return Score("phones", tuple(utterance for part in scores for utterance in part.utterances))


def conclude_study(
    out: PathLike | None,
    title: str,
    study: Study,
    facts: Mapping[str, object],
    cells: Cells,
    published: Sequence[Mapping[str, object]],
    number: int,
) -> Outcome:
    """Report the frames right and the phone errors of each cell, beside the paper's table."""
    totals = {
        row: {column: pool(scores).totals() for column, scores in columns.items()}
        for row, columns in cells.items()
    }
    columns = list(dict.fromkeys(column for own in totals.values() for column in own))
    scores = [score for own in cells.values() for each in own.values() for score in each]
    # A prompt counts as seen if any of the models saw it, such as another speaker's.
    tested = {u.id: u for u in sorted(pool(scores).utterances, key=lambda u: bool(u.prompt_seen))}
    facts = {**study.facts, **facts, "speakers": [subject.name for subject in study.subjects]}
    overlap = Score("phones", tuple(tested.values())).describe_overlap()
    report = start_report(title, study.corpus).facts(
        {k.replace("_", " "): ", ".join(v) if isinstance(v, list) else v for k, v in facts.items()}
    )
    report.note(f"Articulation is used in training only. {overlap}")
    if facts["test_utterances_aligned_here"]:
        report.note("Test labels that an HMM aligned are model-labelled, and favour an HMM.")

    def table(name: str) -> list[dict[str, str]]:
        return [
            {"": row} | {c: percent(own[c], name) if c in own else "" for c in columns}
            for row, own in totals.items()
        ]

    report.heading("Frames right").table(table("frame_accuracy"), "With 95% intervals.")
    report.table(
        published,
        f"Published, in % (Rudzicz et al. 2012, Table {number}). Other speakers and phones: "
        "compare the differences, not the levels.",
        decimals=1,
    )
    bars = {
        column: {row: _bar(own[column]) for row, own in totals.items() if column in own}
        for column in columns
    }
    report.figure(plot_bars(bars, "frames right (%)"), "Silence included. Lines are 95% intervals.")
    report.heading("Phone errors").table(table("error_rate"), "Silence left out.")
    for row, own in cells.items():
        for column, each in own.items():
            by_speaker = pool(each).by("speaker").items()
            totals[row][column]["speakers"] = {name: part.totals() for name, part in by_speaker}
    skipped = [*study.skipped, *(skip for score in scores for skip in score.skipped)]
    return conclude(out, facts | {"overlap": overlap, "table": totals}, report, skipped)


def summary_rows(results: Mapping[str, Any]) -> list[dict[str, str]]:
    """Return the frames right of an experiment's results, for the terminal."""
    columns = dict.fromkeys(column for own in results["table"].values() for column in own)
    return [
        {"frames right": row}
        | {c: f"{own[c]['frame_accuracy']:.1%}" if c in own else "" for c in columns}
        for row, own in results["table"].items()
    ]


def _bar(totals: Mapping[str, Any]) -> Bar:
    low, high = totals["frame_accuracy_interval"] or (float("nan"),) * 2
    return 100 * totals["frame_accuracy"], (100 * low, 100 * high)
