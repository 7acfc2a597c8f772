"""Labelled stretches of time."""

from collections.abc import Iterable
from typing import NamedTuple

SILENCE = "sil"
_SILENCES = frozenset("sil pau sp h# # epi breath noi silence <sil> <p:> _".split())  # noqa: SIM905


class Interval(NamedTuple):
    """A label from ``start`` to ``end``, in seconds."""

    start: float
    end: float
    label: str


Tier = tuple[Interval, ...]


def is_silence(label: str) -> bool:
    """Tell whether a label marks a stretch without speech."""
    return not label or label.casefold() in _SILENCES


def as_phones(intervals: Iterable[Interval]) -> Tier:
    """Return intervals as phone tokens.

    An empty label becomes "sil", white space in a label becomes "_", and a silence that
    continues the same silence is joined to it.

    >>> as_phones([Interval(0, 1, ""), Interval(1, 2, "sil")])
    (Interval(start=0, end=2, label='sil'),)
    """
    phones: list[Interval] = []
    for start, end, text in intervals:
        label = "_".join(text.split()) or SILENCE
        if phones and phones[-1][1:] == (start, label) and is_silence(label):
            start = phones.pop().start
        phones.append(Interval(start, end, label))
    return tuple(phones)
