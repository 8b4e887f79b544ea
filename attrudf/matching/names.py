"""What columns are called, and how alike two names are."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np

from attrudf.matching.value_features import least_and_most
from attrudf.models import Features
from attrudf.signature import Array
from attrudf.tables import Table
from attrudf.words import name_words
from attrudf.words.vocabulary import VECTOR_SCALE, cosines, to_stored, vocabulary

MOST_WORDS = 8  # the last of a name, the first of a comment
_MOST_COMMENT_LENGTH = 200
_FILLERS = frozenset({"the", "of", "a", "an", "and", "or", "in", "at", "to", "for", "is", "by"})
_LOW_WEIGHT = 0.3  # of a filler, a single letter or a number
_PREFIX_LIKENESS, _ABBREVIATION_LIKENESS = 0.85, 0.65
_SPELLING_BUCKETS = 256


@dataclass(frozen=True, slots=True)
class Name:
    words: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()  # low for a word that many of the table's columns have
    table_words: tuple[str, ...] = ()
    comment_words: tuple[str, ...] = ()

    def from_comment(self) -> "Name":
        return Name(self.comment_words, tuple(map(_weight, self.comment_words)), self.table_words)


def table_names(table: Table) -> dict[str, Name]:
    """By column id."""
    words = [name_words(column.name)[-MOST_WORDS:] for column in table.columns]
    uses = Counter(word for own in words for word in set(own))
    weights = {
        word: _weight(word) * (1 - 0.9 * (count - 1) / max(len(words) - 1, 3)) / count**0.15
        for word, count in uses.items()
    }
    table_words = name_words(table.name)[-MOST_WORDS:]
    return {
        column.id: Name(
            words=own,
            weights=tuple(map(weights.__getitem__, own)),
            table_words=table_words,
            comment_words=_comment_words(column.comment) if column.comment else (),
        )
        for column, own in zip(table.columns, words, strict=True)
    }


def _comment_words(comment: str) -> tuple[str, ...]:
    words = name_words(comment[:_MOST_COMMENT_LENGTH])
    return tuple(word for word in words if word not in _FILLERS)[:MOST_WORDS]


@lru_cache(maxsize=1 << 16)
def _weight(word: str) -> float:
    is_light = word in _FILLERS or word.isdigit() or (len(word) == 1 and word.isascii())
    return _LOW_WEIGHT if is_light else 1.0


class Phrases:
    """Some short lists of words, as a matrix of indexes into the words that they use."""

    def __init__(self, phrases: Sequence[tuple[str, ...]], weights: Sequence[float]) -> None:
        used = {"": 0}
        flat = [used.setdefault(word, len(used)) for phrase in phrases for word in phrase]
        self.words = list(used)
        self.lengths = np.array([len(phrase) for phrase in phrases], np.intp)
        is_word = np.arange(self.lengths.max(initial=1)) < self.lengths[:, None]
        self.indexes = np.zeros(is_word.shape, np.intp)
        self.weights = np.zeros(is_word.shape, np.float32)
        self.indexes[is_word], self.weights[is_word] = flat, weights
        self.weights /= self.weights.sum(axis=1, keepdims=True).clip(1e-9)
        known = vocabulary()
        ranks = np.array([known.rank_of_stem(word) for word in self.words])
        self.vectors = known.vectors[ranks] * (ranks >= 0)[:, None]
        self.known_share = ((ranks >= 0)[self.indexes] * self.weights).sum(axis=1)

    @classmethod
    def of_names(cls, names: Sequence[Name]) -> "Phrases":
        return cls([n.words for n in names], [weight for n in names for weight in n.weights])

    @classmethod
    def unweighted(cls, phrases: Sequence[tuple[str, ...]]) -> "Phrases":
        return cls(phrases, [_weight(word) for phrase in phrases for word in phrase])

    @cached_property
    def meanings(self) -> Array:
        sums = np.zeros((len(self.lengths), self.vectors.shape[1]), np.float32)
        for indexes, weights in zip(self.indexes.T, self.weights.T, strict=True):
            sums += self.vectors[indexes] * weights[:, None]
        return to_stored(sums)

    @cached_property
    def last(self) -> Array:
        return self.indexes[np.arange(len(self.lengths)), (self.lengths - 1).clip(0)]

    @cached_property
    def by_initial(self) -> dict[str, list[tuple[int, str]]]:
        words = defaultdict(list)
        for index, word in enumerate(self.words):
            words[word[:1]].append((index, word))
        return words

    def found_in(self, others: "Phrases", likeness: Array) -> Array:
        """For each pair, how well this side's words are met among the other's."""
        best = reduce(np.maximum, (likeness.take(own, axis=1) for own in others.indexes.T))
        total = np.zeros((len(self.lengths), len(others.lengths)), np.float32)
        for indexes, weights in zip(self.indexes.T, self.weights.T, strict=True):
            total += best[indexes] * weights[:, None]
        return total


def words_found(some: Phrases, others: Phrases) -> Array:
    return some.found_in(others, spelling_likeness(some, others))


def word_likeness(some: Phrases, others: Phrases) -> tuple[Array, Array]:
    """Of each word with each: by spelling, and by spelling or meaning."""
    spelt = spelling_likeness(some, others)
    return spelt, np.maximum(spelt, cosines(some.vectors, others.vectors))


def spelling_likeness(some: Phrases, others: Phrases) -> Array:
    likeness = np.zeros((len(some.words), len(others.words)), np.float32)
    for row, word in enumerate(some.words[1:], start=1):
        for column, other in others.by_initial.get(word[0], ()):
            short, long = (word, other) if len(word) < len(other) else (other, word)
            if word == other:
                likeness[row, column] = 1
            elif len(short) > 1 and short[1] in long and not short.isdigit():
                likeness[row, column] = _shortening(short, long)
    return likeness


def _shortening(short: str, long: str) -> float:
    """'quant' and 'qnty' for 'quantity'; also words with one stem."""
    if len(short) > 2 and long.startswith(short[: max(5, len(short) - 2)]):
        return _PREFIX_LIKENESS
    letters = iter(long)
    if all(letter in letters for letter in short):
        is_word = len(short) > 3 and short in vocabulary().ranks
        return 0 if is_word else _ABBREVIATION_LIKENESS * min(len(short) / 3, 1)
    return 0


class NameArrays:
    """The names of one side's columns, as arrays."""

    def __init__(self, names: Sequence[Name]) -> None:
        words = [name.words for name in names]
        self.own = Phrases.of_names(names)
        self.tables = Phrases.unweighted([name.table_words for name in names])
        self.whole = np.array([zlib.crc32("".join(own).encode()) for own in words])
        digits = (" ".join(filter(str.isdigit, own)) for own in words)
        self.digits = np.array([zlib.crc32(own.encode()) for own in digits])
        spellings = np.frombuffer(b"".join(map(_spelling, words)), np.int8)
        self.spellings = spellings.reshape(-1, _SPELLING_BUCKETS)


def name_features(some: NameArrays, others: NameArrays, topics: tuple[Array, Array]) -> Features:
    """`topics` are the mean vectors of the words in each side's values."""
    own, other = some.own, others.own
    # `spelt` compares words by their letters; `meant` by their letters or their vectors.
    spelt, meant = word_likeness(own, other)
    features = {
        "same_name": (some.whole[:, None] == others.whole) & (others.whole != 0),
        "spelling": cosines(some.spellings, others.spellings),
        "meaning": cosines(own.meanings, other.meanings),
        "last_word": meant[np.ix_(own.last, other.last)],
        "other_digits": some.digits[:, None] != others.digits,
        **least_and_most("known_name", own.known_share[:, None], other.known_share),
        **least_and_most("name_words", np.log1p(own.lengths)[:, None], np.log1p(other.lengths)),
        **least_and_most(
            "name_topic", cosines(own.meanings, topics[1]), cosines(topics[0], other.meanings)
        ),
    }
    found = own.found_in(other, spelt), other.found_in(own, spelt.T).T
    features |= least_and_most("spelt", *found)
    features |= least_and_most("meant", own.found_in(other, meant), other.found_in(own, meant.T).T)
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
