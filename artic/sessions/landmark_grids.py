"""Landmarks as TextGrid tiers, written for Praat and read back after correction.

A point is marked like ``GONS:12``, with the number of its token, so it can be dragged anywhere.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from artic.core.errors import InputError
from artic.core.labels import Interval, Labels, Point, Tier
from artic.core.recording import Recording
from artic.ema_io.labels import read_labels
from artic.kinematics.gaps import spans
from artic.kinematics.landmarks import Landmarks, NoGestureError
from artic.sessions.tokens import Token

_SUFFIX = " landmarks"
_MARK = re.compile(r"([a-z]+2?)\s*:\s*([0-9]{1,9})", re.IGNORECASE)
Marks = Mapping[tuple[str, int], Mapping[str, list[float]]]
"""For a signal and a token's number, the times of each landmark."""


def grid_name(utterance_id: str) -> str:
    """Return the name, under a folder, of an utterance's landmarks."""
    return f"{utterance_id}.TextGrid"


def add_landmarks(
    labels: Labels,
    found: Mapping[str, Sequence[tuple[Token, Landmarks]]],
    recording: Recording,
    sensors: Sequence[str],
) -> Labels:
    """Add each signal's landmarks and plateaus, and the spans in which a sensor is missing."""
    tiers, points, order = dict(labels.tiers), dict(labels.points), list(labels.names)
    for signal, gestures in found.items():
        points[signal + _SUFFIX] = tuple(
            Point(time, f"{name.upper()}:{token.number}")
            for token, marks in gestures
            for name, time in marks._asdict().items()
        )
        plateaus = [Interval(m.nons, m.noffs, token.interval.label) for token, m in gestures]
        tiers[f"{signal} plateaus"] = _joined(plateaus)
        order += [signal + _SUFFIX, f"{signal} plateaus"]
    missing, step = recording.missing, 1 / recording.rate
    tiers["missing data"] = _joined(
        [
            Interval(recording.start + start * step, recording.start + stop * step, name)
            for name in sensors
            for start, stop in spans(missing[:, recording.sensors.index(name)])
        ]
    )
    return replace(labels, tiers=tiers, points=points, order=tuple(order))


def read_marks(path: Path) -> Marks:
    """Read the landmark tiers of a TextGrid. A mark that names no landmark is an error."""
    marks: dict[tuple[str, int], dict[str, list[float]]] = {}
    for tier, points in read_labels(path).points.items():
        for time, text in points if tier.endswith(_SUFFIX) else ():
            named = [(name.casefold(), int(number)) for name, number in _MARK.findall(text)]
            if _MARK.sub("", text).strip(" ,;\n") or {n for n, _ in named} - {*Landmarks._fields}:
                raise InputError(
                    f"{path} has the mark {text!r} at {time:.3f} s. Marks look like GONS:12, with "
                    f"one of {', '.join(Landmarks._fields).upper()} and the token's number."
                )
            for name, number in named:
                key = tier.removesuffix(_SUFFIX), number
                marks.setdefault(key, {}).setdefault(name, []).append(time)
    return marks


def landmarks_of(marks: Marks, signal: str, token: Token, margin: float) -> Landmarks:
    """Return a token's seven landmarks, or raise `NoGestureError`."""
    if not (times := marks.get((signal, token.number))):
        raise NoGestureError("no landmarks in the TextGrid")
    for name in Landmarks._fields:
        if len(times.get(name, ())) != 1:
            raise NoGestureError(f"{name.upper()} {'repeated' if name in times else 'absent'}")
    landmarks = Landmarks(*(times[name][0] for name in Landmarks._fields))
    start, end, _ = token.interval
    if not start - margin <= landmarks.maxc <= end + margin:
        raise NoGestureError("landmarks far from the token")
    return landmarks


def _joined(intervals: list[Interval]) -> Tier:
    """Join intervals that overlap, as one tier cannot hold them."""
    joined: list[Interval] = []
    for start, end, label in sorted(
        interval for interval in intervals if interval[0] < interval[1]
    ):
        if joined and start < joined[-1].end:
            last = joined.pop()
            label = last.label if label in last.label.split() else f"{last.label} {label}"
            start, end = last.start, max(end, last.end)
        joined.append(Interval(start, end, label))
    return tuple(joined)
