import numpy as np
import pytest
from ema_io import sample_files as files
from ema_io.sample_files import put

from artic.core.errors import InputError
from artic.core.files import claim_folder
from artic.ema_io.articulation import read_recording
from artic.ema_io.hdf5 import write_hdf5
from artic.ema_io.palate import find_palate, is_outline, read_outline, write_outline
from artic.ema_io.session import find_session, read_session
from artic.ema_io.session_files import write_session_file


def test_names_and_references(tmp_path):
    put(
        tmp_path / "session.toml",
        '[Sensors]\n1 = "nose"\nch3 = "tt"\n[head]\nreference = ["Nose", 2]',
    )
    recording = read_recording(files.ag500(tmp_path / "s1" / "pos").path)
    assert recording.sensors[:4] == ("nose", "ch2", "tt", "ch4")
    assert recording.references == ("nose", "ch2")


def test_a_session_is_not_applied_twice_to_our_own_file(tmp_path):
    text = '[ema]\nunit = "cm"\naxes = ["back", "up", "left"]\n[sensors]\n1 = "nose"\n3 = "tt"'
    put(tmp_path / "session.toml", text)
    recording = read_recording(files.ag500(tmp_path).path).select(["tt", "ch5"])
    write_hdf5(tmp_path / "own.h5", recording)
    again = read_recording(tmp_path / "own.h5")
    assert again.sensors == ("tt", "ch5")
    np.testing.assert_array_equal(again.positions, recording.positions)


def test_the_nearest_file_wins_section_by_section(tmp_path):
    put(
        tmp_path / "session.toml",
        '[sensors]\n1 = "a"\n[groups]\ns1 = "x"\n[palate]\nfile = "p.csv"',
    )
    put(tmp_path / "s1" / "session.toml", '[sensors]\n2 = "b"')
    session = find_session(tmp_path / "s1")
    assert (session.sensors, session.groups, session.palate) == ({2: "b"}, {"s1": "x"}, None)
    claim_folder(tmp_path / "out")
    assert find_session(tmp_path / "out").path is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[sensor]\n1 = 'a'", "a section must be one of"),
        ("[ema]\nrte = 200", r"a key of \[ema\]"),
        ("[ema]\nrate = 'fast'", "must be a number"),
        ("[ema]\naxes = ['x', 'y']", "each of axes"),
        ("[sensors]\n0 = 'a'", "count from 1"),
        ("[sensors]\n13 = 'a'", "has 12 channels"),
        ("[sensors]\n1 = 'a'\n2 = 'a'", "two sensors named a"),
        ("[sensors]\ntt = 'a'", "renames tt"),
        ("[head]\nreference = ['nose']", "as a reference"),
        ("[sensors]\n1 = tongue", "not valid TOML"),
    ],
)
def test_a_slip_is_named(text, cause, tmp_path):
    put(tmp_path / "session.toml", text)
    with pytest.raises(InputError, match=cause):
        read_recording(files.ag500(tmp_path).path)


def test_a_word_processors_quotes_do_no_harm(tmp_path):
    path = put(
        tmp_path / "session.toml", '[sensors]\n1 =\u00a0\u201cjaw\u201d\n2 = "\u201ca\u201d"'
    )
    assert read_session(path).sensors == {1: "jaw", 2: "\u201ca\u201d"}


def test_a_written_session_reads_back(tmp_path):
    groups = {'odd "name".1': "ä\\b\n𝄞", "s2": "x"}
    write_session_file(
        path := tmp_path / "session.toml",
        {"groups": groups, "sensors": {7: "tt"}, "head": {"corrected": True, "reference": ["tt"]}},
    )
    session = read_session(path)
    assert (session.groups, session.sensors, session.corrected) == (groups, {7: "tt"}, True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("palate.csv", "front,up\n-4,4.5\n-30,15\n"),
        ("palate.csv", "Up (cm);Back (cm)\n0,45;0,4\n1,5;3\n"),
        ("PAL.DAT", "  -4000   4500\r\n -30000  15000\r\n"),
        ("fsew0_pal.dat", "4.0   4.5\n30.0   15.0\n"),
    ],
)
def test_outlines_come_in_mm_towards_the_front_and_up(name, text, tmp_path):
    path = put(tmp_path / name, text)
    assert is_outline(path)
    assert find_palate(files.ag500(tmp_path / "pos").path) == path
    np.testing.assert_allclose(read_outline(path), [[-4, 4.5], [-30, 15]], atol=1e-5)


def test_an_outline_of_unknown_frame_asks_for_it(tmp_path):
    path = put(tmp_path / "roof.txt", "4 4.5\n30 15\n")
    with pytest.raises(InputError, match=r"under \[palate\]"):
        read_outline(path)
    put(
        tmp_path / "session.toml", '[palate]\nfile = "roof.txt"\nunit = "mm"\naxes = ["back", "up"]'
    )
    write_outline(tmp_path / "palate.csv", read_outline(find_palate(tmp_path)))
    assert read_outline(tmp_path / "palate.csv").tolist() == [[-4, 4.5], [-30, 15]]


def test_a_speaker_never_gets_anothers_palate(tmp_path):
    put(tmp_path / "fsew0_pal.dat", "4 4\n30 15\n")
    assert find_palate(tmp_path / "fsew0_001.ema").name == "fsew0_pal.dat"
    assert find_palate(tmp_path / "msak0_001.ema") is None


def test_palates_inside_other_formats(tmp_path):
    np.testing.assert_allclose(
        read_outline(files.mview(tmp_path).path), files.sweep(1)[20:, 0, ::2], atol=1e-4
    )
    trace = files.ssff(tmp_path, "a.palxyz", prefix="palate_").path
    assert not is_outline(trace)
    assert read_outline(trace).shape == (37, 2)
