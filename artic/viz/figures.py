"""What the flat figures share: new axes, the house style, and saving."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from artic.core.errors import InputError
from artic.core.files import atomic
from artic.viz.fonts import installed_fallbacks
from artic.viz.graphics import NO_DISPLAY, NoGraphicsError
from artic.viz.signature import SIGNATURE, signed_for_pillow

WIDTH = 7.0
"""Of a figure across a journal's page, in inches."""


def writing(size: float = 8) -> dict[str, Any]:
    """Return the style of all writing. In users' text a $ is only a $, and any script shows."""
    families = [*matplotlib.rcParams["font.family"], *installed_fallbacks()]
    return {"fontsize": size, "parse_math": False, "fontfamily": families}


def new_figure(width: float, height: float) -> Figure:
    """Return a figure that pyplot knows, so that a notebook shows it."""
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def one_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return the given axes, or new ones, in the house style."""
    return house_style(ax or new_figure(width, height).add_subplot())


def house_style(ax: Axes) -> Axes:
    """Give axes an open frame and small numbers."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=8)
    return ax


def given_axes(axes: Any, names: Sequence[str]) -> list[Axes]:
    """Return the user's axes as a list, if there is one for each named panel."""
    axes = list(np.ravel(axes))
    if len(axes) != len(names):
        raise InputError(f"Give {len(names)} axes, for {', '.join(names)}; got {len(axes)}.")
    return axes


def write_title(ax: Axes, title: str) -> None:
    """Write a title above the axes' left edge."""
    ax.set_title(title, loc="left", **writing(9))


def add_legend(ax: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    """Put a legend to the right of the axes."""
    legend = ax.legend(
        handles, [" "] * len(names), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **writing())  # matplotlib would hide a name that starts with _


def save_figure(path: Path, figure: Figure) -> None:
    """Write a figure at 300 dots an inch, with text that stays text, as journals ask."""
    signed: dict[str, Any] = {"pil_kwargs": signed_for_pillow()}
    if path.suffix.casefold() in (".pdf", ".svg"):
        signed = {"metadata": {"Creator": SIGNATURE}}
    with (
        matplotlib.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}),
        atomic(path) as temporary,
    ):
        figure.savefig(temporary, dpi=300, bbox_inches="tight", pad_inches=0.06, **signed)


def deliver(draw: Callable[[], Any], path: Path | None) -> None:
    """Save the figure of the axes that ``draw`` returns, or without a path show it."""
    from matplotlib import pyplot

    if path is None and pyplot.get_backend().casefold() == "agg":
        raise NoGraphicsError(NO_DISPLAY)
    figure = np.ravel(draw())[0].figure.figure
    if path is None:
        pyplot.show()
        return
    try:
        save_figure(path, figure)
    finally:
        pyplot.close(figure)
