"""What each value reads as: a number, a date, a time or words."""

from typing import NamedTuple

import numpy as np

from attrudf.signature.dates import read_clock, read_dates
from attrudf.signature.model import Form
from attrudf.signature.numbers import (
    EXACT_DIGITS,
    IS_DIGIT,
    MAX_NUMBER_BYTES,
    read_numbers,
    read_unsigned,
)
from attrudf.signature.patterns import Words
from attrudf.signature.spans import Array, Packed, mix

_MOST_WORDS_OF_A_QUANTITY = 5


class Meanings(NamedTuple):
    forms: Array
    numbers: Array  # the place on the number line, or NaN
    hashes: Array  # equal for the spellings of one value
    worded: Array  # the indexes of the values that are not plain numbers
    worded_values: Packed
    words: Words


def read_meanings(values: Packed, spellings: Array) -> Meanings:
    """`spellings` are the hashes of the values as they stand."""
    numbers, digits = read_numbers(values)
    forms = np.where(numbers == np.floor(numbers), Form.INTEGER, Form.DECIMAL)
    hashes = np.where(digits <= EXACT_DIGITS, mix(~numbers.view(np.uint64)), spellings)

    worded = np.flatnonzero(digits == 0)
    texts = values.select(worded)
    words = Words.of(texts)
    if len(worded):
        forms[worded], numbers[worded], hashes[worded] = _read_words(
            texts, words, spellings[worded]
        )
    return Meanings(forms, numbers, hashes, worded, texts, words)


def _read_words(texts: Packed, words: Words, spellings: Array) -> tuple[Array, Array, Array]:
    has_words = words.counts > 0
    forms = np.where(has_words, Form.TEXT, Form.BLANK)
    hashes = np.where(has_words, words.value_hashes(), spellings)
    numbers = np.full(len(texts), np.nan)

    numeric_words = np.flatnonzero(IS_DIGIT.take(words.data.take(words.starts)))
    if not len(numeric_words):
        return forms, numbers, hashes
    owners = words.owners[numeric_words]
    is_quantity = np.diff(owners, prepend=-1) > 0
    is_quantity &= words.counts[owners] <= _MOST_WORDS_OF_A_QUANTITY
    is_quantity &= texts.lengths[owners] <= MAX_NUMBER_BYTES
    owners, starts = owners[is_quantity], words.starts[numeric_words[is_quantity]]
    is_negative = (starts == texts.starts[owners] + 1) & (texts.data[starts - 1] == ord("-"))
    numbers[owners] = read_unsigned(texts.data, starts).values * np.where(is_negative, -1, 1)
    forms[owners] = Form.QUANTITY

    seconds = read_clock(texts.data, texts.starts[owners])
    timed = ~np.isnan(seconds)
    forms[owners[timed]], numbers[owners[timed]] = Form.TIME, seconds[timed] / 3600

    dates = read_dates(texts, words)
    forms[dates.indexes], numbers[dates.indexes] = Form.DATE, dates.years
    hashes[dates.indexes] = dates.hashes
    return forms, numbers, hashes
