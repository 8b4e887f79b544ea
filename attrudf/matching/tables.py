"""Matching the columns of two tables, judged together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from attrudf.errors import LimitExceeded
from attrudf.matching.columns import Columns
from attrudf.matching.context import CERTAIN, table_context
from attrudf.matching.evidence import ACCEPTED, evidence
from attrudf.matching.network import Model, shipped_model, to_confidences
from attrudf.matching.pairs import Pairs, judge_pairs
from attrudf.signature import Array
from attrudf.tables import ColumnProfile, TableProfile

SUGGESTED = 0.5
MOST_PAIRS = 2000 * 2000

# By the ids of a source and a target column: True if accepted, False if rejected.
Verdicts = Mapping[tuple[str, str], bool]


class Match(NamedTuple):
    source: ColumnProfile
    target: ColumnProfile
    confidence: float
    evidence: str


@dataclass(frozen=True)
class Judgement:
    """Matrices with a row for each source column, and a column for each target column."""

    confidences: Array  # 1 where accepted, 0 where rejected
    pairs: Pairs
    is_accepted: Array
    is_rejected: Array


def table_confidences(
    source: TableProfile, target: TableProfile, *, use_names: bool = True
) -> Array:
    """For each of `source.columns`, the chance that it matches each of `target.columns`."""
    sides = (Columns.of(profile.columns, use_names=use_names) for profile in (source, target))
    return judge(*sides).confidences


def match_profiles(
    source: TableProfile,
    target: TableProfile,
    verdicts: Verdicts | None = None,
    *,
    top_k: int = 1,
    min_confidence: float = SUGGESTED,
    use_names: bool = True,
) -> list[Match]:
    """For each target column in turn, its best source columns."""
    decided = np.zeros((len(source.columns), len(target.columns)), np.int8)
    rows, columns = ({p.column.id: i for i, p in enumerate(s.columns)} for s in (source, target))
    for (source_id, target_id), is_accepted in (verdicts or {}).items():
        if source_id in rows and target_id in columns:
            decided[rows[source_id], columns[target_id]] = 1 if is_accepted else -1
    own, other = (Columns.of(profile.columns, use_names=use_names) for profile in (source, target))
    judged = judge(own, other, decided)
    by_name = np.argsort([profile.column.name for profile in source.columns])
    ranked = by_name[np.argsort(-judged.confidences[by_name], axis=0, kind="stable")]
    is_wanted = (judged.confidences >= min_confidence) & ~judged.is_rejected
    return [
        Match(
            *(source.columns[row], profile, float(judged.confidences[row, column])),
            ACCEPTED if judged.is_accepted[row, column] else evidence(judged.pairs, row, column),
        )
        for column, (profile, best) in enumerate(zip(target.columns, ranked.T, strict=True))
        for row in best[is_wanted[best, column]][:top_k]
    ]


def judge(
    source: Columns, target: Columns, decided: Array | None = None, model: Model | None = None
) -> Judgement:
    """`decided` holds 1 for an accepted pair and -1 for a rejected one."""
    shape = len(source), len(target)
    if shape[0] * shape[1] > MOST_PAIRS:
        raise LimitExceeded(
            f"cannot match {shape[0]} columns with {shape[1]}: the limit is {MOST_PAIRS} pairs",
            "Match views that hold some of the columns.",
        )
    decided = np.zeros(shape, np.int8) if decided is None else decided
    is_accepted, is_rejected = decided > 0, decided < 0
    if not decided.size:
        return Judgement(np.zeros(shape), Pairs(np.zeros(shape), {}), is_accepted, is_rejected)
    model = model or shipped_model()
    pairs = judge_pairs(source, target, model.pair)
    is_taken = is_accepted.any(axis=0) | is_accepted.any(axis=1, keepdims=True)
    anchored = np.select(
        [is_accepted, is_rejected, is_taken],
        [CERTAIN, -CERTAIN, np.minimum(pairs.logits, 0)],
        pairs.logits,
    ).astype(np.float32)
    confidences = to_confidences(model.table.logits(table_context(replace(pairs, logits=anchored))))
    confidences[is_accepted], confidences[is_rejected] = 1, 0
    return Judgement(confidences, pairs, is_accepted, is_rejected)
