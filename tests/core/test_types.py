import numpy as np
import pytest

from artic.core.corpus import Corpus, Utterance
from artic.core.errors import ArticError, InputError
from artic.core.files import atomic, claim_folder, read_first_lines, read_text
from artic.core.labels import Interval, as_phones
from artic.core.recording import Recording
from artic.core.sensors import speech_sensors


def test_a_recording_selects_and_describes_its_sensors():
    positions = np.arange(24.0).reshape(4, 2, 3)
    positions[0, 1] = np.nan
    recording = Recording(positions, 100, ("<nose>", "TT"), fit_error=positions[..., 0])
    assert speech_sensors(recording) == ("TT",)
    np.testing.assert_array_equal(recording.select(["TT"]).fit_error[:, 0], [np.nan, 9, 15, 21])
    late = recording.excerpt(2, 4)
    assert (late.start, late.fit_error.tolist()) == (0.02, [[12, 15], [18, 21]])
    row = recording.describe_sensors()[1]
    assert (row["role"], row["n_missing"]) == ("tongue_tip", 1)
    assert (row["mean_mm"], row["range_mm"]) == ([15, 16, 17], [12, 12, 12])
    assert "<nose>" not in recording._repr_html_()
    with pytest.raises(ValueError, match="read-only"):
        recording.positions[0] = 0


@pytest.mark.parametrize(("sensors", "rate"), [(("a",), 100), (("a", "a"), 100), (("a", "b"), 0)])
def test_an_impossible_recording_is_refused(sensors, rate):
    with pytest.raises(InputError):
        Recording(np.zeros((4, 2, 3)), rate, sensors)


def test_a_corpus_names_what_it_lacks(tmp_path):
    corpus = Corpus(tmp_path, "folder", (Utterance("a/1", "a", "a/1"),))
    with pytest.raises(InputError, match=r"no utterance b/1.*like a/1"):
        corpus["b/1"]
    with pytest.raises(InputError, match="a/1 has no audio"):
        corpus["a/1"].read_audio()


def test_only_the_same_silence_is_joined():
    rows = [(0, 1, "pau"), (1, 2, "pau"), (2, 2, "sp"), (2, 3, "a b"), (3, 4, "a b")]
    assert as_phones(Interval(*row) for row in rows) == (
        (0, 2, "pau"),
        (2, 3, "a_b"),
        (3, 4, "a_b"),
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text_and_its_first_lines_wherever_they_are_cut(encoding, tmp_path):
    lines = ["ʃə 你好 é"] * 30
    (path := tmp_path / "a.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert read_text(path).split("\n") == lines
    for n_bytes in range(100, 200, 4):
        assert set(read_first_lines(path, n_bytes)[1]) == {lines[0]}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(ArticError, match="cannot be written"), atomic(path) as temporary:
        temporary.write_text("new")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.txt", "old")]


def test_only_an_empty_folder_becomes_ours(tmp_path):
    assert claim_folder(tmp_path / "out")
    (tmp_path / "out" / "result.csv").touch()
    assert claim_folder(tmp_path / "out")
    assert not claim_folder(tmp_path)
