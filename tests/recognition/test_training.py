import pickle
import shutil

import numpy as np
import pytest
import soundfile

import artic
from artic.core.skips import count_skips
from artic.features.front_end import FrontEnd
from artic.models.examples import Example, read_examples
from artic.models.retraining import retrain
from artic.models.stacking import stack_frames, take_rows
from artic.simulate.session import write_session
from artic.simulate.speakers import make_speakers


@pytest.fixture
def copy(simulated, tmp_path):
    ignored = shutil.ignore_patterns("001[3-9].*", "00[2-9]?.*")
    return shutil.copytree(simulated.root, tmp_path / "copy", ignore=ignored)


def accuracy(model, corpus, only=None):
    return artic.score(corpus, artic.decode(model, corpus, only=only)).frame_accuracy


def is_finite(model):
    return all(np.isfinite(s.natural_parameters()).all() for s in model.hmms.emissions.streams)


@pytest.mark.parametrize("kind", ["hmm", "dbn-a", "dbn-a2", "dbn-a3"])
def test_decoding_needs_nothing_but_audio(trained, simulated, simulated_lists, tmp_path, kind):
    ignored = shutil.ignore_patterns("*.pos", "*.lab", "*.txt", "*.toml")
    bare = shutil.copytree(simulated.root, tmp_path / "bare", ignore=ignored)
    full, alone = (
        artic.decode(trained(kind), c, only=simulated_lists[1]) for c in (simulated, bare)
    )
    assert full.hypotheses == alone.hypotheses
    result = artic.score(simulated, alone)
    assert 0.7 < result.frame_accuracy < 0.95
    assert result.totals()["n_trained_on"] == 0


def test_the_model_does_not_depend_on_the_threads(simulated):
    one, three = (artic.train(simulated, "dbn-a", gaussians=4, jobs=jobs) for jobs in (1, 3))
    means = [model.hmms.emissions.streams[0].means for model in (one, three)]
    np.testing.assert_array_equal(*means)


def test_bad_files_are_counted_and_the_rest_is_used(copy, caplog):
    speaker = copy / "fsim0"
    (speaker / "0001.wav").write_bytes(b"")
    (speaker / "0002.wav").write_bytes((speaker / "0002.wav").read_bytes()[:3000])
    (speaker / "0003.pos").write_bytes((speaker / "0003.pos").read_bytes()[: 336 * 100])
    (speaker / "0004.pos").write_bytes(b"")
    (speaker / "0005.lab").write_text("no labels here\n")
    model = artic.train(copy, "dbn-a", gaussians=4)
    skipped = count_skips(model.record.skipped)
    assert skipped["utterances that cannot be used"] == 3
    assert skipped["articulation that cannot be used (the audio is kept)"] == 2
    assert all(f"000{n}" in caplog.text for n in range(1, 6))
    assert len(model.record.utterances) == 9
    assert is_finite(model)


def test_audio_may_outlast_its_sweep_as_in_mocha(copy):
    for path in copy.glob("*/*.pos"):
        path.write_bytes(path.read_bytes()[: -336 * 160])
    skipped = count_skips(artic.train(copy, "dbn-a", gaussians=2).record.skipped)
    assert list(skipped) == ["frames of missing articulation"]
    assert skipped["frames of missing articulation"] == pytest.approx(12 * 80, abs=24)


def test_a_dead_sensor_is_named_and_left_out(copy):
    for path in copy.glob("*/*.pos"):
        sweep = np.fromfile(path, "<f4").reshape(-1, 12, 7)
        sweep[:, 0] = np.nan
        sweep.tofile(path)
    model, dead = artic.train(copy, "dbn-a", gaussians=2), artic.read_recording(path).sensors[0]
    assert dead not in model.articulation.codebook.sensors
    assert any(dead in skip.detail for skip in model.record.skipped)
    assert is_finite(model)


def test_a_short_segment_is_widened_or_skipped_and_counted(copy):
    path = copy / "fsim0/0001.lab"
    first, *rest = path.read_text().splitlines()
    path.write_text(
        "\n".join(["0 0.1 sil", "0.1 0.11 click", f"0.11 {first.split(' ', 1)[1]}", *rest])
    )
    widened, published = (
        artic.train(copy, gaussians=2),
        artic.train(copy, recipe="paper", gaussians=2),
    )
    assert "click" in widened.phones
    assert any("Widened" in note for note in widened.record.notes)
    assert "click" not in published.phones
    assert ("segments shorter than their phone's model", "click") in [
        (skip.reason, skip.detail) for skip in published.record.skipped
    ]


def test_silent_audio_is_refused_and_a_click_in_it_gives_a_finite_model(copy):
    for path in copy.glob("*/*.wav"):
        soundfile.write(path, 0 * soundfile.read(path)[0], 16_000)
    with pytest.raises(artic.InputError, match="holds no sound"):
        artic.train(copy, gaussians=2)
    for path in copy.glob("*/*.wav"):
        soundfile.write(path, np.append(0.5, soundfile.read(path)[0][1:]), 16_000)
    assert is_finite(artic.train(copy, gaussians=2))


def test_telephone_audio_trains_and_a_wide_band_model_refuses_it(copy, trained):
    for path in copy.glob("*/*.wav"):
        soundfile.write(path, soundfile.read(path)[0][::2], 8000)
    assert accuracy(artic.train(copy, gaussians=2), copy) > 0.7
    with pytest.raises(artic.InputError, match="8000 Hz"):
        artic.decode(trained("hmm"), copy)


@pytest.mark.parametrize(
    ("removed", "kind", "message"),
    [(["pos"], "dbn-a", "no utterance has any"), (["lab", "txt"], "hmm", "no phone labels")],
)
def test_a_corpus_that_lacks_what_training_needs_says_so(copy, removed, kind, message):
    for path in (path for suffix in removed for path in copy.glob(f"*/*.{suffix}")):
        path.unlink()
    with pytest.raises(artic.InputError, match=message):
        artic.train(copy, kind)


def test_a_dbn_aligns_an_unlabelled_corpus_by_itself(simulated, simulated_lists, tmp_path):
    bare = shutil.copytree(
        simulated.root, tmp_path / "bare", ignore=shutil.ignore_patterns("*.lab")
    )
    model = artic.train(
        bare, "dbn-a", only=simulated_lists[0], lexicon=bare / "lexicon.txt", gaussians=4
    )
    assert "Aligned" in model.record.notes[0]
    assert accuracy(model, simulated, simulated_lists[1]) > 0.55


def test_passes_through_the_loop_change_only_the_last_states(trained):
    before, after = trained("hmm"), trained("hmm", loop_passes=2)
    old, new = (np.array([t.probabilities for t in m.hmms.topologies]) for m in (before, after))
    np.testing.assert_array_equal(old[:, [0, 1, 3]], new[:, [0, 1, 3]])
    assert np.abs(old - new).max() > 0.005
    np.testing.assert_allclose(new.sum(axis=2), 1)
    assert after.record.log_likelihoods[-1] >= after.record.log_likelihoods[-2]


@pytest.fixture(scope="module")
def newcomer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("newcomer") / "corpus"
    return write_session(folder, n_utterances=24, speakers=make_speakers(2)[1:], seed=1)


@pytest.mark.parametrize("kind", ["hmm", "dbn-a3"])
def test_retraining_on_audio_alone_helps_a_new_speaker(trained, newcomer, kind):
    from artic.core.workers import Workers

    model, ids = trained(kind), list(newcomer.by_id)
    examples, _ = read_examples(newcomer.select(ids[:18]), model.front_end, Workers())
    retrained = retrain(model, examples, Workers())
    assert accuracy(retrained, newcomer, ids[18:]) > accuracy(model, newcomer, ids[18:]) + 0.05


def test_speakers_are_pooled(tmp_path):
    corpus = write_session(tmp_path / "two", n_utterances=15, speakers=2, layout="mocha")
    model = artic.train(corpus, "dbn-a", gaussians=4)
    normaliser = model.articulation.codebook.normaliser
    assert normaliser.speakers == ("fsim0", "msim1")
    assert np.median(normaliser.spreads[1] / normaliser.spreads[0]) == pytest.approx(
        175 / 155, abs=0.1
    )
    assert accuracy(model, corpus) > 0.7


@pytest.mark.parametrize("kind", ["hmm", "dbn-a3", "sat"])
def test_the_economies_of_a_large_corpus_keep_the_accuracy(
    trained, simulated, simulated_lists, monkeypatch, kind
):
    (train, test), expected = simulated_lists, trained(kind)
    monkeypatch.setattr("artic.models.examples._LARGE_BYTES", 0)
    monkeypatch.setattr("artic.models.dbn.codes._EXAMPLES_AT_ONCE", 7)
    model = artic.train(simulated, kind, only=train, gaussians=4)
    assert accuracy(model, simulated, test) == pytest.approx(
        accuracy(expected, simulated, test), abs=0.01
    )


def test_packed_frames_lie_within_half_a_level_of_the_true_ones():
    rng, front_end = np.random.default_rng(0), FrontEnd()
    statics = [(rng.normal(size=(n, 3)) * n).astype(np.float16) for n in (1, 300, 2, 11_000, 40)]
    packed = stack_frames([Example(None, static, 1.0) for static in statics], front_end)
    exact = [front_end.transform(static) for static in statics]
    levels = np.vstack([np.ones_like(own) * np.ptp(own, axis=0) / 255 for own in exact])
    assert (np.abs(packed[:] - np.vstack(exact)) <= 0.501 * levels + 1e-6).all()
    rows = rng.permutation(len(packed))[:500]
    np.testing.assert_array_equal(packed[rows], packed[:][rows])
    sent = pickle.dumps(take_rows(packed, rows))
    np.testing.assert_array_equal(pickle.loads(sent), packed[rows])
    assert len(sent) < 1.1 * packed[rows].nbytes
