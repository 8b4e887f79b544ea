"""All that the ranker knows of each pair of columns."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from attrudf.matching.columns import Columns, Family
from attrudf.matching.name_features import name_features
from attrudf.matching.network import Features, both
from attrudf.matching.value_features import value_features
from attrudf.signature import Array

_ALIKE_SPELLING = 0.6


@dataclass(frozen=True)
class PairFeatures:
    names: list[str]
    values: Array  # by feature, then by one side's column, then by the other's

    def __getitem__(self, name: str) -> Array:
        return self.values[self.names.index(name)]


def pair_features(some: Columns, others: Columns) -> PairFeatures:
    """Features of values are zero where a side has none, and so are those of names."""
    (rows, own), (columns, other) = some.filled, others.filled
    of_values = value_features(own, other)
    of_the_rest = _declared_features(some, others) | _best_name_features(some, others)
    values = np.zeros((len(of_values) + len(of_the_rest), len(some), len(others)), np.float32)
    is_whole = len(rows) == len(some) and len(columns) == len(others)
    cells = slice(None) if is_whole else (rows[:, None] * len(others) + columns).ravel()
    for plane, feature in zip(values, of_values.values(), strict=False):
        plane.ravel()[cells] = feature.ravel()
    for plane, feature in zip(values[len(of_values) :], of_the_rest.values(), strict=True):
        plane[:] = feature
    features = PairFeatures([*of_values, *of_the_rest], values)
    if min(some.seen.min(initial=1), others.seen.min(initial=1)) < 1:
        _allow_for_sampling(features, some.seen[:, None], others.seen)
    return features


def _allow_for_sampling(features: PairFeatures, own_seen: Array, other_seen: Array) -> None:
    """A value that both columns hold shows as shared only if both samples met it."""
    least, most = np.minimum(own_seen, other_seen), np.maximum(own_seen, other_seen)
    for name, chance in (("contained", least), ("touching", least**0.5), ("covered", most**0.5)):
        np.minimum(features[f"values_{name}"] / chance, 1, out=features[f"values_{name}"])


def _best_name_features(some: Columns, others: Columns) -> Features:
    """For each pair, those of the names or the comments that agree best."""
    topics = some.traits.directions["topic"], others.traits.directions["topic"]
    sides = ([names for names in (s.names, s.comments) if names] for s in (some, others))
    best, *rest = (name_features(own, other, topics) for own, other in product(*sides))
    for features in rest:
        is_better = name_likeness(features) > name_likeness(best)
        best = {name: np.where(is_better, features[name], best[name]) for name in best}
    # Two names without a known word in them say nothing, unless they are spelt alike.
    are_telling = (best["most_legibility"] > 0) | (best["spelling"] > _ALIKE_SPELLING)
    are_telling = (are_telling | (best["most_spelt"] > 0)) & (best["least_name_words"] > 0)
    return {name: feature * are_telling for name, feature in best.items()}


def name_likeness(features: Features | PairFeatures) -> Array:
    """From 0 to 1."""
    return (features["least_meant"] + features["most_meant"] + features["spelling"]) / 3


def _declared_features(some: Columns, others: Columns) -> Features:
    own, other = some.families[:, None], others.families
    lengths = some.max_lengths[:, None], others.max_lengths
    counts = some.traits.figures["count"][:, None], others.traits.figures["count"]
    fills = _fills(some, others), _fills(others, some).T
    return {
        "same_family": own == other,
        "same_max_length": (lengths[0] == lengths[1]) & (lengths[1] > 0),
        "fill": np.maximum(*fills).clip(max=1),
        "overflow": np.log(np.maximum(*fills).clip(min=1)),
        "misfit": np.maximum(_misfits(some, others), _misfits(others, some).T),
        **both("declared_text", own == Family.TEXT, other == Family.TEXT),
        **both("filled", counts[0] > 0, counts[1] > 0),
    }


def _fills(some: Columns, others: Columns) -> Array:
    """Each longest value of one side as a share of each declared length of the other."""
    room = np.where(others.max_lengths > 0, others.max_lengths, np.inf)
    return some.traits.figures["longest"][:, None] / room


def _misfits(some: Columns, others: Columns) -> Array:
    """The share of each column's values that each declared type of the other side would refuse."""
    figures = some.traits.figures
    fits = np.ones((len(some), len(Family)), np.float32)
    fits[:, Family.INTEGER] = figures["integers"]
    fits[:, Family.DECIMAL] = figures["integers"] + figures["decimals"]
    fits[:, Family.MOMENT] = figures["dates"]
    fits[:, Family.BOOLEAN] = figures["distinct"] <= 2
    fits[:, Family.OTHER] = some.families == Family.OTHER
    return ((1 - fits) * (figures["count"] > 0)[:, None])[:, others.families]
