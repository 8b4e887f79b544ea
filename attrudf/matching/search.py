"""Ranking the columns of a catalog against one column."""

import numpy as np

from attrudf.matching.columns import Columns
from attrudf.matching.network import shipped_model, to_confidences
from attrudf.matching.pairs import Pairs, judge_pairs
from attrudf.signature import Array, Signature


def search_confidences(query: Columns, candidates: Columns) -> tuple[Array, Pairs]:
    pairs = judge_pairs(query, candidates, shipped_model().pair)
    return to_confidences(pairs.logits[0]), pairs


def signature_confidence(a: Signature, b: Signature) -> float:
    """The chance that two columns match, from their values alone."""
    if not (a.count and b.count):
        return 0.0
    pairs = judge_pairs(Columns.of_signature(a), Columns.of_signature(b), shipped_model().pair)
    return float(np.ravel(to_confidences(pairs.logits))[0])
