"""How rows get from a query to Python.

A UDF cannot query the connection that calls it, and a cursor sees neither its temporary tables nor
its uncommitted rows. So the caller's own statement reads each table that a call names, and feeds
the rows to a reader that waits here under a token.
"""

import secrets
import threading
from dataclasses import dataclass

import pyarrow as pa

from attrudf.engines import SAMPLE_ROWS, SAMPLE_SEED
from attrudf.engines.arrow import ArrowReader
from attrudf.names import fold, identifier, literal

FINGERPRINT = "count(*) || ':' || coalesce(sum(hash(*COLUMNS(*))), 0)"
_EXACT = "exact"


@dataclass(frozen=True)
class Request:
    """A table that a call names, and what the call needs of it."""

    name: tuple[str, ...]
    reads_rows: bool
    only_column: str | None = None
    needs_fingerprint: bool = False
    exact: bool = False


class Inbox:
    """The readers that one connection's queries are feeding."""

    def __init__(self, feed_function: str) -> None:
        self._feed_function = feed_function
        self._lock = threading.Lock()
        self._readers: dict[str, ArrowReader] = {}

    def feed(self, tokens: pa.ChunkedArray, rows: pa.ChunkedArray) -> pa.Array:
        """The body of the UDF."""
        token = tokens[0].as_py()
        with self._lock:
            if token not in self._readers:
                self._readers[token] = ArrowReader(holds_all=_EXACT not in token)
            reader = self._readers[token]
        for chunk in rows.chunks:  # Table.from_struct_array aborts the process on a UNION
            columns = [chunk.field(i) for i in range(chunk.type.num_fields)]
            reader.add(pa.Table.from_arrays(columns, schema=pa.schema(chunk.type)))
        return pa.nulls(len(rows), pa.bool_())

    def take(self, token: str) -> ArrowReader:
        with self._lock:
            return self._readers.pop(token, None) or ArrowReader()

    def discard_others(self, statement: int) -> None:
        """Drop what statements that failed halfway left behind."""
        with self._lock:
            self._readers = {t: r for t, r in self._readers.items() if t.endswith(f"@{statement}")}

    def feeding_sql(self, rows: str, *, exact: bool) -> str:
        """An expression that feeds the query `rows`, or a sample of it, and gives the token."""
        name = literal(f"{secrets.token_hex(8)}{_EXACT if exact else ''}@")
        token = f"{name} || current_query_id()"  # a prepared statement runs many times
        if not exact:
            rows += f" USING SAMPLE reservoir({SAMPLE_ROWS} ROWS) REPEATABLE ({SAMPLE_SEED})"
        fed = f"count({self._feed_function}({token}, struct_pack(*COLUMNS(*))))"
        return f"(SELECT {token} || repeat(' ', {fed}) FROM ({rows}))"

    def handover_sql(self, request: Request) -> str:
        """An expression for the JSON that tells `DuckDBSource` about one named table."""
        table = identifier(*request.name)
        described = "list([column_name, column_type])"
        fields = {"columns": f"(SELECT {described} FROM (DESCRIBE SELECT * FROM {table}))"}
        if request.reads_rows:
            rows = f"SELECT * FROM {table}"
            if request.only_column is not None:
                rows = _only_column_sql(table, request.only_column)
            fields["token"] = self.feeding_sql(rows, exact=request.exact)
            fields["row_count"] = f"(SELECT count(*) FROM {table})"
        if request.needs_fingerprint:
            fields["fingerprint"] = f"(SELECT {FINGERPRINT} FROM {table})"
        fields["name"] = f"[{', '.join(map(literal, request.name))}]"
        fields["only_column"] = (
            "NULL" if request.only_column is None else literal(request.only_column)
        )
        return f"json_object({', '.join(f'{literal(k)}, {v}' for k, v in fields.items())})"


def _only_column_sql(table: str, column: str) -> str:
    """The column and a filler, so that a misspelt name gets as far as our own error."""
    filler = secrets.token_hex(8)
    upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    folded = f"translate(name, '{upper}', '{upper.lower()}')"
    wanted = f"COLUMNS(lambda name: {folded} IN ({literal(fold(column))}, '{filler}'))"
    return f'SELECT {wanted} FROM (SELECT *, true AS "{filler}" FROM {table})'
