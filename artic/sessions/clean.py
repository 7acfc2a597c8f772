"""Writing a corrected copy of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.outputs import check_results, write_results
from artic.core.skips import Skip, count_skips, report_skips
from artic.core.summaries import Summarised, Summary
from artic.core.workers import start_workers
from artic.ema_io.corpora.manifest import rewriting
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.corpora.writing import path_for, start_corpus, write_companions
from artic.ema_io.palate import format_outline
from artic.sessions.cleaning import (
    Cleaning,
    Plan,
    check_some,
    clean_sweep,
    map_planned,
    with_sweeps,
)
from artic.sessions.findings import describe_references
from artic.sessions.flags import FLAGS_FILE, Flag, as_flags, format_flags
from artic.sessions.palates import read_palate
from artic.sessions.receipts import Receipt, plan_key, read_receipt, write_with_receipt
from artic.sessions.reviewed import read_reviewed
from artic.sessions.sittings import find_sittings
from artic.sessions.survey import Survey, survey_sittings


@dataclass(frozen=True)
class CleanResult(Summarised):
    """What `clean_corpus` wrote.

    Attributes
    ----------
    filled, missing
        The parts of the working sensors' samples that were interpolated, and that are NaN.
    flags
        The faults that were found.
    references
        For each reference sensor its RMS movement in mm: in the median sweep before and after
        correction, and in the worst sweep after it.
    n_reused
        How many of the sweeps an earlier run had finished.
    """

    folder: Path
    n_sweeps: int
    filled: float
    missing: float
    flags: Sequence[Flag] = field(repr=False)
    references: Sequence[dict[str, Any]] = field(repr=False)
    skipped: Sequence[Skip] = field(repr=False)
    n_reused: int = 0

    @property
    def corpus(self) -> Corpus:
        """The cleaned corpus."""
        return read_corpus(self.folder)

    def _summary(self) -> Summary:
        facts = {"folder": self.folder, "sweeps": self.n_sweeps, "faults": len(self.flags)}
        shares = {"filled": f"{self.filled:.2%}", "missing": f"{self.missing:.2%}"}
        return Summary("Cleaned", facts | shares | count_skips(self.skipped), self.references)


def clean_corpus(
    corpus: CorpusLike,
    out: PathLike,
    *,
    cutoff: float | None = None,
    max_gap: float | None = None,
    mask: bool = True,
    remove_drift: bool = False,
    rate: float | None = None,
    flags: PathLike | None = None,
    only: Selection = None,
    jobs: int | None = None,
) -> CleanResult:
    """Write ``out/<id>.h5`` for each sweep, with its audio, labels and transcript beside it.

    In order: faults are masked, head movement is removed, the bite plane is made level, drift is
    removed, short gaps are filled, and each sensor is filtered and resampled. What is masked and
    too long to fill is NaN. Each step goes into the recording's history, and none is repeated.

    Parameters
    ----------
    corpus
        A folder of sweeps, which is never changed.
    out
        A new or empty folder, or an earlier result. A sweep in it is kept if it was made from the
        same data in the same way, so a stopped run resumes.
    cutoff, max_gap, mask, remove_drift, rate
        See `Cleaning`.
    flags
        A ``flags.csv`` from `check_corpus`, with rows removed, changed or added. Its spans are
        masked, and no others.
    only, jobs
        The utterances to clean, and the number of cores.
    """
    cleaning, out = Cleaning(cutoff, max_gap, mask, remove_drift, rate), Path(out)
    corpus = read_corpus(corpus)
    if flags is not None:
        if not mask:
            raise InputError("Flags say what to mask, so they cannot go with --no-mask. Drop one.")
        cleaning = replace(cleaning, reviewed=read_reviewed(Path(flags), corpus))
    skips: list[Skip] = []
    chosen = with_sweeps(read_corpus(corpus, only=only), skips)
    reviewed_here = flags is not None and Path(flags).resolve() == (out / FLAGS_FILE).resolve()
    check_results(out, [] if reviewed_here else [FLAGS_FILE])
    marked = (
        replace(u, speech=s.is_speech(u)) for s in find_sittings(chosen) for u in s.utterances
    )
    start_corpus(out, replace(chosen, utterances=tuple(marked)))
    written: list[Receipt] = []
    references, n_reused = [], 0
    with start_workers(jobs) as workers, rewriting(out):
        for survey in survey_sittings(corpus, chosen, workers):
            done = list(map_planned(partial(_write, out), survey, cleaning, workers, skips))
            _write_palate(out, survey, corpus, skips)
            movements = [(one.references, one.movement) for one, _ in done]
            references += describe_references(survey.sitting.name, movements)
            written += [one for one, _ in done]
            n_reused += sum(reused for _, reused in done)
        # An earlier run's file would pass for this one's.
        for failed in chosen.by_id.keys() - {one.id for one in written}:
            (out / f"{failed}.h5").unlink(missing_ok=True)
        check_some(written, f"No sweep of {corpus.root} could be cleaned.", skips)
        found = [flag for one in written for flag in one.flags]
        if not reviewed_here:
            write_results(out, {FLAGS_FILE: format_flags(found)})
    reason = "faults that the flags do not list, which stay in the data"
    skips += [Skip(reason, one.id, one.n_overruled) for one in written if one.n_overruled]
    report_skips(skips)
    n_samples = max(sum(one.n_samples for one in written), 1)
    filled = sum(one.n_filled for one in written) / n_samples
    missing = sum(one.n_missing for one in written) / n_samples
    return CleanResult(out, len(written), filled, missing, found, references, skips, n_reused)


def _write(out: Path, utterance: Utterance, plan: Plan) -> tuple[Receipt, bool]:
    """Write an utterance, and tell whether an earlier run had already cleaned its sweep."""
    path, key = path_for(out, utterance, ".h5"), plan_key(utterance.id, plan)
    write_companions(out, utterance)
    if receipt := read_receipt(path, key):
        return receipt, True
    recording, corrected = clean_sweep(plan)
    used = [name not in plan.setup.unused for name in recording.sensors]
    missing = recording.missing.compress(used, axis=1)
    receipt = Receipt(
        utterance.id,
        as_flags(utterance.id, corrected.recording, corrected.faults),
        recording.references,
        corrected.movement.tolist(),
        n_samples=missing.size,
        n_filled=0 if recording.filled is None else int(recording.filled.sum()),
        n_missing=int(missing.sum()),
        n_overruled=corrected.n_overruled,
    )
    write_with_receipt(path, recording, key, receipt)
    return receipt, False


def _write_palate(out: Path, survey: Survey, corpus: Corpus, skips: list[Skip]) -> None:
    """Put the palate in each folder of the sitting, under the speaker's name if that is shared."""
    speaker = survey.sitting.speaker
    shared = {u.id.rpartition("/")[0] for u in corpus if u.speaker != speaker}
    names = [
        Path(folder, f"{speaker}_pal.dat" if folder in shared else "palate.csv").as_posix()
        for folder in {utterance.id.rpartition("/")[0] for utterance in survey.chosen}
    ]
    try:
        if palate := read_palate(survey):
            write_results(out, dict.fromkeys(names, format_outline(palate.points)))
    except InputError as error:
        skips.append(Skip("palates that were not written", str(error)))
