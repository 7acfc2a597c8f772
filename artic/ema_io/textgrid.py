"""Praat TextGrids."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from artic.core.errors import InputError
from artic.core.files import write_text
from artic.core.labels import Interval, Tier

# The long and the short form are one sequence of quoted strings and free-standing numbers.
_TOKEN = re.compile(r'"((?:[^"]|"")*)"|![^\n]*|(?<![^\s=])([-+]?\.?\d[\d.eE+-]*)(?!\S)')


def is_textgrid(text: str) -> bool:
    """Tell whether a file's text is a TextGrid."""
    return "ootextfile" in text[:200].casefold()


def parse_textgrid(path: Path, text: str) -> list[tuple[str, Tier]]:
    """Return the name and intervals of each interval tier, from the long or the short form."""
    tokens: Iterator[str | float] = (
        float(match[2]) if match[2] else match[1].replace('""', '"')
        for match in _TOKEN.finditer(text)
        if match.lastindex
    )

    def number() -> float:
        if isinstance(token := next(tokens), str):
            raise ValueError
        return token

    def string() -> str:
        if not isinstance(token := next(tokens), str):
            raise ValueError
        return token

    tiers = []
    try:
        string(), string(), number(), number()
        for _ in range(int(number())):
            kind, name, _, _, size = string(), string(), number(), number(), int(number())
            if kind.casefold() == "intervaltier":
                tiers.append(
                    (name, tuple([Interval(number(), number(), string()) for _ in range(size)]))
                )
            else:
                for _ in range(size):
                    number(), string()
    except (StopIteration, ValueError, OverflowError):
        raise InputError(
            f"{path} is a truncated or damaged TextGrid. Open it in Praat and save it as text."
        ) from None
    return tiers


def write_textgrid(path: Path, tiers: Mapping[str, Tier], duration: float) -> None:
    """Write interval tiers in Praat's long form. Gaps become intervals without a label."""
    span = f"xmin = 0\nxmax = {duration:.12g}\n"
    parts = [
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{span}'
        f"tiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    ]
    for number, (name, tier) in enumerate(tiers.items(), 1):
        intervals = _without_gaps(tier, duration)
        parts.append(
            f'    item [{number}]:\n        class = "IntervalTier"\n        name = {_quote(name)}\n'
            f"        xmin = 0\n        xmax = {duration:.12g}\n"
            f"        intervals: size = {len(intervals)}\n"
        )
        parts += [
            f"        intervals [{index}]:\n            xmin = {start:.12g}\n"
            f"            xmax = {end:.12g}\n            text = {_quote(label)}\n"
            for index, (start, end, label) in enumerate(intervals, 1)
        ]
    write_text(path, "".join(parts))


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _without_gaps(tier: Tier, duration: float) -> list[Interval]:
    intervals, time = [], 0.0
    for interval in tier:
        if interval.start > time + 1e-9:
            intervals.append(Interval(time, interval.start, ""))
        intervals.append(interval)
        time = interval.end
    if duration > time + 1e-9:
        intervals.append(Interval(time, duration, ""))
    return intervals
