"""Commands that describe and convert files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from artic.cli.options import AsJson, Jobs, ListFile, split_names

app = typer.Typer()

_EXAMPLES = 3
_UNITS = {"_hz": "Hz", "_s": "s", "_mm": "mm"}


@app.command()
def info(
    path: Annotated[Path, Argument(metavar="PATH", help="A file, or a corpus folder.")],
    as_json: AsJson = False,
    deep: Annotated[
        bool, Option("--deep", help="Read every file of a corpus in full, not only its header.")
    ] = False,
    only: ListFile = None,
    jobs: Jobs = None,
) -> None:
    """Say what a recording, corpus, model or label file holds."""
    from artic.analysis.info import info

    facts = info(path, only=only, deep=deep, jobs=jobs)
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    lines = {"recording": _recording, "corpus": _corpus}.get(facts["type"], _anything)(facts)
    for line in lines:  # Names in a file may hold characters that would steer the terminal.
        print("".join(c if c.isprintable() else " " for c in line).rstrip())


@app.command()
def convert(
    source: Annotated[Path, Argument(metavar="SRC", help="A file, or a corpus folder.")],
    destination: Annotated[
        Path,
        Argument(
            metavar="DST",
            help="A file: .h5, .csv, .wav, .TextGrid, .mat, .ssff, .est, .fif, .htk or .npy. For "
            "a corpus: a folder, one .csv table or one .ark archive.",
        ),
    ],
    to: Annotated[
        str | None,
        Option(
            metavar="FORMAT",
            help="h5 (the default for a corpus), csv, tidy, wav, textgrid, mat, ssff, est, fif, "
            "htk, htk-ema, npy, ark or kaldi.",
        ),
    ] = None,
    sensors: Annotated[
        str | None, Option(metavar="A,B", help="Only these sensors, by name or channel.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a file that artic did not write.")
    ] = False,
    only: ListFile = None,
    jobs: Jobs = None,
) -> None:
    """Write a file or a whole corpus in another format."""
    from artic.analysis.convert import convert

    chosen = split_names(sensors)
    done = convert(
        source, destination, to=to, sensors=chosen, only=only, overwrite=overwrite, jobs=jobs
    )
    count = f"; utterances: {done.n_converted}" if source.is_dir() else ""
    print(f"Wrote {done.path} ({done.format}{count}).")


def _recording(facts: Mapping[str, Any]) -> Iterator[str]:
    start = f", from {facts['start_s']:g} s" if facts["start_s"] else ""
    yield (
        f"{facts['path']}: {facts['n_samples']} samples at {facts['rate_hz']:.7g} Hz "
        f"({facts['duration_s']:.3f} s{start})"
    )
    frame = "" if facts["anatomical"] else " (the device's own)"
    yield f"Positions in mm: {', '.join(facts['axes'])}{frame}"
    yield ""
    rows = [
        {
            "channel": row["channel"],
            "name": row["name"],
            "role": row["role"],
            "missing": f"{row['n_missing']}" if row["mean_mm"] else "all",
            "mean": "".join(f"{value:8.1f}" for value in row["mean_mm"] or ()),
            "range": "".join(f"{value:6.1f}" for value in row["range_mm"] or ()),
        }
        for row in facts["channels"]
    ]
    yield from _table(rows)
    yield from ("", "History:", *(f"  {step}" for step in facts["history"]))


def _corpus(facts: Mapping[str, Any]) -> Iterator[str]:
    takes = f" of {facts['n_takes']} takes" if facts["n_takes"] < facts["n_utterances"] else ""
    simulated = ", simulated" if facts["simulated"] else ""
    layout = f"{facts['layout']} layout{simulated}"
    yield f"{facts['path']}: {facts['n_utterances']} utterances{takes} ({layout})"
    if facts["audio_rates_hz"]:
        yield f"Audio: {facts['audio_minutes']:.1f} minutes at {_text(facts['audio_rates_hz'])} Hz"
    for setup in facts["sweeps"][: 2 * _EXAMPLES]:
        yield f"Sweeps: {setup['n']} at {setup['rate_hz']:g} Hz, of {_text(setup['sensors'])}"
    yield from ("", *_table(facts["speakers"]), "")
    for part, ids in facts["missing"].items():
        yield from _some(f"Utterances without {part}: {len(ids)}", ids)
    for title, key in (("Left out,", "left_out"), ("Damaged", "damaged")):
        for entry in facts[key]:
            yield from _some(f"{title} {entry['reason']}: {entry['n']}", entry["details"])
    if not facts["damaged"]:
        yield "No damaged file was found."
    if not facts["read_in_full"]:
        yield "Only headers were checked; --deep reads every file, and --json lists every case."


def _anything(facts: Mapping[str, Any]) -> Iterator[str]:
    yield f"{facts['path']}: {facts['type']}"
    for key, value in facts.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield from (f"  {line}" for line in _table(value))
        elif key not in ("type", "path") and value not in (None, [], {}):
            suffix = next((suffix for suffix in _UNITS if key.endswith(suffix)), "")
            yield f"  {_title(key.removesuffix(suffix))}: {_text(value)} {_UNITS.get(suffix, '')}"


def _some(title: str, cases: Sequence[str]) -> Iterator[str]:
    yield from (title, *(f"  {case}" for case in cases[:_EXAMPLES]))
    if len(cases) > _EXAMPLES:
        yield f"  and {len(cases) - _EXAMPLES} more"


def _table(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Numbers stand to the right, and an empty column is left out."""
    columns = []
    for key in rows[0]:
        if any(cells := [_text(row[key]) for row in rows]):
            width = max(map(len, cells := [_title(key), *cells]))
            numeric = all(c == "all" or not any(map(str.isalpha, c)) for c in cells[1:])
            columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return ("  ".join(cells) for cells in zip(*columns, strict=True))


def _title(key: str) -> str:
    return key.removeprefix("n_").replace("_", " ")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_text(item)}" for key, item in value.items() if item is not None)
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    return "" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)
