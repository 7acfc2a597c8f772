"""Commands that draw."""

import typer

app = typer.Typer()
