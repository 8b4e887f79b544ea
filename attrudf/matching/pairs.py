"""The first stage of matching: each pair of columns, scored alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.contents import likeliest_types
from attrudf.matching.features import name_likeness, pair_features
from attrudf.models import Features, Network, shipped_model, sigmoid
from attrudf.signature import Array, Signature

_PAIRS_AT_A_TIME, _COLUMNS_AT_A_TIME = 1 << 14, 1 << 11  # to bound memory
_LOGIT_DIGITS = 3  # coarser than rounding errors, so that results repeat and equal pairs tie
_HIGHEST_LOGIT = 12.0
# The features that the rerankers and the evidence need. The others are freed after scoring.
_KEPT = (
    "values_contained", "values_covered", "words_touching", "least_filled", "least_count",
    "least_distinct", "least_integers", "least_quantities", "least_dates", "least_texts",
    "has_numbers", "rank_gap", "shapes", "trigrams", "same_family", "same_name",
    "least_known_name", "table_word", "withheld", "same_words", "same_type", "holds_asked_type",
    "asks_other_type",
)  # fmt: skip


@dataclass(frozen=True)
class PairScores:
    """Matrices with a row for each column of one side, and a column for each of the other."""

    logits: Array
    features: Features

    @classmethod
    def of(cls, features: Features, network: Network) -> "PairScores":
        kept = {name: features[name] for name in _KEPT} | {"name": name_likeness(features)}
        return cls(network.logits(features), {n: f.astype(np.float32) for n, f in kept.items()})

    @classmethod
    def join(cls, parts: Sequence["PairScores"], axis: int) -> "PairScores":
        if len(parts) == 1:
            return parts[0]
        names = parts[0].features
        features = {n: np.concatenate([part.features[n] for part in parts], axis) for n in names}
        return cls(np.concatenate([part.logits for part in parts], axis), features)

    def __getitem__(self, part: slice | tuple[slice, Array]) -> "PairScores":
        return PairScores(self.logits[part], {n: f[part] for n, f in self.features.items()})


def network(name: str) -> Network:
    return shipped_model("matching")[name]


def score_pairs(some: Columns, others: Columns, network: Network) -> PairScores:
    width = max(min(len(others), _COLUMNS_AT_A_TIME), 1)
    own_parts = _parts(some, _PAIRS_AT_A_TIME // width)
    strips = [
        PairScores.join([_scored(own, other, network) for own in own_parts], 0)
        for other in _parts(others, width)
    ]
    return PairScores.join(strips, axis=1)


def _scored(some: Columns, others: Columns, network: Network) -> PairScores:
    scores = PairScores.of(pair_features(some, others), network)
    # The evidence names a type, which the networks have no use for.
    scores.features["type"] = likeliest_types(some.held, others.held)
    return scores


def _parts(columns: Columns, most: int) -> list[Columns]:
    if len(columns) <= most:
        return [columns]
    parts = np.array_split(np.arange(len(columns)), -(-len(columns) // most))
    return [columns[part] for part in parts]


def to_confidences(logits: Array) -> Array:
    """Below 1, which is kept for an accepted pair, and with enough digits to rank the unlikely."""
    rounded = np.round(logits.astype(float), _LOGIT_DIGITS).clip(max=_HIGHEST_LOGIT)
    return np.round(sigmoid(rounded), 9)


def similarity(a: Signature, b: Signature) -> float:
    """The chance that they match, as a share of the chance that a copy of either would get."""
    if not (a.has_tallies and b.has_tallies):
        return 0.0
    both = Columns.join([Columns.of_signature(a), Columns.of_signature(b)])
    chances = to_confidences(score_pairs(both, both, network("table_pair")).logits)
    return round(float(chances[0, 1] / max(np.diag(chances).max(), chances[0, 1], 1e-9)), 6)
