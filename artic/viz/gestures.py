"""The landmarks that a figure marks on a trace."""

from collections.abc import Collection

from artic.core.errors import InputError
from artic.core.skips import Skip, name_some, report_skips
from artic.kinematics.landmarks import Landmarks, NoGestureError, Trajectory
from artic.viz.clips import Clip

_MARGIN = 0.1  # seconds


def find_landmarks(clip: Clip, sensor: str, labels: Collection[str]) -> list[Landmarks]:
    """Return the landmarks of a sensor's midsagittal gesture at each interval with these labels."""
    intervals = sorted({i for tier in clip.tiers.values() for i in tier if i.label in labels})
    if not intervals:
        raise InputError(f"{clip.title} has no label {name_some(labels)} to find a gesture at.")
    recording = clip.recording.select([sensor])
    trajectory = Trajectory(recording.midsagittal()[:, 0], recording.rate, recording.start)
    found, skips = [], []
    for start, end, label in intervals:
        try:
            window = (start - _MARGIN, end + _MARGIN)
            found.append(trajectory.find_gesture((start + end) / 2, window=window).landmarks)
        except NoGestureError as error:
            skips.append(Skip("labels without a gesture", f"{label} at {start:.2f} s: {error}"))
    report_skips(skips)
    return found
