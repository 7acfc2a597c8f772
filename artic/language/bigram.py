"""Back-off bigrams of words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.skips import Skip
from artic.language.word_graph import NO_WORD, WordGraph

_ROUNDING = 1e-3


@dataclass(frozen=True, eq=False)
class Bigram(ReadOnlyArrays):
    """P(word | previous word): that of the pair if it is listed, or else back-off times unigram.

    Index ``len(words)`` stands for the start of an utterance as the previous word, and for its
    end as the next. Logs are natural.

    Attributes
    ----------
    log_unigrams, log_backoffs
        (word + 1,).
    previous, following, log_pairs
        (pair,).
    skipped
        What its file holds besides.
    """

    words: tuple[str, ...] = field(repr=False)
    log_unigrams: Array = field(repr=False)
    log_backoffs: Array = field(repr=False)
    previous: Array = field(repr=False)
    following: Array = field(repr=False)
    log_pairs: Array = field(repr=False)
    name: str = "the bigram"
    skipped: tuple[Skip, ...] = field(default=(), repr=False)

    def log_probability(self, sentence: Sequence[str]) -> float:
        """Return the log-probability of a whole utterance, ``-inf`` if it has an unknown word."""
        if not set(sentence) <= set(self.words):
            return -np.inf
        edge, total = len(self.words), 0.0
        for first, second in pairwise([edge, *map(self.words.index, sentence), edge]):
            listed = self.log_pairs[(self.previous == first) & (self.following == second)]
            backed_off = self.log_backoffs[first] + self.log_unigrams[second]
            total += listed[0] if len(listed) else backed_off
        return float(total)

    def graph(self) -> WordGraph:
        """Return a graph whose best path for any sentence has that sentence's probability.

        Most words back off through one junction. That would overrate a pair that is listed as
        less likely than its back-off, so a word with such pairs backs off into a binary tree
        over the vocabulary, at the branches that hold none of them.
        """
        n = len(self.words)
        words, is_end = np.arange(n), self.following == n
        backed_off = self.log_backoffs[self.previous] + self.log_unigrams[self.following]
        is_low = (self.log_pairs < backed_off - _ROUNDING) & ~is_end
        n_leaves = 1 << (n - 1).bit_length() if is_low.any() else 0
        after = np.append(2 + words, 1)
        hub = n + 2  # Branch b of the tree is junction hub + b. Its leaves come before the words.
        before = hub + max(n_leaves, 1) + words
        end = before[-1] + 1

        log_ends = self.log_backoffs + self.log_unigrams[n]
        log_ends[self.previous[is_end]] = self.log_pairs[is_end]
        is_first, is_later = (self.previous == n) & ~is_end, (self.previous < n) & ~is_end
        firsts, laters = self.following[is_first], self.following[is_later]
        plain = np.setdiff1d(np.arange(n + 1), self.previous[is_low])
        entered = words if n_leaves else np.unique(laters)
        arcs = [
            ([0], 1, NO_WORD, 0.0),
            (after, end, NO_WORD, log_ends),
            (after[plain], hub, NO_WORD, self.log_backoffs[plain]),
            (hub, after[words], words, self.log_unigrams[:n]),
            (1, after[firsts], firsts, self.log_pairs[is_first]),
            (after[self.previous[is_later]], before[laters], NO_WORD, self.log_pairs[is_later]),
            (before[entered], after[entered], entered, 0.0),
        ]
        if n_leaves:
            peaks = np.full(2 * n_leaves, -np.inf)
            peaks[n_leaves : n_leaves + n] = self.log_unigrams[:n]
            for branch in range(n_leaves - 1, 0, -1):
                peaks[branch] = peaks[2 * branch : 2 * branch + 2].max()
            below = 2 + np.flatnonzero(peaks[2:] > -np.inf)
            arcs.append((hub + below // 2, hub + below, NO_WORD, peaks[below] - peaks[below // 2]))
            owners, branches = _clear_branches(
                self.previous[is_low], n_leaves + self.following[is_low]
            )
            logs = self.log_backoffs[owners] + peaks[branches]
            arcs.append((after[owners], hub + branches, NO_WORD, logs))
        columns = [
            np.concatenate(column)
            for column in zip(*(np.broadcast_arrays(*arc) for arc in arcs), strict=True)  # type: ignore[arg-type]
        ]
        return WordGraph(self.words, *(column[columns[3] > -np.inf] for column in columns))


def fit_bigram(sentences: Iterable[Sequence[str]], vocabulary: Iterable[str] = ()) -> Bigram:
    """Return the interpolated bigram of Witten and Bell (1991), over an add-one unigram.

    The words of ``vocabulary`` are possible even if no sentence has them.

    >>> bigram = fit_bigram([["yes"], ["no"]])
    >>> round(float(np.exp(bigram.log_probability(["yes"]))), 3)
    0.281
    """
    sentences = list(sentences)
    words = tuple(sorted({*vocabulary, *(word for sentence in sentences for word in sentence)}))
    index, edge = {word: number for number, word in enumerate(words)}, len(words)

    def pairs() -> Iterator[tuple[int, int]]:
        for sentence in sentences:
            yield from pairwise([edge, *map(index.__getitem__, sentence), edge])

    table = np.array([(*pair, n) for pair, n in sorted(Counter(pairs()).items())], np.int64)
    previous, following, counts = table.reshape(-1, 3).T
    unigrams = np.bincount(following, counts, edge + 1) + 1.0
    unigrams /= unigrams.sum()
    n_followers = np.maximum(np.bincount(previous, minlength=edge + 1), 1)
    totals = np.bincount(previous, counts, edge + 1) + n_followers
    backoffs = n_followers / totals
    listed = counts / totals[previous] + backoffs[previous] * unigrams[following]
    return Bigram(words, np.log(unigrams), np.log(backoffs), previous, following, np.log(listed))


def _clear_branches(owners: Array, leaves: Array) -> tuple[Array, Array]:
    """Return for each owner the largest branches that hold none of its leaves.

    Branch 1 is the root, and branch ``b`` forks into ``2 b`` and ``2 b + 1``.
    """
    found = [np.empty(0, np.int64)]
    while leaves[0] > 1:
        keys = np.unique(owners << 32 | leaves)
        found.append(np.setdiff1d(keys ^ 1, keys))
        owners, leaves = keys >> 32, (keys & 0xFFFFFFFF) >> 1
    keys = np.concatenate(found)
    return keys >> 32, keys & 0xFFFFFFFF
