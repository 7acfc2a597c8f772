"""A trained recogniser."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from artic.core.arrays import Array, ReadOnlyArrays
from artic.core.errors import InputError, check_choice, check_range
from artic.core.labels import is_silence
from artic.core.skips import Skip, count_skips
from artic.core.summaries import Summarised, Summary
from artic.features.codebook import Codebook
from artic.features.front_end import FrontEnd
from artic.language.lexicon import Lexicon
from artic.language.phone_graph import PhoneGraph
from artic.language.phone_loop import LOOPS, loop_probabilities, phone_loop
from artic.models.engine.emissions import Emissions
from artic.models.engine.hmms import Hmms, Topology

NODES = ("state", "A", "Av", "Aa")
"""The discrete nodes of a DBN, in the order of its network."""


@dataclass(frozen=True)
class Search:
    """How phones are decoded: the ``loop``, the ``weight`` of its logs, and nats for each phone.

    ``word_weight`` and ``word_penalty`` are the same for words, where the model has its own.
    """

    loop: str = "bigram"
    weight: float = 8.0
    penalty: float = -10.0
    word_weight: float | None = None
    word_penalty: float | None = None

    def __post_init__(self) -> None:
        check_choice("loop", self.loop, LOOPS)
        check_range("weight", self.weight, 0, 1000)
        check_range("penalty", self.penalty, -1000, 1000)


@dataclass(frozen=True, eq=False)
class Articulation(ReadOnlyArrays):
    """The articulatory side of a DBN. The tables themselves are part of its emissions.

    Attributes
    ----------
    parents
        For each of the nodes A, Av and Aa that it has, the parents as indices into `NODES`.
    state_shares
        (phone, state) the share of the training frames.
    has_arc
        Whether A depends on its value in the frame before. Each phone's topology then has a
        state for every (state, code).
    """

    codebook: Codebook
    parents: tuple[tuple[int, ...], ...]
    state_shares: Array = field(repr=False)
    has_arc: bool = False


@dataclass(frozen=True)
class TrainingRecord:
    """What a model was trained on.

    Attributes
    ----------
    utterances, prompts
        A digest of each, by which scoring tells how much of a test set was seen in training.
    log_likelihoods
        Per frame, at the start of each pass.
    notes
        What was done besides, such as aligning transcripts or widening short segments.
    """

    speakers: tuple[str, ...] = ()
    seconds: float = 0.0
    utterances: tuple[str, ...] = field(default=(), repr=False)
    prompts: tuple[str, ...] = field(default=(), repr=False)
    log_likelihoods: tuple[float, ...] = field(default=(), repr=False)
    skipped: tuple[Skip, ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)


def group_name(severity: str | None) -> str:
    """Return the name of a severity group among a model's voices."""
    return f"{severity} speakers"


@dataclass(frozen=True, eq=False)
class Voice(ReadOnlyArrays):
    """What adaptation changed for one speaker. Fields are as in `FrontEnd` and `AcousticModel`."""

    topologies: tuple[Topology, ...] = field(repr=False)
    emissions: Emissions = field(repr=False)
    stretch: float = 1.0
    warp: Array | None = field(default=None, repr=False)
    canonical: Emissions | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class AcousticModel(ReadOnlyArrays, Summarised):
    """Phone models, with everything that decoding needs.

    Attributes
    ----------
    kind
        Such as "hmm" or "dbn-a".
    pair_counts
        (phone + 1, phone + 1) the phone bigrams of the training data.
    lexicon
        The user's own, if training had one.
    canonical
        From speaker-adaptive training: the emissions of frames that a speaker's transform has
        made typical. ``hmms`` then serves the first pass, which finds that transform.
    voices
        The speakers and severity groups, by name, that have their own version of an adapted model.
    """

    kind: str
    phones: tuple[str, ...] = field(repr=False)
    hmms: Hmms = field(repr=False)
    front_end: FrontEnd = field(repr=False)
    pair_counts: Array = field(repr=False)
    search: Search = Search()
    articulation: Articulation | None = field(default=None, repr=False)
    lexicon: Lexicon | None = field(default=None, repr=False)
    record: TrainingRecord = field(default_factory=TrainingRecord, repr=False)
    canonical: Emissions | None = field(default=None, repr=False)
    voices: Mapping[str, Voice] = field(default_factory=dict, repr=False)

    def for_speaker(self, speaker: str, severity: str | None = None) -> "AcousticModel":
        """Return the version that was adapted to a speaker, or to their severity, or this model.

        Every version has the same states and transitions, so one graph serves them all.
        """
        return self._versions.get(speaker) or self._versions.get(group_name(severity), self)

    @cached_property
    def _versions(self) -> dict[str, "AcousticModel"]:
        return {
            speaker: replace(
                self,
                hmms=replace(self.hmms, topologies=voice.topologies, emissions=voice.emissions),
                front_end=replace(self.front_end, stretch=voice.stretch, warp=voice.warp),
                canonical=voice.canonical,
                voices={},
            )
            for speaker, voice in self.voices.items()
        }

    @property
    def silence(self) -> int | None:
        """The index of the commonest silence among the phones, if there is one."""
        silences = [index for index, phone in enumerate(self.phones) if is_silence(phone)]
        return max(silences, key=self.pair_counts.sum(axis=1).__getitem__, default=None)

    def phone_loop(self, search: Search | None = None) -> PhoneGraph:
        """Return the graph in which any phone may follow any other."""
        search = search or self.search
        probabilities = loop_probabilities(self.pair_counts, search.loop)
        return phone_loop(probabilities, weight=search.weight, penalty=search.penalty)

    @cached_property
    def network(self) -> Any:
        """A DBN's trained pomegranate ``BayesianNetwork``, with nodes in the order of `NODES`.

        Value ``s`` of the first node is state ``s % n_states`` of phone ``s // n_states``.
        """
        from artic.models.dbn.network import network_of

        if self.articulation is None:
            raise InputError(f"A model of kind {self.kind} has no network. Train a DBN.")
        return network_of(self.hmms, self.articulation)

    def describe(self) -> dict[str, Any]:
        """Return the facts that ``artic info`` shows."""
        facts: dict[str, Any] = {
            "kind": self.kind,
            "phones": list(self.phones),
            "n_states": self.hmms.emissions.n_states,
            "n_gaussians": self.hmms.emissions.n_gaussians,
            "n_dimensions": self.hmms.emissions.dim,
            "features": self.front_end.describe(),
            "phone_loop": f"{self.search.loop}, weight {self.search.weight:g}, "
            f"penalty {self.search.penalty:g}",
        }
        if self.articulation:
            facts["sensors"] = list(self.articulation.codebook.sensors)
            facts["n_codes"] = int(self.articulation.codebook.sizes.max())
            facts["arcs"] = [
                f"{NODES[parent]} -> {NODES[node]}"
                for node, parents in enumerate(self.articulation.parents, 1)
                for parent in parents
            ] + ["A[t-1] -> A[t]"] * self.articulation.has_arc
        if self.voices:
            facts["adapted_to"] = list(self.voices)
        return facts | {
            "speakers": list(self.record.speakers),
            "n_utterances": len(self.record.utterances),
            "training_minutes": round(self.record.seconds / 60, 2),
            "notes": list(self.record.notes),
            "skipped": count_skips(self.record.skipped),
        }

    def _summary(self) -> Summary:
        facts = {
            name.removeprefix("n_").replace("_", " "): (
                ", ".join(value) if isinstance(value, list) else value
            )
            for name, value in self.describe().items()
            if value and name != "skipped"
        }
        return Summary("Model", facts | count_skips(self.record.skipped))
