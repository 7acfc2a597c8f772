import json
import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from planting import berkeley, bite_plate_error, move_head, write_ag501

import artic
from artic import sessions
from artic.ema_io.palate import read_outline
from artic.kinematics.palate import constriction
from artic.simulate.session import write_session


def apart(a, b):
    return np.linalg.norm(a.positions[:, :12] - b.positions[:, :12], axis=2)


def append(corpus, text):
    (corpus / "session.toml").write_text((corpus / "session.toml").read_text() + text)


def test_the_speakers_own_frame_is_recovered(raw, truth, tmp_path, run_artic):
    before = {path: path.read_bytes() for path in raw.rglob("*.*")}
    assert "anna nose" in run_artic("clean", raw, "--out", tmp_path).stdout
    assert before == {path: path.read_bytes() for path in raw.rglob("*.*")}
    cleaned = artic.read_corpus(tmp_path)
    for name, said in truth.items():
        recording = cleaned[name].read_recording()
        assert np.quantile(apart(recording, said.recording), 0.99) < 0.2
        np.testing.assert_allclose(
            recording.orientations[:, :12], said.recording.orientations, atol=0.05
        )
        assert cleaned[name].read_phones() == artic.read_phones(raw / f"{name}.lab")
        assert cleaned[name].read_audio().duration == said.audio.duration
        assert cleaned[name].read_text() == said.text
    steps = ["masked", "head-corrected", "moved", "low-passed", "low-passed", "cleaned"]
    assert [step.split()[0] for step in recording.history[-6:]] == steps
    degree, _ = constriction(said.palate[3:-3], read_outline(tmp_path / "anna/palate.csv"))
    assert np.abs(degree).max() < 0.4


def test_short_faults_are_filled_and_long_ones_are_missing(copy, truth, tmp_path):
    sweep = artic.read_recording(copy / "anna/s3.pos")
    positions = sweep.positions.copy()
    positions[100, 0] += 6
    positions[150:190, 1] = positions[150, 1]
    positions[220] = np.nan
    write_ag501(copy / "anna/s3.pos", replace(sweep, positions=positions))

    def clean(**options):
        result = sessions.clean_corpus(copy, tmp_path / "out", only=["anna/s3"], **options)
        return result.corpus["anna/s3"].read_recording()

    cleaned = clean()
    assert cleaned.missing[150:190, 1].all() and cleaned.missing[:, :12].sum() <= 42
    assert cleaned.filled[100, 0] and cleaned.filled[220, :12].all() and cleaned.filled.sum() < 16
    assert np.nanmax(apart(cleaned, truth["anna/s3"].recording)) < 0.4
    assert clean(max_gap=0).missing[[100, 220], 0].all()
    assert not clean(mask=False).missing[:, :12].any()


@pytest.mark.parametrize("options", [{}, {"cutoff": 0, "max_gap": 0, "mask": False}, {"rate": 100}])
def test_cleaning_twice_changes_nothing(raw, tmp_path, options):
    once = sessions.clean_corpus(raw, tmp_path / "a", **options).corpus
    twice = sessions.clean_corpus(once, tmp_path / "b").corpus
    a, b = (corpus["anna/s5"].read_recording() for corpus in (once, twice))
    np.testing.assert_array_equal(a.positions, b.positions)
    assert a.history == b.history and a.rate == options.get("rate", 250)
    assert (tmp_path / "b/anna/palate.csv").read_text() == (
        tmp_path / "a/anna/palate.csv"
    ).read_text()


def test_a_list_does_not_change_a_sweeps_result(copy, tmp_path):
    (copy / "session.toml").unlink()
    sessions.clean_corpus(copy, tmp_path / "a")
    assert sessions.clean_corpus(copy, tmp_path / "b", only=["anna/s4"]).n_sweeps == 1
    a, b = (artic.read_recording(tmp_path / name / "anna/s4.h5") for name in "ab")
    np.testing.assert_array_equal(a.positions, b.positions)


def test_a_speakers_folders_share_one_frame(truth, tmp_path):
    sweep = truth["anna/s1"].recording
    for day, lean in (("monday", 0), ("tuesday", 20)):
        for n in range(2):
            moved = move_head(replace(sweep, positions=sweep.positions + lean), phase=n)
            write_ag501(tmp_path / f"raw/anna/{day}/{n}.pos", moved)
    first, *others = sessions.clean_corpus(tmp_path / "raw", tmp_path / "out").corpus
    assert max(apart(first.read_recording(), u.read_recording()).max() for u in others) < 0.1


def test_each_sensor_gets_its_own_filter(copy, tmp_path):
    append(copy, "[filters]\nSpeech = 12\nTongue_Tip = 40\njaw = 0\n")
    result = sessions.clean_corpus(copy, tmp_path / "out", only=["anna/s1"])
    steps = [s for s in result.corpus["anna/s1"].read_recording().history if "low-passed" in s]
    assert {step.split()[2]: step.split()[-1] for step in steps} == {
        "40": "1",
        "12": "2,3,4,5,7,8,9",
        "10": "10,11,12",
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('sweep = "plate"', 'sweep = "lost"', "names lost"),
        ('sweep = "plate"', 'sweep = "s1"', "plate_front has no data"),
        ('above = "nose"', 'above = "noze"', "'noze' in .bite_plate"),
        ("[groups]", "[filters]\ntung = 9\n[groups]", "'tung' in .filters"),
        ("[groups]", "[head]\nreference = [10]\n[groups]", "do not fix the head's pose"),
    ],
)
def test_slips_in_session_toml_are_named(copy, tmp_path, old, new, message):
    (copy / "session.toml").write_text((copy / "session.toml").read_text().replace(old, new))
    with pytest.raises(artic.InputError, match=message):
        sessions.clean_corpus(copy, tmp_path / "out")


def test_one_speakers_plate_is_not_used_for_another(copy, tmp_path):
    for name in ("plate.pos", "trace.pos"):
        shutil.move(copy / "anna" / name, copy)
    shutil.copytree(copy / "anna", copy / "bert")
    with pytest.raises(artic.InputError, match="to both anna and bert"):
        sessions.clean_corpus(copy, tmp_path / "out")


def test_a_sweep_that_the_plate_does_not_fit_is_skipped(copy, tmp_path):
    sweep = artic.read_recording(copy / "anna/s2.pos")
    write_ag501(copy / "anna/s2.pos", sweep.select(sweep.sensors[:15]))
    result = sessions.clean_corpus(copy, tmp_path / "out")
    assert result.n_sweeps == 13 and "other channels" in result.skipped[0].detail


def test_a_broken_sweep_is_counted_and_leaves_no_stale_result(copy, tmp_path):
    sessions.clean_corpus(copy, tmp_path / "out")
    (copy / "anna/s2.pos").write_bytes(b"AG50xDATA_V003\n")
    result = sessions.clean_corpus(copy, tmp_path / "out")
    assert result.n_sweeps == 13 and "s2.pos" in result.skipped[0].detail
    assert not (tmp_path / "out/anna/s2.h5").exists()


def test_midsagittal_data_stays_so(tmp_path):
    corpus = write_session(tmp_path / "raw", layout="mocha", n_utterances=3, speakers=2)
    cleaned = sessions.clean_corpus(corpus, tmp_path / "out").corpus
    assert [(u.id, u.speaker) for u in cleaned] == [(u.id, u.speaker) for u in corpus]
    before, after = (c.utterances[0].read_recording() for c in (corpus, cleaned))
    assert after.axes == ("front", "up") and np.quantile(apart(before, after), 0.99) < 0.2


def test_memory_does_not_grow_with_the_sweeps(raw, tmp_path):
    peaks = []
    for n_sweeps in (2, 25, 75):
        (folder := tmp_path / str(n_sweeps)).mkdir()
        for n in range(n_sweeps):
            shutil.copy(raw / "anna/s1.pos", folder / f"{n}.pos")
        tracemalloc.start()
        sessions.clean_corpus(folder, tmp_path / f"out{n_sweeps}", jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_marquettes_bite_plane_is_reproduced(real_data, tmp_path):
    [pair] = json.loads((real_data("formats") / "expected.json").read_text())["bite_plate_pairs"]
    assert bite_plate_error(real_data("formats"), pair, tmp_path) < 0.6


def test_berkeleys_raw_sweeps_are_corrected(real_data, tmp_path):
    result = sessions.clean_corpus(
        berkeley(real_data("formats"), tmp_path / "raw"), tmp_path / "out"
    )
    assert len(result.references) == 3
    # The distances between these references vary by 2 to 4 mm, which no rigid fit can remove.
    assert all(row["before_mm"] > 30 and row["worst_mm"] < 4 for row in result.references)
    sweep = result.corpus["human_test_without_6dref_001"].read_recording()
    assert sweep.anatomical and sweep.missing[:, 5].mean() < 0.1


def test_what_carstens_has_done_is_not_done_again(real_data, tmp_path):
    (tmp_path / "raw").mkdir()
    path = shutil.copy(real_data("formats") / "ag501/ema2wav/0023.pos", tmp_path / "raw")
    cleaned = sessions.clean_corpus(tmp_path / "raw", tmp_path / "out").corpus["0023"]
    np.testing.assert_array_equal(
        cleaned.read_recording().positions, artic.read_recording(path).positions
    )
