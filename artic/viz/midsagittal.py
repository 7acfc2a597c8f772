"""The mouth from the side, facing right."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from artic.core.arrays import Array
from artic.core.errors import check_range
from artic.viz import shapes
from artic.viz.clips import Clip
from artic.viz.colouring import Colouring, colour_paths
from artic.viz.colours import BONE, FLESH, INK, MUTED, SEQUENTIAL
from artic.viz.figures import WIDTH, add_legend, one_axes, write_title, writing
from artic.viz.naming import place_names
from artic.viz.reading import ClipOptions, ClipSource, read_clip, report_clip

SIDE = [0, 2]
_MAX_SEGMENTS = 15_000
_POINTER = {"arrowstyle": "-", "color": INK, "linewidth": 0.4, "shrinkA": 0}
_HALO = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}


def plot_midsagittal(
    source: ClipSource,
    *,
    colour: str | None = None,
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
    colour: str | None = None,
    phones: Sequence[str] | None = None,
    time: float | None = None,
) -> Axes:
    """Draw the paths, the sensors and the tongue on axes from `side_axes`."""
    colouring = colour_paths(clip, colour, phones)
    by_sensor = not (colouring.key or colouring.scale)
    report_clip(clip)
    if time is not None:
        check_range("time", time, clip.start, clip.end)
    pose = clip.centres if time is None else clip.pose(time)
    positions, step = shapes.thin(clip.positions[:, :, SIDE], _MAX_SEGMENTS)
    width = 0.7 if clip.end - clip.start < 20 else 0.25
    for index, sensor in enumerate(clip.recording.sensors):
        path = positions[:, index]
        if by_sensor:
            ax.plot(*path.T, color=clip.colours[sensor], linewidth=width, alpha=0.8, label=sensor)
        else:
            segments = np.stack([path[:-1], path[1:]], axis=1)
            rgb = colouring.rgb[::step][:-1, index]
            lines = LineCollection(
                list(segments), colors=rgb, linewidths=1.4 * width, capstyle="round"
            )
            ax.add_collection(lines, autolim=False)
    draw_tongue(ax, clip.curves, pose[:, SIDE], FLESH, 2.2)
    faces = [clip.colours[s] if by_sensor else INK for s in clip.recording.sensors]
    ax.scatter(pose[:, 0], pose[:, 2], s=22, c=faces, edgecolors="white", linewidths=0.7, zorder=4)
    extents = clip.ranges[:, :, SIDE].transpose(1, 0, 2)
    anchors = np.where(np.isnan(pose), clip.centres, pose)[:, SIDE]
    name_clouds(ax, dict(zip(clip.recording.sensors, extents, strict=True)), anchors, clip.palate)
    _explain(ax, colouring)
    return ax


def side_axes(ax: Axes | None, clip: Clip, box: Array) -> Axes:
    """Return equal axes around a (2, 2) box, with a clip's title, palate and bite plane."""
    box = box + np.array([[-4, -3], [4, 2]])
    width, height = np.ptp(box, axis=0)
    ax = one_axes(ax, WIDTH, min(0.8 * WIDTH * height / width + 0.8, WIDTH))
    front, _, up = shapes.axis_titles(clip.recording)
    ax.set(xlim=box[:, 0], ylim=box[:, 1], aspect="equal")
    ax.set_xlabel(f"{front} (mm) →", **writing())
    ax.set_ylabel(f"{up} (mm) →", **writing())
    write_title(ax, clip.title)
    draw_palate(ax, clip.palate)
    if clip.bite_plane:
        ax.axhline(0, color=MUTED, linewidth=0.6, linestyle=(0, (5, 3)), zorder=1)
        ax.annotate("bite plane", (box[0, 0], 0), (3, 2), textcoords="offset points", color=MUTED,
                    **writing())  # fmt: skip
    return ax


def draw_palate(ax: Axes, palate: Array | None) -> None:
    """Draw and name a (point, 2) palate, if there is one."""
    if palate is not None:
        ax.plot(*palate.T, color=BONE, linewidth=2, solid_capstyle="round", label="palate")
        ax.annotate("palate", tuple(palate[palate[:, 1].argmax()]), (0, 4), color=MUTED,
                    textcoords="offset points", ha="center", **writing())  # fmt: skip


def draw_tongue(
    ax: Axes, curves: Sequence[shapes.Curve], pose: Array, colour: ColorType, width: float
) -> None:
    """Draw the tongue through (sensor, 2) positions, if the curves include one."""
    for curve in curves:
        if curve.part == "tongue":
            ax.plot(*curve.through(pose).T, color=colour, linewidth=width, zorder=3)


def name_clouds(
    ax: Axes, extents: Mapping[str, Array], anchors: Array, palate: Array | None
) -> None:
    """Write each name beside its (2, 2) extent, with a line to its anchor if that is needed."""
    frame = np.transpose([ax.get_xlim(), ax.get_ylim()])
    pixels = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size)
    em = 8 * ax.figure.dpi / 72 * (np.ptp(frame, axis=0) / pixels).max()
    if palate is not None:  # Its name stands above its highest point.
        word = palate[palate[:, 1].argmax()] + em * np.array([[-1.2, 1.2], [0, 1.2], [1.2, 1.2]])
        palate = np.vstack([palate, word])
    for name, place in zip(extents, place_names(extents, anchors, frame, em, palate), strict=True):
        is_alone = place.pointer is None
        target = place.middle if place.pointer is None else place.pointer[1]
        ax.annotate(name, tuple(target), tuple(place.middle), ha="center", va="center", color=INK,
                    bbox=_HALO, arrowprops=None if is_alone else _POINTER, zorder=5,
                    **writing())  # fmt: skip


def _explain(ax: Axes, colouring: Colouring) -> None:
    if colouring.key:
        handles = [Line2D([], [], color=colour) for colour in colouring.key.values()]
        add_legend(ax, handles, list(colouring.key))
    if colouring.scale:
        title, low, high = colouring.scale
        scale = ScalarMappable(Normalize(low, high), SEQUENTIAL)
        bar = ax.figure.colorbar(scale, cax=ax.inset_axes((1.02, 0.1, 0.02, 0.8)))
        bar.set_label(title, **writing())
        bar.ax.tick_params(labelsize=8)
