"""Commands for the experiments on articulation in training."""

from pathlib import Path
from typing import Annotated, Any

import typer

import artic
from artic.cli.options import CorpusPath, Jobs, LexiconFile, ListFile, OutFolder, Seed
from artic.cli.printing import print_outcome, print_table

experiments = typer.Typer()

TestList = Annotated[
    Path | None,
    typer.Option("--test-list", metavar="FILE", help="Test on these ids. By default at random."),
]
By = Annotated[str, typer.Option(metavar="UNIT", help="Hold out by utterance or by prompt.")]
Share = Annotated[float, typer.Option(metavar="X", help="Held out at random, from 0 to 1.")]
RecipeName = Annotated[str, typer.Option(metavar="NAME", help="paper, or best.")]
Features = Annotated[str, typer.Option(metavar="NAME", help="As for train.")]
Several = Annotated[
    list[int] | None, typer.Option(metavar="N", help="Repeat it. By default 4, 8, 16.")
]


@experiments.command()
def codebooks(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    test: TestList = None,
    by: By = "utterance",
    test_share: Share = 0.1,
    components: Several = None,
    codes: Several = None,
    recipe: RecipeName = "paper",
    features: Features = "mfcc",
    lexicon: LexiconFile = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """DBN-A, A2 and A3 by Np and K, as in Table 5 of the DBN paper."""
    _run(artic.compare_codebooks, locals())


@experiments.command()
def retraining(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    test: TestList = None,
    by: By = "utterance",
    test_share: Share = 0.1,
    recipe: RecipeName = "paper",
    features: Features = "mfcc",
    lexicon: LexiconFile = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Dependent against retrained models, by severity (Table 6)."""
    _run(artic.compare_retraining, locals())


@experiments.command()
def phone_loops(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    test: TestList = None,
    by: By = "utterance",
    test_share: Share = 0.1,
    recipe: RecipeName = "paper",
    features: Features = "mfcc",
    lexicon: LexiconFile = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Unigram against bigram phone loops, by severity (Table 7)."""
    _run(artic.compare_phone_loops, locals())


def _run(experiment: Any, options: dict[str, Any]) -> None:
    from artic.experiments.frame_trials import summary_rows

    results = experiment(**{k: value for k, value in options.items() if value is not None}).results
    print_table(summary_rows(results))
    print(results["overlap"])
    print_outcome(options["out"])
