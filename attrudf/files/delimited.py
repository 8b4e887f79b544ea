"""Text split into a grid by Arrow's CSV reader."""

import csv
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from attrudf.errors import BadFile, LimitExceeded
from attrudf.files import aligned
from attrudf.files.cells import Row
from attrudf.files.dialect import MAX_ROW_BYTES, OFTEN_UNQUOTED, Dialect, split_rows
from attrudf.files.grid import Grid, tidy
from attrudf.files.options import Options
from attrudf.files.report import excerpt

# Each run of uneven rows makes a chunk, and Arrow is slow on very many.
MAX_CHUNKS = 1000


def split_text(data: bytes, dialect: Dialect, options: Options) -> Grid:
    if dialect.splitter:
        data = aligned.rewrite(data.decode(), dialect.splitter).encode()
    quote = options.quote if options.quote.encode() in data else ""
    if quote:
        data, quote = _with_standard_quotes(data, dialect, quote)
    uneven: dict[int, Row] = {}
    try:
        table = _read(data, dialect, quote, None)
    except pa.ArrowInvalid:
        table, uneven = _read_uneven(data, dialect, quote)
    return Grid(tidy(table.columns), uneven)


def _with_standard_quotes(data: bytes, dialect: Dialect, quote: str) -> tuple[bytes, str]:
    """The data as RFC 4180 quotes it, and the quote, which is '' if quotes mean nothing in it.

    Arrow takes any quoting, and lets a quote that never closes swallow the rows below.
    """
    separator = rf"\x{ord(dialect.separator):02x}"
    quoted = f"{quote}[^{quote}]*(?:{quote}{quote}[^{quote}]*)*{quote}"
    bare = rf" *(?:[^ {quote}{separator}\n][^{separator}\n]*)?"
    cell = f"(?:{quoted} *|{bare})"
    # A title may go on after its closing quote: "Prices" of 2024
    title = rf"|{quoted}[^{separator}\n]*" if dialect.width > 1 else ""
    row = rf"(?:{cell}(?:{separator}{cell})*{title})"

    def is_standard(candidate: bytes) -> bool:
        return pc.match_substring_regex(_as_array(candidate), rf"\A(?:{row}\n)*{row}\z")[0].as_py()

    if is_standard(data):
        return data, quote
    # Some programs put spaces before a quote, and some escape quotes with a backslash.
    for candidate in (data, re.sub(rf"\\(\\|{quote})".encode(), _without_backslash, data)):
        unpadded = re.sub(rf"(?<![^{separator}\n]) *({quoted})".encode(), rb"\1", candidate)
        if is_standard(unpadded):
            return unpadded, quote
    if dialect.delimiter in OFTEN_UNQUOTED:
        return data, ""
    sound = pc.extract_regex(_as_array(data), rf"\A(?P<rows>(?:{row}\n)*)")[0]["rows"].as_py()
    line_number = sound.count(b"\n") + 1
    line = data[len(sound) :].partition(b"\n")[0].decode()
    raise BadFile(
        f"line {line_number} has a quote that does not close at the end of its value: "
        + excerpt(line),
        "Mend the line, or pass quote='' if quotes are part of the values.",
    )


def _as_array(data: bytes) -> pa.Array:
    """One value, not copied, for Arrow's patterns: they run in linear time."""
    offsets = pa.py_buffer(np.array([0, len(data)], dtype=np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])


def _without_backslash(escape: re.Match[bytes]) -> bytes:
    return escape[1] if escape[1] == b"\\" else escape[1] * 2


def _read(
    data: bytes, dialect: Dialect, quote: str, uneven: list[arrow_csv.InvalidRow] | None
) -> pa.Table:
    """With a list for them, uneven rows are put aside. Only one thread can number them."""

    def put_aside(row: arrow_csv.InvalidRow) -> str:
        assert uneven is not None
        uneven.append(row)
        return "skip"

    names = [str(position) for position in range(dialect.width)]
    return arrow_csv.read_csv(
        pa.py_buffer(data),
        arrow_csv.ReadOptions(
            column_names=names, use_threads=uneven is None, block_size=MAX_ROW_BYTES
        ),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=quote or False,
            newlines_in_values=bool(quote),
            ignore_empty_lines=False,
            invalid_row_handler=None if uneven is None else put_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )


def _read_uneven(data: bytes, dialect: Dialect, quote: str) -> tuple[pa.Table, dict[int, Row]]:
    aside: list[arrow_csv.InvalidRow] = []
    try:
        even = _read(data, dialect, quote, aside)
        rows = split_rows([row.text for row in aside], dialect.separator, quote)
    except (pa.ArrowInvalid, csv.Error) as error:
        raise LimitExceeded(
            f"a row is longer than {MAX_ROW_BYTES // 2**20} MiB",
            "Check the delimiter and the quotes.",
        ) from error
    positions = np.array([row.number - 1 for row in aside])
    fitted = pa.table(
        {
            name: pa.array([row[at] if at < len(row) else "" for row in rows], pa.string())
            for at, name in enumerate(even.column_names)
        }
    )
    uneven = dict(zip(positions.tolist(), rows, strict=True))
    return _interleave(even, fitted, positions), uneven


def _interleave(even: pa.Table, fitted: pa.Table, positions: np.ndarray) -> pa.Table:
    """Put rows back at their positions, a run at a time, without copying the rest."""
    run_starts = np.flatnonzero(np.diff(positions, prepend=-2) > 1).tolist()
    pieces = []
    taken = 0
    for start, stop in zip(run_starts, [*run_starts[1:], len(positions)], strict=True):
        evens_above = int(positions[start]) - start
        pieces += [even[taken:evens_above], fitted[start:stop]]
        taken = evens_above
    whole = pa.concat_tables([*pieces, even[taken:]])
    return whole.combine_chunks() if len(pieces) > MAX_CHUNKS else whole
