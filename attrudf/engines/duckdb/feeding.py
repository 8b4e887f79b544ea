"""The queries that feed a table's rows, or a sample of them, to Python.

The functions take and give SQL that can follow FROM.
"""

import json
import math
import secrets
import string
from collections.abc import Collection
from itertools import accumulate
from typing import Any, NamedTuple

import duckdb

from attrudf.engines import SAMPLE_ROWS, SAMPLE_SEED
from attrudf.engines.duckdb.queries import fetch
from attrudf.names import fold, literal
from attrudf.signature.texts import MAX_VALUE_BYTES

# Names that no user's column has.
FILLER = f"filler_{secrets.token_hex(8)}"
REPEATS = f"repeats_{secrets.token_hex(8)}"

# Long values are cut before DuckDB holds a sample of them. A collation would make 'a' and 'A' one.
# A VARIANT would be cast to text without its overload, and a column of bare NULLs would be
# ambiguous without that for INTEGER.
MACROS = f"""
    CREATE OR REPLACE TEMP MACRO attrudf_cut
    (v VARCHAR) AS left(v, {MAX_VALUE_BYTES}),
    (v BLOB) AS v[:{MAX_VALUE_BYTES}],
    (v VARIANT) AS v,
    (v INTEGER) AS v,
    (v) AS v;
    CREATE OR REPLACE TEMP MACRO attrudf_uncollated
    (v VARCHAR) AS v COLLATE C,
    (v VARIANT) AS v,
    (v) AS v
"""
# Equal values of other types can differ in spelling ('1 day', '24 hours'), so they are not counted.
_SPELT_ONE_WAY = (
    r"^(\w*INT|INTEGER|FLOAT|DOUBLE|DATE|TIME|TIMESTAMP[\w ]*|BOOLEAN|VARCHAR|UUID"
    r"|(DECIMAL|ENUM).*\))$"
)
_SAMPLE = f"USING SAMPLE reservoir({SAMPLE_ROWS} ROWS) REPEATABLE ({SAMPLE_SEED})"
_CUT = "SELECT attrudf_cut(COLUMNS(*))"
# Cutting every row takes three times as long as sampling, and such a table's sample is 2% of it.
_LONG_TABLE_ROWS = 50 * SAMPLE_ROWS
_MOST_COUNTED_BYTES = 1 << 28  # of the distinct values that DuckDB holds for one table
_BYTES_OF_A_COUNT = 48
_MOST_COUNTED_COLUMNS = 100  # each is a query, which binds all the columns


class Estimate(NamedTuple):
    """What a table is likely to hold. It changes the cost of reading, and never the result."""

    rows: int = 0
    repeating: tuple[str, ...] = ()  # the columns whose values are better counted by DuckDB


def estimate(cursor: duckdb.DuckDBPyConnection, table: str, *, exact: bool) -> Estimate:
    """For an `exact` reading it looks at the statistics, which only a table has."""
    ((rows,),) = fetch(cursor, f"SELECT count(*) FROM {table}")
    if not exact or rows <= _LONG_TABLE_ROWS:
        return Estimate(rows)
    (statistics,) = fetch(cursor, f"SELECT stats(COLUMNS(*))::JSON::VARCHAR FROM {table} LIMIT 1")
    names = [column[0] for column in cursor.description]
    sizes = {n: _counted_bytes(json.loads(s), rows) for n, s in zip(names, statistics, strict=True)}
    smallest = sorted(sizes, key=sizes.__getitem__)[:_MOST_COUNTED_COLUMNS]
    totals = accumulate(map(sizes.__getitem__, smallest))
    return Estimate(rows, tuple(smallest[: sum(t <= _MOST_COUNTED_BYTES for t in totals)]))


def _counted_bytes(statistics: dict[str, Any], rows: int) -> float:
    distinct = statistics.get("approx_unique", rows)
    length = statistics.get("max_string_length", 0)
    return distinct * (_BYTES_OF_A_COUNT + length) if distinct < rows / 2 else math.inf


def sample_sql(rows: str, expected: Estimate) -> str:
    if expected.rows > _LONG_TABLE_ROWS:
        return f"({_CUT} FROM (FROM {rows} {_SAMPLE}))"
    return f"({_CUT} FROM {rows}) {_SAMPLE}"


def sample_by_row_id_sql(table: str, columns: str) -> str:
    """The same rows as `sample_sql`, without reading the others."""
    is_drawn = f"rowid IN (SELECT rowid FROM {table} {_SAMPLE})"
    return f"({_CUT} FROM (SELECT {columns} FROM {table} WHERE {is_drawn}))"


def exact_sql(rows: str, expected: Estimate) -> list[str]:
    """One query for all columns, or one for each that repeats and one for the rest.

    In the second case each row ends with its REPEATS.
    """
    if not expected.repeating:
        return [f"({_CUT} FROM {rows})"]
    others = columns_sql(rows, expected.repeating, excluded=True)
    counted = [_counted_sql(columns_sql(rows, [name])) for name in expected.repeating]
    return [f"({_CUT}, 1 AS {REPEATS} FROM {others})", *counted]


def _counted_sql(column: str) -> str:
    rows = f"(SELECT attrudf_uncollated(COLUMNS(*)) FROM {column})"
    # The type is known only when the query is bound, and then just one side of the UNION remains.
    can_count = f"typeof(#1) ~ '{_SPELT_ONE_WAY}'"
    return (
        f"({_CUT} FROM (SELECT #1, count(*) AS {REPEATS} FROM {rows} WHERE {can_count} GROUP BY 1"
        f" UNION ALL SELECT #1, 1 FROM {rows} WHERE NOT {can_count}))"
    )


def columns_sql(rows: str, names: Collection[str], *, excluded: bool = False) -> str:
    """The named columns, or all others. With the FILLER, a name that is not there is no error."""
    test = "NOT IN" if excluded else "IN"
    folded = f"translate(name, '{string.ascii_uppercase}', '{string.ascii_lowercase}')"
    listed = ", ".join(literal(fold(name)) for name in names)
    wanted = f"COLUMNS(lambda name: name = '{FILLER}' OR {folded} {test} ({listed}))"
    return f"(SELECT {wanted} FROM (SELECT *, NULL::BOOLEAN AS {FILLER} FROM {rows}))"
