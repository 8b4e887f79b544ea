"""The user's tables in DuckDB, for the length of one call.

Named and temporary tables come from the caller's `Snapshot`, and all others from a cursor.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import duckdb

from attrudf.engines import SAMPLE_ROWS, Counting, ListedTable, Place, Reading, StoredProfile
from attrudf.engines.duckdb.joins import joins_in_views
from attrudf.engines.duckdb.metadata import (
    LISTING_SQL,
    SCHEMAS_SQL,
    Definitions,
    definitions_sql,
    layout_of,
    named_condition,
    read_definitions,
    read_schemas,
    to_listed,
    to_table,
)
from attrudf.engines.duckdb.queries import Results, fetch, joined_sql, read_joined
from attrudf.engines.duckdb.rows import (
    MACROS,
    Estimate,
    Readers,
    TableReader,
    can_group,
    content_sql,
    estimate,
    fingerprint_sql,
    first_rows_hash_sql,
    hashes_sql,
    read_value_counts,
    rows_sql,
    samples_by_row_id_sql,
    value_counts_sql,
)
from attrudf.engines.duckdb.scope import OWN_SCHEMA, TEMPORARY, Path, Scope, folded
from attrudf.engines.duckdb.snapshot import Snapshot
from attrudf.errors import QueryFailed, UndefinedSchema, UndefinedTable, did_you_mean
from attrudf.names import Dialect, fold, identifier, literal, reference
from attrudf.signature import Signature, Texts, ValueCounts
from attrudf.tables import Column, Relation, Table

_WORTH_ROW_IDS = 5 * SAMPLE_ROWS
_TABLES_IN_A_QUERY = 50


class DuckDBSource:
    dialect = Dialect.DUCKDB

    def __init__(
        self, cursor: duckdb.DuckDBPyConnection, scope: Scope, readers: Readers, snapshot: Snapshot
    ) -> None:
        self._cursor = cursor
        self._scope = scope
        self._readers = readers
        self._snapshot = snapshot
        self._has_macros = False
        self._counted: dict[tuple[str, str], ValueCounts] = {}  # by table id and column id

    def table(self, name: Path) -> Table:
        if path := self._snapshot.paths.get(name):
            return self._tables(self._snapshot.definitions, [path])[0]
        definitions = self._definitions([name[-1]])
        if path := self._scope.find(name, definitions):
            return self._tables(definitions, [path])[0]
        wanted, definitions = reference(*name), self._definitions(None)
        names = [self._scope.shortest_reference(d.path, definitions) for d in definitions.values()]
        hint = did_you_mean(wanted, names, "Check its name and schema.")
        raise UndefinedTable(f"table {wanted} does not exist", hint)

    def tables(self, ids: Collection[str]) -> list[Table]:
        paths = [path for path in map(self._scope.path, ids) if path]
        missing = {path[-1] for path in paths if path not in self._snapshot.definitions}
        return self._tables(self._definitions(missing), paths)

    def listing(self, ids: Collection[str]) -> dict[str, ListedTable]:
        """It gives all tables, since DuckDB lists them all anyway."""
        definitions = read_definitions(self._run_joined(LISTING_SQL)) | self._snapshot.definitions
        return dict(to_listed(definition, self._scope) for definition in definitions.values())

    def schema_tables(self, name: Path) -> list[Table]:
        schema, definitions = self.find_schema(name), self._definitions(None)
        return self._tables(definitions, sorted(p for p in definitions if p[:-1] == schema))

    def schema_table_ids(self, name: Path) -> list[str]:
        schema = self.find_schema(name)
        definitions = read_definitions(self._run_joined(LISTING_SQL)) | self._snapshot.definitions
        return [self._scope.table_id(p) or "" for p in sorted(definitions) if p[:-1] == schema]

    def find_schema(self, name: Path) -> Path:
        """Its folded path."""
        shown = {self._scope.schema_name(path): key for key, path in self._schemas.items()}
        candidates = [path[:-1] for path in self._scope.candidates((*name, ""))]
        # Every connection has a temp.main, but 'main' means the database's.
        candidates.sort(key=lambda schema: schema[0] == TEMPORARY)
        if found := next((s for s in candidates if s in self._schemas), shown.get(".".join(name))):
            return found
        names = self.schema_references()
        hint = did_you_mean(name[-1], names, f"The schemas are {', '.join(names)}.")
        raise UndefinedSchema(f"schema {reference(*name)} does not exist", hint)

    def schema_references(self) -> list[str]:
        """Of the current database."""
        own = [path for path in self._schemas.values() if path[0] == self._scope.database]
        return sorted(reference(*path[1:]) for path in own)

    @cached_property
    def _schemas(self) -> dict[Path, Path]:
        paths = read_schemas(self._run_joined([SCHEMAS_SQL])).values()
        return {folded(path): path for path in paths if path[1:] != (OWN_SCHEMA,)}

    def dropped(self, ids: Collection[str]) -> set[str]:
        absent = set(ids) - self.listing(ids).keys() if ids else set()
        return {table_id for table_id in absent if self._scope.path(table_id)}

    def default_schema(self) -> str:
        return self._scope.schema_name(self._scope.schemas[0])

    def _definitions(self, names: Collection[str] | None) -> Definitions:
        """Of at least the tables with these names; None is all."""
        if names is not None and not names:
            return self._snapshot.definitions
        queries = definitions_sql("true" if names is None else named_condition(names))
        return read_definitions(self._run_joined(queries)) | self._snapshot.definitions

    def _run_joined(self, queries: list[str]) -> Results:
        return read_joined(self.query(joined_sql(queries))[0][0])

    def _tables(self, definitions: Definitions, paths: Iterable[Path]) -> list[Table]:
        found = (definitions[path] for path in paths if path in definitions)
        return [to_table(definition, self._scope, definitions) for definition in found]

    def read(self, table: Table, columns: Sequence[Column], *, exact: bool) -> Reading:
        if not columns:
            return Reading(self.query(f"SELECT count(*) FROM {table.sql}")[0][0], [])
        row_count, reader = self._reader(table, columns, exact=exact, with_hashes=not exact)
        signatures = reader.signatures()
        self._counted |= {(table.id, i): counts for i, counts in reader.value_counts().items()}
        for column in columns:
            if column.id in reader.groups and can_group(column.data_type):
                own, distinct = signatures[column.id], reader.groups[column.id]
                self._counted[table.id, column.id] = ValueCounts(own.rows, own.count, distinct)
        return Reading(
            row_count, [signatures.get(c.id) or Signature.empty(c.kind) for c in columns]
        )

    def count_values(
        self, table: Table, columns: Sequence[Column], row_count: int, *, exact: bool
    ) -> Counting:
        """`read` has counted a sample, and of every row the columns that DuckDB grouped."""
        counted = [c.id for c in columns if (table.id, c.id) in self._counted]
        counts = {column_id: self._counted.pop((table.id, column_id)) for column_id in counted}
        seen = self._snapshot.seen.get(table.id)
        if seen and seen.value_counts is not None:
            counts |= read_value_counts(seen.value_counts)
        elif exact and (names := [identifier(c.name) for c in columns if c.id not in counts]):
            self._define_macros()
            sql = value_counts_sql(f"(SELECT {', '.join(names)} FROM {table.sql})", Estimate())
            counts |= read_value_counts(self.query(sql))
        return Counting(row_count, True, counts)

    def with_labels(self, table: Table) -> Table:
        return table

    def sample(self, table: Table) -> list[Texts]:
        texts = self._reader(table, table.columns, exact=False)[1].texts()
        return texts or [Texts.of([], column.kind) for column in table.columns]

    def _reader(
        self, table: Table, columns: Sequence[Column], *, exact: bool, with_hashes: bool = False
    ) -> tuple[int, TableReader]:
        """The table's row count, and its rows."""
        seen = self._snapshot.seen.get(table.id)
        if seen and seen.reader:
            only = seen.only_column
            if only is None or [column.id for column in columns] == [fold(only)]:
                return seen.row_count, seen.reader
        self._define_macros()
        names = ", ".join(identifier(column.name) for column in columns)
        is_table = table.relation == Relation.TABLE
        expected = estimate(self._cursor, table.sql, exact=exact and is_table)
        if is_table and not exact and expected.rows > _WORTH_ROW_IDS and self._has_row_ids(table):
            common, parts = samples_by_row_id_sql(table.sql, names, with_hashes=with_hashes)
        else:
            common, rows = "", f"(SELECT {names} FROM {table.sql})"
            parts = rows_sql(rows, expected, exact=exact)
            parts += [hashes_sql(rows, expected)] if with_hashes else []
        token = self._readers.new_token(exact=exact)
        try:
            self.query(f"{common} {self._readers.feeding_sql(parts, literal(token))}")
        finally:
            reader = self._readers.take(token)
        return expected.rows, reader

    def _define_macros(self) -> None:
        if not self._has_macros:
            self.query(MACROS)
            self._has_macros = True

    def _has_row_ids(self, table: Table) -> bool:
        """Those of DuckDB's own storage, which no column hides."""
        names = [fold(name) for name, *_ in self.query(f"DESCRIBE {table.sql}")]
        return self._is_native(table) and "rowid" not in names

    def fingerprint(self, table: Table) -> str | None:
        """Nothing in DuckDB's metadata shows an UPDATE, so this hashes every row."""
        if seen := self._snapshot.seen.get(table.id):  # a cursor may not see what the caller does
            return seen.fingerprint and f"{table.marker}:{seen.fingerprint}"
        self._define_macros()
        try:
            ((content,),) = self.query(f"SELECT {fingerprint_sql(table.sql)}")
        except QueryFailed:
            return None
        return f"{table.marker}:{content}"

    def unchanged(self, profiled: Sequence[tuple[Table, StoredProfile]]) -> set[str]:
        small = {
            table.id: (table, stored.fingerprint)
            for table, stored in profiled
            if stored.fingerprint and stored.row_count <= SAMPLE_ROWS and self._is_native(table)
        }
        self._define_macros()
        found = self._query_each([table for table, _ in small.values()], content_sql)
        return {
            table.id
            for table, fingerprint in small.values()
            if (row := found.get(table.id))
            and fingerprint.startswith(f"{table.marker}:{row[0]}:{row[1] or 0}:")
        }

    def shrunk(self, profiled: Sequence[tuple[Table, StoredProfile]]) -> set[str]:
        """The size in a marker still counts deleted rows. A count reads no column."""
        found = self._query_each(
            [t for t, _ in profiled if self._is_native(t)], lambda _: "count(*)"
        )
        return {
            t.id for t, stored in profiled if t.id in found and found[t.id][0] < stored.row_count
        }

    def _is_native(self, table: Table) -> bool:
        """Whether DuckDB itself stores it, and the cursor sees it."""
        path = self._scope.path(table.id)
        is_lasting = table.relation == Relation.TABLE and not table.is_temporary
        return is_lasting and path is not None and path[0] in self._scope.native

    def _query_each(
        self, tables: Sequence[Table], aggregates: Callable[[Table], str]
    ) -> dict[str, list[Any]]:
        """A row for each table, by its id. Some lack theirs if one has just been dropped."""
        found: dict[str, list[Any]] = {}
        for start in range(0, len(tables), _TABLES_IN_A_QUERY):
            some = tables[start : start + _TABLES_IN_A_QUERY]
            queries = (f"SELECT {literal(t.id)}, {aggregates(t)} FROM {t.sql}" for t in some)
            with suppress(QueryFailed):
                found |= {i: row for i, *row in self.query(" UNION ALL ".join(queries))}
        return found

    def rewritten(self, profiled: Sequence[tuple[Table, StoredProfile]]) -> set[str]:
        """Those with another layout or other first rows: no metadata shows a truncate."""
        found, stored_hashes = set(), {}
        for table, stored in profiled:
            if layout_of(stored.marker) not in ("", layout_of(table.marker)):
                found.add(table.id)
            # A view may have to compute all its rows for the first.
            elif table.relation == Relation.TABLE and not table.is_temporary and stored.fingerprint:
                stored_hashes[table.id] = table.sql, stored.fingerprint.rpartition(":")[2]
        ids = list(stored_hashes)
        for start in range(0, len(ids), _TABLES_IN_A_QUERY):
            some = {i: stored_hashes[i] for i in ids[start : start + _TABLES_IN_A_QUERY]}
            queries = (
                f"SELECT {literal(i)} WHERE {first_rows_hash_sql(sql)}::VARCHAR != {literal(known)}"
                for i, (sql, known) in some.items()
            )
            try:
                found.update(table_id for (table_id,) in self.query(" UNION ALL ".join(queries)))
            except QueryFailed:  # one of them has just been dropped
                found.update(some)
        return found

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return fetch(self._cursor, sql)

    def snapshot_time(self) -> float | None:
        return None  # each query of the cursor sees the present

    def joined_columns(
        self, views: Sequence[Table], tables: Sequence[Table]
    ) -> list[tuple[Place, Place]]:
        return joins_in_views(self._cursor, views, tables)

    def interrupt(self) -> None:
        self._cursor.interrupt()
