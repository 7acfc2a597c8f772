import numpy as np
import pytest
from ema_io.sample_files import sweep

from artic.core.labels import Interval, Labels, Point
from artic.core.recording import Recording
from artic.ema_io.mne_bridge import from_mne, labels_from_mne, to_epochs, to_mne

POSITIONS = sweep(3, n_samples=200).astype(np.float32)
POSITIONS[:, 2] = np.nan
RECORDING = Recording(POSITIONS, 100.0, ("tt", "jaw", "dead"), start=0.5, references=("jaw",))
PHONES = tuple(
    Interval(*row) for row in [(0.5, 0.7, "b"), (0.9, 1.1, "a"), (1.1, 1.3, "sil"), (1.5, 1.7, "a")]
)


def test_raw_holds_the_sweep_its_gaps_and_its_labels():
    labels = Labels(
        {"words": (Interval(0.9, 1.7, "badge"),), "edges": PHONES}, {"tone": (Point(1.0, "H"),)}
    )
    raw = to_mne(RECORDING, labels)
    assert raw.info["bads"] == ["dead_x", "dead_y", "dead_z"]
    bad = [row for row in raw.annotations if row["description"].lower().startswith(("bad", "edge"))]
    assert [(row["onset"], row["duration"]) for row in bad] == [pytest.approx((0.1, 0.03))]
    found = sorted(labels_from_mne(raw).rows())
    assert [(n, round(a, 6), round(b, 6), text) for n, a, b, text in found] == sorted(labels.rows())


def test_cropping_keeps_the_clock():
    raw = to_mne(RECORDING, {"phones": PHONES}).crop(0.8, 1.5)
    found = from_mne(raw)
    assert (found.start, found.references) == (pytest.approx(1.3), ("jaw",))
    np.testing.assert_array_equal(found.positions, POSITIONS[80:151])
    assert labels_from_mne(raw).tiers["phones"][-1][:2] == pytest.approx((1.5, 1.7))


def test_epochs_are_centred_on_tokens_and_skip_gaps():
    epochs = to_epochs(RECORDING, PHONES, before=0.05, after=0.1)
    assert list(epochs.metadata["label"]) == ["a", "a"]
    assert epochs.drop_log[0] == ("BAD_missing",)
    np.testing.assert_array_equal(
        epochs["a"].get_data("tt_z")[:, 0], [POSITIONS[45:61, 0, 2], POSITIONS[105:121, 0, 2]]
    )
