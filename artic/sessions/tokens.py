"""Choosing the labelled tokens to measure, and a signal for each."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.labels import Interval, Tier, is_silence
from artic.core.recording import Recording
from artic.core.skips import Skip
from artic.ema_io.session import find_session
from artic.kinematics.tokens import articulators_of
from artic.kinematics.tract import sensor_for


class Token(NamedTuple):
    """A labelled ``interval``, its ``number`` in the tier from 1, and the labels around it."""

    number: int
    interval: Interval
    previous: str
    next: str
    word: str


class SignalRule(NamedTuple):
    """A ``signal`` for some ``labels``, or for all if there are none."""

    signal: str
    labels: frozenset[str]


def _as_list(given: str | Iterable[str] | None) -> list[str]:
    """Return one text or several as a list."""
    return [given] if isinstance(given, str) else list(given or ())


def split_names(given: str | Iterable[str] | None) -> list[str]:
    """Return the names in one text or several, which commas may separate."""
    return [name.strip() for text in _as_list(given) for name in text.split(",") if name.strip()]


def normalise(label: str) -> str:
    """Return a label as it is compared: as written, whichever way its accents are encoded."""
    return unicodedata.normalize("NFC", label.strip())


def parse_labels(given: str | Iterable[str] | None) -> frozenset[str]:
    """Read labels, several of which may be joined by commas.

    >>> sorted(parse_labels(["p, b", "m"]))
    ['b', 'm', 'p']
    """
    return frozenset(map(normalise, split_names(given)))


def parse_signals(given: str | Iterable[str] | None) -> list[SignalRule]:
    """Read rules like "lip_aperture" and "t,d=tongue_tip_z"."""
    parts = (text.rpartition("=") for text in _as_list(given))
    return [
        SignalRule(signal.strip(), parse_labels(labels))
        for labels, _, signals in parts
        for signal in signals.split(",")
    ]


def read_tier(utterance: Utterance, tier: str | None) -> Tier:
    """Read a tier by its name, or the phones. Points become intervals that take no time."""
    if tier is None:
        return utterance.read_phones()
    labels = utterance.read_labels()
    found = [name for name in labels.names if name.casefold() == tier.strip().casefold()]
    if not found:
        raise InputError(f"{utterance.id} has no tier {tier!r}, only {', '.join(labels.names)}.")
    name = tier if tier in found else found[0]
    if name in labels.tiers:
        return labels.tiers[name]
    return tuple(Interval(time, time, label) for time, label in labels.points[name])


def find_tokens(tier: Tier, words: Tier, labels: frozenset[str]) -> list[Token]:
    """Return the tokens with these labels, or all but the silences."""
    names = ["", *(normalise(label) for *_, label in tier), ""]
    tokens, at = [], 0
    for number, (start, end, _) in enumerate(tier, 1):
        label, middle = names[number], (start + end) / 2
        if label in labels if labels else not is_silence(label) or (start == end and not label):
            while at < len(words) and words[at].end < middle:
                at += 1
            word = words[at].label if at < len(words) and words[at].start <= middle else ""
            around = names[number - 1], names[number + 1]
            tokens.append(Token(number, Interval(start, end, label), *around, word))
    return tokens


def signals_for(
    label: str, rules: Sequence[SignalRule], recording: Recording, roles: Mapping[str, str]
) -> list[str]:
    """Return the signals that the rules give a label, or else that of its usual articulator."""
    if ruled := [rule.signal for rule in rules if not rule.labels or label in rule.labels]:
        return list(dict.fromkeys(ruled))
    usual = articulators_of(label)
    return [*(name for name in usual if sensor_for(recording, name, roles)), *usual][:1]


def one_for_each_take(corpus: Corpus, skips: list[Skip]) -> Corpus:
    """Keep one microphone's utterance of each take, one with labels if possible."""
    takes: dict[str, Utterance] = {}
    for utterance in sorted(corpus, key=lambda utterance: not has_labels(utterance)):
        if takes.setdefault(utterance.take, utterance) is not utterance:
            skips.append(Skip("second microphones' copies of a take", utterance.id))
    return replace(corpus, utterances=tuple(u for u in corpus if takes[u.take] is u))


def has_labels(utterance: Utterance) -> bool:
    """Tell whether an utterance has a label file."""
    return bool(utterance.labels or utterance.annotation)


def find_groups(corpus: Corpus) -> dict[str, str]:
    """Return each speaker's group from ``session.toml``, or else their severity, or else ""."""
    groups = {}
    for speaker, utterance in {utterance.speaker: utterance for utterance in corpus}.items():
        named = find_session(min(utterance.paths).parent).groups
        folded = {name.casefold(): group for name, group in named.items()}
        groups[speaker] = folded.get(speaker.casefold()) or utterance.severity or ""
    return groups
