"""TORGO: ``<speaker>/Session<n>/`` with a folder for each microphone and kind of file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from artic.core.corpus import Corpus, Source, Utterance
from artic.core.errors import InputError
from artic.core.recording import Recording
from artic.core.skips import Skip
from artic.ema_io.articulation import read_recording
from artic.ema_io.audio import read_audio
from artic.ema_io.clocks import measure_lag
from artic.ema_io.corpora.folder import Files, make_utterance
from artic.ema_io.corpora.listing import Folder
from artic.ema_io.session import Session
from artic.ema_io.transcripts import read_transcript

SENSORS = (
    "tongue_back",
    "tongue_middle",
    "tongue_tip",
    "forehead",
    "nose_bridge",
    "upper_lip",
    "lower_lip",
    "jaw",
    "left_lip",
    "right_lip",
    "left_ear",
    "right_ear",
)
SEVERITY = {
    **dict.fromkeys(("F01", "M01", "M02", "M04"), "severe"),
    "M05": "moderate-severe",
    "F03": "moderate",
    **dict.fromkeys(("F04", "M03"), "mild"),
    **dict.fromkeys(("FC01", "FC02", "FC03", "MC01", "MC02", "MC03", "MC04"), "control"),
}
_MICROPHONES = ("headmic", "arraymic")
LABEL_RATES = (16_000, 44_100)
KINDS = {
    "pos": (".pos",),
    "prompts": (".txt",),
    "wavall": (".all",),
    **{f"wav_{microphone}": (".wav", ".flac") for microphone in _MICROPHONES},
    **{f"phn_{microphone}": (".textgrid", ".phn") for microphone in _MICROPHONES},
}
"""The folders of a session, and the suffixes of their files."""
_REWIRED = {"MC01": {4: "right_lip", 10: "ch10"}}


def fits(folders: list[Folder]) -> bool:
    """Tell whether the tree has TORGO's folders for microphones."""
    names = {f"wav_{microphone}" for microphone in _MICROPHONES}
    return any(folder.parts and folder.name in names for folder in folders)


def read(root: Path, folders: list[Folder]) -> Corpus:
    """List the corpus. Each microphone's file is an utterance, and the two share a take."""
    sessions: dict[tuple[str, ...], dict[str, Folder]] = {}
    for folder in folders:
        if folder.parts and folder.name in KINDS:
            sessions.setdefault(folder.parts[:-1], {})[folder.name] = folder
    skipped: list[Skip] = []
    utterances = [
        utterance
        for parts, kinds in sessions.items()
        for utterance in _read_session(root, parts, kinds, skipped)
    ]
    return Corpus(root, "torgo", tuple(utterances), tuple(skipped))


def normalise_prompt(text: str) -> str:
    """Return words in lower case, without punctuation.

    >>> normalise_prompt("Well, he's ninety-three: Xray!")
    "well he's ninety three x-ray"
    """
    words = re.findall(r"\w[\w']*", text.casefold())
    return re.sub(r"\bx ?ray", "x-ray", " ".join(words))


def _read_prompt(path: Path, skipped: list[Skip]) -> Source[str] | None:
    """Return a prompt, unless it does not say what was spoken."""
    try:
        text = read_transcript(path)
    except InputError as error:
        skipped.append(Skip("prompts that cannot be read", str(error)))
        return None
    words = normalise_prompt(text)
    if re.search(r"\.(jpe?g|png|gif|bmp)\b", text, re.IGNORECASE):
        skipped.append(Skip("prompts that are pictures", str(path)))
    elif words == "xxx":
        skipped.append(Skip("prompts that the corpus discards (xxx)", str(path)))
    elif not words:
        skipped.append(Skip("prompts that are instructions", str(path)))
    else:
        return Source(path, lambda _: words)
    return None


def _list_takes(kinds: dict[str, Folder], skipped: list[Skip]) -> dict[int | str, dict[str, Path]]:
    takes: dict[int | str, dict[str, Path]] = {}
    for kind, folder in kinds.items():
        for stem in sorted(folder.files, key=len):
            if path := folder.find(stem, KINDS[kind]):
                # Label names may lack the zero padding or carry extra words.
                loose = not kind.startswith("wav_") or stem.isdecimal()
                number = re.search(r"\d+", stem) if loose else None
                files = takes.setdefault(int(number[0]) if number else stem, {})
                if files.setdefault(kind, path) != path:
                    skipped.append(Skip("files that repeat a take's number", str(path)))
    return takes


def _read_session(
    root: Path, parts: tuple[str, ...], kinds: dict[str, Folder], skipped: list[Skip]
) -> Iterator[Utterance]:
    home = root.resolve().joinpath(*parts)
    speaker = home.parent.name if home.name.casefold().startswith("session") else home.name
    for key, paths in _list_takes(kinds, skipped).items():
        heard = [microphone for microphone in _MICROPHONES if f"wav_{microphone}" in paths]
        if not (heard or "pos" in paths):
            skipped.append(Skip("takes without audio or articulation", str(min(paths.values()))))
            continue
        text = _read_prompt(paths["prompts"], skipped) if "prompts" in paths else None
        clock = paths.get("wavall") or paths.get("wav_headmic")
        for microphone in heard or [""]:
            kind, files = f"wav_{microphone}" if microphone else "pos", Files()
            folder = kinds[kind]
            for part, name in {"audio": f"wav_{microphone}", "labels": f"phn_{microphone}"}.items():
                if name in paths:
                    files.add(part, kinds[name], paths[name])
            # Labels that a user makes lie beside the sound.
            if own := folder.find(paths[kind].stem, (".textgrid", ".lab")):
                files.add("labels", folder, own)
            id, take = folder.id_of(paths[kind]), "/".join([*parts, str(key)])
            severity = SEVERITY.get(speaker.upper())
            utterance = make_utterance(
                id, speaker, take, files, folder.session, severity, LABEL_RATES
            )
            sweep = None
            if "pos" in paths:
                session = _with_sensors(kinds["pos"].session, speaker)
                reader = partial(
                    _read_sweep, session=session, sound=paths.get(f"wav_{microphone}"), clock=clock
                )
                sweep = Source(paths["pos"], reader)
            yield replace(utterance, articulation=sweep, transcript=text)


def _with_sensors(session: Session, speaker: str) -> Session:
    """Name the channels that ``session.toml`` leaves unnamed."""
    usual = dict(enumerate(SENSORS, 1)) | _REWIRED.get(speaker.upper(), {})
    free = {
        channel: name for channel, name in usual.items() if name not in session.sensors.values()
    }
    return replace(session, sensors={**free, **session.sensors})


def _read_sweep(path: Path, session: Session, sound: Path | None, clock: Path | None) -> Recording:
    """Read a sweep onto the clock of ``sound``; ``clock`` is audio that starts with the sweep."""
    recording = read_recording(path, session=session)
    if sound is None or clock is None or sound == clock:
        return recording
    lag = measure_lag(Source(clock, read_audio), Source(sound, read_audio))
    step = f"moved {lag:+.3f} s, the lag of {sound.parent.name} behind {clock.parent.name}"
    return replace(recording, start=recording.start + lag, history=(*recording.history, step))
