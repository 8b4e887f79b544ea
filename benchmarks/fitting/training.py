"""Fits one network."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from attrudf.matching.network import Network
from attrudf.signature import Array
from benchmarks.fitting.pruning import pruned_network

_LEAST_SCALE = 0.1  # keeps a feature that hardly varies from being blown up
_BATCH = 512


@dataclass(frozen=True)
class Samples:
    features: Array  # a row for each pair
    labels: Array
    weights: Array

    @classmethod
    def join(cls, parts: list["Samples"]) -> "Samples":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def drawn(
        cls, features: Array, truth: Array, weight: float, chances: Array, rng: np.random.Generator
    ) -> "Samples":
        """All true pairs, and each false one with its chance, weighted to make up for the rest."""
        chances = np.where(truth, 1, chances.clip(max=1)).ravel()
        kept = np.flatnonzero(rng.random(len(chances)) < chances)
        rows = features.reshape(len(features), -1)[:, kept].T
        return cls(rows, truth.ravel()[kept], (weight / chances[kept]).astype(np.float32))


def fit_network(
    samples: Samples, width: int, *, penalty: float, steps: int, members: int = 1, seed: int = 0
) -> Network:
    """The mean of several perceptrons, as one."""
    mean, scale = samples.features.mean(axis=0), samples.features.std(axis=0) + _LEAST_SCALE
    rng = np.random.default_rng(seed)
    chances = samples.weights / samples.weights.sum(dtype=float)
    standard = (samples.features - mean) / scale
    fitted = []
    for member in range(members):
        perceptron = MLPClassifier(
            (width,), alpha=penalty, batch_size=_BATCH, shuffle=False, random_state=seed + member
        )
        for rate in (0.006, 0.003, 0.001, 0.0003):
            rows = np.repeat(np.arange(len(chances)), rng.multinomial(steps * _BATCH // 4, chances))
            rng.shuffle(rows)
            perceptron.set_params(learning_rate_init=rate, warm_start=True, max_iter=1)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                perceptron.fit(standard[rows], samples.labels[rows])
        fitted.append(perceptron)
    hidden = np.concatenate([p.coefs_[0] for p in fitted], axis=1).T / scale
    biases = np.concatenate([p.intercepts_[0] for p in fitted]) - hidden @ mean
    output = np.concatenate([p.coefs_[1][:, 0] for p in fitted])
    output = np.append(output, sum(p.intercepts_[1] for p in fitted)) / members
    return pruned_network(np.c_[hidden, biases], output[None])
