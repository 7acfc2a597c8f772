"""Figures with their 95% intervals, for the reports of experiments."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from artic.core.arrays import Array
from artic.viz.colours import FAINT, PALETTE
from artic.viz.figures import WIDTH, add_legend, house_style, new_figure, write_title, writing

Bar = tuple[float, tuple[float, float]]
_STYLES = tuple(zip(PALETTE, "osD^v<>PX*h", strict=True))


def plot_bars(series: Mapping[str, Mapping[str, Bar]], label: str) -> Figure:
    """Draw each series' value and interval for each category, side by side."""
    figure = new_figure(WIDTH, 2.8)
    ax, handles = house_style(figure.add_subplot()), []
    categories = list(dict.fromkeys(name for bars in series.values() for name in bars))
    width = 0.8 / len(series)
    for index, (bars, colour) in enumerate(zip(series.values(), cycle(PALETTE))):
        places = np.array([categories.index(name) for name in bars]) - 0.4 + (index + 0.5) * width
        heights, intervals = zip(*bars.values(), strict=True)
        handles.append(ax.bar(places, heights, width, color=colour))
        ax.vlines(places, *np.transpose(intervals), color="black", linewidth=1)
    is_crowded = len(categories) * (1 + max(map(len, categories), default=0)) > 70
    style = writing()
    if is_crowded:
        style.update(rotation=40, ha="right", rotation_mode="anchor")
    ax.set_xticks(range(len(categories)), categories, **style)
    ax.set_ylabel(label, **writing())
    add_legend(ax, handles, list(series))
    return figure


def plot_word_errors(systems: Mapping[str, Mapping[str, Any]]) -> Figure:
    """Draw each system's error rate and its interval, for every speaker and for all together.

    Each system is given as `Score.totals`, with those of each speaker under "speakers".
    """
    speakers = list(dict.fromkeys(name for each in systems.values() for name in each["speakers"]))
    width = float(np.clip(3 + 0.13 * (len(speakers) + 1) * (len(systems) + 2), 5.5, 12))
    figure = new_figure(width, 3.6)
    ax, lines = house_style(figure.add_subplot()), []
    for index, (totals, (colour, marker)) in enumerate(zip(systems.values(), cycle(_STYLES))):
        rates, bounds = _percent([*(totals["speakers"].get(name, {}) for name in speakers), totals])
        places = np.arange(len(rates)) + 0.75 * ((index + 0.5) / len(systems) - 0.5)
        lines += ax.plot(places, rates, marker, color=colour, markersize=4.5)
        ax.vlines(places, *bounds, color=colour, linewidth=1)
    for place in range(len(speakers)):
        ax.axvline(place + 0.5, color=FAINT, linewidth=0.8, zorder=0)
    ax.set_xticks(range(len(speakers) + 1), [*speakers, "all"], **writing())
    ax.set(xlim=(-0.5, len(speakers) + 0.5), ylim=(0, None))
    ax.set_ylabel("word errors (%)", **writing())
    add_legend(ax, lines, list(systems))
    return figure


def plot_learning_curves(curves: Mapping[str, Mapping[str, Any]], label: str) -> Figure:
    """Draw a panel for all speakers and one for each severity, with a line for each system.

    ``curves[system][point]`` is `Score.totals`, with those of each severity under "severities".
    """
    points = next(iter(curves.values()))
    groups, places = [None, *next(iter(points.values()))["severities"]], range(len(points))
    figure = new_figure(2.2 + 2.1 * len(groups), 3.2)
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    for ax, group in zip(map(house_style, panels), groups, strict=True):
        for curve, (colour, marker) in zip(curves.values(), cycle(_STYLES)):
            rates, bounds = _percent(
                [p["severities"][group] if group else p for p in curve.values()]
            )
            ax.plot(places, rates, color=colour, marker=marker, markersize=4.5)
            ax.fill_between(places, *bounds, color=colour, alpha=0.15, linewidth=0)
        ax.set_xticks(places, list(points))
        write_title(ax, group or "all speakers")
    panels[0].set_ylim(0, None)
    panels[0].set_ylabel("word errors (%)", **writing())
    figure.supxlabel(label, **writing())
    add_legend(panels[-1], panels[0].lines, list(curves))
    return figure


def _percent(totals: Sequence[Mapping[str, Any]]) -> tuple[Array, Array]:
    """Return (n,) error rates and their (2, n) intervals, with NaN where there is none."""
    rates = [own.get("error_rate") for own in totals]
    bounds = [own.get("error_rate_interval") or (None, None) for own in totals]
    return 100 * np.array(rates, float), 100 * np.array(bounds, float).T
