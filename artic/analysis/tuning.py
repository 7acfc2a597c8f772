"""Choosing the language weight and the word penalty on held-out utterances."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from artic.analysis.scores import align_tokens
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.files import PathLike
from artic.core.skips import Skip, count_skips, name_some, report_skips
from artic.core.summaries import Summarised, Summary
from artic.core.workers import Workers, in_groups, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.language.lexicon import LexiconLike
from artic.language.words import split_words
from artic.models.decoding import first_pass
from artic.models.examples import check_some_left, for_each, identify
from artic.models.model import AcousticModel
from artic.models.storage import ModelLike, check_destination, read_model, write_model
from artic.models.words.decoder import WordDecoder, WordSearch
from artic.models.words.task import BigramLike, GrammarLike, choose_word_search, word_decoder

_WORDS_AT_ONCE = 30_000  # in all the graphs that are held together
WEIGHTS = (10.0, 17.0, 27.0, 40.0, 55.0)
PENALTIES = (-20.0, 10.0, 50.0)


@dataclass(frozen=True)
class Tuning(Summarised):
    """The best ``weight`` and ``penalty``, and the ``model`` that has them as its own.

    ``error_rates`` holds the rate for each (weight, penalty) that was tried, on ``n_words``.
    """

    weight: float
    penalty: float
    error_rates: dict[tuple[float, float], float] = field(repr=False)
    n_words: int
    model: AcousticModel = field(repr=False)
    skipped: tuple[Skip, ...] = field(default=(), repr=False)

    def rows(self) -> list[dict[str, str]]:
        """Return the word errors with a row for each weight and a column for each penalty."""
        rows: dict[float, dict[str, str]] = {}
        for (weight, penalty), rate in self.error_rates.items():
            row = rows.setdefault(weight, {"weight": f"{weight:g}"})
            row[f"penalty {penalty:g}"] = f"{rate:.1%}"
        return list(rows.values())

    def _summary(self) -> Summary:
        facts = {"weight": self.weight, "penalty": self.penalty, "words": self.n_words}
        return Summary("Tuning", facts | count_skips(self.skipped), self.rows())


def tune(
    model: ModelLike,
    corpus: CorpusLike,
    out: PathLike | None = None,
    *,
    only: Selection = None,
    lexicon: LexiconLike = None,
    lm: BigramLike = None,
    grammar: GrammarLike = None,
    weights: Iterable[float] = WEIGHTS,
    penalties: Iterable[float] = PENALTIES,
    jobs: int | None = None,
) -> Tuning:
    """Decode words with every weight and penalty, and choose the pair with the fewest errors.

    Utterances that the model was trained on or adapted to are left out, as they would favour
    too low a weight. Of pairs that tie, the one nearest to the model's present pair wins.

    Parameters
    ----------
    out
        The file for a copy of the model that decodes with the chosen pair by default.
    only
        The held-out utterances, never the test's: their ids, or a file with one id a line.
    lexicon, lm, grammar, jobs
        As for `artic.decode`.
    """
    check_destination(out, model)
    model, corpus = read_model(model), read_corpus(corpus, only=only)
    penalties = sorted(set(penalties))
    searches = [
        choose_word_search(model, weight=weight, penalty=penalty)
        for weight in sorted(set(weights))
        for penalty in penalties
    ]
    if not searches:
        raise InputError("There is nothing to try. Give at least one weight and one penalty.")
    decoder = word_decoder(model, lexicon, lm, grammar)
    with start_workers(jobs) as workers:
        corpus, skipped = _held_out(model, corpus, workers)
        versions = first_pass(model, corpus, decoder, workers)
        errors = []
        for some in in_groups(searches, lambda _: len(decoder.language.words), _WORDS_AT_ONCE):
            (*own, n_words), failed = _count_errors(corpus, versions, decoder, some, workers)
            errors += own
    if not n_words:
        raise InputError(f"The chosen transcripts of {corpus.root} hold no words. List others.")
    rates = {(s.weight, s.penalty): n / n_words for s, n in zip(searches, errors, strict=True)}
    now = decoder.search
    weight, penalty = min(
        rates, key=lambda pair: (rates[pair], abs(pair[0] - now.weight), abs(pair[1] - now.penalty))
    )
    tuned = replace(model, search=replace(model.search, word_weight=weight, word_penalty=penalty))
    report_skips(skipped := [*decoder.skipped, *skipped, *failed])
    if out is not None:
        write_model(out, tuned)
    return Tuning(weight, penalty, rates, n_words, tuned, tuple(skipped))


def _held_out(model: AcousticModel, corpus: Corpus, workers: Workers) -> tuple[Corpus, list[Skip]]:
    known = set(model.record.utterances)

    def is_known(utterance: Utterance) -> bool:
        utterance.read_text()
        return identify(utterance, utterance.read_audio().duration) in known

    seen, skipped = for_each(is_known, corpus, workers, "Reading")
    check_some_left(len(seen), corpus, skipped)
    takes = {corpus[name].take for name, was_seen in seen.items() if was_seen}
    used = [name for name in seen if corpus[name].take in takes]
    if len(used) == len(seen):
        raise InputError(
            "The model was trained on or adapted to all of these utterances. Hold some out with "
            "`artic split`, and name them with --list."
        )
    if used:
        skipped.append(Skip("utterances that the model has seen", name_some(used, 3), len(used)))
    return corpus.select(seen.keys() - used), skipped


def _count_errors(
    corpus: Corpus,
    versions: Mapping[str, AcousticModel],
    first: WordDecoder,
    searches: Sequence[WordSearch],
    workers: Workers,
) -> tuple[list[int], list[Skip]]:
    """Return each search's errors, and last the number of words. Audio is scored once."""
    decoders = list(workers.map(lambda search: first.changed(search=search), searches))

    def count(utterance: Utterance) -> list[int]:
        own, said = versions[utterance.speaker], split_words(utterance.read_text())
        frames = own.front_end.transform(own.front_end.extract(utterance).static)
        scores = np.vstack(list(first.beam_search.score(own.hmms, frames)))
        heard = (split_words(" ".join(d.recognise(scores, own.hmms) or ())) for d in decoders)
        return [*(sum(a != b for a, b in align_tokens(said, words)) for words in heard), len(said)]

    counts, skipped = for_each(count, corpus, workers, "Tuning")
    check_some_left(len(counts), corpus, skipped)
    return np.sum(list(counts.values()), axis=0).tolist(), skipped
