"""The colour of each sample of each path, and the key that explains it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_rgb

from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice
from artic.core.labels import is_silence
from artic.core.skips import name_some
from artic.viz.clips import Clip
from artic.viz.colours import FAINT, PALETTE, SEQUENTIAL

COLOURINGS = ("sensor", "time", "speed", "phone")


@dataclass(frozen=True, eq=False)
class Colouring:
    """(time, sensor, 3) ``rgb`` from 0 to 1, with a ``key`` of names or a titled ``scale``."""

    rgb: Array
    key: Mapping[str, str] = field(default_factory=dict)
    scale: tuple[str, float, float] | None = None


def colour_paths(clip: Clip, colour: str | None, phones: Sequence[str] | None = None) -> Colouring:
    """Colour by "sensor", "time", "speed" or "phone": these ``phones``, or the 11 longest heard."""
    colour = colour or ("phone" if phones else "sensor")
    check_choice("colour", colour, COLOURINGS)
    if phones and colour != "phone":
        raise InputError(f"Paths cannot be coloured by {colour} and by phone at once. Choose one.")
    recording = clip.recording
    rgb = np.empty((*recording.positions.shape[:2], 3), np.float32)
    if colour == "sensor":
        rgb[:] = [to_rgb(clip.colours[sensor]) for sensor in recording.sensors]
        return Colouring(rgb)
    if colour == "phone":
        key = _phone_key(clip, phones)
        rgb[:] = to_rgb(FAINT)
        for interval in clip.tier():
            rgb[clip.samples_in(interval)] = to_rgb(key.get(interval.label, FAINT))
        return Colouring(rgb, {**key, "other": FAINT})
    if colour == "time":
        values = recording.times[:, None]
        scale = ("time (s)", float(values.min()), float(values.max()))
    else:
        values = np.nan_to_num(speeds(clip))
        scale = ("speed (mm/s)", 0.0, 10 * float(np.floor(np.quantile(values, 0.995) / 10) + 1))
    _, low, high = scale
    rgb[:] = colormaps[SEQUENTIAL]((values - low) / (high - low or 1))[..., :3]
    return Colouring(rgb, scale=scale)


def speeds(clip: Clip) -> Array:
    """Return (time, sensor) the speed along each path, in mm/s."""
    from artic.kinematics.derivatives import tangential_speed

    return tangential_speed(clip.positions, clip.recording.rate)


def _phone_key(clip: Clip, phones: Sequence[str] | None) -> dict[str, str]:
    phones = [phones] if isinstance(phones, str) else phones
    heard: dict[str, float] = defaultdict(float)
    for start, end, label in clip.tier():
        heard[label] += end - start
    if not phones:
        spoken = [label for label in heard if not is_silence(label)]
        phones = sorted(sorted(spoken, key=lambda label: -heard[label])[: len(PALETTE)])
    elif not heard.keys() & set(phones) or len(phones) > len(PALETTE):
        raise InputError(
            f"Choose up to {len(PALETTE)} of the phones in {clip.title}: {name_some(heard, 60)}."
        )
    return {label: c for label, c in zip(phones, PALETTE, strict=False) if label in heard}
