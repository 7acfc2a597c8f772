"""The command that estimates articulation from audio."""

import typer

app = typer.Typer()
experiments = typer.Typer()
