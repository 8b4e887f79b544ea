"""English words and their vectors, made by training/word_vectors.py."""

from bisect import bisect_left
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from attrudf.signature import Array, Kind, Texts
from attrudf.signature.spans import hash_spans
from attrudf.signature.texts import END_MARK

VECTOR_SCALE = 127  # the length of a stored vector
COMMON_RANK = 9000  # beyond it, many words are names or foreign
_SHORTEST_STEM, _LONGEST_ENDING = 5, 3


def mapped(name: str) -> Array:
    """A shipped array, of which only what is used is read."""
    return np.asarray(np.load(str(files("attrudf.models") / name), mmap_mode="r"))


class Vocabulary:
    """`vectors` has a row for each of `words`, the most frequent first, and then for rare words."""

    def __init__(self) -> None:
        self.words = mapped("words.npy").tobytes().decode().split()
        self.vectors = mapped("word_vectors.npy")
        self._rare_words = mapped("rare_words.npy")
        self.ranks = dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def _alphabetical(self) -> list[str]:
        return sorted(self.words)

    def row_of(self, word: str) -> int:
        """The word's row of `vectors`, or -1."""
        if word in self.ranks:
            return self.ranks[word]
        if len(key := word.encode()) < self._rare_words.itemsize:
            place = int(self._rare_words.searchsorted(key))
            if self._rare_words[place : place + 1].tolist() == [key]:
                return len(self.words) + place
        return -1

    def rank_of_stem(self, word: str) -> int:
        """The word or else one that starts as it does, 'pathology' for 'pathologic'; else -1."""
        if (rank := self.ranks.get(word, -1)) >= 0 or len(word) < _SHORTEST_STEM:
            return rank
        for length in range(len(word), max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING) - 1, -1):
            place = bisect_left(self._alphabetical, word[:length])
            for found in self._alphabetical[place : place + 1]:
                if found.startswith(word[:length]):
                    return self.ranks[found]
        return -1

    @cached_property
    def _by_hash(self) -> tuple[Array, Array]:
        mark = END_MARK.decode()
        (texts,) = Texts.from_stream((mark.join(self.words) + mark).encode(), [Kind.TEXT])
        hashes = (hash_spans(texts.data, texts.starts, texts.lengths) >> 32).astype(np.uint32)
        order = hashes.argsort()
        return hashes[order], order

    def ranks_of_hashes(self, hashes: Array) -> Array:
        """The words behind the hashes of a word sketch; -1 for one that is not here."""
        known, ranks = self._by_hash
        places = known.searchsorted(hashes).clip(max=len(known) - 1)
        return np.where(known[places] == hashes, ranks[places], -1)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


def to_stored(vectors: Array) -> Array:
    """Rows of unit length, or of none, as small integers. Their products are exact."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.rint(vectors * (VECTOR_SCALE / lengths.clip(1e-9))).astype(np.int8)


def cosines(some: Array, others: Array) -> Array:
    return some.astype(np.float32) @ others.astype(np.float32).T / VECTOR_SCALE**2
