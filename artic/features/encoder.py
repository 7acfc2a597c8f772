"""Features from the hidden layers of a pretrained speech encoder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from artic.core.arrays import Array
from artic.core.corpus import Corpus, Utterance
from artic.core.errors import InputError
from artic.core.frames import STEP
from artic.core.workers import Workers
from artic.features.checkpoints import RATE, Checkpoint, find_checkpoint, read_checkpoint
from artic.features.hidden_states import Pretrained, hidden_states
from artic.features.projection import Projection
from artic.features.reduction import (
    SAMPLE_UTTERANCES,
    Reduction,
    fit_reduction,
    read_sample,
    resample,
    thin_out,
)

Layers = Sequence[int] | str | None

DEFAULT_ENCODER = "openai/whisper-small"
# The revisions that were measured. The name alone means these, whatever is uploaded later.
_MEASURED = {
    DEFAULT_ENCODER: "973afd24965f72e36ca33b3055d56a652f456b4d",
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
}
# The default layers in twelfths of the depth: for recognition, and for articulation.
_WHISPER_LAYERS = ((8, 10, 12), (4, 6))
_OTHER_LAYERS = ((3, 6, 9), (3, 5))


@dataclass(frozen=True, eq=False)
class Encoder:
    """Some ``layers`` of an encoder side by side, reduced, and interpolated to ``step``.

    An encoder's own frames come every 20 ms, so that three states would hold no phone under 60 ms.
    """

    pretrained: Pretrained
    layers: tuple[int, ...]
    reduction: Reduction = field(repr=False)
    step: float = STEP

    def extract(self, utterance: Utterance) -> tuple[Array, float]:
        """Return (time, static) an utterance's features, and its length in seconds."""
        states, duration = encode(self.pretrained, self.layers, utterance)
        static = self.reduction.apply(states)
        return resample(static, duration, self.pretrained.step, self.step), duration

    def widen(self) -> Projection:
        """Return the view of each frame and its neighbours from which LDA chooses."""
        return self.reduction.widen()

    def describe(self) -> str:
        """Return a few words for a summary."""
        own, layers = self.pretrained, ", ".join(map(str, self.layers))
        version = f"revision {own.revision[:12]}" if own.revision else f"SHA-256 {own.digest[:12]}"
        return f"layers {layers} of {own.name} ({version}), {self.reduction.describe()}"


def encode(
    pretrained: Pretrained, layers: Sequence[int], utterance: Utterance
) -> tuple[Array, float]:
    """Return (time, layer * width) an utterance's hidden states, and its length in seconds."""
    audio = utterance.read_audio()
    if audio.rate < pretrained.rate:
        raise InputError(
            f"{utterance.id}: audio at {audio.rate} Hz lacks the band up to "
            f"{pretrained.rate / 2:g} Hz that these features use. Train the model on audio of "
            "this rate."
        )
    if audio.duration < STEP:
        raise InputError(f"{utterance.id} lasts less than one frame. Check the recording.")
    return np.hstack(hidden_states(pretrained, audio, layers)), audio.duration


def fit_encoder(
    corpus: Corpus,
    name: str | None,
    layers: Layers,
    rate: int,
    workers: Workers,
    articulatory: bool,
) -> Encoder:
    """Find an encoder, and the principal components of its layers on a sample of a corpus.

    Parameters
    ----------
    name
        A folder, or ``owner/model[@revision]`` on Hugging Face. By default the folder in
        ``$ARTIC_ENCODER``, or else `DEFAULT_ENCODER`.
    layers
        Numbers, or text like "8,10". Layer 0 is the input of the first transformer layer.
    rate
        Of the corpus's audio.
    """
    if name is None and (folder := os.environ.get("ARTIC_ENCODER")):
        checkpoint = read_checkpoint(Path(folder).expanduser())
    else:
        checkpoint = find_checkpoint(DEFAULT_ENCODER if name is None else str(name), _MEASURED)
    chosen = _choose_layers(checkpoint, layers, articulatory)
    identity = checkpoint.name, checkpoint.revision, checkpoint.digest()
    pretrained = Pretrained(*identity, *checkpoint.framing, min(rate, RATE))

    def read(utterance: Utterance) -> Array:
        return thin_out(encode(pretrained, chosen, utterance)[0], len(corpus))

    sample = read_sample(corpus, read, SAMPLE_UTTERANCES, workers)
    return Encoder(pretrained, chosen, fit_reduction(sample, articulatory))


def _choose_layers(checkpoint: Checkpoint, layers: Layers, articulatory: bool) -> tuple[int, ...]:
    depth = checkpoint.n_layers
    if layers is None:
        twelfths = (_WHISPER_LAYERS if checkpoint.is_whisper else _OTHER_LAYERS)[articulatory]
        layers = [round(depth * twelfth / 12) for twelfth in twelfths]
    texts = " ".join(np.ravel(layers).astype(str)).replace(",", " ").split()
    if not texts or not all(text.isdecimal() and int(text) <= depth for text in texts):
        raise InputError(
            f"layers must be whole numbers from 0 to {depth} for {checkpoint.name}, with commas "
            f"between them; got {layers!r}."
        )
    return tuple(sorted(set(map(int, texts))))
