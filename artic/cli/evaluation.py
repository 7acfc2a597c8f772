"""Commands that split a corpus and score a recogniser."""

import json
from pathlib import Path
from typing import Annotated

import typer

import artic
from artic.cli.options import AsJson, CorpusPath, Jobs, ListFile, OutFolder, Seed
from artic.cli.printing import print_table

app = typer.Typer()
_N_CONFUSIONS = 10


@app.command()
def score(
    corpus: CorpusPath,
    decoded: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="What decode wrote, or a file of ids and transcripts."),
    ],
    only: ListFile = None,
    unit: Annotated[
        str | None, typer.Option(metavar="NAME", help="phones or words. By default as decoded.")
    ] = None,
    as_json: AsJson = False,
    jobs: Jobs = None,
) -> None:
    """Count errors and right frames, for each speaker, with 95% intervals."""
    result = artic.score(corpus, decoded, only=only, unit=unit, jobs=jobs)
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
        return
    print_table(result.rows())
    print(result.describe_overlap())
    if errors := result.commonest_errors(_N_CONFUSIONS):
        print("\nCommonest errors:")
        print_table(
            [
                error
                | {
                    "reference": error["reference"] or "(inserted)",
                    "hypothesis": error["hypothesis"] or "(deleted)",
                }
                for error in errors
            ]
        )


@app.command()
def split(
    corpus: CorpusPath,
    out: OutFolder,
    by: Annotated[
        str, typer.Option(metavar="UNIT", help="utterance, prompt or speaker.")
    ] = "utterance",
    test_share: Annotated[float, typer.Option(metavar="X", help="From 0 to 1.")] = 0.1,
    only: ListFile = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Write training and test lists that share no take, prompt or speaker."""
    lists = artic.split(corpus, out, by=by, test_share=test_share, only=only, seed=seed)
    print(f"Wrote {out / 'train.txt'} ({len(lists.train)} ids) and test.txt ({len(lists.test)}).")
