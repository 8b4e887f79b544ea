"""learn_subject, forget_subject, learnt_subjects, detect_subject and recover_columns."""

import json
import math
import random
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

import attrudf
from attrudf.errors import DamagedData
from attrudf.models import shipped_model
from attrudf.names import literal
from attrudf.signature import encode
from attrudf.subjects.detection import detect
from attrudf.subjects.encoding import decode_subject
from tests.databases import Database
from tests.subjects import payroll


def learn_payroll(db, *, variants=True):
    payroll.create(db, "prototype", payroll.prototype(1))
    names = []
    for i, rows in enumerate(payroll.variants(2) if variants else []):
        payroll.create(db, f"variant{i}", rows)
        names.append(f"variant{i}")
    listed = f"ARRAY{names}" if names else "NULL"
    return db.rows(f"SELECT * FROM learn_subject('payroll', 'prototype', {listed})")


def detected(db, table, method="auto"):
    return db.rows(f"SELECT * FROM detect_subject('{table}', '{method}')")


def recovered(db, table, shown, subject="NULL"):
    """Each true name, mapped to the one recovered."""
    rows = db.rows(f"SELECT * FROM recover_columns('{table}', {subject})")
    assert [row.column_name for row in rows] == list(shown)
    assert all((row.confidence is None) == (row.recovered_name is None) for row in rows)
    return {shown[row.column_name]: row.recovered_name for row in rows}


def readings(seed, level):
    """The least and the greatest of a day differ by far less than days do."""
    rng = random.Random(seed)
    rows = []
    for day in range(200):
        middle = rng.gauss(level, level / 4)
        rows.append(
            {
                "day": str(date(2000 + seed, 1, 1) + timedelta(day)),
                "least": round(middle - rng.uniform(0.1, 1), 2),
                "middle": round(middle, 2),
                "greatest": round(middle + rng.uniform(0.1, 1), 2),
            }
        )
    return rows


@pytest.mark.parametrize("variants", [True, False])
def test_the_case_study_gives_yes_yes_no_no(db, variants):
    learn_payroll(db, variants=variants)
    answers = []
    for seed, make in enumerate([payroll.payroll] * 2 + [payroll.grades] * 2):
        payroll.create(db, f"t{seed}", make(seed), disguised=True)
        answers += [row.is_similar for row in detected(db, f"t{seed}")]
    assert answers == [True, True, False, False]


def test_the_best_subject_comes_first_and_outlives_its_tables(db):
    learn_payroll(db, variants=False)
    payroll.create(db, "marks", payroll.grades(1))
    db.rows("SELECT * FROM learn_subject('grades', 'marks')")
    db.execute("DROP TABLE prototype", "DROP TABLE marks")
    db.profile()
    for table, rows, expected in [
        ("a", payroll.grades(5), [("grades", True), ("payroll", False)]),
        ("b", payroll.prototype(6), [("payroll", True), ("grades", False)]),
    ]:
        payroll.create(db, table, rows, disguised=True)
        assert [(row.subject, row.is_similar) for row in detected(db, table)] == expected
    shown = payroll.create(db, "c", readings(1, 100), disguised=True)
    assert all(row.confidence < 0.1 for row in detected(db, "c"))
    assert set(recovered(db, "c", shown).values()) == {None}


def test_names_come_back_and_a_stranger_gets_none(db):
    learn_payroll(db)
    rows = [
        row | {"site": f"https://example.org/{i % 9}"} for i, row in enumerate(payroll.prototype(9))
    ]
    shown = payroll.create(db, "lost", rows, disguised=True)
    names = recovered(db, "lost", shown)
    assert names.pop("site") is None
    # These were drawn alike, and play the same part in every sum.
    for alike in ({"overtime", "perks"}, {"cpf_deduction", "insurance_deduction", "tax_deduction"}):
        assert {names.pop(name) for name in alike} == alike
    assert list(names) == list(names.values())


def test_columns_that_only_their_rows_tell_apart(db):
    payroll.create(db, "known", readings(1, 100))
    db.rows("SELECT * FROM learn_subject('readings', 'known')")
    shown = payroll.create(db, "lost", readings(2, 300), disguised=True)
    names = recovered(db, "lost", shown, "'readings'")
    assert list(names) == list(names.values())


def test_columns_that_nothing_tells_apart_get_low_confidences(duck):
    learn_payroll(duck, variants=False)
    payroll.create(duck, "lost", payroll.prototype(9))
    confidence = dict(duck.rows("SELECT column_name, confidence FROM recover_columns('lost')"))
    assert confidence["tax_deduction"] < 0.7 < confidence["employee_name"]


def test_headers_and_order_do_not_matter(duck):
    learn_payroll(duck)
    rows = [row | {"empty": 0, "void": 1} for row in payroll.payroll(5)]
    plain = payroll.create(duck, "plain", rows)
    shown = payroll.create(duck, "lost", rows[::-1], disguised=True)
    assert detected(duck, "lost") == detected(duck, "plain")
    assert detected(duck, "lost", "clusters") == detected(duck, "plain", "clusters")
    assert recovered(duck, "lost", shown) == recovered(duck, "plain", plain)


def test_engines_agree(duck, postgres):
    answers = []
    for db in (duck, postgres):
        learn_payroll(db, variants=False)
        payroll.create(db, "lost", payroll.payroll(5), disguised=True)
        db.execute(
            "CREATE VIEW typed AS SELECT *, (length(c0::text) + 0.0)::float8 AS f, NULL::int AS n,"
            " date '2020-01-01' + length(c1::text)::int AS d, c2::text > '5' AS b FROM lost"
        )
        answers.append(
            [
                detected(db, "typed"),
                detected(db, "typed", "clusters"),
                db.rows("SELECT * FROM recover_columns('typed', 'payroll')"),
            ]
        )
    assert answers[0] == answers[1]


def test_learning_again_replaces_and_forgetting_removes(db):
    (learnt,) = learn_payroll(db)
    assert learnt[:3] == ("payroll", "prototype", ["variant0", "variant1", "variant2"])
    assert learnt.columns == list(payroll.prototype(1)[0])
    assert db.rows("SELECT * FROM learnt_subjects") == [learnt]
    odd = literal("it's {Payroll}; --")
    for subject in ("'payroll'", odd):
        db.rows(f"SELECT * FROM learn_subject({subject}, 'variant0', ARRAY['variant0'])")
    assert db.rows("SELECT prototype, variants FROM learnt_subjects") == [("variant0", [])] * 2
    assert db.rows(f"SELECT * FROM forget_subject({odd})") == [("it's {Payroll}; --",)]
    assert db.rows(f"SELECT * FROM forget_subject({odd})") == []
    assert db.column("SELECT subject FROM learnt_subjects") == ["payroll"]


def test_imported_tables_do_without_rows(db):
    learn_payroll(db, variants=False)
    shown = payroll.create(db, "lost", payroll.prototype(9), disguised=True)
    document = db.value("SELECT document FROM export_signatures(ARRAY['lost', 'prototype'])")
    db.rows(f"SELECT * FROM import_signatures({literal(document)}, 'old')")
    db.rows("SELECT * FROM learn_subject('imported', 'old.prototype')")
    for table in ("old.lost", "lost"):
        assert detected(db, table)[0].is_similar
        for subject in ("'payroll'", "'imported'"):
            assert recovered(db, table, shown, subject)["age"] == "age"
    with db.raises("'clusters' needs rows, and old.lost is imported.*'auto'", "22023"):
        detected(db, "old.lost", "clusters")
    assert "had no rows" in detected(db, "lost", "clusters")[-1].evidence


def test_a_safe_export_of_a_few_rows_is_refused_with_its_remedy(duck):
    duck.create("t", "a text", [["one"], ["two"]])
    document = duck.value("SELECT document FROM export_signatures(['t'])")
    duck.rows(f"FROM import_signatures({literal(document)}, 'old')")
    with duck.raises("old.t has no values.*with_values"):
        duck.rows("FROM learn_subject('s', 'old.t')")


def test_copies_of_the_prototype_do_not_shut_out_other_tables(duck):
    for table in ("prototype", "copy"):
        payroll.create(duck, table, payroll.prototype(1))
    duck.rows("FROM learn_subject('payroll', 'prototype', ['copy'])")
    for table, rows in enumerate(payroll.variants(2)):
        payroll.create(duck, f"t{table}", rows, disguised=True)
        assert detected(duck, f"t{table}")[0].is_similar


@pytest.mark.parametrize(
    "columns",
    [
        "1 AS a",
        "NULL::int AS a, 'é' AS b, '' AS c",
        "(i - 1.5) * 1e308 AS a, 1e-310 * i AS b, 'NaN'::float8 AS c",
        "repeat('長い', 900) || i AS a, ARRAY[i, 2] AS b, '\\x00'::bytea AS c, i > 1 AS d",
    ],
)
@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.filterwarnings("error")
def test_odd_tables_match_themselves(duck, columns, rows):
    duck.execute(f"CREATE TABLE t AS SELECT {columns} FROM generate_series(1, {rows}) AS s (i)")
    duck.rows("SELECT * FROM learn_subject('odd', 't')")
    assert 0 < detected(duck, "t")[0].confidence <= 1
    assert detected(duck, "t", "clusters")[0].is_similar
    assert duck.column("SELECT column_name FROM recover_columns('t', 'odd')")[0] == "a"


def test_wide_tables_are_scored_in_batches_up_to_a_limit(duck):
    for table, width in [("wide", 240), ("too_wide", 1601)]:
        columns = ", ".join(f"{100 * n} + (i * {n}) % {n + 7} AS c{n}" for n in range(width))
        duck.execute(f"CREATE TABLE {table} AS SELECT {columns} FROM range(50) AS t (i)")
    duck.rows("FROM learn_subject('s', 'wide')")
    rows = duck.rows("FROM recover_columns('wide')")
    assert sum(row.recovered_name == row.column_name for row in rows) > 0.9 * 240
    with duck.raises("too_wide has 1601 columns, and the limit is 1600"):
        detected(duck, "too_wide")


def test_mistakes_are_named(db):
    db.create("t", "a int", [[1], [2]])
    db.create("empty", "a int", [])
    db.create("blank", "a int, b text", [[None, ""]])
    with db.raises("no subject has been learnt.*learn_subject", "55000"):
        detected(db, "t")
    db.rows("SELECT * FROM learn_subject('payroll', 't')")
    for call, message, sqlstate in [
        ("learn_subject(' ', 't')", "subject must not be empty", "22023"),
        ("learn_subject('payroll', 't', clusters => 0)", "at least 1, not 0", "22023"),
        ("learn_subject('payroll', 't', stop_at => 'x')", "unknown stop_at 'x'", "22023"),
        ("learn_subject('payroll', 't', ARRAY['empty'])", "empty has no values", "22023"),
        ("learn_subject('payroll', 't', ARRAY['gone'])", "gone.* does not exist", "42P01"),
        (f"learn_subject('payroll', 't', ARRAY{['t'] * 101})", "the limit is 100", "54000"),
        ("detect_subject('t', 'bayes')", "unknown method 'bayes'.*'auto' or 'clusters'", "22023"),
        ("detect_subject('blank')", "blank has no values", "22023"),
        ("recover_columns('t', 'payrol')", "not been learnt.*Did you mean 'payroll'", "42704"),
    ]:
        with db.raises(message, sqlstate):
            db.rows(f"SELECT * FROM {call}")
    assert db.rows("SELECT subject, variants FROM learnt_subjects") == [("payroll", [])]


def test_a_subject_is_private_and_hides_with_its_grant(postgres):
    payroll.create(postgres, "pay", payroll.payroll(1))
    author, other = (f"{role}_{postgres.connection.info.dbname}" for role in ("author", "other"))
    postgres.execute(
        *(f"CREATE ROLE {role}" for role in (author, other)),
        f"GRANT SELECT ON pay TO {author}, {other}",
        f"SET ROLE {author}",
        "SELECT * FROM learn_subject('payroll', 'pay')",
    )
    assert postgres.column("SELECT subject FROM learnt_subjects") == ["payroll"]
    postgres.execute(f"SET ROLE {other}")
    assert postgres.rows("SELECT * FROM learnt_subjects") == []
    postgres.execute("RESET ROLE", f"REVOKE SELECT ON pay FROM {author}", f"SET ROLE {author}")
    assert postgres.rows("SELECT * FROM learnt_subjects") == []


@pytest.fixture(scope="module")
def stored_body():
    with attrudf.connect() as connection:
        db = Database(connection)
        db.create("t", "a text, b float8", [["topsecret", 1.5], ["classified", 2.5]])
        db.rows("FROM learn_subject('s', 't', stop_at => 'distance')")
        return db.value("SELECT body FROM attrudf.notes")


def test_no_text_value_is_stored(stored_body):
    subject = decode_subject("s", json.loads(stored_body))
    kept = stored_body.encode() + b"".join(map(encode, subject.examples[0].signatures))
    assert b"topsecret" not in kept


@given(data=st.data())
def test_a_changed_body_is_read_or_refused(stored_body, data):
    body = parent = json.loads(stored_body)
    while True:
        key = data.draw(
            st.sampled_from(list(parent if isinstance(parent, dict) else range(len(parent))))
        )
        if not (
            isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 3))
        ):
            break
        parent = parent[key]
    parent[key] = data.draw(st.sampled_from([None, -1, 10**400, "x", "", [], {}, [[1]], math.nan]))
    try:
        subject = decode_subject("s", body)
    except DamagedData as error:
        assert "forget_subject('s')" in error.hint
    else:
        assert (
            0
            <= detect(subject.examples[0], [subject], shipped_model("subjects"))[0].confidence
            <= 1
        )


def test_a_table_of_one_column_is_of_the_subject_that_it_taught(duck):
    duck.execute("CREATE TABLE codes AS SELECT 'key' || i AS code FROM range(50) AS t (i)")
    duck.rows("FROM learn_subject('codes', 'codes')")
    assert duck.value("SELECT confidence FROM detect_subject('codes')") > 0.8
