"""What a model has learned: its tongue shapes, and how its likelihood rose."""

from collections.abc import Mapping, Sequence
from os import PathLike as OsPath

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice, check_range
from artic.core.labels import is_silence
from artic.models.model import AcousticModel
from artic.models.storage import ModelLike, read_model
from artic.viz import shapes
from artic.viz.colours import PALETTE, SEQUENTIAL
from artic.viz.figures import (
    WIDTH,
    add_legend,
    given_axes,
    house_style,
    new_figure,
    one_axes,
    write_title,
    writing,
)
from artic.viz.midsagittal import draw_palate, draw_tongue, name_clouds
from artic.viz.reading import PalateLike, as_palate

_N_PHONES = 4
_MAX_PHONES = 60


def plot_codebook(
    source: ModelLike,
    *,
    phones: Sequence[str] | None = None,
    palate: PalateLike | None = None,
    title: str | None = None,
    axes: Sequence[Axes] | Array | None = None,
) -> list[Axes]:
    """Draw each position code of a DBN as the shape of the mouth that it stands for.

    Colour only tells the codes apart: it follows their first principal component.

    Parameters
    ----------
    source
        A DBN, or its file. With several speakers, the shapes are the average speaker's.
    phones
        A panel for each. By default the four commonest.
    palate
        As for `read_clip`.
    axes
        One for each phone.
    """
    model = read_model(source)
    if model.articulation is None:
        raise InputError(f"A model of kind {model.kind} has no codebook. Train a dbn-a.")
    codebook = model.articulation.codebook
    phones = [phones] if isinstance(phones, str) else phones or _commonest(model)
    check_range("the number of phones", len(phones), 1, _MAX_PHONES)
    poses = []
    for phone in phones:
        check_choice("phone", phone, model.phones)
        quantiser = codebook.quantisers[0][model.phones.index(phone)]
        order = quantiser.centroids[:, 0].argsort()
        poses.append(quantiser.shapes[order].reshape(len(order), -1, 2))
    outline = None if palate is None else as_palate(palate)
    points = np.vstack([*np.vstack(poses), *([] if outline is None else [outline])])
    box = np.array([points.min(axis=0) - 7, points.max(axis=0) + 7])
    curves = shapes.find_curves(codebook.sensors, np.vstack(poses).mean(axis=0))
    panels = given_axes(_grid(len(phones), box) if axes is None else axes, phones)
    for ax, phone, codes in zip(panels, phones, poses, strict=True):
        house_style(ax).set(xlim=box[:, 0], ylim=box[:, 1], aspect="equal")
        ax.set_xlabel("front (mm) →", **writing())
        ax.set_ylabel("up (mm) →", **writing())
        write_title(ax, ", ".join(filter(None, [title, f"{phone}: {len(codes)} codes"])))
        draw_palate(ax, outline)
        colours = colormaps[SEQUENTIAL](np.linspace(0, 0.9, len(codes)))
        for pose, colour in zip(codes, colours, strict=True):
            draw_tongue(ax, curves, pose, colour, 1.0)
            ax.plot(*pose.T, "o", color=colour, markersize=2.2, zorder=4, label="code")
        if axes is None:
            ax.label_outer()
    extents = np.stack([poses[0].min(axis=0) - 1, poses[0].max(axis=0) + 1], axis=1)
    named = dict(zip(codebook.sensors, extents, strict=True))
    name_clouds(panels[0], named, poses[0].mean(axis=0), outline)
    return panels


def plot_training(
    source: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
    *,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the log-likelihood of the training data at each pass, for one model or several.

    The curve may step down where training changes what it models, as when a DBN's codes come in.
    """
    if isinstance(source, Mapping):
        models = [(name, read_model(model)) for name, model in source.items()]
    else:
        sources = [source] if isinstance(source, AcousticModel | str | OsPath) else source
        models = [(model.kind, model) for model in map(read_model, sources)]
    check_range("the number of models", len(models), 1, len(PALETTE))
    for name, model in models:
        if not model.record.log_likelihoods:
            raise InputError(f"The model {name} holds no record of its training passes.")
    ax, lines = one_axes(ax, 5, 3), []
    for (_, model), colour, marker in zip(models, PALETTE, "os^Dv<>PX*h", strict=False):
        values = model.record.log_likelihoods
        lines += ax.plot(range(1, len(values) + 1), values, color=colour, marker=marker, ms=3, lw=1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("training pass", **writing())
    ax.set_ylabel("log-likelihood (nats a frame)", **writing())
    add_legend(ax, lines, [name for name, _ in models])
    write_title(ax, title or "")
    return ax


def _commonest(model: AcousticModel) -> list[str]:
    counts = dict(zip(model.phones, model.pair_counts.sum(axis=1), strict=False))
    return sorted(sorted(counts, key=lambda phone: (is_silence(phone), -counts[phone]))[:_N_PHONES])


def _grid(n_panels: int, box: Array) -> list[Axes]:
    n_columns = min(n_panels, 2 if n_panels < 7 else 4)
    n_rows, (width, height) = -(-n_panels // n_columns), np.ptp(box, axis=0)
    panel = min(0.85 * WIDTH / n_columns * height / width, 5)
    figure = new_figure(WIDTH, n_rows * (panel + 0.35) + 0.5)
    return [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(n_panels)]
