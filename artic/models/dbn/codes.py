"""The articulatory code of every training frame."""

from collections.abc import Iterator, Sequence

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.skips import Skip
from artic.features.codebook import HIDDEN, Codebook, Normaliser, fit_normaliser, fit_quantisers
from artic.features.movement import choose_sensors
from artic.models.examples import Example
from artic.models.recipe import Recipe
from artic.models.segments import Segments

_MOST_FRAMES = 10_000
"""k-means sees an even sample of a phone that has more frames."""
_EXAMPLES_AT_ONCE = 250


def fit_codebook(
    examples: Sequence[Example], segments: Segments, n_phones: int, recipe: Recipe
) -> tuple[Codebook, list[Skip]]:
    """Fit a quantiser for each phone and stream to the pooled, normalised speakers."""
    movements = [example.movement for example in examples if example.movement]
    speakers = [example.utterance.speaker for example in examples if example.movement]
    if not movements:
        raise InputError("No utterance has both labels and articulation. Train the model hmm.")
    sensors, skipped = choose_sensors(movements, speakers, recipe.sensors)
    normaliser = fit_normaliser((movement.select(sensors) for movement in movements), speakers)
    n_streams = 1 if recipe.kind == "dbn-a" else 3
    stride = 1 + segments.count_frames(n_phones) // _MOST_FRAMES
    samples: list[list[Array]] = [[] for _ in range(n_phones)]
    n_seen = np.zeros(n_phones, np.int64)
    for phone, values in _by_phone(examples, segments, sensors, normaliser):
        values = values[np.isfinite(values[:, 0]).all(axis=1)]
        samples[phone].append(values[:: stride[phone], :n_streams].copy())
        n_seen[phone] += len(values)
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
        )
        for stream in range(n_streams)
    )
    return Codebook(sensors, normaliser, tuple(quantisers)), skipped


def encode_segments(
    codebook: Codebook, examples: Sequence[Example], segments: Segments, shuffle: int | None = None
) -> dict[int, Array]:
    """Return for each phone (time, stream) the codes of its tokens' frames, token after token.

    With a ``shuffle`` seed, the known codes change places at random within each phone.
    """
    parts: dict[int, list[Array]] = {}
    for phone, values in _by_phone(examples, segments, codebook.sensors, codebook.normaliser):
        parts.setdefault(phone, []).append(codebook.encode(values, phone).astype(np.int16))
    rng, codes = np.random.default_rng(shuffle), {}
    for phone in sorted(parts):
        codes[phone] = own = np.concatenate(parts.pop(phone))
        own[hidden := (own == HIDDEN).any(axis=1)] = HIDDEN
        if shuffle is not None:
            own[~hidden] = rng.permutation(own[~hidden])
    return codes


def _by_phone(
    examples: Sequence[Example], segments: Segments, sensors: Sequence[str], normaliser: Normaliser
) -> Iterator[tuple[int, Array]]:
    """Yield a phone and (time, 3, column) its normalised movement, some examples at a time."""
    for first in range(0, len(examples), _EXAMPLES_AT_ONCE):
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
        for phone in np.unique(tokens.phones).tolist():
            yield (
                phone,
                values[tokens.select(tokens.phones == phone).rows - segments.offsets[first]],
            )
