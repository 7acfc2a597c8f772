"""Word error rates of several systems, speaker by speaker."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "osD^v<>P"


def plot_word_errors(systems: Mapping[str, Mapping[str, Any]]) -> "Figure":
    """Draw each system's error rate and its interval, for every speaker and for all together.

    Each system is given as `Score.totals`, with those of each speaker under "speakers".
    """
    from matplotlib.figure import Figure

    speakers = list(dict.fromkeys(name for each in systems.values() for name in each["speakers"]))
    width = float(np.clip(3 + 0.13 * (len(speakers) + 1) * (len(systems) + 2), 5.5, 12))
    figure = Figure((width, 3.6), layout="constrained")
    axes = figure.subplots()
    lines = []
    for index, totals in enumerate(systems.values()):
        parts = [*(totals["speakers"].get(name, {}) for name in speakers), totals]
        places = np.arange(len(parts)) + 0.75 * ((index + 0.5) / len(systems) - 0.5)
        rates = 100 * np.array([part.get("error_rate") for part in parts], float)
        bounds = [part.get("error_rate_interval") or (np.nan, np.nan) for part in parts]
        lines += axes.plot(places, rates, _MARKERS[index % len(_MARKERS)], markersize=4.5)
        axes.vlines(places, *100 * np.array(bounds).T, color=lines[-1].get_color(), linewidth=1)
    for place in range(len(speakers)):
        axes.axvline(place + 0.5, color="0.9", linewidth=0.8, zorder=0)
    axes.set_xticks(range(len(speakers) + 1), [*speakers, "all"], parse_math=False)
    axes.set(xlim=(-0.5, len(speakers) + 0.5), ylim=(0, None), ylabel="word errors (%)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(lines, list(systems), loc="outside right upper", frameon=False)
    return figure
