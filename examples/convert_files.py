"""Hand a simulated session on to other tools: ``python examples/convert_files.py FOLDER``."""

import sys
from pathlib import Path

import artic
from artic.simulate.session import write_session

out = Path(sys.argv[1] if len(sys.argv) > 1 else "converted")
if not (out / "session").exists():
    write_session(out / "session", n_utterances=4)
corpus = artic.read_corpus(out / "session")
facts = artic.info(corpus.root, deep=True)
print(f"{facts['n_utterances']} simulated utterances; damaged files: {len(facts['damaged'])}")

# The whole corpus: for Praat, for MVIEW, for Kaldi, and as one table for R.
lips = ["upper_lip", "lower_lip"]
artic.convert(corpus, out / "praat", to="wav", sensors=lips)
artic.convert(corpus, out / "mview", to="mat")
artic.convert(corpus, out / "kaldi", to="kaldi")
artic.convert(corpus, out / "lips.csv", sensors=lips)

# One utterance, in pandas and in MNE.
utterance = corpus.utterances[0]
recording, phones = utterance.read_recording().select(lips), utterance.read_phones()
print(artic.to_pandas(recording).describe().round(1))
epochs = artic.to_epochs(recording, phones, before=0.1, after=0.1)
height = epochs.get_data("lower_lip_z")[:, 0].max(axis=1)
print("Highest lower lip (mm) around each phone:")
print(epochs.metadata.assign(height=height).groupby("label")["height"].mean().round(1))
print(f"Wrote {out}.")
