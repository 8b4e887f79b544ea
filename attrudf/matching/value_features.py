"""How alike the values of columns are. Each feature has a row and a column for each side.

All features are symmetric, so that a pair gets the same score whichever way it is asked.
"""

import numpy as np

from attrudf.matching.sketches import Sketches
from attrudf.matching.traits import QUANTILES, SHARE_SCALE, Traits
from attrudf.models import Features
from attrudf.signature import Array
from attrudf.words.vocabulary import cosines

_ON_A_LOG_SCALE = ("count", "distinct", "longest")
_WITH_A_GAP = ("count", "distinct", "length", "variation", "uniqueness", "concentration")
_LEAST_SHARE_OF_NUMBERS = 0.1


def least_and_most(name: str, some: Array, others: Array) -> Features:
    """A figure of each side as two features of the pair, the same whichever side is which."""
    return {f"least_{name}": np.minimum(some, others), f"most_{name}": np.maximum(some, others)}


def value_features(some: Traits, others: Traits) -> Features:
    """For columns that all hold values."""
    features: Features = {}
    for name, own in some.figures.items():
        pair = own[:, None], others.figures[name]
        features |= least_and_most(
            name, *(map(np.log1p, pair) if name in _ON_A_LOG_SCALE else pair)
        )
    for name in _WITH_A_GAP:
        features[f"{name}_gap"] = np.sqrt(features[f"most_{name}"] - features[f"least_{name}"])
    # The variance that sampling alone gives a share. A `_surprise` is a gap divided by it.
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
    return features | _number_features(some, others, noise)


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


def _overlap(name: str, some: Sketches, others: Sketches) -> Features:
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
    rows, columns = (
        np.flatnonzero(side.figures["numbers"] > _LEAST_SHARE_OF_NUMBERS) for side in (some, others)
    )
    found = _compare_quantiles(some.quantiles[rows], others.quantiles[columns])
    found["rank_surprise"] = np.log1p(found["widest_rank_gap"] ** 4 / noise[np.ix_(rows, columns)])
    has_numbers = np.ones((len(rows), len(columns)))
    return scattered({"has_numbers": has_numbers, **found}, rows, columns, noise.shape)


def scattered(features: Features, rows: Array, columns: Array, shape: tuple[int, ...]) -> Features:
    """The features of some rows and columns, as those of all; zero for the other pairs."""
    if (len(rows), len(columns)) == shape:
        return features
    cells = (rows[:, None] * shape[1] + columns).ravel()
    planes = np.zeros((len(features), *shape), np.float32)
    for plane, feature in zip(planes, features.values(), strict=True):
        plane.ravel()[cells] = feature.ravel()
    return dict(zip(features, planes, strict=True))


def _compare_quantiles(some: Array, others: Array) -> Features:
    # Quantiles lead, so that each step works on whole matrices of pairs.
    own, other = some.T[:, :, None], others.T[:, None, :]
    gaps = np.concatenate([_rank_gaps(some, others), _rank_gaps(others, some).swapaxes(1, 2)])
    logs = [signed_log(side[1:-1]).astype(np.float32) for side in (own, other)]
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
        "median_gap": np.log(np.abs(signed_log(own[middle]) - signed_log(other[middle])) + 0.01),
        "spread_gap": np.sqrt(np.abs(signed_log(spreads[0]) - signed_log(spreads[1]))),
        "range_overlap": ((common + tiny) / (np.maximum(*widths) + tiny)).clip(0, 1),
        "range_inside": ((common + tiny) / (np.minimum(*widths) + tiny)).clip(0, 1),
        "same_minimum": own[0] == other[0],
        "same_maximum": own[-1] == other[-1],
        "scaled_gap": np.log((mean_gap / (spreads[0] + spreads[1] + tiny)).clip(0.003, 30)),
    }


def _rank_gaps(some: Array, others: Array) -> Array:
    """How far each quantile's rank in another column is from that in its own, in half steps.

    By quantile, then by column of `some`, then by column of `others`.
    """
    distinct, places = np.unique(some.T, return_inverse=True)
    # Going up the distinct numbers, a rank rises on reaching a quantile, and again on passing it.
    rises = np.zeros((len(distinct) + 1, len(others)), np.int8)
    for side in ("left", "right"):
        cells = distinct.searchsorted(others.T, side) * len(others) + np.arange(len(others))
        np.add.at(rises.ravel(), cells.ravel(), np.int8(1))
    ranks = rises.cumsum(axis=0, dtype=np.int8)[places]
    own = some.T
    half_steps = (own[:, None] > own).view(np.int8) + (own[:, None] >= own)
    return np.abs(ranks - half_steps.sum(axis=1, dtype=np.int8)[:, :, None])


def signed_log(numbers: Array) -> Array:
    return np.arcsinh(numbers * 10)
