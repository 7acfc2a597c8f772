"""The report of a check."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Corpus
from artic.core.skips import Skip
from artic.kinematics.derivatives import length
from artic.kinematics.drift import Drift
from artic.kinematics.robust import median
from artic.sessions.findings import Sweep, describe_references
from artic.sessions.flags import AUDIO, MEANINGS, Flag
from artic.viz.colours import FAINT, INK, sensor_colours
from artic.viz.report import Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEVELS = {"none": "#ffffff", "under 1%": "#fee391", "1-10%": "#fe9929", "over 10%": "#a63603"}
_MARKERS = {"shift": "D", "drift": ">", "displaced": "o"}
_N_TICKS = 30
_N_FLAGS = 500
_TEXT: dict[str, Any] = {"fontsize": 7, "parse_math": False}


@dataclass(frozen=True, eq=False)
class SittingCheck:
    """The findings on one sitting. ``drifts`` count along the sweeps ``in_line``."""

    name: str
    notes: Sequence[str]
    ids: Sequence[str]
    sweeps: Sequence[Sweep]
    in_line: Sequence[Sweep]
    unused: Sequence[str]
    drifts: Mapping[str, Drift]
    flags: Sequence[Flag]
    simulated: bool

    @property
    def sensors(self) -> list[str]:
        """The sensors in use."""
        names = dict.fromkeys(name for sweep in self.sweeps for name in sweep.sensors)
        return [name for name in names if name not in self.unused]

    @property
    def seconds(self) -> float:
        """The time recorded, summed over the sensors in use."""
        return sum((s.end - s.start) * len(set(s.sensors) - {*self.unused}) for s in self.sweeps)

    @property
    def flagged_seconds(self) -> float:
        """The time in faults, summed over the sensors."""
        return float(sum(sweep.flagged.sum() for sweep in self.sweeps))


def check_report(
    corpus: Corpus,
    sittings: Sequence[SittingCheck],
    flags: Sequence[Flag],
    flagged: float,
    skips: Sequence[Skip],
) -> str:
    """Return the page."""
    report = Report(f"Check of {corpus.root.resolve().name}")
    if any(sitting.simulated for sitting in sittings):
        report.note("These recordings are simulated.")
    n_flagged = len({flag.id for flag in flags})
    facts = {"Utterances": len(corpus), "With a flag": n_flagged}
    report.facts(facts | {"Samples in faults": f"{flagged:.2%}"})
    if counts := Counter(flag.reason for flag in flags).most_common():
        report.table({"reason": r, "flags": n, "meaning": MEANINGS[r]} for r, n in counts)
    if skips:
        report.heading("Files that cannot be read").bullets(s.detail for s in skips[:_N_FLAGS])
    for sitting in sittings:
        _add_sitting(report, sitting)
    if flags:
        report.heading("Flags").table(
            (flag._asdict() for flag in flags),
            "Times are in seconds. flags.csv holds them all.",
            decimals=3,
            max_rows=_N_FLAGS,
        )
    return report.html()


def _add_sitting(report: Report, sitting: SittingCheck) -> None:
    report.heading(sitting.name).bullets(sitting.notes)
    if not sitting.sweeps:
        return
    report.figure(
        _draw(sitting),
        "Above: the part of each sweep that lies in faults. Below: how far each speech sensor's "
        "mean position is from where it was in the first sweeps.",
    )
    reasons: dict[str, Counter[str]] = {}
    for flag in sitting.flags:
        reasons.setdefault(flag.sensor, Counter())[flag.reason] += 1
    seconds: dict[str, Array] = {name: np.zeros(2) for name in sitting.sensors}
    for sweep in sitting.sweeps:
        for name, flagged in zip(sweep.sensors, sweep.flagged, strict=True):
            if name in seconds:
                seconds[name] += (flagged, sweep.end - sweep.start)
    report.table(
        {
            "sensor": name,
            "in faults (%)": 100 * flagged / total,
            "flags": ", ".join(f"{n} {r}" for r, n in reasons.get(name, Counter()).most_common()),
        }
        for name, (flagged, total) in seconds.items()
    )
    movements = [(sweep.references, sweep.movement) for sweep in sitting.sweeps]
    if rows := describe_references(sitting.name, movements):
        titles = ("reference", "before correction", "after", "after, in the worst sweep")
        report.table(
            (dict(zip(titles, list(row.values())[1:], strict=True)) for row in rows),
            "RMS movement of the references in the median sweep, in mm",
        )
    changes = [
        {"sweep": sitting.in_line[index].id, "sensor": name, "change": kind, "size (mm)": size}
        for name, drift in sitting.drifts.items()
        for kind, sizes in zip(_MARKERS, (drift.shifts, drift.drifts, drift.displaced), strict=True)
        for index, size in sizes.items()
    ]
    if changes:
        changes.sort(key=lambda change: str(change["sweep"]))
        report.table(changes, "Changes between sweeps", decimals=1, max_rows=_N_FLAGS)


def _draw(sitting: SittingCheck) -> "Figure":
    from matplotlib.colors import ListedColormap
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch

    rows = {name: row for row, name in enumerate(dict.fromkeys([*sitting.sensors, AUDIO]))}
    columns = {name: column for column, name in enumerate(sitting.ids)}
    heights = [0.17 * len(rows) + 0.2, 1.5]
    ticks = range(0, len(columns), -(-len(columns) // _N_TICKS))
    labels = [sitting.ids[tick].rpartition("/")[2][-16:] for tick in ticks]
    foot = 0.2 + 0.075 * max(map(len, labels))  # A layout engine would double the time.
    total = sum(heights) + foot + 0.5
    figure = Figure(figsize=(9, total))
    grid = {"left": 0.12, "right": 0.84, "top": 1 - 0.1 / total, "bottom": foot / total}
    above, below = figure.subplots(2, height_ratios=heights, gridspec_kw=grid | {"hspace": 0.1})
    shares = _shares(sitting, rows, columns)
    colours = ListedColormap([*_LEVELS.values()])
    levels = np.searchsorted([0, 0.01, 0.1], shares)
    above.imshow(levels, colours, vmin=0, vmax=3, aspect="auto", interpolation="nearest")
    above.hlines(np.arange(len(rows)) + 0.5, *above.get_xlim(), FAINT, linewidth=0.5)
    above.set_yticks(range(len(rows)), rows, **_TEXT)
    above.set_xticks([])
    handles: list[Any] = [Patch(fc=c, ec=FAINT, label=name) for name, c in _LEVELS.items()]
    for reason, marker in _MARKERS.items():
        if at := [(columns[f.id], rows[f.sensor]) for f in sitting.flags if f.reason == reason]:
            style = {"color": INK, "markersize": 3.5, "label": reason}
            handles += above.plot(*zip(*at, strict=True), marker, **style)
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "borderaxespad": 0.3}
    above.legend(handles=handles, fontsize=7, **beside)
    names = [name for name in sitting.drifts if name in rows]
    if names:
        centres = np.stack([sweep.centre for sweep in sitting.in_line])
        away = length(centres - median(centres[:5]))
        places = [columns[sweep.id] for sweep in sitting.in_line]
        for name, colour in sensor_colours(names).items():
            below.plot(places, away[:, sitting.in_line[0].sensors.index(name)], color=colour, lw=1)
        legend = below.legend([" "] * len(names), fontsize=7, labelspacing=0.2, **beside)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **_TEXT)
    below.set_xticks(ticks, labels, rotation=90, **_TEXT)
    below.set(xlim=above.get_xlim(), ylim=(0, None))
    below.set_ylabel("distance (mm)", **_TEXT)
    below.tick_params(labelsize=7)
    return figure


def _shares(sitting: SittingCheck, rows: Mapping[str, int], columns: Mapping[str, int]) -> Array:
    """Return (row, sweep) the part in faults. A fault of a whole file counts in full."""
    shares = np.zeros((len(rows), len(columns)))
    lengths = {sweep.id: sweep.end - sweep.start for sweep in sitting.sweeps}
    for flag in sitting.flags:
        if flag.reason in ("unreadable", "length_mismatch"):
            shares[rows.get(flag.sensor, slice(-1)), columns[flag.id]] = 1
        elif flag.reason not in _MARKERS and flag.sensor in rows:
            share = (flag.end - flag.start) / lengths.get(flag.id, 1)
            shares[rows[flag.sensor], columns[flag.id]] += share
    return shares
