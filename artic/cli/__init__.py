"""The ``artic`` command: argument parsing and printing only.

A command imports what it needs when it runs, so that ``artic --help`` loads nothing heavy.
"""

import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

import artic
from artic.cli import (
    adaptation,
    dbn_tables,
    demo,
    evaluation,
    files,
    inversion,
    pictures,
    recognition,
    sessions,
    topologies,
    training,
    words,
)
from artic.cli.scheduler import allow_cluster
from artic.core.errors import ArticError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
allow_cluster(training.app)
allow_cluster(adaptation.app)
allow_cluster(recognition.app, "decode")
allow_cluster(topologies.app, "search_topology")
for group in (dbn_tables, adaptation, topologies, words):
    allow_cluster(group.experiments)

for group in (
    demo,
    files,
    sessions,
    pictures,
    training,
    adaptation,
    topologies,
    words,
    recognition,
    evaluation,
    inversion,
):
    app.add_typer(group.app)

_experiments = typer.Typer(no_args_is_help=True)
for group in (dbn_tables, adaptation, topologies, words, inversion):
    _experiments.add_typer(group.experiments)
app.add_typer(_experiments, name="experiment", help="Run a published experiment on a corpus.")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(artic.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """From raw articulograph recordings to measurements, 3D tongue plots and recognisers.

    New here? Run: artic demo
    """


def main() -> None:
    """Run the command line."""
    logger = logging.getLogger("artic")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Work is shared out by artic's own threads. These two lines shorten every start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(500_000)
    sys.setswitchinterval(2e-4)  # A thread that returns from a kernel should not wait its turn.
    try:
        app(prog_name="artic")
    except (ArticError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory. Use fewer --jobs, or fewer utterances with --list.")
    finally:
        gc.freeze()  # The last collection would only delay the exit.
