"""Round trips, and other programs reading what artic writes."""

import csv
import json
import shutil
import subprocess
from dataclasses import fields, replace

import numpy as np
import pytest
import soundfile
from ema_io import sample_files as files
from ema_io.sample_files import put, put_sound
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

from artic.analysis.convert import convert
from artic.core.errors import InputError
from artic.core.recording import Recording
from artic.ema_io.articulation import read_recording
from artic.ema_io.corpora.reading import read_corpus
from artic.ema_io.hdf5 import read_hdf5, write_hdf5
from artic.ema_io.labels import read_labels
from artic.ema_io.recording_tables import from_pandas, to_pandas, write_csv

SOURCES = [files.ag501, files.mocha, files.ndi_states, files.microbeam, files.ssff]
SUFFIXES = {
    "h5": ".h5",
    "csv": ".csv",
    "tidy": ".csv",
    "est": ".est",
    "ssff": ".ssff",
    "mat": ".mat",
    "fif": ".fif",
}
LAB = "0 0.05 a\n0.05 0.16 b\n"


def take(folder, name="0001"):
    sample = files.ag501(folder, 8, name=f"{name}.pos")
    put_sound(folder / f"{name}.wav", 0.16)
    put(folder / f"{name}.lab", LAB)
    put(folder / f"{name}.txt", "A bee.")
    return sample


def assert_alike(found, recording):
    np.testing.assert_allclose(found.positions, recording.positions, atol=1e-5)
    assert (found.sensors, found.axes) == (recording.sensors, recording.axes)
    assert (found.rate, found.start) == pytest.approx(
        (recording.rate, recording.start), rel=1e-5, abs=1e-6
    )


@pytest.mark.parametrize("make", SOURCES)
@pytest.mark.parametrize("to", SUFFIXES)
def test_round_trip(make, to, tmp_path):
    path = make(tmp_path).path
    for _ in range(2):  # artic's own file may be written again.
        done = convert(path, tmp_path / f"copy{SUFFIXES[to]}", to=to)
    found, recording = read_recording(done.path), read_recording(path)
    assert_alike(found, recording)
    assert found.anatomical == recording.anatomical


def test_hdf5_keeps_every_field(tmp_path):
    recording = read_recording(files.ndi_numbers(tmp_path).path)
    recording = replace(
        recording,
        filled=recording.missing,
        head_error=recording.times,
        fit_error=recording.positions[..., 0],
        references=("Sensor 1",),
    )
    write_hdf5(tmp_path / "a.h5", recording)
    found = read_hdf5(tmp_path / "a.h5")
    for field in fields(Recording):
        np.testing.assert_array_equal(
            getattr(found, field.name), getattr(recording, field.name), strict=True
        )


@pytest.mark.parametrize("tidy", [False, True])
def test_names_stay_text_in_a_table(tidy, tmp_path):
    recording = Recording(files.sweep(4).astype(np.float32), 250, ("=1+1", 'a,"b"', "nan", "5%é"))
    write_csv(path := tmp_path / "a.csv", recording, tidy=tidy)
    cells = [cell for row in csv.reader(path.read_text("utf-8").splitlines()) for cell in row]
    assert not any(cell.startswith("=") for cell in cells)
    assert_alike(read_recording(path), recording)


@given(
    st.sampled_from([62.5, 100.08, 200, 250, 400.32, 1250]),
    st.floats(-1, 100),
    st.integers(15, 60),
    st.booleans(),
)
def test_any_clock_survives_a_data_frame(rate, start, n_samples, tidy):
    recording = Recording(
        files.sweep(2, n_samples=n_samples).astype(np.float32), rate, ("b", "a"), start=start
    )
    assert_alike(from_pandas(to_pandas(recording, tidy=tidy)), recording)


def test_the_commands(tmp_path, run_artic):
    sample = take(tmp_path / "in" / "s1")
    facts = json.loads(run_artic("info", sample.path, "--json").stdout)
    assert (facts["rate_hz"], facts["n_samples"], facts["sensors"]) == (250, 40, sample.sensors)
    assert "40 samples at 250 Hz" in run_artic("info", sample.path).stdout
    assert "1 utterances" in run_artic("info", tmp_path / "in").stdout
    assert "interval" in run_artic("info", sample.path.with_suffix(".lab")).stdout
    run_artic("convert", sample.path, tmp_path / "a.csv", "--sensors", "2, ch1")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows[0] == ["time", "ch2_x", "ch2_y", "ch2_z", "ch1_x", "ch1_y", "ch1_z"]
    assert rows[11][:4] == ["0.040000", "", "", ""]
    assert "must end in" in run_artic("convert", sample.path, tmp_path / "a.doc", status=1).stderr


def test_neither_an_input_nor_a_users_file_is_replaced(tmp_path):
    path = take(tmp_path).path
    with pytest.raises(InputError, match="the sweep's own sound"):
        convert(path, path.with_suffix(".wav"), overwrite=True)
    with pytest.raises(InputError, match="one of the inputs"):
        convert(path, path.with_suffix(".lab"), to="csv", overwrite=True)
    mine = put(tmp_path / "mine.csv", "time,score\n1,2\n")
    with pytest.raises(InputError, match="--overwrite"):
        convert(path, mine)
    assert mine.read_text() == "time,score\n1,2\n"
    convert(path, mine, overwrite=True)
    assert read_recording(mine).n_samples == 40
    for _ in range(2):
        convert(path.with_suffix(".lab"), tmp_path / "a.TextGrid")
        convert(path, tmp_path / "praat.wav")
    assert read_labels(tmp_path / "a.TextGrid").tiers["phones"] == (
        (0, 0.05, "a"),
        (0.05, 0.16, "b"),
    )


def test_mview_as_matlab_sees_it(tmp_path):
    sample = take(tmp_path)
    convert(sample.path, tmp_path / "1 take.mat")
    audio, *sensors = loadmat(tmp_path / "1 take.mat", simplify_cells=True)["x1_take"]
    assert (audio["NAME"], audio["SRATE"], audio["SENTENCE"]) == ("AUDIO", 16000, "A bee.")
    assert [(p["LABEL"], *p["OFFS"]) for p in audio["PHONES"]] == [
        ("a", 0, 0.05),
        ("b", 0.05, 0.16),
    ]
    np.testing.assert_allclose(
        np.stack([s["SIGNAL"] for s in sensors], 1), sample.positions, atol=1e-4
    )


def test_a_late_sweep_is_lined_up_with_its_sound(tmp_path):
    sample = files.ndi_numbers(tmp_path)
    put_sound(tmp_path / "0001.wav", 0.45)
    signal = loadmat(convert(sample.path, tmp_path / "a.mat").path, simplify_cells=True)["a"][1][
        "SIGNAL"
    ]
    np.testing.assert_allclose(signal[4:], sample.positions[:, 0], atol=1e-4)
    assert_alike(read_recording(tmp_path / "a.mat"), read_recording(sample.path))
    values, _ = soundfile.read(convert(sample.path, tmp_path / "a.wav").path)
    np.testing.assert_array_equal(values[:, 0], files.tone(0.45))
    np.testing.assert_allclose(
        values[640::160, 1:][:40], sample.positions.reshape(40, -1), atol=1e-4
    )
    assert np.isnan(values[:500, 1:]).all()


def test_a_sound_of_another_length_is_not_joined_to_the_sweep(tmp_path):
    path = take(tmp_path).path
    put_sound(path.with_suffix(".wav"), 3.0)
    with pytest.raises(InputError, match="belong together"):
        convert(path, tmp_path / "a.wav")


def test_praat_opens_the_sound(tmp_path):
    praat = pytest.importorskip("parselmouth")
    sample = take(tmp_path)
    sound = praat.Sound(str(convert(sample.path, tmp_path / "a.wav").path))
    assert (tmp_path / "a.channels.txt").read_text().splitlines()[:2] == ["1\taudio", "2\tch1_x"]
    np.testing.assert_allclose(
        sound.values[1:, ::64].T, sample.positions.reshape(40, -1), atol=1e-4
    )


@pytest.mark.skipif(not shutil.which("ch_track"), reason="needs the Edinburgh Speech Tools")
@pytest.mark.parametrize("suffix", [".est", ".ssff", ".htk"])
def test_ch_track_opens_our_tracks(suffix, tmp_path):
    sample = files.ag501(tmp_path, 8)
    path = convert(sample.path, tmp_path / f"a{suffix}", sensors=["ch1", "ch3"]).path
    kind = ["-itype", "htk"] * (suffix == ".htk")
    text = subprocess.run(
        ["ch_track", path, *kind, "-otype", "ascii"], capture_output=True, check=True
    ).stdout
    np.testing.assert_allclose(
        np.loadtxt(text.splitlines()), sample.positions[:, [0, 2]].reshape(40, -1), atol=1e-3
    )


@pytest.mark.parametrize("to", [*SUFFIXES, "wav", "textgrid", "htk", "npy", "kaldi"])
def test_one_bad_file_does_not_stop_a_corpus(to, tmp_path):
    sample = take(tmp_path / "in" / "s1")
    take(tmp_path / "in" / "s1", "0002")
    for suffix in (".pos", ".wav", ".lab"):
        put(tmp_path / "in" / "s1" / f"0002{suffix}", "<html></html>")
    for _ in range(2):
        done = convert(tmp_path / "in", tmp_path / "out", to=to, jobs=1)
    assert done.n_converted == 1
    assert ["0002" in skip.detail for skip in done.skipped] == [True]
    if to in SUFFIXES:
        (utterance,) = read_corpus(tmp_path / "out")
        assert_alike(utterance.read_recording(), read_recording(sample.path))
        assert (utterance.id, utterance.read_text(), len(utterance.read_phones())) == (
            "s1/0001",
            "A bee.",
            2,
        )


def test_an_edited_kaldi_folder_is_not_replaced(tmp_path):
    take(tmp_path / "in" / "s1")
    convert(tmp_path / "in", tmp_path / "out", to="kaldi", jobs=1)
    put(tmp_path / "out" / "text", "s1-0001 A BEE\n")
    with pytest.raises(InputError, match="edited since: text"):
        convert(tmp_path / "in", tmp_path / "out", to="kaldi", jobs=1)


def test_a_corpus_as_one_table(tmp_path):
    import pandas as pd

    sample = take(tmp_path / "in" / "s1")
    flat = files.microbeam(tmp_path / "in" / "s2")
    frame = pd.read_csv(convert(tmp_path / "in", tmp_path / "all.csv", jobs=1).path)
    first, second = (rows for _, rows in frame.groupby("speaker"))
    np.testing.assert_allclose(first[["x", "y", "z"]], sample.positions.reshape(-1, 3), atol=1e-4)
    np.testing.assert_allclose(second[["x", "z"]], flat.positions.reshape(-1, 2), atol=1e-4)
    assert second["y"].isna().all()
