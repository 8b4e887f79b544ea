"""The SQL calls on data frames: each copies its frames into a database in memory, and asks."""

import html
import re
from collections import namedtuple
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from numbers import Real
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from attrudf.confidence import SUGGESTED
from attrudf.engines.duckdb.queries import translated_errors
from attrudf.errors import InvalidArgument
from attrudf.files.header import column_names
from attrudf.names import identifier, visible
from attrudf.operations.arguments import check_share
from attrudf.plugin.duckdb import connect

_KEYS = (
    "SELECT table_name, columns, confidence, status, duplicate_keys FROM attrudf_key_candidates()"
)
_LINKS = """
    SELECT child_table, child_columns, parent_table, parent_columns, confidence, status,
        orphan_rows, duplicate_keys, condition, evidence
    FROM attrudf_dependency_candidates()
"""


def match(
    source: Any, target: Any, *, top_k: int = 1, min_confidence: float = SUGGESTED
) -> "Result":
    """For each column of `target`, the columns of `source` that hold the same thing."""
    sql = "FROM match_tables('source', 'target', top_k => ?, min_confidence => ?)"
    return _ask({"source": source, "target": target}, sql, top_k, min_confidence)


def classify(frame: Any, *, name: str = "frame") -> "Result":
    """What each column holds, and whether that is personal. A `name` such as customers helps."""
    return _ask({name: frame}, "FROM classify_columns(?)", identifier(name))


def keys(
    frames: Mapping[str, Any], *, unique: bool = False, min_confidence: float = SUGGESTED
) -> "Result":
    """The links between frames, tested on all rows. With `unique`, each frame's own keys."""
    if not isinstance(frames, Mapping) or not frames:
        hint = 'Write keys({"orders": orders, "customers": customers}).'
        raise InvalidArgument("keys takes frames by their names", hint)
    check_share("min_confidence", min_confidence)
    sql = f"{_KEYS if unique else _LINKS} WHERE confidence >= ?"
    return _ask(frames, sql, min_confidence, verify=True)


class Result:
    """Rows that a notebook shows as a table. Iterating gives named tuples."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self.columns: list[str] = table.column_names

    def to_arrow(self) -> pa.Table:
        return self._table

    def to_pandas(self) -> Any:
        return self._table.to_pandas()

    def to_polars(self) -> Any:
        import polars  # only those who ask have it

        return polars.from_arrow(self._table)

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Any]:
        row_type: Any = namedtuple("row_type", self.columns)  # type: ignore[misc]
        return (row_type(**row) for row in self._table.to_pylist())

    def __repr__(self) -> str:
        rows = [self.columns, *(list(map(_shown, row)) for row in self)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        def line(tag: str, values: Any) -> str:
            texts = (html.escape(_shown(value)) for value in values)
            return (
                "<tr>"
                + "".join(f'<{tag} style="text-align:left">{t}</{tag}>' for t in texts)
                + "</tr>"
            )

        body = "".join(line("td", row) for row in self)
        # Without these classes, a notebook sets the text between two dollar signs as a formula.
        table = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{table}<thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table>"


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if isinstance(value, float):
        return f"{value:.2f}"
    return "" if value is None else visible(str(value))


def _ask(frames: Mapping[str, Any], sql: str, *parameters: Any, verify: bool = False) -> Result:
    with connect() as connection, translated_errors():
        for name, frame in frames.items():
            connection.register("attrudf_frame", _to_arrow(str(name), frame))
            connection.execute(f"CREATE TABLE {identifier(str(name))} AS FROM attrudf_frame")
        connection.unregister("attrudf_frame")
        if verify:
            connection.execute("CALL verify_dependencies('main')")
        return Result(connection.sql(sql, params=parameters).to_arrow_table())


def _to_arrow(name: str, frame: Any) -> pa.Table:
    if hasattr(frame, "iloc"):
        labels, columns = _from_pandas(frame.to_frame() if frame.ndim == 1 else frame)
    else:
        try:
            table = pa.table(_collected(frame) if _is_polars(frame) else frame)
        except (TypeError, ValueError, pa.ArrowException) as error:
            raise InvalidArgument(
                f"cannot read {name}, a {type(frame).__name__}, as a table: {error}",
                "Pass a pandas or polars data frame, or an Arrow table.",
            ) from error
        # Arrow keeps the row numbers of a pandas frame that was filtered or sorted.
        table = table.drop_columns([own.name for own in table.schema if _numbers_rows(own)])
        labels, columns = table.column_names, table.columns
    if not columns:
        raise InvalidArgument(f"{name} has no columns")
    names = column_names(list(map(_label_text, labels)))
    return pa.table(list(map(_plain, columns)), names=names)


def _numbers_rows(field: pa.Field) -> bool:
    return field.name == "__index_level_0__" and pa.types.is_integer(field.type)


def _is_polars(frame: Any) -> bool:
    return any(own.__module__.startswith("polars.") for own in type(frame).__mro__)


def _collected(frame: Any) -> Any:
    """A polars frame. Arrow has no Int128, and would get the addresses of Python objects."""
    import polars

    frame = frame.to_frame() if isinstance(frame, polars.Series) else frame
    if not hasattr(frame, "lazy"):
        raise TypeError("it is no frame")
    as_text = polars.col(polars.Object).map_elements(str, return_dtype=polars.String)
    return frame.lazy().with_columns(as_text).cast({polars.Int128: polars.String}).collect()


def _label_text(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(filter(None, (_text(part) for part in parts if part is not None)))


def _text(value: Any) -> str:
    """101.0 is the id 101, as a spreadsheet or a NaN beside it left it."""
    text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return text.encode(errors="backslashreplace").decode()


def _from_pandas(frame: Any) -> tuple[list[Any], list[pa.Array]]:
    """The index counts as columns, unless it only numbers the rows or repeats a column."""
    only_numbers_rows = frame.index.name is None and frame.index.dtype.kind == "i"
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    labelled = [
        ("index" if level.name is None else level.name, level.to_series())
        for level in levels
        if not only_numbers_rows and not _repeats_a_column(level, frame)
    ]
    labelled += frame.items()
    return [label for label, _ in labelled], [_from_series(values) for _, values in labelled]


def _repeats_a_column(level: Any, frame: Any) -> bool:
    """A name is not enough: groupby('k').agg({'k': 'count'}) has two things called k."""
    name = _label_text(level.name)
    namesakes = (values for label, values in frame.items() if _label_text(label) == name)
    return any(values.equals(level.to_series(values.index)) for values in namesakes)


def _from_series(series: Any) -> pa.Array:
    """As text, if it mixes kinds of value, or has a type that Arrow or DuckDB lacks."""
    if series.dtype != object or _is_of_one_kind(series.dropna()):
        with suppress(pa.ArrowException, TypeError, OverflowError, UnicodeError):
            values = pa.array(series, from_pandas=True)
            if "extension<pandas" not in str(values.type):
                return values
    if series.dtype != object:  # Arrow refuses sparse and big-endian arrays, but not their values
        return _from_series(series.astype(object))
    return pa.array(list(map(_text, series)), pa.string(), mask=series.isna().to_numpy(bool))


def _is_of_one_kind(values: Any) -> bool:
    """Arrow would read two kinds as the first: a time as its day, or without its zone."""
    types = set(map(type, values))
    if all(issubclass(own, datetime) for own in types):
        return len({value.tzinfo is None for value in values}) < 2
    return len(types) < 2 or all(issubclass(own, Real) and own is not bool for own in types)


def _plain(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The values in the type that they would have in a table."""
    if pa.types.is_dictionary(values.type) and "string" not in str(values.type):
        values = values.cast(values.type.value_type)
    if re.match("decimal256|(large_)?binary", str(values.type)):
        with suppress(pa.ArrowInvalid):  # SAS and HDF5 give text as bytes
            return values.cast(pa.large_string())
    if not pa.types.is_floating(values.type):
        return values
    # NaN means missing. It also makes floats of a column of ids, which become integers again.
    values = values if values.type == pa.float64() else values.cast(pa.float32())
    values = pc.if_else(pc.is_nan(values), None, values)
    with suppress(pa.ArrowInvalid):  # the cast refuses to drop a fraction
        return values.cast(pa.int64()) if 0 < values.null_count < len(values) else values
    return values
