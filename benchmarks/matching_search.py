"""Searches of large catalogs, whose columns are cut from the corpus's real ones.

Each first call is made by a new process or backend. Its memory is that process's peak, less the
shared buffers that a backend has touched, which the server holds anyway. It needs Linux's /proc.
"""

import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import Any, NamedTuple

import duckdb
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq

import attrudf
from attrudf.names import identifier, literal
from benchmarks.engines import copy_to_postgres, postgres_with_extension
from benchmarks.timing import report, sql_seconds

SIZES = (20, 10), (2000, 10), (5000, 20)  # tables, and columns in each
ROWS = 100
_QUERIES, _COMPARED_QUERIES = 20, 6
_PASS = "SELECT max(md5(signature)) FROM attrudf.signatures"
_SAME_CONFIDENCE = 0.002


class FirstCall(NamedTuple):
    seconds: float
    peak_megabytes: float
    added_megabytes: float  # to the peak of the connected process


def made_tables(corpus: Path, count: int, width: int) -> Iterator[pa.Table]:
    """Each has a few runs of columns from real tables, over some of their rows."""
    files = [
        f for folder in ("keys", "subjects") for f in sorted(corpus.glob(f"{folder}/*/*.parquet"))
    ]
    originals = [table for table in map(pq.read_table, files) if len(table) > ROWS]
    rng = Random(0)
    for _ in range(count):
        columns: dict[str, pa.ChunkedArray] = {}
        while len(columns) < width:
            original = rng.choice(originals)
            rows = original.slice(rng.randrange(len(original) - ROWS), ROWS)
            for name in rng.sample(
                rows.column_names, min(rows.num_columns, width - len(columns), 8)
            ):
                columns[name.lower()[:60] or "unnamed"] = rows[name]
        yield pa.table(columns)


def connect(place: str | Path, *, read_only: bool = True) -> Any:
    """To a DuckDB file, or to a PostgreSQL URL."""
    if isinstance(place, Path):
        return attrudf.connect(place, read_only=read_only)
    return psycopg.connect(place, autocommit=True)


def peak_megabytes(process: int | str) -> float:
    kilobytes = dict(re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{process}/status").read_text()))
    return (int(kilobytes["VmHWM"]) - int(kilobytes["RssShmem"])) / 1024


def first_call(place: str | Path, sql: str) -> FirstCall:
    with closing(connect(place)) as connection:
        process = "self" if isinstance(place, Path) else connection.info.backend_pid
        before, start = peak_megabytes(process), time.perf_counter()
        connection.execute(sql).fetchall()
        seconds, peak = time.perf_counter() - start, peak_megabytes(process)
        return FirstCall(seconds, peak, peak - before)


def in_new_processes(place: str | Path, calls: list[str]) -> FirstCall:
    """The median of each figure."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        results = [pool.apply(first_call, (place, sql)) for sql in calls]
    return FirstCall(*map(median, zip(*results, strict=True)))


def asked_columns(connection: Any) -> list[str]:
    names = connection.execute(
        "SELECT table_name, column_name FROM information_schema.columns"
        " WHERE table_name LIKE 't%0' ORDER BY 1, 2"
    ).fetchall()
    return [literal(identifier(*name)) for name in Random(0).sample(names, _QUERIES)]


def agreement(connection: Any, name: str) -> float:
    """The share of the top ten confidences that are those of exhaustive scoring."""
    short, whole = (
        connection.execute(f"SELECT confidence FROM {call} ORDER BY rank LIMIT 10").fetchall()
        for call in (f"suggest_matches({name}, 10, 0)", f"match_column({name})")
    )
    return mean(abs(a - b) < _SAME_CONFIDENCE for (a,), (b,) in zip(short, whole, strict=True))


def measure(label: str, place: str | Path, smallest: FirstCall | None) -> FirstCall:
    """`smallest` is the first search of the smallest catalog."""

    with closing(connect(place)) as connection:
        asked = asked_columns(connection)
        calls = [f"SELECT * FROM suggest_matches({name})" for name in asked]
        first = in_new_processes(place, calls[:5])
        smallest = smallest or first
        baseline = f"the same in {SIZES[0][0]} tables", smallest.seconds
        report(f"{label}: first suggest_matches", first.seconds, *baseline)
        print(
            f"{label}: its peak is {first.peak_megabytes:.0f} MB,"
            f" of which the call added {first.added_megabytes:.0f} MB;"
            f" in {SIZES[0][0]} tables {smallest.peak_megabytes:.0f} MB"
            f" and {smallest.added_megabytes:.0f} MB"
        )
        baseline = "hashing every signature in SQL", sql_seconds(connection, _PASS)
        warm = median(sql_seconds(connection, call, 2) for call in calls)
        report(f"{label}: warm suggest_matches", warm, *baseline)
        for limit in ("top_k => 10", "0.3"):
            relevant = f"SELECT * FROM relevant_tables('t0', {limit})"
            found = len(connection.execute(relevant).fetchall())
            seconds = sql_seconds(connection, relevant, 1)
            report(f"{label}: relevant_tables({limit}), {found} found", seconds, *baseline)
        share = mean(agreement(connection, name) for name in asked[:_COMPARED_QUERIES])
        print(f"{label}: {share:.1%} of the top ten confidences are those of exhaustive scoring")
    return smallest


def main(corpus: Path, sizes: tuple[tuple[int, int], ...] = SIZES) -> None:
    smallest = None
    for count, width in sizes:
        with tempfile.TemporaryDirectory() as folder:
            with attrudf.connect(path := Path(folder, "tables.duckdb")) as connection:
                connection.begin()
                for number, rows in enumerate(made_tables(corpus, count, width)):
                    connection.from_arrow(rows).create(f"t{number}")
                connection.commit()
                connection.execute("CALL profile_schema('main')")
            smallest = measure(f"DuckDB, {count} x {width}", path, smallest)
    smallest = None
    for count, width in sizes:
        with postgres_with_extension() as (url, postgres):
            for number, rows in enumerate(made_tables(corpus, count, width)):
                copy_to_postgres(duckdb.from_arrow(rows), postgres, f"t{number}")
            postgres.execute("CALL profile_schema('public')")
            postgres.execute("VACUUM ANALYZE")
            smallest = measure(f"PostgreSQL, {count} x {width}", url, smallest)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
