"""Which cues of `cues.txt` a column's name has, and where."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from attrudf.semantic_types.built_in import TYPES
from attrudf.signature import Array
from attrudf.words import name_words
from attrudf.words.vocabulary import COMMON_RANK, vocabulary

# What is noted of each section of cues. A name's head is its last word that is not a suffix.
POSITIONS = "head", "elsewhere", "weak head", "weak elsewhere", "whole", "table"
SUFFIXES = "name", "code", "number", "filler"
_MOST_WORDS = 8
_LONGEST_CUE = 24
_SHORTEST_PIECE = 4  # of a compound word; Chinese and Japanese ones may have two characters
_VAGUE_WORDS = {"column", "field", "attribute", "custom", "extra", "data", "date", "unknown"}
_RUN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LETTERS = str.maketrans({"ß": "ss", "ł": "l", "ø": "o", "ı": "i"})


class Section(NamedTuple):
    strong: list[str]
    weak: list[str]


class Match(NamedTuple):
    start: int  # in the name's letters
    end: int
    section: str
    is_weak: bool


@cache
def sections() -> dict[str, Section]:
    text = files(__package__).joinpath("cues.txt").read_text(encoding="utf-8")
    _, *parts = re.split(r"\[(\w+)\]", re.sub("#.*", "", text))
    return {
        name: Section(*(half.split() for half in body.partition("?")[::2]))
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    }


@cache
def _cues() -> dict[str, list[tuple[str, bool]]]:
    cues = defaultdict(list)
    for name, section in sections().items():
        for is_weak, own in enumerate(section):
            for cue in _unaccented(" ".join(own)).replace("_", "").split():
                cues[cue].append((name, bool(is_weak)))
    return dict(cues)


def _unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_LETTERS)


def feature_names() -> tuple[str, ...]:
    return *sections(), *POSITIONS


def asked_for(features: Array, position: str = "head") -> Array:
    """From the features of some names: for each of TYPES, whether one of its cues is there."""
    places = [list(sections()).index(own) * len(POSITIONS) for own in TYPES[1:]]
    return np.pad(features[:, POSITIONS.index(position) :][:, places] > 0, ((0, 0), (1, 0)))


def name_features(names: Sequence[str], tables: Sequence[str]) -> Array:
    """A row for each name. Its last two entries are whether it has words, and known ones."""
    places = {name: i * len(POSITIONS) for i, name in enumerate(sections())}
    features = np.zeros((len(names), len(places) * len(POSITIONS) + 2), np.float32)
    for row, name, table in zip(features, names, tables, strict=True):
        found, is_bare = _read(name)
        if is_bare:  # country.name says what country_name does
            found |= {(own, "table") for own, at in _read(table)[0] if at.endswith("head")}
        for section, position in found:
            row[places[section] + POSITIONS.index(position)] = 1
        words = name_words(name)
        row[-2:] = bool(words), any(len(w) > 3 and w in vocabulary().ranks for w in words)
    return features


def is_named_for(name: str, semantic_type: str) -> bool:
    return (semantic_type, "head") in _read(name)[0]


def is_named_for_a_thing(name: str) -> bool:
    """As part_no, order_ref and amount are. Not so customer_id, which may be a person's number."""
    found = _read(name)[0]
    is_key_of_thing = {("thing", "elsewhere"), ("key", "head")} <= found
    return is_key_of_thing or not found.isdisjoint({("thing", "head"), ("measure", "head")})


def is_plain_english(name: str) -> bool:
    """Whether a name says something in common words, so that a cue that it lacks tells too."""
    words, ranks = telling_words(name) - _VAGUE_WORDS, vocabulary().ranks
    are_common = all(ranks.get(word, COMMON_RANK) < COMMON_RANK for word in words)
    return are_common and any(len(word) > 3 for word in words)


def telling_words(name: str) -> set[str]:
    """Without those that any name may end in."""
    keys = sections()["key"].strong
    return {word for word in name_words(name) if not _is_suffix(word) and word not in keys}


@lru_cache(maxsize=1 << 16)
def _read(name: str) -> tuple[frozenset[tuple[str, str]], bool]:
    """The sections that a name has cues of, with their positions; whether it has only suffixes."""
    if not name_words(name):  # column1
        return frozenset(), False
    spelt = tuple(run.lower() for run in _RUN.findall(_unaccented(name)))
    found, is_bare = set(), False
    # As it is spelt, and with glued words parted and short forms written out.
    for words in {spelt[-_MOST_WORDS:], name_words(name)[-_MOST_WORDS:]}:
        matches = _longest(list(_matches(words)))
        ends = list(accumulate(map(len, words)))
        telling = [
            (end - len(word), end)
            for word, end in zip(words, ends, strict=True)
            if not _is_suffix(word) and (len(word) > 2 or end == ends[-1] or not word.isascii())
        ]
        is_bare |= not telling
        for match in matches:
            is_head = not telling or match.end >= telling[-1][1]
            found.add((match.section, POSITIONS[2 * match.is_weak + (not is_head)]))
            if is_head and (not telling or match.start <= telling[0][0]):
                found.add((match.section, "whole"))
    return frozenset(found), is_bare


def _is_suffix(word: str) -> bool:
    return word.isdigit() or any(section in SUFFIXES for section, _ in _cues().get(word, ()))


def _matches(words: tuple[str, ...]) -> Iterator[Match]:
    cues, letters = _cues(), "".join(words)
    bounds = [0, *accumulate(map(len, words))]
    spans = {(start, end) for i, start in enumerate(bounds) for end in bounds[i + 1 :]}
    for word, start, end in zip(words, bounds, bounds[1:], strict=False):
        # Kundentelefon ends in a cue, but electricity is no city.
        if word not in cues and not word.isdigit() and word not in vocabulary().ranks:
            shortest = 2 if word >= "\u3000" else _SHORTEST_PIECE
            for size in range(shortest, min(len(word), _LONGEST_CUE)):
                spans |= {(start, start + size), (end - size, end)}
    for start, end in spans:
        for section, is_weak in cues.get(letters[start:end], ()):
            yield Match(start, end, section, is_weak)


def _longest(matches: list[Match]) -> list[Match]:
    """Without a cue that is part of another: the address of email_address."""
    return [
        own
        for own in matches
        if not any(
            other.start <= own.start and own.end <= other.end and other[:2] != own[:2]
            for other in matches
        )
    ]
