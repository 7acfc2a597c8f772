"""The E step: everything that re-estimation needs to know about the data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from artic.core.arrays import Array
from artic.core.scratch import digest_of
from artic.core.workers import Workers, in_groups
from artic.models.engine import mixture_kernels as kernels
from artic.models.engine.hmms import Hmms
from artic.models.engine.inference import Batch, forward_backward
from artic.models.engine.scorer import Scores

_FRAMES_PER_TASK = 10_000
_MOST_TASKS = 48


@dataclass(frozen=True, eq=False)
class Statistics:
    """Expected counts under one model.

    Attributes
    ----------
    moments
        For each stream, (component, 2 dim + 1): the sum of frames, of their squares, and of 1.
    code_counts
        For each stream, (state, code) counts of the observed codes; (state, 0) without a table.
    transition_counts
        (transition,).
    log_likelihood, n_frames
        Of the sequences that have a path.
    n_failed
        The number of sequences that have none.
    """

    moments: tuple[Array, ...] = field(repr=False)
    code_counts: tuple[Array, ...] = field(repr=False)
    transition_counts: Array = field(repr=False)
    log_likelihood: float
    n_frames: int
    n_failed: int


@dataclass(frozen=True, eq=False)
class KnownStates:
    """(time, dim) ``frames`` in runs of some ``lengths``, each in one of the ``states``.

    Only the component is hidden. The model must have one stream, and no transition is counted.
    """

    states: Array = field(repr=False)
    lengths: Array = field(repr=False)
    frames: Array = field(repr=False)

    @cached_property
    def digest(self) -> str:
        """As for `Batch`."""
        return digest_of(self.states, self.lengths, self.frames[:])


Data = Sequence[Batch | KnownStates]


def accumulate(hmms: Hmms, batches: Iterable[Batch | KnownStates]) -> Statistics:
    """Run forward-backward over batches, and gather their statistics."""
    streams = hmms.emissions.streams
    moments = tuple(np.zeros((len(s.weights), 2 * s.dim + 1)) for s in streams)
    code_counts = tuple(
        np.zeros((len(s.sizes), 0) if s.code_components is None else s.code_components.shape)
        for s in streams
    )

    def visit(states: Array, _: slice, scores: Scores, occupancy: Array) -> None:
        for stream, part, table, counts in zip(
            streams, scores.streams, moments, code_counts, strict=True
        ):
            kernels.add_moments(
                part.frames, occupancy, part.terms, part.totals, stream.offsets, states, table
            )
            if len(part.codes):
                kernels.add_codes(occupancy, states, part.codes, counts)

    transition_counts = np.zeros(len(hmms.log_transitions))
    log_likelihood, n_frames, n_failed = 0.0, 0, 0
    for batch in batches:
        if isinstance(batch, KnownStates):
            frames, (tables,) = (
                np.ascontiguousarray(batch.frames[:], np.float32),
                hmms.scorer.tables,
            )
            log_likelihood += kernels.add_known(
                frames, batch.states, batch.lengths, tables, *moments
            )
            n_frames += len(frames)
            continue
        totals, counts = forward_backward(hmms, batch, partial(visit, batch.states))
        lengths = np.array([len(batch.frames)]) if batch.lengths is None else batch.lengths
        found = totals > -np.inf
        transition_counts += counts
        log_likelihood += float(totals[found].sum())
        n_frames += int(lengths[found].sum())
        n_failed += int((~found).sum())
    return Statistics(moments, code_counts, transition_counts, log_likelihood, n_frames, n_failed)


def accumulate_in_parallel(
    hmms: Hmms, batches: Data, workers: Workers, description: str | None = None
) -> Statistics:
    """As `accumulate`. The data alone decides the split, so any number of threads gives one sum."""
    share = max(_FRAMES_PER_TASK, sum(len(batch.frames) for batch in batches) // _MOST_TASKS)
    tasks = in_groups(batches, lambda batch: len(batch.frames), share)
    hmms.scorer  # noqa: B018  (Built here, or each thread would build its own.)
    parts = workers.spread(partial(_accumulate_used, hmms), tasks, description, keep="items")
    total = accumulate(hmms, ())
    for part, spans in parts:
        for table, own, span in zip(total.moments, part.moments, spans, strict=True):
            table[span] += own
        for table, own in zip(total.code_counts, part.code_counts, strict=True):
            table += own
        total = replace(
            total,
            transition_counts=total.transition_counts + part.transition_counts,
            log_likelihood=total.log_likelihood + part.log_likelihood,
            n_frames=total.n_frames + part.n_frames,
            n_failed=total.n_failed + part.n_failed,
        )
    return total


def _accumulate_used(hmms: Hmms, batches: Data) -> tuple[Statistics, list[slice]]:
    """Return only the span of each stream's moments that the batches' states lie in."""
    statistics, states = accumulate(hmms, batches), np.hstack([b.states for b in batches])
    spans = [slice(*s.offsets[[states.min(), states.max() + 1]]) for s in hmms.emissions.streams]
    used = (table[span].copy() for table, span in zip(statistics.moments, spans, strict=True))
    return replace(statistics, moments=tuple(used)), spans


def occupancies(hmms: Hmms, batch: Batch) -> Array:
    """Return (time, state) P(state | all frames), for the states of the batch's graph."""
    shares = np.zeros((len(batch.frames), len(batch.states)), np.float32)

    def visit(frames: slice, _: Scores, occupancy: Array) -> None:
        shares[frames] = occupancy.T

    forward_backward(hmms, batch, visit)
    return shares
