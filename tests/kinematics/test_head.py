from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planting import move_head
from scipy.spatial.transform import Rotation

import artic
from artic.core.errors import InputError
from artic.kinematics.bite_plane import fit_bite_plane
from artic.kinematics.head import (
    apply_track,
    check_usable,
    fit_head_template,
    reference_movement,
    track_head,
)
from artic.kinematics.references import are_relative_to, guess_references
from artic.kinematics.rigid import Rigid, fit_rigid
from artic.simulate.utterances import simulate_utterance

HEAD = ("nose", "left_ear", "right_ear")


@pytest.fixture(scope="module")
def still():
    recording = simulate_utterance(seed=1, noise=0.3).recording
    axes = np.array(recording.orientations)
    axes[:, -3:] = [[0, 0, 1], [1, 0, 0], [0.6, 0, 0.8]]
    return replace(recording, orientations=axes)


def correct_head(recording, template):
    return apply_track(recording, template, track_head(recording, template))


def worst(a, b):
    return np.nanmax(np.linalg.norm(a.positions - b.positions, axis=2))


@given(st.integers(0, 10_000), st.integers(3, 6))
def test_rigid_fit_equals_scipy(seed, n_points):
    rng = np.random.default_rng(seed)
    template = rng.normal(0, 50, (n_points, 3))
    points = Rotation.random(random_state=seed).apply(template) + rng.normal(5, 3, template.shape)
    movement, residual = fit_rigid(points[None], template, min_width=0.01)
    expected, _ = Rotation.align_vectors(template - template.mean(0), points - points.mean(0))
    np.testing.assert_allclose(movement.rotation[0], expected.as_matrix(), atol=1e-6)
    left = np.linalg.norm(movement.move(points[None])[0] - template, axis=1)
    assert residual[0] == pytest.approx(left.mean())


def test_a_mirror_image_is_not_reflected_and_a_line_has_no_fit():
    template = np.random.default_rng(0).normal(0, 50, (5, 3))
    movement, residual = fit_rigid(template[None] * [1, -1, 1], template)
    assert np.linalg.det(movement.rotation[0]) == pytest.approx(1)
    assert residual[0] > 1
    line = np.outer([0, 40, 90], [1.0, 2, 0])
    assert np.isnan(fit_rigid(line[None], line)[1][0])


@pytest.mark.parametrize("references", [HEAD, HEAD[1:], HEAD[:1]])
def test_planted_movement_is_removed(still, references):
    if len(references) == 1:
        rolls = np.full(still.positions.shape, np.nan, np.float32)
        rolls[:, still.sensors.index("nose")] = [1, 0, 0]
        still = replace(still, rolls=rolls)
    moved = move_head(still)
    corrected = correct_head(moved, fit_head_template([still], references))
    assert worst(moved, still) > 10
    assert worst(corrected, still) < 0.15
    np.testing.assert_allclose(corrected.orientations, still.orientations, atol=2e-3)
    assert corrected.head_error.max() < 0.05


def test_planted_movement_is_removed_from_a_real_sweep(real_data):
    real = artic.read_recording(real_data("formats") / "ag501/ema2wav/0023.pos")
    corrected = correct_head(move_head(real), fit_head_template([real], real.sensors[:3]))
    assert worst(corrected, real) < 0.3


@pytest.mark.parametrize("sensors", [[0], [9], slice(None)])
@pytest.mark.parametrize("frame", [0, 1, 200])
def test_one_missing_frame_costs_at_most_that_frame(still, sensors, frame):
    moved = move_head(still)
    positions = moved.positions.copy()
    positions[frame, sensors] = np.nan
    corrected = correct_head(replace(moved, positions=positions), fit_head_template([still], HEAD))
    assert set(np.flatnonzero(corrected.missing.any(axis=1))) == {frame}
    assert worst(corrected, still) < 0.3


def test_a_loose_reference_is_found_and_left_out(still):
    positions = still.positions.copy()
    positions[200:300, still.sensors.index("nose"), 0] += 5 * np.hanning(100)
    moved = move_head(replace(still, positions=positions))
    template = fit_head_template([still], HEAD)
    loose = track_head(moved, template).loose
    assert loose[230:270, 0].all() and not loose[:, 1:].any() and not loose[:180].any()
    speech = still.sensors[:9]
    assert worst(correct_head(moved, template).select(speech), still.select(speech)) < 0.3


def test_corrected_data_is_left_alone(still):
    once = correct_head(still, template := fit_head_template([still], HEAD))
    np.testing.assert_array_equal(once.positions, still.positions)
    assert "already" in once.history[-1]
    corrected = correct_head(move_head(still), template)
    assert reference_movement(corrected, HEAD).max() < 0.05


def test_too_few_references_are_refused(still):
    moved = replace(move_head(still), orientations=None)
    with pytest.raises(InputError, match="do not fix the head's pose"):
        check_usable(fit_head_template([moved], HEAD[:2]))


def test_unnamed_references_are_found_and_none_are_invented(still):
    names = tuple(f"ch{n}" for n in range(1, 13))
    unnamed = replace(move_head(still), sensors=names, references=())
    assert guess_references([unnamed])[0] == names[9:]
    assert guess_references([unnamed.select(names[:9])])[0] == ()


@pytest.mark.parametrize("seed", range(3))
def test_on_a_devices_own_axes_the_jaw_is_not_taken_for_a_reference(seed):
    said = simulate_utterance("see cup dish big", rate=250, seed=seed, noise=0.5).recording
    names = tuple(f"ch{n}" for n in range(1, 13))
    unnamed = replace(said, sensors=names, references=(), anatomical=False)
    assert guess_references([move_head(unnamed)])[0] == names[9:]
    positions = said.positions.copy()  # On the upper incisors, it is as near the lips as the jaw.
    positions[:, 9] += np.array([0, 0, 5]) - positions[0, 9]
    assert guess_references([move_head(replace(unnamed, positions=positions))])[0] == names[10:]


def test_data_relative_to_a_six_degree_sensor_is_told_from_raw_data(still):
    rolls = np.full(still.positions.shape, np.nan, np.float32)
    rolls[:, 9] = [1, 0, 0]
    raw = move_head(replace(still, rolls=rolls))
    positions = still.positions - still.positions[:, 9:10]
    positions[:, 9] = raw.positions[:, 9]
    assert are_relative_to(raw, 9) is False
    assert are_relative_to(replace(raw, positions=positions), 9) is True


@pytest.mark.parametrize("how", [{"back": "b", "above": "n"}, {"left": "l", "right": "r"}])
def test_the_bite_plane_undoes_any_pose(how):
    level = np.array([[0, 0, 0], [-30, 0, 0], [-25, 20, 0], [-25, -20, 0], [5, 0, 60.0]])
    pose = Rigid(Rotation.random(random_state=3).as_matrix(), np.array([40.0, -7, 90]))
    plate = pose.apply(artic.Recording(np.tile(level, (9, 1, 1)), 100, tuple("fblrn")))
    found = fit_bite_plane(plate, front="f", offset=(4, 0, 1), **how).apply(plate)
    np.testing.assert_allclose(found.positions[0], np.add(level, [4, 0, 1]), atol=1e-9)
    with pytest.raises(InputError, match="Swap left and right"):
        fit_bite_plane(plate, front="f", left="r", right="l", above="n")
    with pytest.raises(InputError, match="give no plane"):
        fit_bite_plane(plate, front="f", back="b", above="b")
