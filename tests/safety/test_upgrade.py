"""The upgrade paths, with a made-up next release."""

import shutil

import duckdb
import pytest
from psycopg.conninfo import make_conninfo

import attrudf
from attrudf.engines.duckdb import store
from attrudf.install import library
from attrudf.install.installer import write_extension_files
from attrudf.install.library import add_package
from attrudf.install.postgres import find_server_python
from tests.databases import Database
from tests.safety.calls import catalog_contents, fill_catalog, make_shop, run_all, statements
from tests.safety.inventory import definitions
from tests.servers import cluster, private_postgres

NEXT = "10.0.0"


def install_next_release(postgres, scratch, monkeypatch):
    """It adds a column to a table, and a call."""
    package = scratch / "attrudf"
    shutil.move(postgres.library / "attrudf", package)
    main = package / "__init__.py"
    main.write_text(main.read_text().replace(attrudf.__version__, NEXT))
    change = "ALTER TABLE attrudf.notes ADD weight int;"
    (package / f"sql/postgres/releases/{NEXT}.sql").write_text(change)
    (package / "operations/new.py").write_text(
        "from attrudf.operations.declaration import sql_scalar\n"
        "@sql_scalar\ndef doubled(n: int) -> int:\n    'Twice n.'\n    return 2 * n\n"
    )
    monkeypatch.setattr(library, "PACKAGE", package)
    files = add_package(postgres.library, find_server_python(postgres), home=postgres.library)
    write_extension_files(postgres, files)


def test_an_upgraded_extension_equals_a_new_one_and_keeps_its_catalog(
    connect, tmp_path, monkeypatch
):
    with private_postgres() as postgres, cluster(postgres.bin) as server:
        old = connect(server.url)
        old.execute("CREATE EXTENSION attrudf CASCADE", "CREATE DATABASE fresh")
        make_shop(old)
        fill_catalog(old)
        old.execute("CREATE VIEW users_own AS SELECT * FROM column_signatures")
        before = catalog_contents(old)
        install_next_release(postgres, tmp_path, monkeypatch)

        upgraded, fresh = connect(server.url), connect(make_conninfo(server.url, dbname="fresh"))
        with upgraded.raises("ALTER EXTENSION attrudf UPDATE", "55000"):
            upgraded.rows("TABLE column_signatures")
        closing = "REVOKE EXECUTE ON FUNCTION export_signatures FROM PUBLIC"
        upgraded.execute(closing, "ALTER EXTENSION attrudf UPDATE")
        fresh.execute("CREATE EXTENSION attrudf CASCADE", closing)
        assert definitions(upgraded) == definitions(fresh)
        assert catalog_contents(upgraded) == before
        assert upgraded.value("SELECT doubled(count(weight)::int + 1) FROM attrudf.notes") == 2
        assert run_all(upgraded, statements(upgraded))["suggest_matches"]
        with old.raises("Reconnect"):
            old.rows("TABLE users_own")


@pytest.fixture
def filled_file(tmp_path):
    with attrudf.connect(tmp_path / "old.duckdb") as connection:
        db = Database(connection)
        make_shop(db)
        fill_catalog(db)
        contents = catalog_contents(db)
    return tmp_path / "old.duckdb", contents


def test_an_upgraded_duckdb_catalog_equals_a_new_one(filled_file, tmp_path, monkeypatch):
    path, before = filled_file
    formats = shutil.copytree(store._FORMATS, tmp_path / "formats")
    version = store.FORMAT_VERSION + 1
    (formats / f"{version}.sql").write_text("CREATE TABLE {home}.added AS FROM {home}.notes")
    monkeypatch.setattr(store, "_FORMATS", formats)
    monkeypatch.setattr(store, "FORMAT_VERSION", version)

    content = path.read_bytes()
    with attrudf.connect(path, read_only=True) as connection:
        db = Database(connection)
        db.rows("FROM profile_table('orders')")
        assert catalog_contents(db) == before
    assert path.read_bytes() == content

    layout = "SELECT sql FROM duckdb_tables() WHERE schema_name = 'attrudf' ORDER BY table_name"
    with attrudf.connect(path) as connection, attrudf.connect() as new:
        upgraded, fresh = Database(connection), Database(new)
        assert catalog_contents(upgraded) == before
        fresh.execute("CREATE TABLE t (v int)", "CALL profile_schema('main')")
        assert upgraded.column(layout) == fresh.column(layout)
        assert (
            upgraded.value("FROM attrudf.format") == fresh.value("FROM attrudf.format") == version
        )


def test_a_duckdb_catalog_of_a_later_release_is_refused_and_left_alone(filled_file):
    path, _ = filled_file
    with duckdb.connect(path) as connection:
        connection.execute("UPDATE attrudf.format SET version = 99")
    content = path.read_bytes()
    with attrudf.connect(path) as connection:
        db = Database(connection)
        for sql in "FROM column_signatures", "CALL profile_schema('main')":
            with db.raises("format 99.*Upgrade"):
                db.rows(sql)
    assert path.read_bytes() == content
