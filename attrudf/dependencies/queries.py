"""The exact tests, in SQL that PostgreSQL and DuckDB both take. Each scans its table once."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from attrudf.data_types import is_integer_type, is_text_type
from attrudf.dependencies.findings import Address, Count, Inclusion, Link
from attrudf.names import identifier
from attrudf.signature import Kind
from attrudf.tables import Column, Table

# Only integers, texts and these types are compared as they are. A user's type may bring casts and
# operators that would run with the caller's rights, so it goes through its output function.
_OTHER_BUILT_IN = re.compile(
    r"(numeric|decimal)(\([\d, -]+\))?|real|float|double( precision)?|uuid|bytea|blob|date"
    r"|timestamp(_[mn]?s|(\(\d\))? with(out)? time zone)?",
    re.IGNORECASE,
)
_WHOLE_NUMBER = "'^ *[-+]?[0-9]{1,38}([.]0*)? *$'"
_MOST_BITS = 1 << 27

Ranges = Mapping[Column, tuple[int, int]]  # the least and the greatest value of integer columns


def _is_integer(column: Column) -> bool:
    return is_integer_type(column.data_type)


def _is_native(column: Column) -> bool:
    return _is_integer(column) or bool(_OTHER_BUILT_IN.fullmatch(column.data_type))


def _text(column: Column, value: str) -> str:
    if _is_native(column) or is_text_type(column.data_type):
        return f"CAST({value} AS text)"
    return f"(CASE WHEN {value} IS NOT NULL THEN concat({value}) END)"


def comparable(column: Column, other: Column, alias: str) -> str:
    """The column's value in a type that it shares with `other`."""
    value = f"{alias}.{identifier(column.name)}"
    if _is_native(column) and (
        column.kind == Kind.NUMBER or (_is_native(other) and column.kind == other.kind)
    ):
        return value
    text = f'{_text(column, value)} COLLATE "C"'
    if other.kind == Kind.NUMBER or (column.kind == Kind.NUMBER and _is_native(other)):
        return f"CASE WHEN {text} ~ {_WHOLE_NUMBER} THEN CAST({text} AS decimal(38, 0)) END"
    return text


def _filled(columns: Sequence[Column]) -> str:
    return " AND ".join(f"own.{identifier(column.name)} IS NOT NULL" for column in columns)


def _distinct(columns: Sequence[Column], condition: str) -> str:
    values = ", ".join(_identity(column) for column in columns)
    return f"count(DISTINCT CASE WHEN {condition} THEN ({values}) END)"  # faster than FILTER


def _identity(column: Column) -> str:
    value = f"own.{identifier(column.name)}"
    return value if _is_native(column) else f'{_text(column, value)} COLLATE "C"'


def _select(results: list[str], source: str) -> str:
    named = ", ".join(f"{result} AS result_{i}" for i, result in enumerate(results))
    return f"SELECT {named} FROM {source}"


def ranges_sql(table: Table, columns: Sequence[Column]) -> str:
    extremes = [f"{end}({_identity(column)})" for column in columns for end in ("min", "max")]
    return _select(extremes, f"{table.sql} AS own")


def read_ranges(row: Sequence[Any], columns: Sequence[Column]) -> Ranges:
    pairs = zip(row[::2], row[1::2], strict=True)
    return {c: pair for c, pair in zip(columns, pairs, strict=True) if None not in pair}


def _distinct_by_bits(columns: Sequence[Column], ranges: Ranges) -> str | None:
    """Only DuckDB has this. It sets bits several times as fast as it fills a hash table."""
    if not all(column in ranges for column in columns):
        return None
    place, size = "0", 1
    for column in columns:
        low, high = ranges[column]
        place = f"({place}) * {high - low + 1} + ({_identity(column)}::BIGINT - ({low}))"
        size *= high - low + 1
        if size > _MOST_BITS or max(-low, high) >= 1 << 63:
            return None
    return f"coalesce(bit_count(bitstring_agg({place}, 0, {size - 1})), 0)"


def count_sql(table: Table, keys: Sequence[tuple[Column, ...]], ranges: Ranges) -> str:
    results = []
    for columns in keys:
        filled = _filled(columns)
        distinct = _distinct_by_bits(columns, ranges) or _distinct(columns, filled)
        results += [f"count(*) FILTER (WHERE {filled})", distinct]
        has_range = len(columns) == 1 and _is_integer(columns[0])
        for extreme in ("min", "max"):
            results.append(f"{extreme}({_identity(columns[0])})" if has_range else "NULL")
    return _select(results, f"{table.sql} AS own")


def read_counts(row: Sequence[Any]) -> list[Count]:
    return [Count(*row[start : start + 4]) for start in range(0, len(row), 4)]


def inclusion_sql(links: Sequence[Link], counts: Mapping[Address, Count]) -> str:
    """Tests links that share their child table. A parent without gaps needs no join."""
    results, joins = [], []
    for number, link in enumerate(links):
        pairs = list(zip(link.child_columns, link.parent_columns, strict=True))
        values = [comparable(child, parent, "own") for child, parent in pairs]
        count = counts.get(link.addresses[1])
        if count and count.is_gapless and _is_integer(link.child_columns[0]):
            is_missing = f"{values[0]} NOT BETWEEN {count.low:d} AND {count.high:d}"
        else:
            alias = f"parent_{number}"
            keys = ", ".join(
                f"{comparable(parent, child, 'other')} AS key_{i}"
                for i, (child, parent) in enumerate(pairs)
            )
            equal = " AND ".join(f"{value} = {alias}.key_{i}" for i, value in enumerate(values))
            is_unique = count and count.is_unique and all(map(_is_integer, link.parent_columns))
            select = "SELECT" if is_unique else "SELECT DISTINCT"  # '07' and '7' may become one
            parents = f"{select} {keys} FROM {link.parent.sql} AS other"
            joins.append(f" LEFT JOIN ({parents}) AS {alias} ON {equal}")
            is_missing = f"{alias}.key_0 IS NULL"
        filled = _filled(link.child_columns)
        is_orphan = f"{filled} AND {is_missing}"
        results += [
            f"count(*) FILTER (WHERE {filled})",
            f"count(*) FILTER (WHERE {is_orphan})",
            _distinct(link.child_columns, is_orphan),
        ]
    return _select(results, f"{links[0].child.sql} AS own{''.join(joins)}")


def read_inclusions(row: Sequence[Any]) -> list[Inclusion]:
    return [Inclusion(*row[start : start + 3]) for start in range(0, len(row), 3)]
