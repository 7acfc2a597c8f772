"""The simulator's language: each phone as a set of gestures, and words made of those phones."""

from collections.abc import Mapping
from typing import NamedTuple

from artic.core.labels import SILENCE


class Phone(NamedTuple):
    """Mean ``duration`` in seconds, and a target for each tract variable that the phone controls.

    A constriction degree below 0 lies beyond the palate, so the closure is fast and firm.
    """

    duration: float
    targets: Mapping[str, float]
    is_vowel: bool = False


def _vowel(duration: float, location: float, degree: float, jaw: float, lips: float) -> Phone:
    body = {"body_location": location, "body_degree": degree}
    rounding = {"lip_aperture": lips, "protrusion": 4.0 if lips < 7 else 0.0}
    return Phone(duration, {**body, **rounding, "jaw": jaw, **_VOICED, **_ORAL}, is_vowel=True)


_ORAL = {"velum": 0.0}
_NASAL = {"velum": 1.0, "voicing": 1.0, "pressure": 1.0}
_VOICED = {"voicing": 1.0, "pressure": 1.0}
_VOICELESS = {"voicing": -0.3, "pressure": 1.0}
_LABIAL = {"lip_aperture": -3.0, "jaw": 3.0}
_ALVEOLAR = {"tip_location": 0.0, "tip_degree": -3.0, "jaw": 2.5}
_VELAR = {"body_location": 0.5, "body_degree": -4.0}
_SIBILANT = {"jaw": 1.0, **_VOICELESS, **_ORAL}

PHONES: Mapping[str, Phone] = {
    SILENCE: Phone(0.25, {"pressure": -0.3}),
    "iy": _vowel(0.130, 0.00, 2.5, 3.0, 10.0),
    "ih": _vowel(0.090, 0.12, 6.0, 4.5, 11.0),
    "eh": _vowel(0.105, 0.25, 10.0, 7.0, 13.0),
    "ae": _vowel(0.150, 0.45, 14.5, 10.5, 17.0),
    "aa": _vowel(0.150, 1.00, 15.0, 11.5, 17.0),
    "ah": _vowel(0.095, 0.78, 11.0, 7.0, 12.0),
    "uw": _vowel(0.130, 0.55, 3.5, 3.5, 3.5),
    "p": Phone(0.100, {**_LABIAL, **_VOICELESS, **_ORAL}),
    "b": Phone(0.080, {**_LABIAL, **_VOICED, **_ORAL}),
    "m": Phone(0.085, {**_LABIAL, **_NASAL}),
    "t": Phone(0.095, {**_ALVEOLAR, **_VOICELESS, **_ORAL}),
    "d": Phone(0.075, {**_ALVEOLAR, **_VOICED, **_ORAL}),
    "n": Phone(0.080, {**_ALVEOLAR, **_NASAL}),
    "k": Phone(0.105, {**_VELAR, **_VOICELESS, **_ORAL}),
    "g": Phone(0.090, {**_VELAR, **_VOICED, **_ORAL}),
    "s": Phone(0.120, {"tip_location": -1.5, "tip_degree": 1.0, **_SIBILANT}),
    "sh": Phone(0.125, {"tip_location": 8.0, "tip_degree": 1.2, "protrusion": 3.5, **_SIBILANT}),
    "l": Phone(0.080, {"tip_location": 1.5, "tip_degree": 2.2, "body_location": 0.8, **_VOICED}),
}

_WORDS = """
    bad b ae d, bag b ae g, bean b iy n, bed b eh d, bell b eh l, big b ih g, black b l ae k,
    blue b l uw, boot b uw t, bus b ah s, cat k ae t, clean k l iy n, clock k l aa k, cool k uw l,
    cup k ah p, deep d iy p, desk d eh s k, dish d ih sh, do d uw, doll d aa l, duck d ah k,
    eat iy t, egg eh g, gas g ae s, geese g iy s, glass g l ae s, glue g l uw, goose g uw s,
    got g aa t, gum g ah m, keep k iy p, kid k ih d, lamp l ae m p, leg l eh g, lemon l eh m ah n,
    lip l ih p, lock l aa k, man m ae n, map m ae p, me m iy, milk m ih l k, moon m uw n,
    mop m aa p, mud m ah d, neck n eh k, need n iy d, noon n uw n, not n aa t, nut n ah t,
    pen p eh n, pig p ih g, pot p aa t, puppy p ah p iy, sad s ae d, see s iy, she sh iy,
    sheep sh iy p, shell sh eh l, ship sh ih p, shoe sh uw, shop sh aa p, sit s ih t,
    sock s aa k, soup s uw p, spoon s p uw n, sun s ah n, tea t iy, ten t eh n, top t aa p,
    two t uw
"""
LEXICON: Mapping[str, tuple[str, ...]] = {
    word: tuple(phones) for word, *phones in map(str.split, _WORDS.split(","))
}
