"""Running SQL on a cursor of our own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from attrudf.errors import QueryFailed


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise
    except duckdb.Error as error:
        # What follows the blank line quotes our own SQL, which tells the user nothing.
        raise QueryFailed(str(error).split("\n\n")[0]) from None


def fetch(cursor: duckdb.DuckDBPyConnection, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    with translated_errors():
        return cursor.execute(sql, parameters).fetchall()
