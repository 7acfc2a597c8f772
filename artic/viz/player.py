"""The player: one HTML file that holds an utterance and needs nothing else."""

import hashlib
import io
import json
import zlib
from base64 import b64encode
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, Unpack

import numpy as np
import soundfile

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.errors import InputError
from artic.core.files import PathLike, write_text
from artic.viz import colours, shapes
from artic.viz.clips import Clip
from artic.viz.reading import ClipOptions, ClipSource, read_clip, report_clip

MAX_SECONDS = 3600
_SCRIPTS = ("clip.js", "mouth.js", "spectrogram.js", "timeline.js", "transport.js", "main.js")
_MAX_AUDIO_RATE = 24_000
_MAX_RATE = 420
_STEP = 0.02  # mm
_MISSING = -32768


def write_player(source: ClipSource, out: PathLike, **options: Unpack[ClipOptions]) -> None:
    """Write the player of one utterance. ``source`` and the options are as for `read_clip`."""
    clip = read_clip(source, **options)
    report_clip(clip)
    write_text(Path(out), player_page(clip))


def player_page(clip: Clip) -> str:
    """Return the page. Its content policy forbids the browser any request and any other script."""
    if clip.end - clip.start > MAX_SECONDS:
        raise InputError(
            f"{clip.title} lasts over {MAX_SECONDS // 60} minutes, the limit of a player. "
            "Choose a part with --start and --end."
        )
    page = files("artic.viz") / "page"
    script = "\n".join((page / name).read_text("utf-8") for name in _SCRIPTS)
    data = json.dumps(_describe(clip), separators=(",", ":"), allow_nan=False)
    return Template((page / "player.html").read_text("utf-8")).substitute(
        title=escape(clip.title or "artic player"),
        style=(page / "player.css").read_text("utf-8"),
        data=data.replace("<", r"\u003c"),
        script=script,
        digest=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _describe(clip: Clip) -> dict[str, Any]:
    recording = clip.recording
    limit = -(-recording.n_samples // int(np.ceil(recording.rate / _MAX_RATE)))
    positions, step = shapes.thin(clip.positions, limit)
    audio = clip.audio and _lighten(clip.audio)
    return {
        "start": clip.start,
        "end": clip.end,
        "firstSample": recording.start,
        "rate": recording.rate / step,
        "step": _STEP,
        "positions": _pack(positions - clip.centres),
        "sensors": [
            {"name": name, "colour": clip.colours[name], "centre": _list(centre), "range": _list(r)}
            for name, centre, r in zip(
                recording.sensors, clip.centres, clip.ranges.transpose(1, 0, 2), strict=True
            )
        ],
        "curves": [
            {**c._asdict(), "weights": _list(c.weights, 6), "colour": colours.CURVES[c.part]}
            for c in clip.curves
        ],
        "palate": None if clip.roof is None else _list(clip.roof),
        "bitePlane": bool(clip.bite_plane),
        "box": _list(clip.box),
        "flat": clip.is_flat,
        "axes": shapes.axis_titles(recording),
        "tiers": [
            {"name": name, "intervals": [(float(a), float(b), text) for a, b, text in tier]}
            for name, tier in clip.tiers.items()
        ],
        "audio": audio and {"rate": audio.rate, "flac": _flac(audio)},
        "colours": {
            name: getattr(colours, name.upper()) for name in ("ink", "muted", "faint", "bone")
        },
    }


def _list(values: Array, decimals: int = 3) -> Any:
    return values.astype(float).round(decimals).tolist()


def _pack(offsets: Array) -> str:
    """Return (sensor, axis, time) 16-bit steps, each less the one before it, deflated."""
    steps = np.nan_to_num(np.clip(offsets / _STEP, -32767, 32767).round(), nan=_MISSING)
    flat = steps.transpose(1, 2, 0).ravel().astype("<i2")
    return b64encode(zlib.compress(np.diff(flat, prepend=np.int16(0)).tobytes(), 1)).decode()


def _lighten(audio: Audio) -> Audio:
    """Return the sound at no more than 24 kHz, and loud enough to hear."""
    samples, rate = audio.samples, audio.rate
    factor = next(f for f in range(-(-rate // _MAX_AUDIO_RATE), rate + 1) if not rate % f)
    if factor > 1 and rate // factor >= 8000:
        offsets = np.arange(-16 * factor, 16 * factor + 1)
        taps = np.sinc(0.92 * offsets / factor) * np.hanning(len(offsets))
        samples = np.convolve(samples, (taps / taps.sum()).astype(np.float32))
        samples, rate = samples[16 * factor : -16 * factor : factor], rate // factor
    return Audio(samples * min(0.9 / (np.abs(samples).max() or 1), 30), rate)


def _flac(audio: Audio) -> str:
    buffer = io.BytesIO()
    soundfile.write(buffer, audio.samples, audio.rate, "PCM_16", format="FLAC")
    return b64encode(buffer.getvalue()).decode()
