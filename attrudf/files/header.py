"""Where the table starts: its title rows, its header and its first row of data."""

import re
from collections.abc import Sequence
from itertools import count, pairwise, zip_longest
from statistics import fmean, median

from attrudf.errors import BadFile
from attrudf.files.grid import (
    NEVER_DATA,
    VALUE_TYPES,
    CellType,
    Row,
    after_gaps,
    agreement,
    cell_type,
    column_types,
    filled,
    is_comment,
    is_rule,
)
from attrudf.files.options import Options, excerpt
from attrudf.names import fold

SAMPLE_ROWS = 200
# The most rows of metadata, such as "Station,A711", between the title and the header.
MAX_METADATA_ROWS = 30

YEARS = set(map(str, range(1800, 2101)))
# Enough rows to believe that a column never has another form, or another value.
MIN_ROWS_FOR_PATTERN = 2
MIN_ROWS_PER_CATEGORY = 4

_GUESSED = "little shows whether the first row holds names or data; the option header settles it"
_ROW_NAMES = "the header is one name short: the first column is taken for row names; see pad_rows"
_NAMING_WORDS = re.compile(
    r"(?:id|key|code|name|surname|title|type|own|class|category|group|label|tag|status|state"
    r"|description|comment|note|text|word|value|item|product|user|username|customer|author|email"
    r"|phone|url|address|city|country|region|language|colou?r|date|time|source|target|question"
    r"|answer|column|col|field|gender|sex|department|role|company|first|last|nom|nombre|nome"
    r"|amount|price|count|number|score|year)s?\d*"
)
_WORD = re.compile(r"[^\W_A-Z]+|[A-Z]+(?![a-z])|[A-Z][^\W_A-Z]*")
_CODE_SHAPE = re.compile(r"[9@/:]")  # in the shape of a code or an address, not of plain words
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/%°^²³µ$€£].*|[kcmnhMG]?(?:m|g|s|l|L|V|A|W|Wh|J|N|Pa|Hz|bar)\d?"
    r"|deg.*|[CFKht]|min|sec|days?|years?|yr|ft|in|lbs?|mph|ppm|ppb|psi|rpm|pcs|USD|EUR|GBP|units?"
)


class TableStart:
    """Found from the first rows that have content, by their positions in the file.

    `at` and `start` are indexes into `rows`, which lacks the file's empty rows and ruled lines.
    """

    def __init__(self, rows: dict[int, Row], width: int, options: Options) -> None:
        rows = {at: row for at, row in rows.items() if not is_rule(row)} or rows
        self.positions, self.rows = list(rows), list(rows.values())
        self.width, self.options = width, options
        self.header: Row | None = None
        self.notes: list[str] = []
        regular = [row for row in self.rows if self._fits_width(row)] or self.rows
        # The lower half is data, however long the title is.
        lower = regular[len(regular) // 2 :][:SAMPLE_ROWS]
        self.types = column_types(lower, width)
        self.usual_fill = median(len(filled(row)) for row in lower)
        start, first = self._find()
        self.title, self.title_stop = self.rows[:start], self.positions[start]
        self.first_position = [*self.positions, self.positions[-1] + 1][first]  # of the data

    def _find(self) -> tuple[int, int]:
        """Where the table starts, and where its data does."""
        start = 0
        if self.options.title_rows is None:
            full = (at for at in range(len(self.rows)) if not self._is_title(at))
            start = self._past_metadata(next(full, 0))
        has_header = True if self.options.header_rows else self.options.header
        if has_header is False:
            return self._without_header(start)
        if self.options.title_rows is None:
            last = 0 if self.options.header_rows else len(self.rows) - 2
            while start < last and self._is_above_names(start):
                start += 1
            if (above := self._header_above(start)) is not None:
                return self._with_header(start - 1, above)
        row = self.rows[start]
        if has_header is None:
            has_header = self._is_header(start)
            fitting, clashing = agreement(row, self.types)
            has_name = any(map(is_name, row))
            sure = clashing > 1 or has_name if has_header else fitting and row[0] and not has_name
            if not sure:
                self.notes.append(_GUESSED)
        if has_header is None:
            doubt = f"cannot tell whether row {self.positions[start] + 1} is a header or data"
            raise BadFile(f"{doubt}: {excerpt(', '.join(row))}", "Pass header=True or False.")
        return self._with_header(start, row) if has_header else self._without_header(start)

    def _fits_width(self, row: Row) -> bool:
        return not filled(row[self.width :]) if len(row) >= self.width else self.options.pad_rows

    def _is_header(self, at: int) -> bool | None:
        row = self.rows[at]
        below = [other for other in self.rows[at + 1 :] if self._fits_width(other) and other != row]
        return is_header(row, below[:SAMPLE_ROWS], self.types)

    def _is_title(self, at: int) -> bool:
        row = self.rows[at]
        if not self._fits_width(row) or row[0].startswith(NEVER_DATA):
            return True
        if is_comment(row) and not is_comment(self.rows[-1]):
            is_name_of_numbers = row[0] == "#" and len(filled(row)) >= self.usual_fill
            return not (is_name_of_numbers or agreement(row, self.types)[0])
        if row[0].endswith(":") and not self.rows[-1][0].endswith(":"):
            return len(filled(row)) <= 2 and not all(cell.endswith(":") for cell in filled(row))
        is_sparse = len(filled(row)) <= self.usual_fill / 2
        # Row labels often have no name: ",count".
        return is_sparse and not (self.width == 2 and not row[0])

    def _follows_gap(self, at: int) -> bool:
        return self.positions[at] in after_gaps(self.positions)

    def _past_metadata(self, start: int) -> int:
        """Skip pairs such as "Station,A711", which in a narrow table look like its rows."""
        for at in range(start + 1, min(start + MAX_METADATA_ROWS, len(self.rows) - 1)):
            row = self.rows[at]
            if len(filled(self.rows[at - 1])) > 2 or row == self.rows[start]:
                break
            fitting, clashing = agreement(row, self.types)
            is_wider = min(len(filled(row)), self.usual_fill) >= 3 and not is_units(row, self.types)
            if fitting or self._is_title(at) or not (self._follows_gap(at) or is_wider):
                continue
            # A single word among numbers may be bad data in a table that began above.
            may_be_stray = at > start + 1 and clashing < 2 and self.types[0] not in VALUE_TYPES
            if self._is_header(at) and not (may_be_stray and self._is_header(start)):
                return at
        return start

    def _is_above_names(self, at: int) -> bool:
        """Whether the row names groups of columns, or the table."""
        upper, lower = self.rows[at : at + 2]
        names, others = self._over_values(upper), self._over_values(lower)
        is_complete = len(set(filled(names))) == len(names)
        fitting, clashing = agreement(lower, self.types)
        if fitting:  # years can be names too
            return not (is_complete or clashing) and bool(self._is_header(at + 1))
        if not clashing:  # among words, two rows that fill each other's gaps with names
            fills = [b for a, b in zip(upper, lower, strict=False) if not a]
            return bool(upper[0]) and not lower[0] and any(map(is_name, fills))
        if upper == lower or (is_complete and is_units(lower, self.types)):
            return False
        if len(set(filled(lower))) > len(set(filled(upper))):
            return True
        if is_name(lower[0]) and " " not in lower[0] and not is_name(upper[0]):
            return True
        if not self._cannot_be_data(lower) or not agreement(upper, self.types)[1]:
            return False
        are_codes = "".join(others).isupper() and not "".join(names).isupper()
        describes = self.width > 2 and " " in "".join(lower) and " " not in "".join(upper)
        is_worse = are_codes or describes or len(set(others)) < len(others)
        return not is_complete or not (is_worse or CellType.TEXT in self.types)

    def _over_values(self, row: Row) -> Row:
        return [cell for cell, own in zip(row, self.types, strict=False) if own in VALUE_TYPES]

    def _cannot_be_data(self, row: Row) -> bool:
        """Words in all the columns of values. Beside a label, two may be "absent" and "ill"."""
        cells = filled(self._over_values(row))
        if not all(cell_type(c) is CellType.TEXT and re.match(r"\W*[^\W\d]", c) for c in cells):
            return False
        has_label = len(filled(row)) > len(cells)
        return len(set(cells)) > 2 if has_label else len(cells) > 1

    def _header_above(self, start: int) -> Row | None:
        """A header that looks like a title: commented out, or short of a name or two."""
        if start == 0 or self._is_header(start):
            return None
        row = self.rows[start - 1]
        if is_comment(row):
            is_word = start == 1 and re.match(r"# \w+ \w", row[0])  # as in "# of rooms"
            row = row if is_word else [row[0].lstrip("# "), *row[1:]]
            row = row[1:] if len(row) > self.width and not row[0] else row
        if len(filled(row)) <= max(1, self.usual_fill / 2) or agreement(row, self.types)[0]:
            return None
        if len(row) == self.width - 1:
            # Either the rows end in a delimiter, or R wrote them with their labels.
            labels = [other[0] for other in self.rows[start:]]
            if self.types[-1] is CellType.MISSING:
                return [*row, ""]
            are_labels = self.types[0] is CellType.TEXT or labels[:2] in (["0", "1"], ["1", "2"])
            if are_labels and len(set(labels)) == len(labels):
                self.notes.append(_ROW_NAMES)
                return ["", *row]
        is_named = len(row) == self.width and not row[0].endswith(":")
        return row if is_named and is_header(row, self.rows[start:], self.types) else None

    def _with_header(self, at: int, header: Row) -> tuple[int, int]:
        first, given = at + 1, self.options.header_rows
        if not self._fits_width(header):
            raise ragged_row_error(self.positions[at], header, self.width)
        # A cell that is merged down the header has its text in the top row only.
        above = self.rows[at - 1] if at and not self._follows_gap(at) else []
        has_groups = len(above) == len(header) and len(filled(above)) > 1 and not is_comment(above)
        self.header = _completed(header, above if has_groups else [], self.width)
        for row in self.rows[first : at + given] if given else self.rows[first:-1]:
            is_more = is_units(row, self.types) or self._cannot_be_data(row)
            # Below the names of groups, pandas names the index in a row of its own.
            if has_groups and not any(map(all, zip(row, self.header, strict=False))):
                self.header = _completed(self.header, row, self.width)
            elif not given and (row == header or not is_more):
                if (found := agreement(row, self.types))[1] and not found[0] and row != header:
                    self.notes.append("the first row of data may be more header; see header_rows")
                break
            line = excerpt(" ".join(filled(row)))
            self.notes.append(f"taken for part of the header (see header_rows): {line}")
            first += 1
        return at, first

    def _without_header(self, start: int) -> tuple[int, int]:
        # With no header to mark the start, a row above that could be data is data.
        while start and self._could_be_data(start - 1):
            start -= 1
        return start, start

    def _could_be_data(self, at: int) -> bool:
        row = self.rows[at]
        fitting, clashing = agreement(row, self.types)
        if row[0].startswith(NEVER_DATA):
            return False
        is_full = fitting > 0 and len(filled(row)) == self.width
        if (row[0].endswith(":") and not is_full) or (is_comment(row) and not fitting):
            return False
        if not self._fits_width(row):
            # It may be data or a header. Counting it as data raises an error that names it.
            return len(row) > max(1, self.width / 2) and not self._follows_gap(at + 1)
        has_values = self.types[0] in VALUE_TYPES or fitting > 0
        return not clashing and (has_values or not self._follows_gap(at + 1))


def _completed(names: Row, other: Row, width: int) -> Row:
    return [a or b for a, b, _ in zip_longest(names, other, range(width), fillvalue="")][:width]


def ragged_row_error(position: int, row: Row, width: int) -> BadFile:
    size = f"{len(row)} of {width} cells" if len(row) < width else f"{len(row)} cells, not {width}"
    return BadFile(
        f"row {position + 1} has {size}: {excerpt(', '.join(row))}",
        "Mend it, or pass pad_rows=True to fill the shorter rows with NULL. If it is no part of the"
        " table, pass title_rows or footnote_rows; if it is split wrongly, delimiter or quote.",
    )


def is_header(row: Row, below: Sequence[Row], types: Sequence[CellType]) -> bool | None:
    """Whether the row is unlike the rows below it, as names are. None if nothing tells."""
    fitting, clashing = agreement(row, types)
    if not below:
        return all(cell_type(cell) not in VALUE_TYPES for cell in row)
    columns = [[other[at] for other in below if at < len(other)] for at in range(len(row))]
    pairs = [(cell, filled(column)) for cell, column in zip(row, columns, strict=True)]
    if fitting and _is_numbered(pairs):
        return True
    if clashing and not fitting:
        # One stray word among numbers does not outweigh text that recurs below.
        return sum(cell in column for cell, column in pairs) <= clashing
    if fitting > clashing:
        return False
    evidence = _text_evidence(pairs)
    return None if clashing == fitting and not evidence else evidence >= 0


def is_name(cell: str) -> bool:
    """Whether it ends in a word that columns are often called: name, orderId, zip_code."""
    words = _WORD.findall(cell)
    return bool(words) and bool(_NAMING_WORDS.fullmatch(words[-1].lower()))


def is_units(row: Row, types: Sequence[CellType]) -> bool:
    """Whether this row, which is under a header, gives units such as kg or [m/s]."""
    cells = [own for own in zip(row, types, strict=False) if cell_type(own[0]) != CellType.MISSING]
    if not cells or any(cell_type(cell) in VALUE_TYPES for cell, _ in cells):
        return set(filled(row)) == {"-"}  # no column has a unit
    over_values = [cell for cell, own in cells if own in VALUE_TYPES]
    over_text = [cell for cell, own in cells if own is CellType.TEXT]
    return any(map(_UNIT.fullmatch, over_values)) and all(map(_UNIT.fullmatch, over_text))


def column_names(header: Row) -> list[str]:
    """Unique names, made up as DuckDB makes them where the header has none."""
    digits = len(str(len(header) - 1))
    reserved = set(map(fold, header))
    names: dict[str, str] = {}
    for position, cell in enumerate(header):
        name = stem = cell or f"column{position:0{digits}}"
        suffixes = count(1)
        while fold(name) in names or (name != cell and fold(name) in reserved):
            name = f"{stem}_{next(suffixes)}"
        names[fold(name)] = name
    return list(names.values())


def _is_numbered(pairs: list[tuple[str, Row]]) -> bool:
    """Whether the numbers in a row are years, or count the columns, unlike those below."""
    numbered = [(cell, column) for cell, column in pairs if cell_type(cell) is CellType.NUMBER]
    if not numbered or not all(re.fullmatch("[0-9]{1,4}", cell) for cell, _ in numbered):
        return False
    numbers = [int(cell) for cell, _ in numbered]
    below = [value for _, column in numbered for value in column]
    if not below or any(_belongs_below(cell, column) for cell, column in pairs):
        return False
    if len(numbers) > 2 and numbers == list(range(len(numbers))):
        return not all(value.isdigit() for value in below)
    steps = {later - earlier for earlier, later in pairwise(dict.fromkeys(numbers))}
    is_series = bool(steps) and (min(steps) > 0 or max(steps) < 0) and max(map(abs, steps)) <= 10
    stand_out = fmean(value in YEARS for value in below) < 1 / 4
    signs = is_series + stand_out + (_text_evidence(pairs) > 0 and (is_series or not steps))
    return signs > 1 and all(cell in YEARS for cell, _ in numbered)


def _belongs_below(cell: str, column: Row) -> bool:
    """Whether a cell that is no number is data: a word that recurs, or a date above dates."""
    own = cell_type(cell)
    if own is CellType.TEXT:
        return cell in column
    return own in (CellType.TEMPORAL, CellType.BOOLEAN) and own in map(cell_type, column)


def _text_evidence(pairs: list[tuple[str, Row]]) -> int:
    """Votes for a header, less votes against, from the columns of words."""
    # Tables written with their row labels leave the first name empty.
    unnamed = sum(not cell and bool(column) for cell, column in pairs[1:])
    return sum(_vote(c, column) for c, column in pairs if cell_type(c) is CellType.TEXT) - unnamed


def _vote(cell: str, column: Row) -> int:
    """From -2, where the word is surely one of the column's values, to 2 for its name."""
    if cell in column:
        return -2
    shapes = set(map(_shape, column))
    # Plain words look alike whether they are names or values; codes and addresses do not.
    if _shape(cell) in shapes and _CODE_SHAPE.search(_shape(cell)):
        return -1
    if is_name(cell) and (" " not in cell or _shape(cell) not in shapes):
        return 2
    if len(column) < MIN_ROWS_FOR_PATTERN:
        return 0
    if len(set(map(len, column))) == 1 and len(column) >= MIN_ROWS_PER_CATEGORY:
        return -1 if len(cell) == len(column[0]) and cell.isupper() == column[0].isupper() else 1
    is_category = len(column) >= MIN_ROWS_PER_CATEGORY * len(set(column))
    stands_out = all(_shape(cell)[0] != shape[0] for shape in shapes) or (
        all(map(_CODE_SHAPE.search, shapes)) and cell.isalpha()
    )
    return int(stands_out or (is_name(cell) and is_category))


def _shape(cell: str) -> str:
    """'Ab-123' is 'Aa-9'."""
    letters = "".join("A" if c.isupper() else "a" if c.isalpha() else c for c in cell[:60])
    return re.sub(r"(.)\1+", r"\1", re.sub(r"\d", "9", letters))
