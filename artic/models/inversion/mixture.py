"""Mixtures of Gaussians with full covariances: fitting, marginals and regression."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays

_MAX_CELLS = 2**25
_PRIOR_FRAMES = 20.0


@dataclass(frozen=True, eq=False)
class Mixture(ReadOnlyArrays):
    """(component,) ``weights``, (component, dim) ``means`` and their ``covariances``."""

    weights: Array = field(repr=False)
    means: Array = field(repr=False)
    covariances: Array = field(repr=False)

    def marginal(self, columns: slice) -> "Mixture":
        """Return the exact distribution of some columns."""
        return Mixture(self.weights, self.means[:, columns], self.covariances[:, columns, columns])

    @cached_property
    def _whitening(self) -> tuple[Array, Array]:
        """Each component's whitening matrix, and its log-term at its mean."""
        factors = np.linalg.cholesky(self.covariances)
        scales = np.log(np.sqrt(2 * np.pi) * factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return np.linalg.inv(factors).mT.copy(), np.log(self.weights) - scales

    @cached_property
    def _given(self) -> dict[int, tuple["Mixture", Array, Array]]:
        """By the number of given columns, their `marginal` and the `conditionals`."""
        return {}

    def _split(self, n_given: int) -> tuple["Mixture", Array, Array]:
        if n_given not in self._given:
            self._given[n_given] = self.marginal(slice(n_given)), *self.conditionals(n_given)
        return self._given[n_given]

    def log_terms(self, rows: Array) -> Array:
        """Return (component, time) log(weight * density)."""
        whiteners, peaks = self._whitening
        terms = np.empty((len(self.weights), len(rows)))
        for term, mean, whitener in zip(terms, self.means, whiteners, strict=True):
            white = (rows - mean) @ whitener
            term[:] = -0.5 * np.einsum("ij,ij->i", white, white)
        return terms + peaks[:, None]

    def log_density(self, rows: Array) -> Array:
        """Return (time,) the log-density of (time, dim) rows."""
        terms = self.log_terms(rows)
        return (peaks := terms.max(axis=0)) + np.log(np.exp(terms - peaks).sum(axis=0))

    def conditionals(self, n_given: int) -> tuple[Array, Array]:
        """Return each component's (given, rest) regression, and the covariance that it leaves."""
        given, cross = np.split(self.covariances[:, :n_given], [n_given], axis=2)
        slopes = np.linalg.solve(given, cross)
        return slopes, self.covariances[:, n_given:, n_given:] - cross.mT @ slopes

    def posteriors(self, given: Array, sharpness: float = 1.0) -> Array:
        """Return (component, time) P(component | first columns), to the power of ``sharpness``."""
        return _softmax(sharpness * self._split(given.shape[1])[0].log_terms(given))

    def regress(self, given: Array, sharpness: float = 1.0) -> tuple[Array, Array]:
        """Return (time, rest) the mean and variance of the last columns, given the first.

        These are equations 4 and 5 of Rudzicz et al. (2012).
        """
        given = given.astype(float, copy=False)
        n_given, shares = given.shape[1], self.posteriors(given, sharpness)
        _, slopes, left = self._split(n_given)
        means, squares = np.zeros((2, len(given), slopes.shape[2]))
        for share, centre, slope in zip(shares, self.means, slopes, strict=True):
            own = given @ slope
            own += centre[n_given:] - centre[:n_given] @ slope
            means += (weighted := share[:, None] * own)
            squares += weighted * own
        return means, shares.T @ left.diagonal(axis1=1, axis2=2) + squares - means**2


def covariance_of(rows: Array) -> Array:
    """Return the covariance of (time, dim) rows, with a trace added so that it can be inverted."""
    covariance = np.atleast_2d(np.cov(rows.T, bias=True))
    return covariance + np.diag(1e-9 * covariance.diagonal() + 1e-30)


def fit_mixture(
    rows: Array, size: int, *, shrinkage: float = 0.01, n_passes: int = 15, seed: int = 0
) -> Mixture:
    """Fit a mixture to (time, dim) rows by EM, from an even sample if they are very many.

    Each covariance takes the share ``shrinkage`` from that of all rows, and more if its component
    is rare. The fit follows any change of units exactly.
    """
    dim = rows.shape[1]
    centre, factor = rows.mean(axis=0, dtype=float), np.linalg.cholesky(covariance_of(rows))
    if size == 1:
        return Mixture(np.ones(1), centre[None], (factor @ factor.T)[None])
    # With every product of two columns at hand, each half of a pass is one matrix product.
    first, second = np.triu_indices(dim + 1)
    rows = rows[:: 1 + len(rows) * len(first) // _MAX_CELLS]
    white = np.ones((dim + 1, len(rows)), np.float32)
    white[:dim] = np.linalg.inv(factor) @ (rows - centre).T
    products = np.empty((len(first), len(rows)), np.float32)
    for product, a, b in zip(products, first, second, strict=True):
        np.multiply(white[a], white[b], out=product)

    seeds = white[:dim, np.random.default_rng(seed).choice(len(rows), size, len(rows) < size)]
    shares = _softmax(seeds.T @ white[:dim] / np.linalg.norm(seeds, axis=0)[:, None] * 4)
    for index in range(n_passes):
        moments = np.empty((size, dim + 1, dim + 1))
        moments[:, first, second] = moments[:, second, first] = (products @ shares.T).T
        counts = moments[:, -1, -1] + 1e-6
        means = moments[:, -1, :dim] / counts[:, None]
        own = moments[:, :dim, :dim] / counts[:, None, None] - means[:, None] * means[..., None]
        lean = (shrinkage * counts + _PRIOR_FRAMES) / (counts + _PRIOR_FRAMES)
        covariances = own + lean[:, None, None] * (np.eye(dim) - own)
        if index + 1 < n_passes:
            form = _quadratic_form(counts, means, covariances)[:, first, second]
            shares = _softmax((form * (1 + (first != second))).astype(np.float32) @ products)
    return Mixture(
        counts / counts.sum(), centre + means @ factor.T, factor @ covariances @ factor.T
    )


def _quadratic_form(counts: Array, means: Array, covariances: Array) -> Array:
    """Return the matrices Q for which [x, 1] Q [x, 1] is a component's log-term plus a constant."""
    offset = np.concatenate(
        [np.broadcast_to(np.eye(means.shape[1]), covariances.shape), -means[..., None]], axis=2
    )
    form = -0.5 * offset.mT @ np.linalg.solve(covariances, offset)
    form[:, -1, -1] += np.log(counts) - 0.5 * np.linalg.slogdet(covariances).logabsdet
    return form


def _softmax(terms: Array) -> Array:
    shares = np.exp(np.maximum(terms - terms.max(axis=0), -30))  # Denormal numbers are slow.
    return shares / shares.sum(axis=0)
