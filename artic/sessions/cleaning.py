"""The steps of cleaning, for the jobs that write clean sweeps and those that only read them."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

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
from artic.kinematics.faults import Fault
from artic.kinematics.head import REFERENCE_CUTOFF
from artic.kinematics.smoothing import fill_recording, filter_recording, resample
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


@dataclass(frozen=True, eq=False)
class Plan:
    """A sweep as it was read, and all else that decides what `clean_sweep` makes of it.

    Attributes
    ----------
    speech, mask, listed
        See `correct_sweep`.
    drift
        (sensor, axis) to subtract.
    max_gap, rate
        See `Cleaning`.
    cutoffs
        By column.
    """

    recording: Recording
    setup: Setup
    speech: bool
    mask: bool
    listed: Sequence[Fault] | None
    drift: Array | None
    max_gap: float
    cutoffs: Mapping[int, float]
    rate: float | None


class Cleaned(NamedTuple):
    """A clean ``recording`` and its setup."""

    utterance: Utterance
    recording: Recording
    setup: Setup


def map_planned(
    work: Callable[[Utterance, Plan], R],
    survey: Survey,
    cleaning: Cleaning,
    workers: Workers,
    skips: list[Skip],
) -> Iterator[R]:
    """Read a sitting's chosen sweeps and work on each. Those that fail are added to ``skips``."""
    sitting, setup = survey.sitting, survey.main
    if setup and setup.obstacle:
        raise InputError(f"{sitting.name}: {setup.obstacle}")
    if setup and not survey.raw:
        _cutoffs(setup.sample, setup, sitting.session, cleaning.cutoff)  # Checks [filters].
        logging.getLogger("artic").info(f"{sitting.name}: {' '.join(describe_setup(setup))}")
    offsets = find_offsets(survey, workers) if cleaning.remove_drift else {}

    def attempt(utterance: Utterance) -> R | Skip:
        try:
            drift = offsets.get(utterance.take)
            return work(utterance, plan_sweep(utterance, survey, cleaning, drift))
        except InputError as error:
            named = utterance.id.rpartition("/")[2] in str(error)
            return Skip(UNUSABLE, str(error) if named else f"{utterance.id}: {error}")

    for result in workers.in_processes(least=16).map(attempt, survey.chosen, sitting.name):
        if isinstance(result, Skip):
            skips.append(result)
        else:
            yield result


def map_cleaned(
    work: Callable[[Cleaned], R], survey: Survey, workers: Workers, skips: list[Skip]
) -> Iterator[R]:
    """As `map_planned`, for work on sweeps that are cleaned in memory with the defaults."""

    def clean(utterance: Utterance, plan: Plan) -> R:
        return work(Cleaned(utterance, clean_sweep(plan)[0], plan.setup))

    return map_planned(clean, survey, Cleaning(), workers, skips)


def plan_sweep(
    utterance: Utterance, survey: Survey, cleaning: Cleaning, drift: Array | None = None
) -> Plan:
    """Read a sweep and decide what to do to it. A raw survey's sweeps stay as they are stored."""
    recording, sitting = utterance.read_recording(), survey.sitting
    if (setup := survey.setup_for(recording)).obstacle:
        raise InputError(setup.obstacle)
    fresh = not (survey.raw or history.has_step(recording, history.CLEANED))
    listed = None
    if cleaning.reviewed is not None:
        listed = as_faults(cleaning.reviewed.get(utterance.id, ()), recording)
    return Plan(
        recording,
        setup,
        speech=sitting.is_speech(utterance),
        mask=cleaning.mask and fresh,
        listed=listed,
        drift=None if history.has_step(recording, history.DRIFT_REMOVED) else drift,
        max_gap=MAX_GAP * fresh if cleaning.max_gap is None else cleaning.max_gap,
        cutoffs={} if survey.raw else _cutoffs(recording, setup, sitting.session, cleaning.cutoff),
        rate=cleaning.rate,
    )


def clean_sweep(plan: Plan) -> tuple[Recording, Corrected]:
    """Return a clean sweep, and what it was before drift removal, filling and filtering."""
    corrected = correct_sweep(
        plan.recording, plan.setup, mask=plan.mask, speech=plan.speech, listed=plan.listed
    )
    recording = corrected.recording
    if (drift := plan.drift) is not None:
        recording = replace(recording, positions=recording.positions - drift.astype(np.float32))
        step = f"{history.DRIFT_REMOVED}: up to {np.abs(drift).max():.2f} mm on one axis"
        recording = history.with_step(recording, step)
    recording = filter_recording(fill_recording(recording, plan.max_gap), plan.cutoffs)
    if plan.rate:
        recording = resample(recording, plan.rate)
    if not history.has_step(recording, history.CLEANED):
        recording = history.with_step(recording, f"{history.CLEANED} {artic.__version__}")
    return recording, corrected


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


def _cutoffs(
    recording: Recording, setup: Setup, session: Session, cutoff: float | None
) -> Mapping[int, float]:
    """Return, by column, the cutoffs that are lower than any the data has had."""
    kinds = dict(session.filters) | ({} if cutoff is None else {"speech": cutoff})
    own = {
        need_sensor(key, recording, session, "[filters]"): value
        for key, value in kinds.items()
        if key not in ("speech", "reference")
    }
    applied, cutoffs = history.cutoffs_applied(recording), {}
    fresh = not history.has_step(recording, history.CLEANED)
    for column, name in enumerate(recording.sensors):
        on_head = name in setup.references
        wanted = own.get(name, kinds.get("reference" if on_head else "speech"))
        if wanted is None and fresh and column not in applied:
            wanted = REFERENCE_CUTOFF if on_head else SPEECH_CUTOFF
        if wanted and wanted < min(applied.get(column, np.inf), recording.rate / 2):
            cutoffs[column] = wanted
    return cutoffs
