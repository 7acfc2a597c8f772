"""A simulated corpus on disk, in the files that a lab would have."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from artic.core.corpus import Corpus
from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import PathLike, write_text
from artic.core.recording import Recording
from artic.core.workers import progress
from artic.ema_io.audio import write_audio
from artic.ema_io.carstens import write_ag500
from artic.ema_io.corpora.reading import read_corpus
from artic.ema_io.est import MOCHA_SENSORS, write_mocha
from artic.ema_io.session import FILE_NAME
from artic.simulate.anatomy import REFERENCES, SENSORS
from artic.simulate.phones import LEXICON
from artic.simulate.speakers import Speaker, make_speakers
from artic.simulate.utterances import SimulatedUtterance, simulate_utterance

_RATES = {"ag500": 200, "mocha": 500}
_AS_MOCHA = {
    "li": "jaw",
    "ul": "upper_lip",
    "ll": "lower_lip",
    "tt": "tongue_tip",
    "tb": "tongue_middle",
    "td": "tongue_back",
    "v": "velum",
    "unnamed": "left_ear",
    "bn": "nose",
}


def write_session(
    folder: PathLike,
    *,
    layout: str = "ag500",
    n_utterances: int = 60,
    speakers: int | Sequence[Speaker] = 1,
    texts: Sequence[str] | None = None,
    noise: float = 1.0,
    seed: int = 0,
) -> Corpus:
    """Simulate a recording session, and write it as a corpus.

    Each speaker gets a folder with a palate outline and, for each utterance, a sweep, audio,
    phone labels (``.lab``) and a transcript (``.txt``). ``lexicon.txt`` and ``session.toml`` lie
    above those folders.

    Parameters
    ----------
    folder
        New or empty.
    layout
        "ag500" (``fsim0/0001.pos``, 3-D, 200 Hz) or "mocha" (``fsim0/fsim0_001.ema``, 2-D,
        500 Hz). One seed gives the same utterances in both.
    n_utterances
        For each speaker. An utterance lasts about 3 s.
    speakers
        How many, or the speakers themselves.
    texts
        What to say, in turn and over again. By default random words.
    noise, seed
        As for `simulate_utterance`.
    """
    check_choice("layout", layout, _RATES)
    check_range("n_utterances", n_utterances, 1, 9999)
    voices = make_speakers(speakers) if isinstance(speakers, int) else tuple(speakers)
    if not voices or len({voice.name.casefold() for voice in voices}) < len(voices):
        raise InputError("speakers must hold at least one speaker, each with a name of its own.")
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Name a new or empty folder for simulated data.")
    takes = [(index, number) for index in range(len(voices)) for number in range(n_utterances)]
    for index, number in progress(takes, "Simulating"):
        said = simulate_utterance(
            texts[number % len(texts)] if texts else None,
            speaker=voices[index],
            noise=noise,
            rate=_RATES[layout],
            seed=(seed, index, number),
        )
        _write_utterance(folder / said.speaker.name, number + 1, said, layout)
        if not number:
            rows = "".join(f"{front:.3f},{up:.3f}\n" for front, up in said.palate)
            write_text(folder / said.speaker.name / "palate.csv", f"front,up\n{rows}")
    entries = "".join(f"{word} {' '.join(phones)}\n" for word, phones in LEXICON.items())
    write_text(folder / "lexicon.txt", entries)
    write_text(folder / FILE_NAME, _describe(layout))
    return read_corpus(folder)


def _write_utterance(folder: Path, number: int, said: SimulatedUtterance, layout: str) -> None:
    if layout == "mocha":
        stem = folder / f"{said.speaker.name}_{number:03d}"
        write_mocha(stem.with_suffix(".ema"), _as_mocha(said.recording))
    else:
        stem = folder / f"{number:04d}"
        write_ag500(stem.with_suffix(".pos"), said.recording)
    write_audio(stem.with_suffix(".wav"), said.audio, "NIST" if layout == "mocha" else "WAV")
    rows = "".join(f"{start:.3f} {end:.3f} {label}\n" for start, end, label in said.phones)
    write_text(stem.with_suffix(".lab"), rows)
    write_text(stem.with_suffix(".txt"), f"{said.text}\n")


def _as_mocha(recording: Recording) -> Recording:
    """MOCHA's first sensor is on the upper incisor, which is the origin."""
    moving = recording.select([_AS_MOCHA[name] for name in MOCHA_SENSORS[1:]]).positions
    positions = np.concatenate([np.zeros_like(moving[:, :1]), moving], axis=1)
    return Recording(positions, recording.rate, MOCHA_SENSORS)


def _describe(layout: str) -> str:
    lines = ["[corpus]", "simulated = true"]
    if layout == "ag500":
        lines += ["", "[sensors]", *(f'{n} = "{name}"' for n, name in enumerate(SENSORS, 1))]
        lines += ["", "[head]", f"reference = {list(REFERENCES)}".replace("'", '"')]
    return "\n".join([*lines, ""])
