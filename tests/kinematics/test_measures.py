from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import artic
from artic.core.errors import InputError
from artic.core.sensors import role_of
from artic.kinematics.anatomy import guess_roles
from artic.kinematics.indices import range_of_movement, spatiotemporal_index, working_space
from artic.kinematics.jaw import decouple_jaw
from artic.kinematics.landmarks import NoGestureError, Trajectory
from artic.kinematics.palate import constriction, palate_from_envelope, palate_from_trace
from artic.kinematics.samples import pool
from artic.kinematics.tract import derive_signal
from artic.simulate.utterances import simulate_utterance

TIME = np.arange(2000) / 1000
WAVE = -5 * np.cos(2 * np.pi * 2 * TIME)


def test_landmarks_equal_mview(real_data):
    """The reference values come from PhonoScape 0.1.8, a port of MVIEW."""
    sweep = artic.read_recording(real_data("formats") / "ag501/ema2wav/0023.pos")
    gesture = Trajectory(sweep.positions[:, 8, 2], 250).find_gesture(410 / 250)
    assert gesture.landmarks == pytest.approx([1.536, 1.576, 1.612, 1.640, 1.664, 1.704, 1.748])
    assert gesture.closing.path == pytest.approx(9.314, abs=5e-4)
    assert gesture.closing.stiffness / 250 == pytest.approx(0.06884, abs=5e-6)


def test_a_sinusoid_has_its_closed_form():
    omega = 4 * np.pi
    lead = np.arcsin(0.2) / omega
    gesture = Trajectory(WAVE, 1000, start=3).find_gesture(3.7)
    expected = [0.5 + lead, 0.625, 0.75 - lead, 0.75, 0.75 + lead, 0.875, 1 - lead]
    assert gesture.landmarks == pytest.approx(np.add(expected, 3), abs=1.01e-3)
    path = 5 * (1 + np.sqrt(1 - 0.2**2))
    for movement in (gesture.closing, gesture.opening):
        assert movement[1:] == pytest.approx((5 * omega, path, path, 5 * omega / path), rel=3e-3)


def test_the_threshold_counts_from_the_minimum_and_stiffness_uses_the_path():
    gesture = Trajectory(np.column_stack([WAVE, 40 * TIME]), 1000).find_gesture(0.75)
    top = np.hypot(20 * np.pi, 40)
    level = 40 + 0.2 * (top - 40)
    lead = np.arcsin(np.sqrt(level**2 - 40**2) / (20 * np.pi)) / (4 * np.pi)
    assert gesture.landmarks.gons == pytest.approx(0.5 + lead, abs=1.01e-3)
    assert gesture.closing.path > gesture.closing.displacement
    assert gesture.closing.stiffness == pytest.approx(top / gesture.closing.path, rel=1e-3)


@pytest.mark.parametrize(
    ("values", "anchor", "reason"),
    [
        (WAVE, 5, "outside the recording"),
        (np.zeros(2000), 1, "no speed minimum"),
        (np.where(abs(TIME - 0.75) < 0.01, np.nan, WAVE), 0.75, "missing data"),
        (np.where(abs(TIME - 0.6) < 0.01, np.nan, WAVE), 0.75, "closing movement cut off by a gap"),
        (WAVE[:900], 0.75, "opening movement cut off by the recording's end"),
    ],
)
def test_failures_have_reasons(values, anchor, reason):
    with pytest.raises(NoGestureError, match=reason):
        Trajectory(values, 1000).find_gesture(anchor)


def test_lip_signals():
    lips = artic.Recording(np.array([[[12.0, 2, 3], [9, 14, -1]]]), 100, ("UL", "LL"))
    expected = {"lip_aperture": 13, "lip_aperture_xz": 5, "Lip_Aperture_z": 4, "1:2": 13}
    expected |= {"lip_protrusion": 10.5, "lower_lip_y": 14}
    assert {name: derive_signal(lips, name).values.item() for name in expected} == expected
    with pytest.raises(InputError, match="no sensor 'tongue_tip' among UL, LL"):
        derive_signal(lips, "tongue_tip_z")
    with pytest.raises(InputError, match="device's own axes"):
        derive_signal(replace(lips, anatomical=False), "UL_z")


def dome(angle, radius=30.0):
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def test_constriction_under_a_round_palate():
    angle, radius = np.array([0.9, 1.5, 2.2]), np.array([20.0, 27, 32])
    degree, location = constriction(dome(angle, radius), dome(np.linspace(2.6, 0.5, 500)))
    np.testing.assert_allclose(degree, 30 - radius, atol=0.02)
    np.testing.assert_allclose(location, 30 * (angle - 0.5), atol=0.17)


@pytest.mark.parametrize("find", [palate_from_trace, palate_from_envelope])
def test_the_palate_is_the_upper_edge(find):
    rng = np.random.default_rng(0)
    below = np.where(rng.random(5000) < 0.3, 0, rng.uniform(0, 10, 5000))
    palate = find(dome(rng.uniform(0.8, 2.3, 5000), 30 - below))
    assert palate.shape == (200, 2) and palate[0, 0] > palate[-1, 0]
    np.testing.assert_allclose(np.linalg.norm(palate, axis=1), 30, atol=0.4)


@pytest.mark.parametrize(
    ("method", "low", "high"),
    [("rigid", 0, 0.05), ("orientation", 0, 0.05), ("estimated", 0, 1), ("subtract", 3, 9)],
)
def test_a_tongue_that_only_rides_the_jaw_stands_still(method, low, high):
    closed = np.array([[0, 0, -10], [-25, 20, -10], [-25, -20, -10], [-45, 0, 5.0]])
    hinge = np.array([-95, 0, 30])
    turn = Rotation.from_rotvec(np.outer(np.maximum(WAVE, 0) * 1.6, [0, 1, 0]), degrees=True)
    positions = np.einsum("tij,sj->tsi", turn.as_matrix(), closed - hinge) + hinge
    axes = np.repeat(turn.apply([1, 0, 0])[:, None], 4, axis=1)
    sweep = artic.Recording(positions, 1000, ("jaw", "jawl", "jawr", "td"), orientations=axes)
    decoupled = decouple_jaw(sweep, method=method)
    assert low <= np.linalg.norm(decoupled.positions[:, 3] - closed[3], axis=1).max() < high
    np.testing.assert_array_equal(decoupled.positions[:, :3], positions[:, :3])
    assert decouple_jaw(decoupled) is decoupled


def test_spatiotemporal_index_has_its_closed_form():
    turn = np.linspace(0, 2 * np.pi, 3000)
    assert spatiotemporal_index([np.sin(turn), 4 * np.sin(turn[::3]) + 9]) < 0.1
    # The z-scores are +-sqrt(2) sin, so their deviation is 2 |sin|, whose mean is 4 / pi.
    opposite = spatiotemporal_index([np.sin(turn), -np.sin(turn)])
    assert opposite == pytest.approx(50 * 4 / np.pi, rel=5e-3)
    with pytest.raises(InputError, match="at least 2"):
        spatiotemporal_index([np.sin(turn)])


def test_range_and_working_space_of_an_ellipsoid():
    cube = np.random.default_rng(0).uniform(-1, 1, (100_000, 3))
    np.testing.assert_allclose(range_of_movement(cube * [1, 2, 3]), [1.9, 3.8, 5.7], rtol=0.01)
    inside = cube[np.linalg.norm(cube, axis=1) < 1] * [10, 2, 5]
    assert working_space(inside) == pytest.approx(0.95 * 4 / 3 * np.pi * 100, rel=0.03)
    assert working_space(inside * [1, 0, 1]) == 0


def test_unnamed_sensors_are_recognised_by_their_places():
    sample = pool([simulate_utterance(seed=n).recording for n in range(4)])
    sample = sample.select([name for name in sample.sensors if name != "velum"])
    names = tuple(f"ch{n}" for n in range(11))
    roles = guess_roles(replace(sample, sensors=names, references=()), names[8:])
    assert len(roles) >= 6
    assert all(sample.sensors[names.index(name)] == role for role, name in roles.items())


@pytest.mark.parametrize("folder", ["mview/hprc", "ssff/dfg91", "xrmb/jw11", "mocha/msak0"])
def test_no_real_sensor_is_guessed_wrong(real_data, folder):
    real = artic.read_corpus(real_data("formats") / folder).utterances[0].read_recording()
    names = tuple(f"ch{n}" for n in range(len(real.sensors)))
    head = [n for n, true in zip(names, real.sensors, strict=True) if role_of(true) == "head"]
    for role, name in guess_roles(replace(real, sensors=names, references=()), head).items():
        true = role_of(real.sensors[names.index(name)])
        assert role == true or (role, true) == ("tongue_back", "tongue_root")
