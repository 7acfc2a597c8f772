import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import artic
from artic.core.corpus import Source
from artic.core.errors import InputError
from artic.experiments.inversion import inversion_experiment
from artic.models.inversion.inverting import invert
from artic.models.inversion.network import Network
from artic.models.inversion.training import train_inversion
from artic.models.inversion.trajectories import likeliest_path
from artic.models.storage import write_model

TRAIN = [f"{s}/{n:04d}" for s in ("fsim0", "msim1") for n in range(1, 21) if n % 10]
TEST = [f"{s}/{n:04d}" for s in ("fsim0", "msim1") for n in (10, 20)]


@pytest.fixture(scope="module")
def model(two_speakers):
    return train_inversion(two_speakers, only=TRAIN)


def errors_of(corpus, result):
    """Return the errors, the truth less each utterance's mean, and the stated deviations."""
    rows = []
    for name, estimate in result.estimates.items():
        own = estimate.recording
        measured = corpus[name].read_recording().select(own.sensors)
        columns = measured.midsagittal().reshape(measured.n_samples, -1).T
        truth = np.column_stack([np.interp(own.times, measured.times, c) for c in columns])
        found, deviations = (v.reshape(truth.shape) for v in (own.positions, estimate.deviations))
        rows.append([found - truth, truth - truth.mean(axis=0), deviations])
    return np.concatenate(rows, axis=1)


@given(st.integers(1, 12), st.floats(0, 200))
def test_the_path_solves_its_least_squares_problem(n_frames, stiffness):
    positions, changes = np.random.default_rng(n_frames).normal(size=(2, n_frames))
    system = np.vstack([np.eye(n_frames), stiffness**0.5 * np.diff(np.eye(n_frames), axis=0)])
    wanted = np.append(positions, stiffness**0.5 * (changes[1:] + changes[:-1]) / 2)
    path = likeliest_path(np.column_stack([positions, changes]), np.array([stiffness]))
    np.testing.assert_allclose(path[:, 0], np.linalg.lstsq(system, wanted)[0], atol=1e-8)


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    network = Network(tuple(rng.normal(size=shape) for shape in [(4, 5), (6, 4), (5, 2)]))
    inputs, targets = rng.normal(size=(9, 3)), rng.normal(size=(9, 2))

    def loss():
        gaps = np.abs(network.activations(inputs)[-1] - targets)
        return np.where(gaps < 1, gaps**2 / 2, gaps - 0.5).sum() / len(inputs)

    for layer, gradient in zip(network.layers, network.gradients(inputs, targets), strict=True):
        for index in np.ndindex(layer.shape):
            before = loss()
            layer[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[index], abs=1e-4)


def test_an_unseen_sentence_is_estimated_with_honest_deviations(two_speakers, model):
    errors, movement, deviations = errors_of(two_speakers, invert(model, two_speakers, only=TEST))
    assert errors.std() < 0.6 * movement.std()
    assert 0.85 < np.mean(np.abs(errors) < 2 * deviations) < 0.999
    assert model.validation["best"][0] < 0.9 * model.validation["ridge"][0]


def test_the_command_needs_only_audio_and_writes_a_corpus(two_speakers, model, tmp_path, run_artic):
    (sounds := tmp_path / "sounds/msim1").mkdir(parents=True)
    for suffix in ("wav", "lab"):
        shutil.copy(two_speakers.root / f"msim1/0010.{suffix}", sounds)
    write_model(tmp_path / "model.h5", model)
    run_artic("invert", tmp_path / "model.h5", sounds.parent, "--out", tmp_path / "out")
    expected = invert(model, two_speakers, only=["msim1/0010"])["msim1/0010"]
    table = pd.read_csv(path := tmp_path / "out/msim1/0010.csv")
    tip = expected.recording.sensors.index("tongue_tip")
    np.testing.assert_allclose(table["time"][:2], [0.005, 0.015])
    np.testing.assert_allclose(table["tongue_tip_z_sd"], expected.deviations[:, tip, 1], atol=1e-3)
    for own in (
        artic.read_recording(path),
        artic.read_corpus(tmp_path / "out")["msim1/0010"].read_recording(),
    ):
        np.testing.assert_allclose(own.positions, expected.recording.positions, atol=1e-3)

    path.write_text("my own notes")
    with pytest.raises(InputError, match="edited"):
        invert(model, sounds.parent, tmp_path / "out")
    with pytest.raises(InputError, match="corpus"):
        invert(model, sounds.parent, sounds.parent)


def test_a_stranger_is_pointed_out(two_speakers, model, caplog):
    stranger = replace(two_speakers, utterances=(replace(two_speakers[TEST[0]], speaker="new"),))
    assert np.isfinite(invert(model, stranger)[TEST[0]].recording.positions).all()
    assert "not trained on new" in caplog.text


def test_gaps_are_counted_and_threads_change_nothing(two_speakers):
    utterance = two_speakers[TRAIN[0]]
    recording = utterance.read_recording()
    positions = recording.positions.copy()
    positions[100:140, recording.sensors.index("tongue_tip")] = np.nan
    source = Source(utterance.articulation.path, lambda _: replace(recording, positions=positions))
    corpus = replace(
        two_speakers,
        utterances=(replace(utterance, articulation=source), *two_speakers.utterances[1:4]),
    )
    one, two = (train_inversion(corpus, method="mixture", jobs=jobs) for jobs in (1, 2))
    assert one.validation == two.validation
    assert 20 <= one.describe()["skipped"]["frames of missing articulation"] <= 24


def test_what_cannot_work_is_refused(two_speakers):
    with pytest.raises(InputError, match="needs 500"):
        train_inversion(two_speakers, only=TRAIN[:1])
    with pytest.raises(InputError, match="option of inversion"):
        train_inversion(two_speakers, states=3)
    with pytest.raises(InputError, match="knows no articulation"):
        invert(artic.train(two_speakers, only=TRAIN[:3], gaussians=1), two_speakers)
    with pytest.raises(InputError, match="share takes"):
        inversion_experiment(two_speakers, only=TRAIN, test=TRAIN[:2])


@pytest.mark.parametrize(
    ("kind", "arc"), [("dbn-a", False), ("dbn-a", True), ("dbn-a2", False), ("dbn-a3", False)]
)
def test_a_dbn_expects_the_movement(two_speakers, kind, arc):
    dbn = artic.train(two_speakers, kind, only=TRAIN, gaussians=3, arc=arc)
    errors, movement, deviations = errors_of(two_speakers, invert(dbn, two_speakers, only=TEST))
    assert np.sqrt(np.mean(errors**2)) < 0.8 * movement.std()
    assert np.isnan(deviations).all()


def test_the_experiment_holds_out_prompts(two_speakers, tmp_path):
    only = [name for name in two_speakers.by_id if name.startswith("fsim0")]
    own = inversion_experiment(two_speakers, tmp_path, only=only, method="mixture").results[
        "speakers"
    ]["fsim0"]
    low, high = own["rmse_interval"]
    assert low < own["rmse"] < high < own["methods"]["mean"]["rmse"]
    assert (own["n_utterances"], own["n_prompts_seen"]) == (4, 0)


def test_real_movement_is_estimated_better_than_by_ridge(real_data):
    folder = real_data("mandarin_ema")
    held_out = train_inversion(folder, only=folder / "lists/DPM.texts.train").validation
    assert held_out["best"][0] < 0.9 * held_out["ridge"][0]
    assert held_out["best"][1] > held_out["ridge"][1] + 0.1


def test_a_second_microphone_does_not_narrow_the_interval(two_microphones):
    def interval(test):
        outcome = inversion_experiment(two_microphones, only=TRAIN[:8], test=test, method="ridge")
        return outcome.results["speakers"]["fsim0"]["rmse_interval"]

    test = TRAIN[8:16]
    assert interval([*test, *(f"{name}b" for name in test)]) == pytest.approx(interval(test))


def test_a_very_large_corpus_is_sampled_and_still_learned(simulated, monkeypatch):
    whole = artic.train(simulated, "inversion", method="ridge")
    monkeypatch.setattr("artic.models.inversion.training.MAX_HOURS", whole.record.seconds / 4800)
    for module in ("training", "member"):
        monkeypatch.setattr(f"artic.models.inversion.{module}.AMPLE_FRAMES", 6000)
    sampled = artic.train(simulated, "inversion", method="ridge")
    n_left = sum(skip.count for skip in sampled.record.skipped if "beyond" in skip.reason)
    assert n_left == len(simulated) - len(sampled.record.utterances) == pytest.approx(12, abs=1)
    assert sampled.validation["ridge"] == pytest.approx(whole.validation["ridge"], rel=0.1)
