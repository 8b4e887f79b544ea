"""profile_table against each engine's own profiler, and the aggregate against plain SQL."""

import string
from pathlib import Path

import attrudf
from attrudf.names import literal
from benchmarks.engines import copy_to_postgres, postgres_with_extension, tpch_files
from benchmarks.timing import report, sql_seconds

PROFILE = "SELECT * FROM profile_table('lineitem', exact => {})"
EMAILS = """
    CREATE TABLE emails AS
    SELECT 'user' || substr(md5(i::text), 1, 8) || '@'
        || (ARRAY['mail', 'post', 'example'])[1 + i % 3] || '.org' AS v
    FROM generate_series(1, 2000000) AS i
"""


def features_in_plain_sql() -> str:
    singles = string.ascii_letters + string.digits + " " + string.punctuation
    classes = (
        "[ -/:-@[-`{-~]",
        "[aeiou]",
        "[AEIOU]",
        "[a-z]",
        "[A-Z]",
        "[a-zA-Z]",
        "[0-9]",
        "[a-zA-Z0-9]",
    )
    tests = [f"strpos(v, {literal(single)}) > 0" for single in singles]
    tests += [f"v ~ {literal(members)}" for members in classes]
    return f"SELECT {', '.join(f'count(*) FILTER (WHERE {test})' for test in tests)} FROM emails"


def main(corpus: Path) -> None:
    with tpch_files() as tpch, attrudf.connect(tpch / "tpch.duckdb") as duck:
        duck.execute("SET enable_progress_bar = false")
        duck.read_parquet(str(tpch / "lineitem.parquet")).create("lineitem")
        duck.execute("CHECKPOINT")
        summarize = sql_seconds(duck, "SUMMARIZE lineitem")
        for exact in (False, True):
            ours = sql_seconds(duck, PROFILE.format(exact))
            report(
                f"DuckDB profile_table(lineitem, exact => {exact})", ours, "SUMMARIZE", summarize
            )

        with postgres_with_extension() as (_, postgres):
            copy_to_postgres(duck.table("lineitem"), postgres, "lineitem")
            postgres.execute(EMAILS)
            postgres.execute("VACUUM ANALYZE")
            postgres.execute("CHECKPOINT")
            ours = sql_seconds(postgres, PROFILE.format(False))
            report(
                "PostgreSQL profile_table(lineitem)",
                ours,
                "ANALYZE",
                sql_seconds(postgres, "ANALYZE lineitem"),
            )
            ours = sql_seconds(postgres, "SELECT column_signature(v) FROM emails")
            baseline = sql_seconds(postgres, features_in_plain_sql())
            report(
                "PostgreSQL column_signature, 2 million texts",
                ours,
                "103 plain aggregates",
                baseline,
            )
