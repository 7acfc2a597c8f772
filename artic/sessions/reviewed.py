"""A ``flags.csv`` that someone has gone through: it decides what cleaning masks."""

import math
from collections.abc import Sequence
from pathlib import Path

from artic.core.corpus import Corpus
from artic.core.errors import InputError
from artic.core.recording import Recording
from artic.core.sensors import find_sensor
from artic.ema_io.lists import id_finder
from artic.ema_io.tables import read_rows
from artic.kinematics.faults import Fault
from artic.sessions.flags import MEANINGS, Flag

_MASKED = ("dead", "dropout", "frozen", "noise", "spike", "jump", "fit_error", "speed", "distance")
_ROUNDING = 0.05  # of a sample


def read_reviewed(path: Path, corpus: Corpus) -> dict[str, list[Flag]]:
    """Return, by utterance, the rows that ask for masking.

    Those are the faults of sensors, and rows with a reason of the user's own or none. An empty
    start or end reaches to that end of the sweep.
    """
    find = id_finder(corpus)
    flags: dict[str, list[Flag]] = {}
    for number, row in read_rows(path, ("id", "sensor", "start", "end")):
        reason = row.get("reason") or "by_hand"
        if reason.casefold() in MEANINGS.keys() - _MASKED:
            continue
        if not (id := find(row["id"])):
            raise InputError(
                f"{path}, line {number}: {corpus.root} has no utterance {row['id']!r}. An id "
                f"looks like {corpus.utterances[0].id}."
            )
        try:
            start = float(row["start"].replace(",", ".") or "-inf")
            if not start <= (end := float(row["end"].replace(",", ".") or "inf")):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}, line {number}: start and end must be seconds, in that order; got "
                f"{row['start']!r} and {row['end']!r}. Correct the line."
            ) from None
        flags.setdefault(id, []).append(Flag(id, row["sensor"], start, end, reason))
    return flags


def as_faults(flags: Sequence[Flag], recording: Recording) -> list[Fault]:
    """Return flags as samples of their sweep. A flag without a sensor is about all of them."""

    def sample(time: float) -> int:
        index = (time - recording.start) * recording.rate - _ROUNDING
        return math.ceil(min(max(index, 0), recording.n_samples))

    faults = []
    for flag in flags:
        sensor = find_sensor(flag.sensor, recording.sensors)
        if flag.sensor and not sensor:
            raise InputError(
                f"The flags name {flag.sensor!r} in {flag.id}, whose sensors are "
                f"{', '.join(recording.sensors)}. Correct that row."
            )
        if (start := sample(flag.start)) == recording.n_samples or flag.end < recording.start:
            raise InputError(
                f"The flags mark {flag.start:g} to {flag.end:g} s of {flag.id}, which lasts "
                f"{recording.duration:g} s. Correct that row; times are seconds."
            )
        columns = [recording.sensors.index(sensor)] if sensor else range(len(recording.sensors))
        stop = max(sample(flag.end), start + 1)
        faults += [Fault(column, start, stop, flag.reason) for column in columns]
    return faults
