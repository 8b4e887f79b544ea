import json
import random
import re

import psycopg
import pytest

from attrudf.catalog import semantic_types as stored
from attrudf.names import literal
from attrudf.semantic_types import PERSONAL
from tests.databases import Database
from tests.fixtures import HOME
from tests.semantic_types.people import TYPES, card, make_people

FIELDS = "column_name, semantic_type, confidence, is_personal, evidence"


def classified(db, table):
    return db.rows(f"SELECT {FIELDS} FROM classify_columns({literal(table)})")


def in_view(db, table):
    return db.rows(f"SELECT {FIELDS} FROM classified_columns WHERE table_name = {literal(table)}")


def test_both_engines_find_the_same_types_with_names_or_without(duck, postgres):
    for db in duck, postgres:
        make_people(db)
        make_people(db, "t", has_names=False)
    for table in "kunden", "t":
        rows = classified(duck, table)
        assert [row.semantic_type for row in rows] == TYPES
        assert [row.is_personal for row in rows] == [own in PERSONAL for own in TYPES]
        assert rows == classified(postgres, table)
    evidence = {row.column_name: row.evidence for row in classified(duck, "kunden")}
    assert evidence["karte"].startswith("100% pass the Luhn check")
    assert evidence["konto"].startswith("100% pass the IBAN check")
    assert evidence["pesel"] == "100% have the check digit of Polish ids; the name says so"
    assert evidence["geaendert"].startswith("seconds since 1970")


def test_contact_details_inside_text_or_json_are_personal(db):
    rng = random.Random(0)

    def row(i):
        note, is_rare = f"Order {rng.randrange(10**9)} left on 03-01-2024 12:30", i % 40 == 0
        return (
            note + f", write to jo{i}@firma.de." * is_rare,
            note + rng.choice([", ring 030 1234567", " on 212-555-0187 212-555-0114"]) * is_rare,
            note + f", paid with {' '.join(re.findall('....', card(rng)))} 12/26" * is_rare,
            json.dumps({"id": i, "phone": str(rng.randrange(10**9, 10**10))}),
            note,
            f"Parcel 4{rng.randrange(10**15):015} of logo@2x.png, ISBN 0-306-40615-2, git@a.org",
            json.dumps(
                {"hotel": rng.randrange(10**9), "at": 1_700_000_000 + i, "y": "+40.7127753"}
            ),
        )

    columns = "a text, b text, c text, d json, e text, f text, g json"
    db.create("t", columns, map(row, range(200)))
    rows = classified(db, "t")
    assert [row.is_personal for row in rows] == [True] * 4 + [False] * 3
    assert [row.evidence.split(";")[0] for row in rows[:4]] == [
        "2% hold an e-mail address",
        "2% hold a phone number",
        "2% hold a card number",
        "100% hold a phone number",
    ]


def test_a_name_does_not_overrule_the_values(duck):
    duck.execute(
        "CREATE TABLE t AS SELECT i % 2 = 0 AS email, i % 9 AS phone_count, 1 + i % 40 AS city_id,"
        " 'u' || i || '@example.org' AS address FROM range(100) AS r (i)"
    )
    assert [row.semantic_type for row in classified(duck, "t")] == [
        "flag",
        "other",
        "other",
        "email",
    ]


def test_digits_that_pass_no_check_are_not_personal(duck):
    rng = random.Random(0)
    patterns = "4" + "#" * 15, "5#########", "1" + "#" * 18, "1##-####-##", "1.#.##.###"
    rows = [
        [re.sub("#", lambda _: rng.choice("0123456789"), p) for p in patterns] for _ in range(99)
    ]
    duck.create("t", "c1 bigint, c2 bigint, c3 bigint, c4 text, c5 text", rows)
    assert {(row[1], row[3]) for row in classified(duck, "t")} == {("other", False)}


def test_an_empty_table_goes_by_its_names(db):
    db.execute("CREATE TABLE t (id integer, email text, born_on date, total numeric)")
    rows = classified(db, "t")
    assert [row.semantic_type for row in rows] == ["other", "email", "birth_date", "other"]
    assert rows[1].evidence == "no values; the name says so"


def test_the_view_follows_a_refresh_and_a_rename(db):
    make_people(db)
    db.execute(
        "CREATE TABLE t AS SELECT 10000 + i * 7919 % 80000 AS zip FROM generate_series(1, 99) g(i)"
    )
    db.profile()
    assert in_view(db, "kunden") == classified(db, "kunden")
    assert in_view(db, "t")[0][:2] == ("zip", "postal_code")
    db.execute("ALTER TABLE t RENAME zip TO salary")
    assert [row[:2] for row in in_view(db, "t")] == [("salary", "other")] * db.is_postgres
    db.profile()
    assert [row[:2] for row in in_view(db, "t")] == [("salary", "other")]
    assert db.value("SELECT count(*) FROM attrudf.notes WHERE kind = 'semantic types'") == 2


def test_the_view_reads_what_profiling_stored(duck, monkeypatch):
    make_people(duck)
    duck.profile()
    monkeypatch.delattr(stored, "classify_with")
    assert [row.semantic_type for row in in_view(duck, "kunden")] == TYPES


@pytest.mark.parametrize("with_values", [False, True])
def test_an_export_carries_the_types_of_its_source(duck, with_values):
    make_people(duck, rows=8, has_names=False)
    found = classified(duck, "kunden")
    assert sum(row.is_personal for row in found) >= 6
    document = duck.value(f"FROM export_signatures(['kunden'], with_values => {with_values})")
    duck.execute("DROP TABLE kunden", f"FROM import_signatures({literal(document)}, 'far')")
    for rows in classified(duck, "far.kunden"), in_view(duck, "kunden"):
        assert [(r.semantic_type, r.is_personal) for r in rows] == [(r[1], r[3]) for r in found]
        assert (rows == found) == with_values
    assert ("Luhn" in document) == with_values


def test_a_damaged_type_in_a_document_is_refused(duck):
    make_people(duck, rows=3)
    document = json.loads(duck.value("FROM export_signatures(['kunden'])"))
    document["tables"][0]["columns"][0]["semantic_type"][1] = "sure"
    with duck.raises("'semantic_type' is damaged"):
        duck.execute(f"FROM import_signatures({literal(json.dumps(document))}, 'far')")


def test_an_export_of_release_0_1_0_is_classified_by_its_signatures(duck):
    document = (HOME / "0.1.0" / "export.json").read_text(encoding="utf-8")
    duck.execute(f"FROM import_signatures({literal(document)}, 'old')")
    found = {row[0]: (row[1], row[3]) for row in classified(duck, "old.customers")}
    assert found["email"] == ("email", True) and found["customer_id"] == ("other", False)


def test_a_learnt_type_reaches_a_database_whose_encoding_lacks_its_name(duck, new_database):
    make_policies(duck)
    duck.execute("FROM learn_semantic_type('北', ['policies.secret'])")
    document = duck.value("FROM export_signatures(['policies'])")
    conninfo = new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with psycopg.connect(conninfo, autocommit=True) as connection:
        connection.execute("SELECT * FROM import_signatures(%s, 'far')", [document])
        assert classified(Database(connection), "far.policies")[0].semantic_type == "U+5317"


def make_policies(db):
    series = "FROM generate_series(1, 200) AS g (i)"
    db.execute(
        "CREATE TABLE policies AS SELECT 'PX-' || 100000 + i * 37 || '/' || i % 9 AS secret"
        f" {series}",
        f"CREATE TABLE claims AS SELECT 'PX-' || 500000 + i * 911 || '/' || i % 7 AS ref,"
        f" 'CL-' || 100000 + i * 37 || '/' || i % 9 AS claim, 100000 + i * 37 AS n {series}",
    )


def test_a_learnt_type_is_found_in_other_columns_until_it_is_forgotten(db):
    make_policies(db)
    db.profile()
    learn = "SELECT * FROM learn_semantic_type('policy', ARRAY['policies.secret'], true)"
    assert db.rows(learn) == db.rows("SELECT * FROM learnt_semantic_types")
    assert in_view(db, "policies")[0].evidence == "you gave it as an example"
    db.execute("DROP TABLE policies")
    for rows in classified(db, "claims"), in_view(db, "claims"):
        assert [(r[1], r[3]) for r in rows] == [("policy", True), *[("other", False)] * 2]
    assert '"policy"' in db.value("SELECT * FROM export_signatures(ARRAY['claims'])")
    assert db.column("SELECT * FROM forget_semantic_type('policy')") == ["policy"]
    assert db.column("SELECT * FROM forget_semantic_type('policy')") == []
    assert {row.semantic_type for row in in_view(db, "claims")} == {"other"}


def test_learning_refuses_what_teaches_nothing(duck):
    duck.execute("CREATE TABLE t AS SELECT '' AS blank, 'x' AS filled")
    for arguments, message in {
        "' ', ['t.filled']": "semantic_type must not be empty",
        "'a', []": "examples must not be empty",
        "'a', ['t.blank']": "t.blank has no values to learn from",
        "'a', ['t.filed']": "column t.filed does not exist",
    }.items():
        with duck.raises(message):
            duck.execute(f"FROM learn_semantic_type({arguments})")


def test_a_role_sees_only_the_types_of_what_it_may_read(postgres):
    db, role = postgres, f"types_reader_{postgres.connection.info.backend_pid}"
    make_people(db)
    make_policies(db)
    db.profile()
    db.execute(
        "SELECT * FROM learn_semantic_type('policy', ARRAY['policies.secret'])",
        f"CREATE ROLE {role}",
        f"GRANT SELECT (mail, ort) ON kunden TO {role}",
        f"GRANT SELECT ON claims TO {role}",
        f"SET ROLE {role}",
    )
    assert [row[:2] for row in in_view(db, "kunden")] == [("mail", "email"), ("ort", "city")]
    assert in_view(db, "policies") == db.rows("SELECT * FROM learnt_semantic_types") == []
    assert {row.semantic_type for row in in_view(db, "claims")} == {"other"}
    notes = str(db.rows("SELECT * FROM attrudf.visible_notes"))
    assert "claim" in notes and "secret" not in notes and "karte" not in notes

    # Its own learnt type goes with its right to read the example.
    db.execute("SELECT * FROM learn_semantic_type('mine', ARRAY['kunden.ort'])", "RESET ROLE")
    db.execute(f"REVOKE SELECT (ort) ON kunden FROM {role}", f"SET ROLE {role}")
    assert db.rows("SELECT * FROM learnt_semantic_types") == []


def test_a_damaged_note_is_passed_over(postgres):
    make_people(postgres)
    postgres.profile()
    postgres.execute("UPDATE attrudf.notes SET body = replace(body, 'true', '7')")
    assert in_view(postgres, "kunden") == classified(postgres, "kunden")
