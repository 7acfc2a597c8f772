"""Models and codes for use in pomegranate."""

from typing import Any

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.skips import report_skips
from artic.core.workers import start_workers
from artic.ema_io.corpora.reading import CorpusLike, Selection, read_corpus
from artic.language.phone_loop import loop_probabilities
from artic.models.dbn.codes import encode_segments
from artic.models.examples import add_movement, read_examples
from artic.models.segments import find_segments
from artic.models.storage import ModelLike, read_model


def to_pomegranate(model: ModelLike, loop: str | None = None) -> Any:
    """Return a model, joined by its phone loop, as a pomegranate ``DenseHMM`` in float64.

    Its states are those of ``model.phones``, phone after phone, and it takes the frames of
    ``model.front_end``. It has the likelihood and the best path of `artic.decode` with
    ``weight=1`` and ``penalty=0``. DBN-A2, a product of mixtures, has no such form.
    """
    import torch
    from pomegranate.distributions import Normal
    from pomegranate.gmm import GeneralMixtureModel
    from pomegranate.hmm import DenseHMM

    model = read_model(model)
    hmms, (stream, *others) = model.hmms, model.hmms.emissions.streams
    if others or hmms.emissions.n_states != hmms.sizes.sum():
        raise InputError(f"pomegranate has no HMM like {model.kind}. Export hmm, dbn-a or dbn-a3.")
    pairs = loop_probabilities(model.pair_counts, loop or model.search.loop)
    owners = np.append(np.repeat(np.arange(len(model.phones)), hmms.sizes), -1)
    entries = np.concatenate([*(t.probabilities[-1, :-1] for t in hmms.topologies), [1]])
    exits = np.concatenate([*(t.probabilities[:-1, -1] for t in hmms.topologies), [1]])
    edges = exits[:, None] * pairs[np.ix_(owners, owners)] * entries
    for first, topology in zip(hmms.state_offsets, hmms.topologies, strict=False):
        own = slice(first, first + topology.n_states)
        edges[own, own] += topology.probabilities[:-1, :-1]

    def mixture(state: int) -> Any:
        rows = slice(*stream.offsets[state : state + 2])
        gaussians = [
            Normal(torch.tensor(mean), torch.tensor(variance), covariance_type="diag")
            for mean, variance in zip(stream.means[rows], stream.variances[rows], strict=True)
        ]
        return GeneralMixtureModel(gaussians, priors=torch.tensor(stream.weights[rows]))

    table = torch.tensor(edges)
    states = [mixture(state) for state in range(len(stream.sizes))]
    return DenseHMM(states, table[:-1, :-1], table[-1, :-1], table[:-1, -1]).double()


def read_codes(
    model: ModelLike, corpus: CorpusLike, *, only: Selection = None, jobs: int | None = None
) -> Array:
    """Return (frame, node) the values of a DBN's nodes in a labelled corpus, to learn a structure.

    The columns are those of ``model.network``. The states share each phone in equal parts.
    Frames without articulation are left out.
    """
    model, corpus = read_model(model), read_corpus(corpus, only=only)
    if model.articulation is None:
        raise InputError(f"A model of kind {model.kind} has no codes. Train a DBN.")
    codebook, n_states = model.articulation.codebook, model.articulation.state_shares.shape[1]
    if unknown := corpus.speakers.keys() - codebook.normaliser.speakers:
        raise InputError(f"The model has no codes for speaker {min(unknown)}. Train it on them.")
    with start_workers(jobs) as workers:
        examples, skipped = read_examples(corpus, model.front_end, workers)
        examples, unusable = add_movement(examples, model.front_end.step, workers)
        segments, unlabelled = find_segments(examples, model.phones, model.front_end.step)
        encoded = encode_segments(codebook, examples, segments, workers)
    if not len(segments.phones):
        raise InputError(f"{corpus.root} has no labels in the model's phones. Align it first.")
    report_skips([*skipped, *unusable, *unlabelled])
    states = np.concatenate(segments.parts(n_states))
    rows = np.vstack(
        [
            np.column_stack([states[segments.select(segments.phones == phone).rows], codes])
            for phone, codes in encoded.items()
        ]
    )
    return rows[rows[:, 1] >= 0]
