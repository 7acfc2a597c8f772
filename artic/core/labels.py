"""Labelled stretches of time."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

SILENCE = "sil"
_SILENCES = frozenset("sil pau sp h# # epi breath noi silence <sil> <p:> _".split())  # noqa: SIM905


class Interval(NamedTuple):
    """A label from ``start`` to ``end``, in seconds."""

    start: float
    end: float
    label: str


class Point(NamedTuple):
    """A label at one ``time``, in seconds."""

    time: float
    label: str


Tier = tuple[Interval, ...]
PointTier = tuple[Point, ...]


@dataclass(frozen=True)
class Labels:
    """All the labels of one utterance, as written, from ``start`` to ``end`` seconds.

    Attributes
    ----------
    tiers, points
        The tiers of intervals and of points, by name. A name that repeats in the file gets a
        number: "Mary", "Mary (2)".
    order
        The names of both kinds in the file's order, where it matters.
    """

    tiers: Mapping[str, Tier]
    points: Mapping[str, PointTier] = field(default_factory=dict)
    start: float = 0.0
    end: float = 0.0
    order: tuple[str, ...] = field(default=(), compare=False)

    @property
    def names(self) -> tuple[str, ...]:
        """The name of every tier, in order."""
        present = [*self.tiers, *self.points]
        return tuple(name for name in dict.fromkeys([*self.order, *present]) if name in present)

    def rows(self) -> list[tuple[str, float, float, str]]:
        """Return tier, start, end and label for everything. A point ends as it starts."""
        spans = [(name, *interval) for name, tier in self.tiers.items() for interval in tier]
        return spans + [
            (name, t, t, text) for name, tier in self.points.items() for t, text in tier
        ]

    @classmethod
    def spanning(cls, tiers: Mapping[str, Tier]) -> "Labels":
        """Return interval tiers as labels that last as long as they do."""
        times = [0.0, *(time for tier in tiers.values() for row in tier for time in row[:2])]
        return cls(tiers, start=min(times), end=max(times))


def is_silence(label: str) -> bool:
    """Tell whether a label marks a stretch without speech."""
    return not label or label.casefold() in _SILENCES


def as_phones(intervals: Iterable[Interval]) -> Tier:
    """Return intervals as phone tokens.

    An empty label becomes "sil", white space in a label becomes "_", a silence that takes no
    time is dropped, and one that continues the same silence is joined to it.

    >>> as_phones([Interval(0, 1, ""), Interval(1, 2, "sil")])
    (Interval(start=0, end=2, label='sil'),)
    """
    phones: list[Interval] = []
    for start, end, text in intervals:
        label = sys.intern("_".join(text.split()) or SILENCE)  # A corpus has millions of tokens.
        if start == end and is_silence(label):
            continue
        if phones and phones[-1][1:] == (start, label) and is_silence(label):
            start = phones.pop().start
        phones.append(Interval(start, end, label))
    return tuple(phones)
