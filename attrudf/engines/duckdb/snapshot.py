"""What the caller's own transaction sees of the tables that a call names.

A UDF cannot query the connection that calls it, and a cursor sees neither that connection's
temporary tables nor its uncommitted rows. So the caller's statement runs `snapshot_sql` first, and
passes the result to the call.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from attrudf.engines.duckdb.metadata import (
    Definition,
    Definitions,
    definitions_sql,
    named_condition,
    read_definitions,
)
from attrudf.engines.duckdb.queries import joined_sql, labelled_sql, read_joined
from attrudf.engines.duckdb.rows import (
    Estimate,
    Readers,
    TableReader,
    columns_sql,
    fingerprint_sql,
    hashes_sql,
    rows_sql,
    value_counts_sql,
)
from attrudf.engines.duckdb.scope import TEMPORARY, Path, Scope, folded
from attrudf.names import identifier, literal

OWN_VIEW_MARK = "attrudf_view"  # in the SQL of each of our temporary views


class NamedTable(NamedTuple):
    """A table that a call names, and what the call needs of it."""

    name: Path
    reads_rows: bool = False
    only_column: str | None = None
    needs_fingerprint: bool = False
    needs_counts: bool = False
    exact: bool = False
    expected: Estimate = Estimate()


class Seen(NamedTuple):
    """What the caller's statement read of such a table."""

    only_column: str | None
    reader: TableReader | None
    row_count: int = 0
    fingerprint: str | None = None
    value_counts: list[list[Any]] | None = None  # the rows of `value_counts_sql`


@dataclass
class Snapshot:
    definitions: Definitions = field(default_factory=dict)  # of named and of temporary tables
    paths: dict[Path, Path] = field(default_factory=dict)  # what each name found, folded
    seen: dict[str | None, Seen] = field(default_factory=dict)  # by table id


def snapshot_sql(tables: Sequence[NamedTable], readers: Readers, sequence: str | None) -> str:
    """The query that reads the named tables.

    Naming a `sequence` makes it count as a write, which a read-only transaction refuses.
    """
    conditions = [f"database_name = '{TEMPORARY}'"]
    if tables:
        named = named_condition({table.name[-1] for table in tables})
        conditions.append(f"database_name != '{TEMPORARY}' AND {named}")
    queries = definitions_sql(*conditions)
    for table in tables:
        queries += _table_queries(table, readers)
    if sequence:
        queries.append(labelled_sql("", f"nextval({literal(sequence)})", "range(0)"))
    return joined_sql(queries)


def _table_queries(table: NamedTable, readers: Readers) -> list[str]:
    name, token = identifier(*table.name), literal(readers.new_token(exact=table.exact) + "@")

    def query(what: str, fields: str, *source: str) -> str:
        return labelled_sql("named", f"{token}, '{what}', {fields}", *source)

    asked = literal(json.dumps([table.name, table.only_column]))
    described = f"(DESCRIBE SELECT * FROM {name})"
    queries = [query("columns", f"{asked}, list([column_name, column_type])", described)]
    if table.reads_rows:
        rows = name if table.only_column is None else columns_sql(name, [table.only_column])
        own_token = f"{token} || current_query_id()"  # a prepared statement runs many times
        parts = rows_sql(rows, table.expected, exact=table.exact)
        if table.needs_counts and not table.exact:
            parts.append(hashes_sql(rows, table.expected))
        feeding = readers.feeding_sql(parts, own_token)
        queries.append(query("token", f"{own_token}, fed", f"({feeding})"))
        queries.append(query("row_count", "count(*)", name))
    if table.needs_fingerprint:
        queries.append(query("fingerprint", fingerprint_sql(name)))
    if table.needs_counts and table.exact:
        counts = value_counts_sql(name, table.expected)
        queries.append(query("value_counts", "coalesce(list(json_array(*COLUMNS(*))), [])", counts))
    return queries


def read_snapshot(text: str, scope: Scope, readers: Readers) -> Snapshot:
    results = read_joined(text)
    definitions = read_definitions(results)
    snapshot = Snapshot(
        {p: d for p, d in definitions.items() if OWN_VIEW_MARK not in (d.query or "")}
    )
    by_token: dict[str, dict[str, Any]] = defaultdict(dict)
    for token, what, *values in results["named"]:
        by_token[token][what] = values
    for found in by_token.values():
        asked, columns = found.pop("columns")
        name, only_column = json.loads(asked)
        path = scope.find(name, snapshot.definitions)
        if path is None:  # a file, a Python variable or a view of ours, which DuckDB found by name
            unlisted = Definition((TEMPORARY, "main", ".".join(name)))
            path = folded(unlisted.path)
            snapshot.definitions[path] = unlisted
        snapshot.definitions[path].described = columns
        snapshot.paths[tuple(name)] = path
        reader = readers.take(found.pop("token")[0]) if "token" in found else None
        former = snapshot.seen.get(table_id := scope.table_id(path))
        if not (
            former and former.reader and former.only_column is None
        ):  # keep a read of all columns
            figures = {what: value for what, (value,) in found.items()}
            snapshot.seen[table_id] = Seen(only_column, reader, **figures)
    return snapshot
