"""The report, as a reader meets it in Chromium."""

from pathlib import Path
from secrets import token_hex
from urllib.parse import quote

import duckdb
import pytest
from psycopg.conninfo import make_conninfo

from attrudf.names import identifier, literal, reference
from tests.commands import run_command
from tests.dependencies.schemas import shop

HOSTILE = "</script></title><img src=x onerror=document.title=1>$style <!-- \"'&amp;\u2028/#%+"
REPORT = Path("report.html")
# Beside the demo's tables.
ADDITIONS = """
    CREATE TABLE cm01_bak AS FROM cm01;
    CREATE VIEW open_orders AS FROM orders WHERE st = 'OPEN';
    CREATE TABLE "Sales-Order_Détail" AS SELECT range % 20 = 0 AS is_rush,
        NULL::text AS phone FROM range(400);
    UPDATE ol04 SET itm = 'XX-00000' WHERE hdr % 50 = 0;
    INSERT INTO pm02 FROM pm02 LIMIT 2;
"""


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    database, page = folder / "demo.duckdb", folder / "report.html"
    run_command("demo", "--save", database)
    with duckdb.connect(database) as connection:
        connection.execute(ADDITIONS)
    run_command("report", database, "--match", "cm01", "customers", "-o", page)
    return page


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def card(page, heading):
    return page.locator(".card", has=page.locator("h3", has_text=heading))


def test_the_map_has_the_linked_tables_and_sets_the_others_apart(visit, demo):
    page = visit(demo)
    assert sorted(texts(page, ".map a")) == ["cm01", "ol04", "orders", "pm02", "sh05", "wh03"]
    assert sorted(texts(page, ".map .broken title")) == ["ol04.itm → pm02", "orders.acct → cm01"]
    assert texts(card(page, "History and backups"), "li") == ["cm01_bak of cm01"]
    assert texts(card(page, "Views"), "li") == ["open_orders"]
    assert "sensor_log" in texts(card(page, "Linked to no other"), "li")
    assert texts(page, ".figures b")[0] == "10"
    assert texts(page, ".figures small")[0] == "besides 1 view and 1 history or backup"
    assert "has orphans" in texts(page, ".legend span")
    page.click(".map a:has-text('wh03')")
    page.wait_for_selector("h1:has-text('wh03')")


def test_what_is_broken_comes_worst_first_with_sql_to_copy(visit, demo):
    page = visit(demo, "broken")
    most, *rest = texts(page, "td[data-label=Problem]")
    assert rest == ["6 orphans", "2 repeated values"]
    assert texts(page, ".sql .tag") == ["DuckDB"] * 3 and page.locator("pre").first.is_visible()
    page.get_by_role("button", name="Copy").first.click()
    page.wait_for_selector("button:has-text('Copied')")
    with duckdb.connect(demo.with_name("demo.duckdb"), read_only=True) as connection:
        orphans = connection.execute(page.evaluate("navigator.clipboard.readText()")).fetchall()
    assert most == f"{len(orphans)} orphans" and {row[2] for row in orphans} == {"XX-00000"}


def test_links_that_were_not_tested_are_not_called_sound(visit, command, postgres, conninfo):
    shop(postgres)
    postgres.execute(
        "UPDATE orders SET customer_id = 777 WHERE id <= 3",
        "ALTER TABLE customers ADD PRIMARY KEY (id)",
        "ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers NOT VALID",
        "CREATE TABLE visits AS SELECT id, customer_id FROM orders WHERE id > 3",
    )
    command("report", conninfo, "--no-verify", "-o", REPORT)
    page = visit(REPORT)
    assert "Not tested" in texts(page, ".figures b") and not page.locator(".map .sound").count()
    command("report", conninfo, "-o", REPORT)
    page = visit(REPORT, "broken")
    assert texts(page, "main .tag") == ["PostgreSQL", "3 orphans"]


def test_a_table_shows_its_neighbours_and_what_its_columns_hold(visit, demo):
    page = visit(demo, "table/orders")
    assert page.title() == "orders - demo.duckdb"
    assert set(texts(page, ".diagram a")) >= {"ol04", "orders", "cm01", "wh03"}
    assert page.locator(".diagram .wire.broken").count() == 1
    assert texts(page, ".axis span")[:2] == ["~50,030", "~51,470"]
    assert "city" in texts(page, ".semantic") and "Confidence" in texts(page, "th")
    assert texts(page, ".sql .tag") == ["DuckDB", "PostgreSQL", "PostgreSQL"]
    assert "example.org" not in demo.read_text()
    page = visit(demo, "table/" + quote('"Sales-Order_Détail"'))
    assert texts(page, ".key > span") == ["true 5%", "false 95%"]


def test_the_personal_data_is_listed_and_leads_to_its_column(visit, demo):
    page = visit(demo, "personal")
    listed = set(texts(page, "tbody a"))
    assert listed >= {"cm01.eml", "cm01.tel", "cm01_bak.eml", "customers.name"}
    assert not any(name.startswith(("sensor_log", "ol04")) for name in listed)
    assert texts(page, ".chips a") == ['"Sales-Order_Détail".phone']  # which is empty
    page.click("tbody a:text-is('cm01.eml')")
    assert "e-mail address" in page.locator("tr:focus").text_content()


def test_the_oldest_birth_year_shows_only_with_values(command):
    with duckdb.connect("staff.duckdb") as connection:
        connection.execute(
            "CREATE TABLE staff AS SELECT DATE '1960-01-01' + range::int * 37 AS birth_date"
            " FROM range(300) UNION ALL SELECT DATE '1931-05-06'"
        )
    page = command("report", "staff.duckdb").out
    assert '"type":"birth_date"' in page and "1931" not in page
    assert "1931-05-06" in command("report", "staff.duckdb", "--with-values").out


def test_people_with_many_rows_are_not_shown(command):
    with duckdb.connect("pay.duckdb") as connection:
        connection.execute("""
            CREATE TABLE other AS SELECT 1 AS id;
            CREATE TABLE payments AS FROM range(15), (VALUES
                (5126018159083013, 78112661316, DATE '1978-11-26', 19781126),
                (5186579754323192, 66120887572, DATE '1966-12-08', 19661208)
            ) AS people (card_number, pesel, birth_date, date_of_birth)
        """)
    secrets = "78,112,661,316", "5,126,018", "1978-11-26", "19,781,126"
    for tables in [], ["other", "--match", "payments", "other"]:
        page = command("report", "pay.duckdb", *tables).out
        assert '"type":"card_number"' in page and not any(own in page for own in secrets)
    assert "1978-11-26" in command("report", "pay.duckdb", "--with-values").out


def test_details_inside_text_are_named_and_searched(visit, command):
    with duckdb.connect("notes.duckdb") as connection:
        connection.execute("""
            CREATE TABLE calls AS SELECT 'Rang back about order ' || range
                || if(range % 20 = 0, ', write to ann' || range || '@firma.de', '') AS bem
            FROM range(400)
        """)
    assert "Personal data: values were seen that hold an e-mail address." in (
        command("dictionary", "notes.duckdb").out
    )
    command("report", "notes.duckdb", "-o", REPORT)
    page = visit(REPORT, "personal")
    _, holds, confidence, _ = texts(page, "tbody td")
    assert holds.endswith("with an e-mail address inside") and not confidence
    page.fill("#search", "email")
    assert texts(page, "#list .hits") == ["bem"]


def test_what_a_role_may_not_read_is_said_to_be_left_out(visit, command, postgres, conninfo):
    role = f"clerk_{token_hex(4)}"
    postgres.execute(f"""
        CREATE ROLE {role} LOGIN;
        CREATE TABLE people AS SELECT id, id || '@firma.de' AS email FROM generate_series(1, 50) id;
        CREATE TABLE secrets AS TABLE people;
        ALTER TABLE people ENABLE ROW LEVEL SECURITY;
        CREATE POLICY few ON people USING (id < 3);
        GRANT SELECT (id) ON people TO {role}
    """)
    as_role = make_conninfo(conninfo, user=role)
    try:
        told = command("classify", as_role, "--personal").err
        dictionary = command("dictionary", as_role).out
        command("report", as_role, "-o", REPORT)
    finally:
        postgres.execute(f"DROP OWNED BY {role}", f"DROP ROLE {role}")
    assert "may not read them: public.secrets, part of people" in told
    unseen = "It has 1 more column that this role may not read. Other roles or sessions may see"
    assert unseen in dictionary and "may not read them: public.secrets." in dictionary
    assert unseen in texts(visit(REPORT, "table/people"), "main .note")[0]
    for address in "", "personal":
        assert "1 table, and 1 column" in texts(visit(REPORT, address), ".closed")[0]
    assert texts(visit(REPORT, "tables"), ".chips li") == ["public.secrets"]


def test_search_knows_types_and_forgives_spelling(visit, demo):
    page = visit(demo, "table/cm01")
    for typed in "sales order", "SALESORDER", "order-detail", "sales rush":
        page.fill("#search", typed)
        assert texts(page, "#list a > span") == ['"Sales-Order_Détail"']
    for typed in "email", "E-mail", "e mail":
        page.fill("#search", typed)
        assert texts(page, "#list a > span") == ["cm01", "customers", "cm01_bak"]
        assert texts(page, "tr.found td:first-child .name") == ["eml"]
    page.fill("#search", "no such thing")
    assert texts(page, "#list p") == ["Nothing was found."]


def test_a_mapping_lists_what_is_unmatched_on_both_sides(visit, demo):
    page = visit(demo, "mapping/cm01/customers")
    assert page.title() == "cm01 → customers - demo.duckdb"
    assert texts(page, ".card.source li") == ["seg"]
    assert texts(page, ".card.target li") == ["newsletter"]
    assert texts(page, ".unmatched .name") == ["seg", "newsletter"]
    lines = page.locator(".diagram path").all()
    widths = sorted((own.text_content(), float(own.get_attribute("stroke-width"))) for own in lines)
    assert len(widths) >= 5 and widths[0][1] < widths[-1][1]


def test_an_address_of_something_gone_says_so(visit, demo):
    for address in "table/dropped", "table-3", "table/%":
        assert texts(visit(demo, address), "h1") == ["Not in this report"]


def test_the_keyboard_goes_from_the_search_straight_into_a_table(visit, demo):
    page = visit(demo)
    for key in "/", *"dt1", "ArrowDown", "ArrowDown", "Enter":
        page.keyboard.press(key)
    page.wait_for_selector("h1:focus:has-text('orders')")
    page.keyboard.press("Tab")
    assert texts(page, "main :focus") == ["Show on the map"]
    page.fill("#search", "")
    assert page.locator("#list a[tabindex='0']").all_text_contents() == ["orders1,500"]


@pytest.mark.parametrize(
    "address", ["", "broken", "personal", "tables", "table/orders", "mapping/cm01/customers"]
)
def test_nothing_is_off_the_screen_of_a_phone(visit, demo, address):
    page = visit(demo, address, width=390)
    right_ends = page.locator("main *:not(.map *)").evaluate_all(
        "all => all.map(own => own.getBoundingClientRect().right)"
    )
    assert max(right_ends) <= 390 and page.locator("h1").bounding_box()["y"] < 250


def test_a_table_with_many_neighbours_draws_the_rest_on_request(visit, command):
    with duckdb.connect("hub.duckdb") as connection:
        connection.execute("CREATE TABLE hub (id int PRIMARY KEY); INSERT INTO hub FROM range(9)")
        for number in range(25):
            connection.execute(f"CREATE TABLE spoke{number} (hub_id int REFERENCES hub)")
    command("report", "hub.duckdb", "-o", REPORT)
    page = visit(REPORT)
    assert texts(card(page, "from all over"), "li") == ["hub 25 links"]
    assert len(texts(card(page, "Linked only to"), "li")) == 25
    page = visit(REPORT, "table/hub")
    assert page.locator(".diagram path").count() == 12
    page.click("button.more")
    assert page.locator(".diagram path").count() == 25


def test_hostile_names_stay_text(visit, command):
    path, table = "<b>&amp;.duckdb", identifier(HOSTILE)
    with duckdb.connect(path) as connection:
        connection.execute(f"CREATE TABLE {table} ({table} int PRIMARY KEY)")
        connection.execute(f"CREATE TABLE z ({table} int REFERENCES {table})")
        connection.execute(f"INSERT INTO {table} FROM range(9); INSERT INTO z FROM range(9)")
        connection.execute(f"COMMENT ON TABLE {table} IS {literal(HOSTILE)}")
    command("report", path, "--match", table, "z", "-o", REPORT)

    page = visit(REPORT)
    assert page.title() == path and reference(HOSTILE) in texts(page, ".map a")
    for link, heading in (".map a", reference(HOSTILE)), ("#pages a[href^='#map']", "→ z"):
        page.locator(link).first.click()
        page.locator("h1:focus", has_text=heading).wait_for()
        assert HOSTILE in texts(page, ".diagram .name")
        assert not page.locator("img, nav b").count() and page.locator("script").count() == 2
