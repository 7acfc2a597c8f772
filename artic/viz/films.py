"""The 3D scene as a picture, an animated GIF, or an MP4 film with its sound."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from PIL import Image

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.errors import ArticError, InputError, check_range
from artic.core.files import PathLike, atomic
from artic.core.workers import progress
from artic.viz.clips import Clip
from artic.viz.reading import ClipOptions, ClipSource, read_clip, report_clip
from artic.viz.scene import Scene
from artic.viz.signature import SIGNATURE, signed_for_pillow

FRAME_RATE = 25
MAX_SECONDS = {".gif": 60, ".mp4": 3600}
"""Of the finished film. A GIF's frames are all held in memory."""
_SOUND_RATE = 48_000
_SIZES = {"": (1200, 800), ".gif": (750, 500), ".mp4": (1080, 720)}


def plot_scene(
    source: ClipSource,
    out: PathLike | None = None,
    *,
    view: str | None = None,
    colour: str | None = None,
    phones: Sequence[str] | None = None,
    orientations: bool = False,
    size: tuple[int, int] | None = None,
    time: float | None = None,
    speed: float = 1.0,
    **options: Unpack[ClipOptions],
) -> None:
    """Draw the 3D scene in a window, or write it as a picture or a film.

    Parameters
    ----------
    source, **options
        As for `read_clip`.
    out
        A picture such as ``.png``, or a ``.gif`` or ``.mp4`` film. Without it, a window opens.
    view, colour, phones, orientations, size
        As for `Scene`.
    time
        The moment that a picture shows. By default the one with the most typical pose.
    speed
        Of a film, from 0.05 to 4. The sound keeps its pitch.
    """
    check_range("speed", speed, 0.05, 4)
    suffix = "" if out is None else Path(out).suffix.casefold()
    is_film = suffix in MAX_SECONDS
    if time is not None if is_film else speed != 1:
        raise InputError("--speed is for a .gif or .mp4 film, and --time for any other picture.")
    if suffix == ".mp4" and not find_spec("av"):
        raise ArticError("MP4 films need PyAV. Run `pip install av`, or write a .gif or .html.")
    clip = read_clip(source, **options)
    report_clip(clip)
    times = frame_times(clip, speed, suffix) if is_film else np.empty(0)
    with Scene(
        clip, view=view, colour=colour, phones=phones, orientations=orientations, time=time,
        size=size or _SIZES.get(suffix, (1800, 1200)), moving=is_film or out is None,
        window=out is None,
    ) as scene:  # fmt: skip
        if out is None:
            scene.show()
        elif suffix == ".gif":
            write_gif(Path(out), scene, times)
        elif suffix == ".mp4":
            write_mp4(Path(out), scene, times, speed)
        else:
            write_still(Path(out), scene)


def write_still(path: Path, scene: Scene) -> None:
    """Write the scene as it stands, at 300 dots an inch."""
    with atomic(path) as temporary:
        Image.fromarray(scene.render()).save(
            temporary, dpi=(300, 300), quality=95, **signed_for_pillow()
        )


def frame_times(clip: Clip, speed: float, suffix: str) -> Array:
    """Return the moment that each frame of a film shows."""
    seconds = (clip.end - clip.start) / speed
    if seconds > MAX_SECONDS[suffix]:
        raise InputError(
            f"That {suffix} file would last {seconds:.0f} s; the limit is {MAX_SECONDS[suffix]} s. "
            "Choose a part with --start and --end, or write the .html player."
        )
    return clip.start + np.arange(math.ceil(seconds * FRAME_RATE - 1e-6)) * speed / FRAME_RATE


def write_gif(path: Path, scene: Scene, times: Array) -> None:
    """Write a GIF that loops."""
    # One palette for all frames keeps the still parts still, which also makes the file small.
    samples = list(_frames(scene, times[:: math.ceil(len(times) / 4)]))
    palette = Image.fromarray(np.vstack(samples)).quantize(255, Image.Quantize.FASTOCTREE)
    colours = np.reshape(palette.getpalette() or [], (-1, 3))
    colours[colours.sum(axis=1).argmax()] = 255
    palette.putpalette(colours.ravel().tolist())
    frames = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in _frames(scene, times)
    )
    with atomic(path) as temporary:
        next(frames).save(
            temporary,
            save_all=True,
            append_images=frames,
            duration=1000 // FRAME_RATE,
            loop=0,
            comment=SIGNATURE,
        )


def write_mp4(path: Path, scene: Scene, times: Array, speed: float) -> None:
    """Write H.264 video with AAC sound. Slowed sound keeps its pitch."""
    import av

    width, height = (pixels // 2 * 2 for pixels in scene.plotter.window_size)
    audio = scene.clip.audio
    with (
        atomic(path) as temporary,
        av.open(str(temporary), "w", options={"movflags": "+faststart"}) as film,
    ):
        film.metadata["comment"] = SIGNATURE
        video = film.add_stream("libx264", FRAME_RATE, {"crf": "20", "preset": "veryfast"})
        codec = video.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        if audio:
            sound = film.add_stream("aac", _SOUND_RATE, layout="mono")
            film.mux(sound.encode(_sound_frame(audio, speed)))
            film.mux(sound.encode())
        for pixels in _frames(scene, times):
            frame = av.VideoFrame.from_ndarray(
                np.ascontiguousarray(pixels[:height, :width]), "rgb24"
            )
            film.mux(video.encode(frame))
        film.mux(video.encode())


def stretch(audio: Audio, speed: float) -> Array:
    """Return the samples at another speed and the same pitch, by overlap-add of similar pieces.

    Each piece comes from within 8 ms of its due place, so sound and picture stay together.
    """
    if speed == 1:
        return audio.samples
    hop, slack = round(0.015 * audio.rate), round(0.008 * audio.rate)
    n_samples = round(len(audio.samples) / speed)
    source = np.pad(audio.samples, (hop + slack, 8 * hop))
    window = np.hanning(2 * hop + 1)[:-1]
    result = np.zeros(n_samples + 3 * hop, np.float32)
    natural = slack
    for at in range(0, n_samples + hop, hop):
        due = round(at * speed)
        candidates = source[due : due + 2 * (hop + slack)]
        best = due + int(np.correlate(candidates, window * source[natural:][: 2 * hop]).argmax())
        result[at : at + 2 * hop] += window * source[best : best + 2 * hop]
        natural = best + hop
    return result[hop : hop + n_samples]


def _sound_frame(audio: Audio, speed: float) -> Any:
    import av

    samples = np.array(stretch(audio, speed)[None], np.float32)
    frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
    frame.sample_rate, frame.time_base, frame.pts = audio.rate, Fraction(1, audio.rate), 0
    return frame


def _frames(scene: Scene, times: Array) -> Iterator[Array]:
    for time in progress(times.tolist(), "Rendering"):
        scene.move_to(time)
        yield scene.render()
