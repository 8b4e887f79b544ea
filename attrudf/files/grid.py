"""A file's rows as text cells, and a quick guess at what a cell holds."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from attrudf import spellings

Row = list[str]

MISSING_ANYWHERE = ("?", "NULL", "\\N", "#N/A")
# Among words these may be meant: NA is Namibia, and None an answer.
MISSING_AMONG_VALUES = (
    *MISSING_ANYWHERE,
    "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "NaT", "<NA>",
    "null", "Null", "None", "-", "--", "–", "—", ".", "..", "...",
    "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!",
)  # fmt: skip
# The start of a Markdown fence, and of the line that tells Excel the delimiter.
NEVER_DATA = ("```", "sep=")

_MONTH = "|".join(month[:3] + f"(?:{month[3:]})?" for month in spellings.MONTHS) + "|sept"
_DAYS = [
    spellings.date_pattern(own).replace(spellings.MONTH_NAME, f"(?:{_MONTH})[.]?")
    for own in spellings.DATE_FORMATS + spellings.DOUBTFUL_DATE_FORMATS
]
# Looser than what is loaded as a date or a number, since 2024-01, 37:15 and 12% are data too.
_TEMPORAL = re.compile(
    rf"(?:{'|'.join(_DAYS)}){spellings.TIME_AFTER_DATE}"
    rf"|\d{{4}}-\d\d|(?:{_MONTH})[- ]\d+|\d+:\d\d[\d:.]* ?(?:[ap]m|z|utc|[-+][\d:]+)?",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    rf"[-+−({spellings.CURRENCY_SIGNS}]{{0,2}}[.,]?\d(?:[\d.,'’]|\s\d{{3}})*(?:e[-+]?\d+)?"
    rf"\s?[-)%{spellings.CURRENCY_SIGNS}]?|[-+]?inf(?:inity)?",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=_+|: ]*")


class CellType(Enum):
    MISSING = "missing"
    NUMBER = "number"
    TEMPORAL = "date or time"
    BOOLEAN = "boolean"
    TEXT = "text"


VALUE_TYPES = (CellType.NUMBER, CellType.TEMPORAL, CellType.BOOLEAN)


def cell_type(cell: str) -> CellType:
    if not cell or cell in MISSING_AMONG_VALUES:
        return CellType.MISSING
    if _TEMPORAL.fullmatch(cell):
        return CellType.TEMPORAL
    if _NUMBER.fullmatch(cell):
        return CellType.NUMBER
    return CellType.BOOLEAN if cell.lower() in ("true", "false") else CellType.TEXT


def column_types(rows: Sequence[Row], width: int) -> list[CellType]:
    """The commonest type in each column. A tie goes to values, since headers are words."""
    types = []
    for at in range(width):
        counts = Counter(cell_type(row[at]) for row in rows if at < len(row))
        counts[CellType.MISSING] = 0
        types.append(max(counts, key=lambda own: (counts[own], own in VALUE_TYPES)))
    return types


def agreement(row: Row, types: Sequence[CellType]) -> tuple[int, int]:
    """How many cells fit the columns of numbers, dates and booleans, and how many clash."""
    pairs = [(cell_type(c), own) for c, own in zip(row, types, strict=False) if own in VALUE_TYPES]
    fitting = sum(found is expected for found, expected in pairs)
    return fitting, sum(found is not CellType.MISSING for found, _ in pairs) - fitting


def filled(row: Row) -> Row:
    return [cell for cell in row if cell]


def is_rule(row: Sequence[str]) -> bool:
    """Whether this is a line drawn under a header or above a total."""
    text = "".join(row)
    return bool(_RULE.fullmatch(text)) and any(stroke * 3 in text for stroke in "-=_")


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#")


@dataclass
class Grid:
    """Rows are numbered from 0, empty ones included. Cells are trimmed, and null if empty."""

    columns: list[pa.ChunkedArray]
    # Rows with more or fewer cells than there are columns. `columns` holds what fits of them.
    ragged: dict[int, Row] = field(default_factory=dict)
    with_floats: set[int] = field(default_factory=set)  # the columns where a workbook had some
    merged: dict[int, Any] = field(default_factory=dict)  # by column, the row that each row shows

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def height(self) -> int:
        return len(self.columns[0])

    def rows(self, positions: Iterable[int]) -> dict[int, Row]:
        if not (wanted := [int(position) for position in positions]):
            return {}
        # Taking from a slice spares Arrow from joining all the chunks first.
        low, high = min(wanted), max(wanted)
        offsets = pa.array(np.array(wanted) - low)
        cells = [c[low : high + 1].take(offsets).fill_null("").to_pylist() for c in self.columns]
        rows = zip(wanted, zip(*cells, strict=True), strict=True)
        return {position: self.ragged.get(position) or list(row) for position, row in rows}

    def has_content(self) -> NDArray[np.bool_]:
        found = reduce(pc.or_, map(pc.is_valid, self.columns)).to_numpy().copy()
        found[[position for position, row in self.ragged.items() if filled(row)]] = True
        return found


def after_gaps(positions: NDArray[np.intp] | list[int]) -> NDArray[np.intp]:
    """Those of the rows that follow an empty one, or two if the file is double spaced."""
    steps = np.diff(positions)
    return np.asarray(positions)[1:][steps > (steps.min(initial=2) if len(steps) > 1 else 1)]


def in_parallel(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Arrow's kernels release the interpreter lock, so columns can be worked on side by side."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, items))


def without(values: pa.ChunkedArray, unwanted: pa.ChunkedArray) -> pa.ChunkedArray:
    """`values` with nulls where `unwanted` is true."""
    return pc.if_else(unwanted, None, values) if pc.any(unwanted).as_py() else values


def tidy(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    trimmed = pc.utf8_trim_whitespace(cells)
    return without(trimmed, pc.equal(pc.binary_length(trimmed), 0))


@dataclass
class Body:
    """The rows of data, as columns of text."""

    columns: dict[str, pa.ChunkedArray]
    positions: NDArray[np.intp]  # of the rows in the grid
    with_floats: Collection[str]  # columns with numbers that were not text, so a point is decimal
