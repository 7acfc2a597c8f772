"""Tract variables that belong to no speaker: our own task dynamics, or TADA's from its files."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np

from artic.analysis.channel import warp
from artic.analysis.phonetics import Sound
from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.frames import frame_at, frame_centres
from artic.core.labels import SILENCE, Interval, Tier
from artic.ema_io.matlab import read_variables
from artic.language.words import split_words
from artic.models.examples import Example
from artic.simulate.gestures import RATE, move_tract
from artic.simulate.speakers import Speaker

# Our tract variables, and TADA's names for them. The first three are the constriction degrees.
_CURVES = {
    "lip_aperture": "LA",
    "tip_degree": "TTCD",
    "body_degree": "TBCD",
    "protrusion": "PRO",
    "tip_location": "TTCL",
    "body_location": "TBCL",
    "jaw": "JAW",
    "velum": "VEL",
}
_MARGIN = 0.3  # s of rest on each side
_SUFFIX = "_traj_mv.mat"


class _NoChance:
    """Stands in for a random generator, so that every gesture is on time and on target."""

    def normal(self, size: Any) -> Array:
        return np.zeros(size)


def own_gestures(phones: Tier, sounds: Mapping[str, Sound], n_frames: int, step: float) -> Array:
    """Return (time, 8) the simulator's tract variables, for gestures timed by some labels."""
    tier = [Interval(0.0, 0.0, SILENCE)]
    for start, end, label in (token for token in phones if token.label in sounds):
        gestures = sounds[label].gestures
        times = (_MARGIN + np.linspace(start, end, len(gestures) + 1)).tolist()
        if times[0] > tier[-1].end + 1e-6:
            tier.append(Interval(tier[-1].end, times[0], SILENCE))
        tier += [
            Interval(*span, name) for span, name in zip(pairwise(times), gestures, strict=True)
        ]
    tier.append(Interval(tier[-1].end, max(tier[-1].end, n_frames * step) + 2 * _MARGIN, SILENCE))
    tract = move_tract(tuple(tier), Speaker(), cast(np.random.Generator, _NoChance()))
    samples = np.round((frame_centres(n_frames, step) + _MARGIN) * RATE).astype(int)
    return np.column_stack([tract[name][samples] for name in _CURVES])


def find_tada_files(folder: Path) -> dict[str, Path]:
    """Return TADA's files under a folder, by the words in their names."""
    files = {
        _key(path.name.removesuffix(_SUFFIX)): path for path in sorted(folder.rglob(f"*{_SUFFIX}"))
    }
    if not files:
        raise InputError(f"{folder} holds no file *{_SUFFIX}. Name the folder of TADA's output.")
    return files


def read_tada(path: Path, step: float) -> Array:
    """Return (time, 8) LA, TTCD, TBCD, PRO, TTCL, TBCL, the height of JAW, and VEL."""
    signals = {
        str(item["NAME"]).upper(): item
        for value in read_variables(path).values()
        if isinstance(value, list)
        for item in value
        if isinstance(item, dict) and {"NAME", "SRATE", "SIGNAL"} <= item.keys()
    }
    if lacking := [name for name in _CURVES.values() if name not in signals]:
        raise InputError(f"{path} lacks {', '.join(lacking)}. Export it from TADA for MVIEW again.")
    try:
        tracks = [
            (np.column_stack([np.asarray(own["SIGNAL"], float)])[:, :2][:, -1], float(own["SRATE"]))
            for own in map(signals.__getitem__, _CURVES.values())
        ]
        if not all(len(v) > 1 and np.isfinite(v).all() and 10 <= rate < 1e6 for v, rate in tracks):
            raise ValueError
    except (ValueError, TypeError, IndexError):
        raise InputError(f"{path} has damaged signals. Export it from TADA again.") from None
    times = frame_centres(max(int(frame_at(len(tracks[0][0]) / tracks[0][1], step)), 1), step)
    return np.column_stack([np.interp(times * rate, range(len(v)), v) for v, rate in tracks])


def tada_gestures(files: Mapping[str, Path], example: Example, own: Array, step: float) -> Array:
    """Return TADA's curves for an example's prompt, in the timing of its `own_gestures`.

    TADA gives no phone times, so the two sets of constriction degrees are warped onto each other.
    """
    name = example.utterance.id
    keys = [_key(example.text or ""), _key(name.rpartition("/")[2])]
    if (path := next((files[key] for key in keys if key in files), None)) is None:
        raise InputError(f"{name} has no file named {keys[0].replace(' ', '_')}{_SUFFIX}.")
    curves = read_tada(path, step)
    first, second = (
        (c[:, :3] - c[:, :3].mean(0)) / (c[:, :3].std(0) + 1e-9) for c in (curves, own)
    )
    return curves[warp(first, second)]


def _key(text: str) -> str:
    return " ".join(split_words(text.replace("_", " ")))
