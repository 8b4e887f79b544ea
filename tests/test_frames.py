"""attrudf.match, classify and keys, and the SQL calls on registered frames."""

import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

import duckdb
import numpy as np
import pandas
import polars
import pyarrow as pa
import pytest

import attrudf
from attrudf.errors import InvalidArgument

IDS = list(range(101, 161))
CUSTOMERS = {
    "customer_id": IDS,
    "email": [f"ann.lee{n}@example.org" for n in IDS],
    "city": ["Oslo", "Lyon", "Porto"] * 20,
}
ORDERS = {"order_id": list(range(5000, 5121)), "customer_id": [*IDS, *IDS[1:], 999, None]}
LIBRARIES = [pandas.DataFrame, polars.DataFrame, polars.LazyFrame, pa.table]


def pairs(result):
    return {(row.source_column, row.target_column) for row in result}


@pytest.mark.parametrize("frame", LIBRARIES)
def test_each_library_gives_the_links(frame):
    (link,) = attrudf.keys({"Customers": frame(CUSTOMERS), "my orders": frame(ORDERS)})
    assert link[:4] == ("my orders", ["customer_id"], "Customers", ["customer_id"])
    assert (link.status, link.orphan_rows) == ("has_orphans", 1)


def test_columns_are_classified():
    frame = pandas.DataFrame(CUSTOMERS).set_index("email").assign(nothing=None)
    found = {row.column_name: row for row in attrudf.classify(frame, name="Our Customers")}
    assert list(found) == ["email", "customer_id", "city", "nothing"]
    assert (found["email"].semantic_type, found["email"].is_personal) == ("email", True)
    assert (found["city"].semantic_type, found["city"].is_personal) == ("city", False)


def test_an_index_counts_unless_it_only_numbers_the_rows():
    customers = pandas.DataFrame(CUSTOMERS)
    frames = {
        "a": customers.set_index("customer_id")[["city"]],
        "b": customers[["city"]].iloc[[5, 1, 2, 3, 9]],
        "c": customers.set_index("customer_id", drop=False)[["customer_id"]],
    }
    keys = [row[:2] for row in attrudf.keys(frames, unique=True)]
    assert keys == [("a", ["customer_id"]), ("c", ["customer_id"])]


def test_odd_names_and_types_are_matched():
    old = pandas.DataFrame(
        {
            0: [*CUSTOMERS["email"][:-2], 7, np.nan],
            ("home", "city"): pandas.Categorical(CUSTOMERS["city"]),
            "x": pandas.period_range("2020-01", periods=60, freq="M"),
            "X": pandas.cut(IDS, 3),
            "": np.zeros(60, np.float16),
            "big": [2**70, Decimal(1)] * 30,
            "long": Decimal("1" * 50),
            "none": None,
        }
    )
    emails = polars.Series(CUSTOMERS["email"], dtype=polars.Object)
    new = polars.DataFrame({**CUSTOMERS, "email": emails}).cast({"city": polars.Categorical})
    assert pairs(attrudf.match(old, new)) == {("0", "email"), ("home city", "city")}


def test_an_index_that_only_shares_a_name_with_a_column_is_read():
    counts = pandas.DataFrame(CUSTOMERS).groupby("email").agg({"email": "count"})
    index, count = attrudf.classify(counts)
    assert (index.column_name, index.is_personal, count.column_name) == ("email", True, "email_1")


@pytest.mark.parametrize(
    "ids",
    [
        pandas.Series([*IDS, *map(float, IDS), *map(str, IDS), None], dtype=object),
        pandas.Series([*IDS, *map(np.int32, IDS)], dtype=object),
        pandas.Series([*IDS, *IDS, None]).astype("category"),
        pandas.arrays.SparseArray([*IDS, *IDS, np.nan]),
        np.array(IDS * 2, ">i4"),
    ],
)
def test_ids_are_the_same_however_they_are_held(ids):
    orders = pandas.DataFrame({"customer_id": ids})
    (link,) = attrudf.keys({"customers": pandas.DataFrame(CUSTOMERS), "orders": orders})
    assert (link.child_table, link.status) == ("orders", "verified")


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        (polars.Series("to", CUSTOMERS["email"]), "to"),
        (pandas.DataFrame({pandas.NA: CUSTOMERS["email"]}), "<NA>"),
        (pandas.DataFrame({"to": map(str.encode, CUSTOMERS["email"])}), "to"),
        (pa.table(pandas.DataFrame({"to": CUSTOMERS["email"]}).sample(40, random_state=1)), "to"),
    ],
)
def test_odd_frames_of_one_column(frame, name):
    assert [(r.column_name, r.semantic_type) for r in attrudf.classify(frame)] == [(name, "email")]


@pytest.mark.parametrize(
    "frame",
    [
        polars.DataFrame({"id": polars.Series([2**100 + n for n in IDS], dtype=polars.Int128)}),
        pa.table({"id": pa.array([10**45 + n for n in IDS], pa.decimal256(50, 0))}),
        pandas.DataFrame(
            {"id": [datetime(n + 1900, 1, 1, tzinfo=zone) for n in IDS for zone in (None, UTC)]}
        ),
    ],
)
def test_values_that_no_one_type_holds_stay_distinct(frame):
    assert [row.columns for row in attrudf.keys({"t": frame}, unique=True)] == [["id"]]


def test_an_empty_frame_is_matched_by_its_names():
    empty = pandas.DataFrame(columns=["email", "city"])
    assert pairs(attrudf.match(pa.table(CUSTOMERS), empty)) == {
        ("email", "email"),
        ("city", "city"),
    }


def test_a_result_shows_and_converts():
    frame = pa.table({"<b>mail\x1b": CUSTOMERS["email"]})
    result = attrudf.match(frame, frame)
    assert "&lt;b&gt;mail\\x1b</td>" in result._repr_html_()
    assert repr(result).splitlines()[1].startswith("<b>mail\\x1b    <b>mail\\x1b")
    assert result.to_pandas().shape == result.to_polars().shape == (len(result), 4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: attrudf.match("old.csv", "new.csv"), "cannot read source, a str"),
        (lambda: attrudf.match(pandas.DataFrame(), pa.table(ORDERS)), "source has no columns"),
        (lambda: attrudf.keys(pandas.DataFrame(ORDERS)), "by their names"),
        (lambda: attrudf.keys({"a": pa.table(ORDERS)}, min_confidence=50), "min_confidence"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(InvalidArgument, match=cause):
        call()


def test_importing_the_package_imports_no_library():
    code = "import sys, attrudf; print({'duckdb', 'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_sql_on_registered_frames_says_what_works(duck):
    duck.connection.register("customers", pandas.DataFrame(CUSTOMERS))
    duck.execute("CREATE TEMP TABLE mails AS SELECT email FROM customers")
    for statement in (
        "FROM suggest_matches('mails.email')",
        "CALL profile_schema('main')",
        "CALL profile_schema('temp')",
        "CALL verify_dependencies('main')",
    ):
        with pytest.raises(duckdb.Error, match=r"CALL profile_table\('customers'\)"):
            duck.connection.execute(statement).fetchall()
    duck.execute("CALL profile_table('customers')")
    assert duck.column("SELECT match FROM suggest_matches('mails.email')") == ["customers.email"]


@pytest.mark.parametrize("call", ["profile_schema", "verify_dependencies"])
def test_frames_beside_permanent_tables_are_not_passed_over_in_silence(duck, call):
    duck.connection.register("customers", pandas.DataFrame(CUSTOMERS))
    duck.execute("CREATE TABLE kept AS FROM customers", "CREATE TEMP TABLE mails AS FROM kept")
    with pytest.warns(UserWarning, match="temporary table: customers, mails"):
        duck.execute(f"CALL {call}('main')")
    assert duck.column("SELECT DISTINCT table_name FROM column_signatures") == ["kept"]


def test_temporary_tables_do_not_stop_a_call_on_another_schema(duck):
    duck.execute("CREATE SCHEMA staging", "CREATE TEMP TABLE scratch AS SELECT 1 AS v")
    duck.execute("CALL profile_schema('staging')")
    assert duck.rows("FROM column_signatures") == []
