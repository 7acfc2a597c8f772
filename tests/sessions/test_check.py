import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from planting import found_by_kind, plant_in_corpus, write_ag501

import artic
from artic import sessions
from artic.core.audio import Audio
from artic.ema_io.audio import write_audio
from artic.ema_io.session import find_session
from artic.sessions.flags import MEANINGS
from artic.sessions.sound import flag_sound


def shift(path, sensor, by):
    recording = artic.read_recording(path)
    positions = recording.positions.copy()
    positions[:, recording.sensors.index(sensor)] += by(recording)
    write_ag501(path, replace(recording, positions=positions))


def along(sensor, mm):
    """A shift that turns with the head."""
    return lambda sweep: mm * sweep.orientations[:, sweep.sensors.index(sensor)]


def test_a_healthy_sitting_has_no_flags(raw):
    result = sessions.check_corpus(raw)
    assert result.flags == [] and result.flagged == 0
    assert "nose, left_ear, right_ear" in result.notes["anna"][0]


def test_planted_faults_are_flagged(raw, copy):
    speech = artic.read_corpus(raw, only=[f"anna/s{n}" for n in range(1, 13)])
    planted = plant_in_corpus(speech, copy)
    result = sessions.check_corpus(copy, jobs=2)
    assert min(found_by_kind(planted, result.flags).values()) == 1
    assert result.flags == sessions.check_corpus(copy, jobs=1).flags
    assert set(result.counts) <= set(MEANINGS)


def test_faults_planted_in_real_sweeps_are_flagged(real_data, tmp_path):
    planted = plant_in_corpus(artic.read_corpus(real_data("mandarin_ema")), tmp_path)
    result = sessions.check_corpus(tmp_path)
    assert min(found_by_kind(planted, result.flags).values()) >= 0.95
    assert result.flagged < 0.03


def test_faults_of_files_sensors_and_audio(copy, run_artic):
    anna = copy / "anna"
    (anna / "s1.wav").unlink()
    (anna / "s2.pos").write_bytes((anna / "s2.pos").read_bytes()[:-9])
    changes = {
        "s3": lambda x: np.clip(x * 30, -1, 1),
        "s4": lambda x: x[:-2400],
        "s5": np.zeros_like,
    }
    for name, change in changes.items():
        audio = artic.read_audio(anna / f"{name}.wav")
        write_audio(anna / f"{name}.wav", replace(audio, samples=change(audio.samples)))
    shift(anna / "s6.pos", "jaw", lambda sweep: np.nan)
    shift(anna / "s7.pos", "nose", lambda s: 0.025 * (s.positions[:, 9] - s.positions[:, 10]))
    shutil.copy(anna / "s8.wav", anna / "=1+<b>.wav")
    run_artic("check", copy, "--out", copy / "check")
    with (copy / "check/flags.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["id", "sensor", "start", "end", "reason"]
    assert {(row["id"][5:], row["sensor"], row["reason"]) for row in rows} == {
        ("s1", "audio", "missing_audio"),
        ("s2", "", "unreadable"),
        ("s3", "audio", "clipped_audio"),
        ("s4", "audio", "length_mismatch"),
        ("s5", "audio", "silent_audio"),
        ("s6", "jaw", "dead"),
        ("s7", "nose", "loose_reference"),
        ("=1+<b>", "", "missing_sweep"),
    }
    page = (copy / "check/report.html").read_text()
    assert "<b>" not in page and "data:image/png" in page and "truncated" in page


def test_regluing_is_found_at_its_sweep_and_can_be_removed(copy, tmp_path):
    for n in range(8, 13):
        shift(copy / f"anna/s{n}.pos", "upper_lip", along("nose", 3))
    assert [(f.id, f.sensor, f.reason) for f in sessions.check_corpus(copy).flags] == [
        ("anna/s8", "upper_lip", "shift")
    ]
    for remove, step in ((False, 3), (True, 0)):
        cleaned = sessions.clean_corpus(copy, tmp_path / "out", remove_drift=remove).corpus
        a, b = (cleaned[f"anna/s{n}"].read_recording().positions[:, 3].mean(0) for n in (2, 10))
        assert np.linalg.norm(a - b) == pytest.approx(step, abs=0.3)


def test_clipping_is_found_after_the_gain_was_lowered_but_a_loud_tone_is_not_clipped():
    tone = np.sin(np.arange(16000) / 7.3) * np.hanning(16000)
    assert flag_sound("a", Audio(0.99 * tone, 16000)) == []
    [flag] = flag_sound("a", Audio(np.clip(tone, -0.5, 0.5), 16000))
    assert (flag.start, flag.end) == pytest.approx((0.25, 0.75), abs=0.02)


def test_a_users_files_are_not_replaced(raw, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(artic.InputError, match=r"report\.html"):
        sessions.check_corpus(raw, tmp_path)
    with pytest.raises(artic.InputError):
        sessions.clean_corpus(raw, tmp_path)
    with pytest.raises(artic.InputError):
        sessions.clean_corpus(raw, raw)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_starter_file_works_once_its_guesses_are_accepted(copy, run_artic):
    (copy / "session.toml").unlink()
    run_artic("init", copy)
    text = (copy / "session.toml").read_text()
    assert artic.read_recording(copy / "anna/s1.pos").sensors[3] == "ch4"
    assert "exists" in run_artic("init", copy, status=1).stderr
    sure = [
        line[2:] if "a guess" in line or "known from" in line else line for line in text.split("\n")
    ]
    (copy / "session.toml").write_text("\n".join(sure))
    assert artic.read_recording(copy / "anna/s1.pos").references == ("ch10", "ch11", "ch12")


def test_a_starter_file_does_not_hide_the_one_above(copy):
    with (copy / "session.toml").open("a") as file:
        file.write('[ema]\nunit = "cm"\n[corpus]\nsimulated = true\n')
    before = find_session(copy / "anna")
    path = sessions.write_starter(copy / "anna", jobs=1)
    assert find_session(copy / "anna") == replace(before, path=path)
