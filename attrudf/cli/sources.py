"""From the command line's words to an open database."""

import os
import re
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from attrudf.cli.data_files import load_files
from attrudf.cli.database import Database, Request
from attrudf.cli.local_catalog import Owner, local_catalog
from attrudf.cli.progress import PROGRESS
from attrudf.engines.duckdb.metadata import OWN_SCHEMA
from attrudf.engines.duckdb.queries import translated_errors
from attrudf.engines.duckdb.source import DuckDBSource
from attrudf.engines.duckdb.store import DuckDBStore
from attrudf.errors import InvalidArgument
from attrudf.names import reference
from attrudf.plugin.duckdb.session import Session

_CONNECTION_STRING = re.compile(r"[\w+:]+://|\s*\w+\s*=")
_DUCKDB_MAGIC = slice(8, 12), b"DUCK"


@contextmanager
def open_database(request: Request) -> Iterator[Database]:
    first, *rest = request.arguments or [""]
    if any(map(_is_postgres, rest)) or any(map(_is_duckdb, rest)):
        raise InvalidArgument(
            "a database must be the first argument, and the only source",
            "To work across sources, see attrudf export and attrudf import.",
        )
    if _is_postgres(first):
        from attrudf.cli.postgres import open_postgres  # psycopg is slow to import

        opened = open_postgres(request)
    else:
        opened = _open_duckdb(request) if _is_duckdb(first) else _open_files(request)
    with ExitStack() as stack:
        stack.callback(PROGRESS.hide)
        database = stack.enter_context(opened)
        database.catalog.progress = PROGRESS.advance
        if request.file_options and not database.has_data_files:
            raise InvalidArgument("--file-option is for data files, and this is a database")
        yield database


def _is_postgres(argument: str) -> bool:
    return bool(_CONNECTION_STRING.match(argument)) and not os.path.exists(argument)


def _is_duckdb(argument: str) -> bool:
    if not (os.path.isfile(argument) and os.access(argument, os.R_OK)):
        return False
    place, magic = _DUCKDB_MAGIC
    with open(argument, "rb") as file:
        return file.read(place.stop)[place] == magic


@contextmanager
def _open_files(request: Request) -> Iterator[Database]:
    with _embedded(
        duckdb.connect(), ", ".join(Path(a).name for a in request.arguments)
    ) as database:
        paths = load_files(database, request)
        assert database.connection
        # The tables are new each time, so the catalog is rebuilt beside them, where SQL finds it.
        store = DuckDBStore(database.connection.cursor(), "memory")
        owner = Owner("data files", "files", lasting_names=paths)
        with local_catalog(database.catalog.source, store, owner, request.catalog):
            yield database


@contextmanager
def _open_duckdb(request: Request) -> Iterator[Database]:
    path = Path(request.arguments[0])
    if request.catalog:
        raise InvalidArgument(f"{path} keeps its own catalog", "Leave out --catalog.")
    try:
        connection, is_read_only = duckdb.connect(path.absolute()), False
    except duckdb.Error:  # others are reading it, or it is not ours to change
        with translated_errors():
            connection, is_read_only = duckdb.connect(path.absolute(), read_only=True), True
    with _embedded(connection, path.name) as database:
        database.table_arguments, database.paths = list(request.arguments[1:]), [path]
        database.is_read_only = is_read_only
        yield database


@contextmanager
def _embedded(connection: duckdb.DuckDBPyConnection, title: str) -> Iterator[Database]:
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
    """Left to itself, DuckDB lets its other threads finish, and then raises a RuntimeError."""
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
