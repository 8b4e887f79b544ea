"""How one column's values lie in another's, as far as two signatures can tell."""

import math
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from attrudf.dependencies.values import Values, ValueType
from attrudf.signature import Kind

_MOST_ALIEN_CHARACTERS = 1.0  # kinds of character, in an average value, that only one side has
_HITS_THAT_MUST_SHOW = 8  # where a sample should give this many hits, a few must be there
_LEAST_SHARE_OF_HITS = 0.3
_COMMON = 0.8
_LONGER = 0.3  # as a logarithm
_STEPS_OF_A_RANGE = 10  # rounded more coarsely, a child's numbers have no place in the range
_LUCK_OF_SHORT_TEXTS = {1: 0.8, 2: 0.3}  # by length
_LUCK_OF_DIGITS = 0.8  # among codes of which only some are numbers


class Overlap(NamedTuple):
    value_share: float  # of the child's distinct values, sentinels aside, that the parent has
    row_share: float
    sentinels: int  # the child's values for "none", which the parent lacks
    doubt: float  # from 0 to 1: how little of this was really seen
    luck: float  # the chance that the parent would hold one such value if they were unrelated
    first: float = 0.0  # the share of the parent's values below the child's least
    middle: float = 0.5  # and up to its median
    last: float = 1.0  # and up to its greatest


def _could_refer(child: Values, parent: Values) -> bool:
    if child.table.id == parent.table.id and child.is_unique and child.filled >= parent.filled:
        return False  # the key itself, or a copy of it
    if child.column.kind == parent.column.kind:
        return True
    kinds = {child.column.kind, parent.column.kind}
    return kinds == {Kind.TEXT, Kind.NUMBER} and child.value_type == parent.value_type


def _lacks_too_many(child: Values, parent: Values, least: float) -> bool:
    """A shortcut for `_by_sketch`, which settles most pairs without NumPy."""
    size, lacking = len(child.hashes), child.hash_bits & ~parent.hash_bits
    if child.is_complete and lacking == child.hash_bits:
        return True
    allowance = 0 if child.is_complete else math.sqrt(size) / 2
    return size - lacking.bit_count() + allowance < least * (size - len(child.sentinel_places))


def estimate_overlap(
    child: Values, parent: Values, least: float, *, is_named: bool = False
) -> Overlap | None:
    """None if the signatures rule out that the parent has `least` of the child's values."""
    if child is parent or not _could_refer(child, parent):
        return None
    if parent.is_complete and _lacks_too_many(child, parent, least):
        return None
    if child.value_type != parent.value_type or child.value_type == ValueType.TEXT:
        luck = _LUCK_OF_SHORT_TEXTS.get(round(child.mean_length), 0.0)
        luck = _LUCK_OF_DIGITS if child.value_type == ValueType.INTEGER else luck
        overlap = _by_sketch(child, parent, Overlap(1.0, 1.0, 0, 1.0, luck), least)
        if overlap and overlap.doubt > math.exp(-1):
            # A few values may all be of the parent's rarer sort, as seeded ids among UUIDs are.
            is_alike = _is_spelt_within(child, parent) if is_named else _look_alike(child, parent)
            return overlap if is_alike else None
        return overlap
    low, high = parent.span
    if _STEPS_OF_A_RANGE * child.rounding > high - low and child.span[0] > child.rounding:
        is_near = low - child.rounding <= child.span[1] and child.span[0] <= high + child.rounding
        unplaced = Overlap(1.0, 1.0, 0, 1.0, parent.density)
        return _by_sketch(child, parent, unplaced, least) if is_near else None
    overlap = _by_range(child, parent, least)
    is_settled = parent.density == 1 and parent.value_type == ValueType.INTEGER
    is_settled &= (
        child.column.kind == Kind.NUMBER
    )  # codes among the digits have no place in a range
    return overlap if overlap is None or is_settled else _by_sketch(child, parent, overlap, least)


def _look_alike(child: Values, parent: Values) -> bool:
    """Where no shared value could be seen, a child must at least be spelt as the parent is."""
    if abs(math.log1p(child.mean_length) - math.log1p(parent.mean_length)) >= _LONGER:
        return False
    if abs(child.word_count - parent.word_count) >= 1:
        return False
    lacking = parent.characters[child.characters == 0] > _COMMON
    return not lacking.any() and _is_spelt_within(child, parent)


def _is_spelt_within(child: Values, parent: Values) -> bool:
    """Whether the parent has values of the child's lengths, and its kinds of character."""
    alien = child.characters[parent.characters == 0].sum()
    lengths = child.signature.shares("lengths")[parent.signature.tally("lengths") > 0].sum()
    return bool(alien < _MOST_ALIEN_CHARACTERS and lengths > _COMMON)


def _by_range(child: Values, parent: Values, least_share: float) -> Overlap | None:
    low, high = parent.reach
    lows, highs, below, rows_below = child.steps
    start, stop = bisect_left(highs, low), bisect_right(lows, high)
    if start >= stop:
        return None
    inside = below[stop] - below[start]
    sentinels = len([end for end in child.sentinel_bins if not low <= end <= high])
    value_share = min(inside / max(child.distinct - sentinels, inside), 1.0)
    if value_share < least_share:
        return None
    least, greatest = max(lows[start], low), min(highs[stop - 1], high)
    median = lows[max(bisect_left(below, below[start] + inside / 2) - 1, start)]
    first, middle, last = parent.rank(least - 1), parent.rank(median), parent.rank(greatest)
    # A lone value says nothing about gaps, so the parent's density at large counts too.
    luck = min((last - first + 2 * parent.density) / (greatest - least + 3), 1.0)
    return Overlap(
        value_share,
        (rows_below[stop] - rows_below[start]) / child.signature.count,
        sentinels,
        0.0 if parent.density == 1 else 1 - luck ** min(inside, 50),
        1.0 if parent.density == 1 else luck,
        first / parent.distinct,
        middle / parent.distinct,
        last / parent.distinct,
    )


def _by_sketch(child: Values, parent: Values, so_far: Overlap, least: float) -> Overlap | None:
    """Below the parent's hash limit, the child's sketch is a fair sample to look up."""
    size = bisect_left(child.hashes.data, parent.hash_limit)
    hashes = child.hashes[:size]
    is_found = parent.hashes.take(parent.hashes.searchsorted(hashes), mode="clip") == hashes
    found = int(np.count_nonzero(is_found))
    sentinels = len([i for i in child.sentinel_places if i < size and not is_found[i]])
    tried = size - sentinels
    value_share, row_share = so_far.value_share, so_far.row_share
    if parent.sampled_share < 1:
        expected = tried * parent.sampled_share
        if expected > _HITS_THAT_MUST_SHOW and found < _LEAST_SHARE_OF_HITS * least * expected:
            return None
        value_share = min(value_share, (found + 3 * math.sqrt(found) + 4) / max(expected, 1))
    elif size:
        is_whole = parent.is_complete and child.is_complete
        allowance = 0 if is_whole else math.sqrt(tried) / 2
        if found + allowance < least * tried or (is_whole and not found):
            return None
        value_share = min(value_share, (found + (not is_whole)) / (tried + (not is_whole)))
        if value_share < 1 or sentinels:
            row_share = float(child.repeats[:size] @ is_found / child.repeats[:size].sum())
    doubt = 0.0 if parent.is_complete else so_far.doubt * math.exp(-found * (1 - so_far.luck))
    return Overlap(
        value_share=value_share,
        row_share=row_share,
        sentinels=max(sentinels, so_far.sentinels),
        doubt=doubt,
        luck=so_far.luck,
        first=so_far.first,
        middle=so_far.middle,
        last=so_far.last,
    )
