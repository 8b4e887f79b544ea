"""The committed tables of an open DuckDB, listed again only when a definition has changed.

Listing thousands of tables takes longer than a search of them. DuckDB has no call that tells of a
change, but it binds a prepared statement anew after any change to a database that it names.
"""

import threading
from collections import defaultdict
from typing import NamedTuple

import duckdb

from attrudf.engines.duckdb.queries import fetch
from attrudf.errors import QueryFailed
from attrudf.names import fold, identifier, literal

_DATABASES = "SELECT database_oid, database_name FROM duckdb_databases() WHERE NOT internal"
_TABLES = """
    SELECT database_oid, table_oid, database_name, schema_name, table_name, hash(sql)
    FROM duckdb_tables() WHERE NOT temporary
"""


class ListedTable(NamedTuple):
    database_oid: int
    oid: int
    database: str
    schema: str
    name: str
    definition: int  # a hash

    @property
    def path(self) -> tuple[str, str, str]:
        return self.database, self.schema, self.name


class Listing:
    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self._cursor = cursor  # which keeps the prepared statement
        self._lock = threading.Lock()
        self._tables: list[ListedTable] = []
        self._by_name: dict[str, list[ListedTable]] = {}
        self._databases: dict[int, str] = {}
        self._stamp: list[tuple[int, ...]] = []

    def now(self) -> tuple[list[ListedTable], set[int]]:
        """The tables, and the oids of the attached databases."""
        with self._lock:
            if not self._is_current():
                self._stamp = []
                self._cursor.begin()  # so that the stamp is of the state that was listed
                try:
                    self._list()
                finally:
                    self._cursor.rollback()
            return self._tables, set(self._databases)

    def named(self, folded_name: str) -> list[ListedTable]:
        self.now()
        return self._by_name.get(folded_name, [])

    def _is_current(self) -> bool:
        if not self._stamp or dict(fetch(self._cursor, _DATABASES)) != self._databases:
            return False
        try:
            return fetch(self._cursor, "EXECUTE stamp") == self._stamp
        except QueryFailed:  # a table that it names is gone
            return False

    def _list(self) -> None:
        self._databases = dict(fetch(self._cursor, _DATABASES))
        self._tables = list(map(ListedTable._make, fetch(self._cursor, _TABLES)))
        by_name = defaultdict(list)
        for table in self._tables:
            by_name[fold(table.name)].append(table)
        self._by_name = by_name
        witnesses = {table.database: identifier(*table.path) for table in self._tables}
        sources = [
            f"(DESCRIBE {witnesses[name]})"
            if name in witnesses
            else f"duckdb_tables() WHERE database_name = {literal(name)}"
            for name in self._databases.values()
        ]
        # The query's id is a constant, which is set when the statement is bound.
        counts = [f"SELECT current_query_id(), count(*) FROM {source}" for source in sources]
        fetch(self._cursor, f"PREPARE stamp AS {' UNION ALL '.join(counts)} ORDER BY ALL")
        self._stamp = fetch(self._cursor, "EXECUTE stamp")
