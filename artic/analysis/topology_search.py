"""Searching for the topology that suits each phone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from artic.analysis.evolution import Evolution, Plan, evolve
from artic.analysis.fitness import Judge
from artic.analysis.scoring import UNITS
from artic.analysis.splits import one_microphone, training_set
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike
from artic.core.summaries import Summarised, Summary
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.language.bigram import Bigram, fit_bigram
from artic.language.lexicon import LexiconLike, read_lexicon
from artic.language.words import split_words
from artic.models.examples import for_each
from artic.models.model import AcousticModel
from artic.models.recipe import Recipe, make_recipe
from artic.models.storage import check_destination, write_model
from artic.models.topology.bank import Bank
from artic.models.topology.shapes import Shape, format_shapes
from artic.models.training import TrainingData, prepare, report_record
from artic.models.words.task import BigramLike, GrammarLike, word_decoder


@dataclass(frozen=True, eq=False)
class TopologySearch(Summarised):
    """The best ``model``, its phones' ``shapes``, and how the search went."""

    model: AcousticModel = field(repr=False)
    shapes: Mapping[str, Shape] = field(repr=False)
    gaussians: int
    unit: str
    evolution: Evolution = field(repr=False)

    def summarise(self) -> str:
        """Return one line on the search."""
        last, fixed = self.evolution.generations[-1], self.evolution.fixed
        return (
            f"Best of {last.n_designs} designs, with up to {self.gaussians} Gaussians in a state: "
            f"{last.accuracy:.1f}% {self.unit[:-1]} accuracy on the fitness set, which flatters it "
            f"({', '.join(f'{name}: {value:.1f}%' for name, value in fixed.items())})."
        )

    def table(self) -> str:
        """Return the shapes as ``artic train --topologies`` reads them."""
        return format_shapes(self.shapes)

    def _summary(self) -> Summary:
        rows = [{"phone": phone, **shape._asdict()} for phone, shape in self.shapes.items()]
        return Summary("Topologies", {"search": self.summarise()}, rows)


def search_topology(
    corpus: CorpusLike,
    fitness: Selection,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    test: Selection = None,
    unit: str | None = None,
    lexicon: LexiconLike = None,
    lm: BigramLike = None,
    grammar: GrammarLike = None,
    method: str = "guided",
    generations: int = 30,
    crossover: str = "linear",
    seed: int = 0,
    recipe: str = "best",
    jobs: int | None = None,
    **options: Any,
) -> TopologySearch:
    """Find a type and a number of states for each phone's HMM, and the number of Gaussians.

    Parameters
    ----------
    fitness, only, test
        The utterances that judge a design, that train it, and that are kept for a later test and
        never read: ids, or files with one id a line. They may share no take. By default training
        has all that the other two leave.
    out
        The model file to write. Until then ``<out>.search`` holds the progress, and the same call
        resumes from it.
    unit
        Fitness is the accuracy of "phones" or of "words". By default phones, if the fitness set
        has labels and there is no ``lm`` or ``grammar``.
    lexicon, lm, grammar
        As for `artic.decode`. Without the last two, the bigram is that of the training prompts.
    method
        "guided" starts from the phones' durations. "paper" is the published micro genetic
        algorithm, whose ``crossover`` is "linear" or else "uniform".
    jobs
        The cores to use. By default all. The result does not depend on it.
    recipe, **options
        As for `artic.train`.
    """
    plan, chosen = Plan(method, generations, crossover, seed), search_recipe(recipe, options)
    check_destination(out)
    training, judging = _divide(read_corpus(corpus), only, fitness, test)
    has_language = lm is not None or grammar is not None
    unit = unit or UNITS[has_language or not any(utterance.labels for utterance in judging)]
    check_choice("unit", unit, UNITS)
    if unit == "phones" and has_language:
        raise InputError(
            "Phone accuracy uses no bigram or grammar of words. Choose the unit words."
        )
    journal = None if out is None else Path(f"{out}.search")
    with start_workers(jobs) as workers:
        data = prepare(training, chosen, lexicon, workers)
        bank, decoder = Bank(data, chosen, workers), None
        if unit == "words":
            lm = lm if has_language else _bigram(data, judging, lexicon, workers)
            decoder = word_decoder(bank.base, lexicon, lm, grammar)
        result = run_search(Judge(bank, judging, decoder, workers), plan, workers, journal)
    report_record(result.model.record)
    if out is not None and journal:
        write_model(out, result.model)
        journal.unlink(missing_ok=True)
    return result


def search_recipe(name: str, options: Mapping[str, Any]) -> Recipe:
    """Return the recipe for each phone's model, which cannot settle what the search is to find."""
    if barred := [key for key in ("states", "topologies", "loop_passes") if options.get(key)]:
        raise InputError(f"The search has no option {barred[0]}. Leave it out, or use train.")
    return make_recipe("hmm", name, **{**options, "loop_passes": 0})


def run_search(
    judge: Judge, plan: Plan, workers: Workers, journal: Path | None = None
) -> TopologySearch:
    """Search, and put the best design together."""
    evolution = evolve(judge, plan, workers, journal)
    design = evolution.generations[-1].best
    if (model := judge.bank.assemble(design)) is None:
        raise InputError("No design could be trained, for want of long segments. Add recordings.")
    record = replace(
        model.record,
        skipped=(*model.record.skipped, *judge.skipped),
        options={**model.record.options, "gaussians": design.gaussians, "search": plan.method},
    )
    shapes = dict(zip(model.phones, design.shapes, strict=True))
    return TopologySearch(
        replace(model, record=record), shapes, design.gaussians, judge.unit, evolution
    )


def _divide(
    corpus: Corpus, only: Selection, fitness: Selection, test: Selection
) -> tuple[Corpus, Corpus]:
    """Return the training and fitness sets."""
    if fitness is None:
        raise InputError(
            "The search needs a fitness set. List some utterances that are not trained on."
        )
    held = {"fitness": read_corpus(corpus, only=fitness)}
    held |= {} if test is None else {"test": read_corpus(corpus, only=test)}
    return training_set(corpus, only, **held), one_microphone(held["fitness"])


def _bigram(data: TrainingData, fitness: Corpus, lexicon: LexiconLike, workers: Workers) -> Bigram:
    """Return the bigram of the training prompts, with the fitness set's words in its vocabulary."""
    known = read_lexicon(lexicon)
    texts, _ = for_each(Utterance.read_text, fitness, workers, "Reading")
    prompts = {tuple(split_words(e.text, known)) for e in data.examples if e.text}
    wanted = {word for text in texts.values() for word in split_words(text, known)}
    return fit_bigram(sorted(prompts), sorted(wanted.union(*prompts)))
