"""Train and test on features from another system: here log spectra of simulated speech."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import spectrogram

import artic
from artic.simulate.session import write_session

with tempfile.TemporaryDirectory() as scratch:
    corpus = write_session(Path(scratch), n_utterances=30)

    # One (time, dim) matrix for each utterance, under its id. Any width and step will do.
    folder = corpus.root / "spectra"
    for utterance in corpus:
        audio = utterance.read_audio()
        *_, powers = spectrogram(audio.samples, audio.rate, "hann", nperseg=320, noverlap=120)
        (folder / utterance.id).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{utterance.id}.npy", np.log(powers.T + 1e-12))

    ids = list(corpus.by_id)
    for features in ("mfcc", folder):
        model = artic.train(corpus, only=ids[:24], features=features)
        score = artic.score(corpus, artic.decode(model, corpus, only=ids[24:]), only=ids[24:])
        print(f"{model.describe()['features']}\n  {score.error_rate:.1%} phone errors (simulated)")
