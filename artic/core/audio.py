"""Sound."""

from dataclasses import dataclass, field

from artic.core.arrays import Array, ReadOnlyArrays


@dataclass(frozen=True, eq=False)
class Audio(ReadOnlyArrays):
    """One channel of sound: (time,) ``samples`` between -1 and 1, at ``rate`` Hz."""

    samples: Array = field(repr=False)
    rate: int

    @property
    def duration(self) -> float:
        """Length in seconds."""
        return len(self.samples) / self.rate
