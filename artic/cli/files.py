"""Commands that describe and convert files."""

import typer

app = typer.Typer()
