"""The table within a grid. Every row with content that is left out is listed in the result."""

import math
import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attrudf.errors import BadFile
from attrudf.files.grid import (
    VALUE_TYPES,
    Body,
    CellType,
    Grid,
    Row,
    after_gaps,
    agreement,
    cell_type,
    column_types,
    filled,
    is_comment,
    is_rule,
)
from attrudf.files.header import TableStart, column_names, is_name, ragged_row_error
from attrudf.files.options import LoadedFile, Options, counted, excerpt
from attrudf.files.values import SAMPLE_VALUES, read_numbers

# How many rows with content are searched for a title, and for footnotes.
EDGE_ROWS = 1000

# Totals are rounded, and so are the values that they add up.
TOTAL_TOLERANCE = 0.005
_NOTE = re.compile(
    r"[#*†©]+ ?[^\W\d].* |```|\(\d+ rows?\b|\(c\) |copyright "
    r"|(?:data )?(?:sources?|notes?|quelle|fuente|fonte)\s?:|(?:generated|exported|printed) \w",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(?:(?:.* |sub-?)?totals?(?: .*)?|sum|summe|gesamt|insgesamt|totale|totaal|all):?", re.I
)
_UNSPLIT = re.compile(r"[^ ][,;~^¦][^ ]|::")
# Such a row is a footnote only below a total or a note.
_STATISTIC = re.compile(r"(?:average|avg|mean|median|min|max|minimum|maximum|count):?", re.I)


def find_table(grid: Grid, options: Options, loaded: LoadedFile) -> Body:
    if not grid.width:
        raise BadFile("column_range leaves no columns" if options.column_range else "no data")
    content = np.flatnonzero(grid.has_content())
    start, stop = options.title_rows or 0, grid.height - (options.footnote_rows or 0)
    inside = content[(content >= start) & (content < stop)]
    if not len(inside):
        raise BadFile("title_rows and footnote_rows leave no rows" if len(content) else "no data")
    head = TableStart(grid.rows(inside[:EDGE_ROWS]), grid.width, options)
    inside = inside[inside >= head.first_position]
    tail = grid.rows(inside[-EDGE_ROWS:]) if options.footnote_rows is None else {}
    stop = min(stop, first_footnote(grid, tail, head.types, head.first_position))
    inside = inside[inside < stop]

    title = [*grid.rows(content[content < start]).values(), *head.title]
    footnotes = list(grid.rows(content[content >= stop]).values())
    edges = ("title_rows", head.title, head.title_stop), ("footnote_rows", footnotes, stop)
    for option, rows, border in (edge for edge in edges if getattr(options, edge[0]) is None):
        if _look_like_table(rows, VALUE_TYPES):
            raise _second_table_error(grid, border)
        if _look_like_table(rows, (*VALUE_TYPES, CellType.TEXT)):
            loaded.notes.append(f"the rows left out may be another table; see {option}")
    loaded.title = [" ".join(filled(row)) for row in title]
    loaded.footnotes = [" ".join(filled(row)) for row in footnotes if not is_rule(row)]
    loaded.notes += head.notes
    if labels := [row[0] for at, row in tail.items() if at < stop and _TOTAL.fullmatch(row[0])]:
        loaded.notes.append(f"rows such as {excerpt(labels[-1])!r} are kept; see footnote_rows")
    if grid.width == 1 and all(_UNSPLIT.search(row[0]) for row in head.rows):
        loaded.notes.append("if each row holds several cells, see delimiter and quote")
    left_out = _rows_that_are_not_data(grid, inside, head, options, loaded)
    empty_rows, starts = int((np.diff(inside) - 1).sum()), after_gaps(inside)
    # In a single column an empty line is a NULL, unless the whole file is double spaced.
    if grid.width == 1 and len(starts):
        inside = np.arange(inside[0], inside[-1] + 1)
    elif empty_rows:
        doubt = f"; if row {starts[0] + 1} starts a table, see footnote_rows" if len(starts) else ""
        loaded.notes.append(f"{counted(empty_rows, 'empty row')} left out{doubt}")
    return _body(grid, np.setdiff1d(inside, left_out, assume_unique=True), head, loaded)


def _rows_that_are_not_data(
    grid: Grid, inside: NDArray[np.intp], head: TableStart, options: Options, loaded: LoadedFile
) -> list[int]:
    """Where comments, rules and copies of the header interrupt the data. Other odd rows fail."""
    if not len(inside):
        return []
    found = {}
    # Only some rows are looked at: ragged ones, those after a gap or a title, and headers.
    suspects = {p: row for p, row in grid.ragged.items() if inside[0] <= p <= inside[-1]}
    suspects |= grid.rows(starts := after_gaps(inside)[:EDGE_ROWS])
    titles = [p for p in starts if len(filled(suspects[p])) == 1 < grid.width]
    suspects |= grid.rows(np.take(inside, np.searchsorted(inside, titles) + 1, mode="clip"))
    if head.header:
        at, name = next((at, name) for at, name in enumerate(head.header) if name)
        repeats = pc.is_in(grid.columns[at], pa.array(head.header)).to_numpy()
        for position, row in grid.rows(inside[repeats[inside]]).items():
            if row[at] == name or sorted(row) == sorted(head.header):
                suspects[position] = row
    top = inside[inside < starts.min(initial=grid.height)][:SAMPLE_VALUES]
    top_types = column_types([*grid.rows(top).values()], grid.width)  # if a longer table follows
    for position, row in sorted(suspects.items()):
        # A row need not reach into the empty columns that a final delimiter makes.
        is_short = any(own is not CellType.MISSING for own in head.types[len(row) :])
        fitting, clashing = agreement(row, head.types)
        are_names = clashing or agreement(row, top_types)[1] or all(map(is_name, filled(row)))
        if not filled(row):
            continue
        if row == head.header and grid.width > 1:
            found[position] = "repeated header"
            # Pages and joined files repeat it too, but not below a total or a title.
            above = grid.rows(inside[: np.searchsorted(inside, position)][-3:])
            for at, other in above.items() if options.footnote_rows is None else ():
                is_apart = at in titles or at == position - 1
                is_title = is_apart and len(filled(other)) == 1
                is_title &= not (is_comment(other) or is_rule(other))
                if _TOTAL.fullmatch(other[0]) or (is_title and not agreement(other, head.types)[0]):
                    raise _second_table_error(grid, position, at)
        elif is_rule(row) and len(row) != grid.width:
            found[position] = "ruled line"
        elif is_comment(row) and len(row) != grid.width and not fitting:
            found[position] = "comment"
        elif filled(row[grid.width :]) or (is_short and not options.pad_rows):
            raise ragged_row_error(position, row, grid.width)
        elif are_names and not fitting and len(filled(row)) > 1 and options.footnote_rows is None:
            raise _second_table_error(grid, position)
    for what in sorted(set(found.values())):
        rows = [position + 1 for position in found if found[position] == what]
        loaded.notes.append(f"{counted(len(rows), what)} left out, from row {rows[0]}")
    return list(found)


def _look_like_table(rows: list[Row], types: tuple[CellType, ...]) -> bool:
    """Whether two successive rows each have several cells of these types."""
    like_data = [
        not is_comment(row) and sum(cell_type(cell) in types for cell in row) > 1
        for row in rows
        if not row[0].endswith(":") and not _TOTAL.fullmatch(filled(row)[0])
    ]
    return any(upper and lower for upper, lower in pairwise(like_data))


def _second_table_error(grid: Grid, position: int, first_stop: int = 0) -> BadFile:
    return BadFile(
        f"another table seems to start at row {position + 1}: "
        + excerpt(" ".join(filled(grid.rows([position])[position]))),
        f"Pass footnote_rows={grid.height - (first_stop or position)} for the first table, "
        f"title_rows={position} for the second, or 0 for both if they are one.",
    )


def _body(grid: Grid, positions: NDArray[np.intp], head: TableStart, loaded: LoadedFile) -> Body:
    columns, header = list(grid.columns), head.header
    for at, rows in grid.merged.items():
        columns[at] = columns[at].take(rows)
    if len(positions) and positions[-1] - positions[0] + 1 == len(positions):
        columns = [column[positions[0] : positions[-1] + 1] for column in columns]
    else:
        is_kept = np.isin(np.arange(grid.height), positions, kind="table")
        columns = [column.filter(is_kept) for column in columns]
    used = [at for at, column in enumerate(columns) if column.null_count < len(column)]
    if header:
        kept = sorted({*used, *(at for at, name in enumerate(header) if name)})
    else:
        # Columns are known by their positions, so only those after the last value can go.
        kept = list(range(max(used, default=0) + 1))
    if len(kept) < grid.width:
        loaded.notes.append(f"{counted(grid.width - len(kept), 'empty column')} left out")
    if header and not head.options.column_range:
        _check_side_by_side(Grid(columns), header, kept, loaded)
    loaded.header = header and [header[at] for at in kept]
    given = [" ".join(name.split()) for name in loaded.header or [""] * len(kept)]
    names = dict(zip(kept, column_names(given), strict=True))
    with_floats = {names[at] for at in grid.with_floats & names.keys()}
    return Body({name: columns[at] for at, name in names.items()}, positions, with_floats)


def _check_side_by_side(grid: Grid, header: Row, kept: list[int], loaded: LoadedFile) -> None:
    """An empty column may only space one table, unless its sides end apart or start alike."""
    runs = np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1)
    if len(sides := [slice(run[0], run[-1] + 1) for run in runs if len(run) > 1]) < 2:
        return
    rows = [np.flatnonzero(Grid(grid.columns[side]).has_content()) for side in sides]
    end_apart = len(set(map(len, rows))) > 1 and all(len(r) and r[-1] < len(r) for r in rows)
    ranges = " or ".join(f"column_range='{side.start + 1}-{side.stop}'" for side in sides)
    if end_apart or header[kept[0]] in filled([header[side.start] for side in sides[1:]]):
        hint = f"Pass {ranges}; or '1-{len(header)}' if they are one."
        raise BadFile(f"another table seems to start in column {sides[1].start + 1}", hint)
    loaded.notes.append(f"if these are tables side by side, pass {ranges}")


def first_footnote(grid: Grid, rows: dict[int, Row], types: list[CellType], start: int) -> int:
    """The position at which the table stops, given the last rows of the file that have content."""
    stop, starts = grid.height, after_gaps(list(rows))
    for position in [at for at in rows if not _STATISTIC.fullmatch(rows[at][0])][:0:-1]:
        row, follows_gap = rows[position], position in starts
        if _is_total(grid, row, types, slice(start, position)) or _is_note(row, types, follows_gap):
            stop = position
        # A row with a word or two is a footnote only if one above it surely is.
        elif len(filled(row)) > min(2, grid.width - 1) or _starts_like_data(row, types):
            break
    return stop


def _is_note(row: Row, types: list[CellType], follows_gap: bool) -> bool:
    cells = filled(row)
    fitting, clashing = agreement(row, types)
    if is_rule(row):
        return True
    if len(types) == 1:
        return bool(_NOTE.match(cells[0])) and (follows_gap or bool(clashing))
    if len(row) != len(types):
        if follows_gap or _NOTE.match(" ".join(row)):
            return not _starts_like_data(row, types)
        # Right below the data, this may be a row that was cut short or split wrongly.
        words = re.split(r"[\s,;|]+", " ".join(cells))
        if fitting or sum(cell_type(word) in VALUE_TYPES for word in words) > len(words) / 3:
            return False
        return types[0] in VALUE_TYPES or (len(cells) == 1 and len(words) > 1)
    if not row[0] and not follows_gap:
        return False
    if _NOTE.match(" ".join(cells)) or cells[0].endswith(":"):
        return not fitting and (follows_gap or bool(clashing) or len(cells) < len(types))
    if len(cells) > 1 or fitting or cell_type(cells[0]) is not CellType.TEXT:
        return follows_gap and not fitting and clashing > 1 and types[0] in VALUE_TYPES
    # A note has two of these signs. With one, it may be a row whose other cells are empty.
    return bool(clashing) + follows_gap + (" " in cells[0]) >= 2


def _starts_like_data(row: Row, types: list[CellType]) -> bool:
    fitting, clashing = agreement(row, types)
    return fitting > clashing and not row[0].endswith(":")


def _is_total(grid: Grid, row: Row, types: list[CellType], above: slice) -> bool:
    """A label is not enough, for Total is also a company: the numbers must add up."""
    found = list(map(cell_type, row[: grid.width]))
    at, *others = [at for at, own in enumerate(found) if own is CellType.TEXT] or [0]
    if others or grid.width == 1 or (row[at] and not _TOTAL.fullmatch(row[at])):
        return False
    if row[at] and types[at] in VALUE_TYPES:
        return True
    numbers = [later for later, own in enumerate(found) if own is CellType.NUMBER and later > at]
    votes = [_total_vote(grid.columns[own][above.start : above.stop + 1]) for own in numbers]
    if re.fullmatch(r"(?i)(grand )?(?!all)\w+:?", row[at]):
        return sum(votes) > 0
    # "All" is often a plan. "Total Wine" or no label says less, and small counts add up by luck.
    is_no_luck = len(numbers) > 1 or any(len(row[own]) > 2 for own in numbers)
    has_reason = row[at].lower() == "all" or (is_no_luck and above.stop - above.start > 2)
    return set(votes) == {1} and has_reason


def _total_vote(cells: pa.ChunkedArray) -> int:
    """1 if the last number is the sum of the others, 0 if it may be their mean, and else -1."""
    readings = read_numbers(cells.filter(pc.match_substring_regex(cells, r"\d"))).values()
    vote = -1 if readings else 0
    for values in readings:
        others, last = values[:-1], values[-1].as_py()
        if last and math.isclose(pc.sum(others).as_py() or 0, last, rel_tol=TOTAL_TOLERANCE):
            return 1
        if len(others) and pc.min(others).as_py() <= last <= pc.max(others).as_py():
            vote = 0
    return vote
