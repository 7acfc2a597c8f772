"""Ergodic phone loops: any phone may follow any other."""

from collections.abc import Iterable, Sequence

import numpy as np

from artic.core.arrays import Array, log
from artic.core.errors import check_choice
from artic.language.phone_graph import NO_PHONE, PhoneGraph

LOOPS = ("uniform", "unigram", "bigram", "raw-bigram")


def count_pairs(sequences: Iterable[Sequence[int]], n_phones: int) -> Array:
    """Return (phone + 1, phone + 1) how often the column's phone follows the row's.

    The last row stands for the start of an utterance, and the last column for its end.

    >>> count_pairs([[0, 0]], 1).tolist()
    [[1.0, 1.0], [1.0, 0.0]]
    """
    tokens = np.array([n_phones, *(p for phones in sequences for p in (*phones, n_phones))])
    counts = np.zeros((n_phones + 1, n_phones + 1))
    np.add.at(counts, (tokens[:-1], tokens[1:]), 1)
    counts[-1, -1] = 0
    return counts


def loop_probabilities(counts: Array, loop: str) -> Array:
    """Return P(next | previous), laid out as the ``counts`` of `count_pairs`.

    "bigram" is interpolated with the unigram after Witten and Bell (1991), so that every pair is
    possible. "raw-bigram" uses the counts as they are.
    """
    check_choice("loop", loop, LOOPS)
    unigram = np.ones(len(counts)) if loop == "uniform" else counts.sum(axis=0) + 1
    unigram /= unigram.sum()
    smoothed = np.tile(unigram, (len(counts), 1))
    if loop in ("bigram", "raw-bigram"):
        n_followers = (counts > 0).sum(axis=1, keepdims=True)
        backed_off = np.maximum(n_followers, 1) if loop == "bigram" else n_followers == 0
        smoothed = counts + backed_off * unigram
    smoothed[-1, -1] = 0  # No utterance is empty.
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def phone_loop(probabilities: Array, *, weight: float = 1.0, penalty: float = 0.0) -> PhoneGraph:
    """Return the loop in which arc ``p`` carries phone ``p``.

    Parameters
    ----------
    probabilities
        From `loop_probabilities`.
    weight
        Multiplies their logs.
    penalty
        Nats charged for each phone.
    """
    n_phones = len(probabilities) - 1
    phones = np.arange(n_phones)
    ends = np.append(1 + phones, 0)
    beginnings = 1 + n_phones + np.arange(n_phones + 1)
    previous, following = np.nonzero(probabilities)
    return PhoneGraph(
        sources=np.concatenate([beginnings[:-1], ends[previous]]),
        targets=np.concatenate([ends[:-1], beginnings[following]]),
        phones=np.concatenate([phones, np.full(len(previous), NO_PHONE)]),
        log_weights=np.concatenate(
            [np.full(n_phones, -penalty), weight * log(probabilities[previous, following])]
        ),
    )
