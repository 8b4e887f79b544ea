"""What hashes cannot tell later: check digits, and contact details anywhere in a value.

A *number* here is a run of digits that spaces and the like may break up: (020) 7946-0018.
"""

import re
from typing import NamedTuple

import numpy as np

from attrudf.signature.spans import BLOCK, Array, Packed, blocks_at, byte_set, fixed_width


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
)

_FEWEST_DIGITS, _MOST_DIGITS = 7, 19
_MARGIN = 16  # bytes before a number that may say what it is
_PHONE_WORD = re.compile(rb"(?i)phon|mobil|fax|\b(tel|cell|call\b)")
_ONLY_LETTERS = bytes.maketrans(b"0123456789_", b" " * 11)
_ESCAPED_AT = int.from_bytes(b"%40", "little")  # as in a URL
_GIT = int.from_bytes(b"git@", "little")
# Each country with its length, from the IBAN registry as python-stdnum has it.
_IBAN_COUNTRIES = """
    AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18
    DO28 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23
    IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27
    MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19
    SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30
"""
_IBAN_LENGTHS = np.zeros((32, 32), np.intp)  # by the low bits of two letters, whatever their case
for _country in _IBAN_COUNTRIES.split():
    _IBAN_LENGTHS[ord(_country[0]) & 31, ord(_country[1]) & 31] = int(_country[2:])
# The least and the greatest first four digits, and the lengths.
_ISSUERS = (
    (4000, 4999, (16, 19)),  # Visa
    (5000, 5899, (16,)),  # Mastercard, Maestro
    (2200, 2720, (16,)),  # Mir, Mastercard
    (3400, 3499, (15,)),  # American Express
    (3700, 3799, (15,)),
    (3528, 3589, (16,)),  # JCB
    (3000, 3059, (14,)),  # Diners Club
    (3600, 3899, (14,)),
    (6000, 6799, (16, 17, 18, 19)),  # Discover, UnionPay, RuPay, Maestro
)

_DIGITS, _LETTERS = "0123456789", "abcdefghijklmnopqrstuvwxyz"
_IS_LETTER = byte_set(_LETTERS + _LETTERS.upper())
_IS_ALPHANUMERIC = _IS_LETTER | byte_set(_DIGITS)
_JOINS_DIGITS = byte_set(" -./()")
_CONTINUES_A_CODE = _IS_ALPHANUMERIC | byte_set("-_/")
_ENDS_A_MAILBOX = _IS_ALPHANUMERIC | byte_set("_-") | (np.arange(256) > 127)
_ENDS_A_HOST = ~(_IS_ALPHANUMERIC | byte_set("-")) & (np.arange(256) < 128)
_POWERS_MOD_97 = np.array(_powers(10, 2 * 48 + 1, 97)[::-1])


def count_checks(
    values: Packed, may_hold_numbers: Array, columns: Array, repeats: Array, width: int
) -> Array:
    """For each of `width` columns, the number of rows that pass each of CHECKS.

    `columns` ascends, and has each column at least once.
    """
    passing = {"email": _with_email(values)}
    if len(chosen := _with_many_digits(values, may_hold_numbers)):
        texts = values.select(chosen)
        found = _number_checks(texts) | {"iban": _with_iban(texts)}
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


def _is_digit(data: Array) -> Array:
    return data - np.uint8(ord("0")) < 10


def _with_many_digits(values: Packed, is_wanted: Array) -> Array:
    is_wanted = is_wanted & (values.lengths >= _FEWEST_DIGITS)
    if not is_wanted.any():
        return np.zeros(0, np.intp)
    chosen = np.flatnonzero(
        is_wanted & (values.count_flags(_is_digit(values.data))[1] >= _FEWEST_DIGITS)
    )
    # UUIDs are common, and their many short runs of digits are slow to go through.
    is_uuid = values.lengths[chosen] == 36
    starts = values.starts[chosen[is_uuid]]
    is_uuid[is_uuid] = np.all(
        [values.data[starts + at] == ord("-") for at in (8, 13, 18, 23)], axis=0
    )
    return chosen[~is_uuid]


def _owners(values: Packed, positions: Array) -> Array:
    return values.per_block(np.arange(len(values))).take(positions // BLOCK)


def _with_email(values: Packed) -> Array:
    """The values with x@host.yz in them. That leaves out logo@2x.png, pad@4.17 and git@."""
    data = values.data
    if not len(signs := np.flatnonzero((data == ord("@")) | (data == ord("%")))):
        return signs
    is_escaped = blocks_at(data, signs) & 0xFFFFFF == _ESCAPED_AT
    is_sign = (is_escaped | (data[signs] == ord("@"))) & _ENDS_A_MAILBOX[data[signs - 1]]
    signs = (signs + 2 * is_escaped)[is_sign]
    signs = signs[~_ENDS_A_HOST[data[signs + 1]]]
    signs = signs[_IS_LETTER[data[signs + 1]] | (data[signs + 2] != ord("x"))]
    signs = signs[blocks_at(data, (signs - 3).clip(0)).astype("<u4") != _GIT]
    dots, moving = signs + 1, np.arange(len(signs))
    while len(moving):  # past the host's first name, a block at a time
        is_past = _ENDS_A_HOST.take(blocks_at(data, dots[moving]).view(np.uint8)).view("<u8")
        steps = np.bitwise_count(~is_past & (is_past - 1)) >> 3
        dots[moving] += steps
        moving = moving[steps == BLOCK]
    has_domain = (data[dots] == ord(".")) & _IS_LETTER[data[dots + 1]]
    return _owners(values, signs[has_domain])


def _with_iban(values: Packed) -> Array:
    """Written in one piece, or in fours."""
    data = values.data
    is_digit = _is_digit(data)
    starts = np.flatnonzero((data[1:-2] >= ord("A")) & is_digit[2:-1] & is_digit[3:])
    lengths = _IBAN_LENGTHS[data[starts] & 31, data[starts + 1] & 31]
    lengths = lengths + (lengths - 1) // 4 * (data[starts + 4] == ord(" "))
    owners = _owners(values, starts)
    fits = (lengths > 0) & (starts + lengths <= (values.starts + values.lengths)[owners])
    fits &= _IS_LETTER[data[starts]] & ~_IS_ALPHANUMERIC[data[starts - 1]]
    fits &= ~_IS_ALPHANUMERIC[data.take(starts + lengths, mode="clip")]
    if not len(chosen := owners[fits]):
        return chosen
    spelt = fixed_width(data, starts[fits], lengths[fits])
    letters = np.roll(spelt.view(np.uint8).reshape(len(chosen), -1), -4, axis=1)[:, ::-1]
    # A letter stands for two digits, from 10 to 35, and any other character for none.
    widths = _IS_ALPHANUMERIC[letters].astype(np.int8) + _IS_LETTER[letters]
    worth = np.where(widths == 2, (letters & 31) + 9, letters & 15) * (widths > 0)
    total = (worth * _POWERS_MOD_97[widths.cumsum(axis=1) - widths]).sum(axis=1)
    return chosen[total % 97 == 1]


class _Numbers(NamedTuple):
    starts: Array
    ends: Array
    lengths: Array  # in digits
    groups: Array  # how many runs of digits each is made of
    first_group: Array  # the length of the first of those
    last_group: Array
    offsets: Array  # of each number's first digit, among all the digits of all the values


def _find_numbers(data: Array, is_digit: Array) -> _Numbers:
    edges = np.flatnonzero(np.diff(is_digit, prepend=False))
    starts, ends = edges[0::2], edges[1::2]
    is_joined = (starts[1:] - ends[:-1] <= 2) & _JOINS_DIGITS[data[ends[:-1]]]
    is_joined &= _JOINS_DIGITS[data[starts[1:] - 1]]
    sizes = ends - starts
    before = np.append(0, sizes.cumsum())
    first, last = _runs(is_joined)
    if (is_spaced := is_joined & (data[ends[:-1]] == ord(" "))).any():
        # A space may also part two numbers, as it does a card's from its expiry date.
        near_first, near_last = _runs(is_joined & ~is_spaced)
        is_part = np.append(False, is_spaced)[near_first] | np.append(is_spaced, False)[near_last]
        fours = first[last - first > 3]
        fours = fours[(sizes[fours] == 4) & (before[fours + 4] - before[fours] == 16)]
        first = np.concatenate([first, near_first[is_part], fours])
        last = np.concatenate([last, near_last[is_part], fours + 3])
    lengths = before[last + 1] - before[first]
    kept = np.flatnonzero((lengths >= _FEWEST_DIGITS) & (lengths <= _MOST_DIGITS))
    first, last = first[kept], last[kept]
    groups = last - first + 1
    return _Numbers(
        starts[first], ends[last], lengths[kept], groups, sizes[first], sizes[last], before[first]
    )


def _runs(is_joined: Array) -> tuple[Array, Array]:
    """The first and the last of each run of groups, given whether each is joined to the next."""
    bounds = np.flatnonzero(np.concatenate([[True], ~is_joined, [True]]))
    return bounds[:-1], bounds[1:] - 1


def _number_checks(values: Packed) -> dict[str, Array]:
    """By check, the values that pass it."""
    data = values.data
    is_digit = _is_digit(data)
    if not len((numbers := _find_numbers(data, is_digit)).starts):
        return {}
    starts, ends, lengths, groups, first_group, last_group, offsets = numbers
    digits = data.compress(is_digit) & 15
    passes = _digit_checks(digits, offsets, lengths)

    owners = _owners(values, starts)
    # A number that is the whole value may have a bracket or a plus sign before it.
    lead = starts - values.starts[owners]
    before, after = data[starts - 1], data[ends]
    is_whole = (lead <= 2) & ~_IS_LETTER[before] & (ends - starts + lead == values.lengths[owners])
    stands_alone = ~_CONTINUES_A_CODE[before] & ~_CONTINUES_A_CODE[after] & (after != ord(":"))

    has_zero = digits[offsets] == 0
    is_american = (lengths == 10) & (groups == 3) & (first_group == 3) & (last_group == 4)
    is_domestic = has_zero & (lengths >= 10) & (lengths <= 12) & (groups > 1) & (first_group > 1)
    is_domestic &= (first_group <= 5) & (last_group > 1)
    # 03.05.2021 14 starts with a date, and 06.12.34.56.78 does not.
    is_domestic &= (first_group != 2) | is_digit[starts + 5] | ~is_digit[starts + 8]
    is_foreign = (before == ord("+")) & (lengths >= 9) & (lengths <= 15) & ~has_zero
    is_foreign &= (groups != 2) | (data[starts + first_group] != ord("."))  # not +40.7127753
    is_dialled = is_american | is_domestic | is_foreign
    is_phone = is_foreign | (is_dialled & ~is_whole)
    unsure = np.flatnonzero(stands_alone & ~is_phone & (lead > 2) & (lengths <= 15))
    is_phone[unsure] = _follow_a_phone_word(data, starts[unsure], lead[unsure])

    is_card_like = passes.pop("issuer") & stands_alone & (before != ord("."))
    is_card_like &= (groups == 1) | (first_group == 4)
    anywhere = {
        "phone": is_phone & stands_alone,
        "card_like": is_card_like,
        "card": is_card_like & passes["luhn"],
    }
    passes |= {
        "number": is_whole,
        "leading_zero": has_zero,
        "dialled": is_dialled,
        "social_security": (lengths == 9) & (groups == 3) & (first_group == 3) & (last_group == 4),
    }
    whole = {name: own & is_whole for name, own in passes.items()}
    return {name: owners.compress(own) for name, own in (whole | anywhere).items()}


def _follow_a_phone_word(data: Array, starts: Array, room: Array) -> Array:
    if not len(starts):
        return np.zeros(0, bool)
    room = np.minimum(room, _MARGIN)
    # The same few labels come before most numbers, so each is read once.
    spelt = fixed_width(data, starts - room, room).tobytes().translate(_ONLY_LETTERS)
    before = np.frombuffer(spelt, f"S{len(spelt) // len(starts)}").tolist()
    is_label = {own: bool(_PHONE_WORD.search(own)) for own in set(before)}
    return np.fromiter(map(is_label.__getitem__, before), bool)


def _digit_checks(digits: Array, offsets: Array, lengths: Array) -> dict[str, Array]:
    """What depends on the digits of each number alone."""
    names = "luhn", "issuer", "compact_date", "leading_date", *dict(_SCHEMES)
    passes = dict(zip(names, np.zeros((len(names), len(offsets)), bool), strict=True))
    for length in np.flatnonzero(np.bincount(lengths)).tolist():
        if length == _FEWEST_DIGITS:
            continue
        own = np.flatnonzero(lengths == length)
        starts = offsets[own]
        places = np.array([digits[place:].take(starts) for place in range(length)], np.int16)
        luhn = places.copy()
        luhn[-2::-2] += luhn[-2::-2] + (luhn[-2::-2] > 4)  # 14 counts as 1 + 4, and so as 15
        passes["luhn"][own] = _remainder(luhn.sum(axis=0, dtype=np.int16), 10) == 0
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
        for least, greatest, card_lengths in _ISSUERS:
            if length in card_lengths:
                passes["issuer"][own] |= (a * 100 + b >= least) & (a * 100 + b <= greatest)
    return passes


def _remainder(numbers: Array, modulus: int) -> Array:
    return numbers - numbers // modulus * modulus  # NumPy's % is several times slower


def _is_day(month: Array, day: Array) -> Array:
    return (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
