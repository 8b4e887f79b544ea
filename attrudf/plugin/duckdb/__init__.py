"""attrudf in DuckDB: temporary macros and views, and the Python UDFs behind them."""

from pathlib import Path
from typing import Any

import duckdb

from attrudf.catalog import Progress
from attrudf.engines.duckdb import check_version
from attrudf.engines.duckdb.queries import fetch
from attrudf.plugin.duckdb.macros import macro_script
from attrudf.plugin.duckdb.planning import prepare_write_check
from attrudf.plugin.duckdb.session import Session

_MACROS = "SELECT lower(function_name) FROM duckdb_functions() WHERE NOT internal"
_TABLES = """
    SELECT lower(table_name) FROM duckdb_tables()
    UNION SELECT lower(view_name) FROM duckdb_views() WHERE NOT internal
"""


def connect(database: str | Path = ":memory:", **duckdb_options: Any) -> duckdb.DuckDBPyConnection:
    """A plain DuckDB connection on which all of attrudf's SQL works."""
    check_version()
    return register(duckdb.connect(database, **duckdb_options))


def register(
    connection: duckdb.DuckDBPyConnection, *, progress: Progress | None = None
) -> duckdb.DuckDBPyConnection:
    """Make attrudf's SQL work on a connection or cursor, and return it. No file is changed.

    `progress` is called with a task, the steps done and all steps, as long calls advance.
    """
    check_version()
    macros, tables = ({name for (name,) in fetch(connection, sql)} for sql in (_MACROS, _TABLES))
    if "attrudf_checked" not in macros:
        ((database,),) = fetch(connection, "SELECT current_database()")
        with connection.cursor() as cursor:
            prepare_write_check(cursor, database)
        session = Session(connection, progress)
        connection.execute(macro_script(session.prefix, macros, tables))
        session.is_registered = True
    return connection
