"""The plain layout: files with one stem belong together, and the first folder is the speaker."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from artic.core.corpus import Corpus, Source, Utterance
from artic.core.recording import Recording
from artic.core.skips import Skip
from artic.ema_io import epg, labels, mview
from artic.ema_io.articulation import read_recording, read_sensor_files
from artic.ema_io.audio import read_audio
from artic.ema_io.corpora.listing import Folder
from artic.ema_io.corpora.manifest import Manifests
from artic.ema_io.corpora.master_labels import add_master_labels
from artic.ema_io.corpora.parts import sort_files
from artic.ema_io.session import Session
from artic.ema_io.transcripts import read_transcript

# Labs also keep each kind of file in a folder of its own, side by side.
KIND_FOLDER = re.compile(
    r"(wav|audio|sph|flac|(raw)?pos|ema|est|tsv|mat|txy|lar|epg|lab|label|phn|wrd|seg|textgrid"
    r"|txt|text|prompt|transcript|tran)s?",
    re.IGNORECASE,
)


@dataclass
class Files:
    """The files of one utterance by part, best first, and the folder of each part's first."""

    paths: dict[str, list[Path]] = field(default_factory=dict)
    folders: dict[str, Folder] = field(default_factory=dict)

    def add(self, part: str, folder: Folder, path: Path) -> None:
        """Take in one more file."""
        self.paths.setdefault(part, []).append(path)
        self.folders.setdefault(part, folder)


def home_of(folder: Folder) -> tuple[str, ...]:
    """Return the folder whose files, with those of its folders by kind, belong together."""
    return (
        folder.parts[:-1] if folder.parts and KIND_FOLDER.fullmatch(folder.name) else folder.parts
    )


@dataclass(frozen=True)
class Layout:
    """How a corpus departs from the plain layout.

    Attributes
    ----------
    speaker
        Gives the speaker from a folder and a stem, or None for the plain rule.
    home
        As `home_of`.
    severity
        By speaker.
    """

    name: str = "folder"
    speaker: Callable[[Folder, str], str | None] = lambda folder, stem: None
    home: Callable[[Folder], tuple[str, ...]] = home_of
    severity: Mapping[str, str] = field(default_factory=dict)


PLAIN = Layout()


def read_folder(root: Path, folders: list[Folder], layout: Layout = PLAIN) -> Corpus:
    """Group the files of any tree into utterances."""
    skipped: list[Skip] = []
    utterances, manifests, root_name = [], Manifests(), root.resolve().name
    for files in _group(folders, layout, skipped):
        if not (
            lead := next((p for p in ("audio", "articulation", "sensor") if p in files.paths), "")
        ):
            reason = "label files without audio or articulation of the same name"
            skipped += [Skip(reason, str(path)) for path in files.paths.get("labels", ())]
            continue
        for part in ("audio", "articulation"):
            reason = f"{part} files that have the name of one that is used"
            skipped += [
                Skip(reason, str(p)) for p in files.paths.get(part, [])[1:] if not _is_mat(p)
            ]
        folder, path = files.folders[lead], files.paths[lead][0]
        speaker = layout.speaker(folder, path.stem) or (*home_of(folder), root_name)[0]
        take, severity, session = folder.id_of(path), None, folder.session
        if row := manifests.row_of(folder, path.stem):
            speaker, take, severity = row.speaker, row.take, row.severity
            session = replace(
                session, channel=session.channel or row.channel, tier=session.tier or row.tier
            )
        severity = severity or layout.severity.get(speaker)
        made = make_utterance(folder.id_of(path), speaker, take, files, session, severity)
        utterances.append(replace(made, speech=False) if row and row.speech == "no" else made)
    return add_master_labels(Corpus(root, layout.name, tuple(utterances), tuple(skipped)), folders)


def make_utterance(
    id: str,
    speaker: str,
    take: str,
    files: Files,
    session: Session,
    severity: str | None = None,
    label_rates: tuple[int, ...] = (),
) -> Utterance:
    """Give each part of an utterance its reader."""
    first = {part: paths[0] for part, paths in files.paths.items()}
    sound, text = first.get("audio"), first.get("transcript")
    sweep = phones = tiers = None
    if "articulation" in first:
        reader = partial(read_recording, session=files.folders["articulation"].session)
        sweep = Source(first["articulation"], reader)
    elif "sensor" in first:
        rest = tuple(files.paths["sensor"][1:])
        reader = partial(_read_sensors, others=rest, session=files.folders["sensor"].session)
        sweep = Source(first["sensor"], reader, rest)
    if "labels" in first:
        main, *more = sorted(files.paths["labels"], key=_label_rank)
        shared: dict[str, Any] = {"others": more, "audio": sound, "sample_rates": label_rates}
        tiers = Source(main, partial(labels.read_all_labels, **shared), tuple(more))
        if any(path.suffix.casefold() != ".wrd" for path in (main, *more)):
            phones = Source(main, partial(labels.read_first_phones, tier=session.tier, **shared))
    read_words = mview.read_sentence if text and _is_mat(text) else read_transcript
    return Utterance(
        id,
        speaker,
        take,
        audio=Source(sound, partial(read_audio, channel=session.channel)) if sound else None,
        articulation=sweep,
        labels=phones,
        transcript=Source(text, read_words) if text else None,
        annotation=tiers,
        laryngograph=Source(first["laryngograph"], read_audio) if "laryngograph" in first else None,
        epg=Source(first["epg"], epg.read_epg) if "epg" in first else None,
        severity=session.severity_of(speaker) or severity,
        channel=session.channel,
        phone_tier=session.tier,
    )


def named_like(pattern: re.Pattern[str], folders: Sequence[Folder]) -> bool:
    """Tell whether most recordings have a stem of this pattern."""
    named = [
        bool(pattern.fullmatch(stem))
        for folder in folders
        for stem, names in folder.files.items()
        if ".wav" in names or ".ema" in names or ".mat" in names
    ]
    return 2 * sum(named) > len(named)


def _group(folders: list[Folder], layout: Layout, skipped: list[Skip]) -> list[Files]:
    groups: dict[tuple[tuple[str, ...], str], Files] = {}
    embedded: list[tuple[Files, str, Folder, Path]] = []
    spellings: dict[tuple[tuple[str, ...], str], tuple[str, Folder]] = {}
    for folder in sorted(folders, key=lambda f: (len(f.parts), f.name.startswith("raw"))):
        home = layout.home(folder)
        for stem, part, path in sort_files(folder, skipped):
            # WAV/BB1.WAV goes with seg/bb1.seg, but a.wav and A.wav in one folder stay apart.
            spelling, seen_in = spellings.setdefault((home, stem.casefold()), (stem, folder))
            exact = seen_in is folder or (home, stem) in groups
            files = groups.setdefault((home, stem if exact else spelling), Files())
            if _is_mat(path) and part != "articulation":
                embedded.append((files, part, folder, path))
                continue
            if (
                part == "audio"
                and files.folders.get(part, folder) is not folder
                and home == home_of(folder)
            ):
                files = groups.setdefault((folder.parts, stem), Files())
            files.add(part, folder, path)
    for files, part, folder, path in embedded:  # A file of its own outranks what MVIEW holds.
        files.add(part, folder, path)
    return list(groups.values())


def _is_mat(path: Path) -> bool:
    return path.suffix.casefold() == ".mat"


def _label_rank(path: Path) -> int:
    return (*labels.SUFFIXES, *labels.TABLE_SUFFIXES, ".mat").index(path.suffix.casefold())


def _read_sensors(path: Path, others: Sequence[Path], session: Session) -> Recording:
    return read_sensor_files([path, *others], session=session)
