"""DuckDB in this process: on the user's file, or in memory."""

import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from attrudf.catalog.local import LocalStore, Owner
from attrudf.cli.database import Database, SourceArguments
from attrudf.engines.duckdb.queries import translated_errors
from attrudf.engines.duckdb.source import DuckDBSource
from attrudf.engines.duckdb.store import DuckDBStore
from attrudf.errors import InvalidArgument, PermissionDenied
from attrudf.names import reference, visible
from attrudf.plugin.duckdb.session import Session


@contextmanager
def open_duckdb(given: SourceArguments) -> Iterator[Database]:
    path = Path(given.words[0])
    if given.catalog:
        raise InvalidArgument(f"{path} keeps its own catalog", "Leave out --catalog.")
    connection, is_writable = None, False
    if given.writes or _has_signatures(path):
        with suppress(duckdb.Error):  # others are reading it, or it is not ours to change
            connection, is_writable = duckdb.connect(path.absolute()), True
    with as_database(connection or _connect_read_only(path), path.name) as database:
        database.table_arguments, database.paths = list(given.words[1:]), [path]
        if is_writable:
            database.catalog.store.forget_dropped(database.catalog.source)
        else:
            database.refusal = PermissionDenied(
                f"nothing can be recorded in {path.name}: it opens only for reading",
                "Close any other program that has it open, and check its permissions.",
            )
        yield database


def _connect_read_only(path: Path) -> duckdb.DuckDBPyConnection:
    with translated_errors():
        return duckdb.connect(path.absolute(), read_only=True)


def _has_signatures(path: Path) -> bool:
    with _connect_read_only(path) as connection:
        ((name,),) = connection.execute("SELECT current_database()").fetchall()
        return bool(DuckDBStore(connection, name).profiles())


@contextmanager
def as_database(connection: duckdb.DuckDBPyConnection, title: str) -> Iterator[Database]:
    """Closes the connection at the end."""
    with TemporaryDirectory(prefix="attrudf-") as scratch, connection, translated_errors():
        # DuckDB would spill into the current folder, or beside the user's file.
        connection.execute("SET temp_directory = ?", [scratch])
        connection.execute("SET enable_progress_bar = false")
        ((name,),) = connection.execute("SELECT current_database()").fetchall()
        with Session(connection, None).catalog(name) as catalog:
            assert isinstance(catalog.source, DuckDBSource)
            with _stopped_by_signals(connection.interrupt, catalog.source.interrupt):
                yield Database(catalog, title, catalog.source.schema_references(), [], connection)


@contextmanager
def with_local_catalog(
    database: Database, owner: Owner, tables: Mapping[str, str], chosen_path: str | None
) -> Iterator[None]:
    """For tables that were loaded into memory. `tables` has their references, by their paths.

    The tables are new each time, so the catalog is rebuilt beside them, where SQL finds it.
    """
    assert database.connection
    source = database.catalog.source
    ids = {reference(table.name): table.id for table in source.schema_tables(("main",))}
    owner = replace(owner, file_tables={visible(path): ids[own] for path, own in tables.items()})
    store = LocalStore(database.connection.cursor(), source, owner, chosen_path)
    database.save, database.is_copy = store.save, True
    try:
        yield
    finally:
        store.save()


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
