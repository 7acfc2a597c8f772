"""How near articulation estimated from audio comes to the measured one, method by method."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from artic.analysis.significance import ratio_interval
from artic.analysis.splits import number_takes, split, spoken_by, training_set
from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.frames import frame_centres
from artic.core.skips import Skip
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.experiments.outcome import Outcome, check_out, conclude
from artic.experiments.reporting import start_report, with_interval
from artic.language.words import fingerprint
from artic.models.inversion.model import InversionModel, measure_errors
from artic.models.inversion.paired import Paired, read_paired
from artic.models.inversion.training import choose_options, fit_inversion, read_training_data
from artic.viz.colours import INK, PALETTE
from artic.viz.figures import WIDTH, add_legend, house_style, new_figure, writing
from artic.viz.report import Report

_SHOWN_SECONDS = 6.0


def inversion_experiment(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    test: Selection = None,
    jobs: int | None = None,
    **options: Any,
) -> Outcome:
    """Train inversion for each speaker, and measure each method on utterances held out.

    Parameters
    ----------
    only, test
        The utterances to train on and to test on. By default a quarter of the prompts is tested
        on, or without transcripts a quarter of the utterances, and the rest is trained on.
    **options
        As for `train_inversion`.
    """
    chosen = choose_options(options)
    check_out(out)
    whole = read_corpus(corpus)
    if test is None:
        usable = read_corpus(whole, only=only)
        unit = "prompt" if all(utterance.transcript for utterance in usable) else "utterance"
        lists = split(usable, by=unit, test_share=0.25, seed=chosen.seed)
        only, test = usable.by_id.keys() - lists.test, lists.test
    testing = read_corpus(whole, only=test)
    training = training_set(whole, only, test=testing)
    report = start_report("Articulation from audio", whole).paragraph(
        "Each speaker has a model of their own. RMSE and correlation (r) are taken over all test "
        "frames, pauses included, and averaged over front and up of every sensor. The 95% "
        "intervals come from resampling takes."
    )
    speakers, skipped = {}, list[Skip]()
    with start_workers(jobs) as workers:
        for speaker in testing.speakers:
            if speaker not in training.speakers:
                raise InputError(
                    f"{speaker} is tested but has nothing to train on. Check the lists."
                )
            paired, front_end = read_training_data(spoken_by(training, speaker), chosen, workers)
            model = fit_inversion(paired, front_end, chosen, workers)
            held_out = read_paired(spoken_by(testing, speaker), front_end, model.sensors, workers)
            speakers[speaker] = _evaluate(model, held_out, speaker, report)
            skipped += [*paired.skipped, *held_out.skipped]
    results = {"features": str(chosen.features), "speakers": speakers}
    return conclude(out, results, report, skipped)


def _evaluate(model: InversionModel, test: Paired, speaker: str, report: Report) -> dict[str, Any]:
    truth, lengths = np.concatenate(test.positions), list(map(len, test.positions))
    takes = np.repeat(number_takes(e.utterance for e in test.examples), lengths)
    estimates = {"mean": np.broadcast_to(model.normaliser.means, truth.shape)}
    for name in reversed([*model.validation]):  # All methods state the same deviations.
        variant = model if name == model.method else replace(model, blend={name: 1.0})
        paths = [variant.estimate(example.static, speaker) for example in test.examples]
        estimates[name], deviations = (np.concatenate(own) for own in zip(*paths, strict=True))
    columns = [f"{sensor}_{axis}" for sensor in model.sensors for axis in "xz"]
    methods = {name: _errors(own, truth, takes, columns) for name, own in estimates.items()}
    gaps = np.abs(estimates[model.method] - truth)
    result = methods[model.method] | {
        "methods": methods,
        "within_two_deviations": float((gaps < 2 * deviations).sum() / np.isfinite(gaps).sum()),
        "n_utterances": len(lengths),
        "n_prompts_seen": sum(
            fingerprint(e.text) in model.record.prompts for e in test.examples if e.text
        ),
    }
    report.heading(speaker).table(
        (
            {"method": "the training mean" if name == "mean" else name}
            | {
                "RMSE (mm)": with_interval(own["rmse"], own["rmse_interval"]),
                "r": own["correlation"],
            }
            for name, own in methods.items()
        ),
        f"{len(lengths)} test utterances; the prompts of {result['n_prompts_seen']} are known to "
        f"occur in training. {result['within_two_deviations']:.0%} of the errors lie within two of "
        "the stated standard deviations.",
    )
    report.table(
        [
            {"": key} | {c: own[key] for c, own in methods[model.method]["columns"].items()}
            for key in ("rmse", "correlation")
        ]
    )
    shown = slice(min(lengths[0], round(_SHOWN_SECONDS / model.front_end.step)))
    curves = truth[shown], estimates[model.method][shown], deviations[shown]
    report.figure(
        _plot(*curves, model.sensors, model.front_end.step),
        f"{test.examples[0].utterance.id}, the first test utterance, in mm.",
    )
    return result


def _errors(estimates: Array, truth: Array, takes: Array, columns: Sequence[str]) -> dict[str, Any]:
    rmse, correlations = measure_errors(estimates, truth)
    # The mean of several RMSEs, to first order, as a ratio of sums over takes.
    shares = np.nan_to_num((estimates - truth) ** 2 / (2 * rmse) + rmse / 2)
    sums, counts = (np.bincount(takes, own.sum(axis=1)) for own in (shares, np.isfinite(truth)))
    correlations = np.where(np.ptp(estimates, axis=0) > 0, correlations, np.nan)
    return {
        "rmse": rmse.mean(),
        "rmse_interval": ratio_interval(sums, counts),
        "correlation": correlations.mean(),
        "columns": {
            name: {"rmse": error, "correlation": r}
            for name, error, r in zip(columns, rmse, correlations, strict=True)
        },
    }


def _plot(
    truth: Array, path: Array, deviations: Array, sensors: Sequence[str], step: float
) -> Figure:
    figure, times = new_figure(WIDTH + 1, 0.8 * len(sensors) + 0.7), frame_centres(len(path), step)
    axes = figure.subplots(len(sensors), 2, sharex=True, squeeze=False)
    for ax, measured, own, sd in zip(axes.flat, truth.T, path.T, deviations.T, strict=True):
        band = house_style(ax).fill_between(
            times, own - sd, own + sd, color=PALETTE[0], alpha=0.2, lw=0
        )
        lines = [
            *ax.plot(times, measured, color=INK, lw=1),
            *ax.plot(times, own, color=PALETTE[0], lw=1),
        ]
    for ax, sensor in zip(axes[:, 0], sensors, strict=True):
        ax.set_ylabel(sensor, **writing())
    for top, bottom, name in zip(axes[0], axes[-1], ("front", "up"), strict=True):
        top.set_title(name, **writing(9))
        bottom.set_xlabel("time (s)", **writing())
    add_legend(axes[0, 1], [*lines, band], ["measured", "estimated", "± 1 SD"])
    return figure
