"""match_tables, accept_matches and relevant_tables."""

import pytest

from attrudf.names import literal
from attrudf.words import name_words
from tests.matching.shop import CUSTOMERS, customer_rows, make_shop

CLIENTS = (
    "client_id bigint, given_name varchar(30), surname varchar(30), mail_address varchar(80),"
    " birth_date date, account_balance decimal(12,2)"
)
PAIRS = {
    "client_id": "id",
    "given_name": "first_name",
    "surname": "last_name",
    "mail_address": "email",
    "birth_date": "born",
    "account_balance": "balance",
}


def matched(db, target, options="", source="customers"):
    call = f"match_tables('{source}', '{target}'{options})"
    return dict(db.rows(f"SELECT target_column, source_column FROM {call}"))


def confidences(db, source, target):
    rows = db.rows(f"SELECT * FROM match_tables('{source}', '{target}', 99, 0)")
    return {(row.source_column, row.target_column): row.confidence for row in rows}


@pytest.fixture
def shop(db):
    make_shop(db)
    return db


def test_values_match_through_their_spelling_when_names_mean_nothing(shop):
    rows = [
        (f"{born:%d/%m/%Y}", f"${float(balance):,.2f}", email.upper(), f"{last.upper():12}", "n/a")
        for _, _, last, email, born, balance in customer_rows(150, seed=1)
    ]
    shop.create("dump", "c1 text, c2 text, c3 text, c4 text, c5 text", rows)
    expected = {"c1": "born", "c2": "balance", "c3": "email", "c4": "last_name"}
    assert matched(shop, "dump") == expected


def test_placeholder_names_do_not_pair_columns_by_position(db):
    rows = [row[2:5] for row in customer_rows(200)]
    db.create("a", "column1 text, column2 text, column3 text", rows[:100])
    db.create("b", "column1 text, column2 text, column3 text", [row[::-1] for row in rows[100:]])
    expected = {"column1": "column3", "column2": "column2", "column3": "column1"}
    assert matched(db, "b", source="a") == expected


@pytest.mark.parametrize("rows", [0, 3, 200])
def test_a_target_matches_whatever_it_holds(shop, rows):
    shop.create("clients", CLIENTS + ", loyalty_tier text", [])
    shop.create("typed", CLIENTS, customer_rows(rows, seed=2, first_id=1101))
    shop.execute("INSERT INTO clients SELECT *, NULL FROM typed")
    assert matched(shop, "clients") == PAIRS


def test_few_values_lower_the_confidence(db):
    db.create("customers", CUSTOMERS, customer_rows(200))
    means = []
    for rows in (1, 3, 200):
        columns = "a int, b text, c text, d text, e date, f decimal(9,2)"
        db.create(f"t{rows}", columns, customer_rows(200, seed=3)[:: -(-200 // rows)])
        found = confidences(db, "customers", f"t{rows}")
        means.append(sum(found[pair] for pair in zip(PAIRS.values(), "abcdef", strict=True)))
    assert means[0] < min(means[1:])


def test_labels_and_comments_speak_for_an_empty_target(shop):
    shop.execute(
        "CREATE TYPE place AS ENUM ('Boston', 'Denver', 'Austin', 'Seattle', 'Miami')",
        "CREATE TABLE sites (f1 place, f2 text, f3 int CHECK (f3 IN (1, 2, 3, 4)))",
        "COMMENT ON COLUMN sites.f2 IS 'The code of the store'",
    )
    assert matched(shop, "sites", source="stores") == {"f1": "city", "f2": "code", "f3": "floors"}


def test_an_export_without_its_rare_values_still_matches(shop):
    document = shop.value("SELECT document FROM export_signatures(ARRAY['customers'])")
    shop.rows(f"SELECT * FROM import_signatures({literal(document)}, 'far')")
    columns = "c1 int, c2 text, c3 text, c4 text, c5 date, c6 decimal(9,2)"
    shop.create("dump", columns, customer_rows(200))
    rows = shop.rows("SELECT * FROM match_tables('far.customers', 'dump')")
    assert [row.source_column for row in rows] == list(PAIRS.values())
    assert "100% of frequent values shared" in rows[1].evidence
    assert "rare values withheld" in rows[3].evidence


def test_a_pair_has_one_confidence_in_both_directions(shop):
    forth, back = confidences(shop, "orders", "stores"), confidences(shop, "stores", "orders")
    assert forth == pytest.approx({pair[::-1]: c for pair, c in back.items()}, rel=0.01, abs=1e-8)
    assert matched(shop, "stores", source="orders") == {"code": "loc"}


def test_an_accepted_match_anchors_the_rest_and_a_rejected_one_stays_away(db):
    rows = [row[4:5] * 2 for row in customer_rows(200)]
    db.create("a", "c1 date, c2 date", rows[:100])
    db.create("b", "c3 date, c4 date", rows[100:])
    before = confidences(db, "a", "b")
    db.rows("SELECT * FROM accept_match('a.c2', 'b.c3')")
    after = confidences(db, "a", "b")
    assert after["c2", "c3"] == 1
    assert after["c1", "c4"] > max(before["c1", "c4"], 0.5) and after["c2", "c4"] < 0.1
    db.rows("SELECT * FROM reject_match('b.c4', 'a.c1')")
    assert ("c1", "c4") not in confidences(db, "a", "b")


def test_accept_matches_records_what_is_suggested(shop):
    shop.create("clients", CLIENTS, customer_rows(100, seed=2))
    for _ in range(2):
        given = shop.rows("SELECT * FROM accept_matches('customers', 'clients')")
        assert {row.target_column: row.source_column for row in given} == PAIRS
    assert sorted(shop.rows("SELECT source, target, decision FROM match_decisions")) == sorted(
        (f"customers.{source}", f"clients.{target}", "accepted") for target, source in PAIRS.items()
    )


def test_relevance_is_the_mean_confidence_of_the_best_matches(shop):
    shop.create("clients", CLIENTS, customer_rows(100, seed=2))
    shop.profile()
    first, *rest = shop.rows("SELECT * FROM relevant_tables('clients', 0)")
    assert (first.table_name, first.matched_columns) == ("customers", 6)
    best = shop.value("SELECT avg(confidence) FROM match_tables('customers', 'clients', 1, 0)")
    assert first.relevance == pytest.approx(best, abs=1e-3)
    assert {row.table_name for row in rest} == {"orders", "stores"}
    assert "stores" not in shop.column("SELECT table_name FROM relevant_tables('clients')")


def test_extreme_numbers_and_odd_names_get_a_confidence(db):
    rows = [("1e308", "NaN", None), ("-1e308", "Infinity", None), ("1e-300", "0", None)]
    db.create("odd", '"?" float8, "價格 2" float8, "İß" text', rows)
    found = confidences(db, "odd", "odd")
    assert len(found) == 9 and all(0 <= confidence < 1 for confidence in found.values())


@pytest.mark.parametrize("name", ["custFirstNm", "CUSTOMER_FIRSTNAME", "Customers' forename"])
def test_a_name_has_the_same_words_in_any_style(name):
    assert name_words(name) == ("customer", "first", "name")
