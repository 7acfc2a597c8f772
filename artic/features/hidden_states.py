"""An encoder's hidden states for audio of any length and rate."""

import math
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.errors import ArticError
from artic.features.cache import make_key, open_cache
from artic.features.checkpoints import (
    RATE,
    Checkpoint,
    fetch_checkpoint,
    read_checkpoint,
    require_extra,
)

if TYPE_CHECKING:
    from artic.features.networks.base import Network

WHOLE, WINDOW, MARGIN = 25.0, 20.0, 2.0
"""Seconds: audio longer than the first is heard in windows, whose margins are only context."""

_LOADING = threading.Lock()


@dataclass(frozen=True)
class Pretrained:
    """Exactly which encoder, and how it hears.

    Attributes
    ----------
    name, revision
        A folder without a revision, or a name and a commit on Hugging Face.
    digest
        From `Checkpoint.digest`.
    hop, field
        From `Checkpoint.framing`.
    rate
        Audio is first brought down to this rate, so that all of it has one band.
    """

    name: str
    revision: str | None
    digest: str
    hop: int
    field: int
    rate: int = RATE

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""
        return self.hop / RATE


def hidden_states(encoder: Pretrained, audio: Audio, layers: Sequence[int]) -> list[Array]:
    """Return (time, width) float16 for each layer, from the cache if it has them.

    Frame ``i`` is centred on ``(i + 0.5) * encoder.step``.
    """
    cache = open_cache()
    key = make_key(f"{encoder.digest} {encoder.rate} {audio.rate}", audio.samples)
    cached = [cache.read(f"{key}-{layer}") for layer in layers]
    if len(found := [state for state in cached if state is not None]) == len(layers):
        return found
    with _LOADING:
        network = _load(encoder, max(layers), os.environ.get("ARTIC_ENCODER"))
    samples = _resample(_resample(audio.samples, audio.rate, encoder.rate), encoder.rate, RATE)
    states = _run_in_windows(network, encoder, samples.astype(np.float32, copy=False), layers)
    if not np.isfinite(states).all():
        raise ArticError(f"The encoder {encoder.name} gives NaN. Copy or download it again.")
    for layer, state in zip(layers, states, strict=True):
        cache.write(f"{key}-{layer}", state)
    return list(states)


def plan_windows(n_frames: int, step: float) -> tuple[int, Array, Array]:
    """Return the windows' length, their first frames, and the frames at which each takes over.

    >>> plan_windows(40, 1.0)
    (20, array([ 0, 10, 20]), array([ 0, 15, 25, 40]))
    """
    length = n_frames if n_frames * step <= WHOLE else round(WINDOW / step)
    n_windows = 1 + math.ceil((n_frames - length) * step / (WINDOW - 2 * MARGIN))
    starts = np.linspace(0, n_frames - length, n_windows).astype(np.int64)
    return length, starts, np.r_[0, (starts[:-1] + starts[1:] + length) // 2, n_frames]


def _run_in_windows(
    network: "Network", encoder: Pretrained, samples: Array, layers: Sequence[int]
) -> Array:
    hop, overhang = encoder.hop, encoder.field - encoder.hop
    n_frames = -(-len(samples) // hop)
    after = n_frames * hop - len(samples) + overhang - overhang // 2
    samples = np.pad(samples, (overhang // 2, after), "reflect")
    length, starts, joins = plan_windows(n_frames, encoder.step)
    pieces = []
    for first in range(0, len(starts), network.batch_size):
        chosen = starts[first : first + network.batch_size]
        batch = np.stack([samples[s * hop : (s + length) * hop + overhang] for s in chosen])
        for i, states in enumerate(network.run(batch, layers).swapaxes(0, 1), first):
            pieces.append(states[:, joins[i] - starts[i] : joins[i + 1] - starts[i]])
    return np.concatenate(pieces, axis=1)


def _resample(samples: Array, rate: int, new_rate: int) -> Array:
    if rate == new_rate:
        return samples
    from scipy.signal import resample_poly

    return resample_poly(samples, new_rate, rate, padtype="mean")


@lru_cache(maxsize=1)
def _load(encoder: Pretrained, depth: int, copy: str | None) -> "Network":
    require_extra()
    checkpoint = _find_again(encoder, copy)
    from artic.features.networks.wav2vec2 import Wav2Vec2
    from artic.features.networks.whisper import Whisper

    try:
        network = (Whisper if checkpoint.is_whisper else Wav2Vec2)(checkpoint, depth)
        network.run(np.zeros((1, encoder.field), np.float32), [depth])
    except (KeyError, RuntimeError) as error:
        raise ArticError(
            f"The encoder {checkpoint.name} does not run ({error!r}). Check that its weights and "
            "its config.json belong together."
        ) from None
    return network


def _find_again(encoder: Pretrained, copy: str | None) -> Checkpoint:
    """Return the very files that a model was trained with."""
    if encoder.revision and not copy:
        return fetch_checkpoint(encoder.name, encoder.revision)
    folder = Path(copy or encoder.name).expanduser()
    checkpoint = read_checkpoint(folder) if folder.is_dir() else None
    if checkpoint is None or checkpoint.digest() != encoder.digest:
        raise ArticError(
            f"{folder} does not hold the encoder that the model was trained with "
            f"({encoder.name}, SHA-256 {encoder.digest[:12]}). Set ARTIC_ENCODER to a folder with "
            "an unchanged copy, or train again."
        )
    return checkpoint
