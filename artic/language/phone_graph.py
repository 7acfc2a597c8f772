"""Which phone sequences are allowed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays

NO_PHONE = -1


@dataclass(frozen=True, eq=False)
class PhoneGraph(ReadOnlyArrays):
    """Weighted arcs between numbered junctions. Paths run from junction 0 to the highest.

    Each field is (arc,). An arc carries the index of a phone or `NO_PHONE`. One without a phone
    takes no time, and must lead to a higher junction.
    """

    sources: Array = field(repr=False)
    targets: Array = field(repr=False)
    phones: Array = field(repr=False)
    log_weights: Array = field(repr=False)


def from_arcs(arcs: Iterable[tuple[int, int, int, float]]) -> PhoneGraph:
    """Return the graph of some (source, target, phone, log weight) arcs."""
    sources, targets, phones, log_weights = map(np.array, zip(*arcs, strict=True))
    return PhoneGraph(sources, targets, phones, log_weights.astype(float))


def phone_sequence(phones: Iterable[int]) -> PhoneGraph:
    """Return the graph that allows these phones, in this order, and nothing else."""
    return from_arcs((index, index + 1, phone, 0.0) for index, phone in enumerate(phones))
