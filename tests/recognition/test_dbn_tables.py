import json
import shutil
from dataclasses import replace

import pytest

import artic
from artic.core.workers import Workers
from artic.experiments.frame_trials import StudyOptions, read_study
from artic.simulate.session import write_session


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair") / "corpus"
    write_session(folder, layout="mocha", n_utterances=14, speakers=2)
    with (folder / "session.toml").open("a") as file:
        file.write('\n[severity]\nfsim0 = "control"\nmsim1 = "mild"\n')
    return artic.read_corpus(folder)


def test_a_cell_of_table_5_equals_training_and_decoding_by_hand(pair, run_artic, tmp_path):
    ids = [name for name in pair.by_id if name.startswith("fsim0")]
    for name, chosen in (("train", ids[:11]), ("test", ids[11:])):
        (tmp_path / name).write_text("\n".join(chosen))
    lists = ["--list", tmp_path / "train", "--test-list", tmp_path / "test"]
    sizes = ["--components", 4, "--codes", 2]
    run_artic("experiment", "codebooks", pair.root, *lists, *sizes, "--out", tmp_path / "out")
    (row,) = json.loads((tmp_path / "out/results.json").read_text())["table"].values()
    assert list(row) == ["HMM", "DBN-A, shuffled codes", "DBN-A", "DBN-A2", "DBN-A3"]
    options = {"recipe": "paper", "gaussians": 2, "components": 4, "loop_passes": 0}
    model = artic.train(pair, "dbn-a2", only=ids[:11], **options)
    expected = artic.score(pair, artic.decode(model, pair, only=ids[11:], loop="uniform"))
    assert row["DBN-A2"]["frame_accuracy"] == expected.frame_accuracy
    page = (tmp_path / "out/report.html").read_text()
    assert all(text in page for text in ("simulated", "57.6", "seen in training: 0 of 3"))


def test_a_speaker_without_articulation_is_retrained_but_has_no_dbn_of_their_own(pair, tmp_path):
    bare = shutil.copytree(pair.root, tmp_path / "bare", ignore=shutil.ignore_patterns("msim*.ema"))
    results = artic.compare_retraining(bare, test_share=0.2).results
    assert {row: len(cells) for row, cells in results["table"].items()} == {
        "mild (no articulation), dependent": 1,
        "mild (no articulation), retrained": 5,
        "control, dependent": 5,
    }
    assert results["table"]["mild (no articulation), retrained"]["DBN-A"]["frame_accuracy"] > 0.55


def test_a_cell_of_table_7_equals_training_and_decoding_by_hand(pair):
    ids = [name for name in pair.by_id if name.startswith("msim1")]
    table = artic.compare_phone_loops(pair, only=ids[:8], test=ids[8:10]).results["table"]
    model = artic.train(pair, only=ids[:8], recipe="paper")
    expected = artic.score(pair, artic.decode(model, pair, only=ids[8:10]))
    assert list(table) == ["mild, unigram", "mild, bigram"]
    assert table["mild, bigram"]["HMM"]["frame_accuracy"] == expected.frame_accuracy


def test_lists_that_overlap_are_refused(pair):
    ids = list(pair.by_id)
    with pytest.raises(artic.InputError, match="share takes"):
        artic.compare_codebooks(pair, only=ids[:8], test=ids[7:9])


def test_test_audio_does_not_shape_the_alignment_of_the_training_data(pair):
    bare = replace(pair, utterances=tuple(replace(u, labels=None) for u in pair))
    ids, lexicon = list(pair.by_id), pair.root / "lexicon.txt"

    def training_labels(test):
        options = StudyOptions(ids[:9], test, lexicon=lexicon)
        study = read_study(bare, options.recipe_for("DBN-A", "uniform"), options, Workers())
        assert study.facts["test_utterances_aligned_here"] == len(test)
        return [example.phones for example in study.subjects[0].data.examples]

    assert training_labels(ids[9:11]) == training_labels(ids[11:14])
