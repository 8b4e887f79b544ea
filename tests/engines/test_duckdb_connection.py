"""What connect() and register() promise."""

import gc

import duckdb
import pandas
import pytest

import attrudf
from tests.databases import Database


def row_counts(db, table):
    return set(db.column(f"SELECT row_count FROM profile_table('{table}')"))


def test_a_named_table_is_what_the_callers_query_would_see(duck):
    duck.execute("CREATE TABLE t AS FROM range(3)", "BEGIN", "INSERT INTO t VALUES (9)")
    assert row_counts(duck, "t") == {4}
    duck.execute("ROLLBACK", "CREATE TEMP TABLE t AS FROM range(5)")
    assert row_counts(duck, "t") == {5}
    assert row_counts(duck, "memory.main.t") == {3}
    duck.connection.register("frame", pandas.DataFrame({"city": ["Oslo", None]}))
    assert row_counts(duck, "frame") == {2}
    assert "frame" in duck.column("SELECT table_name FROM column_signatures")


def test_a_prepared_statement_reads_the_table_each_time(duck):
    duck.execute("CREATE TABLE t AS FROM range(3)")
    duck.execute("PREPARE p AS SELECT distinct_count FROM profile_table('t')")
    assert duck.value("EXECUTE p") == 3
    duck.execute("INSERT INTO t VALUES (9)")
    assert duck.value("EXECUTE p") == 4
    query = "SELECT distinct_count FROM profile_table(?, exact => ?)"
    assert duck.connection.execute(query, ["t", True]).fetchall() == [(4,)]


def test_the_catalog_lasts_and_its_file_opens_in_plain_duckdb(tmp_path):
    with attrudf.connect(tmp_path / "attrudf.duckdb") as connection:
        connection.execute("CREATE TABLE t AS FROM range(3); CALL profile_schema('main')")
    path = (tmp_path / "attrudf.duckdb").rename(tmp_path / "renamed.duckdb")
    with duckdb.connect(path) as plain:
        assert plain.execute("SELECT count(*) FROM attrudf.signatures").fetchall() == [(1,)]
        assert plain.execute("FROM duckdb_views() WHERE NOT internal").fetchall() == []
        db = Database(attrudf.register(attrudf.register(plain)))
        assert db.column("SELECT table_name FROM column_signatures") == ["t"]


def test_a_read_only_database_is_profiled_for_the_life_of_the_connection(tmp_path):
    path = tmp_path / "data.duckdb"
    with attrudf.connect(path) as connection:
        connection.execute("CREATE TABLE old AS FROM range(3); CALL profile_schema('main')")
        connection.execute("CREATE TABLE new AS FROM range(3)")
    before = path.read_bytes()
    for _ in range(2):
        with attrudf.connect(path, read_only=True) as connection:
            db = Database(connection)
            assert db.column("SELECT table_name FROM column_signatures") == ["old"]
            db.profile()
            assert db.column("SELECT table_name FROM column_signatures") == ["new", "old"]
    assert path.read_bytes() == before


def test_names_follow_use_and_attach(duck):
    duck.execute(
        "CREATE SCHEMA s", "CREATE TABLE s.t AS FROM range(2)", "CREATE TABLE t AS FROM range(3)"
    )
    duck.execute("ATTACH ':memory:' AS other", "CREATE TABLE other.t AS FROM range(4)", "USE s")
    assert [row_counts(duck, name) for name in ("t", "main.t", "other.t")] == [{2}, {3}, {4}]
    assert sorted(duck.column("SELECT row_count FROM column_signatures")) == [2, 3, 4]


def test_a_temporary_table_may_have_a_name_like_a_call(duck):
    duck.execute(
        "CREATE TEMP TABLE my_subjects AS FROM range(3)", "CALL profile_table('my_subjects')"
    )
    assert duck.column("SELECT table_name FROM column_signatures") == ["my_subjects"]


def test_a_read_only_database_refuses_decisions(tmp_path):
    with attrudf.connect(tmp_path / "data.duckdb") as connection:
        connection.execute("CREATE TABLE t (a int, b int, c int); CALL accept_match('t.a', 't.b')")
    with attrudf.connect(tmp_path / "data.duckdb", read_only=True) as connection:
        db = Database(connection)
        db.profile()
        for call in ("reject_match('t.a', 't.c')", "forget_match('t.a', 't.b')"):
            with db.raises("read-only database data"):
                db.rows(f"FROM {call}")
        assert db.column("SELECT target FROM match_decisions") == ["t.b"]


def test_another_major_version_of_duckdb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(duckdb, "__version__", "1.4.1")
    with pytest.raises(attrudf.Error, match=r"needs DuckDB 2, and this is DuckDB 1\.4\.1"):
        attrudf.connect(tmp_path / "new.duckdb")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("before", "after"), [("{'x': NULL::int}", "NULL"), ("1::HUGEINT", "1::HUGEINT << 64")]
)
def test_a_refresh_notices_a_change_that_duckdbs_hash_misses(duck, before, after):
    duck.execute(f"CREATE TABLE t AS SELECT {before} AS v", "CALL profile_schema('main')")
    former = duck.value("SELECT signature FROM column_signatures")
    duck.execute(f"UPDATE t SET v = {after}", "CALL profile_schema('main')")
    assert duck.value("SELECT signature FROM column_signatures") != former


def test_a_view_that_unnests_is_no_file(duck):
    duck.execute(
        "CREATE TABLE posts AS SELECT range AS id, ['a', 'b'] AS tags FROM range(50)",
        "CREATE VIEW tagged AS SELECT id, tag FROM posts JOIN unnest(tags) AS u (tag) ON true",
        "CALL verify_dependencies('main')",
    )
    assert duck.column("SELECT DISTINCT table_name FROM key_candidates") == ["posts"]


def test_the_first_decision_in_a_file_heeds_its_transaction(tmp_path):
    with attrudf.connect(tmp_path / "data.duckdb") as connection:
        db = Database(connection)
        db.execute("CREATE TABLE t (a int, b int)", "BEGIN TRANSACTION READ ONLY")
        with db.raises("read-only"):
            db.rows("FROM accept_match('t.a', 't.b')")
        db.execute("ROLLBACK", "BEGIN", "CREATE TABLE u (a int)", "CALL accept_match('t.a', 'u.a')")
        db.execute("COMMIT")
        assert db.column("SELECT target FROM match_decisions") == ["u.a"]


def test_a_call_leaves_the_garbage_collector_as_it_was(duck):
    before = gc.get_threshold()
    duck.execute("CREATE TABLE t AS FROM range(5)")
    duck.profile()
    with pytest.raises(duckdb.Error, match="does not exist"):
        duck.execute("CALL profile_schema('nowhere')")
    assert duck.column("SELECT table_name FROM column_signatures") == ["t"]
    assert gc.get_threshold() == before
