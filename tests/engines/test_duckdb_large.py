"""DuckDB takes short cuts through long tables and large catalogs. None may change an answer."""

import json

import pytest

from attrudf.dependencies import queries
from attrudf.engines.duckdb.source import DuckDBSource
from tests.dependencies.schemas import fill, keys, links, verify

ROWS = 600_000
AWKWARD = """
    i AS id, i % 1000 - 500 AS small, (i % 50 / 4)::DECIMAL(9, 2) AS price,
    (['a', 'A', 'b', NULL])[i % 4 + 1] COLLATE nocase AS letter,
    (['1 day', '24 hours'])[i % 2 + 1]::INTERVAL AS span,
    (['x', 'y'])[i % 2 + 1]::ENUM('x', 'y') AS label, [i % 3] AS list,
    repeat('long', 200 * (i % 300 = 0)::INTEGER * (i % 7)) AS "Odd.Name", NULL::DATE AS nothing,
    NULL AS untyped, (['', chr(0), chr(1)])[i % 3 + 1] AS control
"""


def signatures(db, table):
    return db.rows(
        "SELECT column_name, row_count, signature FROM column_signatures"
        f" WHERE table_name = '{table}' ORDER BY table_schema = 'temp', column_name"
    )


def test_counting_in_duckdb_gives_the_signatures_of_reading_every_row(duck):
    fill(duck, "t", ROWS, AWKWARD)
    duck.execute("CREATE VIEW v AS FROM t", "CALL profile_table('v', exact => true)")
    duck.execute("CALL profile_table('t', exact => true)", "CREATE SCHEMA s")
    duck.execute("CREATE TABLE s.u AS FROM t", "CALL profile_schema('s', exact => true)")
    assert len(signatures(duck, "v")) == 11
    assert signatures(duck, "t") == signatures(duck, "u") == signatures(duck, "v")


def test_a_temporary_table_owes_nothing_to_the_long_one_that_it_hides(duck):
    fill(duck, "t", ROWS, "i % 5 AS span, i % 3 AS gone")
    rows = "SELECT unnest(['1 day', '24 hours'])::INTERVAL AS span, 'a' AS other"
    duck.execute(f"CREATE TEMP TABLE t AS {rows}", f"CREATE TABLE u AS {rows}")
    duck.execute("CALL profile_table('t', exact => true)", "CALL profile_table('u')")
    assert signatures(duck, "t") == signatures(duck, "u") != []


@pytest.mark.parametrize("name", ["kind", "rowid"])
def test_every_call_draws_the_same_sample(duck, name):
    fill(duck, "t", ROWS, f"i AS id, i % 7 AS {name}")
    duck.execute("DELETE FROM t WHERE id % 10 = 0")
    duck.profile()
    drawn = signatures(duck, "t")
    duck.execute("CALL profile_table('t')")
    assert signatures(duck, "t") == drawn != []


@pytest.mark.parametrize("start", [-70_000, 2**62, 2**70])
def test_one_repeat_in_a_long_table_spoils_its_key(duck, start):
    fill(duck, "good", ROWS // 2, f"{start} + i // 3 AS number, i % 3 AS line")
    fill(duck, "bad", ROWS // 2, f"{start} + CASE WHEN i = 5 THEN 6 ELSE i END AS id")
    verify(duck)
    assert keys(duck) == {"good.number+line": "verified", "bad.id": "has_duplicates"}


def many_tables(db, count):
    for number in range(count):
        db.execute(f"CREATE TABLE IF NOT EXISTS t{number} AS SELECT 1 AS v")


def test_a_large_schema_makes_a_lucky_fit_less_likely_but_not_a_named_one(duck):
    fill(duck, "customers", 40, "i AS id, md5(i::text) AS name")
    fill(duck, "orders", 90, "i AS id, i * i * 7 % 41 % 40 + 1 AS customer_id, i * 7 % 37 + 1 AS q")
    names = "orders.customer_id > customers.id", "orders.q > customers.id"

    def confidences():
        duck.profile()
        return [getattr(links(duck, 0).get(name), "confidence", 0) for name in names]

    many_tables(duck, 100)  # as in the largest schemas of the training
    named, lucky = confidences()
    many_tables(duck, 800)
    named_among_many, lucky_among_many = confidences()
    assert named_among_many == pytest.approx(named, abs=0.05)
    assert lucky_among_many < lucky / 2


def test_a_stored_profile_stands_in_only_for_an_unchanged_table(duck):
    fill(duck, "t", 2000, "i AS id, 'a' || i AS code")
    export = "SELECT document ->> '$.tables[0].columns[1].signature' FROM export_signatures(['t'])"
    sampled = duck.value(export)
    duck.profile()
    assert duck.value(export) == sampled
    duck.execute("UPDATE t SET code = 'changed' WHERE id = 1500")
    assert duck.value(export) != sampled


def test_a_change_of_case_is_a_change_whatever_the_collation(duck):
    duck.execute("CREATE TABLE t (v VARCHAR COLLATE nocase)")
    duck.execute("INSERT INTO t SELECT 'city' || range FROM range(2000)")
    capitals = "SELECT (signature_json(signature) -> 'features' ->> 'upper')::DOUBLE"
    duck.profile()
    duck.execute("UPDATE t SET v = upper(v) WHERE rowid >= 1000")
    duck.profile()
    assert duck.value(f"{capitals} FROM column_signatures") == 0.5


def test_a_key_is_counted_while_its_table_grows(duck, monkeypatch):
    fill(duck, "t", ROWS // 2, "i AS id")
    read_ranges, writer = queries.read_ranges, duck.connection.cursor()

    def read_and_grow(*arguments):
        writer.execute("INSERT INTO t SELECT max(id) + 1 FROM t")
        return read_ranges(*arguments)

    monkeypatch.setattr(queries, "read_ranges", read_and_grow)
    verify(duck)
    count = json.loads(duck.value("SELECT body FROM attrudf.notes WHERE kind = 'verdict'"))
    assert count["filled"] == count["distinct"] == count["high"] == 300_001


def test_a_search_among_many_tables_sees_what_has_changed(duck):
    many_tables(duck, 120)
    for table in ("a", "b"):
        fill(duck, table, 50, "'user' || i || '@example.org' AS mail")
    duck.profile()

    def found_after(*changes):
        duck.execute(*changes)
        return duck.column("SELECT match FROM suggest_matches('a.mail')")

    assert found_after() == found_after() == ["b.mail"]
    assert found_after("CREATE TEMP TABLE b (v INTEGER)") == ["memory.main.b.mail"]
    assert found_after("DROP TABLE temp.b", "ALTER TABLE b RENAME TO c") == []
    assert found_after("CALL profile_table('c')") == ["c.mail"]
    duck.execute("UPDATE c SET mail = NULL")
    assert "no values" in duck.value("SELECT evidence FROM suggest_matches('a.mail')")


def test_a_delete_makes_a_profile_stale(duck):
    for name in ("kept", "cut"):
        fill(duck, name, 2000, "i AS id")
    duck.profile()
    stale = "SELECT table_name, is_stale FROM column_signatures"
    duck.execute("DELETE FROM cut WHERE id = 1500")
    assert duck.rows(stale) == [("cut", True), ("kept", None)]
    duck.profile()
    assert duck.rows(stale) == [("cut", None), ("kept", None)]


@pytest.mark.parametrize(
    ("data_type", "before", "after"),
    [
        ("INTEGER", "1", "NULL"),
        ("DOUBLE", "1.5", "2.5"),
        ("DECIMAL(30, 0)", "0", "-1"),
        ("VARCHAR COLLATE nocase", "'a'", "'A'"),
        ("TIMESTAMPTZ", "'2024-01-01'", "'2024-01-02'"),
        ("INTERVAL", "'32 days'", "'61 days'"),
        ("ENUM ('a', 'b')", "'a'", "'b'"),
        ("STRUCT(x INTEGER)", "NULL", "{'x': NULL}"),
    ],
)
def test_a_refresh_hashes_small_tables_together_and_misses_no_update(
    duck, monkeypatch, data_type, before, after
):
    duck.execute(f"CREATE TABLE empty (v {data_type})")
    for name in ("kept", "changed"):
        duck.execute(f"CREATE TABLE {name} (id INTEGER, v {data_type})")
        duck.execute(f"INSERT INTO {name} VALUES (1, {before})")
    duck.profile()
    duck.execute(f"UPDATE changed SET v = {after}")
    hashed_alone, fingerprint = [], DuckDBSource.fingerprint

    def recording(source, table):
        hashed_alone.append(table.name)
        return fingerprint(source, table)

    monkeypatch.setattr(DuckDBSource, "fingerprint", recording)
    duck.profile()
    assert hashed_alone == ["changed"]
