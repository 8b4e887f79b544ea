"""A SQLite file, copied into a database in memory with its declared keys. It is only read."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa

from attrudf.catalog.changes import digest
from attrudf.catalog.local import Owner
from attrudf.cli.database import Database, SourceArguments
from attrudf.cli.embedded import as_database, with_local_catalog
from attrudf.cli.output import PROGRESS, some
from attrudf.engines.duckdb.metadata import ignoring_case_sql, unenforced_key_sql
from attrudf.errors import BadFile
from attrudf.names import fold, identifier, parse_reference, reference, visible

_BATCH_ROWS = 50_000
_LARGEST_EXACT_FLOAT = 2**53
_WAL_FLAG = 18  # the byte of the header that is 2 in a database with a write-ahead log
# By a word in the declared type, in the order of SQLite's own rules for affinity.
_DECLARED_TYPES = {
    "INT": "BIGINT", "CHAR": "VARCHAR", "CLOB": "VARCHAR", "TEXT": "VARCHAR", "BLOB": "BLOB",
    "REAL": "DOUBLE", "FLOA": "DOUBLE", "DOUB": "DOUBLE", "NUM": "DOUBLE", "DEC": "DOUBLE",
    "BOOL": "BOOLEAN", "DATETIME": "TIMESTAMP", "TIMESTAMP": "TIMESTAMP", "DATE": "DATE",
}  # fmt: skip
# For each type, the SQLite condition on a value {0} under which the type holds it unchanged.
_HOLDS = {
    "BOOLEAN": "typeof({0}) = 'integer' AND {0} IN (0, 1)",
    "DATE": "typeof({0}) = 'text' AND date({0}, '+0 days') IS {0}",
    "TIMESTAMP": "typeof({0}) = 'text'"
    " AND datetime(substr({0}, 1, 19), '+0 days') IS substr({0}, 1, 19)"
    " AND (length({0}) = 19 OR length({0}) BETWEEN 21 AND 26"  # up to six digits of a second
    " AND rtrim(substr({0}, 20), '0123456789') = '.')",
    "BIGINT": "typeof({0}) = 'integer'",
    "DOUBLE": "typeof({0}) = 'real' OR typeof({0}) = 'integer'"
    f" AND {{0}} BETWEEN -{_LARGEST_EXACT_FLOAT} AND {_LARGEST_EXACT_FLOAT}",
    "BLOB": "typeof({0}) = 'blob'",
    "VARCHAR": "typeof({0}) = 'text'",
}
_READ_AS = {
    "BOOLEAN": pa.int64(),
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
    "BLOB": pa.binary(),
}


class _Column(NamedTuple):
    name: str
    declared_type: str
    is_required: bool
    place_in_key: int  # from 1; 0 if it is not in the primary key


@contextmanager
def open_sqlite(given: SourceArguments) -> Iterator[Database]:
    path = Path(os.path.realpath(given.words[0]))
    with as_database(duckdb.connect(), Path(given.words[0]).name) as database:
        try:
            with _reading(path) as file:
                names = _copy_tables(file, database, given)
        except sqlite3.Error as error:
            raise BadFile(f"{given.words[0]}: {error}") from error
        database.table_arguments, database.paths = list(given.words[1:]), [path]
        owner = Owner(
            f"the SQLite file {visible(str(path))}",
            f"sqlite-{digest(str(path))}",
            watched="sqlite:" if given.watches else "",
        )
        tables = {f"{path}{os.sep}{name}": reference(name) for name in names}
        with with_local_catalog(database, owner, tables, given.catalog):
            yield database


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One state of the file. Even a reader would leave a new log beside it, unless `immutable`."""
    with path.open("rb") as file:
        is_idle = file.read(_WAL_FLAG + 1)[-1] == 2 and not os.path.exists(f"{path}-wal")
    modified = path.stat().st_mtime_ns
    address = f"{path.as_uri()}?mode=ro&immutable={int(is_idle)}"
    with closing(sqlite3.connect(address, uri=True)) as connection:
        connection.text_factory = lambda data: data.decode(errors="backslashreplace")
        connection.execute("BEGIN")
        yield connection
    if is_idle and path.stat().st_mtime_ns != modified:
        raise BadFile(f"{path} changed while it was read", "Run the command again.")


def _copy_tables(file: sqlite3.Connection, database: Database, given: SourceArguments) -> list[str]:
    """A view can take any time to compute, so only those that the command names are copied."""
    assert database.connection
    listing = "SELECT name, type FROM pragma_table_list WHERE name NOT LIKE 'sqlite~_%' ESCAPE '~'"
    types = dict(sorted(file.execute(listing)))
    named = {fold(parse_reference(word)[-1]) for word in given.words[1:]}
    names = [name for name, own in types.items() if own == "table" or fold(name) in named]
    others = [visible(n) for n, own in types.items() if own != "shadow" and n not in names]
    if others and not named:
        given.remark(f"Views and virtual tables are read only when named: {some(others)}")
    copied, mixed = [], []
    for done, name in enumerate(names, start=1):
        try:
            mixed += [reference(name, own) for own in _copy_table(file, database.connection, name)]
            copied.append(name)
        except (sqlite3.OperationalError, duckdb.ParserException) as error:
            database.leave_out(f"cannot read {reference(name)}: {error}")
        PROGRESS.advance("loading tables", done, len(names))
    if mixed:
        given.remark(f"Read as text, for holding values of several types: {some(mixed)}")
    return copied


def _copy_table(file: sqlite3.Connection, copy: duckdb.DuckDBPyConnection, name: str) -> list[str]:
    """Gives the columns that became text for mixing types."""
    table, columns = identifier(name), _columns(file, name)
    fitting = {column.name: _data_type(file, name, column) for column in columns}
    types = [own or "VARCHAR" for own in fitting.values()]
    caseless = {own for own in _keys_ignoring_case(file, name) if fitting.get(own) == "VARCHAR"}
    definitions = [
        f"{identifier(column.name)} {own}{' NOT NULL' * column.is_required}"
        f" {ignoring_case_sql(column.name) if column.name in caseless else ''}"
        for column, own in zip(columns, types, strict=True)
    ]
    rows = file.execute(f"SELECT {', '.join(identifier(c.name) for c in columns)} FROM {table}")
    copy.execute(f"CREATE TABLE {table} ({', '.join(definitions + _foreign_keys(file, name))})")
    while batch := rows.fetchmany(_BATCH_ROWS):
        arrays = list(map(_to_arrow, zip(*batch, strict=True), types))
        copy.register("attrudf_batch", pa.table(arrays, names=list(map(str, range(len(types))))))
        copy.execute(f"INSERT INTO {table} FROM attrudf_batch")
        copy.unregister("attrudf_batch")
    for kind, key in _unique_keys(file, name):
        # SQLite lets a primary key be NULL, and tells 1 from '1'. Such a key stays undeclared.
        with suppress(duckdb.ConstraintException):
            copy.execute(f"ALTER TABLE {table} ADD {kind} ({', '.join(map(identifier, key))})")
    return [column for column, own in fitting.items() if own is None]


def _columns(file: sqlite3.Connection, table: str) -> list[_Column]:
    sql = 'SELECT name, upper(type), "notnull", pk FROM pragma_table_xinfo(?)'
    return list(map(_Column._make, file.execute(sql, [table])))


def _data_type(file: sqlite3.Connection, table: str, column: _Column) -> str | None:
    """One that holds every value, which the declared type need not do in SQLite."""
    words = (own for word, own in _DECLARED_TYPES.items() if word in column.declared_type)
    declared, value = next(words, "VARCHAR"), identifier(column.name)

    def holds(condition: str) -> bool:
        misfits = f"{value} IS NOT NULL AND NOT ({condition.format(value)})"
        return not file.execute(f"SELECT 1 FROM {identifier(table)} WHERE {misfits}").fetchone()

    if holds("0"):  # it has no values
        return declared
    # NUMERIC is also how ids are declared, so whole numbers stay integers.
    tried = [] if declared == "DOUBLE" else [declared]
    tried += ["BIGINT", "DOUBLE", "BLOB", "VARCHAR"]
    return next((own for own in tried if holds(_HOLDS[own])), None)


def _to_arrow(values: tuple[Any, ...], data_type: str) -> pa.Array:
    if data_type in _READ_AS:
        return pa.array(values, _READ_AS[data_type])
    texts = (v if v is None else f"\\x{v.hex()}" if type(v) is bytes else str(v) for v in values)
    return pa.array(texts, pa.large_string())


def _primary_key(file: sqlite3.Connection, table: str) -> list[str]:
    places = sorted((column.place_in_key, column.name) for column in _columns(file, table))
    return [name for place, name in places if place]


def _unique_keys(file: sqlite3.Connection, table: str) -> Iterator[tuple[str, list[str]]]:
    if primary := _primary_key(file, table):
        yield "PRIMARY KEY", primary
    sql = (
        "SELECT name FROM pragma_index_list(?) WHERE \"unique\" AND NOT partial AND origin != 'pk'"
    )
    seen = {tuple(primary)}
    for index in file.execute(sql, [table]).fetchall():
        key = tuple(
            name for (name,) in file.execute("SELECT name FROM pragma_index_info(?)", index)
        )
        if None not in key and key not in seen:  # None is an expression
            seen.add(key)
            yield "UNIQUE", list(key)


def _keys_ignoring_case(file: sqlite3.Connection, table: str) -> list[str]:
    """The columns that have COLLATE NOCASE in every unique index that holds them."""
    sql = """
        SELECT part.name FROM pragma_index_list(?) AS own, pragma_index_xinfo(own.name) AS part
        WHERE own."unique" AND NOT own.partial AND part.key
        GROUP BY part.name HAVING min(upper(part.coll) = 'NOCASE')
    """
    return [name for (name,) in file.execute(sql, [table])]


def _foreign_keys(file: sqlite3.Connection, table: str) -> list[str]:
    """SQLite enforces them only when asked to, and lets them name what does not exist."""
    sql = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'
    pairs = defaultdict(list)
    for number, parent, own, target in file.execute(sql, [table]).fetchall():
        pairs[number, parent].append((own, target))
    constraints = []
    for (_, parent), found in pairs.items():
        columns, targets = map(list, zip(*found, strict=True))
        targets = _primary_key(file, parent) if None in targets else targets
        existing = {fold(column.name) for column in _columns(file, parent)}
        if len(targets) == len(columns) and existing.issuperset(map(fold, targets)):
            constraints.append(unenforced_key_sql(columns, parent, targets))
    return constraints
