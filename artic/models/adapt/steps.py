"""The steps of adaptation. Each takes a model and labelled examples, and returns a new model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from artic.core.arrays import Array
from artic.core.labels import is_silence
from artic.core.workers import Workers
from artic.features.front_end import apply_warp
from artic.models.adapt.cmllr import chain_warps, fit_cmllr
from artic.models.adapt.mllr import apply_mllr
from artic.models.engine.em import update
from artic.models.engine.emissions import Emissions
from artic.models.engine.statistics import Statistics, accumulate_in_parallel
from artic.models.engine.update import Smoothing
from artic.models.examples import Example
from artic.models.model import AcousticModel
from artic.models.retraining import retrain
from artic.models.segments import model_batches, model_segments
from artic.models.stacking import stack_frames
from artic.models.states import align_states, find_targets, transform_rows

Step = Callable[[AcousticModel, Sequence[Example], Workers], AcousticModel]

MAP = Smoothing(mean=5.0, variance=50.0)


def cmllr(model: AcousticModel, examples: Sequence[Example], workers: Workers) -> AcousticModel:
    """Move the frames towards the model; for a speaker-adaptive one, towards its canonical form."""
    segments, _ = model_segments(examples, model)
    frames = stack_frames(examples, model.front_end, workers)
    states = align_states(model.hmms, segments, frames, workers).states
    states[_silent_states(model)[states]] = -1
    if model.canonical is not None:
        model = replace(model, hmms=replace(model.hmms, emissions=model.canonical), canonical=None)
    if not len(rows := transform_rows(states)):
        return model
    states, frames = states[rows], frames[rows]
    for _ in range(2):
        warp = fit_cmllr(find_targets(model.hmms.emissions, states, frames), workers=workers)
        frames = apply_warp(frames, warp)
        warp = chain_warps(model.front_end.warp, warp)
        model = replace(model, front_end=replace(model.front_end, warp=warp))
    return model


def mllr(
    model: AcousticModel,
    examples: Sequence[Example],
    workers: Workers,
    *,
    n_classes: int = 42,
    variances: bool = True,
) -> AcousticModel:
    """Transform the Gaussians, class by class."""
    moments, silent = _gather(model, examples, workers).moments, _silent_states(model)
    streams = (
        apply_mllr(stream, own, silent, n_classes=n_classes, variances=variances)
        for stream, own in zip(model.hmms.emissions.streams, moments, strict=True)
    )
    return replace(model, hmms=replace(model.hmms, emissions=Emissions(tuple(streams))))


def maximum_a_posteriori(
    model: AcousticModel, examples: Sequence[Example], workers: Workers
) -> AcousticModel:
    """Move every parameter towards its own data, as far as there is any."""
    statistics = _gather(model, examples, workers)
    return replace(model, hmms=update(model.hmms, statistics, MAP, prior=model.hmms))


def re_estimate(
    model: AcousticModel, examples: Sequence[Example], workers: Workers
) -> AcousticModel:
    """Go on with Baum-Welch until the likelihood settles."""
    return replace(model, hmms=retrain(model, examples, workers).hmms)


STEPS: dict[str, Step] = {
    "cmllr": cmllr,
    "mllr": mllr,
    "mllr-global": partial(mllr, n_classes=1),
    "mllr-means": partial(mllr, variances=False),
    "map": maximum_a_posteriori,
    "retrain": re_estimate,
}


def _gather(model: AcousticModel, examples: Sequence[Example], workers: Workers) -> Statistics:
    batches, _ = model_batches(examples, model, workers)
    return accumulate_in_parallel(model.hmms, batches, workers)


def _silent_states(model: AcousticModel) -> Array:
    silent = np.array([is_silence(phone) for phone in model.phones])
    return silent[model.hmms.state_phones[model.hmms.roots]]
