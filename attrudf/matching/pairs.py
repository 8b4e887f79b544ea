"""The first stage of the ranker: each pair of columns, judged alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.features import PairFeatures, name_likeness, pair_features
from attrudf.matching.network import Network
from attrudf.signature import Array

_PAIRS_AT_A_TIME = 1 << 15  # bounds memory
# What later stages and the evidence still need of the features.
CUES = (
    *("values_contained", "values_covered", "values_shared", "values_compared", "values_mass"),
    *("words_touching", "least_filled", "least_count", "count_gap", "least_distinct"),
    *("most_distinct", "most_uniqueness", "least_uniqueness", "least_integers", "least_dates"),
    *("least_texts", "has_numbers", "rank_gap", "shapes", "trigrams", "lengths", "same_family"),
    *(
        "same_name",
        "least_legibility",
        "table_word",
        "least_length",
        "values_touching",
        "words_covered",
        "topic",
    ),
)


@dataclass(frozen=True)
class Pairs:
    logits: Array
    cues: dict[str, Array]

    @classmethod
    def judged(cls, features: PairFeatures, network: Network) -> "Pairs":
        cues = {name: features[name].copy() for name in CUES}
        return cls(network.logits(features.values), {**cues, "name": name_likeness(features)})


def judge_pairs(some: Columns, others: Columns, network: Network) -> Pairs:
    parts = [Pairs.judged(pair_features(part, others), network) for part in _parts(some, others)]
    cues = {name: np.concatenate([part.cues[name] for part in parts]) for name in parts[0].cues}
    return Pairs(np.concatenate([part.logits for part in parts]), cues)


def _parts(some: Columns, others: Columns) -> Iterator[Columns]:
    count = -(-len(some) * len(others) // _PAIRS_AT_A_TIME)
    if count <= 1:
        yield some
    else:
        yield from (
            some[rows] for rows in np.array_split(np.arange(len(some)), min(count, len(some)))
        )
