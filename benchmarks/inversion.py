"""Inversion and the experiments on information, timed as whole commands on mandarin_ema.

Ratios: the joint mixture's EM beside scikit-learn's, and inversion beside the audio's length.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from timing import data_folder, time_artic, time_call

import artic
from artic.models.inversion.mixture import fit_mixture


def main() -> None:
    """Print processor seconds on one thread."""
    rng = np.random.default_rng(0)
    rows = (
        rng.normal(size=(30_000, 27)) + 2 * rng.normal(size=(32, 27))[rng.integers(32, size=30_000)]
    )
    peer = GaussianMixture(32, max_iter=15, tol=0, init_params="random_from_data", random_state=0)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ours, theirs = (
            time_call(f).cpu for f in (lambda: fit_mixture(rows, 32), lambda: peer.fit(rows))
        )
    print(f"15 passes of EM: {ours:.2f} s, scikit-learn {theirs:.2f} s, {theirs / ours:.1f} times")

    corpus = data_folder("mandarin_ema")
    lists, seconds = (
        corpus / "lists",
        sum(u.read_audio().duration for u in artic.read_corpus(corpus)),
    )
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "train"
        commands = {
            "train": ["train", corpus, "--model", "inversion", "--list", lists / "DPM.texts.train"],
            "invert": ["invert", model, corpus],
            "entropy": ["experiment", "entropy", corpus],
            "noisy-channel": ["experiment", "noisy-channel", corpus],
            "mispronunciation": [
                "experiment",
                "mispronunciation",
                corpus,
                "--lexicon",
                lists / "lexicon.txt",
            ],
        }
        for name, command in commands.items():
            cost = time_artic(*command, "--out", Path(folder) / name, "--jobs", 1, watch=True)
            speed = f", {seconds / cost.cpu:.0f} times real time" * (name == "invert")
            print(f"{name}: {cost.cpu:.1f} s, {cost.peak:.0f} MB{speed}", flush=True)


if __name__ == "__main__":
    main()
