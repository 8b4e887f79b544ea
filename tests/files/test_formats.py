"""Parquet, JSON Lines and workbooks, and what load_file does to the database."""

import zipfile
from datetime import date, datetime
from decimal import Decimal

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from attrudf import load_file
from attrudf.errors import BadFile, InvalidArgument, LimitExceeded, QueryFailed


@pytest.fixture
def connection():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("a,b\n1,2\n")
    return path


def rows_of(connection, path, **options):
    load_file(connection, path, "loaded", **options)
    return connection.table("loaded").fetchall()


def workbook(folder, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_a_parquet_path_is_no_pattern(connection, tmp_path):
    folder = tmp_path / "year=2024"
    folder.mkdir()
    pq.write_table(pa.table({"code": ["wrong"]}), folder / "it's 1.parquet")
    pq.write_table(pa.table({"code": ["12"]}), folder / "it's [1].parquet")
    assert rows_of(connection, folder / "it's [1].parquet") == [("12",)]


def test_json_lines(connection, tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text(
        '{"n": 1, "day": "2024-01-02", "code": "12", "id": 123456789012345678901234}\r\n\r\n'
        '{"n": "n/a", "tags": ["é"]}',
        encoding="utf-16",
    )
    assert rows_of(connection, path) == [
        (1, date(2024, 1, 2), "12", "123456789012345678901234", None),
        (None, None, None, None, ["é"]),
    ]


def test_json_keeps_its_digits_and_its_keys(connection, tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text(
        '[{"x": 0.30000000000000004, "sum": 98765432109876543.21, "at": {"k": 1}, "v": true},\n'
        ' {"x": 2, "sum": 0.5, "at": {"K": 2}, "v": 1.5, "V": "z"}]'
    )
    assert rows_of(connection, path) == [
        (0.1 + 0.2, Decimal("98765432109876543.21"), {"k": 1, "K": None}, "true", None),
        (2, Decimal("0.5"), {"k": None, "K": 2}, "1.5", "z"),
    ]


def test_comments_among_json_lines(connection, tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_text('```json\n// exported\n{"url": "http://a/#b"}\n# more\n{"url": "#c"}\n```\n')
    assert load_file(connection, path, "loaded").notes == ["4 comments left out"]
    assert connection.table("loaded").fetchall() == [("http://a/#b",), ("#c",)]


def test_a_sheet_with_a_title_and_a_total(connection, tmp_path):
    table = [
        [None, "Prices"],
        [],
        [None, "zip", "n", "price", "at"],
        [None, "00123", 1, 1.234, datetime(2024, 1, 2)],
        [None, "12345", 2, 2.345, datetime(2024, 1, 2, 10, 30)],
        [None, "Total", 3, 3.579],
    ]
    path = workbook(tmp_path, About=[["Made by hand"]], Prices=table)
    report = load_file(connection, path, "loaded", decimal=",")
    assert (report.sheet, report.title, report.footnotes) == (
        "Prices",
        ["Prices"],
        ["Total 3 3.579"],
    )
    assert connection.table("loaded").fetchall() == [
        ("00123", 1, 1.234, datetime(2024, 1, 2)),
        ("12345", 2, 2.345, datetime(2024, 1, 2, 10, 30)),
    ]


@pytest.mark.parametrize(
    ("cell_format", "shown"),
    [("00000", "00123"), ("[$-407]00000;@", "00123"), (r"000\-000", "000123"), ("#,##0.00", 123)],
)
@pytest.mark.parametrize(
    "flaw",
    [(b"", b""), (b'ref="A1:D1201"', b'ref="A1"'), (b"<fill><patternFill /></fill>", b"<fill/>")],
)
def test_zeros_that_a_format_shows_are_kept(connection, tmp_path, cell_format, shown, flaw):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Places")
    for row in [[None, None, "zip", "n"], *[[None, None, 123, 1]] * 1200]:
        sheet.append(row)
    sheet["C1201"].number_format = cell_format
    book.save(tmp_path / "sound.xlsx")
    with zipfile.ZipFile(tmp_path / "sound.xlsx") as sound:
        parts = {name: sound.read(name) for name in sound.namelist()}
    assert any(flaw[0] in part for part in parts.values())
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as flawed:
        for name, part in parts.items():
            flawed.writestr(name, part.replace(*flaw))
    assert rows_of(connection, tmp_path / "book.xlsx")[-2:] == [(type(shown)(123), 1), (shown, 1)]


def test_zeros_that_a_format_shows_before_a_fraction_are_kept(connection, tmp_path):
    book = openpyxl.Workbook()
    for row in [["code", "price"], [1.5, 1.5], [42, 42], [250.01, 250.01]]:
        book.active.append(row)
    for code, price in book.active:
        code.number_format, price.number_format = "000.0#", "#,##0.00"
    book.save(tmp_path / "book.xlsx")
    expected = [("001.5", 1.5), ("042", 42), ("250.01", 250.01)]
    assert rows_of(connection, tmp_path / "book.xlsx") == expected


@pytest.mark.parametrize(
    ("cell_format", "shown"),
    [('"0"#', "0123"), (r"\0\0General", "00123"), ('"(0"##") "#', "0123"), ('0" of 100"', 123)],
)
def test_zeros_that_a_format_spells_out_are_kept(connection, tmp_path, cell_format, shown):
    book = openpyxl.Workbook()
    for row in [["id", "phone"], [1, 123]]:
        book.active.append(row)
    book.active["B2"].number_format = cell_format
    book.save(tmp_path / "book.xlsx")
    assert rows_of(connection, tmp_path / "book.xlsx") == [(1, shown)]


def test_tables_side_by_side_with_merged_cells(connection, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        [None, "id", "name", None, "region", "weight"],
        [None, 1, "Al", None, "North", 1.234],
        [None, 2, "Bo", None, None, 2.345],
        [None, None, None, None, "South", 3.456],
    ]:
        book.active.append(row)
    book.active.merge_cells("E2:E3")
    book.active.merge_cells("E4:E5")
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(BadFile, match="column_range='1-2' or column_range='4-5'"):
        rows_of(connection, path)
    with pytest.raises(BadFile, match="leaves no columns"):
        rows_of(connection, path, column_range="8-9")
    assert rows_of(connection, path, column_range="1-2") == [(1, "Al"), (2, "Bo")]
    right = rows_of(connection, path, column_range="4-5", replace=True)
    assert right == [("North", 1.234), ("North", 2.345), ("South", 3.456)]


def test_numbers_typed_as_text_follow_their_neighbours(connection, tmp_path):
    rows = [["price", "units", "weight"], ["1.200,50", "4.100", 1.234], ["7,25", 900, 2.345]]
    expected = [(1200.5, 4100, 1.234), (7.25, 900, 2.345)]
    assert rows_of(connection, workbook(tmp_path, S=rows)) == expected


def test_several_sheets_need_a_choice(connection, tmp_path):
    path = workbook(tmp_path, North=[["a", "b"], [1, 2]], South=[["a", "b"], [3, 4]])
    with pytest.raises(BadFile, match="'North', 'South'"):
        rows_of(connection, path)
    with pytest.raises(InvalidArgument, match="Did you mean South"):
        rows_of(connection, path, sheet="Suth")
    assert rows_of(connection, path, sheet="South") == [(3, 4)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent.csv", None, "no such file"),
        ("nothing.csv", b"", "is empty"),
        ("bare.csv", b",,\n,,\n", "no data"),
        ("page.csv", b"<!DOCTYPE html><html>", "HTML"),
        ("binary.dat", bytes(range(256)), "not text"),
        ("cut.parquet", b"PAR1abc", "as Parquet"),
        ("cut.xlsx", b"PK\x03\x04abc", "workbook"),
        ("cut.jsonl", b'{"a": 1}\n{"a":', "line 2 column 6"),
        ("typo.jsonl", b'# made by hand\n{"a": 1}\n{"a": x}\n{"a": 3}\n', "line 3 column 7"),
        ("list.jsonl", b'{"a": 1}\n7', "line 2"),
        ("shop.csv", b"SQLite format 3\0" + bytes(100), "SQLite database"),
        ("day.jsonl", b'{"a": "01-02-2024"}', "date_order"),
    ],
)
def test_a_bad_file_is_named_and_replaces_nothing(connection, tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    connection.execute("CREATE TABLE loaded AS SELECT 7")
    with pytest.raises(BadFile, match=f"(?s){name}: .*{cause}"):
        rows_of(connection, tmp_path / name, replace=True)
    assert connection.table("loaded").fetchall() == [(7,)]


def test_too_much_text_is_refused_unread(connection, path):
    with path.open("wb") as file:
        file.truncate(5 * 2**30)
    with pytest.raises(LimitExceeded, match="4 GiB"):
        rows_of(connection, path)


def test_a_table_is_replaced_only_on_request(connection, path):
    connection.execute("CREATE TABLE loaded AS SELECT 7")
    with pytest.raises(InvalidArgument, match="already exists"):
        rows_of(connection, path)
    assert connection.table("loaded").fetchall() == [(7,)]
    assert rows_of(connection, path, replace=True) == [(1, 2)]


def test_the_table_is_all_that_is_left(connection, path):
    with pytest.raises(QueryFailed, match="staging"):
        load_file(connection, path, "staging.loaded")
    connection.execute("CREATE SCHEMA staging")
    load_file(connection, path, 'staging."My Table"')
    tables = connection.sql("SELECT table_schema, table_name FROM information_schema.tables")
    assert tables.fetchall() == [("staging", "My Table")]


def test_a_load_is_part_of_the_transaction(connection, path):
    connection.execute("BEGIN")
    assert rows_of(connection, path) == [(1, 2)]
    connection.execute("ROLLBACK")
    assert connection.sql("SHOW TABLES").fetchall() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimeter": ";"}, "Did you mean delimiter"),
        ({"header": "no"}, "True or False"),
        ({"encoding": "klingon"}, "name of an encoding"),
        ({"missing": "?"}, "a list"),
        ({"text_columns": ["c"]}, "not a column"),
    ],
)
def test_bad_options(connection, path, options, message):
    with pytest.raises(InvalidArgument, match=message):
        rows_of(connection, path, **options)


def test_formulas_without_a_result_are_reported(connection, tmp_path):
    rows = [["a", "b", "twice"], [1, 5, "=A2*2"], [2, 6, "=A3*2"]]
    assert "no saved result" in str(load_file(connection, workbook(tmp_path, S=rows), "t"))
    plain = workbook(tmp_path, S=[row[:2] for row in rows])
    assert "no saved result" not in str(load_file(connection, plain, "u"))
