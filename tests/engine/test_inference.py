import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import enumerate_paths, log_emissions, log_gaussians, random_hmms
from scipy.special import logsumexp, softmax

from artic.core.arrays import log
from artic.language.phone_graph import phone_sequence
from artic.language.phone_loop import phone_loop
from artic.language.transcript_graph import Liberties, transcript_graph
from artic.models.engine import inference
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Hmms, left_to_right
from artic.models.engine.inference import Batch, viterbi
from artic.models.engine.statistics import accumulate, occupancies

seeds = st.integers(0, 10**6)


def some_graph(rng, kind):
    if kind == "loop":
        pairs = rng.dirichlet(np.ones(3), 3)
        pairs[-1, -1] = 0
        return phone_loop(pairs, weight=1.5, penalty=0.3)
    if kind == "transcript":
        return transcript_graph([[(1,), (1, 1)], [(1,)]], 0, Liberties(1, 2, 1, 1)).phones
    return phone_sequence([1, 0, 1])


def states_of(graph, path):
    return graph.states[graph.columns[path.nodes]]


@given(seeds, st.sampled_from(["loop", "transcript", "sequence"]), st.integers(1, 4), st.booleans())
def test_kernels_equal_the_enumeration_of_all_paths(seed, kind, n_frames, observed):
    rng = np.random.default_rng(seed)
    hmms, phones = random_hmms(rng, dims=(2, 1)), some_graph(rng, kind)
    frames = rng.normal(size=(n_frames, 3))
    codes = rng.integers(-1, 3, (n_frames, 2)) if observed else None
    batch = Batch(compile_graph(phones, hmms), frames, codes=codes)
    paths, scores = enumerate_paths(phones, hmms.topologies, log_emissions(hmms, frames, codes))
    statistics, best = accumulate(hmms, [batch]), viterbi(hmms, batch)
    if not len(paths):
        assert statistics.n_failed == 1
        assert not statistics.moments[0].any()
        assert (best.nodes == -1).all()
        return
    assert statistics.log_likelihood == pytest.approx(logsumexp(scores), abs=1e-3)
    assert best.log_scores[0] == pytest.approx(scores.max(), abs=1e-3)
    assert scores[(paths == states_of(batch.graph, best)).all(axis=1)].max() > scores.max() - 1e-3
    expected = np.einsum("p,pts->ts", softmax(scores), paths[..., None] == batch.graph.states)
    np.testing.assert_allclose(occupancies(hmms, batch), expected, atol=1e-4)


@given(seeds)
def test_the_hidden_score_is_the_log_sum_of_the_observed_scores(seed):
    rng = np.random.default_rng(seed)
    hmms, frames = random_hmms(rng), rng.normal(size=(7, 2))
    states = np.arange(hmms.emissions.n_states)
    observed = [hmms.scorer.score(frames, states, np.full((7, 1), a)).values for a in range(3)]
    hidden = hmms.scorer.score(frames, states).values
    np.testing.assert_allclose(hidden, logsumexp(observed, axis=0), atol=1e-4)


def test_features_far_from_zero_score_accurately():
    rng = np.random.default_rng(0)
    hmms = random_hmms(rng, dims=(42,))
    (stream,) = hmms.emissions.streams
    hmms = replace(hmms, emissions=Emissions((replace(stream, means=stream.means + 100),)))
    frames = (100 + rng.normal(size=(50, 42))).astype(np.float32)
    scores = hmms.scorer.score(frames, np.arange(len(stream.sizes))).values
    np.testing.assert_allclose(scores, log_emissions(hmms, frames.astype(float)), atol=1e-3)


def test_likelihood_and_path_equal_hmmlearn():
    from hmmlearn.hmm import GMMHMM

    from artic.models.engine.hmms import Topology

    rng = np.random.default_rng(1)
    peer = GMMHMM(4, 3, covariance_type="diag")
    peer.startprob_, peer.transmat_ = rng.dirichlet(np.ones(4)), rng.dirichlet(np.ones(4), 4)
    peer.weights_ = rng.dirichlet(np.ones(3), 4)
    peer.means_, peer.covars_ = rng.normal(size=(4, 3, 5)), rng.uniform(0.5, 2, (4, 3, 5))
    frames = rng.normal(size=(300, 5))
    moves = np.block([[peer.transmat_ / 2, np.full((4, 1), 0.5)], [peer.startprob_, 0]])
    gaussians = peer.means_.reshape(12, 5), peer.covars_.reshape(12, 5)
    hmms = Hmms(
        (Topology(moves),), Emissions((Stream(np.full(4, 3), peer.weights_.ravel(), *gaussians),))
    )
    batch = Batch(compile_graph(phone_sequence([0]), hmms), frames)
    ours = accumulate(hmms, [batch]).log_likelihood + 300 * np.log(2)
    assert ours == pytest.approx(peer.score(frames), abs=0.01)
    assert states_of(batch.graph, viterbi(hmms, batch)).tolist() == peer.predict(frames).tolist()


def separated(n_phones, spacing):
    means = spacing * np.arange(3.0 * n_phones)[:, None]
    ones = np.ones(3 * n_phones)
    stream = Stream(ones.astype(int), ones, means, np.ones_like(means))
    return Hmms((left_to_right(3),) * n_phones, Emissions((stream,)))


def test_a_phone_that_was_never_spoken_still_gets_its_frames():
    hmms = separated(3, 40)  # Its frames are thousands of nats worse: a scaled pass underflows.
    frames = 40.0 * np.repeat([0, 1, 2, 3, 4, 5], 2)[:, None]
    phones = phone_sequence([0, 2, 1])
    batch = Batch(compile_graph(phones, hmms), frames)
    emissions = -0.5 * (frames - hmms.emissions.streams[0].means.T) ** 2 - 0.5 * np.log(2 * np.pi)
    _, scores = enumerate_paths(phones, hmms.topologies, emissions)
    assert accumulate(hmms, [batch]).log_likelihood == pytest.approx(logsumexp(scores), rel=1e-5)
    assert (occupancies(hmms, batch).sum(axis=0) > 0.99).all()


@pytest.mark.parametrize("band", [10**6, 300])
def test_blocks_checkpoints_and_the_band_change_nothing(monkeypatch, band):
    rng = np.random.default_rng(2)
    hmms, said = separated(5, 2), rng.integers(0, 5, 400)
    states = (3 * said[:, None] + np.arange(3)).ravel()
    frames = rng.normal(2 * np.repeat(states, rng.integers(1, 4, len(states))))[:, None]
    batch = Batch(compile_graph(transcript_graph([[(p,)] for p in said], 0).phones, hmms), frames)
    whole, best = accumulate(hmms, [batch]), viterbi(hmms, batch)
    for name, value in {"BLOCK_CELLS": 1, "KEPT_CELLS": 1, "BAND": band}.items():
        monkeypatch.setattr(inference, name, value)
    pieces = accumulate(hmms, [batch])
    assert pieces.log_likelihood == pytest.approx(whole.log_likelihood, rel=1e-6)
    np.testing.assert_allclose(pieces.moments[0], whole.moments[0], rtol=1e-3, atol=1e-2)
    np.testing.assert_array_equal(viterbi(hmms, batch).nodes, best.nodes)


@pytest.mark.parametrize(("n_phones", "spacing"), [(5, 0.3), (70, 0.3), (70, 40)])
def test_a_large_phone_loop_equals_the_dense_recursion(n_phones, spacing):
    rng = np.random.default_rng(n_phones)
    hmms, n_states = separated(n_phones, spacing), 3 * n_phones
    pairs = rng.dirichlet(np.ones(n_phones + 1), n_phones + 1)
    pairs *= rng.random(pairs.shape) < 0.6
    pairs[-1, -1], pairs[:-1, -1], pairs[-1, 0] = 0, 0.1, 0.1
    frames = spacing * rng.uniform(0, n_states, (150, 1)).astype(np.float32)
    batch = Batch(compile_graph(phone_loop(pairs), hmms), frames)
    assert len(batch.graph.hub.sources)

    moves = np.kron(np.eye(n_phones), hmms.topologies[0].probabilities[:3, :3])
    moves[2::3, ::3] += 0.4 * pairs[:-1, :-1]
    first, last = np.kron(pairs[-1, :-1], [1, 0, 0]), np.kron(pairs[:-1, -1], [0, 0, 0.4])
    scores = hmms.scorer.score(frames, np.arange(n_states)).values.astype(float)

    def recurse(join, start, moves, scores):
        rows = [log(start)]
        for score in scores[:-1]:
            rows.append(join((rows[-1] + score)[:, None] + log(moves), axis=0))
        return np.array(rows)

    ahead = recurse(logsumexp, last, moves.T, scores[::-1])[::-1]
    joint = recurse(logsumexp, first, moves, scores) + scores + ahead
    best = (recurse(np.max, first, moves, scores) + scores + ahead)[-1].max()
    total = accumulate(hmms, [batch]).log_likelihood
    assert total == pytest.approx(logsumexp(joint[0]), rel=1e-6)
    assert viterbi(hmms, batch).log_scores[0] == pytest.approx(best, rel=1e-6)
    if spacing < 1:
        np.testing.assert_allclose(occupancies(hmms, batch), softmax(joint, axis=1), atol=1e-4)


@given(seeds, st.integers(1, 200), st.booleans())
def test_scores_and_shares_hold_across_tiles(seed, n_frames, shared):
    rng = np.random.default_rng(seed)
    hmms, frames = random_hmms(rng, n_phones=4, dims=(3,)), rng.normal(size=(n_frames, 3))
    (stream,) = hmms.emissions.streams
    if shared:
        stream = replace(stream, variances=stream.variances[stream.offsets[stream.states]])
        hmms = replace(hmms, emissions=Emissions((stream,)))
    states = np.flatnonzero(np.append(True, rng.random(len(stream.sizes) - 1) < 0.7))
    scores = hmms.scorer.score(frames, states, keep_terms=True)
    expected = log_emissions(hmms, frames)
    np.testing.assert_allclose(scores.values, expected[:, states], atol=1e-3)
    np.testing.assert_array_equal(hmms.scorer.score(frames, states).values, scores.values)
    shares = stream.weights * np.exp(log_gaussians(stream, frames) - expected[:, stream.states])
    np.testing.assert_allclose(
        scores.streams[0].shares(), shares[:, np.isin(stream.states, states)], atol=1e-3
    )


def test_the_same_holds_with_narrow_registers():
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-k", "dense or tiles"]
    ran = subprocess.run(
        command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, capture_output=True, text=True
    )
    assert "4 passed" in ran.stdout, ran.stdout
