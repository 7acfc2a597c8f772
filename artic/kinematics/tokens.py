"""Which articulator makes a labelled sound, and which of its gestures belongs to the label."""

import re
import unicodedata

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import check_choice
from artic.core.labels import Interval
from artic.kinematics.landmarks import THRESHOLD, Gesture, NoGestureError, Trajectory

ANCHORS = ("auto", "constriction", "middle", "start", "end")
MARGIN = 0.25
"""Seconds before and after a token within which its speed peaks must lie."""
_TOLERANCE = 0.05  # s by which the maximum constriction may lie outside the token

_BODY = ("tongue_middle", "tongue_back", "tongue_blade")
# ARPABET, TIMIT, IPA and pinyin.
_CONSONANTS = {
    ("lip_aperture",): "p b m f v w pf pcl bcl em ɸ β ɱ ʋ",  # noqa: RUF001
    ("tongue_tip", "tongue_blade"): "t d n s z l r sh zh ch jh th dh dx nx el tcl dcl ts dz "
    "ʃ ʒ θ ð ɾ ɹ ɫ ʂ ʐ ʈ ɖ ɳ ɭ tʃ dʒ",
    _BODY: "y j q x ç ɲ ʎ ɕ",
    ("tongue_back", "tongue_middle", "tongue_root"): "k g ng kcl gcl ɡ ŋ ɣ χ ʁ",  # noqa: RUF001
}
_ARTICULATORS = {label: parts for parts, labels in _CONSONANTS.items() for label in labels.split()}
_VOWEL = re.compile(r"v(an|e|n)|[aeiouɑɐɒæɛɜɝəɚɪɨɔøœʊʉʌɯɤʏ@]{1,4}(ng|n|r|h|w|y|x|xr)?")  # noqa: RUF001
_MARKS = re.compile(r"[\d:\u02b0-\u036f]")


def articulators_of(label: str) -> tuple[str, ...]:
    """Return the signals that show a phone's gesture, best first; none for an unknown label.

    >>> articulators_of("pʰ"), articulators_of("AA1")[0], articulators_of("hello")
    (('lip_aperture',), 'tongue_middle', ())
    """
    return _BODY if is_vowel(label) else _ARTICULATORS.get(_bare(label), ())


def is_vowel(label: str) -> bool:
    """Tell whether a label is a vowel, or a pinyin final."""
    return _bare(label) != "em" and bool(_VOWEL.fullmatch(_bare(label)))


def find_token_gesture(
    trajectory: Trajectory,
    openness: Array | None,
    token: Interval,
    *,
    anchor: str = "auto",
    margin: float = MARGIN,
    threshold: float = THRESHOLD,
) -> Gesture:
    """Delimit the gesture of a labelled token.

    Parameters
    ----------
    trajectory, openness
        Of one `Signal`.
    token
        One that takes no time is an anchor, like a click in MVIEW.
    anchor
        Where the search starts: where the token is most constricted, or at its middle, start or
        end. "auto" takes the constriction, but the middle for a vowel or if there is no openness.
    margin
        Seconds around the token within which the speed peaks must lie.
    threshold
        As for `Trajectory.find_gesture`.

    Raises
    ------
    NoGestureError
        Also if the gesture found is a neighbour's, or no constriction where one was sought.
    """
    check_choice("anchor", anchor, ANCHORS)
    start, end, label = token
    if anchor == "auto":
        anchor = "middle" if openness is None or start == end or is_vowel(label) else "constriction"

    def gesture_at(time: float) -> Gesture:
        window = (start - margin, end + margin)
        gesture = trajectory.find_gesture(time, window=window, threshold=threshold)
        marks = gesture.landmarks
        near = start - _TOLERANCE <= marks.maxc <= end + _TOLERANCE
        near |= marks.nons <= end and marks.noffs >= start
        if anchor in ("constriction", "middle") and start < end and not near:
            raise NoGestureError("nearest gesture lies outside the token")
        return gesture

    if anchor != "constriction":
        return gesture_at({"start": start, "end": end}.get(anchor, (start + end) / 2))
    if openness is None:
        raise NoGestureError("the signal shows no constriction")
    failures = []
    for time in _narrow_places(trajectory, openness, token):
        try:
            gesture = gesture_at(time)
        except NoGestureError as error:
            failures.append(error)
            continue
        before, at, after = (openness[trajectory.sample_at(t)] for t in gesture.landmarks[::3])
        # In several dimensions a sensor can slide along the palate from one closure to the next.
        if at < (min if trajectory.values.shape[1] == 1 else max)(before, after):
            return gesture
        failures.append(NoGestureError("nearest gesture is no constriction"))
    raise failures[0]


def _narrow_places(trajectory: Trajectory, openness: Array, token: Interval) -> list[float]:
    """Return when a token is most constricted, and then its speed minima, narrowest first."""
    first, last = max(trajectory.sample_at(token.start), 0), trajectory.sample_at(token.end)
    if not len(inside := openness[first : max(last + 1, 0)]):
        raise NoGestureError("outside the recording")
    if np.isnan(inside).any():
        raise NoGestureError("missing data")
    minima = trajectory.minima[slice(*np.searchsorted(trajectory.minima, [first, last + 1]))]
    samples = [first + int(inside.argmin()), *minima[np.argsort(openness[minima])].tolist()]
    return [trajectory.start + sample / trajectory.rate for sample in samples]


def _bare(label: str) -> str:
    """Return a label without case, stress, tone, length and diacritics."""
    return _MARKS.sub("", unicodedata.normalize("NFC", label.strip().lower()))
