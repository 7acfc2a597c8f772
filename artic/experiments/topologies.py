"""Searched topologies against three fixed ones, for each speaker's words."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from artic.analysis.evolution import Evolution, Plan
from artic.analysis.fitness import Judge
from artic.analysis.splits import check_disjoint, one_microphone, split
from artic.analysis.topology_search import TopologySearch, run_search, search_recipe
from artic.core.corpus import Corpus
from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.outcome import Outcome, check_out, conclude
from artic.experiments.reporting import start_report
from artic.experiments.word_material import read_material
from artic.experiments.word_results import Comparison, report_words, run_trial
from artic.language.lexicon import LexiconLike
from artic.models.topology.bank import Bank, Design
from artic.models.topology.genetic import FIXED
from artic.models.topology.shapes import TYPES
from artic.models.training import prepare
from artic.models.words.task import word_decoder
from artic.viz.colours import PALETTE
from artic.viz.figures import WIDTH, add_legend, house_style, new_figure, writing
from artic.viz.report import Report

SCHEMES = {
    "speaker": "that speaker",
    "severity": "the speakers of that severity",
    "all": "all speakers",
}
_BEST_FIXED = "best fixed"
_EQUAL_COST = "paper, at equal cost"


def topology_experiment(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    speakers: Sequence[str] | None = None,
    training: str = "speaker",
    methods: Sequence[str] = ("guided",),
    generations: int = 30,
    lexicon: LexiconLike = None,
    seed: int = 0,
    recipe: str = "best",
    jobs: int | None = None,
    **options: Any,
) -> Outcome:
    """Search each speaker's topologies, and test them beside Bakis-1, Bakis-2 and ergodic models.

    Half of every speaker's takes are for training, a quarter for fitness and a quarter for the
    test. The bigram is that of all training prompts.

    Parameters
    ----------
    speakers
        Who is tested. By default all who are not known as controls.
    training
        Whose training halves make a speaker's model: that "speaker", everyone of that
        "severity", or "all".
    methods
        "guided", "paper" or both. With both, the published search is also tested as it stood
        when it had used the guided search's processor time.
    generations, lexicon, seed, recipe, **options
        As for `search_topology`.
    """
    check_choice("training", training, SCHEMES)
    plans = {name: Plan(name, generations, seed=seed) for name in sorted(methods or ["guided"])}
    chosen = search_recipe(recipe, options)
    check_out(out)
    comparison, searches = Comparison(), dict[str, dict[str, Any]]()
    with start_workers(jobs) as workers:
        material = read_material(read_corpus(corpus, only=only), lexicon, workers, seed=seed)
        corpus, skipped = material.corpus, list(material.skipped)
        halves = split(corpus, test_share=0.5, seed=seed)
        bigram, groups = material.bigram(halves.train), dict[tuple[str, ...], list[str]]()
        for speaker in material.targets(speakers):
            groups.setdefault(_teachers(corpus, speaker, training), []).append(speaker)
        for teachers, tested in groups.items():
            taught = _half(corpus, halves.train, *teachers)
            data = prepare(taught, chosen, material.lexicon, workers)
            banks = {name: Bank(data, chosen, workers) for name in plans}
            bank = next(iter(banks.values()))
            decoder = word_decoder(bank.base, material.lexicon, bigram)
            skipped += bank.base.record.skipped
            for speaker in tested:
                quarters = split(_half(corpus, halves.test, speaker), test_share=0.5, seed=seed)
                fitness, test = (
                    one_microphone(corpus.select(ids)) for ids in vars(quarters).values()
                )
                check_disjoint(training=taught, fitness=fitness, test=test)
                judges = {
                    name: Judge(own, fitness, decoder, workers) for name, own in banks.items()
                }
                found = {name: run_search(judges[name], plans[name], workers) for name in plans}
                fixed = {
                    str(s): Design((s,) * len(bank.base.phones), chosen.gaussians) for s in FIXED
                }
                judge = next(iter(judges.values()))
                fixed[_BEST_FIXED] = max(fixed.values(), key=judge)
                designs = fixed | _searched({name: own.evolution for name, own in found.items()})
                trials = {
                    design: run_trial(decoder.changed(bank.assemble(design)), test, workers)
                    for design in dict.fromkeys(designs.values())
                    if bank.assemble(design)
                }
                for name, design in designs.items():
                    if design in trials:
                        comparison.add(name, trials[design])
                searches[speaker] = {name: _describe(own) for name, own in found.items()}
                skipped += judge.skipped

    contrasts = [(before, name) for name in plans for before in (str(FIXED[0]), _BEST_FIXED)]
    contrasts += [(name, "guided") for name in ("paper", _EQUAL_COST) if len(plans) > 1]
    results = material.describe() | {"training": training, "generations": generations}
    results |= comparison.results(contrasts) | {"searches": searches}
    report = start_report("A topology for each phone", corpus).paragraph(
        f"A speaker's models are trained on half the takes of {SCHEMES[training]}. A quarter of "
        "the speaker's takes guides the search, and the last quarter is the test. The best fixed "
        "topology is chosen for each speaker on the fitness set, as the searched ones are."
    )
    report_words(report, results)
    _report_searches(report, searches)
    return conclude(out, results, report, skipped + comparison.skipped)


def _teachers(corpus: Corpus, speaker: str, scheme: str) -> tuple[str, ...]:
    severity = corpus.speakers[speaker]
    if scheme == "severity" and severity is None:
        raise InputError(f"{speaker} has no severity. Give it under [severity] in session.toml.")
    return tuple(
        name
        for name, rating in corpus.speakers.items()
        if name == speaker or scheme == "all" or (scheme == "severity" and rating == severity)
    )


def _half(corpus: Corpus, ids: Sequence[str], *speakers: str) -> Corpus:
    if len(ids := [name for name in ids if corpus[name].speaker in speakers]) < 2:
        raise InputError(f"{', '.join(speakers)}: too few utterances to divide. Choose --speakers.")
    return corpus.select(ids)


def _searched(evolutions: Mapping[str, Evolution]) -> dict[str, Design]:
    designs = {name: own.generations[-1].best for name, own in evolutions.items()}
    if len(evolutions) > 1:
        budget = evolutions["guided"].generations[-1].cpu_seconds
        first, *later = evolutions["paper"].generations
        designs[_EQUAL_COST] = [first, *(g for g in later if g.cpu_seconds <= budget)][-1].best
    return designs


def _describe(found: TopologySearch) -> dict[str, Any]:
    generations = found.evolution.generations
    return {
        "topologies": {phone: shape._asdict() for phone, shape in found.shapes.items()},
        "gaussians": found.gaussians,
        "fixed_fitness": found.evolution.fixed,
        "fitness": [own.accuracy for own in generations],
        "mean_fitness": [own.mean_accuracy for own in generations],
        "n_designs": generations[-1].n_designs,
        "cpu_seconds": generations[-1].cpu_seconds,
    }


def _report_searches(report: Report, searches: Mapping[str, Mapping[str, Any]]) -> None:
    runs = {
        f"{speaker} {name}": run for speaker, own in searches.items() for name, run in own.items()
    }
    report.heading("Convergence").figure(
        _plot_convergence(searches),
        "Word accuracy of the chosen design on the fitness set. The search has fitted that set, so "
        "only the test results show what it gained.",
    )
    report.heading("Chosen topologies").table(
        (
            {"search": name, "Gaussians": run["gaussians"]}
            | {"mean states": fmean(own["states"] for own in run["topologies"].values())}
            | {t: sum(own["type"] == t for own in run["topologies"].values()) for t in TYPES}
            | {"designs tried": run["n_designs"], "processor seconds": run["cpu_seconds"]}
            for name, run in runs.items()
        ),
        "The most Gaussians in a state, and the number of phones of each type.",
        decimals=1,
    )
    report.table(
        {"phone": phone}
        | {name: tuple(run["topologies"].get(phone, {}).values()) for name, run in runs.items()}
        for phone in sorted({phone for run in runs.values() for phone in run["topologies"]})
    )


def _plot_convergence(searches: Mapping[str, Mapping[str, Any]]) -> Figure:
    figure, lines = new_figure(WIDTH, 3.2), {}
    ax = house_style(figure.add_subplot())
    for (speaker, runs), colour in zip(searches.items(), cycle(PALETTE)):
        for name, run in runs.items():
            style = ".-" if name == "guided" else "--"
            lines[f"{speaker} {name}"] = ax.plot(run["fitness"], style, color=colour, ms=3, lw=1)[0]
    ax.locator_params("x", integer=True)
    ax.set_xlabel("generation", **writing())
    ax.set_ylabel("word accuracy (%)", **writing())
    add_legend(ax, list(lines.values()), list(lines))
    return figure
