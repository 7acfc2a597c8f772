"""Estimating articulation from audio alone."""

import io
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.outputs import TEXT_AT_ONCE, check_results, write_results
from artic.core.recording import MIDSAGITTAL, Recording
from artic.core.skips import Skip, count_skips, name_some, report_skips
from artic.core.summaries import Summarised, Summary
from artic.core.workers import Workers, in_groups, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.corpora.writing import claim_for_corpus, start_corpus, write_utterance
from artic.ema_io.tables import format_table
from artic.models.examples import check_some_left, for_each
from artic.models.inversion.model import InversionModel
from artic.models.model import AcousticModel
from artic.models.storage import read_any_model


@dataclass(frozen=True, eq=False)
class Estimate:
    """A midsagittal ``recording``, and (time, sensor, 2) its standard ``deviations`` in mm."""

    recording: Recording
    deviations: Array = field(repr=False)

    def to_csv(self) -> str:
        """Return ``time``, each ``<sensor>_x`` and ``_z``, and then each of those with ``_sd``."""
        recording, text = self.recording, io.StringIO()
        values = np.hstack([recording.positions, self.deviations]).reshape(recording.n_samples, -1)
        header = ["time", *recording.columns, *(f"{name}_sd" for name in recording.columns)]
        np.savetxt(text, np.column_stack([recording.times, values]), "%.4f", ",", "\r\n")
        return format_table(header, ()) + text.getvalue().replace("nan", "")


@dataclass(frozen=True)
class Inversion(Summarised):
    """The estimate for each utterance id."""

    estimates: Mapping[str, Estimate] = field(repr=False)
    skipped: tuple[Skip, ...] = field(default=(), repr=False)

    def __getitem__(self, utterance_id: str) -> Estimate:
        return self.estimates[utterance_id]

    def __len__(self) -> int:
        return len(self.estimates)

    def _summary(self) -> Summary:
        rows = [{"id": k, "seconds": e.recording.duration} for k, e in self.estimates.items()]
        return Summary("Inversion", {"utterances": len(self)} | count_skips(self.skipped), rows)


def invert(
    model: InversionModel | AcousticModel | PathLike,
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    jobs: int | None = None,
) -> Inversion:
    """Estimate where the sensors were. Only the audio decides the result.

    Parameters
    ----------
    model
        An inversion model or a DBN, or the path of its file. A DBN gives the mean of the
        posterior over its codes, without standard deviations.
    out
        A folder that becomes a corpus: ``<id>.csv`` with the estimates, ``<id>.h5`` with the
        positions alone, and copies of the audio, labels and transcripts.
    only
        The utterances: their ids, or a file with one id a line.
    jobs
        The cores to use. By default all.
    """
    found = model if isinstance(model, InversionModel | AcousticModel) else read_any_model(model)
    corpus = read_corpus(corpus, only=only)
    if isinstance(found, AcousticModel) and not found.articulation:
        raise InputError(
            f"A model of kind {found.kind} knows no articulation. Train one with --model inversion."
        )
    if out is not None:
        check_results(claim_for_corpus(out, corpus), (f"{name}.csv" for name in corpus.by_id))
    with start_workers(jobs) as workers:
        result = invert_corpus(found, corpus, workers)
        if out is not None:
            _write(Path(out), corpus.select(result.estimates), result, workers)
    if strangers := [name for name in corpus.speakers if name not in found.record.speakers]:
        logging.getLogger("artic").warning(
            f"The model was not trained on {name_some(strangers)}. Their positions are those of "
            f"{name_some(found.record.speakers)} making such sounds, and the errors are unknown."
        )
    report_skips(result.skipped)
    return result


def invert_corpus(
    model: InversionModel | AcousticModel, corpus: Corpus, workers: Workers
) -> Inversion:
    """Estimate every utterance, and account for those that fail."""
    if isinstance(model, InversionModel):
        estimate, sensors = model.estimate, model.sensors
    else:
        from artic.models.inversion.expectation import expectation_of

        assert model.articulation
        estimate = expectation_of(model, model.articulation)  # type: ignore[assignment]
        sensors = model.articulation.codebook.sensors
    step, history = model.front_end.step, (f"estimated from audio by {model.kind}",)

    def invert_one(utterance: Utterance) -> Estimate:
        static = model.front_end.extract(utterance).static
        try:
            values = np.array(estimate(static, utterance.speaker), np.float32)
        except InputError as error:
            raise InputError(f"{utterance.id}: {error}") from None
        positions, deviations = values.reshape(2, len(static), -1, 2)
        recording = Recording(positions, 1 / step, sensors, MIDSAGITTAL, step / 2, history=history)
        return Estimate(recording, deviations)

    workers = workers.in_processes(model.front_end.is_cepstral)
    estimates, skipped = for_each(invert_one, corpus, workers, "Inverting")
    check_some_left(len(estimates), corpus, skipped)
    return Inversion(estimates, tuple(skipped))


def _write(out: Path, corpus: Corpus, result: Inversion, workers: Workers) -> None:
    start_corpus(out, corpus, {"head": {"corrected": True}})

    def write(utterance: Utterance) -> tuple[str, str]:
        write_utterance(out, utterance, result[utterance.id].recording)
        return f"{utterance.id}.csv", result[utterance.id].to_csv()

    tables = workers.in_processes().map(write, corpus, "Writing")
    for some in in_groups(tables, lambda table: len(table[1]), TEXT_AT_ONCE):
        write_results(out, dict(some))
