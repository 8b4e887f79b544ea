"""Databases whose encoding is not UTF-8."""

import pytest

from attrudf.names import literal
from tests.safety.calls import make_shop, run_all, statements


@pytest.fixture(params=["LATIN1", "SQL_ASCII"])
def narrow(request, new_database, connect):
    conninfo = new_database(f"ENCODING '{request.param}' LOCALE 'C' TEMPLATE template0")
    return connect(conninfo, client_encoding="UTF8")


def test_every_call_works_with_accents_and_foreign_imports(narrow, duck):
    make_shop(narrow)
    narrow.execute('ALTER TABLE clients RENAME TO "Käufer"', "UPDATE customers SET town = 'Zürich'")
    duck.execute("""CREATE TABLE "顾客" AS SELECT 'Zürich' AS "城é" FROM range(60)""")
    document = literal(duck.value("""SELECT document FROM export_signatures(['"顾客"'])"""))
    ((imported, _),) = narrow.rows(f"SELECT * FROM import_signatures({document}, 'far')")
    assert run_all(narrow, statements(narrow, target='"Käufer"'))["suggest_matches"]

    match = narrow.column("SELECT match FROM match_column('customers.town') WHERE match ~ '^far'")[
        0
    ]
    assert match in ('far."顾客"."城é"', 'far."U+987EU+5BA2"."U+57CEé"') and imported in match
    narrow.rows(f"SELECT * FROM accept_match({literal(match)}, 'customers.town')")
    assert match in narrow.column("SELECT source FROM match_decisions")
    signatures = "SELECT DISTINCT signature FROM column_signatures"
    assert len(narrow.rows(f"{signatures} WHERE distinct_count = 1")) == 1
    assert narrow.value("SELECT column_signature(town) FROM customers") == duck.value(
        'SELECT column_signature("城é") FROM "顾客"'
    )
    damaged = '{"format": "attrudf signatures", "version": 1, "tables": [{"schema": "",'
    damaged += ' "name": "\\u987e", "comment": "", "row_count": -1, "columns": []}]}'
    with narrow.raises(r"(顾|U\+987E) has -1 rows", "22P03"):
        narrow.rows(f"SELECT * FROM import_signatures('{damaged}', 'far')")


def test_errors_with_accents_and_timeouts_keep_their_meaning(narrow):
    narrow.execute("""CREATE VIEW "é" AS SELECT v::int AS a, v FROM (VALUES ('ü'), ('ö')) t (v)""")
    broken, sound = narrow.rows("""SELECT * FROM profile_table('"é"')""")
    assert '"ü"' in broken.reason and sound.distinct_count == 2
    narrow.execute("CREATE VIEW slow AS SELECT 1 AS v FROM pg_sleep(600)")
    narrow.execute("SET statement_timeout = '300ms'")
    for exact in False, True:
        with narrow.raises("statement timeout", "57014"):
            narrow.rows(f"SELECT * FROM profile_table('slow', {exact})")


def test_stray_bytes_in_sql_ascii_cost_no_more_than_their_own_names(new_database, connect):
    conninfo = new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    raw = connect(conninfo, client_encoding="SQL_ASCII").connection
    raw.execute(
        b"CREATE TYPE mood AS ENUM ('\xe9');"
        b"CREATE TABLE t AS SELECT 'caf\xe9' AS v, 1 AS \"na\xefve\", '\xe9'::mood AS m;"
        b"COMMENT ON TABLE t IS '\xe9'; CREATE TABLE \"\xe9\" (v int);"
        b"CREATE VIEW w AS SELECT v::int AS broken, v FROM t"
    )
    db = connect(conninfo, client_encoding="UTF8")
    db.profile()
    profiled = db.rows("SELECT table_name, column_name FROM column_signatures")
    assert profiled == [("t", "v"), ("t", "m"), ("w", "v")]
    assert len(db.rows("SELECT * FROM skipped_columns")) == 3
    assert db.rows("SELECT * FROM match_column('t.v')")
    assert db.value("SELECT signature_json(column_signature(v)) ->> 'max_length' FROM t") == "4"
    with db.raises("does not exist"):
        db.rows("SELECT * FROM profile_table('missing')")
