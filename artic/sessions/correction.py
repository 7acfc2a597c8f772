"""One sweep's way from the device's frame to the speaker's, with its faults masked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from artic.core.arrays import Array
from artic.core.recording import Recording
from artic.core.sensors import role_of
from artic.kinematics import history
from artic.kinematics.faults import Fault, find_faults, mask_of, mask_samples
from artic.kinematics.gaps import runs
from artic.kinematics.head import (
    REFERENCE_CUTOFF,
    HeadTemplate,
    apply_track,
    reference_movement,
    track_head,
)
from artic.kinematics.limits import Limits
from artic.kinematics.references import are_relative_to, hold_at_origin, six_degree_sensors
from artic.kinematics.rigid import Rigid

_JUDGED_BY_SPEECH = ("distance", "speed")


@dataclass(frozen=True, eq=False)
class Setup:
    """What holds for all the sweeps of a sitting that have the same channels and rate.

    Attributes
    ----------
    references, evidence
        The sensors on the head, and how they are known.
    template
        None if the head cannot be followed, or need not be.
    corrected
        What ``session.toml`` says about head correction by other software.
    unused
        Channels that hold no speech and are not meant to.
    sample
        Corrected samples from all through the sitting.
    roles
        The sensor for each articulator that no sensor is named after, judged by its place.
    obstacle
        Why the sweeps cannot be corrected as ``session.toml`` asks.
    """

    limits: Limits | None
    sample: Recording
    references: tuple[str, ...] = ()
    evidence: str = ""
    template: HeadTemplate | None = None
    corrected: bool | None = None
    reference_cutoff: float = REFERENCE_CUTOFF
    bite_plane: Rigid | None = None
    unused: tuple[str, ...] = ()
    roles: Mapping[str, str] = field(default_factory=dict)
    obstacle: str = ""


@dataclass(frozen=True, eq=False)
class Corrected:
    """A corrected sweep and its faults.

    ``movement`` is (2, reference): the RMS distance of each from its mean position in mm,
    before and after. ``moved`` tells whether head movement had to be removed. ``n_overruled``
    counts the faults that were found, but that a list left unmasked.
    """

    recording: Recording
    faults: Sequence[Fault]
    movement: Array
    moved: bool
    n_overruled: int = 0


def correct_sweep(
    recording: Recording,
    setup: Setup,
    *,
    mask: bool = True,
    speech: bool = True,
    listed: Sequence[Fault] | None = None,
) -> Corrected:
    """Find faults, mask them, remove head movement and level the bite plane, each only once.

    A sweep that is not ``speech`` has its sensors in other places, and may stand still. If faults
    are ``listed``, those are masked in place of the ones that are found.
    """
    recording = settle_six_degree(recording, setup.corrected)
    faults: list[Fault] = []
    if setup.limits and not history.has_step(recording, history.MASKED):
        held = [recording.sensors[column] for column in six_degree_sensors([recording])]
        held += [name for name in recording.sensors if role_of(name) == "head"]
        may_rest = [*setup.references, *held] if speech else recording.sensors
        faults = [
            fault
            for fault in find_faults(recording, setup.limits, references=may_rest)
            if speech or fault.reason not in (*_JUDGED_BY_SPEECH, "dead")
            if fault.reason != "dead" or recording.sensors[fault.column] not in setup.unused
        ]
        if mask and listed is None:
            recording = _mask(recording, faults, "")
    n_overruled = 0
    if listed is not None:
        recording = _mask(recording, listed, ", as listed")
        gone = recording.missing
        n_overruled = sum(not gone[start:stop, column].all() for column, start, stop, _ in faults)
        faults = list(listed)
    before = after = reference_movement(recording, setup.references)
    moved = False
    if not history.has_step(recording, history.HEAD_CORRECTED):
        if setup.template:
            track = track_head(recording, setup.template, cutoff=setup.reference_cutoff)
            loose = np.zeros(recording.positions.shape[:2], bool)
            loose[:, [recording.sensors.index(name) for name in setup.references]] = track.loose
            present = ~mask_of(faults, recording) & ~recording.missing
            faults += _as_faults(loose & present, "loose_reference")
            if moved := not track.still:
                lost = np.isnan(track.residual)[:, None] & present & ~loose
                faults += _as_faults(lost, "head_unknown")
            recording = apply_track(recording, setup.template, track)
            recording = mask_samples(recording, loose) if mask else recording
            after = reference_movement(recording, setup.references)
        elif setup.corrected:
            step = f"{history.HEAD_CORRECTED} already, as session.toml says"
            recording = history.with_step(recording, step)
    if setup.bite_plane and not history.has_step(recording, history.BITE_PLANE):
        recording = replace(setup.bite_plane.apply(recording), anatomical=True)
        recording = history.with_step(recording, history.BITE_PLANE)
    recording = replace(recording, references=setup.references)
    return Corrected(recording, sorted(faults), np.stack([before, after]), moved, n_overruled)


def _mask(recording: Recording, faults: Sequence[Fault], how: str) -> Recording:
    bad = mask_of(faults, recording)
    step = f"{history.MASKED}: {len(faults)} spans, {bad.sum()} samples{how}"
    return history.with_step(mask_samples(recording, bad), step)


def settle_six_degree(recording: Recording, corrected: bool | None) -> Recording:
    """Bring a six-degree reference into the frame of the others, if they are relative to it."""
    columns = six_degree_sensors([recording])
    done = (history.HEAD_CORRECTED, history.HELD_AT_ORIGIN)
    if len(columns) != 1 or any(history.has_step(recording, step) for step in done):
        return recording
    column = columns.pop()
    relative = are_relative_to(recording, column) if corrected is None else corrected
    return hold_at_origin(recording, column) if relative else recording


def _as_faults(mask: Array, reason: str) -> list[Fault]:
    found = zip(*(part.tolist() for part in runs(mask)), strict=True) if mask.any() else ()
    return [Fault(column, start, stop, reason) for column, start, stop in found]
