"""What the reader of an export or a report can learn of values that fewer than ten rows hold.

Each way of reading is tried on the full document too, to show that it works there.
"""

import json
import random
import re
import stat
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attrudf.catalog.document import read_signature
from attrudf.names import literal
from attrudf.report.charts import chart, reads_as
from attrudf.signature import Kind, Texts, compute_signatures, decode, describe, encode, withhold
from attrudf.signature.sketches import KEY_RANGE

COLUMNS = "national_id bigint, card bigint, born date, salary numeric(9, 2), name text, unit int"


def signature(values, kind=Kind.TEXT):
    return compute_signatures([Texts.of(map(str, values), kind)])[0]


def people(count=400):
    rng = random.Random(1)
    return [
        [
            rng.randrange(10**8, 10**9),
            4 * 10**15 + rng.randrange(10**15),
            str(date(1950, 1, 1) + timedelta(rng.randrange(18000))),
            rng.randrange(3_000_000, 9_000_000) / 100,
            " ".join("".join(rng.choices("aeioubdgklmnprst", k=7)) for _ in range(2)),
            rng.randrange(1, 6),
        ]
        for _ in range(count)
    ]


def export(db, arguments):
    document = db.value(f"SELECT document FROM export_signatures({arguments})")
    columns = json.loads(document)["tables"][0]["columns"]
    return document, [read_signature(column["signature"]) for column in columns]


def confirmed(found, guesses):
    """How many of the guesses show, by each part of a signature."""
    guessed = [signature([guess], found.kind) for guess in set(guesses)]
    described = describe(found)
    numbers = {*np.concatenate(found.numbers.bounds()), *(described["quantiles"] or ())}
    return {
        "value": sum(own.values.keys[0] in found.values.keys for own in guessed),
        "word": sum(bool(np.isin(own.words, found.words).any()) for own in guessed),
        "number": sum(own.numbers.total and own.numbers.minimum in numbers for own in guessed),
    }


@pytest.mark.parametrize("rows", [3, 12, 400])
def test_no_rare_value_can_be_read_or_confirmed(db, rows):
    table = people(rows)
    db.create("people", COLUMNS, table)
    db.profile()
    (_, safe), (_, full) = export(db, ""), export(db, "with_values => true")
    for place, values in enumerate(list(zip(*table, strict=True))[:5]):
        assert confirmed(safe[place], values) == {"value": 0, "word": 0, "number": 0}
        assert confirmed(full[place], values)["value"] == len(set(values))
        assert confirmed(full[place], values)["word" if place == 4 else "number"] >= rows / 2
    for own, whole in zip(safe, full, strict=True):
        assert own.distinct_count() == whole.distinct_count()
        assert own.distinct_count(10**6) == whole.distinct_count(10**6)
        assert own.looks_unique == whole.looks_unique


def test_frequent_values_and_rough_ranges_are_kept():
    table = people()
    units = signature([row[5] for row in table], Kind.NUMBER)
    assert encode(withhold(units)) == encode(units)
    salaries = signature([0] * 200 + [row[3] for row in table], Kind.NUMBER)
    assert confirmed(withhold(salaries), [0])["value"] == 1
    assert withhold(salaries).quantiles() == pytest.approx(salaries.quantiles(), rel=0.06)


FREQUENT_TEXTS = {
    "none": [],
    "constant": ["negative"] * 999,
    "a few": ["open"] * 500 + ["closed"] * 499 + ["on hold"] * 37,
    "many": [f"branch {letter}" for letter in "abcdefghijklmnopqrstuvwxyz"] * 40,
    "many, unevenly": [row[4] for row in people(30) for _ in range(10 + row[0] % 90)],
}


@pytest.mark.parametrize("frequent", FREQUENT_TEXTS.values(), ids=FREQUENT_TEXTS)
@pytest.mark.parametrize("repeats", [(1,), (9,), (1, 1, 1), (9, 9)], ids=str)
def test_subtracting_the_frequent_values_leaves_nothing(frequent, repeats):
    """Whatever the rare values are, the safe signature has the same bytes."""
    secrets = ["positive", "HIV", "7", "2024-01-31", "Жуков", "open ", "", "x" * 900, "12 km"]
    columns = [
        frequent + [secrets[first - i] for i, rows in enumerate(repeats) for _ in range(rows)]
        for first in range(len(secrets))
    ]
    assert len({encode(signature(column)) for column in columns}) == len(secrets)
    assert len({encode(withhold(signature(column))) for column in columns}) == 1


def test_a_rare_number_among_frequent_ones_leaves_no_trace():
    columns = [[0] * 300 + [5] * 45 + [secret] for secret in (-1, 3, 6, 987654321, "05")]
    assert len({encode(withhold(signature(column, Kind.NUMBER))) for column in columns}) == 1


def test_outliers_do_not_show():
    salaries = [row[3] for row in people()]
    for outlier in 2_500_000, 9e12:
        safe = withhold(signature([*salaries, *[outlier] * 9], Kind.NUMBER))
        assert 30_000 < safe.numbers.minimum < safe.numbers.maximum < 95_000


def test_a_full_range_does_not_prove_that_a_key_is_in_it():
    """Pigeonholing fails, since the numbers look the same when one key is elsewhere."""
    whole = range(1001, 1401)
    numbers = withhold(signature(whole, Kind.NUMBER)).numbers
    assert not np.isin(np.concatenate(numbers.bounds()), whole).any()
    alike = [
        withhold(signature({*whole, 999_999} - {key}, Kind.NUMBER)).numbers for key in (1200, 1201)
    ]
    assert np.array_equal(alike[0].bins, alike[1].bins)
    assert np.array_equal(alike[0].counts, alike[1].counts)


def test_trigrams_do_not_confirm_a_word_that_one_row_repeats():
    buckets = signature(["zyxwv"]).tally("trigrams") > 0
    full = signature([*(row[4] for row in people()), "zyxwv " * 150])
    assert full.tally("trigrams")[buckets].min() >= 150
    safe = withhold(full).tally("trigrams")
    assert safe[buckets].max() == safe.min()


def test_the_distinct_count_does_not_give_away_the_last_hash():
    full = signature(range(200_000), Kind.NUMBER)
    safe = decode(encode(withhold(full)))
    assert round(full.values.coverage * KEY_RANGE) - 1 == full.values.keys[-1]
    neighbours = KEY_RANGE / 200_000  # the mean distance between the keys of two values
    assert abs(safe.values.coverage * KEY_RANGE - full.values.keys[-1]) > neighbours / 10
    assert safe.values.distinct == pytest.approx(full.values.distinct, rel=0.025)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.text(max_size=6) | st.floats() | st.integers(-30, 30) | st.dates(),
            st.sampled_from([1, 1, 1, 2, 9, 10, 40]),
        ),
        max_size=60,
    )
    | st.lists(st.tuples(st.floats(), st.just(1)), min_size=10, max_size=60)
)
@pytest.mark.parametrize("identifies_people", [False, True])
def test_any_safe_signature_can_be_stored_drawn_and_passed_on(identifies_people, counted):
    values = [value for value, rows in counted for _ in range(rows)]
    is_numbers = all(isinstance(value, float) for value in values)
    full = signature(values, Kind.NUMBER if is_numbers else Kind.TEXT)
    safe = decode(encode(withhold(full, identifies_people=identifies_people)))
    assert safe.values.counts.min(initial=10) >= 10
    assert encode(withhold(safe)) == encode(safe)
    charts = [
        chart(own, "birth_date", with_values=False, identifies_people=identifies_people)
        for own in (full, safe)
    ]
    json.dumps([describe(safe), charts, reads_as(safe)], allow_nan=False, default=vars)


def test_an_import_is_passed_on_safely_and_a_safe_one_is_not_merged(db):
    db.create("people", COLUMNS, people(30))
    db.profile()
    (safe, _), (full, _) = export(db, ""), export(db, "with_values => true")
    for name, document in {"whole": full, "safe": safe}.items():
        db.rows(f"SELECT * FROM import_signatures({literal(document)}, '{name}')")
        again = export(db, f"ARRAY['{name}.people']")[1]
        assert list(map(encode, again)) == list(map(encode, export(db, "")[1]))
    with db.raises("withheld cannot be merged.*with_values"):
        db.rows("SELECT merge_signatures(signature) FROM column_signatures")


@pytest.fixture
def staff(command):
    with duckdb.connect("staff.duckdb") as connection:
        connection.execute(f"CREATE TABLE people ({COLUMNS})")
        connection.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?, ?)", people(60))
        connection.execute("CREATE TABLE notes AS SELECT 'leaving'::ENUM('leaving', 'it''s') AS n")
    return "staff.duckdb"


def test_the_report_shows_extremes_only_with_values(command, staff):
    columns = list(zip(*people(60), strict=True))[2:4]  # ids and cards get no number line
    secrets = {"leaving", *(str(end(values)) for values in columns for end in (min, max))}
    for flags, shown in ((), set()), (("--with-values",), secrets):
        page = command("report", staff, *flags).out
        page = re.sub(r"(?<=\d),(?=\d{3})", "", page)  # it groups digits
        assert secrets & set(re.findall(r"[\w.-]+", page)) == shown
        assert ("leaving" in command("export", staff, *flags).out) == bool(flags)


@pytest.mark.parametrize("name", ["export", "report"])
def test_only_the_owner_can_read_a_file_with_values(command, staff, name):
    Path("old").write_text("")
    Path("old").chmod(0o644)
    for file in "old", "new":
        command(name, staff, "--with-values", "-o", file)
        assert stat.S_IMODE(Path(file).stat().st_mode) == 0o600 and Path(file).read_text()


def test_a_file_that_the_shell_opened_is_closed_to_others_too(staff):
    start = "from attrudf.cli import main; main()"
    with Path("out").open("w") as out:
        Path("out").chmod(0o644)
        arguments = [sys.executable, "-c", start, "export", staff, "--with-values"]
        subprocess.run(arguments, stdout=out, check=True)
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o600 and Path("out").read_text()


@pytest.mark.parametrize("count", [3, 30])
def test_an_export_has_no_value_of_people_with_many_rows(db, count):
    rows = [[*row[:3], f"{row[4].split()[0]}@firma.de", row[5] % 2] for row in people(count)]
    columns = "national_id bigint, card_number bigint, birth_date date, email text, unit int"
    db.create("payments", columns, rows * 15)
    db.profile()
    *personal, unit = zip(export(db, "")[1], export(db, "with_values => true")[1], strict=True)
    for safe, full in personal:
        assert (len(safe.values.keys), len(full.values.keys)) == (0, count)
        assert len(safe.values.all_counts) == count
        assert not np.isin(safe.numbers.bounds()[0], full.numbers.bounds()[0]).any()
        steps = np.diff(np.unique(safe.tally("trigrams")))
        assert (steps > 15 * full.longest).all()  # more than one person's rows can add
    assert encode(unit[0]) == encode(unit[1])
