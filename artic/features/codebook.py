"""Quantised articulation: principal components and k-means for each phone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import ThreadpoolController

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.workers import SERIAL, Workers

HIDDEN = -1


@dataclass(frozen=True, eq=False)
class Quantiser(ReadOnlyArrays):
    """One phone's (column,) ``mean``, (column, Np) ``basis`` and (K, Np) ``centroids``."""

    mean: Array = field(repr=False)
    basis: Array = field(repr=False)
    centroids: Array = field(repr=False)

    @property
    def shapes(self) -> Array:
        """(K, column) what each code stands for."""
        return self.mean + self.centroids @ self.basis.T

    def encode(self, values: Array) -> Array:
        """Return (time,) the nearest centroid of each row, or `HIDDEN` if a value is missing."""
        scores = (values - self.mean) @ self.basis
        nearness = 2 * scores @ self.centroids.T - (self.centroids**2).sum(axis=1)
        return np.where(np.isnan(values).any(axis=1), HIDDEN, nearness.argmax(axis=1))


@dataclass(frozen=True, eq=False)
class Normaliser(ReadOnlyArrays):
    """Moves each speaker's articulation to the mean and spread of the average speaker.

    ``means`` and ``spreads`` are (speaker, column), in mm. One speaker is left unchanged.
    """

    speakers: tuple[str, ...]
    means: Array = field(repr=False)
    spreads: Array = field(repr=False)

    def apply(self, values: Array, speaker: str) -> Array:
        """Normalise (time, 3, column) position, velocity and acceleration."""
        index = self.speakers.index(speaker)
        scale = self.spreads.mean(axis=0) / self.spreads[index]
        scaled = values * scale.astype(np.float32)
        scaled[:, 0] += self.means.mean(axis=0) - self.means[index] * scale
        return scaled


@dataclass(frozen=True, eq=False)
class Codebook:
    """How articulation becomes codes.

    Attributes
    ----------
    sensors
        Each gives two columns, front and up.
    quantisers
        ``quantisers[stream][phone]``. The streams are position, and for some models velocity
        and acceleration.
    """

    sensors: tuple[str, ...]
    normaliser: Normaliser
    quantisers: tuple[tuple[Quantiser, ...], ...] = field(repr=False)

    @property
    def sizes(self) -> Array:
        """(stream, phone) the number of codes."""
        return np.array([[len(q.centroids) for q in stream] for stream in self.quantisers])

    def encode(self, values: Array, phone: int) -> Array:
        """Return (time, stream) the codes of one phone's normalised (time, 3, column) frames."""
        return np.column_stack(
            [stream[phone].encode(values[:, i]) for i, stream in enumerate(self.quantisers)]
        )


def measure_positions(values: Array) -> Array:
    """Return (3, ...) the count, sum and squares of the positions in (time, 3, ...) values."""
    positions = values[:, 0].astype(float)
    return np.nansum([np.isfinite(positions), positions, positions**2], axis=1)


def fit_normaliser(values: Iterable[Array], speakers: Sequence[str]) -> Normaliser:
    """Measure each speaker from their utterances' (time, 3, column) values."""
    return pool_normaliser(map(measure_positions, values), speakers)


def pool_normaliser(measures: Iterable[Array], speakers: Sequence[str]) -> Normaliser:
    """As `fit_normaliser`, from each utterance's `measure_positions`."""
    moments: dict[str, Array] = {}
    for sums, speaker in zip(measures, speakers, strict=True):
        moments[speaker] = moments.get(speaker, 0) + sums
    counts, sums, squares = np.stack(list(moments.values()), axis=1)
    means, squares = sums / np.maximum(counts, 1), squares / np.maximum(counts, 1)
    return Normaliser(tuple(moments), means, np.sqrt(np.maximum(squares - means**2, 1e-4)))


def fit_quantisers(
    values: Iterable[Array],
    sizes: Array,
    n_components: int | None,
    seed: int,
    workers: Workers = SERIAL,
) -> tuple[Quantiser, ...]:
    """Fit a quantiser to each phone's (time, column) values, leaving out rows with gaps.

    Parameters
    ----------
    sizes
        (phone,) the most codes, K. A phone with too few distinct rows gets fewer.
    n_components
        Np. None keeps every direction. The components are not whitened.
    """
    from sklearn.cluster import KMeans

    libraries = ThreadpoolController()

    def fit(phone: tuple[Array, int]) -> Quantiser:
        rows, size = phone
        rows = rows[~np.isnan(rows).any(axis=1)].astype(float)
        rows = rows if len(rows) else np.zeros((1, rows.shape[1]))
        centred = rows - (mean := rows.mean(axis=0))
        basis = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1][:, :n_components]
        scores = centred @ basis
        size = min(size, len(np.unique(scores[:, 0].round(6))))
        with libraries.limit(limits=1, user_api="openmp"):  # Each thread has its own limit.
            clusters = KMeans(size, n_init=1, max_iter=30, tol=1e-3, random_state=seed).fit(scores)
        return Quantiser(mean, basis, clusters.cluster_centers_)

    with libraries.limit(limits=1):
        return tuple(workers.map(fit, zip(values, sizes, strict=True)))
