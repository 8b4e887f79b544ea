"""Which words schemas use for the same thing, and which for things that must not be confused."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from attrudf.signature import Array
from attrudf.words.dictionaries import list_lines


class Groups(NamedTuple):
    size: int
    of_word: dict[str, list[int]]

    @classmethod
    def of(cls, lines: Sequence[str]) -> "Groups":
        of_word = defaultdict(list)
        for group, line in enumerate(lines):
            for word in line.split():
                of_word[word].append(group)
        return cls(len(lines), dict(of_word))

    def membership(self, words: Sequence[str]) -> Array:
        """A row for each word, with 1 in the column of each group that it is in."""
        matrix = np.zeros((len(words), self.size), np.float32)
        cells = [
            row * self.size + g for row, w in enumerate(words) for g in self.of_word.get(w, ())
        ]
        matrix.ravel()[cells] = 1
        return matrix


@cache
def synonyms() -> Groups:
    return Groups.of(list_lines("synonyms.txt"))


@cache
def phrase_synonyms() -> dict[tuple[str, ...], str]:
    """The word that each phrase stands for."""
    lines = map(str.split, list_lines("synonyms.txt"))
    return {tuple(entry.split("_")): line[0] for line in lines for entry in line if "_" in entry}


@cache
def contrasts() -> tuple[Groups, Groups]:
    """The sets of contrasting words, and the alternatives within them."""
    lines = list_lines("contrasts.txt")
    return Groups.of(lines), Groups.of([own for line in lines for own in line.split("/")])
