"""Corpora as users bring them: each trains rightly, or is refused with its cause."""

import shutil

import numpy as np
import pytest
import soundfile

import artic
from artic.simulate.session import write_session

QUICK = {"gaussians": 2, "jobs": 1}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_session(tmp_path_factory.mktemp("two") / "corpus", n_utterances=6, speakers=2).root


@pytest.fixture
def corpus(original, tmp_path):
    return shutil.copytree(original, tmp_path / "corpus")


def relabel(corpus, spell=str, scale=1.0):
    for path in corpus.rglob("*.lab"):
        rows = [line.split() for line in path.read_text().splitlines()]
        path.write_text(
            "".join(f"{float(a) * scale:f} {float(b) * scale:f} {spell(p)}\n" for a, b, p in rows)
        )


def keep_labels(corpus, n):
    for path in sorted(corpus.rglob("*.lab"))[n:]:
        path.unlink()


def train(corpus, kind="hmm", **options):
    return artic.train(corpus, kind, lexicon=corpus / "lexicon.txt", **QUICK, **options)


def skipped(model, reason):
    return [skip.detail for skip in model.record.skipped if reason in skip.reason]


def test_aligned_phones_take_the_spelling_of_a_few_labels(corpus):
    relabel(corpus, lambda p: p if p == "sil" else p.upper() + "1" * (p[0] in "aeiou"))
    keep_labels(corpus, 4)
    phones = train(corpus).phones
    assert "AA1" in phones
    assert len({phone.lower().rstrip("1") for phone in phones}) == len(phones)


def test_labels_in_another_alphabet_than_the_lexicon_are_refused(corpus):
    relabel(corpus, lambda p: "ə" if p[0] in "aeiou" else p)
    keep_labels(corpus, 4)
    with pytest.raises(artic.InputError, match=r"lacks: ə.*--ignore-labels"):
        train(corpus)


def test_labels_in_a_wrong_unit_are_named_or_refused(corpus):
    assert not skipped(train(corpus), "half way")
    relabel(corpus, scale=16_000 / 44_100)
    assert len(skipped(train(corpus), "half way")) == 12
    relabel(corpus, scale=0.001)
    with pytest.raises(artic.InputError, match="times are seconds"):
        train(corpus)


def test_speech_without_words_or_sound_is_not_trained_on(corpus):
    keep_labels(corpus, 11)
    (corpus / "msim1/0006.txt").write_text("[reads the passage]")
    samples, rate = soundfile.read(corpus / "fsim0/0001.wav")
    soundfile.write(corpus / "fsim0/0001.wav", 0 * samples, rate)
    model = train(corpus)
    assert skipped(model, "without words") == ["msim1/0006"]
    assert "fsim0/0001 holds no sound" in skipped(model, "cannot be used")[0]
    assert len(model.record.utterances) == 10


def test_a_flat_start_refuses_long_files_unless_labels_can_start_it(corpus):
    sounds = sorted(corpus.glob("fsim0/*.wav")) * 3
    soundfile.write(
        corpus / "fsim0/long.wav", np.concatenate([soundfile.read(p)[0] for p in sounds]), 16_000
    )
    text = " ".join(path.with_suffix(".txt").read_text() for path in sounds)
    (corpus / "fsim0/long.txt").write_text(text)
    with pytest.raises(artic.InputError, match="Cut a few minutes into sentences"):
        train(corpus, only=["fsim0/long"])
    model = train(corpus, only=["fsim0/long", *(f"fsim0/000{n}" for n in range(1, 7))])
    assert len(model.record.utterances) == 7
    assert not skipped(model, "not heard")


def blank(corpus, channels):
    for path in corpus.glob("msim1/0*.pos"):
        samples = np.fromfile(path, "<f4").reshape(-1, 12, 7)
        samples[:, channels] = np.nan
        samples.tofile(path)


def test_a_speaker_whose_sweeps_are_blank_gives_sound_only(corpus):
    blank(corpus, slice(None))
    model = train(corpus, "dbn-a")
    assert model.record.speakers == ("fsim0", "msim1")
    assert model.articulation.codebook.normaliser.speakers == ("fsim0",)
    assert len(skipped(model, "articulation that cannot be used")) == 6


def test_a_chosen_sensor_must_have_data_for_every_speaker(corpus):
    blank(corpus, 0)
    with pytest.raises(artic.InputError, match="tongue_tip has no data for the speaker msim1"):
        train(corpus, "dbn-a", sensors=["tongue_tip", "jaw"])
    assert train(corpus, "dbn-a", sensors="jaw").articulation.codebook.sensors == ("jaw",)


def test_alignments_never_hide_the_labels_of_a_corpus(trained, corpus):
    with pytest.raises(artic.InputError, match="read as its labels"):
        artic.align(trained("hmm"), corpus, corpus)
    assert not list(corpus.rglob("*.TextGrid"))
    assert len(artic.align(trained("hmm"), corpus, corpus / "aligned")) == 12
    keep_labels(corpus, 0)
    for _ in range(2):
        artic.align(trained("hmm"), corpus, corpus)
    assert all(utterance.labels for utterance in artic.read_corpus(corpus))


def test_alignments_never_pass_for_what_was_decoded(trained, corpus, tmp_path):
    artic.decode(trained("hmm"), corpus, tmp_path / "results")
    with pytest.raises(artic.InputError, match="results of `artic decode`"):
        artic.align(trained("hmm"), corpus, tmp_path / "results")


def test_a_prompt_counts_as_seen_if_the_model_to_be_retrained_saw_it(corpus):
    shutil.copy(corpus / "msim1/0001.txt", corpus / "fsim0/0006.txt")
    outcome = artic.compare_retraining(corpus, test=["fsim0/0006", "msim1/0006"], jobs=1)
    assert "seen in training: 1 of 2" in outcome.results["overlap"]
