"""The articulatory code of every training frame."""

from collections.abc import Sequence

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.skips import Skip
from artic.features.codebook import HIDDEN, Codebook, Normaliser, fit_normaliser, fit_quantisers
from artic.features.movement import choose_sensors
from artic.models.examples import Example
from artic.models.recipe import Recipe
from artic.models.segments import Segments


def fit_codebook(
    examples: Sequence[Example], segments: Segments, n_phones: int, recipe: Recipe
) -> tuple[Codebook, list[Skip]]:
    """Fit a quantiser for each phone and stream to the pooled, normalised speakers."""
    movements = [example.movement for example in examples if example.movement]
    speakers = [example.utterance.speaker for example in examples if example.movement]
    if not movements:
        raise InputError("No utterance has both labels and articulation. Train the model hmm.")
    sensors, skipped = choose_sensors(movements, speakers, recipe.sensors)
    normaliser = fit_normaliser([movement.select(sensors) for movement in movements], speakers)
    values = _stack(examples, sensors, normaliser)
    by_phone = [values[segments.select(segments.phones == p).rows] for p in range(n_phones)]
    n_seen = np.array([np.isfinite(rows[:, 0]).all(axis=1).sum() for rows in by_phone])
    if not n_seen.any():
        raise InputError(
            f"No labelled frame has data for all of {', '.join(sensors)}. Choose other sensors."
        )
    if n_hidden := int(segments.lengths.sum() - n_seen.sum()):
        detail = "their sound is used, with the code hidden"
        skipped.append(Skip("frames of missing articulation", detail, n_hidden))
    quantisers = (
        fit_quantisers(
            [v[:, i] for v in by_phone], recipe.sizes(n_seen), recipe.components, recipe.seed
        )
        for i in range(1 if recipe.kind == "dbn-a" else 3)
    )
    return Codebook(sensors, normaliser, tuple(quantisers)), skipped


def encode_segments(
    codebook: Codebook, examples: Sequence[Example], segments: Segments, shuffle: int | None = None
) -> dict[int, Array]:
    """Return for each phone (time, stream) the codes of its tokens' frames, token after token.

    With a ``shuffle`` seed, the known codes change places at random within each phone.
    """
    values = _stack(examples, codebook.sensors, codebook.normaliser)
    rng, codes = np.random.default_rng(shuffle), {}
    for phone in np.unique(segments.phones).tolist():
        own = codebook.encode(values[segments.select(segments.phones == phone).rows], phone)
        own[hidden := (own == HIDDEN).any(axis=1)] = HIDDEN
        if shuffle is not None:
            own[~hidden] = rng.permutation(own[~hidden])
        codes[phone] = own
    return codes


def _stack(examples: Sequence[Example], sensors: Sequence[str], normaliser: Normaliser) -> Array:
    """Return (time, 3, column) the normalised movement of all examples, NaN where they lack it."""
    return np.concatenate(
        [
            normaliser.apply(example.movement.select(sensors), example.utterance.speaker)
            if example.movement
            else np.full((len(example.static), 3, 2 * len(sensors)), np.nan, np.float32)
            for example in examples
        ]
    )
