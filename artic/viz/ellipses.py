"""Where each phone puts each sensor, for one speaker or for several side by side."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse

from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice, check_range
from artic.core.labels import is_silence
from artic.core.skips import Skip, name_some, report_skips
from artic.viz import shapes
from artic.viz.clips import Clip
from artic.viz.colours import PALETTE
from artic.viz.figures import WIDTH, add_legend, given_axes, new_figure, writing
from artic.viz.midsagittal import SIDE, draw_paths, draw_tongue, name_clouds, side_axes
from artic.viz.reading import ClipSource, read_clip
from artic.viz.tokens import Many, ManyOptions, by_speaker, group_title, map_clips, one_speaker

COVERAGE = 0.68
_N_PHONES = 5
_MIN_TOKENS = 3
_DASHES: list[Any] = ["-", "--", "-.", ":"]


@dataclass(frozen=True)
class _Targets:
    """A speaker's (token, 2) positions in the middle of each phone, by phone and sensor."""

    speaker: str
    clip: Clip
    points: dict[str, dict[str, Array]]
    counts: Counter[str]

    def box(self, phones: Sequence[str]) -> Array:
        clouds = [
            _extent(cloud) for phone in phones for cloud in self.points.get(phone, {}).values()
        ]
        if not clouds:
            raise InputError(
                f"{self.speaker or 'The data'} has fewer than {_MIN_TOKENS} tokens of "
                f"{name_some(phones) or 'each phone'}. Choose from: {name_some(self.points, 60)}."
            )
        points = np.vstack([*clouds, *([] if self.clip.palate is None else [self.clip.palate])])
        return np.array([points.min(axis=0) - 2, points.max(axis=0) + 2])


def plot_ellipses(
    source: Many,
    *,
    phones: Sequence[str] | None = None,
    sensors: Sequence[str] | None = None,
    speaker: str | None = None,
    coverage: float = COVERAGE,
    ax: Axes | None = None,
    **options: Unpack[ManyOptions],
) -> Axes:
    """Draw, for each phone, the mean tongue and an ellipse around each sensor's positions.

    Each token gives one point: the position in the middle of its label.

    Parameters
    ----------
    source
        A corpus with phone labels, or a list of utterances.
    phones
        Up to 11. By default the five most frequent.
    sensors
        As for `read_clip`.
    speaker
        Needed if the corpus has several.
    coverage
        The part of a normal distribution with the tokens' covariance that an ellipse holds.
    ax
        Where to draw.
    **options
        ``only`` (ids, or a file of them), ``jobs``, ``palate`` and ``title``.
    """
    targets = _read_targets(*one_speaker(source, speaker, options.get("only")), sensors, options)
    phones = _choose_phones(phones, [targets])
    ax = _draw(ax, targets, phones, coverage, targets.box(phones), options)
    _add_key(ax, phones, [targets])
    return ax


def plot_speakers(
    source: Many,
    *,
    speakers: Sequence[str] | None = None,
    phones: Sequence[str] | None = None,
    sensors: Sequence[str] | None = None,
    coverage: float = COVERAGE,
    axes: Sequence[Axes] | Array | None = None,
    **options: Unpack[ManyOptions],
) -> list[Axes]:
    """Draw speakers side by side, at one scale.

    Parameters
    ----------
    source
        A corpus with phone labels, which gives each speaker's ellipses, or a list with one
        utterance of each speaker, which gives their paths.
    speakers
        Of the corpus. By default the first two.
    axes
        One for each speaker.
    phones, sensors, coverage, **options
        As for `plot_ellipses`.
    """
    found = by_speaker(source, options.get("only"))
    if "" in found:
        clips = [read_clip(one, sensors=sensors, palate=options.get("palate")) for one in found[""]]
        panels, boxes = _side_by_side(
            axes, [c.title for c in clips], [c.box[:, SIDE] for c in clips]
        )
        for ax, clip, box in zip(panels, clips, boxes, strict=True):
            draw_paths(side_axes(ax, clip, box), clip)
        return panels
    speakers = speakers or list(found)[:2]
    for speaker in speakers:
        check_choice("speaker", speaker, found)
    everyone = [_read_targets(speaker, found[speaker], sensors, options) for speaker in speakers]
    phones = _choose_phones(phones, everyone)
    panels, boxes = _side_by_side(axes, speakers, [targets.box(phones) for targets in everyone])
    for ax, targets, box in zip(panels, everyone, boxes, strict=True):
        _draw(ax, targets, phones, coverage, box, {})
    if title := options.get("title"):
        panels[0].figure.suptitle(title, **writing(9))
    _add_key(panels[-1], phones, everyone)
    return panels


def ellipse_of(points: Array, coverage: float) -> Ellipse:
    """Return the ellipse that holds this part of a normal distribution fitted to (n, 2) points."""
    variances, directions = np.linalg.eigh(np.cov(points.T))
    short, long = 2 * np.sqrt(-2 * np.log1p(-coverage) * np.maximum(variances, 0))
    angle = np.degrees(np.arctan2(directions[1, 1], directions[0, 1]))
    return Ellipse(tuple(points.mean(axis=0)), long, short, angle=angle)


def _read_targets(
    speaker: str, sources: Sequence[ClipSource], sensors: Sequence[str] | None, options: ManyOptions
) -> _Targets:
    def middles(clip: Clip) -> list[tuple[str, dict[str, Array]]]:
        poses = np.where(clip.strays[..., None], np.nan, clip.positions[:, :, SIDE])
        names, nowhere = clip.recording.sensors, np.nan * poses[0]
        samples = [(label, clip.sample_at((start + end) / 2)) for start, end, label in clip.tier()]
        return [
            (label, dict(zip(names, nowhere if at is None else poses[at].copy(), strict=True)))
            for label, at in samples
            if not is_silence(label)
        ]

    found: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    counts: Counter[str] = Counter()
    missing: Counter[str] = Counter()
    example, utterances = map_clips(sources, middles, sensors, options)
    for tokens in utterances:
        for label, pose in tokens:
            counts[label] += 1
            for sensor, point in pose.items():
                if np.isnan(point).any():
                    missing[sensor] += 1
                else:
                    found[label][sensor].append(point)
    report_skips(Skip("tokens without a position", f"{speaker} {s}", n) for s, n in missing.items())
    points = {
        label: {
            sensor: np.array(rows) for sensor, rows in clouds.items() if len(rows) >= _MIN_TOKENS
        }
        for label, clouds in found.items()
    }
    return _Targets(speaker, example, {k: v for k, v in points.items() if v}, counts)


def _choose_phones(phones: Sequence[str] | None, everyone: list[_Targets]) -> Sequence[str]:
    if not phones:
        totals = sum((targets.counts for targets in everyone), Counter[str]())
        shared = [p for p, _ in totals.most_common() if all(p in t.points for t in everyone)]
        return sorted(shared[:_N_PHONES])
    phones = [phones] if isinstance(phones, str) else phones
    check_range("the number of phones", len(phones), 1, len(PALETTE))
    report_skips(
        Skip(f"phones with fewer than {_MIN_TOKENS} tokens", f"{targets.speaker} {phone}")
        for targets in everyone
        for phone in phones
        if phone not in targets.points
    )
    return phones


def _side_by_side(
    axes: Sequence[Axes] | Array | None, names: Sequence[str], boxes: list[Array]
) -> tuple[list[Axes], list[Array]]:
    """Return axes, and boxes of one size. Each speaker keeps an origin of their own."""
    if len(names) < 2:
        raise InputError(f"A comparison needs two speakers; got {len(names)}.")
    size = np.ptp(boxes, axis=1).max(axis=0)
    if axes is None:
        width = 0.5 * WIDTH * len(names) + 2
        axes = new_figure(width, min(3.7 * size[1] / size[0], 6) + 0.9).subplots(1, len(names))
    return given_axes(axes, names), [
        box.mean(axis=0) + np.outer([-0.5, 0.5], size) for box in boxes
    ]


def _draw(
    ax: Axes | None,
    targets: _Targets,
    phones: Sequence[str],
    coverage: float,
    box: Array,
    options: ManyOptions,
) -> Axes:
    check_range("coverage", coverage, 0.01, 0.999)
    title = group_title(targets.speaker, targets.clip, f"{coverage:.0%} ellipses", options)
    ax = side_axes(ax, replace(targets.clip, title=title), box)
    extents: dict[str, list[Array]] = defaultdict(list)
    for index, phone in enumerate(phones):
        if not (clouds := targets.points.get(phone)):
            continue
        colour = PALETTE[index]
        for sensor, cloud in clouds.items():
            ellipse = ellipse_of(cloud, coverage)
            ellipse.set(facecolor=(colour, 0.13), edgecolor=colour, linewidth=0.8)
            ellipse.set(linestyle=_DASHES[index % len(_DASHES)], label=f"{phone} {sensor}")
            ax.add_patch(ellipse)
            extents[sensor].append(_extent(cloud, np.sqrt(-2 * np.log1p(-coverage))))
        means = np.array([cloud.mean(axis=0) for cloud in clouds.values()])
        draw_tongue(ax, shapes.find_curves(tuple(clouds), means), means, colour, 1.3)
        ax.plot(*means.T, "o", color=colour, markersize=2.5, zorder=4)
    boxes = {name: np.array([np.min(e, (0, 1)), np.max(e, (0, 1))]) for name, e in extents.items()}
    anchors = np.array(
        [min(np.mean(e, axis=1), key=lambda mean: mean[1]) for e in extents.values()]
    )
    name_clouds(ax, boxes, anchors, targets.clip.palate)
    return ax


def _extent(cloud: Array, deviations: float = 2.0) -> Array:
    return cloud.mean(axis=0) + np.outer([-deviations, deviations], cloud.std(axis=0, ddof=1))


def _add_key(ax: Axes, phones: Sequence[str], everyone: list[_Targets]) -> None:
    handles = [
        Line2D(
            [], [], color=PALETTE[index], linestyle=_DASHES[index % len(_DASHES)], marker="o", ms=3
        )
        for index in range(len(phones))
    ]
    names = [f"{p} (n = {', '.join(str(t.counts[p]) for t in everyone)})" for p in phones]
    add_legend(ax, handles, names)
