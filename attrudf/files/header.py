"""Whether a row names the columns below it, and the names that the table gets."""

import re
from collections.abc import Sequence
from itertools import count, pairwise
from statistics import fmean

from attrudf.files.cells import VALUE_KINDS, Kind, Row, agreement, filled, kind_of
from attrudf.names import fold

YEARS = range(1800, 2101)
# Enough rows to believe that a column never has another form, or another value.
MIN_ROWS_FOR_PATTERN = 2
MIN_ROWS_PER_CATEGORY = 4

_NAMING_WORDS = re.compile(
    r"(?:id|key|code|name|surname|title|type|kind|class|category|group|label|tag|status|state"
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


def is_header(row: Row, below: Sequence[Row], kinds: Sequence[Kind]) -> bool | None:
    """Whether the row is unlike the rows below it, as names are. None if nothing tells."""
    fitting, clashing = agreement(row, kinds)
    if not below:
        return all(kind_of(cell) not in VALUE_KINDS for cell in row)
    columns = [[other[at] for other in below if at < len(other)] for at in range(len(row))]
    pairs = [(cell, filled(column)) for cell, column in zip(row, columns, strict=True)]
    if fitting and _is_numbered(pairs):
        return True
    if clashing and not fitting:
        # One stray word among numbers does not outweigh text that recurs below.
        return sum(cell in column for cell, column in pairs) <= clashing
    if clashing:
        evidence = _text_evidence(pairs)
        if clashing == fitting and not evidence:
            return None
        return clashing >= fitting and evidence >= 0
    if fitting:
        return False
    evidence = _text_evidence(pairs)
    return evidence > 0 if evidence else None


def is_name(cell: str) -> bool:
    """Whether it ends in a word that columns are often called: name, orderId, zip_code."""
    words = _WORD.findall(cell)
    return bool(words) and bool(_NAMING_WORDS.fullmatch(words[-1].lower()))


def is_units(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether this row, which is under a header, gives units such as kg or [m/s]."""
    cells = [(c, k) for c, k in zip(row, kinds, strict=False) if kind_of(c) is not Kind.MISSING]
    if not cells or any(kind_of(cell) in VALUE_KINDS for cell, _ in cells):
        return False
    over_values = [cell for cell, kind in cells if kind in VALUE_KINDS]
    over_text = [cell for cell, kind in cells if kind is Kind.TEXT]
    return any(map(_UNIT.fullmatch, over_values)) and all(map(_UNIT.fullmatch, over_text))


def column_names(header: Row | None, width: int) -> list[str]:
    """Unique names, made up as DuckDB makes them where the header has none."""
    digits = len(str(width - 1))
    given = [" ".join(name.split()) for name in header or [""] * width]
    reserved = set(map(fold, given))
    names: dict[str, str] = {}
    for position, cell in enumerate(given):
        name = stem = cell or f"column{position:0{digits}}"
        suffixes = count(1)
        while fold(name) in names or (name != cell and fold(name) in reserved):
            name = f"{stem}_{next(suffixes)}"
        names[fold(name)] = name
    return list(names.values())


def _is_numbered(pairs: list[tuple[str, Row]]) -> bool:
    """Whether the numbers in a row are years, or count the columns, unlike those below."""
    numbered = [(cell, column) for cell, column in pairs if kind_of(cell) is Kind.NUMBER]
    if not numbered or not all(re.fullmatch("[0-9]{1,4}", cell) for cell, _ in numbered):
        return False
    numbers = [int(cell) for cell, _ in numbered]
    below = [value for _, column in numbered for value in column]
    if not below or any(_belongs_below(cell, column) for cell, column in pairs):
        return False
    if len(numbers) > 2 and numbers == list(range(len(numbers))):
        return not all(value.isdigit() for value in below)
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    is_series = bool(steps) and (min(steps) > 0 or max(steps) < 0) and max(map(abs, steps)) <= 10
    if not is_series and not (len(numbers) == 1 and _text_evidence(pairs) > 0):
        return False
    years = set(map(str, YEARS))
    return set(numbers) <= set(YEARS) and fmean(value in years for value in below) < 1 / 4


def _belongs_below(cell: str, column: Row) -> bool:
    """Whether a cell that is no number is data: a word that recurs, or a date above dates."""
    kind = kind_of(cell)
    if kind is Kind.TEXT:
        return cell in column
    return kind in (Kind.MOMENT, Kind.BOOLEAN) and kind in map(kind_of, column)


def _text_evidence(pairs: list[tuple[str, Row]]) -> int:
    """Votes for a header, less votes against, from the columns of words."""
    # Tables written with their row labels leave the first name empty.
    unnamed = sum(not cell and bool(column) for cell, column in pairs[1:])
    return sum(_vote(c, column) for c, column in pairs if kind_of(c) is Kind.TEXT) - unnamed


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
    classes = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell[:60]
    )
    return re.sub(r"(.)\1+", r"\1", "".join(classes))
