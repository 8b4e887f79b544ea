"""How alike the values of columns are. Each feature has a row and a column for each side.

All features are symmetric, so that a pair gets the same score whichever way it is asked.
"""

import numpy as np

from attrudf.matching.sets import Sets
from attrudf.matching.traits import QUANTILES, SHARE_SCALE, Traits
from attrudf.matching.vocabulary import cosines
from attrudf.signature import Array

Features = dict[str, Array]

_ON_A_LOG_SCALE = ("count", "distinct", "longest")
_NUMBER_FEATURES = (
    *("rank_gap", "widest_rank_gap", "log_gap", "median_gap", "spread_gap", "range_overlap"),
    *("range_inside", "same_minimum", "same_maximum", "scaled_gap", "rank_surprise"),
)


def both(name: str, some: Array, others: Array) -> Features:
    """A figure of each side as two of the pair."""
    return {f"least_{name}": np.minimum(some, others), f"most_{name}": np.maximum(some, others)}


def value_features(some: Traits, others: Traits) -> Features:
    """For columns that all hold values."""
    features: Features = {}
    for name, own in some.figures.items():
        pair = own[:, None], others.figures[name]
        features |= both(name, *(map(np.log1p, pair) if name in _ON_A_LOG_SCALE else pair))
    for name in ("count", "distinct", "length", "variation", "uniqueness", "concentration"):
        features[f"{name}_gap"] = np.sqrt(features[f"most_{name}"] - features[f"least_{name}"])
    noise = 1 / some.figures["distinct"].clip(1)[:, None] + 1 / others.figures["distinct"].clip(1)
    for name, own in some.shares.items():
        squares = squared_distances(own, others.shares[name])
        features[name] = np.log(squares + 0.01)
        features[f"{name}_surprise"] = np.log1p(squares / noise)
    for name, own in some.directions.items():
        features[name] = np.sqrt((1 - cosines(own, others.directions[name])).clip(0))
    features |= _divergences(some, others)
    features |= _overlap("values", some.values, others.values)
    features |= _overlap("words", some.words, others.words)
    return features | _number_features(some, others, noise)


def squared_distances(some: Array, others: Array) -> Array:
    some, others = some.astype(np.float32), others.astype(np.float32)
    squares = np.einsum("ij,ij->i", some, some)[:, None] + np.einsum("ij,ij->i", others, others)
    return (squares - 2 * some @ others.T) / SHARE_SCALE**2


def _divergences(some: Traits, others: Traits) -> Features:
    """How unlikely the side with fewer values is as a draw from the other, as Bayes would ask."""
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


def _number_features(some: Traits, others: Traits, noise: Array) -> Features:
    """Zero, `has_numbers` too, unless both sides have numbers."""
    features = {n: np.zeros(noise.shape, np.float32) for n in ("has_numbers", *_NUMBER_FEATURES)}
    rows, columns = (np.flatnonzero(side.figures["numbers"] > 0.1) for side in (some, others))
    if len(rows) and len(columns):
        cells = np.ix_(rows, columns)
        found = _compare_quantiles(some.quantiles[rows], others.quantiles[columns])
        found["rank_surprise"] = np.log1p(found["widest_rank_gap"] ** 4 / noise[cells])
        features["has_numbers"][cells] = 1
        for name, feature in found.items():
            features[name][cells] = feature
    return features


def _compare_quantiles(some: Array, others: Array) -> Features:
    # Quantiles lead, so that each step works on whole matrices of pairs.
    own, other = some.T[:, :, None], others.T[:, None, :]
    gaps = np.concatenate([_rank_gaps(own, other), _rank_gaps(other, own)])
    logs = [_signed_log(side[1:-1]).astype(np.float32) for side in (own, other)]
    spreads = [side[-2] - side[1] for side in (own, other)]
    widths = [side[-1] - side[0] for side in (own, other)]
    common = np.minimum(own[-1], other[-1]) - np.maximum(own[0], other[0])
    middle = QUANTILES // 2
    mean_gap = np.abs(own[1:-1:2] - other[1:-1:2]).mean(axis=0)
    tiny = 1e-9
    return {
        "rank_gap": np.sqrt(gaps.mean(axis=0, dtype=np.float32) / (2 * QUANTILES)),
        "widest_rank_gap": np.sqrt(gaps.max(axis=0) / np.float32(2 * QUANTILES)),
        "log_gap": np.log(np.abs(logs[0] - logs[1]).mean(axis=0) + 0.01),
        "median_gap": np.log(np.abs(_signed_log(own[middle]) - _signed_log(other[middle])) + 0.01),
        "spread_gap": np.sqrt(np.abs(_signed_log(spreads[0]) - _signed_log(spreads[1]))),
        "range_overlap": ((common + tiny) / (np.maximum(*widths) + tiny)).clip(0, 1),
        "range_inside": ((common + tiny) / (np.minimum(*widths) + tiny)).clip(0, 1),
        "same_minimum": own[0] == other[0],
        "same_maximum": own[-1] == other[-1],
        "scaled_gap": np.log((mean_gap / (spreads[0] + spreads[1] + tiny)).clip(0.003, 30)),
    }


def _rank_gaps(own: Array, other: Array) -> Array:
    """How far each quantile's rank on the other side is from that on its own, in half steps."""

    def ranks(among: Array) -> Array:
        total = np.zeros(np.broadcast_shapes(own.shape, among.shape), np.int8)
        for quantile in among:
            total += (own > quantile).view(np.int8)
            total += (own >= quantile).view(np.int8)
        return total

    return np.abs(ranks(other) - ranks(own))


def _signed_log(numbers: Array) -> Array:
    return np.arcsinh(numbers * 10)
