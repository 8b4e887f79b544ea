"""From a path to a table in DuckDB."""

import glob
import os
import re
import uuid
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from attrudf.errors import BadFile, InvalidArgument, InvalidName, LimitExceeded, QueryFailed
from attrudf.files.columns import typed_table
from attrudf.files.delimited import split_text
from attrudf.files.dialect import find_dialect
from attrudf.files.json_lines import read_json_lines
from attrudf.files.layout import find_table
from attrudf.files.options import Options, checked_options
from attrudf.files.report import LoadedFile
from attrudf.files.text import read_text
from attrudf.files.workbook import read_sheet
from attrudf.names import identifier, literal, parse_reference

_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_JSON_SUFFIXES = (".jsonl", ".ndjson")
DATA_SUFFIXES = (
    *_DELIMITED_SUFFIXES,
    ".txt",
    ".dat",
    ".data",
    *_JSON_SUFFIXES,
    ".parquet",
    ".xlsx",
)

_PARQUET_MAGIC = b"PAR1"
# A zip archive, or the older container that holds .xls and encrypted .xlsx.
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_OTHER_DOCUMENT = re.compile(rb"\s*(?:<(?:!doctype|html|\?xml)|%PDF-)", re.IGNORECASE)


def load_file(
    connection: duckdb.DuckDBPyConnection,
    path: str | os.PathLike[str],
    table_name: str,
    **options: Any,
) -> LoadedFile:
    """Create a table from a CSV, TSV, space-aligned, Parquet, JSON Lines or xlsx file.

    Returns what was taken for title, header and footnotes. Where the file can be read in two
    ways, raises BadFile with the option that settles it, and creates nothing.

    Options: encoding, delimiter, quote, sheet, header, title_rows, footnote_rows, pad_rows,
    decimal, date_order, missing, text_columns, replace.
    """
    chosen = checked_options(options)
    parts = parse_reference(table_name, keep_case=True)
    if len(parts) > 3:
        raise InvalidName(f"{table_name!r} has too many parts", "Write table or schema.table.")
    target = identifier(*parts)
    report = LoadedFile(os.fspath(path), table_name)
    try:
        _load(connection, Path(path).expanduser(), target, chosen, report)
    except OSError as error:
        raise BadFile(f"{report.path}: {(error.strerror or str(error)).lower()}") from error
    except UnicodeEncodeError as error:  # Arrow and DuckDB take paths as UTF-8
        raise BadFile(f"{report.path!a}: the name is not valid UTF-8", "Rename it.") from error
    except (BadFile, LimitExceeded) as error:
        raise type(error)(f"{report.path}: {error.message}", error.hint) from error.__cause__
    return report


def _load(
    connection: duckdb.DuckDBPyConnection,
    path: Path,
    target: str,
    options: Options,
    report: LoadedFile,
) -> None:
    if path.exists() and not path.is_file():
        raise BadFile("not a regular file")
    with path.open("rb") as file:
        magic = file.read(len(_PARQUET_MAGIC))
    if path.suffix.lower() == ".parquet" or (magic == _PARQUET_MAGIC and _ends_as_parquet(path)):
        _create(connection, target, _parquet_source(connection, path, report), options, report)
        return
    view = f"attrudf_{uuid.uuid4().hex}"
    connection.register(view, _read_table(path, magic in _WORKBOOK_MAGIC, options, report))
    try:
        _create(connection, target, view, options, report)
    finally:
        connection.unregister(view)


def _parquet_source(connection: duckdb.DuckDBPyConnection, path: Path, report: LoadedFile) -> str:
    # DuckDB would take brackets in a path for a pattern, and a=b for a partition.
    source = f"read_parquet({literal(glob.escape(str(path.resolve())))}, hive_partitioning = false)"
    try:
        report.header = connection.sql(f"FROM {source}").columns
    except duckdb.Error as error:
        raise BadFile(f"not readable as Parquet ({str(error).splitlines()[0]})") from error
    return source


def _ends_as_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-len(_PARQUET_MAGIC), os.SEEK_END)
        return file.read() == _PARQUET_MAGIC


def _read_table(path: Path, is_workbook: bool, options: Options, report: LoadedFile) -> pa.Table:
    if is_workbook:
        grid = read_sheet(path, options.sheet, report)
    else:
        text = read_text(path, options.encoding, report)
        if not text or text.isspace():
            raise BadFile("no data")
        if _OTHER_DOCUMENT.match(text):
            raise BadFile("an HTML, XML or PDF document, not a table", "Export the data as CSV.")
        if _JSON_START.match(text) or path.suffix.lower() in _JSON_SUFFIXES:
            return read_json_lines(text, options, report)
        named_as_delimited = any(suffix.lower() in _DELIMITED_SUFFIXES for suffix in path.suffixes)
        dialect = find_dialect(text, options, named_as_delimited)
        report.delimiter = dialect.delimiter
        grid = split_text(text, dialect, options)
        del text  # frees its memory for the typed columns
    return typed_table(find_table(grid, options, report), options, report)


def _create(
    connection: duckdb.DuckDBPyConnection,
    target: str,
    source: str,
    options: Options,
    report: LoadedFile,
) -> None:
    create = "CREATE OR REPLACE" if options.replace else "CREATE"
    try:
        [(report.row_count,)] = connection.execute(
            f"{create} TABLE {target} AS FROM {source}"
        ).fetchall()
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        if isinstance(error, duckdb.CatalogException) and "already exists" in cause:
            raise InvalidArgument(
                f"table {report.table_name} already exists",
                "Choose another name, or pass replace=True.",
            ) from error
        raise QueryFailed(f"cannot create {report.table_name}: {cause}") from error
    report.columns = connection.sql(f"FROM {source}").columns
