"""How time and memory grow with ten times the rows, the columns or the tables."""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import duckdb
import psycopg

import attrudf
from benchmarks.engines import copy_to_postgres, postgres_with_extension
from benchmarks.inputs import Shape
from benchmarks.timing import run_sql

STEPS = {
    "rows": Shape(tables=1, columns=8, rows=1_000_000),
    "columns": Shape(tables=1, columns=80, rows=5000),
    "tables": Shape(tables=100, columns=12, rows=300),
}
_PEAK_OF_BACKEND = r"SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\s*(\d+)')::int"


def on_duckdb(path: Path, exact: bool) -> tuple[float, float]:
    """Seconds, and peak megabytes. The limit keeps DuckDB's cache of the table from counting."""
    with attrudf.connect(path, read_only=True, config={"memory_limit": "200MB"}) as duck:
        duck.execute("SET enable_progress_bar = false")
        start = time.perf_counter()
        run_sql(duck, f"CALL profile_schema('main', exact => {exact})")
        seconds = time.perf_counter() - start
        return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def on_postgres(url: str, exact: bool) -> tuple[float, float]:
    """Seconds, and peak megabytes, of which up to 128 are shared buffers."""
    with psycopg.connect(url, autocommit=True) as postgres:
        start = time.perf_counter()
        run_sql(postgres, f"CALL profile_schema('public', exact => {exact})")
        seconds = time.perf_counter() - start
        ((kilobytes,),) = postgres.execute(_PEAK_OF_BACKEND).fetchall()
        return seconds, kilobytes / 1024


def measure(shape: Shape) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder, postgres_with_extension() as (url, postgres):
        path = Path(folder, "data.duckdb")
        with duckdb.connect(path) as duck:
            duck.execute("SET enable_progress_bar = false")
            for table in shape.create(duck):
                copy_to_postgres(duck.table(table), postgres, table)
        postgres.execute("VACUUM")
        results = {}
        for exact, how in (False, "sampled"), (True, "exact"):
            if exact and shape.rows < STEPS["rows"].rows:
                break  # the sample was the whole table
            with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
                results[f"DuckDB, {how}"] = fresh.submit(on_duckdb, path, exact).result()
            results[f"PostgreSQL, {how}"] = on_postgres(url, exact)
        return results


def main(corpus: Path) -> None:
    for dimension, shape in STEPS.items():
        size = getattr(shape, dimension)
        small, large = measure(shape), measure(replace(shape, **{dimension: 10 * size}))
        for way, (seconds, megabytes) in small.items():
            more_seconds, more_megabytes = large[way]
            print(
                f"profile_schema, {size:,} to {10 * size:,} {dimension}, {way}:".ljust(72),
                f"{seconds:6.2f} to {more_seconds:6.2f} s {more_seconds / seconds:5.1f}x",
                f"  {megabytes:4.0f} to {more_megabytes:4.0f} MB",
            )
