"""What the sweeps of a sitting show, one by one and side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.corpus import Utterance
from artic.core.errors import InputError
from artic.core.workers import Workers
from artic.kinematics import history
from artic.kinematics.drift import Drift, find_drift
from artic.kinematics.robust import mean, median, quantiles
from artic.sessions.correction import Corrected, Setup, correct_sweep
from artic.sessions.flags import Flag, as_flags
from artic.sessions.survey import Survey

_CENTRE_RATE = 25
_SLACK = 0.5  # mm of usual residual that is worth a warning


@dataclass(frozen=True, eq=False)
class Sweep:
    """The little that is kept of a corrected sweep, from ``start`` to ``end`` seconds.

    ``flagged`` is (sensor,) seconds in faults. ``centre`` is (sensor, axis) mean positions, NaN
    for a sensor that is missing for half of the time. ``movement`` and ``moved`` are those of
    `Corrected`.
    """

    id: str
    sensors: tuple[str, ...]
    references: tuple[str, ...]
    start: float
    end: float
    flags: Sequence[Flag] = field(repr=False)
    flagged: Array = field(repr=False)
    centre: Array = field(repr=False)
    movement: Array = field(repr=False)
    moved: bool

    @classmethod
    def of(cls, utterance_id: str, corrected: Corrected) -> "Sweep":
        """Describe a corrected sweep."""
        recording = corrected.recording
        positions = recording.positions[:: max(int(recording.rate / _CENTRE_RATE), 1)]
        mostly_missing = np.isnan(positions).mean(axis=0) > 0.5
        flagged = np.zeros(len(recording.sensors))
        for column, start, stop, _ in corrected.faults:  # Faults never overlap.
            flagged[column] += (stop - start) / recording.rate
        return cls(
            utterance_id,
            recording.sensors,
            recording.references,
            recording.start,
            recording.start + recording.duration,
            as_flags(utterance_id, recording, corrected.faults),
            flagged,
            np.where(mostly_missing, np.nan, mean(positions)),
            corrected.movement,
            corrected.moved,
        )


def examine(survey: Survey, utterance: Utterance) -> Sweep:
    """Read, correct and describe one sweep."""
    recording = utterance.read_recording()
    speech = survey.sitting.is_speech(utterance)
    corrected = correct_sweep(recording, survey.setup_for(recording), speech=speech)
    return Sweep.of(utterance.id, corrected)


def comparable(survey: Survey, sweeps: Sequence[Sweep]) -> list[Sweep]:
    """Return the sweeps of speech that have the sitting's usual channels."""
    speech = {utterance.id for utterance in survey.sitting.speech}
    usual = survey.main and survey.main.sample
    return [
        sweep
        for sweep in sweeps
        if usual and sweep.id in speech
        if (sweep.sensors, sweep.centre.shape[1]) == (usual.sensors, len(usual.axes))
    ]


def follow_sensors(sweeps: Sequence[Sweep]) -> dict[str, Drift]:
    """Follow each speech sensor through comparable sweeps."""
    if not sweeps:
        return {}
    centres = np.stack([sweep.centre for sweep in sweeps], axis=1)
    return {
        name: find_drift(path)
        for name, path in zip(sweeps[0].sensors, centres, strict=True)
        if name not in sweeps[0].references
    }


def find_offsets(survey: Survey, workers: Workers) -> dict[str, Array]:
    """Return, for each take of the whole sitting, the (sensor, axis) drift to subtract."""

    def attempt(utterance: Utterance) -> Sweep | None:
        try:
            return examine(survey, utterance)
        except InputError:  # It is reported when the sweep's own turn comes.
            return None

    speech = survey.sitting.speech
    examined = workers.in_processes(least=16).map(attempt, speech, "Finding drift")
    sweeps = comparable(survey, list(filter(None, examined)))
    drifts, takes = follow_sensors(sweeps), {u.id: u.take for u in speech}
    return {
        takes[sweep.id]: np.array(
            [
                drifts[name].offsets[index] if name in drifts else np.zeros(len(centre))
                for name, centre in zip(sweep.sensors, sweep.centre, strict=True)
            ]
        )
        for index, sweep in enumerate(sweeps)
    }


def describe_references(
    name: str, sweeps: Sequence[tuple[tuple[str, ...], ArrayLike]]
) -> list[dict[str, Any]]:
    """Return each reference's RMS movement in mm: in the median sweep, and in the worst.

    Each of ``sweeps`` is its references and their ``movement``, as in `Corrected`.
    """
    rows = []
    for references in dict.fromkeys(names for names, _ in sweeps):
        movement = np.array([moved for names, moved in sweeps if names == references])
        (before, after), worst = median(movement).tolist(), quantiles(movement[:, 1], 1).tolist()
        rows += [
            {"sitting": name, "reference": sensor, "before_mm": a, "after_mm": b, "worst_mm": c}
            for sensor, a, b, c in zip(references, before, after, worst, strict=True)
        ]
    return rows


def describe_setup(setup: Setup) -> list[str]:
    """Say, in a few sentences, what is done to a sitting's sweeps and on what grounds."""
    names, sample = ", ".join(setup.references), setup.sample
    known = f"{names} (known from {setup.evidence})"
    if setup.obstacle:
        head = f"It cannot be cleaned yet. {setup.obstacle}"
    elif setup.template and not setup.template.still:
        head = f"Head movement is removed with the references {known}."
    elif setup.template:
        head = f"The references {known} stand still, so the data is head-corrected already."
    elif history.has_step(sample, history.HEAD_CORRECTED):
        head = "The data is head-corrected already."
    elif len(sample.axes) == 2:
        head = "The data is midsagittal, so it is taken to be head-corrected already."
    else:
        head = (
            "No usable references were found, so the head is taken to be still. If it is not, "
            "name them under [head] in session.toml."
        )
    notes = [head]
    if setup.template and (error := setup.template.usual_error) > _SLACK:
        notes.append(
            f"They keep their shape only to {error:.1f} mm, so expect errors of that size."
        )
    if setup.bite_plane:
        notes.append("The bite plane is made level.")
    if not sample.anatomical:
        notes.append("The axes are the device's own. Add [bite_plate] to session.toml.")
    if setup.unused:
        notes.append(f"Unused channels: {', '.join(setup.unused)}.")
    return notes
