"""Writing derived signals, sample by sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.outputs import TEXT_AT_ONCE, check_results, write_results
from artic.core.skips import Skip, report_skips
from artic.core.workers import in_groups, start_workers
from artic.ema_io.corpora.manifest import read_manifest
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.corpora.writing import claim_for_corpus
from artic.ema_io.tables import format_table
from artic.kinematics.derivatives import derivative, length
from artic.sessions.cleaning import Cleaned, check_some, map_cleaned, with_sweeps
from artic.sessions.signals import Deriver, value_columns
from artic.sessions.survey import survey_sittings
from artic.sessions.tokens import split_names


@dataclass(frozen=True)
class DeriveResult:
    """The files that `derive_corpus` wrote, and what it left out."""

    paths: Sequence[Path] = field(repr=False)
    skipped: Sequence[Skip] = field(repr=False)


def derive_corpus(
    corpus: CorpusLike,
    out: PathLike,
    signals: str | Iterable[str],
    *,
    jaw: str | None = None,
    raw: bool = False,
    only: Selection = None,
    jobs: int | None = None,
) -> DeriveResult:
    """Write ``out/<id>.csv`` with each signal and its velocity, acceleration and speed.

    Parameters
    ----------
    corpus
        Sweeps that are not cleaned yet are cleaned in memory first.
    out
        A new or empty folder, or an earlier result in which none of these tables was edited.
    signals
        Names that `derive_signal` reads.
    jaw, raw, only, jobs
        As for `measure_corpus`.
    """
    if not (names := split_names(signals)):
        raise InputError("Name at least one signal, such as lip_aperture or tongue_tip_z.")
    corpus, out = read_corpus(corpus), Path(out)
    skips: list[Skip] = []
    chosen = with_sweeps(read_corpus(corpus, only=only), skips)
    claim_for_corpus(out, corpus)
    if read_manifest(out):
        raise InputError(f"{out} holds a corpus. Name a new folder for the signals.")
    check_results(out, (f"{name}.csv" for name in chosen.by_id))
    paths = []
    with start_workers(jobs) as workers:
        for survey in survey_sittings(corpus, chosen, workers, raw=raw):
            deriver = Deriver.of(survey, names, jaw, workers)
            work = partial(_table, names, deriver)
            tables = map_cleaned(work, survey, workers, skips)
            for some in in_groups(tables, lambda table: len(table[1]), TEXT_AT_ONCE):
                write_results(out, dict(some))
                paths += [out / name for name, _ in some]
    check_some(paths, f"No signals could be derived from {corpus.root}.", skips)
    for failed in {out / f"{name}.csv" for name in chosen.by_id} - set(paths):
        failed.unlink(missing_ok=True)  # An earlier run's file would pass for this one's.
    report_skips(skips)
    return DeriveResult(paths, skips)


def _table(names: Sequence[str], deriver: Deriver, cleaned: Cleaned) -> tuple[str, str]:
    recording = deriver.prepare(cleaned)
    columns = {"time": recording.times}
    for name in names:
        signal = deriver.derive(recording, name, cleaned)
        velocity = derivative(values := signal.values.astype(float), recording.rate)
        kinds = {"": values, "_velocity": velocity}
        kinds["_acceleration"] = derivative(velocity, recording.rate)
        for kind, table in kinds.items():
            columns |= zip(value_columns(signal, name + kind), table.T.round(5), strict=True)
        columns[f"{name}_speed"] = length(velocity).round(5)
    rows = np.column_stack(list(columns.values())).tolist()
    return f"{cleaned.utterance.id}.csv", format_table(list(columns), rows)
