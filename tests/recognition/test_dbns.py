from itertools import product

import numpy as np
import pytest
from oracles import log_gaussians, random_topology
from scipy.special import logsumexp

import artic
from artic.language.phone_graph import phone_sequence
from artic.models.dbn import tying
from artic.models.dbn.arc import unroll
from artic.models.dbn.building import train_on_codes
from artic.models.dbn.network import STRUCTURES, read_structure
from artic.models.engine.em import Trainer
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Hmms, left_to_right
from artic.models.engine.inference import Batch, viterbi
from artic.models.engine.statistics import accumulate
from artic.models.hmm import flat_hmms
from artic.models.model import Search
from artic.models.recipe import make_recipe


def frames_of(model, corpus, n_frames=150):
    return model.front_end.transform(model.front_end.extract(corpus.utterances[-1]).static)[
        :n_frames
    ]


def tables_of(model):
    return [
        node.probs[0].detach().numpy().astype(float) for node in model.network.distributions[1:]
    ]


def scores_of(model, frames):
    return model.hmms.scorer.score(frames, np.arange(model.hmms.emissions.n_states)).values


def test_a2_equals_the_sum_over_every_joint_code(trained, simulated):
    model = trained("dbn-a2")
    frames = frames_of(model, simulated, 20)
    blocks = [
        log_gaussians(stream, block)[:, stream.code_rows] + np.log(table + 1e-300)
        for stream, block, table in zip(
            model.hmms.emissions.streams, np.split(frames, 3, axis=1), tables_of(model), strict=True
        )
    ]
    cells = [
        blocks[0][..., a] + blocks[1][..., v] + blocks[2][..., c]
        for a, v, c in product(range(4), repeat=3)
    ]
    np.testing.assert_allclose(scores_of(model, frames), logsumexp(cells, axis=0), atol=2e-3)


@pytest.mark.parametrize(
    ("network", "formula"), [(None, "sa,sav,svc->savc"), ("Aa>A, Av>A", "svca,sv,sc->savc")]
)
def test_a3_equals_the_sum_over_every_joint_code(trained, simulated, network, formula):
    model = trained("dbn-a3", network=network)
    frames, (stream,) = frames_of(model, simulated, 20), model.hmms.emissions.streams
    joint = np.einsum(formula, *tables_of(model)).reshape(len(stream.sizes), -1)
    expected = logsumexp(log_gaussians(stream, frames)[:, stream.code_rows], b=joint, axis=2)
    np.testing.assert_allclose(scores_of(model, frames), expected, rtol=1e-4)
    assert 4 < stream.sizes.max() <= 8


def test_the_arc_equals_the_enumeration_of_states_and_codes():
    rng = np.random.default_rng(0)
    topology, frames = random_topology(rng, 2), rng.normal(size=(4, 1))
    entry, following = rng.dirichlet(np.ones(3), 2), rng.dirichlet(np.ones(3), (2, 3))
    stream = Stream(np.ones(6, int), np.ones(6), rng.normal(size=(6, 1)), np.ones((6, 1)))
    hmms = Hmms((unroll(topology, entry, following),), Emissions((stream,)))
    densities, moves, total = np.exp(log_gaussians(stream, frames)), topology.probabilities, 0
    for q, a in product(product(range(2), repeat=4), product(range(3), repeat=4)):
        p = moves[-1, q[0]] * entry[q[0], a[0]] * moves[q[-1], -1]
        p *= np.prod([moves[q[t - 1], q[t]] * following[q[t], a[t - 1], a[t]] for t in (1, 2, 3)])
        total += p * np.prod([densities[t, 3 * q[t] + a[t]] for t in range(4)])
    batch = Batch(compile_graph(phone_sequence([0]), hmms), frames)
    assert accumulate(hmms, [batch]).log_likelihood == pytest.approx(np.log(total), abs=1e-4)


def draw(rng, rows):
    return (rng.random((len(rows), 1)) > rows.cumsum(axis=1)).sum(axis=1)


def fit_planted(kind, frames, lengths, codes, **options):
    recipe = make_recipe(kind, **options)
    trainer, single = Trainer(recipe.smoothing), flat_hmms([left_to_right(2)], frames)
    batch = Batch(compile_graph(phone_sequence([0]), single), frames, lengths, codes)
    sizes = np.full((codes.shape[1], 1), 3)
    single = trainer.run(single, [batch], 6)
    return train_on_codes(single, [batch], sizes, STRUCTURES[kind], recipe, trainer)[0]


@pytest.fixture(scope="module")
def planted_states():
    durations = np.random.default_rng(5).geometric([0.2, 0.25], (3000, 2))
    return np.repeat(np.tile([0, 1], 3000), durations.ravel()), durations.sum(axis=1)


@pytest.mark.parametrize(("kind", "n_streams"), [("dbn-a", 1), ("dbn-a2", 3)])
def test_planted_parameters_come_back_with_a_fifth_of_the_codes_missing(
    planted_states, kind, n_streams
):
    rng, (states, lengths) = np.random.default_rng(1), planted_states
    tables = rng.dirichlet(np.full(3, 4.0), (n_streams, 2))
    means = rng.normal(0, 2, (n_streams, 2, 3, 2)) + 15 * np.arange(2)[:, None, None]
    codes = np.column_stack([draw(rng, table[states]) for table in tables])
    frames = rng.normal(np.hstack([means[i, states, codes[:, i]] for i in range(n_streams)]))
    codes[rng.random(len(codes)) < 0.2] = -1
    hmms = fit_planted(kind, frames, lengths, codes)
    for stream, table, planted in zip(hmms.emissions.streams, tables, means, strict=True):
        np.testing.assert_allclose(stream.code_probabilities, table, atol=0.02)
        np.testing.assert_allclose(stream.means, planted.reshape(6, 2), atol=0.12)
        np.testing.assert_allclose(stream.variances, 1, atol=0.15)
    np.testing.assert_allclose(
        hmms.topologies[0].probabilities.diagonal()[:2], [0.8, 0.75], atol=0.02
    )


def test_a3_finds_the_planted_chain_and_the_cells_that_differ(planted_states):
    rng, (states, lengths) = np.random.default_rng(2), planted_states
    first, second, third = (rng.dirichlet(np.full(3, 6.0), s) for s in (2, (2, 3), (2, 3)))
    a = draw(rng, first[states])
    v = draw(rng, second[states, a])
    c = draw(rng, third[states, v])

    def mean(state, a, v, c):
        return np.stack(
            [15.0 * state + 2 * a, 4 * (a == 0) * (v == 1) - 4 * (a == 2) * (c == 0)], -1
        )

    hmms = fit_planted(
        "dbn-a3", rng.normal(mean(states, a, v, c)), lengths, np.column_stack([a, v, c])
    )
    (stream,) = hmms.emissions.streams
    joint = np.einsum("sa,sav,svc->savc", first, second, third)
    np.testing.assert_allclose(stream.code_probabilities, joint.reshape(2, -1), atol=0.01)
    expected = mean(*np.indices((2, 3, 3, 3))).reshape(2, 27, 2)
    np.testing.assert_allclose(stream.means[stream.code_rows], expected, atol=0.15)
    assert stream.sizes.tolist() == [5, 5]


def test_the_arc_finds_the_planted_table(planted_states):
    rng, (states, lengths) = np.random.default_rng(3), planted_states
    entry, following = np.array([0.6, 0.3, 0.1]), rng.dirichlet(np.full(3, 2.0), (2, 3))
    codes, begins = np.zeros(len(states), int), set(np.cumsum(lengths) - lengths)
    for t, state in enumerate(states):
        row = entry if t in begins else following[state, codes[t - 1]]
        codes[t] = np.searchsorted(row.cumsum(), rng.random())
    frames = rng.normal(np.column_stack([15.0 * states, codes]))
    hmms = fit_planted("dbn-a", frames, lengths, codes[:, None], arc=True)
    moves = left_to_right(2).probabilities.copy()
    moves[:2] = [[0.8, 0.2, 0], [0, 0.75, 0.25]]
    expected = unroll(type(hmms.topologies[0])(moves), np.stack([entry, entry]), following)
    np.testing.assert_allclose(hmms.topologies[0].probabilities, expected.probabilities, atol=0.035)


def test_the_simulators_closed_lips_show_in_the_codebook(trained):
    model = trained("dbn-a")
    codebook = model.articulation.codebook
    upper, lower = (2 * codebook.sensors.index(name) + 1 for name in ("upper_lip", "lower_lip"))
    least = {
        phone: (quantiser.shapes[:, upper] - quantiser.shapes[:, lower]).min()
        for phone, quantiser in zip(model.phones, codebook.quantisers[0], strict=True)
    }
    assert max(least[phone] for phone in "bpm") + 2 < least["aa"]


def test_one_code_is_one_gaussian(trained, simulated):
    alike = {"gaussians": 1, "smoothing": make_recipe("dbn-a").smoothing}
    dbn, hmm = trained("dbn-a", **alike), trained("hmm", **alike)
    passes = dbn.record.log_likelihoods, hmm.record.log_likelihoods
    np.testing.assert_allclose(passes[0][: len(passes[1])], passes[1], rtol=1e-6)


def test_a3_without_splits_has_the_gaussians_of_a(trained, simulated, simulated_lists, monkeypatch):
    monkeypatch.setattr(tying, "MIN_GAIN", np.inf)
    unsplit = artic.train(simulated, "dbn-a3", only=simulated_lists[0], gaussians=4)
    (ours,), (plain,) = unsplit.hmms.emissions.streams, trained("dbn-a").hmms.emissions.streams
    np.testing.assert_array_equal(ours.sizes, plain.sizes)
    assert np.median(np.abs(ours.means - plain.means)) < 0.05
    assert np.median(np.abs(ours.weights - plain.weights)) < 0.01


@pytest.mark.filterwarnings("ignore:The PyTorch API of MaskedTensors")
def test_the_network_answers_queries_exactly(trained):
    import torch

    model = trained("dbn-a3")
    state = 3 * model.phones.index("s") + 1
    joint = model.hmms.emissions.streams[0].code_probabilities[state].reshape(4, 4, 4)
    for known, expected in (
        ([True, True, False, False], joint[2].sum(axis=1)),
        ([True, True, False, True], joint[2, :, 1]),
    ):
        query = torch.masked.MaskedTensor(torch.tensor([[state, 2, 0, 1]]), torch.tensor([known]))
        answer = model.network.predict_proba(query)[2][0].numpy()
        np.testing.assert_allclose(answer, expected / expected.sum(), atol=1e-4)


def test_a_learned_structure_is_trained_and_decoded(trained, simulated, simulated_lists):
    from pomegranate.bayesian_network import BayesianNetwork

    train, test = simulated_lists
    codes = artic.read_codes(trained("dbn-a3"), simulated, only=train)
    learned = BayesianNetwork(algorithm="chow-liu").fit(codes[:, 1:])
    model = artic.train(simulated, "dbn-a3", only=train, gaussians=4, network=learned)
    expected = tuple(tuple(sorted({0, *(p + 1 for p in own)})) for own in learned.structure)
    assert model.articulation.parents == expected
    assert artic.score(simulated, artic.decode(model, simulated, only=test)).frame_accuracy > 0.7


@pytest.mark.parametrize("text", ["A>Av>Aa>A", "A>B", "Av>Av"])
def test_an_impossible_network_is_refused(text):
    with pytest.raises(artic.InputError, match=r"cycle|must be one of"):
        read_structure(text)


@pytest.mark.parametrize(("kind", "gaussians"), [("hmm", 1), ("hmm", 4), ("dbn-a", 4)])
def test_pomegranate_gives_the_same_likelihood_and_path(trained, simulated, kind, gaussians):
    model = trained(kind, gaussians=gaussians)
    frames, peer = frames_of(model, simulated), artic.to_pomegranate(model)
    batch = Batch(compile_graph(model.phone_loop(Search(weight=1, penalty=0)), model.hmms), frames)
    sequence = frames[None].astype(float)
    expected = accumulate(model.hmms, [batch]).log_likelihood
    assert peer.log_probability(sequence).item() == pytest.approx(expected, rel=1e-5)
    ours = batch.graph.states[batch.graph.columns[viterbi(model.hmms, batch).nodes]]
    assert peer.viterbi(sequence)[0].tolist() == ours.tolist()


def test_real_codes_beat_shuffled_ones(trained, simulated, simulated_lists):
    real, shuffled = (
        artic.score(simulated, artic.decode(model, simulated, only=simulated_lists[1]))
        for model in (
            trained("dbn-a", gaussians=8),
            trained("dbn-a", gaussians=8, shuffle_codes=True),
        )
    )
    assert real.frame_accuracy > shuffled.frame_accuracy + 0.005


@pytest.mark.parametrize(
    "options", [{"arc": True}, {"hidden_passes": 2}, {"components": 2}, {"recipe": "paper"}]
)
def test_each_option_gives_a_working_recogniser(trained, simulated, simulated_lists, options):
    model = trained("dbn-a", **options)
    decoding = artic.decode(model, simulated, only=simulated_lists[1])
    assert artic.score(simulated, decoding).frame_accuracy > 0.68
    np.testing.assert_allclose(tables_of(model)[0].sum(axis=1), 1, atol=1e-5)


def test_the_arc_is_refused_for_three_codes(simulated):
    with pytest.raises(artic.InputError, match="dbn-a only"):
        artic.train(simulated, "dbn-a3", arc=True)
