"""profile_schema on PostgreSQL when nothing has changed, against its first run."""

from pathlib import Path

import duckdb

from benchmarks.engines import copy_to_postgres, postgres_with_extension
from benchmarks.inputs import SHAPES
from benchmarks.timing import report, run_sql, sql_seconds

_PROFILE = "CALL profile_schema('public')"


def main(corpus: Path) -> None:
    for name in ("many tables", "wide", "long"):
        with duckdb.connect() as duck, postgres_with_extension() as (_, postgres):
            for table in SHAPES[name].create(duck):
                copy_to_postgres(duck.table(table), postgres, table)
            postgres.execute("VACUUM ANALYZE")
            run_sql(postgres, "TABLE skipped_columns")  # so that the first run imports nothing
            first = sql_seconds(postgres, _PROFILE, runs=1)
            report(f"{name}, unchanged", sql_seconds(postgres, _PROFILE), "the first run", first)
