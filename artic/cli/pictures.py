"""Commands that draw."""

from pathlib import Path
from typing import Annotated, Any

import typer

from artic.cli.options import Jobs, ListFile, split_names
from artic.core.errors import InputError

app = typer.Typer()


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


@app.command()
def plot(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A sweep, a corpus or a model.")],
    out: Annotated[
        Path | None,
        _option("FILE", ".png, .jpg, .tif, .pdf, .svg, .gif, .mp4 or .html. Else a window opens."),
    ] = None,
    kind: Annotated[
        str | None,
        _option(
            "KIND",
            "Of a sweep: 3d, player, sheet, traces, spectrogram, midsagittal. Of a corpus: "
            "repetitions, ellipses, speakers, and with --decoded, confusions and decoded. Of a "
            "model: network, codebook, training.",
            "--kind",
        ),
    ] = None,
    id: Annotated[str | None, _option("ID", "Which utterance of a corpus.", "--id")] = None,
    sensors: Annotated[
        str | None, _option("A,B", "Names or channels. By default all but head references.")
    ] = None,
    start: Annotated[float | None, _option("SECONDS", "Leave out what is earlier.")] = None,
    end: Annotated[float | None, _option("SECONDS", "Leave out what is later.")] = None,
    time: Annotated[float | None, _option("SECONDS", "The moment to draw the tongue at.")] = None,
    view: Annotated[str | None, _option("NAME", "oblique, side, top or front.")] = None,
    colour: Annotated[
        str | None, _option("BY", "sensor, time, speed or phone.", "--colour", "--color")
    ] = None,
    phones: Annotated[str | None, _option("A,B", "Which phones to colour or draw.")] = None,
    orientations: Annotated[
        bool, typer.Option("--orientations", help="Draw a needle along each sensor.")
    ] = False,
    bite_plane: Annotated[
        bool | None,
        typer.Option(help="Draw the plane at height 0. By default after bite-plate correction."),
    ] = None,
    speed: Annotated[float | None, _option("FACTOR", "Of a film: 0.25 is slow motion.")] = None,
    size: Annotated[str | None, _option("WxH", "Of the 3D scene, in pixels.")] = None,
    components: Annotated[
        str | None, _option("A,B", "Which traces: up, front, left, speed.")
    ] = None,
    landmarks: Annotated[
        list[str] | None, _option("SENSOR:A,B", "Mark this sensor's gestures at these labels.")
    ] = None,
    audio: Annotated[Path | None, _option("FILE", "In place of the sweep's own sound.")] = None,
    labels: Annotated[Path | None, _option("FILE", "In place of its own labels.")] = None,
    palate: Annotated[Path | None, _option("FILE", "In place of its own palate.")] = None,
    title: Annotated[str | None, _option("TEXT", "In place of the utterance's id.")] = None,
    speaker: Annotated[str | None, _option("NAME", "Whose repetitions or ellipses.")] = None,
    speakers: Annotated[str | None, _option("A,B", "Whom to put side by side.")] = None,
    label: Annotated[str | None, _option("TEXT", "The word or phone that is repeated.")] = None,
    text: Annotated[str | None, _option("WORDS", "The transcript that is repeated.")] = None,
    decoded: Annotated[Path | None, _option("DIR", "What artic decode wrote.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that artic did not draw.")
    ] = False,
    only: ListFile = None,
    jobs: Jobs = None,
) -> None:
    """Draw the tongue: in 3D, as a film, in an HTML player or as a figure for a paper.

    The extension of --out chooses the picture, unless --kind does: .png is the 3D scene, .gif and
    .mp4 are films of it, .html is the player, and .pdf is a sheet of paths and traces.
    """
    from artic.viz.plotting import plot

    plot(
        path, out, kind=kind, id=id, sensors=split_names(sensors), start=start, end=end, time=time,
        view=view, colour=colour, phones=split_names(phones), orientations=orientations or None,
        bite_plane=bite_plane, speed=speed, size=_size(size), components=split_names(components),
        landmarks=_landmarks(landmarks), audio=audio, labels=labels, palate=palate, title=title,
        speaker=speaker, speakers=split_names(speakers), label=label, text=text, decoded=decoded,
        overwrite=overwrite, only=only, jobs=jobs,
    )  # fmt: skip
    if out:
        print(f"Wrote {out}")


def _size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    try:
        width, height = map(int, text.casefold().split("x"))
    except ValueError:
        raise InputError(f"--size must look like 1800x1200; got {text!r}.") from None
    return width, height


def _landmarks(requests: list[str] | None) -> dict[str, list[str]] | None:
    wanted: dict[str, list[str]] = {}
    for request in requests or ():
        sensor, _, labels = request.partition(":")
        if not (names := split_names(labels)):
            raise InputError(f"--landmarks must look like tongue_tip:t,d; got {request!r}.")
        wanted.setdefault(sensor, []).extend(names)
    return wanted or None
