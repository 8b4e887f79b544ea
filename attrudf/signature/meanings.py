"""What each value reads as: a number, a date, a time or words.

The usual spellings are read for all values at once, and the others one by one, by the patterns of
`attrudf.spellings`. Dates go on the number line as years with a fraction, so that they compare with
a column of years.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attrudf.signature.model import Form
from attrudf.signature.patterns import Words
from attrudf.signature.spans import BLOCK, Array, Packed, blocks_at, byte_set, fixed_width, mix
from attrudf.signature.texts import MAX_VALUE_BYTES, Texts
from attrudf.spellings import (
    CURRENCY_SIGNS,
    FIRST_TWO_DIGIT_YEAR,
    FULL_WIDTH,
    MONTHS,
    plain_spelling,
)

MAX_NUMBER_BYTES = 48
_EXACT_DIGITS = 15  # what a double holds
_MOST_WORDS_OF_A_QUANTITY = 5
_POWERS_OF_TEN = 10.0 ** np.arange(MAX_NUMBER_BYTES + 1)
_EACH_BYTE = 0x0101010101010101
_DAYS_PER_YEAR = 365.2425
_SECONDS_PER_DAY = 86400
_MONTH_CODES = np.array([int.from_bytes(name[:3].encode(), "little") for name in MONTHS], np.uint64)
_IS_DIGIT, _IS_SIGN, _IS_MARK, _NEGATES = map(byte_set, ("0123456789", "+-", ".,", "-("))
_COMES_BEFORE = byte_set(f" +-({CURRENCY_SIGNS}\N{NO-BREAK SPACE}")
_COMES_AFTER = byte_set(f" %){CURRENCY_SIGNS}\N{NO-BREAK SPACE}")
_MAY_END_A_NUMBER = _IS_DIGIT | byte_set(f"-){CURRENCY_SIGNS}{FULL_WIDTH}")
_MAY_START_A_NUMBER = _IS_DIGIT | np.isin(np.arange(256), [0xC2, 0xE2, 0xEF])  # or a symbol
_STARTS_A_DATE = _IS_DIGIT | byte_set("".join(name[0] for name in MONTHS))
_JOINS_A_DATE = byte_set("-/.")


class Meanings(NamedTuple):
    forms: Array
    numbers: Array  # the place on the number line, or NaN
    hashes: Array  # equal for the spellings of one value
    worded: Array  # the indexes of the values that are not plain numbers
    worded_values: Packed
    words: Words


def read_meanings(values: Packed, spellings: Array) -> Meanings:
    """`spellings` are the hashes of the values' bytes."""
    meanings = _read_usual_spellings(values, spellings)
    if not len(meanings.worded):
        return meanings
    unusual = meanings.worded[_may_be_unusual_numbers(meanings)]
    if not len(unusual):
        return meanings
    spelt = fixed_width(values.data, values.starts[unusual], values.lengths[unusual]).tolist()
    plain = Texts.of(plain_spelling(text.decode(errors="replace")) for text in spelt)
    packed = Packed.of(plain.data, plain.starts, plain.lengths.clip(max=MAX_VALUE_BYTES))
    respelt = _read_usual_spellings(packed, spellings[unusual])
    is_read = respelt.forms < Form.QUANTITY
    for own, new in zip(meanings[:3], respelt[:3], strict=True):
        own[unusual[is_read]] = new[is_read]
    return meanings


def _may_be_unusual_numbers(meanings: Meanings) -> Array:
    """A quick test of the worded values, so that few take the slow way through a pattern.

    It passes 1 234,5, 1'234, 1,23,456, 1.234.567, 1.5e3, 300-, and symbols outside ASCII.
    """
    texts, words = meanings.worded_values, meanings.words
    data, forms = texts.data, meanings.forms[meanings.worded]
    is_open = (forms == Form.QUANTITY) | (forms == Form.TEXT)
    chosen = np.flatnonzero(is_open & (texts.lengths <= MAX_NUMBER_BYTES))
    first = words.firsts[chosen]
    may_start = _MAY_START_A_NUMBER[data[words.starts[first]]]
    if not may_start.any():
        return chosen[:0]
    chosen, first = chosen[may_start], first[may_start]
    starts, ends = words.starts[first], texts.starts[chosen] + texts.lengths[chosen]
    counts, first_length = words.counts[chosen], words.lengths[first]
    head, tail = (
        blocks_at(data, at).astype("<u4") for at in (starts, np.maximum(ends - 4, starts))
    )
    last = first + counts - 1
    separator, last_separator = data[starts + first_length], data[words.starts[last] - 1]

    group = words.lengths[np.minimum(first + 1, last)] + (separator == ord(","))
    has_fraction = _IS_MARK[last_separator] & (last_separator != separator)
    # Neither a telephone number, whose last group is longer, nor an IP address.
    ends_in_group = (words.lengths[last] == 3) & ((counts < 4) | (separator != ord(".")))
    is_grouped = (first_length <= 3) & (counts > 1) & (group >= 3) & (has_fraction | ends_in_group)
    has_exponent = counts == 1 + _IS_MARK[separator]
    has_exponent &= np.any([data[ends - back] | 0x20 == ord("e") for back in (2, 3, 4)], axis=0)
    has_exponent &= (counts > 1) | (data[starts + 1] | 0x20 == ord("e"))
    is_unusual = is_grouped | has_exponent | ((head | tail) & 0x80808080 > 0)
    last_byte = data[ends - 1]
    return chosen[(is_unusual & _MAY_END_A_NUMBER[last_byte]) | (last_byte == ord("-"))]


def _read_usual_spellings(values: Packed, spellings: Array) -> Meanings:
    numbers, digits = _read_numbers(values)
    forms = np.where(numbers == np.floor(numbers), Form.INTEGER, Form.DECIMAL)
    hashes = np.where(digits <= _EXACT_DIGITS, mix(~numbers.view(np.uint64)), spellings)

    worded = np.flatnonzero(digits == 0)
    texts = values.select(worded)
    words = Words.of(texts)
    if len(worded):
        read = _read_words(texts, words, spellings[worded])
        forms[worded], numbers[worded], hashes[worded] = read
    return Meanings(forms, numbers, hashes, worded, texts, words)


def _read_words(texts: Packed, words: Words, spellings: Array) -> tuple[Array, Array, Array]:
    has_words = words.counts > 0
    forms = np.where(has_words, Form.TEXT, Form.BLANK)
    hashes = np.where(has_words, words.value_hashes(), spellings)
    numbers = np.full(len(texts), np.nan)

    numeric_words = np.flatnonzero(_IS_DIGIT.take(words.data.take(words.starts)))
    if not len(numeric_words):
        return forms, numbers, hashes
    owners = words.owners[numeric_words]
    is_quantity = np.diff(owners, prepend=-1) > 0
    is_quantity &= words.counts[owners] <= _MOST_WORDS_OF_A_QUANTITY
    is_quantity &= texts.lengths[owners] <= MAX_NUMBER_BYTES
    owners, starts = owners[is_quantity], words.starts[numeric_words[is_quantity]]
    is_negative = (starts == texts.starts[owners] + 1) & (texts.data[starts - 1] == ord("-"))
    numbers[owners] = _read_unsigned(texts.data, starts).values * np.where(is_negative, -1, 1)
    forms[owners] = Form.QUANTITY

    seconds = _read_clocks(texts.data, texts.starts[owners])[0]
    timed = ~np.isnan(seconds)
    forms[owners[timed]], numbers[owners[timed]] = Form.TIME, seconds[timed] / 3600

    dated, years, date_hashes = _read_dates(texts, words)
    forms[dated], numbers[dated], hashes[dated] = Form.DATE, years, date_hashes
    return forms, numbers, hashes


@dataclass
class _Numbers:
    values: Array
    digits: Array  # how many were read; 0 where there is no number
    ends: Array
    has_point: Array


def _read_digits(data: Array, positions: Array) -> tuple[Array, Array]:
    """The value and the length of the run of digits at each position."""
    block = blocks_at(data, positions) ^ ord("0") * _EACH_BYTE
    not_digits = ((block + 0x76 * _EACH_BYTE) | block) & 0x80 * _EACH_BYTE
    count = np.bitwise_count(~not_digits & (not_digits - 1)) >> 3
    # Push out what follows the digits, then join neighbours: into pairs, fours and eights.
    block <<= 64 - 8 * count
    for bits, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
        block = (block * 10 ** (bits // 8) + (block >> bits)) & mask
    values, lengths = block.view(np.int64).astype(float), count.astype(np.int64)
    if len(longer := np.flatnonzero(count == BLOCK)):
        rest, rest_lengths = _read_digits(data, positions[longer] + BLOCK)
        values[longer] = values[longer] * _POWERS_OF_TEN[rest_lengths] + rest
        lengths[longer] += rest_lengths
    return values, lengths


def _read_unsigned(data: Array, starts: Array, point: str = ".", grouping: str = ",") -> _Numbers:
    """The number at each start. The caller keeps values within MAX_NUMBER_BYTES."""
    values, digits = _read_digits(data, starts)
    ends = starts + digits
    grouped = np.flatnonzero((data[ends] == ord(grouping)) & (digits > 0) & (digits <= 3))
    while len(grouped):
        group, length = _read_digits(data, ends[grouped] + 1)
        grouped, group = grouped[length == 3], group[length == 3]
        values[grouped] = values[grouped] * 1000 + group
        digits[grouped] += 3
        ends[grouped] += 4
        grouped = grouped[data[ends[grouped]] == ord(grouping)]
    has_point = data[ends] == ord(point)
    if len(pointed := np.flatnonzero(has_point)):
        fraction, length = _read_digits(data, ends[pointed] + 1)
        scale = _POWERS_OF_TEN[length]
        values[pointed] = (values[pointed] * scale + fraction) / scale
        digits[pointed] += length
        ends[pointed] += length + 1
    return _Numbers(values, digits, ends, has_point)


def _read_numbers(values: Packed) -> tuple[Array, Array]:
    """Each value as a number, NaN where it is more or less than one, and its count of digits."""
    data = values.data
    result, digits = np.full(len(values), np.nan), np.zeros(len(values), np.int64)
    starts, is_negative = _skip(data, values.starts, _COMES_BEFORE)
    first = data[starts]
    could_be = (_IS_DIGIT[first] | (first == ord("."))) & (values.lengths <= MAX_NUMBER_BYTES)
    left = np.flatnonzero(could_be)
    for point, grouping in (".,", ",."):
        if not len(left):
            break
        found = _read_unsigned(data, starts[left], point, grouping)
        if point == ".":
            _read_scientific(data, starts[left], found)
        ends = _skip(data, found.ends, _COMES_AFTER)[0]
        is_whole = ends == values.starts[left] + values.lengths[left]
        is_whole &= (found.digits > 0) & np.isfinite(found.values)
        if point == ",":  # without a decimal comma, 192.168.100.200 is no number
            is_whole &= found.has_point
        result[left[is_whole]] = found.values[is_whole]
        digits[left[is_whole]] = found.digits[is_whole]
        left = left[~is_whole & _IS_MARK[data[found.ends]]]
    return np.where(is_negative, 0.0 - result, result), digits


def _skip(data: Array, positions: Array, skipped: Array) -> tuple[Array, Array]:
    """The positions after any `skipped` bytes, and whether a minus was among those."""
    positions = positions.copy()
    saw_minus = np.zeros(len(positions), bool)
    moving = np.flatnonzero(skipped[data[positions]])
    while len(moving):
        saw_minus[moving] |= _NEGATES[data[positions[moving]]]
        positions[moving] += 1
        moving = moving[skipped[data[positions[moving]]]]
    return positions, saw_minus


def _read_scientific(data: Array, starts: Array, found: _Numbers) -> None:
    """Add exponents, and round long numbers rightly, through NumPy's slower parser."""
    has_no_groups = found.ends - starts == found.digits + found.has_point
    marked = np.flatnonzero(((data[found.ends] | 0x20) == ord("e")) & (found.digits > 0))
    marked = marked[_IS_SIGN[data[found.ends[marked] + 1]]]  # 12e34 is more often a hex code
    is_hard = found.digits > _EXACT_DIGITS
    if len(marked):
        length = _read_digits(data, found.ends[marked] + 2)[1]
        found.ends[marked] += np.where(length > 0, length + 2, 0)
        is_hard[marked] = True
    if len(hard := np.flatnonzero(is_hard & has_no_groups)):
        spelt = fixed_width(data, starts[hard], found.ends[hard] - starts[hard])
        with np.errstate(over="ignore"):
            found.values[hard] = spelt.astype(float)


def date_text(years: float) -> str:
    """A place on the number line as PostgreSQL writes a timestamp."""
    seconds = round((min(max(years, -9999), 10_000) - 1970) * _DAYS_PER_YEAR * _SECONDS_PER_DAY)
    text = str(np.datetime64(seconds, "s")).replace("T", " ")
    year, rest = int(text[:-15]), text[-15:]
    return text if year > 0 else f"{1 - year:04}{rest} BC"


def _read_dates(values: Packed, words: Words) -> tuple[Array, Array, Array]:
    """2024-01-31, 31/01/24, 1/31/2024, 31-JAN-24, January 31st, 2024: each with any time.

    Returns which values are dates, their years and their hashes. 01/02/2024 and 02/01/2024 share a
    hash, since one value cannot tell which is meant.
    """
    indexes = np.flatnonzero((words.counts >= 3) & (values.lengths <= MAX_NUMBER_BYTES))
    indexes = indexes[_STARTS_A_DATE[words.data[words.starts[words.firsts[indexes]]]]]
    indexes = indexes[_IS_DIGIT[words.data[words.starts[words.firsts[indexes] + 2]]]]
    if not len(indexes):
        return indexes, np.zeros(0), np.zeros(0, np.uint64)
    fields = words.firsts[indexes] + np.arange(3)[:, None]
    starts = words.starts[fields]
    numbers, lengths = (a.reshape(3, -1) for a in _read_digits(words.data, starts.ravel()))
    named = _month_numbers(words, fields[:2])
    first, second, third = numbers

    year_leads = lengths[0] == 4
    year, year_length = np.where(year_leads, first, third), np.where(year_leads, 4, lengths[2])
    in_century = FIRST_TWO_DIGIT_YEAR + (year - FIRST_TWO_DIGIT_YEAR) % 100
    year = np.where(year_length == 2, in_century, year)
    separators = values.data[starts[1:] - 1]
    may_lead = (first <= 12) & ((separators[0] != ord(".")) | (second > 12))
    month_leads = (named[0] > 0) | (may_lead & (named[1] == 0) & ~year_leads)
    month = np.where(month_leads, first + named[0], second + named[1])
    day = np.where(year_leads, third, np.where(month_leads, second, first))

    ends = starts[2] + lengths[2]
    is_date = (named.sum(axis=0) > 0) | (
        _JOINS_A_DATE[separators[0]] & (separators[0] == separators[1])
    )
    is_date &= (year_length == 4) | ((year_length == 2) & ~_JOINS_A_DATE[values.data[ends]])
    is_date &= (
        (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31) & (year >= 1) & (year < 9999.5)
    )
    year, month, day = (field[is_date].astype(np.int64) for field in (year, month, day))
    indexes, ends = indexes[is_date], ends[is_date]
    value_ends = values.starts[indexes] + values.lengths[indexes]
    # PostgreSQL writes 0044-03-15 BC, and DuckDB 0044-03-15 (BC).
    after_day = blocks_at(values.data, ends)
    is_marked = after_day & 0xFF_FFFF_FFFF == int.from_bytes(b" (BC)", "little")
    is_bc = blocks_at(values.data, value_ends - 3).astype("<u4") == int.from_bytes(b" BC", "little")
    year = np.where(is_marked | is_bc, 1 - year, year)
    ends += 5 * is_marked + (after_day & 0xFF == ord(","))
    clocks, ends = _read_clocks(values.data, ends + (ends < value_ends))
    seconds = np.nan_to_num(clocks).astype(np.int64)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]").view(np.int64) + day - 1

    if len(zoned := np.flatnonzero((ends < value_ends) & ~np.isnan(clocks))):
        offsets = _zone_offsets(values.data, ends[zoned], value_ends[zoned])
        zoned, offsets = zoned[offsets != 0], offsets[offsets != 0]
        more_days, seconds[zoned] = np.divmod(seconds[zoned] - offsets, _SECONDS_PER_DAY)
        days[zoned] += more_days
        months = days[zoned].astype("datetime64[D]").astype("datetime64[M]")
        year[zoned], month[zoned] = np.divmod(months.view(np.int64) + 1970 * 12, 12)
        month[zoned] += 1
        day[zoned] = days[zoned] - months.astype("datetime64[D]").view(np.int64) + 1
    either_order = (year * 32 + np.minimum(day, month)) * 32 + np.maximum(day, month)
    hashes = mix((either_order * _SECONDS_PER_DAY + seconds).astype(float).view(np.uint64))
    return indexes, 1970 + (days + seconds / _SECONDS_PER_DAY) / _DAYS_PER_YEAR, hashes


def _zone_offsets(data: Array, starts: Array, ends: Array) -> Array:
    """The seconds ahead of UTC of each span that is +hh, +hhmm or +hh:mm; else 0."""
    signs = starts + (data[starts] == ord(" "))
    number, digits = _read_digits(data, signs + 1)
    has_colon = (digits == 2) & (data[signs + 3] == ord(":"))
    hours, minutes = np.divmod(np.where(digits == 2, 100 * number, number), 100)
    minutes += has_colon * _read_digits(data, signs + 1 + 3 * has_colon)[0]
    is_zone = _IS_SIGN[data[signs]] & np.isin(digits, (2, 4))
    is_zone &= signs + 1 + digits + 3 * has_colon == ends
    offsets = (hours * 60 + minutes) * np.where(data[signs] == ord("-"), -60, 60)
    return np.where(is_zone, offsets, 0).astype(np.int64)


def _month_numbers(words: Words, fields: Array) -> Array:
    """1 to 12 where a word starts like a month's name, else 0."""
    starts = blocks_at(words.data, words.starts[fields]) & np.uint64(0xFFFFFF)
    numbers = np.zeros(fields.shape, np.int64)
    is_word = ~_IS_DIGIT[words.data[words.starts[fields]]]
    numbers[is_word] = (starts[is_word][:, None] == _MONTH_CODES) @ np.arange(1, 13)
    return numbers


def _read_clocks(data: Array, starts: Array) -> tuple[Array, Array]:
    """The seconds since midnight of any h:mm[:ss[.f]] [PM] at each start, or NaN, and its end."""
    clocks, clock_ends = np.full(len(starts), np.nan), starts.copy()
    timed = np.flatnonzero((data[starts + 1] == ord(":")) | (data[starts + 2] == ord(":")))
    timed = timed[_IS_DIGIT[data[starts[timed]]]]
    if not len(timed):
        return clocks, clock_ends
    hours, length = _read_digits(data, starts[timed])
    ends = starts[timed] + length
    minutes, length = _read_digits(data, ends + 1)
    is_clock = (data[ends] == ord(":")) & (length == 2) & (minutes < 60)
    timed, hours, minutes, ends = (own[is_clock] for own in (timed, hours, minutes, ends + 3))
    has_seconds = data[ends] == ord(":")
    seconds, length = _read_digits(data, ends + has_seconds)
    ends += has_seconds + length
    if len(pointed := np.flatnonzero(has_seconds & (data[ends] == ord(".")))):
        ends[pointed] += 1 + _read_digits(data, ends[pointed] + 1)[1]
    halves = ends + (data[ends] == ord(" "))
    half_of_day = blocks_at(data, halves).astype("<u2") | 0x2020
    is_am, is_pm = (half_of_day == int.from_bytes(mark, "little") for mark in (b"am", b"pm"))
    hours = np.where(is_am | is_pm, hours % 12 + 12 * is_pm, hours)
    clocks[timed] = (hours * 60 + minutes) * 60 + seconds
    clock_ends[timed] = np.where(is_am | is_pm, halves + 2, ends)
    return clocks, clock_ends
