"""What hashes cannot tell later: check digits, and personal details anywhere in a value."""

from typing import NamedTuple

import numpy as np

from attrudf.signature.details import (
    are_dialled,
    unescaped,
    with_email,
    with_iban,
    with_personal_numbers,
)
from attrudf.signature.digit_runs import (
    FEWEST_DIGITS,
    IS_LETTER,
    Numbers,
    are_digits,
    are_fillers,
    digits_by_length,
    find_numbers,
    pass_luhn,
)
from attrudf.signature.spans import Array, Packed, byte_set, fixed_width
from attrudf.signature.texts import MAX_SEARCHED_BYTES


class Scheme(NamedTuple):
    """A check digit that makes the weighted sum of all the digits leave certain remainders."""

    weights: tuple[int, ...]
    modulus: int
    remainders: tuple[int, ...] = (0,)


def _powers(base: int, count: int, modulus: int) -> tuple[int, ...]:
    return tuple(pow(base, exponent, modulus) for exponent in reversed(range(count)))


# The numbers that states give to people. The tests compare these with python-stdnum.
NATIONAL_SCHEMES = {
    "belgian": Scheme((*_powers(10, 9, 97), 10, 1), 97),
    "brazilian": Scheme(tuple(range(11, 0, -1)), 11, (0, 1)),
    "chinese": Scheme(_powers(2, 18, 11), 11, (1,)),
    "czech": Scheme(_powers(10, 10, 11), 11),
    "dutch": Scheme((9, 8, 7, 6, 5, 4, 3, 2, -1), 11),
    "french": Scheme((*_powers(10, 13, 97), 10, 1), 97),
    "norwegian": Scheme((5, 4, 3, 2, 7, 6, 5, 4, 3, 2, 1), 11),
    "polish": Scheme((1, 3, 7, 9, 1, 3, 7, 9, 1, 3, 1), 10),
    "romanian": Scheme((2, 7, 9, 1, 4, 6, 3, 5, 8, 2, 7, 9, -1), 11),
    "turkish": Scheme((*[1] * 10, -1), 10),
}
_SCHEMES = [
    *NATIONAL_SCHEMES.items(),
    ("isbn", Scheme(tuple(range(10, 0, -1)), 11)),
    *(("gtin", Scheme(((3, 1) * 7)[-length:], 10)) for length in (8, 12, 13, 14)),
]

# Signatures store their counts in this order.
CHECKS = (
    "checked",  # all values, but for those that release 0.1.0 summarised
    # The whole value:
    "number",  # of 7 to 19 digits
    "leading_zero",
    "dialled",  # grouped as a phone number is
    "social_security",  # 123-45-6789
    "compact_date",  # 20240131, perhaps with a time
    "leading_date",  # 240131 or 310124, as in many national ids
    "luhn",
    "gtin",
    "isbn",
    "iban",  # anywhere in it, too
    *NATIONAL_SCHEMES,
    # Anywhere in the value:
    "email",
    "phone",
    "card_like",  # with an issuer's prefix and length, whatever its check digit
    "card",
    "ssn_like",  # 123-45-6789, whether or not it can have been issued
    "ssn",
    # The whole value:
    "filler",  # 000-00-0000, which passes no other check
    "cut_short",  # so long that its end was not searched
)

_PADDING = " \t\r\n'\""
_IS_PADDING = byte_set(_PADDING)
_MOST_PADDED_BYTES = 256


def count_checks(
    values: Packed, may_hold_numbers: Array, columns: Array, repeats: Array, width: int
) -> Array:
    """For each of `width` columns, the number of rows that pass each of CHECKS.

    `columns` ascends, and has each column at least once.
    """
    values = unescaped(values)
    passing = {"email": with_email(values)}
    passing["cut_short"] = np.flatnonzero(values.lengths >= MAX_SEARCHED_BYTES)
    if len(chosen := _with_many_digits(values, may_hold_numbers)):
        texts = _trimmed(values, chosen)
        found = _number_checks(texts) | {"iban": with_iban(texts)}
        passing |= {name: chosen[own] for name, own in found.items()}
    counts = np.zeros((width, len(CHECKS)), np.int64)
    firsts = columns.searchsorted(np.arange(width))
    counts[:, CHECKS.index("checked")] = np.add.reduceat(repeats, firsts)
    for name, own in passing.items():
        if len(own):
            rows = np.zeros(len(values), np.int64)
            rows[own] = repeats.take(own)  # once, though a value may pass in several places
            counts[:, CHECKS.index(name)] = np.add.reduceat(rows, firsts)
    return counts


def _with_many_digits(values: Packed, is_wanted: Array) -> Array:
    is_wanted = is_wanted & (values.lengths >= FEWEST_DIGITS)
    if not is_wanted.any():
        return np.zeros(0, np.intp)
    chosen = np.flatnonzero(
        is_wanted & (values.count_flags(are_digits(values.data))[1] >= FEWEST_DIGITS)
    )
    # UUIDs are common, and their many short runs of digits are slow to go through.
    is_uuid = values.lengths[chosen] == 36
    starts = values.starts[chosen[is_uuid]]
    is_uuid[is_uuid] = np.all(
        [values.data[starts + at] == ord("-") for at in (8, 13, 18, 23)], axis=0
    )
    return chosen[~is_uuid]


def _trimmed(values: Packed, chosen: Array) -> Packed:
    """Without padding, quotes, and the .0 that a spreadsheet gives a number."""
    data, starts, lengths = values.data, values.starts[chosen], values.lengths[chosen]
    is_padded = _IS_PADDING[data[starts]] | _IS_PADDING[data[starts + lengths - 1]]
    if len(padded := np.flatnonzero(is_padded & (lengths <= _MOST_PADDED_BYTES))):
        spelt = fixed_width(data, starts[padded], lengths[padded])
        rest = np.strings.lstrip(spelt, _PADDING.encode())
        starts[padded] += np.strings.str_len(spelt) - np.strings.str_len(rest)
        lengths[padded] = np.strings.str_len(np.strings.rstrip(rest, _PADDING.encode()))
    ends = starts + lengths
    lengths -= 2 * ((data[ends - 2] == ord(".")) & (data[ends - 1] == ord("0")))
    if np.array_equal(lengths, values.lengths):
        return values
    return Packed.of(data, starts, lengths)


def _number_checks(values: Packed) -> dict[str, Array]:
    """By check, the values that pass it."""
    if not len((numbers := find_numbers(values)).starts):
        return {}
    # A number that is the whole value may have a bracket or a plus sign before it.
    firsts = values.starts[numbers.owners]
    is_whole = (numbers.starts - firsts <= 2) & ~IS_LETTER[values.data[numbers.starts - 1]]
    is_whole &= numbers.ends - firsts == values.lengths[numbers.owners]
    whole = numbers.select(np.flatnonzero(is_whole))
    passes = _digit_checks(values.data, whole) | {
        "number": np.ones(len(whole.starts), bool),
        "leading_zero": values.data[whole.starts] == ord("0"),
        "dialled": are_dialled(values.data, whole)[0],
        "social_security": whole.are_in_three_groups(3, 2, 4),
    }
    is_filler = passes.pop("filler")
    found = {name: whole.owners.compress(own & ~is_filler) for name, own in passes.items()}
    found["filler"] = whole.owners.compress(is_filler)
    return found | with_personal_numbers(values, numbers, is_whole)


def _digit_checks(data: Array, numbers: Numbers) -> dict[str, Array]:
    """What depends on the digits of each number alone."""
    names = "filler", "luhn", "compact_date", "leading_date", *dict(_SCHEMES)
    passes = dict(zip(names, np.zeros((len(names), len(numbers.starts)), bool), strict=True))
    for own, places in digits_by_length(data, numbers):
        passes["filler"][own] = are_fillers(places)
        if (length := len(places)) == FEWEST_DIGITS:
            continue
        passes["luhn"][own] = pass_luhn(places)
        for name, scheme in _SCHEMES:
            if len(scheme.weights) == length:
                sums = (places * np.array(scheme.weights, np.int16)[:, None]).sum(
                    axis=0, dtype=np.int16
                )
                left = _remainder(sums, scheme.modulus)
                passes[name][own] = (left >= scheme.remainders[0]) & (left <= scheme.remainders[-1])
        a, b, c, d = places[0:8:2] * 10 + places[1:8:2]
        if length in (8, 12, 14):
            passes["compact_date"][own] = (a >= 18) & (a <= 21) & _is_day(c, d)
        passes["leading_date"][own] = _is_day(b, c) | _is_day(b, a)
    return passes


def _remainder(numbers: Array, modulus: int) -> Array:
    return numbers - numbers // modulus * modulus  # NumPy's % is several times slower


def _is_day(month: Array, day: Array) -> Array:
    return (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
