"""What one command writes must mean the same to the next."""

import shutil

import numpy as np
import pytest
from planting import write_ag501

import artic
from artic import sessions
from artic.ema_io.palate import find_palate, read_outline
from artic.ema_io.session import find_session
from artic.kinematics.history import cutoffs_applied

ONE = "anna/s1"


def append(path, text):
    path.write_text(path.read_text() + text)


def cleaned(corpus, out):
    return sessions.clean_corpus(corpus, out, only=[ONE], jobs=1).corpus[ONE].read_recording()


@pytest.mark.parametrize("to", ["h5", "csv"])
def test_a_converted_corpus_is_cleaned_like_its_source(copy, tmp_path, to):
    append(copy / "session.toml", "[filters]\nspeech = 12\n1 = 40\n")
    assert not artic.convert(copy, tmp_path / "new", to=to, jobs=1).skipped
    direct, later = cleaned(copy, tmp_path / "a"), cleaned(tmp_path / "new", tmp_path / "b")
    assert cutoffs_applied(later) == cutoffs_applied(direct)
    tolerance = 1e-4 if to == "h5" else 0.3  # CSV has no orientations for the head's fit.
    np.testing.assert_allclose(later.positions, direct.positions, atol=tolerance)
    a, b = (read_outline(tmp_path / name / "anna/palate.csv") for name in "ab")
    assert np.abs(a[:, 1].max() - b[:, 1].max()) < tolerance


def test_a_plate_that_is_not_listed_comes_along(raw, truth, tmp_path):
    artic.convert(raw, tmp_path / "new", only=[ONE], jobs=1)
    assert list(artic.read_corpus(tmp_path / "new").by_id) == [ONE]
    errors = cleaned(tmp_path / "new", tmp_path / "out").positions[:, :12]
    assert np.abs(errors - truth[ONE].recording.positions).mean() < 0.2


def test_each_speaker_keeps_their_own_facts(copy, tmp_path):
    shutil.copytree(copy / "anna", copy / "bert")
    (copy / "bert/session.toml").write_text("[filters]\nspeech = 9\n")
    artic.convert(copy, new := tmp_path / "new", to="csv", only=[ONE, "bert/s1"], jobs=1)
    anna, bert = find_session(new / "anna"), find_session(new / "bert")
    assert (anna.bite_plate.front, anna.filters) == ("plate_front", {})
    assert (bert.bite_plate, bert.filters) == (None, {"speech": 9})
    assert anna.groups == {"ANNA": "control"}


def test_a_plate_without_its_sensors_is_reported(raw, tmp_path):
    done = artic.convert(raw, tmp_path / "new", only=[ONE], sensors=["1", "nose"], jobs=1)
    assert [skip.detail.split()[0] for skip in done.skipped] == ["[bite_plate]", "[palate]"]


@pytest.mark.parametrize("to", ["csv", "mat", "est", "ssff"])
def test_a_cleaned_corpus_is_not_filtered_again_after_converting(raw, tmp_path, to):
    once = cleaned(raw, tmp_path / "clean")
    artic.convert(tmp_path / "clean", tmp_path / "new", to=to, jobs=1)
    twice = cleaned(tmp_path / "new", tmp_path / "again")
    np.testing.assert_allclose(twice.positions, once.positions, atol=1e-4)
    assert find_palate(tmp_path / "again/anna")


@pytest.mark.parametrize("suffix", ["csv", "mat", "est", "ssff"])
def test_a_single_converted_sweep_keeps_its_history(raw, tmp_path, suffix, caplog):
    once = cleaned(raw, tmp_path / "clean")
    artic.convert(tmp_path / f"clean/{ONE}.h5", path := tmp_path / f"new/{ONE}.{suffix}")
    twice = cleaned(tmp_path / "new", tmp_path / "again")
    np.testing.assert_allclose(twice.positions, once.positions, atol=1e-4)
    assert (twice.history[:-1], twice.references) == (once.history, once.references)
    artic.convert(raw / f"{ONE}.pos", other := tmp_path / f"other.{suffix}")
    shutil.copy(other, path)
    assert not cutoffs_applied(artic.read_recording(path)) and "has changed" in caplog.text


def test_a_devices_own_axes_stay_so_in_a_corpus_of_csv(truth, tmp_path):
    write_ag501(tmp_path / "raw/1.pos", truth[ONE].recording)
    (tmp_path / "raw/session.toml").write_text('[ema]\naxes = ["x", "y", "z"]\n')
    artic.convert(tmp_path / "raw", tmp_path / "new", to="csv", jobs=1)
    assert not artic.read_recording(tmp_path / "new/1.csv").anatomical


def test_earlier_filters_follow_the_chosen_sensors(copy, tmp_path):
    append(copy / "session.toml", "[filters]\n1 = 40\n2 = 0\n")
    cleaned(copy, tmp_path / "clean")
    artic.convert(tmp_path / f"clean/{ONE}.h5", tmp_path / "few.h5", sensors=["3", "2", "1"])
    assert cutoffs_applied(artic.read_recording(tmp_path / "few.h5")) == {0: 25, 2: 40}


def test_plate_and_trace_are_no_speech_after_cleaning(copy, tmp_path):
    for path in copy.rglob("*.lab"):
        path.unlink()
    sessions.clean_corpus(copy, tmp_path / "clean", jobs=1)
    before, after = (sessions.summarise_corpus(c, jobs=1) for c in (copy, tmp_path / "clean"))
    assert after.movement.seconds.tolist() == before.movement.seconds.tolist()
    assert "missing_audio" not in sessions.check_corpus(tmp_path / "clean", jobs=1).counts


def test_cleaning_again_spares_what_was_edited(raw, tmp_path):
    cleaned(raw, out := tmp_path / "clean")
    append(out / "session.toml", "# mine\n[filters]\nspeech = 9\n")
    append(out / "anna/palate.csv", "-70,0\n")
    mine = {name: (out / name).read_text() for name in ("session.toml", "anna/palate.csv")}
    cleaned(raw, out)
    assert mine == {name: (out / name).read_text() for name in mine}
    append(out / "flags.csv", f"{ONE},,0.1,0.2,cough\n")
    with pytest.raises(artic.InputError, match=r"edited since: flags\.csv"):
        cleaned(raw, out)


def test_signals_do_not_replace_a_converted_corpus(raw, tmp_path):
    artic.convert(raw, tmp_path / "new", to="csv", only=[ONE], jobs=1)
    with pytest.raises(artic.InputError, match="holds a corpus"):
        sessions.derive_corpus(raw, tmp_path / "new", "lip_aperture", jobs=1)


def test_pictures_find_the_trace_that_cleaning_finds(copy):
    path = copy / "session.toml"
    path.write_text(path.read_text().replace("trace.pos", "trace"))
    assert find_palate(copy / f"{ONE}.pos") == copy / "anna/trace.pos"
