"""Baum-Welch: passes of expectation and maximisation."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import repeat

import numpy as np

from artic.core.arrays import Array
from artic.core.workers import Workers
from artic.models.engine.emissions import Emissions
from artic.models.engine.hmms import Hmms
from artic.models.engine.passes import remembered
from artic.models.engine.statistics import Data, Statistics, accumulate_in_parallel
from artic.models.engine.update import Smoothing, split_components, update_stream, update_topology


def update(
    hmms: Hmms, statistics: Statistics, smoothing: Smoothing, prior: Hmms | None = None
) -> Hmms:
    """Re-estimate every parameter. With a ``prior`` of the same shape, this is MAP."""
    own, counts = hmms.emissions.streams, hmms.by_phone(statistics.transition_counts)
    stream_priors = prior.emissions.streams if prior else [None] * len(own)
    streams = (
        update_stream(stream, moments, smoothing, prior=parent)
        for stream, moments, parent in zip(own, statistics.moments, stream_priors, strict=True)
    )
    topology_priors = prior.topologies if prior else [None] * len(counts)
    topologies = map(update_topology, hmms.topologies, counts, repeat(smoothing), topology_priors)
    return replace(hmms, topologies=tuple(topologies), emissions=Emissions(tuple(streams)))


@dataclass(frozen=True)
class Trainer:
    """Runs passes of EM, and keeps the log-likelihood per frame that each began with."""

    smoothing: Smoothing
    workers: Workers = field(default_factory=Workers)
    log_likelihoods: list[float] = field(default_factory=list)

    def expect(self, hmms: Hmms, batches: Data) -> Statistics:
        """Gather statistics."""
        description = f"Training, pass {len(self.log_likelihoods) + 1}"
        compute = partial(accumulate_in_parallel, hmms, batches, self.workers, description)
        statistics = remembered(compute, hmms, batches, self.workers.scratch)
        self.log_likelihoods.append(statistics.log_likelihood / max(statistics.n_frames, 1))
        return statistics

    def run(
        self,
        hmms: Hmms,
        batches: Data,
        n_passes: int,
        *,
        prior: Hmms | None = None,
        tolerance: float = -np.inf,
    ) -> Hmms:
        """Make ``n_passes``, or stop once a pass has gained under ``tolerance`` nats a frame."""
        for index in range(n_passes):
            hmms = update(hmms, self.expect(hmms, batches), self.smoothing, prior)
            if index and self.log_likelihoods[-1] - self.log_likelihoods[-2] < tolerance:
                break
        return hmms

    def grow(self, hmms: Hmms, batches: Data, sizes: Array, n_passes: int = 2) -> Hmms:
        """Double the mixtures up to (state,) ``sizes``, with ``n_passes`` after each split."""
        while (hmms.emissions.streams[0].sizes < sizes).any():
            streams = tuple(split_components(stream, sizes) for stream in hmms.emissions.streams)
            hmms = self.run(replace(hmms, emissions=Emissions(streams)), batches, n_passes)
        return hmms
