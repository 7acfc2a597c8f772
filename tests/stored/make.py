"""Store a simulated file of each kind in the current format: ``python tests/stored/make.py DIR``.

Run it once for each new format version, into a new folder. Never remake an earlier folder.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import artic
from artic.simulate.session import write_session

MODELS = {
    "hmm": ("hmm", {}),
    "dbn-a-arc": ("dbn-a", {"arc": True}),
    "dbn-a2": ("dbn-a2", {}),
    "dbn-a3": ("dbn-a3", {}),
    "sat": ("sat", {"leaves": 30}),
}


def observe(folder):
    """What the stored files give when they are used."""
    corpus, sweep = artic.read_corpus(folder / "corpus"), artic.read_recording(folder / "sweep.h5")
    (estimate,) = artic.invert(folder / "inversion.h5", corpus).estimates.values()
    heard = {
        name: artic.decode(folder / f"{name}.h5", corpus)["said"] for name in [*MODELS, "adapted"]
    }
    return {
        "texts": {name: " ".join(hypothesis.tokens) for name, hypothesis in heard.items()}
        | {"sensors": " ".join(sweep.sensors), "history": " ".join(sweep.history)},
        "numbers": {name: [token.end for token in h.tiers["phones"]] for name, h in heard.items()}
        | {
            "sweep": [
                sweep.rate,
                *sweep.positions[7, 0].tolist(),
                *sweep.orientations[7, 0].tolist(),
            ],
            "inversion": np.mean(estimate.recording.positions, axis=0).ravel().tolist(),
            "decoding": [artic.score(corpus, folder / "decoded").frame_accuracy],
        },
    }


def make(folder):
    (folder / "corpus").mkdir(parents=True)
    with TemporaryDirectory() as work:
        session = write_session(Path(work, "s"), n_utterances=12, speakers=2, texts=["blue moon"])
        small = {"gaussians": 2, "dimensions": 6, "lexicon": session.root / "lexicon.txt"}
        for name, (kind, options) in MODELS.items():
            artic.train(session, kind, folder / f"{name}.h5", **small, **options)
        artic.adapt(folder / "hmm.h5", session, folder / "adapted.h5")
        artic.train(
            session, "inversion", folder / "inversion.h5", method="ridge", sensors=["tongue_tip"]
        )
        said = session.utterances[0]
        artic.write_hdf5(folder / "sweep.h5", said.read_recording().excerpt(0, 20))
        soundfile.write(folder / "corpus/said.flac", said.read_audio().samples, 16_000)
        (folder / "corpus/said.lab").write_bytes(said.labels.path.read_bytes())
    artic.decode(folder / "hmm.h5", folder / "corpus", folder / "decoded")
    (folder / "expected.json").write_text(json.dumps(observe(folder)) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]))
