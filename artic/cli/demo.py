"""The command that shows what artic does."""

from pathlib import Path
from typing import Annotated

import typer

import artic
from artic.cli.options import Jobs, Seed
from artic.cli.printing import print_table

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where everything goes.")] = Path(
        "artic-demo"
    ),
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Run the whole main job on a simulated session."""
    result = artic.demo(folder, seed=seed, jobs=jobs)
    print("\nSIMULATED data: these figures say nothing about real speech.")
    print("Unseen sentences, decoded from audio alone, with 95% intervals:\n")
    print_table(result.rows())
    print(
        f"\nIn {folder}:\n"
        "  ag500/, mocha/      the simulated session, in both formats\n"
        "  hmm.h5, dbn-a.h5    the models\n"
        "  decoded-*/          what each heard, as text and as TextGrids\n"
        "  tongue.png          the sensors' paths\n"
        "  tongue.html         a player with sound: open it in a browser"
    )
