"""psycopg as a connection, for servers that cannot run the extension."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, Self

import psycopg
from psycopg.types.array import ListDumper
from psycopg.types.string import StrDumper, TextLoader

from attrudf.engines.postgres.connection import (
    CANCELLED,
    OWN_SETTINGS,
    Blobs,
    Cancelled,
    Parameter,
    apply_settings,
)
from attrudf.errors import QueryFailed


class _TextsDumper(ListDumper):
    """psycopg would leave the type of a list to its items, and an empty one has none."""

    array_of = "text"

    def upgrade(self, obj: list[Any], format: Any) -> Self:
        self.oid = psycopg.postgres.types[self.array_of].array_oid
        return self

    def get_key(self, obj: list[Any], format: Any) -> tuple[type, ...]:
        return self.cls, type(self)


class _BlobsDumper(_TextsDumper):
    array_of = "bytea"


class ClientConnection:
    """Settings last for a transaction and nothing is prepared, so it works through a pooler."""

    def __init__(self, connection: psycopg.Connection[Any], *, read_only: bool) -> None:
        self._connection = connection
        self._cursor_numbers = count()
        connection.read_only = read_only or None  # a role that is read-only by default stays so
        connection.prepare_threshold = None
        connection.cursor_factory = psycopg.RawCursor
        # Values travel as the types that plpy gives them.
        for python_type, dumper in ((str, StrDumper), (list, _TextsDumper), (Blobs, _BlobsDumper)):
            connection.adapters.register_dumper(python_type, dumper)
        for json_type in ("json", "jsonb"):
            connection.adapters.register_loader(json_type, TextLoader)
        self.callers_search_path = self._begin()

    def _begin(self) -> str:
        # Between queries the transaction holds no snapshot and no lock on a user's table.
        settings = {**OWN_SETTINGS, "idle_in_transaction_session_timeout": "0"}
        return dict(zip(settings, apply_settings(self, settings), strict=True))["search_path"]

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            message = error.diag.message_primary or str(error)
            # With the server gone, every later query would fail too.
            if error.sqlstate == CANCELLED or self._connection.closed:
                raise Cancelled(message) from None
            raise QueryFailed(message, error.diag.message_hint, error.sqlstate) from None

    def query(self, sql: str, *parameters: Parameter) -> list[tuple[Any, ...]]:
        return self._execute(sql, parameters, binary=False)

    def _execute(self, sql: str, parameters: tuple[Parameter, ...], *, binary: bool) -> list[Any]:
        with self._translated_errors():
            try:
                with self._connection.pipeline():  # one round trip for the three
                    self._connection.execute("SAVEPOINT attrudf")
                    cursor = self._connection.execute(sql, parameters, binary=binary)
                    self._connection.execute("RELEASE attrudf")
            except BaseException:  # Ctrl-C too
                if self._connection.info.transaction_status.name == "INERROR":
                    self._connection.execute("ROLLBACK TO attrudf; RELEASE attrudf")
                raise
            return cursor.fetchall() if cursor.description else []

    def stream(self, sql: str, batch_rows: int) -> Iterator[list[bytes]]:
        name = f"attrudf_{next(self._cursor_numbers)}"
        self.query(f"DECLARE {name} NO SCROLL CURSOR FOR {sql}")
        while rows := self._execute(f"FETCH {batch_rows} FROM {name}", (), binary=True):
            yield [value for (value,) in rows]
        self.query(f"CLOSE {name}")

    @contextmanager
    def undone(self) -> Iterator[None]:
        with self._translated_errors(), self._connection.transaction(force_rollback=True):
            yield

    def commit(self) -> None:
        with self._translated_errors():
            self._connection.commit()
        self._begin()
