"""A SQLite file as the command's source."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.commands import JSON

SHOP = """
    CREATE TABLE "Client List" (
        no INTEGER PRIMARY KEY, mail TEXT NOT NULL, boss REFERENCES "client list"
    );
    CREATE UNIQUE INDEX one_mail ON "Client List" (mail);
    CREATE UNIQUE INDEX any_case ON "Client List" (lower(mail));
    CREATE TABLE sale (
        shop TEXT, n INT, buyer INT REFERENCES "Client List" (no), lost REFERENCES dropped,
        PRIMARY KEY (n, shop)
    ) WITHOUT ROWID;
    CREATE TABLE parcel (a INT, b TEXT, code TEXT PRIMARY KEY, FOREIGN KEY (a, b) REFERENCES sale);
    CREATE VIEW buyers AS SELECT buyer FROM sale;
    INSERT INTO "Client List" VALUES (1, 'a@b.org', NULL), (2, 'c@d.org', 1);
    INSERT INTO sale VALUES ('x', 1, 2, 5), ('x', 2, 77, 5), ('y', 1, 2, 5);
    INSERT INTO parcel VALUES (2, 'x', NULL), (1, 'y', NULL);
"""


def change(script, name="shop.db"):
    with closing(sqlite3.connect(name)) as file:
        file.executescript(script)


@pytest.fixture
def shop(command):
    change(SHOP)
    return "shop.db"


def test_declared_keys_are_listed_and_tested(command, shop):
    found = command("keys", shop, *JSON)
    assert "only when named: buyers" in found.err
    assert sorted(found.fields("child_columns", "parent_columns", "confidence", "orphan_rows")) == [
        (["a", "b"], ["n", "shop"], 1, 0),
        (["boss"], ["no"], 1, 0),
        (["buyer"], ["no"], 1, 1),
    ]
    keys = command("keys", shop, "--unique", *JSON).fields("columns", "status")
    assert sorted(k for k, status in keys if status == "declared") == [
        ["mail"],
        ["n", "shop"],
        ["no"],
    ]
    asked = command("sql", shop, "FROM dependency_candidates WHERE status = 'declared'", *JSON)
    assert len(asked.rows) == 3


def test_a_view_is_read_when_it_is_named(command, shop):
    change("CREATE VIEW broken AS SELECT * FROM dropped")
    found = command("profile", shop, "Buyers", *JSON)
    assert found.fields("column_name", "data_type", "distinct_count") == [("buyer", "BIGINT", 2)]


@pytest.mark.parametrize(
    ("parent", "child", "orphans"),
    [("COLLATE NOCASE", "", ["zz"]), ("", "COLLATE NOCASE", ["AB", "cd", "zz"])],
)
def test_orphans_are_those_of_the_parents_collation(command, parent, child, orphans):
    change(f"""
        CREATE TABLE part (code TEXT {parent} PRIMARY KEY);
        CREATE TABLE stock (code TEXT {child} REFERENCES part);
        INSERT INTO part VALUES ('ab'), ('CD');
        INSERT INTO stock VALUES ('AB'), ('ab'), ('cd'), ('zz');
    """)
    (link,) = command("keys", "shop.db", *JSON).rows
    assert link["orphan_rows"] == len(orphans)
    listed = command("sql", "shop.db", link["orphans_sql"], *JSON).rows
    assert sorted(row["code"] for row in listed) == orphans


MOMENT = "2024-01-02 10:30:00.000125"  # as Django and Rails write one
COLUMNS = [
    ("INTEGER", "1, NULL", "BIGINT", [1, None]),
    ("INTEGER", "1, ''", "VARCHAR", ["1", ""]),
    ("INTEGER", "1, 1.5", "DOUBLE", [1, 1.5]),
    ("NUMERIC", "9007199254740993, 0.1", "VARCHAR", ["9007199254740993", "0.1"]),
    ("TEXT", "'007', '1.10'", "VARCHAR", ["007", "1.10"]),
    ("TEXT", "CAST(x'4bf66c6e' AS TEXT), x'00ff'", "VARCHAR", ["K\\xf6ln", "\\x00ff"]),
    ("", "x'00ff', NULL", "BLOB", ["\\x00ff", None]),
    ("BOOLEAN", "0, 1", "BOOLEAN", [False, True]),
    ("BOOLEAN", "0, -1", "BIGINT", [0, -1]),
    ("DATE", "'2024-02-29', NULL", "DATE", ["2024-02-29", None]),
    ("DATE", "'2023-02-29', NULL", "VARCHAR", ["2023-02-29", None]),
    ("DATE", "'2024-01-02 10:30:00', NULL", "VARCHAR", ["2024-01-02 10:30:00", None]),
    ("DATETIME", "'2024-01-02 10:30:00', NULL", "TIMESTAMP", ["2024-01-02 10:30:00", None]),
    (
        "DATETIME",
        "'2024-01-02 10:30:00+02:00', NULL",
        "VARCHAR",
        ["2024-01-02 10:30:00+02:00", None],
    ),
    ("DATETIME", f"'{MOMENT}', NULL", "TIMESTAMP", [MOMENT, None]),
    ("DATETIME", f"'{MOMENT}1', NULL", "VARCHAR", [f"{MOMENT}1", None]),
    ("DATETIME", "1700000000, NULL", "BIGINT", [1700000000, None]),
    ("REAL", "NULL, NULL", "DOUBLE", [None, None]),
]


def test_no_value_changes_whatever_the_declared_type(command):
    definitions = ", ".join(f"c{at} {own[0]}" for at, own in enumerate(COLUMNS))
    rows = zip(*(own[1].split(", ") for own in COLUMNS), strict=True)
    values = ", ".join(f"({', '.join(row)})" for row in rows)
    change(f"CREATE TABLE t ({definitions}); INSERT INTO t VALUES {values}")
    found = command("sql", "shop.db", "FROM t", *JSON)
    assert "several types: t.c1, t.c3, t.c5\n" in found.err
    assert [[row[name] for row in found.rows] for name in found.rows[0]] == [c[3] for c in COLUMNS]
    types = command("profile", "shop.db", *JSON).fields("data_type")
    assert types == [(own[2],) for own in COLUMNS]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_nothing_is_written_to_the_file_or_beside_it(command, journal):
    name = "a?b#c%20.sqlite"
    change(f"PRAGMA journal_mode = {journal}; {SHOP}", name)
    before = Path(name).read_bytes()
    assert "copy in memory" in command("sql", name, "DELETE FROM sale").err
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {name: before}


def test_rows_that_are_still_in_the_log_count(command, shop):
    with closing(sqlite3.connect(shop)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; DELETE FROM sale WHERE n = 1")
        assert command("sql", shop, "SELECT count(*) AS n FROM sale", *JSON).rows == [{"n": 1}]


def test_decisions_and_checks_last(command, shop):
    command("decisions", shop, "--reject", "sale.shop", "parcel.code")
    command("decisions", shop, "--links", "--accept", "parcel.a", '"Client List".no')
    assert command("decisions", shop, *JSON).fields("decision", "is_active") == [("rejected", True)]
    assert command("decisions", shop, "--links", *JSON).fields("is_active") == [(True,)]
    change(SHOP, "other.db")
    assert command("decisions", "other.db", *JSON).rows == []
    first = command("check", shop)
    assert not first.out + first.err  # which cron would mail
    change("UPDATE sale SET buyer = 88 WHERE shop = 'y'")
    changes = command("check", shop, *JSON, status=4).fields("column_name", "change")
    assert changes == [("buyer", "new_orphans")]


def test_a_data_file_cannot_stand_beside_it(command, shop):
    Path("new.csv").write_text("a,b\n1,2\n")
    assert "the only source" in command("match", shop, "new.csv", status=1).err


def test_a_damaged_file_is_named(command, shop):
    Path(shop).write_bytes(Path(shop).read_bytes()[:150])
    assert "shop.db: database disk image is malformed" in command("keys", shop, status=1).err
