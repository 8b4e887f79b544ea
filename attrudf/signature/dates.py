"""Reads dates and times out of text, however they are spelt.

Dates go on the number line as years with a fraction, so that they compare with a column of years.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from attrudf.signature.numbers import IS_DIGIT, MAX_NUMBER_BYTES, byte_set, read_digits
from attrudf.signature.patterns import Words
from attrudf.signature.spans import Array, Packed, blocks_at, mix

_DAYS_PER_YEAR = 365.2425
_SECONDS_PER_DAY = 86400
_LAST_TWO_DIGIT_YEAR = 2049
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_CODES = np.array([int.from_bytes(month.encode(), "little") for month in _MONTHS], np.uint64)
_STARTS_A_DATE = IS_DIGIT | byte_set("".join(month[0] for month in _MONTHS))
_JOINS_A_DATE = byte_set("-/.")


class Dates(NamedTuple):
    indexes: Array  # of the values that are dates
    years: Array
    hashes: Array  # alike for 01/02/2024 and 02/01/2024, since one value cannot tell which is meant


def to_datetime(years: float) -> datetime:
    seconds = round((years - 1970) * _DAYS_PER_YEAR * _SECONDS_PER_DAY)
    return datetime(1970, 1, 1) + timedelta(seconds=seconds)


def read_dates(values: Packed, words: Words) -> Dates:
    """2024-01-31, 31/01/24, 1/31/2024, 31-JAN-24, January 31st, 2024: each with any time."""
    indexes = np.flatnonzero((words.counts >= 3) & (values.lengths <= MAX_NUMBER_BYTES))
    indexes = indexes[_STARTS_A_DATE[words.data[words.starts[words.firsts[indexes]]]]]
    indexes = indexes[IS_DIGIT[words.data[words.starts[words.firsts[indexes] + 2]]]]
    if not len(indexes):
        return Dates(indexes, np.zeros(0), np.zeros(0, np.uint64))
    fields = words.firsts[indexes] + np.arange(3)[:, None]
    starts = words.starts[fields]
    numbers, lengths = (a.reshape(3, -1) for a in read_digits(words.data, starts.ravel()))
    named = _month_numbers(words, fields[:2])
    first, second, third = numbers

    year_leads = lengths[0] == 4
    year, year_length = np.where(year_leads, first, third), np.where(year_leads, 4, lengths[2])
    year = np.where(
        year_length == 2, _LAST_TWO_DIGIT_YEAR - (_LAST_TWO_DIGIT_YEAR - year) % 100, year
    )
    month_leads = (named[0] > 0) | ((first <= 12) & (named[1] == 0) & ~year_leads)
    month = np.where(month_leads, first + named[0], second + named[1])
    day = np.where(year_leads, third, np.where(month_leads, second, first))

    joints = values.data[starts[1:] - 1]
    ends = starts[2] + lengths[2]
    is_date = (named.sum(axis=0) > 0) | (_JOINS_A_DATE[joints[0]] & (joints[0] == joints[1]))
    is_date &= (year_length == 4) | ((year_length == 2) & ~_JOINS_A_DATE[values.data[ends]])
    is_date &= (
        (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (year >= 1) & (year < 9999.5)
    )
    year, month, day = (field[is_date].astype(np.int64) for field in (year, month, day))
    seconds = np.nan_to_num(read_clock(values.data, ends[is_date], after_date=True))

    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]").view(np.int64) + day - 1 + seconds / _SECONDS_PER_DAY
    either_order = (year * 32 + np.minimum(day, month)) * 32 + np.maximum(day, month)
    hashes = mix((either_order * _SECONDS_PER_DAY + seconds).view(np.uint64))
    return Dates(indexes[is_date], 1970 + days / _DAYS_PER_YEAR, hashes)


def _month_numbers(words: Words, fields: Array) -> Array:
    """1 to 12 where a word starts like a month's name, else 0."""
    starts = blocks_at(words.data, words.starts[fields]) & np.uint64(0xFFFFFF)
    numbers = np.zeros(fields.shape, np.int64)
    is_word = ~IS_DIGIT[words.data[words.starts[fields]]]
    numbers[is_word] = (starts[is_word][:, None] == _MONTH_CODES) @ np.arange(1, 13)
    return numbers


def read_clock(data: Array, positions: Array, *, after_date: bool = False) -> Array:
    """The seconds since midnight of h:mm or h:mm:ss at each position, NaN where there is none."""
    result = np.full(len(positions), np.nan)
    has_room = data[positions] != 0
    starts = positions + after_date
    timed = np.flatnonzero(
        has_room & ((data[starts + 1] == ord(":")) | (data[starts + 2] == ord(":")))
    )
    timed = timed[IS_DIGIT[data[starts[timed]]]]
    if not len(timed):
        return result
    hours, length = read_digits(data, starts[timed])
    ends = starts[timed] + length
    minutes, length = read_digits(data, ends + 1)
    is_clock = (data[ends] == ord(":")) & (length == 2) & (minutes < 60)
    timed, hours, minutes, ends = (
        timed[is_clock],
        hours[is_clock],
        minutes[is_clock],
        ends[is_clock] + 3,
    )
    has_seconds = data[ends] == ord(":")
    seconds, length = read_digits(data, ends + has_seconds)
    ends += has_seconds + length
    half_of_day = blocks_at(data, ends + (data[ends] == ord(" "))).astype("<u2") | 0x2020
    is_am, is_pm = (half_of_day == int.from_bytes(mark, "little") for mark in (b"am", b"pm"))
    hours = np.where(is_am | is_pm, hours % 12 + 12 * is_pm, hours)
    result[timed] = (hours * 60 + minutes) * 60 + seconds
    return result
