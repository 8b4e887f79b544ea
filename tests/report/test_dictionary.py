"""attrudf dictionary, whose SQL is run on the engine that it was written for."""

from contextlib import contextmanager

import duckdb
import pytest
from markdown_it import MarkdownIt

from attrudf.demo import shop
from attrudf.names import identifier, literal, reference
from tests.databases import Database

HOSTILE = "a|b `c` <i>*d*</i> [e](http://f) _g_ \\' $$\"; --"
POSTGRES_COMMENTS = """
    SELECT relname::text, attname::text, description
    FROM pg_description JOIN pg_class AS c ON c.oid = objoid
    LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
    WHERE classoid = 'pg_class'::regclass AND relnamespace = 'public'::regnamespace
"""
DUCKDB_COMMENTS = """
    SELECT table_name, column_name, comment
    FROM (FROM duckdb_columns() UNION ALL BY NAME FROM duckdb_tables()) WHERE comment <> ''
"""


@pytest.fixture(params=["duck", "postgres"])
def source(request, command, monkeypatch):
    """A database for the command, and a way to open it between commands."""
    if request.param == "postgres":
        import psycopg

        name = request.getfixturevalue("new_database")(extension=False)
        connect = lambda: psycopg.connect(name, autocommit=True)  # noqa: E731
    else:
        name = "shop.duckdb"
        connect = lambda: duckdb.connect(name)  # noqa: E731

    @contextmanager
    def opened():
        with connect() as connection:
            yield Database(connection)

    odd = identifier(HOSTILE)
    with opened() as db:
        for table in "cm01", "orders":
            db.create(table, shop.legacy_tables()[table].columns, shop.legacy_tables()[table].rows)
        db.execute(
            "CREATE VIEW mailing AS SELECT eml FROM cm01",
            f"CREATE TABLE {odd} (id int PRIMARY KEY, {odd} text)",
            f"INSERT INTO {odd} SELECT c_no * 7, 'x' || eml FROM cm01",
            f"CREATE TABLE child (parent int REFERENCES {odd})",
            "COMMENT ON COLUMN cm01.tel IS 'Ours'",
            f"COMMENT ON TABLE orders IS {literal(f'# {HOSTILE}')}",
        )
    return name, opened


def comments(db):
    rows = db.rows(POSTGRES_COMMENTS if db.is_postgres else DUCKDB_COMMENTS)
    return {(table, column): text for table, column, text in rows}


def test_the_script_comments_on_what_has_no_comment(command, source):
    name, opened = source
    script = command("dictionary", name, "--format", "sql").out
    assert "example" not in script and "7700" not in script
    with opened() as db:
        before = comments(db)
        db.execute(script, script)
        after = comments(db)
    assert before.items() < after.items()
    assert after["cm01", None] == "One row for each c_no. Referred to by orders. [attrudf]"
    assert after["orders", "acct"] == "Refers to cm01.c_no. [attrudf]"
    assert after["child", "parent"] == f"Refers to {reference(HOSTILE)}.id. [attrudf]"
    for column in ("cm01", "eml"), ("mailing", "eml"), (HOSTILE, HOSTILE):
        assert "-mail address." in after[column] and "personal data." in after[column].lower()
    assert "COMMENT ON" not in command("dictionary", name, "--format", "sql").out


def test_a_comment_written_after_the_script_is_not_replaced(command, source):
    name, opened = source
    script = command("dictionary", name, "--format", "sql").out
    with opened() as db:
        db.execute("COMMENT ON COLUMN orders.acct IS 'Newer'")
        before = comments(db)
        with db.raises("make it again"):
            db.execute(script)
        db.execute("COMMIT")  # as a client does that goes on after an error
        assert comments(db) == before


def test_the_markdown_shows_names_and_comments_as_text(command, source):
    page = command("dictionary", source[0]).out
    lines = [
        token.children
        for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(page)
        if token.type == "inline"
    ]
    assert {part.type for line in lines for part in line} == {"text"}
    texts = ["".join(part.content for part in line) for line in lines]
    assert {HOSTILE, reference(HOSTILE), f"Comment: # {HOSTILE}"} <= set(texts)
    name, _, nulls, _, description, comment = texts[texts.index("tel") :][:6]
    assert (name, nulls, comment) == ("tel", "18%", "Ours") and "Personal data." in description
    assert "example" not in page


def test_data_files_get_markdown_and_no_sql(command, tmp_path):
    (tmp_path / "codes.csv").write_text("code,weight\na,1.5\nb,2.5\n")
    assert "| weight | " in command("dictionary", "codes.csv").out
    assert "data files" in command("dictionary", "codes.csv", "-f", "sql", status=2).err
