import itertools
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat
from scipy.stats import multivariate_normal

from artic.analysis.channel import divergence, pair_frames, transmit, warp
from artic.analysis.mispronunciation import comparable, compare_phones
from artic.analysis.phonetics import PHONE_SETS, classify
from artic.core.errors import InputError
from artic.core.labels import Interval
from artic.experiments.abstract_source import own_gestures, read_tada
from artic.experiments.mispronunciation import mispronunciation_experiment
from artic.experiments.noisy_channel import noisy_channel_experiment
from artic.models.inversion.mixture import Mixture
from artic.simulate.phones import PHONES

ENGLISH = PHONE_SETS["english"]


@given(st.lists(st.integers(1, 4), min_size=1, max_size=8))
def test_warping_undoes_a_stretch(repeats):
    source = np.random.default_rng(0).normal(size=(len(repeats), 3))
    index = np.repeat(np.arange(len(repeats)), repeats)
    assert warp(source, source[index]).tolist() == index.tolist()
    assert index[warp(source[index], source)].tolist() == list(range(len(repeats)))


def test_only_matching_phones_are_paired():
    def tier(labels):
        return tuple(
            Interval(n / 50, (n + 1) / 50, label) for n, label in enumerate(labels.split())
        )

    frames = (np.arange(8.0) % 2)[:, None]
    partners = pair_frames(frames, frames, (tier("sil k ae t"), tier("g ae t sil")), 0.01)
    assert partners.tolist() == [-1, -1, 4, 5, 6, 7, -1, -1]


def test_divergence_agrees_with_sampling():
    rng = np.random.default_rng(0)
    factors, means = rng.normal(size=(2, 2, 3, 6)), rng.normal(size=(2, 2, 3))
    first, second = (
        Mixture(np.array([0.8, 0.2]), m, f @ f.mT) for m, f in zip(means, factors, strict=True)
    )
    sampled = 0
    for k, weight in enumerate(first.weights):
        p, q = (multivariate_normal(own.means[k], own.covariances[k]) for own in (first, second))
        rows = p.rvs(200_000, random_state=0)
        sampled += weight * np.mean(p.logpdf(rows) - q.logpdf(rows))
    assert divergence(first, second) == pytest.approx(sampled, rel=0.02)


def test_the_channel_recovers_a_planted_map_for_each_phone():
    rng = np.random.default_rng(1)
    phones = rng.integers(3, size=60_000)
    source = rng.normal(size=(len(phones), 2)) + 12 * np.array([[0, 0], [1, 0], [0, 1]])[phones]
    maps = 0.3 * rng.normal(size=(3, 2, 3))
    target = np.einsum("ti,tij->tj", source, maps[phones]) + 0.5 * rng.normal(size=(len(phones), 3))
    match = transmit(source, target, phones, np.arange(len(phones)) % 4)
    assert match.rmse == pytest.approx(0.5, abs=0.02)
    assert match.kl_with_noise < 0.02 < 1 < match.kl


def test_every_phone_has_gestures_and_sets_are_told_apart():
    assert all(
        g in PHONES for table in PHONE_SETS.values() for s in table.values() for g in s.gestures
    )
    assert classify(["zh", "AE1", "sh", "sil"])[1]["zh"].manner == "fricatives"
    assert classify(["zh", "iao3", "sh", "x"])[1]["zh"].manner == "affricates"
    assert classify(["tʃ", "ə", "pʰ"])[0] == "ipa"
    with pytest.raises(InputError, match="--phone-set"):
        classify(["hello", "world"])


def test_our_gestures_close_the_lips_during_a_labial():
    phones = (Interval(0, 0.2, "aa"), Interval(0.2, 0.3, "m"), Interval(0.3, 0.5, "ay"))
    aperture = own_gestures(phones, ENGLISH, 50, 0.01)[:, 0]
    assert 20 <= aperture.argmin() < 30
    assert aperture.min() < 1 < 12 < aperture[10]


def test_the_command_tests_both_hypotheses(two_speakers, tmp_path, run_artic):
    run_artic("experiment", "noisy-channel", two_speakers.root, "--out", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    errors = {name: own["articulatory"]["rmse"] for name, own in results["mappings"].items()}
    assert (results["source"], results["n_prompts"]) == (["fsim0"], 10)
    # Both simulated speakers are noisy copies of these very gestures.
    assert errors["abstract_to_target"] < min(errors["source_to_target"], errors["unmapped"])
    assert results["better_source"] == "abstract"
    assert "not TADA" in (tmp_path / "report.html").read_text()


def write_tada(path, curves):
    names = ["LA", "TTCD", "TBCD", "PRO", "TTCL", "TBCL"]
    signals = [("audio", 1e4, np.zeros((50, 1))), ("JAW", 200.0, curves[:, [0, 6]])]
    signals += [("VEL", 200.0, curves[:, [7]])]
    signals += [(name, 200.0, curves[:, [n]]) for n, name in enumerate(names)]
    fields = [(name, object) for name in ("NAME", "SRATE", "SIGNAL")]
    savemat(path, {path.stem: np.array([signals], fields)})


def test_tada_files_in_another_tempo_serve_as_the_source(two_speakers, tmp_path):
    for utterance in two_speakers.utterances[:9]:
        phones = tuple(Interval(0.8 * a, 0.8 * b, label) for a, b, label in utterance.read_phones())
        curves = own_gestures(phones, ENGLISH, int(phones[-1].end * 200), 0.005)
        write_tada(
            path := tmp_path / f"{utterance.read_text().replace(' ', '_')}_traj_mv.mat", curves
        )
    np.testing.assert_allclose(read_tada(path, 0.01)[:50], curves[1:100:2], atol=1e-6)
    results = noisy_channel_experiment(two_speakers, tada=tmp_path).results
    errors = {name: own["articulatory"]["rmse"] for name, own in results["mappings"].items()}
    assert (results["abstract"], results["n_prompts"]) == ("TADA", 9)
    assert results["skipped"]["utterances that cannot be used"] == 4
    assert errors["abstract_to_target"] < errors["unmapped"]


def test_groups_must_differ_and_share_prompts(two_speakers):
    with pytest.raises(InputError, match="two separate groups"):
        noisy_channel_experiment(two_speakers, source=["fsim0"], target=["fsim0"])
    with pytest.raises(InputError, match="two prompts in common"):
        noisy_channel_experiment(two_speakers, only=["fsim0/0001", "msim1/0002"])


def test_errors_fall_on_the_phone_of_the_same_manner():
    words = [("stop", [["s", "t", "aa", "p"]]), ("the", [["dh", "ah"], ["dh", "iy"]])]
    fates, n_added = compare_phones(words, ["d", "aa", "dh", "iy", "m"], ENGLISH)
    wrong = [fate[1:] for fate in fates if fate.said != fate.phone]
    assert wrong == [("initial", "s", None), ("medial", "t", "d"), ("final", "p", None)]
    assert n_added == 1
    assert comparable(["dcl", "jh", "IX", "pcl", "h#"], "english") == ["jh", "ih", "p"]


@given(st.lists(st.booleans(), min_size=6, max_size=6))
def test_any_deletions_are_found(kept):
    phones = ["s", "p", "l", "ih", "n", "t"]
    fates, n_added = compare_phones(
        [("splint", [phones])], [*itertools.compress(phones, kept)], ENGLISH
    )
    assert ([fate.said is not None for fate in fates], n_added) == (kept, 0)


def test_planted_voicing_and_deletion_fill_their_cells(two_speakers, tmp_path, run_artic):
    corpus = shutil.copytree(two_speakers.root, tmp_path / "corpus")
    for path in corpus.glob("msim1/*.lab"):
        path.write_text(path.read_text().replace(" k\n", " g\n").replace(" sh\n", " sil\n"))
    options = "--lexicon", corpus / "lexicon.txt", "--out", tmp_path / "out"
    run_artic("experiment", "mispronunciation", corpus, *options)
    speakers = json.loads((tmp_path / "out/results.json").read_text())["speakers"]
    assert speakers["fsim0"]["commonest"] == []
    plosives, fricatives = (speakers["msim1"]["manners"][m] for m in ("plosives", "fricatives"))
    # Twice each: cat cool keep clean kid; black milk duck desk; shop sheep shell; dish.
    assert [cell["substituted"] for cell in plosives.values()] == [10, 0, 8]
    assert [cell["deleted"] for cell in fricatives.values()] == [6, 0, 2]


def test_labels_that_repeat_the_lexicon_are_called_so(two_speakers):
    outcome = mispronunciation_experiment(two_speakers, lexicon=two_speakers.root / "lexicon.txt")
    assert "forced alignment" in outcome.html


def test_the_channel_counts_a_take_once(two_microphones):
    only = [u.id for u in two_microphones if u.take[-4:] <= "0004"]
    assert len(only) == 16
    assert noisy_channel_experiment(two_microphones, only=only).results["n_utterances"] == 4
