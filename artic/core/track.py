"""Signals that are neither sound nor sensor positions."""

from dataclasses import dataclass, field

from artic.core.arrays import Array, ReadOnlyArrays


@dataclass(frozen=True, eq=False)
class Track(ReadOnlyArrays):
    """(time,) ``times`` in seconds, and (time, channel, ...) ``values`` with NaN in breaks."""

    times: Array = field(repr=False)
    values: Array = field(repr=False)
    channels: tuple[str, ...]
