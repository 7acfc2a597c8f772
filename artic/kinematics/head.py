"""Head correction: a rigid fit of the reference sensors onto a template, for every sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.recording import Recording, in_space
from artic.kinematics import history
from artic.kinematics.derivatives import length
from artic.kinematics.filters import low_pass
from artic.kinematics.gaps import fill_gaps, spans, widen
from artic.kinematics.rigid import Rigid, fit_rigid
from artic.kinematics.robust import mean, median, quantiles
from artic.kinematics.samples import pair_distances, pool

REFERENCE_CUTOFF = 10.0
_VIRTUAL = 50.0  # mm from a sensor, along its axis, to its virtual point
_WIDE, _NARROW = 15.0, 8.0  # mm off a line that references need without and with virtual points
_MAX_GAP = 0.1
_LIMITS = (0.4, 6.0)  # mm, the least and the most that the limit of the residual can be
_IN_SHAPE = 0.6  # mm of residual up to which the virtual points always count
_HOPELESS = 2.0  # mm of residual from which a fit is of no use
# mm within which references count as still. Other software's correction leaves the larger one.
_STILL, _STILL_IF_CORRECTED = 0.1, 0.4
_LEAD_IN = 0.1
_LOOKS_A_SECOND = 25


@dataclass(frozen=True, eq=False)
class HeadTemplate:
    """Where the reference sensors are when the head is in its standard pose.

    Attributes
    ----------
    points
        (3, reference, 3) in mm: the sensors, a virtual point along each one's axis, and another
        across it for six-degree sensors. NaN where there is none.
    usual_error
        The session's median residual, in mm.
    still
        Whether the references stand still all through the session, as in corrected data.
    """

    references: tuple[str, ...]
    points: Array
    usual_error: float = 0.0
    still: bool = False

    @property
    def limit(self) -> float:
        """The residual, in mm, above which a reference counts as loose."""
        return float(np.clip(5 * self.usual_error, *_LIMITS))

    @property
    def usable(self) -> bool:
        """Whether these references fix a pose."""
        return not np.isnan(_fit(self.points[None], self.points)[1][0])

    def placed_on(self, other: "HeadTemplate") -> "HeadTemplate":
        """Return this shape in the other's pose, so that two sittings share a frame."""
        movement, residual = _fit(self.points[None], other.points)
        if self.still or np.isnan(residual[0]):
            return self
        return replace(self, points=movement.move(self.points.reshape(1, -1, 3)).reshape(3, -1, 3))


@dataclass(frozen=True, eq=False)
class HeadTrack:
    """The head's pose through one sweep.

    Attributes
    ----------
    movement
        Takes each sample onto the template; NaN where the pose is unknown.
    residual
        (time,) mean distance of the fitted references from the template, in mm.
    loose
        (time, reference) True where a reference is out of place and was left out.
    still
        Whether the references are on the template already, so that nothing is to be done.
    """

    movement: Rigid
    residual: Array
    loose: Array
    still: bool


def fit_head_template(recordings: Sequence[Recording], references: Sequence[str]) -> HeadTemplate:
    """Take the references' median shape, in their median pose, as a session's template."""
    sample = pool([recording.select(references) for recording in recordings])
    points = _with_virtual_points(sample).astype(float)
    distances = pair_distances(points[:, 0])
    oddness = np.nansum(np.abs(distances - median(distances)), axis=(1, 2))
    typical = points[np.lexsort([oddness, np.isnan(points).sum(axis=(1, 2, 3))])[0]]
    movement, _ = _fit(points, typical)
    flat = points.reshape(len(points), -1, 3)
    shape, place = median(movement.move(flat)).reshape(typical.shape), median(points)
    shape = _fit(shape[None], place)[0].move(shape.reshape(1, -1, 3)).reshape(shape.shape)
    shape = place if np.isnan(shape).all() else shape
    error = float(np.nan_to_num(median(_fit(points, shape)[1])))
    template = HeadTemplate(tuple(references), shape, error)
    return replace(template, still=_is_still(points, template, 0.75, _STILL_IF_CORRECTED) is True)


def track_head(
    recording: Recording, template: HeadTemplate, *, cutoff: float = REFERENCE_CUTOFF
) -> HeadTrack:
    """Find the head's pose at every sample.

    The references are bridged over gaps of up to 0.1 s and low-passed at ``cutoff`` Hz (0 for
    no filter). Each adds a virtual point 50 mm along its axis, as in Hoole's routines. If those
    do not keep their shape, as when a sensor tilts with the skin, they are used only where the
    sensors alone span no plane. A reference that leaves the rigid shape is left out.
    """
    references, rate = recording.select(template.references), recording.rate
    points = _with_virtual_points(references)[:, : 2 if references.rolls is None else 3]
    points = _smooth(points, rate, cutoff)
    shape = template.points[: points.shape[1]]
    loose = _find_loose(points, template, rate)
    if loose.any():
        points = np.where(loose[:, None, :, None], np.nan, points)
    flat = points.reshape(len(points), -1, 3)
    movement, residual = fit_rigid(flat, shape.reshape(-1, 3), min_width=_NARROW)
    if (residual > _IN_SHAPE).any():
        movement, residual = _fit(points, shape)
    hopeless = residual > max(template.limit, _HOPELESS)
    movement.rotation[hopeless] = movement.translation[hopeless] = residual[hopeless] = np.nan
    corrected = template.still or history.has_step(recording, history.BY_CARSTENS)
    still = _is_still(points, template, 0.99, _STILL_IF_CORRECTED if corrected else _STILL)
    return HeadTrack(movement, residual, loose, corrected if still is None else still)


def check_usable(template: HeadTemplate) -> None:
    """Raise `InputError` unless the references fix a pose."""
    if not template.usable:
        raise InputError(
            f"The references ({', '.join(template.references)}) do not fix the head's pose. It "
            "takes three working sensors that are not in line, two with their orientations, or "
            "one six-degree sensor."
        )


def apply_track(recording: Recording, template: HeadTemplate, track: HeadTrack) -> Recording:
    """Move a recording onto the template, unless it is there already."""
    names = ", ".join(template.references)
    if track.still:
        step = f"{history.HEAD_CORRECTED} already: {names} stand still"
    else:
        recording = track.movement.apply(recording)
        step = f"{history.HEAD_CORRECTED} by a rigid fit of {names} for each sample"
    residual = track.residual.astype(np.float32)
    corrected = replace(recording, references=template.references, head_error=residual)
    return history.with_step(corrected, step)


def reference_movement(recording: Recording, references: Sequence[str]) -> Array:
    """Return (reference,) the RMS distance of each from its own mean position, in mm."""
    columns = [recording.sensors.index(name) for name in references]
    positions = recording.positions[:: max(int(recording.rate / _LOOKS_A_SECOND), 1), columns]
    return np.sqrt(mean(length(positions - mean(positions)) ** 2))


def _with_virtual_points(references: Recording) -> Array:
    """Return (time, 3, reference, 3) points, laid out like a template's."""
    positions = in_space(references.positions)
    axes = [references.orientations, references.rolls]
    if len(references.axes) == 2:  # A point beside each sensor keeps the fit in the plane.
        axes = [np.array([0, 1, 0], np.float32), None]
    virtual = [positions + _VIRTUAL * (np.nan if axis is None else axis) for axis in axes]
    return np.stack([positions, *virtual], axis=1)


def _fit(points: Array, template: Array) -> tuple[Rigid, Array]:
    """Fit the sensors alone where they are enough, and with their virtual points elsewhere."""
    movement, residual = fit_rigid(points[:, 0], template[0], min_width=_WIDE)
    if points.shape[1] > 1 and (rest := np.isnan(residual)).any():
        flat = points[rest].reshape(rest.sum(), -1, 3)
        shape = template[: points.shape[1]].reshape(-1, 3)
        second, residual[rest] = fit_rigid(flat, shape, min_width=_NARROW)
        movement.rotation[rest], movement.translation[rest] = second.rotation, second.translation
    return movement, residual


def _smooth(points: Array, rate: float, cutoff: float) -> Array:
    """Bridge and filter. A parabola continues each end, where a reflection would bend the path."""
    points = fill_gaps(points, rate, _MAX_GAP)
    n = round(_LEAD_IN * rate)
    if not cutoff or not 5 <= n <= len(points):
        return low_pass(points, rate, cutoff) if cutoff else points
    table = points.reshape(len(points), -1)
    lead_in = np.vander(np.arange(-n, 0), 3) @ np.linalg.pinv(np.vander(np.arange(n), 3))
    parts = [lead_in @ table[:n], table, (lead_in @ table[::-1][:n])[::-1]]
    return low_pass(np.concatenate(parts), rate, cutoff)[n:-n].reshape(points.shape)


def _find_loose(points: Array, template: HeadTemplate, rate: float) -> Array:
    """Where the shape is off, leave out the references without which it is best kept."""
    n_references = len(template.references)
    loose = np.zeros((len(points), n_references), bool)
    shape = pair_distances(template.points[:1])
    strain = np.zeros((len(points), n_references, n_references))
    worst = np.zeros(len(points))
    for a, b in combinations(range(n_references), 2):
        off = np.fmax(np.abs(length(points[:, 0, a] - points[:, 0, b]) - shape[0, a, b]), 0)
        strain[:, a, b] = strain[:, b, a] = off
        worst = np.maximum(worst, off / 2)  # One of the two is at least this far from its place.
    for start, stop in spans(widen(worst > template.limit / 2, round(_LEAD_IN * rate / 2))):
        if worst[start:stop].max() <= template.limit:
            continue
        part, usual = points[start:stop].copy(), strain[start:stop].mean(axis=0)
        kept = [index for index in range(n_references) if not np.isnan(part[:, 0, index]).all()]
        if len(kept) < 3:
            loose[start:stop, kept] = True
        while len(kept) >= 3:
            scores = []
            for index in kept:
                others = [other for other in kept if other != index]
                residual = _fit(part[:, :, others], template.points[:, others])[1]
                scores.append(usual[np.ix_(others, others)].max() + np.nan_to_num(mean(residual)))
            loose[start:stop, kept.pop(int(np.argmin(scores)))] = True
            if strain[start:stop][:, kept][:, :, kept].max() <= 2 * template.limit:
                break
    return loose


def _is_still(points: Array, template: HeadTemplate, part: float, within: float) -> bool | None:
    """Tell whether the references are on the template for this part of the time, if seen."""
    n_kinds = 1 if len(template.references) > 2 else points.shape[1]
    away = length(points[:, :n_kinds] - template.points[:n_kinds])
    away[:, 1:] /= 5  # Orientations are noisier than positions.
    furthest = quantiles(np.fmax.reduce(away.reshape(len(away), -1).T.copy()), part)
    return None if np.isnan(furthest) else bool(furthest <= within + 3 * template.usual_error)
