"""MVIEW ``.mat`` files: a struct array of named signals, with the sound and its labels first."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.errors import InputError
from artic.core.files import PathLike, atomic
from artic.core.labels import Interval, Labels, Point, Tier
from artic.core.recording import ANATOMICAL, MIDSAGITTAL, Recording
from artic.core.sensors import role_of
from artic.ema_io.matlab import peek, read_variables
from artic.ema_io.session_files import DEVICE
from artic.ema_io.stored import ASSUMED, Stored, mask_partial

OUR_FIELD = "ARTIC"
_PARTS = {"audio": rb"(?i)audio", "labels": rb"(PHONES|WORDS)\0", "transcript": rb"SENTENCE\0"}
_UP_SECOND = ("front", "up", "right")
_BLOCK = 2000
_MAX_MAT_BYTES = 2**31
_Signal = dict[str, Any]


def parts_of(path: Path) -> set[str]:
    """Return which parts of an utterance a ``.mat`` file has room for; none if it is not MVIEW."""
    head = peek(path)
    if b"SRATE" not in head or b"SIGNAL" not in head:
        return set()
    return {"articulation", *(part for part, sign in _PARTS.items() if re.search(sign, head))}


def read_mview(path: Path) -> Stored:
    """Read the sensors."""
    with _signals(path) as (variable, signals):
        tracks = list(filter(_is_sensor, signals))
        if not tracks:
            raise InputError(f"{path} holds no sensors, only sound. Name a file with a sweep.")
        names = tuple(str(signal["NAME"]) for signal in tracks)
        arrays = [np.asarray(signal["SIGNAL"]) for signal in tracks]
        rates = np.array([float(signal["SRATE"]) for signal in tracks])
        n_samples, n_axes = max(map(len, arrays)), min(3, *(a.shape[1] for a in arrays))
        if not (rates.min() >= 1 and np.ptp(n_samples * rates / rates[0]) < 0.5):
            raise InputError(
                f"{path} has sensors at rates from {rates.min():g} to {rates.max():g} Hz. "
                "Resample them to one rate."
            )
        if any(min(3, array.shape[1]) != n_axes for array in arrays):
            raise InputError(f"{path} mixes sensors in 2-D and in 3-D. Save them in two files.")
        positions = np.empty((n_samples, len(arrays), n_axes), np.float32)
        padded = (
            np.pad(a * 1.0, ((0, n_samples - len(a)), (0, 0)), constant_values=np.nan)
            if len(a) < n_samples
            else a
            for a in arrays
        )
        columns = [array[:, :n_axes].T for array in padded]
        for first in range(0, n_samples, _BLOCK):
            block = np.concatenate([column[:, first : first + _BLOCK] for column in columns])
            positions.reshape(n_samples, -1)[first : first + _BLOCK] = block.T
        axes = ANATOMICAL if n_axes == 3 else MIDSAGITTAL
        stored = Stored("MVIEW", mask_partial(positions), rates[0], "mm", axes, sensors=names)
        if rest := [str(s["NAME"]) for s in signals if not (_is_sensor(s) or _is_audio(s))]:
            stored = replace(stored, history=(f"left out {', '.join(rest)}: no sensor positions",))
        if isinstance(ours := signals[0].get(OUR_FIELD), dict):
            return replace(
                stored,
                positions=positions[int(ours["PADDED"]) :],
                start=float(ours["START"]),
                axes=axes if ours["ANATOMICAL"] else DEVICE,
                is_ours=True,
            )
        if n_axes == 3 and variable.casefold().startswith("usctimit"):
            return replace(stored, axes=_UP_SECOND)
        if n_axes == 3 and _lips_part_along_second(names, positions):
            step = f"{ASSUMED} that the second column is up, as the lips lie apart along it"
            return replace(stored, axes=_UP_SECOND, history=(*stored.history, step))
        return stored


def read_audio(path: Path) -> Audio:
    """Read the sound."""
    with _signals(path) as (_, signals):
        if not (signal := next(filter(_is_audio, signals), None)) or not np.size(signal["SIGNAL"]):
            raise InputError(f"{path} holds no AUDIO. Put a .wav file of the same name beside it.")
        stored = np.asarray(signal["SIGNAL"])
        samples = stored.reshape(len(stored), -1)[:, 0].astype(np.float32)
        peak, rate = float(np.abs(samples).max()), round(float(signal["SRATE"]))
        if not (peak <= 2**15 and 0 < rate < 1e7):
            raise ValueError("its sound is out of range")
        whole = stored.dtype.kind == "i" or peak > 16
        return Audio(samples / np.float32(2**15) if whole else samples, rate)


def read_labels(path: Path) -> Labels:
    """Read the phones and words, and MVIEW's own labels as a tier of points."""
    with _signals(path) as (_, signals):
        tiers = {
            name: tuple(
                Interval(float(item["OFFS"][0]), float(item["OFFS"][1]), _text(item["LABEL"]))
                for item in items
            )
            for name in ("words", "phones")
            if (items := _structs(signals[0].get(name.upper())))
        }
        marks = tuple(
            Point(float(item["OFFSET"]) / 1000, _text(item["NAME"]))
            for item in _structs(signals[0].get("LABELS"))
        )
        return replace(Labels.spanning(tiers), points={"labels": marks} if marks else {})


def read_sentence(path: Path) -> str:
    """Read what was to be said."""
    with _signals(path) as (_, signals):
        return _text(signals[0].get("SENTENCE"))


def write_mview(
    path: PathLike,
    recording: Recording,
    *,
    audio: Audio | None = None,
    tiers: Mapping[str, Tier] | None = None,
    text: str | None = None,
    labels: Labels | None = None,
) -> None:
    """Write a version 5 file whose one variable is named like the file.

    MVIEW starts every signal at time 0. So with ``audio``, a sweep that starts later gets empty
    samples in front, and one that starts earlier loses its first samples.

    Parameters
    ----------
    tiers
        Those named "phones" and "words" are written.
    labels
        Any others, which become the labels that MVIEW itself shows.
    """
    from scipy.io import savemat

    path = Path(path)
    shift = round(recording.start * recording.rate) if audio else 0
    padding = ((max(shift, 0), 0), (0, 0), (0, 0))
    positions = np.pad(recording.positions[max(-shift, 0) :], padding, constant_values=np.nan)
    signals: list[_Signal] = [
        {"NAME": name, "SRATE": float(recording.rate), "SIGNAL": positions[:, index]}
        for index, name in enumerate(recording.sensors)
    ]
    if audio:
        signals[:0] = [
            {"NAME": "AUDIO", "SRATE": float(audio.rate), "SIGNAL": audio.samples[:, None]}
        ]
    if sum(signal["SIGNAL"].nbytes for signal in signals) > _MAX_MAT_BYTES:
        raise InputError(f"{path} would exceed the 2 GB of a MATLAB variable. Split the recording.")
    signals[0] |= {"SENTENCE": text} if text else {}
    for name in ("words", "phones"):
        if tier := (tiers or {}).get(name):
            rows = [{"LABEL": label, "OFFS": np.array([a, b], float)} for a, b, label in tier]
            signals[0][name.upper()] = _struct_array(rows)
    if marks := [row for row in (labels.rows() if labels else ()) if row[3]]:
        signals[0]["LABELS"] = _struct_array(
            [
                {"NAME": label, "OFFSET": 1000.0 * a, "VALUE": 1000.0 * (b - a), "HOOK": tier}
                for tier, a, b, label in marks
            ]
        )
    signals[0][OUR_FIELD] = {
        "VERSION": 1,
        "START": recording.start + max(-shift, 0) / recording.rate,
        "PADDED": max(shift, 0),
        "ANATOMICAL": int(recording.anatomical),
    }
    variable = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", path.stem, flags=re.ASCII))[:63]
    with atomic(path) as temporary:
        savemat(temporary, {variable: _struct_array(signals)}, appendmat=False)


def _struct_array(rows: list[_Signal]) -> Array:
    array = np.empty((1, len(rows)), [(field, object) for field in rows[0]])
    for index, row in enumerate(rows):
        for field in rows[0]:
            array[field][0, index] = row.get(field, np.empty((0, 0)))
    return array


@contextmanager
def _signals(path: Path) -> Iterator[tuple[str, list[_Signal]]]:
    """Yield the name and the elements of the sweep's variable, and explain odd content."""
    found = {
        name: items
        for name, value in read_variables(path).items()
        if (items := _structs(value)) and {"NAME", "SRATE", "SIGNAL"} <= items[0].keys()
    }
    name = path.stem if path.stem in found or len(found) != 1 else next(iter(found))
    if name not in found:
        raise InputError(
            f"{path} must hold one MVIEW variable, or one named like the file; it has "
            f"{', '.join(found) or 'none'}. Save the sweep in a file of its own."
        )
    try:
        with np.errstate(all="ignore"):
            yield name, found[name]
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path} is not laid out as MVIEW expects ({error}). Check it in MATLAB."
        ) from None


def _structs(value: Any) -> list[_Signal]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def _is_audio(signal: _Signal) -> bool:
    return str(signal["NAME"]).casefold() == "audio"


def _is_sensor(signal: _Signal) -> bool:
    """Beside sensors there may be a laryngograph, palatograms or derived measures."""
    shape = np.shape(signal["SIGNAL"])
    return len(shape) == 2 and shape[1] <= 16 and signal["SRATE"] < 4000 and not _is_audio(signal)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _lips_part_along_second(names: tuple[str, ...], positions: Array) -> bool:
    roles = [role_of(name) for name in names]
    if "upper_lip" not in roles or "lower_lip" not in roles:
        return False
    apart = positions[:5000, roles.index("upper_lip")] - positions[:5000, roles.index("lower_lip")]
    _, second, third = np.nansum(apart, axis=0)
    return bool(second > 2 * abs(third))
