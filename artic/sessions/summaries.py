"""Clinical summaries of each speaker."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.labels import Tier, is_silence
from artic.core.outputs import check_results, write_results
from artic.core.recording import LETTERS
from artic.core.sensors import role_of, speech_sensors
from artic.core.skips import Skip, report_skips
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.session import find_session
from artic.ema_io.tables import format_table
from artic.kinematics import indices
from artic.kinematics.derivatives import tangential_speed
from artic.kinematics.robust import mean, quantiles
from artic.kinematics.tract import sensor_for
from artic.sessions import tokens
from artic.sessions.cleaning import Cleaned, check_some, map_cleaned
from artic.sessions.signals import Deriver
from artic.sessions.summary_report import summary_report
from artic.sessions.survey import survey_sittings

_WHO = ("speaker", "group")
_SPREAD = ("range_x_mm", "range_y_mm", "range_z_mm", "volume_mm3", "area_mm2")
_SPEEDS = ("mean_speed_mm_s", "top_speed_mm_s")
TABLES = {
    "movement": (*_WHO, "sensor", "articulator", "span", "seconds", *_SPREAD, *_SPEEDS),
    "variability": (*_WHO, "text", "signal", "span", "n_repetitions", "sti"),
    "durations": (*_WHO, "phone", "n_tokens", "mean_s", "sd_s"),
    "group_durations": ("group", "phone", "n_speakers", "n_tokens", "mean_s", "sd_s"),
}
_REPORT = "report.html"
_KEPT_RATE = 50.0
_TOP = 0.95


@dataclass(frozen=True, eq=False)
class Summaries:
    """Tables by speaker.

    Attributes
    ----------
    movement
        Range, working space and speed of each sensor.
    variability
        The spatiotemporal index of each text that was repeated.
    durations, group_durations
        Of each phone. A group's mean is that of its speakers' means.
    """

    movement: pd.DataFrame = field(repr=False)
    variability: pd.DataFrame = field(repr=False)
    durations: pd.DataFrame = field(repr=False)
    group_durations: pd.DataFrame = field(repr=False)
    skipped: Sequence[Skip] = field(repr=False)
    report: Path | None = None


class _Moves(NamedTuple):
    """Of one sweep: for each sensor thinned rows of position, speed and seconds; and shapes."""

    samples: dict[tuple[str, str, str, bool], Array]
    shapes: dict[tuple[str, str, str], Array]
    skips: list[Skip]


def summarise_corpus(
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    signals: str | Iterable[str] | None = None,
    only: Selection = None,
    jobs: int | None = None,
) -> Summaries:
    """Summarise each speaker's movement, its variability, and the durations of their phones.

    Parameters
    ----------
    corpus
        Sweeps that are not cleaned yet are cleaned in memory first. Without sweeps there are
        only durations.
    out
        A folder for the four tables as CSV files, and ``report.html``.
    signals
        One-dimensional signals for the spatiotemporal index. By default the lower lip's height.
    only, jobs
        The utterances to use, and the number of cores.
    """
    corpus = read_corpus(corpus)
    names = tokens.split_names(signals)
    skips: list[Skip] = []
    chosen = tokens.one_for_each_take(read_corpus(corpus, only=only), skips)
    if out is not None:
        check_results(Path(out), [_REPORT, *(f"{name}.csv" for name in TABLES)])
    groups = tokens.find_groups(chosen)
    movement: list[dict[str, object]] = []
    repetitions: dict[tuple[str, str, str, str], list[Array]] = {}
    with start_workers(jobs) as workers:
        phones = _read_phones(chosen, workers, skips)
        for survey in survey_sittings(corpus, chosen, workers):
            speaker = survey.sitting.speaker
            survey = replace(survey, chosen=list(filter(survey.sitting.is_speech, survey.chosen)))
            if any(u.id in phones for u in survey.chosen):  # Silence would water the others down.
                bare = [u.id for u in survey.chosen if u.id not in phones]
                skips += [Skip("sweeps without labels", name) for name in bare]
                survey = replace(survey, chosen=[u for u in survey.chosen if u.id in phones])
            deriver = Deriver.of(survey, names, None, workers)
            work = partial(_describe, phones, names, deriver)
            moves = list(map_cleaned(work, survey, workers, skips))
            movement += ({"speaker": speaker} | row for row in _movement_rows(moves))
            for one in moves:
                skips += one.skips
                for key, shape in one.shapes.items():
                    repetitions.setdefault((speaker, *key), []).append(shape)
    durations = pd.DataFrame(
        [
            (chosen[name].speaker, tokens.normalise(label), end - start)
            for name, tier in phones.items()
            for start, end, label in tier
            if not is_silence(label)
        ],
        columns=["speaker", "phone", "seconds"],
    )
    check_some([*movement, *phones], f"{corpus.root} has no usable sweeps or phone labels.", skips)
    variability = [
        dict(zip(("speaker", "text", "signal", "span"), key, strict=True))
        | {"n_repetitions": len(shapes), "sti": indices.index_of_normalised(shapes)}
        for key, shapes in sorted(repetitions.items())
        if len(shapes) > 1
    ]
    found = [_over_sittings(movement), pd.DataFrame(variability), *_durations(durations, groups)]
    tables = {}
    for (name, columns), table in zip(TABLES.items(), found, strict=True):
        table = table.assign(group=table.speaker.map(groups)) if "speaker" in table else table
        tables[name] = table.reindex(columns=list(columns))
    report_skips(skips)
    if out is None:
        return Summaries(**tables, skipped=skips)
    files = {
        f"{name}.csv": format_table(TABLES[name], table.round(6).itertuples(index=False))
        for name, table in tables.items()
    }
    simulated = find_session(corpus.root).simulated
    files[_REPORT] = summary_report(corpus.root.resolve().name, tables, skips, simulated)
    write_results(Path(out), files)
    return Summaries(**tables, skipped=skips, report=Path(out) / _REPORT)


def _read_phones(corpus: Corpus, workers: Workers, skips: list[Skip]) -> dict[str, Tier]:
    def read(utterance: Utterance) -> Tier | Skip:
        try:
            return utterance.read_phones()
        except InputError as error:
            return Skip("labels that cannot be read", str(error))

    labelled = [utterance for utterance in corpus if utterance.labels]
    results = dict(zip((u.id for u in labelled), workers.map(read, labelled), strict=True))
    skips += [result for result in results.values() if isinstance(result, Skip)]
    return {name: result for name, result in results.items() if not isinstance(result, Skip)}


def _describe(
    phones: Mapping[str, Tier], names: Sequence[str], deriver: Deriver, cleaned: Cleaned
) -> _Moves:
    utterance, recording, roles = cleaned.utterance, cleaned.recording, cleaned.setup.roles
    speaking = np.full(recording.n_samples, utterance.id not in phones)
    span, times = "speech" if utterance.id in phones else "sweep", recording.times
    for start, end, label in phones.get(utterance.id, ()):
        speaking[slice(*np.searchsorted(times, [start, end]))] |= not is_silence(label)
    if not len(spoken := np.flatnonzero(speaking)):
        raise InputError(f"{utterance.id} has only silence in its labels.")
    every = max(int(recording.rate / _KEPT_RATE), 1)
    speed = tangential_speed(recording.positions, recording.rate)[spoken[::every], :, None]
    seconds = np.full_like(speed, every / recording.rate)
    rows = np.dstack([recording.positions[spoken[::every]], speed, seconds])
    guessed = {sensor: role for role, sensor in roles.items()}
    moves = _Moves({}, {}, [])
    for name in speech_sensors(recording):
        key = name, role_of(name) or guessed.get(name, ""), span, recording.anatomical
        own = rows[:, recording.sensors.index(name)]
        moves.samples[key] = own[~np.isnan(own).any(axis=1)]
    if not utterance.transcript:
        return moves
    text = " ".join(re.findall(r"[\w']+", utterance.read_text().casefold()))
    has_lip = recording.anatomical and sensor_for(recording, "lower_lip", roles)
    for name in names or (["lower_lip_z"] if has_lip else []):
        values = deriver.derive(recording, name, cleaned).values[spoken[0] : spoken[-1] + 1]
        if values.shape[1] > 1:
            raise InputError(f"The index needs one dimension. Use a signal like {name}_z.")
        try:
            moves.shapes[text, name, span] = indices.normalise_repetition(values[:, 0])
        except InputError:
            moves.skips.append(Skip("repetitions with missing data", f"{utterance.id} {name}"))
    return moves


def _movement_rows(moves: Sequence[_Moves]) -> Iterator[dict[str, object]]:
    parts: dict[tuple[tuple[str, str, str, bool], int], list[Array]] = {}
    for one in moves:
        for key, rows in one.samples.items():
            parts.setdefault((key, rows.shape[1]), []).append(rows)
    for ((*names, anatomical), _), some in parts.items():
        if not len(rows := np.concatenate(some)):
            continue
        positions, speed = rows[:, :-2], rows[:, -2]
        letters = [*LETTERS.values()][:: 1 if positions.shape[1] == 3 else 2]
        known = 1 if anatomical else np.nan  # A device's own axes are no directions in the mouth.
        widths = known * indices.range_of_movement(positions)
        yield (
            dict(zip(("sensor", "articulator", "span"), names, strict=True))
            | {f"range_{axis}_mm": width for axis, width in zip(letters, widths, strict=True)}
            | {
                "seconds": round(rows[:, -1].sum(dtype=float), 3),
                "volume_mm3": indices.working_space(positions) if len(letters) == 3 else np.nan,
                "area_mm2": known * indices.working_space(positions[:, [0, -1]]),
                "mean_speed_mm_s": float(mean(speed)),
                "top_speed_mm_s": float(quantiles(speed, _TOP)),
            }
        )


def _over_sittings(rows: list[dict[str, object]]) -> pd.DataFrame:
    """Average the sittings by their time. Pooled, they would count re-gluing as movement."""
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows).reindex(columns=[c for c in TABLES["movement"] if c != "group"])
    keys, values = ["speaker", "sensor", "articulator", "span"], [*_SPREAD, *_SPEEDS]
    table = table.set_index(keys)
    weights = table[values].notna().mul(table.seconds, axis=0)  # A sitting may lack some values.
    sums, totals, seconds = (
        part.groupby(keys, sort=False).sum()
        for part in (table[values] * weights, weights, table.seconds)
    )
    return (sums / totals).assign(seconds=seconds).reset_index()


def _durations(table: pd.DataFrame, groups: Mapping[str, str]) -> list[pd.DataFrame]:
    table = table.astype({"seconds": float})
    table["group"] = [groups[speaker] or speaker for speaker in table.speaker]
    by_speaker = table.groupby(["group", "speaker", "phone"]).seconds.agg(
        n_tokens="size", mean_s="mean", sd_s="std"
    )
    by_group = table.groupby(["group", "phone"]).seconds.agg(n_tokens="size", sd_s="std")
    means = by_speaker.groupby(["group", "phone"]).mean_s.agg(n_speakers="size", mean_s="mean")
    return [by_speaker.reset_index(), by_group.join(means).reset_index()]
