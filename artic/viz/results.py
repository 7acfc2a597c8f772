"""What a recogniser heard, against what was said."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from artic.analysis.decoded import read_decoding
from artic.analysis.scores import Pair, Score
from artic.analysis.scoring import match_phones, respell, score
from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.frames import labels_at
from artic.core.labels import Tier
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.session import find_session
from artic.models.hypotheses import Decoding
from artic.viz.clips import marked
from artic.viz.colours import INK, PALETTE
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
from artic.viz.reading import excerpt, overlapping
from artic.viz.traces import draw_spectrogram, draw_tier, share_time

MAX_TOKENS = 64
_SHARES = [0, 5, 20, 50, 100]
_WRONG, _HEARD = PALETTE[:2]


def plot_confusions(
    source: Score | CorpusLike,
    *,
    decoded: Decoding | PathLike | None = None,
    phones: Sequence[str] | None = None,
    only: Selection = None,
    jobs: int | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw what share of each reference token was heard as each token, or deleted.

    The last row holds the insertions, as shares of all insertions.

    Parameters
    ----------
    source, decoded, only, jobs
        A `Score`; or a corpus and the rest, as for `artic.score`.
    phones
        The tokens, in order. By default the 64 commonest. All others are pooled as "other".
    """
    simulated = False
    if not isinstance(source, Score):
        corpus = read_corpus(source)
        simulated = find_session(corpus.root).simulated
        source = score(corpus, _needed(decoded), only=only, jobs=jobs)
    names, counts = confusion_table(source.confusions, phones)
    totals = counts.sum(axis=1)
    side = min(0.16 * len(counts) + 1.6, 11)
    ax = one_axes(ax, side + 0.9, side)
    image = ax.imshow(
        100 * counts / np.maximum(totals, 1)[:, None], "Blues", norm=PowerNorm(0.5, 0, 100)
    )
    rows = [f"{name} ({n})" for name, n in zip([*names, "inserted"], totals, strict=True)]
    upright = 90 * (max(map(len, names)) > 1)
    ax.set_xticks(range(len(counts)), [*names, "deleted"], rotation=upright, **writing(7))
    ax.get_xticklabels()[-1].set_rotation(90)
    ax.set_yticks(range(len(counts)), rows, **writing(7))
    ax.tick_params(length=2)
    ax.grid(color=INK, alpha=0.1, linewidth=0.3)
    ax.set_xlabel("heard", **writing())
    ax.set_ylabel("said (tokens)", **writing())
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0.2, 0.025, 0.6)), ticks=_SHARES)
    bar.set_label("% of the row", **writing())
    bar.ax.tick_params(labelsize=8)
    errors = f"{source.error_rate:.1%} {source.unit.removesuffix('s')} errors"
    write_title(ax, marked(errors if title is None else title, simulated))
    return ax


def confusion_table(
    confusions: Counter[Pair], tokens: Sequence[str] | None = None
) -> tuple[list[str], Array]:
    """Return names, and (name + 1, name + 1) counts with insertions and deletions last."""
    seen: Counter[str] = Counter()
    for pair, count in confusions.items():
        seen.update({token: count for token in pair if token is not None})
    if not seen:
        raise InputError("Nothing was said or heard, so there are no confusions to draw.")
    names = list(dict.fromkeys(tokens or sorted(t for t, _ in seen.most_common(MAX_TOKENS))))
    if unknown := [name for name in names if name not in seen]:
        raise InputError(f"Nobody said or heard {unknown[0]!r}. Check its spelling.")
    index: dict[str | None, int] = {None: -1, **{name: n for n, name in enumerate(names)}}
    names += ["other"] * (len(seen) > len(names))
    counts = np.zeros((len(names) + 1, len(names) + 1), int)
    for (said, heard), count in confusions.items():
        counts[index.get(said, -2), index.get(heard, -2)] += count
    return names, counts


def plot_decoded(
    source: CorpusLike,
    *,
    decoded: Decoding | PathLike | None = None,
    id: str | None = None,
    start: float | None = None,
    end: float | None = None,
    title: str | None = None,
    axes: Sequence[Axes] | Array | None = None,
) -> list[Axes]:
    """Draw the decoded path through the phones over the reference's, and shade where they differ.

    Parameters
    ----------
    source
        A corpus with audio and phone labels.
    decoded
        The result of `artic.decode`, or the folder that it wrote.
    id
        By default the first utterance that was decoded.
    start, end
        In seconds.
    axes
        Four: for the spectrogram, the two rows of labels, and the paths.
    """
    corpus, decoded = read_corpus(source), _needed(decoded)
    decoding = decoded if isinstance(decoded, Decoding) else read_decoding(Path(decoded), corpus)
    utterance = corpus[id or next(iter(decoding.hypotheses), "")]
    if utterance.id not in decoding.hypotheses or "phones" not in decoding[utterance.id].tiers:
        raise InputError(f"There are no decoded phone times for {utterance.id}. Choose another id.")
    audio = utterance.read_audio()
    span = max(start or 0, 0), min(audio.duration, np.inf if end is None else end)
    whole = {"said": utterance.read_phones(), "heard": decoding[utterance.id].tiers["phones"]}
    spelling, _ = match_phones(corpus, [whole["said"]], decoding)
    tiers = {name: overlapping(respell(tier, spelling), *span) for name, tier in whole.items()}
    if not (span[0] < span[1] and all(tiers.values())):
        raise InputError(f"{utterance.id} has no phones from {span[0]:g} to {span[1]:g} s.")
    order = list(dict.fromkeys(label for tier in tiers.values() for _, _, label in tier))
    if axes is None:
        heights = [0.9, 0.22, 0.22, 0.12 * len(order) + 0.2]
        figure = new_figure(WIDTH + 1, sum(heights) + 0.9)
        axes = figure.subplots(4, sharex=True, height_ratios=heights)
    panels = [house_style(ax) for ax in given_axes(axes, ["sound", *tiers, "paths"])]
    draw_spectrogram(panels[0], excerpt(audio, *span), span)
    paths, handles = panels[-1], []
    styles = [("#bbbbbb", 4.5), (_HEARD, 1.3)]
    for ax, (name, tier), (colour, width) in zip(panels[1:], tiers.items(), styles, strict=False):
        draw_tier(ax, tier, name, span)
        points = np.array([(t, order.index(i.label)) for i in tier for t in i[:2]])
        paths.plot(*points.T, color=colour, linewidth=0.4)
        rows = points[::2, 1], points[::2, 0], points[1::2, 0]
        handles.append(paths.hlines(*rows, colors=colour, linewidths=width, zorder=3))
    wrong = [(a, b - a) for a, b in disagreements(*tiers.values())]
    shade = paths.broken_barh(wrong, (-1, len(order) + 1), color=_WRONG, alpha=0.18, linewidth=0)
    paths.set_yticks(range(len(order)), order, color=INK, **writing(7))
    paths.set_ylim(len(order) - 0.3, -0.7)
    add_legend(paths, [*handles, shade], [*tiers, "different"])
    share_time(panels, span)
    simulated = find_session(corpus.root).simulated
    write_title(panels[0], marked(utterance.id if title is None else title, simulated))
    return panels


def disagreements(said: Tier, heard: Tier) -> list[tuple[float, float]]:
    """Return the stretches in which both tiers have a label, and not the same one."""
    pieces = list(pairwise(sorted({round(time, 6) for i in (*said, *heard) for time in i[:2]})))
    middles = np.array([(start + end) / 2 for start, end in pieces])
    labels = zip(labels_at(said, middles), labels_at(heard, middles), strict=True)
    differs = {p: "" not in (a, b) and a != b for p, (a, b) in zip(pieces, labels, strict=True)}
    runs = (list(run) for is_wrong, run in groupby(pieces, differs.get) if is_wrong)
    return [(run[0][0], run[-1][1]) for run in runs]


def _needed(decoded: Decoding | PathLike | None) -> Decoding | PathLike:
    if decoded is None:
        raise InputError("Name the folder that `artic decode` wrote, with --decoded DIR.")
    return decoded
