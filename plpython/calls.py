"""Runs operations for attrudf.call and attrudf.perform."""

import json
import time
from typing import Any

from attrudf.catalog import Catalog, Progress
from attrudf.engines.postgres.connection import OWN_SETTINGS, Cancelled, apply_settings
from attrudf.engines.postgres.source import PostgresSource
from attrudf.engines.postgres.store import PostgresStore
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import Operation, Style

from .connection import ServerConnection
from .failures import describe_failure

_SECONDS_BETWEEN_NOTICES = 5


def call(plpy: Any, name: str, arguments: str) -> list[tuple[Any, ...]]:
    """The operation's rows, each after a NULL; or one row of NULLs after its failure."""
    operation = OPERATIONS[name]
    try:
        return [(None, *row) for row in _run(plpy, operation, json.loads(arguments))]
    except (Exception, Cancelled) as error:
        return [(describe_failure(error), *[None] * len(operation.columns))]


def perform(plpy: Any, name: str, arguments: str) -> str | None:
    """A procedure has no rows, so this is its failure, if any."""
    rows = call(plpy, name, arguments)
    return rows[0][0] if rows else None


def _run(plpy: Any, operation: Operation, arguments: list[Any]) -> list[tuple[Any, ...]]:
    if operation.style == Style.SCALAR:
        return operation.run(None, arguments)
    connection = ServerConnection(plpy, may_commit=operation.style == Style.PROCEDURE)
    former = dict(zip(OWN_SETTINGS, apply_settings(connection, OWN_SETTINGS), strict=True))
    try:
        source = PostgresSource(connection, former["search_path"])
        return operation.run(Catalog(source, PostgresStore(connection), _notices(plpy)), arguments)
    finally:
        apply_settings(connection, former)


def _notices(plpy: Any) -> Progress:
    last_notice = time.monotonic()

    def report(task: str, done: int, total: int) -> None:
        nonlocal last_notice
        if time.monotonic() - last_notice > _SECONDS_BETWEEN_NOTICES:
            plpy.notice(f"{task}: {done} of {total}")
            last_notice = time.monotonic()

    return report
