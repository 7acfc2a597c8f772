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
from artic.core.labels import Interval, Tier
from artic.core.recording import Recording
from artic.core.sensors import find_sensor, role_of, speech_sensors
from artic.core.skips import Skip, name_some, report_skips
from artic.kinematics.history import BITE_PLANE, has_step
from artic.simulate.utterances import SimulatedUtterance
from artic.viz.clips import PHONES, Clip, marked
from artic.viz.colours import sensor_colours
from artic.viz.companions import Material, find_material, read_labels, read_palate, read_sound

PalateLike = ArrayLike | PathLike
ClipSource = Clip | Recording | Utterance | SimulatedUtterance | Corpus | PathLike


class ClipOptions(TypedDict, total=False):
    """The keywords of `read_clip` that other functions pass on."""

    id: str | None
    sensors: Sequence[str] | None
    start: float | None
    end: float | None
    audio: Audio | PathLike | None
    labels: Tier | Mapping[str, Tier] | PathLike | None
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
    labels: Tier | Mapping[str, Tier] | PathLike | None = None,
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
        Files or objects, in place of those found. A palate is (point, 2), front and up in mm.
    bite_plane
        Draw the plane at height 0. By default only if a bite plate has levelled the recording.
    title
        By default the utterance's id. Simulated data says so.
    """
    given: dict[str, Any] = {
        "audio": read_sound(audio) if isinstance(audio, str | OsPath) else audio,
        "tiers": labels if labels is None else _as_tiers(labels, audio),
        "palate": palate if palate is None else as_palate(palate),
    }
    if isinstance(source, Clip):
        if all(v is None for v in (sensors, start, end, bite_plane, title, *given.values())):
            return source
        found = Material(source.recording, source.title, source.audio, source.tiers, source.palate)
        colours, sound_start, bounds = source.colours, source.start, (source.start, source.end)
        bite_plane = source.bite_plane if bite_plane is None else bite_plane
        sensors = sensors or source.recording.sensors
    else:
        found = find_material(source, id, [name for name, v in given.items() if v is not None])
        colours, sound_start, bounds = sensor_colours(found.recording.sensors), 0.0, None
    found = found._replace(**{name: v for name, v in given.items() if v is not None})
    whole = found.recording
    first, last = bounds or (max(whole.start, 0.0), whole.start + whole.duration)
    if found.audio and not bounds:
        first, last = 0.0, max(last, found.audio.duration)
    start, end = (
        first if start is None else max(start, first),
        min(last, np.inf if end is None else end),
    )
    recording = _choose_sensors(_crop(whole, start, end, found.title), sensors, found.title)
    title = marked(found.title if title is None else title, "simulated" in whole.history)
    if bite_plane is None:
        bite_plane = has_step(whole, BITE_PLANE)
    tiers = {name: _overlapping(tier, start, end) for name, tier in found.tiers.items()}
    offset = sound_start if audio is None else 0.0
    return Clip(
        recording, title, float(start), float(end), colours,
        audio=found.audio and excerpt(found.audio, start - offset, end - offset),
        tiers={name: tier for name, tier in tiers.items() if tier},
        palate=found.palate, bite_plane=bite_plane,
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
    over_time = {
        name: value[slice(*edges)]
        for name, value in vars(recording).items()
        if isinstance(value, np.ndarray)
    }
    return replace(recording, start=float(recording.times[edges[0]]), **over_time)  # type: ignore[arg-type]


def excerpt(audio: Audio, start: float, end: float) -> Audio:
    """Return exactly this stretch, with silence where the audio has ended."""
    first, n_samples = max(0, round(start * audio.rate)), round((end - start) * audio.rate)
    samples = audio.samples[first : first + n_samples]
    return Audio(np.pad(samples, (0, n_samples - len(samples))), audio.rate)


def _overlapping(tier: Tier, start: float, end: float) -> Tier:
    return tuple(i for i in map(Interval._make, tier) if i.end > start and i.start < end)


def _as_tiers(labels: Tier | Mapping[str, Tier] | PathLike, audio: object) -> Mapping[str, Tier]:
    if isinstance(labels, str | OsPath):
        return read_labels(Path(labels), Path(audio) if isinstance(audio, str | OsPath) else None)
    return labels if isinstance(labels, Mapping) else {PHONES: labels}


def as_palate(palate: PalateLike) -> Array:
    """Return (point, 2) front and up, from a file or from such numbers."""
    points = (
        read_palate(Path(palate)) if isinstance(palate, str | OsPath) else np.array(palate, float)
    )
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 2 or not np.isfinite(points).all():
        raise InputError(f"A palate is (point, 2) numbers, front and up in mm; got {points.shape}.")
    return points
