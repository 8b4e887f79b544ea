"""The Python side of one registered connection: the UDFs that its macros call."""

import json
import secrets
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import wraps
from itertools import count
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from attrudf.catalog import Catalog, Progress
from attrudf.engines.arrow import to_texts
from attrudf.engines.duckdb import check_version
from attrudf.engines.duckdb.queries import joined_sql, labelled_sql
from attrudf.engines.duckdb.rows import Readers
from attrudf.engines.duckdb.scope import Scope
from attrudf.engines.duckdb.session_store import Memory, SessionStore
from attrudf.engines.duckdb.snapshot import Snapshot, read_snapshot, snapshot_sql
from attrudf.engines.duckdb.source import DuckDBSource
from attrudf.errors import as_error
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import Operation, ViewPart
from attrudf.plugin.duckdb import planning
from attrudf.plugin.duckdb.background import CTRL_C, BackgroundCall
from attrudf.plugin.duckdb.macros import result_columns, row_type
from attrudf.signature import Kind, Signature, compute_signatures, decode, encode, merge

_TEXT, _SCOPE = "VARCHAR", "VARCHAR[]"

Outcome = dict[str, Any]


def _outcome(result: Any = None, failure: Any = None, running: Any = None) -> Outcome:
    """What a UDF gives attrudf_checked. `running` is the number of a call to wait for again."""
    return {"result": result, "failure": failure, "running": running}


def _guarded(function: Callable[..., Outcome]) -> Callable[..., Outcome]:
    @wraps(function)  # DuckDB counts the parameters
    def guarded(*arguments: Any) -> Outcome:
        try:
            return function(*arguments)
        except Exception as failure:
            return _outcome(failure=str(as_error(failure)))

    return guarded


def _guarded_arrow(function: Callable[..., pa.Array]) -> Callable[..., pa.Array]:
    @wraps(function)
    def guarded(*columns: pa.ChunkedArray) -> pa.Array:
        nulls = pa.nulls(len(columns[0]))
        try:
            fields = _outcome(function(*columns), nulls, nulls)
        except Exception as failure:
            fields = _outcome(nulls, pa.repeat(str(as_error(failure)), len(nulls)), nulls)
        return pa.StructArray.from_arrays(list(fields.values()), list(fields))

    return guarded


class _Scan(NamedTuple):
    """What the first step of reading a narrowed view leaves for the second."""

    statement: int
    scope: Scope
    snapshot: Snapshot
    parts: list[ViewPart]


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, progress: Progress | None) -> None:
        check_version()
        # All connections to a database share its UDFs, yet a UDF dies with the connection that made
        # it. So each connection gives its UDFs names of their own.
        self.prefix = f"attrudf_{secrets.token_hex(4)}"
        self._connection = weakref.ref(connection)  # weak, since it holds this session
        self._cursor = connection.cursor()
        self._progress = progress or (lambda task, done, total: None)
        self._readers = Readers(f"{self.prefix}_feed")
        self._memories: dict[str, Memory] = defaultdict(Memory)  # by database
        self._calls: dict[int, BackgroundCall] = {}
        self._scans: dict[int, _Scan] = {}
        self._numbers = count()  # of the calls
        self._caller: threading.Thread | None = None  # which planned the last statement
        self.is_registered = False  # until then a plan is only asked for to check a new macro
        self._functions: list[Callable[..., Any]] = []  # kept alive for calls that still run

        def create(name: str, function: Callable[..., Any], *types: Any, **options: Any) -> None:
            special: Any = "special"  # NULLs reach the function, and it may return them
            self._functions.append(function)
            connection.create_function(
                f"{self.prefix}_{name}", function, *types, null_handling=special, **options
            )

        def outcome(result: str) -> Any:
            return connection.sqltype(f"STRUCT(result {result}, failure VARCHAR, running BIGINT)")

        text, blob = outcome(_TEXT), outcome("BLOB")
        create("plan", self._plan, [_TEXT, _TEXT, _SCOPE, "BOOLEAN"], _TEXT)
        create("plan_view", self._plan_view, [_TEXT, _SCOPE], _TEXT)
        create("feed", self._feed, None, "BOOLEAN", type="arrow", side_effects=True)
        starting = [_TEXT, _TEXT, _SCOPE, _TEXT, "UBIGINT"]
        create("start", _guarded(self._start), starting, text, side_effects=True)
        create("wait", _guarded(self._wait_in_loop), ["BIGINT", "INTEGER"], text, side_effects=True)
        create("scalar", _guarded(_scalar), [_TEXT, _TEXT], text)
        create("summarise", _guarded_arrow(_summarise), None, blob, type="arrow")
        create("merge", _guarded(_merge), ["BLOB[]"], blob)
        for name, view in OPERATIONS.items():
            if view.narrowing:
                read, rows = _guarded_arrow(self._part_reader(view)), outcome(f"{row_type(view)}[]")
                create(name, read, ["BIGINT", "BIGINT"], rows, type="arrow")

    @contextmanager
    def catalog(self, database: str) -> Iterator[Catalog]:
        """Outside any statement, so it sees the committed, permanent tables."""
        with self._cursor.cursor() as cursor:
            yield self._catalog(cursor, Scope.read(cursor, database), Snapshot())

    def _catalog(
        self,
        cursor: duckdb.DuckDBPyConnection,
        scope: Scope,
        snapshot: Snapshot,
        check: Callable[[], None] = lambda: None,
    ) -> Catalog:
        def progress(task: str, done: int, total: int) -> None:
            check()
            self._progress(task, done, total)

        store = SessionStore(cursor, scope.database, self._memories[scope.database], check)
        return Catalog(DuckDBSource(cursor, scope, self._readers, snapshot), store, progress)

    def _plan(self, name: str, arguments: str, where: list[str], sees_catalog: bool) -> str:
        if not self.is_registered:
            return joined_sql([labelled_sql("", "NULL")])
        self._caller = threading.current_thread()
        try:
            with self._cursor.cursor() as cursor:
                operation, scope = OPERATIONS[name], Scope.read(cursor, *where)
                catalog = self._catalog(cursor, scope, Snapshot())
                tables = planning.named_tables(operation, json.loads(arguments), catalog, scope)
                tables = planning.with_estimates(tables, catalog, cursor)
                sequence = operation.records and planning.write_check(
                    tables, catalog, cursor, scope.database, sees_catalog=sees_catalog
                )
                return snapshot_sql(tables, self._readers, sequence or None)
        except Exception as failure:
            return planning.failing_sql(as_error(failure))

    def _plan_view(self, name: str, where: list[str]) -> str:
        if not self.is_registered:
            return f"FROM attrudf_{name}()"
        with self._cursor.cursor() as cursor:
            return planning.view_sql(name, cursor, Scope.read(cursor, *where))

    @property
    def _is_on_main_thread(self) -> bool:
        return self._caller is threading.main_thread()

    @contextmanager
    def _interrupting_on_ctrl_c(self, statement: int) -> Iterator[None]:
        """Python raises KeyboardInterrupt only if the UDF happens to run on the main thread."""
        try:
            if self._is_on_main_thread and CTRL_C.has_heard(statement):
                self._interrupt()
            yield
        except KeyboardInterrupt:
            self._interrupt()

    def _interrupt(self) -> None:
        CTRL_C.stop()
        if connection := self._connection():
            connection.interrupt()

    def _feed(self, tokens: pa.ChunkedArray, rows: pa.ChunkedArray) -> pa.Array:
        token = tokens[0].as_py()
        if (statement := Readers.statement_of(token)) is None:
            self._readers.feed(token, rows)
        else:
            with self._interrupting_on_ctrl_c(statement):
                self._readers.feed(token, rows)
        return pa.nulls(len(rows), pa.bool_())

    def _start(
        self, name: str, arguments: str, where: list[str], seen: str, statement: int
    ) -> Outcome:
        if self._is_on_main_thread and CTRL_C.has_heard(statement):
            self._interrupt()
        for number, earlier in list(self._calls.items()):
            if earlier.statement != statement:
                self._calls.pop(number, earlier).stop()
        for number, scan in list(self._scans.items()):
            if scan.statement != statement:
                self._scans.pop(number, None)
        self._readers.discard_other_statements(statement)
        with self._cursor.cursor() as cursor:
            scope = Scope.read(cursor, *where)
        operation, snapshot = OPERATIONS[name], read_snapshot(seen, scope, self._readers)

        number = next(self._numbers)

        def work(cursor: duckdb.DuckDBPyConnection, check: Callable[[], None]) -> str:
            catalog = self._catalog(cursor, scope, snapshot, check)
            if operation.narrowing:
                parts = operation.narrowing.list_parts(catalog)
                self._scans[number] = _Scan(statement, scope, snapshot, parts)
                rows = [(number, i, *part.names) for i, part in enumerate(parts)]
            else:
                rows = operation.run(catalog, json.loads(arguments))
            names = [column.name for column in result_columns(operation)]
            objects = [dict(zip(names, row, strict=True)) for row in rows]
            return json.dumps(objects, default=datetime.isoformat)

        call = self._calls[number] = BackgroundCall(work, self._cursor, statement)
        return self._wait(number, call)

    def _part_reader(self, operation: Operation) -> Callable[..., pa.Array]:
        def read_parts(calls: pa.ChunkedArray, numbers: pa.ChunkedArray) -> pa.Array:
            scan = self._scans[calls[0].as_py()]
            parts = [scan.parts[number] for number in numbers.to_pylist()]
            with self._cursor.cursor() as cursor:
                rows = operation.read_parts(self._catalog(cursor, scan.scope, scan.snapshot), parts)
                empty = cursor.sql(f"SELECT NULL::{row_type(operation)}[] LIMIT 0").to_arrow_table()
            return pa.array(rows, empty.schema.types[0])

        return read_parts

    def _wait_in_loop(self, number: int, loop: int) -> Outcome:
        """An empty outcome ends the loop: the other one has the rows, or waits for them."""
        call, is_callers = self._calls.get(number), threading.current_thread() is self._caller
        if call and call.is_left_to(loop, is_callers=is_callers):
            return self._wait(number, call)
        return _outcome()

    def _wait(self, number: int, call: BackgroundCall) -> Outcome:
        outcome = _outcome(running=number)
        with self._interrupting_on_ctrl_c(call.statement):
            match call.wait():
                case str(rows):
                    outcome = _outcome(rows)
                case Exception() as failure:
                    outcome = _outcome(failure=str(as_error(failure)))
        if outcome["running"] is None:
            self._calls.pop(number, None)
            if self._is_on_main_thread:
                CTRL_C.stop()
        return outcome


def _summarise(groups: pa.ChunkedArray) -> pa.Array:
    """column_signature, which gets a list of values for each group."""
    lists = groups.combine_chunks()
    (texts,) = to_texts([pa.chunked_array([lists.values])])
    bounds = lists.offsets.to_pylist()
    signatures = compute_signatures([texts[own] for own in map(slice, bounds, bounds[1:])])
    # With no row to look at, PostgreSQL's aggregate cannot know the type either.
    encoded = [encode(s if s.rows else Signature.empty(Kind.TEXT)) for s in signatures]
    return pa.array(encoded, pa.binary())


def _merge(signatures: list[bytes | None] | None) -> Outcome:
    decoded = [decode(signature) for signature in signatures or () if signature is not None]
    return _outcome(encode(merge(decoded)) if decoded else None)


def _scalar(name: str, arguments: str) -> Outcome:
    ((value,),) = OPERATIONS[name].run(None, json.loads(arguments))
    return _outcome(None if value is None else str(value))
