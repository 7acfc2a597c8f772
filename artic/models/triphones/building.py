"""Training tied triphones, with LDA and MLLT, and speaker-adaptively if asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError
from artic.core.labels import is_silence
from artic.features.front_end import apply_warp
from artic.features.projection import fit_projection
from artic.language.phone_loop import count_pairs
from artic.models.adapt.cmllr import chain_warps, fit_cmllr, fit_mllt
from artic.models.engine.em import Trainer
from artic.models.engine.emissions import Emissions
from artic.models.engine.hmms import Hmms
from artic.models.engine.update import update_topology
from artic.models.examples import Example
from artic.models.hmm import flat_emissions
from artic.models.model import AcousticModel, Voice
from artic.models.realignment import Transcripts
from artic.models.recipe import Recipe
from artic.models.segments import Segments, model_segments
from artic.models.stacking import stack_frames
from artic.models.states import align_states, find_targets, state_batches, transform_rows
from artic.models.triphones.questions import find_questions
from artic.models.triphones.trees import gather_contexts, grow_trees

MAX_PHONES = 150
_ROUGH_GAUSSIANS = 4


@dataclass
class _Builder:
    """A model in training, with its frames and their states. Each step keeps the three in step."""

    model: AcousticModel
    examples: Sequence[Example]
    recipe: Recipe
    trainer: Trainer
    segments: Segments
    frames: Array
    states: Array
    warps: dict[str, Array]

    @property
    def emissions(self) -> Emissions:
        return self.model.hmms.emissions

    @property
    def is_speech(self) -> Array:
        """(phone state,)."""
        silent = np.array([is_silence(phone) for phone in self.model.phones])
        return ~silent[self.model.hmms.state_phones]

    def change(self, **fields: object) -> None:
        self.model = replace(self.model, hmms=replace(self.model.hmms, **fields))  # type: ignore[arg-type]

    def align(self) -> None:
        """Find the states within the tokens, and count their transitions."""
        hmms, smoothing = self.model.hmms, self.trainer.smoothing
        self.states, counts = align_states(hmms, self.segments, self.frames, self.trainer.workers)
        counted = hmms.by_phone(counts)
        self.change(
            topologies=tuple(map(update_topology, hmms.topologies, counted, repeat(smoothing)))
        )

    def realign(self, transcripts: Transcripts) -> None:
        """Find the tokens anew where they came from transcripts, and then their states."""
        if transcripts.words:
            hmms = self.model.hmms
            voices = {
                s: Voice(hmms.topologies, self.emissions, 1.0, w) for s, w in self.warps.items()
            }
            model = replace(self.model, voices=voices)
            self.examples = transcripts.realign(model, self.examples, self.trainer.workers)
            self.segments, _ = model_segments(self.examples, self.model)
            pairs = count_pairs(self.segments.sequences(), len(model.phones))
            self.model = replace(self.model, pair_counts=pairs)
        self.align()

    def tie(self) -> None:
        """Grow new trees. The emissions no longer fit until `restart`."""
        hmms, segments, width = self.model.hmms, self.segments, len(self.model.phones) + 1
        lefts, rights = segments.neighbours(width - 1)
        cells = np.full(len(self.states), -1, np.int32)
        for tokens, some in segments.portions():
            cells[some.rows] = np.repeat(lefts[tokens] * width + rights[tokens], some.lengths)
        cells += (hmms.roots * width**2).astype(np.int32)[self.states]
        cells[self.states < 0] = -1
        shape = len(self.is_speech), width, width
        contexts = gather_contexts(self.frames, cells, shape, self.trainer.workers)
        questions = find_questions(self.model.phones, hmms, contexts)
        n_speech = contexts.moments[self.is_speech[contexts.keys[:, 0]], -1].sum()
        n_leaves = self.recipe.n_leaves(n_speech)
        tying = grow_trees(contexts, questions, self.is_speech, n_leaves, self.recipe.leaf_frames)
        self.states = np.where(cells < 0, -1, tying.ravel()[cells])
        self.change(tying=tying, emissions=flat_emissions(int(tying.max()) + 1, self.frames))

    def project(self) -> None:
        """Fit LDA to the tied states."""
        front_end = self.model.front_end
        classes = np.split(self.states, self.segments.offsets[1:-1])
        labelled = zip((example.static for example in self.examples), classes, strict=True)
        projection = fit_projection(
            front_end.source.widen(),
            labelled,
            self.emissions.n_states,
            self.recipe.dimensions,
            self.trainer.workers,
        )
        self.model = replace(self.model, front_end=replace(front_end, projection=projection))
        self.frames = np.empty(0)
        self.frames = stack_frames(self.examples, self.model.front_end, self.trainer.workers)

    def restart(self) -> None:
        """Give each state one Gaussian."""
        self.change(emissions=flat_emissions(self.emissions.n_states, self.frames))
        self.train(1)

    def train(self, n_passes: int, most: int = 0) -> None:
        """Split the Gaussians up to ``most`` in a state, and make further passes."""
        batches = state_batches(self.states, self.frames, self.trainer.workers)
        counts = np.bincount(self.states + 1, minlength=self.emissions.n_states + 1)[1:]
        sizes = np.minimum(self.recipe.sizes(counts), most)
        mixtures = self.trainer.grow(Hmms((), self.emissions), batches, sizes)
        self.change(emissions=self.trainer.run(mixtures, batches, n_passes).emissions)

    def decorrelate(self) -> None:
        """Fit MLLT, and fold it into the projection and the means."""
        every = transform_rows(self.states)
        targets = find_targets(self.emissions, self.states[every], self.frames[every])
        matrix = fit_mllt(targets, self.trainer.workers)
        del targets
        front_end, (stream,) = self.model.front_end, self.emissions.streams
        assert front_end.projection
        folded = (front_end.projection.matrix @ matrix).astype(np.float32)
        projection = replace(front_end.projection, matrix=folded)
        self.model = replace(self.model, front_end=replace(front_end, projection=projection))
        self.change(emissions=Emissions((replace(stream, means=stream.means @ matrix),)))
        self.frames = np.empty(0)
        self.frames = stack_frames(self.examples, self.model.front_end, self.trainer.workers)
        self.train(1)

    def normalise_speakers(self) -> None:
        """Fit each speaker's CMLLR to their speech, and move their frames by it."""
        speakers = np.array([example.utterance.speaker for example in self.examples])
        offsets, is_speech = self.segments.offsets, self.is_speech[self.model.hmms.roots]

        def normalise(speaker: str) -> Array:
            spans = [slice(*offsets[i : i + 2]) for i in np.flatnonzero(speakers == speaker)]
            rows = np.r_[tuple(spans)]
            rows = rows[transform_rows(np.where(is_speech[own := self.states[rows]], own, -1))]
            warp = fit_cmllr(find_targets(self.emissions, self.states[rows], self.frames[rows]))
            for span in spans:
                self.frames[span] = apply_warp(self.frames[span], warp)
            return chain_warps(self.warps.get(speaker), warp)

        names = np.unique(speakers).tolist()
        self.warps = dict(zip(names, self.trainer.workers.map(normalise, names), strict=True))
        self.train(1)


def grow_triphones(
    model: AcousticModel,
    examples: Sequence[Example],
    transcripts: Transcripts,
    recipe: Recipe,
    trainer: Trainer,
) -> AcousticModel:
    """Grow tied triphones from monophones. Given phone labels keep their boundaries."""
    if len(model.phones) > MAX_PHONES:
        raise InputError(
            f"The labels hold {len(model.phones)} different phones, and triphones take at most "
            f"{MAX_PHONES}. Merge rare phones, or train the model hmm."
        )
    segments, _ = model_segments(examples, model)
    frames = stack_frames(examples, model.front_end, trainer.workers)
    builder = _Builder(model, examples, recipe, trainer, segments, frames, np.empty(0), {})
    del frames
    builder.align()
    builder.tie()
    builder.restart()
    builder.train(0, _ROUGH_GAUSSIANS)
    builder.realign(transcripts)
    builder.tie()
    if recipe.project:
        builder.project()
    builder.restart()
    for most in (1, 2, _ROUGH_GAUSSIANS):
        builder.train(0, most)
        if recipe.project:
            builder.decorrelate()
    if recipe.kind == "sat":
        builder.normalise_speakers()
        builder.normalise_speakers()
    builder.realign(transcripts)
    builder.train(2, recipe.gaussians)
    if recipe.kind != "sat":
        return builder.model
    builder.normalise_speakers()
    canonical = builder.emissions
    builder.frames = np.empty(0)
    builder.frames = stack_frames(builder.examples, builder.model.front_end, trainer.workers)
    builder.restart()
    builder.train(2, recipe.gaussians)
    return replace(builder.model, canonical=canonical)
