"""The command that trains a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

import artic
from artic.cli.options import (
    CorpusPath,
    Features,
    Jobs,
    LexiconFile,
    ListFile,
    OutModel,
    RecipeName,
    Seed,
    Sensors,
    split_names,
)

app = typer.Typer()


@app.command()
def train(
    corpus: CorpusPath,
    out: OutModel,
    model: Annotated[
        str,
        typer.Option(
            metavar="KIND", help="hmm, triphone, sat, dbn-a, dbn-a2, dbn-a3 or inversion."
        ),
    ] = "hmm",
    only: ListFile = None,
    lexicon: LexiconFile = None,
    features: Features = "mfcc",
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="For ssl: the encoder's name or folder.")
    ] = None,
    layers: Annotated[
        str | None, typer.Option(metavar="N,N", help="For ssl: the encoder's layers.")
    ] = None,
    recipe: RecipeName = "best",
    gaussians: Annotated[
        int | None,
        typer.Option("--gaussians", "--codes", metavar="K", help="The most in a state."),
    ] = None,
    states: Annotated[int | None, typer.Option(metavar="N", help="Of each phone.")] = None,
    topologies: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Lines like 'aa ergodic 5', for hmm.")
    ] = None,
    leaves: Annotated[
        int | None, typer.Option(metavar="N", help="The most tied states of triphones.")
    ] = None,
    components: Annotated[
        int | None, typer.Option(metavar="NP", help="Principal components of the articulation.")
    ] = None,
    sensors: Sensors = None,
    arc: Annotated[bool, typer.Option("--arc", help="Add A[t-1] -> A[t] to dbn-a.")] = False,
    network: Annotated[
        str | None, typer.Option(metavar="ARCS", help="Other arcs for dbn-a3: 'A>Av,A>Aa'.")
    ] = None,
    shuffle_codes: Annotated[
        bool, typer.Option("--shuffle-codes", help="The control: deal the codes out at random.")
    ] = False,
    hidden_passes: Annotated[
        int | None, typer.Option(metavar="N", help="Further EM with the codes hidden.")
    ] = None,
    loop_passes: Annotated[
        int | None, typer.Option(metavar="N", help="EM through the phone loop.")
    ] = None,
    ignore_labels: Annotated[
        bool, typer.Option("--ignore-labels", help="Align transcripts even where labels exist.")
    ] = False,
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For inversion: best, mixture, network or ridge."),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Train a recogniser from phone labels, or from transcripts and a lexicon."""
    trained: Any = artic.train(
        corpus,
        model,
        out,
        only=only,
        lexicon=lexicon,
        recipe=recipe,
        jobs=jobs,
        features=features,
        encoder=encoder,
        layers=layers,
        gaussians=gaussians,
        states=states,
        topologies=topologies,
        leaves=leaves,
        components=components,
        sensors=split_names(sensors),
        arc=arc,
        network=network,
        shuffle_codes=shuffle_codes,
        hidden_passes=hidden_passes,
        loop_passes=loop_passes,
        use_labels=not ignore_labels,
        method=method,
        seed=seed,
    )
    if model == "inversion":
        print(f"Wrote {out}: {trained.summarise()}")
    else:
        print_model(out, trained.describe())


def print_model(path: Path, facts: dict[str, object]) -> None:
    """Say in one line what was written."""
    print(
        f"Wrote {path}: {facts['kind']} with {facts['n_states']} states and {facts['n_gaussians']} "
        f"Gaussians, from {facts['n_utterances']} utterances ({facts['training_minutes']} minutes)."
    )
