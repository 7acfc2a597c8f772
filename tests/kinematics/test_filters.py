import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from artic.core.errors import InputError
from artic.kinematics.derivatives import derivative, tangential_speed
from artic.kinematics.filters import low_pass

gaps = st.lists(st.booleans(), min_size=1, max_size=80).map(np.array)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5, 8])
@pytest.mark.parametrize("cutoff", [5, 20, 110])
def test_low_pass_equals_scipy(order, cutoff):
    values = np.random.default_rng(0).normal(size=(900, 2, 3)).cumsum(axis=0)
    sections = signal.butter(order, cutoff, fs=250, output="sos")
    expected = signal.sosfiltfilt(sections, values, axis=0, padlen=800)
    np.testing.assert_allclose(low_pass(values, 250, cutoff, order=order), expected, atol=2e-3)


@given(gaps)
def test_steady_movement_passes_through_any_gaps(missing):
    line = np.where(missing, np.nan, 100 + 0.5 * np.arange(len(missing)))
    np.testing.assert_allclose(low_pass(line, 250, 10), line, atol=1e-9)
    slope = derivative(line, 250)
    padded = np.r_[True, missing, True]
    np.testing.assert_array_equal(np.isnan(slope), missing | (padded[:-2] & padded[2:]))
    np.testing.assert_allclose(slope[~np.isnan(slope)], 125)


def test_nothing_crosses_a_gap():
    values = np.random.default_rng(1).normal(size=200)
    values[90] = np.nan
    np.testing.assert_array_equal(low_pass(values, 200, 20)[:90], low_pass(values[:90], 200, 20))


def test_a_short_stretch_is_smoothed():
    zigzag = np.array([0, 1, -1, 1, -1, 0.0])
    assert np.abs(low_pass(zigzag, 250, 10)).max() < 1e-3


def test_types_limits_and_the_input_is_kept():
    values = np.random.default_rng(2).normal(size=(50, 1)).astype(np.float32)
    kept = values.copy()
    assert low_pass(values, 100, 10).dtype == derivative(values, 100).dtype == np.float32
    np.testing.assert_array_equal(values, kept)
    np.testing.assert_array_equal(low_pass(values, 100, 50), values)
    assert low_pass(values[:0], 100, 10).shape == derivative(values[:0], 100).shape == (0, 1)
    with pytest.raises(InputError, match="above 0 Hz"):
        low_pass(values, 100, 0)


def test_derivative_equals_numpy_and_a_circle_has_its_speed():
    angle = 2 * np.pi * np.arange(1000) / 1000
    circle = 3 * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    np.testing.assert_allclose(
        derivative(circle, 1000), np.gradient(circle, 1e-3, axis=0), atol=1e-9
    )
    np.testing.assert_allclose(tangential_speed(circle, 1000), 6 * np.pi, rtol=1e-4)
