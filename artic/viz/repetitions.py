"""Repetitions of one word or sentence, laid over each other."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from artic.core.arrays import Array
from artic.core.corpus import Utterance
from artic.core.errors import InputError, check_choice
from artic.core.labels import Interval, is_silence
from artic.core.recording import ANATOMICAL
from artic.core.skips import Skip, report_skips
from artic.viz.clips import Clip
from artic.viz.colours import INK, sensor_colours
from artic.viz.figures import (
    WIDTH,
    add_legend,
    given_axes,
    house_style,
    new_figure,
    write_title,
    writing,
)
from artic.viz.reading import ClipSource
from artic.viz.tokens import Many, ManyOptions, group_title, map_clips, one_speaker
from artic.viz.traces import signal_of, signal_title

_PHASE = np.linspace(0, 1, 201)


def plot_repetitions(
    source: Many,
    *,
    sensors: Sequence[str] | None = None,
    label: str | None = None,
    text: str | None = None,
    components: Sequence[str] = ("up",),
    speaker: str | None = None,
    axes: Sequence[Axes] | Array | None = None,
    **options: Unpack[ManyOptions],
) -> list[Axes]:
    """Draw each repetition's traces, with their mean and standard deviation.

    Time is stretched linearly, so that all repetitions start and end together. Where a sensor has
    a gap, that repetition is left out of its panel and reported.

    Parameters
    ----------
    source
        A corpus, or a list of utterances.
    sensors
        As for `read_clip`.
    label
        A repetition is each interval with this label, in any tier. Without it, a repetition is a
        whole utterance, less any labelled silence at its ends.
    text
        Use the corpus's utterances with this transcript. Without ``label`` or ``only``, the
        default is the most repeated transcript.
    components
        A panel for each of "front", "left", "up" and "speed", for each sensor.
    axes
        One for each panel.
    speaker, **options
        As for `plot_ellipses`.
    """
    speaker, sources = one_speaker(source, speaker, options.get("only"))
    if text or not (label or options.get("only") or sources is source):
        text, sources = _with_text(sources, text)
    components = [components] if isinstance(components, str) else components
    for component in components:
        check_choice("component", component, (*ANATOMICAL, "speed"))
    clip, found = map_clips(sources, lambda c: _tokens(c, label, components), sensors, options)
    rows: dict[tuple[str, str], list[Array]] = defaultdict(list)
    gaps = set()
    for where, sensor, component, values in chain.from_iterable(found):
        if np.isnan(values).any():
            gaps.add(f"{where}, {sensor}")
        else:
            rows[sensor, component].append(values)
    report_skips(Skip("repetitions with gaps", where) for where in sorted(gaps))
    curves = {row: np.array(values) for row, values in rows.items() if len(values) > 1}
    if not curves:
        raise InputError(
            f"There are fewer than two whole repetitions of {label or text or 'the utterance'!r}. "
            "Check the spelling, and the sensors."
        )
    if axes is None:
        figure = new_figure(WIDTH, 0.9 * len(curves) + 1.1)
        axes = figure.subplots(len(curves), sharex=True)
    panels = [house_style(ax) for ax in given_axes(axes, [" ".join(row) for row in curves])]
    colours = sensor_colours(sensor for sensor, _ in curves) | dict(clip.colours)
    for ax, ((sensor, component), values) in zip(panels, curves.items(), strict=True):
        _draw(ax, values, colours[sensor])
        ax.set_ylabel(f"{sensor}\n{signal_title(clip, component)}", **writing())
    panels[-1].set_xlabel("time (% of the repetition)", **writing())
    write_title(panels[0], group_title(speaker, clip, label or text or "repetitions", options))
    return panels


def _draw(ax: Axes, curves: Array, colour: str) -> None:
    percent, mean, spread = 100 * _PHASE, curves.mean(axis=0), curves.std(axis=0, ddof=1)
    alpha = float(np.clip(2.5 / np.sqrt(len(curves)), 0.1, 0.6))
    paths = [np.column_stack([percent, curve]) for curve in curves]
    lines = ax.add_collection(LineCollection(paths, color=colour, linewidth=0.5, alpha=alpha))
    band = ax.fill_between(percent, mean - spread, mean + spread, color=colour, alpha=0.22, lw=0)
    (middle,) = ax.plot(percent, mean, color=INK, linewidth=1.3, label="mean")
    add_legend(ax, [lines, middle, band], [f"n = {len(curves)}", "mean", "± 1 SD"])
    ax.set_xlim(0, 100)


def _tokens(
    clip: Clip, label: str | None, components: Sequence[str]
) -> list[tuple[str, str, str, Array]]:
    """Return where each repetition is, a sensor, a component, and its stretched values."""
    intervals = _intervals(clip, label)
    signals = {c: np.where(clip.strays, np.nan, signal_of(clip, c)) for c in components}
    return [
        (f"{clip.title} at {span.start:.2f} s", sensor, c, _stretch(clip, values[:, index], span))
        for span in intervals
        for index, sensor in enumerate(clip.recording.sensors)
        for c, values in signals.items()
    ]


def _with_text(sources: Sequence[ClipSource], text: str | None) -> tuple[str, list[Utterance]]:
    groups: dict[str, list[Utterance]] = defaultdict(list)
    skips = []
    for source in sources:
        try:
            if isinstance(source, Utterance) and source.transcript:
                groups[source.read_text().casefold()].append(source)
        except InputError as error:
            skips.append(Skip("transcripts that cannot be read", str(error)))
    report_skips(skips)
    wanted = f"the transcript {text!r}" if text else "the same transcript"
    if text is None and groups:
        text = max(groups, key=lambda key: len(groups[key]))
    if len(chosen := groups.get(" ".join((text or "").casefold().split()), [])) < 2:
        raise InputError(
            f"No two utterances have {wanted}. Choose the repetitions with --label, --text "
            "or --list."
        )
    return text or "", chosen


def _intervals(clip: Clip, label: str | None) -> list[Interval]:
    if label is not None:
        return [i for i in clip.labelled([label]) if i.start < i.end]
    spoken = [i for i in clip.tier() if not is_silence(i.label)] if clip.tiers else []
    first, last = clip.recording.times[[0, -1]]
    return [Interval(spoken[0].start, spoken[-1].end, "") if spoken else Interval(first, last, "")]


def _stretch(clip: Clip, values: Array, interval: Interval) -> Array:
    """Return the values at each phase of the interval, or NaN if it has a gap."""
    outside = None in (clip.sample_at(interval.start), clip.sample_at(interval.end))
    if outside or np.isnan(values[clip.samples_in(interval)]).any():
        return np.nan * _PHASE
    times = interval.start + _PHASE * (interval.end - interval.start)
    return np.interp(times, clip.recording.times, values)
