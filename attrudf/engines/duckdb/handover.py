"""How rows get from a query to Python.

A UDF cannot query the connection that calls it, and a cursor sees neither its temporary tables nor
its uncommitted rows. So the caller's own statement reads each table that a call names, and feeds
the rows to a reader that waits here under a token.
"""

import json
import secrets
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from attrudf.engines.duckdb.facts import Facts, fact_sql
from attrudf.engines.duckdb.feeding import Estimate, columns_sql, exact_sql, sample_sql
from attrudf.engines.duckdb.heads import head_sql
from attrudf.engines.duckdb.reader import TableReader
from attrudf.errors import QueryFailed, as_error
from attrudf.names import identifier, literal

EXACT = "exact"


def fingerprint_sql(table: str) -> str:
    """An expression that hashes every row. It ends with the hash of the first ones."""
    values = "attrudf_uncollated(COLUMNS(*))"
    hashes = f"count(*), coalesce(sum(hash(UNPACK({values}))), 0), ({head_sql(table)})"
    return f"(SELECT concat_ws(':', {hashes}) FROM {table})"


@dataclass(frozen=True)
class Request:
    """A table that a call names, and what the call needs of it."""

    name: tuple[str, ...]
    reads_rows: bool
    only_column: str | None = None
    needs_fingerprint: bool = False
    exact: bool = False
    expected: Estimate = field(default_factory=Estimate)


@dataclass(frozen=True)
class Handed:
    """What the caller's statement saw of such a table."""

    name: tuple[str, ...]
    only_column: str | None
    reader: TableReader | QueryFailed | None
    columns: list[list[str]]  # names and types
    row_count: int = 0
    fingerprint: str | None = None


class Inbox:
    """The readers that one connection's queries are feeding."""

    def __init__(self, feed_function: str) -> None:
        self._feed_function = feed_function
        self._lock = threading.Lock()
        self._readers: dict[str, TableReader | QueryFailed] = {}

    def feed(self, token: str, rows: pa.ChunkedArray) -> None:
        with self._lock:
            reader = self._readers.setdefault(token, TableReader(holds_all=EXACT not in token))
        if isinstance(reader, QueryFailed):
            return
        try:
            for chunk in rows.chunks:
                reader.add(chunk)
        except Exception as failure:
            error = as_error(failure)
            self._readers[token] = QueryFailed(error.message, error.hint, error.sqlstate)

    def take(self, token: str) -> TableReader | QueryFailed:
        with self._lock:
            return self._readers.pop(token, None) or TableReader()

    def discard_others(self, statement: int) -> None:
        """Drop what the caller's earlier statements left behind when they failed halfway."""
        with self._lock:
            for token in [t for t in self._readers if "@" in t and not t.endswith(f"@{statement}")]:
                del self._readers[token]

    def feeding_sql(self, parts: list[str], token: str) -> str:
        """A query that feeds parts of a table (see `feeding`) to a reader, and gives 0."""
        fed = f"count({self._feed_function}({token}, struct_pack(*COLUMNS(*))))"
        counts = " UNION ALL ".join(f"SELECT {fed} AS fed FROM {rows}" for rows in parts)
        return f"SELECT sum(fed) AS fed FROM ({counts})" if len(parts) > 1 else counts

    def handover_queries(self, request: Request) -> list[str]:
        """For the facts that `handed_tables` reads about one named table."""
        table = identifier(*request.name)
        key = literal(new_token(exact=request.exact) + "@")

        def fact(name: str, value: str, *source: str) -> str:
            return fact_sql("handed", f"{key}, '{name}', {value}", *source)

        named = json.dumps([request.name, request.only_column])
        described = f"(DESCRIBE SELECT * FROM {table})"
        queries = [fact("named", f"{literal(named)}, list([column_name, column_type])", described)]
        if request.reads_rows:
            only = request.only_column
            rows = table if only is None else columns_sql(table, [only])
            token = f"{key} || current_query_id()"  # a prepared statement runs many times
            expected = request.expected
            feeding = self.feeding_sql(
                exact_sql(rows, expected) if request.exact else [sample_sql(rows, expected)], token
            )
            queries.append(fact("token", f"{token}, fed", f"({feeding})"))
            queries.append(fact("row_count", "count(*)", table))
        if request.needs_fingerprint:
            queries.append(fact("fingerprint", fingerprint_sql(table)))
        return queries

    def handed_tables(self, facts: Facts) -> list[Handed]:
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, name, *values in facts["handed"]:
            found[key][name] = values
        tables = []
        for own in found.values():
            named, columns = own.pop("named")
            name, only_column = json.loads(named)
            reader = self.take(own.pop("token")[0]) if "token" in own else None
            figures = {name: value for name, (value,) in own.items()}
            tables.append(Handed(tuple(name), only_column, reader, columns, **figures))
        return tables


def new_token(*, exact: bool) -> str:
    return secrets.token_hex(8) + (EXACT if exact else "")
