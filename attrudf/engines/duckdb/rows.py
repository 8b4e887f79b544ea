"""How a table's rows get to Python: the queries that select them, and the readers that take them.

A query passes its rows as Arrow to a UDF, `Readers.feed`, along with a token that names a reader.
The functions here take and give SQL that can follow FROM.
"""

import json
import re
import secrets
import string
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from attrudf.engines import COUNTED_ROWS, SAMPLE_ROWS, SAMPLE_SEED
from attrudf.engines.arrow import ArrowReader
from attrudf.engines.duckdb.queries import fetch
from attrudf.errors import QueryFailed, as_error
from attrudf.names import fold, identifier, literal
from attrudf.signature import Kind, Signature, Texts, ValueCounts
from attrudf.signature.texts import MAX_SEARCHED_BYTES, MAX_VALUE_BYTES
from attrudf.tables import Column, Table

# Column names that no user's table has.
_FILLER = f"filler_{secrets.token_hex(8)}"
_REPEATS = f"repeats_{secrets.token_hex(8)}"
_GROUP_ROWS = f"group_rows_{secrets.token_hex(8)}"  # the repeats of a query that groups
_NAME, _HASH = f"name_{secrets.token_hex(8)}", f"hash_{secrets.token_hex(8)}"
_ARE_HASHES = f"are_hashes_{secrets.token_hex(8)}"  # marks the rows of `hashes_sql`
_DRAWN = f"drawn_{secrets.token_hex(8)}"
_EXACT = "exact"  # starts the token of a reader that summarises rows as they come
# hash() joins the hashes of these types' parts so that many values share one: {'x': NULL} and NULL,
# 1 and 1 << 64, or 32 days and 61 days.
_HASHED_BY_PARTS = r"U?HUGEINT|INTERVAL|DECIMAL\((19|[23]\d),.*|(STRUCT|TUPLE|MAP|UNION)\(.*|.*\]"
# attrudf_cut shortens long values before DuckDB holds a sample of them.
# attrudf_uncollated tells 'a' from 'A', whatever the column's collation.
# The overloads keep a VARIANT from being cast to text, and a bare NULL from being ambiguous.
MACROS = rf"""
    CREATE OR REPLACE TEMP MACRO attrudf_cut
    (v VARCHAR) AS left(v, {MAX_SEARCHED_BYTES}),
    (v BLOB) AS v[:{MAX_VALUE_BYTES}],
    (v VARIANT) AS v,
    (v INTEGER) AS v,
    (v) AS v;
    CREATE OR REPLACE TEMP MACRO attrudf_uncollated
    (v VARCHAR) AS v COLLATE C,
    (v VARIANT) AS v,
    (v) AS v;
    CREATE OR REPLACE TEMP MACRO attrudf_hash(v) AS CASE
        WHEN typeof(v) ~ '{_HASHED_BY_PARTS}' THEN hash(v::VARCHAR COLLATE C)
        ELSE hash(attrudf_uncollated(v))
    END;
    CREATE OR REPLACE TEMP MACRO attrudf_hash_or_null(v) AS
    CASE WHEN v IS NOT NULL THEN attrudf_hash(v) END
"""
# Equal values of other types can differ in spelling ('1 day', '24 hours'), so they are not counted.
_SPELT_ONE_WAY = (
    r"^(\w*INT|INTEGER|FLOAT|DOUBLE|DATE|TIME|TIMESTAMP[\w ]*|BOOLEAN|VARCHAR|UUID"
    r"|(DECIMAL|ENUM).*\))$"
)
_SAMPLE = f"USING SAMPLE reservoir({SAMPLE_ROWS} ROWS) REPEATABLE ({SAMPLE_SEED})"
_COUNTED_SAMPLE = f"USING SAMPLE reservoir({COUNTED_ROWS} ROWS) REPEATABLE ({SAMPLE_SEED})"
_CUT = "SELECT attrudf_cut(COLUMNS(*))"
_HASHES = f"SELECT attrudf_hash_or_null(COLUMNS(*)), true AS {_ARE_HASHES}"
# Cutting every row takes three times as long as sampling, and such a table's sample is 2% of it.
LONG_TABLE_ROWS = 50 * SAMPLE_ROWS
_FIRST_ROWS = 16
_MOST_COUNTED_BYTES = 1 << 28  # of the distinct texts that DuckDB holds for one table
_MOST_COUNTED_COLUMNS = 100  # each is a query, which binds all the columns


class Estimate(NamedTuple):
    """What a table is likely to hold. It changes the cost of reading, and never the result."""

    rows: int = 0
    grouped: tuple[str, ...] = ()  # the columns whose values are better counted by DuckDB


def estimate(cursor: duckdb.DuckDBPyConnection, table: str, *, exact: bool) -> Estimate:
    """For an `exact` reading it looks at the statistics, which only a table has."""
    ((rows,),) = fetch(cursor, f"SELECT count(*) FROM {table}")
    if not exact or rows <= LONG_TABLE_ROWS:
        return Estimate(rows)
    (statistics,) = fetch(cursor, f"SELECT stats(COLUMNS(*))::JSON::VARCHAR FROM {table} LIMIT 1")
    sizes = {
        name: _held_text_bytes(json.loads(own), rows)
        for (name, data_type, *_), own in zip(
            fetch(cursor, f"DESCRIBE {table}"), statistics, strict=True
        )
        if can_group(data_type)
    }
    smallest = sorted(sizes, key=sizes.__getitem__)[:_MOST_COUNTED_COLUMNS]
    totals = accumulate(map(sizes.__getitem__, smallest))
    return Estimate(rows, tuple(smallest[: sum(t <= _MOST_COUNTED_BYTES for t in totals)]))


def can_group(data_type: str) -> bool:
    return bool(re.match(_SPELT_ONE_WAY, data_type))


def _held_text_bytes(statistics: dict[str, Any], rows: int) -> int:
    """What grouping a column holds beyond counting its hashes, which is needed anyway."""
    most = statistics.get("approx_unique", rows) * statistics.get("max_string_length", 0)
    return min(most, statistics.get("total_string_length", most))


def rows_sql(rows: str, expected: Estimate, *, exact: bool) -> list[str]:
    """Queries that between them give all the columns, of a sample or of every row.

    For every row of a long table DuckDB groups most columns, and each row then ends with how often
    it occurs.
    """
    if not exact and expected.rows > LONG_TABLE_ROWS:
        return [f"({_CUT} FROM (FROM {rows} {_SAMPLE}))"]
    if not (exact and expected.grouped):
        return [f"({_CUT} FROM {rows}) {'' if exact else _SAMPLE}"]
    others = columns_sql(rows, expected.grouped, excluded=True)
    counted = [_counted_sql(columns_sql(rows, [name])) for name in expected.grouped]
    has_others = "len(list_value(UNPACK(typeof(COLUMNS(*))))) > 1"  # besides the filler
    return [f"({_CUT}, 1 AS {_REPEATS} FROM {others} WHERE {has_others})", *counted]


def hashes_sql(rows: str, expected: Estimate) -> str:
    """A hash of each value in a larger sample, from which a reader counts the distinct ones."""
    if expected.rows > LONG_TABLE_ROWS:
        return f"({_HASHES} FROM (FROM {rows} {_COUNTED_SAMPLE}))"
    return f"({_HASHES} FROM {rows}) {_COUNTED_SAMPLE}"  # small, however long the values are


def samples_by_row_id_sql(table: str, columns: str, *, with_hashes: bool) -> tuple[str, list[str]]:
    """The samples of `rows_sql` and `hashes_sql` from one scan: a WITH clause, and the queries."""
    samples = {_CUT: _SAMPLE, _HASHES: _COUNTED_SAMPLE} if with_hashes else {_CUT: _SAMPLE}
    lots = " UNION ALL ".join(
        f"(SELECT rowid AS {_DRAWN}_row, {i} AS {_DRAWN} FROM {table} {sample})"
        for i, sample in enumerate(samples.values())
    )
    drawn = f"SELECT {columns}, {_DRAWN} FROM {table} JOIN ({lots}) ON rowid = {_DRAWN}_row"
    return f"WITH {_DRAWN} AS ({drawn})", [
        f"({select} FROM (SELECT {columns} FROM {_DRAWN} WHERE {_DRAWN} = {i}))"
        for i, select in enumerate(samples)
    ]


def _counted_sql(column: str) -> str:
    rows = f"(SELECT attrudf_uncollated(COLUMNS(*)) FROM {column})"
    # The type is known only when the query is bound, and then just one side of the UNION remains.
    can_count = f"typeof(#1) ~ '{_SPELT_ONE_WAY}'"
    return (
        f"(SELECT #1, count(*) AS {_GROUP_ROWS} FROM {rows} WHERE {can_count}"
        f" GROUP BY 1 UNION ALL SELECT #1, 1 FROM {rows} WHERE NOT {can_count})"
    )


def columns_sql(rows: str, names: Collection[str], *, excluded: bool = False) -> str:
    """The named columns, or all others. With the filler, a name that is not there is no error."""
    test = "NOT IN" if excluded else "IN"
    folded = f"translate(name, '{string.ascii_uppercase}', '{string.ascii_lowercase}')"
    listed = ", ".join(literal(fold(name)) for name in names)
    wanted = f"COLUMNS(lambda name: name = '{_FILLER}' OR {folded} {test} ({listed}))"
    return f"(SELECT {wanted} FROM (SELECT *, NULL::BOOLEAN AS {_FILLER} FROM {rows}))"


def value_counts_sql(rows: str, expected: Estimate) -> str:
    """Of every row. A row for each column: its name, its rows, those filled, and its values.

    It leaves out the columns that `rows_sql` has DuckDB group, which the reader counts.
    """
    if expected.grouped:
        rows = columns_sql(rows, expected.grouped, excluded=True)
    hashes = f"(SELECT attrudf_hash_or_null(COLUMNS(*)) FROM {rows})"
    pairs = f"{hashes} UNPIVOT INCLUDE NULLS ({_HASH} FOR {_NAME} IN (COLUMNS(*)))"
    return (
        f"(SELECT {_NAME}, count(*), count({_HASH}), count(DISTINCT {_HASH}) FROM {pairs}"
        f" WHERE {_NAME} != '{_FILLER}' GROUP BY 1)"
    )


def read_value_counts(rows: Iterable[Sequence[Any]]) -> dict[str, ValueCounts]:
    """By the id of the column."""
    return {fold(name): ValueCounts(*counts) for name, *counts in rows}


def fingerprint_sql(table: str) -> str:
    """One value: the number of rows, a hash of them all, and `first_rows_hash_sql`."""
    hashes = "count(*), coalesce(sum(hash(UNPACK(attrudf_hash(COLUMNS(*))))), 0)"
    return f"(SELECT concat_ws(':', {hashes}, {first_rows_hash_sql(table)}) FROM {table})"


def content_sql(table: Table) -> str:
    """The count and the hash of `fingerprint_sql`, as the columns of a SELECT.

    Binding macros takes most of a small table's time, so it spells them out for the common types.
    """

    def hashed(column: Column) -> str:
        name, data_type = identifier(column.name), column.data_type
        if re.fullmatch(_HASHED_BY_PARTS, data_type) or data_type == "VARCHAR":
            return f"hash({name}::VARCHAR COLLATE C)"
        is_plain = column.kind in (Kind.NUMBER, Kind.DATE, Kind.BOOLEAN)
        return f"hash({name})" if is_plain else f"attrudf_hash({name})"

    hashes = ", ".join(map(hashed, table.columns))
    return f"count(*), sum(hash({hashes}))"


def first_rows_hash_sql(table: str) -> str:
    hashes = f"(SELECT hash(*COLUMNS(*)) AS hash FROM {table} LIMIT {_FIRST_ROWS})"
    return f"(SELECT coalesce(sum(hash), 0) FROM {hashes})"


class TableReader:
    """Takes what the queries of `rows_sql` give of one table, from any thread."""

    def __init__(self, *, holds_all: bool = False) -> None:
        self._holds_all = holds_all
        self._readers: dict[pa.DataType, tuple[ArrowReader, list[str]]] = {}  # one for each query
        self._hashes: list[pa.StructArray] = []
        self._failure: QueryFailed | None = None
        self._lock = threading.Lock()
        self.groups: Counter[str] = Counter()  # other than NULL, by the id of a grouped column

    def add(self, rows: pa.ChunkedArray) -> None:
        """A failure is kept for whoever asks for the result: a UDF's own would show a traceback."""
        if _ARE_HASHES in rows.type.names:
            self._hashes.extend(rows.chunks)
            return
        if rows.type not in self._readers:
            names = [name for name in rows.type.names if name != _FILLER]
            is_counted = _REPEATS in names or _GROUP_ROWS in names
            reader = ArrowReader(holds_all=self._holds_all, is_counted=is_counted)
            self._readers.setdefault(rows.type, (reader, names))
        reader, names = self._readers[rows.type]
        try:
            has_values = set(names) - {_REPEATS, _GROUP_ROWS}
            for chunk in rows.chunks if has_values and not self._failure else ():
                if _GROUP_ROWS in names:
                    with self._lock:
                        self.groups[fold(names[0])] += len(chunk) - chunk.field(names[0]).null_count
                # Not Table.from_struct_array, which aborts the process on a column of type UNION.
                reader.add(pa.Table.from_arrays(list(map(chunk.field, names)), names))
        except Exception as failure:
            error = as_error(failure)
            self._failure = QueryFailed(error.message, error.hint, error.sqlstate)

    def signatures(self) -> dict[str, Signature]:
        """By the id of the column; none if no row came."""
        return {
            fold(name): signature
            for reader, names in self._parts()
            for name, signature in zip(names, reader.signatures(), strict=False)
        }

    def value_counts(self) -> dict[str, ValueCounts]:
        """From the rows of `hashes_sql`, by the id of the column."""
        if not self._hashes:
            return {}
        rows = pa.concat_arrays(self._hashes)
        return {
            fold(name): ValueCounts.of(len(rows), np.from_dlpack(rows.field(name).drop_null()))
            for name in rows.type.names
            if name != _ARE_HASHES
        }

    def texts(self) -> list[Texts]:
        """The rows of a sample; no column if no row came."""
        return [texts for reader, _ in self._parts() for texts in reader.texts()]

    def _parts(self) -> Collection[tuple[ArrowReader, list[str]]]:
        if self._failure:
            raise self._failure
        return self._readers.values()


class Readers:
    """The readers that one connection's queries are feeding, by token."""

    def __init__(self, feed_function: str) -> None:
        self._feed_function = feed_function
        self._lock = threading.Lock()
        self._readers: dict[str, TableReader] = {}

    @staticmethod
    def new_token(*, exact: bool) -> str:
        return (_EXACT if exact else "") + secrets.token_hex(8)

    @staticmethod
    def statement_of(token: str) -> int | None:
        """The token of a reader that the caller's statement feeds ends with @ and its query id."""
        return int(token.partition("@")[2]) if "@" in token else None

    def feeding_sql(self, parts: list[str], token_sql: str) -> str:
        """A query that feeds the rows of `rows_sql` to a reader, and gives 0."""
        fed = f"count({self._feed_function}({token_sql}, struct_pack(*COLUMNS(*))))"
        counts = " UNION ALL ".join(f"SELECT {fed} AS fed FROM {rows}" for rows in parts)
        return f"SELECT sum(fed) AS fed FROM ({counts})" if len(parts) > 1 else counts

    def feed(self, token: str, rows: pa.ChunkedArray) -> None:
        with self._lock:
            new = TableReader(holds_all=not token.startswith(_EXACT))
            reader = self._readers.setdefault(token, new)
        reader.add(rows)

    def take(self, token: str) -> TableReader:
        with self._lock:
            return self._readers.pop(token, None) or TableReader()

    def discard_other_statements(self, statement: int) -> None:
        """Drop what the caller's earlier statements left behind when they failed."""
        with self._lock:
            for token in list(self._readers):
                if self.statement_of(token) not in (None, statement):
                    del self._readers[token]
