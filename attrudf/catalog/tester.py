"""Runs exact tests in the engine, several to a scan, and stores their results."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from attrudf.catalog.exact_results import StoredResults
from attrudf.data_types import is_integer_type
from attrudf.dependencies import queries
from attrudf.dependencies.findings import Condition, Count, Extract, Inclusion, Link, address
from attrudf.dependencies.values import element_of
from attrudf.engines import SAMPLE_ROWS, Source
from attrudf.errors import QueryFailed
from attrudf.names import Dialect
from attrudf.signature import Texts, compute_signatures
from attrudf.tables import Column, Relation, Table, TableProfile

_TESTS_IN_A_SCAN = 12  # DuckDB takes ten times as long to plan 30 joins as 12
_MANY_ROWS = 200_000
_LEAST_SHARE_FOUND = 0.2  # by a probe, which may have met the worst rows
_LEAST_PROBES = 5
_TYPES_TESTED = 40
_MOST_LISTED_TYPES = 5000

T = TypeVar("T")
Columns = tuple[Column, ...]


def row_versions(source: Source, profile: TableProfile) -> str | None:
    """Text that changes with the rows that a query sees now; None if there is none.

    PostgreSQL's fingerprints rest on its statistics, which may count a commit much later.
    """
    if source.dialect == Dialect.DUCKDB:
        return profile.fingerprint
    if profile.table.relation == Relation.TABLE and not profile.table.runs_others_code:
        with suppress(QueryFailed):  # locked, or the caller may read only some columns
            return ":".join(map(str, source.query(queries.row_versions_sql(profile.table))[0]))
    return None


class Tester:
    """A test that the engine refuses is left undone, and does not cost the others."""

    def __init__(
        self,
        source: Source,
        stored: StoredResults,
        profiles: Sequence[TableProfile],
        unreadable: set[str],
    ) -> None:
        """`unreadable` has the ids of the tables to leave alone, and gains those that fail."""
        self._source, self._stored, self._results = source, stored, stored.results
        self._row_counts = {profile.table.id: profile.row_count for profile in profiles}
        self._unreadable = unreadable

    def _is_long(self, table: Table) -> bool:
        return self._row_counts.get(table.id, 0) > _MANY_ROWS

    def probe_keys(self, table: Table, keys: list[Columns]) -> None:
        """Rules out those that repeat in the first rows of a long table."""

        def probe_batch(some: Sequence[Columns]) -> None:
            row = self._row(queries.count_sql(table, some, {}, is_probe=True))
            for key, count in zip(some, queries.read_counts(row), strict=True):
                if not count.is_nearly_unique:
                    self._stored.add([address(table, key)], replace(count, is_probe=True))

        if self._is_long(table):
            self._in_batches(keys, probe_batch, lambda _: [table])

    def count(self, table: Table, keys: list[Columns]) -> None:
        def count_batch(some: Sequence[Columns]) -> None:
            ranges = self._ranges(table, some)
            try:
                row = self._row(queries.count_sql(table, some, ranges))
            except QueryFailed:
                if not ranges:
                    raise
                row = self._row(queries.count_sql(table, some, {}))  # a new row lies outside them
            for key, count in zip(some, queries.read_counts(row), strict=True):
                duplicates = min(count.filled - count.distinct, 1)
                if count.filled - count.distinct > 1:
                    duplicates = min(
                        self._row(queries.duplicates_sql(table, key))[0], count.distinct
                    )
                self._stored.add([address(table, key)], replace(count, duplicate_keys=duplicates))

        uncounted = [key for key in keys if self._count(table, key) is None]
        self._in_batches(uncounted, count_batch, lambda _: [table])

    def _count(self, table: Table, key: Columns) -> Count | None:
        count = self._results.counts.get(address(table, key))
        return None if count is None or count.is_probe else count

    def _ranges(self, table: Table, keys: Sequence[Columns]) -> queries.Ranges:
        """Where they speed up a count."""
        columns = list({c: None for key in keys for c in key if is_integer_type(c.data_type)})
        is_stored = table.relation == Relation.TABLE and self._source.dialect == Dialect.DUCKDB
        if not (columns and is_stored and self._is_long(table)):
            return {}
        return queries.read_ranges(self._row(queries.ranges_sql(table, columns)), columns)

    def probe_links(self, links: list[Link]) -> None:
        """Rules out those whose parent lacks most of a few values. Reads each parent once."""

        def probe_batch(some: Sequence[Link]) -> None:
            for index, tried, found in self._source.query(queries.probe_sql(some)):
                if tried >= _LEAST_PROBES and found < _LEAST_SHARE_FOUND * tried:
                    missing = tried - found
                    self._stored.add(
                        some[index].addresses, Inclusion(tried, missing, missing, is_probe=True)
                    )

        by_parent = defaultdict(list)
        for link in links:
            by_parent[link.parent.id, queries.probed_keys(link)].append(link)
        for own in by_parent.values():
            self._in_batches(own, probe_batch, _tables)

    def look_up(self, links: list[Link]) -> None:
        """Counts the orphans of links from one table, and the duplicates of their parents."""

        def look_up_batch(some: Sequence[Link]) -> None:
            tested_at = self._stored.snapshot_time or time.time()
            in_full = not self._is_long(some[0].child)
            row = self._row(queries.inclusion_sql(some, self._results.counts, in_full=in_full))
            for number, link in enumerate(some):
                tested = Inclusion(*row[4 * number : 4 * number + 4])
                self._stored.add(link.addresses, replace(tested, tested_at=tested_at))

        for link in links:
            if link.addresses[1].column_ids not in link.parent.keys:
                self.count(link.parent, [link.parent_columns])
        untested = [link for link in links if link.addresses not in self._results.inclusions]
        self._in_batches([k for k in untested if not k.is_array], look_up_batch, _tables)
        for link in untested:
            if link.is_array:
                self._in_batches([link], look_up_batch, _tables)

    def look_up_misspelt(self, link: Link) -> None:
        with suppress(QueryFailed):
            rows, values, in_case, in_padding = map(int, self._row(queries.misspelt_sql(link)))
            tested = self._results.inclusions[link.addresses]
            if 0 < rows <= tested.orphan_rows:
                tested = replace(tested, misspelt_rows=rows, misspelt_values=values)
                tested = replace(
                    tested,
                    differs_in_case=bool(in_case or not in_padding),
                    differs_in_padding=in_padding > 0,
                )
                self._stored.add(link.addresses, tested)

    def look_up_in_copy(self, link: Link, copy: Table) -> None:
        columns = {column.name.lower(): column for column in copy.columns}
        key = tuple(filter(None, (columns.get(own.name.lower()) for own in link.parent_columns)))
        if len(key) == len(link.parent_columns) and copy.id not in self._unreadable:
            with suppress(QueryFailed):
                tested = Inclusion(*self._row(queries.in_copy_sql(link, copy, key)))
                self._stored.add([*link.addresses, address(copy, key)], tested)

    def extract_elements(self, table: Table, array: Column) -> None:
        with suppress(QueryFailed):
            self._extract(table, array, None, self._row(queries.elements_sql(table, array))[0])

    def extract_by_type(
        self, table: Table, column: Column, type_column: Column, names: Mapping[str, str] | None
    ) -> None:
        """`names` gives the table that each type stands for, unless the types are names."""
        with suppress(QueryFailed):
            sql = queries.types_sql(table, column, type_column, _TYPES_TESTED)
            for value, row_count in self._source.query(sql):
                if names is None or value in names:
                    where, name = Condition(type_column, value), names[value] if names else ""
                    self._extract(table, column, where, row_count, name)

    def read_texts(self, table: Table, columns: Sequence[Column]) -> list[tuple[Any, ...]]:
        """The rows of a small table; none if it cannot be read."""
        if table.id not in self._unreadable:
            with suppress(QueryFailed):
                return self._source.query(queries.texts_sql(table, columns, _MOST_LISTED_TYPES))
        return []

    def _extract(
        self, table: Table, column: Column, where: Condition | None, rows: int, name: str = ""
    ) -> None:
        if rows:
            found = self._source.query(queries.extract_sql(table, column, where, SAMPLE_ROWS))
            texts = Texts.of((value for (value,) in found), (element_of(column) or column).kind)
            extract = Extract(rows, compute_signatures([texts])[0], name)
            self._stored.add([address(table, (column,), where)], extract)

    def _row(self, sql: str) -> tuple[Any, ...]:
        return self._source.query(sql)[0]

    def _in_batches(
        self,
        tests: Sequence[T],
        run: Callable[[Sequence[T]], None],
        tables_of: Callable[[T], list[Table]],
    ) -> None:
        def readable(some: Sequence[T]) -> list[T]:
            return [t for t in some if self._unreadable.isdisjoint(x.id for x in tables_of(t))]

        for start in range(0, len(tests), _TESTS_IN_A_SCAN):
            if not (batch := readable(tests[start : start + _TESTS_IN_A_SCAN])):
                continue
            try:
                run(batch)
            except QueryFailed:
                for table in {t.id: t for test in batch for t in tables_of(test)}.values():
                    try:
                        self._source.query(f"SELECT 1 AS one FROM {table.sql} LIMIT 0")
                    except QueryFailed:  # locked or dropped
                        self._unreadable.add(table.id)
                for test in readable(batch):
                    with suppress(QueryFailed):
                        run([test])


def _tables(link: Link) -> list[Table]:
    return [link.child, link.parent]
