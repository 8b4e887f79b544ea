"""Matching the columns of two tables, scored together."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attrudf.confidence import SUGGESTED
from attrudf.errors import LimitExceeded
from attrudf.matching.columns import Columns
from attrudf.matching.evidence import ACCEPTED, evidence
from attrudf.matching.pairs import PairScores, network, score_pairs, to_confidences
from attrudf.matching.reranker import CERTAIN, rerank_tables
from attrudf.signature import Array
from attrudf.tables import ColumnProfile, TableProfile

MOST_PAIRS = 2000 * 2000

# Sources are equally right for a target if each would do alone, and their logits are this close.
_LEAST_LOGIT_OF_EQUALS, _GAP_OF_EQUALS = -1.0, 0.75
_WANTED_ELSEWHERE = 0.2  # a source with this confidence for another target is not one of them
_MOST_EQUALS, _MOST_POOLED = 3, 0.9

# By the ids of a source and a target column: True if accepted, False if rejected.
PairDecisions = Mapping[tuple[str, str], bool]


class Match(NamedTuple):
    source: ColumnProfile
    target: ColumnProfile
    confidence: float
    evidence: str


def match_profiles(
    source: TableProfile,
    target: TableProfile,
    decisions: PairDecisions,
    *,
    top_k: int = 1,
    min_confidence: float = SUGGESTED,
) -> list[Match]:
    """For each target column in turn, its best source columns."""
    source_ids, target_ids = ([p.column.id for p in side.columns] for side in (source, target))
    decided = decision_matrix(source_ids, target_ids, decisions)
    pairs = _pairs(source, target)
    confidences, are_equal = pool_equals(pairs, _reranked(pairs, decided))
    by_name = np.argsort([profile.column.name for profile in source.columns])  # which breaks ties
    is_wanted = (confidences >= min_confidence) & (decided >= 0)
    matches = []
    for column in np.flatnonzero(is_wanted.any(axis=0)).tolist():
        rows = by_name[is_wanted[by_name, column]]
        for row in rows[np.argsort(-confidences[rows, column], kind="stable")[:top_k]].tolist():
            reason = ACCEPTED if decided[row, column] else evidence(pairs, row, column)
            if are_equal[row, column]:
                others = [i for i in by_name[are_equal[by_name, column]] if i != row]
                reason += _also_fitting([source.columns[i].column.name for i in others])
            confidence = float(confidences[row, column])
            matches.append(Match(source.columns[row], target.columns[column], confidence, reason))
    return matches


def _also_fitting(names: list[str]) -> str:
    return f"; {' and '.join(names)} fit{'s' * (len(names) == 1)} as well"


def _pairs(source: TableProfile, target: TableProfile) -> PairScores:
    widths = len(source.columns), len(target.columns)
    if widths[0] * widths[1] > MOST_PAIRS:
        raise LimitExceeded(
            f"cannot match {widths[0]} columns with {widths[1]}: the limit is {MOST_PAIRS} pairs",
            "Match views that hold some of the columns.",
        )
    return score_pairs(
        Columns.of(source.columns), Columns.of(target.columns), network("table_pair")
    )


def decision_matrix(
    source_ids: list[str], target_ids: list[str], decisions: PairDecisions
) -> Array:
    """1 for an accepted pair, -1 for a rejected one."""
    decided = np.zeros((len(source_ids), len(target_ids)), np.int8)
    for (source_id, target_id), is_accepted in decisions.items():
        if source_id in source_ids and target_id in target_ids:
            cell = source_ids.index(source_id), target_ids.index(target_id)
            decided[cell] = 1 if is_accepted else -1
    return decided


def table_confidences(pairs: PairScores, decided: Array) -> Array:
    """The confidence of each pair among the others: 1 where accepted, 0 where rejected."""
    return pool_equals(pairs, _reranked(pairs, decided))[0]


def _reranked(pairs: PairScores, decided: Array) -> Array:
    if not decided.size:
        return np.zeros(decided.shape)
    is_accepted, is_rejected = decided > 0, decided < 0
    is_taken = is_accepted.any(axis=0) | is_accepted.any(axis=1, keepdims=True)
    # Decisions steer the other pairs: a column with an accepted match is less likely to have more.
    anchored = np.where(is_taken, np.minimum(pairs.logits, 0), pairs.logits)
    anchored[is_accepted], anchored[is_rejected] = CERTAIN, -CERTAIN
    logits = rerank_tables(replace(pairs, logits=anchored))
    confidences = to_confidences(logits)
    confidences[is_accepted], confidences[is_rejected] = 1, 0
    return confidences


def pool_equals(pairs: PairScores, confidences: Array) -> tuple[Array, Array]:
    """Sources that are equally right for a target get the chance that one of them is its match.

    Gives all confidences, and which pairs are among such equals.
    """
    if not confidences.size:
        return confidences, np.zeros(confidences.shape, bool)
    best = confidences.argmax(axis=0), np.arange(confidences.shape[1])
    is_likely = confidences >= _WANTED_ELSEWHERE
    are_equal = (
        (np.abs(pairs.logits - pairs.logits[best]) <= _GAP_OF_EQUALS)
        & (pairs.logits >= _LEAST_LOGIT_OF_EQUALS)
        & (is_likely.sum(axis=1, keepdims=True) == is_likely)
        & (confidences > confidences[best] / 2)
    )
    counts = are_equal.sum(axis=0)
    are_equal &= are_equal[best] & (counts > 1) & (counts <= _MOST_EQUALS) & (confidences[best] < 1)
    pooled = confidences.sum(axis=0, where=are_equal).clip(max=_MOST_POOLED)
    gains = (pooled / confidences[best].clip(1e-9)).clip(1)
    return np.where(are_equal, np.round(confidences * gains, 9), confidences), are_equal
