"""The user's tables in DuckDB, for the length of one call."""

from collections.abc import Collection, Sequence
from typing import Any

import duckdb

from attrudf.engines import SAMPLE_ROWS, Reading, StoredProfile
from attrudf.engines.duckdb.facts import Facts, gather_sql, read_facts
from attrudf.engines.duckdb.feeding import (
    MACROS,
    estimate,
    exact_sql,
    sample_by_row_id_sql,
    sample_sql,
)
from attrudf.engines.duckdb.handover import Handed, Inbox, fingerprint_sql, new_token
from attrudf.engines.duckdb.heads import can_probe, read_heads, stored_head
from attrudf.engines.duckdb.metadata import (
    OWN_SCHEMA,
    TEMPORARY,
    TOPICS,
    Scope,
    metadata_queries,
    named_condition,
)
from attrudf.engines.duckdb.queries import fetch
from attrudf.engines.duckdb.reader import TableReader
from attrudf.engines.duckdb.roster import Listed
from attrudf.errors import QueryFailed, UndefinedSchema, UndefinedTable, did_you_mean
from attrudf.names import Dialect, fold, identifier, literal, reference
from attrudf.signature import Signature, Texts
from attrudf.tables import Column, Relation, Table

_WORTH_ROW_IDS = 5 * SAMPLE_ROWS


class DuckDBSource:
    """Named and temporary tables come as the caller's statement saw them, others from a cursor."""

    dialect = Dialect.DUCKDB

    def __init__(
        self,
        cursor: duckdb.DuckDBPyConnection,
        scope: Scope,
        inbox: Inbox,
        facts: Facts,
    ) -> None:
        self._cursor = cursor
        self._scope = scope
        self._inbox = inbox
        self._temporary = {t: [row for row in facts[t] if row[0] == TEMPORARY] for t in TOPICS}
        known = {scope.table_id(row[:3]) for row in facts["tables"] + facts["views"]}
        self._handed: dict[str, Handed] = {}
        self._ids_by_name: dict[tuple[str, ...], str] = {}
        for table in inbox.handed_tables(facts):
            table_id = self._first(table.name, known)
            if table_id is None:  # a file, or a Python variable that DuckDB found by its name
                facts["views"].append([TEMPORARY, "main", ".".join(table.name), None, None, None])
                table_id = scope.table_id(facts["views"][-1][:3])
            self._ids_by_name[table.name] = table_id
            former = self._handed.get(table_id)
            if not (former and former.reader and former.only_column is None):  # keep the fullest
                self._handed[table_id] = table
        described = {table_id: table.columns for table_id, table in self._handed.items()}
        self._seen_by_caller = scope.tables(facts, described)
        self.oids = {scope.table_id(row[:3]): row[-1] for row in facts["tables"]}
        self._has_macros = False

    def temporary_tables(self) -> dict[int, Listed]:
        return {
            self.oids[table.id]: Listed(0, table.id, tuple(column.id for column in table.columns))
            for table in self._seen_by_caller.values()
            if table.is_temporary and table.id in self.oids
        }

    def _first(self, name: tuple[str, ...], ids: Collection[str]) -> str | None:
        candidates = map(self._scope.table_id, self._scope.candidates(name))
        return next((table_id for table_id in candidates if table_id in ids), None)

    def _committed(self, condition: str) -> dict[str, Table]:
        """Tables that meet `condition`, which must let through all that could hide their names."""
        ((text,),) = fetch(self._cursor, gather_sql(metadata_queries(condition)))
        facts = read_facts(text)
        for topic, rows in self._temporary.items():
            facts[topic] += rows
        return self._scope.tables(facts, {})

    def _named(self, names: Collection[str]) -> dict[str, Table]:
        return self._committed(named_condition(names))

    def table(self, name: tuple[str, ...]) -> Table:
        if name in self._ids_by_name:
            return self._seen_by_caller[self._ids_by_name[name]]
        tables = self._named([name[-1]]) | self._seen_by_caller
        if found := self._first(name, tables):
            return tables[found]
        wanted = reference(*name)
        names = [table.reference for table in self._committed("true").values()]
        raise UndefinedTable(
            f"table {wanted} does not exist",
            did_you_mean(wanted, names, "Check its name and schema."),
        )

    def schema_tables(self, name: tuple[str, ...]) -> list[Table]:
        listed = (
            "SELECT database_name, schema_name FROM duckdb_schemas()"
            " WHERE database_name != 'system'"
        )
        schemas = {(fold(d), fold(s)): s for d, s in fetch(self._cursor, listed) if s != OWN_SCHEMA}
        places = [path[:2] for path in self._scope.candidates((*name, ""))]
        # Every connection has a temp.main, but 'main' means the database's.
        places.sort(key=lambda place: place[0] == TEMPORARY)
        place = next((place for place in places if place in schemas), None)
        if place is None:
            names = sorted({reference(schema) for schema in schemas.values()})
            hint = did_you_mean(name[-1], names, f"The schemas are {', '.join(names)}.")
            raise UndefinedSchema(f"schema {reference(*name)} does not exist", hint)
        tables = self._committed("true")
        return [
            t for table_id, t in sorted(tables.items()) if self._scope.path(table_id)[:2] == place
        ]

    def tables(self, ids: Collection[str]) -> list[Table]:
        missing = [self._scope.path(i)[2] for i in ids if i not in self._seen_by_caller]
        tables = (self._named(missing) if missing else {}) | self._seen_by_caller
        return [tables[table_id] for table_id in ids if table_id in tables]

    def dropped(self, ids: Collection[str]) -> set[str]:
        attached = {
            fold(name) for (name,) in self.query("SELECT database_name FROM duckdb_databases()")
        }
        absent = set(ids) - {table.id for table in self.tables(ids)}
        return {table_id for table_id in absent if self._scope.path(table_id)[0] in attached}

    def interrupt(self) -> None:
        self._cursor.interrupt()

    def default_schema(self) -> str:
        return self._scope.schema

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
        handed = self._handed.get(table.id)
        if handed and handed.reader:
            only = handed.only_column
            if only is None or [column.id for column in columns] == [fold(only)]:
                return handed.row_count, _checked(handed.reader)
        if not self._has_macros:
            self.query(MACROS)
            self._has_macros = True
        names = ", ".join(identifier(column.name) for column in columns)
        rows = f"(SELECT {names} FROM {table.sql})"
        likely = estimate(self._cursor, table.sql, exact=exact and table.relation == Relation.TABLE)
        if exact:
            parts = exact_sql(rows, likely)
        elif likely.rows > _WORTH_ROW_IDS and self._has_row_ids(table):
            parts = [sample_by_row_id_sql(table.sql, names)]
        else:
            parts = [sample_sql(rows, likely)]
        token = new_token(exact=exact)
        try:
            self.query(self._inbox.feeding_sql(parts, literal(token)))
        finally:
            reader = self._inbox.take(token)
        return likely.rows, _checked(reader)

    def _has_row_ids(self, table: Table) -> bool:
        """Those of DuckDB's own storage, which no column hides."""
        native = self.query("SELECT database_name FROM duckdb_databases() WHERE type = 'duckdb'")
        return (
            table.relation == Relation.TABLE
            and self._scope.path(table.id)[0] in {fold(name) for (name,) in native}
            and all(c.id != "rowid" for whole in self.tables([table.id]) for c in whole.columns)
        )

    def fingerprint(self, table: Table) -> str | None:
        """Nothing in DuckDB's metadata shows an UPDATE, so this hashes every row."""
        if handed := self._handed.get(table.id):  # a cursor may not see what the caller does
            return handed.fingerprint and f"{table.marker}:{handed.fingerprint}"
        try:
            ((content,),) = self.query(f"SELECT {fingerprint_sql(table.sql)}")
        except QueryFailed:
            return None
        return f"{table.marker}:{content}"

    def rewritten(self, profiled: Sequence[tuple[Table, StoredProfile]]) -> set[str]:
        """No metadata shows a truncate, or what was done in another process. The first rows do."""
        found, to_probe = set(), []
        for table, stored in profiled:
            if stored.marker.partition(":")[2] not in ("", table.marker.partition(":")[2]):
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
