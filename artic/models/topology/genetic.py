"""The operators of the micro genetic algorithm. A chromosome is a row of whole numbers.

For P phones it holds P types, P numbers of states, and last the number of Gaussians.
"""

from collections.abc import Sequence

import numpy as np

from artic.core.arrays import Array
from artic.models.topology.bank import USUAL, Design
from artic.models.topology.shapes import MAX_STATES, TYPES, Shape

POPULATION = 10
FIXED = (USUAL, Shape("bakis-2", 4), Shape("ergodic", 3))
CROSSOVERS = ("linear", "uniform")
MIN_STATES = 3
_MAX_GAUSSIANS, _FIXED_GAUSSIANS = 16, 6
_SCHEDULE = {70: 0.5, 50: 0.4, 30: 0.3, 10: 0.1, 0: 0.0}


def encode(design: Design) -> Array:
    """Return a design's chromosome."""
    types, states = zip(*design.shapes, strict=True)
    return np.array([*map(TYPES.index, types), *states, design.gaussians])


def decode(genes: Array) -> Design:
    """Undo `encode`."""
    types, states = genes[:-1].reshape(2, -1).tolist()
    return Design(tuple(map(Shape, map(TYPES.__getitem__, types), states)), int(genes[-1]))


def random_genes(n_phones: int, rng: np.random.Generator) -> Array:
    """Return a chromosome with every gene drawn evenly from its range."""
    ranges = [(0, len(TYPES) - 1), (MIN_STATES, MAX_STATES), (1, _MAX_GAUSSIANS)]
    low, high = np.repeat(ranges, [n_phones, n_phones, 1], axis=0).T
    return rng.integers(low, high, len(low), endpoint=True)


def first_population(n_phones: int, rng: np.random.Generator) -> list[Design]:
    """Return the three fixed individuals, and seven random ones."""
    fixed = [Design((shape,) * n_phones, _FIXED_GAUSSIANS) for shape in FIXED]
    return fixed + [decode(random_genes(n_phones, rng)) for _ in range(POPULATION - len(fixed))]


def mutation_rate(generation: int, n_generations: int) -> float:
    """Return Pm, which rises through the run. Generations count from 0.

    >>> [mutation_rate(generation, 30) for generation in (2, 3, 9, 15, 20, 21)]
    [0.0, 0.1, 0.3, 0.4, 0.4, 0.5]
    """
    return next(p for start, p in _SCHEDULE.items() if 100 * generation >= start * n_generations)


def roulette(accuracies: Sequence[float]) -> Array:
    """Return each individual's chance to be a parent. Negative accuracies shift all upwards.

    >>> roulette([-10, 0, 20, -np.inf]).tolist()
    [0.0, 0.25, 0.75, 0.0]
    """
    values = np.array(accuracies, float)
    values = np.maximum(values - values.min(initial=0, where=np.isfinite(values)), 0)
    return values / values.sum() if values.any() else np.full(len(values), 1 / len(values))


def cross(first: Array, second: Array, weight: Array | float, rng: np.random.Generator) -> Array:
    """Return (2, gene) ``weight * first + (1 - weight) * second`` and its mirror image.

    Rounding is by chance, in proportion, or a weight near 1 would only ever copy the parents.
    """
    step = np.floor((1 - weight) * (second - first) + rng.random(len(first))).astype(np.int64)
    return np.array([first + step, second - step])


def breed_as_published(
    population: Sequence[Design],
    accuracies: Sequence[float],
    rate: float,
    crossover: str,
    rng: np.random.Generator,
) -> list[Design]:
    """Return ten offspring: the share ``rate`` by mutation, and the rest by crossover."""
    genes, n_phones = np.array(list(map(encode, population))), len(population[0].shapes)
    children = []
    for first, second in rng.choice(genes, (POPULATION // 2, 2), p=roulette(accuracies)):
        weight = 1 - rate if crossover == "linear" else rng.integers(2, size=len(first))
        children += list(cross(first, second, weight, rng))
    for index in range(round(rate * POPULATION)):
        children[index] = mutant = rng.choice(genes).copy()
        places = rng.choice(len(mutant), round(rate * len(mutant)), replace=False)
        mutant[places] = random_genes(n_phones, rng)[places]
    return list(map(decode, children))
