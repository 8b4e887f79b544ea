"""Many tables, many columns, long values and many rows, within the bounds of docs/security.md."""

import re
import subprocess
import sys

MEGABYTE = 1 << 20
BOUND = 400 * MEGABYTE  # what a call may add to its process, besides copies of the largest value
TABLES = 5000


def peak_memory(status):
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024


def postgres_growth(conninfo, connect, *calls):
    """How far the calls raise the peak memory of a backend that has loaded the package."""
    db = connect(conninfo)
    db.execute("SET max_parallel_workers_per_gather = 0", "TABLE column_signatures")
    status = "SELECT pg_read_file('/proc/self/status')"
    before = peak_memory(db.value(status))
    db.execute(*calls)
    return peak_memory(db.value(status)) - before


DUCKDB_GROWTH = """
import pathlib, sys, attrudf
connection = attrudf.connect(config={"threads": 2})
connection.execute(sys.argv[1])
for sql in "SELECT column_signature([1])", *sys.argv[2:]:
    connection.execute(sql).fetchall()
    print(pathlib.Path("/proc/self/status").read_text().replace("\\n", " "))
assert connection.execute("FROM skipped_columns").fetchall() == []
"""


def duckdb_growth(setup, *calls):
    command = [sys.executable, "-c", DUCKDB_GROWTH, setup, *calls]
    first, *_, last = subprocess.check_output(command, text=True).splitlines()
    return peak_memory(last) - peak_memory(first)


def test_five_thousand_tables_inside_a_transaction(postgres):
    """With keys, so that their locks, if kept, would overflow the default lock table."""
    postgres.execute(f"""
        DO $$ BEGIN FOR i IN 1..{TABLES} LOOP
            EXECUTE format('CREATE TABLE t%s (v int PRIMARY KEY)', i);
            IF i % 500 = 0 THEN COMMIT; END IF;
        END LOOP; END $$
    """)
    notices = []
    postgres.connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    postgres.execute("BEGIN")
    postgres.profile()
    assert postgres.value("SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()") < 200
    postgres.execute("COMMIT")
    assert any(re.fullmatch(rf"profiling tables: \d+ of {TABLES}", text) for text in notices)
    state = "SELECT count(*), max(profiled_at) FROM column_signatures"
    (first,) = postgres.rows(state)
    postgres.profile()
    assert postgres.rows(state) == [(TABLES, first[1])]


def wide_table(value, rows):
    columns = ", ".join(f"{value} AS c{i}" for i in range(1600))
    return f"CREATE VIEW wide AS SELECT {columns} FROM generate_series(1, {rows}) AS t (i)"


def test_1600_columns_on_postgres(postgres, conninfo, connect):
    postgres.execute(wide_table("nullif(i % 2, 1)", 10_000))
    assert postgres_growth(conninfo, connect, "SELECT * FROM profile_table('wide')") < BOUND
    counts = "SELECT count(*), min(row_count), min(null_fraction) FROM column_signatures"
    assert postgres.rows(counts) == [(1600, 10_000, 0.5)]


def test_1600_columns_on_duckdb():
    sample_bytes = 1600 * 3000 * 8
    growth = duckdb_growth(wide_table("i % 2", 3000), "FROM profile_table('wide')")
    assert growth < BOUND + 4 * sample_bytes


def test_values_of_100_megabytes_on_postgres(postgres, conninfo, connect):
    value = f"repeat('é', {50 * MEGABYTE})"
    postgres.execute(
        f"CREATE TABLE one AS SELECT {value} AS v, convert_to({value}, 'UTF8') AS b",
        "CREATE VIEW t AS SELECT v, b FROM one, generate_series(1, 100)",
        "CREATE TABLE nested AS SELECT ARRAY[v] AS a FROM one",
        "CREATE VIEW digits AS SELECT 1e100000 + i AS n FROM generate_series(1, 4000) i",
    )
    flat = [f"SELECT * FROM profile_table('{name}')" for name in ("t", "digits")]
    flat.append("SELECT column_signature(v) FROM t")
    assert postgres_growth(conninfo, connect, *flat) < BOUND
    growth = postgres_growth(conninfo, connect, "SELECT * FROM profile_table('nested')")
    assert growth < BOUND + 5 * 100 * MEGABYTE
    longest = "SELECT signature_json(signature) ->> 'max_length' FROM column_signatures"
    assert postgres.column(longest) == ["1000"] * 4


def test_long_values_on_duckdb():
    """Beyond what DuckDB takes to scan them. Held whole, the sample would take 1 GB."""
    setup = f"""
        CREATE TABLE one AS SELECT repeat('x', {100 * MEGABYTE}) AS v, encode(v) AS b;
        CREATE VIEW many AS SELECT repeat('x', 100000) || range AS v FROM range(10000);
        SELECT max(hash(v)) FROM many
    """
    growth = duckdb_growth(setup, "FROM profile_table('one')", "FROM profile_table('many')")
    sample_bytes = 10_000 * 10_000  # with its values cut short
    assert growth < BOUND + 2 * sample_bytes


def test_nested_values_of_uneven_width(postgres, conninfo, connect):
    """One wide value must not make room for its width in every row of a batch."""
    rows = "CASE WHEN i % 20000 = 0 THEN {wide} ELSE {empty} END AS v"
    rows += " FROM generate_series(1, 100000) AS t (i)"
    postgres.execute(
        "CREATE TABLE t AS SELECT " + rows.format(wide="array_fill(i, '{100000}')", empty="'{}'")
    )
    assert postgres_growth(conninfo, connect, "SELECT * FROM profile_table('t', true)") < BOUND
    setup = "CREATE TABLE t AS SELECT " + rows.format(wide="range(100000)", empty="[]")
    assert duckdb_growth(setup, "FROM profile_table('t', true)") < BOUND


def test_the_aggregates_state_does_not_grow_with_its_rows(postgres):
    """So 50 million rows take what these do."""
    rows = "(SELECT md5(generate_series(1, 200000)::text) AS v) AS t"
    postgres.execute(
        "CREATE AGGREGATE state_of(anycompatible) (SFUNC = attrudf.add_value, STYPE = bytea)"
    )
    assert postgres.value(f"SELECT length(state_of(v)) FROM {rows}") < 40_000
    held = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE count(t.v) > 0"
    ((_, at_the_end),) = postgres.rows(f"SELECT column_signature(v), ({held}) FROM {rows}")
    assert at_the_end < 6 * MEGABYTE  # less than its values
