import h5py
import numpy as np
import pytest

import artic
from artic.models.summary import summarise_model


@pytest.fixture
def stored(trained, tmp_path):
    artic.write_model(tmp_path / "model.h5", trained("hmm"))
    return tmp_path / "model.h5"


@pytest.mark.parametrize(
    ("kind", "options"), [("hmm", {}), ("dbn-a", {"arc": True}), ("dbn-a2", {}), ("dbn-a3", {})]
)
def test_a_model_comes_back_whole(trained, simulated, simulated_lists, tmp_path, kind, options):
    model = trained(kind, **options)
    artic.write_model(tmp_path / "a.h5", model)
    again = artic.read_model(tmp_path / "a.h5")
    assert again.record == model.record
    assert summarise_model(tmp_path / "a.h5") == model.describe()
    before, after = (
        artic.decode(m, simulated, only=simulated_lists[1][:2]) for m in (model, again)
    )
    assert before == after


def test_no_damage_goes_unnoticed(stored, trained):
    data, rng = stored.read_bytes(), np.random.default_rng(0)
    expected, n_refused = trained("hmm").hmms.emissions.streams[0].means, 0
    for place in rng.integers(len(data), size=25):
        stored.write_bytes(data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])
        try:
            np.testing.assert_array_equal(
                artic.read_model(stored).hmms.emissions.streams[0].means, expected
            )
        except artic.InputError as error:
            assert str(stored) in str(error)
            n_refused += 1
    assert n_refused > 5


@pytest.mark.parametrize(
    ("keep", "message"), [(0, "is empty"), (5000, "truncated or damaged"), (2, "not a model")]
)
def test_a_cut_file_gets_a_clear_message(stored, keep, message):
    stored.write_bytes(stored.read_bytes()[:keep])
    with pytest.raises(artic.InputError, match=message):
        artic.read_model(stored)


def test_a_newer_version_asks_for_an_upgrade(stored):
    with h5py.File(stored, "r+") as file:
        file.attrs["version"] += 1
    with pytest.raises(artic.InputError, match="Upgrade artic"):
        artic.read_model(stored)


def test_a_record_that_is_not_listed_is_never_built(stored):
    with h5py.File(stored, "r+") as file:
        del file["description"]
        file["description"] = np.frombuffer(b'{"record": "Path", "fields": {}}', np.uint8)
    with pytest.raises(artic.InputError, match="newer artic"):
        artic.read_model(stored)


def test_only_a_model_is_replaced_by_a_model(simulated, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(artic.InputError, match="not a model"):
        artic.train(simulated, out=notes)
    assert notes.read_text() == "mine"
