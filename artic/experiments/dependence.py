"""Speaker-independent, dependent and adapted models (Rudzicz et al. 2012, Experiment 1)."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import PathLike
from artic.core.skips import Skip
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.outcome import Outcome, check_out, conclude
from artic.experiments.reporting import start_report
from artic.experiments.word_material import Material, read_material
from artic.experiments.word_results import Comparison, report_words, run_trial
from artic.language.lexicon import LexiconLike
from artic.models.adapt.adapting import adapt_model, read_method
from artic.models.model import AcousticModel
from artic.models.recipe import ACOUSTIC_KINDS, make_recipe
from artic.models.retraining import read_transcribed
from artic.models.training import TrainingData, fit_model, prepare
from artic.viz.charts import plot_learning_curves
from artic.viz.report import Report

SYSTEMS = ("independent", "dependent", "adapted")
_OWN_SHARE = 2 / 3


def compare_dependence(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    speakers: Sequence[str] | None = None,
    model: str = "hmm",
    method: str | None = None,
    gaussians: Sequence[int] = (1, 4, 16),
    amounts: Sequence[int] = (20, 60),
    weight: float | None = None,
    new_prompts: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> Outcome:
    """Compare three ways to serve a speaker, by the size of the model and the amount of speech.

    The independent model is trained on the controls, or without any on all other speakers. The
    dependent one is trained on two thirds of the speaker's own utterances, and the adapted one is
    the independent one after adaptation to those. All are tested on the remaining third.

    Parameters
    ----------
    speakers
        Those to test. By default all who are not known as controls.
    model, method
        As for `artic.train` and `artic.adapt`.
    gaussians
        The sizes to try, as the most Gaussians in a state, each with all the speaker's data.
    amounts
        Smaller numbers of the speaker's utterances to try, with the largest size.
    weight
        Of the bigram, as in `artic.decode`.
    new_prompts
        Whether the test prompts are kept out of all training, adaptation and the bigram.
    """
    check_choice("model", model, ACOUSTIC_KINDS)
    check_range("amounts", min(amounts, default=1), 1, np.inf)
    if not gaussians:
        raise InputError("No number of Gaussians was given. Give at least one.")
    recipes = {size: make_recipe(model, gaussians=size) for size in sorted(gaussians)}
    steps, largest, amounts = read_method(method), max(recipes), sorted(set(amounts))
    check_out(out)
    comparison, skipped = Comparison(), list[Skip]()
    with start_workers(jobs) as workers:
        corpus = read_corpus(corpus, only=only)
        material = read_material(
            corpus, lexicon, workers, new_prompts=new_prompts, seed=seed, weight=weight
        )

        @cache
        def read(ids: tuple[str, ...]) -> TrainingData:
            data = prepare(material.corpus.select(ids), recipes[largest], material.lexicon, workers)
            skipped.extend(data.skipped)
            return data

        @cache
        def train(ids: tuple[str, ...], size: int) -> AcousticModel:
            return fit_model(read(ids), recipes[size], workers)

        for speaker in material.targets(speakers):
            division = material.divide(speaker, _OWN_SHARE)
            others = material.trainable(typical_speakers(material, speaker))
            own = tuple(np.random.default_rng(seed).permutation(division.adapt).tolist())
            bigram, test = material.bigram(division.train), material.corpus.select(division.test)
            skipped += (
                Skip("amounts beyond a speaker's (all were used)", f"{speaker}: {n} > {len(own)}")
                for n in amounts
                if n > len(own)
            )
            for size, amount in [*((s, None) for s in recipes), *((largest, n) for n in amounts)]:
                independent, some = train(others, size), own[:amount]
                spoken = material.corpus.select(some)
                data = read_transcribed(independent, spoken, material.lexicon, workers)
                adapted = adapt_model(independent, data, steps, workers)
                skipped += adapted.record.skipped
                models = dict(zip(SYSTEMS, (independent, train(some, size), adapted), strict=True))
                for system in SYSTEMS[bool(amount) :]:
                    decoder = material.decoder(models[system], bigram)
                    comparison.add(_name(system, size, amount), run_trial(decoder, test, workers))
    facts = material.describe() | {
        "model": model,
        "method": ",".join(steps),
        "weight": decoder.search.weight,
    }
    report = start_report("Independent, dependent and adapted models", corpus).facts(facts)
    results = _compare(comparison, list(recipes), amounts, report)
    skipped = [*material.skipped, *skipped, *comparison.skipped]
    return conclude(out, facts | results, report, skipped)


def typical_speakers(material: Material, tested: str) -> list[str]:
    """Return the controls besides a speaker, or all other speakers if there is no such control."""
    others = {name: level for name, level in material.corpus.speakers.items() if name != tested}
    if not others:
        raise InputError(f"{material.corpus.root} has one speaker. This experiment needs two.")
    return [name for name, level in others.items() if level == "control"] or list(others)


def _name(system: str, size: int, amount: int | None = None) -> str:
    some = f", {amount} utterances" if amount and system != "independent" else ""
    return f"{system}, {size} Gaussian{'s' * (size > 1)}{some}"


def _compare(
    comparison: Comparison, sizes: Sequence[int], amounts: Sequence[int], report: Report
) -> dict[str, Any]:
    """Return the results, and add them to the report."""
    conditions = [*((size, None) for size in sizes), *((sizes[-1], n) for n in amounts)]
    results = comparison.results(
        (_name(system, *condition), _name("adapted", *condition))
        for condition in conditions
        for system in SYSTEMS[:2]
    )
    found = results["systems"]
    by_size = {s: {str(size): found[_name(s, size)] for size in sizes} for s in SYSTEMS}
    by_amount = {
        s: {str(n or "all"): found[_name(s, sizes[-1], n)] for n in (*amounts, None)}
        for s in SYSTEMS
    }
    report.paragraph(
        "The independent model is trained on other speakers: the controls, if there are any. Two "
        "thirds of each tested speaker's utterances train the dependent model and adapt the "
        "independent one, and the rest is the test. A dependent model cannot recognise a word "
        "with a phone that its few utterances lack."
    )
    report.figure(plot_learning_curves(by_size, "Gaussians in a state"), "With all the data.")
    report.figure(
        plot_learning_curves(by_amount, "the speaker's utterances"),
        f"With at most {sizes[-1]} Gaussians in a state. Bands are 95% intervals.",
    )
    report_words(report, results)
    return results
