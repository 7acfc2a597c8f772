"""Utterances, and collections of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from artic.core.audio import Audio
from artic.core.errors import InputError
from artic.core.labels import Labels, Tier
from artic.core.recording import Recording
from artic.core.skips import Skip, count_skips, name_some
from artic.core.summaries import Summarised, Summary
from artic.core.track import Track

T = TypeVar("T", covariant=True)
PARTS = ("audio", "articulation", "labels", "transcript")


@dataclass(frozen=True)
class Source(Generic[T]):
    """A file, the function that reads it, and any ``others`` that the function reads with it."""

    path: Path
    reader: Callable[[Path], T] = field(repr=False)
    others: tuple[Path, ...] = ()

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
    labels, annotation
        The phones, and every tier that the label files hold.
    severity
        The speaker's, from ``session.toml`` or as the corpus's authors rate it, such as
        "control", "mild" or "severe".
    channel, phone_tier
        The audio channel and the tier of phones, where ``session.toml`` chooses them.
    speech
        False for what was a bite plate or a palate trace before the corpus was cleaned.
    """

    id: str
    speaker: str
    take: str
    audio: Source[Audio] | None = None
    articulation: Source[Recording] | None = None
    labels: Source[Tier] | None = None
    transcript: Source[str] | None = None
    annotation: Source[Labels] | None = None
    laryngograph: Source[Audio] | None = None
    epg: Source[Track] | None = None
    severity: str | None = None
    channel: int | None = None
    phone_tier: str | None = None
    speech: bool = True

    @property
    def paths(self) -> frozenset[Path]:
        """The files that the utterance is read from."""
        sources = [part for part in vars(self).values() if isinstance(part, Source)]
        return frozenset(path for source in sources for path in (source.path, *source.others))

    def read_audio(self) -> Audio:
        """Read the sound."""
        return self._read(self.audio, "audio file (.wav)")

    def read_recording(self) -> Recording:
        """Read the sensor positions."""
        return self._read(self.articulation, "articulation file (such as .pos or .ema)")

    def read_phones(self) -> Tier:
        """Read the phone labels."""
        return self._read(self.labels, "label file (.lab, .phn or .TextGrid)")

    def read_labels(self) -> Labels:
        """Read every tier of intervals and of points. Without a label file there are none."""
        return self.annotation.read() if self.annotation else Labels({})

    def read_text(self) -> str:
        """Read the words that were to be spoken, without hints in square brackets."""
        return self._read(self.transcript, "usable transcript (.txt)")

    def _read(self, source: Source[T] | None, what: str) -> T:
        if source is None:
            raise InputError(f"{self.id} has no {what}. Add one under the same name.")
        return source.read()


@dataclass(frozen=True)
class Corpus(Summarised):
    """The utterances in a folder, in the order of their ids.

    Attributes
    ----------
    layout
        "folder", "mocha", "torgo", "timit", "nemours", "mngu0" or "haskins".
    skipped
        Files that belong to the corpus but cannot be used.
    """

    root: Path
    layout: str
    utterances: tuple[Utterance, ...] = field(repr=False)
    skipped: tuple[Skip, ...] = field(default=(), repr=False)

    def __len__(self) -> int:
        return len(self.utterances)

    def __iter__(self) -> Iterator[Utterance]:
        return iter(self.utterances)

    def __getitem__(self, utterance_id: str) -> Utterance:
        return self.by_id.get(utterance_id) or self.select([utterance_id]).utterances[0]

    @cached_property
    def by_id(self) -> Mapping[str, Utterance]:
        """Every utterance under its id."""
        return {utterance.id: utterance for utterance in self.utterances}

    @property
    def speakers(self) -> Mapping[str, str | None]:
        """Each speaker's name, and their severity if it is known."""
        return dict(sorted({u.speaker: u.severity for u in self.utterances}.items()))

    def describe_speakers(self) -> list[dict[str, Any]]:
        """Return for each speaker the severity, and how many files of each kind there are."""
        rows: dict[str, dict[str, Any]] = {
            speaker: {"speaker": speaker, "severity": severity}
            | dict.fromkeys(("utterances", *PARTS), 0)
            for speaker, severity in self.speakers.items()
        }
        for utterance in self.utterances:
            rows[utterance.speaker]["utterances"] += 1
            for part in PARTS:
                rows[utterance.speaker][part] += getattr(utterance, part) is not None
        return list(rows.values())

    def _summary(self) -> Summary:
        facts = {"folder": self.root, "layout": self.layout, "utterances": len(self)}
        rows = [row | {"severity": row["severity"] or ""} for row in self.describe_speakers()]
        return Summary("Corpus", facts | count_skips(self.skipped), rows)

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
