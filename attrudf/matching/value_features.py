"""How alike the values of columns are. Each feature has a row and a column for each side.

All features are symmetric, so that a pair gets the same score whichever way it is asked.
"""

import numpy as np

from attrudf.matching.network import Features, both
from attrudf.matching.number_features import number_features
from attrudf.matching.sets import Sets
from attrudf.matching.traits import SHARE_SCALE, Traits
from attrudf.matching.vocabulary import cosines
from attrudf.signature import Array

_ON_A_LOG_SCALE = ("count", "distinct", "longest")
_WITH_A_GAP = ("count", "distinct", "length", "variation", "uniqueness", "concentration")


def value_features(some: Traits, others: Traits) -> Features:
    """For columns that all hold values."""
    features: Features = {}
    for name, own in some.figures.items():
        pair = own[:, None], others.figures[name]
        features |= both(name, *(map(np.log1p, pair) if name in _ON_A_LOG_SCALE else pair))
    for name in _WITH_A_GAP:
        features[f"{name}_gap"] = np.sqrt(features[f"most_{name}"] - features[f"least_{name}"])
    # The variance that sampling alone gives a share. A surprise is a gap measured against it.
    noise = 1 / some.figures["distinct"].clip(1)[:, None] + 1 / others.figures["distinct"].clip(1)
    for name, own in some.shares.items():
        squares = _squared_distances(own, others.shares[name])
        features[name] = np.log(squares + 0.01)
        features[f"{name}_surprise"] = np.log1p(squares / noise)
    for name, own in some.directions.items():
        features[name] = np.sqrt((1 - cosines(own, others.directions[name])).clip(0))
    features |= _divergences(some, others)
    features |= _overlap("values", some.values, others.values)
    features |= _overlap("words", some.words, others.words)
    return features | number_features(some, others, noise)


def _squared_distances(some: Array, others: Array) -> Array:
    some, others = some.astype(np.float32), others.astype(np.float32)
    squares = np.einsum("ij,ij->i", some, some)[:, None] + np.einsum("ij,ij->i", others, others)
    return (squares - 2 * some @ others.T) / SHARE_SCALE**2


def _divergences(some: Traits, others: Traits) -> Features:
    """How unlikely the side with fewer values is as a draw from the other (Kullback-Leibler)."""
    lean = (1 + np.sign(others.figures["distinct"] - some.figures["distinct"][:, None])) / 2
    features = {}
    for name, own in some.distributions.items():
        other = others.distributions[name]
        forth, back = _divergence(own, other), _divergence(other, own).T
        features[f"{name}_divergence"] = np.sqrt((lean * forth + (1 - lean) * back).clip(0) + 0.01)
    return features


def _divergence(some: tuple[Array, Array], others: tuple[Array, Array]) -> Array:
    (shares, logs), (_, other_logs) = some, others
    return np.einsum("ij,ij->i", shares, logs)[:, None] - shares @ other_logs.T


def _overlap(name: str, some: Sets, others: Sets) -> Features:
    shared, mass = (part.astype(np.float32) for part in some.shared(others))
    sizes = some.comparable(others).astype(np.float32), others.comparable(some).T.astype(np.float32)
    fewer, more = np.minimum(*sizes), np.maximum(*sizes)
    coverages = some.coverages[:, None], others.coverages
    return {
        f"{name}_shared": np.log1p(shared),
        f"{name}_compared": np.log1p(fewer),
        f"{name}_contained": shared / fewer.clip(1),
        f"{name}_touching": np.sqrt(shared / (fewer + 2)),
        f"{name}_covered": np.sqrt(shared / more.clip(1)),
        f"{name}_mass": np.sqrt(mass * np.sqrt(np.maximum(*coverages) / np.minimum(*coverages))),
    }
