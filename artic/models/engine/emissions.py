"""What each state sounds like."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays, log, offsets_of

_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Stream(ReadOnlyArrays):
    """A mixture of diagonal Gaussians for each state, over one block of feature columns.

    Attributes
    ----------
    sizes
        (state,) the number of components. A state's components are consecutive.
    weights
        (component,) sum to 1 in each state.
    means, variances
        (component, dim).
    code_components
        (state, code) which of the state's components an articulatory code chooses.
    code_probabilities
        (state, code) P(code | state). A component's weight is the sum over its codes, so hiding
        the code leaves an ordinary mixture.
    """

    sizes: Array = field(repr=False)
    weights: Array = field(repr=False)
    means: Array = field(repr=False)
    variances: Array = field(repr=False)
    code_components: Array | None = field(default=None, repr=False)
    code_probabilities: Array | None = field(default=None, repr=False)

    @property
    def dim(self) -> int:
        """Number of feature columns."""
        return self.means.shape[1]

    @cached_property
    def offsets(self) -> Array:
        """(state + 1,) each state's first component."""
        return offsets_of(self.sizes)

    @cached_property
    def states(self) -> Array:
        """(component,) each component's state."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def code_rows(self) -> Array:
        """(state, code) the chosen component, counted through all states."""
        return self.offsets[:-1, None] + self.code_components

    @cached_property
    def code_shares(self) -> Array:
        """(state, code) P(code | state, its component)."""
        return self.code_probabilities / np.maximum(self.weights[self.code_rows], 1e-300)

    def sum_over_codes(self, table: Array) -> Array:
        """Return (component,) the sum of a (state, code) table over each component's codes."""
        return np.bincount(self.code_rows.ravel(), table.ravel(), len(self.weights))

    @cached_property
    def centre(self) -> Array:
        """(dim,) a point amid the means. Measuring from it keeps float32 products accurate."""
        return (self.weights @ self.means / self.weights.sum()).astype(np.float32)

    def blocks(self) -> Iterator[slice]:
        """Yield runs of components that are few enough for arithmetic to stay in the cache."""
        return (slice(start, start + _AT_ONCE) for start in range(0, len(self.weights), _AT_ONCE))

    def natural_parameters(self) -> Array:
        """Return (component, 2 dim + 1) float32 whose product with [1, x, x^2] is the log-density.

        It includes the weight, and x is measured from `centre`.
        """
        parameters = np.empty((len(self.weights), 2 * self.dim + 1), np.float32)
        for some in self.blocks():
            means, precisions = self.means[some] - self.centre, 1 / self.variances[some]
            parts = np.log(precisions / (2 * np.pi)) - means**2 * precisions
            constant = log(self.weights[some]) + 0.5 * parts.sum(axis=1)
            parameters[some] = np.column_stack([constant, means * precisions, -0.5 * precisions])
        return parameters


@dataclass(frozen=True, eq=False)
class Emissions:
    """Streams over consecutive blocks of columns. A state's density is their product."""

    streams: tuple[Stream, ...]

    @property
    def n_states(self) -> int:
        """Number of states."""
        return len(self.streams[0].sizes)

    @property
    def dim(self) -> int:
        """Number of feature columns."""
        return sum(stream.dim for stream in self.streams)

    @property
    def n_gaussians(self) -> int:
        """Number of Gaussians, counting one from every stream as one."""
        return round(sum(len(stream.weights) * stream.dim for stream in self.streams) / self.dim)


def flat_stream(sizes: Array, mean: Array, variance: Array) -> Stream:
    """Return a stream in which every component is the same Gaussian."""
    return Stream(
        sizes=sizes,
        weights=np.repeat(1 / sizes, sizes),
        means=np.tile(mean, (sizes.sum(), 1)),
        variances=np.tile(variance, (sizes.sum(), 1)),
    )
