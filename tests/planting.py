"""Head movement and sensor faults with known sizes and times, for tests and benchmarks."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

KINDS = ("spike", "frozen", "dropout", "noise")


def move_head(recording, degrees=10.0, mm=10.0, phase=0.0):
    """Nod, turn and shift the whole head."""
    angle = 2 * np.pi * recording.times[:, None] * [0.5, 0.8, 0.3] + phase
    turn = Rotation.from_rotvec(np.sin(angle) * degrees * [0.4, 0.8, 0.45], degrees=True)
    shift = np.sin(1.3 * angle + 1) * mm * [0.7, 0.4, 0.6]

    def turned(vectors):
        return vectors if vectors is None else np.einsum("tij,tsj->tsi", turn.as_matrix(), vectors)

    return replace(
        recording,
        positions=(turned(recording.positions) + shift[:, None]).astype(np.float32),
        orientations=turned(recording.orientations),
        rolls=turned(recording.rolls),
    )


def plant_fault(recording, kind, column, rng):
    """Return the recording with one fault, and the fault's first sample and stop."""
    positions = recording.positions.copy()
    n = rng.integers(1, 4) if kind == "spike" else round(rng.uniform(0.06, 0.3) * recording.rate)
    start = rng.integers(1, recording.n_samples - n)
    part = positions[start : start + n, column]
    if kind == "spike":
        direction = rng.normal(size=part.shape[1])
        part += 6 * direction / np.linalg.norm(direction)
    elif kind == "noise":
        part += rng.normal(0, 1.5, part.shape)
    else:
        part[:] = part[0].copy() if kind == "frozen" else np.nan
    return replace(recording, positions=positions), int(start), int(start + n)
