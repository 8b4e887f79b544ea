"""The Python side of one registered connection."""

import json
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from functools import wraps
from typing import Any

import duckdb

from attrudf.catalog import Catalog, Progress
from attrudf.engines.duckdb.handover import Inbox, Request
from attrudf.engines.duckdb.metadata import TEMPORARY, Scope, metadata_sql
from attrudf.engines.duckdb.session_store import Memory, SessionStore
from attrudf.engines.duckdb.source import DuckDBSource
from attrudf.errors import Error
from attrudf.names import literal, parse_column_reference, parse_reference
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import Needs
from attrudf.plugin.duckdb.aggregates import merge_encoded, summarise
from attrudf.plugin.duckdb.macros import plan_parameters

_TEXT = "VARCHAR"


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, progress: Progress | None) -> None:
        # UDFs belong to the database and die with their connection, so each has names of its own.
        self.prefix = f"attrudf_{secrets.token_hex(4)}"
        self._cursor = connection.cursor()
        self._progress = progress
        self._inbox = Inbox(f"{self.prefix}_feed")
        self._memories: dict[str, Memory] = defaultdict(Memory)

        def create(name: str, function: Callable[..., Any], *types: Any, **options: Any) -> None:
            special: Any = "special"  # NULLs reach the function, and it may return them
            connection.create_function(
                f"{self.prefix}_{name}", function, *types, null_handling=special, **options
            )

        def outcome(result: str) -> Any:
            return duckdb.struct_type({"failure": _TEXT, "result": result})

        create("plan", self._plan, [_TEXT] * 3, _TEXT)
        create("feed", self._inbox.feed, None, "BOOLEAN", type="arrow", side_effects=True)
        create("call", _guarded(self._call), [_TEXT] * 3, outcome(_TEXT), side_effects=True)
        create("scalar", _guarded(_scalar), [_TEXT] * 2, outcome(_TEXT))
        create("summarise", summarise, None, "BLOB", type="arrow")
        create("merge", _guarded(merge_encoded), ["BLOB[]"], outcome("BLOB"))

    def catalog(self, database: str) -> AbstractContextManager[Catalog]:
        """Outside any statement, so it sees the committed, permanent tables."""
        return self._catalog(Scope(database, "main", ""), [[], [], [], []], [])

    @contextmanager
    def _catalog(self, scope: Scope, metadata: list[Any], handed: list[Any]) -> Iterator[Catalog]:
        with self._cursor.cursor() as cursor:
            source = DuckDBSource(cursor, scope, self._inbox, metadata, handed)
            catalog = Catalog(
                source, SessionStore(cursor, scope.database, self._memories[scope.database])
            )
            catalog.progress = self._progress or catalog.progress
            yield catalog

    def _plan(self, name: str, arguments: str, database: str) -> str:
        """The query whose one value tells `_call` what the caller's own statement sees."""
        fields = plan_parameters(OPERATIONS[name])
        given = dict(zip(fields, json.loads(arguments), strict=True))
        exact = any(value for field, value in given.items() if field.name == "exact")
        requests = []
        with self.catalog(database) as catalog:
            for field, value in given.items():
                for text in value if isinstance(value, list) else [value]:
                    with suppress(Error):  # the call meets the same fault, and reports it
                        if field.needs and text is not None:
                            requests += _requests(catalog, field.needs, text, exact=exact)
        names = "".join(f", lower({literal(request.name[-1])})" for request in requests)
        views = ", ".join(map(literal, OPERATIONS))
        is_temporary = f"database_name = '{TEMPORARY}' AND table_name NOT IN ({views})"
        metadata = metadata_sql(f"{is_temporary} OR lower(table_name) IN (''{names})")
        scope = "json_array(current_database(), current_schema(), current_setting('search_path'))"
        handed = f"json_array({', '.join(map(self._inbox.handover_sql, dict.fromkeys(requests)))})"
        handover = f"json_array(current_query_id(), {scope}, {metadata}, {handed})"
        return f"SELECT {handover}::VARCHAR AS attrudf_handover"

    def _call(self, name: str, arguments: str, handover: str) -> str:
        statement, scope, metadata, handed = json.loads(handover)
        operation = OPERATIONS[name]
        try:
            with self._catalog(Scope(*scope), metadata, handed) as catalog:
                rows = operation.run(catalog, json.loads(arguments))
        finally:
            self._inbox.discard_others(statement)
        names = [column.name for column in operation.columns]
        return json.dumps([dict(zip(names, row, strict=True)) for row in rows], default=_to_json)


def _requests(catalog: Catalog, needs: Needs, text: str, *, exact: bool) -> list[Request]:
    """What must be handed over for one name: nothing for a schema or an imported table."""
    if needs in (Needs.COLUMN_NAME, Needs.COLUMN_ROWS):
        table, column = parse_column_reference(text)
        request = Request(table, reads_rows=needs == Needs.COLUMN_ROWS, only_column=column)
    elif needs == Needs.SEARCH and catalog.schema_tables(text) is not None:
        return []
    else:
        is_stored = needs == Needs.ROWS_TO_STORE
        request = Request(
            parse_reference(text), needs != Needs.NAME, needs_fingerprint=is_stored, exact=exact
        )
    return [] if catalog.imports.find(request.name) else [request]


def _scalar(name: str, arguments: str) -> str | None:
    ((value,),) = OPERATIONS[name].run(None, json.loads(arguments))
    return None if value is None else str(value)


def _guarded(function: Callable[..., Any]) -> Callable[..., dict[str, Any]]:
    """Return failures for attrudf_checked to raise."""

    @wraps(function)  # DuckDB counts the parameters
    def guarded(*arguments: Any) -> dict[str, Any]:
        try:
            return {"failure": None, "result": function(*arguments)}
        except Error as error:
            return {"failure": str(error), "result": None}

    return guarded


def _to_json(value: bytes | datetime) -> str:
    return value.hex() if isinstance(value, bytes) else value.isoformat()
