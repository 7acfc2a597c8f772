"""Phone models that are each trained once, and put together in any combination.

With fixed segments a phone's model does not depend on the other phones' topologies.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from artic.core.arrays import Array
from artic.core.workers import R, T, Workers
from artic.models.engine.em import Trainer
from artic.models.engine.emissions import Emissions, Stream
from artic.models.engine.hmms import Hmms
from artic.models.hmm import flat_hmms, grow_hmm, start_model
from artic.models.model import AcousticModel
from artic.models.recipe import Recipe
from artic.models.segments import find_segments, fit_lengths, segment_batches
from artic.models.stacking import stack_frames
from artic.models.topology.shapes import Shape
from artic.models.training import TrainingData, with_examples

_FIELDS = ("sizes", "weights", "means", "variances")
_FIRST_PASSES, _LAST_PASSES = 3, 2
USUAL = Shape("bakis-1", 3)


class Design(NamedTuple):
    """Each phone's shape, and the most ``gaussians`` in a state."""

    shapes: tuple[Shape, ...]
    gaussians: int


class Part(NamedTuple):
    """One phone's model: the index of the ``phone``, its ``shape``, and Gaussians in a state."""

    phone: int
    shape: Shape
    size: int


class Bank:
    """Trains parts on demand, and keeps them. It starts with those of the recipe's own model."""

    def __init__(self, data: TrainingData, recipe: Recipe, workers: Workers) -> None:
        trainer = Trainer(recipe.smoothing, workers)
        start = start_model(data.examples, data.front_end, recipe, trainer)
        base = grow_hmm(start, recipe, trainer)
        record = replace(
            with_examples(base.record, data.examples),
            skipped=data.skipped + base.record.skipped,
            notes=data.notes,
            options=recipe.describe(),
        )
        self.base, self.recipe = replace(base, lexicon=data.lexicon, record=record), recipe
        self.frames = stack_frames(data.examples, base.front_end)[:]
        self.tokens = find_segments(data.examples, base.phones, base.front_end.step)[0]
        self._n_frames = start.segments.count_frames(len(base.phones))
        self._floor = recipe.smoothing.floor * self.frames.var(axis=0, dtype=float) + 1e-10
        usual = self.parts(Design((USUAL,) * len(base.phones), recipe.gaussians))
        self._trained: dict[Part, Hmms | None] = dict(zip(usual, _split(base.hmms), strict=True))
        self._halfway: dict[Part, Hmms] = {}

    def __len__(self) -> int:
        return len(self._trained)

    def __getitem__(self, part: Part) -> Hmms | None:
        """Return a part's model, or None if none of its phone's segments is long enough."""
        if part not in self._trained:
            self._trained[part] = self._train(part)
        return self._trained[part]

    def durations(self) -> Array:
        """Return (phone,) the median length of the tokens, in frames."""
        tokens, phones = self.tokens, range(len(self.base.phones))
        return np.array([np.median(tokens.lengths[tokens.phones == p]) for p in phones])

    def parts(self, design: Design) -> list[Part]:
        """Return the parts of a design. A rare phone gets fewer Gaussians."""
        states = np.maximum([shape.states for shape in design.shapes], USUAL.states)
        sizes = replace(self.recipe, gaussians=design.gaussians).sizes(
            self._n_frames * USUAL.states // states
        )
        return list(map(Part, range(len(sizes)), design.shapes, sizes.tolist()))

    def train(
        self, designs: Iterable[Design], workers: Workers, description: str | None = None
    ) -> None:
        """Train in parallel whatever some designs lack, the largest parts first."""
        lacking = {part for design in designs for part in self.parts(design)} - self._trained.keys()
        ordered = sorted(lacking, key=lambda part: (-self._n_frames[part.phone], part))
        models = workers.spread(self._train, ordered, description, keep="function")
        self.add(dict(zip(ordered, models, strict=True)))

    def add(self, models: Mapping[Part, Hmms | None]) -> None:
        """Take in parts that were trained elsewhere."""
        self._trained.update(models)

    def assemble(self, design: Design) -> AcousticModel | None:
        """Return a design's recogniser, or None if one of its parts cannot be trained."""
        models = [own for part in self.parts(design) if (own := self[part])]
        return replace(self.base, hmms=_join(models)) if len(models) == len(design.shapes) else None

    def _train(self, part: Part) -> Hmms | None:
        topology, tokens = part.shape.build(), self.tokens.select(self.tokens.phones == part.phone)
        tokens = replace(tokens, phones=np.zeros_like(tokens.phones))
        least = np.array([topology.min_frames])
        segments = fit_lengths(tokens, least, [""], widen=self.recipe.widen)[0]
        if not len(segments.phones):
            return None
        flat = flat_hmms([topology], self.frames[segments.rows])
        batches, trainer = (
            segment_batches(segments, self.frames, flat),
            Trainer(self.recipe.smoothing, _QUIET),
        )

        def grown(size: int) -> Hmms:
            """Mixtures grow by doubling, so all sizes share their way up to a power of two."""
            if (key := part._replace(size=size)) not in self._halfway:
                if size == 1:
                    self._halfway[key] = trainer.run(flat, batches, _FIRST_PASSES)
                else:
                    smaller = grown(1 << (size - 1).bit_length() - 1)
                    self._halfway[key] = trainer.grow(
                        smaller, batches, np.full(topology.n_states, size)
                    )
            return self._halfway[key]

        hmms = trainer.run(grown(part.size), batches, _LAST_PASSES)
        (stream,) = hmms.emissions.streams
        stream = replace(stream, variances=np.maximum(stream.variances, self._floor))
        return Hmms(hmms.topologies, Emissions((stream,)))


def _join(models: Sequence[Hmms]) -> Hmms:
    """Return the models of single phones as one set."""
    streams = [own.emissions.streams[0] for own in models]
    stream = Stream(*(np.concatenate([getattr(own, name) for own in streams]) for name in _FIELDS))
    return Hmms(tuple(own.topologies[0] for own in models), Emissions((stream,)))


def _split(hmms: Hmms) -> list[Hmms]:
    """Undo `_join`."""
    (stream,), firsts = hmms.emissions.streams, hmms.state_offsets[1:-1]
    cuts = [firsts, *[stream.offsets[firsts]] * 3]
    fields = (np.split(getattr(stream, name), at) for name, at in zip(_FIELDS, cuts, strict=True))
    streams = map(Stream, *fields)
    return [Hmms((t,), Emissions((s,))) for t, s in zip(hmms.topologies, streams, strict=True)]


class _Quiet(Workers):
    """Runs in the calling thread, without a progress bar for each of thousands of passes."""

    def map(
        self, function: Callable[[T], R], items: Iterable[T], description: str | None = None
    ) -> Iterable[R]:
        return map(function, items)


_QUIET = _Quiet()
