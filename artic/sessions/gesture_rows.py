"""The rows of the table of measurements."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from artic.core.labels import Interval
from artic.core.recording import Recording
from artic.kinematics.landmarks import Gesture, Landmarks, Movement, Trajectory
from artic.kinematics.tract import Signal
from artic.sessions.signals import value_columns
from artic.sessions.tokens import Token

Row = dict[str, Any]
_KEYS = ("id", "speaker", "group", "token", "label", "signal")
COLUMNS = (
    *_KEYS,
    *("sensors", "status", "reason", "previous", "next", "word", "start", "end", "duration"),
    *Landmarks._fields,
    *("gesture_duration", "plateau_duration"),
    *(f"{phase}_{name}" for phase in ("closing", "opening") for name in Movement._fields),
    *("target", "target_x", "target_y", "target_z"),
    *("lag_from", "lag_gons", "lag_nons", "lag_maxc", "lag_plateau"),
    *("n_filled", "shared", "landmarks", "palate", "unit"),
)
CURVE_COLUMNS = (*_KEYS, "position", "time", "value", "value_x", "value_y", "value_z", "speed")
_DECIMALS = 6


def token_row(token: Token) -> Row:
    """Return what the labels say about a token."""
    start, end, label = token.interval
    around = {"previous": token.previous, "next": token.next, "word": token.word}
    times = {"start": start, "end": end, "duration": round(end - start, _DECIMALS)}
    return {"token": token.number, "label": label, "unit": "mm"} | around | times


def gesture_row(gesture: Gesture, signal: Signal, recording: Recording) -> Row:
    """Return a gesture's measurements."""
    marks = gesture.landmarks
    values = marks._asdict() | {
        "gesture_duration": marks.goffs - marks.gons,
        "plateau_duration": marks.noffs - marks.nons,
    }
    for phase, movement in (("closing", gesture.closing), ("opening", gesture.opening)):
        values |= {f"{phase}_{name}": value for name, value in movement._asdict().items()}
    values |= zip(value_columns(signal, "target"), gesture.target.tolist(), strict=True)
    n_filled = 0
    if recording.filled is not None:
        first, last = (round((time - recording.start) * recording.rate) for time in marks[::6])
        columns = [recording.sensors.index(name) for name in signal.sensors]
        n_filled = int(recording.filled[first : last + 1, columns].any(axis=1).sum())
    rounded = {name: round(value, _DECIMALS) for name, value in values.items()}
    return rounded | {"status": "ok", "n_filled": n_filled}


def relate(rows: list[Row]) -> None:
    """Add lags to one utterance's rows, and mark gestures that several tokens share.

    A token's first signal is timed from that of the token just before it, and its other signals
    from its first.
    """
    firsts: dict[int, Row] = {}
    uses = Counter((row["signal"], row["maxc"]) for row in rows if "maxc" in row)
    for row in rows:
        first = firsts.setdefault(row["token"], row)
        other = firsts.get(row["token"] - 1) if first is row else first
        if "maxc" not in row:
            continue
        row["shared"] = int(uses[row["signal"], row["maxc"]] > 1)
        if other and "maxc" in other:
            row["lag_from"] = "previous token" if first is row else other["signal"]
            for name in ("gons", "nons", "maxc"):
                row[f"lag_{name}"] = round(row[name] - other[name], _DECIMALS)
            row["lag_plateau"] = round(row["nons"] - other["noffs"], _DECIMALS)


def curve_rows(
    row: Row, signal: Signal, trajectory: Trajectory, interval: Interval, n_points: int
) -> Iterator[Row]:
    """Yield a signal at evenly spaced times from a token's start to its end."""
    positions = np.linspace(0, 1, n_points if interval.start < interval.end else 1)
    times = interval.start + positions * (interval.end - interval.start)
    where = ((times - trajectory.start) * trajectory.rate).round(6)
    last = len(trajectory.values) - 1
    sides = np.clip([np.floor(where), np.ceil(where)], 0, last).astype(np.int64)
    before, after = np.dstack([trajectory.values[sides], trajectory.speed[sides]])
    values = before + (after - before) * (where % 1)[:, None]
    values[(where < 0) | (where > last)] = np.nan
    names = ["position", "time", *value_columns(signal, "value"), "speed"]
    keys = {key: row[key] for key in _KEYS}
    for point in np.column_stack([positions, times, values]).round(_DECIMALS).tolist():
        yield keys | dict(zip(names, point, strict=True))
