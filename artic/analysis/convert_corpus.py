"""Writing every utterance of a corpus in another format, passing over bad files."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TypeVar

from artic.analysis.convert_file import choose_sensors, remarks_on, write_features, write_guarded
from artic.analysis.convert_formats import FORMATS, OTHER_FORMATS, compute_features, textgrid_of
from artic.analysis.convert_sessions import carry_sessions
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import atomic
from artic.core.outputs import write_results
from artic.core.recording import Recording
from artic.core.skips import Skip, describe_skips
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.writing import (
    claim_for_corpus,
    path_for,
    start_corpus,
    write_beside_edits,
    write_companions,
)
from artic.ema_io.kaldi_folder import Entry, kaldi_key, make_entry, write_data_folder
from artic.ema_io.kaldi_matrices import write_archive
from artic.ema_io.recording_tables import tidy_rows

T = TypeVar("T")


@dataclass
class _Job:
    corpus: Corpus
    workers: Workers
    sensors: Sequence[str] | None
    n_done: int = 0
    skipped: list[Skip] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def read_sweep(self, utterance: Utterance) -> Recording:
        return choose_sensors(utterance.id, utterance.read_recording(), self.sensors)

    def require(self, part: str, what: str) -> list[Utterance]:
        """Return the utterances that have a part, and count the others."""
        having = [u for u in self.corpus if getattr(u, part)]
        if not having:
            raise InputError(f"{self.corpus.root} has no {what} to write. Choose another format.")
        reason = f"utterances without {what}"
        self.skipped += [Skip(reason, u.id) for u in self.corpus if not getattr(u, part)]
        return having

    def run(
        self,
        work: Callable[[Utterance], T],
        utterances: list[Utterance],
        *,
        only_writes: bool = False,
    ) -> Iterator[tuple[Utterance, T]]:
        """Yield each result in order. It is an error if there is none."""

        def attempt(utterance: Utterance) -> T | Skip:
            try:
                return work(utterance)
            except InputError as error:
                return Skip("utterances that cannot be converted", str(error))

        results = self.workers.in_processes(only_writes).map(attempt, utterances, "Converting")
        for utterance, result in zip(utterances, results, strict=True):
            if isinstance(result, Skip):
                self.skipped.append(result)
            else:
                self.n_done += 1
                yield utterance, result
        if not self.n_done:
            raise InputError(f"Nothing could be converted.\n{describe_skips(self.skipped)}")


def convert_corpus(
    corpus: Corpus,
    out: Path,
    to: str,
    sensors: Sequence[str] | None,
    overwrite: bool,
    jobs: int | None,
) -> tuple[int, list[Skip]]:
    """Do what `convert` does with a corpus; return how many were written, and what was not."""
    with start_workers(jobs) as workers:
        job = _Job(corpus, workers, sensors)
        if to in FORMATS:
            _write_sweeps(job, out, to)
        elif to in ("table", "ark"):
            inputs = {path for utterance in corpus for path in utterance.paths}
            write = _write_table if to == "table" else _write_archive
            index = out.with_suffix(".scp")
            if to == "ark" and not overwrite and (out.exists() or index.exists()):
                raise InputError(f"{out} or {index} exists. Choose another name, or --overwrite.")
            write_guarded(out, lambda path: write(job, path), inputs, overwrite)
        elif to == "textgrid":
            grids = job.run(textgrid_of, job.require("annotation", "labels"))
            write_results(out, {f"{utterance.id}.TextGrid": text for utterance, text in grids})
        elif to == "kaldi":
            _write_kaldi(job, out)
        else:
            heard, suffix = job.require("audio", "audio"), OTHER_FORMATS[to][0]
            claim_for_corpus(out, corpus)
            list(
                job.run(
                    lambda u: write_features(path_for(out, u, suffix), compute_features(u), to),
                    heard,
                    only_writes=True,
                )
            )
    for remark, n in Counter(job.remarks).items():
        logging.getLogger("artic").warning(f"In {n} of the sweeps: {remark}.")
    return job.n_done, job.skipped


def _write_sweeps(job: _Job, out: Path, to: str) -> None:
    form, swept = FORMATS[to], job.require("articulation", "articulation")
    start_corpus(out, job.corpus.select(utterance.id for utterance in swept))

    def write(utterance: Utterance) -> list[str]:
        recording = job.read_sweep(utterance)
        if form.keeps_files:
            write_companions(out, utterance)
        elif to == "wav" and utterance.annotation:
            grid = path_for(out, utterance, ".TextGrid")
            write_beside_edits(grid, textgrid_of(utterance), utterance.annotation.path)
        form.write(path_for(out, utterance, form.suffixes[0]), recording, utterance)
        return list(remarks_on(recording))

    written, remarks = zip(*job.run(write, swept, only_writes=True), strict=True)
    job.remarks += chain(*remarks)
    if form.reads_back:
        job.skipped += carry_sessions(out, list(written), form, job.sensors)


def _write_table(job: _Job, path: Path) -> None:
    swept = job.require("articulation", "articulation")
    with atomic(path) as temporary, temporary.open("wb") as file:
        file.write(b"id,speaker,time,sensor,x,y,z\n")
        for utterance, recording in job.run(job.read_sweep, swept):
            job.remarks += remarks_on(recording)
            file.writelines(tidy_rows(recording, [utterance.id, utterance.speaker]))


def _with_own_keys(job: _Job, utterances: list[Utterance]) -> list[Utterance]:
    first: dict[str, Utterance] = {}
    for utterance in utterances:
        if first.setdefault(kaldi_key(utterance), utterance) is not utterance:
            job.skipped.append(Skip("utterances whose Kaldi key is taken", utterance.id))
    return list(first.values())


def _write_archive(job: _Job, path: Path) -> None:
    heard = sorted(_with_own_keys(job, job.require("audio", "audio")), key=kaldi_key)
    write_archive(path, ((kaldi_key(u), f.values) for u, f in job.run(compute_features, heard)))


def _write_kaldi(job: _Job, out: Path) -> None:
    heard = _with_own_keys(job, job.require("audio", "audio"))
    claim_for_corpus(out, job.corpus)
    made = job.run(lambda utterance: make_entry(out, utterance), heard)
    entries: dict[str, Entry] = {kaldi_key(utterance): entry for utterance, entry in made}
    if any(entry.text for entry in entries.values()):  # Kaldi wants text for all or for none.
        reason = "utterances without a usable transcript"
        job.skipped += [Skip(reason, entry.id) for entry in entries.values() if not entry.text]
        entries = {key: entry for key, entry in entries.items() if entry.text}
    job.n_done = len(entries)
    write_data_folder(out, entries)
