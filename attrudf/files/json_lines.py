"""JSON Lines, read by DuckDB. The file's own types stand, and dates are found as in other files."""

import json
import re
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from attrudf.errors import BadFile
from attrudf.files.columns import typed_table
from attrudf.files.dates import read_dates
from attrudf.files.layout import Body
from attrudf.files.options import Options
from attrudf.files.report import LoadedFile, counted
from attrudf.names import identifier, literal

LARGEST_INTEGER = float(2**63)
# DuckDB would read 01-02-2024 with the day first. No value has this form, so it reads no dates.
_NO_DATES = "dateformat = 'never %Y', timestampformat = 'never %Y'"
# Every row counts for the types, and every key is a column however rare it is.
_EVERY_KEY = "sample_size = -1, field_appearance_threshold = 0, map_inference_threshold = -1"
# Or a Markdown fence. No line of JSON starts so, since a string cannot hold a line end.
_COMMENT_LINE = re.compile(rb"^ *(?://|#|```).*", re.MULTILINE)
_NEXT_VALUE = re.compile(r"\S")


def read_json_lines(text: bytes, options: Options, report: LoadedFile) -> pa.Table:
    text, comments = _COMMENT_LINE.subn(b"", text)
    if comments:
        report.notes.append(f"{counted(comments, 'comment')} left out")
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as scratch:
        copy = Path(folder, "rows.json")
        copy.write_bytes(text)
        try:
            table, mixed = _read(scratch, literal(str(copy)))
        except duckdb.Error as error:
            cause = _syntax_error(text) or str(error).partition("\n")[0].replace(
                f' in file "{copy}"', ""
            )
            raise BadFile(f"not valid JSON Lines ({cause})", "Write one object a line.") from error
    columns = dict(zip(table.column_names, table.columns, strict=True))
    report.header = table.column_names
    untyped = {
        name: values.cast(pa.string())
        for name, values in columns.items()
        if name in mixed
        or pa.types.is_null(values.type)
        or (name in options.text_columns and not pa.types.is_nested(values.type))
        or (pa.types.is_string(values.type) and read_dates(values))
    }
    typed = typed_table(Body(untyped, np.arange(len(table))), options, report)
    return pa.table(columns | dict(zip(typed.column_names, typed.columns, strict=True)))


def _syntax_error(data: bytes) -> str | None:
    """The first one, with its line. DuckDB's own message names the wrong line."""
    text, decoder, position = data.decode(), json.JSONDecoder(parse_int=str), 0
    try:
        while start := _NEXT_VALUE.search(text, position):
            _, position = decoder.raw_decode(text, start.start())
    except json.JSONDecodeError as error:
        return f"line {error.lineno}, column {error.colno}: {error.msg.lower()}"
    except RecursionError:
        return "nested too deeply"
    return None


def _read(scratch: duckdb.DuckDBPyConnection, path: str) -> tuple[pa.Table, list[str]]:
    """The rows, and the names of the columns that mix types, which come as text."""
    rows = scratch.sql(f"FROM read_json({path}, records = true, {_NO_DATES}, {_EVERY_KEY})")
    mixed = [name for name, kind in zip(rows.columns, rows.types, strict=True) if kind == "JSON"]
    selected = [
        f"{identifier(name)} ->> '$' AS {identifier(name)}" if name in mixed else identifier(name)
        for name in rows.columns
    ]
    table = rows.select(", ".join(selected)).to_arrow_table()
    for at, name in enumerate(table.column_names):
        # Integers too long for DuckDB come as doubles, short of their last digits.
        values = table[name]
        if pa.types.is_floating(values.type) and pc.max(pc.abs(values)).as_py() >= LARGEST_INTEGER:
            exact = scratch.sql(f"FROM read_json({path}, columns = {{{literal(name)}: 'VARCHAR'}})")
            table = table.set_column(at, name, exact.to_arrow_table()[0])
            mixed.append(name)
    return table, mixed
