from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import artic
from artic.analysis.splits import check_disjoint, folds, one_microphone
from artic.core.corpus import Source

CORPUS = artic.Corpus(
    Path("corpus"),
    "torgo",
    tuple(
        artic.Utterance(
            f"{speaker}/{microphone}/{n}",
            speaker,
            f"{speaker}/{n}",
            transcript=Source(Path(), lambda _, n=n, s=speaker: f"Word {n % 5}{'.' * (s == 'b')}"),
        )
        for speaker in "abc"
        for microphone in ("array", "head")
        for n in range(10)
    ),
)
KEYS = {
    "utterance": lambda u: u.take,
    "prompt": lambda u: u.read_text().strip("."),
    "speaker": lambda u: u.speaker,
}


@given(st.sampled_from(list(KEYS)), st.floats(0.01, 0.99), st.integers(0, 99))
def test_no_split_leaks(by, share, seed):
    lists = artic.split(CORPUS, by=by, test_share=share, seed=seed)
    train, test = CORPUS.select(lists.train), CORPUS.select(lists.test)
    assert len(train) + len(test) == len(CORPUS)
    for key in (KEYS[by], KEYS["utterance"]):
        assert not set(map(key, train)) & set(map(key, test))


def test_every_speaker_gives_the_same_share_and_one_microphone_is_scored():
    test = one_microphone(CORPUS.select(artic.split(CORPUS, test_share=0.2).test))
    assert [utterance.speaker for utterance in test] == list("aabbcc")


def test_folds_test_everything_once():
    assert sorted(name for fold in folds(CORPUS, 4) for name in fold.test) == sorted(CORPUS.by_id)


def test_two_microphones_of_one_take_are_an_overlap():
    with pytest.raises(artic.InputError, match="a/head/1"):
        check_disjoint(train=CORPUS.select(["a/array/1"]), test=CORPUS.select(["a/head/1"]))


def test_one_speaker_cannot_be_split_by_speaker():
    with pytest.raises(artic.InputError, match="too few speakers"):
        artic.split(CORPUS, by="speaker", only=["a/head/1", "a/head/2"])
