"""TORGO: ``<speaker>/Session<n>/`` with a folder for each microphone and kind of file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from artic.core.corpus import Corpus, Source, Utterance
from artic.core.recording import Recording
from artic.core.skips import Skip
from artic.ema_io.articulation import read_recording
from artic.ema_io.audio import read_audio
from artic.ema_io.clocks import measure_lag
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
_MICROPHONES = ("headmic", "arraymic")
_LABEL_RATES = (16_000, 44_100)
_KINDS = {
    "pos": ".pos",
    "prompts": ".txt",
    "wavall": ".all",
    **{f"wav_{microphone}": ".wav" for microphone in _MICROPHONES},
    **{f"phn_{microphone}": ".phn" for microphone in _MICROPHONES},
}


def is_torgo(folders: list[Folder]) -> bool:
    """Tell whether the tree has TORGO's folders for microphones."""
    names = {f"wav_{microphone}" for microphone in _MICROPHONES}
    return any(folder.parts and folder.parts[-1].casefold() in names for folder in folders)


def read_torgo(root: Path, folders: list[Folder]) -> Corpus:
    """List the corpus. Each microphone's file is an utterance, and the two share a take."""
    sessions: dict[tuple[str, ...], dict[str, Folder]] = {}
    for folder in folders:
        if folder.parts and (kind := folder.parts[-1].casefold()) in _KINDS:
            sessions.setdefault(folder.parts[:-1], {})[kind] = folder
    skipped: list[Skip] = []
    utterances = [
        utterance
        for parts, kinds in sessions.items()
        for utterance in _read_session(root, parts, kinds, skipped)
    ]
    return Corpus(root, "torgo", tuple(utterances), tuple(skipped))


def _read_session(
    root: Path, parts: tuple[str, ...], kinds: dict[str, Folder], skipped: list[Skip]
) -> Iterator[Utterance]:
    home = root.resolve().joinpath(*parts)
    speaker = home.parent.name if home.name.casefold().startswith("session") else home.name
    takes: dict[int | str, dict[str, Path]] = {}
    for kind, folder in kinds.items():
        for stem in sorted(folder.files, key=len):
            if path := folder.find(stem, [_KINDS[kind]]):
                # Label names may lack the zero padding or carry extra words.
                loose = not kind.startswith("wav_") or stem.isdecimal()
                number = re.search(r"\d+", stem) if loose else None
                files = takes.setdefault(int(number[0]) if number else stem, {})
                if files.setdefault(kind, path) != path:
                    skipped.append(Skip("files that repeat a take's number", str(path)))
    for key, files in takes.items():
        take = "/".join([*parts, str(key)])
        prompt, sweep = files.get("prompts"), files.get("pos")
        clock = files.get("wavall") or files.get("wav_headmic")
        heard = [microphone for microphone in _MICROPHONES if f"wav_{microphone}" in files]
        for microphone in heard or [""] * bool(sweep):
            kind = f"wav_{microphone}" if microphone else "pos"
            folder, sound = kinds[kind], files.get(f"wav_{microphone}")
            session = kinds.get("pos", folder).session
            reader = partial(_read_sweep, session=session, sound=sound, clock=clock)
            yield Utterance(
                id=folder.id_of(files[kind]),
                speaker=speaker,
                take=take,
                audio=folder.audio_source(sound),
                articulation=Source(sweep, reader) if sweep else None,
                labels=folder.label_source(files.get(f"phn_{microphone}"), sound, _LABEL_RATES),
                transcript=Source(prompt, read_transcript) if prompt else None,
            )


def _read_sweep(path: Path, session: Session, sound: Path | None, clock: Path | None) -> Recording:
    """Read a sweep onto the clock of ``sound``; ``clock`` is audio that starts with the sweep."""
    names = {
        channel: f"ch{channel}" if name in session.sensors.values() else name
        for channel, name in enumerate(SENSORS, 1)
    }
    recording = read_recording(path, session=replace(session, sensors={**names, **session.sensors}))
    if sound is None or clock is None or sound == clock:
        return recording
    lag = measure_lag(Source(clock, read_audio), Source(sound, read_audio))
    step = f"moved {lag:+.3f} s, the lag of {sound.parent.name} behind {clock.parent.name}"
    return replace(recording, start=recording.start + lag, history=(*recording.history, step))
