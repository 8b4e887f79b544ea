"""What foreign words and abbreviations mean in English.

Two lists here hold the terms of schemas. They overrule a general dictionary, which
training/word_vectors.py makes. That one is mapped into memory, and only what is looked up is read.
"""

from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from attrudf.signature import Array
from attrudf.words.vocabulary import mapped, vocabulary

# The entries of "en" are English words without their vowels.
LANGUAGES = "en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "ru", "zh"
RANK_OF_A_TERM = 300


class Meaning(NamedTuple):
    words: tuple[str, ...]
    rank: int  # of the word that was looked up, by its frequency in its language


@lru_cache(maxsize=1 << 16)
def meanings(word: str) -> dict[str, Meaning]:
    """By language."""
    headwords, entries = _general_dictionary()
    found = {}
    if len(key := word.encode()) < headwords.itemsize:
        start = end = int(headwords.searchsorted(key))
        while end < len(headwords) and headwords[end] == key:
            end += 1
        for language, rank, english in entries[start:end].tolist():
            found[LANGUAGES[language]] = Meaning((vocabulary().words[english],), rank)
    return found | _glossary().get(word, {})


@cache
def _general_dictionary() -> tuple[Array, Array]:
    """Sorted words; and for each its language, its rank, and the rank of its English word."""
    return mapped("foreign_words.npy"), mapped("translations.npy")


@cache
def _glossary() -> dict[str, dict[str, Meaning]]:
    (_, *languages), *rows = (line.split("|") for line in list_lines("glossary.txt"))
    languages = [language.strip() for language in languages]
    glossary: dict[str, dict[str, Meaning]] = defaultdict(dict)
    for english, *cells in rows:
        meaning = Meaning(tuple(english.strip().split("_")), RANK_OF_A_TERM)
        for language, cell in zip(languages, cells, strict=True):
            for word in cell.split():
                glossary[word][language] = meaning
    return glossary


@cache
def abbreviations() -> dict[str, tuple[str, ...]]:
    entries = (e.split() for line in list_lines("abbreviations.txt") for e in line.split(";"))
    return {form: tuple(meaning.split("_")) for meaning, *forms in entries for form in forms}


def list_lines(name: str) -> list[str]:
    """The lines of a list in this package, without its comments."""
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
