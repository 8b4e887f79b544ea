"""From a path to a table in DuckDB."""

import glob
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from attrudf.database_files import is_sqlite_file
from attrudf.errors import BadFile, InvalidArgument, InvalidName, LimitExceeded, QueryFailed
from attrudf.files.delimited import find_format, split_text
from attrudf.files.layout import find_table
from attrudf.files.options import LoadedFile, Options, checked_options
from attrudf.files.readers import read_json_lines, read_sheet, read_text
from attrudf.files.values import typed_table
from attrudf.names import identifier, literal, parse_reference

_DELIMITED = (".csv", ".tsv", ".tab", ".psv")
_JSON = (".jsonl", ".ndjson")
DATA_SUFFIXES = (*_DELIMITED, ".txt", ".dat", ".data", *_JSON, ".parquet", ".xlsx")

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
    ways, raises BadFile with the option that settles it, and creates nothing. See `Options`.
    """
    chosen = checked_options(options)
    parts = parse_reference(table_name, keep_case=True)
    if len(parts) > 3:
        raise InvalidName(f"{table_name!r} has too many parts", "Write table or schema.table.")
    loaded = LoadedFile(os.fspath(path), table_name)
    try:
        with _as_source(connection, Path(path).expanduser(), chosen, loaded) as source:
            create = "CREATE OR REPLACE" if chosen.replace else "CREATE"
            _create(connection, f"{create} TABLE {identifier(*parts)} AS FROM {source}", loaded)
            loaded.columns = connection.sql(f"FROM {source}").columns
    except OSError as error:
        raise BadFile(f"{loaded.path}: {(error.strerror or str(error)).lower()}") from error
    except UnicodeEncodeError as error:  # Arrow and DuckDB take paths as UTF-8
        raise BadFile(f"{loaded.path!a}: the name is not valid UTF-8", "Rename it.") from error
    except (BadFile, LimitExceeded) as error:
        raise type(error)(f"{loaded.path}: {error.message}", error.hint) from error.__cause__
    return loaded


@contextmanager
def _as_source(
    connection: duckdb.DuckDBPyConnection, path: Path, options: Options, loaded: LoadedFile
) -> Iterator[str]:
    """What a FROM clause needs to read the file's table."""
    if path.exists() and not path.is_file():
        raise BadFile("not a regular file")
    if is_sqlite_file(path):
        raise BadFile("a SQLite database", "The command attrudf takes it as its only source.")
    with path.open("rb") as file:
        magic = file.read(len(_PARQUET_MAGIC))
        file.seek(-len(magic), os.SEEK_END)
        is_parquet = magic == file.read() == _PARQUET_MAGIC or path.suffix.lower() == ".parquet"
    if is_parquet:
        yield _parquet_source(connection, path, loaded)
        return
    view = f"attrudf_{uuid.uuid4().hex}"
    connection.register(view, _read_table(path, magic in _WORKBOOK_MAGIC, options, loaded))
    try:
        yield view
    finally:
        connection.unregister(view)


def _parquet_source(connection: duckdb.DuckDBPyConnection, path: Path, loaded: LoadedFile) -> str:
    # DuckDB would take brackets in a path for a pattern, and a=b for a partition.
    source = f"read_parquet({literal(glob.escape(str(path.resolve())))}, hive_partitioning = false)"
    try:
        loaded.header = connection.sql(f"FROM {source}").columns
    except duckdb.Error as error:
        raise BadFile(f"not readable as Parquet ({str(error).splitlines()[0]})") from error
    return source


def _read_table(path: Path, is_workbook: bool, options: Options, loaded: LoadedFile) -> pa.Table:
    if is_workbook:
        grid = read_sheet(path, options, loaded)
    else:
        text = read_text(path, options.encoding, loaded)
        if not text or text.isspace():
            raise BadFile("no data")
        if _OTHER_DOCUMENT.match(text):
            raise BadFile("an HTML, XML or PDF document, not a table", "Export the data as CSV.")
        if _JSON_START.match(text) or path.suffix.lower() in _JSON:
            return read_json_lines(text, options, loaded)
        named_as_delimited = any(suffix.lower() in _DELIMITED for suffix in path.suffixes)
        text_format = find_format(text, options, named_as_delimited)
        loaded.delimiter = text_format.delimiter
        grid = split_text(text, text_format, options)
        del text  # frees its memory for the typed columns
    return typed_table(find_table(grid, options, loaded), options, loaded)


def _create(connection: duckdb.DuckDBPyConnection, statement: str, loaded: LoadedFile) -> None:
    try:
        [(loaded.row_count,)] = connection.execute(statement).fetchall()
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        if isinstance(error, duckdb.CatalogException) and "already exists" in cause:
            hint = "Choose another name, or pass replace=True."
            raise InvalidArgument(f"table {loaded.table_name} already exists", hint) from error
        raise QueryFailed(f"cannot create {loaded.table_name}: {cause}") from error
