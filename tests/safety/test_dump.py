"""pg_dump and restore."""

import subprocess

import pytest
from psycopg.conninfo import make_conninfo

from tests.safety.calls import catalog_contents, fill_catalog, make_shop


def dump(server, conninfo, *options):
    command = [server.bin / "pg_dump", "--dbname", conninfo, *options]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def restore(server, conninfo, script):
    command = [server.bin / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--dbname", conninfo]
    subprocess.run(command, check=True, input=script, stdout=subprocess.DEVNULL)


@pytest.fixture
def shop(postgres, owner, other):
    """Filled by its owner and, privately, by a reader. A restore gives its columns new numbers."""
    postgres.execute(f"SET ROLE {owner}")
    make_shop(postgres)
    postgres.execute(
        "ALTER TABLE customers RENAME email TO old",
        "ALTER TABLE customers ADD mail text",
        "UPDATE customers SET mail = old",
        "ALTER TABLE customers ALTER mail TYPE text USING mail || ''",
        "ALTER TABLE customers RENAME mail TO email",
        f"GRANT SELECT ON customers, clients, orders TO {other}",
        "CREATE TABLE dropped AS TABLE clients",
        "CREATE TEMP TABLE scratch AS TABLE clients",
        "SELECT * FROM profile_table('scratch')",
        "SELECT * FROM learn_subject('gone', 'dropped', ARRAY['scratch'])",
        "SELECT * FROM accept_match('dropped.email', 'clients.email')",
        "ALTER TABLE customers DROP old",
    )
    fill_catalog(postgres)
    postgres.execute(
        f"SET ROLE {other}",
        "SELECT * FROM learn_subject('the other''s', 'orders')",
        "SELECT * FROM accept_match('orders.total', 'clients.town')",
        f"SET ROLE {owner}",
        "DROP TABLE dropped",
        "ALTER TABLE clients RENAME town TO city",
    )
    return postgres


def seen_by(db, role):
    db.execute(f"SET ROLE {role}")
    contents = catalog_contents(db)
    lasting = [row for row in contents["signatures"] if row[1] != "scratch"]
    verdicts = [row for row in contents["verdicts"] if "scratch" not in row]
    return contents | {"signatures": lasting, "verdicts": verdicts}


def test_a_restore_gives_each_role_what_it_had(
    shop, server, conninfo, new_database, connect, roles, tmp_path
):
    before = [seen_by(shop, role) for role in roles]
    assert all(before[0].values()) and before[0] != before[1]
    plain, parallel = new_database(extension=False), new_database(extension=False)
    restore(server, plain, dump(server, conninfo, "--inserts"))
    dump(server, conninfo, "--format=custom", "--file", tmp_path / "dump")
    command = [server.bin / "pg_restore", "--jobs=3", "--dbname", parallel, tmp_path / "dump"]
    subprocess.run(command, check=True)
    for copy in map(connect, (plain, parallel)):
        assert [seen_by(copy, role) for role in roles] == before
        assert copy.column("SELECT DISTINCT is_stale FROM column_signatures") == [None]
        assert copy.rows("TABLE attrudf.dump") == []


def test_an_ordinary_role_dumps_and_restores_its_own(
    shop, server, conninfo, new_database, connect, owner
):
    before = seen_by(shop, owner)
    as_owner = {"user": owner, "password": owner}
    script = dump(server, make_conninfo(conninfo, **as_owner), "--no-comments", "--no-acl")
    assert b"the other's" not in script
    copy = new_database(f"OWNER {owner}")
    restore(server, make_conninfo(copy, **as_owner), script)
    assert seen_by(connect(copy), owner) == before


def test_a_dump_without_some_table_restores_the_rest(
    shop, server, conninfo, new_database, connect, owner
):
    before = seen_by(shop, owner)
    copy = new_database(extension=False)
    restore(server, copy, dump(server, conninfo, "--exclude-table=orders"))
    rest = [row for row in before["signatures"] if row[1] != "orders"]
    assert seen_by(connect(copy), owner) == before | {"signatures": rest, "verdicts": []}


def test_private_rows_follow_a_role_and_not_its_name(
    postgres, server, conninfo, new_database, connect, owner
):
    first, second = f"{owner}_first", f"{owner}_second"
    postgres.execute(
        f"CREATE ROLE {first}",
        f"SET ROLE {first}",
        "SELECT * FROM learn_subject('mine', 'pg_am')",
        "RESET ROLE",
        f"ALTER ROLE {first} RENAME TO {second}",
        f"CREATE ROLE {first}",
    )
    script = dump(server, conninfo)
    copy = new_database(extension=False)
    restore(server, copy, script)
    subjects = [len(seen_by(connect(copy), role)["subjects"]) for role in (first, second)]
    postgres.execute(f"DROP ROLE {first}, {second}")
    assert subjects == [0, 1]
    without_roles = new_database(extension=False)
    restore(server, without_roles, script)
    assert connect(without_roles).column("SELECT subject FROM learnt_subjects") == ["mine"]


def test_a_dump_of_a_later_release_is_refused(postgres):
    with postgres.raises("format 99.*Upgrade", "22P03"):
        postgres.execute("INSERT INTO attrudf.dump VALUES (99, '{}')")
