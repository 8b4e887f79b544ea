"""The command on files and on DuckDB."""

import csv
import io
import os
import pty
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import duckdb
import pytest

from attrudf.cli import attrudf as group
from attrudf.names import identifier
from tests.commands import ATTRUDF, JSON, local_catalogs

CUSTOMERS = "demo/legacy/cm01.csv", "demo/customers.csv"
MAPPING = {("nm", "name"), ("eml", "email"), ("tel", "phone"), ("cty", "city")}
LINKS = {("ol04", "orders"), ("ol04", "pm02"), ("orders", "cm01"), ("orders", "wh03")}
HOSTILE = '=x\x1b]0;t\x07\x9b\u202e"]; [b]<i>`a`\n%% _b_ #1;'


@pytest.fixture
def files(command):
    command("demo", "--save-files", "demo")


@pytest.fixture
def database(command):
    command("demo", "--save", "demo.duckdb")
    return "demo.duckdb"


@pytest.fixture
def unprofiled(database):
    with duckdb.connect(database) as connection:
        connection.execute("DROP SCHEMA attrudf CASCADE")


@pytest.fixture
def hostile(command):
    """Two linked tables with hostile names."""
    parent, child, column = identifier(HOSTILE), identifier(HOSTILE + "s"), identifier(HOSTILE)
    with duckdb.connect("hostile.duckdb") as connection:
        code = f"SELECT 'K-' || (i % 50 * 7919) AS {column}"
        connection.execute(f"CREATE TABLE {parent} AS {code}, i % 3 AS grade FROM range(50) t (i)")
        connection.execute(f"CREATE TABLE {child} AS {code}, i / 8 AS cost FROM range(500) t (i)")
    return "hostile.duckdb"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_help_imports_nothing_heavy_and_has_examples(command):
    code = "import sys, attrudf.cli; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "duckdb", "pyarrow", "psycopg", "rich.console"} & set(imported)
    for name in group.commands:
        examples = command(name, "--help").out.split("\n", 1)[1]
        assert f"attrudf {name}" in examples or f'attrudf)" {name}' in examples


def test_a_duckdb_file_needs_neither_the_loader_nor_psycopg(command, database):
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); " + ATTRUDF[-1]
    arguments = [*ATTRUDF[:-1], code, "match", database, "cm01", "customers"]
    imported = set(subprocess.check_output(arguments, text=True).split())
    assert "duckdb" in imported and not {"attrudf.files", "psycopg", "rich.console"} & imported


def test_the_demo_gives_right_answers_and_leaves_nothing(command):
    out = command("demo").out
    lines = [line.split() for line in out.splitlines()]
    assert any(line[:2] == ["eml", "email"] and line[3] == "true" for line in lines)
    assert any(line[1:2] == ["cm01.cty"] for line in lines)
    assert ["orders", "acct", "cm01", "c_no", "has_orphans", "6"] in lines
    assert 'INSERT INTO "account" ("id", "first_name", "last_name", "email")' in out
    assert any(line[:2] == ["f4", "celsius"] for line in lines)
    assert not contents(".") and not local_catalogs()


def test_classify_lists_every_column_or_the_personal_ones(command, files):
    every = dict(command("classify", CUSTOMERS[0], *JSON).fields("column_name", "semantic_type"))
    assert len(every) == 7 and (every["eml"], every["cty"]) == ("email", "city")
    personal = command("classify", "demo/legacy", "--personal", *JSON)
    assert set(personal.fields("table_name", "column_name")) == {
        ("cm01", column) for column in ("nm", "eml", "tel")
    }
    assert "No column" in command("classify", "demo/known/sensor_log.csv", "--personal").err


def test_the_demo_overwrites_nothing(command, database, files):
    before = contents(".")
    assert "exists" in command("demo", "--save", database, status=1).err
    assert "exists" in command("demo", "--save-files", "demo", status=1).err
    assert contents(".") == before


def test_two_files_are_matched_with_nothing_else(command, files):
    duckdb.execute(f"COPY (FROM '{CUSTOMERS[1]}') TO 'new.parquet'")
    before = contents(".")
    outcome = command("match", CUSTOMERS[0], "new.parquet", *JSON)
    assert set(outcome.fields("source_column", "target_column")) >= MAPPING
    assert "No source for" in outcome.err and "newsletter" in outcome.err
    assert contents(".") == before and not local_catalogs()


def test_files_of_one_name_are_told_apart(command, files):
    for folder, path in zip(("old", "new"), CUSTOMERS, strict=True):
        os.mkdir(folder)
        os.rename(path, f"{folder}/data.csv")
    Path("old/data.tsv").write_text("n\tm\n1\t2\n")
    names = command("profile", "old", "new/data.csv", *JSON).fields("table_name")
    assert len(set(names)) == 3
    found = command("match", "old/data.csv", "new/data.csv", *JSON)
    assert set(found.fields("source_column", "target_column")) >= MAPPING


def test_an_unreadable_file_does_not_stop_the_folder(command, files):
    Path("demo/legacy/broken.parquet").write_text("not Parquet")
    Path("demo/legacy/notes.md").write_text("# Notes")
    outcome = command("keys", "demo/legacy", *JSON, status=3)
    assert set(outcome.fields("child_table", "parent_table")) >= LINKS
    assert "broken.parquet" in outcome.err and "notes.md" in outcome.err
    command("match", "demo/legacy", "cm01", "orders")
    command("match", "demo/legacy/broken.parquet", CUSTOMERS[1], status=1)


def test_odd_entries_of_a_folder_cost_only_themselves(command):
    for name in ("e\x1b[31m\n.csv", os.fsdecode(b"caf\xe9.csv"), "subjects.csv"):
        Path(name).write_text("a,b\n1,2\n")
    os.symlink("loop.csv", "loop.csv")
    os.mkfifo("pipe.csv")
    outcome = command("profile", ".", *JSON, status=3)
    assert len(outcome.rows) == 4 and outcome.err.count("ERROR") == 3


def test_ctrl_c_stops_a_long_statement(command):
    endless = "COPY (SELECT 1) TO 'started.csv'; FROM range(1e15::int8) WHERE hash(range) = 1"
    code = "import signal as s; s.signal(s.SIGINT, s.default_int_handler); " + ATTRUDF[-1]
    arguments = [*ATTRUDF[:-1], code, "sql", endless]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not Path("started.csv").exists() and process.poll() is None:
                time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert process.stderr.read().strip() == "ERROR: interrupted"
        finally:
            process.kill()


def test_a_named_table_gives_the_links_from_and_to_it(command, files):
    found = command("keys", "demo/legacy", "cm01", *JSON).fields("child_table", "parent_table")
    assert ("orders", "cm01") in found and all("cm01" in link for link in found)


def test_only_verification_counts_orphans(command, files):
    def link(*options):
        rows = command("keys", "demo/legacy", *options, *JSON).rows
        return next((r["status"], r["orphan_rows"]) for r in rows if r["child_columns"] == ["acct"])

    assert link() == ("has_orphans", 6)
    assert link("--no-verify") == ("candidate", None)


def test_what_is_set_aside_goes_to_standard_error(command):
    Path("t.csv").write_text("Stock report\n\nitem,count\nnail,3\nbolt,4\n\nSource: a survey\n")
    outcome = command("profile", "t.csv", *JSON)
    assert outcome.fields("column_name", "row_count") == [("item", 2), ("count", 2)]
    assert "Stock report" in outcome.err and "Source: a survey" in outcome.err


def test_an_ambiguous_file_names_the_option_that_settles_it(command):
    Path("t.csv").write_text("day,n\n01/02/2024,-9\n03/04/2024,5\n")
    refusal = command("profile", "t.csv", status=1).err
    assert "date_order" in refusal and "-O" in refusal
    options = "-O", "date_order=dmy", "-O", "missing=-9", "-O", "header=True"
    rows = command("sql", "t.csv", "FROM t LIMIT 1", *options, *JSON).rows
    assert rows == [{"day": "2024-02-01", "n": None}]


def test_json_loses_no_column_to_a_repeated_name(command):
    assert "called 'x'" in command("sql", "SELECT 1 AS x, 2 AS x", *JSON, status=1).err


def test_data_files_have_no_schemas(command):
    Path("t.csv").write_text("n\n1\n2\n")
    assert "is for databases" in command("profile", "t.csv", "--schema", "s", status=1).err


def test_subjects_last_from_learn_to_detect(command, files):
    assert "attrudf learn" in command("detect", "demo/inbox", status=1).err
    command("learn", "cold store", "demo/known/sensor_log.csv")
    os.remove("demo/known/sensor_log.csv")

    found = command("detect", "demo/inbox", *JSON).fields("table_name", "subject")
    assert found == [("a41", "cold store"), ("b07", None), ("c93", None)]
    names = command("detect", "demo/inbox/a41.dat", "--columns", *JSON).fields("recovered_name")
    assert names == [("humidity",), ("read_at",), ("battery",), ("celsius",), ("sensor",)]
    assert command("subjects", "--catalog", "other.duckdb", *JSON).rows == []
    command("subjects", "--forget", "cold store")
    assert command("subjects", *JSON).rows == []


def test_commands_that_run_at_once_all_keep_their_work(command, files):
    learning = [
        subprocess.Popen([*ATTRUDF, "learn", name, "demo/known", name], stdout=subprocess.DEVNULL)
        for name in ("payments", "sensor_log")
    ]
    assert [process.wait() for process in learning] == [0, 0]
    assert command("subjects", *JSON).fields("subject") == [("payments",), ("sensor_log",)]


@pytest.mark.parametrize(
    "line",
    [
        "suggest DB orders.loc",
        "find DB -v Oslo",
        "match DB cm01 customers --format sql",
        "keys DB",
        "report DB --match cm01 customers",
        "export DB",
        "decisions DB",
        "subjects DB",
        "detect DB",
        "sql DB 'FROM match_tables($$cm01$$, $$customers$$)'",
    ],
)
def test_asking_leaves_a_duckdb_file_as_it_is(command, database, unprofiled, line):
    if line.startswith("detect"):
        command("learn", "log", database, "sensor_log")
    before = contents(".")
    command(*shlex.split(line.replace("DB", database)))
    assert contents(".") == before


def test_stored_signatures_are_kept_up_to_date_and_go_with_their_table(
    command, database, unprofiled
):
    command("profile", database, "cm01", "wh03")
    with duckdb.connect(database) as connection:
        connection.execute("DROP TABLE wh03")

    def stored():
        with duckdb.connect(database, read_only=True) as connection:
            return connection.sql(
                "SELECT count(DISTINCT profile_id) FROM attrudf.signatures"
            ).fetchall()[0][0]

    assert stored() == 2
    command("decisions", database)
    assert stored() == 1
    command("export", database, "orders")
    assert stored() == 2


def test_a_decision_that_cannot_be_saved_is_not_reported(command, files):
    Path("plain").touch()
    accept = "--accept", "cm01.nm", "customers.name"
    refused = command("decisions", *CUSTOMERS, *accept, "--catalog", "plain/c.duckdb", status=1)
    assert "plain" in refused.err and not refused.out


def test_a_busy_local_catalog_is_waited_for_whatever_the_error_says(command, files, monkeypatch):
    command("learn", "log", "demo/known/sensor_log.csv")
    connect = duckdb.connect
    refusals = [duckdb.IOException("Der Prozess kann nicht auf die Datei zugreifen")] * 15

    def connect_when_free(database=":memory:", **options):
        if "files.duckdb" in str(database) and refusals:
            raise refusals.pop()
        return connect(database, **options)

    monkeypatch.setattr(duckdb, "connect", connect_when_free)
    assert command("subjects", *JSON).fields("subject") == [("log",)]
    assert not refusals


@pytest.mark.parametrize("content", ["", "a,b\n1,2\n"])
def test_a_file_that_is_no_catalog_is_not_waited_for(command, monkeypatch, content):
    monkeypatch.setattr("attrudf.catalog.local._LOCK_WAIT_SECONDS", float("inf"))
    Path("t.csv").write_text(content)
    assert "cannot open" in command("subjects", "--catalog", "t.csv", status=1).err


def test_a_duckdb_file_gains_only_its_catalog(command):
    with duckdb.connect("own.duckdb") as connection:
        connection.execute("CREATE SCHEMA sales; CREATE TABLE sales.t AS FROM range(9)")
    assert command("profile", "own.duckdb", *JSON).fields("table_schema") == [("sales",)]
    with duckdb.connect("own.duckdb") as connection:
        tables = "SELECT table_name FROM information_schema.tables WHERE table_schema != 'attrudf'"
        assert connection.sql(tables).fetchall() == [("t",)]
    assert os.listdir() == ["own.duckdb"]


def test_a_duckdb_file_that_others_read_answers_but_records_nothing(command, database):
    with duckdb.connect(database, read_only=True):
        assert command("suggest", database, "orders.loc", *JSON).rows
        for arguments in (
            ["learn", "log", database, "sensor_log"],
            ["match", database, "cm01", "customers", "--accept"],
            ["decisions", database, "--reject", "cm01.nm", "customers.name"],
        ):
            refused = command(*arguments, status=1)
            assert "only for reading" in refused.err and not refused.out


def test_the_mapping_as_sql_runs(command, database):
    insert = command("match", database, "cm01", "customers", "--accept", "-f", "sql").out
    joined = "SELECT count(*) AS n FROM customers c JOIN cm01 ON (c.email, c.name) = (eml, nm)"
    before = command("sql", database, joined, *JSON).rows[0]["n"]
    command("sql", database, insert)
    assert command("sql", database, joined, *JSON).rows[0]["n"] >= before + 400


def test_typed_values_find_their_column(command, database):
    values = "-v", "PX123456789EU", "-v", "PX000111222EU", "--min-confidence", "0"
    assert command("find", database, *values, *JSON).rows[0]["match"] == "sh05.trk"


def test_sql_on_files_finds_them_profiled_and_keeps_decisions(command, files):
    assert command("sql", "demo/legacy", "FROM suggest_matches('orders.loc')", *JSON).rows
    command("sql", *CUSTOMERS, "CALL reject_match('cm01.nm', 'customers.name')")
    assert command("decisions", *CUSTOMERS, *JSON).fields("decision") == [("rejected",)]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["keys", "missing.duckdb"], 1, "no such file"),
        (["keys", "demo.duckdb", "--schema", "mian"], 1, "Did you mean main"),
        (["keys", "."], 1, "holds no data file"),
        (["suggest", "demo.duckdb", "orders.lco"], 1, "Did you mean loc"),
        (["match", "demo.duckdb", "cm01"], 2, "two of its tables"),
        (["match", "demo.duckdb", "demo.duckdb"], 1, "attrudf export"),
        (["sql", "demo.duckdb", "SELEKT 1"], 1, "syntax error"),
        (["sql", "demo.duckdb", " "], 2, "empty"),
        (["sql", "demo.duckdb"], 2, "demo.duckdb is a file, not a statement"),
        (["learn", "demo.duckdb", "cm01"], 2, "demo.duckdb is a file, not a subject"),
        (["suggest", "demo.duckdb"], 2, "too few arguments for attrudf suggest SOURCE COLUMN"),
        (["find", "demo.duckdb"], 2, "--value"),
        (["export", "demo.duckdb", "-o", "demo.duckdb"], 1, "one of the sources"),
        (["export", "demo.duckdb", "-o", "no/where.json"], 1, "no/where.json: no such file"),
        (["import", "demo.duckdb", "demo.duckdb", "--as", "x"], 1, "not a document"),
        (["subjects", "--catalog", "demo.duckdb"], 1, "is a database"),
        (["subjects", "-O", "heder=1"], 1, "Did you mean header"),
        (["install", "--pg-config", "no/pg_config"], 1, "no/pg_config"),
    ],
)
def test_mistakes_get_a_message_and_change_nothing(command, database, arguments, status, message):
    outcome = command(*arguments, status=status)
    assert message in outcome.err and not outcome.out
    assert os.listdir() == [database]


def test_hostile_names_stay_text_in_every_format(command, hostile):
    for arguments in (["profile"], ["keys"], ["keys", "-f", "mermaid"], ["keys", *JSON]):
        outcome = command(*arguments, hostile)
        assert "x1b" in outcome.out or "u001b" in outcome.out
        assert (outcome.out + outcome.err).replace("\n", "").isprintable()
    assert "[b]<i>" in command("profile", hostile).out
    assert "\x1b" not in command("suggest", hostile, f"{identifier(HOSTILE)}.x", status=1).err

    (cells,) = csv.DictReader(io.StringIO(command("keys", hostile, "-f", "csv").out))
    assert cells["parent_table"] == cells["child_columns"] == f"'{HOSTILE}"

    _, *lines = command("keys", hostile, "-f", "mermaid").out.splitlines()
    assert len(lines) == 3
    for line in lines:
        assert not set(line.split('"')[1]) & set("<>[]`%\\") and line.count('"') == 2

    script = command("keys", hostile, "-f", "sql").out  # test_script.py runs such names
    assert "FOREIGN KEY" in script and all(map(str.isprintable, script.split("\n")))


def test_a_terminal_gets_progress_and_no_control_character_of_a_name(command, hostile):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    arguments = [*ATTRUDF, "keys", hostile, "--format", "sql"]
    written = b""
    with subprocess.Popen(arguments, stdout=terminal, stderr=terminal, env=environment) as running:
        os.close(terminal)
        with suppress(OSError):  # at the end of the output
            while block := os.read(screen, 1 << 16):
                written += block
    os.close(screen)
    shown = written.decode()
    assert running.returncode == 0
    assert "profiling tables" in shown and "FOREIGN KEY" in shown
    assert "\x07" not in shown and "\x9b" not in shown and "\u202e" not in shown
