"""Stopping a call. The work would take minutes, so the bounds can allow for a busy machine."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import duckdb
import psycopg
import pytest

import attrudf
from attrudf.operations.declaration import Operation
from attrudf.plugin.duckdb.background import BackgroundCall
from tests.databases import Database
from tests.safety.calls import SCHEMA_CALLS, make_shop, statements

PROMPTLY = 10  # seconds
ENDLESS = "SELECT i AS v FROM generate_series(1, 100000) AS s (i), generate_series(1, 1000000) AS t"


@contextmanager
def stopped_promptly(error):
    start = time.monotonic()
    with pytest.raises(error):
        yield
    assert time.monotonic() - start < PROMPTLY


@contextmanager
def after_a_moment(action):
    """Again and again, since one that comes before the statement has no effect."""
    is_over = threading.Event()

    def repeat():
        while not is_over.wait(0.5):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def test_a_timeout_stops_every_call_that_reads_a_table(postgres):
    make_shop(postgres)
    postgres.profile()
    postgres.execute(
        "SELECT * FROM learn_subject('people', 'customers')",
        "CREATE VIEW slow AS SELECT email FROM clients WHERE pg_sleep(600) IS NOT NULL",
        "SET statement_timeout = '200ms'",
    )
    read_no_rows = "_match", "_link", "join_sql", "constraints_sql", "acknowledge_changes"
    read_no_rows += SCHEMA_CALLS  # which leave views of other tables out
    for name, sql in statements(postgres, source="slow").items():
        if ("'slow" in sql or "'public'" in sql) and not name.endswith(read_no_rows):
            with stopped_promptly(psycopg.errors.QueryCanceled):
                postgres.execute(sql)
    postgres.execute("RESET statement_timeout")
    assert postgres.rows("SELECT * FROM skipped_columns") == []


def test_a_timeout_stops_a_call_that_only_computes(postgres):
    """No real input is sure to compute for minutes, so the session's own copy is slowed down."""
    make_shop(postgres)
    postgres.profile()
    postgres.execute(
        """
        DO LANGUAGE plpython3u $$
        import attrudf.catalog.entries
        def endless(encoded):
            for _ in range(10**10):
                pass
        attrudf.catalog.entries.decode = endless
        $$""".replace("\n        ", "\n")
    )
    postgres.execute("DELETE FROM attrudf.notes", "SET statement_timeout = '500ms'")
    for name in "confusable_columns", "dependency_candidates", "match_values":
        with stopped_promptly(psycopg.errors.QueryCanceled):
            postgres.execute(statements(postgres)[name])


def test_a_cancel_stops_the_aggregate_and_an_exact_profile(postgres):
    postgres.execute(f"CREATE VIEW endless AS {ENDLESS}")
    for sql in "column_signature(v) FROM endless", "* FROM profile_table('endless', true)":
        with (
            after_a_moment(postgres.connection.cancel),
            stopped_promptly(psycopg.errors.QueryCanceled),
        ):
            postgres.execute(f"SELECT {sql}")
    assert postgres.rows("SELECT * FROM column_signatures") == []


@pytest.mark.parametrize("stop", ["pg_cancel_backend", "pg_terminate_backend"])
def test_the_next_run_goes_on_where_a_stopped_one_was(postgres, conninfo, connect, stop):
    postgres.execute(
        "CREATE TABLE a AS SELECT 1 AS v, 1 AS w",
        "CREATE TABLE d AS TABLE a",
        "CALL profile_schema('public')",
        "INSERT INTO a VALUES (2, 2); INSERT INTO d VALUES (2, 2)",
        "SELECT pg_stat_force_next_flush()",
        # Long enough for the work so far to be committed.
        "CREATE VIEW b AS SELECT v FROM a WHERE v = 1 AND pg_sleep(0.3) IS NOT NULL",
        f"CREATE VIEW c AS SELECT {stop}(pg_backend_pid()) FROM a WHERE pg_sleep(0.01) IS NOT NULL",
    )
    with pytest.raises(psycopg.OperationalError):
        connect(conninfo).profile()
    state = (
        "SELECT table_name, row_count, profiled_at FROM column_signatures WHERE table_name <> 'b'"
    )
    stopped = postgres.rows(state)
    assert [row[:2] for row in stopped] == [("a", 2)] * 2 + [("d", 1)] * 2
    postgres.execute("DROP VIEW b, c")
    postgres.profile()
    finished = postgres.rows(state)
    assert finished[:2] == stopped[:2] and [row.row_count for row in finished] == [2] * 4


def wait_for_calls_to_end():
    for thread in threading.enumerate():
        if thread.name.startswith("attrudf"):
            thread.join(PROMPTLY)
            assert not thread.is_alive()


DUCKDB_CALLS = [
    "CALL profile_schema('main')",
    "CALL profile_schema('main', exact => true)",
    "CALL verify_dependencies('main')",
    "FROM profile_table('endless', exact => true)",
    "FROM export_signatures(['endless'])",
]


@pytest.mark.parametrize("threads", [1, 4])
def test_interrupt_stops_a_duckdb_call_and_its_work(threads):
    with attrudf.connect(config={"threads": threads}) as connection:
        db = Database(connection)
        db.execute("CREATE TABLE a AS FROM range(3)", f"CREATE VIEW endless AS {ENDLESS}")
        for sql in DUCKDB_CALLS:
            with after_a_moment(connection.interrupt), stopped_promptly(duckdb.InterruptException):
                db.rows(sql)
        wait_for_calls_to_end()
        db.execute("DROP VIEW endless")
        db.profile()
        assert db.column("SELECT table_name FROM column_signatures") == ["a"]


CTRL_C = f"""
import contextlib, signal, sys, attrudf, duckdb
signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores it
connection = attrudf.connect(config={{"threads": 4}})
connection.execute("CREATE VIEW endless AS {ENDLESS}")
for _ in range(4):  # DuckDB may run the call on the main thread or on another
    try:
        print("started", flush=True)
        with contextlib.suppress(RuntimeError, duckdb.Error):
            connection.execute(sys.argv[1]).fetchall()
    except KeyboardInterrupt:
        pass
connection.close()  # while the last call is still winding down
"""


CLOSE_AT_ONCE = f"""
import contextlib, gc, threading, attrudf, duckdb
with attrudf.connect() as connection, contextlib.suppress(duckdb.InterruptException):
    connection.execute("CREATE VIEW endless AS SELECT range AS v FROM range({10**15})")
    timer = threading.Timer(1, connection.interrupt)
    # In place of hashing every row, so that the call gets as far as reading them.
    attrudf.engines.duckdb.source.DuckDBSource.fingerprint = lambda *_: timer.start()
    connection.execute("CALL profile_schema('main', exact => true)")
del connection
gc.collect()
"""


def test_a_connection_closes_while_its_stopped_call_is_still_reading():
    subprocess.run([sys.executable, "-c", CLOSE_AT_ONCE], check=True, timeout=6 * PROMPTLY)


@pytest.mark.parametrize("call", ["profile_schema('main')", "profile_table('endless', true)"])
def test_ctrl_c_stops_a_duckdb_call(call):
    command = [sys.executable, "-c", CTRL_C, f"CALL {call}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        deadline = threading.Timer(6 * PROMPTLY, process.kill)
        deadline.start()
        for _ in process.stdout:
            time.sleep(0.7)
            os.kill(process.pid, signal.SIGINT)
        process.wait()
        deadline.cancel()
    assert process.returncode == 0


def test_a_duckdb_call_outlasts_a_pause_in_its_statement(duck, monkeypatch):
    """As when all of DuckDB's threads are busy, so that none asks whether the call is done."""
    wait, pauses = BackgroundCall.wait, [1.5]

    def wait_and_pause(call):
        result = wait(call)
        time.sleep(pauses.pop() if pauses else 0)
        return result

    duck.execute("CREATE VIEW slow AS SELECT sleep_ms(400) IS NULL AS v FROM range(1)")
    monkeypatch.setattr(BackgroundCall, "wait", wait_and_pause)
    duck.profile()
    assert duck.column("SELECT table_name FROM column_signatures") == ["slow"]


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_slow_duckdb_calls_give_their_rows_once_whichever_thread_waits(duck, monkeypatch, threads):
    duck.execute(f"SET threads = {threads}")
    duck.execute("CREATE TABLE a AS SELECT range AS n, 'k' || range AS code FROM range(50)")
    duck.execute("CREATE TABLE b AS FROM a")
    floors = "(VALUES (0.1), (0.2)) AS floors (least)"
    matches = "match_tables('a', 'b', min_confidence => least)"
    sql = f"SELECT least, source_column FROM {floors}, {matches}"
    quick = sorted(duck.rows(sql))
    assert len(quick) == 4

    run = Operation.run
    monkeypatch.setattr(Operation, "run", lambda *given: time.sleep(0.2) or run(*given))
    for _ in range(3):
        assert sorted(duck.rows(sql)) == quick
        assert len(duck.rows("FROM match_tables('a', 'b')")) == 2


HOSTS_HANDLER = """
import os, signal, time, attrudf
connection = attrudf.connect(config={"threads": 4})
connection.execute("CREATE VIEW slow AS SELECT sleep_ms(100) IS NULL AS v FROM range(1)")
connection.execute("CALL profile_schema('main')").fetchall()
heard = []
signal.signal(signal.SIGINT, lambda *_: heard.append("once"))
time.sleep(1.5)
os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.SIG_IGN)
connection.execute("CALL profile_schema('main')").fetchall()
os.kill(os.getpid(), signal.SIGINT)
assert heard == ["once"] and signal.set_wakeup_fd(-1) == -1
"""


def test_the_hosts_signal_handler_stays_in_place():
    subprocess.run([sys.executable, "-c", HOSTS_HANDLER], check=True, timeout=6 * PROMPTLY)
