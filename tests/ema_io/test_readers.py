"""The contract that every reader of sweeps keeps, and what single formats add to it."""

import pickle

import numpy as np
import pytest
from ema_io import sample_files as files
from ema_io.sample_files import SAMPLES, put
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from artic.core.errors import InputError
from artic.ema_io.articulation import read_recording, read_track
from artic.ema_io.audio import read_audio
from artic.ema_io.labels import read_labels
from artic.ema_io.matlab import read_variables
from artic.ema_io.mview import read_sentence

every_format = pytest.mark.parametrize("make", SAMPLES.values(), ids=SAMPLES)


@every_format
def test_contract(make, tmp_path):
    sample = make(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    recording = read_recording(str(sample.path))
    np.testing.assert_allclose(recording.positions, sample.positions, atol=1e-4)
    assert recording.rate == pytest.approx(sample.rate, rel=1e-5)
    assert recording.start == pytest.approx(sample.start, abs=1e-6)
    assert list(recording.sensors) == sample.sensors
    assert recording.anatomical == sample.anatomical
    assert recording.positions.dtype == np.float32
    assert recording.positions.flags.c_contiguous
    assert not recording.positions.flags.writeable
    assert any(step.startswith("read as") for step in recording.history)
    if recording.orientations is not None:
        lengths = np.linalg.norm(recording.orientations, axis=2)
        np.testing.assert_allclose(lengths, np.where(recording.missing, np.nan, 1), atol=1e-5)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


@every_format
def test_a_cut_file_is_refused_by_name(make, tmp_path):
    path = make(tmp_path).path
    data = path.read_bytes()
    is_text = data.endswith(b"\n") and data.isascii()
    put(path, data[: data.rindex(b"\n", 0, -1) + 12] if is_text else data[: len(data) * 2 // 3 + 1])
    with pytest.raises(InputError, match=path.name):
        read_recording(path)


@pytest.mark.parametrize("reader", [read_recording, read_audio, read_labels, read_track])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html>\n<html><title>404</title></html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS"),
    ],
)
def test_a_stand_in_is_named_for_what_it_is(reader, content, cause, tmp_path):
    with pytest.raises(InputError, match=f"0001.pos.*{cause}"):
        reader(put(tmp_path / "0001.pos", content))


def test_a_header_that_promises_too_much_allocates_nothing(tmp_path):
    path = files.mocha(tmp_path).path
    put(path, path.read_bytes().replace(b"NumFrames 40", b"NumFrames 99999999999999"))
    with pytest.raises(InputError, match="promises 99999999999999 frames"):
        read_recording(path)


def test_a_long_sweep_is_whole_across_blocks(tmp_path):
    for make in (files.ag500, files.mocha):
        sample = make(tmp_path, n_samples=7001)
        np.testing.assert_allclose(
            read_recording(sample.path).positions, sample.positions, atol=1e-4
        )


def test_carstens_angles_are_azimuth_and_elevation(tmp_path):
    recording = read_recording(files.ag501(tmp_path).path)
    expected = Rotation.from_euler("yz", [20, 30], degrees=True).apply([1, 0, 0])
    np.testing.assert_allclose(recording.orientations[0, 0], expected, atol=1e-6)
    assert recording.fit_error[0, 0] == 2.5
    untouched = read_recording(tmp_path / "0001.pos")
    for copy in (pickle.loads(pickle.dumps(untouched)), untouched.excerpt(0, 40)):
        np.testing.assert_array_equal(copy.orientations, recording.orientations)


def test_ndi_quaternions_give_axis_and_roll(tmp_path):
    recording = read_recording(files.ndi_numbers(tmp_path).path)
    turns = Rotation.from_quat([[0, 0, 0.6, 0.8], [0.6, 0, 0, 0.8]])
    np.testing.assert_allclose(recording.orientations[0, :2], turns.apply([0, 0, 1]), atol=1e-6)
    np.testing.assert_allclose(recording.rolls[0, 0], turns[0].apply([1, 0, 0]), atol=1e-6)
    assert np.isnan(recording.rolls[:, 1:]).all()


def test_ndi_counts_dropped_frames_and_takes_axes_from_the_session(tmp_path):
    sample = files.ndi_states(tmp_path)
    put(tmp_path / "session.toml", '[ema]\naxes = ["front", "up", "right"]')
    recording = read_recording(sample.path)
    assert recording.anatomical
    assert "2 dropped frames marked as missing" in recording.history
    expected = sample.positions[..., [0, 2, 1]] * [1, -1, 1]
    np.testing.assert_allclose(recording.positions, expected, atol=1e-4)


def test_a_rate_that_is_only_usual_is_said_and_can_be_set(tmp_path):
    path = files.carstens_text(tmp_path).path
    assert any(step.startswith("assumed 250 Hz") for step in read_recording(path).history)
    put(tmp_path / "session.toml", "[ema]\nrate = 1250")
    assert read_recording(path).rate == 1250
    with pytest.raises(InputError, match="states a rate of 250 Hz"):
        read_recording(files.ag501(tmp_path).path)


def test_sixteen_channels_are_not_taken_for_twelve(tmp_path):
    path = put(
        tmp_path / "0001.pos", files.carstens_values(files.sweep(16, n_samples=60)).tobytes()
    )
    with pytest.raises(InputError, match="holds 16 channels"):
        read_recording(path)


def test_what_a_matrix_lacks_is_asked_for_by_name(tmp_path):
    path = files.matrix(tmp_path, ".npy").path
    put(tmp_path / "session.toml", "")
    with pytest.raises(InputError, match=r"16 columns.*per_sensor"):
        read_recording(path)
    put(
        tmp_path / "session.toml",
        '[matrix]\nper_sensor = ["x", "y", "z", "rms"]\n[ema]\nunit = "cm"',
    )
    with pytest.raises(InputError, match="does not state its rate or axes"):
        read_recording(path)
    put(tmp_path / "session.toml", '[matrix]\nper_sensor = ["x", "y", "z"]')
    with pytest.raises(InputError, match="does not fit"):
        read_recording(path)


def test_a_labs_axes_are_not_applied_to_our_columns_unasked(tmp_path):
    sample = files.table(tmp_path)
    put(tmp_path / "session.toml", '[ema]\nunit = "cm"')
    with pytest.raises(InputError, match=r'files = "\*.csv"'):
        read_recording(sample.path)
    for pattern, scale in {"*.csv": 10, "*.mat": 1}.items():
        put(tmp_path / "session.toml", f'[ema]\nunit = "cm"\nfiles = "{pattern}"')
        np.testing.assert_allclose(
            read_recording(sample.path).positions, scale * sample.positions, atol=1e-3
        )


SAVED = {
    "semicolons and decimal commas": lambda t: t.replace(",", ";").replace(".", ",").encode(),
    "tabs in UTF-16": lambda t: t.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "a title and empty rows": lambda t: f"\ufeffSweep 3,,\n\n{t},,,,,,\n\n".encode(),
    "a row of units": lambda t: t.replace("\n", "\ns,mm,mm,mm,mm,mm,mm\n", 1).encode(),
    "quotes": lambda t: ('"' + t.replace(",", '","').replace("\n", '"\n"')[:-1]).encode(),
    "spaces after commas": lambda t: t.replace(",", ", ").encode(),
    "NA": lambda t: t.replace(",,,\n", ",NA,NA,NA\n").encode(),
    "old Mac line ends": lambda t: t.replace("\n", "\r").encode(),
    "row numbers": lambda t: "".join(
        f"{i or ''},{row}\n" for i, row in enumerate(t.splitlines())
    ).encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_table_reads_alike_however_it_was_saved(save, tmp_path):
    sample = files.table(tmp_path)
    recording = read_recording(put(sample.path, save(sample.path.read_text())))
    np.testing.assert_allclose(recording.positions, sample.positions, atol=1e-4)
    assert (recording.rate, recording.start, list(recording.sensors)) == (250, 0.5, sample.sensors)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("0,1,2\n0.01,1,2\n0.02,1,oops\n", "line 4: 'oops'"),
        ("0,1,2\n0.01,1,2\n0.01,1,3\n", "two rows for the time 0.01"),
        ("#REF!,one,2\n0.01,1,2\n0.02,1,2\n", "line 2: 'one'"),
        ("0,1,2\n,1,2\n0.02,1,2\n", "line 3: values without a time"),
        ("0,1,2\n4,1,2\n8,1,2\n", "not seconds"),
        ("0,1,2\n0.01,1,2\n0.02,1,2\n9999,1,2\n", "unevenly spaced"),
    ],
)
def test_a_faulty_table_says_where(rows, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read_recording(put(tmp_path / "take.csv", f"time,tt_x,tt_z\n{rows}"))


def test_units_in_a_header_are_used(tmp_path):
    path = put(tmp_path / "take.csv", "Time (ms),tt_x (cm),tt_z (cm)\n0,1,2\n4,1,2\n12,3,4\n")
    recording = read_recording(path)
    assert recording.rate == 250
    np.testing.assert_array_equal(recording.positions[:, 0, 0], [10, 10, np.nan, 30])


@pytest.mark.parametrize("make", [files.mview, files.mview_hdf5])
def test_mview_holds_sound_labels_and_text(make, tmp_path):
    path = make(tmp_path).path
    np.testing.assert_array_equal(read_audio(path).samples, files.tone(0.4))
    tiers = read_labels(path).tiers
    assert tiers["words"] == ((0.1, 0.4, "BEE"),)
    assert tiers["phones"] == ((0, 0.1, "sp"), (0.1, 0.25, "B"), (0.25, 0.4, "IY1"))
    assert read_sentence(path) == "Bee."


def test_amplitudes_are_data_and_no_positions(tmp_path):
    values = np.random.default_rng(0).random((5, 8, 9)).astype("<f4")
    header = files.ag501_header(8, 250, more="Calf_Channel_0=[1 2 3 4 5 6 7 8 9]\n")
    path = put(tmp_path / "0001.dat", header + values.tobytes())
    np.testing.assert_array_equal(read_track(path).values, values)
    with pytest.raises(InputError, match="amplitudes"):
        read_recording(path)
    old = np.random.default_rng(0).random((5, 12, 6)).astype("<f4")
    track = read_track(put(tmp_path / "0002.amp", old.tobytes()))
    np.testing.assert_array_equal(track.values, old)
    assert track.times[1] == 1 / 200


@pytest.mark.parametrize(
    "pack",
    [
        lambda rows: np.pad(rows[:, ::-1], ((0, 0), (0, 4))),
        lambda rows: np.pad(rows, ((0, 0), (4, 0))),
        lambda rows: rows,
    ],
)
def test_each_epg_layout_gives_rows_from_the_front(pack, tmp_path):
    contacts = np.random.default_rng(0).random((24, 8, 8)) < 0.5
    contacts[:, 0, [0, 7]] = False
    path = put(tmp_path / "a.epg", pack(np.packbits(contacts, axis=2)[..., 0]).tobytes())
    np.testing.assert_array_equal(read_track(path).values, contacts)


def test_sound_is_read_by_content_and_a_cut_one_is_refused(tmp_path):
    for container in ("WAV", "NIST", "FLAC"):
        path = files.put_sound(tmp_path / "a.wav", container=container)
        np.testing.assert_array_equal(read_audio(path).samples, files.tone(0.2))
        with pytest.raises(InputError, match=r"a\.wav"):
            read_audio(put(path, path.read_bytes()[:-1500]))


@pytest.mark.parametrize("compress", [False, True])
def test_matlab_variables_as_scipy_wrote_them(compress, tmp_path):
    cube = np.arange(24, dtype=np.int16).reshape(2, 3, 4)
    nested = {"word": "\u0283\u00e9", "n": 3.5, "none": np.empty((0, 0))}
    cell = np.array(["a", 2.0], object)
    savemat(
        tmp_path / "a.mat",
        {"cube": cube, "z": 1j, "nested": nested, "cell": cell},
        do_compression=compress,
    )
    found = read_variables(tmp_path / "a.mat")
    np.testing.assert_array_equal(found["cube"], cube, strict=True)
    assert (found["nested"]["word"], found["nested"]["n"]) == (nested["word"], 3.5)
    assert (found["nested"]["none"].size, found["cell"]) == (0, ["a", 2.0])
