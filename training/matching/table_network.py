"""Fits the network that scores the pairs of two tables' columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.features import features_of_names, pair_features
from attrudf.models import Features, Network
from attrudf.signature import Array
from training.fitting import Examples, fit_network
from training.matching.table_pairs import HOMONYM, TablePair
from training.tables import profile

_WIDE_PAIRS, _WEIGHT_OF_WIDE = 1200, 0.5
_WEIGHT_OF_FALSE = 0.2


class Comparison(NamedTuple):
    """All the pairs of two tables' columns."""

    features: Features
    truth: Array

    def examples(self) -> Examples:
        """Weighted so that the many pairs of wide tables do not drown the others."""
        weight = _WEIGHT_OF_WIDE if self.truth.size > _WIDE_PAIRS else 1
        return Examples.of(self.features, self.truth, weight / max(self.truth.sum(), 3))


def comparisons(pairs: Iterable[TablePair]) -> Iterator[Comparison]:
    """Each pair of tables as it is. If it has values: without its names, and without its rows."""
    for number, pair in enumerate(pairs):
        source = Columns.of(profile(*pair.source, pair.is_safe).columns)
        target = Columns.of(profile(*pair.target).columns)
        features = pair_features(source, target)
        yield Comparison(features, pair.truth)
        if not features["least_filled"].any():
            continue
        cells = slice(len(source) - pair.decoys), slice(len(target) - pair.decoys)
        nameless = {name: feature[cells] for name, feature in features.items()}
        blank = np.zeros(pair.truth[cells].shape, bool)
        yield Comparison(nameless | dict.fromkeys(_of_names(), blank), pair.truth[cells])
        # Only their values tell homonyms apart.
        if number % 2 and all(
            c.attribute != HOMONYM for c in pair.source.columns + pair.target.columns
        ):
            emptied = profile(pair.target.name, [c.rows(slice(0)) for c in pair.target.columns])
            yield Comparison(pair_features(source, Columns.of(emptied.columns)), pair.truth)


@cache
def _of_names() -> list[str]:
    return list(features_of_names(Columns.of([]), Columns.of([])))


def fit_pair_network(given: Iterable[Comparison], rng: np.random.Generator) -> Network:
    parts = [one.examples().thinned(_difficulty(one.features), rng) for one in given]
    examples = Examples.join(parts)
    # Few pairs are true. The fit meets them more often, and the odds are then set right again.
    weights = np.where(examples.labels, examples.weights, examples.weights * _WEIGHT_OF_FALSE)
    network = fit_network(
        replace(examples, weights=weights), 48, penalty=0.03, steps=6000, members=3, noise=0.3
    )
    network.layers[-1][0, -1] += np.log(_WEIGHT_OF_FALSE)
    return network


def _difficulty(features: Features) -> Array:
    """The chance of keeping a false pair: most are so plainly false that few are needed."""
    looks = features["least_filled"] * (1 - features["shapes"]) * (1 - features["lengths"])
    hints = features["most_meant"] ** 2, features["values_touching"], features["words_touching"]
    return 2 * np.maximum.reduce([looks, *hints]) ** 2 + 0.05
