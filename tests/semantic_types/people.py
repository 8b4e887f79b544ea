"""A table of people whose values no list was made from."""

import random
from datetime import date, timedelta

from stdnum import iban, luhn
from stdnum.pl import pesel

FIRST = "Anna Jürgen Marie Piotr Sofia Lars Giulia Pedro Emma Olivier Katarzyna Hans".split()  # noqa: SIM905
LAST = "Müller Dubois Kowalski Rossi García Jansen Nielsen Schneider Moreau Nowak Silva".split()  # noqa: SIM905
CITIES = "Köln Lyon Kraków Torino Sevilla Utrecht Aarhus Graz Porto Gent Leipzig".split()  # noqa: SIM905
COUNTRIES = "Deutschland Frankreich Polen Italien Spanien Niederlande Dänemark".split()  # noqa: SIM905


def card(rng):
    start = f"4{rng.randrange(10**14):014}"
    return start + luhn.calc_check_digit(start)


def day(rng, first_year, years):
    return date(first_year, 1, 1) + timedelta(rng.randrange(365 * years))


def _iban(rng):
    account = f"{rng.randrange(10**18):018}"
    return iban.format(f"DE{iban.calc_check_digits('DE00' + account)}{account}")


def _pesel(rng):
    start = f"{day(rng, 1950, 49):%y%m%d}{rng.randrange(10**4):04}"
    return start + pesel.calc_check_digit(start)


# The name, the declared type, the semantic type and the values of each column.
COLUMNS = [
    ("kunden_id", "bigint", "other", lambda r: 4_000_000_000 + r.randrange(10**6)),
    ("vorname", "text", "first_name", lambda r: r.choice(FIRST)),
    ("nachname", "text", "last_name", lambda r: r.choice(LAST).upper().ljust(20)),
    ("geburtsdatum", "date", "birth_date", lambda r: day(r, 1945, 58)),
    ("pesel", "bigint", "national_id", _pesel),
    ("mail", "text", "email", lambda r: r.choice([f"p{r.randrange(999)}@web.de"] * 5 + ["n/a"])),
    ("telefon", "text", "phone", lambda r: f"+49 30 {r.randrange(10**6, 10**8)}"),
    ("ort", "text", "city", lambda r: r.choice(CITIES)),
    ("land", "text", "country", lambda r: r.choice(COUNTRIES)),
    ("karte", "bigint", "card_number", card),
    ("konto", "text", "bank_account", _iban),
    ("angelegt", "integer", "date", lambda r: f"{day(r, 2021, 3):%Y%m%d}"),
    ("geaendert", "bigint", "date", lambda r: r.randrange(1_690_000_000, 1_720_000_000)),
    ("aktiv", "text", "flag", lambda r: r.choice("JN")),
    ("umsatz", "numeric(12, 2)", "other", lambda r: round(r.lognormvariate(5, 1), 2)),
    ("artikel", "text", "other", lambda r: f"AX-{r.randrange(10**5):05}"),
]
TYPES = [semantic_type for _, _, semantic_type, _ in COLUMNS]


def make_people(db, table="kunden", rows=120, has_names=True):
    rng = random.Random(table)
    columns = ", ".join(
        f"{name if has_names else f'c{i}'} {data_type}"
        for i, (name, data_type, _, _) in enumerate(COLUMNS)
    )
    db.create(table, columns, [[make(rng) for *_, make in COLUMNS] for _ in range(rows)])
