"""The formats that an utterance can be written in."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from artic.core.audio import Audio
from artic.core.corpus import Utterance
from artic.core.errors import InputError
from artic.core.files import read_bytes
from artic.core.frames import Frames
from artic.core.labels import Labels, Tier
from artic.core.recording import Recording
from artic.ema_io import est, hdf5, htk, matlab, mne_bridge, mview, praat_sound, ssff
from artic.ema_io.audio import read_audio_header
from artic.ema_io.clocks import check_lengths
from artic.ema_io.recording_tables import write_csv
from artic.ema_io.textgrid import format_textgrid

Writer = Callable[[Path, Recording, Utterance], None]


class Format(NamedTuple):
    """A format for sweeps: its ``suffixes``, the first being the usual one, and its writer.

    ``keeps_files`` says whether a converted corpus also gets the sound, labels and transcripts.
    ``keeps_history`` and ``keeps_frame`` say whether a file remembers what was done to the sweep,
    and that its axes are a device's own. ``reads_back`` says whether artic takes it as a sweep.
    """

    suffixes: tuple[str, ...]
    write: Writer
    keeps_files: bool = True
    keeps_history: bool = False
    keeps_frame: bool = True
    reads_back: bool = True


def compute_features(utterance: Utterance) -> Frames:
    """Return the 39 MFCCs that HTK and Kaldi recipes usually start from."""
    from artic.features.mfcc import MFCC_39, compute_mfcc

    return compute_mfcc(utterance.read_audio(), MFCC_39)


def textgrid_of(utterance: Utterance) -> str:
    """Return all of an utterance's labels as a TextGrid that lasts as long as the sound."""
    if not (labels := utterance.read_labels()).names:
        raise InputError(f"{utterance.id} has no labels. Add a label file under the same name.")
    duration = read_audio_header(utterance.audio.path).duration if utterance.audio else 0.0
    return format_textgrid(labels, duration if duration > labels.end + 1e-3 else 0.0)


def is_own_file(path: Path) -> bool:
    """Tell whether artic wrote a sweep's file, which can then be made again."""
    try:
        head = read_bytes(path, 2**16)
        if head.startswith(hdf5.MAGIC):
            return hdf5.format_of(path) == hdf5.FORMAT
        if head.startswith(matlab.MAGIC):
            return f"{mview.OUR_FIELD}\0".encode() in matlab.peek(path)
        if head.startswith(ssff.MAGIC):
            return ssff.is_ours(path)
    except InputError:
        return path.is_file() and not path.stat().st_size
    signs = (
        rb"\Aid,speaker,time,sensor,x,y,z\n",
        rb"\Atime,[^\n]*[_,]z\n-?\d+\.\d{6},[^\n]*(,|\.\d{5})\n",
        rb"(?s)\AEST_File.*\n" + est.OUR_KEY.encode(),
        rb"(?s)\ARIFF.{0,9000}ISFT.{4}" + praat_sound.SOFTWARE.encode(),
        rb'(?s)\A\0\0\0d.*"format": "' + mne_bridge.FORMAT.encode(),
    )
    return any(re.search(sign, head) for sign in signs)


def _write_mview(path: Path, recording: Recording, utterance: Utterance) -> None:
    labels = utterance.read_labels()
    words = [tier for name, tier in labels.tiers.items() if name.casefold() in ("word", "words")]
    tiers = {"words": words[0]} if words else {}
    if utterance.labels and (len(labels.tiers) > len(tiers)):
        tiers["phones"] = labels.tiers.get(utterance.phone_tier or "phones") or _phones(utterance)
    mview.write_mview(
        path,
        recording,
        audio=_sound_of(recording, utterance),
        tiers=tiers,
        text=utterance.read_text() if utterance.transcript else None,
        labels=Labels(
            {n: t for n, t in labels.tiers.items() if t not in tiers.values()}, labels.points
        ),
    )


def _sound_of(recording: Recording, utterance: Utterance) -> Audio | None:
    if utterance.audio is None:
        return None
    audio = utterance.read_audio()
    check_lengths(utterance.id, recording, audio.duration)
    return audio


def _phones(utterance: Utterance) -> Tier:
    """A TextGrid need not have a tier of phones; its tiers are then kept as MVIEW's labels."""
    try:
        return utterance.read_phones()
    except InputError:
        return ()


def _write_positions_for_htk(path: Path, recording: Recording, _: Utterance) -> None:
    gaps = dict(zip(recording.sensors, recording.missing.T, strict=True))
    live = [name for name, missing in gaps.items() if not missing.all()]
    if holed := [name for name in live or gaps if gaps[name].any()]:
        raise InputError(
            f"{path} cannot hold the missing samples of {', '.join(holed)}. "
            "Fill them with `artic clean`, or choose other sensors with --sensors."
        )
    values = recording.select(live).positions.reshape(recording.n_samples, -1)
    htk.write_htk(path, Frames(values, 1 / recording.rate))


FORMATS = {
    "h5": Format(
        (".h5", ".hdf5"), lambda path, sweep, _: hdf5.write_hdf5(path, sweep), keeps_history=True
    ),
    "csv": Format((".csv",), lambda path, sweep, _: write_csv(path, sweep), keeps_frame=False),
    "tidy": Format(
        (".csv",), lambda path, sweep, _: write_csv(path, sweep, tidy=True), keeps_frame=False
    ),
    "est": Format((".est", ".ema"), lambda path, sweep, _: est.write_est(path, sweep)),
    "ssff": Format((".ssff",), lambda path, sweep, _: ssff.write_ssff(path, sweep)),
    "fif": Format(
        (".fif",),
        lambda path, sweep, u: mne_bridge.write_fif(path, sweep, u.read_labels()),
        keeps_history=True,
    ),
    "mat": Format((".mat",), _write_mview, keeps_files=False),
    "wav": Format(
        (".wav",),
        lambda path, sweep, u: praat_sound.write_praat_sound(path, sweep, _sound_of(sweep, u)),
        keeps_files=False,
        reads_back=False,
    ),
    "htk-ema": Format((".htk",), _write_positions_for_htk, keeps_files=False, reads_back=False),
}
OTHER_FORMATS = {
    "textgrid": (".TextGrid",),
    "htk": (".htk", ".mfc"),
    "npy": (".npy",),
    "ark": (".ark",),
    "kaldi": (),
}
"""The formats that are not for sweeps, and their suffixes."""
