"""Keys and links are kept in the catalog, and views read only what their WHERE lets through."""

import pytest

from attrudf.catalog import links as stored_links
from attrudf.catalog.verification import Verification
from tests.dependencies.schemas import fill, verify

ROWS = """
    SELECT child_table, child_columns, parent_table, status, orphan_rows FROM dependency_candidates
    WHERE confidence >= 0.5
"""
LINK = ("orders", ["customer_id"], "customers", "verified", 0)


def make_shop(db):
    fill(db, "customers", 200, "i AS id, md5(i::text) AS name")
    fill(db, "orders", 900, "5000 + i AS order_id, i * 7 % 200 + 1 AS customer_id")


def spoil_signatures(db):
    """So that whatever is worked out from now on finds nothing."""
    db.execute("UPDATE attrudf.signatures SET signature = NULL")


def test_the_views_need_no_signature(db):
    make_shop(db)
    verify(db)
    keys = db.rows("SELECT * FROM key_candidates")
    spoil_signatures(db)
    assert db.rows(ROWS) == [LINK]
    assert db.rows("SELECT * FROM key_candidates") == keys != []


def test_only_a_change_makes_verification_search_again(duck, monkeypatch):
    make_shop(duck)
    verify(duck)
    searches, search = [], Verification._search
    monkeypatch.setattr(Verification, "_search", lambda own: searches.append(1) or search(own))
    verify(duck)
    assert not searches and duck.rows(ROWS) == [LINK]
    duck.execute("UPDATE orders SET customer_id = 999 WHERE order_id = 5001")
    verify(duck)
    assert searches and duck.rows(ROWS) == [(*LINK[:3], "has_orphans", 1)]


def test_a_catalog_without_stored_links_gives_the_same(db):
    make_shop(db)
    verify(db)
    stored = db.rows("SELECT * FROM dependency_candidates")
    db.execute("DELETE FROM attrudf.notes WHERE kind = 'links'")
    assert db.rows("SELECT * FROM dependency_candidates") == stored != []


def test_profile_table_and_decisions_keep_them_up_to_date(db):
    make_shop(db)
    db.profile()
    db.execute("INSERT INTO orders VALUES (1, 1)", "SELECT * FROM profile_table('orders')")
    db.rows("SELECT * FROM reject_match('orders.customer_id', 'customers.id')")
    assert db.rows(ROWS) == []
    db.rows("SELECT * FROM forget_match('orders.customer_id', 'customers.id')")
    spoil_signatures(db)
    assert db.rows(ROWS) == [(*LINK[:3], "candidate", None)]


@pytest.mark.parametrize(
    "where",
    [
        "child_table = 'orders'",
        "parent_table = 'customers'",
        "'orders' IN (child_table, parent_table)",
        "child_table LIKE 'ord%' AND orphan_rows = 0",
    ],
)
def test_a_where_clause_gives_what_filtering_all_rows_would(db, where):
    make_shop(db)
    fill(db, "towns", 50, "'T' || i * 37 AS town_code")
    fill(db, "depots", 300, "i AS depot_id, 'T' || (i % 50 + 1) * 37 AS town_code")
    verify(db)
    assert len(db.rows(ROWS)) == 2
    assert db.rows(f"{ROWS} AND {where}") == [LINK]


def test_a_where_clause_spares_the_other_tables(postgres):
    make_shop(postgres)
    for number in range(20):
        fill(postgres, f"t{number}", 3, "i AS v")
    postgres.profile()
    for view in ("column_signatures", "skipped_columns", "key_candidates"):
        query = f"EXPLAIN (ANALYZE, FORMAT JSON) TABLE {view}".replace("TABLE", "SELECT * FROM")
        for where, loops in (("", 22), ("WHERE table_name = 'orders'", 1)):
            _, inner = postgres.value(f"{query} {where}")[0]["Plan"]["Plans"]
            assert inner["Actual Loops"] == loops


def test_a_where_clause_spares_the_other_tables_on_duckdb(duck, monkeypatch):
    make_shop(duck)
    fill(duck, "other", 3, "i AS v")
    duck.profile()
    read, load_entries = [], stored_links.load_entries

    def recording(store, tables):
        read.extend(table.name for table in tables)
        return load_entries(store, tables)

    monkeypatch.setattr(stored_links, "load_entries", recording)
    duck.rows("FROM key_candidates WHERE table_name = 'customers'")
    assert read == ["customers"]


def test_two_views_are_read_at_once(db):
    make_shop(db)
    db.profile()
    joined = """
        SELECT count(*) FROM column_signatures AS a, column_signatures AS b, key_candidates AS k
        WHERE a.column_name < b.column_name AND k.table_name = a.table_name AND k.columns[1] = 'id'
    """
    assert db.value(joined) == 3  # customers.id before name and order_id; name before order_id


def test_in_a_large_schema_a_change_reaches_the_tables_that_it_affects(duck):
    make_shop(duck)
    fill(duck, "parcels", 400, "i AS parcel_id, i % 30 + 1 AS carrier_id, 'Z' || i % 40 * 37 AS z")
    for number in range(40):
        fill(duck, f"log{number}", 5, "i * 1.5 AS v")
    duck.profile()

    def after(*changes):
        duck.execute(*changes)
        duck.profile()
        kept = duck.rows(ROWS)
        duck.execute("DELETE FROM attrudf.notes WHERE kind = 'links'")
        duck.profile()
        assert duck.rows(ROWS) == kept
        return [(row.child_table, row.parent_table) for row in kept]

    carriers = "SELECT range AS id, md5(range::text) AS name FROM range(1, 31)"
    assert ("parcels", "carriers") in after(f"CREATE TABLE carriers AS {carriers}")
    areas = "SELECT 'Z' || range * 37 AS code FROM range(40)"
    assert ("parcels", "areas") in after(f"CREATE TABLE areas AS {areas}")
    assert ("orders", "customers") not in after("DELETE FROM customers")
    assert ("orders", "customers") in after(
        "INSERT INTO customers SELECT range, range FROM range(201)"
    )
    assert ("parcels", "carriers") not in after("DROP TABLE carriers")


def test_names_and_constraints_are_those_of_now(postgres):
    make_shop(postgres)
    verify(postgres)
    postgres.execute("ALTER TABLE customers RENAME TO customer")
    (link,) = postgres.rows("SELECT * FROM dependency_candidates WHERE confidence >= 0.5")
    assert link.parent_table == "customer" and '"customers"' not in link.ddl
    postgres.execute(
        "ALTER TABLE customer ADD PRIMARY KEY (id)",
        "ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customer",
    )
    assert postgres.column("SELECT status FROM dependency_candidates") == ["declared"]


@pytest.mark.parametrize(
    "forged",
    [
        "'null'",
        "'\"[]\"'",
        "replace(body, 'verified', 'drop')",
        "replace(body, '\": [[[', '\": [[[9')",
        "regexp_replace(body, '0\\.9\\d*', 'NaN', 'g')",
    ],
)
def test_a_damaged_note_is_worked_out_anew(db, forged):
    make_shop(db)
    verify(db)
    notes = "SELECT body FROM attrudf.notes WHERE kind = 'links' ORDER BY 1"
    before = db.rows(notes)
    db.execute(f"UPDATE attrudf.notes SET body = {forged} WHERE kind = 'links'")
    assert db.rows(notes) != before
    assert db.rows(ROWS) == [LINK]
