"""Every kind of model on an encoder's features. The speech is simulated."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy.signal import resample_poly

import artic
from artic.core.audio import Audio
from artic.core.errors import InputError
from artic.ema_io.audio import write_audio
from artic.features.reduction import fit_reduction
from artic.features.sources import choose_source


def split(corpus):
    ids = list(corpus.by_id)
    return ids[:20], ids[20:]


@pytest.mark.parametrize("kind", ["hmm", "dbn-a", "dbn-a2", "dbn-a3", "triphone", "sat"])
def test_each_recogniser_learns_and_keeps_its_encoder(spoken, tiny, tmp_path, kind):
    train, test = split(spoken)
    options = {"features": "ssl", "encoder": tiny, "gaussians": 2}
    model = artic.train(spoken, kind, tmp_path / "m.h5", only=train, **options)
    decoded = artic.decode(tmp_path / "m.h5", spoken, only=test)
    assert artic.score(spoken.select(test), decoded).frame_accuracy > 0.6
    assert decoded.hypotheses == artic.decode(model, spoken, only=test, jobs=1).hypotheses
    assert f"layers 2, 3 of {tiny.resolve()} (SHA-256" in model.describe()["features"]


def test_transcripts_alone_train_adapt_and_give_words(spoken, tiny):
    (train, test), lexicon = split(spoken), spoken.root / "lexicon.txt"
    options = {"features": "ssl", "encoder": tiny, "gaussians": 2, "use_labels": False}
    model = artic.train(spoken, only=train, lexicon=lexicon, **options)
    adapted = artic.adapt(model, spoken, only=train[:8])
    grammar = [spoken[name].read_text() for name in spoken.by_id]
    (path := tiny.parent / "phrases.txt").write_text("\n".join(grammar))
    decoded = artic.decode(adapted, spoken, only=test, grammar=path)
    assert artic.score(spoken.select(test), decoded).error_rate == 0


def test_the_commands_need_no_torch_once_the_cache_is_warm(spoken, tiny, tmp_path, run_artic):
    model = tmp_path / "m.h5"
    train = ["train", spoken.root, "--out", model, "--gaussians", 1, "--features", "ssl"]
    train += ["--encoder", tiny, "--layers", "2, 0"]
    run_artic(*train)
    assert "layers 0, 2 of" in run_artic("info", model).stdout
    script = "import sys; sys.modules['torch'] = None; from artic.cli import main; main()"
    for job in ("decode", "align"):
        arguments = [job, model, spoken.root, "--out", tmp_path / job]
        subprocess.run([sys.executable, "-c", script, *arguments], check=True)
        assert len(list((tmp_path / job).rglob("*.TextGrid"))) == len(spoken)


def test_frames_match_those_of_mfccs_at_any_rate_that_has_the_band(spoken, tiny, tmp_path):
    source, band = choose_source(spoken, "ssl", tiny), spoken.utterances[0].read_audio().samples
    band = resample_poly(band / np.abs(band).max() / 2, 3, 4)  # Nothing is left near 8 kHz.
    for rate in (48_000, 16_000, 8000):
        write_audio(
            tmp_path / "rates" / f"{rate}.wav", Audio(resample_poly(band, rate, 12_000), rate)
        )
    corpus = artic.read_corpus(tmp_path / "rates")
    expected, _ = source.extract(corpus["16000"])
    assert len(expected) == len(choose_source(spoken, "mfcc").extract(corpus["16000"])[0])
    assert np.corrcoef(source.extract(corpus["48000"])[0].flat, expected.flat)[0, 1] > 0.98
    with pytest.raises(InputError, match="8000 Hz lacks the band"):
        source.extract(corpus["8000"])
    narrow = choose_source(corpus.select(["8000"]), "ssl", tiny)
    low, high = (narrow.extract(corpus[name])[0] for name in ("8000", "48000"))
    assert np.corrcoef(low.flat, high.flat)[0, 1] > 0.98


def test_a_broken_recording_is_skipped_and_counted(spoken, tiny, tmp_path):
    root = shutil.copytree(spoken.root, tmp_path / "corpus")
    next(root.rglob("*.wav")).write_bytes(b"RIFF")
    model = artic.train(root, features="ssl", encoder=tiny, gaussians=1)
    assert len(model.record.utterances) == len(spoken) - 1
    assert model.describe()["skipped"]["utterances that cannot be used"] == 1


@pytest.mark.parametrize("layers", [[4], [-1], [], [1.5], "one", "1-3"])
def test_layers_that_do_not_exist_are_refused(spoken, tiny, layers):
    with pytest.raises(InputError, match="from 0 to 3"):
        choose_source(spoken, "ssl", tiny, layers)


def test_the_reduction_is_pca_without_constant_or_repeated_columns():
    rng = np.random.default_rng(0)
    free = rng.normal(size=(2000, 5)) @ rng.normal(size=(5, 5)) * [1, 10, 100, 1, 1] + 50
    frames = np.column_stack([free, free[:, 0], np.full(2000, 0.1)])
    reduced = fit_reduction(np.split(frames, 4)).apply(frames)
    expected = np.linalg.eigvalsh(np.corrcoef(frames[:, :6].T))[:0:-1]
    np.testing.assert_allclose(np.cov(reduced.T, ddof=0), np.diag(expected), atol=1e-3)


@pytest.mark.real_encoder
def test_the_default_encoder_beats_mfccs_on_real_speech(real_data, request):
    if "real_encoder" not in request.config.getoption("markexpr"):
        pytest.skip("downloads 1 GB, so it runs only with -m real_encoder")
    corpus = artic.read_corpus(root := real_data("arctic"))
    train, dev = ((root / "lists" / name).read_text().split() for name in ("train", "dev"))
    errors = {}
    for features in ("mfcc", "ssl"):
        model = artic.train(corpus, only=train[:50], features=features)
        decoded = artic.decode(model, corpus, only=dev[:15])
        errors[features] = artic.score(corpus.select(dev[:15]), decoded).error_rate
    assert "(revision " in model.describe()["features"]
    assert errors["ssl"] < 0.7 * errors["mfcc"]
