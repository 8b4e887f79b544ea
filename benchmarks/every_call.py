"""Times every public call through each way in, on inputs of several shapes.

The baseline of an input is DuckDB's SUMMARIZE of all its tables. Managed PostgreSQL is timed in
this process, on a server without the extension; the command line includes starting Python.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

import attrudf
from attrudf.cli.database import SourceArguments, open_database
from attrudf.names import literal
from attrudf.operations import OPERATIONS
from attrudf.operations.declaration import Style
from benchmarks.engines import copy_to_postgres, postgres_with_extension
from benchmarks.inputs import SHAPES, Shape
from benchmarks.timing import run_sql

SCHEMA, DOCUMENT = "<schema>", "<document>"
ONE_SIGNATURE = "(SELECT column_signature(c1) FROM (SELECT c1 FROM t0 LIMIT 100) AS few)"

# In an order in which each finds what it needs.
CALLS: dict[str, list[Any]] = {
    "profile_table": ["t0"],
    "profile_schema": [SCHEMA],
    "column_signatures": [],
    "skipped_columns": [],
    "suggest_matches": ["t0.c1"],
    "match_column": ["t0.c1"],
    "match_values": [["K-1", "K-22", "K-333"]],
    "match_tables": ["t0", "t1"],
    "relevant_tables": ["t0"],
    "confusable_columns": [],
    "dependency_candidates": [],
    "key_candidates": [],
    "verify_dependencies": [SCHEMA],
    "constraints_sql": [],
    "accept_link": ["t0", ["c1"], "t1", ["id"]],
    "join_sql": [["t0", "t1"]],
    "reject_link": ["t0", ["c1"], "t1", ["id"]],
    "link_decisions": [],
    "forget_link": ["t0", ["c1"], "t1", ["id"]],
    "catalog_changes": [],
    "acknowledge_changes": [],
    "reject_match": ["t0.id", "t1.c1"],
    "forget_match": ["t0.id", "t1.c1"],
    "accept_match": ["t0.c1", "t1.c1"],
    "accept_matches": ["t0", "t1"],
    "match_decisions": [],
    "mapping_sql": ["t0", "t1"],
    "match_schemas": [SCHEMA, SCHEMA],
    "migration_sql": [SCHEMA, SCHEMA],
    "learn_subject": ["thing", "t0"],
    "learnt_subjects": [],
    "detect_subject": ["t1"],
    "recover_columns": ["t1", "thing"],
    "forget_subject": ["thing"],
    "classify_columns": ["t0"],
    "classified_columns": [],
    "learn_semantic_type": ["thing", ["t0.c1"]],
    "learnt_semantic_types": [],
    "forget_semantic_type": ["thing"],
    "export_signatures": [],
    "import_signatures": [DOCUMENT, "far"],
    "forget_import": ["far"],
}
EXPRESSIONS = {
    "column_signature": "column_signature(c1) FROM t0",
    "merge_signatures": "merge_signatures(signature) FROM column_signatures",
    "signature_json": f"signature_json({ONE_SIGNATURE})",
    "signature_similarity": f"signature_similarity({ONE_SIGNATURE}, {ONE_SIGNATURE})",
}
COMMANDS = {
    "profile_schema": "profile {db}",
    "classified_columns": "classify {db}",
    "suggest_matches": "suggest {db} t0.c1",
    "match_values": "find {db} --value K-1 --value K-22",
    "match_tables": "match {db} t0 t1",
    "verify_dependencies": "keys {db}",
    "acknowledge_changes": "check {db}",
    "match_decisions": "decisions {db}",
    "learn_subject": "learn thing {db} t0",
    "detect_subject": "detect {db} t1",
    "export_signatures": "export {db} -o export.json",
    "import_signatures": "import {db} export.json --as far",
    "(report)": "report {db} -o report.html",
    "(dictionary)": "dictionary {db} -o dictionary.md",
}

Times = dict[str, float]


def seconds(work: Callable[[], object]) -> float:
    """Once only: several of these calls do less the second time."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_calls(call: Callable[[str, list[Any]], Any], schema: str) -> Times:
    times = {}
    for name, arguments in CALLS.items():
        if DOCUMENT in arguments:
            arguments = [call("export_signatures", [])[0][0], *arguments[1:]]
        arguments = [schema if argument == SCHEMA else argument for argument in arguments]
        times[name] = seconds(partial(call, name, arguments))
    return times


def time_sql(connection: Any, schema: str) -> Times:
    def call(name: str, arguments: list[Any]) -> Any:
        listed = ", ".join(literal(a) if isinstance(a, str) else f"ARRAY{a}" for a in arguments)
        form = {Style.VIEW: "SELECT * FROM {}", Style.PROCEDURE: "CALL {}({})"}
        result = connection.execute(
            form.get(OPERATIONS[name].style, "SELECT * FROM {}({})").format(name, listed)
        )
        return result.description and result.fetchall()

    call("skipped_columns", [])  # the cost of a first call is a benchmark of its own
    times = time_calls(call, schema)
    return times | {
        name: seconds(partial(run_sql, connection, f"SELECT {sql}"))
        for name, sql in EXPRESSIONS.items()
    }


def time_managed(url: str, folder: Path) -> Times:
    with open_database(SourceArguments((url,), catalog=str(folder / "managed.duckdb"))) as database:
        return time_calls(lambda name, arguments: database.call(name, *arguments).rows, "public")


def time_commands(database: Path) -> Times:
    def run(words: str) -> None:
        command = [
            Path(sys.executable).with_name("attrudf"),
            *words.format(db=database.name).split(),
        ]
        environment = os.environ | {"XDG_DATA_HOME": str(database.parent)}
        subprocess.run(
            command, cwd=database.parent, env=environment, check=True, capture_output=True
        )

    return {name: seconds(partial(run, words)) for name, words in COMMANDS.items()}


def measure(shape: Shape, folder: Path) -> tuple[float, dict[str, Times]]:
    with attrudf.connect(folder / "command.duckdb") as duck:
        duck.execute("SET enable_progress_bar = false")
        shape.create(duck)
    ways = {"command": time_commands(folder / "command.duckdb")}
    with (
        attrudf.connect(folder / "sql.duckdb") as duck,
        postgres_with_extension() as (url, postgres),
    ):
        duck.execute("SET enable_progress_bar = false")
        tables = shape.create(duck)
        postgres.execute("CREATE DATABASE managed")
        managed_url = make_conninfo(url, dbname="managed")
        with psycopg.connect(managed_url, autocommit=True) as managed:
            for connection in postgres, managed:
                for table in tables:
                    copy_to_postgres(duck.table(table), connection, table)
                connection.execute("VACUUM ANALYZE")
        baseline = sum(seconds(partial(run_sql, duck, f"SUMMARIZE {table}")) for table in tables)
        ways["DuckDB"] = time_sql(duck, "main")
        ways["PostgreSQL"] = time_sql(postgres, "public")
        ways["managed"] = time_managed(managed_url, folder)
    return baseline, ways


def main(corpus: Path, shapes: tuple[str, ...] = tuple(SHAPES)) -> None:
    assert OPERATIONS.keys() <= CALLS.keys() | EXPRESSIONS.keys(), "a call is not timed"
    for name in shapes:
        with tempfile.TemporaryDirectory() as folder:
            baseline, ways = measure(SHAPES[name], Path(folder))
        print(
            f"\n{name}: milliseconds, and times SUMMARIZE of every table ({1000 * baseline:.0f} ms)"
        )
        print(" " * 22, *(f"{way:>16}" for way in ways))
        for call in CALLS | EXPRESSIONS | COMMANDS:
            cells = [
                f"{1000 * t[call]:.0f} {t[call] / baseline:6.2f}x" if call in t else ""
                for t in ways.values()
            ]
            print(f"{call:22}", *(f"{cell:>16}" for cell in cells))
