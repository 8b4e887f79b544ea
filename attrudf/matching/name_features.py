"""How alike the names of columns are. Each feature has a row and a column for each side."""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from attrudf.matching.names import Name, Phrases, word_likeness, words_found
from attrudf.matching.network import Features, both
from attrudf.matching.vocabulary import VECTOR_SCALE, cosines
from attrudf.signature import Array

_SPELLING_BUCKETS = 256


class Names:
    """The names of one side's columns, as arrays."""

    def __init__(self, names: Sequence[Name]) -> None:
        words = [name.words for name in names]
        self.own = Phrases.of_names(names)
        self.tables = Phrases.unweighted([name.table_words for name in names])
        self.whole, self.digits, self.initials = (
            np.array(list(map(_hashes, words))).reshape(-1, 3).T
        )
        spellings = np.frombuffer(b"".join(map(_spelling, words)), np.int8)
        self.spellings = spellings.reshape(-1, _SPELLING_BUCKETS)


def name_features(some: Names, others: Names, topics: tuple[Array, Array]) -> Features:
    """`topics` are the mean vectors of the words in each side's values."""
    own, other = some.own, others.own
    spelt, meant = word_likeness(own, other)
    features = {
        "same_name": (some.whole[:, None] == others.whole) & (others.whole != 0),
        "spelling": cosines(some.spellings, others.spellings),
        "meaning": cosines(own.meanings, other.meanings),
        "last_word": meant[np.ix_(own.last, other.last)],
        "first_word": meant[np.ix_(own.indexes[:, 0], other.indexes[:, 0])],
        "other_digits": some.digits[:, None] != others.digits,
        "initials": ((some.initials[:, None] == others.whole) & (others.whole != 0))
        | ((some.whole[:, None] == others.initials) & (others.initials != 0)),
        **both("legibility", own.legibility[:, None], other.legibility),
        **both("name_words", np.log1p(own.lengths)[:, None], np.log1p(other.lengths)),
        **both("name_topic", cosines(own.meanings, topics[1]), cosines(topics[0], other.meanings)),
    }
    found = own.found_in(other, spelt), other.found_in(own, spelt.T).T
    features |= both("spelt", *found)
    features |= both("meant", own.found_in(other, meant), other.found_in(own, meant.T).T)
    # stores.code against store_code: the table's name supplies the missing word.
    features["table_word"] = np.maximum(
        np.minimum(words_found(own, others.tables), 1 - found[0]),
        np.minimum(words_found(other, some.tables).T, 1 - found[1]),
    )
    return features


@lru_cache(maxsize=1 << 16)
def _spelling(words: tuple[str, ...]) -> bytes:
    """A vector of a name's runs of two and three letters."""
    text = f" {''.join(words)} " if words else ""
    grams = {text[i : i + size] for size in (2, 3) for i in range(len(text) - size + 1)}
    buckets = {zlib.crc32(gram.encode()) % _SPELLING_BUCKETS for gram in grams}
    vector = bytearray(_SPELLING_BUCKETS)
    height = round(VECTOR_SCALE / max(len(buckets), 1) ** 0.5)
    for bucket in buckets:
        vector[bucket] = height
    return bytes(vector)


@lru_cache(maxsize=1 << 16)
def _hashes(words: tuple[str, ...]) -> tuple[int, ...]:
    """Of the whole name, its numbers and its initials; 0 where it has none."""
    initials = "".join(word[0] for word in words) if len(words) > 1 else ""
    texts = "".join(words), " ".join(filter(str.isdigit, words)), initials
    return tuple(zlib.crc32(text.encode()) for text in texts)
