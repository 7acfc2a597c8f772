import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import artic
from artic.analysis.evolution import Plan
from artic.analysis.fitness import WORST, Judge
from artic.analysis.journal import read_journal
from artic.analysis.topology_search import run_search, search_topology
from artic.core.errors import InputError
from artic.core.workers import Workers
from artic.experiments.topologies import topology_experiment
from artic.language.bigram import fit_bigram
from artic.models.adapt.adapting import adapt
from artic.models.recipe import make_recipe
from artic.models.topology.bank import USUAL, Bank, Design
from artic.models.topology.shapes import Shape, read_shapes
from artic.models.training import prepare
from artic.models.words.task import word_decoder
from artic.simulate.phones import LEXICON

IDS = [f"fsim0/{number:04d}" for number in range(1, 49)]
TRAIN, FITNESS, TEST = IDS[:28], IDS[28:40], IDS[40:]
SMALL = {"only": TRAIN[:10], "gaussians": 2}


def make_judge(corpus, fitness=FITNESS, **options):
    recipe, workers = make_recipe("hmm", gaussians=2, **options), Workers()
    bank = Bank(prepare(corpus.select(TRAIN), recipe, None, workers), recipe, workers)
    return Judge(bank, corpus.select(fitness), None, workers)


def accuracy(model, corpus, ids, **options):
    return 100 * (
        1 - artic.score(corpus, artic.decode(model, corpus, only=ids, **options)).error_rate
    )


@pytest.fixture(scope="module")
def found(planted):
    return search_topology(planted, FITNESS, test=TEST, generations=5, gaussians=4)


@pytest.mark.parametrize("seed", range(3))
def test_slow_phones_get_longer_models_than_fast_ones(planted_at_length, seed):
    fitness = list(planted_at_length.by_id)[70:112]  # On a hundred tokens, chance would decide.
    found = search_topology(planted_at_length, fitness, generations=5, gaussians=4, seed=seed)
    slow, fast = ([found.shapes[p] for p in own] for own in (("aa", "iy", "s"), ("t", "p", "k")))
    assert np.mean([s.states for s in slow]) > np.mean([s.states for s in fast]) + 2
    assert all(shape.build().min_frames <= 4 for shape in fast)


def test_cached_fitness_is_what_decoding_and_scoring_give(planted, found):
    last = found.evolution.generations[-1]
    assert last.accuracy == pytest.approx(accuracy(found.model, planted, FITNESS))
    usual = artic.train(planted, only=TRAIN, gaussians=4)
    assert found.evolution.fixed["bakis-1 3"] == pytest.approx(accuracy(usual, planted, FITNESS))
    assert len(found.model.record.utterances) == len(TRAIN)


def test_word_fitness_is_word_accuracy(planted):
    words = {"lexicon": planted.root / "lexicon.txt", "lm": fit_bigram([], LEXICON)}
    result = search_topology(planted, FITNESS, generations=0, **SMALL, **words)
    assert result.unit == "words"
    expected = accuracy(result.model, planted, FITNESS, **words)
    assert result.evolution.generations[-1].accuracy == pytest.approx(expected)


def test_a_searched_model_aligns_and_adapts(planted, found):
    lexicon = planted.root / "lexicon.txt"
    aligned = artic.align(found.model, planted, only=TEST[:1], lexicon=lexicon)[TEST[0]]
    heard, said = (
        [t for t in tier if t.label != "sil"]
        for tier in (aligned.phones, planted[TEST[0]].read_phones())
    )
    assert np.median([abs(a.start - b.start) for a, b in zip(heard, said, strict=True)]) < 0.02
    adapted = adapt(found.model, planted, only=TEST, lexicon=lexicon)
    assert accuracy(adapted, planted, TEST) >= accuracy(found.model, planted, TEST)


def test_a_part_is_trained_once_and_as_well_as_in_a_whole_model(planted_at_length):
    planted, fitness = planted_at_length, list(planted_at_length.by_id)[28:]
    judge = make_judge(planted, fitness)
    bank, phones = judge.bank, judge.bank.base.phones
    design = Design(tuple(Shape("ergodic", 6) if p == "aa" else USUAL for p in phones), 2)
    own = judge(design)
    assert (judge(design), len(bank), judge.scores.cache_info().misses) == (
        own,
        len(phones) + 1,
        len(phones),
    )
    whole = artic.train(planted, only=TRAIN, gaussians=2, topologies={"aa": ("ergodic", 6)})
    assert whole.hmms.sizes.tolist() == [shape.states for shape in design.shapes]
    assert accuracy(whole, planted, fitness) == pytest.approx(own.accuracy, abs=3)
    means = bank.assemble(design).hmms.emissions.streams[0].means
    assert len(np.unique(means.round(2), axis=0)) == len(means)


def test_a_phone_left_without_segments_makes_a_design_the_worst(planted):
    judge = make_judge(planted, widen=False)
    assert judge(Design((Shape("bakis-1", 11),) * len(judge.bank.base.phones), 1)) == WORST
    last = run_search(judge, Plan("paper", 2), Workers()).evolution.generations[-1]
    assert last.accuracy >= last.mean_accuracy > 50


@pytest.mark.parametrize("method", ["guided", "paper"])
def test_an_interrupted_search_resumes_to_the_same_model(planted, tmp_path, monkeypatch, method):
    options = {"method": method, "generations": 3, "seed": 4, **SMALL}
    unbroken = search_topology(planted, FITNESS[:3], jobs=2, **options)
    n_designs, calls, judge = unbroken.evolution.generations[-1].n_designs, [], Judge.__call__

    def fail_at_the_last(self, design):
        calls.append(design)
        if len(calls) == n_designs:
            raise KeyboardInterrupt
        return judge(self, design)

    monkeypatch.setattr(Judge, "__call__", fail_at_the_last)
    with pytest.raises(KeyboardInterrupt):
        search_topology(planted, FITNESS[:3], tmp_path / "model.h5", jobs=1, **options)
    resumed = search_topology(planted, FITNESS[:3], tmp_path / "model.h5", jobs=1, **options)
    assert len(calls) - n_designs <= 10
    assert [own[:4] for own in resumed.evolution.generations] == [
        own[:4] for own in unbroken.evolution.generations
    ]
    stored, expected = (
        m.hmms.emissions.streams[0]
        for m in (artic.read_model(tmp_path / "model.h5"), unbroken.model)
    )
    np.testing.assert_array_equal(stored.means, expected.means)
    assert [path.name for path in tmp_path.iterdir()] == ["model.h5"]


@pytest.mark.parametrize("words", [False, True])
def test_a_search_in_other_processes_gives_the_same(planted, words):
    class Elsewhere:
        def map(self, function, items, keep):
            return map(pickle.loads(pickle.dumps(function)), pickle.loads(pickle.dumps(items)))

    found = []
    for workers in (Workers(), Workers(cluster=Elsewhere())):
        bank = make_judge(planted).bank
        decoder = word_decoder(bank.base, planted.root / "lexicon.txt") if words else None
        judge = Judge(bank, planted.select(FITNESS[:2]), decoder, Workers())
        design = Design((Shape("bakis-2", 5),) * len(bank.base.phones), 1)
        found.append(judge.judge_all([design], workers))
    assert found[0] == found[1] != [WORST]


def test_progress_belongs_to_its_data(planted, tmp_path):
    first, second = make_judge(planted), make_judge(planted, subtract_mean=False)
    run_search(first, Plan(generations=0), Workers(), journal := tmp_path / "journal")
    assert read_journal(journal, make_judge(planted).digest())
    assert not read_journal(journal, second.digest())
    journal.write_text("my notes")
    with pytest.raises(InputError, match="holds something else"):
        run_search(first, Plan(), Workers(), journal)


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ({"only": IDS[:29]}, "training and fitness"),
        ({"test": IDS[39:]}, "fitness and test"),
        ({"only": TRAIN, "test": IDS[:1]}, "training and test"),
    ],
)
def test_sets_that_overlap_are_refused(planted, sets, message):
    with pytest.raises(InputError, match=message):
        search_topology(planted, FITNESS, **sets)


def test_the_command_prints_a_table_that_training_takes(planted, tmp_path, run_artic):
    (fitness := tmp_path / "fitness").write_text("\n".join(IDS[12:]))
    options = "--fitness-list", fitness, "--out", tmp_path / "model.h5", "--generations", 0
    (table := tmp_path / "table").write_text(
        run_artic("search-topology", planted.root, *options).stdout
    )
    model = artic.read_model(tmp_path / "model.h5")
    assert [shape.states for shape in read_shapes(table).values()] == model.hmms.sizes.tolist()


def test_the_experiment_compares_fixed_and_searched_models(planted, tmp_path):
    names = "a", "a", "b", "c"
    utterances = (
        replace(u, speaker=names[n % 4], severity="mild" if n % 4 == 3 else "severe")
        for n, u in enumerate(planted)
    )
    corpus = replace(planted, utterances=tuple(utterances))
    options = {
        "training": "severity",
        "methods": ["paper", "guided"],
        "generations": 1,
        "gaussians": 1,
    }
    topology_experiment(
        corpus, tmp_path, speakers=["a"], lexicon=planted.root / "lexicon.txt", **options
    )
    results = json.loads((tmp_path / "results.json").read_text())
    assert {"bakis-1 3", "bakis-2 4", "ergodic 3", "guided", "paper, at equal cost"} < {
        *results["systems"]
    }
    assert {(own["n"], own["n_trained_on"]) for own in results["systems"].values()} == {(18, 0)}
    assert all(0 <= own["p"] <= 1 for own in results["contrasts"])
    assert len(results["searches"]["a"]["paper"]["fitness"]) == 2
    assert "Convergence" in (tmp_path / "report.html").read_text()
