"""The user's tables in PostgreSQL, for the length of one call."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from attrudf.engines import (
    Counting,
    ListedTable,
    Place,
    Reading,
    StoredProfile,
)
from attrudf.engines.postgres.connection import Connection, apply_settings
from attrudf.engines.postgres.counting import count_all, count_sample
from attrudf.engines.postgres.joins import JoinReader
from attrudf.engines.postgres.metadata import Metadata
from attrudf.engines.postgres.sampling import Sampler
from attrudf.engines.postgres.values import (
    SPELLING_SETTINGS,
    STREAM_ENCODING_SQL,
    row_sql,
    value_sql,
)
from attrudf.errors import QueryFailed
from attrudf.names import Dialect, identifier
from attrudf.signature import Kind, Signature, Texts, compute_signatures, merge
from attrudf.signature.texts import END_MARK, MAX_SEARCHED_BYTES, MAX_VALUE_BYTES
from attrudf.tables import Column, Relation, Table

LOCK_WAIT = "2s"
_BATCH_BYTES = 1 << 22
_LEAST_COLUMN_BYTES = 1 << 14  # of a batch, since each column of it has a fixed cost
_MOST_BATCH_VALUES = 1 << 21  # each takes some 40 bytes of offsets, however short it is
_COLUMNS_AT_ONCE = 100  # a cancel is noticed only between these
_FETCH_BYTES = 1 << 25  # if every value were as long as a signature reads
_MOST_SAMPLE_BYTES = 1 << 26
_TABLE_SQL = re.compile(r'(?=("(?:[^"]|"")+"\."(?:[^"]|"")+"))')


class PostgresSource:
    """Its own queries run under OWN_SETTINGS, which the connection must have in force."""

    dialect = Dialect.POSTGRES

    def __init__(self, connection: Connection, callers_search_path: str) -> None:
        self._connection = connection
        self._callers_settings = {"search_path": callers_search_path}
        with connection.undone():
            apply_settings(connection, self._callers_settings)
            ((search_path, self._default_schema),) = connection.query(
                "SELECT pg_catalog.current_schemas(true)::pg_catalog.text[],"
                " pg_catalog.current_schema()::pg_catalog.text"
            )
        ((self._encoding, isolation),) = connection.query(
            f"SELECT {STREAM_ENCODING_SQL}, current_setting('transaction_isolation')"
        )
        self._sees_present = isolation in ("read committed", "read uncommitted")
        self._metadata = Metadata(connection, search_path, self._encoding)

    def table(self, name: tuple[str, ...]) -> Table:
        return self.with_labels(self._metadata.find_table(name))

    def with_labels(self, table: Table) -> Table:
        try:
            with self._reading():
                return self._metadata.with_labels(table)
        except QueryFailed:  # it is locked: reading it will say so
            return table

    def schema_tables(self, name: tuple[str, ...]) -> list[Table]:
        return self.tables(self.schema_table_ids(name))

    def schema_table_ids(self, name: tuple[str, ...]) -> list[str]:
        return self._metadata.schema_table_ids(name)

    def tables(self, ids: Collection[str]) -> list[Table]:
        return self._metadata.tables(ids)

    def listing(self, ids: Collection[str]) -> dict[str, ListedTable]:
        return self._metadata.listing(ids)

    def dropped(self, ids: Collection[str]) -> set[str]:
        sql = "SELECT unnest($1) EXCEPT SELECT oid::text FROM pg_class"
        return {table_id for (table_id,) in self._connection.query(sql, list(ids))}

    def default_schema(self) -> str:
        return self._default_schema or "public"

    def fingerprint(self, table: Table) -> str | None:
        # The marker counts the latest changes, which an older snapshot would not see.
        return table.marker if table.marker_is_complete and self._sees_present else None

    def unchanged(self, profiled: Sequence[tuple[Table, StoredProfile]]) -> set[str]:
        return set()  # a fingerprint costs nothing here

    def shrunk(self, profiled: Sequence[tuple[Table, StoredProfile]]) -> set[str]:
        return set()

    def rewritten(self, profiled: Sequence[tuple[Table, StoredProfile]]) -> set[str]:
        def has_new_file(table: Table, stored: StoredProfile) -> bool:
            is_known = bool(table.marker and stored.marker) and table.relation == Relation.TABLE
            return is_known and table.marker.split(":")[0] != stored.marker.split(":")[0]

        return {t.id for t, stored in profiled if stored.is_placeholder or has_new_file(t, stored)}

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with self._reading():
            rows = self._connection.query(sql)
            for name in set(_TABLE_SQL.findall(sql)) & self._metadata.found.keys():
                table = self._metadata.found[name]
                named = [column for column in table.columns if identifier(column.name) in sql]
                self._metadata.check_names(table, named)
            return rows

    def snapshot_time(self) -> float | None:
        if self._sees_present:
            return None
        # A procedure that could commit is in a transaction that began after its own start.
        ((began,),) = self._connection.query(
            "SELECT CASE WHEN now() <= statement_timestamp() THEN date_part('epoch', now()) END"
        )
        return began

    def joined_columns(
        self, views: Sequence[Table], tables: Sequence[Table]
    ) -> list[tuple[Place, Place]]:
        with self._reading():
            return JoinReader(self._connection, tables, self._callers_settings).joins(views)

    def read(self, table: Table, columns: Sequence[Column], *, exact: bool) -> Reading:
        kinds = [column.kind for column in columns]
        signatures = [Signature.empty(kind) for kind in kinds]
        with self._rows(table, columns, MAX_SEARCHED_BYTES, exact=exact) as (row_count, batches):
            for batch in batches:
                texts = Texts.from_stream(batch, kinds)
                for start in range(0, len(kinds), _COLUMNS_AT_ONCE):
                    if start:
                        self._connection.query("SELECT")
                    new = compute_signatures(texts[start : start + _COLUMNS_AT_ONCE])
                    for i, own in enumerate(new, start):
                        signatures[i] = merge([signatures[i], own]) if signatures[i].rows else own
        return Reading(max([row_count or 0] + [s.rows for s in signatures]), signatures)

    def count_values(
        self, table: Table, columns: Sequence[Column], row_count: int, *, exact: bool
    ) -> Counting:
        outputs = {column: self._metadata.outputs[table.id, column.id] for column in columns}
        with self._sampling(table, columns, exact=exact) as sampler:
            if exact:
                return count_all(self._connection, table, outputs)
            return count_sample(self._connection, sampler, outputs, row_count)

    def sample(self, table: Table) -> list[Texts]:
        held = bytearray()
        with self._rows(table, table.columns, MAX_VALUE_BYTES, exact=False) as (_, batches):
            for batch in batches:
                held += batch
                if len(held) > _MOST_SAMPLE_BYTES or held.count(END_MARK) > 2 * _MOST_BATCH_VALUES:
                    break
        return Texts.from_stream(bytes(held), [column.kind for column in table.columns])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Locks are waited for briefly and given back after, so that no DDL queues behind us."""
        with self._connection.undone():
            apply_settings(self._connection, {"lock_timeout": LOCK_WAIT, **SPELLING_SETTINGS})
            yield

    @contextmanager
    def _sampling(
        self, table: Table, columns: Sequence[Column], *, exact: bool
    ) -> Iterator[Sampler]:
        """With the table locked, and under the caller's search path."""
        with self._reading():
            self._connection.query(f"SELECT FROM {table.sql} WHERE false")  # locks it
            self._metadata.check_names(table, columns)
            sampler = Sampler(self._connection, table, columns, exact=exact)
            # Views and policies may call functions that count on the caller's search path.
            apply_settings(self._connection, self._callers_settings)
            yield sampler

    @contextmanager
    def _rows(
        self, table: Table, columns: Sequence[Column], longest: int, *, exact: bool
    ) -> Iterator[tuple[int | None, Iterator[bytes]]]:
        """The table's row count, unless every row is about to be read, and batches of rows."""
        outputs = self._metadata.outputs
        values = [value_sql(identifier(c.name), outputs[table.id, c.id], longest) for c in columns]
        widest = [
            longest if c.kind in (Kind.TEXT, Kind.NESTED) else MAX_VALUE_BYTES for c in columns
        ]
        with self._sampling(table, columns, exact=exact) as sampler:
            row_count, rows = (None, table.sql) if exact else sampler.for_signatures()
            sql = f"SELECT {row_sql(values, self._encoding)} AS fields FROM {rows}"
            sampler.rewind()
            yield row_count, self._batches(sql, len(columns), sum(widest))

    def _batches(self, sql: str, width: int, most_row_bytes: int) -> Iterator[bytes]:
        most_bytes = max(_BATCH_BYTES, width * _LEAST_COLUMN_BYTES)
        fetch_rows = max(_FETCH_BYTES // max(most_row_bytes, 1), 1)
        held: list[bytes] = []
        held_bytes = held_values = 0
        for rows in self._connection.stream(sql, fetch_rows):
            held.append(b"".join(rows))
            held_bytes, held_values = held_bytes + len(held[-1]), held_values + len(rows) * width
            if held_bytes >= most_bytes or held_values >= _MOST_BATCH_VALUES:
                yield b"".join(held)
                held, held_bytes, held_values = [], 0, 0
        if held:
            yield b"".join(held)
