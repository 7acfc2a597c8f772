import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct
from scipy.linalg import subspace_angles
from scipy.signal import resample_poly

from artic import InputError
from artic.core.audio import Audio
from artic.core.frames import frame_at, frame_centres, labels_at
from artic.core.labels import Interval
from artic.features.mfcc import MFCC_39, MFCC_42, compute_mfcc
from artic.features.projection import Projection, fit_projection

NOISE = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)


def test_one_frame_equals_the_textbook_recipe():
    frame = NOISE[50 * 160 - 80 : 50 * 160 + 240].astype(float)
    window = np.hamming(320)
    power = (
        2 * np.abs(np.fft.rfft((frame - frame.mean()) * window, 512)) ** 2 / 512 / (window**2).sum()
    )
    hertz = np.arange(257) * 16_000 / 512
    mel = 2595 * np.log10(1 + np.array([20, 8000, *hertz]) / 700)
    edges = np.linspace(mel[0], mel[1], 28)
    emphasis = 1 + 0.97**2 - 2 * 0.97 * np.cos(2 * np.pi * hertz / 16_000)
    bands = [
        np.interp(mel[2:], edges[i : i + 3], [0, 1, 0]) @ (power * emphasis) for i in range(26)
    ]
    expected = dct(np.log(bands), norm="ortho")[:13] * [np.sqrt(2), *[1] * 12]
    ours = compute_mfcc(Audio(NOISE, 16_000)).values[50]
    np.testing.assert_allclose(ours[:14], [*expected, np.log(power.sum())], atol=5e-3)


def test_the_two_settings_have_the_papers_dimensions():
    shapes = [compute_mfcc(Audio(NOISE, 16_000), s).values.shape for s in (MFCC_42, MFCC_39)]
    assert shapes == [(100, 42), (100, 39)]


@pytest.mark.parametrize("rate", [22_050, 44_100, 48_000])
def test_the_same_sound_at_another_rate_has_the_same_features(rate):
    other = resample_poly(NOISE, rate, 16_000, window=("kaiser", 2.0)).astype(np.float32)
    first, second = (compute_mfcc(Audio(*a)).values for a in ((NOISE, 16_000), (other, rate)))
    assert np.abs(first - second).mean() < 0.05 * first.std(axis=0)[:14].mean()


def test_digital_silence_is_finite_and_a_narrow_band_is_refused():
    assert np.isfinite(compute_mfcc(Audio(np.zeros(800, np.float32), 16_000)).values).all()
    with pytest.raises(InputError, match="8000 Hz"):
        compute_mfcc(Audio(NOISE, 8000))


@given(st.lists(st.integers(1, 80), min_size=1, max_size=8))
def test_intervals_and_frame_centres_follow_one_rule(milliseconds):
    edges = np.cumsum([0, *milliseconds]) / 1000
    tier = tuple(Interval(edges[i], edges[i + 1], str(i)) for i in range(len(milliseconds)))
    bounds = frame_at(edges, 0.01)
    expected = np.repeat([token.label for token in tier], np.diff(bounds))
    assert labels_at(tier, frame_centres(bounds[-1], 0.01)).tolist() == expected.tolist()


def test_the_projection_spans_scikit_learns_discriminants():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    rng = np.random.default_rng(1)
    classes = np.repeat(rng.integers(0, 4, 500), 6)
    frames = (
        rng.normal(size=(4, 7))[classes] + rng.normal(size=(3000, 7)) * np.arange(1, 8)
    ).astype(np.float32)
    ours = fit_projection(Projection(0, np.eye(7, dtype=np.float32)), [(frames, classes)], 4, 3)
    theirs = LinearDiscriminantAnalysis().fit(frames, classes).scalings_
    assert subspace_angles(ours.matrix, theirs).max() < 0.02


def test_a_projection_sees_its_neighbours_and_repeats_the_ends():
    spliced = Projection(1, np.eye(3, dtype=np.float32)).apply(np.float32([[1], [2], [3]]))
    assert spliced.tolist() == [[1, 1, 2], [1, 2, 3], [2, 3, 3]]


def test_directions_beyond_the_classes_do_not_hang_on_rounding():
    rng, start = np.random.default_rng(0), Projection(0, np.eye(9, dtype=np.float32))
    classes = rng.integers(3, size=6000)
    frames = (rng.normal(size=(6000, 9)) @ rng.normal(size=(9, 9))) + rng.normal(size=(3, 9))[
        classes
    ]
    whole = fit_projection(start, [(frames, classes)], 3, 6)
    nudged = fit_projection(start, [(frames * (1 + 1e-7), classes)], 3, 6)
    np.testing.assert_allclose(np.abs(nudged.matrix), np.abs(whole.matrix), atol=0.01)
