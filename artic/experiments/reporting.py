"""What the reports of several experiments share."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from artic.core.corpus import Corpus
from artic.core.skips import Skip, count_skips, describe_skips, report_skips
from artic.ema_io.session import find_session
from artic.viz.colours import PALETTE
from artic.viz.figures import WIDTH, add_legend, new_figure, one_axes, writing
from artic.viz.report import Report

Bar = tuple[float, tuple[float, float]]


def start_report(title: str, corpus: Corpus) -> Report:
    """Return a report that says at once if its data is simulated."""
    report = Report(f"{title}: {corpus.root.resolve().name}")
    return (
        report.note("This corpus is simulated.") if find_session(corpus.root).simulated else report
    )


def account_for(skipped: Iterable[Skip], report: Report) -> dict[str, int]:
    """Tell the user and the report's reader what was left out, and return the totals."""
    skipped = list(dict.fromkeys(skipped))
    report_skips(skipped)
    if skipped:
        report.heading("Left out").bullets(
            describe_skips(skipped).replace("\n  ", "; ").split("\n")
        )
    return count_skips(skipped)


def with_interval(value: float, interval: Sequence[float], decimals: int = 2) -> str:
    """Return a value, with its interval if it has one.

    >>> with_interval(1.234, (1.1, 1.4), 1), with_interval(-1, (np.nan, np.nan))
    ('1.2 (1.1 to 1.4)', '-1.00')
    """
    value_text, low, high = (f"{number:.{decimals}f}" for number in (value, *interval))
    return f"{value_text} ({low} to {high})" if np.isfinite(interval).all() else value_text


def plot_bars(series: Mapping[str, Mapping[str, Bar]], label: str) -> Figure:
    """Draw each series' value and interval for each category, side by side."""
    figure = new_figure(WIDTH, 2.8)
    ax, handles = one_axes(figure.add_subplot(), 0, 0), []
    categories = list(dict.fromkeys(name for bars in series.values() for name in bars))
    width = 0.8 / len(series)
    for index, bars in enumerate(series.values()):
        places = np.array([categories.index(name) for name in bars]) - 0.4 + (index + 0.5) * width
        heights, intervals = zip(*bars.values(), strict=True)
        handles.append(ax.bar(places, heights, width, color=PALETTE[index % len(PALETTE)]))
        ax.vlines(places, *np.transpose(intervals), color="black", linewidth=1)
    is_crowded = len(categories) * (1 + max(map(len, categories), default=0)) > 70
    style = writing()
    if is_crowded:
        style.update(rotation=40, ha="right", rotation_mode="anchor")
    ax.set_xticks(range(len(categories)), categories, **style)
    ax.set_ylabel(label, **writing())
    add_legend(ax, handles, list(series))
    return figure
