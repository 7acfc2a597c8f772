from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planting import KINDS, move_head, plant_fault

from artic.core.recording import Recording
from artic.kinematics.drift import find_drift
from artic.kinematics.faults import find_faults, mask_of
from artic.kinematics.gaps import fill_gaps, spans
from artic.kinematics.limits import fit_limits
from artic.kinematics.smoothing import resample
from artic.simulate.utterances import simulate_utterance


@pytest.fixture(scope="module")
def sweeps():
    return [move_head(simulate_utterance(seed=n, rate=250).recording, phase=n) for n in range(6)]


@pytest.fixture(scope="module")
def limits(sweeps):
    return fit_limits(sweeps)


def test_healthy_sweeps_have_no_faults(sweeps, limits):
    assert [find_faults(sweep, limits) for sweep in sweeps] == [[]] * len(sweeps)


@pytest.mark.parametrize("kind", KINDS)
def test_planted_faults_are_found_where_they_are(sweeps, limits, kind):
    rng = np.random.default_rng(0)
    for trial in range(36):
        column = trial % 12
        faulty, start, stop = plant_fault(sweeps[trial % 6], kind, column, rng)
        faults = find_faults(faulty, limits)
        mask = mask_of(faults, faulty)
        assert kind in {fault.reason for fault in faults}
        assert mask[start:stop, column].all()
        assert mask.sum() <= stop - start + 20


def test_other_kinds_of_fault(sweeps, limits):
    positions, errors = sweeps[0].positions.copy(), sweeps[0].fit_error.copy()
    positions[:, 0] = np.nan
    positions[100:200, 1, 2] += 8
    positions[300:500, 2, 1] += 60 * np.hanning(200)
    errors[50:60, 3] = 40
    positions[:, 4] = positions[0, 4]
    faults = find_faults(replace(sweeps[0], positions=positions, fit_error=errors), limits)
    reasons = {(fault.column, fault.reason) for fault in faults}
    assert reasons == {(0, "dead"), (1, "jump"), (2, "distance"), (3, "fit_error"), (4, "dead")}
    assert mask_of(faults, sweeps[0])[100:200, 1].all()


def test_smooth_but_impossible_speed(sweeps, limits):
    positions = sweeps[0].positions.copy()
    positions[300:340, 0, 1] += 120 * np.hanning(40)
    faults = find_faults(replace(sweeps[0], positions=positions), limits)
    assert "speed" in {fault.reason for fault in faults}
    assert {fault.column for fault in faults} == {0}


@pytest.mark.parametrize("n_samples", [1, 2, 3, 8])
def test_a_very_short_sweep(sweeps, n_samples):
    assert find_faults(Recording(sweeps[0].positions[:n_samples], 250, sweeps[0].sensors)) == []


def test_steps_drift_and_odd_sweeps_are_told_apart():
    scatter = np.random.default_rng(0).normal(0, 0.4, (120, 3))
    quiet = find_drift(scatter)
    assert not (quiet.shifts or quiet.drifts or quiet.displaced)
    stepped = scatter + np.outer(np.arange(120) >= 70, [3, 0, 0])
    stepped[20, 2] += 9
    found = find_drift(stepped)
    assert (list(found.shifts), list(found.displaced), found.drifts) == ([70], [20], {})
    assert found.shifts[70] == pytest.approx(3, abs=0.5)
    ramp = np.outer(np.linspace(-2, 2, 120), [0, 0, 1])
    found = find_drift(scatter + ramp)
    assert not found.shifts and list(found.drifts.values()) == [pytest.approx(4, abs=0.4)]
    np.testing.assert_allclose(found.offsets, ramp, atol=0.35)


@given(st.lists(st.booleans(), min_size=1, max_size=60))
def test_only_short_inner_gaps_are_filled(missing):
    line = 2.0 * np.arange(len(missing))
    expected = line.copy()
    for start, stop in spans(np.array(missing)):
        if start == 0 or stop == len(line) or stop - start > 3:
            expected[start:stop] = np.nan
    np.testing.assert_allclose(fill_gaps(np.where(missing, np.nan, line), 100, 0.03), expected)


@pytest.mark.parametrize("rate", [100, 333, 1000])
def test_resampling_keeps_slow_movement_and_gaps(rate):
    def wave(times):
        return np.sin(2 * np.pi * 4 * times)[:, None, None] * np.ones((1, 1, 3))

    positions = wave(0.1 + np.arange(500) / 250)
    positions[200:250] = np.nan
    changed = resample(Recording(positions, 250, ("a",), start=0.1), rate)
    seen = ~changed.missing[:, 0]
    np.testing.assert_allclose(changed.positions[seen], wave(changed.times)[seen], atol=5e-3)
    assert (~seen).sum() / rate == pytest.approx(0.2, abs=0.011)


def test_resampling_does_not_alias():
    hum = np.sin(2 * np.pi * 90 * np.arange(1000) / 250)[:, None, None] * np.ones((1, 1, 3))
    assert np.abs(resample(Recording(hum, 250, ("a",)), 100).positions[20:-20]).max() < 1e-3
