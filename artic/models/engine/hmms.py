"""Phone models as the engine sees them."""

from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from artic.core.arrays import Array, ReadOnlyArrays, log, offsets_of
from artic.core.scratch import digest_of
from artic.models.engine.emissions import Emissions
from artic.models.engine.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Topology(ReadOnlyArrays):
    """One phone's transition probabilities.

    ``probabilities`` is (state + 1, state + 1), from row to column. The last row enters the
    phone and the last column leaves it.
    """

    probabilities: Array = field(repr=False)

    @property
    def n_states(self) -> int:
        """Number of emitting states."""
        return len(self.probabilities) - 1

    @cached_property
    def min_frames(self) -> int:
        """The fewest frames that the phone can last."""
        arcs = self.probabilities > 0
        reached = arcs[-1]
        for n_frames in range(self.n_states):
            if reached[-1]:
                return n_frames
            reached = arcs[reached].any(axis=0)
        return self.n_states

    @property
    def occupancy(self) -> Array:
        """(state,) the expected number of frames in each state, in one token of the phone."""
        inner = self.probabilities[:-1, :-1]
        return np.linalg.solve(np.eye(self.n_states) - inner.T, self.probabilities[-1, :-1])


def left_to_right(n_states: int, stay: float = 0.6) -> Topology:
    """Return a chain in which each state repeats with probability ``stay``, or moves on.

    >>> left_to_right(2, 0.75).probabilities.tolist()
    [[0.75, 0.25, 0.0], [0.0, 0.75, 0.25], [1.0, 0.0, 0.0]]
    """
    probabilities = stay * np.eye(n_states + 1) + (1 - stay) * np.eye(n_states + 1, k=1)
    probabilities[-1] = np.eye(n_states + 1)[0]
    return Topology(probabilities)


@dataclass(frozen=True, eq=False)
class Hmms(ReadOnlyArrays):
    """A topology for each phone, and the emissions of their states, phone after phone.

    The topologies' entries, flattened one after another, are the *transitions*. A last
    transition of probability 1 stands for the arcs of a graph that lie outside every phone.

    Triphones have a ``tying``: (phone state, left, right) the state of the emissions that a
    phone's state has between those two phones. The last left and right are the utterance's edge.
    """

    topologies: tuple[Topology, ...]
    emissions: Emissions
    tying: Array | None = field(default=None, repr=False)

    @cached_property
    def sizes(self) -> Array:
        """(phone,) the number of states."""
        return np.array([topology.n_states for topology in self.topologies])

    @cached_property
    def state_offsets(self) -> Array:
        """(phone + 1,) each phone's first state."""
        return offsets_of(self.sizes)

    @cached_property
    def variants(self) -> Array:
        """(phone, left, right) a number that contexts share if a phone's states are the same."""
        assert self.tying is not None
        variants = np.zeros((len(self.sizes), *self.tying.shape[1:]), np.int64)
        for phone, table in zip(self.state_phones, self.tying, strict=True):
            keys = variants[phone] * self.emissions.n_states + table
            variants[phone] = np.unique(keys, return_inverse=True)[1].reshape(keys.shape)
        return variants

    @cached_property
    def state_phones(self) -> Array:
        """(phone state,) the phone."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def roots(self) -> Array:
        """(state,) the phone state that each state of the emissions belongs to."""
        roots = np.arange(self.emissions.n_states)
        if self.tying is not None:
            roots[self.tying] = np.arange(len(self.tying))[:, None, None]
        return roots

    @cached_property
    def transition_offsets(self) -> Array:
        """(phone + 1,) each phone's first transition."""
        return offsets_of((self.sizes + 1) ** 2)

    @cached_property
    def log_transitions(self) -> Array:
        """(transition,) log-probabilities."""
        return log(np.concatenate([*(t.probabilities.ravel() for t in self.topologies), [1.0]]))

    @cached_property
    def possible(self) -> Array:
        """The transitions that can be taken, in rising order."""
        return np.flatnonzero(self.log_transitions[:-1] > -np.inf)

    @cached_property
    def scorer(self) -> Scorer:
        """The emissions, ready to score."""
        return Scorer(self.emissions)

    @cached_property
    def digest(self) -> str:
        """Differs for models that differ."""
        streams = self.emissions.streams
        parameters = (getattr(stream, part.name) for stream in streams for part in fields(stream))
        return digest_of(self.sizes, self.log_transitions, self.tying, *parameters)

    def by_phone(self, values: Array) -> list[Array]:
        """Return a value for each transition as one matrix for each phone."""
        parts = np.split(values, self.transition_offsets[1:])[:-1]
        return [part.reshape(n + 1, n + 1) for part, n in zip(parts, self.sizes, strict=True)]
