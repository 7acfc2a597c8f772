"""What a file or a corpus holds."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.labels import Labels
from artic.ema_io.articulation import read_recording, read_track
from artic.ema_io.audio import read_audio_header
from artic.ema_io.contents import content_of
from artic.ema_io.label_rows import read_mlf
from artic.ema_io.session import read_session
from artic.ema_io.transcripts import read_transcript

Facts = dict[str, Any]


def info(path: PathLike, *, only: Any = None, deep: bool = False, jobs: int | None = None) -> Facts:
    """Return the facts about a recording, a corpus, a model or another file, as JSON holds them.

    Parameters
    ----------
    path
        A file or a corpus folder.
    only, jobs
        For a corpus: the utterances to look at (ids, or a file of them), and the threads.
    deep
        For a corpus: read every file in full. By default only headers are checked.

    Returns
    -------
    dict
        ``type`` says what it is. A recording has ``rate_hz``, ``n_samples`` and ``sensors``.
    """
    path = Path(path)
    if path.is_dir():
        from artic.analysis.info_corpus import describe_corpus

        return {"type": "corpus", "path": str(path)} | describe_corpus(path, only, deep, jobs)
    if only is not None:
        raise InputError(f"{path} is one file, and a list chooses among a corpus. Drop the list.")
    content = content_of(path)
    return {"type": content, "path": str(path)} | _DESCRIBERS[content](path)


def _recording(path: Path) -> Facts:
    recording = read_recording(path)
    return {
        "rate_hz": recording.rate,
        "n_samples": recording.n_samples,
        "duration_s": recording.duration,
        "start_s": recording.start,
        "axes": list(recording.axes) if recording.anatomical else ["x", "y", "z"],
        "anatomical": recording.anatomical,
        "sensors": list(recording.sensors),
        "references": list(recording.references),
        "channels": recording.describe_sensors(),
        "history": list(recording.history),
    }


def _audio(path: Path) -> Facts:
    header = read_audio_header(path)
    return {
        "rate_hz": header.rate,
        "n_samples": header.n_samples,
        "duration_s": header.duration,
        "n_channels": header.n_channels,
    }


def _labels(path: Path) -> Facts:
    from artic.ema_io.corpora.reading import read_own_labels

    labels: Labels = read_own_labels(path)
    tiers = []
    for name in labels.names:
        items = labels.tiers[name] if name in labels.tiers else labels.points[name]
        kind = "interval" if name in labels.tiers else "point"
        first = [item.label for item in items[:50] if item.label][:8]
        tiers.append({"name": name, "kind": kind, "n": len(items), "first_labels": first})
    return {"start_s": labels.start, "end_s": labels.end, "tiers": tiers}


def _master_labels(path: Path) -> Facts:
    entries = read_mlf(path).values()
    return {
        "n_entries": len(entries),
        "n_with_times": sum(entry.intervals is not None for entry in entries),
        "n_labels": sum(len(entry.labels) for entry in entries),
    }


def _track(path: Path) -> Facts:
    track = read_track(path)
    steps = np.diff(track.times)
    even = steps.size and steps.min() > 0 and np.ptp(steps) < 0.2 * steps.min()
    return {
        "rate_hz": round(1 / float(steps.mean()), 3) if even else None,
        "n_samples": len(track.times),
        "shape": list(track.values.shape),
        "channel_names": list(track.channels),
    }


def _outline(path: Path) -> Facts:
    from artic.ema_io.palate import read_outline

    points = read_outline(path).round(3)
    ranges = np.stack([points.min(axis=0), points.max(axis=0)], axis=1).tolist()
    return {"n_points": len(points), "front_mm": ranges[0], "up_mm": ranges[1]}


def _features(path: Path) -> Facts:
    from artic.ema_io.feature_files import read_features

    frames = read_features(path)
    n_frames, n_dimensions = frames.values.shape
    return {"n_frames": n_frames, "n_dimensions": n_dimensions, "step_s": frames.step}


def _feature_archive(path: Path) -> Facts:
    from artic.ema_io.kaldi_matrices import index_archive

    keys = list(index_archive(path))
    return {"n_matrices": len(keys), "first_keys": keys[:5]}


def _model(path: Path) -> Facts:
    from artic.models.summary import summarise_model

    return summarise_model(path)


def _session(path: Path) -> Facts:
    stated = asdict(read_session(path))
    return {
        key: value for key, value in stated.items() if key != "path" and value not in (None, {})
    }


_DESCRIBERS: dict[str, Callable[[Path], Facts]] = {
    "recording": _recording,
    "audio": _audio,
    "labels": _labels,
    "master labels": _master_labels,
    "transcript": lambda path: {"text": read_transcript(path)},
    "track": _track,
    "outline": _outline,
    "features": _features,
    "feature archive": _feature_archive,
    "model": _model,
    "session": _session,
}
