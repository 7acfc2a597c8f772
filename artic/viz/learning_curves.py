"""Word errors against the size of a model or the amount of its data."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_learning_curves(curves: Mapping[str, Mapping[str, Any]], label: str) -> "Figure":
    """Draw a panel for all speakers and one for each severity, with a line for each system.

    ``curves[system][point]`` is `Score.totals`, with those of each severity under "severities".
    """
    from matplotlib.figure import Figure

    points = next(iter(curves.values()))
    groups = [None, *next(iter(points.values()))["severities"]]
    figure = Figure((2.2 + 2.1 * len(groups), 3.2), layout="constrained")
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    places = range(len(points))
    for axes, group in zip(panels, groups, strict=True):
        for curve, marker in zip(curves.values(), "osD^v", strict=False):
            parts = [each["severities"][group] if group else each for each in curve.values()]
            rates = 100 * np.array([part["error_rate"] for part in parts], float)
            bounds = [part["error_rate_interval"] or (np.nan, np.nan) for part in parts]
            (line,) = axes.plot(places, rates, marker=marker, markersize=4.5)
            axes.fill_between(places, *100 * np.array(bounds).T, color=line.get_color(), alpha=0.15)
        axes.set_xticks(places, list(points))
        axes.set_title(group or "all speakers", parse_math=False, fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set(ylabel="word errors (%)", ylim=(0, None))
    figure.supxlabel(label, fontsize="medium")
    figure.legend(panels[0].lines, list(curves), loc="outside right upper", frameon=False)
    return figure
