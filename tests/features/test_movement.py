import numpy as np
import pytest

from artic import InputError, Recording
from artic.core.frames import frame_centres
from artic.features.codebook import fit_normaliser, fit_quantisers
from artic.features.movement import choose_sensors, compute_movement


def swinging(sensors=("TT", "nose", "LL"), start=0.0):
    times = start + np.arange(500) / 250
    positions = (
        np.sin(2 * np.pi * 3 * times)[:, None, None] * np.ones((len(sensors), 3)) * [1, 9, 2]
    )
    return positions, lambda: Recording(positions, 250.0, sensors, start=start)


def test_a_sine_gives_its_derivatives_at_the_frame_centres():
    movement = compute_movement(swinging(start=0.013)[1](), 200, 0.01)
    phase, speed = 2 * np.pi * 3 * frame_centres(200, 0.01)[20:-20], 2 * np.pi * 3
    assert movement.sensors == ("tongue_tip", "lower_lip")
    for order, expected in enumerate([np.sin(phase), np.cos(phase), -np.sin(phase)]):
        ours = movement.values[20:-20, order, 0] / speed**order
        np.testing.assert_allclose(ours, np.outer(expected, [1, 2]), atol=0.01)


def test_a_gap_does_not_spread_and_frames_past_the_sweep_are_missing():
    positions, build = swinging()
    positions[101:104, 0] = np.nan
    missing = np.isnan(compute_movement(build(), 250, 0.01).values).any(axis=(1, 3))
    assert np.flatnonzero(missing[:200, 0]).tolist() == [40, 41]
    assert not missing[:200, 1].any()
    assert missing[200:].all()


def test_only_sensors_that_work_for_every_speaker_are_chosen():
    positions, build = swinging(("TT", "UL", "LL"))
    positions[:, 1] = 5.0
    other = swinging(("tongue_tip", "upper_lip", "jaw"))[1]()
    movements = [compute_movement(recording, 200, 0.01) for recording in (build(), other)]
    sensors, skipped = choose_sensors(movements, ["a", "b"])
    assert sensors == ("tongue_tip",)
    assert [skip.detail for skip in skipped] == [
        "upper_lip (speaker a)",
        "lower_lip (speaker b)",
        "jaw (speaker a)",
    ]
    with pytest.raises(InputError, match="no sensor velum"):
        choose_sensors(movements, ["a", "b"], ["velum"])


def test_a_shifted_and_larger_speaker_is_normalised_onto_the_other():
    first = np.random.default_rng(0).normal(size=(400, 3, 4)).astype(np.float32)
    second = 1.5 * first
    second[:, 0] += 20
    normaliser = fit_normaliser([first, second], ["a", "b"])
    np.testing.assert_allclose(
        normaliser.apply(first, "a"), normaliser.apply(second, "b"), atol=1e-4
    )
    np.testing.assert_allclose(
        fit_normaliser([second], ["b"]).apply(second, "b"), second, atol=1e-5
    )


def test_a_quantiser_finds_planted_shapes_and_hides_gaps():
    rng = np.random.default_rng(1)
    shapes, truth = rng.normal(0, 8, (3, 10)), rng.integers(0, 3, 900)
    values = rng.normal(shapes[truth], 0.3)
    values[5, 2] = np.nan
    quantiser, constant, empty = fit_quantisers(
        [values, np.ones((50, 10)), values[:0]], np.array([3, 3, 3]), 2, seed=0
    )
    codes = quantiser.encode(values)
    assert codes[5] == -1
    np.testing.assert_allclose(quantiser.shapes[codes[6:]], shapes[truth[6:]], atol=0.1)
    assert len(constant.centroids) == len(empty.centroids) == 1
