"""The ddl column runs on PostgreSQL as it stands."""

import pytest

from attrudf.names import identifier, literal
from tests.dependencies.schemas import ORDERS, fill, lines, links, pick, shop, statuses, verify

WITH_ORPHANS = f"CASE WHEN i < 4 THEN 900 + i ELSE {pick(200)} END"


def accept_all(db):
    for link in links(db).values():
        child, parent = (
            literal(identifier(name)) for name in (link.child_table, link.parent_table)
        )
        own, key = (", ".join(map(literal, c)) for c in (link.child_columns, link.parent_columns))
        db.rows(f"SELECT * FROM accept_link({child}, ARRAY[{own}], {parent}, ARRAY[{key}])")


def declare(postgres, found):
    """Runs the ddl twice, and tells for each new constraint whether it is validated."""
    postgres.execute(*(2 * [link.ddl for link in found.values()]))
    return postgres.column(
        "SELECT convalidated FROM pg_constraint"
        " WHERE contype = 'f' AND connamespace = 'public'::regnamespace"
    )


def test_links_become_declared_and_a_shared_parent_gets_one_index(postgres):
    shop(postgres)
    lines(postgres)
    fill(postgres, "returns", 900, f"i AS id, {pick(1500)} AS order_id, {pick(3, 1)} AS line")
    for table in ("lines", "returns"):  # if all orders had three lines, any pair would fit
        postgres.execute(f"DELETE FROM {table} WHERE line > 1 + order_id % 3")
    verify(postgres)
    found = links(postgres)
    assert len(found) == 4
    assert declare(postgres, found) == [True] * 4
    assert postgres.value("SELECT count(*) FROM pg_indexes WHERE tablename = 'orders'") == 1
    assert statuses(postgres) == dict.fromkeys(found, "declared")


@pytest.mark.parametrize(
    ("customer_id", "is_valid"),
    [(WITH_ORPHANS, False), (f"{pick(200)}::int", True)],
    ids=["orphans", "narrower"],
)
def test_found_on_either_engine(db, postgres, customer_id, is_valid):
    shop(db, customer_id)
    if not db.is_postgres:
        shop(postgres, customer_id)
    verify(db)
    assert declare(postgres, links(db)) == [is_valid]


def test_a_declared_key_gets_no_second_index(postgres):
    shop(postgres)
    postgres.execute("ALTER TABLE customers ADD PRIMARY KEY (id)")
    verify(postgres)
    assert declare(postgres, links(postgres)) == [True]
    assert postgres.column("SELECT indexname FROM pg_indexes WHERE schemaname = 'public'") == [
        "customers_pkey"
    ]


@pytest.mark.parametrize(
    ("customer_id", "warning"),
    [
        (f"{pick(200)}::text", "Leading zeros and spaces are lost"),
        (f"{pick(200)}::float8", "Fractions are rounded"),
        (f"CASE WHEN i = 1 THEN 'lost' ELSE {pick(200)}::text END", "Some values do not fit"),
    ],
    ids=["text", "float", "words"],
)
def test_a_change_of_type_is_only_described(postgres, customer_id, warning):
    shop(postgres, customer_id)
    verify(postgres)
    assert warning in links(postgres)[ORDERS].ddl
    assert declare(postgres, links(postgres)) == []


def partition(postgres, table, column, prefix="part"):
    postgres.execute(
        f"ALTER TABLE {table} RENAME TO whole",
        f"CREATE TABLE {table} (LIKE whole) PARTITION BY HASH ({column})",
        *(
            f"CREATE TABLE {prefix}_{i} PARTITION OF {table}"
            f" FOR VALUES WITH (MODULUS 2, REMAINDER {i})"
            for i in range(2)
        ),
        f"INSERT INTO {table} SELECT * FROM whole",
        "DROP TABLE whole",
    )


def test_a_partitioned_child_with_orphans(postgres):
    shop(postgres, WITH_ORPHANS)
    partition(postgres, "orders", "id")
    verify(postgres)
    assert declare(postgres, links(postgres)) == [False, False]


@pytest.mark.parametrize(("column", "is_possible"), [("id", True), ("name", False)])
def test_a_partitioned_parent(postgres, column, is_possible):
    shop(postgres)
    partition(postgres, "customers", column)
    verify(postgres)
    assert ("First partition the parent" in links(postgres)[ORDERS].ddl) != is_possible
    assert bool(declare(postgres, links(postgres))) == is_possible


def test_names_stay_names(db, postgres):
    parent, child = '"Cust""omers; $ddl$ --"', "\"order\n's" + "é" * 25 + '"'
    for own in {db, postgres}:
        fill(own, parent, 200, 'i AS "select", md5(i::text) AS name')
        fill(own, child, 1500, f'i AS id, {pick(200)} AS "Customer.Id"')
    verify(db)
    accept_all(db)
    assert declare(postgres, links(db)) == [True]
