"""Sittings: the sweeps that were recorded with one placing of the sensors."""

import re
from dataclasses import dataclass
from pathlib import Path

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import plain_path
from artic.core.recording import Recording
from artic.ema_io.articulation import read_beside
from artic.ema_io.session import Session, find_session


@dataclass(frozen=True, eq=False)
class Sitting:
    """One speaker's sweeps in one folder.

    Attributes
    ----------
    utterances
        In the order of their names, which is taken to be the order of recording.
    plate, trace
        The files of the bite plate and the palate that ``session.toml`` names.
    """

    name: str
    speaker: str
    session: Session
    utterances: tuple[Utterance, ...]
    plate: Path | None
    trace: Path | None

    def is_speech(self, utterance: Utterance) -> bool:
        """Tell whether a sweep is neither the bite plate nor the palate trace."""
        return utterance.speech and path_of(utterance) not in (self.plate, self.trace)

    @property
    def speech(self) -> list[Utterance]:
        """One utterance for each sweep of speech, however many microphones heard it."""
        takes = {u.take: u for u in reversed(self.utterances) if self.is_speech(u)}
        return [u for u in self.utterances if takes.get(u.take) is u]

    def read(self, path: Path) -> Recording:
        """Read a sweep with the sensor names that the sitting's sweeps have."""
        source = self.utterances[0].articulation
        assert source
        return read_beside(source, path, self.session)


def find_sittings(corpus: Corpus) -> list[Sitting]:
    """Group a corpus's sweeps. A speaker with a folder for every sweep has one sitting."""
    speakers: dict[str, dict[Path, list[Utterance]]] = {}
    for utterance in sorted(corpus, key=lambda utterance: _natural(utterance.id)):
        if utterance.articulation:
            folders = speakers.setdefault(utterance.speaker, {})
            folders.setdefault(path_of(utterance).parent, []).append(utterance)
    sittings = []
    for speaker, folders in speakers.items():
        if all(len(group) == 1 for group in folders.values()):
            merged: dict[Path | None, list[Utterance]] = {}
            for folder, group in folders.items():
                merged.setdefault(find_session(folder).path, []).extend(group)
            folders = {path_of(group[0]).parent: group for group in merged.values()}
        for folder, group in folders.items():
            name = speaker if len(folders) == 1 else group[0].id.rpartition("/")[0] or speaker
            session, first = find_session(folder), path_of(group[0])
            plate, trace = session.locate_plate(first), session.locate_palate(first)
            sittings.append(Sitting(name, speaker, session, tuple(group), plate, trace))
    _check_own(sittings)
    return sittings


def path_of(utterance: Utterance) -> Path:
    """Return the absolute path of an utterance's sweep."""
    assert utterance.articulation
    return plain_path(utterance.articulation.path)


def _natural(text: str) -> list[str | int]:
    """Sort sweep2 before sweep10."""
    parts = re.split(r"([0-9]+)", text)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _check_own(sittings: list[Sitting]) -> None:
    """Refuse to give one speaker another's bite plate or palate."""
    owners: dict[Path, str] = {}
    for sitting in filter(lambda sitting: sitting.speech, sittings):
        for path in filter(None, (sitting.plate, sitting.trace)):
            if (owner := owners.setdefault(path, sitting.speaker)) != sitting.speaker:
                raise InputError(
                    f"{sitting.session.path} gives {path.name} to both {owner} and "
                    f"{sitting.speaker}, whose folders count as speakers. Give each folder its "
                    "own session.toml, or run on one speaker's folder at a time."
                )
