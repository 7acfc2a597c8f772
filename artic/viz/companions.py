"""Finding the sound, labels and palate that belong to a sweep."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike, read_bytes
from artic.core.labels import Tier
from artic.core.recording import Recording
from artic.core.skips import Skip, report_skips
from artic.ema_io.articulation import read_recording
from artic.ema_io.audio import read_audio as read_sound
from artic.ema_io.corpora.reading import read_corpus
from artic.ema_io.labels import read_phones
from artic.ema_io.session import find_session
from artic.simulate.utterances import SimulatedUtterance
from artic.viz.clips import PHONES

__all__ = ["read_sound"]


class Material(NamedTuple):
    """A whole sweep and its companions."""

    recording: Recording
    title: str
    audio: Audio | None = None
    tiers: Mapping[str, Tier] = {}
    palate: Array | None = None


def find_material(
    source: Recording | Utterance | SimulatedUtterance | Corpus | PathLike,
    id: str | None,
    replaced: Collection[str],
) -> Material:
    """Read a source with its companions, but for the fields that are ``replaced`` anyway."""
    if isinstance(source, Recording):
        return Material(source, "")
    if isinstance(source, SimulatedUtterance):
        tiers = {"words": source.words, PHONES: source.phones}
        return Material(source.recording, source.text, source.audio, tiers, source.palate)
    utterance = source if isinstance(source, Utterance) else _find_utterance(source, id)
    recording = utterance.read_recording()
    assert utterance.articulation
    folder = utterance.articulation.path.parent
    if find_session(folder).simulated and "simulated" not in recording.history:
        recording = replace(recording, history=(*recording.history, "simulated"))
    readers = {
        "audio": utterance.audio and utterance.read_audio,
        "tiers": utterance.labels and (lambda: {PHONES: utterance.read_phones()}),
        "palate": (folder / "palate.csv").exists() and (lambda: read_palate(folder / "palate.csv")),
    }
    found: dict[str, Any] = {}
    for name, read in readers.items():
        try:
            if read and name not in replaced:
                found[name] = read()
        except InputError as error:
            report_skips([Skip("files that cannot be read", str(error))])
    return Material(recording, utterance.id, **found)


def _find_utterance(source: Corpus | PathLike, id: str | None) -> Utterance:
    if isinstance(source, Corpus) or Path(source).is_dir():
        corpus = read_corpus(source)
        return (
            corpus[id] if id else next((u for u in corpus if u.articulation), corpus.utterances[0])
        )
    path = Path(source)
    read_bytes(path, 1)
    alone = Utterance(path.stem, "", path.stem, articulation=Source(path, read_recording))
    return next((u for u in read_corpus(path.parent) if path in u.paths), alone)


def read_labels(path: Path, audio: Path | None) -> Mapping[str, Tier]:
    """Read every tier of a label file."""
    return {PHONES: read_phones(path, audio=audio)}


def read_palate(path: Path) -> Array:
    """Read a palate."""
    return np.loadtxt(path, delimiter=",", skiprows=1)
