"""The sets of neighbours that the trees may ask about."""

from collections.abc import Sequence

import numpy as np

from artic.core.arrays import Array
from artic.core.labels import is_silence
from artic.core.sums import sum_rows
from artic.models.engine.hmms import Hmms
from artic.models.triphones.trees import Contexts, cluster_sets, variance_floor

_CLASSES = {
    "vowel": "aa ae ah ao aw ax ay eh er ey ih iy ow oy uh uw",
    "front": "ae eh ey ih iy y",
    "back": "aa ao ow uh uw w",
    "high": "ih iy uh uw",
    "low": "aa ae ao aw ay",
    "ends front": "ay ey iy oy y",
    "ends round": "aw ow uw w l",
    "begins round": "ao ow oy uh uw w",
    "rhotic": "er r",
    "approximant": "l r w y",
    "nasal": "m n ng",
    "stop": "b d g k p t",
    "closure": "b ch d g jh k p t",
    "voiced stop": "b d g",
    "voiceless stop": "k p t",
    "fricative": "dh f s sh th v z zh",
    "sibilant": "ch jh s sh z zh",
    "voiceless": "ch f hh k p s sh t th",
    "obstruent": "b ch d dh f g jh k p s sh t th v z zh",
    "labial": "b f m p v w",
    "alveolar": "d n s t z",
    "coronal": "ch d dh jh n s sh t th z zh",
    "palatal": "ch jh sh y zh",
    "velar": "g k ng",
}


def find_questions(phones: Sequence[str], hmms: Hmms, contexts: Contexts) -> Array:
    """Return (question, phone + 1) sets of phones. The utterance's edge counts as a silence.

    Phones are clustered by how they begin, by their middle and by how they end, which serves any
    language. ARPAbet's phonetic classes are added; a tree uses one only where it fits the data.
    """
    states = sum_rows(contexts.moments, contexts.keys[:, 0].copy(), hmms.state_offsets[-1])
    floor, first = variance_floor(states), hmms.state_offsets[:-1]
    states /= np.sqrt(np.maximum(states[:, -1:], 1))  # Or rare phones would all merge first.
    sets = [
        cluster_sets(states[first + offset], floor)
        for offset in (0, hmms.sizes // 2, hmms.sizes - 1)
    ]
    plain = [phone.lower().rstrip("012") for phone in phones]
    sets += [np.isin(plain, members.split())[None] for members in _CLASSES.values()]
    silent = np.array([is_silence(phone) for phone in phones])
    questions = np.vstack([*sets, silent])
    with_edge = np.column_stack([questions, questions[:, silent].any(axis=1)])
    edge_alone = np.arange(len(phones) + 1) == len(phones)
    return np.unique(np.vstack([with_edge, edge_alone]) if not silent.any() else with_edge, axis=0)
