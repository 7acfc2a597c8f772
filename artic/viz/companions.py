"""Finding the sound, labels and palate that belong to a sweep."""

import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.labels import Interval, Labels, Tier
from artic.core.recording import Recording
from artic.core.sensors import TONGUE, find_sensor, role_of
from artic.core.skips import Skip, report_skips
from artic.ema_io.articulation import read_recording
from artic.ema_io.corpora.reading import find_utterance, read_corpus
from artic.ema_io.palate import find_palate, is_outline, read_outline
from artic.ema_io.session import PalateTrace, find_session
from artic.simulate.utterances import SimulatedUtterance
from artic.viz.clips import PHONES

_LENGTHS_DIFFER = 1.0  # s; real corpora have audio up to 0.8 s longer than its sweep
_THROUGH, _AWAY = 3.0, 45.0  # mm; a tongue that usually lies outside these is in another frame


class Material(NamedTuple):
    """A whole sweep and its companions. ``phones`` is empty where no tier is known to hold them."""

    recording: Recording
    title: str
    audio: Audio | None = None
    tiers: Mapping[str, Tier] = {}
    palate: Array | None = None
    phones: Tier = ()


def find_material(
    source: Recording | Utterance | SimulatedUtterance | Corpus | PathLike,
    id: str | None,
    replaced: Collection[str],
) -> Material:
    """Read a source with its companions, but for the fields that are ``replaced`` anyway.

    A companion that cannot be used is reported, and the picture is drawn without it.
    """
    if isinstance(source, Recording):
        return Material(source, "")
    if isinstance(source, SimulatedUtterance):
        tiers = {"words": source.words, PHONES: source.phones}
        return Material(source.recording, source.text, source.audio, tiers, source.palate)
    utterance = source if isinstance(source, Utterance) else _choose_utterance(source, id)
    recording = utterance.read_recording()
    assert utterance.articulation
    path = utterance.articulation.path
    if find_session(path.parent).simulated and "simulated" not in recording.history:
        recording = replace(recording, history=(*recording.history, "simulated"))
    readers: dict[str, Callable[[], object]] = {
        "audio": lambda: _own_audio(utterance, recording),
        "tiers": lambda: as_tiers(utterance.read_labels()),
        "palate": lambda: _own_palate(path, recording),
    }
    found: dict[str, Any] = {}
    for name in (name for name in readers if name not in replaced):
        try:
            found[name] = readers[name]()
        except InputError as error:
            report_skips([Skip("files that cannot be drawn", str(error))])
    if found.get("tiers"):
        with suppress(InputError):  # Labels need not be phones.
            found["phones"] = utterance.read_phones()
    return Material(recording, utterance.id, **found)


def as_tiers(labels: Labels) -> dict[str, Tier]:
    """Return every tier, with a point as an interval that takes no time."""
    points = {
        name: tuple(Interval(time, time, label) for time, label in tier)
        for name, tier in labels.points.items()
    }
    return {name: {**labels.tiers, **points}[name] for name in labels.names}


def read_palate(path: Path) -> Array:
    """Return (point, 2) an outline, or the upper edge of a sweep in which a sensor traces one."""
    if is_outline(path):
        return read_outline(path)
    from artic.kinematics.palate import palate_from_trace

    trace, keys = read_recording(path), find_session(path.parent).palate or PalateTrace()
    probe = (
        find_sensor(keys.sensor or "", trace.sensors)
        if len(trace.sensors) > 1
        else trace.sensors[0]
    )
    if probe is None or not trace.anatomical:
        raise InputError(
            f"{path} is a sweep, and not yet a palate. Name its probe as sensor under [palate] in "
            "session.toml; if the head moves, draw what `artic clean` writes."
        )
    during = (trace.times >= (keys.start or -np.inf)) & (trace.times <= (keys.end or np.inf))
    return palate_from_trace(trace.select([probe]).midsagittal()[during, 0])


def _choose_utterance(source: Corpus | PathLike, id: str | None) -> Utterance:
    if isinstance(source, Corpus) or Path(source).is_dir():
        corpus = read_corpus(source)
        first = next((u for u in corpus if u.articulation), corpus.utterances[0])
        if not id and len(corpus) > 1:
            logging.getLogger("artic").info(f"Drawing {first.id}. Choose another with --id.")
        return corpus[id] if id else first
    if id:
        raise InputError(f"{source} is one file, so --id has nothing to choose. Name the corpus.")
    return find_utterance(source)


def _own_audio(utterance: Utterance, recording: Recording) -> Audio | None:
    if not utterance.audio:
        return None
    audio, end = utterance.read_audio(), recording.start + recording.duration
    if abs(audio.duration - end) > _LENGTHS_DIFFER:
        logging.getLogger("artic").warning(
            f"{utterance.id} has {audio.duration:.2f} s of audio but {end:.2f} s of articulation. "
            "They are drawn as starting together; check that they do."
        )
    return audio


def _own_palate(sweep: Path, recording: Recording) -> Array | None:
    """Return the palate beside a sweep, unless the tongue shows that it belongs elsewhere."""
    if not recording.anatomical or not (path := find_palate(sweep)):
        return None
    palate = read_palate(path)
    front, up = palate[palate[:, 0].argsort()].T
    for sensor, points in zip(
        recording.sensors, recording.midsagittal().swapaxes(0, 1), strict=True
    ):
        if role_of(sensor) in TONGUE and len(points := points[np.isfinite(points[:, 0])]):
            usual = np.median(points, axis=0)
            height = usual[1] - np.interp(usual[0], front, up, left=np.inf, right=np.inf)
            if height > _THROUGH or np.linalg.norm(palate - usual, axis=1).min() > _AWAY:
                raise InputError(
                    f"{path} does not fit {sweep.name}: {sensor} lies "
                    f"{'above' if height > _THROUGH else 'far from'} it. Give a palate in the "
                    "sweep's own frame, or draw this one anyway with --palate."
                )
    return palate
