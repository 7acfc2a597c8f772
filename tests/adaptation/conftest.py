from functools import cache

import pytest

import artic
from artic.simulate.session import write_session
from artic.simulate.speakers import Speaker

SPEAKERS = {
    Speaker("typical"): "control",
    Speaker("small", 140.0, 220.0, severity=0.3): "mild",
    Speaker("slow", 200.0, 95.0, rate=0.6, severity=0.6): "severe",
}


@pytest.fixture(scope="session")
def clinic(tmp_path_factory):
    """Simulated: a control, and two speakers who differ from him in opposite ways."""
    folder = tmp_path_factory.mktemp("clinic") / "corpus"
    write_session(folder, n_utterances=28, speakers=list(SPEAKERS))
    with (folder / "session.toml").open("a") as file:
        file.writelines(["\n[severity]\n", *(f'{s.name} = "{v}"\n' for s, v in SPEAKERS.items())])
    return artic.read_corpus(folder)


@pytest.fixture(scope="session")
def ids(clinic):
    """Return a function from speakers and a slice to the ids in that part of each one's list."""

    def choose(*speakers, part=slice(None)):
        return [i for s in speakers for i in [u.id for u in clinic if u.speaker == s][part]]

    return choose


@pytest.fixture(scope="session")
def typical(clinic, ids):
    """Return a function from a kind of model to one that was trained on the control."""
    options = {"only": ids("typical"), "gaussians": 2, "lexicon": clinic.root / "lexicon.txt"}
    return cache(lambda kind="hmm": artic.train(clinic, kind, **options))
