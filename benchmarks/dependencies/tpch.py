"""TPC-H at scale 1, against plain SQL and Desbordante: python -m benchmarks.dependencies.tpch"""

import tempfile
from contextlib import chdir
from itertools import permutations
from pathlib import Path

import duckdb

import attrudf
from attrudf.confidence import SUGGESTED
from attrudf.names import literal
from benchmarks.dependencies.accuracy import found_links
from benchmarks.engines import tpch_files
from benchmarks.timing import best_seconds, report
from training.dependencies.databases import true_link

_LINKS = {
    true_link(child, columns.split("+"), parent, keys.split("+"))
    for child, columns, parent, keys in map(
        str.split,
        """customer c_nationkey nation n_nationkey
        lineitem l_orderkey orders o_orderkey
        lineitem l_partkey part p_partkey
        lineitem l_suppkey supplier s_suppkey
        lineitem l_partkey+l_suppkey partsupp ps_partkey+ps_suppkey
        nation n_regionkey region r_regionkey
        orders o_custkey customer c_custkey
        partsupp ps_partkey part p_partkey
        partsupp ps_suppkey supplier s_suppkey
        supplier s_nationkey nation n_nationkey""".splitlines(),
    )
}


def _discover(connection: duckdb.DuckDBPyConnection) -> None:
    connection.execute("DROP SCHEMA IF EXISTS attrudf CASCADE")  # or a second run has nothing to do
    connection.execute("CALL verify_dependencies('main')")  # which profiles first
    found_links(connection)


def _by_anti_joins(connection: duckdb.DuckDBPyConnection, tables: list[str]) -> None:
    """Counts each column, then tests it against each unique one of its type that is as large.

    A test stops at the first orphan.
    """
    columns = []
    for table in tables:
        rows = connection.table(table)
        counts = ", ".join(f"count(DISTINCT {name})" for name in rows.columns)
        ((size, *distinct),) = rows.aggregate(f"count(*), {counts}").fetchall()
        for name, data_type, count in zip(rows.columns, rows.types, distinct, strict=True):
            columns.append((table, name, str(data_type), count, count == size))
    for child, parent in permutations(columns, 2):
        if parent[4] and child[2] == parent[2] and child[3] <= parent[3]:
            connection.execute(
                f"SELECT 1 FROM {child[0]} AS c"
                f" ANTI JOIN {parent[0]} AS p ON c.{child[1]} = p.{parent[1]} LIMIT 1"
            ).fetchall()


def _faida_seconds(connection: duckdb.DuckDBPyConnection, tables: list[str]) -> float:
    import desbordante

    # Faida leaves its work files in the current folder.
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        for table in tables:
            connection.table(table).write_csv(f"{directory}/{table}.csv")

        def run() -> None:
            faida = desbordante.ind.algorithms.Faida()
            faida.load_data(tables=[(f"{directory}/{table}.csv", ",", True) for table in tables])
            faida.execute(max_arity=2)  # the least that finds the composite key

        return best_seconds(run, runs=1)


def main(_: Path | None = None) -> None:
    with tpch_files() as folder, attrudf.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        tables = [path.stem for path in sorted(folder.glob("*.parquet"))]
        for table in tables:
            path = literal(f"{folder}/{table}.parquet")
            connection.execute(f"CREATE TABLE {table} AS FROM {path}")
        seconds = best_seconds(lambda: _discover(connection))
        found = {k for k, confidence in found_links(connection).items() if confidence >= SUGGESTED}
        print(f"TPC-H: {len(found & _LINKS)} of {len(_LINKS)} links, {len(found - _LINKS)} false")
        work = "TPC-H: profile, verify and list links"
        plain = best_seconds(lambda: _by_anti_joins(connection, tables), runs=1)
        report(work, seconds, "counts, anti-joins with LIMIT 1", plain)
        report(work, seconds, "Desbordante's Faida", _faida_seconds(connection, tables))


if __name__ == "__main__":
    main()
