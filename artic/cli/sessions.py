"""Commands that check, clean and measure a session."""

import typer

app = typer.Typer()
