"""Movement over time, under the spectrogram and the labels."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator
from numpy.lib.stride_tricks import sliding_window_view

from artic.core.arrays import Array
from artic.core.audio import Audio
from artic.core.errors import InputError, check_choice
from artic.core.labels import Tier, is_silence
from artic.core.recording import ANATOMICAL
from artic.viz import shapes
from artic.viz.clips import Clip
from artic.viz.colouring import speeds
from artic.viz.colours import FAINT, INK, MUTED
from artic.viz.figures import (
    WIDTH,
    given_axes,
    house_style,
    new_figure,
    one_axes,
    write_title,
    writing,
)
from artic.viz.reading import ClipOptions, ClipSource, find_sensors, read_clip

if TYPE_CHECKING:
    from artic.kinematics.landmarks import Gesture, Landmarks

Marks = Mapping[str, Iterable["Gesture | Landmarks | str"]]

_HEIGHTS = {"spectrogram": 1.1, "tier": 0.22, "trace": 0.55}  # inches
_MAX_SAMPLES = 100_000
_MAX_COLUMNS = 2400
_MAX_BOUNDARIES = 200
_TOP_FREQUENCY = 8000
_DYNAMIC_RANGE = 55  # dB


def plot_traces(
    source: ClipSource,
    *,
    components: Sequence[str] = ("up",),
    landmarks: Marks | None = None,
    axes: Sequence[Axes] | Array | None = None,
    **options: Unpack[ClipOptions],
) -> list[Axes]:
    """Draw the spectrogram, the labels and each sensor's movement on one time axis.

    Parameters
    ----------
    source, **options
        As for `read_clip`.
    components
        A row for each of "front", "left", "up" and "speed", for each sensor. Rows of one unit
        have the same scale.
    landmarks
        For each sensor, gestures, their `Landmarks`, or the labels at which to find gestures:
        ``{"tongue_tip": ["t", "d"]}``.
    axes
        One for the spectrogram if there is audio, one for each tier, and one for each row.
    """
    clip = read_clip(source, **options)
    components = [components] if isinstance(components, str) else components
    rows = [(sensor, c) for sensor in clip.recording.sensors for c in components]
    if axes is None:
        axes = stack_axes(new_figure(WIDTH, stack_height(clip, components)), clip, components)
    names = ["the spectrogram"] * bool(clip.audio) + [*clip.tiers, *map(" ".join, rows)]
    panels = [house_style(ax) for ax in given_axes(axes, names)]
    free = iter(panels)
    if clip.audio:
        draw_spectrogram(next(free), clip.audio, (clip.start, clip.end))
    for name, tier in clip.tiers.items():
        draw_tier(next(free), tier, name, (clip.start, clip.end))
    marks = _gather_marks(clip, landmarks or {})
    signals = {component: signal_of(clip, component) for component in components}
    limits = {component: _limits(clip, values) for component, values in signals.items()}
    for (sensor, component), ax in zip(rows, free, strict=True):
        index = clip.recording.sensors.index(sensor)
        values = signals[component][:, index]
        _draw_trace(ax, clip, values, clip.colours[sensor])
        if component == "speed":
            ax.set_ylim(0, 1.08 * limits[component][1].max() or 1)
        else:
            span = max(np.ptp(limits[c], axis=0).max() for c in components if c != "speed")
            ax.set_ylim(
                *limits[component][:, index].mean() + max(span, 1) * np.array([-0.56, 0.56])
            )
        _name_row(ax, f"{sensor}\n{signal_title(clip, component)}")
        for times in marks.get(sensor, ()):
            _draw_landmarks(ax, times, clip.recording.times, values, clip.colours[sensor])
    share_time(panels, (clip.start, clip.end))
    write_title(panels[0], clip.title)
    return panels


def plot_spectrogram(
    source: ClipSource, *, ax: Axes | None = None, **options: Unpack[ClipOptions]
) -> Axes:
    """Draw a wide-band spectrogram up to 8 kHz: pre-emphasis, an 8 ms Hann window and 55 dB."""
    clip = read_clip(source, **options)
    if not clip.audio:
        raise InputError(f"{clip.title} has no audio. Name a sound file, or put one beside it.")
    ax = one_axes(ax, WIDTH, 2)
    draw_spectrogram(ax, clip.audio, (clip.start, clip.end))
    share_time([ax], (clip.start, clip.end))
    write_title(ax, clip.title)
    return ax


def share_time(panels: Sequence[Axes], span: tuple[float, float]) -> None:
    """Give panels one time axis, which only the last shows."""
    for ax in panels:
        ax.set_xlim(span)
        ax.tick_params(labelbottom=ax is panels[-1], bottom=ax is panels[-1])
    panels[-1].set_xlabel("time (s)", **writing())


def draw_spectrogram(ax: Axes, audio: Audio, span: tuple[float, float]) -> None:
    """Draw the spectrogram of a sound that fills this span of time."""
    rate = audio.rate
    width = round(0.008 * rate)
    n_columns = int(np.clip(audio.duration * 1000, 1, _MAX_COLUMNS))
    centres = ((np.arange(n_columns) + 0.5) * len(audio.samples) / n_columns).astype(int)
    padded = np.pad(audio.samples, (width // 2 + 1, width))
    pieces = sliding_window_view(padded, width + 1)[centres]
    spectra = np.fft.rfft((pieces[:, 1:] - 0.95 * pieces[:, :-1]) * np.hanning(width), 4 * width)
    step = rate / (4 * width)
    levels = 20 * np.log10(np.abs(spectra[:, : int(_TOP_FREQUENCY / step) + 1]).T + 1e-9)
    top = max(float(np.quantile(levels, 0.999)), -100)
    extent = (*span, -step / 2000, (len(levels) - 0.5) * step / 1000)
    ax.imshow(levels, "Greys", aspect="auto", origin="lower", extent=extent,
              vmin=top - _DYNAMIC_RANGE, vmax=top)  # fmt: skip
    ax.set_ylim(0, min(_TOP_FREQUENCY, rate / 2) / 1000)
    _name_row(ax, "frequency\n(kHz)")


def stack_height(clip: Clip, components: Sequence[str]) -> float:
    """Return the inches that `plot_traces` needs."""
    return sum(_row_heights(clip, components)) + 0.9


def stack_axes(figure: Figure | SubFigure, clip: Clip, components: Sequence[str]) -> list[Axes]:
    """Fill a figure with the axes that `plot_traces` needs."""
    heights = _row_heights(clip, components)
    grid = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)
    return list(grid.ravel())


def signal_of(clip: Clip, component: str) -> Array:
    """Return (time, sensor) one component of the movement."""
    check_choice("component", component, (*clip.recording.axes, "speed"))
    if component == "speed":
        return speeds(clip)
    return clip.recording.positions[:, :, clip.recording.axes.index(component)]


def signal_title(clip: Clip, component: str) -> str:
    """Return a component's name and unit."""
    titles = dict(zip(ANATOMICAL, shapes.axis_titles(clip.recording), strict=True))
    return f"{titles[component]} (mm)" if component in titles else "speed (mm/s)"


def draw_tier(ax: Axes, tier: Tier, name: str, span: tuple[float, float]) -> None:
    """Draw labels between their boundaries. One that has no room is left unwritten."""
    edges = sorted({time for interval in tier for time in interval[:2]})
    ax.vlines(edges, 0, 1, colors=MUTED, linewidths=0.5 if len(edges) < _MAX_BOUNDARIES else 0.1)
    points_a_second = ax.bbox.width * 72 / ax.figure.dpi / (span[1] - span[0])
    for (start, end, label), after in zip_longest(tier, tier[1:]):
        is_point = start == end  # Its label stands to its right, up to the next point.
        start = max(start, span[0])
        end = min((after.start if after else np.inf) if is_point else end, span[1])
        size = min(8, (end - start) * points_a_second / (0.68 * (len(label) + is_point) or 1))
        if label and size >= 4:
            x, text = (start, f" {label}") if is_point else ((start + end) / 2, label)
            ax.text(x, 0.48, text, ha="left" if is_point else "center", va="center",
                    color=MUTED if is_silence(label) else INK, in_layout=False,
                    **writing(size))  # fmt: skip
    _name_row(ax, name)
    ax.set(ylim=(0, 1), yticks=[])
    ax.spines[:].set_visible(False)


def _row_heights(clip: Clip, components: Sequence[str]) -> list[float]:
    counts = (bool(clip.audio), len(clip.tiers), len(clip.recording.sensors) * len(components))
    return np.repeat(list(_HEIGHTS.values()), counts).tolist()


def _limits(clip: Clip, values: Array) -> Array:
    """Return (2, sensor) the lowest and highest value, but for wild samples and their speeds."""
    wild = clip.strays | np.roll(clip.strays, 1, 0) | np.roll(clip.strays, -1, 0)
    tame = np.ma.masked_where(wild | np.isnan(values), values)
    return np.array([tame.min(axis=0).filled(0), tame.max(axis=0).filled(0)])


def _name_row(ax: Axes, name: str) -> None:
    ax.set_ylabel(name, rotation=0, ha="right", va="center", **writing())
    ax.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 4, 5]))
    ax.yaxis.set_label_coords(-0.075, 0.5)


def _draw_trace(ax: Axes, clip: Clip, values: Array, colour: str) -> None:
    if clip.tiers and len(tier := clip.tier()) < _MAX_BOUNDARIES:
        edges = sorted({time for interval in tier for time in interval[:2]})
        ax.vlines(edges, 0, 1, colors=FAINT, linewidths=0.4, transform=ax.get_xaxis_transform())
    values, step = shapes.thin(values, _MAX_SAMPLES)
    width = 1.0 if clip.end - clip.start < 20 else 0.4
    ax.plot(clip.recording.times[::step], values, color=colour, linewidth=width)


def _gather_marks(clip: Clip, landmarks: Marks) -> dict[str, list[Any]]:
    marks: dict[str, list[Any]] = {}
    for given, items in landmarks.items():
        sensor = find_sensors(clip.recording, [given])[0]
        items = [items] if isinstance(items, str) else list(items)
        found = [getattr(item, "landmarks", item) for item in items if not isinstance(item, str)]
        if labels := [item for item in items if isinstance(item, str)]:
            from artic.viz.gestures import find_landmarks

            found += find_landmarks(clip, sensor, labels)
        marks.setdefault(sensor, []).extend(found)
    return marks


def _draw_landmarks(ax: Axes, marks: "Landmarks", times: Array, values: Array, colour: str) -> None:
    """Shade the gesture and, darker, its plateau; ring the speed peaks; dot the constriction."""
    for start, end in [(marks.gons, marks.goffs), (marks.nons, marks.noffs)]:
        ax.axvspan(start, end, color=colour, alpha=0.16, linewidth=0)
    for at, face in [([marks.pvel, marks.pvel2], "white"), ([marks.maxc], INK)]:
        ax.plot(at, np.interp(at, times, values), "o", ms=2.8, mfc=face, mec=INK, mew=0.6)
