"""Text files as people save them give the same table as a clean one, or say why they cannot."""

import csv
import gzip
import io
import re
from datetime import date, datetime, time
from decimal import Decimal

import duckdb
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from attrudf import load_file
from attrudf.errors import BadFile

CLEAN = """\
id,name,price,day,zip
1,Zoë,1234.5,2024-01-15,00123
2,José Mar,2.25,2024-02-03,12345
3,Ann,-3.75,2024-03-25,04000
4,Bo,,2024-04-01,99999
"""
NAMES = ["id", "name", "price", "day", "zip"]
ROWS = [
    (1, "Zoë", 1234.5, date(2024, 1, 15), "00123"),
    (2, "José Mar", 2.25, date(2024, 2, 3), "12345"),
    (3, "Ann", -3.75, date(2024, 3, 25), "04000"),
    (4, "Bo", None, date(2024, 4, 1), "99999"),
]
HEADER, BODY = CLEAN.split("\n", 1)
ALIGNED = """\
id  name       price  day         zip
 1  Zoë       1234.5  2024-01-15  00123
 2  José Mar    2.25  2024-02-03  12345
 3  Ann        -3.75  2024-03-25  04000
 4  Bo                2024-04-01  99999
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    with duckdb.connect() as connection:

        def load(content, name="data.csv", **options):
            path = folder / name
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            report = load_file(connection, path, "loaded", replace=True, **options)
            return report, connection.table("loaded").fetchall()

        yield load


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


TWINS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without its mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1234,", "1.234,"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "accountants' minus": CLEAN.replace("-3.75", "(3.75)"),
    "full-width digits": CLEAN.replace("1234.5", "１２３４．５").replace("-02-03", "-０２-０３"),
    "currency": CLEAN.replace("2.25", "$2.25").replace("-3.75", "-$3.75"),
    "question mark": CLEAN.replace(",,", ",?,"),
    "NA": CLEAN.replace(",,", ",NA,"),
    "all quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "spaces before quotes": each_line(lambda line: '"' + line.replace(",", '",  "') + '"'),
    "final delimiter": each_line(lambda line: line + ","),
    "final delimiter in the data only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty rows": "\n" + CLEAN.replace("\n3", "\n\n  \n,,,,\n3") + ",,,,\n\n",
    "Excel's directive": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": '"Prices" of 2024\n\n' + CLEAN,
    "long title": "Words about the prices\n" * 60 + CLEAN,
    "padded details": "Prices,,,,\nStation:,A711,,,\nHeight,863,,,\n" + CLEAN,
    "group names": "Who,,What,When,\n" + CLEAN,
    "several rows of group names": ",,Sales,Sales,Sales\n,,North,North,North\n" * 3 + CLEAN,
    "a name merged down the header": "id,Who,What,What,What\n" + CLEAN.removeprefix("id"),
    "codes below the names": HEADER + "\nV1,V2,V3,V4,V5\n" + BODY,
    "commented header": "# Prices, by day\n# " + CLEAN,
    "units": HEADER + "\n,,EUR,,\n" + BODY,
    "dashes for units": HEADER + "\n,,-,-,\n" + BODY,
    "comment among rows": CLEAN.replace("\n3", "\n# checked\n3"),
    "repeated header": CLEAN.replace("\n3", f"\n{HEADER}\n3"),
    "footnotes": CLEAN + "\nSource: a survey, 2024\nPrices are rounded,,,,\n",
    "total": CLEAN + ",Total,1233,,\n",
    "total with more words": CLEAN + ",Total (all four),1233,,\n",
    "codes as formulas": re.sub(r",(\d{5})\n", r',="\1"\n', CLEAN),
    "joined files": "\ufeff" + CLEAN.replace("\n3", f"\n\ufeff{HEADER}\n3"),
    "Markdown": each_line(lambda line: f"|{line.replace(',', '|')}|").replace(
        "\n", "\n|---|---|---|---|---|\n", 1
    ),
    "aligned": ALIGNED,
    "aligned with no-break spaces": ALIGNED.replace(" ", "\u00a0"),
    "aligned with a title": "Prices of the year\n\n" + ALIGNED + "\n(4 rows)\n",
    "spaces and quotes": CLEAN.replace(",,", ",?,")
    .replace("José Mar", '"José Mar"')
    .replace(",", " "),
}


@pytest.mark.parametrize("twin", TWINS)
def test_twins_give_the_same_table(load, twin):
    report, rows = load(TWINS[twin])
    assert (report.columns, rows) == (NAMES, ROWS)


@pytest.mark.parametrize("twin", ["clean", "UTF-16", "decimal commas", "final delimiter", "total"])
def test_twins_without_a_header(load, twin):
    text = TWINS[twin].decode("utf-16") if twin == "UTF-16" else TWINS[twin]
    report, rows = load(text.split("\n", 1)[1])
    assert (report.header, report.columns, rows) == (None, [f"column{n}" for n in range(5)], ROWS)


def test_very_long_values(load):
    assert load("id,t\n" + f'1,"{"a, b" * 50_000}"\n' * 2)[1] == [(1, "a, b" * 50_000)] * 2


def test_long_files_are_normalized_throughout(load):
    rows = load("n,name\r\n" + "1,Jose\u0301\r\n" * 30_000 + "\x1a")[1]
    assert rows == [(1, "José")] * 30_000


def test_gzip(load):
    assert load(gzip.compress(CLEAN.encode()), "data.csv.gz")[1] == ROWS


def test_the_report_accounts_for_what_is_left_out(load):
    report, _ = load("Prices\n" + CLEAN.replace("\n3", "\n\n3") + "Source: a survey\n")
    assert (report.title, report.header) == (["Prices"], NAMES)
    assert str(report).splitlines()[1:] == [
        "  title: Prices",
        "  header: id, name, price, day, zip",
        "  footnote: Source: a survey",
        "  note: 1 empty row left out; if row 6 starts a table, see footnote_rows",
    ]


@pytest.mark.parametrize(
    ("text", "header", "row_count"),
    [
        ("country,2019,2020\nFR,5,6\nDE,7,8\n", ["country", "2019", "2020"], 2),
        ("FR,2019,2020\nDE,2017,2021\nIT,2001,2002\n", None, 3),
        ("2019,Oslo town,2024-01-05\n17,ab,2024-01-06\n23,cd,2024-01-07\n", None, 3),
        ("1800,;,true\n1,a,false\n1,a,true\n", None, 3),
        ("region,1/22/20\nA,1\nB,3\n", ["region", "1/22/20"], 2),
        ("first_name,town\nAl,Paris\nBo,Rome\n", ["first_name", "town"], 2),
        ("Al,Paris\nBo,Rome\nCy,Paris\n", None, 3),
        ("9E,Alpha Air\nAA,Beta Air\nAS,Gamma\nB6,Delta\nDL,Echo\n", None, 5),
        ("x,,\ny,3,4\nz,5,6\n", None, 3),
        ("name,score\nAl,absent\nBo,3\nCy,4\n", ["name", "score"], 3),
        ("firm,n\nBP,5\nShell,6\nTotal,7\n", ["firm", "n"], 3),
        ("a,b,c\nx,2,3\ny,3,4\nNew York,,\n", ["a", "b", "c"], 3),
        ("id,note\n1,x\n2,y\n,Note: z\n", ["id", "note"], 3),
        ("#ff0000,1\nred,2\nblue,3\n", None, 3),
        ("Station,A711\nHeight,863\n\nday,rain\n2024-01-01,3\n2024-01-02,4\n", ["day", "rain"], 2),
        ("name\nSmith, John\nDoe, Jane\n", ["name"], 2),
        ("address\n12 High St\n4 Low Rd\n", ["address"], 2),
        (
            "time                 v\n2024-01-01 10:00:00  5\n2024-01-01 11:00:00  6\n",
            ["time", "v"],
            2,
        ),
        ("sep=,\namount\n1.5\n2\n", ["amount"], 2),
        ("Where,What\ncity,sales\nOslo,7\nRome,8\n", ["city", "sales"], 2),
        ("# of beds,ward\n3,East\n2,West\n", ["# of beds", "ward"], 2),
        ("Year,Oil,Gas\nCDID,K22A,L2KL\n2001,1.5,2\n2002,2.5,3\n", ["Year", "Oil", "Gas"], 2),
        ("land,Sales,Sales\n,2019,2020\nFR,5,6\nDE,7,8\n", ["land", "2019", "2020"], 2),
        ("who,may,june\nAl,absent,ill\nBo,3,4\nCy,4,5\n", ["who", "may", "june"], 3),
        ("tier,seats,fee\nS,1,10\nM,4,30\nAll,5,35\n", ["tier", "seats", "fee"], 3),
        ("firm,n,m\nBP,5,1\nShell,6,2\nTotal,11,90\n", ["firm", "n", "m"], 3),
        ("firm,n,mean\nBP,5,1\nShell,6,2\nTotal,11,1.5\n", ["firm", "n", "mean"], 2),
        ("n,label\n1,a\n2,b\n3,Total\n", ["n", "label"], 3),
        ("a,b\n3 kg,4 kg\n1,2\n3,4\n5,6\n", ["a", "b"], 4),
        ("id,Day,,Night\n,min,max,low\n1,2,3,4\n2,3,4,5\n", ["id", "min", "max", "low"], 2),
        ("comment\ngood\nslow;rude\n", ["comment"], 2),
        (",p,p\n,min,max\ncity,,\nOslo,1,2\nRome,3,4\nBonn,5,6\n", ["city", "min", "max"], 3),
        (",min,max\nLyon,,\nOslo,1,2\nRome,3,4\n", ["", "min", "max"], 3),
        (
            "land,Men,,Women,\n,2023,2024,2023,2024\nFR,1,2,3,4\nDE,5,6,7,8\nIT,9,8,7,6\n",
            ["land", "2023", "2024", "2023", "2024"],
            3,
        ),
        ("Region,2019,2020\nN,2011,1987\nS,1830,2027\n", ["Region", "2019", "2020"], 2),
        ("code,name\n\n101,Al\n\n102,Bo\n\nA5,Cy\n\n104,Di\n", ["code", "name"], 4),
        ("who,n\r\r\nAl Lee,1\r\r\nBo Ray,2\r\r\nCy Fox,\r\r\n", ["who", "n"], 3),
        ("Year,Oil,Gas\nIts code,K22A,L2KL\n2001,1,2\n2002,2,3\n", ["Year", "Oil", "Gas"], 2),
        ("n,q1,q2\nRow no,Your age,Your height\n1,31,170\n2,45,182\n", ["n", "q1", "q2"], 2),
        ("depth,flow\nunknown,unknown\n1,2\n3,4\n", ["depth", "flow"], 2),
        ("Who,Contact,\n,Email,Phone\nAl,a@b.c,x1\nBo,b@c.d,x2\n", ["Who", "Email", "Phone"], 2),
        ("item,n,m\na,1,2\nb,2,3\nc,4,1\n,7,6\n", ["item", "n", "m"], 3),
        ("item,n,m\na,1,2\nb,2,3\nc,4,1\n,7,5\n", ["item", "n", "m"], 4),
        ("item,n\na,1\nb,2\n,3\n", ["item", "n"], 3),
        ("name,n\nann,1\nbob,0\ncy,2\ndi,0\n,3\n", ["name", "n"], 5),
        ("shop,n\nAldi,1\nLidl,2\nSpar,3\nTotal Wine,6\n", ["shop", "n"], 4),
        ("name,n\nann,120\nbob,45\ncy,200\n,365\n", ["name", "n"], 3),
        ("item,n\nTotal users,5\nTotal orders,5\n", ["item", "n"], 2),
        ("item,n\na,1\nb,2\nc,6\nTotal,9\nAverage,3\n", ["item", "n"], 3),
        ("grade,n\nGood,1\nPoor,3\nAverage,2\n", ["grade", "n"], 3),
        ("name,city,\nAl,Rome,see note\nBo,Oslo,\n", ["name", "city", ""], 2),
        ("a,b\n", ["a", "b"], 0),
        ("1,2\n", None, 1),
    ],
)
def test_header_and_data_are_told_apart(load, text, header, row_count):
    report, rows = load(text)
    assert (report.header, len(rows)) == (header, row_count)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["007", "12"], None),
        (["0x1F", "0x20"], None),
        (["+4915112345", "+4915112346"], None),
        (["+49", "+1"], None),
        (["+49 301 234", "17"], None),
        (["-007", "12"], None),
        (["12"] * 60 + ["3E5"], None),
        (["250.1", "250.10", "250.1"], None),
        (["250", "250.0", "250.1"], None),
        ([f"{a}.{b}" for a in range(1, 5) for b in range(1, 11)] * 2, None),
        ([f"{n}.5" for n in range(40)] * 2 + ["3.50"], [n + 0.5 for n in range(40)] * 2 + [3.5]),
        (["38.5", "38.50", "37.25"], None),
        (["3.9", "3.10", "3.11"], None),
        (["2.7", "3.10", "4"], None),
        (["3.90", "3.10"], [3.9, 3.1]),
        (["3.9", "3.10", "3.05"], [3.9, 3.1, 3.05]),
        (["1.5", "2.50", "3"], [1.5, 2.5, 3]),
        (["0.10000000000000001", "2.5"], [0.1, 2.5]),
        (["0", "0.00", "1.50", "2"], [0, 0, 1.5, 2]),
        (["1e3", "2.5"], [1000, 2.5]),
        (["0.30000000000000004", "1.000000000000000056e-01"], [0.1 + 0.2, 0.1]),
        (["9007199254740993", "0.5"], [Decimal("9007199254740993"), Decimal("0.5")]),
        (["98,765,432,109,876,543.21"], [Decimal("98765432109876543.21")]),
        (["1" * 30 + ".5", "0." + "3" * 30], None),
        (["1.5e-400", "1.5"], None),
        (["1.5e-99999999999999999999", "1.5e999"], None),
        (["12345678901234567890", "1"], None),
        (["123.456.789", "987.654.321"], None),
        (["10.100.200.250", "192.168.100.200"], None),
        (["$5", "€6"], None),
        (["NA", "FR"], None),
        (["０１２", "３４"], None),
        (["１２"] * 60 + ["10²"], None),
        (["2024-02-30", "2024-02-01"], None),
        (["9007199254740993", "+1"], [9007199254740993, 1]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["1 234,5", "−,5"], [1234.5, -0.5]),
        (["TRUE", "false"], [True, False]),
        (["9:30", "11:05:01 PM"], [time(9, 30), time(23, 5, 1)]),
        (["13/02/2024", "01/02/2024"], [date(2024, 2, 13), date(2024, 2, 1)]),
        (["2/13/99", "1/2/24"], [date(1999, 2, 13), date(2024, 1, 2)]),
        (["01.02.2024"], [date(2024, 2, 1)]),
        (["1 Feb 2024", "3-March-2024"], [date(2024, 2, 1), date(2024, 3, 3)]),
        (["1/31/2024 12:04 AM"], [datetime(2024, 1, 31, 0, 4)]),
    ],
)
def test_values(load, cells, values):
    _, rows = load("n,value\n" + "".join(f'1,"{cell}"\n' for cell in cells))
    assert [row[1] for row in rows] == (values or cells)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('id,t\n1,"a\n\nb"\n2,x\n', "a\n\nb"),
        ('id  the text\n1  "a  b"\n22  c d\n333  e f g\n', "a  b"),
        ('id,t\n1,5" nail\n2,"x,y"\n', '5" nail'),
        ('id,t\n1,"a \\"b\\", c"\n2,x\n', 'a "b", c'),
        ('id\tt\n1\t"Big" Jim\n2\t"x\n3\ty\n', '"Big" Jim'),
    ],
)
def test_quotes(load, text, value):
    assert load(text)[1][0] == (1, value)


@pytest.mark.parametrize(
    ("text", "cause", "options", "first_row"),
    [
        (
            "d,n\n01/02/2024,1\n",
            "'01/02/2024' in row 2",
            {"date_order": "mdy"},
            (date(2024, 1, 2), 1),
        ),
        ("a;b\n1.234;x\n", "could be 1.234 or 1234", {"decimal": ","}, (1234, "x")),
        ("a\tb\n1,234\tx\n", "'1,234' in row 2", {"decimal": ","}, (1.234, "x")),
        ("value\n1,5\n2,25\n", "decimal comma, or two columns", {"decimal": ","}, (1.5,)),
        ("Fruit,Shade\nFig,Red\nPear,Green\n", "header or data", {"header": True}, ("Fig", "Red")),
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", "row 2 has 2 of 3", {"pad_rows": True}, (1, 2, None)),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "row 4 has 2 of 3", {"footnote_rows": 1}, (1, 2, 3)),
        ("a,b\n1,2\n3,4\n5,6\n7;8\n", "row 5 has 1 of 2", {"footnote_rows": 1}, (1, 2)),
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells", {"pad_rows": True}, (1, 2, None)),
        ('id,t\n1,"abc\n2,def\n3,ghi\n', "line 2 has a quote", {"quote": ""}, (1, '"abc')),
        ("a,b\n1,2\n3,4\n\nc,d\n5,6\n7,8\n", "start at row 5", {"title_rows": 4}, (5, 6)),
        ("a,b\n1,2\n3,4\n\nc,d,e\n5,6,1\n7,8,2\n", "start at row 5", {"footnote_rows": 3}, (1, 2)),
        ("a,b\nx,1\ny,2\nTotal,3\na,b\nz,5\n", "start at row 5", {"title_rows": 4}, ("z", 5)),
        ("a,b\nx,1\n,\nMay,\na,b\nz,5\n", "start at row 5", {"footnote_rows": 3}, ("x", 1)),
        ("a,b\nx,1\n,\nMay,\nc,d\nz,5\ny,6\n", "start at row 5", {"title_rows": 4}, ("z", 5)),
        ("a,b\nx,1\nMay,\na,b\nz,5\n", "start at row 4", {"title_rows": 3}, ("z", 5)),
        (
            "name,city\nAl,Rome\n\nitem,color\nPen,red\n",
            "at row 4",
            {"title_rows": 3},
            ("Pen", "red"),
        ),
        (
            "sku,price,n\nA,2.5,1\nB,3.5,2\nC,1.5,3\n,,\nid,who,\n1,Al,\n2,Bo,\n",
            "start at row 6",
            {"footnote_rows": 3},
            ("A", 2.5, 1),
        ),
        (
            "id,m,k\n1,2,3\n4,5,6\n\nfruit,shade,taste\n" + "Fig,Red,Sweet\n" * 9,
            "start at row 5",
            {"title_rows": 4, "header": True},
            ("Fig", "Red", "Sweet"),
        ),
        ("a,b\n1,2\n3,4\nb,a\n5,6\n", "start at row 4", {"title_rows": 3}, (5, 6)),
        ("id,who,,sku,n\n1,Al,,A,2\n2,Bo,,,\n", "in column 4", {"column_range": "4-5"}, ("A", 2)),
        ("year,n,,year,n\n2001,1,,2011,5\n", "in column 4", {"column_range": "1-2"}, (2001, 1)),
        ("a,b,c\n1,2\n3,4\n", "row 1 has 3 cells", {"pad_rows": True}, (1, 2, None)),
        ("a,b\n1,x\0\0\0\n", "not text", {"encoding": "utf-8"}, (1, "x")),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(load, text, cause, options, first_row):
    with pytest.raises(BadFile, match=cause) as refusal:
        load(text)
    assert next(iter(options)) in refusal.value.hint
    assert load(text, **options)[1][0] == first_row


@pytest.mark.parametrize(
    ("text", "options", "guessed", "settled"),
    [
        ("a,b\n1,x,7\n2,y,8\n", {"pad_rows": True}, ("column0", 1, 2), ("a", 1, 2)),
        ("'a',1\n'b',2\n", {"quote": "'"}, ("column0", "'a'", 2), ("column0", "a", 2)),
        ("a,b\nLO,LO\n1,2\n3,4\n", {"header_rows": 1}, ("a", 1, 2), ("a", "LO", 3)),
        ("a,b\nx,1\ny,2\nTotal,9\n", {"footnote_rows": 1}, ("a", "x", 3), ("a", "x", 2)),
        ("A1,open\nA2,3\nA3,4\n", {"header": False}, ("A1", "A2", 2), ("column0", "A1", 3)),
        ("type,10,20\nx,1,2\ny,3,4\n", {"header": True}, ("column0", "type", 3), ("type", "x", 2)),
        ("id,n,,k,m\n1,2,,3,4\n5,6,,7,8\n", {"column_range": "4-5"}, ("id", 1, 2), ("k", 3, 2)),
        ("id~n\n1~2\n3~4\n", {"delimiter": "~"}, ("id~n", "1~2", 2), ("id", 1, 2)),
        ("Al,Rome\nBo,Rome\n", {"header": True}, ("column0", "Al", 2), ("Al", "Bo", 1)),
    ],
)
def test_a_guess_names_the_option_that_changes_it(load, text, options, guessed, settled):
    report, rows = load(text)
    assert (report.columns[0], rows[0][0], len(rows)) == guessed
    assert next(iter(options)) in report.notes[-1]
    report, rows = load(text, **options)
    assert (report.columns[0], rows[0][0], len(rows)) == settled


@pytest.mark.parametrize(
    ("encoding", "places"),
    [
        ("cp1251", ["Новосибирск", "Екатеринбург", "Омск"]),
        ("cp1253", ["Θεσσαλονίκη", "Αθήνα", "Πάτρα"]),
        ("cp1250", ["Łódź", "Białystok", "Częstochowa"]),
        ("cp932", ["さいたま市", "東京都", "大阪府"]),
        ("cp1252", ["LÜBECK", "MÜNCHEN", "SAARBRÜCKEN"]),
    ],
)
def test_legacy_encodings(load, encoding, places):
    text = "id,place\n" + "".join(f"1,{place}\n" for place in places)
    assert load(text.encode(encoding))[1] == [(1, place) for place in places]


def test_a_second_row_of_names_is_not_taken_for_data_in_silence(load):
    text = "ID,NAME,B01\nPlace,Its name,Estimate\nUS1,Ohio,7\nUS2,Iowa,8\nUS3,Utah,9\n"
    assert "header_rows" in load(text)[0].notes[0]
    assert load(text, header_rows=2)[1][0] == ("US1", "Ohio", 7)


@pytest.mark.parametrize(
    ("text", "option"), [("{small}\n{large}", "title_rows"), ("{large}\n{small}", "footnote_rows")]
)
def test_a_small_table_is_not_left_out_in_silence(load, text, option):
    large = "sku,price,n\n" + "A1,2.5,1\n" * 5
    report, rows = load(text.format(small="id,who\n1,Al\n2,Bo\n", large=large))
    assert (len(rows), report.notes) == (
        5,
        [f"the rows left out may be another table; see {option}"],
    )


def test_the_last_byte_counts_for_the_encoding(load):
    text = "id,place\n" + "1,Oslo\n" * 40_000 + "2,Köln\n"
    assert load(text)[1][-1] == load(text.encode("cp1252"))[1][-1] == (2, "Köln")
    with pytest.raises(BadFile, match="byte 280013"):
        load(text.encode("cp1252"), encoding="utf-8")


def test_a_mark_at_the_end_of_each_line_is_no_delimiter(load):
    assert load("7, ab;\n8, cd;\n")[1] == [(7, "ab;"), (8, "cd;")]
    assert load("price;\n1,5;\n2,5;\n")[1] == [(1.5,), (2.5,)]


def test_other_columns_settle_what_is_ambiguous(load):
    report, rows = load("a;b;c;d\n1.234;1,5;01/02/2024;13/02/2024\n")
    assert rows == [(1234, 1.5, date(2024, 2, 1), date(2024, 2, 13))]
    assert len(report.notes) == 2


@pytest.mark.parametrize(("late", "first"), [("007", "1"), ("1.5", 1.0), ("?", 1), ("few", "1")])
def test_the_last_row_counts_for_the_type(load, late, first):
    report, rows = load("a,b\n" + "1,1\n" * 50_000 + f"1,{late}\n")
    assert (len(rows), repr(rows[0][1])) == (50_001, repr(first))
    assert any("'few' in row 50002" in note for note in report.notes) == (late == "few")


def test_options_for_values(load):
    text = "имя,b,c\nЯн,-9999,1.10\nЛи,2,1.2\n".encode("cp1251")
    _, rows = load(text, encoding="cp1251", missing=["-9999"], text_columns=["c"])
    assert rows == [("Ян", None, "1.10"), ("Ли", 2, "1.2")]


def test_names_are_unique_and_stay_text(load):
    report, _ = load('a,A,,a_1,"x""); DROP TABLE loaded; --"\n1,2,3,4,5\n')
    assert report.columns == ["a", "A_2", "column2", "a_1", 'x"); DROP TABLE loaded; --']


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    rows=st.lists(
        st.tuples(st.integers(1, 10**12), st.text('ab ,;|\t"\n#é', max_size=8), st.dates()),
        min_size=1,
        max_size=8,
    ),
    delimiter=st.sampled_from(",;\t|"),
    has_header=st.booleans(),
)
@example(
    rows=[(1, "|", date(2000, 1, 1))] * 3 + [(2, "a\n## b", date(2000, 1, 1))],
    delimiter="|",
    has_header=True,
)
@example(rows=[(1, ";", date(2000, 1, 1))], delimiter="\t", has_header=False)
def test_what_a_csv_writer_wrote_comes_back(load, rows, delimiter, has_header):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "words", "day")] * has_header + rows)
    assert load(text.getvalue())[1] == [(n, words.strip() or None, day) for n, words, day in rows]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("price\n1\n\n\n4\n\n6\n7\n\n", [1, None, None, 4, None, 6, 7]),
        ("price\n\n1\n\n2\n\n3\n\n", [1, 2, 3]),
    ],
)
def test_an_empty_line_in_a_single_column_is_null(load, text, values):
    assert [row[0] for row in load(text)[1]] == values
