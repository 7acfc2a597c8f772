"""The mouth from the side, facing right."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from artic.core.arrays import Array
from artic.core.errors import check_range
from artic.viz import shapes
from artic.viz.clips import Clip
from artic.viz.colouring import Colouring, colour_paths
from artic.viz.colours import BONE, FLESH, INK, MUTED, SEQUENTIAL
from artic.viz.figures import TEXT, WIDTH, add_legend, one_axes, write_title
from artic.viz.reading import ClipOptions, ClipSource, read_clip

SIDE = [0, 2]
_MAX_SEGMENTS = 15_000
_HALO = [withStroke(linewidth=2, foreground="white")]


def plot_midsagittal(
    source: ClipSource,
    *,
    colour: str = "sensor",
    phones: Sequence[str] | None = None,
    time: float | None = None,
    ax: Axes | None = None,
    **options: Unpack[ClipOptions],
) -> Axes:
    """Draw the sensors' paths from the side, with the palate and the tongue.

    Parameters
    ----------
    source, **options
        As for `read_clip`.
    colour, phones
        Colour the paths by "sensor", "time", "speed" or "phone", and then which phones.
    time
        When to draw the sensors and the tongue. By default they are at their median positions.
    ax
        Where to draw.
    """
    clip = read_clip(source, **options)
    return draw_paths(side_axes(ax, clip, clip.box[:, SIDE]), clip, colour, phones, time)


def draw_paths(
    ax: Axes,
    clip: Clip,
    colour: str = "sensor",
    phones: Sequence[str] | None = None,
    time: float | None = None,
) -> Axes:
    """Draw the paths, the sensors and the tongue on axes from `side_axes`."""
    colouring = colour_paths(clip, colour, phones)
    if time is not None:
        check_range("time", time, clip.start, clip.end)
    pose = clip.centres if time is None else clip.pose(time)
    positions, step = shapes.thin(clip.positions[:, :, SIDE], _MAX_SEGMENTS)
    width = 0.7 if clip.end - clip.start < 20 else 0.25
    for index, sensor in enumerate(clip.recording.sensors):
        path = positions[:, index]
        if colour == "sensor":
            ax.plot(*path.T, color=clip.colours[sensor], linewidth=width, label=sensor)
        else:
            segments = np.stack([path[:-1], path[1:]], axis=1)
            rgb = colouring.rgb[::step][:-1, index]
            lines = LineCollection(
                list(segments), colors=rgb, linewidths=1.4 * width, capstyle="round"
            )
            ax.add_collection(lines, autolim=False)
    draw_tongue(ax, clip.curves, pose[:, SIDE], FLESH, 2.2)
    faces = [clip.colours[s] if colour == "sensor" else INK for s in clip.recording.sensors]
    ax.scatter(pose[:, 0], pose[:, 2], s=22, c=faces, edgecolors="white", linewidths=0.7, zorder=4)
    extents = clip.ranges[:, :, SIDE].transpose(1, 0, 2)
    name_clouds(ax, dict(zip(clip.recording.sensors, extents, strict=True)))
    _explain(ax, colouring)
    return ax


def side_axes(ax: Axes | None, clip: Clip, box: Array) -> Axes:
    """Return equal axes around a (2, 2) box, with a clip's title, palate and bite plane."""
    box = box + np.array([[-4, -3], [4, 2]])
    width, height = np.ptp(box, axis=0)
    ax = one_axes(ax, WIDTH, min(0.8 * WIDTH * height / width + 0.8, WIDTH))
    front, _, up = shapes.axis_titles(clip.recording)
    ax.set(xlim=box[:, 0], ylim=box[:, 1], aspect="equal")
    ax.set_xlabel(f"{front} (mm) →", **TEXT)
    ax.set_ylabel(f"{up} (mm) →", **TEXT)
    write_title(ax, clip.title)
    if clip.palate is not None:
        ax.plot(*clip.palate.T, color=BONE, linewidth=2, solid_capstyle="round", label="palate")
        ax.annotate("palate", tuple(clip.palate[clip.palate[:, 1].argmax()]), (0, 4), color=MUTED,
                    textcoords="offset points", ha="center", **TEXT)  # fmt: skip
    if clip.bite_plane:
        ax.axhline(0, color=MUTED, linewidth=0.6, linestyle=(0, (5, 3)), zorder=1)
        ax.annotate("bite plane", (box[0, 0], 0), (3, 2), textcoords="offset points", color=MUTED,
                    **TEXT)  # fmt: skip
    return ax


def draw_tongue(
    ax: Axes, curves: Sequence[shapes.Curve], pose: Array, colour: str, width: float
) -> None:
    """Draw the tongue through (sensor, 2) positions, if the curves include one."""
    for curve in curves:
        if curve.part == "tongue":
            ax.plot(*curve.through(pose).T, color=colour, linewidth=width, zorder=3)


def name_clouds(ax: Axes, extents: Mapping[str, Array]) -> None:
    """Write each name under or over its (2, 2) extent, where it hides least."""
    size = np.array([np.ptp(ax.get_xlim()), np.ptp(ax.get_ylim())])
    mm_a_point = (size / ax.get_position(original=True).size / ax.figure.bbox.size).max()
    mm_a_point *= ax.figure.dpi / 72
    taken: list[Array] = []

    def hidden(box: Array, others: Sequence[Array]) -> float:
        shared = (np.minimum(box[1], o[1]) - np.maximum(box[0], o[0]) for o in others)
        return float(sum(np.maximum(sides, 0).prod() for sides in shared))

    for name, (low, high) in extents.items():
        half = np.array([2.3 * len(name) + 1, 5.5]) * mm_a_point
        middle, reach = (low + high) / 2, (high - low) / 2 + half
        places = [middle + reach * way for way in [(0, -1), (0, 1), (-1, 0), (1, 0)]]
        places += [places[0] - [0, 2 * half[1]], places[1] + [0, 2 * half[1]]]
        inside = np.transpose([ax.get_xlim(), ax.get_ylim()]) + np.array([half, -half])
        boxes = [np.clip(place, *inside) + np.array([-half, half]) for place in places]
        costs = [9 * hidden(box, taken) + hidden(box, list(extents.values())) for box in boxes]
        taken.append(boxes[int(np.argmin(costs + 0.1 * half.prod() * np.arange(len(boxes))))])
        ax.annotate(name, tuple(taken[-1].mean(axis=0)), ha="center", va="center", color=INK,
                    path_effects=_HALO, zorder=5, **TEXT)  # fmt: skip


def _explain(ax: Axes, colouring: Colouring) -> None:
    if colouring.key:
        handles = [Line2D([], [], color=colour) for colour in colouring.key.values()]
        add_legend(ax, handles, list(colouring.key))
    if colouring.scale:
        title, low, high = colouring.scale
        scale = ScalarMappable(Normalize(low, high), SEQUENTIAL)
        bar = ax.figure.colorbar(scale, cax=ax.inset_axes((1.02, 0.1, 0.02, 0.8)))
        bar.set_label(title, **TEXT)
        bar.ax.tick_params(labelsize=8)
