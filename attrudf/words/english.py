"""A table's names in plain English: 'Kundennummer' and 'CUSNBR' are both 'customer number'.

The names of one table are read together, since a word alone does not tell its language: 'data' is a
date in Italian, and 'pays' a country in French.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial

from attrudf.words.dictionaries import LANGUAGES, RANK_OF_A_TERM, abbreviations, meanings
from attrudf.words.splitting import (
    LONGEST_GLUED,
    RANK_OF_A_SHORT_FORM,
    SHORT_FORMS,
    is_han,
    is_inflected,
    likeliest_split,
    name_runs,
    rank_of_piece,
    singular,
    words_of_run,
)
from attrudf.words.vocabulary import COMMON_RANK, vocabulary

Words = tuple[str, ...]

_NOUN_FIRST = "fr", "es", "it", "pt", "pl", "ru"  # date_naissance, where English has birth_date
_COMPOUNDING = "de", "nl", "sv"
_LINKS = "s", "n", "en", "e"  # between the parts of a compound, as in Geburt-s-datum
_TWO_LETTER_PIECES = frozenset({"nr", "dt", "nm", "cd", "yr", "wt", "tm", "ln"})
_TELLING_LENGTH = 4  # a shorter word may be an abbreviation in any language
_FOREIGN_SHARE = 0.25  # of a table's telling words
_SHORT_AND_COMMON = 5000  # rarer words of three letters would split almost any run
_RANK_OF_A_RARE, _RANK_OF_AN_UNKNOWN = 40_000, 10**6
_FEWEST_PREFIXED, _PREFIX_LENGTHS = 4, (2, 3)
_NUMBER_SIGN = re.compile(r"^#|#$| # ")
# The same in any language, whatever its dictionary makes of them.
UNITS = frozenset("mm cm km ft sq sqft mg kg lb lbs oz ml ms kb mb gb kw kwh usd eur gbp".split())  # noqa: SIM905


def in_english(names: Sequence[str]) -> list[Words]:
    """The words of each of one table's column names."""
    return in_language(names, language_of(names))


def in_language(names: Sequence[str], language: str) -> list[Words]:
    """The same, where the language is known."""
    all_runs = _without_glued_prefix(list(map(_runs, names)), language)
    return [_of_runs(runs, language) for runs in all_runs]


def language_of(names: Sequence[str]) -> str:
    """English, unless enough of their words are of one other language."""
    runs = {run for name in names for run in _runs(name) if len(run) >= _TELLING_LENGTH}
    votes: Counter[str] = Counter()
    for run in sorted(runs):
        votes.update(_votes(run))
    best = max(LANGUAGES, key=votes.__getitem__)
    return best if votes[best] > _FOREIGN_SHARE * len(runs) else "en"


@lru_cache(maxsize=1 << 16)
def _runs(name: str) -> Words:
    with suppress(UnicodeError):  # LÃ¤nge is UTF-8 that was read in another encoding
        name = name.encode("cp1252").decode()
    return name_runs(_NUMBER_SIGN.sub(" nr ", name))


@lru_cache(maxsize=1 << 16)
def _votes(run: str) -> dict[str, float]:
    """About 1 for each language that has the word, unless it is plainly English."""
    if run.isdigit() or run in SHORT_FORMS or run in abbreviations():
        return {}
    if vocabulary().ranks.get(singular(run), _RANK_OF_AN_UNKNOWN) < COMMON_RANK:
        return {}
    if found := meanings(run):
        # The rank only breaks ties.
        return {language: 1 + 1 / own.rank for language, own in found.items() if language != "en"}
    if _is_english(run) or _english_pieces(run):
        return {}
    return {language: 1 for language in _COMPOUNDING if _is_compound(run, language)}


@lru_cache(maxsize=1 << 16)
def _is_english(word: str) -> bool:
    return vocabulary().row_of(word) >= 0


def _is_compound(run: str, language: str) -> bool:
    pieces = _foreign_pieces(run, language)
    return any(len(piece) >= _TELLING_LENGTH and language in meanings(piece) for piece in pieces)


def _without_glued_prefix(all_runs: list[Words], language: str) -> list[Words]:
    """CMNAME, CMADDR and CMCITY start with two letters that stand for their table."""
    if len(all_runs) < _FEWEST_PREFIXED or not all(all_runs):
        return all_runs
    firsts = {runs[0] for runs in all_runs}

    def known_after(length: int) -> int:
        words = (_of_run(first[length:], language) for first in firsts if first[length:])
        return sum(all(map(_is_english, own)) and max(map(len, own)) > 1 for own in words)

    lengths = [length for length in _PREFIX_LENGTHS if len({f[:length] for f in firsts}) == 1]
    if not lengths or len(firsts) < _FEWEST_PREFIXED:
        return all_runs
    length = max([0, *lengths], key=known_after)
    return [tuple(filter(None, (runs[0][length:], *runs[1:]))) for runs in all_runs]


@lru_cache(maxsize=1 << 16)
def _of_runs(runs: Words, language: str) -> Words:
    ordered = runs[::-1] if language in _NOUN_FIRST else runs
    return tuple(word for run in ordered for word in _of_run(run, language))


@lru_cache(maxsize=1 << 16)
def _of_run(run: str, language: str) -> Words:
    """The first reading that works: a whole word before a glued one, and the table's language
    before English."""
    if run.isdigit() or len(run) > LONGEST_GLUED:
        return words_of_run(run)
    if is_han(run):
        pieces = likeliest_split(run, _rank_of_han)
        return tuple(word for piece in pieces for word in _translated(piece, "zh") or (piece,))
    run = run.casefold()  # as the dictionaries spell Straße
    if run in UNITS:
        return (run,)
    if language != "en" and language in meanings(run):
        return _translated(run, language)
    if run in abbreviations() or run in SHORT_FORMS or _is_english(run):
        return _spelt_out(run)
    if run.endswith("s") and _is_english(run[:-1]):
        return _spelt_out(run[:-1])
    if language != "en" and (pieces := _foreign_pieces(run, language)):
        pieces = pieces[::-1] if language in _NOUN_FIRST else pieces
        words = (_translated(p, language) or _spelt_out(p) for p in pieces if p not in _LINKS)
        return tuple(word for own in words for word in own)
    if is_inflected(run):
        return (singular(run),)
    if "en" in meanings(run):  # it has lost its vowels
        return _translated(run, "en")
    # A long word that is no English one is foreign, whatever the table's other names are.
    if len(run) > _TELLING_LENGTH and meanings(run) and not _english_pieces(run):
        return _translated(run, min(meanings(run), key=lambda own: meanings(run)[own].rank))
    pieces = _english_pieces(run) or _initial_and_abbreviation(run)
    return tuple(word for piece in pieces for word in _spelt_out(piece)) or (run,)


def _initial_and_abbreviation(run: str) -> Words:
    """Where names have six letters, UPRC is a unit price and EMPN an employee's number."""
    for pieces in ((run[:1], run[1:]), (run[:-1], run[-1:])):
        rest = max(pieces, key=len)
        if len(rest) > 2 and (rest in abbreviations() or rest in SHORT_FORMS):
            return pieces
    return ()


def _spelt_out(word: str) -> Words:
    return abbreviations().get(word) or SHORT_FORMS.get(word) or (singular(word),)


def _translated(word: str, language: str) -> Words:
    meaning = meanings(word).get(language)
    return tuple(word for own in meaning.words for word in _spelt_out(own)) if meaning else ()


@lru_cache(maxsize=1 << 16)
def _english_pieces(run: str) -> Words:
    """Empty if it falls only into scraps, as 'his-to-logic' does."""
    pieces = likeliest_split(run, _rank_of_english) if len(run) <= LONGEST_GLUED else ()
    scraps = [p for p in pieces if len(p) < _TELLING_LENGTH and _spelt_out(p) == (p,) != ("id",)]
    return pieces if len(scraps) < 2 or len(pieces) == 2 else ()


def _rank_of_english(piece: str) -> int | None:
    if piece in _TWO_LETTER_PIECES or (len(piece) > 2 and piece in abbreviations()):
        return RANK_OF_A_SHORT_FORM
    rank = rank_of_piece(piece)
    if len(piece) >= _TELLING_LENGTH:
        return rank or (_RANK_OF_A_RARE if _is_english(piece) else None)
    return rank if rank and (rank < _SHORT_AND_COMMON or len(piece) == 2) else None


def _foreign_pieces(run: str, language: str) -> Words:
    """Empty unless at least one of them is of that language."""
    if len(run) > LONGEST_GLUED:
        return ()
    pieces = likeliest_split(run, partial(_rank_of_foreign, language))
    is_foreign = any(len(piece) > 2 and language in meanings(piece) for piece in pieces)
    return pieces if is_foreign and pieces[0] not in _LINKS else ()


def _rank_of_foreign(language: str, piece: str) -> int | None:
    if piece in _LINKS:
        return RANK_OF_A_SHORT_FORM if language in _COMPOUNDING else None
    meaning = meanings(piece).get(language) if len(piece) > 2 else None
    if meaning and (len(piece) >= _TELLING_LENGTH or meaning.rank == RANK_OF_A_TERM):
        return max(meaning.rank, RANK_OF_A_SHORT_FORM // 10)
    return _rank_of_english(piece)


def _rank_of_han(piece: str) -> int | None:
    meaning = meanings(piece).get("zh")
    return meaning.rank if meaning else _RANK_OF_AN_UNKNOWN if len(piece) == 1 else None
