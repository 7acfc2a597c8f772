"""Comparing what was heard with the labels or transcripts of a corpus."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from artic.analysis.decoded import read_decoding
from artic.analysis.scores import Score, UtteranceScore, align_tokens
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError, check_choice
from artic.core.files import PathLike
from artic.core.frames import STEP, frame_at, frame_centres, labels_at
from artic.core.labels import SILENCE, Interval, Tier, is_silence
from artic.core.skips import Skip, name_some, report_skips
from artic.core.workers import Workers, start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.language.lexicon import plain_arpabet
from artic.language.words import fingerprint, split_words
from artic.models.examples import check_some_left, for_each
from artic.models.hypotheses import Decoding, Hypothesis

UNITS = ("phones", "words")
_NOTHING = Hypothesis(())


def score(
    corpus: CorpusLike,
    decoded: Decoding | PathLike,
    *,
    only: Selection = None,
    unit: str | None = None,
    jobs: int | None = None,
) -> Score:
    """Count the errors of a recogniser.

    Phones are compared with the labels and words with the transcripts. A frame lasts 10 ms and
    has the label at its centre. An utterance that could not be decoded, or that is listed and
    has no hypothesis, counts as wholly wrong.

    Parameters
    ----------
    decoded
        The result of `artic.decode`, the folder that it wrote, or another recogniser's
        transcripts as a file with an id and its tokens on each line.
    only
        The utterances to score. By default those that were decoded.
    unit
        "phones" or "words". By default what was decoded; for another recogniser's file, the
        unit whose references hold more of its tokens.
    """
    corpus = read_corpus(corpus)
    decoding = decoded if isinstance(decoded, Decoding) else read_decoding(Path(decoded), corpus)
    only = [*decoding.hypotheses, *decoding.failed] if only is None else only
    with start_workers(jobs) as workers:
        result = score_decoding(read_corpus(corpus, only=only), decoding, workers, unit)
    report_skips(result.skipped)
    return result


def score_decoding(
    corpus: Corpus, decoding: Decoding, workers: Workers, unit: str | None = None
) -> Score:
    """Score every utterance of a corpus."""
    unit = unit or decoding.unit or _likelier_unit(corpus, decoding)
    check_choice("unit", unit, UNITS)
    if unit == "words" and decoding.unit == "phones":
        raise InputError("Phones were decoded, so words cannot be scored. Decode with a lexicon.")
    prompts, trained_on = set(decoding.training_prompts), set(decoding.trained_on)

    references: dict[str, Tier] = {}
    spelling: dict[str, str] = {}
    unknown: list[Skip] = []
    if unit == "phones":
        references, _ = for_each(Utterance.read_phones, corpus, workers, "Reading")
        spelling, unknown = match_phones(corpus, references.values(), decoding)

    def score_one(utterance: Utterance) -> UtteranceScore:
        heard, frames, seen = decoding.hypotheses.get(utterance.id, _NOTHING), (0, 0), None
        if unit == "words":
            said, tokens = split_words(utterance.read_text()), split_words(" ".join(heard.tokens))
        else:
            reference = respell(references.get(utterance.id) or utterance.read_phones(), spelling)
            tier = respell(heard.tiers.get("phones", ()), spelling)
            said = _spoken(token.label for token in reference)
            tokens = _spoken([t.label for t in tier] if decoding.unit == "words" else heard.tokens)
            tokens = [spelling.get(token, token) for token in tokens]
            if tier or (heard is _NOTHING and decoding.unit):
                frames = _count_frames(reference, tier)
        with suppress(InputError):  # Without a transcript, the overlap is reported as unknown.
            seen = fingerprint(utterance.read_text()) in prompts if prompts else None
        return UtteranceScore(
            id=utterance.id,
            speaker=utterance.speaker,
            pairs=align_tokens(said, tokens),
            n_frames=frames[0],
            n_frames_right=frames[1],
            severity=utterance.severity,
            prompt_seen=seen,
            trained_on=utterance.id in trained_on,
            take=utterance.take,
        )

    scores, skipped = for_each(
        score_one, corpus, workers, "Scoring", "utterances without a reference"
    )
    check_some_left(len(scores), corpus, skipped)
    if not scores.keys() & decoding.hypotheses.keys():
        raise InputError(
            f"None of the chosen utterances of {corpus.root} was decoded. Check the list."
        )
    skipped += [
        Skip("hypotheses that are missing (counted as wholly wrong)", name)
        for name in scores
        if name not in decoding.hypotheses
    ]
    return Score(unit, tuple(scores.values()), (*skipped, *unknown))


def match_phones(
    corpus: Corpus, references: Iterable[Tier], decoding: Decoding
) -> tuple[dict[str, str], list[Skip]]:
    """Return a spelling in which labels and model agree, and the phones that the model lacks."""
    said = Counter(_spoken(token.label for tier in references for token in tier))
    heard = (token for hypothesis in decoding.hypotheses.values() for token in hypothesis.tokens)
    known = set(_spoken(decoding.phones or heard))
    lacking = sum(count for phone, count in said.items() if phone not in known)
    # A few stressed vowels that a model with stress marks lacks are errors, not another spelling.
    spelling = plain_arpabet({*said, *known}) if 5 * lacking > said.total() else {}
    known = {spelling.get(phone, phone) for phone in known}
    unknown = {phone: n for phone, n in said.items() if spelling.get(phone, phone) not in known}
    if not decoding.phones:
        return spelling, []
    if 2 * sum(unknown.values()) > said.total():
        raise InputError(
            f"The labels of {corpus.root} are in other phones ({name_some(sorted(unknown))}) than "
            f"the model ({name_some(sorted(known))}). Give both the same names."
        )
    reason = "reference phones that the model lacks (counted as errors)"
    return spelling, [Skip(reason, phone, count) for phone, count in sorted(unknown.items())]


def respell(tier: Tier, spelling: Mapping[str, str]) -> Tier:
    """Return labels in the spelling that `match_phones` gives, with all silences as one."""
    labels = (SILENCE if is_silence(t.label) else spelling.get(t.label, t.label) for t in tier)
    return tuple(Interval(t.start, t.end, label) for t, label in zip(tier, labels, strict=True))


def _spoken(labels: Iterable[str]) -> list[str]:
    return [label for label in labels if not is_silence(label)]


def _count_frames(reference: Tier, heard: Tier) -> tuple[int, int]:
    """Return the number of labelled frames within the audio, and how many of them are right."""
    times = frame_centres(int(frame_at((heard or reference)[-1].end, STEP)), STEP)
    labelled = (truth := labels_at(reference, times)) != ""
    return int(labelled.sum()), int(np.sum(labelled & (truth == labels_at(heard, times))))


def _likelier_unit(corpus: Corpus, decoding: Decoding) -> str:
    votes = dict.fromkeys(("words", "phones"), 0)
    for utterance in corpus.utterances[:50]:
        tokens = decoding.hypotheses.get(utterance.id, _NOTHING).tokens
        with suppress(InputError):
            votes["words"] += 1 + len(
                {*split_words(utterance.read_text())} & {*split_words(" ".join(tokens))}
            )
        with suppress(InputError):
            votes["phones"] += 1 + len(
                {token.label for token in utterance.read_phones()} & {*tokens}
            )
    return max(votes, key=votes.__getitem__)
