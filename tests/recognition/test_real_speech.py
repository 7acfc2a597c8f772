import numpy as np
import pytest

import artic
from artic.kinematics.filters import low_pass


def held_out_score(folder, train, test, kind="hmm", **options):
    model = artic.train(folder, kind, only=folder / "lists" / train, **options)
    return artic.score(folder, artic.decode(model, folder, only=folder / "lists" / test))


def test_arctic_has_no_more_errors_than_kaldis_monophones(real_data):
    result = held_out_score(real_data("arctic"), "train", "test")
    assert result.error_rate <= 0.23
    assert result.frame_accuracy >= 0.78


@pytest.mark.parametrize("speaker", ["CXYF", "DPM"])
def test_dbn_a_beats_shuffled_codes_and_is_close_to_the_hmm(real_data, speaker):
    lists = real_data("mandarin_ema"), f"{speaker}.takes.train", f"{speaker}.takes.test"
    dbn = held_out_score(*lists, "dbn-a").frame_accuracy
    assert dbn >= held_out_score(*lists, "dbn-a", shuffle_codes=True).frame_accuracy + 0.04
    assert dbn >= held_out_score(*lists).frame_accuracy - 0.03


def test_aligned_lip_consonants_hold_the_closest_point_of_the_lips(real_data):
    folder, held = real_data("mandarin_ema"), []
    corpus = artic.read_corpus(folder)
    model = artic.train(corpus, lexicon=folder / "lists/lexicon.txt", use_labels=False)
    for name, alignment in artic.align(model, corpus).alignments.items():
        sweep = corpus[name].read_recording()
        lips = low_pass(sweep.midsagittal()[:, :2], sweep.rate, 20)
        aperture = np.linalg.norm(lips[:, 0] - lips[:, 1], axis=1)
        for start, end, _ in (
            token for token in alignment.phones if token.label in ("b", "p", "m")
        ):
            near = (sweep.times > start - 0.08) & (sweep.times < end + 0.08)
            held.append(
                start - 0.02 <= sweep.times[near][np.nanargmin(aperture[near])] <= end + 0.02
            )
    assert len(held) > 150
    assert np.mean(held) >= 0.88
