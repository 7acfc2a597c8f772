"""MLLR, CMLLR, MLLT and MAP against planted parameters."""

from dataclasses import replace

import numpy as np
import pytest

from artic.features.front_end import apply_warp
from artic.features.reduction import resample
from artic.models.adapt.cmllr import chain_warps, fit_cmllr, fit_mllt
from artic.models.adapt.mllr import apply_mllr
from artic.models.clustering import moments_of
from artic.models.engine.emissions import Emissions, Stream
from artic.models.states import find_targets, weighted_scatters

DIM, N_STATES = 5, 60
SPEECH = np.zeros(N_STATES, bool)


def make_stream(rng):
    means, variances = rng.normal(0, 4, (N_STATES, DIM)), rng.uniform(0.5, 2, (N_STATES, DIM))
    return Stream(np.ones(N_STATES, np.int64), np.ones(N_STATES), means, variances)


def draw(rng, stream, n_frames):
    states = rng.integers(N_STATES, size=n_frames)
    return states, rng.normal(stream.means[states], np.sqrt(stream.variances[states]))


def gather(states, frames):
    return np.eye(N_STATES)[states].T @ moments_of(frames)


def random_warp(rng):
    return np.vstack([np.eye(DIM) + rng.normal(0, 0.15, (DIM, DIM)), rng.normal(0, 2, DIM)])


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_cmllr_undoes_a_planted_transform(rng):
    stream, planted = make_stream(rng), random_warp(rng)
    states, frames = draw(rng, stream, 40_000)
    found = fit_cmllr(find_targets(Emissions((stream,)), states, apply_warp(frames, planted)))
    assert chain_warps(planted, found) == pytest.approx(np.eye(DIM + 1, DIM), abs=0.05)


def test_cmllr_is_the_same_over_several_streams(rng):
    stream = make_stream(rng)
    states, frames = draw(rng, stream, 2000)
    parts = tuple(
        replace(stream, means=stream.means[:, block], variances=stream.variances[:, block])
        for block in (slice(2), slice(2, None))
    )
    one, two = (
        fit_cmllr(find_targets(Emissions(s), states, frames + 1)) for s in ((stream,), parts)
    )
    assert one == pytest.approx(two, abs=1e-4)


def test_mllr_recovers_planted_means_and_variances(rng):
    stream, scale = make_stream(rng), rng.uniform(0.5, 2, DIM)
    means = apply_warp(stream.means, random_warp(rng))
    speaker = replace(stream, means=means, variances=stream.variances * scale)
    moments = gather(*draw(rng, speaker, 60_000))
    found = apply_mllr(stream, moments, SPEECH, n_classes=1, prior_frames=1)
    assert found.means == pytest.approx(means, abs=0.08)
    assert found.variances == pytest.approx(speaker.variances, rel=0.04)
    assert (
        apply_mllr(stream, moments, SPEECH, variances=False).variances == stream.variances
    ).all()


def test_the_regression_tree_finds_two_planted_classes(rng):
    stream, side = make_stream(rng), np.arange(N_STATES)[:, None] < N_STATES // 2
    stream = replace(stream, means=stream.means + 20 * side)
    means = np.where(side, *(apply_warp(stream.means, random_warp(rng)) for _ in range(2)))
    moments = gather(*draw(rng, replace(stream, means=means), 60_000))
    single, tree = (
        np.abs(apply_mllr(stream, moments, SPEECH, n_classes=n).means - means).mean()
        for n in (1, 4)
    )
    assert tree < 0.1 < single / 3


def test_silence_does_not_drag_speech_along(rng):
    stream, silent = make_stream(rng), np.arange(N_STATES) < 5
    moments = gather(*draw(rng, replace(stream, means=stream.means + 9 * silent[:, None]), 30_000))
    shifts = apply_mllr(stream, moments, silent).means - stream.means
    assert shifts[silent].mean() > 7
    assert np.abs(shifts[~silent]).mean() < 0.1


@pytest.mark.parametrize("n_frames", [1, 10, 20_000])
def test_a_models_own_samples_change_almost_nothing(rng, n_frames):
    stream = make_stream(rng)
    states, frames = draw(rng, stream, n_frames)
    moved = apply_mllr(stream, gather(states, frames), SPEECH).means - stream.means
    warp = fit_cmllr(find_targets(Emissions((stream,)), states, frames))
    assert np.abs(moved).mean() < 0.06
    assert np.abs(apply_warp(stream.means, warp) - stream.means).mean() < 0.2


def test_mllt_removes_a_planted_correlation(rng):
    stream, mixing = make_stream(rng), random_warp(rng)[:DIM]
    states, frames = draw(rng, stream, 40_000)
    mixed = replace(stream, means=stream.means @ mixing)
    errors = frames @ mixing - mixed.means[states]
    matrix = fit_mllt(find_targets(Emissions((mixed,)), states, frames @ mixing))

    def correlation(values):
        return np.abs(np.corrcoef(values.T) - np.eye(DIM)).max()

    assert correlation(errors @ matrix) < 0.03 < correlation(errors) / 3


def test_weighted_scatters_equal_the_plain_sum(rng):
    values, weights = rng.normal(size=(1300, 4)), rng.random((1300, 3))
    expected = np.einsum("td,ti,tj->dij", weights, values, values)
    assert weighted_scatters(values, weights) == pytest.approx(expected)


def test_another_step_samples_a_ramp_at_its_own_centres():
    ramp = (np.arange(100)[:, None] + 0.5) * 0.01
    assert resample(ramp, 1.0, 0.01, 0.015)[:-1, 0] == pytest.approx((np.arange(66) + 0.5) * 0.015)
