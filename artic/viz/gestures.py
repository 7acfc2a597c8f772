"""The landmarks that a figure marks on a trace."""

from collections.abc import Collection

from artic.core.errors import InputError
from artic.core.skips import Skip, name_some, report_skips
from artic.kinematics.landmarks import Landmarks, NoGestureError, Trajectory
from artic.kinematics.tokens import find_token_gesture
from artic.kinematics.tract import derive_signal
from artic.viz.clips import Clip


def find_landmarks(clip: Clip, sensor: str, labels: Collection[str]) -> list[Landmarks]:
    """Return the landmarks of a sensor's gesture at each interval with one of these labels."""
    if not (tokens := clip.labelled(labels)):
        raise InputError(f"{clip.title} has no label {name_some(labels)} to find a gesture at.")
    signal = derive_signal(clip.recording, sensor)
    trajectory = Trajectory(signal.values, clip.recording.rate, clip.recording.start)
    found, skips = [], []
    for token in tokens:
        try:
            found.append(find_token_gesture(trajectory, signal.openness, token).landmarks)
        except NoGestureError as error:
            where = f"{token.label} at {token.start:.2f} s: {error}"
            skips.append(Skip("labels without a gesture", where))
    report_skips(skips)
    return found
