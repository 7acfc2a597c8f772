"""Gathering a clip from a file, a corpus or objects in memory."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike as OsPath
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.labels import Interval, Labels, Tier
from artic.core.recording import Recording
from artic.core.sensors import find_sensor, role_of, speech_sensors
from artic.core.skips import Skip, name_some, report_skips
from artic.ema_io.audio import read_audio
from artic.ema_io.labels import read_labels
from artic.ema_io.stored import ASSUMED
from artic.kinematics.history import BITE_PLANE, has_step
from artic.simulate.utterances import SimulatedUtterance
from artic.viz.clips import PHONES, Clip, marked
from artic.viz.colours import sensor_colours
from artic.viz.companions import Material, as_tiers, find_material, read_palate

_STILL, _MOVING, _OUTSIDE = 1.5, 5.0, 40.0  # mm

LabelsLike = Labels | Tier | Mapping[str, Tier] | PathLike
PalateLike = ArrayLike | PathLike
ClipSource = Clip | Recording | Utterance | SimulatedUtterance | Corpus | PathLike


class ClipOptions(TypedDict, total=False):
    """The keywords of `read_clip` that other functions pass on."""

    id: str | None
    sensors: Sequence[str] | None
    start: float | None
    end: float | None
    audio: Audio | PathLike | None
    labels: LabelsLike | None
    palate: PalateLike | None
    bite_plane: bool | None
    title: str | None


def read_clip(
    source: ClipSource,
    *,
    id: str | None = None,
    sensors: Sequence[str] | None = None,
    start: float | None = None,
    end: float | None = None,
    audio: Audio | PathLike | None = None,
    labels: LabelsLike | None = None,
    palate: PalateLike | None = None,
    bite_plane: bool | None = None,
    title: str | None = None,
) -> Clip:
    """Gather what a picture shows. Every function that draws one utterance takes these keywords.

    Parameters
    ----------
    source
        A sweep's file, a corpus with ``id``, a `Recording`, an `Utterance`, a simulated utterance
        or a `Clip`. Files bring the audio, labels and palate that belong to them.
    sensors
        Names, roles such as "tongue_tip", or channel numbers. By default all that have data and
        are not head references.
    start, end
        In seconds. By default everything.
    audio, labels, palate
        Files or objects, in place of those found. A palate is (point, 2), front and up in mm,
        or False for none.
    bite_plane
        Draw the plane at height 0. By default only if a bite plate has levelled the recording.
    title
        By default the utterance's id. Simulated data says so.
    """
    given: dict[str, Any] = {
        "audio": read_audio(audio) if isinstance(audio, str | OsPath) else audio,
        "tiers": labels if labels is None else _as_tiers(labels, audio),
        "palate": None if palate is None or palate is False else as_palate(palate),
    }
    given = {name: value for name, value in given.items() if value is not None}
    given |= {"palate": None} if palate is False else {}
    given |= {} if labels is None else {"phones": ()}
    if isinstance(source, Clip):
        if not given and all(v is None for v in (sensors, start, end, bite_plane, title)):
            return source
        found = Material(*(getattr(source, name) for name in Material._fields))
        colours, sound_start, bounds = source.colours, source.start, (source.start, source.end)
        bite_plane = source.bite_plane if bite_plane is None else bite_plane
        sensors = sensors or source.recording.sensors
    else:
        found = find_material(source, id, given)
        colours, sound_start, bounds = sensor_colours(found.recording.sensors), 0.0, None
    found = found._replace(**given)
    whole = found.recording
    first, last = bounds or (max(whole.start, 0.0), whole.start + whole.duration)
    if found.audio and not bounds:
        first, last = 0.0, max(last, found.audio.duration)
    start, end = (
        first if start is None else max(start, first),
        min(last, np.inf if end is None else end),
    )
    name = found.title or "The recording"
    recording = _crop(whole, start, end, name)
    left_out = () if sensors else _still_outsiders(whole)
    recording = replace(recording, references=whole.references + left_out)
    recording = _choose_sensors(recording, sensors, name)
    title = marked(found.title if title is None else title, "simulated" in whole.history)
    if bite_plane is None:
        bite_plane = has_step(whole, BITE_PLANE)
    tiers = {name: overlapping(tier, start, end) for name, tier in found.tiers.items()}
    offset = sound_start if audio is None else 0.0
    return Clip(
        recording, title, float(start), float(end), colours,
        audio=found.audio and excerpt(found.audio, start - offset, end - offset),
        tiers={name: tier for name, tier in tiers.items() if tier},
        palate=found.palate, bite_plane=bite_plane, phones=overlapping(found.phones, start, end),
        left_out=left_out,
    )  # fmt: skip


def find_sensors(recording: Recording, wanted: Sequence[str]) -> list[str]:
    """Return the sensors that these names, roles or channel numbers stand for."""
    found = []
    for given in [wanted] if isinstance(wanted, str) else map(str, wanted):
        role = role_of(given)
        named = find_sensor(given, recording.sensors)
        matches = (
            [named] if named else [s for s in recording.sensors if role and role_of(s) == role]
        )
        if not matches:
            raise InputError(f"There is no sensor {given!r} among {', '.join(recording.sensors)}.")
        found += matches
    return list(dict.fromkeys(found))


def report_clip(clip: Clip) -> None:
    """Tell the user what a picture of the clip cannot show."""
    report_skips(
        Skip("wild samples when choosing the scale", f"{clip.title}: {name}", int(count))
        for name, count in zip(clip.recording.sensors, clip.strays.sum(axis=0), strict=True)
        if count
    )
    logger = logging.getLogger("artic")
    if clip.left_out:
        logger.info(
            f"Left out {', '.join(clip.left_out)}: still and outside the mouth, like head "
            "references. --sensors draws any."
        )
    for step in clip.recording.history:
        # With sound, a wrong rate shows as a difference in length.
        if step.startswith(ASSUMED) and not (clip.audio and " Hz" in step):
            logger.info(f"{clip.title}: {step}")
    if not clip.recording.anatomical:
        logger.warning(
            "These are the device's own axes, so the head may lie at any angle. `artic clean` "
            "turns it upright with a bite plate; or give axes under [ema] in session.toml."
        )
    if not clip.curves and not any(map(role_of, clip.recording.sensors)):
        logger.info(
            "To draw the tongue and lips, name the sensors in a session.toml beside the data: "
            'under [sensors], lines like 7 = "tongue_tip".'
        )


def _still_outsiders(recording: Recording) -> tuple[str, ...]:
    """Return the unnamed sensors that stand still, far from all that move."""
    names = speech_sensors(recording)
    if all(map(role_of, names)):
        return ()
    positions = recording.select(names).positions
    low, high = np.fmin.reduce(positions), np.fmax.reduce(positions)
    reach, middles = np.linalg.norm(high - low, axis=1), (low + high) / 2
    if not len(moving := middles[reach > _MOVING]):
        return ()
    apart = np.linalg.norm(middles[:, None] - moving, axis=2).min(axis=1)
    outside = (reach < _STILL) & (apart > _OUTSIDE)
    return tuple(
        name for name, out in zip(names, outside, strict=True) if out and not role_of(name)
    )


def _choose_sensors(recording: Recording, wanted: Sequence[str] | None, title: str) -> Recording:
    dead = {s for s, gaps in zip(recording.sensors, recording.missing.T, strict=True) if gaps.all()}
    names = find_sensors(recording, wanted) if wanted else speech_sensors(recording)
    names = names or recording.sensors
    if dead.issuperset(names):
        raise InputError(
            f"{title} has no data for {name_some(names)}. Choose others, or other times."
        )
    # A channel with neither a name nor data was simply not in use.
    lost = [name for name in names if name in dead and (wanted or role_of(name))]
    report_skips(Skip("sensors without data", f"{title}: {name}") for name in lost)
    return recording.select([name for name in names if name not in dead])


def _crop(recording: Recording, start: float, end: float, title: str) -> Recording:
    edges = np.searchsorted(recording.times, [start - 1e-9, end + 1e-9])
    if not start < end or edges[1] - edges[0] < 2:
        raise InputError(
            f"{title} has fewer than two samples from {start:g} to {end:g} s. Its movement runs "
            f"from {recording.start:g} to {recording.start + recording.duration:g} s."
        )
    return recording.excerpt(int(edges[0]), int(edges[1]))


def excerpt(audio: Audio, start: float, end: float) -> Audio:
    """Return exactly this stretch, with silence where the audio has ended."""
    first, n_samples = max(0, round(start * audio.rate)), round((end - start) * audio.rate)
    samples = audio.samples[first : first + n_samples]
    return Audio(np.pad(samples, (0, n_samples - len(samples))), audio.rate)


def overlapping(tier: Tier, start: float, end: float) -> Tier:
    """Return the labels that reach into a stretch of time."""
    return tuple(i for i in map(Interval._make, tier) if i.end > start and i.start < end)


def _as_tiers(labels: LabelsLike, audio: object) -> Mapping[str, Tier]:
    if isinstance(labels, str | OsPath):
        labels = read_labels(labels, audio=audio if isinstance(audio, str | OsPath) else None)
    if isinstance(labels, Labels):
        return as_tiers(labels)
    return labels if isinstance(labels, Mapping) else {PHONES: labels}


def as_palate(palate: PalateLike) -> Array:
    """Return (point, 2) front and up, from a file or from such numbers."""
    points = (
        read_palate(Path(palate)) if isinstance(palate, str | OsPath) else np.array(palate, float)
    )
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 2 or not np.isfinite(points).all():
        raise InputError(f"A palate is (point, 2) numbers, front and up in mm; got {points.shape}.")
    return points
