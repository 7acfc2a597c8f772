"""Commands that relate sound to articulation: inversion, entropy and the noisy channel."""

from pathlib import Path
from typing import Annotated

import typer

from artic.cli.options import (
    CorpusPath,
    Features,
    Jobs,
    LexiconFile,
    ListFile,
    ModelPath,
    OutFolder,
    Seed,
    Sensors,
    split_names,
)
from artic.cli.printing import print_outcome, print_table

app = typer.Typer()
experiments = typer.Typer()

PhoneSet = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="english, pinyin or ipa. By default what fits the labels."),
]


@app.command()
def invert(
    model: ModelPath, corpus: CorpusPath, out: OutFolder, only: ListFile = None, jobs: Jobs = None
) -> None:
    """Estimate articulation from audio alone, with an inversion model or a DBN."""
    from artic.models.inversion import inverting

    estimates = inverting.invert(model, corpus, out, only=only, jobs=jobs)
    print(f"Estimated the articulation of {len(estimates)} utterances into {out}.")


@experiments.command()
def entropy(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    estimator: Annotated[
        str, typer.Option(metavar="NAME", help="held-out, or bound for the paper's.")
    ] = "held-out",
    sensors: Sensors = None,
    differences: Annotated[
        bool, typer.Option("--differences", help="42 acoustic dimensions instead of 13.")
    ] = False,
    gaussians: Annotated[
        int | None, typer.Option(metavar="K", help="By default chosen on held-out frames.")
    ] = None,
    phone_set: PhoneSet = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Measure how much articulation tells about sound, in nats."""
    from artic.experiments.entropy import entropy_experiment

    outcome = entropy_experiment(
        corpus,
        out,
        only=only,
        estimator=estimator,
        sensors=split_names(sensors),
        differences=differences,
        gaussians=gaussians,
        phone_set=phone_set,
        seed=seed,
        jobs=jobs,
    )
    print_table(
        [
            {"speaker": name, "mutual information (nats)": f"{own['mutual_information']:.2f}"}
            for name, own in outcome.results["speakers"].items()
        ]
    )
    print_outcome(out)


@experiments.command()
def noisy_channel(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Speakers. By default the controls, or the first."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="C,D", help="Speakers. By default all others.")
    ] = None,
    tada: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="TADA's *_traj_mv.mat files, in place of our gestures."),
    ] = None,
    sensors: Sensors = None,
    phone_set: PhoneSet = None,
    jobs: Jobs = None,
) -> None:
    """Map other speakers, and abstract gestures, to a group's speech."""
    from artic.experiments.noisy_channel import noisy_channel_experiment

    outcome = noisy_channel_experiment(
        corpus,
        out,
        only=only,
        source=split_names(source),
        target=split_names(target),
        tada=tada,
        sensors=split_names(sensors),
        phone_set=phone_set,
        jobs=jobs,
    )
    print_table(
        [
            {"mapping": name.replace("_", " "), "space": space}
            | {key.replace("_", " "): f"{own[key]:.2f}" for key in ("kl", "kl_with_noise", "rmse")}
            for name, spaces in outcome.results["mappings"].items()
            for space, own in spaces.items()
        ]
    )
    print_outcome(out)


@experiments.command()
def mispronunciation(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    lexicon: LexiconFile = None,
    phone_set: PhoneSet = None,
    jobs: Jobs = None,
) -> None:
    """Count substituted and deleted phones, by manner and position in the word."""
    from artic.experiments.mispronunciation import mispronunciation_experiment

    outcome = mispronunciation_experiment(
        corpus, out, only=only, lexicon=lexicon, phone_set=phone_set, jobs=jobs
    )
    print_table(
        [
            {"speaker": name, "phones": own["n"]}
            | {key: own[key] for key in ("substituted", "deleted", "inserted")}
            for name, own in outcome.results["speakers"].items()
        ]
    )
    print_outcome(out)


@experiments.command()
def inversion(
    corpus: CorpusPath,
    out: OutFolder,
    only: ListFile = None,
    test_list: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default a quarter of the prompts.")
    ] = None,
    features: Features = "mfcc",
    sensors: Sensors = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Train inversion for each speaker, and measure its error beside a ridge regression's."""
    from artic.experiments.inversion import inversion_experiment

    outcome = inversion_experiment(
        corpus,
        out,
        only=only,
        test=test_list,
        jobs=jobs,
        features=features,
        sensors=split_names(sensors),
        seed=seed,
    )
    print_table(
        [
            {"speaker": speaker, "method": name, "RMSE (mm)": f"{own['rmse']:.2f}"}
            | {"r": "" if own["correlation"] is None else f"{own['correlation']:.3f}"}
            for speaker, result in outcome.results["speakers"].items()
            for name, own in result["methods"].items()
        ]
    )
    print_outcome(out)
