"""Counts of errors, and the rates that follow from them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from math import isnan, nan
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from artic.analysis.significance import ratio_interval
from artic.core.skips import Skip, count_skips
from artic.core.summaries import Summarised, Summary

Pair = tuple[str | None, str | None]
"""A reference token and what was heard. None stands for a deletion's or insertion's gap."""


def align_tokens(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[Pair, ...]:
    """Pair two sequences with the fewest substitutions, deletions and insertions.

    >>> align_tokens(["a", "b"], ["b"])
    (('a', None), ('b', 'b'))
    """
    numbers = {token: number for number, token in enumerate({*reference, *hypothesis})}
    pairs: list[Pair] = []
    for step in Levenshtein.opcodes(*([numbers[t] for t in s] for s in (reference, hypothesis))):
        said = reference[step.src_start : step.src_end]
        heard = hypothesis[step.dest_start : step.dest_end]
        pairs += zip_longest(said, heard)
    return tuple(pairs)


@dataclass(frozen=True)
class UtteranceScore:
    """One utterance's aligned tokens and frames.

    ``prompt_seen`` is None where the transcript or the training prompts are unknown. Utterances of
    one ``take`` are the same speech, heard by several microphones.
    """

    id: str
    speaker: str
    pairs: tuple[Pair, ...] = field(repr=False)
    n_frames: int = 0
    n_frames_right: int = 0
    severity: str | None = None
    prompt_seen: bool | None = None
    trained_on: bool = False
    take: str | None = None

    @property
    def n(self) -> int:
        """Number of reference tokens."""
        return sum(said is not None for said, _ in self.pairs)

    @property
    def kind(self) -> str:
        """For words: whether the reference is one of the "single words" or the "sentences"."""
        return "sentences" if self.n > 1 else "single words"

    @property
    def errors(self) -> int:
        """Substitutions, deletions and insertions."""
        return sum(said != heard for said, heard in self.pairs)


@dataclass(frozen=True)
class Score(Summarised):
    """How well some utterances were recognised. Rates are fractions, NaN without a reference.

    Token counts leave silences out. Frames include them, with all silences as one label.
    """

    unit: str
    utterances: tuple[UtteranceScore, ...] = field(repr=False)
    skipped: tuple[Skip, ...] = field(default=(), repr=False)

    @property
    def confusions(self) -> Counter[Pair]:
        """How often each reference token was heard as each token, itself included."""
        return Counter(pair for utterance in self.utterances for pair in utterance.pairs)

    @property
    def error_rate(self) -> float:
        """(S + D + I) / N."""
        return _ratio(self._column("errors"), self._column("n"))

    @property
    def frame_accuracy(self) -> float:
        """The share of labelled frames that have the right phone."""
        return _ratio(self._column("n_frames_right"), self._column("n_frames"))

    def select(self, keep: Callable[[UtteranceScore], object]) -> "Score":
        """Return the score of some of the utterances."""
        return replace(self, utterances=tuple(filter(keep, self.utterances)))

    def by(self, name: str) -> dict[Any, "Score"]:
        """Return a score for each value of a field, such as "speaker" or "severity"."""
        groups: dict[Any, list[UtteranceScore]] = {}
        for utterance in self.utterances:
            groups.setdefault(getattr(utterance, name), []).append(utterance)
        return {key: Score(self.unit, tuple(group)) for key, group in groups.items()}

    def totals(self) -> dict[str, Any]:
        """Return counts, rates and 95% intervals as JSON holds them, with None for NaN."""
        pairs, n = self.confusions.items(), self._column("n")
        lost = [sum(k for pair, k in pairs if pair[side] is None) for side in (1, 0)]
        hits = sum(count for (said, heard), count in pairs if said == heard)
        seen = [u.prompt_seen for u in self.utterances if u.prompt_seen is not None]
        totals = {
            "n_utterances": len(self.utterances),
            "n": sum(n),
            "substitutions": sum(n) - hits - lost[0],
            "deletions": lost[0],
            "insertions": lost[1],
            "error_rate": self.error_rate,
            "error_rate_interval": self._interval("errors", "n"),
            "correct": _ratio([hits], n),
            "accuracy": 1 - self.error_rate,
            "n_frames": sum(self._column("n_frames")),
            "frame_accuracy": self.frame_accuracy,
            "frame_accuracy_interval": self._interval("n_frames_right", "n_frames"),
            "n_prompts_known": len(seen),
            "n_prompts_seen": sum(seen),
            "n_trained_on": sum(self._column("trained_on")),
        }
        return {
            name: None if isnan(value[0] if isinstance(value, tuple) else value) else value  # type: ignore[arg-type]
            for name, value in totals.items()
        }

    def commonest_errors(self, limit: int | None = None) -> list[dict[str, Any]]:
        """Return the reference, hypothesis and count of each kind of error, the commonest first."""
        return [
            {"reference": said, "hypothesis": heard, "count": count}
            for (said, heard), count in self.confusions.most_common()
            if said != heard
        ][:limit]

    def to_dict(self) -> dict[str, Any]:
        """Return the totals, each group's, the confusions and what was skipped."""
        fields = {"speakers": "speaker", "severities": "severity"}
        fields |= {"kinds": "kind"} if self.unit == "words" else {}
        groups = {
            title: {key: score.totals() for key, score in self.by(name).items() if key is not None}
            for title, name in fields.items()
        }
        return {"unit": self.unit, **self.totals(), **groups} | {
            "confusions": self.commonest_errors(),
            "skipped": count_skips(self.skipped),
        }

    def describe_overlap(self) -> str:
        """Return how much of the test material the model had seen."""
        seen = [u.prompt_seen for u in self.utterances if u.prompt_seen is not None]
        text = "Test prompts seen in training: " + (
            f"{sum(seen)} of {len(seen)}." if seen else "unknown, for want of transcripts."
        )
        if n_trained := sum(self._column("trained_on")):
            text += f" The model was trained on {n_trained} of these very utterances."
        return text

    def rows(self) -> list[dict[str, Any]]:
        """Return a table for people: each speaker, words and sentences apart, and all together."""
        groups = list(self.by("speaker").items())
        if self.unit == "words" and len(kinds := self.by("kind")) > 1:
            groups += sorted(kinds.items(), reverse=True)
        groups += [("all", self)] if len(groups) > 1 else []
        return [
            {"speaker": name, "utterances": totals["n_utterances"], "N": totals["n"]}
            | {
                kind[0].upper(): totals[kind]
                for kind in ("substitutions", "deletions", "insertions")
            }
            | {f"{self.unit[:-1]} errors": percent(totals, "error_rate")}
            | ({"frames right": percent(totals, "frame_accuracy")} if self._has_frames else {})
            for name, totals in ((name, score.totals()) for name, score in groups)
        ]

    @property
    def _has_frames(self) -> bool:
        return any(self._column("n_frames"))

    def _column(self, name: str) -> list[int]:
        return [getattr(utterance, name) for utterance in self.utterances]

    def _interval(self, counts: str, totals: str) -> tuple[float, float]:
        """Resample takes: a second microphone repeats the first one's errors."""
        numbers: dict[object, int] = {}
        keys = (u.take or index for index, u in enumerate(self.utterances))
        takes = np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)
        first, second = (np.bincount(takes, self._column(name)) for name in (counts, totals))
        low, high = ratio_interval(first, second)
        if low == high:  # Resampling knows no other take, but this share of them may differ.
            unseen = 1 - 0.025 ** (1 / len(first))
            return low * (1 - unseen), max(high, high + unseen * (1 - high))
        return low, high

    def _summary(self) -> Summary:
        facts = {"overlap": self.describe_overlap()} | count_skips(self.skipped)
        return Summary("Score", facts, self.rows())


def percent(totals: Mapping[str, Any], name: str) -> str:
    """Return one rate of `Score.totals` with its interval.

    >>> percent({"rate": 0.25, "rate_interval": (0.2, 0.3)}, "rate")
    '25.0% (20.0-30.0)'
    """
    if totals[name] is None:
        return ""
    bounds = totals[f"{name}_interval"]
    return f"{totals[name]:.1%}" + (
        f" ({100 * bounds[0]:.1f}-{100 * bounds[1]:.1f})" if bounds else ""
    )


def _ratio(counts: Sequence[int], totals: Sequence[int]) -> float:
    return sum(counts) / sum(totals) if sum(totals) else nan
