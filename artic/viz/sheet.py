"""One page about an utterance: the mouth from the side, above the traces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from matplotlib.axes import Axes

from artic.core.arrays import Array
from artic.viz.figures import WIDTH, new_figure
from artic.viz.midsagittal import plot_midsagittal
from artic.viz.reading import ClipOptions, ClipSource, read_clip
from artic.viz.traces import Marks, plot_traces, stack_axes, stack_height

_SIDE_HEIGHT = 3.4  # inches


def plot_sheet(
    source: ClipSource,
    *,
    colour: str | None = None,
    phones: Sequence[str] | None = None,
    time: float | None = None,
    components: Sequence[str] = ("up",),
    landmarks: Marks | None = None,
    axes: Sequence[Axes] | Array | None = None,
    **options: Unpack[ClipOptions],
) -> list[Axes]:
    """Draw `plot_midsagittal` on the first of the axes, and `plot_traces` on the rest."""
    clip = read_clip(source, **options)
    components = [components] if isinstance(components, str) else components
    if axes is None:
        heights = [_SIDE_HEIGHT, stack_height(clip, components)]
        figure = new_figure(WIDTH, sum(heights))
        above, below = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]
        axes = [above.add_subplot(), *stack_axes(below, clip, components)]
    side, *rest = axes
    plot_midsagittal(clip, colour=colour, phones=phones, time=time, ax=side)
    untitled = replace(clip, title="")
    return [side, *plot_traces(untitled, components=components, landmarks=landmarks, axes=rest)]
