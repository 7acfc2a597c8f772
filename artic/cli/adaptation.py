"""The command that adapts a model."""

from typing import Annotated

import typer

from artic.cli.options import CorpusPath, Jobs, LexiconFile, ListFile, ModelPath, OutModel
from artic.cli.recognition import BigramFile, GrammarFile

app = typer.Typer()
experiments = typer.Typer()


@app.command()
def adapt(
    model: ModelPath,
    corpus: CorpusPath,
    out: OutModel,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="STEPS",
            help="Steps in turn, such as mllr,map: pace, cmllr, mllr, mllr-global, mllr-means, "
            "map, retrain. By default the best that we know.",
        ),
    ] = None,
    by: Annotated[
        str, typer.Option(metavar="GROUP", help="A version for each speaker, severity, or all.")
    ] = "speaker",
    step: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="A frame step, such as 0.015.")
    ] = None,
    first_pass: Annotated[
        bool, typer.Option("--first-pass", help="Learn from what is recognised, not transcripts.")
    ] = False,
    lm: BigramFile = None,
    grammar: GrammarFile = None,
    jobs: Jobs = None,
) -> None:
    """Fit a recogniser to the speakers of some utterances."""
    from artic.models.adapt.adapting import adapt

    adapted = adapt(
        model,
        corpus,
        out,
        only=only,
        lexicon=lexicon,
        method=method,
        by=by,
        step=step,
        first_pass=first_pass,
        lm=lm,
        grammar=grammar,
        jobs=jobs,
    )
    versions = f", with versions for {', '.join(adapted.voices)}" if adapted.voices else ""
    print(f"Wrote {out}{versions}.")
