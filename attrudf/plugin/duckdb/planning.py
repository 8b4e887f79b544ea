"""What DuckDB is to run for a call in the caller's own transaction, worked out as it binds it."""

import threading
from contextlib import suppress
from typing import Any

import duckdb

from attrudf.catalog import Catalog
from attrudf.engines.duckdb.metadata import named_condition
from attrudf.engines.duckdb.queries import fetch
from attrudf.engines.duckdb.rows import LONG_TABLE_ROWS, estimate
from attrudf.engines.duckdb.scope import OWN_SCHEMA, Scope
from attrudf.engines.duckdb.snapshot import NamedTable
from attrudf.engines.duckdb.store import DuckDBStore
from attrudf.errors import Error, QueryFailed, UndefinedTable
from attrudf.names import identifier, literal, parse_column_reference, parse_reference
from attrudf.operations.declaration import Needs, Operation
from attrudf.plugin.duckdb.macros import plan_parameters
from attrudf.tables import Relation

_ATTACHING = threading.Lock()
_SPARE_CHECK = """
    ATTACH IF NOT EXISTS ':memory:' AS attrudf_write_check (HIDDEN, READ_WRITE);
    CREATE SEQUENCE IF NOT EXISTS attrudf_write_check.main.write_check
"""


def named_tables(
    operation: Operation, arguments: list[Any], catalog: Catalog, scope: Scope
) -> list[NamedTable]:
    """`arguments` are those of the operation's `plan_parameters`."""
    given = dict(zip(plan_parameters(operation), arguments, strict=True))
    exact = any(value for field, value in given.items() if field.name == "exact")
    tables = []
    for field, value in given.items():
        for text in value if isinstance(value, list) else [value]:
            with suppress(Error):  # the call meets the same fault, and reports it
                if field.needs and text is not None:
                    tables += _named(catalog, scope, field.needs, text)
    return [table._replace(exact=exact) for table in dict.fromkeys(tables)]


def _named(catalog: Catalog, scope: Scope, needs: Needs, text: str) -> list[NamedTable]:
    """Nothing for a schema or an imported table."""
    if needs == Needs.SEARCH and catalog.schema_table_ids(text) is not None:
        return []
    is_column = needs in (Needs.COLUMN_NAME, Needs.COLUMN_ROWS)
    name, column = parse_column_reference(text) if is_column else (parse_reference(text), None)
    if catalog.imports.find(name):
        return []
    if needs in (Needs.NAME, Needs.COLUMN_NAME):
        return [NamedTable(name)]
    ids = list(filter(None, map(scope.table_id, scope.candidates(name))))
    is_stored = needs == Needs.ROWS_TO_STORE
    needs_fingerprint = is_stored or any(
        profile.is_worth_checking(for_all_columns=not is_column)
        for profile in catalog.store.profiles(ids)
    )
    return [NamedTable(name, True, column, needs_fingerprint, needs_counts=is_stored)]


def with_estimates(
    tables: list[NamedTable], catalog: Catalog, cursor: duckdb.DuckDBPyConnection
) -> list[NamedTable]:
    """From committed tables of those names, which need not be the ones that the caller sees."""
    names = {table.name[-1] for table in tables if table.reads_rows}
    sql = (
        "SELECT lower(table_name) FROM duckdb_tables()"
        f" WHERE {named_condition(names)} AND estimated_size > {LONG_TABLE_ROWS}"
    )
    long = {name for (name,) in fetch(cursor, sql)} if names else ()

    def estimated(named: NamedTable) -> NamedTable:
        with suppress(QueryFailed, UndefinedTable):
            if named.reads_rows and named.name[-1].lower() in long:
                table = catalog.source.table(named.name)
                if table.relation == Relation.TABLE:
                    return named._replace(expected=estimate(cursor, table.sql, exact=named.exact))
        return named

    return list(map(estimated, tables))


def write_check(
    tables: list[NamedTable],
    catalog: Catalog,
    cursor: duckdb.DuckDBPyConnection,
    database: str,
    *,
    sees_catalog: bool,
) -> str | None:
    """A sequence to name in the caller's statement, so that a read-only transaction refuses it.

    The catalog is written on a cursor, which knows nothing of that transaction.
    """
    if not DuckDBStore(cursor, database).is_writable():
        return None
    if sees_catalog:
        return f"{identifier(database, OWN_SCHEMA)}.write_check"
    # There is no catalog yet, so the sequence has to be in another database, and a transaction may
    # write to only one. If the cursor cannot see a named table, the caller may have just created
    # it, and the sequence would refuse a transaction that is not read-only.
    try:
        if not [catalog.source.table(table.name) for table in tables]:
            return None
    except UndefinedTable:
        return None
    with _ATTACHING:
        fetch(cursor, _SPARE_CHECK)
    return "attrudf_write_check.main.write_check"


def prepare_write_check(cursor: duckdb.DuckDBPyConnection, database: str) -> None:
    """A database in memory has no file to keep unchanged, so it gets its sequence at once."""
    in_memory = (
        f"FROM duckdb_databases() WHERE database_name = {literal(database)} AND path IS NULL"
    )
    home = identifier(database, OWN_SCHEMA)
    with _ATTACHING, suppress(QueryFailed):
        if fetch(cursor, in_memory):
            fetch(cursor, f"CREATE SCHEMA IF NOT EXISTS {home}")
            fetch(cursor, f"CREATE SEQUENCE IF NOT EXISTS {home}.write_check")


def view_sql(name: str, cursor: duckdb.DuckDBPyConnection, scope: Scope) -> str:
    """The user's table of this name if there is one, and else our view."""
    for path in scope.candidates((name,)):
        with suppress(QueryFailed):
            fetch(cursor, f"DESCRIBE {identifier(*path)}")
            return f"FROM {identifier(*path)}"
    return f"FROM attrudf_{name}()"


def failing_sql(error: Error) -> str:
    return f"SELECT error({literal(str(error))})::VARCHAR AS attrudf_json"
