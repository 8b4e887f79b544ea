"""Where the table starts: its title rows, its header and its first row of data."""

from dataclasses import dataclass
from statistics import median

from attrudf.errors import BadFile
from attrudf.files.cells import (
    NEVER_DATA,
    VALUE_KINDS,
    Kind,
    Row,
    agreement,
    column_kinds,
    filled,
    is_comment,
    is_rule,
)
from attrudf.files.header import is_header, is_name, is_units
from attrudf.files.options import Options
from attrudf.files.report import excerpt

JUDGED_ROWS = 200
# A block of details, such as "Station,A711", that an empty row parts from the header.
MAX_DETAIL_ROWS = 30
MAX_HEADER_ROWS = 3


@dataclass
class Top:
    title: list[Row]
    title_stop: int  # the position of the first row after the title
    header: Row | None
    units: Row | None
    first_position: int  # of the data
    kinds: list[Kind]  # of the columns


class TopFinder:
    """Works on the first rows that have content, by their positions in the file.

    `at` and `start` are indexes into `rows`, which lacks the file's empty rows and ruled lines.
    """

    def __init__(self, rows: dict[int, Row], width: int, options: Options) -> None:
        rows = {
            position: row for position, row in rows.items() if not is_rule("".join(row))
        } or rows
        self.positions, self.rows = list(rows), list(rows.values())
        self.width, self.options = width, options
        even = [row for row in self.rows if self._is_even(row)] or self.rows
        # The lower half is data, even under a long title.
        lower = even[len(even) // 2 :][:JUDGED_ROWS]
        self.kinds = column_kinds(lower, width)
        self.usual_fill = median(len(filled(row)) for row in lower)

    def find(self) -> Top:
        if self.options.title_rows is not None:
            start = 0
        else:
            start = self._past_details(self._first_full_row())
        has_header = self.options.header
        if has_header is False:
            return self._without_header(start)
        if self.options.title_rows is None:
            start = self._past_group_names(start)
            if (above := self._header_above(start)) is not None:
                return self._with_header(start - 1, above)
        row = self.rows[start]
        if has_header is None:
            has_header = self._is_header(start)
        if has_header is None:
            raise BadFile(
                f"cannot tell whether row {self.positions[start] + 1} is a header or data: "
                + excerpt(", ".join(row)),
                "Pass header=True or header=False.",
            )
        return self._with_header(start, row) if has_header else self._without_header(start)

    def _is_even(self, row: Row) -> bool:
        if len(row) >= self.width:
            return not filled(row[self.width :])
        return self.options.pad_rows

    def _is_header(self, at: int) -> bool | None:
        row = self.rows[at]
        below = [other for other in self.rows[at + 1 :] if self._is_even(other) and other != row]
        return is_header(row, below[:JUDGED_ROWS], self.kinds)

    def _is_title(self, at: int) -> bool:
        row = self.rows[at]
        if not self._is_even(row) or row[0].startswith(NEVER_DATA):
            return True
        if is_comment(row) and not is_comment(self.rows[-1]):
            return agreement(row, self.kinds)[0] == 0 and (
                row[0] != "#" or len(filled(row)) < self.usual_fill
            )
        if row[0].endswith(":") and not self.rows[-1][0].endswith(":"):
            return len(filled(row)) <= 2 and not all(cell.endswith(":") for cell in filled(row))
        is_sparse = len(filled(row)) <= self.usual_fill / 2
        # Row labels often have no name: ",count".
        return is_sparse and not (self.width == 2 and not row[0])

    def _first_full_row(self) -> int:
        return next((at for at in range(len(self.rows)) if not self._is_title(at)), 0)

    def _follows_gap(self, at: int) -> bool:
        return self.positions[at] > self.positions[at - 1] + 1

    def _past_details(self, start: int) -> int:
        """Skip pairs such as "Station,A711", which in a narrow table look like its rows."""
        for at in range(start + 1, min(start + MAX_DETAIL_ROWS, len(self.rows) - 1)):
            row = self.rows[at]
            if len(filled(self.rows[at - 1])) > 2 or row == self.rows[start]:
                break
            fitting, clashing = agreement(row, self.kinds)
            is_wider = len(filled(row)) > 2 and not is_units(row, self.kinds)
            if fitting or self._is_title(at) or not (self._follows_gap(at) or is_wider):
                continue
            # One word among numbers may be a stray, in a table that began above.
            may_be_stray = at > start + 1 and clashing < 2 and self.kinds[0] not in VALUE_KINDS
            if self._is_header(at) and not (may_be_stray and self._is_header(start)):
                return at
        return start

    def _past_group_names(self, start: int) -> int:
        """Skip rows that name groups of columns, or the table, above the names themselves."""
        last = min(start + MAX_HEADER_ROWS, len(self.rows) - 2)
        while start < last and self._is_above_names(*self.rows[start : start + 2]):
            start += 1
        return start

    def _is_above_names(self, upper: Row, lower: Row) -> bool:
        fitting, clashing = agreement(lower, self.kinds)
        if fitting or not clashing or upper == lower or is_units(lower, self.kinds):
            return False
        if len(set(filled(lower))) > len(set(filled(upper))):
            return True
        if is_name(lower[0]) and " " not in lower[0] and not is_name(upper[0]):
            return True
        # Where no column holds words, a whole row of them cannot be data.
        return Kind.TEXT not in self.kinds and clashing > 1 and agreement(upper, self.kinds)[1] > 0

    def _header_above(self, start: int) -> Row | None:
        """A header that looks like a title: commented out, or short of a name or two."""
        if start == 0 or self._is_header(start):
            return None
        row = self.rows[start - 1]
        if is_comment(row):
            row = [row[0].lstrip("# "), *row[1:]]
            row = row[1:] if len(row) > self.width and not row[0] else row
        if len(filled(row)) <= max(1, self.usual_fill / 2) or agreement(row, self.kinds)[0]:
            return None
        if len(row) == self.width - 1:
            # Either the rows end in a delimiter, or R wrote them with their labels.
            labels = [other[0] for other in self.rows[start:]]
            if self.kinds[-1] is Kind.MISSING:
                return [*row, ""]
            if len(set(labels)) == len(labels) and self._starts_with_labels(labels):
                return ["", *row]
        is_named = len(row) == self.width and not row[0].endswith(":")
        return row if is_named and is_header(row, self.rows[start:], self.kinds) else None

    def _starts_with_labels(self, labels: Row) -> bool:
        return self.kinds[0] is Kind.TEXT or labels[:2] == ["1", "2"]

    def _with_header(self, at: int, header: Row) -> Top:
        if not self._is_even(header):
            raise uneven_row(self.positions[at], header, self.width)
        header = (header + [""] * self.width)[: self.width]
        has_units = at + 2 < len(self.rows) and is_units(self.rows[at + 1], self.kinds)
        units = self.rows[at + 1] if has_units else None
        first = at + 1 + has_units
        position = self.positions[first] if first < len(self.rows) else self.positions[-1] + 1
        return Top(self.rows[:at], self.positions[at], header, units, position, self.kinds)

    def _without_header(self, start: int) -> Top:
        # With no header to mark the start, a row above that could be data is data.
        while start and self._could_be_data(start - 1):
            start -= 1
        position = self.positions[start]
        return Top(self.rows[:start], position, None, None, position, self.kinds)

    def _could_be_data(self, at: int) -> bool:
        row = self.rows[at]
        fitting, clashing = agreement(row, self.kinds)
        if row[0].startswith(NEVER_DATA):
            return False
        is_full = fitting > 0 and len(filled(row)) == self.width
        if (row[0].endswith(":") and not is_full) or (is_comment(row) and not fitting):
            return False
        if not self._is_even(row):
            # Perhaps data, perhaps a header; either way the user has to hear of it.
            return len(row) > max(1, self.width / 2) and not self._follows_gap(at + 1)
        if self.kinds[0] in VALUE_KINDS or fitting:
            return not clashing
        return not clashing and not self._follows_gap(at + 1)


def uneven_row(position: int, row: Row, width: int) -> BadFile:
    if len(row) < width:
        size = f"{len(row)} of {width} cells"
        remedy = "Mend the row, or pass pad_rows=True to fill short rows with NULL."
    else:
        size = f"{len(row)} cells, not {width}"
        remedy = (
            "Quote values that contain the delimiter, or pass pad_rows=True to widen the table."
        )
    return BadFile(
        f"row {position + 1} has {size}: {excerpt(', '.join(row))}",
        f"{remedy} If it is no part of the table, pass title_rows or footnote_rows; "
        "if it is split wrongly, delimiter.",
    )
