"""Training the DBNs. While codes are observed, the phone boundaries stay fixed.

Each phone has its own quantiser, so two phones would score different observations for one
frame, and their likelihoods could not be compared.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.models.dbn.arc import add_arc
from artic.models.dbn.codes import encode_segments, fit_codebook
from artic.models.dbn.network import STRUCTURES, Parents, read_structure, refit_network
from artic.models.dbn.tying import as_cells, tie_cells
from artic.models.engine.em import Trainer, update
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch
from artic.models.examples import Example
from artic.models.hmm import Start
from artic.models.model import AcousticModel, Articulation
from artic.models.recipe import Recipe
from artic.models.segments import group_tokens

_OBSERVED_PASSES = 4


def grow_dbn(
    start: Start, examples: Sequence[Example], recipe: Recipe, trainer: Trainer
) -> AcousticModel:
    """Quantise the articulation, and train a Gaussian for each state and code."""
    model, segments = start.model, start.segments
    parents = STRUCTURES[recipe.kind] if recipe.network is None else read_structure(recipe.network)
    codebook, skipped = fit_codebook(examples, segments, len(model.phones), recipe, trainer.workers)
    shuffle = recipe.seed if recipe.shuffle_codes else None
    codes = encode_segments(codebook, examples, segments, trainer.workers, shuffle)
    batches = []
    for (phone, _), batch in zip(group_tokens(segments), start.batches, strict=True):
        own, codes[phone] = np.split(codes[phone], [len(batch.frames)])
        batches.append(replace(batch, codes=own))

    hmms, shares = train_on_codes(model.hmms, batches, codebook.sizes, parents, recipe, trainer)
    return replace(
        model,
        hmms=hmms,
        articulation=Articulation(codebook, parents, shares, recipe.arc),
        record=replace(model.record, skipped=(*model.record.skipped, *skipped)),
    )


def train_on_codes(
    single: Hmms,
    batches: Sequence[Batch],
    code_sizes: Array,
    parents: Parents,
    recipe: Recipe,
    trainer: Trainer,
) -> tuple[Hmms, Array]:
    """Return a DBN's parameters, and (phone, state) the share of the frames.

    Parameters
    ----------
    single
        The phone models with one Gaussian in each state.
    batches
        Of single phones, with (time, stream) codes.
    code_sizes
        (stream, phone) the number of codes.
    """
    n_codes = int(code_sizes.max())
    hmms = _with_codes(single, code_sizes[: 3 if recipe.kind == "dbn-a2" else 1], n_codes)
    hmms = trainer.run(hmms, batches, _OBSERVED_PASSES - 1)
    if recipe.is_tied:
        hmms = tie_cells(hmms, batches, code_sizes)
        batches = [replace(b, codes=as_cells(np.asarray(b.codes), n_codes)) for b in batches]

    def last_pass(hmms: Hmms, batches: Sequence[Batch]) -> tuple[Hmms, Array]:
        statistics = trainer.expect(hmms, batches)
        counts = np.bincount(hmms.emissions.streams[0].states, statistics.moments[0][:, -1]) + 1e-3
        hmms = update(hmms, statistics, trainer.smoothing)
        shares = (counts / counts.sum()).reshape(len(hmms.sizes), -1)
        return refit_network(hmms, statistics, parents, n_codes), shares

    hmms, shares = last_pass(hmms, batches)
    hidden = [replace(batch, codes=None) for batch in batches]
    for _ in range(recipe.hidden_passes):
        hmms, shares = last_pass(hmms, hidden)
    if recipe.arc:
        hmms = add_arc(hmms, batches, trainer)
    return hmms, shares


def _with_codes(single: Hmms, code_sizes: Array, n_codes: int) -> Hmms:
    """Copy each state's Gaussian for each code, in one block of columns for each stream."""
    (whole,), streams = single.emissions.streams, []
    if whole.dim % len(code_sizes):
        raise InputError(f"dbn-a2 needs features in three equal blocks; got {whole.dim} columns.")
    for columns, of_phone in zip(
        np.split(np.arange(whole.dim), len(code_sizes)), code_sizes, strict=True
    ):
        sizes = np.repeat(of_phone, single.sizes)
        used = np.arange(n_codes) < sizes[:, None]
        streams.append(
            Stream(
                sizes=sizes,
                weights=np.repeat(1 / sizes, sizes),
                means=np.repeat(whole.means[:, columns], sizes, axis=0),
                variances=np.repeat(whole.variances[:, columns], sizes, axis=0),
                code_components=used * np.arange(n_codes),
                code_probabilities=used / sizes[:, None],
            )
        )
    return replace(single, emissions=Emissions(tuple(streams)))
