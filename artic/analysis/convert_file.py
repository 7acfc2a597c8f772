"""Writing one file in another format."""

import filecmp
import logging
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from artic.analysis.convert_formats import (
    FORMATS,
    Format,
    compute_features,
    is_own_file,
    textgrid_of,
)
from artic.core.corpus import Utterance
from artic.core.errors import InputError
from artic.core.files import atomic, write_text
from artic.core.frames import Frames
from artic.core.recording import Recording
from artic.core.sensors import find_sensor
from artic.ema_io.articulation import read_recording, read_track
from artic.ema_io.audio import write_audio
from artic.ema_io.contents import content_of
from artic.ema_io.corpora.reading import find_utterance, read_own_labels
from artic.ema_io.feature_files import read_features
from artic.ema_io.history_files import history_path, write_history
from artic.ema_io.htk import write_htk
from artic.ema_io.palate import read_outline, write_outline
from artic.ema_io.stored import ASSUMED
from artic.ema_io.tables import write_table
from artic.ema_io.textgrid import write_textgrid
from artic.kinematics.history import is_processed, keep_sensors

_Write = Callable[[Path], None]
_FEATURE_FORMATS = ("htk", "npy")


def convert_file(
    source: Path, destination: Path, to: str, sensors: Sequence[str] | None, overwrite: bool
) -> str:
    """Do what `convert` does with a file, and return the format that was written."""
    content = content_of(source)
    inputs = {source}
    if content in ("recording", "audio"):
        utterance = find_utterance(source)
        inputs |= {path for path in utterance.paths if not is_own_file(path)}
        to = "htk-ema" if (content, to) == ("recording", "htk") else to
        read = cache(partial(_read_sweep, source, utterance, sensors))
        is_sweep = content == "recording"
        writers = _sweep_writers(read, utterance) if is_sweep else _sound_writers(utterance)
    else:
        writers = _other_writers(source, content)
    if to not in writers:
        able = f"as {', '.join(writers)}" if writers else "in no other format"
        raise InputError(f"{source} holds: {content}. That can be written {able}, not as {to}.")
    if sensors and content != "recording":
        raise InputError(f"{source} has no sensors to choose from. Drop that option.")
    own_sound = source.resolve().with_suffix(".wav")
    if (content, to) == ("recording", "wav") and destination.resolve() == own_sound:
        raise InputError(
            f"{destination} is the name of the sweep's own sound. Choose another name."
        )
    write_guarded(destination, writers[to], inputs, overwrite)
    if content == "recording" and to in FORMATS:
        _keep_history(destination, read(), FORMATS[to])
    return to


def _keep_history(path: Path, recording: Recording, form: Format) -> None:
    """Put beside a sweep what its format forgets, if that matters to cleaning or measuring."""
    matters = is_processed(recording) or not (recording.anatomical or form.keeps_frame)
    if matters and not form.keeps_history:
        write_history(path, recording)
        logging.getLogger("artic").info(
            f"{path.name} cannot hold the sweep's history. Keep {history_path(path).name} with it."
        )
    else:
        history_path(path).unlink(missing_ok=True)


def write_guarded(path: Path, write: _Write, inputs: Iterable[Path], overwrite: bool) -> None:
    """Write a file, unless that would change an input or, without leave, a user's own file."""
    if not path.exists():
        return write(path)
    if (
        any(
            file.name.casefold() == path.resolve().name.casefold() and file.samefile(path)
            for file in inputs
        )
        or path.is_dir()
    ):
        raise InputError(f"{path} is a folder or one of the inputs. Choose another name.")
    if overwrite or is_own_file(path):
        return write(path)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        write(trial := Path(folder) / path.name)
        if not filecmp.cmp(trial, path, shallow=False):
            raise InputError(f"{path} exists. Choose another name, or replace it with --overwrite.")


def choose_sensors(name: object, recording: Recording, sensors: Sequence[str] | None) -> Recording:
    """Return a sweep with only the sensors that were asked for, if any were."""
    if not sensors:
        return recording
    found = {given: find_sensor(given, recording.sensors) for given in sensors}
    if unknown := [given for given, sensor in found.items() if sensor is None]:
        raise InputError(
            f"{name} has no sensor {', '.join(unknown)}. It has {', '.join(recording.sensors)}."
        )
    return keep_sensors(recording, list(dict.fromkeys(filter(None, found.values()))))


def remarks_on(recording: Recording) -> list[str]:
    """Return what a reader of the converted sweep could not see from its numbers."""
    remarks = [step for step in recording.history if step.startswith(ASSUMED)]
    if not recording.anatomical:
        remarks.append(
            "x, y and z are the device's own axes, not front, left and up; a bite plate or axes "
            "in session.toml would make them so"
        )
    return remarks


def write_features(path: Path, frames: Frames, to: str) -> None:
    """Write frames for HTK or for NumPy."""
    if to == "htk":
        return write_htk(path, frames)
    with atomic(path) as temporary, temporary.open("wb") as file:
        np.save(file, frames.values)


def _read_sweep(source: Path, utterance: Utterance, sensors: Sequence[str] | None) -> Recording:
    own = utterance.articulation
    whole = own and own.path == source.absolute() and not own.others
    read = own.read() if own and whole else read_recording(source)
    recording = choose_sensors(source, read, sensors)
    for remark in remarks_on(recording):
        logging.getLogger("artic").warning(f"{source}: {remark}.")
    return recording


def _sweep_writers(read: Callable[[], Recording], utterance: Utterance) -> dict[str, _Write]:
    def writer(name: str) -> _Write:
        return lambda path: FORMATS[name].write(path, read(), utterance)

    grid = {"textgrid": lambda path: write_text(path, textgrid_of(utterance))}
    return {name: writer(name) for name in FORMATS} | grid


def _sound_writers(utterance: Utterance) -> dict[str, _Write]:
    return {
        "wav": lambda path: write_audio(path, utterance.read_audio(), exact=True),
        "textgrid": lambda path: write_text(path, textgrid_of(utterance)),
    } | _feature_writers(lambda: compute_features(utterance))


def _feature_writers(read: Callable[[], Frames]) -> dict[str, _Write]:
    def writer(to: str) -> _Write:
        return lambda path: write_features(path, read(), to)

    def as_table(path: Path) -> None:
        frames = read()
        names = [f"f{index + 1}" for index in range(frames.values.shape[1])]
        write_table(path, ["time", *names], np.column_stack([frames.times, frames.values]).tolist())

    return {to: writer(to) for to in _FEATURE_FORMATS} | {"csv": as_table}


def _other_writers(source: Path, content: str) -> dict[str, _Write]:
    if content == "labels":
        columns = ["tier", "start", "end", "label"]
        return {
            "textgrid": lambda path: write_textgrid(path, read_own_labels(source)),
            "csv": lambda path: write_table(path, columns, read_own_labels(source).rows()),
        }
    if content == "features":
        return _feature_writers(lambda: read_features(source))
    if content == "outline":
        return {"csv": lambda path: write_outline(path, read_outline(source))}
    return {"csv": lambda path: _write_track(path, source)} if content == "track" else {}


def _write_track(path: Path, source: Path) -> None:
    track = read_track(source)
    parts = [f"_{i + 1}" for i in range(track.values.shape[2])] if track.values.ndim > 2 else [""]
    names = [channel + part for channel in track.channels for part in parts]
    rows = np.column_stack([track.times, track.values.reshape(len(track.times), len(names))])
    write_table(path, ["time", *names], (row.tolist() for row in rows))
