"""Commands that apply a model."""

from pathlib import Path
from typing import Annotated

import typer

import artic
from artic.cli.options import CorpusPath, Jobs, LexiconFile, ListFile, ModelPath, OutFolder
from artic.cli.printing import print_table

app = typer.Typer()
BigramFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A bigram of words, in the ARPA format.")
]
GrammarFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A JSGF grammar, or a word or phrase on each line."),
]


@app.command()
def decode(
    model: ModelPath,
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    lm: BigramFile = None,
    grammar: GrammarFile = None,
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
    beam: Annotated[
        float | None, typer.Option(metavar="X", help="Width of the word search; inf is exact.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Recognise phones from audio alone, or words if --lm, --grammar or --lexicon is given."""
    decoding = artic.decode(
        model,
        corpus,
        out,
        only=only,
        lexicon=lexicon,
        lm=lm,
        grammar=grammar,
        loop=loop,
        weight=weight,
        penalty=penalty,
        beam=beam,
        jobs=jobs,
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
