"""Which of a dictionary's phones were replaced or left out."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from artic.analysis.channel import MAX_WARP_CELLS
from artic.analysis.phonetics import Sound, plain
from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.core.errors import InputError
from artic.core.labels import is_silence

POSITIONS = ("initial", "medial", "final")
# Labels that ARPAbet dictionaries do not tell from another.
_SAME = {"ax": "ah", "ax-h": "ah", "ix": "ih", "ux": "uw", "axr": "er", "hv": "hh", "nx": "n"}
_RELEASES = {"tcl": "ch", "dcl": "jh"}
_GAP, _OTHER_MANNER, _VOWEL_FOR_CONSONANT = 1.0, 1.3, 2.1


class Fate(NamedTuple):
    """A canonical ``phone``, its ``position`` in its ``word``, and what was ``said`` or None."""

    word: str
    position: str
    phone: str
    said: str | None


def comparable(labels: Sequence[str], phone_set: str) -> list[str]:
    """Return labels as a dictionary would write them, without silences.

    >>> comparable(["h#", "tcl", "t", "AX", "kcl"], "english")
    ['t', 'ah', 'k']
    """
    phones = [plain(label) for label in labels if not is_silence(label)]
    if phone_set != "english":
        return phones
    return [
        _SAME.get(phone, phone).removesuffix("cl")
        for phone, following in zip(phones, [*phones[1:], ""], strict=False)
        if not (phone.endswith("cl") and following in (phone[:-2], _RELEASES.get(phone)))
    ]


def compare_phones(
    words: Sequence[tuple[str, Sequence[Sequence[str]]]],
    said: Sequence[str],
    sounds: Mapping[str, Sound],
) -> tuple[list[Fate], int]:
    """Return what became of each canonical phone, and the number of phones that were added.

    Each word comes with its pronunciations, and the one nearest to what was said is canonical.
    A phone is more readily paired with one of its own manner, and never a vowel with a consonant.
    """
    if sum(len(ways[0]) for _, ways in words) * len(said) * len(words) > 16 * MAX_WARP_CELLS:
        raise InputError(f"{len(words)} words are too many to compare. Split the recording.")
    names = sorted({*said, *(phone for _, ways in words for way in ways for phone in way)})
    manners = np.array([sounds[name].manner if name in sounds else "" for name in names])
    vowels = manners == "vowels"
    costs = np.where(manners[:, None] == manners, 1.0, _OTHER_MANNER)
    costs[(vowels[:, None] != vowels) & (manners[:, None] != "") & (manners != "")] = (
        _VOWEL_FOR_CONSONANT
    )
    np.fill_diagonal(costs, 0)
    heard = np.searchsorted(names, said).astype(np.int64)

    def align(ways: Sequence[Sequence[str]]) -> tuple[float, Array]:
        return _align(
            np.searchsorted(names, [phone for way in ways for phone in way]), heard, costs
        )

    chosen = [ways[0] for _, ways in words]
    for place, (_, ways) in enumerate(words):
        if len(ways) > 1:
            totals = [align([*chosen[:place], way, *chosen[place + 1 :]])[0] for way in ways]
            chosen[place] = ways[int(np.argmin(totals))]
    partners = align(chosen)[1]
    canonical = [
        (word, POSITIONS[0 if not index else 2 if index == len(way) - 1 else 1], phone)
        for (word, _), way in zip(words, chosen, strict=True)
        for index, phone in enumerate(way)
    ]
    fates = [
        Fate(*entry, said[partner] if partner >= 0 else None)
        for entry, partner in zip(canonical, partners, strict=True)
    ]
    return fates, len(said) - int((partners >= 0).sum())


@kernel
def _align(canonical: Array, said: Array, costs: Array) -> tuple[float, Array]:
    """Return the least cost, and for each canonical phone its partner's place or -1."""
    totals = np.empty((len(canonical) + 1, len(said) + 1))
    totals[0], totals[:, 0] = _GAP * np.arange(len(said) + 1), _GAP * np.arange(len(canonical) + 1)
    for i, phone in enumerate(canonical):
        for j, other in enumerate(said):
            gap = min(totals[i, j + 1], totals[i + 1, j]) + _GAP
            totals[i + 1, j + 1] = min(totals[i, j] + costs[phone, other], gap)
    partners = np.full(len(canonical), -1)
    i, j = len(canonical), len(said)
    while i and j:
        if totals[i, j] == totals[i - 1, j - 1] + costs[canonical[i - 1], said[j - 1]]:
            i, j = i - 1, j - 1
            partners[i] = j
        elif totals[i, j] == totals[i - 1, j] + _GAP:
            i -= 1
        else:
            j -= 1
    return totals[-1, -1], partners
