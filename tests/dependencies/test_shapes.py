"""The shapes that real applications' databases have, each through SQL."""

import psycopg
import pytest

from tests.databases import Database
from tests.dependencies.schemas import ORDERS, fill, keys, links, pick, shop, statuses, verify
from tests.servers import throwaway_server

NAMED = "i AS id, 'name ' || md5(i::text) AS name"


def test_tiny_tables_do_not_crowd_out_the_parent(duck):
    fill(duck, "app_client", 3, "i AS app_client_id, 'client ' || i AS name")
    for number in range(40):
        columns = f"{100 * number} + i AS thing{number}_id, i AS app_client_id"
        fill(duck, f"app_thing{number}", 2, columns)
    fill(duck, "app_order", 50, "7000 + i AS app_order_id, 2 AS app_client_id")
    verify(duck)
    assert {link.parent_table for link in links(duck).values()} == {"app_client"}
    assert len(links(duck)) == 41


def test_module_prefixes_and_words_of_the_childs_table(duck):
    for table, rows in ("net_site", 24), ("net_devicerole", 9), ("ip_role", 9), ("org_tenant", 11):
        fill(duck, table, rows, NAMED)
    references = f"{pick(17)} AS site_id, {pick(5, 1)} AS role_id, 5 AS tenant_id"
    fill(duck, "net_device", 70, f"i AS id, {references}")
    fill(duck, "ip_range", 60, f"i AS id, {pick(5)} AS role_id, 5 AS tenant_id, 2 AS depth")
    verify(duck)
    assert set(links(duck)) == {
        "net_device.site_id > net_site.id",
        "net_device.role_id > net_devicerole.id",
        "net_device.tenant_id > org_tenant.id",
        "ip_range.role_id > ip_role.id",
        "ip_range.tenant_id > org_tenant.id",
    }


def test_each_of_many_sites_keeps_to_its_own_tables(duck):
    for site, posts in ("wp", 900), ("wp_2", 120), ("wp_3", 40):
        fill(duck, f"{site}_posts", posts, f"i AS id, md5('{site}' || i) AS title")
        fill(duck, f"{site}_postmeta", 300, f"i AS meta_id, {pick(posts // 2)} AS post_id")
    verify(duck)
    sites = "wp", "wp_2", "wp_3"
    assert set(links(duck)) == {f"{own}_postmeta.post_id > {own}_posts.id" for own in sites}


def test_an_irregular_plural_is_named_by_its_singular(duck):
    fill(duck, "people", 200, NAMED)
    fill(duck, "places", 200, "i AS id, md5('p' || i) AS title")
    fill(duck, "notes", 900, f"i AS id, {pick(400)} AS person_id")
    verify(duck)
    assert statuses(duck) == {"notes.person_id > people.id": "has_orphans"}


def test_a_uid_is_a_users_id(duck):
    fill(duck, "res_users", 18, NAMED)
    fill(duck, "account_account", 18, "i AS id, md5('a' || i) AS title")
    for table, rows in ("account_tax", 4), ("res_partner", 300), ("sale_order", 500):
        fill(duck, table, rows, f"i AS id, md5('{table}' || i) AS name, {pick(2)} AS write_uid")
    verify(duck)
    tables = "account_tax", "res_partner", "sale_order"
    assert set(links(duck)) == {f"{table}.write_uid > res_users.id" for table in tables}


def test_a_named_child_may_use_only_the_short_ids_among_long_ones(duck):
    fill(duck, "tab", 5000, "CASE WHEN i <= 900 THEN i::text ELSE md5(i::text) END AS tab_id")
    fill(duck, "alert", 20, f"i AS id, (100 + {pick(3)})::text AS tab_id")
    verify(duck)
    assert statuses(duck) == {"alert.tab_id > tab.tab_id": "verified"}


def test_creators_with_one_value(duck):
    fill(duck, "users", 12, NAMED)
    fill(duck, "pages", 90, f"i AS id, md5('p' || i) AS title, {pick(12)} AS created_by")
    for table, rows in ("tags", 7), ("menus", 4), ("files", 30):
        fill(
            duck,
            table,
            rows,
            f"i AS id, md5('{table}' || i) AS name, 1 AS created_by, 1 AS version",
        )
    verify(duck)
    tables = "pages", "tags", "menus", "files"
    assert set(links(duck)) == {f"{table}.created_by > users.id" for table in tables}


def test_a_declared_key_teaches_its_namesakes(db):
    db.execute(
        "CREATE TABLE m01 (id int PRIMARY KEY, label text)",
        "INSERT INTO m01 SELECT i, md5(i::text) FROM generate_series(1, 40) AS t (i)",
    )
    fill(db, "m02", 40, "i AS id, md5('b' || i) AS label")
    for table in "d01", "d02":
        db.execute(
            f"CREATE TABLE {table} (id int, kostl int REFERENCES m01 (id))",
            f"INSERT INTO {table} SELECT id, id % 9 + 1 FROM m01",
        )
    fill(db, "d03", 300, f"i AS id, {pick(40)} AS kostl")
    verify(db)
    assert [name for name in links(db) if name.startswith("d03")] == ["d03.kostl > m01.id"]


def test_a_composite_key_beside_a_surrogate(db):
    fill(db, "tenant", 12, NAMED)
    number = "'A' || lpad(((i - 1) % 50)::text, 4, '0') AS acct_no"
    fill(db, "account", 600, f"i AS id, floor((i + 49) / 50)::int AS tenant_id, {number}")
    db.execute(
        "DELETE FROM account WHERE id % 50 > 20 + 2 * tenant_id",
        "CREATE TABLE ledger AS SELECT row_number() OVER () AS id, tenant_id, acct_no"
        " FROM account, generate_series(1, 5)",
    )
    verify(db)
    assert set(links(db)) == {
        "account.tenant_id > tenant.id",
        "ledger.tenant_id > tenant.id",
        "ledger.tenant_id+acct_no > account.tenant_id+acct_no",
    }


def test_a_tables_own_key_needs_no_second_part(duck):
    fill(duck, "marker", 100, "i AS marker_id, md5(i::text) AS name")
    fill(duck, "synonym", 900, "i AS synonym_id, i % 100 + 1 AS marker_id, md5('s' || i) AS name")
    fill(duck, "place", 400, f"{pick(900)} % 100 + 1 AS marker_id, {pick(900)} AS synonym_id")
    verify(duck)
    assert {name for name in links(duck) if name.startswith("place")} == {
        "place.marker_id > marker.marker_id",
        "place.synonym_id > synonym.synonym_id",
    }


def test_a_composite_key_with_a_part_that_is_unique_alone(db):
    issuer = "CASE WHEN {} % 3 = 0 THEN 'ISO' ELSE 'DIN' END"
    fill(
        db,
        "unit",
        90,
        f"{issuer.format('i')} AS issuer, 4000 + 3 * i AS code, md5(i::text) AS name",
    )
    roles = [
        f"{issuer.format(pick(90, salt))} AS {role}_unit_issuer,"
        f" 4000 + 3 * {pick(90, salt)} AS {role}_unit_code"
        for salt, role in enumerate(("length", "weight"))
    ]
    fill(db, "part", 700, f"'DIN' AS issuer, 9000 + i AS code, {', '.join(roles)}")
    verify(db)
    assert set(links(db)) == {
        f"part.{role}_unit_issuer+{role}_unit_code > unit.issuer+code"
        for role in ("length", "weight")
    }


def test_a_link_with_no_row_to_test_is_not_verified(duck):
    fill(duck, "lines", 900, "floor((i + 2) / 3)::int AS order_id, i % 3 + 1 AS line, 1.5 AS price")
    halves = f"CASE WHEN i % 2 = 0 THEN {pick(300)} END AS order_id"
    fill(duck, "returns", 900, f"i AS id, {halves}, CASE WHEN i % 2 = 1 THEN {pick(3)} END AS line")
    verify(duck)
    assert not [name for name in links(duck, 0) if "+" in name]


def test_a_subtype_but_not_another_tables_own_key(db):
    fill(db, "employee", 500, "i AS id, md5(i::text) AS login")
    fill(db, "office", 90, NAMED)
    db.execute(
        "CREATE TABLE manager AS SELECT id, id * 7 % 50 AS bonus FROM employee WHERE login < '3'"
    )
    verify(db)
    assert set(links(db)) == {"manager.id > employee.id"}


def test_keys_that_are_all_called_entity_id_are_no_links(duck):
    for table, rows in ("customer_entity", 110), ("sales_order", 180), ("sales_quote", 260):
        fill(duck, table, rows, f"i AS entity_id, md5('{table}' || i) AS {table}_text")
    verify(duck)
    assert links(duck) == {}


def test_a_parent_without_a_root_is_no_hierarchy(duck):
    fill(duck, "orders", 600, NAMED)
    fill(duck, "order_notes", 1500, f"i AS id, {pick(600)} AS parent_id, md5('n' || i) AS body")
    verify(duck)
    assert set(links(duck)) == {"order_notes.parent_id > orders.id"}


def test_a_hierarchy_whose_roots_have_the_parent_0(duck):
    parent = f"CASE WHEN i <= 4 THEN 0 ELSE {pick(4)} END AS parent"
    fill(duck, "categories", 30, f"{NAMED}, {parent}")
    fill(duck, "courses", 200, f"i AS id, {pick(30)} AS category")
    verify(duck)
    assert statuses(duck) == {
        "categories.parent > categories.id": "has_orphans",
        "courses.category > categories.id": "verified",
    }


def test_one_child_may_refer_to_a_second_key(duck):
    fill(duck, "products", 120, "i AS id, 'AB-' || (1000 + 7 * i) AS sku, md5(i::text) AS name")
    fill(duck, "sales", 900, f"i AS id, {pick(120)} AS product_id")
    fill(duck, "imports", 800, f"i AS id, 'AB-' || (1000 + 7 * {pick(120)}) AS product_sku")
    verify(duck)
    assert set(links(duck)) == {
        "sales.product_id > products.id",
        "imports.product_sku > products.sku",
    }


def test_a_parent_with_duplicates(db):
    shop(db)
    db.execute(
        "CREATE TABLE customers_bak AS SELECT id FROM customers",
        "INSERT INTO customers SELECT * FROM customers WHERE id IN (17, 18)",
        "INSERT INTO customers SELECT * FROM customers WHERE id = 17",
    )
    verify(db)
    assert statuses(db) == {ORDERS: "verified"}
    link = links(db)[ORDERS]
    assert (link.duplicate_keys, link.orphan_rows) == (2, 0)
    assert "every row has a parent (1,500 tested); the parent has 2 duplicate keys" in link.evidence
    assert all(line.startswith("--") for line in link.ddl.splitlines())
    assert keys(db)["customers.id"] == "has_duplicates"


def test_a_key_that_is_unique_among_live_rows(db):
    deleted = "CASE WHEN i > 500 THEN DATE '2024-01-01' END AS deleted_at"
    fill(db, "product", 800, f"'SKU' || (i % 500) AS sku, md5(i::text) AS name, {deleted}")
    fill(db, "line", 3000, f"i AS id, 'SKU' || ({pick(500)} - 1) AS sku")
    verify(db)
    assert {name: k.duplicate_keys for name, k in links(db).items()} == {
        "line.sku > product.sku": 300
    }


def test_a_partial_unique_index_makes_a_parent(postgres):
    fill(postgres, "product", 1500, "'SKU' || (i % 500) AS sku, i > 500 AS gone, i * 1.5 AS price")
    fill(postgres, "line", 3000, f"i AS id, 'SKU' || ({pick(500)} - 1) AS sku")
    postgres.execute("CREATE UNIQUE INDEX ON product (sku) WHERE NOT gone")
    verify(postgres)
    assert links(postgres)["line.sku > product.sku"].duplicate_keys == 500


@pytest.mark.parametrize("purged", [70, 120, 170])
def test_most_rows_may_be_orphans_if_the_names_agree(db, purged):
    shop(db)
    db.execute(f"DELETE FROM customers WHERE id <= {purged}")
    verify(db)
    orphans = db.value(f"SELECT count(*) FROM orders WHERE customer_id <= {purged}")
    assert {name: link.orphan_rows for name, link in links(db).items()} == {ORDERS: orphans}


def test_a_polymorphic_column_has_a_link_for_each_type(db):
    fill(db, "customer", 599, NAMED)
    fill(db, "film", 1000, "i AS id, md5('f' || i) AS title")
    owner_type = "CASE WHEN i % 4 = 0 THEN 'Film' ELSE 'Shop''s::Customer' END AS owner_type"
    owner = f"CASE WHEN i = 1 THEN 700 WHEN i % 4 = 0 THEN {pick(1000)} ELSE {pick(599)} END"
    fill(db, "note", 3000, f"i AS id, {owner_type}, {owner} AS owner_id")
    db.profile()
    assert links(db) == {}
    verify(db)
    found = db.rows(
        "SELECT parent_table, condition, orphan_rows, ddl FROM dependency_candidates"
        " WHERE confidence >= 0.5 ORDER BY 1"
    )
    assert found == [
        ("customer", "\"owner_type\" = 'Shop''s::Customer'", 1, None),
        ("film", "\"owner_type\" = 'Film'", 0, None),
    ]
    assert db.value(f"SELECT count(*) FROM note WHERE {found[0].condition}") == 2250


@pytest.mark.parametrize("id_type", ["bigint", "text"])
def test_a_list_of_types_says_where_a_numbered_type_leads(db, id_type):
    """The ids alone would fit any of the three tables."""
    for table in ("shop_film", "shop_orderline", "blog_film"):
        fill(db, table, 60, NAMED)
    db.execute(
        "CREATE TABLE django_content_type (id int, app_label text, model text)",
        "INSERT INTO django_content_type VALUES"
        " (1, 'blog', 'film'), (2, 'shop', 'film'), (3, 'shop', 'orderline'), (4, 'shop', 'gone')",
    )
    others = "md5(i::text) AS body, 1.5 * i AS score, i % 2 = 0 AS is_read"
    target = f"{pick(9)}::{id_type} AS object_id, {others}, 2 + i % 3 AS content_type_id"
    fill(db, "shop_note", 90, f"i AS id, {target}")
    verify(db)
    found = db.rows(
        "SELECT child_columns[1], parent_table, condition, status FROM dependency_candidates"
        " WHERE confidence >= 0.5 ORDER BY 2"
    )
    assert found == [
        ("content_type_id", "django_content_type", None, "verified"),
        ("object_id", "shop_film", "\"content_type_id\" = '2'", "verified"),
        ("object_id", "shop_orderline", "\"content_type_id\" = '3'", "verified"),
    ]
    assert db.value(f"SELECT count(*) FROM shop_note WHERE {found[1].condition}") == 30


def test_standard_columns_make_no_table_a_copy(duck):
    standard = "'Y' AS active, DATE '2024-01-01' AS created, 'x' AS note, 'y' AS origin"
    fill(
        duck, "price_list", 17, f"md5('l' || i) AS price_list_id, {standard}, 'p' || i AS currency"
    )
    version = f"md5('v' || i) AS price_list_version_id, md5('l' || {pick(17)}) AS price_list_id"
    fill(duck, "price_list_version", 40, f"{version}, {standard}, i * 1.5 AS markup")
    fill(duck, "price", 200, f"md5('v' || {pick(40)}) AS price_list_version_id, {standard}")
    fill(duck, "unit", 5, f"{NAMED}, {standard}")
    verify(duck)
    assert set(links(duck)) == {
        "price.price_list_version_id > price_list_version.price_list_version_id",
        "price_list_version.price_list_id > price_list.price_list_id",
    }


def test_two_references_are_no_link_to_a_junction_with_its_own_id(duck):
    fill(duck, "team", 12, NAMED)
    fill(duck, "permission", 90, NAMED)
    pairs = f"i % 12 + 1 AS team_id, {pick(90)} AS permission_id"
    fill(duck, "grants", 150, pairs)
    duck.execute(
        "CREATE TABLE team_permission AS"
        " SELECT row_number() OVER () AS id, * FROM (SELECT DISTINCT * FROM grants)",
        "CREATE TABLE audit AS SELECT row_number() OVER () AS id, * FROM grants LIMIT 100",
        "DROP TABLE grants",
    )
    verify(duck)
    assert {name for name in links(duck) if name.startswith("audit")} == {
        "audit.team_id > team.id",
        "audit.permission_id > permission.id",
    }


def test_a_reference_that_seldom_repeats_is_no_broken_key(duck):
    fill(duck, "employee", 290, NAMED)
    rise = "i % 290 + 1 AS employee_id, DATE '2020-01-01' + (i % 7)::int AS since, 9.5 AS rate"
    fill(duck, "pay_rise", 305, rise)
    verify(duck)
    assert [key for key in keys(duck) if key.startswith("pay")] == ["pay_rise.employee_id+since"]


def test_many_tables_of_lines_do_not_crowd_out_a_composite_key(duck):
    for number, letter in enumerate("bcdfghjklmnpqrstvwxz"):
        owner = f"{100 * number} + floor(sqrt(i))::int AS {letter}olz_id"
        line = "(i - floor(sqrt(i)) ** 2 + 1)::int AS line_number"
        fill(duck, f"{letter}olz_line", 48, f"{owner}, {line}")
    duck.execute("CREATE TABLE remark AS SELECT row_number() OVER () AS id, * FROM zolz_line")
    verify(duck)
    assert "remark.zolz_id+line_number > zolz_line.zolz_id+line_number" in links(duck)


def test_a_keys_own_name_outweighs_many_orphans(duck):
    fill(duck, "planes", 3000, f"'N' || (7 * i) || 'UA' AS tailnum, {pick(300)} AS seats")
    fill(
        duck,
        "flights",
        20000,
        f"{pick(12)} AS month, 'N' || (7 * {pick(3700, 1)}) || 'UA' AS tailnum",
    )
    verify(duck)
    assert statuses(duck) == {"flights.tailnum > planes.tailnum": "has_orphans"}


def test_types_that_are_named_like_tables_split_neither_a_key_nor_a_named_link(duck):
    kind = "CASE WHEN {} <= 40 THEN 'PERSON' ELSE 'FIRM' END AS party_type"
    fill(duck, "party", 90, f"md5('p' || i) AS party_id, {kind.format('i')}")
    fill(duck, "person", 40, "md5('p' || i) AS party_id, 'name ' || md5(i::text) AS name")
    fill(duck, "bill", 400, f"i AS id, md5('p' || {pick(90)}) AS party_id, {kind.format(pick(90))}")
    verify(duck)
    assert {name: link.condition for name, link in links(duck).items()} == {
        "person.party_id > party.party_id": None,
        "bill.party_id > party.party_id": None,
    }


def test_one_long_key_needs_no_name(duck):
    fill(duck, "ledger", 400, "md5('l' || i) AS ledger_id, 'name ' || md5(i::text) AS name")
    fill(duck, "bank", 3, "md5('b' || i) AS bank_id, md5('l7') AS fee_acct")
    verify(duck)
    assert set(links(duck)) == {"bank.fee_acct > ledger.ledger_id"}


def test_a_numbered_type_column_without_a_list_leaves_its_reference_open(duck):
    fill(duck, "shop_film", 1000, NAMED)
    fill(
        duck,
        "shop_note",
        3000,
        f"i AS id, {pick(3, 1)} AS content_type_id, {pick(1000)} AS object_id",
    )
    verify(duck)
    assert links(duck) == {}


def test_a_reference_to_any_row_is_no_link_to_its_largest_parent(duck):
    fill(duck, "users", 900, NAMED)
    fill(duck, "course", 70, "i AS id, md5('c' || i) AS title")
    target = f"CASE WHEN i % 3 = 0 THEN {pick(70)} ELSE {pick(900)} END AS instance_id"
    fill(duck, "context", 2000, f"i AS id, CASE WHEN i % 3 = 0 THEN 50 ELSE 30 END AS lv, {target}")
    verify(duck)
    assert links(duck) == {}


def test_a_type_whose_table_is_gone_has_no_link(duck):
    fill(duck, "tickets", 400, NAMED)
    fill(duck, "items", 300, "i AS id, md5('c' || i) AS title")
    kind = "CASE WHEN i % 2 = 0 THEN 'Ticket' ELSE 'Widget' END AS item_type"
    fill(duck, "versions", 300, f"i AS id, {kind}, {pick(120)} AS item_id")
    verify(duck)
    assert {name: link.condition for name, link in links(duck).items()} == {
        "versions.item_id > tickets.id": "\"item_type\" = 'Ticket'"
    }


def test_a_model_column_need_not_stand_beside_its_reference(duck):
    fill(duck, "sale_order", 400, NAMED)
    fill(duck, "res_partner", 300, "i AS id, md5('c' || i) AS title")
    model = "CASE WHEN i % 2 = 0 THEN 'sale.order' ELSE 'res.partner' END AS model"
    others = "md5(i::text) AS body, 1.5 * i AS score, i % 2 = 0 AS is_read"
    fill(duck, "mail_message", 900, f"i AS id, {pick(300)} AS res_id, {others}, {model}")
    verify(duck)
    assert {link.parent_table: link.condition for link in links(duck).values()} == {
        "sale_order": "\"model\" = 'sale.order'",
        "res_partner": "\"model\" = 'res.partner'",
    }


def test_a_type_column_that_names_no_table_sets_no_condition(db):
    shop(db)
    db.execute(
        "ALTER TABLE orders ADD customer_type text",
        "UPDATE orders SET customer_type = CASE WHEN id % 2 = 0 THEN 'retail' ELSE 'trade' END",
    )
    verify(db)
    assert db.column("SELECT condition FROM dependency_candidates WHERE confidence >= 0.5") == [
        None
    ]


@pytest.mark.parametrize("name", ["products_hist", "zz_changes"])
def test_a_history_gets_one_link_and_no_constraint(db, name):
    fill(db, "products", 200, "i AS product_id, 'P ' || md5(i::text) AS product_name, 1.5 AS price")
    db.execute(
        f"CREATE TABLE {name} AS SELECT row_number() OVER () AS hist_id, products.*, 'U' AS op,"
        " DATE '2024-01-01' + i::int AS changed_on FROM products, generate_series(1, 6) AS t (i)"
    )
    verify(db)
    ((found, link),) = links(db).items()
    assert found == f"{name}.product_id > products.product_id"
    assert "history or backup of products" in link.evidence and link.ddl is None


@pytest.mark.parametrize("name", ["customers_bak", "customers_jim"])
def test_a_backup_with_a_column_less_is_no_parent(db, name):
    shop(db)
    db.execute(
        f"CREATE TABLE {name} AS SELECT * FROM customers",
        "ALTER TABLE customers ADD seen_at timestamp",
        "DELETE FROM customers WHERE id % 25 = 0",
    )
    verify(db)
    assert statuses(db, 0.05) == {ORDERS: "has_orphans"}
    assert f"all orphans have their parent in {name}" in links(db)[ORDERS].evidence


def test_a_history_is_the_parent_of_a_column_that_names_it(duck):
    fill(duck, "documents", 200, "i AS id, 'D ' || md5(i::text) AS title, 1.5 AS size")
    version = f"{pick(200)} AS document_id, 'D ' || md5({pick(200)}::text) AS title, 2.5 AS size"
    fill(duck, "document_versions", 600, f"i AS id, {version}")
    fill(duck, "approvals", 90, f"i AS id, {pick(600)} AS document_version_id")
    verify(duck)
    assert set(links(duck)) == {
        "approvals.document_version_id > document_versions.id",
        "document_versions.document_id > documents.id",
    }


def test_orphans_whose_parent_is_in_the_archive(db):
    shop(db, f"CASE WHEN i <= 5 THEN 999 + i ELSE {pick(200)} END")
    db.execute(
        "CREATE SCHEMA archive",
        "CREATE TABLE archive.customers AS SELECT * FROM customers WHERE id <= 70",
        "DELETE FROM customers WHERE id <= 70",
    )
    db.profile("archive")
    verify(db)
    archived = db.value("SELECT count(*) FROM orders WHERE customer_id <= 70")
    (link,) = links(db).values()
    assert (link.parent_schema, link.orphan_rows) == (db.schema, archived + 5)
    assert f"{archived} of the orphans have their parent in archive.customers" in link.evidence


def test_a_copied_column_is_no_second_link(db):
    fill(db, "products", 300, "i AS product_id, 'P' || md5(i::text) AS product_name")
    name = f"'P' || md5({pick(300)}::text) AS product_name"
    fill(db, "sales", 2000, f"i AS id, {pick(300)} AS product_id, {name}")
    verify(db)
    assert set(links(db, 0.05)) == {"sales.product_id > products.product_id"}


@pytest.mark.parametrize(
    ("spelling", "how"),
    [
        ("lower({})", "letter case, and match after lower()"),
        ("{} || '  '", "padding, and match after trim()"),
        ("' ' || lower({})", "letter case and padding, and match after lower() and trim()"),
    ],
)
def test_keys_that_differ_in_case_or_padding(db, spelling, how):
    code = "'K' || upper(left(md5({}::text), 8))"
    fill(db, "t1", 500, f"{code.format('i')} AS c1, md5(i::text) AS c2")
    fill(db, "t2", 2500, f"i AS c1, {spelling.format(code.format(pick(500)))} AS c2")
    verify(db)
    link = links(db)["t2.c2 > t1.c1"]
    assert link.orphan_rows == 2500
    assert f"all of these differ only in {how}" in link.evidence
    assert link.ddl.startswith("-- First have the child's values spelt")


def test_a_blank_padded_parent_ignores_trailing_spaces(postgres):
    fill(postgres, "parts", 200, "('P' || i)::char(10) AS code")
    fill(postgres, "uses", 2000, f"i AS id, rpad('P' || {pick(200)}, 10)::varchar(10) AS part_code")
    verify(postgres)
    assert statuses(postgres) == {"uses.part_code > parts.code": "verified"}
    postgres.execute(links(postgres)["uses.part_code > parts.code"].ddl)


@pytest.mark.parametrize("key", ["{}", "md5({}::text)::uuid"])
def test_arrays_of_ids(db, key):
    fill(db, "tags", 60, f"{key.format('i')} AS id, md5(i::text) AS name")
    elements = pick(60), f"(CASE WHEN i = 1 THEN 99 ELSE {pick(60, 1)} END)"
    array = ", ".join(map(key.format, elements))
    fill(db, "posts", 400, f"i AS id, ARRAY[{array}] AS tag_ids, ARRAY[i % 3, 2] AS margins")
    verify(db)
    ((name, link),) = links(db).items()
    assert (name, link.orphan_rows, link.ddl) == ("posts.tag_ids > tags.id", 1, None)
    assert link.evidence.startswith("no parent for 1 of 800 elements")


def cryptic_tables(db):
    fill(db, "t12", 290, "i AS f1, md5(i::text) AS f2")
    fill(db, "t21", 4000, 'i AS f1, 20 + i % 12 AS "F 3"')
    verify(db)
    assert links(db) == {}


@pytest.mark.parametrize(
    "query",
    [
        'SELECT h.f1, e.f2 FROM t21 h JOIN t12 e ON e.f1 = h."F 3"',
        'SELECT f2 FROM t21, t12 WHERE "F 3"::int = t12.f1 AND t21.f1 > 7',
        'SELECT (SELECT max(f2) FROM t12 WHERE t12.f1 = h."F 3") AS f2 FROM t21 h',
    ],
)
def test_a_join_in_a_view(db, query):
    cryptic_tables(db)
    db.execute(f"CREATE VIEW v AS {query}")
    verify(db)
    ((name, link),) = links(db, 0.9).items()
    assert name == "t21.F 3 > t12.f1" and "a view or a query joins them" in link.evidence
    db.execute("DROP VIEW v")
    verify(db)
    assert "joins them" not in links(db)[name].evidence


def test_another_roles_view_counts_and_its_code_does_not_run(postgres):
    cryptic_tables(postgres)
    with postgres.connection.transaction(force_rollback=True):
        postgres.execute(
            "CREATE ROLE view_maker",
            "CREATE SEQUENCE calls",
            "CREATE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE plpgsql"
            " AS $$ BEGIN RETURN nextval('public.calls'); END $$",
            'CREATE VIEW v AS SELECT f2, one() FROM t21 JOIN t12 ON t12.f1 = "F 3"',
            "ALTER VIEW v OWNER TO view_maker",
        )
        verify(postgres)
        assert set(links(postgres)) == {"t21.F 3 > t12.f1"}
        assert not postgres.value("SELECT is_called FROM calls")


def test_a_join_with_using(db):
    fill(db, "t12", 290, "i AS f7, md5(i::text) AS f2")
    fill(db, "t21", 4000, "i AS f1, 20 + i % 12 AS f7")
    db.execute("CREATE VIEW v AS SELECT f2 FROM t21 JOIN t12 USING (f7)")
    verify(db)
    assert "a view or a query joins them" in links(db)["t21.f7 > t12.f7"].evidence


def test_a_join_in_the_log_of_statements():
    with (
        throwaway_server(settings="shared_preload_libraries = pg_stat_statements") as server,
        psycopg.connect(server.url, autocommit=True) as connection,
    ):
        db = Database(connection)
        db.execute("CREATE EXTENSION attrudf CASCADE", "CREATE EXTENSION pg_stat_statements")
        cryptic_tables(db)
        join = 'SELECT f2 FROM t21 h JOIN t12 e ON e.f1 = h."F 3" WHERE h.f1 = 7'
        db.execute("CREATE ROLE app", "GRANT SELECT ON t12, t21 TO app", "SET ROLE app", join)
        db.execute("RESET ROLE", "CREATE TABLE gone (a int)", "SELECT FROM gone WHERE a = a")
        db.execute("DROP TABLE gone")
        verify(db)
        assert links(db) == {}  # planning another role's query could run that role's code
        db.execute(join)
        verify(db)
        assert set(links(db, 0.9)) == {"t21.F 3 > t12.f1"}
        assert db.value("SELECT count(*) FROM pg_prepared_statements WHERE from_sql") == 0
