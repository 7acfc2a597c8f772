"""Differential entropy and mutual information of two signals, in nats."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artic.analysis.significance import ratio_interval
from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice, check_range
from artic.models.inversion.mixture import Mixture, fit_mixture

ESTIMATORS = ("held-out", "bound")
_N_FOLDS = 5
_SIZES = (1, 2, 4, 8, 16, 32, 64)
_PAPER_SIZE = 32
_FRAMES_PER_COLUMN = 10
_N_RUNS = 50


class Nats(NamedTuple):
    """A ``value`` and its 95% ``interval``, which is NaN where there is none."""

    value: float
    interval: tuple[float, float] = (np.nan, np.nan)


@dataclass(frozen=True)
class Information:
    """H(first), H(second), H(first | second) and I(first; second), and what they rest on."""

    first: Nats
    second: Nats
    conditional: Nats
    mutual: Nats
    n_gaussians: int
    n_frames: int


def estimate_information(
    first: Array,
    second: Array,
    groups: Array | None = None,
    *,
    estimator: str = "held-out",
    gaussians: int | None = None,
    seed: int = 0,
) -> Information:
    """Estimate the entropies of two signals, and what they share.

    Parameters
    ----------
    first, second
        (time, column) or (time,). Frames with NaN are left out. A signal with a constant or
        duplicate column has the entropy ``-inf``; the mutual information is not affected.
    groups
        (time,) the utterance of each frame. Groups are dealt to five folds in turn, and are the
        unit of chance in the intervals. By default, or under five, 50 runs of frames.
    estimator
        "held-out" fits a joint mixture to four folds and averages its log-densities, and those
        of its exact marginals, over the fifth. "bound" is equation 3 of Rudzicz et al. (2012), an
        upper bound on each entropy; a difference of such bounds is no bound.
    gaussians
        By default the number that fits held-out frames best, or 32 for the bound.

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 20_000))
    >>> round(estimate_information(x, x + noise).mutual.value, 1)  # ln(2) / 2
    0.3
    """
    check_choice("estimator", estimator, ESTIMATORS)
    check_range("gaussians", 1 if gaussians is None else gaussians, 1, 256)
    check_range("seed", seed, 0, np.inf)
    if len(first) != len(second) or (groups is not None and len(groups) != len(first)):
        raise InputError("Both signals, and the groups, need one row for each frame.")
    first, second = (np.column_stack([np.asarray(own, float)]) for own in (first, second))
    known = np.isfinite(first).all(axis=1) & np.isfinite(second).all(axis=1)
    if (n_frames := int(known.sum())) < (least := least_frames(first.shape[1] + second.shape[1])):
        raise InputError(f"{n_frames} frames are too few for an entropy; {least} are needed.")
    (first, first_scale), (second, second_scale) = _whiten(first[known]), _whiten(second[known])
    rows, parts = np.hstack([first, second]), (slice(first.shape[1]), slice(first.shape[1], None))
    scales = first_scale, second_scale, first_scale, 0.0

    if estimator == "bound":
        size = gaussians or _PAPER_SIZE
        mixtures = (fit_mixture(own, size, seed=seed) for own in (first, second, rows))
        values = _quantities(*map(entropy_bound, mixtures))
        a, b, c, d = (Nats(value + scale) for value, scale in zip(values, scales, strict=True))
        return Information(a, b, c, d, size, n_frames)

    groups = np.unique(
        np.zeros(n_frames) if groups is None else np.asarray(groups)[known], return_inverse=True
    )[1]
    if groups.max() + 1 < _N_FOLDS:
        groups = np.arange(n_frames) * _N_RUNS // n_frames
    folds = groups % _N_FOLDS
    size = gaussians or _best_size(rows[folds > 0], rows[folds == 0], seed)
    surprises = np.empty((3, n_frames))
    for fold in range(_N_FOLDS):
        joint, held_out = fit_mixture(rows[folds != fold], size, seed=seed), folds == fold
        for surprise, part in zip(surprises, (*parts, slice(None)), strict=True):
            surprise[held_out] = -joint.marginal(part).log_density(rows[held_out, part])

    def summarise(values: Array, scale: float) -> Nats:
        low, high = ratio_interval(np.bincount(groups, values), np.bincount(groups), seed)
        return Nats(float(values.mean() + scale), (low + scale, high + scale))

    a, b, c, d = map(summarise, _quantities(*surprises), scales)
    return Information(a, b, c, d, size, n_frames)


def least_frames(n_columns: int) -> int:
    """Return the fewest frames from which the entropy of so many columns is estimated."""
    return _FRAMES_PER_COLUMN * max(n_columns, 10)


def entropy_bound(mixture: Mixture) -> float:
    """Return the upper bound of equation 3, at its lowest while pairs of Gaussians are merged.

    Each step merges, by matching moments, the pair that leaves the lowest bound. That rule is
    ours: the paper mentions merging without giving one.
    """
    weights, means, covariances = mixture.weights, mixture.means, mixture.covariances
    lowest = (terms := _bound_terms(weights, covariances)).sum()
    while len(weights) > 1:
        i, j = np.triu_indices(len(weights), 1)
        share, gaps = (weights[i] / (weights[i] + weights[j]))[:, None, None], means[i] - means[j]
        merged = share * covariances[i] + (1 - share) * covariances[j]
        merged += share * (1 - share) * gaps[:, None] * gaps[..., None]
        best = (_bound_terms(weights[i] + weights[j], merged) - terms[i] - terms[j]).argmin()
        pair = [i[best], j[best]]
        means = np.vstack([np.delete(means, pair, 0), np.average(means[pair], 0, weights[pair])])
        covariances = np.concatenate([np.delete(covariances, pair, 0), merged[[best]]])
        weights = np.append(np.delete(weights, pair), weights[pair].sum())
        lowest = min(lowest, (terms := _bound_terms(weights, covariances)).sum())
    return float(lowest)


def _bound_terms(weights: Array, covariances: Array) -> Array:
    spreads = np.linalg.slogdet(2 * np.pi * np.e * covariances).logabsdet / 2
    return weights * (spreads - np.log(weights))


def _quantities(first: Array | float, second: Array | float, joint: Array | float) -> Array:
    return np.array([first, second, joint - second, first + second - joint])


def _whiten(rows: Array) -> tuple[Array, float]:
    """Return rows of unit covariance, and the entropy that they lost on the way."""
    if not (varies := np.ptp(rows, axis=0) > 0).any():
        raise InputError("A signal is constant, so it has no entropy. Check the recording.")
    spreads = rows[:, varies].std(axis=0)
    standard = (rows[:, varies] - rows[:, varies].mean(axis=0)) / spreads
    powers, directions = np.linalg.eigh(standard.T @ standard / len(rows))
    kept = powers > 1e-9
    white = standard @ directions[:, kept] / np.sqrt(powers[kept])
    if kept.sum() < rows.shape[1]:
        return white, -np.inf
    return white, float(np.log(spreads).sum() + np.log(powers).sum() / 2)


def _best_size(rows: Array, held_out: Array, seed: int) -> int:
    fits: list[float] = []
    for size in _SIZES:
        fits.append(float(fit_mixture(rows, size, seed=seed).log_density(held_out).mean()))
        if np.argmax(fits) < len(fits) - 2:
            break
    return _SIZES[int(np.argmax(fits))]
