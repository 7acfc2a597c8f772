"""Phone HMMs from labelled segments."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.labels import is_silence
from artic.core.skips import Skip, describe_skips
from artic.features.front_end import FrontEnd
from artic.features.projection import fit_projection
from artic.language.phone_loop import count_pairs
from artic.models.engine.em import Trainer
from artic.models.engine.emissions import Emissions, flat_stream
from artic.models.engine.hmms import Hmms, Topology
from artic.models.engine.inference import Batch
from artic.models.examples import Example
from artic.models.model import AcousticModel, TrainingRecord
from artic.models.recipe import Recipe
from artic.models.segments import (
    Segments,
    find_segments,
    find_unlabelled_ends,
    fit_lengths,
    segment_batches,
)
from artic.models.stacking import stack_frames
from artic.models.topology.shapes import Shape, choose_topologies

MAX_PHONES = 1000


@dataclass(frozen=True, eq=False)
class Start:
    """What every kind of model grows from: one Gaussian in each state, and its training data."""

    model: AcousticModel
    segments: Segments
    batches: list[Batch] = field(repr=False)


def flat_emissions(n_states: int, frames: Array) -> Emissions:
    """Return states that are each one Gaussian with the spread of some frames."""
    sample = frames[:: max(len(frames) // 20_000, 1)].astype(float)
    sizes = np.ones(n_states, np.int64)
    return Emissions((flat_stream(sizes, sample.mean(axis=0), sample.var(axis=0) + 1e-6),))


def flat_hmms(topologies: Sequence[Topology], frames: Array) -> Hmms:
    """Return models whose states are `flat_emissions`."""
    return Hmms(tuple(topologies), flat_emissions(sum(t.n_states for t in topologies), frames))


def start_model(
    examples: Sequence[Example], front_end: FrontEnd, recipe: Recipe, trainer: Trainer
) -> Start:
    """Find the phones and the projection, and train one Gaussian for each state."""
    phones = sorted({token.label for example in examples for token in example.phones or ()})
    if len(phones) > MAX_PHONES:
        raise InputError(
            f"The labels hold {len(phones)} different phones; the limit is {MAX_PHONES}. If they "
            "are words, name the tier of phones in session.toml."
        )
    topologies = choose_topologies(phones, recipe.states, recipe.topologies)
    if recipe.silence_states:
        silence = Shape("ergodic", recipe.silence_states).build()
        topologies = [
            silence if is_silence(p) else t for p, t in zip(phones, topologies, strict=True)
        ]
    tokens, skipped = find_segments(examples, phones, front_end.step)
    least = np.array([topology.min_frames for topology in topologies])
    segments, n_widened, short = fit_lengths(tokens, least, phones, widen=recipe.widen)
    skipped += short
    if not len(segments.phones):
        raise InputError(f"No labelled segment can be used.\n{describe_skips(skipped)}")

    kept, numbers = np.unique(segments.phones, return_inverse=True)
    lost = sorted(set(phones) - {phones[index] for index in kept})
    skipped += [Skip("phones without a usable segment", phone) for phone in lost]
    tokens = tokens.select(np.isin(tokens.phones, kept))
    if not tokens.lengths.any():
        raise InputError("No label lasts as long as one frame. Check that the times are seconds.")
    skipped += find_unlabelled_ends(examples)
    tokens = replace(tokens, phones=np.searchsorted(kept, tokens.phones))
    segments = replace(segments, phones=numbers)

    if recipe.project:
        statics = [example.static for example in examples]
        wide = front_end.source.widen()
        labelled = zip(statics, tokens.parts(3), strict=True)
        front_end = replace(
            front_end,
            projection=fit_projection(
                wide, labelled, 3 * len(kept), recipe.dimensions, trainer.workers
            ),
        )
    frames = stack_frames(examples, front_end, trainer.workers)
    hmms = flat_hmms([topologies[index] for index in kept], frames)
    batches = segment_batches(segments, frames, hmms, trainer.workers)
    note = f"Widened segments shorter than their phone's model: {n_widened}"
    model = AcousticModel(
        kind="hmm",
        phones=tuple(phones[index] for index in kept),
        hmms=trainer.run(hmms, batches, 3),
        front_end=front_end,
        pair_counts=count_pairs(tokens.sequences(), len(kept)),
        search=recipe.search,
        record=TrainingRecord(skipped=tuple(skipped), notes=(note,) if n_widened else ()),
    )
    return Start(model, segments, batches)


def grow_hmm(start: Start, recipe: Recipe, trainer: Trainer) -> AcousticModel:
    """Split the Gaussians up to the size that each phone's frames allow."""
    hmms = start.model.hmms
    n_frames = start.segments.count_frames(len(hmms.sizes)) * 3 // np.maximum(hmms.sizes, 3)
    sizes = np.repeat(recipe.sizes(n_frames), hmms.sizes)
    hmms = trainer.grow(hmms, start.batches, sizes)
    return replace(start.model, hmms=trainer.run(hmms, start.batches, 2))
