"""Kaldi data folders."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from artic.core.corpus import Utterance
from artic.core.outputs import check_results, write_results
from artic.ema_io.audio import is_plain_wav, read_audio_header, write_audio


class Entry(NamedTuple):
    """What a data folder says about one utterance."""

    id: str
    speaker: str
    wav: Path
    duration: float
    text: str | None


def kaldi_key(utterance: Utterance) -> str:
    """Return an utterance's id as one word that starts with its speaker, as Kaldi needs it."""
    speaker, name = (
        _word(utterance.speaker),
        _word(utterance.id.removeprefix(f"{utterance.speaker}/")),
    )
    return f"{speaker}-{name}"


def make_entry(folder: Path, utterance: Utterance) -> Entry:
    """Describe an utterance. Sound that Kaldi cannot read is written to ``wav/`` in the folder."""
    wav = utterance.audio.path.absolute() if utterance.audio else None
    if wav is None or not is_plain_wav(wav) or not re.fullmatch(r"[^\n\r]*\.\w+", str(wav)):
        wav = folder.absolute() / "wav" / f"{kaldi_key(utterance)}.wav"
        write_audio(wav, utterance.read_audio())
    text = " ".join(utterance.read_text().split()) if utterance.transcript else None
    return Entry(utterance.id, _word(utterance.speaker), wav, read_audio_header(wav).duration, text)


def write_data_folder(folder: Path, entries: Mapping[str, Entry]) -> None:
    """Write ``wav.scp``, ``utt2spk``, ``spk2utt``, ``utt2dur``, ``text`` and ``utt2id``."""
    keys = sorted(entries, key=str.encode)
    by_speaker: dict[str, list[str]] = {}
    for key in keys:
        by_speaker.setdefault(entries[key].speaker, []).append(key)
    tables = {
        "wav.scp": {key: str(entries[key].wav) for key in keys},
        "utt2spk": {key: entries[key].speaker for key in keys},
        "spk2utt": {speaker: " ".join(own) for speaker, own in by_speaker.items()},
        "utt2dur": {key: f"{entries[key].duration:.4f}" for key in keys},
        "utt2id": {key: " ".join(entries[key].id.split()) for key in keys},
        "text": {key: text for key in keys if (text := entries[key].text)},
    }
    check_results(folder, tables)
    texts = {
        name: "".join(f"{key} {value}\n" for key, value in table.items())
        for name, table in tables.items()
        if table
    }
    write_results(folder, texts)
    if "text" not in texts:
        (folder / "text").unlink(missing_ok=True)


def _word(text: str) -> str:
    """Only "-" then sorts before the rest, so utterances and speakers sort alike."""
    return re.sub(r"[^\w.]", "_", text)
