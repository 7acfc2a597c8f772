"""A small feed-forward network for regression."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from artic.core.arrays import Array
from artic.core.compiled import finite_kernel

_HIDDEN = (256, 256)
_BATCH = 256
_EPOCHS = 10
_STEPS = (400, 8000)
_RATE = 3e-3
_DECAY = 0.4
_NOISE = 0.3
_NOISE_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Network:
    """``layers`` of (input + 1, output) weights with the bias last, and rectifiers between."""

    layers: tuple[Array, ...] = field(repr=False)

    def activations(self, inputs: Array) -> list[Array]:
        """Return the (time, input) inputs, and then the output of each layer."""
        values = [inputs]
        for layer in self.layers:
            values.append(output := values[-1] @ layer[:-1])
            output += layer[-1]
            if layer is not self.layers[-1]:
                np.maximum(output, 0, out=output)
        return values

    def gradients(self, inputs: Array, targets: Array) -> list[Array]:
        """Return each layer's gradient of the mean Huber loss, which forgives stray samples."""
        *values, outputs = self.activations(inputs)
        errors, gradients = np.clip(outputs - targets, -1, 1) / len(inputs), []
        for layer, value in zip(self.layers[::-1], values[::-1], strict=True):
            gradients.append(gradient := np.empty_like(layer))
            np.matmul(value.T, errors, out=gradient[:-1])
            errors.sum(axis=0, out=gradient[-1])
            if value is not inputs:
                errors = (errors @ layer[:-1].T) * (value > 0)
        return gradients[::-1]


def fit_network(inputs: Array, targets: Array, rows: Array, seed: int) -> Network:
    """Train on some ``rows`` of standardised float32 data, by AdamW with noise on the inputs."""
    rng = np.random.default_rng(seed)
    sizes = pairwise([inputs.shape[1], *_HIDDEN, targets.shape[1]])
    layers = tuple(rng.standard_normal((n + 1, m), np.float32) * n**-0.5 for n, m in sizes)
    network, moments = Network(layers), [np.zeros((2, w.size), np.float32) for w in layers]
    noise = _NOISE * rng.standard_normal((_NOISE_ROWS + _BATCH, inputs.shape[1]), np.float32)
    n_steps = int(np.clip(_EPOCHS * len(rows) // _BATCH, *_STEPS))
    for step in range(1, n_steps):
        batch, first = rows[rng.integers(len(rows), size=_BATCH)], rng.integers(_NOISE_ROWS)
        gradients = network.gradients(inputs[batch] + noise[first : first + _BATCH], targets[batch])
        rate = _RATE * min(step / 0.1, (n_steps - step) / 0.9) / n_steps
        for layer, gradient, (mean, square) in zip(layers, gradients, moments, strict=True):
            _descend(layer.ravel(), gradient.ravel(), mean, square, rate, 1 / (1 - 0.99**step))
    return network


@finite_kernel
def _descend(
    weights: Array, gradients: Array, means: Array, squares: Array, rate: float, unbias: float
) -> None:
    single = np.float32
    for i in range(len(weights)):
        gradient = gradients[i] + single(1e-15)  # A dead unit's moments must not turn denormal.
        means[i] += single(0.1) * (gradient - means[i])
        squares[i] += single(0.01) * (gradient * gradient - squares[i])
        step = means[i] / (np.sqrt(squares[i] * single(unbias)) + single(1e-8))
        weights[i] -= single(rate) * (step + single(_DECAY) * weights[i])
