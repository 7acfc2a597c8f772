"""How sure a rate is, and whether two systems differ. The unit of chance is the utterance."""

from collections.abc import Sequence
from math import erfc, sqrt

import numpy as np
from numpy.typing import ArrayLike

_DRAWS = 1000


def ratio_interval(counts: ArrayLike, totals: ArrayLike, seed: int = 0) -> tuple[float, float]:
    """Return the 95% bootstrap interval of ``sum(counts) / sum(totals)``, both (utterance,).

    It is NaN for fewer than two utterances. Pass the difference of two systems' errors as
    ``counts`` for the interval of their difference.
    """
    pairs = np.column_stack([np.asarray(counts, float), np.asarray(totals, float)])
    if len(pairs) < 2 or not pairs[:, 1].any():
        return np.nan, np.nan
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(pairs), size=len(pairs)) for _ in range(_DRAWS))
    sums = np.array([np.bincount(draw, minlength=len(pairs)) @ pairs for draw in draws])
    sums = sums[sums[:, 1] > 0]
    ratios = np.sort(sums[:, 0] / sums[:, 1])
    tail = len(ratios) // 40
    return float(ratios[tail]), float(ratios[-1 - tail])


def matched_pairs(first: Sequence[float], second: Sequence[float]) -> float:
    """Return the two-sided p of two systems' errors on the same utterances.

    This is the matched-pairs test of Gillick and Cox (1989). It wants 50 utterances or more.

    >>> matched_pairs([1, 2, 3], [1, 2, 3])
    1.0
    """
    differences = np.subtract(first, second, dtype=float)
    if len(differences) < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / sqrt(len(differences))
    return erfc(abs(differences.mean()) / error / sqrt(2)) if error else 0.0
