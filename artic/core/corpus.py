"""Utterances, and collections of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, TypeVar

from artic.core.audio import Audio
from artic.core.errors import InputError
from artic.core.labels import Tier
from artic.core.recording import Recording
from artic.core.skips import Skip, name_some

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Source(Generic[T]):
    """A file, and the function that reads it."""

    path: Path
    reader: Callable[[Path], T] = field(repr=False)

    def read(self) -> T:
        """Read the file."""
        return self.reader(self.path)


@dataclass(frozen=True)
class Utterance:
    """The files of one utterance. Each is read on demand, and is None if the corpus lacks it.

    Attributes
    ----------
    id
        The path of the audio (or else articulation) file under the corpus, without extension.
    take
        Shared by the utterances that are one act of speaking, heard by several microphones.
    """

    id: str
    speaker: str
    take: str
    audio: Source[Audio] | None = None
    articulation: Source[Recording] | None = None
    labels: Source[Tier] | None = None
    transcript: Source[str] | None = None

    def read_audio(self) -> Audio:
        """Read the sound."""
        return self._read(self.audio, "audio file (.wav)")

    def read_recording(self) -> Recording:
        """Read the sensor positions."""
        return self._read(self.articulation, "articulation file (.pos or .ema)")

    def read_phones(self) -> Tier:
        """Read the phone labels."""
        return self._read(self.labels, "label file (.lab, .phn or .TextGrid)")

    def read_text(self) -> str:
        """Read the transcript."""
        return self._read(self.transcript, "transcript (.txt)")

    def _read(self, source: Source[T] | None, what: str) -> T:
        if source is None:
            raise InputError(f"{self.id} has no {what}. Add one under the same name.")
        return source.read()


@dataclass(frozen=True)
class Corpus:
    """The utterances in a folder, in the order of their ids.

    Attributes
    ----------
    layout
        "folder", "mocha" or "torgo".
    skipped
        Files that belong to the corpus but cannot be used.
    """

    root: Path
    layout: str
    utterances: tuple[Utterance, ...] = field(repr=False)
    skipped: tuple[Skip, ...] = ()

    def __len__(self) -> int:
        return len(self.utterances)

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self.utterances)

    def __getitem__(self, utterance_id: str) -> Utterance:
        return self.select([utterance_id]).utterances[0]

    @property
    def by_id(self) -> Mapping[str, Utterance]:
        """Every utterance under its id."""
        return {utterance.id: utterance for utterance in self.utterances}

    def select(self, ids: Iterable[str]) -> "Corpus":
        """Return the corpus with only these utterances. An unknown id is an error."""
        wanted = set(ids)
        if unknown := sorted(wanted - self.by_id.keys()):
            raise InputError(
                f"{self.root} has no utterance {name_some(unknown, 5)}. An id is the audio "
                f"file's path under the corpus without its extension, like {self.utterances[0].id}."
            )
        if not wanted:
            raise InputError(f"No utterance of {self.root} was chosen. List at least one id.")
        return replace(self, utterances=tuple(u for u in self.utterances if u.id in wanted))
