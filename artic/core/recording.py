"""Sensor positions over time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.errors import InputError, check_choice

ANATOMICAL = ("front", "left", "up")
MIDSAGITTAL = ("front", "up")


@dataclass(frozen=True, eq=False)
class Recording(ReadOnlyArrays):
    """One sweep of an articulograph.

    Attributes
    ----------
    positions
        (time, sensor, axis), in mm; NaN where a sample is missing.
    rate
        Samples a second.
    sensors
        A name for each sensor.
    axes
        The direction in which each axis grows: "front", "left" and "up", or only the first and
        the last for midsagittal data.
    start
        Time of the first sample on the audio's clock, in seconds.
    orientations
        (time, sensor, axis) unit vectors along each sensor, if the device gives them.
    fit_error
        (time, sensor) residual of the device's position estimate, in its own unit.
    references
        Sensors that are known to track the head rather than speech.
    history
        What has been done to the data, oldest step first.
    """

    positions: Array = field(repr=False)
    rate: float
    sensors: tuple[str, ...]
    axes: tuple[str, ...] = ANATOMICAL
    start: float = 0.0
    orientations: Array | None = field(default=None, repr=False)
    fit_error: Array | None = field(default=None, repr=False)
    references: tuple[str, ...] = ()
    history: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("axes", self.axes, (ANATOMICAL, MIDSAGITTAL))
        if self.positions.shape[1:] != (len(self.sensors), len(self.axes)):
            raise InputError(
                f"positions must have shape (time, {len(self.sensors)}, {len(self.axes)}) for "
                f"these sensors and axes; got {self.positions.shape}."
            )
        if len(set(self.sensors)) < len(self.sensors):
            raise InputError(f"Each sensor needs its own name; got {', '.join(self.sensors)}.")
        if not 0 < self.rate < np.inf:
            raise InputError(f"rate must be a positive number of Hz; got {self.rate}.")

    @property
    def n_samples(self) -> int:
        """Number of samples."""
        return len(self.positions)

    @property
    def duration(self) -> float:
        """Length in seconds."""
        return self.n_samples / self.rate

    @property
    def times(self) -> Array:
        """(time,) the time of each sample, in seconds."""
        return self.start + np.arange(self.n_samples) / self.rate

    @property
    def missing(self) -> Array:
        """(time, sensor) True where a sample is missing."""
        return np.asarray(np.isnan(self.positions).any(axis=2))

    def select(self, sensors: Sequence[str]) -> "Recording":
        """Return a copy with only these sensors, in this order."""
        for sensor in sensors:
            check_choice("sensor", sensor, self.sensors)
        index = [self.sensors.index(sensor) for sensor in sensors]
        return replace(
            self,
            positions=self.positions[:, index],
            sensors=tuple(sensors),
            orientations=None if self.orientations is None else self.orientations[:, index],
            fit_error=None if self.fit_error is None else self.fit_error[:, index],
            references=tuple(name for name in self.references if name in sensors),
        )

    def midsagittal(self) -> Array:
        """Return (time, sensor, 2) positions towards the front and upwards, in mm."""
        return self.positions[:, :, [self.axes.index(axis) for axis in MIDSAGITTAL]]
