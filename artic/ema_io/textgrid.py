"""Praat TextGrids: long, short, chronological and binary."""

import io
import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from artic.core.errors import InputError
from artic.core.files import PathLike, write_text
from artic.core.labels import Interval, Labels, Point, PointTier, Tier

BINARY_MAGIC = b"ooBinaryFile\x08TextGrid"
_CHRONOLOGICAL = "praat chronological"
# Every text form is one sequence of quoted strings and free-standing numbers.
_TOKEN = re.compile(r'"((?:[^"]++|"")*+)"|![^\n]*|(?<![^\s=])([-+]?\.?\d[\d.,eE+-]*+)(?!\S)')
_SAME_TIME = 1e-9
_ROUNDING = 0.0011
_DEEP = "\n" + 12 * " "
_RawTier = tuple[str, bool, list[Any]]  # Name, whether it holds intervals, and its items.


def is_textgrid(text: str) -> bool:
    """Tell whether a file's text is a TextGrid."""
    return bool(re.search(f"ootextfile|{_CHRONOLOGICAL}", text[:500], re.IGNORECASE))


def parse_labels(path: Path, content: str | bytes) -> Labels:
    """Return every tier of a TextGrid, given as text or as the bytes of the binary form."""
    try:
        if isinstance(content, bytes):
            return _by_tier(_BinaryValues(content))
        values = _TextValues(content)
        if _CHRONOLOGICAL in values.string().casefold():
            return _by_time(values)
        if (kind := values.string()).casefold() != "textgrid":
            raise InputError(f"{path} is a Praat {kind[:40]}, not a TextGrid. Name the TextGrid.")
        return _by_tier(values)
    except InputError:
        raise
    except (StopIteration, ValueError, OverflowError, IndexError, struct.error):
        raise InputError(
            f"{path} is a truncated or damaged TextGrid. Open it in Praat and save it as text."
        ) from None


class _TextValues:
    def __init__(self, text: str) -> None:
        self.tokens = (match for match in _TOKEN.finditer(text) if match.lastindex)

    def number(self) -> float:
        # Scripts that run in some locales write decimal commas.
        if not math.isfinite(value := float((next(self.tokens)[2] or "").replace(",", "."))):
            raise ValueError
        return value

    def count(self) -> int:
        return int(self.number())

    def string(self) -> str:
        if (text := next(self.tokens)[1]) is None:
            raise ValueError
        return text.replace('""', '"')

    kind = string
    n_tiers = count


class _BinaryValues:
    def __init__(self, data: bytes) -> None:
        self.file = io.BytesIO(data[len(BINARY_MAGIC) :])

    def _take(self, code: str) -> Any:
        return struct.unpack(f">{code}", self.file.read(struct.calcsize(f">{code}")))[0]

    def number(self) -> float:
        if not math.isfinite(value := self._take("d")):
            raise ValueError
        return value

    def count(self) -> int:
        return self._take("i")

    def n_tiers(self) -> int:
        return self._take("B") and self.count()

    def kind(self) -> str:
        return self._take(f"{self._take('B')}s").decode()

    def string(self) -> str:
        if (length := self._take("H")) < 0xFFFF:
            return self._take(f"{length}s").decode("latin-1")
        data = b""
        for _ in range(self._take("H")):  # The length counts characters, not UTF-16 units.
            unit = self._take("2s")
            data += unit + (self._take("2s") if 0xD8 <= unit[0] < 0xDC else b"")
        return data.decode("utf-16-be")


_Values = _TextValues | _BinaryValues


def _tier_head(values: _Values) -> _RawTier:
    kind, name, _, _ = values.kind(), values.string(), values.number(), values.number()
    return name, kind.casefold() == "intervaltier", []


def _read_item(values: _Values, tier: _RawTier) -> None:
    time = values.number()
    tier[2].append(
        Interval(time, values.number(), values.string())
        if tier[1]
        else Point(time, values.string())
    )


def _by_tier(values: _Values) -> Labels:
    start, end = values.number(), values.number()
    tiers = []
    for _ in range(values.n_tiers()):
        tiers.append(_tier_head(values))
        for _ in range(values.count()):
            _read_item(values, tiers[-1])
    return _as_labels(tiers, start, end)


def _by_time(values: _TextValues) -> Labels:
    start, end = values.number(), values.number()
    tiers = [_tier_head(values) for _ in range(values.count())]
    for token in values.tokens:
        _read_item(values, tiers[int(token[2] or "") - 1])
    if any(holds_spans and not (items and items[-1].end) for _, holds_spans, items in tiers):
        raise ValueError
    return _as_labels(tiers, start, end)


def _as_labels(tiers: list[_RawTier], start: float, end: float) -> Labels:
    named: dict[str, _RawTier] = {}
    counts: dict[str, int] = {}
    for tier in tiers:
        name = tier[0]
        while name in named:
            counts[tier[0]] = counts.get(tier[0], 1) + 1
            name = f"{tier[0]} ({counts[tier[0]]})"
        named[name] = tier
        if tier[1] and not tier[2]:  # As in Praat, an interval tier is never empty.
            tier[2].append(Interval(start, end, ""))
    intervals, points = (
        {name: tuple(items) for name, (_, kind, items) in named.items() if kind is wanted}
        for wanted in (True, False)
    )
    return Labels(intervals, points, start, end, tuple(named))


def write_textgrid(
    path: PathLike,
    tiers: Mapping[str, Tier] | Labels,
    duration: float = 0.0,
    *,
    points: Mapping[str, PointTier] | None = None,
) -> None:
    """Write tiers in Praat's long form, in UTF-8.

    Gaps become intervals without a label. Praat has no intervals that take no time, so those go
    to a point tier named like "phones instants".

    Parameters
    ----------
    tiers
        Interval tiers by name, or all the `Labels` of an utterance.
    duration
        In seconds. The grid is made longer if its labels need that.
    points
        Point tiers to add, by name.
    """
    write_text(Path(path), format_textgrid(tiers, duration, points))


def format_textgrid(
    tiers: Mapping[str, Tier] | Labels,
    duration: float = 0.0,
    points: Mapping[str, PointTier] | None = None,
) -> str:
    """Return the text that `write_textgrid` writes."""
    labels = tiers if isinstance(tiers, Labels) else Labels(tiers)
    marks = {**labels.points, **(points or {})}
    for name, tier in labels.tiers.items():
        if name in marks:
            raise InputError(f"Two tiers are named {name}. Give each its own name.")
        if instants := [Point(a, label) for a, b, label in tier if b - a <= _SAME_TIME and label]:
            marks[f"{name} instants"] = tuple(instants)
    labels = replace(labels, points=marks)
    times = [time for tier in labels.tiers.values() for row in tier for time in row[:2]]
    times += [point.time for tier in marks.values() for point in tier]
    start, end = min([labels.start, *times]), max([labels.end, duration, *times])
    span = f"xmin = {_number(start)}\nxmax = {_number(end)}"
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", span]
    lines += ["tiers? <exists>", f"size = {len(labels.names)}", "item []:"]
    for number, name in enumerate(labels.names, 1):
        if name in marks:
            kind, noun = "TextTier", "points"
            items = [
                f"number = {_number(time)}{_DEEP}mark = {_quote(label)}"
                for time, label in _merge_points(marks[name])
            ]
        else:
            kind, noun = "IntervalTier", "intervals"
            items = [
                f"xmin = {_number(a)}{_DEEP}xmax = {_number(b)}{_DEEP}text = {_quote(label)}"
                for a, b, label in _without_gaps(name, labels.tiers[name], start, end)
            ]
        head = [f'class = "{kind}"', f"name = {_quote(name)}", *span.split("\n")]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in head)]
        lines.append(f"        {noun}: size = {len(items)}")
        lines += [f"        {noun} [{index}]:{_DEEP}{item}" for index, item in enumerate(items, 1)]
    return "\n".join(lines) + "\n"


def _number(seconds: float) -> str:
    """Avoid exponents, which some TextGrid libraries cannot read."""
    return f"{seconds:.12f}".rstrip("0").rstrip(".")


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _merge_points(tier: PointTier) -> list[Point]:
    """Praat keeps only one point at each time."""
    merged: dict[float, list[str]] = {}
    for time, label in tier:
        merged.setdefault(round(time, 9), []).append(label)
    return [Point(time, " ".join(merged[time])) for time in sorted(merged)]


def _without_gaps(
    name: str, tier: Tier, time: float, end: float
) -> Iterator[tuple[float, float, str]]:
    for start, stop, label in tier:
        if stop - start <= _SAME_TIME:
            continue
        if start < time - _ROUNDING or stop <= time:
            raise InputError(
                f"{label!r} at {start:g} s overlaps the label before it in the tier {name}, "
                "which a TextGrid cannot hold. Correct its times."
            )
        if start > time + _SAME_TIME:
            yield time, start, ""
            time = start
        yield time, stop, label
        time = stop
    if end > time + _SAME_TIME:
        yield time, end, ""
