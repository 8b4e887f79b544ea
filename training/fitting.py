"""Fits a network with scikit-learn, and saves a model in the format of `attrudf.models`."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from attrudf.models import Model, Network, stacked
from attrudf.signature import Array
from attrudf.signature.encoding import FORMAT_VERSION

_LEAST_SCALE = 0.1  # keeps a feature that hardly varies from being blown up
_BATCH = 512
_LEARNING_RATES = 0.006, 0.003, 0.001, 0.0003
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Examples:
    """Training examples."""

    names: tuple[str, ...]
    features: Array  # a row for each example, and a column for each name
    labels: Array
    weights: Array

    @classmethod
    def of(
        cls, features: Mapping[str, Array], labels: Array, weights: Array | float = 1.0
    ) -> "Examples":
        """From what `Network.logits` takes, with labels of the shape that it gives."""
        rows = stacked(list(features.values())).reshape(len(features), labels.size).T
        weights = np.broadcast_to(weights, labels.shape).astype(np.float32)
        return cls(tuple(features), rows, labels.ravel(), weights.ravel())

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        (names,) = {part.names for part in parts}
        arrays = zip(*((part.features, part.labels, part.weights) for part in parts), strict=True)
        return cls(names, *map(np.concatenate, arrays))

    def thinned(self, chances: Array | float, rng: np.random.Generator) -> "Examples":
        """All true examples, and each false one with its chance, weighted up to match."""
        chances = np.where(self.labels, 1, np.ravel(chances).clip(max=1))
        kept = np.flatnonzero(rng.random(len(chances)) < chances)
        weights = (self.weights[kept] / chances[kept]).astype(np.float32)
        return Examples(self.names, self.features[kept], self.labels[kept], weights)

    def standardised(self) -> tuple[Array, Array, Array]:
        """The features with a mean of 0 and a spread near 1; their former mean and scale."""
        mean, scale = self.features.mean(axis=0), self.features.std(axis=0) + _LEAST_SCALE
        return (self.features - mean) / scale, mean, scale


def fit_linear(examples: Examples, *, penalty: float) -> Network:
    standard, mean, scale = examples.standardised()
    regression = LogisticRegression(C=1 / penalty, max_iter=2000)
    regression.fit(standard.astype(float), examples.labels, examples.weights)
    slopes = regression.coef_ / scale
    layer = np.c_[slopes, regression.intercept_ - slopes @ mean]
    return Network(examples.names, (layer.astype(np.float32),))


def fit_network(
    examples: Examples,
    width: int,
    *,
    penalty: float,
    steps: int,
    members: int = 1,
    seed: int = 0,
    noise: float = 0,
) -> Network:
    """The mean of several perceptrons with one hidden layer, as one network.

    `noise` blurs the standardised features, so that no fine habit of a generator is learnt.
    """
    standard, mean, scale = examples.standardised()
    rng = np.random.default_rng(seed)
    chances = examples.weights / examples.weights.sum(dtype=float)
    fitted = []
    for member in range(members):
        perceptron = MLPClassifier(
            (width,), alpha=penalty, batch_size=_BATCH, shuffle=False, random_state=seed + member
        )
        for rate in _LEARNING_RATES:
            draws = rng.multinomial(steps * _BATCH // len(_LEARNING_RATES), chances)
            rows = rng.permutation(np.repeat(np.arange(len(chances)), draws))
            inputs = standard[rows]
            if noise:
                inputs += noise * rng.standard_normal(inputs.shape, np.float32)
            perceptron.set_params(learning_rate_init=rate, warm_start=True, max_iter=1)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                perceptron.fit(inputs, examples.labels[rows])
        fitted.append(perceptron)
    hidden = np.concatenate([p.coefs_[0] for p in fitted], axis=1).T / scale
    biases = np.concatenate([p.intercepts_[0] for p in fitted]) - hidden @ mean
    output = np.concatenate([p.coefs_[1][:, 0] for p in fitted])
    output = np.append(output, sum(p.intercepts_[1] for p in fitted)) / members
    return Network(examples.names, _pruned(np.c_[hidden, biases], output[None]))


def _pruned(hidden: Array, output: Array) -> tuple[Array, Array]:
    """Without the weights, and the whole units, that weight decay has brought to almost nothing.

    They change no result, and cost time: processors are slow at subnormal numbers.
    """
    hidden, output = (
        np.where(np.abs(layer) < _NEGLIGIBLE, 0, layer).astype(np.float32)
        for layer in (hidden, output)
    )
    is_used = hidden.any(axis=1) & (output[0, :-1] != 0)
    return hidden[is_used], output[:, np.append(is_used, True)]


def save_model(model: Model, path: Path) -> None:
    arrays = {"signature_version": np.array(FORMAT_VERSION)}
    for name, network in model.items():
        arrays[f"{name}.features"] = np.array(network.features)
        arrays |= {f"{name}.{depth}": layer for depth, layer in enumerate(network.layers)}
    np.savez_compressed(path, allow_pickle=False, **arrays)
