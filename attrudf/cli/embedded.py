"""DuckDB in this process: on the user's file, or in memory."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from attrudf.cli.database import Database, Request
from attrudf.engines.duckdb.metadata import OWN_SCHEMA
from attrudf.engines.duckdb.queries import translated_errors
from attrudf.engines.duckdb.source import DuckDBSource
from attrudf.errors import InvalidArgument
from attrudf.names import reference
from attrudf.plugin.duckdb.session import Session


@contextmanager
def open_duckdb(request: Request) -> Iterator[Database]:
    path = Path(request.arguments[0])
    if request.catalog:
        raise InvalidArgument(f"{path} keeps its own catalog", "Leave out --catalog.")
    try:
        connection, is_read_only = duckdb.connect(path.absolute()), False
    except duckdb.Error:  # others are reading it, or it is not ours to change
        with translated_errors():
            connection, is_read_only = duckdb.connect(path.absolute(), read_only=True), True
    with as_database(connection, path.name) as database:
        database.table_arguments, database.paths = list(request.arguments[1:]), [path]
        database.is_read_only = is_read_only
        yield database


@contextmanager
def as_database(connection: duckdb.DuckDBPyConnection, title: str) -> Iterator[Database]:
    """Closes the connection at the end."""
    with TemporaryDirectory(prefix="attrudf-") as scratch, connection, translated_errors():
        # DuckDB would spill into the current folder, or beside the user's file.
        connection.execute("SET temp_directory = ?", [scratch])
        connection.execute("SET enable_progress_bar = false")
        ((name, schemas),) = connection.execute(
            "SELECT current_database(), list(schema_name ORDER BY schema_name)"
            " FROM duckdb_schemas() WHERE database_name = current_database() AND schema_name != ?",
            [OWN_SCHEMA],
        ).fetchall()
        with Session(connection, None).catalog(name) as catalog:
            assert isinstance(catalog.source, DuckDBSource)
            with _stopped_by_signals(connection.interrupt, catalog.source.interrupt):
                yield Database(catalog, title, list(map(reference, schemas)), [], connection)


@contextmanager
def _stopped_by_signals(*interrupts: Callable[[], None]) -> Iterator[None]:
    """Make Ctrl-C, and the signals that act like it, stop a running query at once.

    Left to itself, DuckDB lets its other threads finish, and then raises a RuntimeError.
    """
    was_stopped = False

    def stop(*_: object) -> None:
        nonlocal was_stopped
        was_stopped = True
        for interrupt in interrupts:
            interrupt()
        raise KeyboardInterrupt

    heeded = [
        s for s in signal.valid_signals() if signal.getsignal(s) is signal.default_int_handler
    ]
    for number in heeded:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in heeded:
            signal.signal(number, signal.default_int_handler)
        if was_stopped:
            raise KeyboardInterrupt
