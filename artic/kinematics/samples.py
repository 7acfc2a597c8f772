"""Small samples of a session, from which its statistics are taken."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from artic.core.arrays import Array
from artic.core.recording import Recording
from artic.kinematics.derivatives import length
from artic.kinematics.robust import quantiles, thin

_OVER_TIME = ("positions", "orientations", "rolls", "fit_error", "filled", "head_error")
_PIECE_SECONDS = 10.0
_PAIR_SAMPLES = 250


def take(recording: Recording, choose: Callable[[Array], Array]) -> Recording:
    """Return a copy in which ``choose`` has picked the rows of every array."""
    arrays = {name: getattr(recording, name) for name in _OVER_TIME}
    chosen: dict[str, Any] = {k: choose(v).copy() for k, v in arrays.items() if v is not None}
    return replace(recording, **chosen)


def cut_pieces(recording: Recording, n_most: int) -> list[Recording]:
    """Return up to ``n_most`` evenly spread stretches of about ten seconds or less."""
    n_pieces = max(round(recording.duration / _PIECE_SECONDS), 1)
    edges = np.linspace(0, recording.n_samples, n_pieces + 1).astype(int)
    rows = [slice(edges[index], edges[index + 1]) for index in thin(np.arange(n_pieces), n_most)]
    return [take(recording, itemgetter(part)) for part in rows]


def pool(recordings: Sequence[Recording], n_most: int = 4000) -> Recording:
    """Join evenly spaced samples of recordings with the same sensors. Their times mean nothing."""
    n_each = max(n_most // len(recordings), 1)
    arrays = {}
    for name in _OVER_TIME:
        parts = [getattr(recording, name) for recording in recordings]
        known = next((part for part in parts if part is not None), None)
        if known is not None:
            parts = [
                np.full((r.n_samples, *known.shape[1:]), np.nan) if part is None else part
                for r, part in zip(recordings, parts, strict=True)
            ]
            arrays[name] = np.concatenate([thin(part, n_each) for part in parts])
    return replace(recordings[0], **{**arrays, "filled": None})  # type: ignore[arg-type]


def pair_distances(positions: Array) -> Array:
    """Return (time, sensor, sensor) distances."""
    return length(positions[:, :, None] - positions[:, None])


def distance_quantiles(pieces: Sequence[Recording], fractions: Sequence[float]) -> Array:
    """Return (piece, fraction, sensor, sensor) quantiles of the distances between sensors."""
    return np.stack(
        [quantiles(pair_distances(thin(p.positions, _PAIR_SAMPLES)), fractions) for p in pieces]
    )
