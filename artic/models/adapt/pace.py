"""A frame step that suits a speaker's rate (Mengistu and Rudzicz 2011)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from artic.core.labels import is_silence
from artic.features.front_end import FrontEnd
from artic.features.reduction import resample
from artic.models.examples import Example
from artic.models.model import AcousticModel
from artic.models.segments import model_segments

_PRIOR_TOKENS = 20
_ENOUGH_TOKENS = 150
_LIMITS = (1.0, 2.5)


def find_stretch(model: AcousticModel, examples: Sequence[Example]) -> float:
    """Return the `FrontEnd.stretch` at which these phones last as many frames as the model's."""
    segments, _ = model_segments(examples, model)
    expected = np.array([topology.occupancy.sum() for topology in model.hmms.topologies])
    spoken = ~np.array([is_silence(phone) for phone in model.phones])[segments.phones]
    actual, usual = segments.lengths[spoken], expected[segments.phones[spoken]]
    # A few words say little of a rate: the last word of a phrase is slow for anyone.
    prior = max(_PRIOR_TOKENS, _ENOUGH_TOKENS - len(actual)) * np.median(expected)
    ratio = (np.minimum(actual, 6 * usual).sum() + prior) / (usual.sum() + prior)
    return round(float(np.clip(model.front_end.stretch * ratio, *_LIMITS)), 1)


def with_stretch(model: AcousticModel, stretch: float) -> AcousticModel:
    """Return the model with another frame step."""
    return replace(model, front_end=replace(model.front_end, stretch=stretch))


def retime(examples: Sequence[Example], old: FrontEnd, new: FrontEnd) -> list[Example]:
    """Return examples that one front end extracted at the step of another."""
    return [replace(e, static=resample(e.static, e.duration, old.step, new.step)) for e in examples]
