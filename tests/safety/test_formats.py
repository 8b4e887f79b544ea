"""What earlier releases stored still opens, and means the same."""

import gzip
import json
from dataclasses import replace

import pytest

import attrudf
from attrudf.names import literal
from attrudf.signature import decode, encode, merge
from tests.databases import Database
from tests.fixtures import HOME, make_tables, readable_contents, releases
from tests.safety.test_dump import restore

OUT_OF_DATE = (
    "Signatures are no longer computed or laid out as this release stored them. Before a release,"
    " run python -m tests.fixtures; after it, raise the format's version and convert the old one."
)


@pytest.fixture(params=releases(), ids=lambda path: path.name)
def release(request):
    return request.param


def check(db, release):
    expected = json.loads((release / "contents.json").read_text())
    assert readable_contents(db) == expected["postgres" if db.is_postgres else "duckdb"]
    assert all(readable_contents(db).values())
    check_signatures(db, db.schema)
    assert db.rows("SELECT subject, is_similar FROM detect_subject('customers')") == [
        ("people", True)
    ]


def check_signatures(db, schema):
    stored = db.rows(
        "SELECT table_name, column_name, signature, signature_json(signature)::text"
        f" FROM column_signatures WHERE table_schema = '{schema}'"
    )
    assert len(stored) == 14
    for table, column, signature, _ in stored:
        computed = db.value(f"SELECT column_signature({column}) FROM {table}")
        # Release 0.1.0 counted no checks, and all else must be the same.
        has_checks = decode(signature).checks.any()
        assert _same(computed, signature, has_checks), f"{table}.{column}: {OUT_OF_DATE}"
        twice = f"(SELECT {column} FROM {table} UNION ALL SELECT {column} FROM {table}) AS t"
        merged = encode(merge([decode(signature), decode(computed)]))
        assert _same(
            db.value(f"SELECT column_signature({column}) FROM {twice}"), merged, has_checks
        )


def _same(computed, stored, with_checks):
    computed, stored = decode(computed), decode(stored)
    return encode(computed if with_checks else replace(computed, checks=stored.checks)) == encode(
        stored
    )


def test_this_version_has_its_fixtures():
    assert HOME / attrudf.__version__ in releases()


def test_a_duckdb_file(release, tmp_path):
    path = tmp_path / "catalog.duckdb"
    path.write_bytes(gzip.decompress((release / "catalog.duckdb.gz").read_bytes()))
    with attrudf.connect(path) as connection:
        check(Database(connection), release)


def test_a_postgres_dump(release, server, new_database, connect):
    conninfo = new_database(extension=False)
    restore(server, conninfo, gzip.decompress((release / "catalog.sql.gz").read_bytes()))
    check(connect(conninfo), release)


def test_an_export(release, db):
    make_tables(db)
    document = literal((release / "export.json").read_text())
    db.rows(f"SELECT * FROM import_signatures({document}, 'old')")
    check_signatures(db, "old")
