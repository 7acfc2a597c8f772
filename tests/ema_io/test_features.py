import shutil
import struct
import subprocess

import numpy as np
import pytest
from ema_io.sample_files import put, put_sound

from artic.analysis.convert import convert
from artic.core.errors import InputError
from artic.core.frames import Frames
from artic.ema_io.corpora.reading import read_corpus
from artic.ema_io.feature_files import find_features, read_feature_archive, read_features
from artic.ema_io.htk import write_htk
from artic.ema_io.kaldi_matrices import write_archive
from artic.features.mfcc import MFCC_39, compute_mfcc

VALUES = np.random.default_rng(0).normal(size=(30, 5)).astype(np.float32)
needs_kaldi = pytest.mark.skipif(not shutil.which("copy-feats"), reason="needs Kaldi on the PATH")


def run(*command):
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


@pytest.fixture
def corpus(tmp_path):
    for id, container in {
        "ann/1": "WAV",
        "ann/a b": "NIST",
        "ann b/1": "FLAC",
        "ann-2/1": "WAV",
    }.items():
        put_sound(tmp_path / "my data" / f"{id}.wav", container=container)
        put(tmp_path / "my data" / f"{id}.txt", "two\nwords")
    return read_corpus(tmp_path / "my data")


def test_htk_plain_and_compressed(tmp_path):
    write_htk(tmp_path / "a.htk", Frames(VALUES, 0.005))
    assert (tmp_path / "a.htk").read_bytes() == struct.pack(
        ">iihh", 30, 50_000, 20, 9
    ) + VALUES.astype(">f4").tobytes()
    assert read_features(tmp_path / "a.htk").step == 0.005
    low, high = VALUES.min(axis=0), VALUES.max(axis=0)
    scale, offset = 2 * 32767 / (high - low), (high + low) * 32767 / (high - low)
    data = (
        struct.pack(">iihh", 34, 100_000, 10, 6 | 0o12000)
        + np.array([scale, offset], ">f4").tobytes()
    )
    data += np.rint(VALUES * scale - offset).astype(">i2").tobytes() + b"\0\0"
    np.testing.assert_allclose(
        read_features(put(tmp_path / "b.mfc", data)).values, VALUES, atol=1e-4
    )
    with pytest.raises(InputError, match="truncated"):
        read_features(put(tmp_path / "b.mfc", data[:-9]))


def test_a_text_archive(tmp_path):
    found = read_feature_archive(put(tmp_path / "a.ark", "one  [\n 1 2\n 3 4 ]\ntwo [ 5 6 ]\n"))
    assert {key: f.values.tolist() for key, f in found.items()} == {
        "one": [[1, 2], [3, 4]],
        "two": [[5, 6]],
    }


def test_a_script_file_runs_no_command(tmp_path):
    with pytest.raises(InputError, match="runs no commands"):
        read_feature_archive(put(tmp_path / "feats.scp", "one copy-feats a.ark - |\n"))


@pytest.mark.parametrize("name", ["out.htk", "out.npy", "out.ark"])
def test_exported_features_find_their_utterances(name, corpus, tmp_path):
    path = convert(corpus, tmp_path / name, jobs=1).path
    found = find_features(path.with_suffix(".scp") if name == "out.ark" else path, corpus)
    for utterance in corpus:
        expected = compute_mfcc(utterance.read_audio(), MFCC_39).values
        np.testing.assert_array_equal(found[utterance.id].read().values, expected)


def test_a_name_that_fits_two_utterances_is_given_to_neither(corpus, tmp_path):
    for name in ("1", "a b"):
        np.save(tmp_path / f"{name}.npy", VALUES)
    assert list(find_features(tmp_path, corpus)) == ["ann/a b"]


@needs_kaldi
@pytest.mark.parametrize("method", [None, 2, 3, 5])
def test_kaldi_reads_our_archive_and_we_read_its(method, tmp_path):
    write_archive(tmp_path / "ours.ark", [("a", VALUES), ("b", -VALUES)])
    options = ["--compress=true", f"--compression-method={method}"] if method else []
    run("copy-feats", *options, f"scp:{tmp_path}/ours.scp", f"ark:{tmp_path}/theirs.ark")
    run("copy-feats", f"ark:{tmp_path}/theirs.ark", f"ark,t:{tmp_path}/text.ark")
    binary, text = (
        read_feature_archive(tmp_path / f"{n}.ark")["b"].values for n in ("theirs", "text")
    )
    np.testing.assert_allclose(binary, text, atol=1e-5)
    np.testing.assert_allclose(binary, -VALUES, atol=0.03)


def test_a_data_folder_is_sorted_as_kaldi_demands(corpus, tmp_path):
    out = convert(corpus, tmp_path / "data", to="kaldi", jobs=1).path
    pairs = [line.split() for line in (out / "utt2spk").read_text().splitlines()]
    assert len(pairs) == 4
    assert pairs == sorted(pairs) == sorted(pairs, key=lambda pair: pair[::-1])
    assert (out / "text").read_text() == "".join(f"{key} two words\n" for key, _ in pairs)
    spread = [
        [key, row.split()[0]]
        for row in (out / "spk2utt").read_text().splitlines()
        for key in row.split()[1:]
    ]
    assert spread == pairs


@needs_kaldi
def test_kaldi_opens_our_data_folder_and_htk_files(corpus, tmp_path):
    out = convert(corpus, tmp_path / "data", to="kaldi", jobs=1).path
    assert run("wav-to-duration", f"scp:{out}/wav.scp", "ark,t:-").split()[1::2] == ["0.2"] * 4
    write_htk(tmp_path / "a.htk", Frames(VALUES, 0.01))
    script = put(tmp_path / "htk.scp", f"a {tmp_path}/a.htk\n")
    run("copy-feats", "--htk-in=true", f"scp:{script}", f"ark:{tmp_path}/a.ark")
    np.testing.assert_array_equal(read_feature_archive(tmp_path / "a.ark")["a"].values, VALUES)
