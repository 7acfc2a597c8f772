"""Trees against planted contexts, and unfolded graphs against enumeration."""

import numpy as np
import pytest

import artic
from artic.language.phone_graph import NO_PHONE, from_arcs
from artic.language.transcript_graph import transcript_graph
from artic.models import examples
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.graph import compile_graph
from artic.models.engine.hmms import Hmms, left_to_right
from artic.models.engine.inference import Batch, forward_backward, viterbi
from artic.models.triphones.trees import cluster_sets, gather_contexts, grow_trees

N_PHONES = 3
SHAPE = (N_PHONES, N_PHONES + 1, N_PHONES + 1)


def random_triphones(rng):
    """One state for each phone, tied by trees that were grown on noise."""
    contexts = gather_contexts(rng.normal(size=(900, 1)), rng.integers(48, size=900), SHAPE)
    tying = grow_trees(contexts, rng.random((6, 4)) < 0.5, np.ones(N_PHONES, bool), 14, 1)
    n = tying.max() + 1
    stream = Stream(np.ones(n, np.int64), np.ones(n), rng.normal(size=(n, 1)), np.ones((n, 1)))
    return Hmms((left_to_right(1, 0.5),) * N_PHONES, Emissions((stream,)), tying)


def every_path(graph, n_frames, junction=0):
    """Yield the weight, and each frame's (token, arc), of every way to the last junction."""
    if not n_frames and junction == graph.targets.max():
        yield 0.0, []
    for arc in np.flatnonzero(graph.sources == junction):
        for length in [0] if graph.phones[arc] == NO_PHONE else range(1, n_frames + 1):
            for weight, rest in every_path(graph, n_frames - length, graph.targets[arc]):
                yield weight + graph.log_weights[arc], [(arc, length)] * bool(length) + rest


@pytest.mark.parametrize("seed", range(12))
def test_an_unfolded_graph_scores_as_all_paths_in_context(seed):
    rng = np.random.default_rng(seed)
    hmms, frames = random_triphones(rng), rng.normal(size=(4, 1))
    arcs = [(0, 1, NO_PHONE), (1, 2, 0), (2, 3, NO_PHONE), (1, 2, NO_PHONE)]
    arcs += [(*rng.integers(1, 4, 2), rng.integers(N_PHONES)) for _ in range(5)]
    graph = from_arcs((*arc, rng.normal()) for arc in arcs)
    scored = []
    for weight, tokens in every_path(graph, len(frames)):
        phones = [N_PHONES, *(graph.phones[arc] for arc, _ in tokens), N_PHONES]
        lengths = [length for _, length in tokens]
        states = np.repeat(hmms.tying[phones[1:-1], phones[:-2], phones[2:]], lengths)
        errors = frames - hmms.emissions.streams[0].means[states]
        total = weight + (np.log(0.5) - 0.5 * (errors**2 + np.log(2 * np.pi))).sum()
        scored.append((total, np.repeat([arc for arc, _ in tokens], lengths).tolist()))

    batch = Batch(compile_graph(graph, hmms), frames)
    summed = forward_backward(hmms, batch, lambda *_: None).log_likelihoods[0]
    assert summed == pytest.approx(np.logaddexp.reduce([total for total, _ in scored]), abs=1e-4)
    path, best = viterbi(hmms, batch), max(scored)[0]
    assert path.log_scores[0] == pytest.approx(best, abs=1e-4)
    assert batch.graph.origins[path.nodes].tolist() in [a for t, a in scored if t > best - 1e-4]


def test_trees_find_planted_contexts_and_place_unseen_ones():
    rng = np.random.default_rng(0)
    cells = rng.integers(48, size=20_000)
    cells = cells[cells != np.ravel_multi_index((0, 1, 2), SHAPE)]
    root, left, right = np.unravel_index(cells, SHAPE)
    frames = rng.normal(4.0 * np.where(root == 1, right == 3, left < 2))[:, None]
    questions = np.array([[1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0]], bool)
    free = np.array([True, True, False])
    tying = grow_trees(gather_contexts(frames, cells, SHAPE), questions, free, 5, 10)
    assert (tying[0] == tying[0, 0, 0]).tolist() == [[True] * 4] * 2 + [[False] * 4] * 2
    assert (tying[1] == tying[1, 0, 0]).tolist() == [[True] * 3 + [False]] * 4
    assert (tying[2] == 4).all()


def test_clustering_joins_the_phones_that_sound_alike():
    means = np.array([0, 10, 0.5, 10.5, 30])
    sets = cluster_sets(100 * np.column_stack([means, means**2 + 1, np.ones(5)]), np.array([0.01]))
    assert {(0, 2), (1, 3)} <= {tuple(np.flatnonzero(members)) for members in sets}


def test_omitted_words_do_not_make_every_word_a_neighbour():
    hmms = random_triphones(np.random.default_rng(0))
    spoken = transcript_graph([[(i % 3, 1, i % 2)] for i in range(30)], None)
    open_, cut = (compile_graph(spoken.phones, hmms, b) for b in (False, spoken.omissions))
    assert len(cut.sources) < len(open_.sources)
    assert viterbi(hmms, Batch(cut, np.zeros((3, 1)))).log_scores[0] > -np.inf


@pytest.mark.parametrize("kind", ["triphone", "sat"])
def test_triphones_recognise_and_survive_their_file(
    kind, trained, simulated, simulated_lists, tmp_path
):
    model, test = trained(kind), simulated_lists[1]
    assert model.hmms.emissions.n_states > model.hmms.state_offsets[-1]
    assert (model.canonical is not None) == (kind == "sat")
    artic.write_model(tmp_path / "model.h5", model)
    first, second = (artic.decode(m, simulated, only=test) for m in (model, tmp_path / "model.h5"))
    assert first.hypotheses == second.hypotheses
    assert artic.score(simulated, first).frame_accuracy > 0.7


def test_triphones_train_from_transcripts_alike_on_any_threads(simulated, simulated_lists):
    options = {"only": simulated_lists[0], "lexicon": simulated.root / "lexicon.txt"}
    one, two = (
        artic.train(simulated, "triphone", use_labels=False, gaussians=2, jobs=jobs, **options)
        for jobs in (1, 2)
    )
    assert (one.hmms.emissions.streams[0].means == two.hmms.emissions.streams[0].means).all()
    decoding = artic.decode(one, simulated, only=simulated_lists[1])
    assert artic.score(simulated, decoding).frame_accuracy > 0.55


@pytest.mark.parametrize("kind", ["hmm", "triphone", "dbn-a3"])
def test_half_precision_for_large_corpora_recognises_as_well(
    kind, trained, simulated, simulated_lists, monkeypatch
):
    full = trained(kind)
    monkeypatch.setattr(examples, "_LARGE_BYTES", 0)
    half = artic.train(simulated, kind, only=simulated_lists[0], gaussians=4)
    first, second = (
        artic.score(simulated, artic.decode(model, simulated, only=simulated_lists[1]))
        for model in (full, half)
    )
    assert first.frame_accuracy == pytest.approx(second.frame_accuracy, abs=0.03)


def test_leaves_limit_the_states_and_need_triphones(trained):
    assert trained("triphone", leaves=130).hmms.emissions.n_states == 130
    with pytest.raises(artic.InputError, match="no leaves"):
        trained("hmm", leaves=130)
