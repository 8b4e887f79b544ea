"""attrudf in DuckDB: Python UDFs, and temporary macros that hand over to them."""

from pathlib import Path
from typing import Any

import duckdb

from attrudf.catalog import Progress
from attrudf.plugin.duckdb.macros import macro_script
from attrudf.plugin.duckdb.session import Session


def connect(database: str | Path = ":memory:", **duckdb_options: Any) -> duckdb.DuckDBPyConnection:
    """A plain DuckDB connection on which all of attrudf's SQL works."""
    return register(duckdb.connect(database, **duckdb_options))


def register(
    connection: duckdb.DuckDBPyConnection, *, progress: Progress | None = None
) -> duckdb.DuckDBPyConnection:
    """Make attrudf's SQL work on a connection or cursor, and return it. No file is changed.

    `progress` is called with a task, the steps done and all steps, as long calls advance.
    """
    registered = "FROM duckdb_views() WHERE temporary AND view_name = 'column_signatures'"
    if not connection.execute(registered).fetchall():
        session = Session(connection, progress)
        connection.execute(macro_script(session.prefix))
    return connection
