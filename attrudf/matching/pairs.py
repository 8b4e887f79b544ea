"""The first stage of the ranker: each pair of columns, judged alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.features import PairFeatures, name_likeness, pair_features
from attrudf.matching.network import Network
from attrudf.signature import Array

_PAIRS_AT_A_TIME, _COLUMNS_AT_A_TIME = 1 << 14, 1 << 11  # bound memory
# What later stages and the evidence still need of the features.
_CUES = (
    "values_contained",
    "values_touching",
    "values_covered",
    "words_touching",
    "words_covered",
    "least_filled",
    "most_filled",
    "least_count",
    "least_distinct",
    "least_integers",
    "least_quantities",
    "least_dates",
    "least_texts",
    "has_numbers",
    "rank_gap",
    "shapes",
    "trigrams",
    "topic",
    "same_family",
    "same_name",
    "least_legibility",
    "table_word",
)


@dataclass(frozen=True)
class Pairs:
    """Matrices with a row for each column of one side, and a column for each of the other."""

    logits: Array
    cues: dict[str, Array]

    @classmethod
    def judged(cls, features: PairFeatures, network: Network) -> "Pairs":
        cues = {name: features[name].copy() for name in _CUES}
        return cls(network.logits(features.values), {**cues, "name": name_likeness(features)})

    @classmethod
    def join(cls, parts: Sequence["Pairs"], axis: int) -> "Pairs":
        if len(parts) == 1:
            return parts[0]
        cues = {n: np.concatenate([part.cues[n] for part in parts], axis) for n in parts[0].cues}
        return cls(np.concatenate([part.logits for part in parts], axis), cues)

    def __getitem__(self, cells: slice | Array | tuple[slice, Array]) -> "Pairs":
        return Pairs(self.logits[cells], {name: cue[cells] for name, cue in self.cues.items()})


def judge_pairs(some: Columns, others: Columns, network: Network) -> Pairs:
    width = max(min(len(others), _COLUMNS_AT_A_TIME), 1)
    own_parts = _parts(some, _PAIRS_AT_A_TIME // width)
    strips = [
        Pairs.join([Pairs.judged(pair_features(own, other), network) for own in own_parts], axis=0)
        for other in _parts(others, width)
    ]
    return Pairs.join(strips, axis=1)


def _parts(columns: Columns, most: int) -> list[Columns]:
    if len(columns) <= most:
        return [columns]
    parts = np.array_split(np.arange(len(columns)), -(-len(columns) // most))
    return [columns[part] for part in parts]
