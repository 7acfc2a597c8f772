"""The files of a pretrained encoder, in a folder or on Hugging Face.

This is the only code in artic that uses the network. It does so only for files that are not on
the computer yet, says so first, and sends nothing of the user's recordings.
"""

import hashlib
import json
import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from artic.core.errors import ArticError
from artic.core.files import read_bytes, read_text

FAMILIES = ("whisper", "wav2vec2", "hubert", "wavlm")
RATE = 16_000
WHISPER_HOP, WHISPER_FIELD = 320, 400
_SETTINGS = ("config.json", "preprocessor_config.json")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_NEEDED = {
    "whisper": ("encoder_layers",),
    "others": ("num_hidden_layers", "conv_kernel", "conv_stride"),
}
# The networks are written for these values, which the published models of the families share.
_ASSUMED = {
    "hidden_act": "gelu",
    "feat_extract_activation": "gelu",
    "conv_pos_batch_norm": False,
    "adapter_attn_dim": None,
    "activation_function": "gelu",
    "max_source_positions": 1500,
    "n_fft": WHISPER_FIELD,
    "hop_length": WHISPER_HOP // 2,
    "sampling_rate": RATE,
}


@dataclass(frozen=True)
class Checkpoint:
    """An encoder's ``settings`` and ``weights``. ``revision`` is its commit on Hugging Face."""

    name: str
    revision: str | None
    settings: Mapping[str, Any] = field(repr=False)
    weights: Path

    @property
    def is_whisper(self) -> bool:
        """Otherwise it is wav2vec 2.0 or a relative."""
        return self.settings["model_type"] == "whisper"

    @property
    def n_layers(self) -> int:
        """Of the transformer."""
        return self.settings["encoder_layers" if self.is_whisper else "num_hidden_layers"]

    @property
    def framing(self) -> tuple[int, int]:
        """The samples from one frame to the next, and in the field around a frame's centre."""
        if self.is_whisper:
            return WHISPER_HOP, WHISPER_FIELD
        kernels, strides = self.settings["conv_kernel"], self.settings["conv_stride"]
        return math.prod(strides), receptive_field(kernels, strides)

    def digest(self) -> str:
        """Return the SHA-256 of the settings and the weights, which is the same for every copy."""
        digest = hashlib.sha256()
        for path in (*(self.weights.with_name(name) for name in _SETTINGS), self.weights):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


def find_checkpoint(name: str, revisions: Mapping[str, str]) -> Checkpoint:
    """Return the encoder in a folder, or else the one named ``owner/model[@revision]``.

    ``revisions`` are those that a name means by itself. Any other name means the main branch.
    """
    if (folder := Path(name).expanduser()).is_dir() and name:
        return read_checkpoint(folder)
    repository, _, revision = name.partition("@")
    if not _HUB_NAME.fullmatch(repository) or (
        repository not in revisions and folder.parent.is_dir()
    ):
        raise ArticError(
            f"There is no folder {name}. An encoder is a folder with config.json, or a name on "
            "Hugging Face like openai/whisper-small."
        )
    return fetch_checkpoint(repository, revision or revisions.get(repository))


def read_checkpoint(folder: Path) -> Checkpoint:
    """Return the encoder in a folder, as ``save_pretrained`` or ``hf download`` leaves it."""
    settings = _read_settings(str(folder), [folder / name for name in _SETTINGS])
    if not (found := [folder / name for name in _WEIGHTS if (folder / name).is_file()]):
        raise ArticError(f"{folder} has no {' or '.join(_WEIGHTS)}. Copy the whole encoder.")
    read_bytes(found[0], 512)  # A clone without Git LFS holds only a pointer.
    return Checkpoint(str(folder.resolve()), None, settings, found[0])


def fetch_checkpoint(repository: str, revision: str | None) -> Checkpoint:
    """Return an encoder from Hugging Face. A copy from an earlier download is used as it is."""
    require_extra()
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    is_announced = False

    def fetch(*names: str) -> Path:
        """Return the first of these files that the encoder has."""
        nonlocal is_announced
        for name in names:
            if isinstance(path := try_to_load_from_cache(repository, name, revision=revision), str):
                return Path(path)
        if not is_announced:
            is_announced = True
            logging.getLogger("artic").warning(
                f"Downloading the encoder {repository} from Hugging Face, once. "
                "No recording leaves this computer."
            )
        errors = []
        for name in names:
            try:
                return Path(hf_hub_download(repository, name, revision=revision))
            except Exception as error:  # The client's errors have no base class in common.
                errors.append(error)
        raise ArticError(
            f"{names[0]} of the encoder {repository} cannot be downloaded "
            f"({type(errors[0]).__name__}). Check the name and the connection. Without a network, "
            "copy the encoder to a folder and set ARTIC_ENCODER to it."
        )

    config = fetch(_SETTINGS[0])
    revision = config.parent.name  # The commit, so that all the files come from one.
    settings = _read_settings(repository, [config, fetch(_SETTINGS[1])])
    return Checkpoint(repository, revision, settings, fetch(*_WEIGHTS))


def require_extra() -> None:
    """Raise `ArticError` unless the packages that run an encoder are installed."""
    if missing := [n for n in ("torch", "safetensors", "huggingface_hub") if not find_spec(n)]:
        raise ArticError(
            f"Self-supervised features need {' and '.join(missing)}. "
            "In artic's folder, run: pip install '.[ssl]'"
        )


def _read_settings(name: str, paths: list[Path]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for path in paths:
        if not path.is_file():
            raise ArticError(f"{name} has no {path.name}. Copy the whole encoder.")
        text = read_text(path)
        try:
            settings |= json.loads(text)
        except (ValueError, TypeError) as error:
            raise ArticError(f"{path} is damaged ({error}). Copy the encoder again.") from None
    if (family := settings.get("model_type")) not in FAMILIES:
        raise ArticError(
            f"The encoder {name} is of the type {family}. Choose one of the types "
            f"{', '.join(FAMILIES)}."
        )
    for key in _NEEDED["whisper" if family == "whisper" else "others"]:
        if key not in settings:
            raise ArticError(f"config.json of {name} lacks {key}. Copy the encoder again.")
    for key, value in _ASSUMED.items():
        if settings.get(key, value) != value:
            raise ArticError(
                f"The encoder {name} has {key} = {settings[key]}, and artic runs only {value}. "
                "Choose another encoder."
            )
    return settings


def receptive_field(kernels: Sequence[int], strides: Sequence[int]) -> int:
    """Return how many inputs one output of a stack of convolutions sees.

    >>> receptive_field([10, 3, 3, 3, 3, 2, 2], [5, 2, 2, 2, 2, 2, 2])
    400
    """
    return 1 + sum((kernel - 1) * math.prod(strides[:i]) for i, kernel in enumerate(kernels))
