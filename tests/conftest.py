import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Return a function from a name (arctic, mandarin_ema, torgo, formats) to its folder."""

    def find(name):
        folder = Path(os.environ.get("ARTIC_DATA", "")) / name
        if "ARTIC_DATA" not in os.environ or not folder.is_dir():
            pytest.skip(f"needs the real recordings in $ARTIC_DATA/{name}")
        return folder

    return find


@pytest.fixture(scope="session")
def run_artic():
    """Return a function that runs the command in a new process and checks its status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "artic", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A simulated AG500 session of one speaker. Copy it before changing it."""
    from artic.simulate.session import write_session

    return write_session(tmp_path_factory.mktemp("simulated") / "corpus", n_utterances=48)


@pytest.fixture(scope="session")
def simulated_lists(simulated):
    """The ids to train on, and the ids to test on."""
    ids = list(simulated.by_id)
    return ids[:40], ids[40:]


@pytest.fixture(scope="session")
def trained(simulated, simulated_lists):
    """Return a function from a kind of model and its options to that model, trained once."""
    import artic

    @functools.cache
    def train(kind, **options):
        options = {"gaussians": 4, "lexicon": simulated.root / "lexicon.txt"} | options
        return artic.train(simulated, kind, only=simulated_lists[0], **options)

    return train
