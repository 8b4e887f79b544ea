"""Columns set apart by spaces. Each way of reading them rewrites the lines with a delimiter."""

import re
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SEPARATOR = "\x1f"
Splitter = Callable[[pa.Array], pa.Array]

# A title may run across the gaps between columns; this share of the lines may do so.
MAX_CROSSING_SHARE = 0.05
MAX_FIXED_WIDTH = 10_000
_SEPARATOR = pa.scalar(SEPARATOR, pa.large_string())


def splitters(lines: list[str]) -> list[Splitter]:
    """The readings worth trying on a file that starts with these lines."""
    gaps = _gaps([_with_plain_spaces(line) for line in lines])
    return [_at_spaces, _at_wide_spaces, *([partial(_at_gaps, gaps)] if gaps else [])]


def rewrite(text: str, splitter: Splitter) -> str:
    whole = pa.array([_with_plain_spaces(text)], pa.large_string())
    lines = pc.split_pattern(whole, "\n").flatten()
    rewritten = pa.LargeListArray.from_arrays([0, len(lines)], splitter(lines))
    return pc.binary_join(rewritten, pa.scalar("\n", pa.large_string()))[0].as_py()


def _with_plain_spaces(text: str) -> str:
    """Web pages align with no-break spaces. Within a number, one parts the thousands."""
    return re.sub(r"(?<!\d)\xa0|\xa0(?!\d{3})", " ", text) if "\xa0" in text else text


def _at_spaces(lines: pa.Array) -> pa.Array:
    lines = pc.ascii_trim_whitespace(lines)
    split = pc.binary_join(pc.ascii_split_whitespace(lines), _SEPARATOR)
    return _with_quoted_whole(split, lines, cell=r"\S+", gap=r"\s+")


def _at_wide_spaces(lines: pa.Array) -> pa.Array:
    lines, gap = pc.ascii_trim_whitespace(lines), r"\s{2,}|\t"
    split = pc.replace_substring_regex(lines, gap, SEPARATOR)
    return _with_quoted_whole(split, lines, cell=r"\S+(?: \S+)*", gap=gap)


def _with_quoted_whole(split: pa.Array, lines: pa.Array, cell: str, gap: str) -> pa.Array:
    """Split the lines that have quotes again, by a slower pattern that leaves a quoted gap in."""
    has_quotes = pc.match_substring(lines, '"')
    quoted = pc.replace_substring_regex(
        lines.filter(has_quotes), rf'("(?:[^"]|"")*"|{cell})(?:{gap}|$)', rf"\1{SEPARATOR}"
    )
    return pc.replace_with_mask(split, has_quotes, pc.utf8_slice_codeunits(quoted, 0, -1))


def _at_gaps(gaps: list[int], lines: pa.Array) -> pa.Array:
    """Cut at fixed positions. A line with a character in a gap stays whole."""
    starts = [0, *gaps]
    cells = [
        pc.utf8_slice_codeunits(lines, start, stop)
        for start, stop in zip(starts, [*gaps, 2**31], strict=True)
    ]
    crossing = reduce(pc.or_, (pc.match_substring_regex(cell, "^[^ ]") for cell in cells[1:]))
    trimmed = map(pc.ascii_trim_whitespace, cells)
    return pc.if_else(crossing, lines, pc.binary_join_element_wise(*trimmed, _SEPARATOR))


def _gaps(lines: list[str]) -> list[int]:
    """The positions at which the lines that are padded with spaces all have one."""
    short = (line for line in lines if len(line) <= MAX_FIXED_WIDTH)
    padded = [line for line in short if "  " in line.rstrip() and not line.startswith("#")]
    if len(padded) < 2:
        return []
    characters = np.array(padded).view(np.uint32).reshape(len(padded), -1)
    is_used = characters > ord(" ")
    is_gap = is_used.mean(axis=0) <= MAX_CROSSING_SHARE
    # The last position of each gap that nothing crosses, or else the least crossed.
    starts = np.flatnonzero(~is_gap[:-1] & is_gap[1:]) + 1
    stops = np.flatnonzero(is_gap[:-1] & ~is_gap[1:]) + 1
    crossings = is_used.sum(axis=0)
    gaps = []
    for start, stop in zip(starts, stops[stops > starts.min(initial=len(is_gap))], strict=False):
        gap = int(stop - 1 - crossings[start:stop][::-1].argmin())
        # With nothing above it in the first line, a word belongs to the column before.
        following = starts[starts > gap]
        if is_used[0, gap : following[0] if len(following) else None].any():
            gaps.append(gap)
    return gaps
