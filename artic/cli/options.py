"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

CorpusPath = Annotated[Path, typer.Argument(metavar="CORPUS", help="The folder of recordings.")]
ListFile = Annotated[
    Path | None,
    typer.Option("--list", metavar="FILE", help="Use only these utterance ids, one a line."),
]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="The cores to use. By default all.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where results go.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="For everything that is random.")]
Features = Annotated[
    str,
    typer.Option(
        metavar="NAME|PATH",
        help="mfcc, mfcc39, ssl (a pretrained encoder, downloaded once), or a folder or Kaldi "
        "archive of precomputed features.",
    ),
]
RecipeName = Annotated[
    str, typer.Option(metavar="NAME", help="best, or paper for the published method.")
]
TestedSpeakers = Annotated[
    str | None, typer.Option(metavar="A,B", help="Those to test. By default all but the controls.")
]
Sensors = Annotated[
    str | None, typer.Option(metavar="A,B", help="By default all speech sensors that work.")
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="The file that train wrote.")]
OutModel = Annotated[Path, typer.Option("--out", metavar="MODEL", help="The model file to write.")]
LexiconFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A word and its phones on each line. By default CMUdict."),
]


def split_names(text: str | None) -> list[str] | None:
    """Return the names in an option like "a, b", or None if it holds none."""
    return [name.strip() for name in (text or "").split(",") if name.strip()] or None
