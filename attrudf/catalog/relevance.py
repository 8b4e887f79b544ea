"""Finding the tables of the catalog that could fill a target."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from attrudf.catalog.decisions import Decisions
from attrudf.catalog.index import FEW_TABLES, Candidates
from attrudf.confidence import SUGGESTED
from attrudf.matching.columns import Columns
from attrudf.matching.index_entries import IndexEntries
from attrudf.matching.pairs import network, score_pairs
from attrudf.matching.prefilter import prefilter_features
from attrudf.matching.tables import decision_matrix, table_confidences
from attrudf.models import sigmoid
from attrudf.tables import TableProfile

_FIRST_BATCH, _LARGEST_BATCH = 25, 200  # tables
_PAIRS_AT_A_TIME = 200_000
_MOST_PROBES = 24  # of the target's columns, to order the tables by


class RelevantTable(NamedTuple):
    table_name: str
    relevance: float
    matched_columns: int


def relevant(
    candidates: Candidates,
    target: TableProfile,
    decisions: Decisions,
    min_relevance: float,
    top_k: int | None,
) -> list[RelevantTable]:
    """Scores the most promising tables first, and stops at a batch that adds no result."""
    wanted = Columns.of(target.columns)
    order = _by_prefilter(candidates, wanted) if len(candidates.table_ids) > FEW_TABLES else []
    decided = {table_id for _, (table_id, _), _ in decisions.about(target.table.id)}
    certain = decided | (candidates.unindexed if order else candidates.table_ids)
    order = [i for i in order if i not in certain and i != target.table.id]
    at_a_time = _PAIRS_AT_A_TIME // max(len(wanted), 1) + 1

    def score(table_ids: Iterable[str], *, as_stored: bool = False) -> dict[str, RelevantTable]:
        batches = candidates.profiles(table_ids, at_a_time, as_stored=as_stored)
        return dict(row for own in batches for row in _score(own, target, wanted, decisions))

    def best(rows: dict[str, RelevantTable]) -> dict[str, RelevantTable]:
        kept = (row for row in rows.items() if row[1].relevance >= min_relevance)
        return dict(sorted(kept, key=lambda row: (-row[1].relevance, row[1].table_name))[:top_k])

    rows, start = best(score(certain - {target.table.id})), 0
    while batch := order[start : start + min(max(start // 3, _FIRST_BATCH), _LARGEST_BATCH)]:
        scored = score(batch, as_stored=True)
        has_scores = bool(scored)
        # Looking for a refill reads the table, so only those that would be results are looked at.
        while refilled := candidates.refilled(best(rows | scored)):
            scored = {i: row for i, row in scored.items() if i not in refilled} | score(refilled)
        rows = best(rows | scored)
        if has_scores and rows.keys().isdisjoint(batch):
            break
        start += len(batch)
    return list(rows.values())


def _by_prefilter(candidates: Candidates, wanted: Columns) -> list[str]:
    """The ids of the indexed tables, the most promising first."""
    if not len(wanted):
        return []
    probes = IndexEntries.of(wanted[np.arange(0, len(wanted), -(-len(wanted) // _MOST_PROBES))])
    numbers = {table_id: number for number, table_id in enumerate(sorted(candidates.table_ids))}
    best = np.zeros((len(probes), len(numbers)), np.float32)
    for table_ids, _, entries in candidates.batches():
        features = prefilter_features(probes, IndexEntries(entries))
        owners = np.array([numbers[table_id] for table_id in table_ids])
        for own, chances in zip(best, sigmoid(network("prefilter").logits(features)), strict=True):
            np.maximum.at(own, owners, chances)
    totals = best.sum(axis=0).tolist()
    return sorted(numbers, key=lambda table_id: -totals[numbers[table_id]])


def _score(
    sources: list[TableProfile], target: TableProfile, wanted: Columns, decisions: Decisions
) -> Iterator[tuple[str, RelevantTable]]:
    columns = Columns.of([column for source in sources for column in source.columns])
    pairs, start = score_pairs(columns, wanted, network("table_pair")), 0
    target_ids = [profile.column.id for profile in target.columns]
    for source in sources:
        source_ids = [profile.column.id for profile in source.columns]
        between = decisions.between(source.table.id, target.table.id)
        decided = decision_matrix(source_ids, target_ids, between)
        best = table_confidences(pairs[start : start + len(source_ids)], decided).max(axis=0)
        relevance = round(float(best.sum()) / max(len(best), 1), 6)
        matched = int((best >= SUGGESTED).sum())
        yield source.table.id, RelevantTable(source.table.reference, relevance, matched)
        start += len(source_ids)
