"""Forced alignment of transcripts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np

from artic.core.corpus import Corpus, Utterance
from artic.core.files import PathLike
from artic.core.frames import frame_centres, labels_at
from artic.core.labels import Tier, is_silence
from artic.core.outputs import check_outside, check_results, check_unshared, write_results
from artic.core.skips import Skip, count_skips, report_skips
from artic.core.summaries import Summarised, Summary
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.ema_io.tables import format_table, read_rows
from artic.language.lexicon import LexiconLike, read_lexicon
from artic.models.decoding import phone_decoder
from artic.models.examples import check_some_left, for_each
from artic.models.hypotheses import FACTS_FILE, as_textgrids
from artic.models.storage import ModelLike, read_model
from artic.models.transcripts import Aligner, look_up

TABLE_FILE = "alignment.csv"
_COLUMNS = ("id", "confidence", "omitted")


@dataclass(frozen=True)
class Alignment:
    """Where one utterance's words and phones lie.

    Attributes
    ----------
    confidence
        From 0 to 1: the share of the speech in which recognition without the transcript hears
        the aligned phone. Compare it among the utterances of a speaker.
    omitted
        Words of the transcript that were not heard.
    """

    words: Tier = field(repr=False)
    phones: Tier = field(repr=False)
    duration: float
    confidence: float
    omitted: tuple[str, ...]


@dataclass(frozen=True)
class Alignments(Summarised):
    """The alignment of each utterance id, and what was left out."""

    alignments: Mapping[str, Alignment] = field(repr=False)
    skipped: tuple[Skip, ...] = field(repr=False)

    def __getitem__(self, utterance_id: str) -> Alignment:
        return self.alignments[utterance_id]

    def __len__(self) -> int:
        return len(self.alignments)

    def rows(self) -> list[dict[str, object]]:
        """Return a row for each utterance, the least confident first."""
        return [
            {"id": name, "confidence": round(a.confidence, 3), "omitted": " ".join(a.omitted)}
            for name, a in sorted(self.alignments.items(), key=lambda item: item[1].confidence)
        ]

    def _summary(self) -> Summary:
        return Summary("Alignment", {"aligned": len(self)} | count_skips(self.skipped), self.rows())


def align(
    model: ModelLike,
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    lexicon: LexiconLike = None,
    only: Selection = None,
    jobs: int | None = None,
) -> Alignments:
    """Find where the words of each transcript, and their phones, lie in the audio.

    Pauses may fall between words and, if long, inside them. A word that was not spoken is left
    out and reported.

    Parameters
    ----------
    out
        The folder for ``<id>.TextGrid``, with tiers ``words`` and ``phones``, and for
        ``alignment.csv``, with each utterance's confidence.
    lexicon
        By default the one that the model was trained with, or else CMUdict.
    only, jobs
        As for `artic.decode`.
    """
    model, corpus = read_model(model), read_corpus(corpus, only=only)
    lexicon = read_lexicon(model.lexicon if lexicon is None else lexicon)
    if out is not None:
        _check_folder(Path(out), corpus)
    freely = phone_decoder(model)

    def align_one(utterance: Utterance) -> Alignment:
        aligner = aligners[utterance.speaker]
        front_end = aligner.model.front_end
        static, duration = front_end.extract(utterance)
        frames = front_end.transform(static)
        aligned = aligner.align(utterance.id, words[utterance.id], frames, duration)
        heard = freely(frames, duration, aligner.model)
        times = frame_centres(len(frames), front_end.step)
        forced, free = (
            np.array(["" if is_silence(label) else label for label in labels_at(tier, times)])
            for tier in (aligned.phones, heard.tiers["phones"] if heard else ())
        )
        speech = (forced != "") | (free != "")
        agreement = (forced == free)[speech].mean() if speech.any() else not aligned.omitted
        return Alignment(aligned.words, aligned.phones, duration, float(agreement), aligned.omitted)

    with start_workers(jobs) as threads:
        workers = threads.in_processes(model.front_end.is_cepstral)
        texts, skipped = for_each(Utterance.read_text, corpus, workers, "Reading")
        check_some_left(len(texts), corpus, skipped)
        words, unknown = look_up(texts, lexicon)
        lexicon = lexicon.select({word for each in words.values() for word in each})
        aligners = {
            speaker: Aligner(model.for_speaker(speaker, severity), lexicon)
            for speaker, severity in corpus.speakers.items()
        }
        found, failed = for_each(align_one, corpus.select(words), workers, "Aligning")
        skipped += unknown + failed
        check_some_left(len(found), corpus, skipped)
        skipped += [
            Skip("transcript words that were not heard", f"{k}: {' '.join(lost)}", len(lost))
            for k, a in found.items()
            if (lost := a.omitted)
        ]
        report_skips(skipped)
        result = Alignments(found, tuple(skipped))
        if out is not None:
            _write(Path(out), corpus, result, threads)
    return result


def _write(out: Path, tried: Corpus, result: Alignments, workers: Workers) -> None:
    items = result.alignments.items()
    labelled = {k: ({"words": a.words, "phones": a.phones}, a.duration) for k, a in items}
    rows = result.rows()
    if (out / TABLE_FILE).exists():  # An earlier run's other TextGrids stay, and so do their rows.
        earlier = (row for _, row in read_rows(out / TABLE_FILE, _COLUMNS))
        rows += (
            {**row, "confidence": float(row["confidence"])}
            for row in earlier
            if row["id"] not in tried.by_id and (out / f"{row['id']}.TextGrid").exists()
        )
    table = format_table(_COLUMNS, sorted(rows, key=itemgetter("confidence")))
    write_results(out, as_textgrids(labelled, workers) | {TABLE_FILE: table}, workers)
    for failed in tried.by_id.keys() - labelled.keys():  # An older file would pass for this run's.
        (out / f"{failed}.TextGrid").unlink(missing_ok=True)


def _check_folder(out: Path, corpus: Corpus) -> None:
    """Alignments may become the labels of a corpus that has none, but never hide the user's."""
    grids = [f"{utterance.id}.TextGrid" for utterance in corpus]
    labels = {utterance.labels.path.resolve() for utterance in corpus if utterance.labels}
    if labels and not labels <= {(out / name).resolve() for name in grids}:
        check_outside(out, corpus)
    check_unshared(out, FACTS_FILE, "decode")
    check_results(out, [TABLE_FILE, *grids])
