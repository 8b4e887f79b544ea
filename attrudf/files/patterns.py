"""Tests of a whole column against a pattern."""

import re

import pyarrow as pa
import pyarrow.compute as pc

SAMPLE_VALUES = 50

# The ways in which a column can be read, by the value of the option that would choose each.
# A column that no option affects has one reading, under PLAIN; one that is text has none.
Readings = dict[str, pa.ChunkedArray]
PLAIN = ""


def sample_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The first values, which rule out most readings at no cost."""
    start = cells[:SAMPLE_VALUES].drop_null()
    return start if len(start) else cells.drop_null()[:SAMPLE_VALUES]


def matches(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def starts_like(cells: pa.ChunkedArray, pattern: str) -> bool:
    """Python keeps its compiled patterns and Arrow does not, which tells in wide files."""
    sample = sample_of(cells).to_pylist()
    return bool(sample) and all(map(re.compile(pattern, re.ASCII).fullmatch, sample))


def all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return starts_like(cells, pattern) and bool(pc.all(matches(cells, pattern)).as_py())


def any_true(flags: pa.ChunkedArray) -> bool:
    return bool(pc.any(flags).as_py())


def cast_or_none(cells: pa.ChunkedArray, data_type: pa.DataType) -> pa.ChunkedArray | None:
    try:
        sample_of(cells).cast(data_type)
        return cells.cast(data_type)
    except pa.ArrowInvalid:
        return None
