"""The options of training."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from artic.core.arrays import Array
from artic.core.errors import InputError, check_choice, check_range
from artic.models.engine.update import Smoothing
from artic.models.model import Search
from artic.models.topology.shapes import ShapesLike

ACOUSTIC_KINDS = ("hmm", "triphone", "sat")
KINDS = (*ACOUSTIC_KINDS, "dbn-a", "dbn-a2", "dbn-a3")


@dataclass(frozen=True)
class Recipe:
    """How a model is trained. Each field is an option of `artic.train`.

    Attributes
    ----------
    features
        "mfcc" (13 cepstra and energy, 42 dimensions), "mfcc39" (without energy), "ssl" (the
        hidden layers of a pretrained encoder), or the path of precomputed features.
    encoder, layers
        For "ssl": a name on Hugging Face or a folder, and which of its layers.
    subtract_mean, project
        Whether each utterance's mean is removed, and whether LDA takes the place of differences.
    dimensions
        The most that LDA keeps.
    states
        Of each phone.
    silence_states
        If given, silence is an ergodic model of so many states, in which breaths, clicks and
        false starts may come in any order.
    topologies
        For "hmm", each phone's own: a file with lines like ``aa ergodic 5``, or a mapping.
    leaves, leaf_frames
        For triphones, the most tied states, and the fewest frames in one. By default their
        number follows the amount of speech.
    gaussians
        The most in a state. For a DBN this is K, the most codes of a phone.
    frames_per_gaussian
        A phone gets fewer Gaussians, or codes, if it has under this many frames for each.
    widen
        Whether a segment shorter than its phone's model borrows frames from its neighbours.
        Otherwise it is skipped.
    components
        Np, the principal components of the articulation that are kept. None keeps all.
    sensors
        By default every speech sensor that works for all speakers.
    arc
        Whether DBN-A's code depends on the code of the frame before.
    network
        DBN-A3's arcs among A, Av and Aa: text like "A>Av,A>Aa", or a pomegranate network.
    shuffle_codes
        Deal each phone's codes out at random: the control for what articulation contributes.
    hidden_passes
        Passes of EM with the codes hidden, after those with the codes observed.
    loop_passes
        Passes of EM through the phone loop, which learn only how long each last state stays.
    use_labels
        False aligns the transcripts even where there are phone labels.
    """

    kind: str = "hmm"
    features: str = "mfcc"
    encoder: str | None = None
    layers: Sequence[int] | str | None = None
    subtract_mean: bool = True
    project: bool = True
    dimensions: int = 42
    states: int = 3
    silence_states: int | None = None
    topologies: ShapesLike = None
    leaves: int | None = None
    leaf_frames: int = 40
    gaussians: int = 48
    frames_per_gaussian: int = 15
    widen: bool = True
    smoothing: Smoothing = Smoothing(mean=1.0, variance=12.0)  # noqa: RUF009
    search: Search = Search()  # noqa: RUF009
    components: int | None = None
    sensors: Sequence[str] | None = None
    arc: bool = False
    network: Any = None
    shuffle_codes: bool = False
    hidden_passes: int = 0
    loop_passes: int = 0
    use_labels: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("model", self.kind, KINDS)
        check_range("states", self.states, 1, 11)
        check_range("gaussians", self.gaussians, 1, 32 if self.arc or self.is_tied else 512)
        check_range("frames_per_gaussian", self.frames_per_gaussian, 1, np.inf)
        check_range("components", 1 if self.components is None else self.components, 1, np.inf)
        check_range("hidden_passes", self.hidden_passes, 0, 100)
        check_range("loop_passes", self.loop_passes, 0, 100)
        check_range("seed", self.seed, 0, 2**32 - 1)
        check_range(
            "silence_states", 1 if self.silence_states is None else self.silence_states, 1, 11
        )
        if self.silence_states and self.is_dbn:
            raise InputError("A DBN's phones all have one topology. Leave silence_states out.")
        check_range("dimensions", self.dimensions, 1, 256)
        check_range("leaves", 1 if self.leaves is None else self.leaves, 1, 20_000)
        check_range("leaf_frames", self.leaf_frames, 1, np.inf)
        if self.topologies is not None and self.kind != "hmm":
            raise InputError(f"Topologies of your own need the model hmm, not {self.kind}.")
        if self.leaves is not None and not self.has_contexts:
            raise InputError(f"The model {self.kind} has no leaves. Choose triphone or sat.")
        if self.arc and self.kind != "dbn-a":
            raise InputError(
                f"The arc A[t-1] -> A[t] is for dbn-a only, not {self.kind}: with three codes "
                "each state would have thousands of joint values."
            )
        if self.network is not None and not self.is_tied:
            raise InputError(f"A network of your own needs the model dbn-a3, not {self.kind}.")
        if not self.is_dbn and (self.shuffle_codes or self.components or self.sensors):
            raise InputError(f"The model {self.kind} uses no articulation. Choose a DBN.")

    @property
    def is_dbn(self) -> bool:
        """Whether training reads articulation."""
        return self.kind.startswith("dbn")

    @property
    def is_tied(self) -> bool:
        """Whether the Gaussians depend on several codes at once."""
        return self.kind == "dbn-a3"

    @property
    def has_contexts(self) -> bool:
        """Whether a phone's states depend on its neighbours."""
        return self.kind in ("triphone", "sat")

    def n_leaves(self, n_frames: float) -> int:
        """Return the most tied states for so many frames of speech."""
        return self.leaves or int(2 * np.sqrt(n_frames))

    def sizes(self, n_frames: Array) -> Array:
        """Return the number of Gaussians for a state of phones with so many frames."""
        return np.clip(n_frames // self.frames_per_gaussian, 1, self.gaussians).astype(np.int64)

    def describe(self) -> dict[str, Any]:
        """Return the options that are plain numbers or text."""
        return {k: v for k, v in vars(self).items() if isinstance(v, str | int | float)}


_NAMED = {
    "best": Recipe(),
    "paper": Recipe(
        subtract_mean=False,
        project=False,
        gaussians=16,
        frames_per_gaussian=20,
        widen=False,
        smoothing=Smoothing(mean=10.0, variance=50.0),
        search=Search(weight=1.0, penalty=0.0),
        loop_passes=2,
    ),
}
RECIPES = tuple(_NAMED)


def make_recipe(kind: str, name: str = "best", **options: Any) -> Recipe:
    """Return a named recipe for a kind of model, with any options that are not None changed."""
    check_choice("recipe", name, RECIPES)
    options = {key: value for key, value in options.items() if value is not None}
    for key in options:
        check_choice("an option of training", key, [f.name for f in fields(Recipe)][1:])
    defaults: dict[str, Any] = {"kind": kind}
    if name == "best" and kind not in ("triphone", "sat"):
        # A code's frames are fewer and more alike than those that EM gives a Gaussian.
        smoothing = Smoothing(mean=1.0, variance=8.0 if kind == "hmm" else 30.0, shared=True)
        defaults |= {"gaussians": 56, "smoothing": smoothing}
    if kind == "dbn-a3" or options.get("arc"):
        defaults["gaussians"] = 16
    if kind in ("triphone", "sat"):
        defaults |= {"frames_per_gaussian": 30, "silence_states": 5}
    if name == "best" and kind == "triphone":
        smoothing = Smoothing(mean=1.0, variance=8.0, shared=True)
        defaults |= {"frames_per_gaussian": 15, "smoothing": smoothing}
    if name == "best" and str(options.get("features")).lower() == "ssl":
        defaults["search"] = replace(_NAMED[name].search, word_weight=50.0)
    return replace(_NAMED[name], **defaults | options)
