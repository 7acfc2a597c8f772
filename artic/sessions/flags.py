"""Flags: what is wrong with a sweep, where, and what that means."""

from collections.abc import Iterable
from typing import NamedTuple

from artic.core.recording import Recording
from artic.ema_io.tables import format_table
from artic.kinematics.faults import Fault

FLAGS_FILE = "flags.csv"
AUDIO = "audio"
MEANINGS = {
    "dead": "no data in this sweep, or no movement at all",
    "dropout": "the device gave no position",
    "frozen": "the same position over and over",
    "noise": "far rougher than this sensor usually is",
    "spike": "a jump and a jump back within 50 ms",
    "jump": "a longer excursion, or a jump with no way back",
    "fit_error": "the device's fit error is far above this sensor's usual one",
    "speed": "faster than an articulator moves",
    "distance": "too near to or too far from the other sensors",
    "loose_reference": "the reference has left the rigid shape of the references",
    "head_unknown": "too few references work to follow the head",
    "unused": "an empty channel among the channels in use",
    "shift": "from this sweep on the sensor sits elsewhere, as after re-gluing",
    "drift": "by this sweep the sensor has crept by 2 mm",
    "displaced": "the sensor sits elsewhere in this sweep alone",
    "clipped_audio": "the sound is cut off at its largest value",
    "silent_audio": "the audio file holds no sound",
    "missing_audio": "other sweeps of the sitting have audio, and this one has none",
    "missing_sweep": "other audio files of the speaker have a sweep, and this one has none",
    "length_mismatch": "the audio and the sweep differ in length",
    "unreadable": "the file cannot be read",
}


class Flag(NamedTuple):
    """A finding from ``start`` to ``end`` seconds. An event between sweeps takes no time."""

    id: str
    sensor: str
    start: float
    end: float
    reason: str


def as_flags(utterance_id: str, recording: Recording, faults: Iterable[Fault]) -> list[Flag]:
    """Put faults on the audio's clock."""

    def time(sample: int) -> float:
        return recording.start + sample / recording.rate

    return [
        Flag(utterance_id, recording.sensors[column], time(start), time(stop), reason)
        for column, start, stop, reason in faults
    ]


def format_flags(flags: Iterable[Flag]) -> str:
    """Return the text of ``flags.csv``."""
    return format_table(Flag._fields, flags)
