"""One sheet of a workbook as a grid."""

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


def read_sheet(path: Path, sheet_name: str | None, report: LoadedFile) -> Grid:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file:
            sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), sheet_name, report)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise BadFile(
            f"not a readable workbook ({error})",
            "Unpack it if it is an archive; otherwise save it again as .xlsx, without a password.",
        ) from error
    report.sheet = sheet.name
    if sheet.start is None:
        raise BadFile(f"sheet {sheet.name!r} is empty")
    # Rows keep the numbers that they have in the sheet.
    rows_above = [None] * sheet.start[0]
    columns = [
        pa.chunked_array([[*rows_above, *map(_as_text, cells)]], pa.string())
        for cells in zip(*sheet.to_python(), strict=True)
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
        return workbook.get_sheet_by_name(name)
    visible = [
        workbook.get_sheet_by_name(sheet.name)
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


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < LARGEST_EXACT_FLOAT:
        return str(int(cell))
    return str(cell)
