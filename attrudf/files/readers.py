"""Opening a file: text in any encoding, JSON Lines, and one sheet of a workbook."""

import json
import re
import unicodedata
import zipfile
from collections import defaultdict
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import chain, product
from pathlib import Path
from string import ascii_uppercase
from typing import Any
from xml.etree import ElementTree

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine as calamine

from attrudf.errors import BadFile, InvalidArgument, LimitExceeded, did_you_mean
from attrudf.files.grid import Body, Grid, tidy
from attrudf.files.header import column_names
from attrudf.files.options import LoadedFile, Options, counted
from attrudf.files.values import fits_double, read_dates, typed_table

MAX_TEXT_BYTES = 4 * 2**30
# Big5, KOI8 and Arabic are left out, since the detector takes Western capitals for them.
ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman",
    "cp850", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp932", "cp949",
    "gb18030",
)  # fmt: skip
# Whole lines. One separate accent makes normalizing slow, and this confines that to its block.
_BLOCK = re.compile(r".{1,65536}[^\n]*\n?", re.DOTALL)

# Or a Markdown fence. No line of JSON starts so, since a string cannot hold a line end.
_COMMENT_LINE = re.compile(rb"^ *(?://|#|```).*", re.MULTILINE)
_NEXT_OBJECT = re.compile(r"[^\s,\[\]]")

LARGEST_EXACT_FLOAT = 2**53
_STYLES = "styles.xml"
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
# The words, colours and separators of a cell format, and all from its decimals on.
_FORMAT_TEXT = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].|[- ()/]|[.;].*')
_LITERAL_START = re.compile(r'(?:\[[^]]*])*((?:"[0 (-]*"|\\?[ (-]|\\0)*)')  # "0" in "0"#


def read_text(path: Path, encoding: str | None, loaded: LoadedFile) -> bytes:
    """The whole text as UTF-8, with line feeds for line ends and accents in their composed form."""
    data, hint = _read_bytes(path), "If it is text, name its encoding, as in encoding='utf-8'."
    detect = partial(chardet.detect, max_bytes=len(data), include_encodings=ENCODINGS)
    if not (name := encoding or detect(data)["encoding"]):
        raise BadFile("not text in a known encoding", hint)
    try:
        text = data.decode(name).replace("\ufeff", "")  # joined files have several such marks
    except UnicodeDecodeError as error:
        raise BadFile(f"not text in {name}: see byte {error.start + 1}", hint) from error
    loaded.encoding = re.sub("^ascii$|^utf-8-sig$", "utf-8", name.lower())
    # Ctrl-Z ends files written by DOS programs.
    return b"".join(_normalized(block[0]) for block in _BLOCK.finditer(text)).removesuffix(b"\x1a")


def _normalized(text: str) -> bytes:
    data = unicodedata.normalize("NFC", text).encode().replace(b"\0", b"")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def check_size(byte_count: int) -> None:
    if byte_count > MAX_TEXT_BYTES:
        hint = "Split the file, or convert it to Parquet, which has no limit."
        raise LimitExceeded(f"more than {MAX_TEXT_BYTES // 2**30} GiB of text", hint)


def _read_bytes(path: Path) -> bytes:
    if not (size := path.stat().st_size):
        raise BadFile("the file is empty")
    check_size(size)
    pieces = []
    with pa.input_stream(path) as stream:  # unpacks by the file's ending
        while piece := stream.read(size):
            pieces.append(piece)
            check_size(len(pieces) * size)
    return b"".join(pieces)


def read_json_lines(text: bytes, options: Options, loaded: LoadedFile) -> pa.Table:
    text, comments = _COMMENT_LINE.subn(b"", text)
    if comments:
        loaded.notes.append(f"{counted(comments, 'comment')} left out")
    rows = _objects(text.decode())
    loaded.header = list(dict.fromkeys(chain.from_iterable(rows)))
    if not loaded.header:
        raise BadFile("no data")
    columns, untyped = {}, {}
    for key, name in zip(loaded.header, column_names(loaded.header), strict=True):
        values = [row.get(key) for row in rows]
        columns[name] = own = None if name in options.text_columns else _of_one_type(values)
        if own is None or (own.type == "string" and read_dates(own)):
            untyped[name] = pa.chunked_array([map(_json_text, values)], pa.string())
    typed = typed_table(Body(untyped, np.arange(len(rows)), untyped), options, loaded)
    return pa.table(columns | dict(zip(typed.column_names, typed.columns, strict=True)))


def _objects(text: str) -> list[dict[str, Any]]:
    """Those of each line, or of one array. A number that no double holds is a Decimal."""
    decoder = json.JSONDecoder(parse_float=lambda n: float(n) if fits_double(n) else Decimal(n))
    rows, position = [], 0
    try:
        while start := _NEXT_OBJECT.search(text, position):
            row, position = decoder.raw_decode(text, start.start())
            if not isinstance(row, dict):
                raise json.JSONDecodeError("Expecting an object", text, start.start())
            rows.append(row)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise BadFile(f"not valid JSON Lines ({error})", "Write one object a line.") from error
    return rows


def _of_one_type(values: list[Any]) -> pa.ChunkedArray | None:
    types = set(map(type, values)) - {type(None)}
    with suppress(pa.ArrowException, OverflowError):
        if types == {int, float} or len(types - {Decimal}) == len(types) == 1:
            return pa.chunked_array([values])
    return None


def _json_text(value: Any) -> str | None:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return None if value is None else str(value)


def read_sheet(path: Path, options: Options, loaded: LoadedFile) -> Grid:
    try:
        with path.open("rb") as file:
            archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
            check_size(sum(member.file_size for member in archive.infolist()) if archive else 0)
            file.seek(0)
            is_xlsx = archive is not None and f"xl/{_STYLES}" in archive.namelist()
            sheet = _choose_sheet(calamine.load_workbook(file), options.sheet, is_xlsx, loaded)
            zeros = _shown_zeros(archive, sheet.name, loaded) if archive and is_xlsx else {}
            merged = (is_xlsx and sheet.merged_cell_ranges) or []
    except (calamine.CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        hint = "Unpack an archive. Save a workbook again without a password or far-off cells."
        raise BadFile(f"not a readable workbook ({error})", hint) from error
    loaded.sheet, grid, (above, before) = sheet.name, Grid([]), sheet.start or (0, 0)
    letters = ["".join(own) for n in (1, 2, 3) for own in product(ascii_uppercase, repeat=n)]
    shown: Any = defaultdict(lambda: np.arange(above + sheet.height))
    for (top, left), (bottom, _) in merged:
        shown[left][top : bottom + 1] = top
    for at, cells in [*enumerate(zip(*sheet.to_python(), strict=True), before)][options.columns]:
        if any(isinstance(cell, float) and not cell.is_integer() for cell in cells):
            grid.with_floats.add(grid.width)
        grid.merged |= {grid.width: shown[at]} if at in shown else {}
        numbered = enumerate([""] * above + list(cells), 1)  # rows keep their numbers
        texts = [_as_text(own, *zeros.get(f"{letters[at]}{row}", ())) for row, own in numbered]
        grid.columns.append(tidy(pc.utf8_normalize(pa.chunked_array([texts]), "NFC")))
    return grid


def _choose_sheet(
    workbook: calamine.CalamineWorkbook, name: str | None, merged: bool, loaded: LoadedFile
) -> calamine.CalamineSheet:
    names = workbook.sheet_names
    read = partial(workbook.get_sheet_by_name, load_merged_cells=merged)
    if name is not None:
        if name not in names:
            hint = did_you_mean(name, names, f"The sheets are {', '.join(map(repr, names))}.")
            raise InvalidArgument(f"no sheet named {name!r}", hint)
        return read(name)
    shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
    visible = [read(s.name) for s in workbook.sheets_metadata if (s.typ, s.visible) == shown]
    used = [sheet for sheet in visible if sheet.height]
    if not (tables := [sheet for sheet in used if sheet.height > 1 and sheet.width > 1] or used):
        raise BadFile("no visible sheet has any data")
    if len(tables) > 1:
        raise BadFile(
            f"several sheets hold a table: {', '.join(repr(sheet.name) for sheet in tables)}",
            f"Choose one, as in sheet={tables[0].name!r}.",
        )
    if others := [repr(other) for other in names if other != tables[0].name]:
        loaded.notes.append(f"sheets not loaded: {', '.join(others)}")
    return tables[0]


def _shown_zeros(archive: zipfile.ZipFile, sheet: str, loaded: LoadedFile) -> dict[str, Any]:
    """By cell, such as B2, where a format such as 00000 adds zeros. Calamine knows no formats."""

    def listed(part: str, path: str) -> list[dict[str, str]]:
        found = ElementTree.fromstring(archive.read(f"xl/{part}")).iterfind(path)
        return [{key.rpartition("}")[2]: text for key, text in own.items()} for own in found]

    links = {own["name"]: own["id"] for own in listed("workbook.xml", "*/{*}sheet")}
    parts = {own["Id"]: own["Target"] for own in listed("_rels/workbook.xml.rels", "*")}
    part = parts[links[sheet]].lstrip("/").removeprefix("xl/")
    if _NO_RESULT.search(archive.read(f"xl/{part}")):
        loaded.notes.append("formulas with no saved result are NULL; save it in a spreadsheet")
    zeros = {own["numFmtId"]: _zeros(own["formatCode"]) for own in listed(_STYLES, "{*}numFmts/*")}
    styles = [zeros.get(own.get("numFmtId", ""), ()) for own in listed(_STYLES, "{*}cellXfs/*")]
    padded = {str(at): own for at, own in enumerate(styles) if any(own)}
    cells = listed(part, ".//{*}c[@r][@s]") if padded else ()
    return {cell["r"]: padded[cell["s"]] for cell in cells if cell["s"] in padded}


def _zeros(cell_format: str) -> tuple[int, int]:
    """How many it writes before any number, and the digits to which it fills one."""
    digits = re.fullmatch("#*(0[0#]+)", _FORMAT_TEXT.sub("", cell_format))
    return _LITERAL_START.findall(cell_format)[0].count("0"), len(digits[1]) if digits else 0


def _as_text(cell: object, zeros: int = 0, digits: int = 0) -> str:
    if not isinstance(cell, float) or not abs(cell) < LARGEST_EXACT_FLOAT:
        return str(cell)
    whole, point, fraction = str(cell).removesuffix(".0").partition(".")
    return "0" * zeros + whole.zfill(digits) + point + fraction
