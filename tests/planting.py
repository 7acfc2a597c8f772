"""Head movement and sensor faults with known sizes and times, for tests and benchmarks."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import artic
from artic import sessions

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


def write_ag501(path, recording):
    """Write a sweep as the AG501 does, with zeros for what is missing."""
    values = np.zeros((*recording.positions.shape[:2], 7), "<f4")
    x, y, z = np.moveaxis(recording.orientations, 2, 0)
    values[..., :3] = recording.positions
    values[..., 3] = np.degrees(np.arctan2(y, x))
    values[..., 4] = np.degrees(np.arctan2(z, np.hypot(x, y)))
    values[..., 5] = 3 if recording.fit_error is None else recording.fit_error
    values[recording.missing] = 0
    keys = f"NumberOfChannels={values.shape[1]}\nSamplingFrequencyHz={recording.rate:g}\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        f"AG50xDATA_V003\n00004096\n{keys}".encode().ljust(4096, b"\0") + values.tobytes()
    )


def plant_in_corpus(source, target, seed=0):
    """Copy a corpus's sweeps with one fault of each kind; return (id, sensor, start, end, kind)."""
    rng, planted = np.random.default_rng(seed), []
    for utterance in source:
        recording = utterance.read_recording()
        working = np.flatnonzero(~recording.missing.all(axis=0))
        for kind, column in zip(KINDS, rng.permutation(working), strict=False):
            recording, *span = plant_fault(recording, kind, column, rng)
            times = np.divide(span, recording.rate)
            planted.append((utterance.id, recording.sensors[column], *times, kind))
        write_ag501(target / f"{utterance.id}.pos", recording)
    return planted


def found_by_kind(planted, flags):
    """Return, for each kind, the part of the faults of which flags cover at least 90%."""
    spans = {}
    for flag in flags:
        if flag.reason != "displaced":
            spans.setdefault(flag[:2], []).append(flag[2:4])
    found = {kind: [] for kind in KINDS}
    for *key, start, end, kind in planted:
        covered = sum(max(min(b, end) - max(a, start), 0) for a, b in spans.get(tuple(key), ()))
        found[kind].append(covered >= 0.9 * (end - start))
    return {kind: float(np.mean(hits)) for kind, hits in found.items()}


def berkeley(formats, folder):
    """Lay out Berkeley's raw NDI sweeps: a nasion and two mastoids, and a head that is shaken."""
    folder.mkdir()
    for path in (formats / "ndi_wave/berkeley").glob("human_test_without*.tsv"):
        shutil.copy(path, folder)
    (folder / "session.toml").write_text(
        '[sensors]\n4 = "nose"\n9 = "ear_1"\n10 = "ear_2"\n[head]\nreference = [4, 9, 10]\n'
        '[bite_plate]\nsweep = "human_test_without_6dref_biteplate_002"\n'
        'front = 11\nback = 5\nabove = "nose"\n'
    )
    return folder


def bite_plate_error(formats, pair, work):
    """Clean Marquette's sweep, and return the largest distance from that lab's own result."""
    (raw := work / "marquette").mkdir()
    plate, before = (shutil.copy(formats / pair[key], raw) for key in ("bite_plate", "before"))
    front, up, right = pair["offset_mm"]
    (raw / "session.toml").write_text(
        f"[bite_plate]\nsweep = '{Path(plate).name}'\nabove = 1\noffset = {[front, -right, up]}\n"
        f"front = {pair['front_sensor_index'] + 1}\nback = {pair['rear_sensor_index'] + 1}\n"
    )
    cleaned = sessions.clean_corpus(raw, work / "level", cutoff=0, max_gap=0).corpus
    ours = cleaned[Path(before).stem].read_recording().positions[:, 1:, [0, 2, 1]] * [1, 1, -1]
    theirs = artic.read_recording(formats / pair["after"]).positions[:, 1:]
    apart = np.linalg.norm(ours - theirs, axis=2)
    assert np.isnan(apart).mean() < 0.05
    return np.nanmax(apart)
