"""The command that adapts a model."""

import typer

app = typer.Typer()
experiments = typer.Typer()
