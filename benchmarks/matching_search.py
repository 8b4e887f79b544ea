"""suggest_matches and relevant_tables over 100,000 columns, cut from the corpus's real ones."""

import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import mean, median

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

import attrudf
from benchmarks.engines import copy_to_postgres, postgres_with_extension
from benchmarks.timing import report, sql_seconds

TABLES, WIDTH, ROWS = 5000, 20, 100
_QUERIES = 30


def made_tables(corpus: Path, count: int) -> Iterator[pa.Table]:
    """Each has a few runs of columns from real tables, over some of their rows."""
    files = [
        f for folder in ("keys", "subjects") for f in sorted(corpus.glob(f"{folder}/*/*.parquet"))
    ]
    originals = [table for table in map(pq.read_table, files) if len(table) > ROWS]
    rng = Random(0)
    for _ in range(count):
        columns: dict[str, pa.ChunkedArray] = {}
        while len(columns) < WIDTH:
            original = rng.choice(originals)
            rows = original.slice(rng.randrange(len(original) - ROWS), ROWS)
            for name in rng.sample(
                rows.column_names, min(rows.num_columns, WIDTH - len(columns), 8)
            ):
                columns[name.lower()[:60] or "unnamed"] = rows[name]
        yield pa.table(columns)


def measure(engine: str, connection, pass_sql: str) -> None:
    connection.execute(f"CALL profile_schema('{'main' if engine == 'DuckDB' else 'public'}')")
    names = connection.execute(
        """SELECT table_name || '."' || column_name || '"' FROM information_schema.columns
        WHERE table_name LIKE 't%0' AND column_name NOT LIKE '%''%' ORDER BY 1"""
    ).fetchall()
    asked = [name for (name,) in Random(0).sample(names, _QUERIES)]
    baseline = "hashing every signature in SQL", sql_seconds(connection, pass_sql)
    calls = [f"SELECT confidence FROM suggest_matches('{name}', 10, 0)" for name in asked]
    report(f"{engine}: first suggest_matches", sql_seconds(connection, calls[0], 1), *baseline)
    warm = median(sql_seconds(connection, call, 2) for call in calls)
    report(f"{engine}: warm suggest_matches", warm, *baseline)
    relevant = sql_seconds(connection, "SELECT * FROM relevant_tables('t0', 0.3)", 2)
    report(f"{engine}: warm relevant_tables", relevant, *baseline)
    agreements = []
    for name, call in list(zip(asked, calls, strict=True))[: _QUERIES // 3]:
        tenth = f"SELECT confidence FROM match_column('{name}') WHERE rank = 10"
        least = connection.execute(tenth).fetchall()[0][0] * 0.998  # equals may swap places
        agreements += [confidence >= least for (confidence,) in connection.execute(call).fetchall()]
    print(f"{engine}: {mean(agreements):.1%} of the top ten are those of exhaustive scoring")


def main(corpus: Path, tables: int = TABLES) -> None:
    with attrudf.connect() as connection:
        for number, rows in enumerate(made_tables(corpus, tables)):
            connection.from_arrow(rows).create(f"t{number}")
        measure("DuckDB", connection, "SELECT max(md5(signature)) FROM attrudf.signatures")
    with postgres_with_extension() as (_, postgres):
        for number, rows in enumerate(made_tables(corpus, tables)):
            copy_to_postgres(duckdb.from_arrow(rows), postgres, f"t{number}")
        measure("PostgreSQL", postgres, "SELECT max(md5(signature)) FROM attrudf.signatures")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
