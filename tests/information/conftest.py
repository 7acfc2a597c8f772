from dataclasses import replace

import pytest

from artic.simulate.session import write_session

TEXTS = [
    "blue moon cat shop", "big dish need soup", "sad goose lemon tea", "black sheep got milk",
    "ten pig eat gum", "cool man see map", "puppy keep bell", "duck sit top desk",
    "clean shell not bad", "two kid do mop",
]  # fmt: skip


@pytest.fixture(scope="session")
def two_speakers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("information") / "corpus"
    return write_session(folder, n_utterances=20, speakers=2, texts=TEXTS)


@pytest.fixture(scope="session")
def two_microphones(two_speakers):
    """Every take twice."""
    twins = (replace(utterance, id=f"{utterance.id}b") for utterance in two_speakers)
    return replace(two_speakers, utterances=(*two_speakers, *twins))
