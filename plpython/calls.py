"""Runs operations for attrudf.call and attrudf.perform."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from attrudf import __version__
from attrudf.catalog import Catalog, Progress
from attrudf.engines.postgres.connection import OWN_SETTINGS, Cancelled, apply_settings
from attrudf.engines.postgres.source import PostgresSource
from attrudf.engines.postgres.spelling import Speller
from attrudf.engines.postgres.store import PostgresStore
from attrudf.errors import NotReady
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import Operation, Style

from .cancel import cancellable
from .connection import ServerConnection, connection_class
from .failures import describe_failure

_SECONDS_BETWEEN_NOTICES = 5
_STEPS_BETWEEN_NOTICES = 1000


def call(plpy: Any, version: str, name: str, arguments: str) -> list[Any]:
    """The operation's rows, each after a NULL; or one row of NULLs after its failure."""
    if version != __version__ or name not in OPERATIONS:
        return [_failed(_mismatch(version, name))]
    operation = OPERATIONS[name]
    connection = connection_class(plpy)(plpy, may_commit=operation.style == Style.PROCEDURE)
    speller = Speller(connection)
    try:
        if operation.style == Style.SCALAR:
            return [(None, *row) for row in operation.run(None, json.loads(arguments))]
        rows = _run(connection, operation, json.loads(arguments), _notices(plpy))
        return [(None, *row) for row in (rows if speller.is_needless else _spelt(rows, speller))]
    except (Exception, Cancelled) as error:
        return [_failed(error, speller)]


def perform(plpy: Any, version: str, name: str, arguments: str) -> str | None:
    """A procedure has no rows, so this is its failure, if any."""
    rows = call(plpy, version, name, arguments)
    return rows[0]["failure"] if rows else None


def _failed(error: BaseException, spell: Callable[[str], str] = str) -> dict[str, str | None]:
    return defaultdict(lambda: None, failure=describe_failure(error, spell))


def _mismatch(version: str, name: str) -> NotReady:
    return NotReady(
        f"cannot run {name} of attrudf {version}: this session has loaded {__version__}",
        "Reconnect and, as a superuser, run ALTER EXTENSION attrudf UPDATE.",
    )


def _run(
    connection: ServerConnection, operation: Operation, arguments: list[Any], progress: Progress
) -> list[tuple[Any, ...]]:
    former = dict(zip(OWN_SETTINGS, apply_settings(connection, OWN_SETTINGS), strict=True))
    try:
        source = PostgresSource(connection, former["search_path"])
        with cancellable(connection):
            return operation.run(Catalog(source, PostgresStore(connection), progress), arguments)
    finally:
        apply_settings(connection, former)


def _spelt(value: Any, spell: Callable[[str], str]) -> Any:
    if isinstance(value, list | tuple):
        return [_spelt(item, spell) for item in value]
    return spell(value) if isinstance(value, str) else value


def _notices(plpy: Any) -> Progress:
    last_notice = time.monotonic()

    def report(task: str, done: int, total: int) -> None:
        nonlocal last_notice
        is_due = time.monotonic() - last_notice > _SECONDS_BETWEEN_NOTICES
        if is_due or (done and done % _STEPS_BETWEEN_NOTICES == 0):
            plpy.notice(f"{task}: {done} of {total}")
            last_notice = time.monotonic()

    return report
