"""Commands for lexicons and language models."""

import typer

app = typer.Typer()
experiments = typer.Typer()
