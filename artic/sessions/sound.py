"""Faults of the audio that goes with the sweeps."""

from collections.abc import Mapping

import numpy as np

from artic.core.audio import Audio
from artic.ema_io.clocks import MAX_AUDIO_EXTRA, MAX_SWEEP_EXTRA
from artic.kinematics.gaps import runs
from artic.sessions.flags import AUDIO, Flag

_SILENT = 3 / 32768
_FULL_SCALE = 0.999
_AUDIBLE = 0.05  # of full scale; quieter files have flat tops from rounding alone
_FLAT_SECONDS = 2e-4
_JOIN = 0.1
_SAME_LENGTH = 0.05
_MIN_SWEEPS = 4


def flag_sound(utterance_id: str, audio: Audio) -> list[Flag]:
    """Flag silence, and flat tops at full scale or, in audio turned down later, at the peak."""
    low, high = float(audio.samples.min()), float(audio.samples.max())
    if high - low <= _SILENT:
        return [Flag(utterance_id, AUDIO, 0.0, audio.duration, "silent_audio")]
    if (peak := max(high, -low)) < _AUDIBLE:
        return []
    level = _FULL_SCALE if peak >= _FULL_SCALE else peak - 1.01 / 32768
    at_peak = (audio.samples >= level) | (audio.samples <= -level)
    n_flat = 2 if peak >= _FULL_SCALE else max(round(_FLAT_SECONDS * audio.rate), 3)
    if np.count_nonzero(at_peak) < n_flat:
        return []
    _, starts, stops = runs(at_peak[:, None])
    starts, stops = (edges[stops - starts >= n_flat] / audio.rate for edges in (starts, stops))
    if len(starts) < (1 if peak >= _FULL_SCALE else 3):
        return []
    apart = starts[1:] - stops[:-1] > _JOIN
    joined = zip(starts[np.r_[True, apart]], stops[np.r_[apart, True]], strict=True)
    return [Flag(utterance_id, AUDIO, float(a), float(b), "clipped_audio") for a, b in joined]


def flag_lengths(ends: Mapping[str, tuple[float, float]]) -> list[Flag]:
    """Flag where the ends of the sweep and of its audio lie further apart than is usual here."""
    extras = np.array([audio - sweep for sweep, audio in ends.values()])
    odd = (extras > MAX_AUDIO_EXTRA) | (extras < -MAX_SWEEP_EXTRA)
    if len(extras) >= _MIN_SWEEPS:
        away = np.abs(extras - np.median(extras))
        odd |= (away > _SAME_LENGTH + 8 * np.median(away)) & (np.abs(extras) > _SAME_LENGTH)
    return [
        Flag(name, AUDIO, min(pair), max(pair), "length_mismatch")
        for (name, pair), is_odd in zip(ends.items(), odd, strict=True)
        if is_odd
    ]
