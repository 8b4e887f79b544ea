"""Matching by what columns hold and by what their names mean."""

from random import Random

import pytest

from tests.matching.shop import CITIES, CUSTOMERS, LAST_NAMES, customer_rows

ENGLISH = ["customer_id", "first_name", "last_name", "city", "country", "birth_date", "phone"]


def suggested(db, source="old", target="new", options=""):
    rows = db.rows(f"SELECT * FROM match_tables('{source}', '{target}'{options})")
    return {row.target_column: row for row in rows}


def sources(db, source="old", target="new"):
    return {name: row.source_column for name, row in suggested(db, source, target).items()}


def streets(count):
    rng = Random(0)
    kinds = ["Street", "Road", "Avenue", "Lane"]
    return [
        f"{rng.randint(1, 999)} {rng.choice(LAST_NAMES)} {rng.choice(kinds)}" for _ in range(count)
    ]


def emails(count, seed=0):
    return [row[3] for row in customer_rows(count, seed)]


def create_text(db, table, names):
    db.create(table, ", ".join(f'"{name}" text' for name in names), [])


def test_addresses_go_to_an_empty_street_and_not_to_an_email(db):
    rows = [(*row[:3], street) for row, street in zip(customer_rows(80), streets(80), strict=True)]
    db.create("old", "id int, first_name text, last_name text, address text", rows)
    db.create("new", "id int, first_name text, last_name text, email text, street text", [])
    found = sources(db)
    assert found["street"] == "address" and "email" not in found


def test_one_name_is_no_match_for_addresses_and_fractions(duck):
    duck.create("old", "id int, mail text", list(enumerate(emails(80))))
    duck.create("new", "id int, mail float8", [(i, i / 83) for i in range(80)])
    assert sources(duck) == {"id": "id"}


@pytest.mark.parametrize("names", [("sku", "qty"), ("c1", "c2"), ("zork", "frob")])
def test_having_no_rival_is_no_reason_to_match(duck, names):
    duck.execute(
        f"CREATE TABLE old AS SELECT md5(i::text) AS {names[0]} FROM range(50) g(i)",
        f"CREATE TABLE new AS SELECT i / 53.0 AS {names[1]} FROM range(50) g(i)",
    )
    assert suggested(duck, options=", 1, 0")[names[1]].confidence < 0.2


def test_one_column_tables_of_the_same_thing_match(duck):
    duck.create("old", "c1 text", [(email,) for email in emails(50)])
    duck.create("new", "c2 text", [(email,) for email in emails(50, seed=1)])
    assert "both of type email" in suggested(duck)["c2"].evidence


def test_an_empty_target_takes_a_key_and_a_birth_date_under_other_names(duck):
    rows = [(i, 7 * i % 40, row[4], row[5]) for i, row in enumerate(customer_rows(80))]
    duck.create("orders", "order_id int, customer_id int, birth_date date, total float8", rows)
    duck.create("sales_order", "id int, client int, born_on date, created_at timestamp", [])
    expected = {"id": "order_id", "client": "customer_id", "born_on": "birth_date"}
    assert sources(duck, "orders", "sales_order") == expected


def test_nameless_values_go_where_the_names_ask_for_them(duck):
    rows = zip(emails(80), streets(80), CITIES * 10, strict=True)
    duck.create("old", "c1 text, c2 text, c3 text", list(rows))
    create_text(duck, "new", ["city", "email", "street", "password"])
    assert sources(duck) == {"email": "c1", "street": "c2", "city": "c3"}
    assert "values of type email, as the name asks" in suggested(duck)["email"].evidence


@pytest.mark.parametrize(
    "names",
    [
        "KdNr Vorname Nachname Ort Land Geburtsdatum Telefon",
        "num_client prénom nom ville pays date_naissance téléphone",
        "id_cliente nombres apellidos ciudad país fecha_nacimiento teléfono",
        "id_cliente nome cognome città nazione data_nascita telefono",
        "klantnummer voornaam achternaam woonplaats land geboortedatum telefoon",
        "id_klienta imię nazwisko miasto kraj data_urodzenia telefon",
        "номер_клиента имя фамилия город страна дата_рождения телефон",
        "CMCUSNO CMFNAM CMLNAM CMCTY CMCTRY CMBTHDT CMPHN",
        " ".join(f"legacy_crm_export_v2_{name}_as_of_last_year_end" for name in ENGLISH),
    ],
    ids=["de", "fr", "es", "it", "nl", "pl", "ru", "abbreviated", "affixed"],
)
def test_names_alone_match_across_languages_and_conventions(duck, names):
    create_text(duck, "old", names.split())
    create_text(duck, "new", ENGLISH[::-1])
    assert sources(duck) == dict(zip(ENGLISH, names.split(), strict=True))


def test_words_that_the_glossary_lacks_are_translated_too(db):
    create_text(db, "old", ["Schule", "Krankheit", "Geschwindigkeit", "Arzt"])
    create_text(db, "new", ["doctor", "speed", "disease", "school"])
    assert list(sources(db).values()) == ["Arzt", "Geschwindigkeit", "Krankheit", "Schule"]


def test_a_word_is_read_in_the_language_of_its_table(duck):
    create_text(duck, "new", ["date", "city", "data", "last_name"])
    create_text(duck, "italian", ["data", "cognome", "indirizzo"])
    create_text(duck, "english", ["data", "surname", "address"])
    every = "SELECT * FROM match_tables('{}', 'new', 9, 0) WHERE target_column = 'date' LIMIT 1"
    italian, english = (duck.rows(every.format(table))[0] for table in ("italian", "english"))
    assert italian.source_column == "data" and italian.confidence > english.confidence


@pytest.mark.parametrize("rows", [0, 80])
@pytest.mark.parametrize("twins", [("home_email", "work_email"), ("email_1", "email_2")])
def test_of_two_equal_sources_one_is_suggested_and_the_other_named(duck, rows, twins):
    old = [(*row[:2], row[3], other) for row, other in zip(customer_rows(80), emails(80, 1))]  # noqa: B905
    duck.create("old", "id int, first_name text, {} text, {} text".format(*twins), old)
    new = [(*row[:2], row[3]) for row in customer_rows(rows, seed=2)]
    duck.create("new", "id int, first_name text, email text", new)
    found = suggested(duck)["email"]
    (other,) = set(twins) - {found.source_column}
    assert found.evidence.endswith(f"; {other} fits as well")


def test_two_columns_that_may_be_swapped_are_not_called_equally_right(duck):
    rows = list(zip(emails(160), emails(160, seed=1), strict=True))
    duck.create("old", "c1 text, c2 text", rows[:80])
    duck.create("new", "c3 text, c4 text", rows[80:])
    for row in suggested(duck, options=", 1, 0").values():
        assert row.confidence < 0.75 and "as well" not in row.evidence


def test_gibberish_names_count_as_none(duck):
    confidences = []
    for own, other in (("c1", "c2"), ("tqzkwhx", "xvbjrpf")):
        duck.create(f"a_{own}", f"{own} text", [(street,) for street in streets(40)])
        duck.create(f"a_{other}", f"{other} text", [(street,) for street in streets(90)[40:]])
        confidences.append(suggested(duck, f"a_{own}", f"a_{other}", ", 1, 0")[other].confidence)
    assert confidences[0] == confidences[1]


def test_only_the_same_letters_are_the_same_name(db):
    create_text(db, "old", ["tel", "FirstName"])
    create_text(db, "new", ["phone", "first_name"])
    reasons = [row.evidence.split(";")[0] for row in suggested(db).values()]
    assert reasons == ["names mean the same", "same name"]


@pytest.mark.parametrize(
    "examples",
    [
        "'john.smith@gmail.com', 'mary@yahoo.com', 'a.jones@example.org', 'bob77@hotmail.com'",
        "'ken0@north-wind.com'",
    ],
)
def test_ordinary_addresses_find_a_company_s_own_and_not_its_logins(db, examples):
    users = [f"{name}{i}" for name in ("ken", "terri", "rob", "gail") for i in range(1, 200)]
    db.create("people", "f1 text", [(f"{user}@north-wind.com",) for user in users])
    db.create("logins", "f1 text", [(f"north-wind\\{user}",) for user in users[::4]])
    db.create("customers", CUSTOMERS.replace("email text", "town text"), [])
    db.profile()
    assert db.column(f"SELECT match FROM match_values(ARRAY[{examples}])") == ["people.f1"]


def digits(pattern, count, seed):
    rng = Random(seed)
    return [
        "".join(str(rng.randrange(10)) if mark == "#" else mark for mark in pattern)
        for _ in range(count)
    ]


@pytest.mark.parametrize("is_alone", [True, False])
@pytest.mark.parametrize(
    ("own", "other", "pattern"),
    [
        ("phone", "national_id", "###-###-####"),
        ("tel", "ssn", "0#########"),
        ("zip", "employee_no", "#####"),
    ],
)
def test_digits_that_number_other_things_are_no_match(duck, own, other, pattern, is_alone):
    for seed, (table, name) in enumerate((("old", own), ("new", other))):
        rows = zip(digits(pattern, 80, seed), customer_rows(80, seed), strict=True)
        if is_alone:
            duck.create(table, f"{name} text", [(number,) for number, _ in rows])
        else:
            columns = f"{name} text, first_name text, last_name text, email text"
            duck.create(table, columns, [(number, *row[1:4]) for number, row in rows])
    assert other not in sources(duck)


def test_dates_kept_as_numbers_under_six_letter_names_fill_an_empty_target(duck):
    rows = [(*row[:3], int(f"{row[4]:%Y%m%d}"), row[5]) for row in customer_rows(80)]
    duck.create("old", "CMCUSN int, CMFNAM text, CMLNAM text, CMBDAT int, CMCBAL float8", rows)
    columns = "customer_id int, given_name text, surname text, date_of_birth date, balance float8"
    duck.create("new", columns, [])
    found = [name.upper() for name in sources(duck).values()]
    assert found == ["CMCUSN", "CMFNAM", "CMLNAM", "CMBDAT", "CMCBAL"]


@pytest.mark.parametrize(
    "names",
    [
        {"LÃ¤nge (km)": "length", "FlÃ¤che": "area", "GrÃ¶ÃŸe": "size"},
        {"KUNNR": "customer_number", "PSTLZ": "zip", "ERDAT": "created_date", "WAERS": "currency"},
        {"montant_ht": "net_amount", "montant_ttc": "gross_amount", "devise": "currency"},
        {"Invoice #": "invoice_number", "Price (incl. tax, as quoted to the customer)": "price"},
    ],
    ids=["misdecoded", "SAP", "French accounts", "spreadsheet"],
)
def test_the_names_of_exports_are_read(duck, names):
    create_text(duck, "old", names)
    create_text(duck, "new", sorted(names.values()))
    assert sources(duck) == {target: source for source, target in names.items()}
