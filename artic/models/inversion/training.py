"""Training inversion. Each member leaves out one fold, and those folds settle everything else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from artic.core.arrays import Array, offsets_of, ranges
from artic.core.corpus import Corpus
from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import PathLike
from artic.core.skips import Skip
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.features.codebook import fit_normaliser
from artic.features.front_end import FrontEnd
from artic.features.projection import Projection, modulations
from artic.features.sources import choose_source
from artic.language.words import fingerprint
from artic.models.examples import Example, at_most
from artic.models.inversion.member import AMPLE_FRAMES, METHODS, Member, fit_member, standardise
from artic.models.inversion.model import InversionModel, measure_errors, speaker_space
from artic.models.inversion.paired import Paired, read_paired
from artic.models.inversion.trajectories import likeliest_path
from artic.models.model import TrainingRecord
from artic.models.storage import check_destination, write_model
from artic.models.training import report_record, with_examples

N_FOLDS = 5
MIN_FRAMES = 500
MAX_HOURS = 3
_STIFFNESSES = (1.0, 4.0, 10.0, 25.0, 60.0, 150.0)
_LEAST_CONSTANT_SHARE = 0.2
_FEW_FEATURES = 100


@dataclass(frozen=True)
class InversionOptions:
    """The options of `artic.train` for the model "inversion".

    Attributes
    ----------
    method
        A joint "mixture" of sound and movement, a "network", a "ridge" regression, or the "best"
        blend of the three.
    gaussians
        The most in the mixture.
    sensors
        By default every speech sensor that works for all speakers.
    subtract_mean
        Whether each utterance's mean is removed from its features, and with it the microphone.
        By default it is, except from an encoder's.
    """

    method: str = "best"
    features: PathLike = "mfcc"
    encoder: str | None = None
    layers: Sequence[int] | str | None = None
    gaussians: int = 16
    sensors: Sequence[str] | None = None
    subtract_mean: bool | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_range("gaussians", self.gaussians, 1, 256)
        check_range("seed", self.seed, 0, 2**32 - 1)


def train_inversion(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    jobs: int | None = None,
    **options: Any,
) -> InversionModel:
    """Learn to estimate sensor positions from audio. Labels and transcripts are not needed.

    ``options`` are the fields of `InversionOptions`; the rest is as for `artic.train`.
    """
    chosen = choose_options(options)
    check_destination(out)
    with start_workers(jobs) as workers:
        paired, front_end = read_training_data(read_corpus(corpus, only=only), chosen, workers)
        model = fit_inversion(paired, front_end, chosen, workers)
    report_record(model.record)
    if out is not None:
        write_model(out, model)
    return model


def choose_options(options: Mapping[str, Any]) -> InversionOptions:
    """Return the options that were given. A recogniser's are refused, unless left as they were."""
    names = [field.name for field in fields(InversionOptions)]
    for key, value in options.items():
        if value is not None and value is not (key == "use_labels"):
            check_choice("an option of inversion", key, names)
    return InversionOptions(**{k: v for k, v in options.items() if k in names and v is not None})


def read_training_data(
    corpus: CorpusLike, options: InversionOptions, workers: Workers
) -> tuple[Paired, FrontEnd]:
    """Read sound and movement."""
    corpus = _at_most_hours(read_corpus(corpus))
    source = choose_source(
        corpus, options.features, options.encoder, options.layers, workers, articulatory=True
    )
    subtract = options.subtract_mean
    front_end = FrontEnd(
        source, str(options.features).lower() != "ssl" if subtract is None else subtract
    )
    return read_paired(corpus, front_end, options.sensors, workers), front_end


def _at_most_hours(corpus: Corpus) -> Corpus:
    """Keep an even sample of a corpus that has more speech than training would get to see."""
    paired = replace(corpus, utterances=tuple(u for u in corpus if u.audio and u.articulation))
    if not (surplus := paired.by_id.keys() - at_most(paired, MAX_HOURS * 3600).by_id.keys()):
        return corpus
    detail = f"it learns from an even sample of {MAX_HOURS} hours"
    skip = Skip("utterances beyond what inversion can use", detail, len(surplus))
    return replace(corpus.select(corpus.by_id.keys() - surplus), skipped=(*corpus.skipped, skip))


def fit_inversion(
    paired: Paired, front_end: FrontEnd, options: InversionOptions, workers: Workers
) -> InversionModel:
    """Train the members, then blend, smooth and calibrate them on what each has not seen."""
    speakers = [example.utterance.speaker for example in paired.examples]
    normaliser = fit_normaliser([own[:, None] for own in paired.positions], speakers)
    spaces = [speaker_space(normaliser, speaker) for speaker in speakers]
    paths = ((own - mean) / sd for own, (mean, sd) in zip(paired.positions, spaces, strict=True))
    targets = np.concatenate([np.hstack([path, _changes(path)], dtype="f4") for path in paths])
    known = np.flatnonzero(np.isfinite(targets).all(axis=1))
    if len(known) < MIN_FRAMES:
        raise InputError(
            f"Only {len(known)} frames have audio and all of {', '.join(paired.sensors)}; "
            f"inversion needs {MIN_FRAMES}. Add recordings, or choose other sensors."
        )
    n_columns = targets.shape[1] // 2
    change_scales = np.maximum(targets[known, n_columns:].std(axis=0), 1e-6)
    targets[:, n_columns:] /= change_scales
    centre, view, inputs = _fit_inputs([e.static for e in paired.examples], front_end.step)
    folds = _folds(paired.examples, known)
    all_lengths = np.array([len(own) for own in paired.positions])
    judged = np.arange(0, len(all_lengths), 1 + len(targets) // AMPLE_FRAMES)
    lengths = all_lengths[judged]
    sample = ranges(offsets_of(all_lengths)[judged], lengths)

    def fit(fold: int) -> tuple[Member, dict[str, Array], Array]:
        rows, seed = known[folds[known] != fold], options.seed * N_FOLDS + fold
        member = fit_member(inputs, targets, rows, options.method, options.gaussians, seed)
        return member, *member.estimate(inputs[sample[folds[sample] == fold]])

    members, estimates, variances = zip(*workers.map(fit, range(N_FOLDS), "Training"), strict=True)
    in_order = np.argsort(np.argsort(folds[sample], kind="stable"))
    held_out = {m: np.concatenate([own[m] for own in estimates])[in_order] for m in estimates[0]}
    known = np.isfinite(targets[sample]).all(axis=1)
    truth, units = targets[sample, :n_columns], np.append(np.ones(n_columns), change_scales)
    spreads = np.repeat([spaces[index][1] for index in judged], lengths, axis=0)
    smoothed = {name: _smooth(own * units, truth, lengths) for name, own in held_out.items()}
    blend = {options.method: 1.0}
    if options.method == "best":
        blend = _blend({name: own[known] for name, (own, _) in smoothed.items()}, truth[known])
        blended = np.sum([weight * held_out[name] for name, weight in blend.items()], axis=0)
        smoothed["best"] = _smooth(blended * units, truth, lengths)
    errors = {
        name: measure_errors(p * spreads, truth * spreads) for name, (p, _) in smoothed.items()
    }
    path, stiffness = smoothed[options.method]
    doubts = np.concatenate(variances)[in_order, :n_columns]
    return InversionModel(
        method=options.method,
        sensors=paired.sensors,
        front_end=front_end,
        centre=centre,
        view=view,
        normaliser=normaliser,
        members=members,
        blend=blend,
        change_scales=change_scales,
        stiffness=stiffness,
        calibration=_calibrate((path - truth)[known] ** 2, doubts[known]),
        validation={
            name: (float(rmse.mean()), float(np.nan_to_num(r).mean()))
            for name, (rmse, r) in reversed(errors.items())
        },
        record=with_examples(TrainingRecord(skipped=paired.skipped), paired.examples),
    )


def _fit_inputs(statics: Sequence[Array], step: float) -> tuple[Array, Projection, Array]:
    """Return the features' mean, the view of the rest, and (time, input) what it gives.

    Few features are followed over 200 ms. An encoder's many hold their context already.
    """
    frames = np.concatenate(statics)
    frames -= (centre := frames.mean(axis=0, dtype=float).astype(np.float32))
    context, n_bases = (round(0.1 / step), 6) if len(centre) <= _FEW_FEATURES else (0, 1)
    view = standardise(modulations(len(centre), context, n_bases), frames)
    return centre, view, view.apply_to_each([own - centre for own in statics])


def _changes(path: Array) -> Array:
    return np.gradient(path, axis=0) if len(path) > 1 else path * np.nan


def _folds(examples: Sequence[Example], known: Array) -> Array:
    """Return (time,) each frame's fold: by prompt, or if prompts are few by take, or by time."""
    lengths = [len(example.static) for example in examples]
    takes = [example.utterance.take for example in examples]
    prompts = [fingerprint(e.text) if e.text else e.utterance.take for e in examples]
    for keys in (prompts, takes):
        folds = np.repeat(np.unique(keys, return_inverse=True)[1] % N_FOLDS, lengths)
        if np.bincount(folds[known], minlength=N_FOLDS).min() > len(known) / (3 * N_FOLDS):
            return folds
    borders = known[len(known) * np.arange(1, N_FOLDS) // N_FOLDS]
    return np.searchsorted(borders, np.arange(sum(lengths)), "right")


def _blend(estimates: Mapping[str, Array], targets: Array) -> dict[str, float]:
    """Return the weights, in tenths that sum to 1, with the least held-out error."""
    errors = np.array([(own - targets).ravel() for own in estimates.values()], float)
    tenths = np.array([w for w in np.ndindex((11,) * len(errors)) if sum(w) == 10]) / 10
    best = tenths[np.einsum("wi,ij,wj->w", tenths, errors @ errors.T, tenths).argmin()]
    return {name: weight for name, weight in zip(estimates, best.tolist(), strict=True) if weight}


def _smooth(estimates: Array, truth: Array, lengths: Array) -> tuple[Array, Array]:
    """Return the best trajectories, and (column,) the stiffness that gave them."""
    utterances = np.split(estimates, offsets_of(lengths)[1:-1])

    def paths(stiffness: Array) -> Array:
        return np.concatenate([likeliest_path(own, stiffness) for own in utterances])

    ones = np.ones(truth.shape[1])
    errors = [np.nansum((paths(value * ones) - truth) ** 2, axis=0) for value in _STIFFNESSES]
    stiffness = np.take(_STIFFNESSES, np.argmin(errors, axis=0))
    return paths(stiffness), stiffness


def _calibrate(squared_errors: Array, variances: Array) -> Array:
    """Fit each column's squared errors as a constant plus a multiple of the mixture's variance."""
    total, typical = squared_errors.mean(axis=0), variances.mean(axis=0)
    slopes = ((variances - typical) * squared_errors).mean(axis=0) / (variances.var(axis=0) + 1e-12)
    slopes = np.clip(slopes, 0, (1 - _LEAST_CONSTANT_SHARE) * total / (typical + 1e-12))
    return np.array([total - slopes * typical, slopes])
