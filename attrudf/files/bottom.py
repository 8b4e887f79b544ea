"""Where the table ends: the footnotes and totals below it."""

import math
import re

import pyarrow.compute as pc

from attrudf.files.cells import VALUE_KINDS, Kind, Row, agreement, filled, is_rule, kind_of
from attrudf.files.grid import Grid
from attrudf.files.numbers import read_numbers

# Totals are rounded, and so are the values that they add up.
TOTAL_TOLERANCE = 0.005
_NOTE = re.compile(
    r"[#*†©]+ ?[^\W\d].* |```|\(\d+ rows?\b|\(c\) |copyright "
    r"|(?:data )?(?:sources?|notes?|quelle|fuente|fonte)\s?:|(?:generated|exported|printed) \w",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(?:(?:grand )?totals?|sum|summe|gesamt|insgesamt|totale|totaal|all):?", re.IGNORECASE
)


def first_footnote(grid: Grid, rows: dict[int, Row], kinds: list[Kind], start: int) -> int:
    """The position at which the table stops, given the last rows of the file that have content."""
    positions = list(rows)
    stop = grid.height
    for at in range(len(positions) - 1, 0, -1):
        position, row = positions[at], rows[positions[at]]
        follows_gap = position > positions[at - 1] + 1
        if _is_total(grid, row, kinds, slice(start, position)) or _is_note(row, kinds, follows_gap):
            stop = position
        # A row with a word or two is a footnote only if one above it surely is.
        elif len(filled(row)) > min(2, grid.width - 1) or _starts_like_data(row, kinds):
            break
    return stop


def is_total_label(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell))


def _is_note(row: Row, kinds: list[Kind], follows_gap: bool) -> bool:
    cells = filled(row)
    fitting, clashing = agreement(row, kinds)
    if is_rule("".join(row)):
        return True
    if len(kinds) == 1:
        return bool(_NOTE.match(cells[0])) and (follows_gap or bool(clashing))
    if len(row) != len(kinds):
        if follows_gap or _NOTE.match(" ".join(row)):
            return not _starts_like_data(row, kinds)
        # Right below the data, this may be a row that was cut short or split wrongly.
        words = re.split(r"[\s,;|]+", " ".join(cells))
        if fitting or sum(kind_of(word) in VALUE_KINDS for word in words) > len(words) / 3:
            return False
        return kinds[0] in VALUE_KINDS or (len(cells) == 1 and len(words) > 1)
    if not row[0] and not follows_gap:
        return False
    if _NOTE.match(" ".join(cells)) or cells[0].endswith(":"):
        return not fitting and (follows_gap or bool(clashing) or len(cells) < len(kinds))
    if len(cells) > 1 or fitting or kind_of(cells[0]) is not Kind.TEXT:
        return follows_gap and not fitting and clashing > 1 and kinds[0] in VALUE_KINDS
    # Any two of these mark a note; one alone may be a row with its other cells empty.
    return bool(clashing) + follows_gap + (" " in cells[0]) >= 2


def _starts_like_data(row: Row, kinds: list[Kind]) -> bool:
    fitting, clashing = agreement(row, kinds)
    return fitting > clashing and not row[0].endswith(":")


def _is_total(grid: Grid, row: Row, kinds: list[Kind], above: slice) -> bool:
    """A label is not enough, for Total is also a company: the numbers must add up."""
    words = [at for at, cell in enumerate(row[: grid.width]) if kind_of(cell) is Kind.TEXT]
    if len(words) != 1 or not is_total_label(row[words[0]]) or grid.width == 1:
        return False
    if kinds[words[0]] in VALUE_KINDS:
        return True
    sums = [
        _adds_up(grid, at, slice(above.start, above.stop + 1))
        for at, cell in enumerate(row[: grid.width])
        if kind_of(cell) is Kind.NUMBER
    ]
    return any(sums)


def _adds_up(grid: Grid, column: int, rows: slice) -> bool:
    cells = grid.columns[column][rows]
    readings = read_numbers(cells.filter(pc.match_substring_regex(cells, r"\d")))
    sums = [(pc.sum(values[:-1]).as_py(), values[-1].as_py()) for values in readings.values()]
    return any(
        added and math.isclose(added, total, rel_tol=TOTAL_TOLERANCE) for added, total in sums
    )
