"""Lists of first names, cities and so on, as the hashes that a signature's sketches hold.

A sketch is a fair sample of a column, so the share of it that is in a list is the column's.
training/semantic_types/word_lists.py makes the file.
"""

from functools import cache
from importlib.resources import files
from typing import IO, NamedTuple

import numpy as np

from attrudf.signature import Array

FILE = "word_lists.npz"


class HashedLists(NamedTuple):
    names: Array  # of the lists
    hashes: Array  # ascending, and ending in the greatest 32-bit number
    groups: Array  # for each hash, its row of `members`
    members: Array  # a column for each list, with 1 where the group is in it; row 0 is in none

    def membership(self, hashes: Array) -> Array:
        """A row for each hash, and a column for each list."""
        hashes = hashes.astype(np.uint32)
        places = self.hashes.searchsorted(hashes)
        return self.members.take(self.groups[places] * (self.hashes[places] == hashes), axis=0)


class WordLists(NamedTuple):
    values: HashedLists  # for the value sketch
    words: HashedLists  # for the word sketch


@cache
def shipped_lists() -> WordLists:
    with files("attrudf.models").joinpath(FILE).open("rb") as file:
        return read_lists(file)


def read_lists(file: IO[bytes]) -> WordLists:
    with np.load(file) as arrays:
        return WordLists._make(
            HashedLists._make(arrays[f"{part}.{field}"] for field in HashedLists._fields)
            for part in WordLists._fields
        )
