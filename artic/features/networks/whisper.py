"""The encoder of Whisper."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from artic.features.checkpoints import RATE, WHISPER_FIELD, WHISPER_HOP
from artic.features.networks.base import Network, round_up

_PEAK = 0.5
_SILENT_FRAMES = 16


class Whisper(Network):
    """Log mel spectra, two convolutions and a transformer.

    Whisper fills every input up to 30 s with silence. Here a third of a second is added, which
    makes a short utterance ten times cheaper. Whisper also hears the gain, so the peak is fixed.
    """

    attention = "encoder.layers.{}.self_attn."

    def _is_exact(self, name: str) -> bool:
        return "layer_norm" in name or name.startswith(("encoder.conv1.", "encoder.embed_"))

    def _hidden_states(self, samples: Tensor) -> list[Tensor]:
        n_frames = (samples.shape[1] - WHISPER_FIELD) // WHISPER_HOP + 1
        n_padded = round_up(n_frames + _SILENT_FRAMES)
        x = self._spectra(samples, 2 * n_padded)
        x = functional.gelu(self._convolve(x, "encoder.conv1.", padding=(0, 1)))
        x = functional.gelu(self._convolve(x, "encoder.conv2.", padding=(0, 1), stride=(1, 2)))
        states = [x + self.weights["encoder.embed_positions.weight"][:n_padded]]
        n_heads = self.settings["encoder_attention_heads"]
        for layer in range(self.depth):
            x, name = states[-1], f"encoder.layers.{layer}."
            inputs = self._norm(x, name + "self_attn_layer_norm.")
            x = x + self._attend(inputs, layer, n_heads, n_padded)
            inputs = self._norm(x, name + "final_layer_norm.")
            states.append(x + self._feed(inputs, name + "fc1.", name + "fc2."))
        return [state[:, :n_frames] for state in states]

    def _spectra(self, samples: Tensor, n_spectra: int) -> Tensor:
        """Return (batch, time, band) log powers, over a range of 80 dB."""
        samples = samples * (_PEAK / samples.abs().amax(dim=1, keepdim=True).clamp(min=1e-6))
        length = (n_spectra - 1) * (WHISPER_HOP // 2) + WHISPER_FIELD
        samples = functional.pad(samples, (0, length - samples.shape[1]))
        windows = samples.unfold(1, WHISPER_FIELD, WHISPER_HOP // 2)
        spectra = torch.fft.rfft(windows * torch.hann_window(WHISPER_FIELD, device=self.device))
        powers = (spectra.real.square() + spectra.imag.square()) @ self._filters
        logs = powers.clamp(min=1e-10).log10()
        return torch.maximum(logs, logs.amax(dim=(1, 2), keepdim=True) - 8) / 4 + 1

    @cached_property
    def _filters(self) -> Tensor:
        """(bin, band) triangles of equal area on Slaney's scale, which is linear up to 1 kHz."""
        rise = np.log(6.4) / 27
        mels = np.linspace(0, 15 + np.log(RATE / 2000) / rise, self.settings["num_mel_bins"] + 2)
        edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * rise))
        hertz = np.fft.rfftfreq(WHISPER_FIELD, 1 / RATE)
        triangles = [
            np.interp(hertz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0])
            for i in range(len(edges) - 2)
        ]
        return torch.tensor(np.column_stack(triangles), dtype=torch.float32, device=self.device)
