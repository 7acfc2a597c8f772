"""Checking a corpus: every fault, and a report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from artic.core.corpus import Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.outputs import check_results, write_results
from artic.core.skips import Skip, report_skips
from artic.core.summaries import Summarised, Summary
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.kinematics.drift import Drift
from artic.sessions.check_report import SittingCheck, check_report
from artic.sessions.findings import Sweep, comparable, describe_setup, examine, follow_sensors
from artic.sessions.flags import AUDIO, FLAGS_FILE, Flag, format_flags
from artic.sessions.sound import flag_lengths, flag_sound
from artic.sessions.survey import Survey, survey_sittings

_REPORT = "report.html"


@dataclass(frozen=True)
class CheckResult(Summarised):
    """What `check_corpus` found.

    Attributes
    ----------
    flagged
        The part of the working sensors' samples that lie in a fault.
    notes
        For each sitting, what cleaning would do to it and on what grounds.
    skipped
        The files that cannot be read, each of which also has a flag.
    """

    n_utterances: int
    flagged: float
    flags: Sequence[Flag] = field(repr=False)
    notes: Mapping[str, Sequence[str]] = field(repr=False)
    skipped: Sequence[Skip] = field(repr=False)
    report: Path | None = None

    @property
    def counts(self) -> dict[str, int]:
        """The number of flags for each reason."""
        return dict(Counter(flag.reason for flag in self.flags).most_common())

    def _summary(self) -> Summary:
        facts = {"utterances": self.n_utterances, "samples in faults": f"{self.flagged:.2%}"}
        return Summary("Check", facts | self.counts, [flag._asdict() for flag in self.flags])


class _Seen(NamedTuple):
    utterance: Utterance
    sweep: Sweep | None
    audio_end: float | None
    flags: list[Flag]
    skips: list[Skip]


def check_corpus(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    jobs: int | None = None,
) -> CheckResult:
    """Find what is wrong with each sensor, sweep and audio file.

    The limits come from each sitting's own statistics.

    Parameters
    ----------
    corpus
        A folder of sweeps, which is never changed.
    out
        A folder for ``flags.csv`` and ``report.html``.
    only, jobs
        The utterances to check, and the number of cores.
    """
    corpus = read_corpus(corpus)
    chosen = read_corpus(corpus, only=only)
    if out is not None:
        check_results(Path(out), [FLAGS_FILE, _REPORT])
    sittings: list[SittingCheck] = []
    seen: list[_Seen] = []
    with start_workers(jobs) as workers:
        for survey in survey_sittings(corpus, chosen, workers):
            looks = list(
                workers.in_processes(least=16).map(
                    partial(_look, survey), survey.chosen, survey.sitting.name
                )
            )
            sittings.append(_compare(survey, looks))
            seen += looks
        rest = [utterance for utterance in chosen if not utterance.articulation]
        heard = list(workers.in_processes().map(partial(_look, None), rest, "Audio"))
    with_sweeps = {utterance.speaker for utterance in corpus if utterance.articulation}
    flags = [flag for sitting in sittings for flag in sitting.flags]
    for utterance, _, end, found, _ in heard:
        flags += found
        if utterance.speaker in with_sweeps:
            flags.append(Flag(utterance.id, "", 0.0, end or 0.0, "missing_sweep"))
    flags.sort(key=lambda flag: (flag.id, flag.start))
    skips = [skip for one in seen + heard for skip in one.skips]
    flagged = sum(s.flagged_seconds for s in sittings) / (sum(s.seconds for s in sittings) or 1)
    notes = {sitting.name: sitting.notes for sitting in sittings}
    result = CheckResult(len(chosen), flagged, flags, notes, skips)
    report_skips(skips)
    if out is None:
        return result
    page = check_report(chosen, sittings, flags, flagged, skips)
    write_results(Path(out), {FLAGS_FILE: format_flags(flags), _REPORT: page})
    return replace(result, report=Path(out) / _REPORT)


def _look(survey: Survey | None, utterance: Utterance) -> _Seen:
    sweep, audio_end, flags, skips = None, None, [], []

    def unreadable(sensor: str, error: InputError) -> None:
        flags.append(Flag(utterance.id, sensor, 0.0, 0.0, "unreadable"))
        skips.append(Skip("files that cannot be read", str(error)))

    try:
        if survey:
            sweep = examine(survey, utterance)
            flags += sweep.flags
    except InputError as error:
        unreadable("", error)
    try:
        if utterance.audio:
            audio = utterance.read_audio()
            audio_end = audio.duration
            flags += flag_sound(utterance.id, audio)
    except InputError as error:
        unreadable(AUDIO, error)
    return _Seen(utterance, sweep, audio_end, flags, skips)


def _compare(survey: Survey, seen: list[_Seen]) -> SittingCheck:
    """Add what shows only when a sitting's sweeps are set side by side."""
    sitting, setup = survey.sitting, survey.main
    sweeps = [one.sweep for one in seen if one.sweep]
    flags = [flag for one in seen for flag in one.flags]
    notes = describe_setup(setup) if setup else ["No sweep of this sitting can be read."]
    if any(utterance.audio for utterance in sitting.utterances):
        flags += [
            Flag(sweep.id, AUDIO, sweep.start, sweep.end, "missing_audio")
            for utterance, sweep, *_ in seen
            if sweep and not utterance.audio and sitting.is_speech(utterance)
        ]
    else:
        notes.append("There is no audio.")
    flags += flag_lengths({s.id: (s.end, end) for _, s, end, *_ in seen if s and end})
    in_line = comparable(survey, sweeps)
    drifts = follow_sensors(in_line)
    flags += _flag_drift(in_line, drifts)
    unused = setup.unused if setup else ()
    if in_line:
        first = in_line[0]
        used = np.flatnonzero([name not in unused for name in first.sensors])
        holes = [name for name in first.sensors[used[0] : used[-1]] if name in unused]
        flags += [Flag(first.id, name, first.start, first.start, "unused") for name in holes]
    ids = [one.utterance.id for one in seen]
    simulated = sitting.session.simulated
    return SittingCheck(sitting.name, notes, ids, sweeps, in_line, unused, drifts, flags, simulated)


def _flag_drift(sweeps: Sequence[Sweep], drifts: Mapping[str, Drift]) -> Iterator[Flag]:
    for sensor, drift in drifts.items():
        events = {"shift": drift.shifts, "drift": drift.drifts, "displaced": drift.displaced}
        for reason, indices in events.items():
            for sweep in (sweeps[index] for index in indices):
                end = sweep.end if reason == "displaced" else sweep.start
                yield Flag(sweep.id, sensor, sweep.start, end, reason)
