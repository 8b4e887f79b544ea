"""A small generated database, and a tour of what attrudf says about it."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from attrudf.demo import shop
from attrudf.engines.duckdb.queries import translated_errors
from attrudf.errors import InvalidArgument
from attrudf.plugin.duckdb import connect

_PROFILE = "CALL profile_schema('main')"
_TOUR = (
    ("Nine tables, no constraints, cryptic names. Summarise every column once.", _PROFILE),
    ("What does cm01 hold, and what of it is personal?", "SELECT * FROM classify_columns('cm01')"),
    ("Which columns hold the same as orders.loc?", "SELECT * FROM suggest_matches('orders.loc')"),
    (
        "How do the tables join, and what is broken?",
        "CALL verify_dependencies('main');\n"
        "SELECT child_table, child_columns, parent_table, parent_columns, status, orphan_rows\n"
        "FROM dependency_candidates WHERE confidence >= 0.5 ORDER BY 1, 2",
    ),
    (
        "Write the migration of cm01 into a new system's empty table.",
        "CREATE TABLE account (id int PRIMARY KEY, first_name text, last_name text, email text);\n"
        "SELECT * FROM mapping_sql('cm01', 'account')",
    ),
    (
        "Nobody knows what x17 is. Is it like a table that we do know?",
        "SELECT subject FROM learn_subject('cold store', 'sensor_log');\n"
        "SELECT * FROM recover_columns('x17')",
    ),
)


def tour() -> Iterator[tuple[str, str, list[str], list[Any]]]:
    """Each question with its SQL, and the columns and rows that this gives."""
    with translated_errors(), connect() as connection:
        _create_tables(connection)
        for question, statement in _TOUR:
            columns = [name for name, *_ in connection.execute(statement).description]
            yield question, statement, columns, connection.fetchall()


def save_database(path: str) -> None:
    """Write the tables, profiled, to a new DuckDB file."""
    _check_is_new(path)
    with translated_errors(), connect(f"duckdb:{path}") as connection:
        _create_tables(connection)
        connection.execute(_PROFILE)


def save_files(folder: str) -> None:
    """Write the tables to a new folder, with an inbox of files that have no header."""
    _check_is_new(folder)
    with_header = {f"legacy/{name}.csv": table for name, table in shop.legacy_tables().items()} | {
        "customers.csv": shop.new_customers(),
        "known/sensor_log.csv": shop.sensor_log(3),
        "known/payments.csv": shop.payments(5),
    }
    for name, table in with_header.items():
        _write(Path(folder, name), [table.column_names, *table.rows], ",")
    for name, table, delimiter in (
        ("a41.dat", shop.sensor_log(4).without_names(3, 0, 4, 2, 1), "|"),
        ("b07.txt", shop.payments(6).without_names(1, 3, 0, 2), "\t"),
        ("c93.csv", shop.legacy_tables()["sh05"], ","),
    ):
        _write(Path(folder, "inbox", name), table.rows, delimiter)


def _create_tables(connection: duckdb.DuckDBPyConnection) -> None:
    for name, table in shop.all_tables().items():
        connection.execute(f"CREATE TABLE {name} ({table.columns})")
        columns = list(map(list, zip(*table.rows, strict=True)))
        connection.from_arrow(pa.table(columns, table.column_names)).insert_into(name)


def _write(path: Path, rows: list[Any], delimiter: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


def _check_is_new(path: str) -> None:
    if os.path.lexists(path):
        raise InvalidArgument(f"{path} exists", "Remove it, or choose another name.")
