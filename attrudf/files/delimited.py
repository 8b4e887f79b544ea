"""Text split into a grid: which delimiter it uses, and reading it with Arrow's CSV reader."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from attrudf.errors import BadFile, LimitExceeded
from attrudf.files import aligned
from attrudf.files.grid import (
    NEVER_DATA,
    VALUE_TYPES,
    Grid,
    Row,
    cell_type,
    filled,
    in_parallel,
    is_rule,
    tidy,
)
from attrudf.files.options import NO_DELIMITER, WHITESPACE, Options, excerpt

# In order of preference: the rarer a character is in values, the more it means.
DELIMITERS = ("\t", ";", "|", ",")
# Programs that write these mostly quote nothing, so a quote may be part of a value.
OFTEN_UNQUOTED = ("\t", "|", NO_DELIMITER)
MAX_ROW_BYTES = 2**24
SAMPLE_BYTES = 2**17
SAMPLE_LINES = 1000
SCORED_ROWS = 20
# If less of the text than this is in rows of several cells, the file has a single column.
MIN_SPLIT_SHARE = 0.4
BEST_SCORE = 3  # the score of a delimiter that gives rows of one width, and one value a cell
TIE_BREAK = 0.001  # in favour of one that uncovers numbers or dates
_COMMENTS = ("# ", "##", *NEVER_DATA)
_EXCEL_DIRECTIVE = re.compile(rb'"?sep=([ -~\t])"?\n')
# Signs that a cell is really several: a delimiter with no space after it, or a wide gap.
_UNSPLIT = re.compile(r"[\t;|,](?! )|\S  +\S")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+(,\d+)?")

# Each run of ragged rows makes a chunk, and Arrow is slow on very many.
MAX_CHUNKS = 1000


@dataclass(frozen=True)
class TextFormat:
    delimiter: str
    width: int
    splitter: aligned.Splitter | None = None

    @property
    def separator(self) -> str:
        """The character between cells once the splitter has been applied."""
        return aligned.SEPARATOR if self.delimiter in (WHITESPACE, NO_DELIMITER) else self.delimiter


@dataclass(frozen=True)
class _Candidate:
    """The sample of the text, split in one way."""

    fmt: TextFormat
    rows: list[Row]
    regular_share: float  # of the cells, those in rows of the table's width
    split_share: float  # of the text, how much is in rows of several cells

    @property
    def regular_rows(self) -> list[Row]:
        return [row for row in self.rows if len(row) == self.fmt.width][-SCORED_ROWS:]

    @property
    def value_share(self) -> float:
        """Of the cells, the numbers, dates and booleans."""
        return fmean(cell_type(cell) in VALUE_TYPES for row in self.regular_rows for cell in row)

    @property
    def score(self) -> float:
        """High if rows are equally long and no cell looks like several."""
        cells = [cell for row in self.regular_rows for cell in filled(row)]
        if len(cells) <= len(self.regular_rows):  # the delimiter only ends lines
            cells = [cell.replace(", ", ",") for cell in cells]
        whole = fmean(list(map(_is_one_value, cells)) or [0])
        finds_values = self.value_share > 0 and self.fmt.delimiter != WHITESPACE
        return self.regular_share * (BEST_SCORE - 1 + whole + TIE_BREAK * finds_values)


def _is_one_value(cell: str) -> bool:
    """Punctuation alone is one value: it has nothing to set apart."""
    is_punctuation = not any(map(str.isalnum, cell))
    return is_punctuation or cell_type(cell) in VALUE_TYPES or not _UNSPLIT.search(cell)


def find_format(text: bytes, options: Options, named_as_delimited: bool) -> TextFormat:
    directive = _EXCEL_DIRECTIVE.match(text)
    given = directive[1].decode() if directive and options.delimiter is None else options.delimiter
    lines = _sample_lines(text, options)
    if given == NO_DELIMITER or not lines:
        return TextFormat(NO_DELIMITER, 1)
    candidates: list[_Candidate] = []
    for delimiter in [given] if given else [*DELIMITERS, WHITESPACE]:
        if delimiter != WHITESPACE:
            formats = [TextFormat(delimiter, 1)]
        elif not any(candidate.score >= BEST_SCORE for candidate in candidates):
            formats = [TextFormat(delimiter, 1, splitter) for splitter in aligned.splitters(lines)]
        else:
            break
        tried = (_split_sample(lines, fmt, options) for fmt in formats)
        candidates += [t for t in tried if given or _is_credible(t, lines, named_as_delimited)]
    if not candidates:
        return TextFormat(NO_DELIMITER, 1)
    best = max(candidates, key=lambda candidate: candidate.score).fmt
    # Under a single name, 1,5 is either one number or two.
    may_be_numbers = all(_DECIMAL_COMMA.fullmatch(line.strip()) for line in lines[1:])
    is_open = not given and options.title_rows is None
    if not (is_open and best.delimiter == "," and "," not in lines[0] and may_be_numbers):
        return best
    if options.decimal == ",":
        return TextFormat(NO_DELIMITER, 1)
    example = next(line for line in lines if "," in line)
    raise BadFile(
        f"{example!r} could be one number with a decimal comma, or two columns",
        "Pass decimal=',' for one column, or delimiter=',' for two.",
    )


def _sample_lines(text: bytes, options: Options) -> list[str]:
    start = 0
    for _ in range(min(options.title_rows or 0, len(text))):
        start = text.find(b"\n", start) + 1 or len(text)
    # Whole lines only, and several of them however long they are.
    stop = start + SAMPLE_BYTES
    for _ in range(SCORED_ROWS):
        stop = text.find(b"\n", stop) + 1 or len(text)
    lines = text[start:stop].decode().removesuffix("\n").split("\n")
    if stop == len(text) and options.footnote_rows:
        del lines[-options.footnote_rows :]
    lines = [line for line in lines if line.strip() and not is_rule(line)]
    # With an odd quote, a comment is more likely the last line of a value that has several.
    uncommented = [own for own in lines if not own.startswith(_COMMENTS) or own.count('"') % 2]
    return (uncommented or lines)[:SAMPLE_LINES]


def split_rows(lines: list[str], separator: str, quote: str, strict: bool = False) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    dialect: Any = {"delimiter": separator, "quotechar": quote or None, "skipinitialspace": True}
    return [[cell.strip() for cell in row] for row in csv.reader(lines, strict=strict, **dialect)]


def _split_sample(lines: list[str], fmt: TextFormat, options: Options) -> _Candidate:
    text = "\n".join(lines)
    if fmt.splitter:
        text = aligned.rewrite(text, fmt.splitter)
    split_lines = [line + "\n" for line in text.split("\n")]
    try:
        strict = fmt.delimiter in OFTEN_UNQUOTED
        rows = split_rows(split_lines, fmt.separator, options.quote, strict)
    except csv.Error:  # a quote that never closes, or a very long value
        rows = [line.split(fmt.separator) for line in text.split("\n")]
    counts = Counter(len(row) for row in rows)
    cells = Counter(len(row) for row in rows for _ in filled(row))
    # Prefer a width that at least two rows have, and of those the one with the most cells.
    width = max(counts, key=lambda n: (n > 1, counts[n] > 1, cells[n], n))
    # By cells, so that a small table outweighs the many short lines of its title.
    regular_share = cells[width] / max(cells.total(), 1)
    # A row that splits has at least two cells, so it counts twice.
    split_share = 1 - cells[1] / max(cells[1] + 2 * (len(rows) - counts[1]), 1)
    if options.pad_rows:
        width = max(counts)
    return _Candidate(replace(fmt, width=width), rows, regular_share, split_share)


def _is_credible(candidate: _Candidate, lines: list[str], named_as_delimited: bool) -> bool:
    """Whether the cells are columns, and not the words or clauses of a single one."""
    if candidate.fmt.width == 1:
        return False
    if candidate.fmt.delimiter == WHITESPACE:
        return _are_aligned(candidate, lines, named_as_delimited)
    if candidate.split_share < MIN_SPLIT_SHARE:
        # It may be a short table under a long title, if the rows that split are together.
        shape = "".join("x" if len(row) == candidate.fmt.width else " " for row in candidate.rows)
        return candidate.value_share > 0 and len(shape.split()) == 1 and "xxx" in shape
    is_prose = candidate.fmt.delimiter == "," and not any(map(_UNSPLIT.search, lines))
    is_prose |= len(candidate.regular_rows) == 1
    return not (is_prose and len(candidate.rows[0]) == 1 and candidate.value_share == 0)


def _are_aligned(candidate: _Candidate, lines: list[str], named_as_delimited: bool) -> bool:
    judged = lines[-SCORED_ROWS:]
    are_values = fmean(cell_type(line.strip()) in VALUE_TYPES for line in judged) >= 1 / 2
    if candidate.split_share < MIN_SPLIT_SHARE or (are_values and len(candidate.rows[0]) == 1):
        return False
    if fmean("  " in line.strip() for line in lines) > 1 / 2:
        return candidate.regular_share > 1 / 2
    if candidate.value_share > 1 / 2:
        return not (are_values and named_as_delimited)
    is_regular = candidate.regular_share == 1 or (
        len(candidate.rows[0]) > 1 and candidate.regular_share > 0.9
    )
    return is_regular and (candidate.value_share > 0 or not named_as_delimited)


def split_text(data: bytes, fmt: TextFormat, options: Options) -> Grid:
    if fmt.splitter:
        data = aligned.rewrite(data.decode(), fmt.splitter).encode()
    quote = options.quote if options.quote.encode() in data else ""
    if quote:
        data, quote = _with_standard_quotes(data, fmt, quote)
    ragged: dict[int, Row] = {}
    try:
        table = _read_csv(data, fmt, quote)
    except pa.ArrowInvalid:
        table, ragged = _read_ragged(data, fmt, quote)
    if options.column_range:  # a row may stop short where the table beside this one has ended
        ragged = {at: row for at, row in ragged.items() if filled(row[fmt.width :])}
    return Grid(in_parallel(tidy, table.columns[options.columns]), ragged)


def _with_standard_quotes(data: bytes, fmt: TextFormat, quote: str) -> tuple[bytes, str]:
    """The data as RFC 4180 quotes it, and the quote, which is '' if quotes mean nothing in it.

    Arrow takes any quoting, and lets a quote that never closes swallow the rows below.
    """
    separator = rf"\x{ord(fmt.separator):02x}"
    quoted = f"{quote}[^{quote}]*(?:{quote}{quote}[^{quote}]*)*{quote}"
    bare = rf" *(?:[^ {quote}{separator}\n][^{separator}\n]*)?"
    cell = f"(?:{quoted} *|{bare})"
    # A title may go on after its closing quote: "Prices" of 2024
    title = rf"|{quoted}[^{separator}\n]*" if fmt.width > 1 else ""
    row = rf"(?:{cell}(?:{separator}{cell})*{title})"

    def is_standard(candidate: bytes) -> bool:
        whole = pa.scalar(candidate, pa.large_binary())  # Arrow's patterns run in linear time
        return pc.match_substring_regex(whole, rf"\A(?:{row}\n)*{row}\z").as_py()

    if is_standard(data):
        return data, quote
    # Some programs put spaces before a quote, and some escape quotes with a backslash.
    for candidate in (data, re.sub(rf"\\(\\)|\\({quote})".encode(), rb"\1\2\2", data)):
        unpadded = re.sub(rf"(?<![^{separator}\n]) *({quoted})".encode(), rb"\1", candidate)
        if is_standard(unpadded):
            return unpadded, quote
    if fmt.delimiter in OFTEN_UNQUOTED:
        return data, ""
    found = pc.extract_regex(pa.scalar(data, pa.large_binary()), rf"\A(?P<rows>(?:{row}\n)*)")
    line_number = (sound := found["rows"].as_py()).count(b"\n") + 1
    line = data[len(sound) :].partition(b"\n")[0].decode()
    raise BadFile(
        f"line {line_number} has a quote that does not close at the end of its value: "
        + excerpt(line),
        "Mend the line, or pass quote='' if quotes are part of the values.",
    )


def _read_csv(data: bytes, fmt: TextFormat, quote: str, handle: Any = None) -> pa.Table:
    """`handle` gets the ragged rows. Only a single thread can number them."""
    names = [str(position) for position in range(fmt.width)]
    return arrow_csv.read_csv(
        pa.py_buffer(data),
        arrow_csv.ReadOptions(column_names=names, use_threads=not handle, block_size=MAX_ROW_BYTES),
        arrow_csv.ParseOptions(
            delimiter=fmt.separator,
            quote_char=quote or False,
            newlines_in_values=bool(quote),
            ignore_empty_lines=False,
            invalid_row_handler=handle,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _read_ragged(data: bytes, fmt: TextFormat, quote: str) -> tuple[pa.Table, dict[int, Row]]:
    aside: list[arrow_csv.InvalidRow] = []

    def put_aside(row: arrow_csv.InvalidRow) -> str:
        aside.append(row)
        return "skip"

    try:
        regular = _read_csv(data, fmt, quote, put_aside)
        rows = split_rows([row.text for row in aside], fmt.separator, quote)
    except (pa.ArrowInvalid, csv.Error) as error:
        hint = "Check the delimiter and the quotes."
        raise LimitExceeded(f"a row is longer than {MAX_ROW_BYTES // 2**20} MiB", hint) from error
    positions = np.array([row.number - 1 for row in aside])
    cells = [[row[at] if at < len(row) else "" for row in rows] for at in range(fmt.width)]
    whole = _interleave(regular, pa.table(cells, schema=regular.schema), positions)
    return whole, dict(zip(positions.tolist(), rows, strict=True))


def _interleave(regular: pa.Table, fitted: pa.Table, positions: np.ndarray) -> pa.Table:
    """Put rows back at their positions, a run at a time, without copying the rest."""
    run_starts = np.flatnonzero(np.diff(positions, prepend=-2) > 1).tolist()
    pieces, taken = [], 0
    for start, stop in zip(run_starts, [*run_starts[1:], len(positions)], strict=True):
        regular_above = int(positions[start]) - start
        pieces += [regular[taken:regular_above], fitted[start:stop]]
        taken = regular_above
    whole = pa.concat_tables([*pieces, regular[taken:]])
    return whole.combine_chunks() if len(pieces) > MAX_CHUNKS else whole
