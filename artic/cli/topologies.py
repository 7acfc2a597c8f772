"""The command that searches for topologies."""

import typer

app = typer.Typer()
experiments = typer.Typer()
