"""Fits the networks that match two tables."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.context import revised, table_context
from attrudf.matching.features import PairFeatures, pair_features
from attrudf.matching.network import Network, sigmoid
from attrudf.matching.pairs import Pairs
from attrudf.signature import Array
from benchmarks.fitting.corpus import Case
from benchmarks.fitting.training import Samples, fit_network

_WIDE_PAIRS, _WEIGHT_OF_WIDE = 1200, 2


@dataclass(frozen=True)
class Example:
    features: PairFeatures
    truth: Array

    @property
    def weight(self) -> float:
        """Of each pair, so that every case counts about the same."""
        return (_WEIGHT_OF_WIDE if self.truth.size > _WIDE_PAIRS else 1) / max(self.truth.sum(), 3)


def examples(cases: Iterable[Case]) -> Iterator[Example]:
    """Each case with its names and, if it has values to go by, without."""
    for case in cases:
        features = pair_features(Columns.of(case.source.columns), Columns.of(case.target.columns))
        yield Example(features, case.truth)
        if features["least_filled"].any():
            rows, columns = (size - case.decoys for size in case.truth.shape)
            nameless = features.values[:, :rows, :columns].copy()
            nameless[features.names.index("same_name") :] = 0
            yield Example(PairFeatures(features.names, nameless), case.truth[:rows, :columns])


def fit_pairs(given: Iterable[Example]) -> Network:
    rng = np.random.default_rng(0)
    samples = [
        Samples.drawn(e.features.values, e.truth, e.weight, _hardness(e.features), rng)
        for e in given
    ]
    return fit_network(Samples.join(samples), 48, penalty=0.05, steps=6000, members=3)


def _hardness(features: PairFeatures) -> Array:
    """The chance of keeping a false pair: most are so plainly false that few are needed."""
    looks = features["least_filled"] * (1 - features["shapes"]) * (1 - features["lengths"])
    hints = features["most_meant"] ** 2, features["values_touching"], features["words_touching"]
    return 2 * np.maximum.reduce([looks, *hints]) ** 2 + 0.05


def fit_tables(given: Iterable[Example], judge: Callable[[PairFeatures], Pairs]) -> Network:
    rng = np.random.default_rng(0)
    samples = []
    for example in given:
        pairs = judge(example.features)
        chances = sigmoid(pairs.logits + 4) + 0.01
        samples.append(
            Samples.drawn(table_context(pairs), example.truth, example.weight, chances, rng)
        )
    return fit_network(Samples.join(samples), 32, penalty=0.02, steps=4000, members=2)


def fit_stages(cases: Iterable[Case]) -> tuple[Network, Network, Network]:
    """The networks `pair`, `table` and `review`."""
    given = list(examples(cases))
    pair, half = fit_pairs(given), len(given) // 2
    table = fit_tables(given[:half], lambda features: Pairs.judged(features, pair))
    review = fit_tables(given[half:], lambda features: revised(Pairs.judged(features, pair), table))
    return pair, table, review
