"""Sets of columns that are unique together in a sample, the likeliest keys first."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from attrudf.dependencies.values import Values
from attrudf.signature import Array, Texts
from attrudf.signature.spans import hash_spans, mix

_MOST_PARTS = 4
_MOST_COLUMNS = 12  # keys stand at the front of their table
_MOST_WORDS = 7  # a moment has as many
_FIRST_LOOK_ROWS = 500  # most sets repeat within these


def possible_parts(columns: Sequence[Values]) -> list[Values]:
    return [
        values
        for values in columns
        if not values.is_unique
        and not values.signature.nulls
        and values.distinct > 1
        and values.word_count <= _MOST_WORDS
    ][:_MOST_COLUMNS]


def expected_repeats(parts: Sequence[Values]) -> float:
    """The pairs of equal rows that independent columns would have. None then shows a design."""
    rows = parts[0].rows
    return rows * (rows - 1) / 2 / math.prod(part.distinct for part in parts)


def _promise(parts: Sequence[Values]) -> float:
    skipped = sum(part.position for part in parts) - sum(range(len(parts)))
    surprise = math.log(expected_repeats(parts) / parts[0].rows + 1e-9)
    return 0.5 * min(surprise, 0) - 1.5 * math.log1p(skipped) - 0.5 * len(parts)


def unique_sets(parts: Sequence[Values], sample: Sequence[Texts]) -> Iterator[tuple[Values, ...]]:
    """`sample` has the rows of each part. A set's supersets come too, in case it fails."""
    hashes = dict(zip(parts, map(_row_hashes, sample), strict=True))
    sets = [
        some
        for size in range(2, _MOST_PARTS + 1)
        for some in combinations(parts, size)
        if 4 * math.prod(part.distinct for part in some) >= some[0].rows  # estimates may be low
    ]
    for some in sorted(sets, key=_promise, reverse=True):
        columns = [hashes[part] for part in some]
        if _is_unique([column[:_FIRST_LOOK_ROWS] for column in columns]) and _is_unique(columns):
            yield some


def _row_hashes(texts: Texts) -> Array:
    return hash_spans(texts.data, texts.starts, texts.lengths.clip(0))


def _is_unique(columns: list[Array]) -> bool:
    combined = columns[0]
    for column in columns[1:]:
        combined = mix(combined) + column
    combined.sort()
    return not (combined[1:] == combined[:-1]).any()
