"""Commands for the experiments on articulation in training."""

import inspect
from pathlib import Path
from typing import Annotated

import typer

import artic
from artic.cli.options import (
    CorpusPath,
    Features,
    Jobs,
    LexiconFile,
    ListFile,
    OutFolder,
    RecipeName,
    Seed,
)
from artic.cli.printing import print_outcome, print_table

experiments = typer.Typer()

Several = Annotated[
    list[int] | None, typer.Option(metavar="N", help="Repeat it. By default 4, 8, 16.")
]


def _add(name: str, help: str, *, without: tuple[str, ...] = ("components", "codes")) -> None:
    """Add the command that calls ``artic.compare_<name>``, ``without`` some of the options."""

    def command(
        corpus: CorpusPath,
        out: OutFolder,
        only: ListFile = None,
        test: Annotated[
            Path | None,
            typer.Option(
                "--test-list", metavar="FILE", help="Test on these ids. By default at random."
            ),
        ] = None,
        by: Annotated[
            str, typer.Option(metavar="UNIT", help="Hold out by utterance or by prompt.")
        ] = "utterance",
        test_share: Annotated[
            float, typer.Option(metavar="X", help="Held out at random, from 0 to 1.")
        ] = 0.1,
        components: Several = None,
        codes: Several = None,
        recipe: RecipeName = "paper",
        features: Features = "mfcc",
        lexicon: LexiconFile = None,
        seed: Seed = 0,
        jobs: Jobs = None,
    ) -> None:
        given = {key: value for key, value in locals().items() if key in kept and value is not None}
        from artic.experiments.frame_trials import summary_rows

        results = getattr(artic, f"compare_{name}")(**given).results
        print_table(summary_rows(results))
        print(results["overlap"])
        print_outcome(out)

    kept = {k: p for k, p in inspect.signature(command).parameters.items() if k not in without}
    command.__signature__ = inspect.Signature(list(kept.values()))  # type: ignore[attr-defined]
    experiments.command(name.replace("_", "-"), help=help)(command)


_add("codebooks", "DBN-A, A2 and A3 by Np and K, as in Table 5 of the DBN paper.", without=())
_add("retraining", "Dependent against retrained models, by severity (Table 6).")
_add("phone_loops", "Unigram against bigram phone loops, by severity (Table 7).")
