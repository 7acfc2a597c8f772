"""A model's Bayesian network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch, Patch, Rectangle

from artic.models.model import NODES, AcousticModel
from artic.models.storage import ModelLike, read_model
from artic.viz.colours import FAINT, INK, MUTED
from artic.viz.figures import add_legend, one_axes, write_title, writing

Arc = tuple[str, str]

_RADIUS = 0.27
_TRAINING_ONLY = "#cfe6f5"


def network_arcs(model: AcousticModel) -> tuple[list[Arc], list[Arc]]:
    """Return the arcs within one frame, and those from one frame to the next."""
    within = [("phone", "state")]
    across = [("phone", "phone"), ("state", "phone"), ("state", "state")]
    if (articulation := model.articulation) is None:
        return [*within, ("state", "O")], across
    codes = NODES[1 : len(articulation.parents) + 1]
    for code, parents in zip(codes, articulation.parents, strict=True):
        within += [(NODES[parent], code) for parent in parents]
    is_split = len(model.hmms.emissions.streams) > 1
    sounds = [f"O{code[1:]}" if is_split else "O" for code in codes]
    within += [*zip(codes, sounds, strict=True), *(("state", o) for o in dict.fromkeys(sounds))]
    return within, across + [("A", "A")] * articulation.has_arc


def plot_network(source: ModelLike, *, title: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw two time slices of a model's Bayesian network.

    Squares are discrete and circles continuous. A, Av and Aa are the codes of the sensors'
    position, velocity and acceleration, and O is the sound. "state" is a state of that phone.
    """
    model = read_model(source)
    within, across = network_arcs(model)
    names = list(dict.fromkeys(name for arc in within for name in arc))
    codes, sounds = ([name for name in names if name[0] == kind] for kind in "AO")
    places = {"phone": (0.0, 3.0), "state": (0.0, 2.0)}
    if len(sounds) > 1:
        for n, (code, sound) in enumerate(zip(codes, sounds, strict=True)):
            places |= {code: (1.6 * (n - 1), 1.0), sound: (1.6 * (n - 1), 0.0)}
    else:
        places |= {code: (0.85 + 1.15 * n, 1.0) for n, code in enumerate(codes)}
        places["O"] = (0.0, 0.0 if codes else 1.0)
    first, last = min(places.values())[0], max(places.values())[0]
    width, bottom = last - first + 1.3, places["O"][1] - 0.6
    ax = _bare_axes(ax, (first - 0.5, width + last + 0.5), (bottom - 0.2, 3.5))
    slices = []
    for index, time in enumerate(["t \N{MINUS SIGN} 1", "t"]):
        left = index * width
        slices.append({n: _node(ax, n, left + x, y, _fill(n)) for n, (x, y) in places.items()})
        for parent, child in within:
            skips_one = {parent, child} in ({"A", "Aa"}, {"state", "Ov"})
            _arrow(ax, slices[index], parent, slices[index], child, bend=0.5 * skips_one)
        ax.text(left, bottom, time, ha="center", va="center", color=MUTED, **writing(9))
    for parent, child in across:
        bend = -0.3 * (parent == "A" and len(codes) > 1)
        _arrow(ax, slices[0], parent, slices[1], child, bend=bend)
    key = {"hidden": "white", "seen in training only": _TRAINING_ONLY, "observed": FAINT}
    key = {text: fill for text, fill in key.items() if fill in map(_fill, names)}
    add_legend(ax, [Patch(facecolor=fill, edgecolor=INK) for fill in key.values()], list(key))
    write_title(ax, model.kind if title is None else title)
    return ax


def _fill(name: str) -> str:
    return {"A": _TRAINING_ONLY, "O": FAINT}.get(name[0], "white")


def _bare_axes(ax: Axes | None, across: tuple[float, float], up: tuple[float, float]) -> Axes:
    ax = one_axes(ax, 0.75 * np.ptp(across) + 1.8, 0.75 * np.ptp(up) + 0.4)
    ax.set(xlim=across, ylim=up, aspect="equal")
    ax.set_axis_off()
    return ax


def _node(ax: Axes, name: str, x: float, y: float, fill: str) -> tuple[Patch, tuple[float, float]]:
    style: dict[str, Any] = {"facecolor": fill, "edgecolor": INK, "linewidth": 0.9, "zorder": 3}
    if name[0] == "O":
        patch: Patch = Circle((x, y), _RADIUS, **style)
    else:
        patch = Rectangle(
            (x - 1.15 * _RADIUS, y - 0.8 * _RADIUS), 2.3 * _RADIUS, 1.6 * _RADIUS, **style
        )
    ax.add_patch(patch)
    ax.text(x, y, name, ha="center", va="center", zorder=4, **writing())
    return patch, (x, y)


def _arrow(
    ax: Axes, froms: Mapping[str, Any], parent: str, tos: Mapping[str, Any], child: str, bend: float
) -> None:
    (first, start), (second, end) = froms[parent], tos[child]
    ax.add_patch(
        FancyArrowPatch(
            start, end, patchA=first, patchB=second, shrinkA=0, shrinkB=1, arrowstyle="-|>",
            mutation_scale=9, color=INK, linewidth=0.8, connectionstyle=f"arc3,rad={bend}",
            label=f"{parent} {child}",
        )
    )  # fmt: skip
