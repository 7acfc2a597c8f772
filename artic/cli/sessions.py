"""Commands that check, clean and measure a session."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from artic.cli.options import CorpusPath, Jobs, ListFile, OutFolder

app = typer.Typer()

_SIGNALS = "lip_aperture, lip_protrusion, tongue_tip, tongue_tip_z, tongue_tip_degree or ch1:ch2"
Jaw = Annotated[
    str | None,
    Option(
        metavar="METHOD",
        help="Decouple the tongue and lower lip from the jaw: auto, rigid, orientation, "
        "estimated or subtract.",
    ),
]
Raw = Annotated[bool, Option("--raw", help="Use the sweeps as stored, with no cleaning.")]


@app.command()
def init(
    corpus: CorpusPath,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default CORPUS/session.toml.")
    ] = None,
    only: ListFile = None,
    jobs: Jobs = None,
) -> None:
    """Write a commented session.toml, with a guess at what each sensor is."""
    from artic.sessions.starter import write_starter

    path = write_starter(corpus, out, only=only, jobs=jobs)
    print(f"Wrote {path}. Open it, and remove the # from each line that applies.")


@app.command()
def check(corpus: CorpusPath, out: OutFolder, only: ListFile = None, jobs: Jobs = None) -> None:
    """Find faults in sensors and audio; write flags.csv and report.html."""
    from artic.sessions.check import check_corpus

    result = check_corpus(corpus, out, only=only, jobs=jobs)
    for name, notes in result.notes.items():
        print(f"{name}: {' '.join(notes)}")
    print(f"Utterances: {result.n_utterances}. Samples in faults: {result.flagged:.2%}.")
    _print_counts(result.counts)
    print(f"Wrote {result.report} and flags.csv beside it.")


@app.command()
def clean(
    corpus: CorpusPath,
    out: OutFolder,
    cutoff: Annotated[
        float | None,
        Option(metavar="HZ", help="Low-pass for speech sensors; 0 for none. By default 25."),
    ] = None,
    max_gap: Annotated[
        float | None, Option(metavar="SECONDS", help="The longest gap to fill. By default 0.04.")
    ] = None,
    mask: Annotated[bool, Option(help="Make faults missing samples.")] = True,
    remove_drift: Annotated[
        bool, Option("--remove-drift", help="Subtract steps and slow drift between sweeps.")
    ] = False,
    rate: Annotated[float | None, Option(metavar="HZ", help="Resample.")] = None,
    flags: Annotated[
        Path | None,
        Option(metavar="FILE", help="An edited flags.csv: mask its spans, and no others."),
    ] = None,
    only: ListFile = None,
    jobs: Jobs = None,
) -> None:
    """Mask faults, remove head movement, level the bite plane and filter."""
    from artic.sessions.clean import clean_corpus

    result = clean_corpus(
        corpus,
        out,
        cutoff=cutoff,
        max_gap=max_gap,
        mask=mask,
        remove_drift=remove_drift,
        rate=rate,
        flags=flags,
        only=only,
        jobs=jobs,
    )
    if result.references:
        print("RMS movement of the references in mm (median sweep before, after; worst after):")
    for row in result.references:
        print(
            "  {sitting} {reference}: {before_mm:.2f}, {after_mm:.2f}; {worst_mm:.2f}".format(**row)
        )
    print(f"Samples filled: {result.filled:.2%}. Left missing: {result.missing:.2%}.")
    if result.n_reused:
        print(f"Sweeps that an earlier run had finished: {result.n_reused}.")
    print(f"Wrote {result.n_sweeps} sweeps and flags.csv to {result.folder}.")


@app.command()
def measure(
    corpus: CorpusPath,
    out: Annotated[Path, Option(metavar="FILE.csv", help="The table.")],
    labels: Annotated[
        list[str] | None,
        Option("--label", "--labels", metavar="A,B", help="By default all but silence."),
    ] = None,
    signals: Annotated[
        list[str] | None,
        Option(
            "--signal",
            metavar="[A,B=]NAME",
            help=f"Such as {_SIGNALS}. Repeat it for lags. By default each phone's articulator.",
        ),
    ] = None,
    tier: Annotated[
        str | None, Option(metavar="NAME", help="Of intervals or points. By default the phones.")
    ] = None,
    anchor: Annotated[
        str, Option(metavar="WHERE", help="auto, constriction, middle, start or end.")
    ] = "auto",
    margin: Annotated[
        float, Option(metavar="SECONDS", help="How far around a token to look.")
    ] = 0.25,
    threshold: Annotated[
        float, Option(metavar="PART", help="Of the way from a speed minimum to its peak.")
    ] = 0.2,
    jaw: Jaw = None,
    raw: Raw = False,
    textgrids: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the landmarks as TextGrids.")
    ] = None,
    landmarks: Annotated[
        Path | None, Option(metavar="DIR", help="Read landmarks from corrected TextGrids.")
    ] = None,
    curves: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also write each token's trajectory.")
    ] = None,
    points: Annotated[int, Option(metavar="N", help="In each trajectory.")] = 21,
    only: ListFile = None,
    jobs: Jobs = None,
) -> None:
    """Measure landmarks, speed, stiffness and lags of each labelled token."""
    from artic.sessions.measure import measure_corpus

    result = measure_corpus(
        corpus,
        out,
        labels=labels,
        signals=signals,
        tier=tier,
        anchor=anchor,
        margin=margin,
        threshold=threshold,
        jaw=jaw,
        raw=raw,
        textgrids=textgrids,
        landmarks=landmarks,
        curves=curves,
        n_points=points,
        only=only,
        jobs=jobs,
    )
    print(f"Wrote {out}. Rows: {len(result.rows)}. Failed: {sum(result.failures.values())}.")
    _print_counts(result.failures)


@app.command()
def derive(
    corpus: CorpusPath,
    out: OutFolder,
    signals: Annotated[list[str], Option("--signal", metavar="NAME", help=f"Such as {_SIGNALS}.")],
    jaw: Jaw = None,
    raw: Raw = False,
    only: ListFile = None,
    jobs: Jobs = None,
) -> None:
    """Write signals with their velocity, acceleration and speed, a CSV file for each sweep."""
    from artic.sessions.derive import derive_corpus

    result = derive_corpus(corpus, out, signals, jaw=jaw, raw=raw, only=only, jobs=jobs)
    print(f"Wrote {len(result.paths)} files to {out}.")


@app.command()
def summarise(
    corpus: CorpusPath,
    out: OutFolder,
    signals: Annotated[
        list[str] | None,
        Option("--signal", metavar="NAME", help="For the index. By default lower_lip_z."),
    ] = None,
    only: ListFile = None,
    jobs: Jobs = None,
) -> None:
    """Summarise each speaker: range, speed, spatiotemporal index and phone durations."""
    from artic.sessions.summaries import summarise_corpus

    result = summarise_corpus(corpus, out, signals=signals, only=only, jobs=jobs)
    print(f"Wrote {result.report} and four tables beside it.")


def _print_counts(counts: Mapping[str, int]) -> None:
    for reason, count in counts.items():
        print(f"{count:7} {reason}")
