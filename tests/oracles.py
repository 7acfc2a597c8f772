"""Random small models, and their answers by enumerating every path."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from artic.language.phone_graph import NO_PHONE
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.hmms import Hmms, Topology


def random_topology(rng, n_states):
    allowed = rng.random((n_states + 1,) * 2) < 0.5
    allowed |= np.roll(np.eye(n_states + 1, dtype=bool), 1, axis=1)
    allowed[-1, -1] = False
    weights = allowed * rng.uniform(0.2, 1, allowed.shape)
    return Topology(weights / weights.sum(axis=1, keepdims=True))


def random_stream(rng, n_states, dim, n_codes=3):
    sizes = rng.integers(1, n_codes + 1, n_states)
    components = np.arange(n_codes) % sizes[:, None]
    probabilities = rng.dirichlet(np.full(n_codes, 3.0), n_states)
    weights = np.concatenate(
        [np.bincount(c, p) for c, p in zip(components, probabilities, strict=True)]
    )
    shape = (sizes.sum(), dim)
    means, variances = rng.normal(size=shape), rng.uniform(0.5, 2, shape)
    return Stream(sizes, weights, means, variances, components, probabilities)


def random_hmms(rng, n_phones=2, dims=(2,)):
    topologies = tuple(random_topology(rng, rng.integers(1, 3)) for _ in range(n_phones))
    n_states = sum(topology.n_states for topology in topologies)
    return Hmms(topologies, Emissions(tuple(random_stream(rng, n_states, dim) for dim in dims)))


def log_gaussians(stream, frames):
    """(time, component) log densities."""
    return norm.logpdf(frames[:, None], stream.means, np.sqrt(stream.variances)).sum(axis=2)


def log_emissions(hmms, frames, codes=None):
    """(time, state) by the definition: a sum over the codes that each frame allows."""
    total, column = 0, 0
    for index, stream in enumerate(hmms.emissions.streams):
        densities = log_gaussians(stream, frames[:, column : column + stream.dim])
        column += stream.dim
        first = np.cumsum(stream.sizes) - stream.sizes
        terms = densities[:, first[:, None] + stream.code_components]
        allowed = stream.code_probabilities * np.ones((len(frames), 1, 1))
        if codes is not None:
            seen = codes[:, index, None, None]
            allowed = allowed * ((seen < 0) | (seen == np.arange(terms.shape[2])))
        total = total + logsumexp(terms, b=allowed, axis=2)
    return total


def all_paths(graph, topologies, n_frames):
    """Yield the state of each frame and the log prior of every way through a phone graph."""
    first = np.cumsum([0, *(topology.n_states for topology in topologies)])

    def at_junction(junction, states, score):
        if len(states) == n_frames and junction == graph.targets.max():
            yield states, score
        for arc in np.flatnonzero(graph.sources == junction):
            if graph.phones[arc] == NO_PHONE:
                yield from at_junction(graph.targets[arc], states, score + graph.log_weights[arc])
            else:
                yield from in_phone(arc, -1, states, score + graph.log_weights[arc])

    def in_phone(arc, state, states, score):
        phone = graph.phones[arc]
        row = topologies[phone].probabilities[state]
        for following in np.flatnonzero(row):
            more = score + np.log(row[following])
            if following == len(row) - 1:
                yield from at_junction(graph.targets[arc], states, more)
            elif len(states) < n_frames:
                yield from in_phone(arc, following, (*states, first[phone] + following), more)

    return at_junction(0, (), 0.0)


def enumerate_paths(graph, topologies, emissions):
    """Return (path, time) states and (path,) log joint probabilities."""
    found = list(all_paths(graph, topologies, len(emissions)))
    paths = np.array([states for states, _ in found], int).reshape(-1, len(emissions))
    priors = np.array([score for _, score in found])
    return paths, priors + emissions[np.arange(len(emissions)), paths].sum(axis=1)
