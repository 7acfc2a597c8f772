"""A small simulated corpus of two speakers, and a model of it."""

import numpy as np
import pytest

import artic
from artic.language.lexicon import Lexicon
from artic.simulate.phones import LEXICON
from artic.simulate.session import write_session

VOCABULARY = [
    "see",
    "she",
    "ship",
    "sheep",
    "shop",
    "sock",
    "soup",
    "cat",
    "bad",
    "bag",
    "black",
    "blue",
    "moon",
    "milk",
    "tea",
]


@pytest.fixture(scope="session")
def lexicon():
    return Lexicon({word: (LEXICON[word],) for word in VOCABULARY})


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    rng = np.random.default_rng(0)
    texts = VOCABULARY + [" ".join(rng.choice(VOCABULARY, 3)) for _ in range(25)]
    folder = tmp_path_factory.mktemp("words") / "corpus"
    return write_session(folder, n_utterances=len(texts), speakers=2, texts=texts)


@pytest.fixture(scope="session")
def held_out(corpus):
    return list(corpus.by_id)[3::7]


@pytest.fixture(scope="session")
def model(corpus, held_out):
    return artic.train(corpus, only=corpus.by_id.keys() - held_out, gaussians=4, jobs=1)


@pytest.fixture(scope="session")
def triphones(corpus, held_out):
    ids = corpus.by_id.keys() - held_out
    return artic.train(corpus, "triphone", only=ids, gaussians=2, leaves=120, jobs=1)
