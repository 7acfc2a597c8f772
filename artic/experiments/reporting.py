"""What the reports of several experiments share."""

from collections.abc import Iterable, Sequence

import numpy as np

from artic.core.corpus import Corpus
from artic.core.skips import Skip, count_skips, describe_skips, report_skips
from artic.ema_io.session import find_session
from artic.viz.report import Report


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
