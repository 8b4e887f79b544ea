"""The second stage of a search: how a candidate stands among the others of a catalog."""

import numpy as np

from attrudf.matching.network import shipped_model, sigmoid, stacked, to_confidences
from attrudf.matching.pairs import Pairs
from attrudf.signature import Array

LEADERS = 24  # only the best candidates count as rivals, so a shortlist gives the same figures
_NO_RIVAL = -8.0  # as a logit
_OF_THE_PAIR = (
    "values_contained", "values_covered", "least_count", "least_distinct", "least_integers",
    "least_dates", "least_legibility", "name", "table_word",
)  # fmt: skip


def leaders(logits: Array) -> Array:
    return np.argsort(-logits, kind="stable")[:LEADERS]


def crowd_confidences(pairs: Pairs, tables: Array, is_sibling: Array) -> Array:
    return to_confidences(shipped_model().crowd.logits(crowd_context(pairs, tables, is_sibling)))


def crowd_context(pairs: Pairs, tables: Array, is_sibling: Array) -> Array:
    """By feature, then by candidate.

    `pairs` has one row. `tables` numbers the candidates' tables, and `is_sibling` marks those in
    the table of the column that is looked up.
    """
    logits = pairs.logits[0].clip(2 * _NO_RIVAL, 10)
    best = leaders(logits)
    is_rival = best[:, None] != np.arange(len(logits))
    rivals = np.where(is_rival, logits[best, None], 2 * _NO_RIVAL).astype(np.float32)
    # Which of several equals is the last leader is chance, so its table must not count.
    is_clear = rivals > (logits[best[-1]] if len(best) == LEADERS else _NO_RIVAL)
    in_its_table = np.where(is_clear & (tables[best, None] == tables), rivals, _NO_RIVAL)
    return stacked(
        [
            logits,
            logits - rivals.max(axis=0, initial=_NO_RIVAL),
            logits - in_its_table.max(axis=0, initial=_NO_RIVAL),
            np.log1p(sigmoid(rivals).sum(axis=0)),
            np.log1p(sigmoid(rivals - logits + 1).sum(axis=0)),
            is_sibling,
            *(pairs.cues[name][0] for name in _OF_THE_PAIR),
        ]
    )
