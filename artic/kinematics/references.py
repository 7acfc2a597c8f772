"""Finding out which sensors track the head, where nobody has said."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from artic.core.arrays import Array
from artic.core.recording import Recording
from artic.core.sensors import role_of
from artic.kinematics import history
from artic.kinematics.derivatives import length
from artic.kinematics.robust import mean, median
from artic.kinematics.samples import distance_quantiles

_SKULL = 95.0  # mm; sensors in the mouth can keep their distance too, but are never so far apart
_RIGID = (0.25, 2.5)  # mm; the middle 90% of a rigid distance spans at most something in here
_MOVING = 3.0  # times that limit, which a speech sensor must exceed for the contrast to count
_NARROW_FILTER = 12.0
_ALONE = 35.0  # mm; a sensor on the jaw has another one nearer than this


def guess_references(pieces: Sequence[Recording]) -> tuple[tuple[str, ...], str]:
    """Return the reference sensors of a session, and the evidence for them.

    Tried in turn: sensors named as parts of the head; the channels that Carstens' software gave
    its narrow filter; sensors that keep their distances, a skull's width apart, while others
    move; a lone six-degree sensor. Midsagittal data comes corrected, so it has none.

    Parameters
    ----------
    pieces
        Sweeps of one session, or parts of them.
    """
    first = pieces[0]
    if len(first.axes) == 2:
        return (), ""
    low, middle, high = np.moveaxis(distance_quantiles(pieces, [0.05, 0.5, 0.95]), 1, 0)
    spread, apart = median(high - low), median(middle)
    working = np.mean([~piece.missing.all(axis=0) for piece in pieces], axis=0) > 0.5
    alive = np.flatnonzero(working).tolist()
    cutoffs = history.cutoffs_applied(first)
    narrow = [index for index in alive if cutoffs.get(index, np.inf) <= _NARROW_FILTER]
    named = [index for index in alive if role_of(first.sensors[index]) == "head"]
    free = [index for index in alive if role_of(first.sensors[index]) in (None, "head")]
    heights = median([median(piece.positions[..., 2]) for piece in pieces])
    rigid = _rigid_group(spread, apart, heights if first.anatomical else None, free, alive)
    six = [index for index in alive if index in six_degree_sensors(pieces)]
    named = _steadiest(spread, named)
    narrow = _steadiest(spread, narrow) if len(narrow) < len(alive) else []
    choices = [
        (named, 3, "their names"),
        (narrow, 2, "their narrow filter in the Carstens header"),
        (rigid, 3, "their fixed distances"),
        (six if len(six) == 1 and six[0] in free else [], 1, "being the one six-degree sensor"),
        (named, 2, "their names"),
        (rigid, 2, "their fixed distance"),
    ]
    for columns, n_needed, evidence in choices:
        if len(columns) >= n_needed:
            return tuple(first.sensors[index] for index in sorted(columns)), evidence
    return (), ""


def six_degree_sensors(pieces: Sequence[Recording]) -> set[int]:
    """Return the columns of the sensors that also give their roll."""
    known = [~np.isnan(p.rolls[..., 0]).all(axis=0) for p in pieces if p.rolls is not None]
    return set(np.flatnonzero(np.any(known, axis=0)).tolist())


def are_relative_to(recording: Recording, column: int) -> bool | None:
    """Tell whether the device has put the other sensors in a six-degree sensor's own frame.

    NDI's software can do so without saying it. The sensors then move less as stored than after
    a correction or, if the head kept still, lie nearer to the origin than to that sensor.
    None means that the sweep does not show.
    """
    assert recording.orientations is not None and recording.rolls is not None
    others = np.delete(recording.positions, column, axis=1).astype(float)
    along, across = recording.orientations[:, column], recording.rolls[:, column]
    frame = np.stack([across, np.cross(along, across), along], axis=2)
    corrected = (others - recording.positions[:, column, None]) @ frame
    if np.isnan(corrected).all():
        return None
    as_stored, as_corrected = (
        np.nanmin(median(length(points - median(points)))) for points in (others, corrected)
    )
    if max(as_stored, as_corrected) > 1.5 * min(as_stored, as_corrected) + 0.3:
        return bool(as_stored < as_corrected)
    return bool(mean(length(others).ravel()) < mean(length(corrected).ravel()))


def hold_at_origin(recording: Recording, column: int) -> Recording:
    """Put a six-degree sensor where it is in its own frame, in which the others are given."""
    changed = {}
    for name, value in (
        ("positions", (0, 0, 0)),
        ("orientations", (0, 0, 1)),
        ("rolls", (1, 0, 0)),
    ):
        changed[name] = getattr(recording, name).copy()
        changed[name][:, column] = value
    step = (
        f"{history.HELD_AT_ORIGIN}: {recording.sensors[column]}, to which the others are relative"
    )
    return history.with_step(replace(recording, **changed), step)


def _steadiest(spread: Array, columns: list[int]) -> list[int]:
    """Drop sensors that are plainly not on the head, such as a spare coil put to other use."""
    columns = list(columns)
    while len(columns) > 3 and np.nanmax(among := spread[np.ix_(columns, columns)]) > _RIGID[1]:
        columns.pop(int(np.nansum(among, axis=0).argmax()))
    return columns


def _rigid_group(
    spread: Array, apart: Array, heights: Array | None, free: list[int], alive: list[int]
) -> list[int]:
    """Return the highest wide, rigid group, or the one against which the others are steadiest.

    The jaw turns about the line between the ears, so it can make a rigid group with them too.
    Where up is unknown, the group that lies away from the mouth is taken, or else what all share.
    """
    wide = [(a, b) for a, b in combinations(free, 2) if apart[a, b] >= _SKULL]
    if not wide:
        return []
    limit = np.clip(3 * min(spread[pair] for pair in wide), *_RIGID)
    candidates = []
    for pair in wide:
        if spread[pair] > limit:
            continue
        group = list(pair)
        for index in sorted(set(free) - set(pair), key=lambda i: spread[i, list(pair)].max()):
            if spread[index, group].max() <= limit:
                group.append(index)
        rest = [index for index in alive if index not in group]
        steadiness = np.fmax.reduce(spread[np.ix_(rest, group)], axis=1)
        if (steadiness > _MOVING * limit).any() and np.nanmin(apart[np.ix_(rest, group)]) < 200:
            lowest = 0.0 if heights is None else heights[group].min()
            candidates.append(((-min(len(group), 3), -lowest, float(median(steadiness))), group))
    rivals = {tuple(sorted(group)) for _, group in candidates if len(group) >= 3}
    if heights is None and len(rivals) > 1:
        alone = {index for index in alive if (apart[index, alive] < _ALONE).sum() == 1}
        clear = [group for group in sorted(rivals) if len(alone.intersection(group)) >= 3]
        return list(max(clear, key=len) if clear else set.intersection(*map(set, rivals)))
    return min(candidates)[1] if candidates else []
