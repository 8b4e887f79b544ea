import psycopg
import pytest
from hypothesis import settings
from psycopg.conninfo import make_conninfo

import attrudf
from tests.commands import run_command
from tests.databases import Database
from tests.servers import postgres_server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        engine = item.callspec.params.get("db") if hasattr(item, "callspec") else None
        used = {engine, *item.fixturenames}
        if "duck" in used and not used & {"postgres", "server"}:
            item.add_marker("duckdb_only")


@pytest.fixture(scope="session")
def server():
    with postgres_server() as running:
        yield running


@pytest.fixture
def new_database(server):
    """Makes databases, and gives the superuser's connection string for each."""
    names = []
    with psycopg.connect(server.url, autocommit=True) as admin:

        def create(options="", extension=True):
            names.append(f"attrudf_test_{admin.info.backend_pid}_{len(names)}")
            admin.execute(f"CREATE DATABASE {names[-1]} {options}")
            conninfo = make_conninfo(server.url, dbname=names[-1])
            if extension:
                with psycopg.connect(conninfo, autocommit=True) as connection:
                    connection.execute("CREATE EXTENSION attrudf CASCADE")
            return conninfo

        yield create
        for name in names:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def conninfo(new_database):
    return new_database()


@pytest.fixture
def postgres(conninfo):
    with psycopg.connect(conninfo, autocommit=True) as connection:
        yield Database(connection)


@pytest.fixture
def duck():
    with attrudf.connect() as connection:
        yield Database(connection)


@pytest.fixture
def command(tmp_path, tmp_path_factory, monkeypatch):
    """Runs the attrudf command in an empty folder, for a user who has no catalog yet."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_DATA_HOME", str(home))
    monkeypatch.chdir(tmp_path)
    return run_command


@pytest.fixture(params=["duck", "postgres"])
def db(request):
    """An empty database of each engine in turn."""
    return request.getfixturevalue(request.param)
