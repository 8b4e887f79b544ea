"""Signatures from Arrow data, which is how DuckDB and Spark hand over their rows."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import compress

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from attrudf.signature import Kind, Signature, Texts, compute_signatures, merge
from attrudf.signature.spans import SLACK
from attrudf.signature.texts import MAX_SEARCHED_BYTES, MAX_VALUE_BYTES, NULL_LENGTH

_HELD_BYTES = 1 << 26  # the more rows are counted together, the fewer values are summarised twice
_HELD_COUNTED_BYTES = 1 << 22
_WORTH_COUNTING_ROWS = 50_000  # below this, one pass over all the columns together is faster
_TRIAL_ROWS = 20_000
_MOSTLY_DISTINCT = 0.97  # of the trial; counting such a column costs more than it saves
_LARGE_STRING = pa.large_string()
_SPARE_BYTES = pa.Array.from_buffers(  # one string; pa.array would import pandas
    _LARGE_STRING, 1, [None, *map(pa.py_buffer, (np.array([0, SLACK]), bytes(SLACK)))]
)

_KINDS = (
    (pa.types.is_integer, Kind.NUMBER),
    (pa.types.is_floating, Kind.NUMBER),
    (pa.types.is_decimal, Kind.NUMBER),
    (pa.types.is_date, Kind.DATE),
    (pa.types.is_timestamp, Kind.DATE),
    (pa.types.is_time, Kind.TIME),
    (pa.types.is_interval, Kind.INTERVAL),
    (pa.types.is_duration, Kind.INTERVAL),
    (pa.types.is_boolean, Kind.BOOLEAN),
    (pa.types.is_binary, Kind.BINARY),
    (pa.types.is_large_binary, Kind.BINARY),
    (pa.types.is_binary_view, Kind.BINARY),
    (pa.types.is_fixed_size_binary, Kind.BINARY),
    (pa.types.is_nested, Kind.NESTED),
)
_ARROW_SPELLS_RIGHT = (
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_integer,
    pa.types.is_boolean,
    pa.types.is_null,
)


class ArrowReader:
    """Takes the rows of one table, from any number of threads, in bounded memory."""

    def __init__(self, *, holds_all: bool = False, is_counted: bool = False) -> None:
        """`is_counted` says that the last column tells how often each row occurs."""
        self._holds_all = holds_all
        self._summarise = _summarise_counted if is_counted else _summarise
        self._most_bytes = _HELD_COUNTED_BYTES if is_counted else _HELD_BYTES
        self._lock = threading.Lock()
        self._held: list[pa.Table] = []
        self._held_bytes = 0
        self._signatures: list[Signature] = []

    def add(self, rows: pa.Table) -> None:
        with self._lock:
            self._held.append(rows)
            self._held_bytes += 0 if self._holds_all else rows.get_total_buffer_size()
            if self._held_bytes < self._most_bytes:
                return
            full, self._held, self._held_bytes = self._held, [], 0
        signatures = self._summarise(pa.concat_tables(full))
        with self._lock:
            self._signatures = _merge_columns(self._signatures, signatures)

    def texts(self) -> list[Texts]:
        """The rows of a reader that holds all; no column if no row came."""
        return to_texts(pa.concat_tables(self._held).columns) if self._held else []

    def signatures(self) -> list[Signature]:
        """A signature a column; none if no row came."""
        held = self._summarise(pa.concat_tables(self._held)) if self._held else []
        return _merge_columns(self._signatures, held)


def _merge_columns(some: list[Signature], others: list[Signature]) -> list[Signature]:
    if some and others:
        return [merge(pair) for pair in zip(some, others, strict=True)]
    return some or others


def _summarise(rows: pa.Table) -> list[Signature]:
    if len(rows) < _WORTH_COUNTING_ROWS:
        return compute_signatures(to_texts(rows.columns))
    return [compute_signatures([_counted_texts(column)])[0] for column in rows.columns]


def _summarise_counted(rows: pa.Table) -> list[Signature]:
    *columns, counts = rows.columns
    repeats = np.from_dlpack(counts.combine_chunks()).astype(np.int64)
    return compute_signatures([replace(texts, repeats=repeats) for texts in to_texts(columns)])


def _counted_texts(column: pa.ChunkedArray) -> Texts:
    """Each distinct value once, with its count: most columns have far fewer values than rows."""
    is_extension = isinstance(column.type, pa.BaseExtensionType)
    if is_extension or pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        return to_texts([column])[0]
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pc.count_distinct(column[:_TRIAL_ROWS]).as_py() > _MOSTLY_DISTINCT * _TRIAL_ROWS:
        return replace(to_texts([column])[0], repeats=np.ones(len(column), int))
    values, counts = pc.value_counts(column).flatten()
    return replace(to_texts([pa.chunked_array([values])])[0], repeats=counts.to_numpy())


def to_texts(columns: Sequence[pa.ChunkedArray]) -> list[Texts]:
    """Columns of equal length, spelt as PostgreSQL spells them."""
    kinds = [_kind(column.type) for column in columns]
    spelt = list(columns)
    hard = [
        i
        for i, column in enumerate(columns)
        if not _arrow_spells_right(column.type) and column.null_count < len(column)
    ]
    if hard:
        rows = pa.Table.from_arrays([columns[i] for i in hard], [f"c{i}" for i in hard])
        spellings = ", ".join(_spelling(f"c{i}", columns[i].type) for i in hard)
        with _speller().cursor() as cursor:
            texts = cursor.from_arrow(rows).project(spellings).to_arrow_table()
        for i, column in zip(hard, texts.columns, strict=True):
            spelt[i] = column
    return _from_strings(spelt, kinds) if columns else []


@cache
def _kind(arrow_type: pa.DataType) -> Kind:
    return next((kind for applies, kind in _KINDS if applies(arrow_type)), Kind.TEXT)


@cache
def _arrow_spells_right(arrow_type: pa.DataType) -> bool:
    return any(applies(arrow_type) for applies in _ARROW_SPELLS_RIGHT)


@cache
def _speller() -> duckdb.DuckDBPyConnection:
    """A database of our own, so that no setting of the user's changes a spelling."""
    connection = duckdb.connect(config={"threads": 1, "enable_external_access": False})
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    return connection


def _spelling(column: str, arrow_type: pa.DataType) -> str:
    text = f"{column}::VARCHAR"
    if pa.types.is_floating(arrow_type):
        return (
            f"CASE WHEN isfinite({column}) THEN {text} WHEN isnan({column}) THEN 'NaN'"
            f" ELSE replace({text}, 'inf', 'Infinity') END"
        )
    if pa.types.is_decimal(arrow_type) and arrow_type.precision == arrow_type.scale:
        return rf"regexp_replace({text}, '^(-?)\.', '\10.')"
    if _kind(arrow_type) == Kind.DATE and getattr(arrow_type, "unit", "") != "ns":
        era_last = f"replace({text}, ' (BC)', '') || ' BC'"
        is_bc = f"{column} < '0001-01-01' AND isfinite({column})"
        return f"CASE WHEN {is_bc} THEN {era_last} ELSE {text} END"
    if _kind(arrow_type) == Kind.INTERVAL:
        return f"replace({text}, 'month', 'mon')"
    if _kind(arrow_type) == Kind.BINARY:
        return rf"'\x' || lower(left(hex({column}), {MAX_VALUE_BYTES}))"
    if pa.types.is_list(arrow_type) or pa.types.is_large_list(arrow_type):
        text = f"{column}[:{MAX_SEARCHED_BYTES // 2}]::VARCHAR"
    return f"left({text}, {MAX_SEARCHED_BYTES})" if pa.types.is_nested(arrow_type) else text


def _from_strings(columns: Sequence[pa.ChunkedArray], kinds: list[Kind]) -> list[Texts]:
    """All in one buffer, so that a wide table costs few calls."""
    rows = len(columns[0])
    is_filled = [column.null_count < rows for column in columns]
    filled = [column.cast(_LARGE_STRING) for column in compress(columns, is_filled)]
    strings = pa.concat_arrays([*(chunk for own in filled for chunk in own.chunks), _SPARE_BYTES])
    validity, offset_buffer, content = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(strings))
    data = np.frombuffer(content, np.uint8, offsets[-1] + SLACK)
    starts, lengths = offsets[:-1], np.diff(offsets)
    if strings.null_count:
        bits = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
        lengths[bits[: len(lengths)] == 0] = NULL_LENGTH
    shape = len(filled), rows
    spans = zip(starts.reshape(shape), lengths.reshape(shape), strict=True)
    nulls = np.broadcast_to([[0], [NULL_LENGTH]], (2, rows))
    return [
        Texts(kind, data, *(next(spans) if has_values else nulls))
        for kind, has_values in zip(kinds, is_filled, strict=True)
    ]
