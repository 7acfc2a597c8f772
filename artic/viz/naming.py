"""Where to write each sensor's name so that it hides least."""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array

_WAYS = np.array([(0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (1, -1), (-1, 1), (1, 1)])


class Place(NamedTuple):
    """The ``middle`` of a name, and the (2, 2) ends of a ``pointer`` where one is needed."""

    middle: Array
    pointer: Array | None


def place_names(
    extents: Mapping[str, Array],
    anchors: Array,
    frame: Array,
    em: float,
    avoid: Array | None = None,
) -> list[Place]:
    """Return a place for each name, near its cloud of points and inside the frame.

    Parameters
    ----------
    extents, frame
        (2, 2) lowest and highest corner of each name's cloud, and of the picture.
    anchors
        (name, 2) what each name points to, if its place alone would leave a doubt.
    em
        The size of the writing, in the unit of the rest.
    avoid
        (point, 2) a line to keep clear of.
    """
    clouds = np.array(list(extents.values()))
    taken = np.empty((0, 2, 2))
    places = []
    for index, (name, (low, high)) in enumerate(extents.items()):
        half = em * np.array([0.29 * len(name) + 0.15, 0.7])
        centre, reach = (low + high) / 2, (high - low) / 2 + half
        steps = [way * (reach + 1.4 * em * ring) for ring, way in product(range(4), _WAYS)]
        middles = np.clip(centre + np.array(steps), frame[0] + half, frame[1] - half)
        boxes = np.stack([middles - half, middles + half], axis=1)
        costs = 9 * _overlaps(boxes, taken).sum(axis=1) + _overlaps(boxes, clouds).sum(axis=1)
        costs += 0.04 * half.prod() * np.arange(len(boxes))
        distances = np.linalg.norm(middles[:, None] - anchors, axis=2)
        costs += 0.5 * half[0] * (distances[:, index] - distances.min(axis=1))
        if avoid is not None:
            costs += 2 * half.prod() * (np.abs(avoid - middles[:, None]) < half).all(2).any(1)
        best = int(costs.argmin())
        taken = np.concatenate([taken, boxes[best][None]])
        crowded = np.delete(_overlaps(boxes[best][None] + [[-em], [em]], clouds)[0], index).any()
        crowded |= np.delete(_overlaps(clouds[index][None], clouds)[0], index).any()
        pointer = np.array([np.clip(anchors[index], *boxes[best]), anchors[index]])
        places.append(Place(middles[best], pointer if crowded or best > 3 else None))
    return places


def _overlaps(boxes: Array, others: Array) -> Array:
    """Return (box, other) the area that they share."""
    highs = np.minimum(boxes[:, None, 1], others[:, 1])
    return np.maximum(highs - np.maximum(boxes[:, None, 0], others[:, 0]), 0).prod(axis=2)
