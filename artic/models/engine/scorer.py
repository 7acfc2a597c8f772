"""The log-likelihood of frames in states."""

from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array, log, offsets_of, ranges
from artic.models.engine import mixture_kernels as kernels
from artic.models.engine.emissions import Emissions, Stream


class Terms(NamedTuple):
    """One stream's part in some scores: all that is needed to share frames among components."""

    frames: Array
    codes: Array | None
    components: Array
    offsets: Array
    terms: Array
    totals: Array


class Scores(NamedTuple):
    """(time, state) log-likelihoods, and the terms behind them."""

    values: Array
    streams: tuple[Terms, ...]


class Scorer:
    """Emissions in the form that scores fastest: one float32 matrix product for each stream."""

    def __init__(self, emissions: Emissions) -> None:
        self.emissions = emissions
        self._parameters = [_factorise(stream) for stream in emissions.streams]
        self._shares = [
            None if stream.code_components is None else _finite(log(stream.code_shares))
            for stream in emissions.streams
        ]

    def n_terms(self, states: Array) -> int:
        """Return the number of components that these states have in all."""
        return sum(int(stream.sizes[states].sum()) for stream in self.emissions.streams)

    def score(self, frames: Array, states: Array, codes: Array | None = None) -> Scores:
        """Score frames.

        Parameters
        ----------
        frames
            (time, dim).
        states
            The states to score, in rising order.
        codes
            (time, stream) articulatory codes, -1 where hidden. A frame with a code scores
            log p(frame, code | state), and one without scores log p(frame | state).
        """
        values = np.zeros((len(frames), len(states)), np.float32)
        parts, column = [], 0
        for index, stream in enumerate(self.emissions.streams):
            block = np.array(frames[:, column : column + stream.dim], np.float32, order="C")
            column += stream.dim
            sizes = stream.sizes[states]
            components, offsets = ranges(stream.offsets[states], sizes), offsets_of(sizes)
            parameters, common = self._parameters[index]
            if len(components) < len(parameters):
                parameters = parameters[components]
            powers = kernels.expand(block, stream.centre)
            if common is not None:
                values += powers[:, stream.dim : -1] @ common[states].T
                powers[:, stream.dim] = 1
            terms = parameters @ powers[:, : parameters.shape[1]].T
            seen = None
            if codes is not None and (shares := self._shares[index]) is not None:
                seen = np.array(codes[:, index], np.int64)
                chosen = np.asarray(stream.code_components)
                kernels.keep_observed(terms, offsets, states, seen, chosen, shares)
            peaks, totals = np.empty((2, len(states), len(frames)), np.float32)
            kernels.mix(terms, offsets, peaks, totals)
            peaks += np.log(totals)
            values += peaks.T
            parts.append(Terms(block, seen, components, offsets, terms, totals))
        values[values < kernels.IMPOSSIBLE / 2] = -np.inf
        return Scores(values, tuple(parts))


def _factorise(stream: Stream) -> tuple[Array, Array | None]:
    """Return the components' parameters, and (state, dim) those of the squares, if shared."""
    parameters, squares = _finite(stream.natural_parameters), slice(stream.dim, -1)
    common = parameters[stream.offsets[:-1], squares]
    if len(common) < len(parameters) and (parameters[:, squares] == common[stream.states]).all():
        return np.delete(parameters, squares, axis=1), common
    return parameters, None


def _finite(logs: Array) -> Array:
    return np.maximum(logs, kernels.IMPOSSIBLE).astype(np.float32)
