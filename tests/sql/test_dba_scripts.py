"""The scripts of sql/dba, run by psql."""

import csv
import secrets
import subprocess
from pathlib import Path

import pytest

from attrudf.demo import shop as demo_shop
from tests.dependencies.schemas import ORDERS, fill, pick, shop, statuses

SCRIPTS = Path(__file__).parents[2] / "sql" / "dba"


@pytest.fixture
def psql(server, conninfo, postgres):
    def run(script, folder=SCRIPTS, **variables):
        postgres.execute("SELECT pg_stat_force_next_flush()")  # or psql would not see the changes
        settings = [f"--set={name}={value}" for name, value in variables.items()]
        command = [server.bin / "psql", "-X", "-q", "--csv", "-d", conninfo, *settings]
        done = subprocess.run([*command, "-f", folder / script], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def fields(output, *names):
    return [tuple(row[name] for name in names) for row in csv.DictReader(output.splitlines())]


def test_missing_foreign_keys_is_a_script_that_declares_them(postgres, psql, tmp_path):
    postgres.execute('CREATE SCHEMA "Old Shop\'s"')
    shop(postgres, schema='"Old Shop\'s".')
    assert psql("missing_foreign_keys.sql", schema="public").strip() == ""
    (tmp_path / "made.sql").write_text(psql("missing_foreign_keys.sql"))
    assert statuses(postgres) == {ORDERS: "verified"}
    psql("made.sql", tmp_path, ON_ERROR_STOP="1")
    assert statuses(postgres) == {ORDERS: "declared"}
    assert psql("missing_foreign_keys.sql", schema="Old Shop's").strip() == ""


def test_orphans(postgres, psql):
    shop(postgres)
    fill(postgres, "visits", 800, f"i AS id, {pick(200)} AS customer_id")
    postgres.execute("UPDATE orders SET customer_id = 777 WHERE id <= 3")
    found = fields(psql("orphans.sql"), "child_table", "orphan_rows", "orphan_percent")
    assert found == [("orders", "3", "0.20")]


def test_redundant_columns_but_not_keys_numbered_alike(postgres, psql):
    shop(postgres)
    fill(postgres, "products", 200, "i AS id, 'item ' || i AS title")
    postgres.execute("ALTER TABLE customers ADD alias text", "UPDATE customers SET alias = name")
    assert fields(psql("redundant_columns.sql"), "copies") == [
        ("{customers.alias,customers.name}",)
    ]


def test_copies_of_tables_and_of_a_parents_column(postgres, psql):
    shop(postgres)
    postgres.execute(
        "CREATE SCHEMA old",
        "CREATE TABLE old.clients AS SELECT * FROM customers WHERE id <= 150",
        "UPDATE old.clients SET name = 'x' || name WHERE id <= 15",
        "CREATE TABLE old.others AS SELECT id, md5(name) AS name FROM customers WHERE id <= 90",
        "ALTER TABLE orders ADD buyer text",
        "UPDATE orders SET buyer = name FROM customers AS c WHERE c.id = customer_id",
        "UPDATE orders SET buyer = 'stale' WHERE id <= 30",
    )
    assert fields(psql("redundant_columns.sql"), "copies", "kind", "percent_alike") == [
        ("{orders.buyer,customers.name}", "parent", "98.0"),
        ("{old.clients,customers}", "table", "90.0"),
    ]


def test_the_nightly_refresh_tells_of_a_purge_once(postgres, psql):
    shop(postgres)
    psql("nightly_refresh.sql")
    postgres.execute("DELETE FROM customers WHERE id <= 120")
    told = psql("nightly_refresh.sql")
    assert "customers,,rows_fell" in told and "orders,customer_id,new_orphans" in told
    assert "orders" not in psql("nightly_refresh.sql")
    assert fields(psql("orphans.sql"), "child_table", "parent_table") == [("orders", "customers")]


def test_the_nightly_refresh_leaves_no_stale_signature(postgres, psql):
    postgres.execute('CREATE SCHEMA "Shop"')
    shop(postgres, schema='"Shop".')
    psql("nightly_refresh.sql", verify="off")
    assert statuses(postgres) == {ORDERS: "candidate"}
    postgres.execute('TRUNCATE "Shop".orders')
    assert fields(psql("stale_signatures.sql"), "table_name", "state") == [("orders", "changed")]
    postgres.execute(
        f'INSERT INTO "Shop".orders SELECT i, {pick(200)}, 1 FROM generate_series(1::int8, 900) i'
    )
    psql("nightly_refresh.sql")
    assert fields(psql("stale_signatures.sql"), "table_name") == []
    assert statuses(postgres) == {ORDERS: "verified"}


@pytest.fixture
def staff(postgres):
    """Roles, by what they are called in the test. They belong to the cluster."""
    names = "owner clerks clerk deputy auditor mailer outsider archivist stranger"
    roles = {name: f"{name}_{secrets.token_hex(4)}" for name in names.split()}
    postgres.execute(*(f"CREATE ROLE {role}" for role in roles.values()))
    yield roles
    postgres.execute(f"DROP OWNED BY {', '.join(roles.values())} CASCADE")
    postgres.execute(f"DROP ROLE {', '.join(roles.values())}")


def test_personal_data_and_who_can_read_it(postgres, psql, staff):
    people = demo_shop.legacy_tables()["cm01"]
    postgres.create("leaflets", people.columns, people.rows)
    setup = """
        CREATE SCHEMA "H R";
        CREATE TABLE "H R".people (id int, "E-Mail" text, phone text) PARTITION BY RANGE (id);
        CREATE TABLE "H R".rest PARTITION OF "H R".people DEFAULT;
        INSERT INTO "H R".people SELECT c_no, eml, tel FROM leaflets;
        ALTER TABLE "H R".people OWNER TO {owner};
        REVOKE ALL ON "H R".people FROM {owner};
        GRANT USAGE ON SCHEMA "H R" TO {owner}, {clerks}, {mailer}, {archivist}, {stranger};
        GRANT SELECT ON "H R".people TO {clerks}, {outsider};
        GRANT SELECT ("E-Mail") ON "H R".people TO {mailer};
        GRANT SELECT ON "H R".rest TO {archivist};
        ALTER ROLE {deputy} NOINHERIT;
        GRANT {clerks} TO {clerk}, {deputy};
        GRANT pg_read_all_data TO {auditor};
        GRANT SELECT (eml) ON leaflets TO PUBLIC;
        CREATE VIEW "H R".theirs AS SELECT 1 AS unread;
        ALTER VIEW "H R".theirs OWNER TO {owner};
    """
    postgres.execute(setup.format_map(staff))
    rows = list(csv.DictReader(psql("personal_data.sql").splitlines()))
    called = {role: name for name, role in staff.items()}
    called |= {"PUBLIC": "PUBLIC", postgres.value("SELECT current_user::text"): "admin"}

    def readers(table, column):
        return {
            called[role]: row["access"]
            for row in rows
            if (row["table_name"], row["column_name"]) == (table, column)
            for role in row["roles"].strip("{}").split(",")
            if role in called
        }

    everywhere = {"admin": "superuser", "auditor": "pg_read_all_data"}
    of_table = {"owner": "owner", "clerks": "grant", "clerk": "grant", "deputy": "SET ROLE"}
    assert readers("people", "phone") == everywhere | of_table
    assert readers("people", "E-Mail") == everywhere | of_table | {"mailer": "grant"}
    assert readers("rest", "phone") == {"archivist": "grant"}
    assert readers("leaflets", "eml") == {"PUBLIC": "PUBLIC"}
    assert readers("leaflets", "tel") == everywhere
    assert not readers("people", "id")
    assert (rows[-1]["column_name"], rows[-1]["semantic_type"]) == ("unread", "")
    assert "leaflets" not in psql("personal_data.sql", schema="H R")


def test_personal_data_names_details_and_what_the_caller_may_not_read(
    postgres, psql, staff, tmp_path
):
    postgres.execute(f"""
        CREATE TABLE calls AS SELECT id, 'Rang back about order ' || id
            || CASE WHEN id % 20 = 0 THEN ', write to ann@firma.de' ELSE '' END AS remark
        FROM generate_series(1, 400) AS id;
        CREATE SCHEMA closed;
        CREATE TABLE closed.people (email text);
        GRANT SELECT ON closed.people TO {staff["clerk"]};
        GRANT SELECT (remark) ON calls TO {staff["clerk"]}
    """)
    script = f"SET ROLE {staff['clerk']};\n\\i {SCRIPTS / 'personal_data.sql'}\n"
    (tmp_path / "as_clerk.sql").write_text(script)
    rows = fields(psql("as_clerk.sql", tmp_path), "column_name", "semantic_type", "confidence")
    remark, *unread = dict.fromkeys(rows)
    assert remark[1].endswith(" with an e-mail address") and not remark[2]
    assert unread == [("email", "", ""), ("id", "", "")]
    assert "email" not in psql("as_clerk.sql", tmp_path, schema="public")
