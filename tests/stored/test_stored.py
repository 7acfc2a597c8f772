"""What a release stored opens in every later one, and gives what it gave then."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from artic.ema_io import hdf5
from artic.models import storage

HERE = Path(__file__).parent


@pytest.mark.parametrize("folder", sorted(HERE.glob("v*")), ids=lambda path: path.name)
def test_stored_files_give_what_they_gave(folder):
    found = runpy.run_path(str(HERE / "make.py"))["observe"](folder)
    expected = json.loads((folder / "expected.json").read_text())
    assert found["texts"] == expected["texts"]
    for name, values in expected["numbers"].items():
        np.testing.assert_allclose(found["numbers"][name], values, atol=0.011, err_msg=name)


def test_the_current_versions_have_stored_files():
    assert (HERE / f"v{max(hdf5.VERSION, storage.VERSION)}").is_dir()
