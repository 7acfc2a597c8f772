"""Commands that train and use recognisers."""

import typer

app = typer.Typer()
