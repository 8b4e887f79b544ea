"""Fits a perceptron that chooses among classes.

Unlike scikit-learn's, it can drop inputs at random. That keeps it from leaning on a quirk of a
generator, which real columns lack.
"""

import numpy as np

from attrudf.models import Network
from attrudf.semantic_types.networks import log_softmax
from attrudf.signature import Array

_BATCH = 256
_RATE = 0.004
_MOMENTUM, _MEMORY = 0.9, 0.99


def fit_classes(
    names: tuple[str, ...],
    inputs: Array,
    targets: Array,
    *,
    width: int,
    epochs: int,
    decay: float,
    dropout: Array | float = 0.0,
    start: Array | None = None,
) -> Network:
    """By Adam with weight decay. `targets` has each class's probability for each example.

    `dropout` is the chance that an input is dropped. The outputs are added to `start`.
    """
    rng = np.random.default_rng(0)
    shapes = (width, inputs.shape[1] + 1), (targets.shape[1], width + 1)
    layers = [rng.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    centre = inputs.mean(axis=0)
    batches = [
        rows
        for _ in range(epochs)
        for rows in np.array_split(rng.permutation(len(inputs)), len(inputs) // _BATCH)
    ]
    for step, rows in enumerate(batches):
        first = _with_ones(dropped(inputs[rows] - centre, dropout, rng))
        hidden = _with_ones(np.maximum(first @ layers[0].T, 0))
        logits = hidden @ layers[1].T + (0 if start is None else start[rows])
        errors = (np.exp(log_softmax(logits).clip(-30)) - targets[rows]) / len(rows)
        back = (errors @ layers[1] * (hidden > 0))[:, :-1]
        rate = _RATE * min((step + 1) / 100, 1 - step / len(batches))
        gradients = back.T @ first, errors.T @ hidden
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            gradient += 1e-12  # or an input that is always 0 leaves slow subnormal numbers
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _MEMORY) * (gradient**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-6) + decay * layer)
    layers[0][:, -1] -= layers[0][:, :-1] @ centre
    return Network(names, tuple(layers))


def dropped(centred: Array, dropout: Array | float, rng: np.random.Generator) -> Array:
    if not np.any(dropout):
        return centred
    is_kept = rng.integers(256, size=centred.shape, dtype=np.uint8) >= np.uint8(256 * dropout)
    return centred * is_kept / np.float32(1 - dropout)


def _with_ones(signal: Array) -> Array:
    return np.concatenate([signal, np.ones((len(signal), 1), np.float32)], axis=1)
