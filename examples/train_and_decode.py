"""Train an HMM and DBN-A3 on a simulated session, decode from audio, and query the network."""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch

import artic
from artic.simulate.session import write_session

with TemporaryDirectory() as name:
    work = Path(name)
    corpus = write_session(work / "session", n_utterances=50)  # For real data: artic.read_corpus
    lists = artic.split(corpus, by="prompt", test_share=0.2)

    for kind in ("hmm", "dbn-a3"):
        model = artic.train(corpus, kind, work / f"{kind}.h5", only=lists.train, gaussians=8)
        result = artic.score(corpus, artic.decode(model, corpus, only=lists.test))
        print(
            f"{kind}, simulated: {result.frame_accuracy:.1%} of frames right, "
            f"{result.error_rate:.1%} phone errors"
        )

    # P(Av | the middle state of s, A = 0), from the pomegranate network.
    values = torch.tensor([[3 * model.phones.index("s") + 1, 0, 0, 0]])
    query = torch.masked.MaskedTensor(values, torch.tensor([[True, True, False, False]]))
    print("P(Av):", model.network.predict_proba(query)[2][0].numpy().round(2))

    aligned = artic.align(model, corpus, lexicon=corpus.root / "lexicon.txt", only=lists.test)
    print("Aligned:", *aligned[lists.test[0]].words[:3], sep="\n  ")
