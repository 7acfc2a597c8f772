"""What a recording's history says has been done to it.

The wording of these steps is stored in files and read back here, so it must not change.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from artic.core.recording import Recording

HEAD_CORRECTED = "head-corrected"
BITE_PLANE = "moved to the bite plane"
MASKED = "masked faults"
DRIFT_REMOVED = "removed drift"
JAW_DECOUPLED = "decoupled from the jaw"
HELD_AT_ORIGIN = "put at the origin"
FILLED = "filled gaps"
CLEANED = "cleaned by artic"
BY_CARSTENS = "Carstens normpos."

_KEPT = "kept only the channels "
_OURS = re.compile(r"low-passed at ([\d.]+) Hz .*: ([\d,]+)")
_CARSTENS = re.compile(r"Carstens normpos\.FIR_\w*?_(\d+)_(\d+)_\d+_\d+: ([\d, ]+)")


def has_step(recording: Recording, step: str) -> bool:
    """Tell whether a step that starts with these words has been taken."""
    return any(entry.startswith(step) for entry in recording.history)


def is_processed(recording: Recording) -> bool:
    """Tell whether the history holds a step that must not be taken twice."""
    steps = HEAD_CORRECTED, BITE_PLANE, JAW_DECOUPLED, HELD_AT_ORIGIN, CLEANED, BY_CARSTENS
    return any(entry.startswith(steps) for entry in recording.history)


def with_step(recording: Recording, step: str) -> Recording:
    """Return the recording with one more step in its history."""
    return replace(recording, history=(*recording.history, step))


def keep_sensors(recording: Recording, sensors: Sequence[str]) -> Recording:
    """Select sensors, and record which, since earlier filters are listed by channel."""
    channels = ",".join(str(recording.sensors.index(name) + 1) for name in sensors)
    return with_step(recording.select(sensors), _KEPT + channels)


def filter_step(cutoff: float, order: int, columns: Iterable[int]) -> str:
    """Describe a filter. It names channels, as sensors may be named afterwards."""
    channels = ",".join(str(column + 1) for column in columns)
    return (
        f"low-passed at {cutoff:g} Hz (Butterworth, order {order} a pass, forwards and "
        f"backwards), channels: {channels}"
    )


def cutoffs_applied(recording: Recording) -> dict[int, float]:
    """Return, by column, the lowest frequency in Hz at which a filter has halved the amplitude."""
    cutoffs: dict[int, float] = {}
    for entry in recording.history:
        if entry.startswith(_KEPT):
            kept = (int(channel) - 1 for channel in re.findall(r"\d+", entry))
            cutoffs = {new: cutoffs[old] for new, old in enumerate(kept) if old in cutoffs}
        elif match := _OURS.fullmatch(entry) or _CARSTENS.fullmatch(entry.strip()):
            *edges, channels = match.groups()
            cutoff = sum(map(float, edges)) / len(edges)
            for channel in map(int, re.findall(r"\d+", channels)):
                cutoffs[channel - 1] = min(cutoff, cutoffs.get(channel - 1, cutoff))
    return cutoffs
