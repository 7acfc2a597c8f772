from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import log_gaussians, random_hmms

from artic.core.workers import SERIAL
from artic.language.phone_graph import phone_sequence
from artic.models.engine import statistics
from artic.models.engine.em import Trainer, update
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Topology, left_to_right
from artic.models.engine.inference import Batch
from artic.models.engine.statistics import accumulate
from artic.models.engine.update import Smoothing
from artic.models.hmm import flat_hmms

seeds = st.integers(0, 10**6)
PLAIN = Smoothing(0, 0, 0, 0)


def some_batch(rng, hmms, n_sequences):
    lengths = rng.integers(1, 12, n_sequences)
    graph = compile_graph(phone_sequence([0, 1]), hmms)
    return Batch(graph, rng.normal(size=(lengths.sum(), hmms.emissions.dim)), lengths)


@given(seeds)
def test_statistics_add_across_any_split(seed):
    rng = np.random.default_rng(seed)
    hmms = random_hmms(rng)
    batch = some_batch(rng, hmms, 8)
    batch = replace(batch, codes=rng.integers(-1, 3, (len(batch.frames), 1)))
    cuts = np.cumsum(batch.lengths)[:-1]
    singles = [
        Batch(batch.graph, frames, codes=codes)
        for frames, codes in zip(
            np.split(batch.frames, cuts), np.split(batch.codes, cuts), strict=True
        )
    ]
    last = replace(batch, graph=compile_graph(phone_sequence([1]), hmms))
    with patch.object(statistics, "_FRAMES_PER_TASK", 1):
        summed = statistics.accumulate_in_parallel(hmms, [*singles, last], SERIAL)
    whole = accumulate(hmms, [batch, last])
    for name, value in vars(whole).items():
        np.testing.assert_allclose(getattr(summed, name), value, atol=1e-3, err_msg=name)


@given(seeds)
def test_no_unsmoothed_step_lowers_the_likelihood(seed):
    rng = np.random.default_rng(seed)
    hmms, trainer = random_hmms(rng, dims=(2, 1)), Trainer(PLAIN)
    trainer.run(hmms, [some_batch(rng, hmms, 150)], 5)
    assert np.diff(trainer.log_likelihoods).min() > -1e-4
    assert trainer.log_likelihoods[-1] > trainer.log_likelihoods[0]


def test_a_flat_start_recovers_planted_mixtures_and_durations():
    rng = np.random.default_rng(0)
    stay, means = np.array([0.5, 0.8, 0.7]), np.array([[0.0, 4], [10, 14], [20, 24]])
    durations = rng.geometric(1 - stay, (1500, 3))
    states = np.repeat(np.tile(np.arange(3), 1500), durations.ravel())
    frames = rng.normal(means[states, (rng.random(len(states)) < 0.3).astype(int)], 0.5)[:, None]
    hmms = flat_hmms([left_to_right(3)], frames)
    batches = [Batch(compile_graph(phone_sequence([0]), hmms), frames, durations.sum(axis=1))]
    trainer = Trainer(PLAIN)
    hmms = trainer.grow(trainer.run(hmms, batches, 8), batches, np.full(3, 2), n_passes=60)
    (stream,) = hmms.emissions.streams
    order = stream.means[:, 0].argsort()
    np.testing.assert_allclose(stream.means[order, 0], means.ravel(), atol=0.06)
    np.testing.assert_allclose(stream.variances, 0.25, atol=0.04)
    np.testing.assert_allclose(stream.weights[order], [0.7, 0.3] * 3, atol=0.03)
    np.testing.assert_allclose(hmms.topologies[0].probabilities.diagonal()[:3], stay, atol=0.03)


@pytest.mark.parametrize("frames_of_prior", [0, 1e12])
def test_map_reaches_the_data_and_the_prior_at_its_two_ends(frames_of_prior):
    rng = np.random.default_rng(3)
    hmms = random_hmms(rng)
    statistics = accumulate(hmms, [some_batch(rng, hmms, 200)])
    smoothing = Smoothing(frames_of_prior, frames_of_prior, 0, 0)
    (adapted,) = update(hmms, statistics, smoothing, prior=hmms).emissions.streams
    moments = statistics.moments[0]
    expected = (
        hmms.emissions.streams[0].means if frames_of_prior else moments[:, :2] / moments[:, 4:]
    )
    np.testing.assert_allclose(adapted.means, expected, atol=1e-5)


def test_constant_channels_and_unseen_phones_leave_a_finite_model():
    rng = np.random.default_rng(4)
    hmms = random_hmms(rng, n_phones=3)
    batch = some_batch(rng, hmms, 30)
    batch = replace(batch, frames=batch.frames * [1, 0])
    trainer = Trainer(Smoothing())
    after = trainer.run(hmms, [batch], 4)
    (old,), (new,) = hmms.emissions.streams, after.emissions.streams
    assert np.isfinite([*trainer.log_likelihoods, *new.natural_parameters().ravel()]).all()
    unseen = old.states >= hmms.state_offsets[2]
    np.testing.assert_array_equal(new.means[unseen], old.means[unseen])


def test_a_topology_knows_its_shortest_and_its_expected_length():
    skipping = Topology(
        np.array([[0.5, 0.25, 0.25, 0], [0, 0.5, 0.5, 0], [0, 0, 0.5, 0.5], [1, 0, 0, 0]])
    )
    assert (left_to_right(5).min_frames, skipping.min_frames) == (5, 2)
    np.testing.assert_allclose(skipping.occupancy, [2, 1, 2])


@given(seeds)
def test_known_states_share_their_frames_by_bayes_rule(seed):
    rng = np.random.default_rng(seed)
    hmms, lengths = random_hmms(rng, n_phones=3), rng.integers(1, 150, 4)
    (stream,), frames = hmms.emissions.streams, rng.normal(size=(lengths.sum(), 2))
    states = rng.integers(len(stream.sizes), size=4)
    found = accumulate(hmms, [statistics.KnownStates(states, lengths, frames)])
    is_own = np.repeat(states, lengths)[:, None] == stream.states
    joint = is_own * stream.weights * np.exp(log_gaussians(stream, frames))
    powers = np.column_stack([frames, frames**2, np.ones(len(frames))])
    shares = joint / joint.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(found.moments[0], shares.T @ powers, atol=0.01)
    assert found.log_likelihood == pytest.approx(np.log(joint.sum(axis=1)).sum(), rel=1e-5)
