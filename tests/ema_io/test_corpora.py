import os
import shutil

import numpy as np
import pytest
from ema_io import sample_files as files
from ema_io.sample_files import put, put_sound

from artic.analysis.info import info
from artic.core.errors import InputError
from artic.core.skips import count_skips
from artic.ema_io.corpora.reading import find_utterance, read_corpus
from artic.ema_io.corpora.writing import start_corpus, write_utterance
from artic.ema_io.textgrid import write_textgrid

LAB = "0 0.1 a\n0.1 0.2 b\n"


def plain(root):
    for speaker in ("ann", "bo"):
        files.ag500(root / speaker, "take.1.pos")
        put_sound(root / speaker / "take.1.wav")
        put(root / speaker / "take.1.lab", LAB)
        put(root / speaker / "take.1.txt", "A bee.")
    put(root / "session.toml", '[severity]\nANN = "mild"\n[groups]\nbo = "young"')
    put(root / "notes.txt", "Nothing of note.")


def torgo(root):
    home = root / "M" / "M01" / "Session2_3"
    for number, prompt in enumerate(
        ["Tear [as in tear up], Xray!", "[say Ah]", "xxx", "input/a.jpg"], 1
    ):
        put(home / "prompts" / f"{number:04d}.txt", prompt)
        put_sound(home / "wav_headMic" / f"{number:04d}.wav", 2.0)
    put_sound(home / "wav_arrayMic" / "0001.wav", 2.1, delay=0.1)
    files.ag500(home / "pos", n_samples=390)
    put(home / "phn_headMic" / "1 fixed.PHN", "0 22050 t\n22050 88200 er\n")
    put(home / "phn_arrayMic" / "0001.phn", "0 9600 t\n9600 33600 er\n")
    put(home / "prompts" / "0009.txt", "never recorded")


def timit(root):
    home = root / "TRAIN" / "DR1" / "FCJF0"
    put_sound(home / "SA1.WAV", container="NIST")
    put_sound(home / "SA1.WAV.wav")
    put(home / "SA1.PHN", "0 1600 h#\n1600 3200 sh\n")
    put(home / "sa1.wrd", "1600 3200 she\n")
    put(home / "SA1.TXT", "0 3200 She.\n")


def nemours(root):
    home = root / "SPEECH" / "SENT" / "BK"
    for name in ("BK1", "JPBK1"):
        put_sound(home / "WAV" / f"{name}.WAV")
    put(home / "SEG" / "bk1.seg", "THE 0 200000\ndh1 0 100000\nax1 100000 200000\n")
    put(home / "TXT" / "BK1.TXT", "The sin")


def mngu0(root):
    files.mngu0(root / "mngu0_s1_ema_basic_1.1.0")
    files.mngu0(root / "mngu0_s1_ema_norm_1.0.1")
    put_sound(root / "mngu0_s1_wav_16kHz" / "mngu0_s1_0001.wav")
    put(root / "mngu0_s1_lab" / "mngu0_s1_0001.lab", "#\n0.1 26 #\n0.2 26 b\n")
    put(root / "mngu0_s1_lab" / "mngu0_s1_0001.utt", 'Features type Text ; iform "\\"Be, it.\\"" ;')


def mocha(root):
    files.mocha(root / "v1.1", n_samples=100)
    for suffix in ("wav", "lar"):
        put_sound(root / "v1.1" / f"fsew0_001.{suffix}", container="NIST")
    put(root / "v1.1" / "fsew0_001.lab", LAB)
    put(root / "v1.1" / "fsew0_001.epg", bytes(12 * 40))
    put(root / "mocha-timit.txt", "001. First one.\n\n002. Second one.\n")


def haskins(root):
    files.mview(root / "data")


def emu(root):
    for name in ("t_tip", "jaw"):
        files.ssff(root / "s1", f"a.{name}")
    files.ssff(root / "s1", "a.palxyz", prefix="palate_")
    put_sound(root / "s1" / "a.wav")
    write_textgrid(root / "s1" / "a.TextGrid", {"old": ((0, 0.2, "x"),), "new": ((0, 0.2, "y"),)})
    put(root / "session.toml", '[labels]\ntier = "new"')


def htk(root):
    put_sound(root / "s1" / "a.wav")
    files.ag500(root / "s1", "a.pos")
    put(root / "aligned.mlf", '#!MLF!#\n"*/a.lab"\n0 2000000 b\n.\n')
    put(root / "words.mlf", '#!MLF!#\n"*/a.lab"\nBEE\n.\n')


def spreadsheets(root):
    put_sound(root / "s1" / "a.wav")
    files.carstens_text(root / "s1").path.rename(root / "s1" / "a.txt")
    put(root / "s1" / "a.csv", "Phone;Start;End\nb;0;0,2\n")


LAYOUTS = {
    spreadsheets: ("folder", "s1/a", {"s1": None}, "b", None),
    plain: ("folder", "ann/take.1", {"ann": "mild", "bo": None}, "a b", "A bee."),
    torgo: ("torgo", "M/M01/Session2_3/wav_headMic/0001", {"M01": "severe"}, "t er", "tear x-ray"),
    timit: ("timit", "TRAIN/DR1/FCJF0/SA1", {"FCJF0": None}, "h# sh", "She."),
    nemours: (
        "nemours",
        "SPEECH/SENT/BK/WAV/BK1",
        {"BK": "severe", "JP": "control"},
        "dh ax",
        "The sin",
    ),
    mngu0: ("mngu0", "mngu0_s1_wav_16kHz/mngu0_s1_0001", {"mngu0_s1": None}, "# b", "Be, it."),
    mocha: ("mocha", "v1.1/fsew0_001", {"fsew0": None}, "a b", "First one."),
    haskins: ("haskins", "data/F01_B01_S01_R01_N", {"F01": None}, "sp B IY1", "Bee."),
    emu: ("folder", "s1/a", {"s1": None}, "y", None),
    htk: ("folder", "s1/a", {"s1": None}, "b", "BEE"),
}


@pytest.mark.parametrize("build", LAYOUTS)
def test_each_layout(build, tmp_path):
    build(tmp_path)
    layout, id, speakers, phones, text = LAYOUTS[build]
    corpus = read_corpus(tmp_path)
    assert (corpus.layout, corpus.speakers) == (layout, speakers)
    assert [phone.label for phone in corpus[id].read_phones()] == phones.split()
    assert (corpus[id].transcript and corpus[id].read_text()) == text
    assert (corpus[id].articulation is None) == (build in (timit, nemours))
    assert info(tmp_path, deep=True, jobs=1)["damaged"] == []


@pytest.mark.parametrize("build", LAYOUTS)
def test_a_written_corpus_reads_back_alike(build, tmp_path):
    build(tmp_path / "in")
    corpus = read_corpus(tmp_path / "in")
    start_corpus(out := tmp_path / "in" / "out", corpus)
    for utterance in corpus:
        write_utterance(out, utterance, utterance.articulation and utterance.read_recording())
    assert len(read_corpus(tmp_path / "in")) == len(corpus)
    for old, new in zip(corpus, read_corpus(out), strict=True):
        assert (new.id, new.speaker, new.take, new.severity) == (
            old.id,
            old.speaker,
            old.take,
            old.severity,
        )
        np.testing.assert_array_equal(new.read_audio().samples, old.read_audio().samples)
        assert (new.labels and new.read_phones()) == (old.labels and old.read_phones())
        assert new.read_labels().tiers.keys() == old.read_labels().tiers.keys()
        assert (new.transcript and new.read_text()) == (old.transcript and old.read_text())
        assert (bool(new.epg), bool(new.laryngograph)) == (bool(old.epg), bool(old.laryngograph))
        if old.articulation:
            before, after = old.read_recording(), new.read_recording()
            np.testing.assert_array_equal(after.positions, before.positions)
            assert (after.start, after.sensors) == (before.start, before.sensors)
    inner = out / corpus.utterances[0].id.split("/")[0]
    assert read_corpus(inner).utterances[0].speaker == corpus.utterances[0].speaker


def test_writing_spares_the_users_files(tmp_path):
    plain(tmp_path / "in")
    corpus = read_corpus(tmp_path / "in")
    put(tmp_path / "mine" / "thesis.txt", "words")
    for folder in ("in", "in/ann", "mine", "."):
        with pytest.raises(InputError, match="Name a new"):
            start_corpus(tmp_path / folder, corpus)
    start_corpus(out := tmp_path / "out", corpus)
    write_utterance(out, corpus["ann/take.1"], None)
    source, copy = corpus["ann/take.1"].labels.path, out / "ann" / "take.1.lab"
    os.utime(put(source, "0 0.2 restored\n"), (1e9, 1e9))
    write_utterance(out, corpus["ann/take.1"], None)
    assert "restored" in copy.read_text()
    put(copy, "0 0.2 corrected\n")
    os.utime(source, (copy.stat().st_mtime + 60,) * 2)  # As when the raw folder is copied again.
    write_utterance(out, corpus["ann/take.1"], None)
    assert "corrected" in copy.read_text()


def test_torgo(tmp_path):
    torgo(tmp_path)
    corpus = read_corpus(tmp_path)
    head, array = (corpus[f"M/M01/Session2_3/wav_{kind}Mic/0001"] for kind in ("head", "array"))
    assert head.take == array.take
    assert len({utterance.take for utterance in corpus}) == 4
    assert (head.read_phones()[0].end, array.read_phones()[0].end) == (0.5, 0.6)
    assert head.read_recording().sensors[:3] == ("tongue_back", "tongue_middle", "tongue_tip")
    assert head.read_recording().start == 0
    assert array.read_recording().start == pytest.approx(0.1, abs=0.004)
    assert count_skips(corpus.skipped) == {
        "prompts that are instructions": 1,
        "prompts that the corpus discards (xxx)": 1,
        "prompts that are pictures": 1,
        "takes without audio or articulation": 1,
    }
    assert find_utterance(head.articulation.path).paths == head.paths


def test_a_carstens_session_with_folders_by_kind(tmp_path):
    for kind in ("pos", "rawpos"):
        files.ag501(tmp_path / "s1" / kind)
    put_sound(tmp_path / "s1" / "wav" / "0001.wav")
    put(tmp_path / "s1" / "lab" / "0002.lab", LAB)
    (utterance,) = corpus = read_corpus(tmp_path)
    assert (utterance.id, utterance.articulation.path.parent.name) == ("s1/wav/0001", "pos")
    assert sorted(count_skips(corpus.skipped).values()) == [1, 1]
    raw = find_utterance(tmp_path / "s1" / "rawpos" / "0001.pos")
    assert (raw.articulation.path.parent.name, raw.audio.path.name) == ("rawpos", "0001.wav")


@pytest.mark.parametrize("name", [n for n in files.SAMPLES if "name" not in n])
def test_a_plain_folder_finds_sweeps_of_every_format(name, tmp_path):
    sample = files.SAMPLES[name](tmp_path)
    put(tmp_path / "measures.csv", "id,time,tt_x,tt_z\na,0.1,1,2\nb,0.2,1,2\n")
    (utterance,) = read_corpus(tmp_path)
    np.testing.assert_allclose(utterance.read_recording().positions, sample.positions, atol=1e-4)


def test_listing_opens_no_recording(tmp_path, monkeypatch):
    plain(tmp_path)
    opened, real = [], type(tmp_path).open
    monkeypatch.setattr(
        type(tmp_path), "open", lambda p, *a, **k: opened.append(p.name) or real(p, *a, **k)
    )
    assert len(read_corpus(tmp_path)) == 2
    assert set(opened) == {"session.toml"}


def test_info_reports_damage_and_goes_on(tmp_path):
    plain(tmp_path)
    put(tmp_path / "ann" / "take.1.pos", (tmp_path / "ann" / "take.1.pos").read_bytes()[:-5])
    put(tmp_path / "bo" / "take.1.wav", "<html>Not found</html>")
    put_sound(tmp_path / "bo" / "extra.wav")
    for deep in (False, True):
        facts = info(tmp_path, deep=deep, jobs=1)
        assert {entry["reason"]: entry["n"] for entry in facts["damaged"]} == {
            "articulation": 1,
            "audio": 1,
        }
        assert facts["missing"]["labels"] == ["bo/extra"]


def test_a_list_as_people_type_it(tmp_path):
    plain(tmp_path / "in")
    path = put(tmp_path / "list.txt", '\ufeffid\r\n# chosen\r\n"ANN\\take.1.wav",\r\n\r\n')
    assert [u.id for u in read_corpus(tmp_path / "in", only=path)] == ["ann/take.1"]
    with pytest.raises(InputError, match=r"'cy/1' \(line 2\)"):
        read_corpus(tmp_path / "in", only=put(path, "ann/take.1\ncy/1\n"))


def test_a_list_does_not_report_stray_files_that_it_never_asked_for(simulated, tmp_path):
    shutil.copy(simulated.utterances[0].audio.path, tmp_path / "a.wav")
    (tmp_path / "stray.lab").write_text("0 1 a")
    assert len(read_corpus(tmp_path).skipped) == 1
    assert not read_corpus(tmp_path, only=["a"]).skipped
    shutil.copy(tmp_path / "a.wav", tmp_path / "a.flac")
    assert [skip.detail[-6:] for skip in read_corpus(tmp_path, only=["a"]).skipped] == ["a.flac"]
