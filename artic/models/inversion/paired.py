"""Sound and sensor positions, frame by frame."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.sensors import speech_sensors
from artic.core.skips import Skip
from artic.core.workers import Workers
from artic.ema_io.clocks import check_lengths
from artic.features.front_end import FrontEnd
from artic.features.movement import Movement, choose_sensors, compute_movement
from artic.models.examples import Example, check_some_left, for_each


@dataclass(frozen=True, eq=False)
class Paired:
    """Examples, and for each the (time, 2 sensor) ``positions``: front and up in mm, or NaN."""

    examples: Sequence[Example] = field(repr=False)
    positions: Sequence[Array] = field(repr=False)
    sensors: tuple[str, ...]
    skipped: tuple[Skip, ...]


def read_paired(
    corpus: Corpus, front_end: FrontEnd, sensors: Sequence[str] | None, workers: Workers
) -> Paired:
    """Read the utterances that have audio and articulation, with labels and text where usable."""

    def read(utterance: Utterance) -> tuple[Example, Movement, dict[str, str]]:
        recording = utterance.read_recording()
        static, duration = front_end.extract(utterance)
        check_lengths(utterance.id, recording, duration)
        movement = compute_movement(recording, len(static), front_end.step)
        phones, text = None, None
        with suppress(InputError):  # Whatever needs them counts the examples that lack them.
            phones = utterance.read_phones()
        with suppress(InputError):
            text = utterance.read_text()
        own_names = dict(zip(movement.sensors, speech_sensors(recording), strict=True))
        movement = replace(movement, values=movement.values[:, :1].copy())  # Positions alone.
        return Example(utterance, static, duration, phones, text), movement, own_names

    found, skipped = for_each(read, corpus, workers, "Reading")
    check_some_left(len(found), corpus, skipped)
    examples, movements, names = zip(*found.values(), strict=True)
    chosen, dead = choose_sensors(movements, [e.utterance.speaker for e in examples], sensors)
    positions = [movement.select(chosen)[:, 0] for movement in movements]
    if n_missing := sum(int(np.isnan(own).any(axis=1).sum()) for own in positions):
        dead.append(Skip("frames of missing articulation", "a sensor has a gap", n_missing))
    spelling = {role: name for own in reversed(names) for role, name in own.items()}
    return Paired(
        examples, positions, tuple(spelling[s] for s in chosen), (*corpus.skipped, *skipped, *dead)
    )
