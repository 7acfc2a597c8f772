"""Sensor positions over time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.errors import InputError, check_choice
from artic.core.summaries import Summarised, Summary

ANATOMICAL = ("front", "left", "up")
MIDSAGITTAL = ("front", "up")
LETTERS = {"front": "x", "left": "y", "up": "z"}
"""What each axis is called in the name of a column or channel."""
_PER_SENSOR = ("positions", "orientations", "rolls", "fit_error", "filled")


@dataclass(frozen=True, eq=False)
class Recording(ReadOnlyArrays, Summarised):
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
    rolls
        (time, sensor, axis) unit vectors at right angles to ``orientations``, for sensors with
        six degrees of freedom; NaN for the others.
    anatomical
        False while the axes are only the device's own x, y and z, whatever ``axes`` says.
    filled
        (time, sensor) True where cleaning interpolated a sample.
    head_error
        (time,) residual of the head correction, in mm.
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
    rolls: Array | None = field(default=None, repr=False)
    anatomical: bool = True
    filled: Array | None = field(default=None, repr=False)
    head_error: Array | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("axes", self.axes, (ANATOMICAL, MIDSAGITTAL))
        if self.positions.shape[1:] != (len(self.sensors), len(self.axes)):
            raise InputError(
                f"positions must have shape (time, {len(self.sensors)}, {len(self.axes)}) for "
                f"these sensors and axes; got {self.positions.shape}."
            )
        shape = self.positions.shape
        for name, n_dims in zip((*_PER_SENSOR, "head_error"), (3, 3, 3, 2, 2, 1), strict=True):
            if (values := getattr(self, name)) is not None and values.shape != shape[:n_dims]:
                raise InputError(f"{name} must have shape {shape[:n_dims]}; got {values.shape}.")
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
        return reduce(np.logical_or, np.moveaxis(np.isnan(self.positions), 2, 0))

    @property
    def columns(self) -> tuple[str, ...]:
        """A name like "tongue_tip_x" for each axis of each sensor; x is front, y left, z up."""
        return tuple(f"{sensor}_{LETTERS[axis]}" for sensor in self.sensors for axis in self.axes)

    def with_orientations(self, compute: Callable[[], Array]) -> "Recording":
        """Return a copy whose ``orientations`` are computed when they are first used.

        Most jobs need only positions, and the sines would be a third of the time to read a sweep.
        """
        copy = replace(self)
        del vars(copy)["orientations"]
        vars(copy)["_compute_orientations"] = compute
        return copy

    def select(self, sensors: Sequence[str]) -> "Recording":
        """Return a copy with only these sensors, in this order."""
        for sensor in sensors:
            check_choice("sensor", sensor, self.sensors)
        index = [self.sensors.index(sensor) for sensor in sensors]
        arrays = {name: getattr(self, name) for name in _PER_SENSOR}
        return replace(
            self,
            sensors=tuple(sensors),
            references=tuple(name for name in self.references if name in sensors),
            **{name: values[:, index] for name, values in arrays.items() if values is not None},
        )

    def excerpt(self, first: int, stop: int) -> "Recording":
        """Return the samples from ``first`` up to ``stop``, on the same clock."""
        arrays = {name: getattr(self, name) for name in (*_PER_SENSOR, "head_error")}
        return replace(
            self,
            start=self.start + first / self.rate,
            **{name: values[first:stop] for name, values in arrays.items() if values is not None},
        )

    def midsagittal(self) -> Array:
        """Return (time, sensor, 2) positions towards the front and upwards, in mm."""
        return self.positions[:, :, [self.axes.index(axis) for axis in MIDSAGITTAL]]

    def describe_sensors(self) -> list[dict[str, Any]]:
        """Return for each sensor its channel, role, missing samples, and mean and range in mm."""
        from artic.core.sensors import role_of

        rows = []
        for index, (name, gaps) in enumerate(zip(self.sensors, self.missing.T, strict=True)):
            seen = np.ascontiguousarray(self.positions[:, index].T).compress(~gaps, axis=1)
            rows.append(
                {
                    "channel": index + 1,
                    "name": name,
                    "role": "reference" if name in self.references else role_of(name),
                    "n_missing": int(gaps.sum()),
                    "mean_mm": _rounded(seen.mean(axis=1, dtype=float)) if seen.size else None,
                    "range_mm": _rounded(np.ptp(seen, axis=1)) if seen.size else None,
                }
            )
        return rows

    def _summary(self) -> Summary:
        facts = {
            "rate": f"{self.rate:g} Hz",
            "duration": f"{self.duration:.3f} s ({self.n_samples} samples)",
            "axes": ", ".join(self.axes) if self.anatomical else "the device's own",
            "history": "; ".join(self.history),
        }
        rows = [
            {
                "sensor": row["name"],
                "role": row["role"] or "",
                "missing": f"{row['n_missing'] / max(self.n_samples, 1):.1%}",
                "mean (mm)": ", ".join(f"{value:.1f}" for value in row["mean_mm"] or ()),
                "range (mm)": ", ".join(f"{value:.1f}" for value in row["range_mm"] or ()),
            }
            for row in self.describe_sensors()
        ]
        return Summary("Recording", facts, rows)


def in_space(vectors: Array) -> Array:
    """Return (..., 3) vectors, with midsagittal ones in the plane where left is 0."""
    if vectors.shape[-1] == 3:
        return vectors
    return np.stack([vectors[..., 0], 0 * vectors[..., 0], vectors[..., 1]], axis=-1)


class _Deferred:
    """Stands in for the field that `Recording.with_orientations` took out of an instance."""

    def __get__(self, recording: Recording | None, owner: type) -> Array | None:
        if recording is None:
            return None
        values = vars(recording)["_compute_orientations"]()
        values.flags.writeable = False
        return vars(recording).setdefault("orientations", values)


Recording.orientations = _Deferred()  # type: ignore[assignment]


def _rounded(values: Array) -> list[float]:
    return [round(value, 3) for value in values.tolist()]
