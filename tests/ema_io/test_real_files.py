"""Files from real devices and tools, against the values that came with them."""

import json

import numpy as np
import pytest

from artic.ema_io.articulation import read_recording, read_track
from artic.ema_io.audio import read_audio_header
from artic.ema_io.corpora.reading import find_utterance, read_corpus
from artic.ema_io.feature_files import read_features
from artic.ema_io.label_rows import read_mlf
from artic.ema_io.labels import read_labels, read_phones
from artic.ema_io.palate import find_palate, read_outline
from artic.ema_io.session import Matrix, Session


@pytest.fixture(scope="module")
def root(real_data):
    return real_data("formats")


@pytest.fixture(scope="module")
def expected(root):
    return json.loads((root / "expected.json").read_text())


def stored_axis(recording, axes, letter):
    """Return the column and sign that undo the turn to front, left and up."""
    if not recording.anatomical:
        return "xyz".index(letter), 1
    word = next(part for part in axes.split(", ") if part[0] == letter).split()[1].rstrip("+")
    name, sign = {"back": ("front", -1), "lateral": ("left", 1)}.get(word, (word, 1))
    return recording.axes.index(name), sign


def test_every_recording(root, expected):
    assert len(expected["ema"]) >= 33
    for name, facts in expected["ema"].items():
        recording = read_recording(root / name)
        assert recording.rate == pytest.approx(facts["rate_hz"], abs=1e-4), name
        assert recording.n_samples == facts["n_samples"], name
        assert recording.start == pytest.approx(facts.get("first_time_s", 0)), name
        assert recording.missing.sum(axis=0).tolist() == facts["missing_samples_per_sensor"], name
        assert np.isnan(recording.positions).sum() == facts["nan_position_values_after_masking"]
        # One header lacks a tab, which joins a column's name to the next sensor's.
        assert list(recording.sensors) == [s.removeprefix("Qz ") for s in facts["sensors"]], name
        for spot in facts["spots"]:
            column, sign = stored_axis(recording, facts["axes"], spot["axis"])
            value = sign * recording.positions[spot["sample"], spot["sensor_index"], column]
            assert value == pytest.approx(spot["mm"], abs=1.5e-4), name


def test_every_other_file(root, expected):
    for name, facts in expected["other"].items():
        path = root / name
        if "tiers" in facts:
            labels = read_labels(path)
            assert (labels.start, labels.end) == pytest.approx((facts["xmin"], facts["xmax"]))
            for found, tier in zip(labels.names, facts["tiers"], strict=True):
                items = (labels.tiers if tier["kind"] == "interval" else labels.points)[found]
                assert (found.split(" (")[0], len(items)) == (tier["name"], tier["n"]), name
        elif "container" in facts:
            assert read_audio_header(path) == (
                facts["rate_hz"],
                facts["n_samples"],
                facts["channels"],
            )
        elif "entries" in facts:
            assert len(read_mlf(path)) == facts["entries"]
        elif "dim" in facts:
            frames = read_features(path)
            assert frames.values.shape == (facts["n_frames"], facts["dim"])
            assert frames.step == facts["period_100ns"] / 1e7
            assert frames.values[0, 0] == pytest.approx(facts["first"], abs=1e-4)
        elif "first_frame" in facts:
            values = read_track(path).values
            assert values.shape == (facts["n_frames"], facts["values_per_frame"])
            np.testing.assert_allclose(values[0], facts["first_frame"], atol=1e-4)
        else:
            contacts = read_track(path).values
            assert (len(contacts), contacts.sum()) == (facts["n_frames"], facts["total_contacts"])
            assert not contacts[:, 0, [0, 7]].any()


@pytest.mark.parametrize(
    ("name", "second"),
    [
        ("esps_lab/artimate/test.lab", (0.15, 0.245688, "l")),
        ("esps_lab/festival_voice/arctic_a0001.lab", (0.934, 1.044, "oo")),
        ("htk/nnmnkwii/BASIC5000_0001.lab", (0.3125, 0.3525, "m")),
        ("htk/nnmnkwii/arctic_a0009_phone.lab", (0.13, 0.205, "hh")),
        ("mocha/fsew0_converted/fsew0_001.lab", (0.25, 0.28, "breath")),
        ("timit/nist/SA1.PHN", (9640 / 16000, 11240 / 16000, "sh")),
    ],
)
def test_rows_of_labels(root, name, second):
    assert read_phones(root / name)[1] == second


def test_files_find_their_companions(root):
    haskins = find_utterance(root / "mview/hprc/F01_B01_S01_R01_N.mat")
    assert [len(haskins.read_labels().tiers[name]) for name in ("phones", "words")] == [29, 10]
    assert len(haskins.read_audio().samples) == 114881
    assert haskins.read_text() == "The birch canoe slid on the smooth planks."
    assert (
        len(find_utterance(root / "ssff/dfg91/dfg91_s1em_0666.jaw").read_recording().sensors) == 10
    )
    assert (
        len(find_utterance(root / "mocha/msak0/msak0_306.ema").laryngograph.read().samples) == 59504
    )


@pytest.mark.parametrize(
    ("name", "tongue"),
    [("xrmb/jw11/jw11_tp005.txy", "T2"), ("mocha/fsew0_converted/fsew0_001.ema", "tb")],
)
def test_the_palate_lies_just_over_the_tongue(root, name, tongue):
    palate = read_outline(find_palate(root / name))
    front, up = np.nanmean(read_recording(root / name).select([tongue]).midsagittal(), axis=(0, 1))
    assert 0 < np.interp(front, *palate[palate[:, 0].argsort()].T) - up < 20


def test_a_labs_matrix_equals_its_sweep(root, real_data):
    matrix = Matrix(per_sensor=("x", "y", "z", "phi", "theta", "rms"))
    session = Session(rate=250, unit="mm", axes=("front", "left", "up"), matrix=matrix)
    found = read_recording(root / "matrix/DPMNE03.mat", session=session)
    sweep = read_recording(real_data("mandarin_ema") / "DPM/DPMNE03.pos").select(found.sensors)
    np.testing.assert_allclose(found.positions, sweep.positions, atol=1e-3)
    np.testing.assert_allclose(found.orientations, sweep.orientations, atol=1e-3)


def test_torgo_prompts_equal_the_references(real_data):
    corpus = read_corpus(folder := real_data("torgo"))
    references = dict(
        line.split(" ", 1) for line in (folder / "lists/text").read_text().splitlines()
    )
    assert {id: corpus[id].read_text() for id in references} == references
    assert (corpus.speakers["F01"], corpus.speakers["MC02"]) == ("severe", "control")
