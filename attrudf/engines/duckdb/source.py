"""The user's tables in DuckDB, for the length of one call."""

from collections.abc import Collection, Sequence
from typing import Any

import duckdb

from attrudf.engines import SAMPLE_ROWS, Reading, StoredProfile
from attrudf.engines.duckdb.feeding import (
    MACROS,
    estimate,
    exact_sql,
    sample_by_row_id_sql,
    sample_sql,
)
from attrudf.engines.duckdb.handover import Inbox, fingerprint_sql, new_token
from attrudf.engines.duckdb.heads import can_probe, read_heads, stored_head
from attrudf.engines.duckdb.lookup import Lookup
from attrudf.engines.duckdb.metadata import (
    layout_of,
)
from attrudf.engines.duckdb.queries import fetch
from attrudf.engines.duckdb.reader import TableReader
from attrudf.errors import QueryFailed
from attrudf.names import Dialect, fold, identifier, literal
from attrudf.signature import Signature, Texts
from attrudf.tables import Column, Relation, Table

_WORTH_ROW_IDS = 5 * SAMPLE_ROWS


class DuckDBSource:
    dialect = Dialect.DUCKDB

    def __init__(self, cursor: duckdb.DuckDBPyConnection, lookup: Lookup, inbox: Inbox) -> None:
        self._cursor = cursor
        self._lookup = lookup
        self._inbox = inbox
        self._has_macros = False

    def table(self, name: tuple[str, ...]) -> Table:
        return self._lookup.table(name)

    def schema_tables(self, name: tuple[str, ...]) -> list[Table]:
        return self._lookup.schema_tables(name)

    def tables(self, ids: Collection[str], *, for_search: bool = False) -> list[Table]:
        return self._lookup.tables(ids, may_be_cached=for_search)

    def dropped(self, ids: Collection[str]) -> set[str]:
        return self._lookup.dropped(ids)

    def interrupt(self) -> None:
        self._cursor.interrupt()

    def default_schema(self) -> str:
        return self._lookup.scope.schema

    def read(self, table: Table, columns: Sequence[Column], *, exact: bool) -> Reading:
        if not columns:
            return Reading(self.query(f"SELECT count(*) FROM {table.sql}")[0][0], [])
        row_count, reader = self._reader(table, columns, exact=exact)
        signatures = reader.signatures()
        return Reading(
            row_count, [signatures.get(c.id) or Signature.empty(c.kind) for c in columns]
        )

    def sample(self, table: Table) -> list[Texts]:
        texts = self._reader(table, table.columns, exact=False)[1].texts()
        return texts or [Texts.of([], column.kind) for column in table.columns]

    def _reader(
        self, table: Table, columns: Sequence[Column], *, exact: bool
    ) -> tuple[int, TableReader]:
        """The table's row count, and its rows."""
        handed = self._lookup.handed.get(table.id)
        if handed and handed.reader:
            only = handed.only_column
            if only is None or [column.id for column in columns] == [fold(only)]:
                return handed.row_count, _checked(handed.reader)
        self._define_macros()
        names = ", ".join(identifier(column.name) for column in columns)
        rows = f"(SELECT {names} FROM {table.sql})"
        expected = estimate(
            self._cursor, table.sql, exact=exact and table.relation == Relation.TABLE
        )
        if exact:
            parts = exact_sql(rows, expected)
        elif expected.rows > _WORTH_ROW_IDS and self._has_row_ids(table):
            parts = [sample_by_row_id_sql(table.sql, names)]
        else:
            parts = [sample_sql(rows, expected)]
        token = new_token(exact=exact)
        try:
            self.query(self._inbox.feeding_sql(parts, literal(token)))
        finally:
            reader = self._inbox.take(token)
        return expected.rows, _checked(reader)

    def _define_macros(self) -> None:
        if not self._has_macros:
            self.query(MACROS)
            self._has_macros = True

    def _has_row_ids(self, table: Table) -> bool:
        """Those of DuckDB's own storage, which no column hides."""
        native = self.query("SELECT database_name FROM duckdb_databases() WHERE type = 'duckdb'")
        return (
            table.relation == Relation.TABLE
            and self._lookup.scope.path(table.id)[0] in {fold(name) for (name,) in native}
            and all(c.id != "rowid" for whole in self.tables([table.id]) for c in whole.columns)
        )

    def fingerprint(self, table: Table) -> str | None:
        """Nothing in DuckDB's metadata shows an UPDATE, so this hashes every row."""
        if handed := self._lookup.handed.get(table.id):  # a cursor may not see what the caller does
            return handed.fingerprint and f"{table.marker}:{handed.fingerprint}"
        self._define_macros()
        try:
            ((content,),) = self.query(f"SELECT {fingerprint_sql(table.sql)}")
        except QueryFailed:
            return None
        return f"{table.marker}:{content}"

    def rewritten(self, profiled: Sequence[tuple[Table, StoredProfile]]) -> set[str]:
        """No metadata shows a truncate, or what was done in another process. The first rows do."""
        found, to_probe = set(), []
        for table, stored in profiled:
            if layout_of(stored.marker) not in ("", layout_of(table.marker)):
                found.add(table.id)
            elif can_probe(table) and stored.fingerprint:
                to_probe.append((table, stored_head(stored)))
        heads = read_heads(self._cursor, [table for table, _ in to_probe])
        return found | {table.id for table, head in to_probe if heads.get(table.id) != head}

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return fetch(self._cursor, sql)


def _checked(reader: TableReader | QueryFailed) -> TableReader:
    if isinstance(reader, QueryFailed):
        raise reader
    return reader
