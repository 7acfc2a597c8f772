"""A trained estimator of articulation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.skips import count_skips
from artic.core.summaries import Summarised, Summary
from artic.features.codebook import Normaliser
from artic.features.front_end import FrontEnd
from artic.features.projection import Projection
from artic.models.inversion.member import Member
from artic.models.inversion.trajectories import likeliest_path
from artic.models.model import TrainingRecord


@dataclass(frozen=True, eq=False)
class InversionModel(ReadOnlyArrays, Summarised):
    """Estimates where sensors are from sound. Each sensor has two columns, front and up.

    Attributes
    ----------
    centre, view
        The mean of the static features, and the projection that gives the rest its context.
    normaliser
        Each speaker's mean and spread. Everything between is in units of that spread.
    members, blend
        One for each fold of the training data, and the weight of each of their methods.
    change_scales, stiffness
        (column,) the unit of the estimated changes, and their weight against the positions.
    calibration
        (2, column) the variance of held-out errors: a constant, and a factor on the mixture's.
    validation
        For each method, RMSE in mm and correlation on the held-out folds.
    """

    method: str
    sensors: tuple[str, ...]
    front_end: FrontEnd = field(repr=False)
    centre: Array = field(repr=False)
    view: Projection = field(repr=False)
    normaliser: Normaliser = field(repr=False)
    members: tuple[Member, ...] = field(repr=False)
    blend: Mapping[str, float]
    change_scales: Array = field(repr=False)
    stiffness: Array = field(repr=False)
    calibration: Array = field(repr=False)
    validation: Mapping[str, tuple[float, float]]
    record: TrainingRecord = field(repr=False)
    kind: str = "inversion"

    def estimate(self, static: Array, speaker: str) -> tuple[Array, Array]:
        """Return (time, column) positions and their standard deviations, in mm."""
        inputs, n_columns = self.view.apply(static - self.centre), len(self.stiffness)
        means, variances = np.zeros((2, len(inputs), 2 * n_columns))
        for member in self.members:
            estimates, variance = member.estimate(inputs)
            means += sum(weight * estimates[name] for name, weight in self.blend.items())
            variances += variance / len(self.members)
        means[:, n_columns:] *= self.change_scales
        path = likeliest_path(means / len(self.members), self.stiffness)
        deviations = np.sqrt(self.calibration[0] + self.calibration[1] * variances[:, :n_columns])
        centre, spread = speaker_space(self.normaliser, speaker)
        return centre + spread * path, spread * deviations

    def describe(self) -> dict[str, Any]:
        """Return the facts that ``artic info`` shows."""
        return {
            "kind": self.kind,
            "method": ", ".join(f"{name} {w:.0%}" for name, w in self.blend.items()),
            "sensors": list(self.sensors),
            "features": self.front_end.source.describe(),
            "cross_validation": [
                f"{name} {rmse:.2f} mm (r = {r:.2f})" for name, (rmse, r) in self.validation.items()
            ],
            "speakers": list(self.record.speakers),
            "n_utterances": len(self.record.utterances),
            "training_minutes": round(self.record.seconds / 60, 2),
            "notes": list(self.record.notes),
            "skipped": count_skips(self.record.skipped),
        }

    def summarise(self) -> str:
        """Return one line on what was trained, and how well it does on held-out speech."""
        facts = self.describe()
        return (
            f"inversion to {len(self.sensors)} sensors, from {facts['n_utterances']} utterances "
            f"({facts['training_minutes']} minutes). Held-out error: "
            f"{', '.join(facts['cross_validation'])}."
        )

    def _summary(self) -> Summary:
        rows = [{"method": k, "RMSE (mm)": e, "r": r} for k, (e, r) in self.validation.items()]
        facts = {"sensors": ", ".join(self.sensors), "speakers": ", ".join(self.record.speakers)}
        return Summary("Inversion model", facts | count_skips(self.record.skipped), rows)


def speaker_space(normaliser: Normaliser, speaker: str) -> tuple[Array, Array]:
    """Return (column,) a speaker's mean and spread in mm; for a stranger, the average speaker's."""
    if speaker in normaliser.speakers:
        index = normaliser.speakers.index(speaker)
        return normaliser.means[index], normaliser.spreads[index]
    return normaliser.means.mean(axis=0), normaliser.spreads.mean(axis=0)


def measure_errors(estimates: Array, truth: Array) -> tuple[Array, Array]:
    """Return (column,) the RMSE and the correlation, over the frames that have both values."""
    missing = np.isnan(estimates) | np.isnan(truth)
    first, second = (np.ma.masked_array(values, missing, float) for values in (estimates, truth))
    errors = np.ma.sqrt(((first - second) ** 2).mean(axis=0))
    agreement = (first.anom(axis=0) * second.anom(axis=0)).mean(axis=0)
    correlations = agreement / first.std(axis=0) / second.std(axis=0)
    return errors.filled(np.nan), correlations.filled(np.nan)
