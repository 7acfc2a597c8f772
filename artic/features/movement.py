"""Sensor position, velocity and acceleration at the centres of the acoustic frames."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.corpus import Utterance
from artic.core.errors import InputError
from artic.core.frames import frame_at, frame_centres
from artic.core.recording import Recording
from artic.core.sensors import role_of, speech_sensors
from artic.core.skips import Skip
from artic.ema_io.clocks import check_lengths
from artic.features.codebook import measure_positions
from artic.kinematics.derivatives import derivative
from artic.kinematics.filters import low_pass

CUTOFF = 20.0
_LEAST_PRESENT = 0.75
_STILL = 1e-4  # mm


class Extent(NamedTuple):
    """Some ``sensors``, and (3, sensor, 2) the count, sum and sum of squares of their positions."""

    sensors: tuple[str, ...]
    moments: Array

    def count_frames(self) -> dict[str, int]:
        """Return how many frames each sensor has data for."""
        return dict(zip(self.sensors, self.moments[0, :, 0].astype(int).tolist(), strict=True))

    def select(self, sensors: Sequence[str]) -> Array:
        """Return (3, 2 sensor) the moments of these sensors, 0 for any that it lacks."""
        return _columns(self.moments, self.sensors, sensors, 0)


@dataclass(frozen=True, eq=False)
class Movement(ReadOnlyArrays):
    """One utterance's midsagittal movement.

    ``values`` is (time, 3, sensor, 2): position in mm, velocity in mm/s and acceleration in
    mm/s^2, towards the front and upwards, NaN where missing.
    """

    values: Array = field(repr=False)
    sensors: tuple[str, ...]

    @cached_property
    def extent(self) -> Extent:
        """What is known of it without its frames."""
        return Extent(self.sensors, measure_positions(self.values))

    def select(self, sensors: Sequence[str]) -> Array:
        """Return (time, 3, 2 sensor) the values of these sensors, NaN for any that it lacks."""
        return _columns(self.values, self.sensors, sensors, np.nan)


def _columns(table: Array, own: Sequence[str], wanted: Sequence[str], lacking: float) -> Array:
    chosen = np.full((*table.shape[:-2], len(wanted), 2), lacking, table.dtype)
    for index, sensor in enumerate(wanted):
        if sensor in own:
            chosen[..., index, :] = table[..., own.index(sensor), :]
    return chosen.reshape(*table.shape[:-2], -1)


@dataclass(frozen=True, eq=False)
class MovementOnDisk:
    """Stands for a `Movement` of a large corpus, and reads it again whenever it is needed."""

    extent: Extent
    read: Callable[[], Movement] = field(repr=False)

    def select(self, sensors: Sequence[str]) -> Array:
        """As for `Movement`."""
        return self.read().select(sensors)


def read_movement(utterance: Utterance, duration: float, step: float) -> Movement:
    """Read the movement that goes with ``duration`` seconds of audio. Their lengths must agree."""
    recording = utterance.read_recording()
    check_lengths(utterance.id, recording, duration)
    movement = compute_movement(recording, int(frame_at(duration, step)), step)
    if not any(movement.extent.count_frames().values()):
        raise InputError(f"{utterance.id} has no speech sensor that moves. Check the sweep.")
    return movement


def compute_movement(recording: Recording, n_frames: int, step: float) -> Movement:
    """Smooth the speech sensors, differentiate them, and sample them at the frame centres.

    Gaps do not spread. A sensor that never moves counts as missing. Sensors are named for what
    they are glued to where their names say so, so that "TT" and "tongue_tip" are the same.
    """
    names = speech_sensors(recording)
    positions = recording.midsagittal()[:, [recording.sensors.index(name) for name in names]]
    travel = np.fmax.reduce(positions) - np.fmin.reduce(positions)
    positions[:, ~(travel > _STILL).any(axis=1)] = np.nan
    signals = [low_pass(positions, recording.rate, min(CUTOFF, 0.4 * recording.rate))]
    for _ in range(2):
        signals.append(derivative(signals[-1], recording.rate))
    samples = np.stack(signals, axis=1)

    last = recording.n_samples - 1
    where = (frame_centres(n_frames, step) - recording.start) * recording.rate
    before, after = (np.clip(f(where), 0, last).astype(int) for f in (np.floor, np.ceil))
    share = (where - before).astype(np.float32)[:, None, None, None]
    values = samples[before] + share * (samples[after] - samples[before])
    values[(where < -1) | (where > last + 1)] = np.nan
    roles = [role_of(name) or name for name in names]
    sensors = (r if roles.count(r) == 1 else name for r, name in zip(roles, names, strict=True))
    return Movement(values.astype(np.float32), tuple(sensors))


def choose_sensors(
    movements: Sequence[Movement | MovementOnDisk],
    speakers: Sequence[str],
    wanted: Sequence[str] | None = None,
) -> tuple[tuple[str, ...], list[Skip]]:
    """Return the sensors that work for every speaker, and an account of the others.

    A sensor works if it has at least three quarters as many frames as the speaker's best one.
    ``wanted`` names the sensors to use instead.
    """
    present: dict[str, Counter[str]] = {speaker: Counter() for speaker in speakers}
    for movement, speaker in zip(movements, speakers, strict=True):
        present[speaker].update(movement.extent.count_frames())
    known = tuple(dict.fromkeys(name for counts in present.values() for name in counts))
    if wanted:
        wanted = [wanted] if isinstance(wanted, str) else wanted
        chosen = tuple(name if name in known else role_of(name) or name for name in wanted)
        if unknown := [name for name in chosen if name not in known]:
            raise InputError(f"There is no sensor {unknown[0]}. Choose from {', '.join(known)}.")
        if dead := [(name, s) for name in chosen for s, n in present.items() if not n[name]]:
            raise InputError(
                f"The sensor {dead[0][0]} has no data for the speaker {dead[0][1]}. "
                "Leave the sensor or the speaker out."
            )
        return tuple(dict.fromkeys(chosen)), []
    lacking = {
        name: [s for s, n in present.items() if n[name] <= _LEAST_PRESENT * max(n.values() or [0])]
        for name in known
    }
    skipped = [
        Skip("dead or mostly missing sensors", f"{name} (speaker {', '.join(whose)})")
        for name, whose in lacking.items()
        if whose
    ]
    if len(skipped) == len(known):
        raise InputError(
            f"No speech sensor has data for every speaker ({', '.join(present)}). Give the same "
            "sensors the same names in session.toml, or train on each speaker apart."
        )
    return tuple(name for name in known if not lacking[name]), skipped
