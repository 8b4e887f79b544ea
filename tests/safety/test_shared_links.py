"""Stored links follow the rules on who sees what."""

from tests.catalog.test_stored_links import ROWS, make_shop, spoil_signatures


def pairs(db, role):
    db.execute(f"SET ROLE {role}")
    rows = [(row.child_table, row.parent_table) for row in db.rows(ROWS)]
    db.execute("RESET ROLE")
    return rows


def test_a_reader_gets_the_owners_links_on_the_tables_that_it_may_read(postgres, other):
    make_shop(postgres)
    postgres.profile()
    postgres.execute(f"GRANT SELECT ON orders TO {other}")
    assert pairs(postgres, other) == []
    postgres.execute(f"GRANT SELECT (name) ON customers TO {other}")
    assert pairs(postgres, other) == []
    postgres.execute(f"GRANT SELECT ON customers TO {other}")
    spoil_signatures(postgres)
    assert pairs(postgres, other) == [("orders", "customers")]


def test_a_link_shows_between_tables_whose_owners_see_only_their_own(postgres, owner, other):
    make_shop(postgres)
    for table, role in (("customers", owner), ("orders", other)):
        postgres.execute(f"ALTER TABLE {table} OWNER TO {role}", f"SET ROLE {role}")
        postgres.profile()
        postgres.execute("RESET ROLE")
    assert pairs(postgres, owner) == pairs(postgres, other) == []
    assert pairs(postgres, "NONE") == [("orders", "customers")]
    postgres.profile()
    postgres.execute(f"SET ROLE {other}", "INSERT INTO orders VALUES (1, 1)")
    postgres.profile()
    assert pairs(postgres, "NONE") == [("orders", "customers")]


def test_a_temporary_table_sways_no_link_that_another_session_reads(postgres, conninfo, connect):
    make_shop(postgres)
    postgres.profile()
    confidences = "SELECT child_table, parent_table, confidence FROM dependency_candidates"
    alone = postgres.rows(confidences)
    postgres.execute(
        "CREATE TEMP TABLE mine AS TABLE orders", "SELECT * FROM profile_table('mine')"
    )
    postgres.profile()
    assert ("mine", "customers") in pairs(postgres, "NONE")
    assert connect(conninfo).rows(confidences) == alone != []
