"""What columns are called, and how alike two names are."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from itertools import compress, takewhile

import numpy as np

from attrudf.matching.value_features import least_and_most
from attrudf.models import Features
from attrudf.signature import Array
from attrudf.tables import Table
from attrudf.words.english import UNITS, Words, in_english, in_language, language_of
from attrudf.words.relations import contrasts, synonyms
from attrudf.words.splitting import name_runs
from attrudf.words.vocabulary import VECTOR_SCALE, cosines, to_stored, vocabulary

MOST_WORDS = 8  # the last of a name, the first of a comment
MOST_LETTERS = 60  # the last of a name
_MOST_COMMENT_LENGTH = 200
_FILLERS = frozenset({"the", "of", "a", "an", "and", "or", "in", "at", "to", "for", "is", "by"})
_PREPOSITIONS = frozenset({"of", "in", "at", "to", "for", "by", "on", "per", "from", "with"})
_REMARK = re.compile(r"(?<=\w\w)[\s_-]*[(\[].*[)\]]$")
_LOW_WEIGHT = 0.3  # of a filler, a single letter, a unit or a number
_PREFIX_LIKENESS, _ABBREVIATION_LIKENESS, _INITIAL_LIKENESS = 0.85, 0.65, 0.6
_SYNONYM_LIKENESS = 0.75
_SPELLING_BUCKETS = 256
_AFFIX_SHARE, _AFFIX_WORDS = 0.6, 2  # of the columns that must have it; its least length
_CORE_WEIGHT = 0.35  # of the weight of a name's heaviest word
# They say in what form a thing is kept, and not which thing.
_FORM_WORDS = frozenset(
    {"name", "id", "code", "number", "key", "value", "label", "text", "type", "date", "time", "on"}
)


@dataclass(frozen=True, slots=True)
class Name:
    """All words are in English, and spelt out."""

    words: Words = ()
    weights: tuple[float, ...] = ()  # low for a word that many of the table's columns have
    table_words: Words = ()
    comment_words: Words = ()
    letters: str = ""  # as the name is spelt, without case and punctuation

    @property
    def legible_words(self) -> Words:
        """Of the name or else of the comment; none if neither has a known word."""
        return _if_legible(self.words) or _if_legible(self.comment_words)

    def from_comment(self) -> "Name":
        return Name(self.comment_words, tuple(map(_weight, self.comment_words)), self.table_words)


def table_names(table: Table) -> dict[str, Name]:
    """By column id."""
    names = _without_remarks([column.name for column in table.columns])
    language = language_of(names)
    words = [own[-MOST_WORDS:] for own in _without_affixes(in_language(names, language))]
    uses = Counter(word for own in words for word in set(own))
    weights = {
        word: _weight(word) * (1 - 0.9 * (count - 1) / max(len(words) - 1, 3)) / count**0.15
        for word, count in uses.items()
    }
    table_words = in_language([table.name], language)[0][-MOST_WORDS:]
    return {
        column.id: Name(
            words=own,
            weights=tuple(map(weights.__getitem__, own)),
            table_words=table_words,
            comment_words=_comment_words(column.comment) if column.comment else (),
            letters="".join(name_runs(column.name))[-MOST_LETTERS:],
        )
        for column, own in zip(table.columns, words, strict=True)
    }


def _without_remarks(names: list[str]) -> list[str]:
    """'Area (sq km)' is an area, unless only the brackets tell it from another column."""
    bare = [_REMARK.sub("", name) for name in names]
    uses = Counter(bare)
    return [own if uses[own] == 1 else name for own, name in zip(bare, names, strict=True)]


def _without_affixes(names: list[Words]) -> list[Words]:
    """Without the several words that most of a table's names start or end with."""
    for _ in ("prefix", "suffix"):
        starts = Counter(own[:_AFFIX_WORDS] for own in names if len(own) > _AFFIX_WORDS)
        for start, count in starts.most_common(1):
            if count > 1 and count >= _AFFIX_SHARE * len(names):
                sharing = (own for own in names if own[:_AFFIX_WORDS] == start)
                places = takewhile(lambda words: len(set(words)) == 1, zip(*sharing, strict=False))
                affix = tuple(words[0] for words in places)
                names = [_without_prefix(own, affix) for own in names]
        names = [own[::-1] for own in names]
    return names


def _without_prefix(words: Words, prefix: Words) -> Words:
    """address_line_1 and address_line_2 keep theirs, since a number alone says nothing."""
    rest = words[len(prefix) :]
    return rest if words[: len(prefix)] == prefix and not all(map(str.isdigit, rest)) else words


def _comment_words(comment: str) -> Words:
    (words,) = in_english([comment[:_MOST_COMMENT_LENGTH]])
    return tuple(word for word in words if word not in _FILLERS)[:MOST_WORDS]


@lru_cache(maxsize=1 << 16)
def _weight(word: str) -> float:
    is_light = word in _FILLERS or word.isdigit() or (len(word) == 1 and word.isascii())
    return _LOW_WEIGHT if is_light or word in UNITS else 1.0


@lru_cache(maxsize=1 << 16)
def head_first(words: Words) -> Words:
    """The word for the thing itself leads: 'age' in 'patient age at first visit'."""
    end = next((i for i, word in enumerate(words[1:-1], 1) if word in _PREPOSITIONS), len(words))
    return words[:end][::-1] + words[end:]


@lru_cache(maxsize=1 << 16)
def _row(word: str) -> int:
    """Of the word's vector, or else of its stem's; -1 if there is neither."""
    row = vocabulary().row_of(word)
    return row if row >= 0 else vocabulary().rank_of_stem(word)


@lru_cache(maxsize=1 << 16)
def _if_legible(words: Words) -> Words:
    return words if any(_row(word) >= 0 for word in words) else ()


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
        self.rows = np.array(list(map(_row, self.words)))
        self.vectors = known.vectors[self.rows] * (self.rows >= 0)[:, None]
        self.known_share = ((self.rows >= 0)[self.indexes] * self.weights).sum(axis=1)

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
        """Each phrase's last word of some weight."""
        places = self.is_core.shape[1] - 1 - self.is_core[:, ::-1].argmax(axis=1)
        return self.indexes[np.arange(len(self.lengths)), places]

    @cached_property
    def is_core(self) -> Array:
        return self.weights > _CORE_WEIGHT * self.weights.max(axis=1, keepdims=True)

    @cached_property
    def synonym_groups(self) -> Array:
        return synonyms().membership(self.words)

    @cached_property
    def by_initial(self) -> dict[str, list[tuple[int, str]]]:
        words = defaultdict(list)
        for index, word in enumerate(self.words):
            words[word[:1]].append((index, word))
        return words

    def best_likeness(self, likeness: Array) -> Array:
        """For each word of another side and each of these phrases, that of the nearest word."""
        return reduce(np.maximum, (likeness.take(own, axis=1) for own in self.indexes.T))

    def mean(self, of_words: Array, weights: Array) -> Array:
        """From a row for each word, a row for each phrase."""
        total = np.zeros((len(self.lengths), of_words.shape[1]), np.float32)
        for indexes, own in zip(self.indexes.T, weights.T, strict=True):
            total += of_words[indexes] * own[:, None]
        return total

    def most(self, of_words: Array, weights: Array) -> Array:
        """The same, by the greatest weighted word."""
        places = zip(self.indexes.T, weights.T, strict=True)
        return reduce(np.maximum, (of_words[indexes] * own[:, None] for indexes, own in places))

    def found_in(self, others: "Phrases", likeness: Array) -> Array:
        """For each pair, how well this side's words are met among the other's."""
        return self.mean(others.best_likeness(likeness), self.weights)


def words_found(some: Phrases, others: Phrases) -> Array:
    return some.found_in(others, spelling_likeness(some, others))


def word_likeness(some: Phrases, others: Phrases) -> tuple[Array, Array]:
    """Of each word with each: by spelling, and by spelling or meaning."""
    spelt = spelling_likeness(some, others)
    listed = are_synonyms(some, others) * np.float32(_SYNONYM_LIKENESS)
    return spelt, np.maximum(np.maximum(spelt, listed), cosines(some.vectors, others.vectors))


def are_synonyms(some: Phrases, others: Phrases) -> Array:
    """Of each word with each."""
    return some.synonym_groups @ others.synonym_groups.T > 0


def spelling_likeness(some: Phrases, others: Phrases) -> Array:
    likeness = np.zeros((len(some.words), len(others.words)), np.float32)
    for row, word in enumerate(some.words[1:], start=1):
        for column, other in others.by_initial.get(word[0], ()):
            short, long = (word, other) if len(word) < len(other) else (other, word)
            if word == other:
                likeness[row, column] = 1
            elif len(short) == 1 and short.isascii() and short.isalpha():
                likeness[row, column] = _INITIAL_LIKENESS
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
        self.own = own = Phrases.of_names(names)
        self.tables = Phrases.unweighted([name.table_words for name in names])
        cores = [
            tuple(compress(n.words, c)) for n, c in zip(names, own.is_core.tolist(), strict=True)
        ]
        letters, core_letters = [name.letters for name in names], list(map("".join, cores))
        self.letters, self.cores = _hashes(letters), _hashes(core_letters)
        self.initials = _hashes("".join(w[0] for w in core) * (len(core) > 1) for core in cores)
        self.digits = _hashes(" ".join(filter(str.isdigit, name.words)) for name in names)
        self.spellings = [
            np.frombuffer(b"".join(map(_spelling, texts)), np.int8).reshape(-1, _SPELLING_BUCKETS)
            for texts in (letters, core_letters)
        ]
        places = {word: place for place, word in enumerate(own.words)}
        self.heads = np.array([places[_head(name.words)] for name in names], np.intp)
        self.contrasts = [
            groups.membership(own.words)[own.indexes].max(axis=1) for groups in contrasts()
        ]
        # A rare word tells more than a common one. The table's own name tells nothing new.
        ranks = np.where(own.rows >= 0, own.rows, len(vocabulary().words))
        rarities = np.log(ranks.clip(1000, 15_000) / 200, dtype=np.float32)
        rarities[[word in _FORM_WORDS for word in own.words]] = 0.7
        is_of_table = np.zeros(own.indexes.shape, bool)
        is_of_table[own.indexes > 0] = [w in n.table_words for n in names for w in n.words]
        telling = own.weights * rarities[own.indexes] * np.where(is_of_table, 0.1, 1)
        self.rarities = (telling / 4).astype(np.float32)
        self.telling = (telling / telling.sum(axis=1, keepdims=True).clip(1e-9)).astype(np.float32)

    def found_in(self, others: "NameArrays", spelt: Array, meant: Array) -> Features:
        """For each pair, how well this side's words are met in the other's name."""
        own, weights = self.own, self.own.weights
        by_spelling, by_meaning = others.own.best_likeness(spelt), others.own.best_likeness(meant)
        in_table = others.tables.best_likeness(spelling_likeness(own, others.tables))
        return {
            "spelt": own.mean(by_spelling, weights),
            "meant": own.mean(by_meaning, weights),
            "telling_spelt": own.mean(by_spelling, self.telling),
            "telling_meant": own.mean(np.maximum(by_meaning, in_table), self.telling),
            "head_meant": by_meaning[self.heads],
            "missed": own.most((1 - np.maximum(by_meaning, in_table)), self.rarities),
            # stores.code against store_code: the table's name supplies the missing word.
            "table_word": own.mean((in_table - by_spelling).clip(0), weights),
        }


@lru_cache(maxsize=1 << 16)
def _head(words: Words) -> str:
    """The word that tells what is kept, rather than in what form, or whose it is."""
    heavy = [word for word in head_first(words) if _weight(word) == 1]
    return next((word for word in heavy if word not in _FORM_WORDS), heavy[0] if heavy else "")


def _hashes(texts: Iterable[str]) -> Array:
    """0 for an empty text."""
    return np.array([zlib.crc32(text.encode()) for text in texts])


def _are_same(some: Array, others: Array) -> Array:
    return (some[:, None] == others) & (others != 0)


def name_features(some: NameArrays, others: NameArrays, topics: tuple[Array, Array]) -> Features:
    """`topics` are the mean vectors of the words in each side's values."""
    own, other = some.own, others.own
    # `spelt` compares words by their letters; `meant` by their letters or their meanings.
    spelt, meant = word_likeness(own, other)
    sets, alternatives = (a @ b.T for a, b in zip(some.contrasts, others.contrasts, strict=True))
    same_name = _are_same(some.letters, others.letters)
    features = {
        "same_name": same_name,
        "same_words": same_name | _are_same(some.cores, others.cores),
        "initials": _are_same(some.initials, others.cores) | _are_same(some.cores, others.initials),
        "spelling": np.maximum(*map(cosines, some.spellings, others.spellings)),
        "meaning": cosines(own.meanings, other.meanings),
        "last_word": meant[np.ix_(own.last, other.last)],
        "contrast": sets > alternatives,
        "same_alternative": alternatives > 0,
        "other_digits": some.digits[:, None] != others.digits,
        **least_and_most("known_name", own.known_share[:, None], other.known_share),
        **least_and_most("name_words", np.log1p(own.lengths)[:, None], np.log1p(other.lengths)),
        **least_and_most(
            "name_topic", cosines(own.meanings, topics[1]), cosines(topics[0], other.meanings)
        ),
    }
    forth, back = some.found_in(others, spelt, meant), others.found_in(some, spelt.T, meant.T)
    features["table_word"] = np.maximum(forth.pop("table_word"), back.pop("table_word").T)
    missed = forth.pop("missed") * ~same_name, back.pop("missed").T * ~same_name
    features |= least_and_most("missed", *missed)
    for name, found in forth.items():
        # Where names are spelt the same, it is no matter that their tables read them differently.
        both = np.maximum(found, same_name), np.maximum(back[name].T, same_name)
        features |= least_and_most(name, *both)
    return features


@lru_cache(maxsize=1 << 16)
def _spelling(letters: str) -> bytes:
    """A vector of a name's runs of two and three letters."""
    text = f" {letters} " if letters else ""
    grams = {text[i : i + size] for size in (2, 3) for i in range(len(text) - size + 1)}
    buckets = {zlib.crc32(gram.encode()) % _SPELLING_BUCKETS for gram in grams}
    vector = bytearray(_SPELLING_BUCKETS)
    height = round(VECTOR_SCALE / max(len(buckets), 1) ** 0.5)
    for bucket in buckets:
        vector[bucket] = height
    return bytes(vector)
