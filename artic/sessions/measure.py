"""Measuring the gesture of every labelled token."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from artic.core.errors import InputError, check_choice, check_range
from artic.core.files import PathLike
from artic.core.labels import Labels
from artic.core.outputs import check_results, write_results
from artic.core.skips import Skip, count_skips, name_some, report_skips
from artic.core.summaries import Summarised, Summary
from artic.core.workers import start_workers
from artic.ema_io.audio import read_audio_header
from artic.ema_io.clocks import check_lengths
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.tables import format_table
from artic.ema_io.textgrid import format_textgrid
from artic.kinematics.landmarks import THRESHOLD, Gesture, Landmarks, NoGestureError, Trajectory
from artic.kinematics.tokens import ANCHORS, MARGIN, find_token_gesture
from artic.kinematics.tract import Signal, needs_palate
from artic.sessions import gesture_rows, landmark_grids, tokens
from artic.sessions.cleaning import Cleaned, check_some, map_cleaned, with_sweeps
from artic.sessions.gesture_rows import COLUMNS, CURVE_COLUMNS, Row
from artic.sessions.landmark_grids import Marks, grid_name
from artic.sessions.signals import Deriver
from artic.sessions.sittings import find_sittings
from artic.sessions.survey import survey_sittings
from artic.sessions.tokens import SignalRule, Token

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Measurements(Summarised):
    """One row for each token and signal, and the utterances that were left out."""

    rows: Sequence[Row] = field(repr=False)
    skipped: Sequence[Skip] = field(repr=False)

    @cached_property
    def table(self) -> "DataFrame":
        """The rows as a data frame, with the columns of the CSV file."""
        from pandas import DataFrame

        return DataFrame(list(self.rows), columns=list(COLUMNS))

    @property
    def failures(self) -> dict[str, int]:
        """The number of failed rows for each reason."""
        return dict(Counter(row["reason"] for row in self.rows if "reason" in row).most_common())

    def _summary(self) -> Summary:
        facts = {"rows": len(self.rows)} | self.failures | count_skips(self.skipped)
        return Summary("Measurements", facts)


@dataclass(frozen=True)
class _Job:
    labels: frozenset[str]
    rules: Sequence[SignalRule]
    tier: str | None
    anchor: str
    margin: float
    threshold: float
    groups: Mapping[str, str]
    n_points: int
    with_grids: bool
    corrected: Path | None


class _Measured(NamedTuple):
    rows: list[Row]
    curves: list[Row]
    labels: set[str]
    obstacles: dict[str, str]
    grids: dict[str, str]


def measure_corpus(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    labels: str | Iterable[str] | None = None,
    signals: str | Iterable[str] | None = None,
    tier: str | None = None,
    anchor: str = "auto",
    margin: float = MARGIN,
    threshold: float = THRESHOLD,
    jaw: str | None = None,
    raw: bool = False,
    textgrids: PathLike | None = None,
    landmarks: PathLike | None = None,
    curves: PathLike | None = None,
    n_points: int = 21,
    only: Selection = None,
    jobs: int | None = None,
) -> Measurements:
    """Find MVIEW's seven landmarks for each token, and durations, speeds, stiffness and lags.

    Parameters
    ----------
    corpus
        Sweeps with labels. Those that are not cleaned yet are cleaned in memory first.
    out
        A CSV file for the table. One that was edited since it was written is not replaced.
    labels
        The labels to measure. By default those that ``signals`` names, or all but silence.
    signals
        Names that `derive_signal` reads, for all labels or, like "t,d=tongue_tip_z", for some.
        By default each phone's usual articulator.
    tier
        The tier of intervals or points with the tokens. By default the phones.
    anchor, margin, threshold
        See `find_token_gesture`.
    jaw
        A method of `decouple_jaw`, such as "auto", to measure the tongue and the lower lip
        without the jaw's movement.
    raw
        Measure the sweeps as they are stored, with no cleaning at all.
    textgrids
        A folder for TextGrids with the landmarks, plateaus and missing data.
    landmarks
        A folder of such TextGrids, corrected in Praat, to take the landmarks from.
    curves, n_points
        A CSV file for each token's signal, at this many times from its start to its end.
    only, jobs
        The utterances to measure, and the number of cores.
    """
    check_choice("anchor", anchor, ANCHORS)
    check_range("margin", margin, 0, 3600)
    check_range("threshold", threshold, 0.01, 0.99)
    check_range("n_points", n_points, 2, 1000)
    for path in (out, curves):
        if path is not None:
            _check_table(Path(path))
    if out is not None and curves is not None and Path(out).resolve() == Path(curves).resolve():
        raise InputError(f"{out} cannot hold both the table and the curves. Name two files.")
    if landmarks is not None and not Path(landmarks).is_dir():
        raise InputError(f"{landmarks} is not a folder. Name the one that --textgrids wrote.")
    rules, wanted = tokens.parse_signals(signals), tokens.parse_labels(labels)
    if not wanted and all(rule.labels for rule in rules):
        wanted = frozenset(label for rule in rules for label in rule.labels)
    corpus = read_corpus(corpus)
    skips: list[Skip] = []
    chosen = tokens.one_for_each_take(with_sweeps(read_corpus(corpus, only=only), skips), skips)
    ids = [utterance.id for utterance in chosen if tokens.has_labels(utterance)]
    check_some(ids, f"{corpus.root} has no labels. Put a .TextGrid or .lab beside each sweep.", [])
    speech = (u for s in find_sittings(chosen) for u in s.utterances if s.is_speech(u))
    skips += [Skip("sweeps without labels", u.id) for u in speech if not tokens.has_labels(u)]
    measured: list[_Measured] = []
    if textgrids is not None:
        check_results(Path(textgrids), map(grid_name, ids))
    with start_workers(jobs) as workers:
        job = _Job(
            *(wanted, rules, tier, anchor, margin, threshold, tokens.find_groups(chosen)),
            n_points=0 if curves is None else n_points,
            with_grids=textgrids is not None,
            corrected=None if landmarks is None else Path(landmarks),
        )
        for survey in survey_sittings(corpus, chosen.select(ids), workers, raw=raw):
            deriver = Deriver.of(survey, [rule.signal for rule in rules], jaw, workers)
            work = partial(_measure, job, deriver)
            measured += map_cleaned(work, survey, workers, skips)
    check_some(measured, f"No utterance of {corpus.root} could be measured.", skips)
    rows = _gather(measured, job, skips)
    if textgrids is not None:
        write_results(Path(textgrids), {k: v for one in measured for k, v in one.grids.items()})
    if out is not None:
        _write_table(Path(out), COLUMNS, rows)
    if curves is not None:
        _write_table(Path(curves), CURVE_COLUMNS, (row for one in measured for row in one.curves))
    report_skips(skips)
    return Measurements(rows, skips)


def _check_table(path: Path) -> None:
    if path.suffix.casefold() != ".csv":
        raise InputError(f"{path} would be a CSV table. Give it a name that ends in .csv.")
    if path.exists() and path.stat().st_size:
        check_results(path.absolute().parent, [path.name])


def _write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    if path.is_file() and not path.stat().st_size:  # As mktemp leaves it.
        path.unlink()
    write_results(path.absolute().parent, {path.name: format_table(columns, rows)})


def _gather(measured: list[_Measured], job: _Job, skips: list[Skip]) -> list[Row]:
    """Return all rows, unless a slip in the labels or signals has made them useless."""
    rows = [row for one in measured for row in one.rows]
    present = {label for one in measured for label in one.labels}
    if not rows:
        raise InputError(
            f"No token has the label {name_some(sorted(job.labels)) or 'of a sound'}. The tier "
            f"holds: {name_some(sorted(present - {''}), 80)}."
        )
    skips += [Skip("labels that never occur", label) for label in sorted(job.labels - present)]
    derived = {row["signal"] for row in rows if "sensors" in row}
    obstacles = {name: text for one in measured for name, text in one.obstacles.items()}
    for name, text in obstacles.items():
        if not derived or (name not in derived and any(name == r.signal for r in job.rules)):
            raise InputError(text)
    if not derived:
        raise InputError(
            f"No usual articulator is known for {name_some(sorted({r['label'] for r in rows}))}. "
            "Name a signal, like --signal lip_aperture."
        )
    return rows


def _measure(job: _Job, deriver: Deriver, cleaned: Cleaned) -> _Measured:
    utterance, recording = cleaned.utterance, deriver.prepare(cleaned)
    if utterance.audio and utterance.audio.path != utterance.articulation.path:  # type: ignore[union-attr]
        check_lengths(utterance.id, recording, read_audio_header(utterance.audio.path).duration)
    tier, written = tokens.read_tier(utterance, job.tier), utterance.read_labels()
    words = next((t for name, t in written.tiers.items() if "word" in name.casefold()), ())
    marks = None
    if job.corrected:
        marks = landmark_grids.read_marks(job.corrected / grid_name(utterance.id))
    result = _Measured([], [], {tokens.normalise(label) for *_, label in tier}, {}, {})
    signals: dict[str, tuple[Signal, Trajectory]] = {}
    found: dict[str, list[tuple[Token, Landmarks]]] = {}
    who = {"id": utterance.id, "speaker": utterance.speaker, "group": job.groups[utterance.speaker]}
    for token in tokens.find_tokens(tier, words, job.labels):
        names = tokens.signals_for(token.interval.label, job.rules, recording, cleaned.setup.roles)
        for name in names or [""]:
            row = who | gesture_rows.token_row(token) | {"signal": name, "status": "failed"}
            result.rows.append(row)
            if name and name not in signals and name not in result.obstacles:
                try:
                    signal = deriver.derive(recording, name, cleaned)
                    trajectory = Trajectory(signal.values, recording.rate, recording.start)
                    signals[name], found[name] = (signal, trajectory), []
                except InputError as error:
                    result.obstacles[name] = str(error)
            if name not in signals:
                row["reason"] = "signal not available" if name else "no signal for this label"
                continue
            signal, trajectory = signals[name]
            row["sensors"] = " ".join(signal.sensors)
            row["palate"] = deriver.palate.source if deriver.palate and needs_palate(name) else None
            if job.n_points:
                points = (row, signal, trajectory, token.interval, job.n_points)
                result.curves.extend(gesture_rows.curve_rows(*points))
            try:
                gesture, row["landmarks"] = _find(job, marks, name, signal, trajectory, token)
                row |= gesture_rows.gesture_row(gesture, signal, recording)
                found[name].append((token, gesture.landmarks))
            except NoGestureError as error:
                row["reason"] = str(error)
    gesture_rows.relate(result.rows)
    if job.with_grids:
        used = dict.fromkeys(name for signal, _ in signals.values() for name in signal.sensors)
        base = written if written.names else Labels({"phones": tier})
        grid = landmark_grids.add_landmarks(base, found, recording, list(used))
        end = recording.start + recording.duration
        result.grids[grid_name(utterance.id)] = format_textgrid(grid, end)
    return result


def _find(
    job: _Job, marks: Marks | None, name: str, signal: Signal, trajectory: Trajectory, token: Token
) -> tuple[Gesture, str]:
    """Return a token's gesture, and whether its landmarks are "automatic" or "edited"."""
    given = None if marks is None else landmark_grids.landmarks_of(marks, name, token, job.margin)
    try:
        gesture = find_token_gesture(
            trajectory,
            signal.openness,
            token.interval,
            anchor=job.anchor,
            margin=job.margin,
            threshold=job.threshold,
        )
    except NoGestureError:
        if given is None:
            raise
    else:
        if given is None or all(
            abs(a - b) < 1e-6 for a, b in zip(given, gesture.landmarks, strict=True)
        ):
            return gesture, "automatic"
    return trajectory.measure(given), "edited"
