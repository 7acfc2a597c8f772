"""A sitting's palate, in the frame of its corrected sweeps."""

import logging
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Utterance
from artic.core.errors import InputError
from artic.core.recording import Recording, in_space
from artic.core.sensors import TONGUE
from artic.core.workers import Workers
from artic.ema_io.palate import find_palate, is_outline, read_outline
from artic.kinematics.indices import range_of_movement
from artic.kinematics.palate import (
    constriction,
    highest_points,
    palate_from_envelope,
    palate_from_trace,
)
from artic.kinematics.robust import quantiles
from artic.kinematics.tract import sensor_for
from artic.sessions.cleaning import Cleaning, clean_sweep, plan_sweep
from artic.sessions.correction import Setup, correct_sweep
from artic.sessions.sittings import path_of
from artic.sessions.survey import Survey, need_sensor

_THROUGH, _AWAY = 4.0, 15.0  # mm; a tongue that stays outside these is in another frame
_PLAINLY = 2.0  # times as far as any other sensor that the probe must move


class Palate(NamedTuple):
    """(n, 2) front and up in mm, and their ``source``: "outline", "trace" or "envelope"."""

    points: Array
    source: str


def read_palate(survey: Survey) -> Palate | None:
    """Return the palate from the sitting's outline or trace, if it has one."""
    sitting, setup = survey.sitting, survey.main
    path = sitting.trace or find_palate(path_of(sitting.utterances[0]))
    if not (path and setup):
        return None
    if not setup.sample.anatomical:
        raise InputError(f"{path} needs anatomical axes. Add [bite_plate] to session.toml.")
    if is_outline(path):
        palate = Palate(_in_frame(read_outline(path), setup), "outline")
    else:
        palate = Palate(palate_from_trace(_traced(sitting.read(path), survey)), "trace")
    if tongue := _tongue(setup):
        points = setup.sample.select(tongue).midsagittal().reshape(-1, 2)
        nearest = float(quantiles(constriction(points, palate.points)[0], 0.005))
        if nearest < -_THROUGH or nearest > _AWAY:
            where = "goes through it by" if nearest < 0 else "stays away from it by"
            raise InputError(
                f"{path} does not fit {sitting.name}: the tongue {where} {abs(nearest):.0f} mm. "
                "Give a palate of this sitting, in the frame of the corrected sweeps."
            )
    return palate


def estimate_palate(survey: Survey, workers: Workers) -> Palate | None:
    """Return the sitting's own palate, or else the upper envelope of all its tongue positions."""
    if (palate := read_palate(survey)) or not survey.main:
        return palate
    if not (tongue := _tongue(survey.main)) or not survey.main.sample.anatomical:
        return None

    def tops(utterance: Utterance) -> Array:
        try:
            recording, _ = clean_sweep(plan_sweep(utterance, survey, Cleaning()))
            return highest_points(recording.select(tongue).midsagittal())
        except InputError:  # It is reported when the sweep's own turn comes.
            return np.empty((0, 2))

    points = np.empty((0, 2))
    for more in workers.map(tops, survey.sitting.speech, "Finding the palate"):
        points = highest_points(np.concatenate([points, more]))
    logging.getLogger("artic").info(
        f"{survey.sitting.name}: There is no palate, so the tongue's upper envelope stands in."
    )
    return Palate(palate_from_envelope(points), "envelope")


def _tongue(setup: Setup) -> list[str]:
    return list(filter(None, (sensor_for(setup.sample, role, setup.roles) for role in TONGUE)))


def _in_frame(outline: Array, setup: Setup) -> Array:
    """An outline goes with the stored sweeps if their head stands still, so it moves with them."""
    if setup.bite_plane is None or (setup.template and not setup.template.still):
        return outline
    return setup.bite_plane.move(in_space(outline)[None])[0, :, ::2]


def _traced(recording: Recording, survey: Survey) -> Array:
    """Return (n, 2) the corrected path of the probe."""
    session, setup = survey.sitting.session, survey.main
    keys = session.palate
    assert setup
    if recording.sensors == setup.sample.sensors:
        recording = correct_sweep(recording, setup, speech=False).recording
    elif setup.bite_plane or (setup.template and not setup.template.still):
        raise InputError(
            f"The palate trace of {survey.sitting.name} has other channels than its sweeps, so it "
            "cannot be corrected like them. Name a trace of the same sitting."
        )
    times, points = recording.times, recording.midsagittal()
    if keys:
        points = points[(times >= (keys.start or -np.inf)) & (times <= (keys.end or np.inf))]
    if keys and keys.sensor:
        sensor = need_sensor(keys.sensor, recording, session, "[palate]")
        return points[:, recording.sensors.index(sensor)]
    reach = np.nan_to_num(range_of_movement(points[..., 0]))
    if len(reach) > 1 and not reach.max() > _PLAINLY * np.sort(reach)[-2]:
        raise InputError(
            f"Several sensors move in the palate trace of {survey.sitting.name}. Name the probe as "
            "sensor under [palate] in session.toml."
        )
    return points[:, reach.argmax()]
