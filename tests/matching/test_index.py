"""Searches of a catalog too large to score in full, which go through its stored index."""

import zlib
from random import Random

import duckdb
import pytest

import attrudf
from attrudf.catalog.index import FEW_TABLES
from attrudf.matching.index_entries import LAYOUT
from tests.databases import Database
from tests.matching.shop import make_shop

MANY = FEW_TABLES + 10
CALL = "SELECT match, confidence, evidence FROM suggest_matches('orders.loc', 3, 0)"
WORDS = "price weight height score speed volume rating count depth width angle ratio".split()  # noqa: SIM905


def make_many_tables(db, tables=MANY):
    for table in range(tables):
        columns = ", ".join(
            f"(i * {7 + place}) % {20 + (table * 13 + place * 101) % 900} AS {word}_{table % 9}"
            for place, word in enumerate(WORDS)
        )
        db.execute(
            f"CREATE TABLE t{table} AS SELECT {columns} FROM generate_series(1, 30) AS g (i)"
        )


@pytest.fixture
def large(db):
    make_shop(db)
    make_many_tables(db)
    db.profile()
    return db


def assert_as_exhaustive(db, name, within="NULL"):
    fields = "SELECT match, confidence FROM"
    short = db.rows(f"{fields} suggest_matches('{name}', 5, 0.01, {within})")
    whole = db.rows(f"{fields} match_column('{name}', within => {within}) LIMIT 5")
    expected = {match: confidence for match, confidence in whole if confidence >= 0.01}
    assert short and dict(short) == pytest.approx(expected, abs=1e-3)
    return [match for match, _ in short]


def index_table(db):
    return ("index_entries", "entry") if db.is_postgres else ("signatures", "index_entry")


def stored_entries(db):
    table, field = index_table(db)
    return sorted(db.column(f"SELECT {field} FROM attrudf.{table} WHERE {field} IS NOT NULL"))


def sealed(body, layout=LAYOUT):
    return body + zlib.crc32(body, layout).to_bytes(4, "little")


def test_a_shortlist_gives_what_scoring_everything_gives(large):
    large.execute(
        "CREATE SCHEMA other",
        "CREATE TABLE other.x AS SELECT code AS c1, NULL::text AS balance FROM stores",
    )
    large.profile("other")
    for name in ("orders.cust_no", "t7.speed_7"):
        assert_as_exhaustive(large, name)
    assert "other.x.c1" in assert_as_exhaustive(large, "orders.loc")  # by its values alone
    by_name = large.column("SELECT match FROM suggest_matches('other.x.balance', 1, 0)")
    assert by_name == ["customers.balance"]
    within = f"ARRAY['{'public' if large.is_postgres else 'main'}']"
    assert "other.x.c1" not in assert_as_exhaustive(large, "orders.loc", within)
    typed = large.column("SELECT match FROM match_values(ARRAY['Boston', 'Miami', 'Denver'])")
    assert typed == ["stores.city"]
    large.rows("SELECT * FROM accept_match('orders.loc', 't41.ratio_5')")
    large.rows("SELECT * FROM reject_match('orders.loc', 'stores.code')")
    decided = assert_as_exhaustive(large, "orders.loc")
    assert decided[0] == "t41.ratio_5" and "stores.code" not in decided
    large.execute("CREATE TABLE branches AS SELECT * FROM stores")
    assert large.value("SELECT table_name FROM relevant_tables('branches') LIMIT 1") == "stores"


def test_the_most_relevant_tables_are_the_first_of_all(large):
    call = "SELECT table_name, relevance FROM relevant_tables('t7', 0{})"
    everything, best = large.rows(call.format("")), large.rows(call.format(", top_k => 3"))
    assert len(everything) > 50
    assert [row.relevance for row in best] == pytest.approx(
        [row.relevance for row in everything[:3]], abs=1e-3
    )


def test_a_refilled_table_is_not_relevant_for_what_it_held(large):
    large.execute("CREATE TABLE branches AS SELECT * FROM stores")
    call = "SELECT relevance FROM relevant_tables('branches', 0.01) WHERE table_name = 'stores'"
    before = large.value(call)
    large.execute("TRUNCATE stores")
    assert max(large.column(call), default=0) < before


def test_a_search_decodes_only_a_shortlist(duck, monkeypatch):
    make_shop(duck)
    make_many_tables(duck, 100)
    duck.profile()
    decoded = []
    for module in ("index", "entries"):
        monkeypatch.setattr(
            f"attrudf.catalog.{module}.decode",
            lambda encoded: decoded.append(1) or attrudf.signature.decode(encoded),
        )
    assert duck.rows(CALL)[0].match == "stores.code"
    assert 0 < len(decoded) < 700
    for name in ("orders.loc", "t7.speed_7"):
        assert_as_exhaustive(duck, name)


def test_results_are_of_tables_as_they_are_now(large):
    names = "dropped", "retyped", "refilled", "renamed", "described"
    large.execute(
        *(f"CREATE TABLE {name} AS SELECT code AS loc, 1 AS n FROM stores" for name in names)
    )
    large.profile()
    large.execute(
        "DROP TABLE dropped",
        "ALTER TABLE retyped ALTER loc TYPE int USING 1",
        "TRUNCATE refilled",
        "INSERT INTO refilled SELECT email, 2 FROM customers",
        "ALTER TABLE renamed RENAME loc TO site",
        "COMMENT ON COLUMN described.loc IS 'the shop'",
    )
    found = assert_as_exhaustive(large, "orders.loc")
    assert {"described.loc", "renamed.site", "stores.code"} <= set(found)
    evidence = dict(large.rows("SELECT match, evidence FROM suggest_matches('orders.loc', 9, 0)"))
    assert "dropped.loc" not in evidence
    assert not any("shared" in evidence[name] for name in ("retyped.loc", "refilled.loc"))


def test_imports_are_shortlisted_too(large):
    document = large.value("SELECT document FROM export_signatures(with_values => true)")
    mark = "%s" if large.is_postgres else "?"
    large.connection.execute(
        f"SELECT * FROM import_signatures({mark}, 'far')", [document]
    ).fetchall()
    indexed = "SELECT count(*) FROM attrudf.notes WHERE kind = 'imported index'"
    assert large.value(indexed) == MANY + 3
    assert "far.stores.code" in assert_as_exhaustive(large, "orders.loc")
    before = large.rows(CALL)
    large.execute("DELETE FROM attrudf.notes WHERE kind = 'imported index'")  # as 0.1.0 left them
    assert large.rows(CALL) == before
    large.profile()
    assert large.value(indexed) == MANY + 3
    large.rows("SELECT * FROM forget_import('far')")
    assert large.value(indexed) == 0


def test_missing_and_unsound_entries_cost_no_result_and_a_refresh_makes_them_anew(large):
    table, field = index_table(large)
    profiled = (
        "SELECT table_name, max(profiled_at)::text FROM column_signatures GROUP BY 1 ORDER BY 1"
    )
    before = large.rows(CALL), stored_entries(large), large.rows(profiled)
    mark = "%s" if large.is_postgres else "?"
    for spoilt in None, b"damaged", sealed(before[1][0][:-4], LAYOUT + 1):
        if spoilt is None and large.is_postgres:
            large.execute("DELETE FROM attrudf.index_entries")
        else:
            large.connection.execute(f"UPDATE attrudf.{table} SET {field} = {mark}", [spoilt])
        assert large.rows(CALL) == before[0]
    assert large.value("SELECT table_name FROM relevant_tables('t7') LIMIT 1")
    large.profile()
    assert (large.rows(CALL), large.rows(profiled)) == (before[0], before[2])  # no table was read
    assert list(map(len, sorted(stored_entries(large), key=len))) == sorted(map(len, before[1]))


def test_a_read_only_catalog_without_entries_is_searched(tmp_path):
    with attrudf.connect(tmp_path / "d.duckdb") as connection:
        db = Database(connection)
        make_shop(db)
        make_many_tables(db)
        db.profile()
        before = db.rows(CALL)
    with duckdb.connect(tmp_path / "d.duckdb") as connection:
        connection.execute("UPDATE attrudf.signatures SET index_entry = NULL")
    with attrudf.connect(tmp_path / "d.duckdb", read_only=True) as connection:
        assert Database(connection).rows(CALL) == before


@pytest.mark.filterwarnings("error")
def test_forged_entries_change_no_result_about_other_tables(duck):
    make_shop(duck)
    make_many_tables(duck)
    duck.profile()
    call = "SELECT match FROM suggest_matches('orders.loc')"
    rng, real = Random(0), stored_entries(duck)[0][:-4]
    rows = duck.column(
        "SELECT rowid FROM attrudf.signatures WHERE column_id LIKE '%\\_7' ESCAPE '\\'"
    )
    for row in rows:
        flipped = bytes(rng.randrange(256) if rng.random() < 0.1 else byte for byte in real)
        body = rng.choice(
            [flipped, rng.randbytes(4 * rng.randrange(1000)), b"\xff" * 4092, bytes(200)]
        )
        duck.connection.execute(
            "UPDATE attrudf.signatures SET index_entry = ? WHERE rowid = ?", [sealed(body), row]
        )
    assert rows and duck.column(call) == ["stores.code"]
    duck.execute("CREATE TABLE branches AS SELECT * FROM stores")
    assert duck.value("SELECT table_name FROM relevant_tables('branches') LIMIT 1") == "stores"


@pytest.mark.parametrize("tables", [0, MANY])
@pytest.mark.parametrize("owner_asks_first", [True, False])
def test_a_role_gets_its_own_answer_whoever_asked_before(postgres, tables, owner_asks_first):
    make_shop(postgres)
    make_many_tables(postgres, tables)
    postgres.execute("CREATE TABLE depots AS SELECT code, city FROM stores")
    postgres.profile()
    role = f"reader_{postgres.connection.info.backend_pid}"
    postgres.execute(
        f"CREATE ROLE {role}",
        f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}",
        f"REVOKE SELECT ON stores FROM {role}",
        f"GRANT SELECT (city, floors) ON stores TO {role}",
    )
    call = "SELECT match, confidence FROM suggest_matches('orders.loc', 3, 0)"
    answers = {}
    for asker in ("NONE", role, "NONE") if owner_asks_first else (role, "NONE", role):
        postgres.execute(f"SET ROLE {asker}")
        rows = postgres.rows(call)
        assert answers.setdefault(asker, rows) == rows
    postgres.execute("RESET ROLE", "ALTER TABLE stores DROP code")
    assert {row.match for row in answers["NONE"][:2]} == {"stores.code", "depots.code"}
    assert answers[role] == postgres.rows(call)
    postgres.execute(f"DROP OWNED BY {role}", f"DROP ROLE {role}")
