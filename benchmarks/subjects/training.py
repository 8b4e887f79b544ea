"""Fits one monotone network.

There are few subjects to learn from. Free networks pick up their accidents, such as that dates
which overlap are seldom one column. Here a feature that says "more alike" never lowers a score.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from attrudf.matching.network import Features, sigmoid, stacked
from attrudf.signature import Array
from attrudf.subjects.networks import Scorer
from benchmarks.fitting.pruning import pruned_network

_UNITS, _MEMBERS = 16, 2
_STEPS, _BATCH, _RATE = 2000, 256, 0.01
_LEAST_SCALE = 0.05
_SIGNS = np.resize(np.array([1, -1], np.float32), _UNITS)  # half the units bend up, half down


@dataclass(frozen=True)
class Sample:
    features: Features
    labels: Array
    weights: Array  # 0 for what is to be left out


@dataclass(frozen=True)
class Constraints:
    """By patterns of their names, how features may move the score. The rest can only raise it."""

    lowering: str
    free: str
    decay: float  # of the weights

    def direction(self, name: str) -> int:
        return 0 if re.search(self.free, name) else -1 if re.search(self.lowering, name) else 1


def fit_scorer(samples: Iterable[Sample], constraints: Constraints) -> Scorer:
    rows, labels, weights = [], [], []
    for sample in samples:
        names, inputs = list(sample.features), stacked(list(sample.features.values()))
        own_labels, own_weights = stacked([sample.labels, sample.weights, inputs[0]])[:2]
        kept = own_weights > 0
        rows.append(inputs[:, kept].T)
        labels.append(own_labels[kept])
        weights.append(own_weights[kept])
    basis, directions = _basis(names, constraints)
    inputs = np.concatenate(rows) @ basis
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + _LEAST_SCALE
    standard = np.c_[(inputs - mean) / scale, np.ones(len(inputs), np.float32)]
    chances = np.concatenate(weights).astype(float)
    rng = np.random.default_rng(0)
    members = []
    for _ in range(_MEMBERS):
        batches = rng.choice(len(chances), (_STEPS, _BATCH), p=chances / chances.sum())
        start = rng.normal(0, 0.1, (len(mean) + 1, _UNITS)).astype(np.float32)
        members.append(
            _descend(
                start, standard, np.concatenate(labels), batches, directions, constraints.decay
            )
        )
    hidden = np.hstack([member[0] for member in members])
    first = np.vstack(
        [basis @ (hidden[:-1] / scale[:, None]), hidden[-1] - mean / scale @ hidden[:-1]]
    )
    second = np.append(np.tile(_SIGNS, _MEMBERS), sum(member[1] for member in members)) / _MEMBERS
    return Scorer(np.array(names), pruned_network(first.T, second[None]))


def _basis(names: Sequence[str], constraints: Constraints) -> tuple[Array, Array]:
    """The least and the most of a figure become their gap, which lowers, and their free sum."""
    basis = np.eye(len(names), dtype=np.float32)
    directions = np.array([constraints.direction(name) for name in names])
    for least, name in enumerate(names):
        if name.startswith("least_"):
            most = names.index(name.replace("least_", "most_"))
            basis[most, least], basis[least, most] = 1, -1
            directions[least], directions[most] = 0, -1
    return basis, directions


def _descend(
    hidden: Array, inputs: Array, labels: Array, batches: Array, directions: Array, decay: float
) -> tuple[Array, Array]:
    """Adam on the log-loss; after each step, weights of the wrong sign go to 0."""
    allowed = np.append(directions, 0)[:, None] * _SIGNS
    decays = np.append(np.full(len(directions), decay), 0).astype(np.float32)[:, None]
    bias = np.zeros(1, np.float32)
    moments = [np.zeros((2, *part.shape), np.float32) for part in (hidden, bias)]
    for step, rows in enumerate(batches, start=1):
        batch, rate = inputs[rows], _RATE * (1 - step / len(batches))
        units = np.maximum(batch @ hidden, 0)
        errors = (sigmoid(units @ _SIGNS + bias) - labels[rows]) / len(rows)
        gradients = (
            batch.T @ ((units > 0) * errors[:, None] * _SIGNS) + decays * hidden,
            errors.sum(),
        )
        for part, gradient, (mean, square) in zip((hidden, bias), gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        hidden[hidden * allowed < 0] = 0
    return hidden, bias
