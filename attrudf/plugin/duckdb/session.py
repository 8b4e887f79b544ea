"""The Python side of one registered connection."""

import json
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial, wraps
from typing import Any

import duckdb
import pyarrow as pa

from attrudf.catalog import Catalog, Progress
from attrudf.engines.duckdb.facts import read_facts
from attrudf.engines.duckdb.handover import EXACT, Inbox
from attrudf.engines.duckdb.listing import Lister, Listing
from attrudf.engines.duckdb.lookup import Lookup
from attrudf.engines.duckdb.metadata import Scope
from attrudf.engines.duckdb.queries import fetch
from attrudf.engines.duckdb.roster import Instance
from attrudf.engines.duckdb.session_store import Memory, SessionStore
from attrudf.engines.duckdb.source import DuckDBSource
from attrudf.errors import as_error
from attrudf.names import literal
from attrudf.operations import OPERATIONS
from attrudf.plugin.duckdb.aggregates import merge_encoded, summarise
from attrudf.plugin.duckdb.jobs import STOPPED, Job, Jobs, Outcome
from attrudf.plugin.duckdb.planning import handover_sql, requests_of, with_estimate
from attrudf.plugin.duckdb.threads import one_blas_thread

_TEXT = "VARCHAR"


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, progress: Progress | None) -> None:
        # UDFs belong to the database and die with their connection, so each has names of its own.
        self.prefix = f"attrudf_{secrets.token_hex(4)}"
        self._cursor = connection.cursor()
        self._progress = progress
        self._inbox = Inbox(f"{self.prefix}_feed")
        self._jobs = Jobs(connection)
        self._memories: dict[str, Memory] = defaultdict(Memory)
        self._functions: list[Callable[..., Any]] = []  # a call may outlast its connection
        self._instance = Instance.of(self._cursor)
        ((database,),) = fetch(connection, "SELECT current_database()")
        self._lister = Lister(self._cursor.cursor())
        self._follow_changes(self._cursor, database)

        def create(name: str, function: Callable[..., Any], *types: Any, **options: Any) -> None:
            special: Any = "special"  # NULLs reach the function, and it may return them
            self._functions.append(function)
            connection.create_function(
                f"{self.prefix}_{name}", function, *types, null_handling=special, **options
            )

        def outcome(result: str) -> Any:
            return connection.struct_type({"failure": _TEXT, "result": result, "job": "BIGINT"})

        guarded = self._guarded
        create("plan", self._plan, [_TEXT] * 3, _TEXT)
        create("feed", self._feed, None, "BOOLEAN", type="arrow", side_effects=True)
        create("call", guarded(self._start), [_TEXT] * 3, outcome(_TEXT), side_effects=True)
        poll = guarded(self._jobs.poll)
        create("poll", poll, ["BIGINT", "BOOLEAN"], outcome(_TEXT), side_effects=True)
        create("scalar", guarded(_scalar), [_TEXT] * 2, outcome(_TEXT))
        create("summarise", _summarise, None, outcome("BLOB"), type="arrow")
        create("merge", guarded(merge_encoded), ["BLOB[]"], outcome("BLOB"))

    def _guarded(self, function: Callable[..., Any]) -> Callable[..., Outcome]:
        """Return failures for attrudf_checked to raise."""

        @wraps(function)  # DuckDB counts the parameters
        def guarded(*arguments: Any) -> Outcome:
            try:
                result = function(*arguments)
            except KeyboardInterrupt:
                self._jobs.interrupt()
                return {"failure": STOPPED, "result": None, "job": None}
            except Exception as failure:
                return {"failure": str(as_error(failure)), "result": None, "job": None}
            is_outcome = isinstance(result, dict)
            return result if is_outcome else {"failure": None, "result": result, "job": None}

        return guarded

    def _feed(self, tokens: pa.ChunkedArray, rows: pa.ChunkedArray) -> pa.Array:
        token = tokens[0].as_py()
        if EXACT in token:
            self._jobs.watch()
        self._inbox.feed(token, rows)
        return pa.nulls(len(rows), pa.bool_())

    def _store(self, cursor: duckdb.DuckDBPyConnection, database: str) -> SessionStore:
        return SessionStore(cursor, database, self._memories[database])

    def _follow_changes(self, cursor: duckdb.DuckDBPyConnection, database: str) -> Listing:
        follow = self._store(cursor, database).follow
        return self._instance.update(cursor, self._lister, database, follow)

    @contextmanager
    def catalog(self, database: str) -> Iterator[Catalog]:
        """Outside any statement, so it sees the committed, permanent tables."""
        with self._cursor.cursor() as cursor:
            lookup = Lookup(cursor, Scope(database), None, read_facts(), [])
            source = DuckDBSource(cursor, lookup, self._inbox)
            catalog = Catalog(source, self._store(cursor, database))
            catalog.progress = self._progress or catalog.progress
            yield catalog

    def _plan(self, name: str, arguments: str, database: str) -> str:
        self._jobs.caller = threading.get_ident()
        try:
            with self.catalog(database) as catalog:
                requests = requests_of(OPERATIONS[name], json.loads(arguments), catalog, database)
            listing = self._lister.now() if requests else Listing([], {})
            with self._cursor.cursor() as cursor:
                requests = [with_estimate(request, cursor, listing) for request in requests]
            return handover_sql(requests, self._inbox, listing)
        except Exception as failure:
            return f"SELECT error({literal(str(as_error(failure)))})::VARCHAR AS attrudf_handover"

    def _start(self, name: str, arguments: str, handover: str) -> Outcome:
        facts = read_facts(handover)
        ((statement, *scope),) = facts["statement"]
        self._inbox.discard_others(statement)
        # By way of a cursor that goes at once: a connection will not close while one of its own
        # is busy, as that of a stopped call may be for a moment.
        cursor = self._cursor.cursor().cursor()
        handed = self._inbox.handed_tables(facts)
        listing = self._follow_changes(cursor, scope[0])
        lookup = Lookup(cursor, Scope(*scope), listing, facts, handed)
        return self._jobs.start(cursor, statement, partial(self._call, name, arguments, lookup))

    def _call(self, name: str, arguments: str, lookup: Lookup, job: Job) -> str:
        def progress(task: str, done: int, total: int) -> None:
            job.check()
            if self._progress:
                self._progress(task, done, total)

        source, database = DuckDBSource(job.cursor, lookup, self._inbox), lookup.scope.database
        store, memory = self._store(job.cursor, database), self._memories[database]
        store.before_writing = job.check
        with self._instance.lock:
            if not memory.has_looked_for_swaps:
                store.follow_swaps(source)
                memory.has_looked_for_swaps = True
        memory.temporary_tables.update(lookup.temporary_tables(), [0], store.follow)
        operation = OPERATIONS[name]
        with one_blas_thread():
            rows = operation.run(Catalog(source, store, progress), json.loads(arguments))
        if store.has_saved:
            self._instance.claim(database, lookup.oids.values())
        names = [column.name for column in operation.columns]
        return json.dumps([dict(zip(names, row, strict=True)) for row in rows], default=_to_json)


def _summarise(groups: pa.ChunkedArray) -> pa.Array:
    failures, results = pa.nulls(len(groups), pa.string()), pa.nulls(len(groups), pa.binary())
    try:
        results = summarise(groups)
    except Exception as failure:
        failures = pa.repeat(str(as_error(failure)), len(groups))
    jobs = pa.nulls(len(groups), pa.int64())
    return pa.StructArray.from_arrays([failures, results, jobs], ["failure", "result", "job"])


def _scalar(name: str, arguments: str) -> str | None:
    ((value,),) = OPERATIONS[name].run(None, json.loads(arguments))
    return None if value is None else str(value)


def _to_json(value: bytes | datetime) -> str:
    return value.hex() if isinstance(value, bytes) else value.isoformat()
