"""Ranking the catalog's columns against one column.

It takes three steps, each dearer for a column than the last. The prefilter orders all index
entries. The first of these are scored from their signatures. Those that decide the result are then
looked up in the database, and scored as they are there.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import compress
from typing import NamedTuple

import numpy as np

from attrudf.catalog.decisions import ColumnKey, column_key
from attrudf.catalog.index import Candidates
from attrudf.matching.columns import Columns
from attrudf.matching.evidence import ACCEPTED, evidence
from attrudf.matching.index_entries import IndexEntries
from attrudf.matching.pairs import PairScores, network, score_pairs, to_confidences
from attrudf.matching.prefilter import prefilter_features
from attrudf.matching.reranker import SEARCH_RIVALS, search_features, search_rivals
from attrudf.signature import Array
from attrudf.tables import Column, ColumnProfile, Table

_SHORTLIST, _SHORTLIST_FOR_TYPED = 300, 800  # a few typed values tell the prefilter less
_MOST_GROWTH = 8  # of the shortlist
_ALL_AT_ONCE = 3  # a catalog of no more than so many shortlists is scored whole
_NEAR_MISS = 0.25  # of `min_confidence`; a rival below it is no reason to lengthen the shortlist
_HOPELESS = 0.002  # a confidence; the order of columns below it is not worth a longer shortlist
_SAFE_DEPTH = 0.5  # of the shortlist; a result from further down means that it may be too short
_COLUMNS_AT_A_TIME = 1000  # to decode
_MOST_FAILED_CHECKS = 3  # where so many tables have changed, it is quicker to look up them all
_ROUNDING = 1e-4  # a logit that moves by less has not changed


class SearchQuery(NamedTuple):
    column: Columns
    key: ColumnKey | None  # None for typed values
    decisions: Mapping[ColumnKey, bool]  # True for an accepted match, False for a rejected one


class Found(NamedTuple):
    table: Table
    column: Column
    confidence: float
    pairs: PairScores
    place: int

    @property
    def reference(self) -> str:
        return self.table.column_reference(self.column)

    @property
    def evidence(self) -> str:
        return ACCEPTED if self.confidence == 1 else evidence(self.pairs, 0, self.place)


def search(
    candidates: Candidates, query: SearchQuery, top_k: int | None = None, min_confidence: float = 0
) -> list[Found]:
    """The best columns first, and equals by reference. Without `top_k`, all of them."""
    ranking = _Ranking(candidates, query, top_k, min_confidence)
    first = max(_SHORTLIST if query.key else _SHORTLIST_FOR_TYPED, 10 * (top_k or 0))
    waiting = _shortlist(candidates, query, _MOST_GROWTH * first) if top_k else []
    for batch in candidates.profiles(candidates.unindexed if top_k else candidates.table_ids):
        ranking.add_profiles(column for profile in batch for column in profile.columns)
    ranking.add_profiles(candidates.columns(key for key, yes in query.decisions.items() if yes))
    if len(waiting) <= _ALL_AT_ONCE * first:
        first = len(waiting)
    taken, failed_checks = 0, 0
    while True:
        if taken < len(waiting) and (not taken or ranking.may_be_too_short(waiting[:taken])):
            more = waiting[taken : max(2 * taken, first)]
            for start in range(0, len(more), _COLUMNS_AT_A_TIME):
                ranking.add_entries(more[start : start + _COLUMNS_AT_A_TIME])
            taken += len(more)
        elif ranking.check(everything=failed_checks >= _MOST_FAILED_CHECKS):
            return ranking.found()
        else:
            failed_checks += 1


class _Listed(NamedTuple):
    """A column of the shortlist. The best sort first, and equals by their tables' names."""

    cost: float  # the negative of the prefilter's logit
    table_words: bytes
    key: ColumnKey
    entry: bytes


def _shortlist(candidates: Candidates, query: SearchQuery, longest: int) -> list[_Listed]:
    own = IndexEntries.of(query.column)
    best: list[_Listed] = []
    for table_ids, column_ids, encoded in candidates.batches():
        entries = IndexEntries(encoded)
        costs = -network("prefilter").logits(prefilter_features(own, entries))[0].round(3)
        worst = best[-1].cost if len(best) == longest else np.inf
        for i in np.flatnonzero(costs <= worst).tolist():
            key = table_ids[i], column_ids[i]
            best.append(_Listed(float(costs[i]), entries.table_phrases[i], key, encoded[i]))
        best = sorted(best)[:longest]
    return [listed for listed in best if listed.key[0] not in candidates.unindexed]


class _Ranking:
    """The columns that have been scored. A column's place is its index in `_keys` and `_pairs`."""

    def __init__(
        self, candidates: Candidates, query: SearchQuery, top_k: int | None, min_confidence: float
    ) -> None:
        self._candidates, self._query = candidates, query
        self._top_k, self._min_confidence = top_k, min_confidence
        self._barred = {query.key, *(key for key, yes in query.decisions.items() if not yes)}
        self._keys: list[ColumnKey] = []
        self._pairs = self._score(Columns.of([]))
        self._checked: dict[ColumnKey, tuple[Table, Column]] = {}
        self._unchecked: dict[ColumnKey, float] = {}  # the logits that came from entries

    def _score(self, columns: Columns) -> PairScores:
        return score_pairs(self._query.column, columns, network("search_pair"))

    def _is_new(self, key: ColumnKey) -> bool:
        return key not in self._barred and key not in self._checked

    def _append(self, keys: Iterable[ColumnKey], pairs: PairScores) -> None:
        self._keys += keys
        self._pairs = PairScores.join([self._pairs, pairs], axis=1)

    def _remove(self, keys: Set[ColumnKey]) -> None:
        if keys:
            is_kept = np.array([key not in keys for key in self._keys], bool)
            self._keys, self._pairs = list(compress(self._keys, is_kept)), self._pairs[:, is_kept]

    def add_profiles(self, profiles: Iterable[ColumnProfile]) -> bool:
        """They replace what their entries gave. Whether any score is new."""
        new = {key: p for p in profiles if self._is_new(key := column_key(p.table, p.column))}
        if not new:
            return False
        self._checked |= {key: (p.table, p.column) for key, p in new.items()}
        pairs = self._score(Columns.of(list(new.values())))
        former = np.array([self._unchecked.pop(key, np.inf) for key in new])
        has_changed = np.abs(pairs.logits[0] - former) > _ROUNDING
        self._remove(set(compress(new, has_changed & np.isfinite(former))))
        self._append(compress(new, has_changed), pairs[:, has_changed])
        return bool(has_changed.any())

    def add_entries(self, shortlist: Sequence[_Listed]) -> None:
        entries = {listed.key: listed.entry for listed in shortlist if self._is_new(listed.key)}
        signatures = self._candidates.signatures(entries)
        sizes = IndexEntries(list(entries.values())).sizes if entries else []
        # The others need their tables. An entry has more values than its signature if an enum's
        # labels stood in for them, and a signature is gone if its table was just profiled again.
        keys = [
            key
            for key, size in zip(entries, sizes, strict=True)
            if key in signatures and size <= signatures[key].count
        ]
        if keys:
            stored = IndexEntries([entries[key] for key in keys])
            pairs = self._score(stored.with_signatures([signatures[key] for key in keys]))
            self._unchecked |= zip(keys, pairs.logits[0].tolist(), strict=True)
            self._append(keys, pairs)
        self.add_profiles(self._candidates.columns(entries.keys() - keys))

    def _rank(self) -> tuple[Array, list[int], list[int]]:
        """All confidences, the places of the results, and those of the rivals."""
        if not self._keys:
            return np.zeros(0), [], []
        table_ids = np.array([table_id for table_id, _ in self._keys])
        is_sibling = table_ids == (self._query.key or ("",))[0]
        tables = np.unique(table_ids, return_inverse=True)[1]
        features = search_features(self._pairs, tables, is_sibling)
        confidences = to_confidences(network("search_reranker").logits(features))
        confidences[[key in self._query.decisions for key in self._keys]] = 1
        least = np.sort(confidences)[-(self._top_k or 0) :].min()
        best = np.flatnonzero(confidences >= max(least, self._min_confidence))
        return confidences, best.tolist(), search_rivals(self._pairs.logits[0]).tolist()

    def may_be_too_short(self, shortlist: Sequence[_Listed]) -> bool:
        """Whether the prefilter put a result or a rival near the end of the shortlist."""
        confidences, best, rivals = self._rank()
        near = [i for i in rivals if confidences[i] >= _NEAR_MISS * self._min_confidence]
        decisive = {self._keys[place] for place in best + near if confidences[place] >= _HOPELESS}
        safe_cost = shortlist[int(_SAFE_DEPTH * len(shortlist))].cost
        return len(rivals) < SEARCH_RIVALS or any(
            listed.cost > safe_cost and listed.key in decisive for listed in shortlist
        )

    def check(self, *, everything: bool) -> bool:
        """Look up the results and the rivals. False if that has changed a score."""
        _, best, rivals = self._rank()
        unsure = self._unchecked.keys() & (
            self._keys if everything else [self._keys[place] for place in best + rivals]
        )
        has_changed = self.add_profiles(self._candidates.columns(unsure))
        self._remove(gone := unsure - self._checked.keys())
        self._unchecked = {key: logit for key, logit in self._unchecked.items() if key not in gone}
        return not (has_changed or gone)

    def found(self) -> list[Found]:
        confidences, best, _ = self._rank()
        found = [
            Found(*self._checked[self._keys[place]], float(confidences[place]), self._pairs, place)
            for place in best
        ]
        return sorted(found, key=lambda one: (-one.confidence, one.reference))[: self._top_k]
