"""The steps of cleaning, for the jobs that write clean sweeps and those that only read them."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

import artic
from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_range
from artic.core.recording import Recording
from artic.core.skips import Skip, describe_skips
from artic.core.workers import Workers
from artic.ema_io.session import Session
from artic.kinematics import history
from artic.kinematics.derivatives import unit
from artic.kinematics.filters import ORDER, low_pass
from artic.kinematics.gaps import fill_gaps
from artic.kinematics.head import REFERENCE_CUTOFF
from artic.kinematics.resampling import resample
from artic.sessions.correction import Corrected, Setup, correct_sweep
from artic.sessions.findings import describe_setup, find_offsets
from artic.sessions.flags import Flag
from artic.sessions.reviewed import as_faults
from artic.sessions.survey import Survey, need_sensor

SPEECH_CUTOFF = 25.0
MAX_GAP = 0.04
UNUSABLE = "utterances that cannot be used"
R = TypeVar("R")


@dataclass(frozen=True)
class Cleaning:
    """How sweeps are cleaned. The defaults add nothing to a sweep that was cleaned before.

    Attributes
    ----------
    cutoff
        Of the low-pass filter on the speech sensors in Hz, or 0 for none. By default that of
        ``session.toml``, or else 25 Hz for each sensor that has not been filtered yet.
    max_gap
        The longest gap or masked span to fill, in seconds. By default 0.04.
    mask
        Whether faults become missing samples.
    remove_drift
        Whether to subtract each sensor's steps and slow drift between sweeps.
    rate
        A new sampling rate, in Hz.
    reviewed
        By utterance, the spans to mask in place of the faults that are found.
    """

    cutoff: float | None = None
    max_gap: float | None = None
    mask: bool = True
    remove_drift: bool = False
    rate: float | None = None
    reviewed: Mapping[str, Sequence[Flag]] | None = None

    def __post_init__(self) -> None:
        check_range("cutoff", self.cutoff or 1, 0.5, 25_000)
        check_range("max_gap", self.max_gap or 0, 0, 1)
        check_range("rate", 10 if self.rate is None else self.rate, 10, 50_000)


AS_STORED = Cleaning(cutoff=0, max_gap=0, mask=False)


class Cleaned(NamedTuple):
    """A clean ``recording``, what it was before filling and filtering, and its setup."""

    utterance: Utterance
    recording: Recording
    corrected: Corrected
    setup: Setup


def map_cleaned(
    work: Callable[[Cleaned], R],
    survey: Survey,
    cleaning: Cleaning,
    workers: Workers,
    skips: list[Skip],
) -> list[R]:
    """Clean a sitting's chosen sweeps and work on each. Those that fail are added to ``skips``."""
    sitting = survey.sitting
    if survey.main and survey.main.obstacle:
        raise InputError(f"{sitting.name}: {survey.main.obstacle}")
    if survey.main and not survey.raw:
        _cutoffs(survey.main.sample, sitting.session, cleaning.cutoff)  # Checks [filters].
        logging.getLogger("artic").info(f"{sitting.name}: {' '.join(describe_setup(survey.main))}")
    offsets = find_offsets(survey, workers) if cleaning.remove_drift else {}

    def attempt(utterance: Utterance) -> R | Skip:
        try:
            return work(clean_sweep(utterance, survey, cleaning, offsets.get(utterance.take)))
        except InputError as error:
            named = utterance.id.rpartition("/")[2] in str(error)
            return Skip(UNUSABLE, str(error) if named else f"{utterance.id}: {error}")

    results = list(workers.map(attempt, survey.chosen, sitting.name))
    skips.extend(result for result in results if isinstance(result, Skip))
    return [result for result in results if not isinstance(result, Skip)]


def clean_sweep(
    utterance: Utterance, survey: Survey, cleaning: Cleaning, drift: Array | None = None
) -> Cleaned:
    """Read a sweep, correct it, subtract (sensor, axis) drift, fill, filter and resample it."""
    recording = utterance.read_recording()
    setup, fresh = survey.setup_for(recording), not history.has_step(recording, history.CLEANED)
    if setup.obstacle:
        raise InputError(setup.obstacle)
    speech = survey.sitting.is_speech(utterance)
    listed = None
    if cleaning.reviewed is not None:
        listed = as_faults(cleaning.reviewed.get(utterance.id, ()), recording)
    corrected = correct_sweep(
        recording, setup, mask=cleaning.mask and fresh, speech=speech, listed=listed
    )
    recording = corrected.recording
    if drift is not None and not history.has_step(recording, history.DRIFT_REMOVED):
        recording = replace(recording, positions=recording.positions - drift.astype(np.float32))
        step = f"{history.DRIFT_REMOVED}: up to {np.abs(drift).max():.2f} mm on one axis"
        recording = history.with_step(recording, step)
    recording = _fill(recording, MAX_GAP * fresh if cleaning.max_gap is None else cleaning.max_gap)
    if not survey.raw:
        cutoffs = _cutoffs(recording, survey.sitting.session, cleaning.cutoff)
        recording = _filter(recording, cutoffs)
    if cleaning.rate:
        recording = resample(recording, cleaning.rate)
    if fresh:
        recording = history.with_step(recording, f"{history.CLEANED} {artic.__version__}")
    return Cleaned(utterance, recording, corrected, setup)


def with_sweeps(corpus: Corpus, skips: list[Skip]) -> Corpus:
    """Return the utterances that have a sweep, and count the others in ``skips``."""
    if not (ids := [utterance.id for utterance in corpus if utterance.articulation]):
        raise InputError(
            f"{corpus.root} has no articulation files for these utterances. Put each sweep beside "
            "its audio, under the same name."
        )
    skips.extend(Skip("utterances without a sweep", u.id) for u in corpus if not u.articulation)
    return corpus.select(ids)


def check_some(results: Iterable[object], what: str, skips: list[Skip]) -> None:
    """Raise `InputError` if there are no results."""
    if not list(results):
        raise InputError(f"{what}\n{describe_skips(skips)}".strip())


def _changed(recording: Recording, change: Callable[[Array], Array]) -> dict[str, Any]:
    """Change positions and directions alike."""
    arrays = {"positions": change(recording.positions)}
    for name in ("orientations", "rolls"):
        if (vectors := getattr(recording, name)) is not None:
            arrays[name] = unit(change(vectors))
    return arrays


def _fill(recording: Recording, max_gap: float) -> Recording:
    missing = recording.missing
    columns = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    if not (max_gap and len(columns)):
        return recording

    def fill(values: Array) -> Array:
        values = values.copy()
        values[:, columns] = fill_gaps(values[:, columns], recording.rate, max_gap)
        return values

    result = replace(recording, **_changed(recording, fill))
    if not (filled := missing & ~result.missing).any():
        return recording
    step = f"{history.FILLED} of up to {max_gap:g} s with cubics: {filled.sum()} samples"
    filled = filled if recording.filled is None else filled | recording.filled
    return history.with_step(replace(result, filled=filled), step)


def _cutoffs(recording: Recording, session: Session, cutoff: float | None) -> Mapping[int, float]:
    """Return, by column, the cutoffs that are lower than any the data has had."""
    general = {"speech": cutoff, "reference": None}
    own = {}
    for key, value in session.filters.items():
        if key.casefold() not in general:
            own[need_sensor(key, recording, session, "[filters]")] = value
        elif general[key.casefold()] is None:
            general[key.casefold()] = value
    applied, cutoffs = history.cutoffs_applied(recording), {}
    fresh = not history.has_step(recording, history.CLEANED)
    for column, name in enumerate(recording.sensors):
        on_head = name in recording.references
        wanted = own.get(name, general["reference" if on_head else "speech"])
        if wanted is None and fresh and column not in applied:
            wanted = REFERENCE_CUTOFF if on_head else SPEECH_CUTOFF
        if wanted and wanted < min(applied.get(column, np.inf), recording.rate / 2):
            cutoffs[column] = wanted
    return cutoffs


def _filter(recording: Recording, cutoffs: Mapping[int, float]) -> Recording:
    groups: dict[float, list[int]] = {}
    for column in np.flatnonzero(~recording.missing.all(axis=0)).tolist():
        if column in cutoffs:
            groups.setdefault(cutoffs[column], []).append(column)
    if not groups:
        return recording

    def smooth(values: Array) -> Array:
        values = values.copy()
        for cutoff, columns in groups.items():
            values[:, columns] = low_pass(values.take(columns, axis=1), recording.rate, cutoff)
        return values

    steps = [history.filter_step(cutoff, ORDER, columns) for cutoff, columns in groups.items()]
    return replace(recording, **_changed(recording, smooth), history=(*recording.history, *steps))
