"""The frames of a whole corpus as one table. Those of a large corpus take a byte a value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from artic.core.arrays import Array, offsets_of
from artic.core.compiled import finite_kernel
from artic.core.workers import SERIAL, Workers, in_groups
from artic.features.front_end import FrontEnd
from artic.models.examples import Example

_AT_ONCE = 10_000


def stack_frames(
    examples: Sequence[Example], front_end: FrontEnd, workers: Workers = SERIAL
) -> Array:
    """Return (time, dim) the frames of all examples, one after another.

    Those of a large corpus can only be measured, indexed by row, and set by whole examples.
    """
    offsets = offsets_of([len(example.static) for example in examples])
    shape = offsets[-1], front_end.transform(examples[0].static[:1]).shape[1]
    if examples[0].is_compact:
        scales = np.empty((len(examples), 2, shape[1]), np.float32)
        frames = cast("Array", _Packed(np.empty(shape, np.uint8), scales, offsets))
    else:
        frames = np.empty(shape, np.float32)

    def fill(indices: Sequence[int]) -> None:
        own = front_end.transform_each([examples[index].static for index in indices])
        frames[offsets[indices[0]] : offsets[indices[-1] + 1]] = own

    groups = in_groups(range(len(examples)), lambda index: len(examples[index].static), _AT_ONCE)
    list(workers.map(fill, groups))
    return frames


def take_rows(frames: Array, rows: Array) -> Array:
    """Return some stacked frames for a batch. Those of a large corpus are not copied."""
    if isinstance(frames, _Packed):
        return replace(frames, rows=rows.astype(np.uint32))
    return frames.take(rows, axis=0)


@dataclass(frozen=True, eq=False)
class _Packed:
    """Frames in 256 levels between each example's least and greatest value of each column.

    ``scales`` is (example, least value + step, dim), and ``rows`` picks some of the frames.
    """

    levels: Array
    scales: Array
    offsets: Array
    rows: Array | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.levels.shape[1]

    def __len__(self) -> int:
        return len(self.levels if self.rows is None else self.rows)

    def __getitem__(self, part: slice | Array) -> Array:
        if self.rows is not None:
            rows = self.rows[part]
        elif isinstance(part, slice):
            rows = np.arange(*part.indices(len(self)))
        else:
            rows = np.flatnonzero(part) if part.dtype == bool else part
        return _unpack(self.levels, self.scales, self.offsets, rows.astype(np.uint32))

    def __setitem__(self, part: slice, frames: Array) -> None:
        first, end = np.searchsorted(self.offsets, [part.start, part.stop])
        bounds = self.offsets[first : end + 1] - part.start
        _pack(frames, bounds, self.levels[part], self.scales[first:end])

    def __array__(self, *_: object, **__: object) -> Array:
        return self[:]

    def __reduce__(self) -> tuple[object, ...]:
        """A batch travels to a cluster without the frames of all the others."""
        if self.rows is None:
            return _Packed, (self.levels, self.scales, self.offsets)
        return np.asarray, (self[:],)


@finite_kernel
def _pack(frames: Array, bounds: Array, levels: Array, scales: Array) -> None:
    for example in range(len(scales)):
        least, step = scales[example, 0], scales[example, 1]
        for d in range(len(least)):
            least[d] = step[d] = frames[bounds[example], d]
        for t in range(bounds[example], bounds[example + 1]):
            for d in range(len(least)):
                least[d], step[d] = min(least[d], frames[t, d]), max(step[d], frames[t, d])
        for d in range(len(least)):
            step[d] = max((step[d] - least[d]) / 255, 1e-20)
        for t in range(bounds[example], bounds[example + 1]):
            for d in range(len(least)):
                levels[t, d] = np.int32((frames[t, d] - least[d]) / step[d] + np.float32(0.5))


@finite_kernel
def _unpack(levels: Array, scales: Array, offsets: Array, rows: Array) -> Array:
    frames, example = np.empty((len(rows), levels.shape[1]), np.float32), 0
    for t, row in enumerate(rows):
        if not offsets[example] <= row < offsets[example + 1]:
            example = int(np.searchsorted(offsets, row, side="right")) - 1
        for d in range(levels.shape[1]):
            frames[t, d] = scales[example, 0, d] + scales[example, 1, d] * levels[row, d]
    return frames
