"""The articulatory code of every training frame."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.skips import Skip
from artic.core.workers import Workers
from artic.features.codebook import (
    HIDDEN,
    Codebook,
    Normaliser,
    fit_quantisers,
    pool_normaliser,
)
from artic.features.movement import choose_sensors
from artic.models.examples import Example
from artic.models.recipe import Recipe
from artic.models.segments import Segments

_MOST_FRAMES = 10_000
"""k-means sees an even sample of a phone that has more frames."""
_EXAMPLES_AT_ONCE = 250

T = TypeVar("T")


def fit_codebook(
    examples: Sequence[Example], segments: Segments, n_phones: int, recipe: Recipe, workers: Workers
) -> tuple[Codebook, list[Skip]]:
    """Fit a quantiser for each phone and stream to the pooled, normalised speakers."""
    movements = [example.movement for example in examples if example.movement]
    speakers = [example.utterance.speaker for example in examples if example.movement]
    if not movements:
        raise InputError("No utterance has both labels and articulation. Train the model hmm.")
    sensors, skipped = choose_sensors(movements, speakers, recipe.sensors)
    normaliser = pool_normaliser((own.extent.select(sensors) for own in movements), speakers)
    n_streams = 1 if recipe.kind == "dbn-a" else 3
    stride = 1 + segments.count_frames(n_phones) // _MOST_FRAMES
    samples: list[list[Array]] = [[] for _ in range(n_phones)]
    n_seen = np.zeros(n_phones, np.int64)

    def sample(values: Array, phone: int) -> tuple[Array, int]:
        values = values[np.isfinite(values[:, 0]).all(axis=1)]
        return values[:: stride[phone], :n_streams].copy(), len(values)

    for phone, (some, count) in _by_phone(sample, examples, segments, sensors, normaliser, workers):
        samples[phone].append(some)
        n_seen[phone] += count
    if not n_seen.any():
        raise InputError(
            f"No labelled frame has data for all of {', '.join(sensors)}. Choose other sensors."
        )
    if n_hidden := int(segments.lengths.sum() - n_seen.sum()):
        detail = "their sound is used, with the code hidden"
        skipped.append(Skip("frames of missing articulation", detail, n_hidden))
    sizes = recipe.sizes(n_seen)
    quantisers = (
        fit_quantisers(
            (np.concatenate(own)[:, stream] for own in samples),
            sizes,
            recipe.components,
            recipe.seed,
            workers,
        )
        for stream in range(n_streams)
    )
    return Codebook(sensors, normaliser, tuple(quantisers)), skipped


def encode_segments(
    codebook: Codebook,
    examples: Sequence[Example],
    segments: Segments,
    workers: Workers,
    shuffle: int | None = None,
) -> dict[int, Array]:
    """Return for each phone (time, stream) the codes of its tokens' frames, token after token.

    With a ``shuffle`` seed, the known codes change places at random within each phone.
    """
    parts: dict[int, list[Array]] = {}
    space = codebook.sensors, codebook.normaliser
    for phone, own in _by_phone(codebook.encode, examples, segments, *space, workers):
        parts.setdefault(phone, []).append(own.astype(np.int16))
    rng, codes = np.random.default_rng(shuffle), {}
    for phone in sorted(parts):
        codes[phone] = own = np.concatenate(parts.pop(phone))
        own[hidden := (own == HIDDEN).any(axis=1)] = HIDDEN
        if shuffle is not None:
            own[~hidden] = rng.permutation(own[~hidden])
    return codes


def _by_phone(
    function: Callable[[Array, int], T],
    examples: Sequence[Example],
    segments: Segments,
    sensors: Sequence[str],
    normaliser: Normaliser,
    workers: Workers,
) -> Iterator[tuple[int, T]]:
    """Yield a phone, and a function of its normalised (time, 3, column) movement and of itself.

    Some examples are taken at a time, so each phone comes again and again.
    """

    def apply(first: int) -> list[tuple[int, T]]:
        values = np.concatenate(
            [
                normaliser.apply(example.movement.select(sensors), example.utterance.speaker)
                if example.movement
                else np.full((len(example.static), 3, 2 * len(sensors)), np.nan, np.float32)
                for example in examples[first : first + _EXAMPLES_AT_ONCE]
            ]
        )
        bounds = np.searchsorted(segments.examples, [first, first + _EXAMPLES_AT_ONCE])
        tokens = segments.select(np.arange(*bounds))
        rows, phones = (
            tokens.rows - segments.offsets[first],
            np.repeat(tokens.phones, tokens.lengths),
        )
        return [
            (p, function(values[rows[phones == p]], p)) for p in np.unique(tokens.phones).tolist()
        ]

    firsts = range(0, len(examples), _EXAMPLES_AT_ONCE)
    for results in workers.in_processes(least=3).map(apply, firsts):
        yield from results
