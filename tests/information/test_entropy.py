import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from artic.analysis.entropy import entropy_bound, estimate_information
from artic.core.errors import InputError
from artic.experiments.entropy import entropy_experiment
from artic.models.inversion.mixture import Mixture, fit_mixture


def gaussian_entropy(covariance):
    return multivariate_normal(cov=covariance).entropy()


def bent(n_frames=3000, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_frames, 2))
    return x, np.abs(x) + 0.2 * rng.normal(size=x.shape)


@pytest.mark.parametrize("estimator", ["held-out", "bound"])
def test_gaussians_match_their_closed_forms(estimator):
    rng = np.random.default_rng(1)
    factor = rng.normal(size=(5, 5))
    covariance = factor @ factor.T
    rows = rng.multivariate_normal(np.arange(5) * 100, covariance, 20_000)
    found = estimate_information(rows[:, :3], rows[:, 3:], estimator=estimator)
    first, second, joint = map(
        gaussian_entropy, (covariance[:3, :3], covariance[3:, 3:], covariance)
    )
    expected = first, second, joint - second, first + second - joint
    for own, truth in zip(
        (found.first, found.second, found.conditional, found.mutual), expected, strict=True
    ):
        assert own.value == pytest.approx(truth, abs=0.04)
    if estimator == "held-out":
        low, high = found.mutual.interval
        assert low < expected[3] < high < low + 0.1


def test_independent_signals_share_nothing_however_lumpy():
    rng = np.random.default_rng(2)
    first, second = (rng.normal(size=(6000, 3)) + 6 * rng.integers(2, size=(6000, 3)) for _ in "ab")
    assert abs(estimate_information(first, second).mutual.value) < 0.1


def test_a_shared_choice_among_four_gives_two_bits():
    rng = np.random.default_rng(3)
    corners = 12.0 * rng.integers(2, size=(6000, 2))
    noise = rng.normal(size=(2, 6000, 2))
    found = estimate_information(corners + noise[0], corners[:, ::-1] + noise[1])
    assert found.mutual.value == pytest.approx(np.log(4), abs=0.08)


def test_dependence_without_correlation_is_found():
    assert estimate_information(*bent()).mutual.value > 1.5
    assert estimate_information(*bent(), gaussians=1).mutual.value < 0.02


@given(st.lists(st.floats(-6, 6), min_size=4, max_size=4), st.sampled_from(["held-out", "bound"]))
def test_units_shift_entropies_and_leave_mutual_information(powers, estimator):
    (x, y), scales = bent(400), 10.0 ** np.array(powers)
    before = estimate_information(x, y, gaussians=3, estimator=estimator)
    after = estimate_information(
        (x + 50) * scales[:2], y * scales[2:], gaussians=3, estimator=estimator
    )
    assert after.mutual.value == pytest.approx(before.mutual.value, abs=1e-3)
    assert after.first.value == pytest.approx(
        before.first.value + np.log(scales[:2]).sum(), abs=1e-3
    )


def test_gaps_and_idle_columns_do_not_change_mutual_information():
    x, y = bent()
    padded = np.column_stack([y, np.ones(len(y)), 2 * y[:, 0]])
    found = estimate_information(np.vstack([x, x * np.nan]), np.vstack([padded] * 2), gaussians=8)
    plain = estimate_information(x, y, gaussians=8)
    assert found.mutual.value == pytest.approx(plain.mutual.value, abs=1e-3)
    assert (found.second.value, found.n_frames) == (-np.inf, len(x))


def test_too_little_is_refused():
    with pytest.raises(InputError, match="too few"):
        estimate_information(*bent(20))
    with pytest.raises(InputError, match="constant"):
        estimate_information(bent()[0], np.ones(3000))


def test_the_bound_is_tight_for_copies_and_for_distant_gaussians():
    one, covariances = gaussian_entropy(np.eye(2)), np.tile(np.eye(2), (4, 1, 1))
    copies = Mixture(np.full(4, 0.25), np.zeros((4, 2)), covariances)
    distant = Mixture(
        np.full(4, 0.25), 99.0 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), covariances
    )
    assert entropy_bound(copies) == pytest.approx(one)
    assert entropy_bound(distant) == pytest.approx(one + np.log(4))


def test_a_mixture_agrees_with_scipy_and_with_integration():
    mixture = fit_mixture(np.column_stack(bent())[:, [0, 2]], 4)
    grid = np.column_stack([np.full(4001, 0.7), np.linspace(-6, 8, 4001)])
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    density = sum(weight * multivariate_normal(mean, cov).pdf(grid) for weight, mean, cov in parts)
    np.testing.assert_allclose(np.exp(mixture.log_density(grid)), density, atol=1e-12)
    mean = np.average(grid[:, 1], weights=density)
    variance = np.average((grid[:, 1] - mean) ** 2, weights=density)
    np.testing.assert_allclose(np.ravel(mixture.regress(grid[:1, :1])), [mean, variance], 1e-5)


def test_the_command_reports_each_speaker_and_manner(two_speakers, tmp_path, run_artic):
    run_artic("experiment", "entropy", two_speakers.root, "--out", tmp_path, "--sensors", "tt,ll")
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["sensors"] == ["tongue_tip", "lower_lip"]
    for own in results["speakers"].values():
        low, high = own["mutual_information_interval"]
        assert 0.5 < low < own["mutual_information"] < high
        assert own["acoustic_entropy"] - own["conditional_entropy"] == pytest.approx(
            own["mutual_information"]
        )
        assert {"plosives", "nasals", "vowels"} <= own["manners"].keys()
    assert "simulated" in (tmp_path / "report.html").read_text()


def test_real_speech_shares_about_a_nat_with_its_movement(real_data):
    folder = real_data("mandarin_ema")
    outcome = entropy_experiment(folder, only=folder / "lists/DPM.texts.train", gaussians=8)
    own = outcome.results["speakers"]["DPM"]
    assert 0.7 < own["mutual_information"] < 2.5
    assert "affricates" in own["manners"]
