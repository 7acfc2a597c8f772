"""Task dynamics: overlapping gestures pull each tract variable towards their targets.

A tract variable ``x`` is a critically damped spring, ``x'' + 2 w x' + w^2 (x - target) = 0``,
whose target blends those of the active gestures (Saltzman and Munhall 1989).
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.labels import SILENCE, Interval, Tier
from artic.simulate.phones import LEXICON, PHONES
from artic.simulate.speakers import Speaker

RATE = 1000
Tract = Mapping[str, Array]
"""(time,) values of each tract variable, at `RATE` Hz."""


class _Variable(NamedTuple):
    rest: float
    frequency: float  # of the spring, in Hz
    spread: float  # of a target, from token to token


_VARIABLES = {
    "jaw": _Variable(4.0, 5.5, 1.5),  # mm of opening
    "lip_aperture": _Variable(8.0, 9.5, 1.6),  # mm
    "protrusion": _Variable(0.0, 6.0, 0.6),  # mm
    "body_location": _Variable(0.45, 5.0, 0.12),  # 0 is palatal, 0.5 velar, 1 pharyngeal
    "body_degree": _Variable(9.0, 7.5, 2.0),  # mm under the palate
    "tip_location": _Variable(4.0, 6.0, 1.8),  # mm behind the alveolar ridge
    "tip_degree": _Variable(11.0, 10.5, 0.6),  # mm under the palate
    "velum": _Variable(0.4, 8.0, 0.15),  # 0 is shut, 1 open
    "voicing": _Variable(0.3, 22.0, 0.3),  # the folds vibrate above about 0.5
    "pressure": _Variable(0.0, 25.0, 0.15),  # of the lungs; 1 in speech
}
_VOWEL_WEIGHT, _CONSONANT_WEIGHT, _REST_WEIGHT = 1.0, 12.0, 0.04
_PAUSE_CHANCE = 0.12
_JITTER = 0.013  # s, by which a gesture starts and ends early or late
_RAMP = np.hanning(81) / 40  # A gesture takes hold and lets go gradually.


def plan_timing(
    words: Sequence[str], speaker: Speaker, rng: np.random.Generator
) -> tuple[Tier, Tier]:
    """Return the phones and the words of one token of an utterance, to the millisecond."""
    tempo = (1 + 0.6 * speaker.severity) / speaker.rate * rng.lognormal(0, 0.06)
    phones: list[Interval] = []

    def say(labels: Sequence[str]) -> tuple[float, float]:
        start = end = phones[-1].end if phones else 0.0
        for label in labels:
            stretch = tempo * rng.lognormal(0, 0.17 + 0.15 * speaker.severity)
            duration = max(0.04, PHONES[label].duration * stretch)
            phones.append(Interval(end, end := round(end + duration, 3), label))
        return start, end

    spoken = []
    for index, word in enumerate(words):
        if not index or rng.random() < _PAUSE_CHANCE + 0.3 * speaker.severity:
            say([SILENCE])
        spoken.append(Interval(*say(LEXICON[word]), word))
    say([SILENCE])
    return tuple(phones), tuple(spoken)


def move_tract(phones: Tier, speaker: Speaker, rng: np.random.Generator) -> Tract:
    """Return the tract variables while these phones are said."""
    n_samples = round(phones[-1].end * RATE)
    looseness = 1 + 1.2 * speaker.severity
    tract: dict[str, Array] = {}
    for name, variable in _VARIABLES.items():
        frequency = variable.frequency * (1 - 0.35 * speaker.severity)
        lead = 1.5 / (2 * np.pi * frequency)  # so that the movement is half done at the label
        weights = np.full(n_samples, _REST_WEIGHT)
        pulls = weights * _rest(name, tract)
        for index, (early, late, error) in enumerate(rng.normal(size=(len(phones), 3)).tolist()):
            phone = PHONES[phones[index].label]
            if name not in phone.targets:
                continue
            start, end = _activation(phones, index)
            first = max(0, round((start - lead + _JITTER * looseness * early) * RATE))
            last = max(0, round((end - lead + _JITTER * looseness * late) * RATE))
            span = slice(first if index else 0, last if index + 1 < len(phones) else None)
            target = phone.targets[name] + variable.spread * looseness * error
            if name != "pressure":
                target += 0.35 * speaker.severity * (variable.rest - target)
            weight = _VOWEL_WEIGHT if phone.is_vowel else _CONSONANT_WEIGHT
            weights[span] += weight
            pulls[span] += weight * target
        targets = np.pad(pulls / weights, len(_RAMP) // 2, mode="edge")
        tract[name] = follow(np.convolve(targets, _RAMP, "valid"), frequency)
    return tract


def follow(targets: Array, frequency: float) -> Array:
    """Return the path of a critically damped spring that starts at rest on its first target.

    ``targets`` is (time,) at `RATE` Hz, each held until the next; ``frequency`` is in Hz.
    """
    phase = 2 * np.pi * frequency / RATE * np.arange(round(3 * RATE / frequency))
    step_response = 1 - (1 + phase) * np.exp(-phase)
    response = np.diff(step_response, prepend=0)
    return targets[0] + np.convolve(targets - targets[0], response)[: len(targets)]


def _rest(name: str, tract: Tract) -> Array | float:
    """An idle tongue tip rides on the tongue body and the jaw."""
    if name == "tip_degree":
        return 2.5 + 0.6 * tract["jaw"] + 0.3 * tract["body_degree"] + 7 * tract["body_location"]
    if name == "tip_location":
        return 1.0 + 8 * tract["body_location"]
    return _VARIABLES[name].rest


def _activation(phones: Tier, index: int) -> tuple[float, float]:
    """A vowel's gestures run on under the consonants on each side of it."""
    start, end, label = phones[index]
    if PHONES[label].is_vowel:
        before, after = phones[index - 1], phones[index + 1]
        if before.label != SILENCE and not PHONES[before.label].is_vowel:
            start -= 0.8 * (before.end - before.start)
        if after.label != SILENCE and not PHONES[after.label].is_vowel:
            end += 0.4 * (after.end - after.start)
    return start, end
