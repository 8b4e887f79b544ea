"""One sheet of a workbook as a grid."""

import re
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from attrudf.errors import BadFile, InvalidArgument, did_you_mean
from attrudf.files.grid import Grid, tidy
from attrudf.files.numbers import LARGEST_EXACT_FLOAT
from attrudf.files.report import LoadedFile
from attrudf.files.text import check_size

FORMAT_ROWS = 1000
_STYLES, _SHEETS = "xl/styles.xml", "xl/worksheets/sheet"
_NO_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def read_sheet(path: Path, sheet_name: str | None, report: LoadedFile) -> Grid:
    try:
        has_padded_format = False
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(member.file_size for member in archive.infolist()))
                styles = archive.read(_STYLES) if _STYLES in archive.namelist() else b""
                has_padded_format = bool(re.search(rb'formatCode="00+"', styles))
                sheets = (name for name in archive.namelist() if name.startswith(_SHEETS))
                if any(_NO_RESULT.search(archive.read(name)) for name in sheets):
                    report.notes.append(
                        "some formulas have no saved result, and load as NULL;"
                        " open the workbook in a spreadsheet and save it"
                    )
        with path.open("rb") as file:
            sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), sheet_name, report)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BadFile(
            f"not a readable workbook ({error})",
            "Unpack an archive. Save a workbook again without a password or far-off cells.",
        ) from error
    report.sheet = sheet.name
    if sheet.start is None:
        raise BadFile(f"sheet {sheet.name!r} is empty")
    # Rows keep the numbers that they have in the sheet.
    rows_above = [None] * sheet.start[0]
    digits = _padded_columns(path, sheet.name) if has_padded_format else {}
    columns = [
        pa.chunked_array(
            [rows_above + [_as_text(c, digits.get(at, 0)) for c in cells]], pa.string()
        )
        for at, cells in enumerate(zip(*sheet.to_python(), strict=True), sheet.start[1])
    ]
    return Grid(tidy(pc.utf8_normalize(column, "NFC") for column in columns))


def _choose_sheet(
    workbook: CalamineWorkbook, name: str | None, report: LoadedFile
) -> CalamineSheet:
    names = workbook.sheet_names
    if name is not None:
        if name not in names:
            hint = did_you_mean(name, names, f"The sheets are {', '.join(map(repr, names))}.")
            raise InvalidArgument(f"no sheet named {name!r}", hint)
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    visible = [
        workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    used = [sheet for sheet in visible if sheet.height]
    tables = [sheet for sheet in used if sheet.height > 1 and sheet.width > 1] or used
    if not tables:
        raise BadFile("no visible sheet has any data")
    if len(tables) > 1:
        raise BadFile(
            f"several sheets hold a table: {', '.join(repr(sheet.name) for sheet in tables)}",
            f"Choose one, as in sheet={tables[0].name!r}.",
        )
    if others := [repr(other) for other in names if other != tables[0].name]:
        report.notes.append(f"sheets not loaded: {', '.join(others)}")
    return tables[0]


def _padded_columns(path: Path, sheet_name: str) -> dict[int, int]:
    """The digits shown, by column, where a format such as 00000 gives codes their leading zeros.

    The fast reader knows no formats, so the slow one looks at the first rows.
    """
    import openpyxl  # slow to import, and seldom needed

    with path.open("rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True)[sheet_name]
        return {
            at: len(cell.number_format)
            for row in sheet.iter_rows(max_row=FORMAT_ROWS)
            for at, cell in enumerate(row)
            if re.fullmatch("00+", cell.number_format or "")
        }


def _as_text(cell: object, digits: int) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < LARGEST_EXACT_FLOAT:
        return str(int(cell)).zfill(digits)
    return str(cell)
