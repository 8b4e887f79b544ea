"""How long a test result stands, who sees it, and what verification survives."""

import time
from datetime import datetime, timedelta

import duckdb
import psycopg
import pytest

import attrudf
from tests.databases import Database
from tests.dependencies.schemas import (
    ORDERS,
    fill,
    keys,
    lines,
    links,
    pick,
    shop,
    statuses,
    verify,
)


@pytest.mark.parametrize(
    "change", ["INSERT INTO orders VALUES (9000, 777, 1)", "INSERT INTO customers VALUES (201, '')"]
)
def test_a_change_on_either_side_makes_a_candidate_at_once(db, change):
    shop(db)
    verify(db)
    db.execute(change)
    link = links(db)[ORDERS]
    assert (link.status, link.orphan_rows) == ("candidate", None)
    assert link.evidence.startswith("before the last change, every row has a parent")
    verify(db)
    assert links(db)[ORDERS].orphan_rows == ("orders" in change)


def test_a_refresh_finds_an_update_and_keeps_other_results(db):
    shop(db)
    lines(db)
    verify(db)
    db.execute("UPDATE lines SET line = 1 WHERE order_id = 5")
    db.profile()
    assert statuses(db) == {ORDERS: "verified", "lines.order_id > orders.id": "candidate"}
    assert keys(db)["lines.order_id+line"] == "candidate"
    verify(db)
    assert keys(db)["lines.order_id+line"] == "has_duplicates"


def test_results_do_not_pile_up(postgres):
    shop(postgres)
    verify(postgres)
    before = postgres.value("SELECT count(*) FROM attrudf.notes")
    postgres.execute("UPDATE customers SET name = name || '.'")
    verify(postgres)
    assert postgres.value("SELECT count(*) FROM attrudf.notes") == before > 0


def test_results_outlast_the_connection(tmp_path):
    with attrudf.connect(tmp_path / "shop.duckdb") as connection:
        shop(Database(connection))
        verify(Database(connection))
    with attrudf.connect(tmp_path / "shop.duckdb", read_only=True) as connection:
        assert statuses(Database(connection)) == {ORDERS: "verified"}


def test_the_views_read_no_table(postgres, conninfo):
    shop(postgres)
    verify(postgres)
    postgres.execute("SET statement_timeout = '20s'")
    with psycopg.connect(conninfo) as other:
        other.execute("LOCK orders, customers")
        assert statuses(postgres) == {ORDERS: "verified"}
        assert keys(postgres)["orders.id"] == "verified"


def test_a_locked_table_costs_only_its_own_links(postgres, conninfo):
    shop(postgres)
    fill(postgres, "carriers", 37, "i AS id, md5(i::text) AS name")
    fill(postgres, "parcels", 900, f"{pick(37)} AS carrier_id, {pick(200, 1)} AS customer_id")
    postgres.profile()
    with psycopg.connect(conninfo) as other:
        other.execute("LOCK customers")
        verify(postgres)
    assert statuses(postgres) == {
        ORDERS: "candidate",
        "parcels.customer_id > customers.id": "candidate",
        "parcels.carrier_id > carriers.id": "verified",
    }
    verify(postgres)
    assert set(statuses(postgres).values()) == {"verified"}


def test_progress_is_reported_and_a_table_may_vanish_meanwhile():
    tasks = []

    def progress(task, done, total):
        if task == "testing keys" and done == total:
            other.execute("DROP TABLE IF EXISTS lines")
        tasks.append(task)

    with (
        attrudf.register(duckdb.connect(), progress=progress) as connection,
        connection.cursor() as other,
    ):
        db = Database(connection)
        shop(db)
        lines(db)
        verify(db)
        assert statuses(db) == {ORDERS: "verified"}
    assert list(dict.fromkeys(tasks)) == ["profiling tables", "testing keys", "testing links"]


def test_a_link_shows_only_to_who_may_read_both_ends(postgres):
    shop(postgres)
    verify(postgres)
    with postgres.connection.transaction(force_rollback=True):
        postgres.execute(
            "CREATE ROLE key_reader",
            "GRANT SELECT ON customers TO key_reader",
            "GRANT SELECT (id, quantity) ON orders TO key_reader",
            "SET ROLE key_reader",
        )
        assert links(postgres) == {}
        postgres.execute(
            "RESET ROLE", "GRANT SELECT ON orders TO key_reader", "SET ROLE key_reader"
        )
        assert statuses(postgres) == {ORDERS: "verified"}


def test_no_cast_or_operator_of_the_owner_runs(postgres):
    labels = ", ".join(f"'code{i}'" for i in range(1, 41))
    fails = "LANGUAGE plpgsql AS $$ BEGIN RAISE 'ran'; END $$"
    postgres.execute(f"CREATE TYPE code AS ENUM ({labels})", "CREATE DOMAIN tally AS int")
    fill(postgres, "plans", 40, "('code' || i)::code AS code, i::tally AS plan_id")
    fill(postgres, "calls", 900, f"'code' || {pick(40)} AS plan_code, {pick(40, 1)} AS plan_id")
    postgres.execute(
        f"CREATE FUNCTION spell(code) RETURNS text {fails}",
        "CREATE CAST (code AS text) WITH FUNCTION spell AS IMPLICIT",
        f"CREATE FUNCTION same(bigint, tally) RETURNS bool {fails}",
        "CREATE OPERATOR = (LEFTARG = bigint, RIGHTARG = tally, FUNCTION = same)",
    )
    verify(postgres)
    assert statuses(postgres, 0.05).items() >= {
        ("calls.plan_code > plans.code", "verified"),
        ("calls.plan_id > plans.plan_id", "verified"),
    }


@pytest.mark.parametrize("body", ['[200, 200, "1 OR", 200]', "[200, 200, 5, 4]", "[-1, 0]", "7"])
def test_a_damaged_result_is_ignored(duck, body):
    shop(duck)
    verify(duck)
    duck.execute(f"UPDATE attrudf.notes SET body = '{body}'")
    assert statuses(duck) == {ORDERS: "candidate"}


def test_an_unknown_schema_is_named(db):
    with db.raises("schema nowhere does not exist", "3F000"):
        verify(db, "nowhere")


def test_a_link_is_dated_by_its_last_test(db):
    shop(db)
    db.profile()
    assert links(db)[ORDERS].verified_at is None
    start = time.time()
    verify(db)
    dated = "SELECT extract(epoch FROM verified_at)::float8 FROM dependency_candidates"
    first = db.value(f"{dated} WHERE confidence >= 0.5")
    assert start <= first <= time.time()
    db.execute("INSERT INTO orders VALUES (9000, 7, 1)")
    assert db.value(f"{dated} WHERE status = 'candidate' AND confidence >= 0.5") == first


def test_a_delete_is_noticed(db):
    shop(db)
    verify(db)
    db.execute("DELETE FROM customers WHERE id = 5")
    assert statuses(db) == {ORDERS: "candidate"}
    verify(db)
    assert statuses(db) == {ORDERS: "has_orphans"}


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO orders SELECT 9000 + id, 777, 1 FROM customers WHERE id <= 100",
        "UPDATE orders SET customer_id = 777 WHERE id <= 100",
    ],
)
def test_commits_that_the_statistics_have_not_counted(postgres, conninfo, change):
    shop(postgres)
    verify(postgres)
    with psycopg.connect(conninfo, autocommit=True) as writer:
        writer.execute("SET track_counts = off")
        writer.execute(change)
    verify(postgres)
    assert links(postgres)[ORDERS].orphan_rows == 100


def test_what_an_old_snapshot_shows_holds_only_within_it(postgres, conninfo):
    shop(postgres)
    postgres.execute("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT count(*) FROM orders")
    with psycopg.connect(conninfo, autocommit=True) as writer:
        writer.execute(
            "INSERT INTO orders VALUES (9000, 777, 1); SELECT pg_stat_force_next_flush()"
        )
        writer.execute("SELECT")
    verify(postgres)
    assert statuses(postgres) == {ORDERS: "verified"}
    assert postgres.value("SELECT bool_and(verified_at = now()) FROM dependency_candidates")
    postgres.execute("COMMIT")
    assert statuses(postgres) == {ORDERS: "candidate"}
    postgres.execute("SET default_transaction_isolation = 'repeatable read'")
    verify(postgres)
    assert statuses(postgres) == {ORDERS: "has_orphans"}


@pytest.mark.parametrize("clause", ["NOT VALID", "NOT ENFORCED"])
def test_a_constraint_that_is_not_validated_is_tested(postgres, clause):
    if clause == "NOT ENFORCED" and postgres.connection.info.server_version < 180000:
        pytest.skip("new in PostgreSQL 18")
    shop(postgres, f"CASE WHEN i <= 20 THEN 600 + i ELSE {pick(200)} END")
    postgres.execute(
        "ALTER TABLE customers ADD PRIMARY KEY (id)",
        f"ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers {clause}",
    )
    verify(postgres)
    link = links(postgres)[ORDERS]
    assert (link.status, link.orphan_rows, link.confidence, link.ddl) == (
        "has_orphans",
        20,
        1,
        None,
    )
    postgres.execute("DELETE FROM orders WHERE id <= 20")
    verify(postgres)
    link = links(postgres)[ORDERS]
    assert (link.status, link.orphan_rows) == ("declared", 0)


def test_heirs_are_not_bound_by_their_parents_constraints(postgres):
    shop(postgres)
    postgres.execute(
        "ALTER TABLE customers ADD PRIMARY KEY (id)",
        "ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers",
        "CREATE TABLE vips () INHERITS (customers)",
        "CREATE TABLE rushes () INHERITS (orders)",
        "INSERT INTO vips SELECT * FROM customers WHERE id <= 3",
        "INSERT INTO rushes VALUES (9000, 777, 1)",
    )
    verify(postgres)
    link = links(postgres)[ORDERS]
    assert (link.status, link.orphan_rows, link.duplicate_keys) == ("has_orphans", 1, 3)
    assert keys(postgres)["customers.id"] == "has_duplicates"


def test_one_fraction_among_integers_is_an_orphan(db):
    shop(db, f"CASE WHEN i = 1 THEN 150.5 ELSE {pick(200)} END")
    verify(db)
    assert {name: link.orphan_rows for name, link in links(db).items()} == {ORDERS: 1}


def test_the_share_of_keys_in_use_is_exact_or_called_an_estimate(db):
    fill(db, "customers", 20_000, "i AS id")
    fill(db, "orders", 60_000, "i AS id, floor((i + 3) / 4)::int AS customer_id")
    fill(db, "visits", 3000, "i AS id, i * 7 % 1000 * 20 + 1 AS customer_id")
    db.profile()
    assert "uses" not in links(db)[ORDERS].evidence
    assert "uses about 5%" in links(db)["visits.customer_id > customers.id"].evidence
    verify(db)
    assert "uses 75% of the parent's keys" in links(db)[ORDERS].evidence


def test_random_keys_of_long_tables_are_probed(db):
    key = "md5('{}' || {})::uuid"
    for parent, child in ("ab", "cd"):
        fill(db, parent, 150_000, f"{key.format(parent, 'i')} AS c1, i % 7 * 1.5 AS c2")
        reference = key.format(parent, "(i * 7 % 150000 + 1)")
        fill(db, child, 210_000, f"{key.format(child, 'i')} AS c1, {reference} AS c2")
    true_links = {"b.c2 > a.c1", "d.c2 > c.c1"}
    db.profile()
    assert set(links(db)) <= true_links
    verify(db)
    assert statuses(db, 0.05) == dict.fromkeys(true_links, "verified")


def test_a_timestamp_that_happens_to_be_unique_hides_no_composite_key(db):
    start = datetime(2023, 1, 1)
    rows = [[7000 + n // 2, 10 + n % 2 * 10, str(start + timedelta(hours=n))] for n in range(600)]
    db.create("lines", "vbeln int, posnr int, am timestamp", rows)
    db.execute(f"CALL verify_dependencies('{db.schema}')")
    keys = db.rows("SELECT columns, status FROM key_candidates WHERE confidence >= 0.5")
    assert [tuple(key) for key in keys] == [(["vbeln", "posnr"], "verified")]
