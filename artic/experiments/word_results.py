"""Testing recognisers of words side by side, and reporting how they did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from artic.analysis.scores import Pair, Score, align_tokens, percent
from artic.analysis.scoring import score_decoding
from artic.analysis.significance import matched_pairs, ratio_interval
from artic.core.corpus import Corpus
from artic.core.labels import is_silence
from artic.core.skips import Skip
from artic.core.workers import Workers
from artic.language.lexicon import Lexicon
from artic.models.decoding import decode_corpus
from artic.models.words.decoder import WordDecoder
from artic.viz.charts import plot_word_errors
from artic.viz.report import Report

_N_PHONE_ERRORS = 10


@dataclass(frozen=True)
class Trial:
    """One system's scores on some utterances. Trials on different utterances add up.

    Attributes
    ----------
    phones
        The phones of the recognised words, against the first pronunciations of the right ones.
    sounds
        The words again, with homophones counted as right.
    """

    words: Score
    phones: Score
    sounds: Score

    def __add__(self, other: "Trial") -> "Trial":
        return Trial(
            *(
                Score(a.unit, a.utterances + b.utterances, a.skipped + b.skipped)
                for a, b in zip(vars(self).values(), vars(other).values(), strict=True)
            )
        )


def run_trial(decoder: WordDecoder, test: Corpus, workers: Workers) -> Trial:
    """Decode and score a test set. Use ``decoder.changed(model)`` for each further model."""
    decoding = decode_corpus(decoder.model, test, decoder, "words", workers)
    words, lexicon = score_decoding(test, decoding, workers), decoder.lexicon
    words = replace(words, skipped=(*decoder.skipped, *decoding.skipped, *words.skipped))
    phones = (replace(u, pairs=_phone_pairs(u.pairs, lexicon)) for u in words.utterances)
    sounds = (replace(u, pairs=_merge_homophones(u.pairs, lexicon)) for u in words.utterances)
    return Trial(words, Score("phones", tuple(phones)), Score("words", tuple(sounds)))


@dataclass
class Comparison:
    """The trials of named systems, in the order in which they were first added."""

    trials: dict[str, Trial] = field(default_factory=dict)

    def add(self, system: str, trial: Trial) -> None:
        """Add a trial, such as one speaker's or one fold's, to a system's."""
        self.trials[system] = self.trials[system] + trial if system in self.trials else trial

    @property
    def skipped(self) -> list[Skip]:
        """What the trials left out."""
        return [skip for trial in self.trials.values() for skip in trial.words.skipped]

    def results(self, contrasts: Iterable[tuple[str, str]] | None = None) -> dict[str, Any]:
        """Return the numbers. ``contrasts`` are (before, after); by default each with the next."""
        pairs = pairwise(self.trials) if contrasts is None else contrasts
        return {
            "systems": {name: _describe(trial) for name, trial in self.trials.items()},
            "contrasts": [
                {"before": a, "after": b} | contrast(self.trials[a].words, self.trials[b].words)
                for a, b in pairs
            ],
        }


def contrast(before: Score, after: Score) -> dict[str, Any]:
    """Return how far the errors fall, on the utterances that two scores share.

    The relative reduction is given for all words together, and as the mean over speakers.
    """
    later = {utterance.id: utterance.errors for utterance in after.utterances}
    shared = [utterance for utterance in before.utterances if utterance.id in later]
    old, new = np.array([u.errors for u in shared]), np.array([later[u.id] for u in shared])
    speakers, n = np.array([u.speaker for u in shared]), [u.n for u in shared]
    own = {
        speaker: 1 - new[speakers == speaker].sum() / total
        for speaker in dict.fromkeys(speakers.tolist())
        if (total := old[speakers == speaker].sum())
    }
    return {
        "n_utterances": len(shared),
        "reduction": (old - new).sum() / sum(n) if sum(n) else np.nan,
        "reduction_interval": ratio_interval(old - new, n),
        "relative": 1 - new.sum() / old.sum() if old.sum() else np.nan,
        "relative_speaker_mean": np.mean(list(own.values())) if own else np.nan,
        "relative_by_speaker": own,
        "p": matched_pairs(old.tolist(), new.tolist()),
    }


def report_words(report: Report, results: Mapping[str, Any], level: int = 1) -> None:
    """Add the figure and tables of `Comparison.results`, under headings of some level."""
    systems = results["systems"]
    report.heading("Word errors", level).note(_describe_overlap(systems))
    report.figure(plot_word_errors(systems), "Word errors of each speaker, with 95% intervals.")
    report.table(
        (
            {"system": name, "words": totals["n"], "errors": percent(totals, "error_rate")}
            | {kind: percent(part, "error_rate") for kind, part in totals["kinds"].items()}
            | {"homophones forgiven": percent(totals["homophones_merged"], "error_rate")}
            for name, totals in systems.items()
        ),
        "Substitutions, deletions and insertions over the words spoken. The 95% intervals come "
        "from resampling utterances, so they hold for these speakers, not for new ones.",
    )
    for key, title in (("speakers", "speaker"), ("severities", "severity")):
        groups = dict.fromkeys(group for totals in systems.values() for group in totals[key])
        if groups:
            report.heading(f"By {title}", level).table(
                {title: group, "system": name, "words": part["n"]}
                | {"errors": percent(part, "error_rate")}
                | {kind: percent(each, "error_rate") for kind, each in part["kinds"].items()}
                for group in groups
                for name, totals in systems.items()
                if (part := totals[key].get(group))
            )
    if results["contrasts"]:
        report.heading("Differences", level).table(
            map(_contrast_row, results["contrasts"]),
            "Positive means fewer errors. p is from the matched-pairs test of Gillick and Cox "
            "over utterances, without correction for the number of comparisons.",
            decimals=3,
        )
    report.heading("Commonest phone errors", level).table(
        (
            {"system": name, "reference > hypothesis (count)": _list_errors(totals["phone_errors"])}
            for name, totals in systems.items()
        ),
        "The phones of the recognised words against those of the prompts. - is a gap.",
    )


def summary_rows(results: Mapping[str, Any]) -> list[dict[str, str]]:
    """Return `Comparison.results` for the terminal: each system's word errors by speaker."""
    systems = results["systems"]
    speakers = dict.fromkeys(name for totals in systems.values() for name in totals["speakers"])

    def rate(totals: Mapping[str, Any] | None) -> str:
        return "" if not totals or totals["error_rate"] is None else f"{totals['error_rate']:.1%}"

    return [
        {"word errors": name}
        | {speaker: rate(totals["speakers"].get(speaker)) for speaker in speakers}
        | {"all": percent(totals, "error_rate")}
        | {"prompts seen": f"{totals['n_prompts_seen']} of {totals['n_prompts_known']}"}
        for name, totals in systems.items()
    ]


def _describe(trial: Trial) -> dict[str, Any]:
    def with_kinds(score: Score) -> dict[str, Any]:
        return score.totals() | {"kinds": {k: s.totals() for k, s in score.by("kind").items()}}

    def groups(name: str) -> dict[str, Any]:
        return {key: with_kinds(part) for key, part in trial.words.by(name).items() if key}

    return with_kinds(trial.words) | {
        "speakers": groups("speaker"),
        "severities": groups("severity"),
        "homophones_merged": trial.sounds.totals(),
        "phone_errors": trial.phones.commonest_errors(_N_PHONE_ERRORS),
    }


def _describe_overlap(systems: Mapping[str, Mapping[str, Any]]) -> str:
    shares = [t["n_prompts_seen"] / max(t["n_prompts_known"], 1) for t in systems.values()]
    seen = " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))
    text = f"The vocabulary is closed, and {seen} of the test prompts occur in training."
    return text + " Expect more errors on new material." * (max(shares) > 0)


def _contrast_row(found: Mapping[str, Any]) -> dict[str, Any]:
    low, high = (100 * bound for bound in found["reduction_interval"])
    return {
        "from": found["before"],
        "to": found["after"],
        "points": f"{100 * found['reduction']:.1f} ({low:.1f} to {high:.1f})",
        "relative": f"{found['relative']:.1%}",
        "relative, mean of speakers": f"{found['relative_speaker_mean']:.1%}",
        "p": found["p"],
    }


def _list_errors(errors: Sequence[Mapping[str, Any]]) -> str:
    return ", ".join(
        f"{e['reference'] or '-'} > {e['hypothesis'] or '-'} ({e['count']})" for e in errors
    )


def _phone_pairs(pairs: Sequence[Pair], lexicon: Lexicon) -> tuple[Pair, ...]:
    said, heard = (
        [
            phone
            for pair in pairs
            if (word := pair[side]) and word in lexicon
            for phone in lexicon[word][0]
            if not is_silence(phone)
        ]
        for side in (0, 1)
    )
    return align_tokens(said, heard)


def _merge_homophones(pairs: Sequence[Pair], lexicon: Lexicon) -> tuple[Pair, ...]:
    def sounds(word: str | None) -> set[tuple[str, ...]]:
        return set(lexicon.pronunciations.get(word or "", ()))

    return tuple((said, said if sounds(said) & sounds(heard) else heard) for said, heard in pairs)
