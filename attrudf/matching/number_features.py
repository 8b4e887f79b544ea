"""How alike the numbers of columns are, by their quantiles."""

import numpy as np

from attrudf.matching.network import Features
from attrudf.matching.traits import QUANTILES, Traits
from attrudf.signature import Array

_LEAST_SHARE_OF_NUMBERS = 0.1
_NAMES = (
    "has_numbers",
    "rank_gap",
    "widest_rank_gap",
    "log_gap",
    "median_gap",
    "spread_gap",
    "range_overlap",
    "range_inside",
    "same_minimum",
    "same_maximum",
    "scaled_gap",
    "rank_surprise",
)


def number_features(some: Traits, others: Traits, noise: Array) -> Features:
    """Zero, `has_numbers` too, unless both sides have numbers."""
    features = {name: np.zeros(noise.shape, np.float32) for name in _NAMES}
    rows, columns = (
        np.flatnonzero(side.figures["numbers"] > _LEAST_SHARE_OF_NUMBERS) for side in (some, others)
    )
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
