"""The numbers in some values that are long enough to be a phone number or an id.

A *number* here is a run of digits that spaces and the like may break up: (020) 7946-0018.
"""

import string
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from attrudf.signature.spans import Array, Packed, byte_set, fixed_width

FEWEST_DIGITS, _MOST_DIGITS = 7, 19
IS_LETTER = byte_set(string.ascii_letters)
_JOINS_DIGITS = byte_set(" -./()")


class Numbers(NamedTuple):
    owners: Array  # the value that each is in
    starts: Array
    ends: Array
    lengths: Array  # in digits
    groups: Array  # how many runs of digits each is made of
    first_group: Array  # the length of the first of those
    last_group: Array

    def select(self, chosen: Array) -> "Numbers":
        return Numbers._make(own.take(chosen) for own in self)

    def are_in_three_groups(self, first: int, second: int, last: int) -> Array:
        has_ends = (self.first_group == first) & (self.last_group == last)
        return has_ends & (self.groups == 3) & (self.lengths == first + second + last)


def are_digits(data: Array) -> Array:
    return data - np.uint8(ord("0")) < 10


def find_numbers(values: Packed) -> Numbers:
    data = values.data
    edges = np.flatnonzero(np.diff(are_digits(data), prepend=False))
    starts, ends = edges[0::2], edges[1::2]
    is_joined = (starts[1:] - ends[:-1] <= 2) & _JOINS_DIGITS[data[ends[:-1]]]
    is_joined &= _JOINS_DIGITS[data[starts[1:] - 1]]
    sizes = ends - starts
    before = np.append(0, sizes.cumsum())
    first, last = _runs(is_joined)
    if (is_spaced := is_joined & (data[ends[:-1]] == ord(" "))).any():
        # A space may also part two numbers, as it does a card's from its expiry date.
        near_first, near_last = _runs(is_joined & ~is_spaced)
        is_part = np.append(False, is_spaced)[near_first] | np.append(is_spaced, False)[near_last]
        fours = first[last - first > 3]
        fours = fours[(sizes[fours] == 4) & (before[fours + 4] - before[fours] == 16)]
        first = np.concatenate([first, near_first[is_part], fours])
        last = np.concatenate([last, near_last[is_part], fours + 3])
    lengths = before[last + 1] - before[first]
    kept = np.flatnonzero((lengths >= FEWEST_DIGITS) & (lengths <= _MOST_DIGITS))
    first, last = first[kept], last[kept]
    groups = last - first + 1
    starts, ends = starts[first], ends[last]
    return Numbers(
        values.owners(starts), starts, ends, lengths[kept], groups, sizes[first], sizes[last]
    )


def _runs(is_joined: Array) -> tuple[Array, Array]:
    """The first and the last of each run of groups, given whether each is joined to the next."""
    bounds = np.flatnonzero(np.concatenate([[True], ~is_joined, [True]]))
    return bounds[:-1], bounds[1:] - 1


def digits_by_length(data: Array, numbers: Numbers) -> Iterator[tuple[Array, Array]]:
    """For each length: the numbers that have it, and their digits, with a row for each place."""
    for length in np.flatnonzero(np.bincount(numbers.lengths)).tolist():
        own = np.flatnonzero(numbers.lengths == length)
        starts = numbers.starts[own]
        spelt = fixed_width(data, starts, numbers.ends[own] - starts).view(np.uint8)
        digits = spelt.compress(are_digits(spelt)).reshape(-1, length) & 15
        yield own, np.ascontiguousarray(digits.T, np.int16)


def pass_luhn(places: Array) -> Array:
    luhn = places.copy()
    luhn[-2::-2] += luhn[-2::-2] + (luhn[-2::-2] > 4)  # 14 counts as 1 + 4, and so as 15
    return luhn.sum(axis=0, dtype=np.int16) % 10 == 0


def are_fillers(places: Array) -> Array:
    """What is typed where a number is required: 000-00-0000, 9999999999."""
    return (places == places[0]).all(axis=0)
