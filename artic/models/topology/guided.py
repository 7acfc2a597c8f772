"""A search that starts from the phones' durations, and breeds only parts that are trained."""

from collections.abc import Sequence

import numpy as np

from artic.core.arrays import Array
from artic.models.topology.bank import USUAL, Design
from artic.models.topology.genetic import FIXED, MIN_STATES, POPULATION
from artic.models.topology.shapes import MAX_STATES, Shape

# A type, and the states for a phone of typical length.
_RULES = (
    ("bakis-1", 4),
    ("bakis-1", 5),
    ("bakis-1", 7),
    ("bakis-2", 5),
    ("bakis-2", 7),
    ("ergodic", 5),
)
_MOST_MUTATIONS = 3


def designs_by_duration(durations: Array, silence: int | None, gaussians: int) -> list[Design]:
    """Return the three fixed designs, and some in which slower phones have more states.

    A phone that lasts four times as long as is typical gets twice the states, and no phone gets a
    model that takes more than two thirds of its (phone,) median ``durations`` to pass through.
    """
    designs = [Design((shape,) * len(durations), gaussians) for shape in FIXED]
    relative = np.sqrt(durations / max(np.median(durations), 1))
    for name, typical in _RULES:
        shapes = []
        for duration, share in zip(durations, relative, strict=True):
            states = int(np.clip(round(typical * share), MIN_STATES, MAX_STATES))
            while states > MIN_STATES and Shape(name, states).build().min_frames > duration * 2 / 3:
                states -= 1
            shapes.append(Shape(name, states))
        if silence is not None:
            shapes[silence] = USUAL
        designs.append(Design(tuple(shapes), gaussians))
    return designs


def breed_guided(
    population: Sequence[Design], starts: Sequence[Design], rng: np.random.Generator
) -> list[Design]:
    """Return ten offspring of a ranked population, with the Gaussians of its best.

    Each takes every phone's shape from one of two parents, who each won a contest of two. Then up
    to three phones take the shape that they have in one of the ``starts``.
    """
    n_phones, children = len(population[0].shapes), []
    for pair in rng.integers(len(population), size=(POPULATION, 2, 2)).min(axis=2):
        shapes = [population[p].shapes[i] for i, p in enumerate(rng.choice(pair, n_phones))]
        for phone in rng.integers(n_phones, size=rng.integers(_MOST_MUTATIONS) + 1):
            shapes[phone] = starts[int(rng.integers(len(starts)))].shapes[phone]
        children.append(Design(tuple(shapes), population[0].gaussians))
    return children


def other_sizes(gaussians: int) -> list[int]:
    """Return the numbers of Gaussians to try beside the recipe's."""
    return [max(gaussians // 4, 1), max(gaussians // 2, 1), min(2 * gaussians, 512)]
