"""The noisy channel of Rudzicz et al. (2012): one joint Gaussian of source and target a phone."""

from dataclasses import dataclass, field

import numpy as np

from artic.analysis.scores import align_tokens
from artic.analysis.significance import ratio_interval
from artic.core.arrays import Array
from artic.core.compiled import kernel
from artic.core.errors import InputError
from artic.core.frames import frame_at
from artic.core.labels import Tier, is_silence
from artic.models.inversion.mixture import Mixture, covariance_of

MAX_WARP_CELLS = 2**26
_PRIOR_FRAMES = 20.0
_FRAMES_PER_SLOPE = 20.0  # A token's frames are so alike that they count as about one.


def warp(source: Array, target: Array) -> Array:
    """Return (target time,) the source frame that dynamic time warping pairs with each frame.

    Where several source frames go with one target frame, it gets the middle one.

    >>> warp(np.array([[0.0], [5.0]]), np.array([[0.0], [1.0], [5.0]])).tolist()
    [0, 0, 1]
    """
    if len(source) * len(target) > MAX_WARP_CELLS:
        raise InputError(
            f"{len(source)} and {len(target)} frames are too many to pair. Split the recording."
        )
    return _warp(np.array(source, float, order="C"), np.array(target, float, order="C"))


@kernel
def _warp(source: Array, target: Array) -> Array:
    costs = np.full((len(source) + 1, len(target) + 1), np.inf)
    costs[0, 0] = 0
    for i in range(len(source)):
        for j in range(len(target)):
            gap = 0.0
            for k in range(source.shape[1]):
                gap += (source[i, k] - target[j, k]) ** 2
            costs[i + 1, j + 1] = np.sqrt(gap) + min(costs[i, j], costs[i, j + 1], costs[i + 1, j])
    sums, counts = np.zeros(len(target), np.int64), np.zeros(len(target), np.int64)
    i, j = len(source) - 1, len(target) - 1
    while i >= 0 and j >= 0:
        sums[j] += i
        counts[j] += 1
        both, up, back = costs[i, j], costs[i, j + 1], costs[i + 1, j]
        i, j = i - int(min(both, up) <= back), j - int(both <= up or back < up)
    return sums // counts


def pair_frames(source: Array, target: Array, phones: tuple[Tier, Tier], step: float) -> Array:
    """Return (target time,) each frame's partner in another token of the same prompt, or -1.

    Frames are warped within each pair of matching phones. Silences and phones without a match
    have no partners.
    """
    spoken = [[token for token in tier if not is_silence(token.label)] for tier in phones]
    theirs, ours = (iter(tokens) for tokens in spoken)
    partners = np.full(len(target), -1)
    for said, heard in align_tokens(*([token.label for token in tokens] for tokens in spoken)):
        first, second = said and next(theirs), heard and next(ours)
        if first and second and said == heard:
            a, b = (slice(*np.maximum(frame_at(token[:2], step), 0)) for token in (first, second))
            if len(source[a]) and len(target[b]):
                partners[b] = a.start + warp(source[a], target[b])
    return partners


def fit_phone_gaussians(rows: Array, phones: Array, pooled: Array, prior: float) -> Mixture:
    """Return a Gaussian for each of the sorted ``phones``, weighted by its share of the frames.

    Each covariance leans on ``pooled`` by ``prior`` frames' worth.
    """
    groups = [rows[phones == phone] for phone in np.unique(phones)]
    counts = np.array([len(own) for own in groups])
    scatters = np.array([len(own) * covariance_of(own) for own in groups]) + prior * pooled
    means = np.array([own.mean(axis=0, dtype=float) for own in groups])
    return Mixture(counts / len(rows), means, scatters / (counts + prior)[:, None, None])


def divergence(target: Mixture, other: Mixture) -> float:
    """Return KL(target || other) of matching Gaussians in nats, by the target's weights."""
    gaps = (other.means - target.means)[..., None]
    spread = np.linalg.solve(other.covariances, target.covariances + gaps * gaps.mT)
    first, second = (np.linalg.slogdet(own.covariances).logabsdet for own in (target, other))
    terms = spread.trace(axis1=1, axis2=2) - gaps.shape[1] + second - first
    return float(target.weights @ terms / 2)


@dataclass(frozen=True)
class Match:
    """How near some frames come to the target's.

    Attributes
    ----------
    kl
        Nats between their Gaussians for each phone, as in the paper.
    kl_with_noise
        The same once the channel's own noise is added. Conditional means vary less than the
        target does, which ``kl`` counts against them.
    squared_errors
        (time,) the mean over the columns.
    """

    kl: float
    kl_with_noise: float
    squared_errors: Array = field(repr=False)

    @property
    def rmse(self) -> float:
        """In the target's units."""
        return float(np.sqrt(self.squared_errors.mean()))

    def rmse_interval(self, groups: Array) -> tuple[float, float]:
        """Return the 95% interval, with (time,) ``groups`` from 0 as the unit of chance."""
        low, high = ratio_interval(np.bincount(groups, self.squared_errors), np.bincount(groups))
        return low**0.5, high**0.5


def compare(frames: Array, target: Array, phones: Array, noise: Array | None = None) -> Match:
    """Compare paired frames. ``noise`` is (phone, column, column), for the sorted ``phones``."""
    pooled = covariance_of(target)
    truth, own = (
        fit_phone_gaussians(rows, phones, pooled, _PRIOR_FRAMES) for rows in (target, frames)
    )
    noisy = own if noise is None else Mixture(own.weights, own.means, own.covariances + noise)
    errors = ((frames - target) ** 2).mean(axis=1)
    return Match(divergence(truth, own), divergence(truth, noisy), errors)


def transmit(source: Array, target: Array, phones: Array, folds: Array) -> Match:
    """Map each fold's source frames by a channel fitted to the other folds, and compare them.

    The mapping sees only the source frame, never its phone.
    """
    rows, (names, index) = np.hstack([source, target]), np.unique(phones, return_inverse=True)
    mapped, noise = np.empty(target.shape), np.zeros((len(names), *[target.shape[1]] * 2))
    for fold in np.unique(folds):
        held_out = folds == fold
        pooled, prior = covariance_of(rows[~held_out]), _FRAMES_PER_SLOPE * source.shape[1]
        channel = fit_phone_gaussians(rows[~held_out], index[~held_out], pooled, prior)
        mapped[held_out] = channel.regress(source[held_out])[0]
        # The noise is what the mapping leaves of the frames that it was fitted to.
        left = target[~held_out] - channel.regress(source[~held_out])[0]
        for phone, count in zip(*np.unique(index[held_out], return_counts=True), strict=True):
            own = left[index[~held_out] == phone]
            noise[phone] += count * covariance_of(own if len(own) > _PRIOR_FRAMES else left)
    return compare(
        mapped, target, index, noise / (np.bincount(index) + _PRIOR_FRAMES)[:, None, None]
    )
