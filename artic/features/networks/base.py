"""What all encoders share: weights, arithmetic, and the parts of a transformer layer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from artic.core.arrays import Array
from artic.core.errors import ArticError
from artic.features.checkpoints import Checkpoint

ROUND = 16
"""The CPU kernels are compiled, and kept, for each shape. Rounding up the frames keeps them few."""


def choose_arithmetic() -> tuple[torch.device, torch.dtype]:
    """Return a GPU if there is one, and bfloat16 on a CPU that multiplies in it."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float32
    is_native = torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.device("cpu"), torch.bfloat16 if is_native else torch.float32


class Network(ABC):
    """An encoder's first ``depth`` transformer layers. Threads may share it.

    Activations are (batch, time, channel) throughout. Sums and normalisations stay in float32.
    """

    attention: str
    """The name of each layer's attention among the weights, with ``{}`` for the layer."""

    def __init__(self, checkpoint: Checkpoint, depth: int) -> None:
        self.settings, self.depth = checkpoint.settings, depth
        self.device, self.dtype = choose_arithmetic()
        self.batch_size = 1 if self.device.type == "cpu" else 8
        self._n_threads = torch.get_num_threads()
        self.weights: dict[str, Tensor] = {}
        found = _read_weights(checkpoint, self._own_name)
        self._join(found)
        while found:
            name, values = found.popitem()
            if values.ndim == 3:
                values = values[:, :, None].contiguous(memory_format=torch.channels_last)
            dtype = torch.float32 if self._is_exact(name) else self.dtype
            self.weights[name] = values.to(self.device, dtype)

    def run(self, samples: Array, layers: Sequence[int]) -> Array:
        """Return (layer, batch, time, width) the hidden states of (batch, sample) audio.

        Layer 0 is the input of the first transformer layer. Each frame is scaled to mean 0 and
        variance 1, and rounded to float16. No threads are used but the caller's.
        """
        torch.get_num_threads()  # A thread's first call would undo the next line.
        torch.set_num_threads(1)
        try:
            with torch.inference_mode():
                states = self._hidden_states(torch.tensor(samples, device=self.device))
                chosen = torch.stack([states[layer] for layer in layers])
                return functional.layer_norm(chosen, chosen.shape[-1:]).half().cpu().numpy()
        finally:
            torch.set_num_threads(self._n_threads)

    @abstractmethod
    def _hidden_states(self, samples: Tensor) -> list[Tensor]:
        """Return the first layer's input and each layer's output, for each full field of audio."""

    @abstractmethod
    def _is_exact(self, name: str) -> bool:
        """Whether a weight stays in float32."""

    def _own_name(self, name: str) -> str | None:
        """Return a weight's name in the bare model, or None if it is not needed."""
        name = name.removeprefix("model.").removeprefix(self.settings["model_type"] + ".")
        if not name.startswith(("encoder.", "feature_")):
            return None
        if name.startswith("encoder.layers.") and int(name.split(".")[2]) >= self.depth:
            return None
        name = name.replace("parametrizations.weight.original0", "weight_g")
        return name.replace("parametrizations.weight.original1", "weight_v")

    def _join(self, found: dict[str, Tensor]) -> None:
        """Make one matrix of each layer's queries, keys and values."""
        for name in map(self.attention.format, range(self.depth)):
            found.setdefault(name + "k_proj.bias", torch.zeros_like(found[name + "q_proj.bias"]))
            for part in ("weight", "bias"):
                parts = [found.pop(f"{name}{each}_proj.{part}") for each in "qkv"]
                found[f"{name}qkv.{part}"] = torch.cat(parts)

    def _attend(
        self, x: Tensor, layer: int, n_heads: int, n_keys: int, bias: Tensor | None = None
    ) -> Tensor:
        name = self.attention.format(layer)
        parts = self._linear(x, name + "qkv.").unflatten(2, (3, n_heads, -1)).permute(2, 0, 3, 1, 4)
        queries, (keys, values) = parts[0], parts[1:, :, :, :n_keys]
        mixed = functional.scaled_dot_product_attention(queries, keys, values, bias)
        return self._linear(mixed.transpose(1, 2).flatten(2), name + "out_proj.")

    def _feed(self, x: Tensor, inner: str, outer: str) -> Tensor:
        return self._linear(functional.gelu(self._linear(x, inner)), outer)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x.to(self.dtype), *self._parameters(name))

    def _convolve(self, x: Tensor, name: str, **options: object) -> Tensor:
        weight, bias = self._parameters(name)
        image = x.to(weight.dtype)[:, None].permute(0, 3, 1, 2)
        return functional.conv2d(image, weight, bias, **options)[:, :, 0].mT

    def _norm(self, x: Tensor, name: str, eps: float | None = None) -> Tensor:
        eps = eps or self.settings.get("layer_norm_eps", 1e-5)
        return functional.layer_norm(x.float(), x.shape[-1:], *self._parameters(name), eps)

    def _parameters(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self.weights[name + "weight"], self.weights.get(name + "bias")


def round_up(n_frames: int) -> int:
    """Return the next multiple of `ROUND`."""
    return -(-n_frames // ROUND) * ROUND


def _read_weights(checkpoint: Checkpoint, rename: Callable[[str], str | None]) -> dict[str, Tensor]:
    """Return the tensors that are needed, under their new names. Neither format executes code."""
    from safetensors.torch import load_file

    path = checkpoint.weights
    try:
        if path.suffix == ".safetensors":
            found = load_file(path)
        else:
            found = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # The two readers' errors have no base class in common.
        raise ArticError(
            f"{path} is damaged, or holds more than weights ({type(error).__name__}). "
            "Copy or download the encoder again."
        ) from None
    return {new: values.float() for name, values in found.items() if (new := rename(name))}
