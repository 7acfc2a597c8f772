"""The report of the clinical summaries."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from artic.core.skips import Skip, count_skips
from artic.kinematics.tokens import is_vowel
from artic.viz.colours import PALETTE
from artic.viz.report import Report

_MAX_PHONES = 50
_TEXT: dict[str, Any] = {"fontsize": 8, "parse_math": False}


def summary_report(
    name: str, tables: Mapping[str, DataFrame], skips: Sequence[Skip], simulated: bool
) -> str:
    """Return the page."""
    report = Report(f"Summary of {name}")
    if simulated:
        report.note("These recordings are simulated.")
    if len(movement := tables["movement"]):
        report.heading("Movement").paragraph(
            "Range is the width of the middle 95% of positions towards the front (x), left (y) and "
            "up (z). Volume and midsagittal area are those of the convex hull of the 95% most "
            "central positions. Top speed is the 95th percentile."
        )
        titles = {column: column.replace("_mm_s", " (mm/s)") for column in movement}
        shown = movement.dropna(axis=1, how="all").drop(columns="group").rename(columns=titles)
        if (movement.articulator == movement.sensor).all():
            shown = shown.drop(columns="articulator")
        report.table(shown.rename(columns=lambda title: title.replace("_", " ")), decimals=1)
    if len(variability := tables["variability"]):
        report.heading("Spatiotemporal index").paragraph(
            "Higher values mean less regular movement. Few repetitions bias the index low, so "
            "compare only equal texts with equal counts. variability.csv has each text."
        )
        means = variability.groupby(["speaker", "signal", "span"]).agg(
            texts=("sti", "size"), repetitions=("n_repetitions", "median"), mean=("sti", "mean")
        )
        report.table(means, decimals=1)
    if len(durations := tables["group_durations"]):
        report.heading("Phone durations")
        vowels = durations.phone.map(is_vowel).astype(bool)
        for kind, part in (("Vowels", durations[vowels]), ("Other phones", durations[~vowels])):
            if len(part):
                caption = f"{kind}: the mean of the speakers' means, and one SD of the tokens."
                report.figure(_draw_durations(part), caption)
    if skips:
        report.heading("Left out").facts(count_skips(skips))
    return report.html()


def _draw_durations(table: DataFrame) -> Figure:
    """Draw the commonest phones, shortest first, with a mark for each group."""
    common = table.groupby("phone").n_tokens.sum().nlargest(_MAX_PHONES).index
    phones = table[table.phone.isin(common)].groupby("phone").mean_s.mean().sort_values().index
    figure = Figure(figsize=(8.5, 3.2), layout="constrained")
    ax = figure.add_subplot()
    groups = dict(list(table.groupby("group")))
    shifts = np.linspace(-0.4, 0.4, len(groups) + 2)[1:-1]
    marks: list[Any] = []
    for part, shift, colour, marker in zip(groups.values(), shifts, cycle(PALETTE), cycle("os^D")):
        values = 1000 * part.set_index("phone").reindex(phones)[["mean_s", "sd_s"]].to_numpy()
        style: dict[str, Any] = {"fmt": marker, "color": colour, "markersize": 4, "linewidth": 0.8}
        marks.append(ax.errorbar(np.arange(len(phones)) + shift, *values.T, **style))
    ax.set_xticks(range(len(phones)), phones, rotation=90 * (len(phones) > 25), **_TEXT)
    ax.set_ylabel("duration (ms)", **_TEXT)
    ax.set_ylim(bottom=0)
    ax.tick_params(labelsize=8)
    ax.spines[["top", "right"]].set_visible(False)
    legend = figure.legend(marks, [" "] * len(marks), loc="outside right upper", frameon=False)
    for text, group in zip(legend.get_texts(), groups, strict=True):
        text.set(text=group, **_TEXT)
    return figure
