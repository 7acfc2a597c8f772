import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

from artic.core.recording import Recording
from artic.simulate.session import write_session
from artic.simulate.utterances import simulate_utterance
from artic.viz.graphics import NoGraphicsError, require_graphics

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def graphics():
    try:
        require_graphics()
    except NoGraphicsError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def said():
    return simulate_utterance("blue moon")


@pytest.fixture(scope="session")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures") / "session"
    return write_session(folder, n_utterances=4, speakers=2, texts=["blue moon"]).root


@pytest.fixture(scope="session")
def circles():
    """One second in which three sensors each go once round an upright circle of radius 5 mm."""
    angle = 2 * np.pi * np.arange(200) / 200
    circle = 5 * np.column_stack([np.cos(angle), 0 * angle, np.sin(angle)])
    centres = np.array([[-50, 0, 10], [-20, 0, 0], [10, 15, -15]])
    return Recording(circle[:, None] + centres, 200.0, ("tongue_back", "tongue_tip", "lower_lip"))
