"""Decision trees that tie the states of triphones (Young, Odell and Woodland 1994)."""

import heapq
from itertools import count
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.sums import sum_rows
from artic.core.workers import SERIAL, Workers
from artic.models.clustering import best_split, log_likelihood, moments_of

_BLOCK = 8192
_FLOOR = 0.01


class Contexts(NamedTuple):
    """Each (phone state, left, right) that was seen, as a row of ``keys`` with its ``moments``."""

    keys: Array
    moments: Array


def gather_contexts(
    frames: Array, cells: Array, shape: tuple[int, int, int], workers: Workers = SERIAL
) -> Contexts:
    """Sum the frames by their (time,) ``cells`` in a table of that shape; -1 leaves one out."""
    seen = np.flatnonzero(np.bincount(cells + 1)[1:])
    order = np.argsort(cells, kind="stable")[np.count_nonzero(cells < 0) :]
    moments = np.zeros((len(seen), 2 * frames.shape[1] + 1))

    def gather(start: int) -> tuple[Array, Array]:
        rows = order[start : start + _BLOCK]
        own, groups = np.unique(cells[rows], return_inverse=True)
        return own, sum_rows(moments_of(frames[rows]), groups, len(own))

    for own, sums in workers.map(gather, range(0, len(order), _BLOCK)):
        moments[np.searchsorted(seen, own)] += sums
    return Contexts(np.column_stack(np.unravel_index(seen, shape)), moments)


def variance_floor(moments: Array) -> Array:
    """Return (dim,) the least variance that a cluster of these rows is given."""
    total = moments.sum(axis=0)
    means, squares = np.split(total[:-1] / total[-1], 2)
    return _FLOOR * np.maximum(squares - means**2, 1e-6)


def cluster_sets(moments: Array, floor: Array) -> Array:
    """Return (set, row) masks: each row alone, and each cluster on the way to merging all."""
    masks = list(np.eye(len(moments), dtype=bool))
    members, moments = np.eye(len(moments), dtype=bool), moments.copy()
    while len(moments) > 2:
        own = log_likelihood(moments, floor)
        losses = own[:, None] + own - log_likelihood(moments[:, None] + moments, floor)
        np.fill_diagonal(losses, np.inf)
        kept, merged = np.unravel_index(losses.argmin(), losses.shape)
        moments[kept] += moments[merged]
        members[kept] |= members[merged]
        masks.append(members[kept].copy())
        moments, members = np.delete(moments, merged, 0), np.delete(members, merged, 0)
    return np.array(masks)


class _Leaf(NamedTuple):
    root: int
    rows: Array
    sides: tuple[Array, Array]


def grow_trees(
    contexts: Contexts, questions: Array, is_free: Array, n_leaves: int, min_frames: float
) -> Array:
    """Return (phone state, left, right) the leaves, numbered in the order of the phone states.

    Parameters
    ----------
    questions
        (question, neighbour) the sets of phones that a tree may ask about.
    is_free
        (phone state,) which states may depend on their neighbours.
    n_leaves, min_frames
        The split that gains most is made next, until there are so many leaves in all, or until
        every split would leave a leaf with too few frames.
    """
    keys, moments = contexts
    floor, width, asked = variance_floor(moments), questions.shape[1], questions.astype(float)
    queue: list[tuple[float, int, int, int, _Leaf]] = []
    serial = count()

    def consider(leaf: _Leaf) -> None:
        best = (np.inf, 0, 0)
        if is_free[leaf.root] and len(leaf.rows) > 1:
            own = moments[leaf.rows]
            for side in (0, 1):
                sums = sum_rows(own, keys[leaf.rows, 1 + side], width)
                gain, question = best_split(sums, asked, floor, min_frames)
                best = min(best, (-gain, side, question))
        heapq.heappush(queue, (best[0], next(serial), best[1], best[2], leaf))

    everyone = np.ones(width, bool)
    for root in range(len(is_free)):
        consider(_Leaf(root, np.flatnonzero(keys[:, 0] == root), (everyone, everyone)))
    while len(queue) < n_leaves and queue[0][0] < 0:
        _, _, side, question, (root, rows, (lefts, rights)) = heapq.heappop(queue)
        for answer in (questions[question], ~questions[question]):
            sides = (lefts, rights & answer) if side else (lefts & answer, rights)
            consider(_Leaf(root, rows[answer[keys[rows, 1 + side]]], sides))

    tying = np.empty((len(is_free), width, width), np.int32)
    for number, entry in enumerate(sorted(queue, key=lambda entry: (entry[-1].root, entry[1]))):
        tying[entry[-1].root][np.ix_(*entry[-1].sides)] = number
    return tying
