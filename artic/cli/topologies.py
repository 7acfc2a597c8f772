"""The commands that search for topologies."""

from pathlib import Path
from typing import Annotated

import typer

from artic.cli.options import (
    CorpusPath,
    Features,
    Jobs,
    LexiconFile,
    ListFile,
    OutFolder,
    OutModel,
    RecipeName,
    Seed,
    TestedSpeakers,
    split_names,
)
from artic.cli.printing import print_outcome, print_table

app = typer.Typer()
experiments = typer.Typer()

Generations = Annotated[int, typer.Option(metavar="N", help="Each tries up to ten designs.")]


@app.command()
def search_topology(
    corpus: CorpusPath,
    fitness_list: Annotated[
        Path, typer.Option(metavar="FILE", help="The utterances that judge each design.")
    ],
    out: OutModel,
    only: Annotated[
        Path | None,
        typer.Option("--list", metavar="FILE", help="To train on. By default all the others."),
    ] = None,
    test_list: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Kept for a later test, and never read.")
    ] = None,
    unit: Annotated[
        str | None, typer.Option(metavar="NAME", help="Fitness is the accuracy of phones or words.")
    ] = None,
    lexicon: LexiconFile = None,
    lm: Annotated[
        Path | None,
        typer.Option(metavar="FILE.arpa", help="By default a bigram of the training prompts."),
    ] = None,
    grammar: Annotated[Path | None, typer.Option(metavar="FILE", help="As for decode.")] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="guided, or paper for the published search.")
    ] = "guided",
    generations: Generations = 30,
    crossover: Annotated[
        str, typer.Option(metavar="NAME", help="For the published search: linear or uniform.")
    ] = "linear",
    seed: Seed = 0,
    features: Features = "mfcc",
    recipe: RecipeName = "best",
    jobs: Jobs = None,
) -> None:
    """Find the HMM topology that suits each phone. An interrupted search resumes."""
    from artic.analysis import topology_search

    found = topology_search.search_topology(
        corpus,
        fitness_list,
        out,
        only=only,
        test=test_list,
        unit=unit,
        lexicon=lexicon,
        lm=lm,
        grammar=grammar,
        method=method,
        generations=generations,
        crossover=crossover,
        seed=seed,
        recipe=recipe,
        jobs=jobs,
        features=features,
    )
    print(f"# Wrote {out}.\n# {found.summarise()}\n{found.table()}", end="")


@experiments.command()
def topologies(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    speakers: TestedSpeakers = None,
    training: Annotated[
        str, typer.Option(metavar="NAME", help="Train on the speaker, their severity, or all.")
    ] = "speaker",
    methods: Annotated[str, typer.Option(metavar="A,B", help="guided, paper or both.")] = "guided",
    generations: Generations = 30,
    lexicon: LexiconFile = None,
    seed: Seed = 0,
    features: Features = "mfcc",
    recipe: RecipeName = "best",
    jobs: Jobs = None,
) -> None:
    """Test searched topologies against three fixed ones, on each speaker's words."""
    from artic.experiments.topologies import topology_experiment
    from artic.experiments.word_results import summary_rows

    outcome = topology_experiment(
        corpus,
        out,
        only=only,
        speakers=split_names(speakers),
        training=training,
        methods=methods.replace("both", "guided paper").replace(",", " ").split(),
        generations=generations,
        lexicon=lexicon,
        seed=seed,
        recipe=recipe,
        jobs=jobs,
        features=features,
    )
    print_table(summary_rows(outcome.results))
    print_outcome(out)
