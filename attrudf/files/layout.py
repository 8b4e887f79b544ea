"""The table within a grid. Every row with content that is left out goes into the report."""

from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attrudf.errors import BadFile
from attrudf.files.bottom import first_footnote, is_total_label
from attrudf.files.cells import (
    VALUE_KINDS,
    Kind,
    Row,
    agreement,
    filled,
    is_comment,
    is_rule,
    kind_of,
)
from attrudf.files.grid import Grid
from attrudf.files.header import column_names
from attrudf.files.options import Options
from attrudf.files.report import LoadedFile, counted, excerpt
from attrudf.files.top import Top, TopFinder, uneven_row

# How many rows with content are searched for a title, and for footnotes.
EDGE_ROWS = 1000


@dataclass
class Body:
    columns: dict[str, pa.ChunkedArray]
    # Where each row is in the grid.
    positions: NDArray[np.intp]


def find_table(grid: Grid, options: Options, report: LoadedFile) -> Body:
    content = np.flatnonzero(grid.has_content())
    start, stop = options.title_rows or 0, grid.height - (options.footnote_rows or 0)
    inside = content[(content >= start) & (content < stop)]
    if not len(inside):
        raise BadFile(
            "no rows are left by title_rows and footnote_rows" if len(content) else "no data"
        )
    top = TopFinder(grid.rows(inside[:EDGE_ROWS]), grid.width, options).find()
    inside = inside[inside >= top.first_position]
    if options.footnote_rows is None:
        stop = first_footnote(grid, grid.rows(inside[-EDGE_ROWS:]), top.kinds, top.first_position)
    inside = inside[inside < stop]

    title = [*grid.rows(content[content < start]).values(), *top.title]
    footnotes = list(grid.rows(content[content >= stop]).values())
    if options.title_rows is None and _look_like_table(top.title):
        raise _two_tables(grid, top.title_stop)
    if options.footnote_rows is None and _look_like_table(footnotes):
        raise _two_tables(grid, stop)
    report.title = [_as_line(row) for row in title]
    report.footnotes = [_as_line(row) for row in footnotes if not is_rule("".join(row))]
    if top.units:
        report.notes.append(f"row of units left out: {excerpt(_as_line(top.units))}")
    if len(inside) and (empty_rows := int(inside[-1] - inside[0]) + 1 - len(inside)):
        report.notes.append(f"{counted(empty_rows, 'empty row')} left out")
    positions = np.setdiff1d(
        inside, _rows_that_are_not_data(grid, inside, top, options, report), assume_unique=True
    )
    return Body(_named_columns(grid, positions, top.header, report), positions)


def _as_line(row: Row) -> str:
    return " ".join(filled(row))


def _rows_that_are_not_data(
    grid: Grid, inside: NDArray[np.intp], top: Top, options: Options, report: LoadedFile
) -> list[int]:
    """Where comments, rules and copies of the header interrupt the data. Other odd rows fail."""
    if not len(inside):
        return []
    found = {}
    # Only some rows are looked at: uneven ones, those after a gap, and those like the header.
    suspects = {p: row for p, row in grid.uneven.items() if inside[0] <= p <= inside[-1]}
    suspects |= grid.rows(inside[1:][np.diff(inside) > 1][:EDGE_ROWS])
    if top.header:
        at, name = next((at, name) for at, name in enumerate(top.header) if name)
        repeats = pc.equal(grid.columns[at], name).fill_null(False).to_numpy()
        suspects |= grid.rows(inside[repeats[inside]])
    for position, row in sorted(suspects.items()):
        is_uneven = bool(filled(row[grid.width :])) or _is_short(row, top.kinds, options)
        if not filled(row):
            continue
        if row == top.header and grid.width > 1:
            found[position] = "repeated header"
        elif is_rule("".join(row)) and len(row) != grid.width:
            found[position] = "ruled line"
        elif is_comment(row) and len(row) != grid.width and not agreement(row, top.kinds)[0]:
            found[position] = "comment"
        elif is_uneven:
            raise uneven_row(position, row, grid.width)
        elif _starts_another_table(row, top.kinds) and options.footnote_rows is None:
            raise _two_tables(grid, position)
    for what, group in groupby(sorted(found, key=found.__getitem__), key=found.__getitem__):
        first, *others = group
        report.notes.append(f"{counted(len(others) + 1, what)} left out, from row {first + 1}")
    return list(found)


def _look_like_table(rows: list[Row]) -> bool:
    """Whether rows about to be left out are too much like data: several numbers in each."""
    like_data = [
        not is_comment(row) and sum(kind_of(cell) in VALUE_KINDS for cell in row) > 1
        for row in rows
        if not row[0].endswith(":") and not is_total_label(filled(row)[0])
    ]
    return any(upper and lower for upper, lower in pairwise(like_data))


def _two_tables(grid: Grid, position: int) -> BadFile:
    return BadFile(
        f"another table seems to start at row {position + 1}: "
        + excerpt(_as_line(grid.rows([position])[position])),
        f"Pass footnote_rows={grid.height - position} for the first table, title_rows={position} "
        "for the second, or title_rows=0 and footnote_rows=0 if they are one.",
    )


def _is_short(row: Row, kinds: list[Kind], options: Options) -> bool:
    """A row need not reach into the empty columns that a final delimiter makes."""
    return not options.pad_rows and any(kind is not Kind.MISSING for kind in kinds[len(row) :])


def _starts_another_table(row: Row, kinds: list[Kind]) -> bool:
    fitting, clashing = agreement(row, kinds)
    return not fitting and clashing > 0 and len(filled(row)) > 1


def _named_columns(
    grid: Grid, positions: NDArray[np.intp], header: Row | None, report: LoadedFile
) -> dict[str, pa.ChunkedArray]:
    if len(positions) and positions[-1] - positions[0] + 1 == len(positions):
        columns = [column[positions[0] : positions[-1] + 1] for column in grid.columns]
    else:
        is_kept = np.zeros(grid.height, dtype=bool)
        is_kept[positions] = True
        columns = [column.filter(is_kept) for column in grid.columns]
    used = [at for at, column in enumerate(columns) if column.null_count < len(column)]
    if header:
        kept = sorted({*used, *(at for at, name in enumerate(header) if name)})
    else:
        # Columns are known by their positions, so only those after the last value can go.
        kept = list(range(max(used, default=0) + 1))
    if len(kept) < grid.width:
        report.notes.append(f"{counted(grid.width - len(kept), 'empty column')} left out")
    report.header = header and [header[at] for at in kept]
    names = column_names(report.header, len(kept))
    return {name: columns[at] for name, at in zip(names, kept, strict=True)}
