"""Ranking the catalog's columns against one column."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from attrudf.catalog.decisions import ColumnKey
from attrudf.catalog.index import Candidates
from attrudf.matching.columns import Columns
from attrudf.matching.crowd import crowd_confidences, leaders
from attrudf.matching.evidence import ACCEPTED, evidence
from attrudf.matching.network import shipped_model
from attrudf.matching.pairs import Pairs, judge_pairs
from attrudf.signature import Array
from attrudf.tables import Column, Table

_FEW_ENOUGH = 2500  # columns, to score them all
_FIRST_SHORTLIST, _LONGEST_SHORTLIST = 1000, 10_000
_SAFE_DEPTH = 0.4  # of the shortlist; a result from further down means that it may be too short


class Query(NamedTuple):
    column: Columns
    key: ColumnKey | None  # None for typed values
    verdicts: Mapping[ColumnKey, bool]


class Found(NamedTuple):
    table: Table
    column: Column
    confidence: float
    pairs: Pairs
    place: int

    @property
    def reference(self) -> str:
        return self.table.column_reference(self.column)

    @property
    def evidence(self) -> str:
        return ACCEPTED if self.confidence == 1 else evidence(self.pairs, 0, self.place)


def search(
    candidates: Candidates, query: Query, top_k: int | None = None, min_confidence: float = 0
) -> list[Found]:
    """The best columns first, and equals by reference. Without `top_k`, all of them."""
    if top_k is None:
        candidates.confirm(list(candidates.numbers))
    while True:
        ranking = _Ranking(candidates, query, top_k, min_confidence)
        relied_on = [found.table.id for found in ranking.found()]
        if candidates.confirm(relied_on + ranking.table_ids(leaders(ranking.pairs.logits[0]))):
            return ranking.found()
        candidates.confirm(ranking.table_ids(slice(None)))  # where one has changed, more may have


class _Ranking:
    """Scores all the candidates or, of many, a shortlist that grows until it is long enough."""

    def __init__(
        self, candidates: Candidates, query: Query, top_k: int | None, min_confidence: float
    ) -> None:
        self._candidates, self._query, self._min_confidence = candidates, query, min_confidence
        self._owners = candidates.owners()
        self._accepted = self._indexes_of(key for key, is_yes in query.verdicts.items() if is_yes)
        rejected = [key for key, is_yes in query.verdicts.items() if not is_yes]
        is_open = self._owners >= 0
        is_open[self._indexes_of([*rejected, *filter(None, [query.key])])] = False
        count = int(is_open.sum())
        self._top_k = top_k or count
        size = (
            count if count <= _FEW_ENOUGH else min(max(_FIRST_SHORTLIST, 10 * self._top_k), count)
        )
        rough = candidates.rough_logits(query.column) if size < count else np.zeros(len(is_open))
        rough[self._accepted], rough[~is_open] = np.inf, -np.inf
        self._indexes = np.zeros(0, np.intp)
        self._parts: list[Pairs] = []
        self._score(_highest(rough, size))
        while size < min(count, _LONGEST_SHORTLIST) and self._reaches_deep(rough):
            size = min(3 * size, count)
            self._score(np.setdiff1d(_highest(rough, size), self._indexes, assume_unique=True))

    def _indexes_of(self, keys: Iterable[ColumnKey]) -> list[int]:
        return [index for key in keys for index in self._candidates.find(key, self._owners)]

    def _score(self, more: Array) -> None:
        columns = self._candidates.columns(more)
        self._parts.append(judge_pairs(self._query.column, columns, shipped_model().link))
        self._indexes, self.pairs = np.append(self._indexes, more), Pairs.join(self._parts, axis=1)
        tables, key = self._owners[self._indexes], self._query.key
        is_sibling = tables == (self._candidates.numbers.get(key[0], -1) if key else -1)
        self._confidences = crowd_confidences(self.pairs, tables, is_sibling)
        self._confidences[np.isin(self._indexes, self._accepted)] = 1
        least = np.sort(self._confidences)[-self._top_k :].min(initial=1)
        self._best = np.flatnonzero(self._confidences >= max(least, self._min_confidence))

    def _reaches_deep(self, rough: Array) -> bool:
        estimates = rough[self._indexes]
        decisive = np.append(self._best, leaders(self.pairs.logits[0]))
        return bool((estimates > estimates[decisive].min()).mean() > _SAFE_DEPTH)

    def table_ids(self, places: Array | slice) -> list[str]:
        return [self._candidates.tables[n].id for n in self._owners[self._indexes[places]]]

    def found(self) -> list[Found]:
        candidates, indexes = self._candidates, self._indexes[self._best]
        found = [
            Found(candidates.tables[table], candidates.column(index), confidence, self.pairs, place)
            for table, index, confidence, place in zip(
                self._owners[indexes].tolist(),
                indexes.tolist(),
                self._confidences[self._best].tolist(),
                self._best.tolist(),
                strict=True,
            )
        ]
        return sorted(found, key=lambda one: (-one.confidence, one.reference))[: self._top_k]


def _highest(scores: Array, count: int) -> Array:
    """Ascending indexes; of equal scores, the first."""
    if not count:
        return np.zeros(0, np.intp)
    least = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > least)
    return np.sort(np.append(above, np.flatnonzero(scores == least)[: count - len(above)]))
