"""Columns that look personal and are not, and personal data where it is easily missed."""

import json
import random
import re

from stdnum import luhn
from stdnum.pl import pesel

from tests.semantic_types.people import card, day
from tests.semantic_types.test_classify import classified

ROWS = 200
NOTE = "The parcel was late and the customer asked for a refund. "


def filled(rng, pattern):
    """# stands for any digit, and % for one from 2 to 5."""
    return re.sub("[#%]", lambda m: rng.choice("2345" if m[0] == "%" else "0123456789"), pattern)


def like(pattern):
    return lambda rng: filled(rng, pattern)


def sometimes(make, otherwise):
    return lambda rng: make(rng) if rng.random() < 0.2 else otherwise


def with_check_digit(module, start):
    return start + module.calc_check_digit(start)


def polish_id(rng):
    return with_check_digit(pesel, f"{day(rng, 1950, 49):%y%m%d}{rng.randrange(10**4):04}")


def lifetime(rng):
    return day(rng, 1945, 58)


SSN, PHONE = like("%##-%#-%###"), like("%##-%##-####")


def alone(db, column, make, rows=ROWS):
    """The answer for a table of that one column."""
    rng = random.Random(0)
    db.execute("DROP TABLE IF EXISTS t")
    db.create("t", column, [[make(rng)] for _ in range(rows)])
    return classified(db, "t")[0]


def test_codes_that_look_personal_are_not(duck):
    for column, make in [
        ("c1 text", like("###-##-####")),  # some cannot have been issued
        ("c1 text", like("123-45-####")),
        ("sku text", SSN),
        ("case_number text", SSN),
        ("mpn text", PHONE),
        ("voucher text", PHONE),
        ("c1 bigint", lambda rng: with_check_digit(luhn, filled(rng, "%############"))),
        ("c1 text", lambda rng: f"{rng.randrange(-(10**9), 10**9):+}"),
        ("c1 text", lambda rng: f"{rng.uniform(-90, 90):+.4f}{rng.uniform(-180, 180):+.4f}"),
        ("c1 text", lambda rng: filled(rng, f"{rng.randrange(30):02}:%#:%#")),  # how long, not when
        ("c1 interval", like("0#:%#:%#")),
        ("c1 text", lambda rng: "000-00-0000"),
        ("c1 text", lambda rng: "M"),
        ("qty integer", like("19##")),
        ("id integer", like("19##")),
    ]:
        row = alone(duck, column, make)
        assert (row.semantic_type, row.is_personal) == ("other", False), (column, row)


def test_checks_see_through_names_padding_and_placeholders(duck):
    for column, make, expected in [
        ("c1 text", SSN, "national_id"),
        ("ssn text", like("999-##-####"), "national_id"),  # masked, or made up
        ("employee_id text", SSN, "national_id"),
        ("customer_id bigint", polish_id, "national_id"),
        ("ref text", card, "card_number"),
        ("order_ref text", like("+44 7### ######"), "phone"),
        ("c1 text", lambda rng: rng.choice(["-1", filled(rng, "+44 7### ######")]), "phone"),
        ("c1 text", like("1#:%#:%#"), "time_of_day"),
        ("daytime text", like("07### ######"), "phone"),
        ("mobile bigint", like("9#########"), "phone"),
        ("c1 text", lambda rng: polish_id(rng).ljust(40), "national_id"),
        ("c1 text", lambda rng: SSN(rng).rjust(30), "national_id"),
        ("c1 text", lambda rng: f'"{SSN(rng)}"', "national_id"),
        ("c1 text", lambda rng: f"{card(rng)}.0", "card_number"),
        ("c1 text", sometimes(card, "0" * 16), "card_number"),
        ("c1 text", sometimes(SSN, "000-00-0000"), "national_id"),
    ]:
        assert alone(duck, column, make).semantic_type == expected, (column, expected)
    assert alone(duck, "ssn text", lambda rng: "000-00-0000").evidence.startswith("only placeh")


def test_dates_are_of_birth_only_with_a_reason(duck):
    for column, make, rows, expected in [
        ("c1 date", lifetime, ROWS, "birth_date"),
        ("dob date", lifetime, 3, "birth_date"),
        ("dob date", lambda rng: day(rng, 2016, 8), ROWS, "birth_date"),
        ("c1 date", lifetime, 3, "date"),
        ("c1 date", lambda rng: "1970-01-01", ROWS, "date"),
        ("published date", lifetime, ROWS, "date"),
    ]:
        assert alone(duck, column, make, rows).semantic_type == expected, (column, rows)


def test_details_are_found_however_they_are_written(duck):
    for pattern, detail in [
        ("on file: %##-%#-%###.", "a social security number"),
        ('{"customerSsn": "%########"}', "a social security number"),
        ("%##-%#-%###", "a social security number"),
        ("(%##) %##-####", "a phone number"),
        ("ring %##-%##-####x12", "a phone number"),
        ("%##-%##-####: no answer", "a phone number"),
        ("on 0049 30 %######", "a phone number"),
        ("电话138########请联系", "a phone number"),
        (r'{"a": "Hi\n%##-%##-####"}', "a phone number"),
        (r'{"a": "\u002B4915#########"}', "a phone number"),
        (r'{"a": "jo##\u0040firma.de"}', "an e-mail address"),
    ]:
        row = alone(duck, "notes text", sometimes(like(pattern), NOTE))
        assert row.is_personal and f"% hold {detail};" in row.evidence, pattern
    assert alone(duck, '"jo@firma.de" integer', like("#")).is_personal


def test_numbers_of_things_inside_text_are_no_details(duck):
    for pattern in [
        "Replaced part %##-%##-####",
        "Invoice no. 0%# ### ####",
        '{"orderId": "%##-%##-####"}',
        '{"fax": null, "id": %#######}',
        "Phone call on 2024-0%-1#",
        "Microphone %#######",
        "Boxes ###-##-#### and so on",
        "Call 000-000-0000",
    ]:
        assert not alone(duck, "notes text", like(NOTE + pattern)).is_personal, pattern


def test_details_are_found_far_into_a_value_and_in_nested_ones(duck, postgres):
    rng = random.Random(0)

    def row(i):
        rare = ["jo@firma.de", card(rng), PHONE(rng), SSN(rng)] if i < 2 else ["none"] * 4
        return (
            f"{NOTE * 20} {rare[0]} {NOTE * i} {rare[0]}",
            f"{'é' * 4000} {rare[1]} {NOTE * 500}",
            f"{'x' * 990} {rare[2]}",  # across the end of what a signature summarises
            json.dumps({"log": [NOTE] * 100, rare[2]: 1}),
            f"see {rare[3]} again",
            NOTE * 30,
            NOTE * 200 + rare[0],
        )

    rows = list(map(row, range(20)))
    for db in duck, postgres:
        db.create("t", "a text, b varchar, c text, d json, e text, f text, g text", rows)
        db.execute(f"ALTER TABLE t ALTER e TYPE text[] USING ARRAY['{NOTE * 30}', e]")
    found = classified(duck, "t")
    assert found == classified(postgres, "t")
    assert [own.evidence.split(";")[0] for own in found[:5]] == [
        "10% hold an e-mail address",
        "10% hold a card number",
        "10% hold a phone number",
        "10% hold a phone number",
        "10% hold a social security number",
    ]
    assert [own.is_personal for own in found[5:]] == [False, False]
    assert ["first 10,000 bytes" in own.evidence for own in found[5:]] == [False, True]
    for db in duck, postgres:
        db.profile()
        stored = "SELECT signature FROM column_signatures WHERE column_name = 'b'"
        assert db.value(stored) == db.value("SELECT column_signature(b) FROM t")


def test_keys_of_structs_and_maps_are_searched(duck):
    duck.execute(
        "CREATE TABLE t AS SELECT {'212-555-0187': 1} AS a, MAP {'at 212-555-0114': 1} AS b"
    )
    assert [row.is_personal for row in classified(duck, "t")] == [True, True]


def learn(db, name, column):
    return db.rows(f"SELECT * FROM learn_semantic_type('{name}', ARRAY['{column}'])")[0]


def test_corrections_add_up_and_hide_no_other_personal_column(db):
    rng = random.Random(0)
    rows = [(PHONE(rng), SSN(rng), PHONE(rng)) for _ in range(ROWS)]
    db.create("t", "c1 text, c2 text, hotline text", rows)
    db.execute("CREATE TABLE gone AS SELECT 'x' AS x")
    assert [row.is_personal for row in classified(db, "t")] == [True] * 3
    learn(db, "other", "gone.x")
    db.execute("DROP TABLE gone")
    for column in "t.c1", "t.c2", "t.c2":
        learnt = learn(db, "other", column)
    assert learnt.examples == ["x", "c1", "c2"]
    assert [row.is_personal for row in classified(db, "t")] == [False, False, True]
    learn(db, "mine", "t.c1")
    assert learn(db, "mine", "t.c2").examples == ["c2"]


def test_a_learnt_series_of_codes_is_found_in_another_range(duck):
    duck.execute(
        "CREATE TABLE t AS SELECT 'MRN' || 100000 + i * 311 AS c1, 'MRN' || 300000 + i * 13 AS c2,"
        " 'INV' || 100000 + i * 977 AS c3 FROM range(200) AS r (i)"
    )
    assert [row.semantic_type for row in classified(duck, "t")] == ["other"] * 3
    learn(duck, "record", "t.c1")
    assert [row.semantic_type for row in classified(duck, "t")] == ["record", "record", "other"]
