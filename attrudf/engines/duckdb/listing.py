"""The committed tables of an open DuckDB, listed again only when a definition has changed.

Listing thousands of tables takes longer than a search of them. DuckDB has no call that tells of a
change, but it binds a prepared statement anew after any change to a database that it names. So we
prepare one that names a table of each database, and gives the moment when it was bound: the stamp.
"""

import threading
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import duckdb

from attrudf.engines.duckdb.queries import fetch
from attrudf.errors import QueryFailed
from attrudf.names import fold, identifier, literal
from attrudf.tables import Table

_MANY_TABLES = 100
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


@dataclass(frozen=True)
class Listing:
    tables: list[ListedTable]
    databases: dict[int, str]  # by oid
    # Those that `Lookup` has described: by what decides their references, and then by id.
    described: dict[Hashable, dict[str, Table]] = field(default_factory=dict)

    @property
    def is_long(self) -> bool:
        return len(self.tables) > _MANY_TABLES

    @cached_property
    def by_name(self) -> dict[str, list[ListedTable]]:
        namesakes = defaultdict(list)
        for table in self.tables:
            namesakes[fold(table.name)].append(table)
        return dict(namesakes)


class Lister:
    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self._cursor = cursor  # which keeps the prepared statement
        self._lock = threading.Lock()
        self._listing = Listing([], {})
        self._stamp: list[tuple[int, ...]] = []

    def now(self) -> Listing:
        with self._lock:
            databases = dict(fetch(self._cursor, _DATABASES))
            if not (databases == self._listing.databases and self._has_stamp()):
                self._stamp = []
                self._cursor.begin()  # so that the stamp is of the state that is listed
                try:
                    tables = list(map(ListedTable._make, fetch(self._cursor, _TABLES)))
                    self._listing = Listing(tables, databases)
                    self._stamp = self._new_stamp() if self._listing.is_long else []
                finally:
                    self._cursor.rollback()
            return self._listing

    def _has_stamp(self) -> bool:
        with suppress(QueryFailed):  # a table that it names is gone
            return bool(self._stamp) and fetch(self._cursor, "EXECUTE stamp") == self._stamp
        return False

    def _new_stamp(self) -> list[tuple[int, ...]]:
        one_table = {table.database: identifier(*table.path) for table in self._listing.tables}
        sources = [  # a database without tables has none to name, so its tables are counted
            f"(DESCRIBE {one_table[name]})"
            if name in one_table
            else f"duckdb_tables() WHERE database_name = {literal(name)}"
            for name in self._listing.databases.values()
        ]
        # The query's id is a constant, which is set when the statement is bound.
        counts = [f"SELECT current_query_id(), count(*) FROM {source}" for source in sources]
        with suppress(QueryFailed):  # a database has just been detached
            fetch(self._cursor, f"PREPARE stamp AS {' UNION ALL '.join(counts)} ORDER BY ALL")
            return fetch(self._cursor, "EXECUTE stamp")
        return []
