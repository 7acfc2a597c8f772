"""Pictures of a simulated corpus and its models: ``python examples/gallery_corpus.py FOLDER``."""

import sys
import tempfile
from pathlib import Path

import artic
from artic.simulate.session import write_session
from artic.simulate.speakers import Speaker

out = Path(sys.argv[1] if len(sys.argv) > 1 else "gallery")
with tempfile.TemporaryDirectory() as scratch:
    speakers = [Speaker("typical"), Speaker("weak", severity=0.8)]
    corpus = write_session(Path(scratch), speakers=speakers, n_utterances=30)

    mouth = ["tongue_tip", "tongue_middle", "tongue_back", "upper_lip", "lower_lip"]
    phones = ["iy", "aa", "t", "k"]
    artic.plot(corpus, out / "ellipses.png", kind="ellipses", speaker="typical", phones=phones)
    artic.plot(corpus, out / "speakers.png", kind="speakers", phones=phones, sensors=mouth)
    artic.plot(
        corpus,
        out / "repetitions.png",
        kind="repetitions",
        speaker="typical",
        label="p",
        sensors=["lower_lip"],
        components=["up", "speed"],
    )

    ids = [utterance.id for utterance in corpus if utterance.speaker == "typical"]
    hmm, dbn = (artic.train(corpus, kind, only=ids[:20]) for kind in ("hmm", "dbn-a"))
    decoded = artic.decode(dbn, corpus, only=ids[20:])

    artic.plot(dbn, out / "network.png")
    artic.plot(
        dbn,
        out / "codebook.png",
        kind="codebook",
        phones=phones,
        palate=corpus.root / "typical" / "palate.csv",
        title="simulated",
    )
    artic.plot([hmm, dbn], out / "training.png", kind="training", title="simulated")
    artic.plot(corpus, out / "decoded.png", kind="decoded", decoded=decoded)
    artic.plot(corpus, out / "confusions.png", kind="confusions", decoded=decoded)
