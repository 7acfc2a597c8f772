"""The log-likelihood of frames in states."""

from typing import Any, NamedTuple

import numpy as np

from artic.core.arrays import Array, log
from artic.models.engine import mixture_kernels as kernels
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.lanes import WIDTH

_NO_CODES = np.empty(0, np.int64)


class Factors(NamedTuple):
    """A stream in the form that scores fastest. Frames x are measured from ``centre``.

    Attributes
    ----------
    factors, common
        A component's log-density is its row of ``factors`` times [1, x, x^2]. Where the
        components of each state share a variance, the factors of x^2 are the state's row of
        ``common`` instead, which otherwise has no columns.
    code_components, code_shares
        (state, code) the component that a code chooses, and the log of its part in the weight.
    """

    offsets: Array
    centre: Array
    factors: Array
    common: Array
    code_components: Array
    code_shares: Array


class Terms(NamedTuple):
    """One stream's part in some scores: all that is needed to share frames among components."""

    frames: Array
    codes: Array
    sizes: Array
    terms: Array
    totals: Array

    def shares(self) -> Array:
        """Return (time, component) P(component | its state, frame)."""
        shares = self.terms[:, : -kernels.SPARE_ROWS] / np.repeat(self.totals, self.sizes, axis=1)
        return shares.transpose(0, 2, 1).reshape(-1, shares.shape[1])[: len(self.frames)]


class Scores(NamedTuple):
    """(time, state) log-likelihoods, and the terms behind them if they were asked for."""

    values: Array
    streams: tuple[Terms, ...]


class Scorer:
    """Emissions, ready to score: ``tables`` holds each stream's `Factors`."""

    def __init__(self, emissions: Emissions) -> None:
        self.emissions = emissions
        self.tables: list[Any] = [tuple(_factorise(stream)) for stream in emissions.streams]

    def n_terms(self, states: Array) -> int:
        """Return the number of components that these states have in all."""
        return sum(int(stream.sizes[states].sum()) for stream in self.emissions.streams)

    def score(
        self, frames: Array, states: Array, codes: Array | None = None, *, keep_terms: bool = False
    ) -> Scores:
        """Score frames.

        Parameters
        ----------
        frames
            (time, dim).
        states
            The states to score.
        codes
            (time, stream) articulatory codes, -1 where hidden. A frame with a code scores
            log p(frame, code | state), and one without scores log p(frame | state).
        """
        if frames.shape[1] != self.emissions.dim:
            raise ValueError(f"{frames.shape[1]} columns for a model of {self.emissions.dim}")
        values = np.zeros((len(frames), len(states)), np.float32)
        states, n_tiles = np.array(states, np.int64), -(-len(frames) // WIDTH) if keep_terms else 1
        parts, column = [], 0
        for index, stream in enumerate(self.emissions.streams):
            block = np.array(frames[:, column : column + stream.dim], np.float32, order="C")
            column += stream.dim
            is_seen = codes is not None and stream.code_components is not None
            seen = np.array(np.asarray(codes)[:, index], np.int64) if is_seen else _NO_CODES
            sizes = stream.sizes[states]
            terms = np.empty((n_tiles, sizes.sum() + kernels.SPARE_ROWS, WIDTH), np.float32)
            totals = np.empty((n_tiles, len(states), WIDTH), np.float32)
            kernels.add_scores(block, seen, states, self.tables[index], terms, totals, values)
            parts += [Terms(block, seen, sizes, terms, totals)] if keep_terms else []
        values[values < kernels.IMPOSSIBLE / 2] = -np.inf
        return Scores(values, tuple(parts))


def _factorise(stream: Stream) -> Factors:
    factors, squares = _finite(stream.natural_parameters()), 1 + stream.dim
    common = factors[stream.offsets[:-1], squares:]
    if not (factors[:, squares:] == common[stream.states]).all():
        common, squares = common[:, :0], factors.shape[1]
    components, shares = np.empty((0, 0)), np.empty((0, 0))
    if stream.code_components is not None:
        components, shares = stream.code_components, log(stream.code_shares)
    return Factors(
        stream.offsets,
        stream.centre,
        _finite(factors[:, :squares]),
        _finite(common),
        np.array(components, np.int64, order="C"),
        _finite(shares),
    )


def _finite(logs: Array) -> Array:
    return np.maximum(logs, kernels.IMPOSSIBLE).astype(np.float32, order="C", copy=False)
