"""Which delimiter a text uses, and how many columns its table has."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from attrudf.errors import BadFile
from attrudf.files import aligned
from attrudf.files.cells import NEVER_DATA, VALUE_KINDS, Row, filled, is_rule, kind_of
from attrudf.files.options import NO_DELIMITER, WHITESPACE, Options

# In order of preference: the rarer a character is in values, the more it means.
DELIMITERS = ("\t", ";", "|", ",")
# Programs that write these mostly quote nothing, so a quote may be part of a value.
OFTEN_UNQUOTED = ("\t", "|", NO_DELIMITER)
MAX_ROW_BYTES = 2**24
SAMPLE_BYTES = 2**17
SAMPLE_LINES = 1000
JUDGED_ROWS = 20
# Below this share of the text, rows with several cells are accidents in a single column.
MIN_SPLIT_SHARE = 0.4
FLAWLESS = 3  # the score of a delimiter that leaves every row even and every cell whole
TIE_BREAK = 0.001  # in favour of one that uncovers numbers or dates
_EXCEL_DIRECTIVE = re.compile(rb'"?sep=([ -~\t])"?\n')
# Signs that a cell is really several: a delimiter with no space after it, or a wide gap.
_UNSPLIT = re.compile(r"[\t;|,](?! )|\S  +\S")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+(,\d+)?")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    width: int
    splitter: aligned.Splitter | None = None

    @property
    def separator(self) -> str:
        """The character between cells once the splitter has been applied."""
        return aligned.SEPARATOR if self.delimiter in (WHITESPACE, NO_DELIMITER) else self.delimiter


@dataclass(frozen=True)
class _Trial:
    """The sample of the text, split in one way."""

    dialect: Dialect
    rows: list[Row]
    even_share: float  # of the cells, those in rows of the table's width
    split_share: float  # of the text, how much is in rows of several cells

    @property
    def even_rows(self) -> list[Row]:
        return [row for row in self.rows if len(row) == self.dialect.width][-JUDGED_ROWS:]

    @property
    def value_share(self) -> float:
        """Of the cells, the numbers, dates and booleans."""
        return fmean(kind_of(cell) in VALUE_KINDS for row in self.even_rows for cell in row)

    @property
    def score(self) -> float:
        """High if rows are equally long and no cell looks like several."""
        cells = [cell for row in self.even_rows for cell in filled(row)]
        whole = list(map(_is_whole, cells))
        finds_values = self.value_share > 0 and self.dialect.delimiter != WHITESPACE
        return self.even_share * (FLAWLESS - 1 + fmean(whole or [0]) + TIE_BREAK * finds_values)


def _is_whole(cell: str) -> bool:
    """Punctuation alone is one value: it has nothing to set apart."""
    is_punctuation = not any(map(str.isalnum, cell))
    return is_punctuation or kind_of(cell) in VALUE_KINDS or not _UNSPLIT.search(cell)


def find_dialect(text: bytes, options: Options, named_as_delimited: bool) -> Dialect:
    directive = _EXCEL_DIRECTIVE.match(text)
    given = directive[1].decode() if directive and options.delimiter is None else options.delimiter
    lines = _sample_lines(text, options)
    if given == NO_DELIMITER or not lines:
        return Dialect(NO_DELIMITER, 1)
    trials: list[_Trial] = []
    for delimiter in [given] if given else [*DELIMITERS, WHITESPACE]:
        if delimiter != WHITESPACE:
            dialects = [Dialect(delimiter, 1)]
        elif not any(trial.score >= FLAWLESS for trial in trials):
            dialects = [Dialect(delimiter, 1, splitter) for splitter in aligned.splitters(lines)]
        else:
            break
        tried = (_try(lines, dialect, options) for dialect in dialects)
        trials += [t for t in tried if given or _is_credible(t, lines, named_as_delimited)]
    if not trials:
        return Dialect(NO_DELIMITER, 1)
    best = max(trials, key=lambda trial: trial.score).dialect
    if not given and best.delimiter == "," and options.title_rows is None:
        return _unless_decimal_commas(best, lines, options)
    return best


def _sample_lines(text: bytes, options: Options) -> list[str]:
    start = 0
    for _ in range(min(options.title_rows or 0, len(text))):
        start = text.find(b"\n", start) + 1 or len(text)
    # Whole lines only, and several of them however long they are.
    stop = start + SAMPLE_BYTES
    for _ in range(JUDGED_ROWS):
        stop = text.find(b"\n", stop) + 1 or len(text)
    lines = text[start:stop].decode().removesuffix("\n").split("\n")
    if stop == len(text) and options.footnote_rows:
        del lines[-options.footnote_rows :]
    lines = [line for line in lines if line.strip() and not is_rule(line)]
    uncommented = [line for line in lines if not _is_comment(line)]
    return (uncommented or lines)[:SAMPLE_LINES]


def _is_comment(line: str) -> bool:
    """With an odd quote, it is more likely the last line of a value that has several."""
    return line.startswith(("# ", "##", *NEVER_DATA)) and line.count('"') % 2 == 0


def split_rows(lines: list[str], separator: str, quote: str, strict: bool = False) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    reader = csv.reader(
        lines,
        delimiter=separator,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    return [[cell.strip() for cell in row] for row in reader]


def _try(lines: list[str], dialect: Dialect, options: Options) -> _Trial:
    text = "\n".join(lines)
    if dialect.splitter:
        text = aligned.rewrite(text, dialect.splitter)
    split_lines = [line + "\n" for line in text.split("\n")]
    try:
        strict = dialect.delimiter in OFTEN_UNQUOTED
        rows = split_rows(split_lines, dialect.separator, options.quote, strict)
    except csv.Error:  # a quote that never closes, or a very long value
        rows = [line.split(dialect.separator) for line in text.split("\n")]
    counts = Counter(len(row) for row in rows)
    cells: Counter[int] = Counter()
    for row in rows:
        cells[len(row)] += len(filled(row))
    # The widest of a few lines is not a table: a width counts once it has been seen twice.
    width = max(counts, key=lambda n: (n > 1, counts[n] > 1, cells[n], n))
    # By cells, so that a small table outweighs the many short lines of its title.
    even_share = cells[width] / max(cells.total(), 1)
    # A row that splits counts twice, as the two cells that it has at least.
    split_share = 1 - cells[1] / max(cells[1] + 2 * (len(rows) - counts[1]), 1)
    if options.pad_rows:
        width = max(counts)
    return _Trial(
        Dialect(dialect.delimiter, width, dialect.splitter), rows, even_share, split_share
    )


def _is_credible(trial: _Trial, lines: list[str], named_as_delimited: bool) -> bool:
    """Whether the cells are columns, and not the words or clauses of a single one."""
    if trial.dialect.width == 1:
        return False
    if trial.dialect.delimiter == WHITESPACE:
        return _are_aligned(trial, lines, named_as_delimited)
    if trial.split_share < MIN_SPLIT_SHARE:
        # A short table under a long title, unless the rows that split are scattered.
        shape = "".join("x" if len(row) == trial.dialect.width else " " for row in trial.rows)
        return trial.value_share > 0 and len(shape.split()) == 1 and "xxx" in shape
    is_prose = trial.dialect.delimiter == "," and not any(map(_UNSPLIT.search, lines))
    return not (is_prose and len(trial.rows[0]) == 1 and trial.value_share == 0)


def _are_aligned(trial: _Trial, lines: list[str], named_as_delimited: bool) -> bool:
    judged = lines[-JUDGED_ROWS:]
    are_values = fmean(kind_of(line.strip()) in VALUE_KINDS for line in judged) >= 1 / 2
    if trial.split_share < MIN_SPLIT_SHARE or (are_values and len(trial.rows[0]) == 1):
        return False
    if fmean("  " in line.strip() for line in lines) > 1 / 2:
        return trial.even_share > 1 / 2
    if trial.value_share > 1 / 2:
        return not (are_values and named_as_delimited)
    is_even = trial.even_share == 1 or (len(trial.rows[0]) > 1 and trial.even_share > 0.9)
    return is_even and (trial.value_share > 0 or not named_as_delimited)


def _unless_decimal_commas(dialect: Dialect, lines: list[str], options: Options) -> Dialect:
    """Under a single name, 1,5 is either one number or two."""
    first, *rest = lines
    if "," in first or not all(_DECIMAL_COMMA.fullmatch(line.strip()) for line in rest):
        return dialect
    if options.decimal == ",":
        return Dialect(NO_DELIMITER, 1)
    example = next(line for line in lines if "," in line)
    raise BadFile(
        f"{example!r} could be one number with a decimal comma, or two columns",
        "Pass decimal=',' for one column, or delimiter=',' for two.",
    )
