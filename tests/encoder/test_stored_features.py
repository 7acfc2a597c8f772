"""Precomputed features: MFCCs of simulated speech, saved as other systems would save them."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import artic
from artic.core.errors import ArticError, InputError
from artic.core.frames import Frames, frame_centres
from artic.ema_io.htk import write_htk
from artic.ema_io.kaldi_matrices import write_archive
from artic.features.mfcc import MFCC_42
from artic.features.sources import choose_source
from artic.features.stored import find_step


@pytest.fixture(scope="module")
def cepstra(spoken):
    return {utterance.id: MFCC_42.extract(utterance)[0][1:-1] for utterance in spoken}


def save(path, features):
    if path.suffix == ".ark":
        write_archive(path, [(name.replace("/", "_"), v) for name, v in features.items()])
        return path
    for name, values in features.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if path.name == "htk":
            write_htk(path / f"{name}.htk", Frames(values, 0.01))
        else:
            np.save(path / f"{name}.npy", values)
    return path


def accuracy(model, corpus):
    test = corpus.select(list(corpus.by_id)[20:])
    return artic.score(test, artic.decode(model, test)).frame_accuracy


@pytest.mark.parametrize("name", ["npy", "htk", "feats.ark"])
def test_each_format_recognises_as_well_as_built_in_mfccs(spoken, cepstra, tmp_path, name):
    options = {"only": list(spoken.by_id)[:20], "gaussians": 2}
    artic.train(spoken, out=tmp_path / "m.h5", features=save(tmp_path / name, cepstra), **options)
    expected = accuracy(artic.train(spoken, **options), spoken)
    assert accuracy(tmp_path / "m.h5", spoken) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(("step", "lost"), [(0.01, 1), (0.02, 0), (0.005, 2), (256 / 22_050, 0)])
def test_frames_land_at_their_own_times(spoken, tmp_path, step, lost):
    """Each stored frame holds the time of its centre."""
    clocks = {
        u.id: frame_centres(round(u.read_audio().duration / step), step)[lost : -lost or None, None]
        for u in spoken
    }
    source = choose_source(spoken, save(tmp_path / "clocks", clocks))
    for utterance in spoken:
        static, _ = source.extract(utterance)
        times = static[:, 0] / source.reduction.basis[0] + source.reduction.centre
        np.testing.assert_allclose(times[3:-3], frame_centres(len(times), 0.01)[3:-3], atol=0.008)


@given(st.sampled_from([0.005, 0.01, 0.0125, 0.02, 0.04]), st.integers(-2, 1), st.integers(0, 99))
def test_the_step_is_found_despite_the_ends_and_some_wrong_files(step, extra, seed):
    durations = np.random.default_rng(seed).uniform(0.5, 8, 40)
    counts = (durations / step).astype(int) + extra
    counts[:5] //= 2
    assert find_step(counts, durations) == pytest.approx(step, rel=0.003)


def test_another_corpus_never_gets_the_training_features(spoken, cepstra, tmp_path):
    source = choose_source(spoken, save(tmp_path / "feats", cepstra))
    other = artic.read_corpus(shutil.copytree(spoken.root, tmp_path / "other"))
    with pytest.raises(ArticError, match=r"Put those of this corpus at .*other.feats"):
        source.extract(other.utterances[0])
    save(other.root / "feats", {k: 2 * source.reduction.centre - v for k, v in cepstra.items()})
    ours, theirs = (source.extract(c.utterances[0])[0] for c in (spoken, other))
    np.testing.assert_allclose(theirs, -ours, atol=1e-3)


def test_features_beside_the_audio_move_with_their_corpus(spoken, cepstra, tmp_path):
    root = save(shutil.copytree(spoken.root, tmp_path / "first"), cepstra)
    model = artic.train(root, features=root, gaussians=1)
    assert accuracy(model, artic.read_corpus(root.rename(tmp_path / "second"))) > 0.6


def test_a_rewritten_archive_is_read_anew(spoken, cepstra, tmp_path):
    source = choose_source(spoken, path := save(tmp_path / "feats.ark", cepstra))
    before, _ = source.extract(spoken.utterances[3])
    save(path, dict(list(cepstra.items())[:0:-1]))
    np.testing.assert_array_equal(source.extract(spoken.utterances[3])[0], before)


def test_wrong_files_are_skipped_and_named(spoken, cepstra, tmp_path):
    short, narrow, missing, *_ = cepstra
    wrong = cepstra | {short: cepstra[short][:-20], narrow: cepstra[narrow][:, :5]}
    del wrong[missing]
    model = artic.train(spoken, features=save(tmp_path / "feats", wrong), gaussians=1)
    details = " ".join(skip.detail for skip in model.record.skipped)
    for text in (f"{short} lasts", f"{narrow} has 5 columns", f"{missing} has no features"):
        assert text in details
    assert len(model.record.utterances) == len(spoken) - 3


def test_features_that_cannot_be_right_are_refused(spoken, cepstra, tmp_path):
    with pytest.raises(InputError, match="do not follow the lengths"):
        choose_source(spoken, save(tmp_path / "turned", {k: v.T for k, v in cepstra.items()}))
    with pytest.raises(InputError, match="never change"):
        choose_source(spoken, save(tmp_path / "flat", {k: 0 * v for k, v in cepstra.items()}))
    with pytest.raises(ArticError, match="features for no utterance"):
        choose_source(spoken, save(tmp_path / "others", {"x": np.ones((9, 9))}))
    with pytest.raises(InputError, match="mfcc, mfcc39, ssl, or a folder"):
        choose_source(spoken, "wav2vec")
