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
from attrudf.engines.duckdb.heads import head_sql
from attrudf.errors import QueryFailed, as_error
from attrudf.names import fold, identifier, literal
from attrudf.signature.texts import MAX_VALUE_BYTES

EXACT = "exact"
# Long values are cut before DuckDB holds a sample of them.
CUT_MACRO = f"""
    CREATE OR REPLACE TEMP MACRO attrudf_cut
    (v VARCHAR) AS CASE WHEN strlen(v) > {MAX_VALUE_BYTES} THEN v[:{MAX_VALUE_BYTES}] ELSE v END,
    (v BLOB) AS CASE WHEN octet_length(v) > {MAX_VALUE_BYTES} THEN v[:{MAX_VALUE_BYTES}] ELSE v END,
    (v VARIANT) AS v,
    (v) AS v
"""


def fingerprint_sql(table: str) -> str:
    """An expression that hashes every row. It ends with the hash of the first ones."""
    hashes = f"count(*), coalesce(sum(hash(*COLUMNS(*))), 0), ({head_sql(table)})"
    return f"(SELECT concat_ws(':', {hashes}) FROM {table})"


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
        self._readers: dict[str, ArrowReader | QueryFailed] = {}

    def feed(self, token: str, rows: pa.ChunkedArray) -> None:
        with self._lock:
            reader = self._readers.setdefault(token, ArrowReader(holds_all=EXACT not in token))
        if isinstance(reader, QueryFailed):
            return
        try:
            for chunk in rows.chunks:  # Table.from_struct_array aborts the process on a UNION
                columns = [chunk.field(i) for i in range(chunk.type.num_fields)]
                reader.add(pa.Table.from_arrays(columns, schema=pa.schema(chunk.type)))
        except Exception as failure:
            error = as_error(failure)
            self._readers[token] = QueryFailed(error.message, error.hint, error.sqlstate)

    def take(self, token: str) -> ArrowReader | QueryFailed:
        with self._lock:
            return self._readers.pop(token, None) or ArrowReader()

    def discard_others(self, statement: int) -> None:
        """Drop what the caller's earlier statements left behind when they failed halfway."""
        with self._lock:
            for token in [t for t in self._readers if "@" in t and not t.endswith(f"@{statement}")]:
                del self._readers[token]

    def feeding_sql(self, rows: str, token: str, *, exact: bool) -> str:
        """An expression that feeds the query `rows`, or a sample of it, and gives the token."""
        rows = f"SELECT attrudf_cut(COLUMNS(*)) FROM ({rows})"
        if not exact:
            rows = f"FROM ({rows}) USING SAMPLE reservoir({SAMPLE_ROWS} ROWS)"
            rows += f" REPEATABLE ({SAMPLE_SEED})"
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
            # A prepared statement runs many times.
            token = f"{literal(new_token(exact=request.exact) + '@')} || current_query_id()"
            fields["token"] = self.feeding_sql(rows, token, exact=request.exact)
            fields["row_count"] = f"(SELECT count(*) FROM {table})"
        if request.needs_fingerprint:
            fields["fingerprint"] = fingerprint_sql(table)
        fields["name"] = f"[{', '.join(map(literal, request.name))}]"
        fields["only_column"] = (
            "NULL" if request.only_column is None else literal(request.only_column)
        )
        return f"json_object({', '.join(f'{literal(k)}, {v}' for k, v in fields.items())})"


def new_token(*, exact: bool) -> str:
    return secrets.token_hex(8) + (EXACT if exact else "")


def _only_column_sql(table: str, column: str) -> str:
    """The column and a filler, so that a misspelt name gets as far as our own error."""
    filler = secrets.token_hex(8)
    upper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    folded = f"translate(name, '{upper}', '{upper.lower()}')"
    wanted = f"COLUMNS(lambda name: {folded} IN ({literal(fold(column))}, '{filler}'))"
    return f'SELECT {wanted} FROM (SELECT *, true AS "{filler}" FROM {table})'
