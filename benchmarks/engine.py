"""The engine's steps beside Kaldi, hmmlearn, pomegranate and the matrix product alone.

Frames a CPU second on one thread, on ARCTIC's training list, with 16 Gaussians in each state.
Kaldi runs its own 2,000 Gaussians with Viterbi EM, a beam and file input.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from kaldi import SCALES, Kaldi, train_phones
from timing import data_folder, time_call

import artic
from artic.cli.printing import print_table
from artic.core.workers import Workers, start_workers
from artic.language.phone_graph import phone_sequence
from artic.models.engine.graph import compile_graph
from artic.models.engine.inference import Batch, viterbi
from artic.models.engine.statistics import accumulate
from artic.models.engine.update import Smoothing
from artic.models.examples import read_examples
from artic.models.segments import find_segments, segment_batches
from artic.models.stacking import stack_frames

STEPS = ("EM, known boundaries", "EM, transcript", "EM, phone loop", "Viterbi, bigram", "MFCC")
_PEER_FRAMES = 1000


def _kaldi_seconds(corpus: artic.Corpus, work: Path) -> dict[str, float]:
    kaldi = Kaldi(work)
    phones = train_phones(kaldi, corpus)
    tokens = [(u.id, t) for u in corpus for t in u.read_phones() if t.end - t.start > 0.035]
    kaldi.write("segments", ((f"{i:07}", name, *t[:2]) for i, (name, t) in enumerate(tokens)))
    kaldi.write("said", ((f"{i:07}", 1 + phones.index(t.label)) for i, (_, t) in enumerate(tokens)))
    kaldi.run(
        "preparation",
        "extract-feature-segments --min-segment-length=0.03 --max-overshoot=0.1 ark:train.ark "
        "segments ark:pieces.ark",
        "compile-train-graphs tree final.mdl L.fst ark:said ark:piece-fsts",
    )
    gather = "gmm-acc-stats-ali final.mdl ark:{}.ark ark:ali acc"
    align = (
        f"gmm-align-compiled {SCALES} --beam=10 --retry-beam=40 final.mdl "
        "ark:{} ark:{}.ark ark:ali"
    )
    search = (
        "gmm-decode-faster --acoustic-scale=0.25 --beam=16 final.mdl HCLG.fst "
        "ark:train.ark ark:heard ark:ali"
    )
    kaldi.run(STEPS[0], align.format("piece-fsts", "pieces"), gather.format("pieces"))
    kaldi.run(STEPS[1], align.format("fsts", "train"), gather.format("train"))
    kaldi.run(STEPS[3], search)
    kaldi.run(STEPS[2], gather.format("train"))
    kaldi.cpu[STEPS[2]] += kaldi.cpu[STEPS[3]]
    kaldi.run(STEPS[4], "compute-mfcc-feats scp:train.scp ark:static.ark")
    return kaldi.cpu


def _python_peers(model: artic.AcousticModel, frames: np.ndarray) -> dict[str, dict[str, Callable]]:
    import torch
    from hmmlearn.hmm import GMMHMM

    torch.set_num_threads(1)
    dense, (stream,) = artic.to_pomegranate(model), model.hmms.emissions.streams
    shape, moves = (len(stream.sizes), 16, -1), dense.edges.exp().numpy()
    peer = GMMHMM(shape[0], 16, covariance_type="diag", n_iter=1, init_params="", params="")
    peer.startprob_, peer.transmat_ = (
        dense.starts.exp().numpy(),
        moves / moves.sum(1, keepdims=True),
    )
    peer.weights_ = stream.weights.reshape(shape[:2])
    peer.means_, peer.covars_ = stream.means.reshape(shape), stream.variances.reshape(shape)
    return {
        "hmmlearn": {
            STEPS[2]: lambda: peer.score_samples(frames),
            STEPS[3]: lambda: peer.decode(frames),
        },
        "pomegranate": {
            STEPS[2]: lambda: dense.summarize(frames[None]),
            STEPS[3]: lambda: dense.viterbi(frames[None]),
        },
    }


def main() -> None:
    """Print our frames a second, and how many times each peer's that is."""
    corpus = artic.read_corpus(folder := data_folder("arctic"), only=folder / "lists/train")
    model = artic.train(corpus, gaussians=16, frames_per_gaussian=1, smoothing=Smoothing(1, 12))
    examples, _ = read_examples(corpus, model.front_end, Workers())
    hmms, frames = model.hmms, stack_frames(examples, model.front_end)
    segments, _ = find_segments(examples, model.phones, model.front_end.step)
    whole, loop = np.split(frames, segments.offsets[1:-1]), compile_graph(model.phone_loop(), hmms)
    known = segment_batches(segments, frames, hmms)
    said = [compile_graph(phone_sequence(phones), hmms) for phones in segments.sequences()]
    jobs = (
        lambda: accumulate(hmms, known),
        lambda: accumulate(hmms, map(Batch, said, whole)),
        lambda: accumulate(hmms, (Batch(loop, own) for own in whole)),
        lambda: [viterbi(hmms, Batch(loop, own)) for own in whole],
        lambda: [len(model.front_end.extract(utterance).static) for utterance in corpus],
    )
    with TemporaryDirectory() as work:
        theirs = _kaldi_seconds(corpus, Path(work))
    peers = _python_peers(model, frames[:_PEER_FRAMES].astype(float))
    parameters = hmms.emissions.streams[0].natural_parameters()
    block, product = np.ones((1000, 85), np.float32), np.empty((len(parameters), 1000), np.float32)
    rows = []
    with start_workers(1):
        limit = (
            1e5
            / time_call(
                lambda: [np.matmul(parameters, block.T, product) for _ in range(100)], 3
            ).cpu
        )
        for step, job in zip(STEPS, jobs, strict=True):
            rate = len(frames) / time_call(job, 3).cpu
            rows.append(
                {"step": step, "frames a second": f"{rate:,.0f}"}
                | {"Kaldi": f"{rate * theirs[step] / len(frames):.1f}x"}
                | {
                    k: f"{rate * time_call(own[step]).cpu / _PEER_FRAMES:.0f}x"
                    if step in own
                    else ""
                    for k, own in peers.items()
                }
                | {"of the product's limit": f"{rate / limit:.0%}" if step in STEPS[2:4] else ""}
            )
    print_table(rows)


if __name__ == "__main__":
    main()
