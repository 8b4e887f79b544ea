"""The exact tests, in SQL that PostgreSQL and DuckDB both take."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from attrudf.data_types import is_integer_type, is_text_type
from attrudf.dependencies.findings import Address, Condition, Count, Link
from attrudf.dependencies.values import element_of
from attrudf.names import identifier, literal, parse_reference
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
_BLANK_PADDED = re.compile(r"(character|bpchar)(\(\d+\))?")
_PROBED_KEY_ROWS = 50_000
_PROBED_CHILD_ROWS = 1000

Ranges = Mapping[Column, tuple[int, int]]  # the least and the greatest value of integer columns


def _is_integer(column: Column) -> bool:
    return is_integer_type(column.data_type)


def _is_native(column: Column) -> bool:
    return _is_integer(column) or bool(_OTHER_BUILT_IN.fullmatch(column.data_type))


def is_compared_as_declared(link: Link) -> bool:
    """False for a type such as citext, whose constraint takes values for equal that we do not."""
    columns = link.child_columns + link.parent_columns
    return all(_is_native(column) or is_text_type(column.data_type) for column in columns)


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
    text = _text(column, value)
    if _BLANK_PADDED.fullmatch(other.data_type):  # that type ignores trailing spaces
        text = f"rtrim({text})"
    if column.ignores_case or other.ignores_case:
        text = f"lower({text})"
    text += ' COLLATE "C"'
    if other.kind == Kind.NUMBER or (column.kind == Kind.NUMBER and _is_native(other)):
        return f"CASE WHEN {text} ~ {_WHOLE_NUMBER} THEN CAST({text} AS decimal(38, 0)) END"
    return text


def _filled(columns: Sequence[Column]) -> str:
    return " AND ".join(f"own.{identifier(column.name)} IS NOT NULL" for column in columns)


def _distinct(columns: Sequence[Column], condition: str) -> str:
    values = ", ".join(_identity(column) for column in columns)
    return f"count(DISTINCT CASE WHEN {condition} THEN ({values}) END)"  # faster than FILTER


def _identity(column: Column) -> str:
    return f"own.{identifier(column.name)}" if _is_native(column) else _spelt(column)


def _spelt(column: Column) -> str:
    return _text(column, f"own.{identifier(column.name)}") + ' COLLATE "C"'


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


def count_sql(
    table: Table, keys: Sequence[tuple[Column, ...]], ranges: Ranges, *, is_probe: bool = False
) -> str:
    """A probe reads only the first rows."""
    results = []
    for columns in keys:
        filled = _filled(columns)
        distinct = _distinct_by_bits(columns, ranges) or _distinct(columns, filled)
        results += [f"count(*) FILTER (WHERE {filled})", distinct]
        has_range = len(columns) == 1 and _is_integer(columns[0])
        for extreme in ("min", "max"):
            results.append(f"{extreme}({_identity(columns[0])})" if has_range else "NULL")
    rows = table.sql
    if is_probe:
        names = ", ".join(dict.fromkeys(identifier(c.name) for columns in keys for c in columns))
        rows = f"(SELECT {names} FROM {rows} LIMIT {_PROBED_KEY_ROWS})"
    return _select(results, f"{rows} AS own")


def read_counts(row: Sequence[Any]) -> list[Count]:
    return [Count(*row[start : start + 4]) for start in range(0, len(row), 4)]


def duplicates_sql(table: Table, key: tuple[Column, ...]) -> str:
    """Counts the values that repeat."""
    values = ", ".join(map(_identity, key))
    groups = f"SELECT 1 FROM {table.sql} AS own WHERE {_filled(key)} GROUP BY {values}"
    return _select(["count(*)"], f"({groups} HAVING count(*) > 1) AS repeated")


def has_nulls_sql(table: Table, columns: Sequence[Column]) -> str:
    return f"{_select(['1'], table.sql)} AS own WHERE NOT ({_filled(columns)}) LIMIT 1"


def duplicate_rows_sql(table: Table, key: tuple[Column, ...]) -> str:
    """For the user: the rows whose key repeats."""
    values = ", ".join(map(_identity, key))
    repeated = f"SELECT {values} FROM {table_sql(table)} AS own GROUP BY {values}"
    return (
        f"SELECT {_all_columns(table)} FROM {table_sql(table)} AS own"
        f" WHERE ({values}) IN ({repeated} HAVING count(*) > 1) AND {_filled(key)}"
        f" ORDER BY {values}"
    )


def orphan_rows_sql(link: Link) -> str:
    """For the user: the rows that `inclusion_sql` counts, or those that hold such an element."""
    child, key = _Child.of(link), link.parent_columns
    equal = (f"{a} = {b}" for a, b in zip(child.keys(key), child.values(key), strict=True))
    is_orphan = (
        f"{child.filled} AND NOT EXISTS"
        f" (SELECT 1 FROM {table_sql(link.parent)} AS other WHERE {' AND '.join(equal)})"
    )
    if not link.is_array:
        rows = f"{table_sql(link.child)} AS own"
        return f"SELECT {_all_columns(link.child)} FROM {rows} WHERE {is_orphan}"
    name = identifier(link.child_columns[0].name)
    return (
        f"SELECT {_all_columns(link.child, 'whole')} FROM {table_sql(link.child)} AS whole"
        f" WHERE EXISTS (SELECT 1 FROM unnest(whole.{name}) AS own ({name}) WHERE {is_orphan})"
    )


def table_sql(table: Table) -> str:
    """Its shortest name. On DuckDB, the full one would change with the file's."""
    return identifier(*parse_reference(table.reference))


def _all_columns(table: Table, alias: str = "own") -> str:
    """Those that the caller may read."""
    names = [identifier(column.name) for column in table.columns] if table.unreadable else ["*"]
    return ", ".join(f"{alias}.{name}" for name in names)


def row_versions_sql(table: Table) -> str:
    """Only PostgreSQL has this. Any INSERT, UPDATE or DELETE that is visible changes its result."""
    sums = ["count(*)", "sum(xmin::text::int8)", "sum(hashtid(ctid))"]
    return _select(sums, table.sql)


class _Child:
    """The rows that a link is about, as `own`: those of its table, or an array's elements."""

    def __init__(self, table: Table, columns: tuple[Column, ...], where: Condition | None) -> None:
        self.columns, self.rows = columns, f"{table.sql} AS own"
        if len(columns) == 1 and (element := element_of(columns[0])):
            name = identifier(element.name)
            self.columns = (element,)
            self.rows = f"(SELECT unnest({name}) AS {name} FROM {table.sql}) AS own"
        self.filled = _filled(columns)
        if where:
            self.filled += f" AND {_identity(where.column)} = {literal(where.value)}"

    @classmethod
    def of(cls, link: Link) -> "_Child":
        return cls(link.child, link.child_columns, link.condition)

    def values(self, keys: Sequence[Column]) -> list[str]:
        return [comparable(own, key, "own") for own, key in zip(self.columns, keys, strict=True)]

    def keys(self, keys: Sequence[Column]) -> list[str]:
        return [comparable(key, own, "other") for own, key in zip(self.columns, keys, strict=True)]


def _numbered(values: Sequence[str]) -> str:
    return ", ".join(f"{value} AS key_{i}" for i, value in enumerate(values))


def _equal(values: Sequence[str], alias: str) -> str:
    return " AND ".join(f"{value} = {alias}.key_{i}" for i, value in enumerate(values))


def _join(child: _Child, parent: Table, key: Sequence[Column], alias: str, *, unique: bool) -> str:
    """`alias`.key_0 is NULL for an orphan."""
    # Texts that are compared as numbers may become equal: '07' and '7'.
    stays_unique = unique and all(a.kind == b.kind for a, b in zip(child.columns, key, strict=True))
    stays_unique &= all(map(_is_native, key))
    keys = f"{'DISTINCT ' * (not stays_unique)}{_numbered(child.keys(key))}"
    rows = f"(SELECT {keys} FROM {parent.sql} AS other)"
    return f" LEFT JOIN {rows} AS {alias} ON {_equal(child.values(key), alias)}"


def inclusion_sql(links: Sequence[Link], counts: Mapping[Address, Count], *, in_full: bool) -> str:
    """Four results for each link; the last, its distinct values, only `in_full`.

    The links share their child table, and an array has no company. A gapless key needs no join.
    """
    results, joins = [], []
    for number, link in enumerate(links):
        child, count = _Child.of(link), counts.get(link.addresses[1])
        if count and count.is_gapless and _is_integer(child.columns[0]):
            (value,) = child.values(link.parent_columns)
            is_missing = f"{value} NOT BETWEEN {count.low:d} AND {count.high:d}"
        else:
            alias = f"parent_{number}"
            unique = link.addresses[1].column_ids in link.parent.keys or bool(
                count and count.is_unique
            )
            joins.append(_join(child, link.parent, link.parent_columns, alias, unique=unique))
            is_missing = f"{alias}.key_0 IS NULL"
        results += _orphan_counts(child, child.filled, is_missing)
        results.append(_distinct(child.columns, child.filled) if in_full else "NULL")
    return _select(results, child.rows + "".join(joins))


def _orphan_counts(child: _Child, tested: str, is_missing: str) -> list[str]:
    is_orphan = f"{tested} AND {is_missing}"
    counts = [f"count(*) FILTER (WHERE {condition})" for condition in (tested, is_orphan)]
    return [*counts, _distinct(child.columns, is_orphan)]


def in_copy_sql(link: Link, copy: Table, key: Sequence[Column]) -> str:
    """Looks up a link's orphans in a copy of its parent."""
    child = _Child.of(link)
    joins = _join(child, link.parent, link.parent_columns, "live", unique=False)
    joins += _join(child, copy, key, "kept", unique=False)
    is_orphan = f"{child.filled} AND live.key_0 IS NULL"
    return _select(_orphan_counts(child, is_orphan, "kept.key_0 IS NULL"), child.rows + joins)


def misspelt_sql(link: Link) -> str:
    """For a link of one text: the orphan rows and values that differ only in case or padding.

    Then those of these values that need case ignored, and those that need padding ignored.
    """
    child, (key,) = _Child.of(link), link.parent_columns
    orphans = (
        f"SELECT {_identity(child.columns[0])} AS value, count(*) AS repeats,"
        f" min({_text(child.columns[0], 'own.' + identifier(child.columns[0].name))}) AS spelt"
        f" FROM {child.rows}{_join(child, link.parent, [key], 'live', unique=False)}"
        f" WHERE {child.filled} AND live.key_0 IS NULL GROUP BY 1"
    )
    trimmed = r"regexp_replace(trim({}), '^0+([0-9])', '\1')"
    forms = {"loose": f"lower({trimmed})", "trimmed": trimmed, "lowered": "lower({})"}
    theirs = _text(key, f"other.{identifier(key.name)}")
    joins = [
        f' LEFT JOIN (SELECT DISTINCT {form.format(theirs)} COLLATE "C" AS key_0'
        f" FROM {link.parent.sql} AS other) AS {alias}"
        f' ON {form.format("orphans.spelt")} COLLATE "C" = {alias}.key_0'
        for alias, form in forms.items()
    ]
    results = ["coalesce(sum(repeats), 0)", "count(*)"]
    results += [f"count(*) - count({alias}.key_0)" for alias in ("trimmed", "lowered")]
    return _select(results, f"({orphans}) AS orphans{''.join(joins)} WHERE loose.key_0 IS NOT NULL")


def probed_keys(link: Link) -> tuple[str, ...]:
    """Links to one table can be probed together if this is the same for them."""
    return tuple(_Child.of(link).keys(link.parent_columns))


def probe_sql(links: Sequence[Link]) -> str:
    """A row for each link that has values: its index, the values tried, and those found.

    It reads the first rows of each child, and their parent once.
    """
    firsts = []
    for number, link in enumerate(links):
        child = _Child.of(link)
        values = _numbered(child.values(link.parent_columns))
        rows = f"SELECT {values} FROM {child.rows} WHERE {child.filled} LIMIT {_PROBED_CHILD_ROWS}"
        firsts.append(f"SELECT DISTINCT {number} AS link, * FROM ({rows}) AS firsts")
    keys = probed_keys(links[0])
    found = (
        f"SELECT DISTINCT {_numbered(keys)} FROM {links[0].parent.sql} AS other"
        f" WHERE EXISTS (SELECT 1 FROM probes WHERE {_equal(keys, 'probes')})"
    )
    equal = _equal([f"probes.key_{i}" for i in range(len(keys))], "hits")
    counts = _select(["link", "count(*)", "count(hits.key_0)"], "probes")
    return (
        f"WITH probes AS MATERIALIZED ({' UNION ALL '.join(firsts)})"
        f" {counts} LEFT JOIN ({found}) AS hits ON {equal} GROUP BY link"
    )


def types_sql(table: Table, column: Column, type_column: Column, most: int) -> str:
    """The commonest values of a type column, each with its rows in which `column` is filled."""
    rows = f"{table.sql} AS own WHERE {_filled([column, type_column])}"
    counts = _select([_spelt(type_column), "count(*)"], rows)
    return f"{counts} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {most}"


def texts_sql(table: Table, columns: Sequence[Column], most: int) -> str:
    """The first rows of some columns, as text."""
    return f"{_select(list(map(_spelt, columns)), table.sql)} AS own LIMIT {most}"


def extract_sql(table: Table, column: Column, where: Condition | None, most: int) -> str:
    """The first values under a condition, or elements of an array, as text."""
    child = _Child(table, (column,), where)
    value = _text(child.columns[0], f"own.{identifier(column.name)}")
    return f"{_select([value], child.rows)} WHERE {child.filled} LIMIT {most}"


def elements_sql(table: Table, array: Column) -> str:
    child = _Child(table, (array,), None)
    return f"{_select(['count(*)'], child.rows)} WHERE {child.filled}"
