"""The plain layout: files with one stem belong together, and the first folder is the speaker."""

import re
from functools import partial
from pathlib import Path

from artic.core.corpus import Corpus, Source, Utterance
from artic.ema_io import articulation, audio, labels
from artic.ema_io.corpora.listing import Folder
from artic.ema_io.transcripts import read_transcript

_SUFFIXES = {
    "audio": audio.SUFFIXES,
    "articulation": articulation.SUFFIXES,
    "labels": labels.SUFFIXES,
    "transcript": (".txt",),
}
# Labs also keep each kind of file in a folder of its own, side by side.
_KIND_FOLDER = re.compile(
    r"(wav|audio|sph|flac|pos|ema|est|lab|label|phn|textgrid|txt|text|prompt|transcript)s?",
    re.IGNORECASE,
)
_Files = dict[str, tuple[Folder, Path]]


def read_folder(root: Path, folders: list[Folder]) -> Corpus:
    """Group the files of any tree into utterances."""
    groups: dict[tuple[tuple[str, ...], str], _Files] = {}
    homes = [_home(folder) for folder in folders]
    for folder, home in sorted(zip(folders, homes, strict=True), key=lambda f: len(f[0].parts)):
        for stem in folder.files:
            for kind, suffixes in _SUFFIXES.items():
                if path := folder.find(stem, suffixes):
                    files = groups.setdefault((home, stem), {})
                    if kind in files and kind == "audio":
                        files = groups.setdefault((folder.parts, stem), {})
                    files.setdefault(kind, (folder, path))
    default_speaker = root.resolve().name
    utterances = [
        _utterance(files, home[0] if home else default_speaker)
        for (home, _), files in groups.items()
        if "audio" in files or "articulation" in files
    ]
    return Corpus(root, "folder", tuple(utterances))


def _home(folder: Folder) -> tuple[str, ...]:
    by_kind = folder.parts and _KIND_FOLDER.fullmatch(folder.parts[-1])
    return folder.parts[:-1] if by_kind else folder.parts


def _utterance(files: _Files, speaker: str) -> Utterance:
    folder, first = files.get("audio") or files["articulation"]
    sound, sweep, phones, text = (files[kind][1] if kind in files else None for kind in _SUFFIXES)
    session = files.get("articulation", (folder,))[0].session
    reader = partial(articulation.read_recording, session=session)
    return Utterance(
        id=folder.id_of(first),
        speaker=speaker,
        take=folder.id_of(first),
        audio=folder.audio_source(sound),
        articulation=Source(sweep, reader) if sweep else None,
        labels=folder.label_source(phones, sound),
        transcript=Source(text, read_transcript) if text else None,
    )
