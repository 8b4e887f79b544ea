"""The first call on a new connection, and --help, beside importing the libraries that they need."""

import compileall
import subprocess
import sys
from pathlib import Path

import psycopg

import attrudf
from benchmarks.engines import postgres_with_extension
from benchmarks.timing import best_seconds, report, run_sql

TABLES = "CREATE TABLE a AS SELECT 'x' AS v; CREATE TABLE b AS SELECT 'x' AS v"
FIRST_CALL = "SELECT * FROM suggest_matches('a.v', within => ARRAY['b'])"


def python_seconds(code: str) -> float:
    return best_seconds(
        lambda: subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    )


def new_backend_seconds(url: str, sql: str) -> float:
    def connect_and_run() -> None:
        with psycopg.connect(url) as connection:
            run_sql(connection, sql)

    return best_seconds(connect_and_run)


def main(corpus: Path) -> None:
    compileall.compile_dir(Path(attrudf.__file__).parent, quiet=1)  # as pip does
    command = [Path(sys.executable).with_name("attrudf"), "--help"]
    ours = best_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    report("attrudf --help", ours, "import click", python_seconds("import click"))

    code = (
        f"import attrudf; attrudf.connect().execute({TABLES!r}).execute({FIRST_CALL!r}).fetchall()"
    )
    libraries = python_seconds("import duckdb, numpy, pyarrow.compute; duckdb.connect()")
    report(
        "DuckDB, import, connect and first call",
        python_seconds(code),
        "import duckdb, numpy, pyarrow",
        libraries,
    )

    with postgres_with_extension() as (url, postgres):
        postgres.execute(TABLES)
        (source,) = postgres.execute(
            "SELECT prosrc FROM pg_proc WHERE oid = 'attrudf.call'::regproc"
        ).fetchall()[0]
        only_numpy = source.split("from attrudf")[0] + "import attrudf.plpython, numpy"
        libraries = new_backend_seconds(url, f"DO $python${only_numpy}$python$ LANGUAGE plpython3u")
        report(
            "PostgreSQL, connect and first call",
            new_backend_seconds(url, FIRST_CALL),
            "import numpy",
            libraries,
        )
