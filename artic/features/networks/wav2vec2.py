"""wav2vec 2.0, and its relatives HuBERT and WavLM."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from artic.features.checkpoints import receptive_field
from artic.features.networks.base import Network, round_up

_BLOCK = 64
_CONVOLUTION = "feature_extractor.conv_layers.{}."
_POSITIONS = "encoder.pos_conv_embed.conv."


class Wav2Vec2(Network):
    """Convolutions over the waveform, then a transformer that never attends to the rounding."""

    attention = "encoder.layers.{}.attention."

    def _is_exact(self, name: str) -> bool:
        return "layer_norm" in name or name.startswith(_CONVOLUTION.format(0))

    def _join(self, found: dict[str, Tensor]) -> None:
        super()._join(found)
        scale, direction = found.pop(_POSITIONS + "weight_g"), found.pop(_POSITIONS + "weight_v")
        found[_POSITIONS + "weight"] = direction * scale / direction.norm(dim=(0, 1), keepdim=True)

    def _hidden_states(self, samples: Tensor) -> list[Tensor]:
        if self.settings.get("do_normalize", True):
            samples = functional.layer_norm(samples, samples.shape[1:], eps=1e-7)
        x, n_frames = self._front(samples)
        if self.settings.get("feat_proj_layer_norm", True):
            x = self._norm(x, "feature_projection.layer_norm.")
        x = self._linear(x, "feature_projection.projection.").float()
        x[:, n_frames:] = 0
        padding = (0, self.settings["num_conv_pos_embeddings"] // 2)
        groups = self.settings["num_conv_pos_embedding_groups"]
        positions = self._convolve(x, _POSITIONS, padding=padding, groups=groups)
        x += functional.gelu(positions[:, : x.shape[1]])

        norms_first = self.settings.get("do_stable_layer_norm", False)
        states = [x if norms_first else self._norm(x, "encoder.layer_norm.")]
        is_relative = self.depth and self.settings["model_type"] == "wavlm"
        distances = self._distance_bias(x.shape[1], n_frames) if is_relative else None
        for layer in range(self.depth):
            x, name = states[-1], f"encoder.layers.{layer}."
            first, second = name + "layer_norm.", name + "final_layer_norm."
            dense = name + "feed_forward.intermediate_dense.", name + "feed_forward.output_dense."
            if norms_first:
                x = x + self._attend_gated(self._norm(x, first), layer, n_frames, distances)
                states.append(x + self._feed(self._norm(x, second), *dense))
            else:
                x = self._norm(x + self._attend_gated(x, layer, n_frames, distances), first)
                states.append(self._norm(x + self._feed(x, *dense), second))
        return [state[:, :n_frames] for state in states]

    def _front(self, samples: Tensor) -> tuple[Tensor, int]:
        """Return the convolutions' (batch, time, channel) output, and its frames before rounding.

        They run on blocks that stay in the processor's cache. The first one's normalisation over
        all time is therefore folded into its weights, from the covariance of its input.
        """
        kernels, strides = self.settings["conv_kernel"], self.settings["conv_stride"]
        hop, reach = math.prod(strides[1:]), receptive_field(kernels[1:], strides[1:])
        windows = samples.unfold(1, kernels[0], strides[0])
        n_frames = (windows.shape[1] - reach) // hop + 1
        name = _CONVOLUTION.format(0)
        matrix, bias = self.weights[name + "conv.weight"][:, 0, 0].T, name + "conv.bias"
        if is_grouped := self.settings["feat_extract_norm"] == "group":
            windows = windows - windows.mean(dim=1, keepdim=True)
            variances = (windows.mT @ windows @ matrix * matrix).sum(dim=1) / windows.shape[1]
            gains = self.weights[name + "layer_norm.weight"] * (variances + 1e-5).rsqrt()
            matrix, bias = matrix * gains[:, None], name + "layer_norm.bias"
        n_rounded = round_up(n_frames)
        windows = functional.pad(
            windows, (0, 0, 0, (n_rounded - 1) * hop + reach - windows.shape[1])
        )
        blocks = []
        for start in range(0, n_rounded, _BLOCK):
            x = windows[:, start * hop : (start + _BLOCK - 1) * hop + reach] @ matrix
            x += self.weights.get(bias, 0)
            for index, stride in enumerate(strides):
                name = _CONVOLUTION.format(index)
                x = self._convolve(x, name + "conv.", stride=(1, stride)) if index else x
                x = x if is_grouped else self._norm(x, name + "layer_norm.", 1e-5)
                x = functional.gelu(x.to(self.dtype))
            blocks.append(x)
        return torch.cat(blocks, dim=1), n_frames

    def _attend_gated(self, x: Tensor, layer: int, n_frames: int, bias: Tensor | None) -> Tensor:
        """Attend. In WavLM each frame decides how much the bias by distance matters to it."""
        name, n_heads = self.attention.format(layer), self.settings["num_attention_heads"]
        if bias is not None:
            heads = x.unflatten(2, (n_heads, -1)).transpose(1, 2)
            gates = self._linear(heads, name + "gru_rel_pos_linear.").unflatten(3, (2, -1))
            outer, inner = gates.sum(dim=4).sigmoid().chunk(2, dim=3)
            bias = bias * (outer * (inner * self.weights[name + "gru_rel_pos_const"] - 1) + 2)
        return self._attend(x, layer, n_heads, n_frames, bias)

    def _distance_bias(self, n_queries: int, n_keys: int) -> Tensor:
        """Return WavLM's (head, query, key) bias: exact nearby, by logarithmic bins further off."""
        side = self.settings["num_buckets"] // 2
        near, far = side // 2, self.settings["max_bucket_distance"]
        offsets = torch.arange(n_keys) - torch.arange(n_queries)[:, None]
        sizes = offsets.abs()
        logs = (sizes.clamp(min=near) / near).log() / math.log(far / near) * (side - near)
        bins = torch.where(sizes < near, sizes, (near + logs).long().clamp(max=side - 1))
        table = self.weights["encoder.layers.0.attention.rel_attn_embed.weight"]
        return table.T[:, (bins + side * (offsets > 0)).to(self.device)]
