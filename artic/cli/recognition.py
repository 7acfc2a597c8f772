"""Commands that apply a model."""

from typing import Annotated

import typer

import artic
from artic.cli.options import CorpusPath, Jobs, LexiconFile, ListFile, ModelPath, OutFolder
from artic.cli.printing import print_table

app = typer.Typer()


@app.command()
def decode(
    model: ModelPath,
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    loop: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Phone loop: uniform, unigram, bigram or raw-bigram."),
    ] = None,
    weight: Annotated[
        float | None, typer.Option(metavar="X", help="Of the language model's logs.")
    ] = None,
    penalty: Annotated[
        float | None, typer.Option(metavar="X", help="Nats charged for each token.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Recognise phones from audio alone."""
    decoding = artic.decode(
        model, corpus, out, only=only, loop=loop, weight=weight, penalty=penalty, jobs=jobs
    )
    print(f"Decoded the {decoding.unit} of {len(decoding)} utterances into {out}.")


@app.command()
def align(
    model: ModelPath,
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    jobs: Jobs = None,
) -> None:
    """Find where the words and phones of each transcript lie."""
    aligned = artic.align(model, corpus, out, only=only, lexicon=lexicon, jobs=jobs)
    print(f"Aligned {len(aligned)} utterances into {out}. The least confident:")
    print_table(aligned.rows()[:5])
