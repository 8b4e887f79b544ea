"""Personal details anywhere in a value: e-mail addresses, and phone, card and other numbers."""

import re
import string
from dataclasses import replace

import numpy as np

from attrudf.signature.digit_runs import (
    IS_LETTER,
    Numbers,
    are_digits,
    are_fillers,
    digits_by_length,
    pass_luhn,
)
from attrudf.signature.spans import BLOCK, Array, Packed, blocks_at, byte_set, fixed_width

# How URLs, HTML and JSON hide a character. Each stand-in is as long as its escape.
_ESCAPES = {
    b"%40": b"aa@", b"&#64;": b"aaaa@", b"&#x40;": b"aaaaa@", rb"\u0040": b"aaaaa@",
    b"%2B": b"  +", b"&#43;": b"    +", rb"\u002B": b"     +", rb"\u002b": b"     +",
    b"%3D": b"  =", rb"\n": b" ,", rb"\r": b" ,", rb"\t": b" ,",
}  # fmt: skip
_GIT = int.from_bytes(b"git@", "little")

# The words before a number may say what it is.
_MARGIN = 24
_ONLY_LETTERS = bytes.maketrans(b"0123456789_", b" " * 11)
_PHONE_WORD = (
    r"(?<!micro)(?<!head)(?<!\bi)phon|(?<!auto)mobil|fax|whatsapp|msisdn"
    r"|\b(tel(?!l|e[^f])|cell|celul|handy|call\b)|tél|Тел|тел|电话|電話|手机|전화"
)
_THING_WORD = (
    r"(\b(id|ref|reference|part|item|sku|model|serial|imei|batch|lot|order|invoice|tracking|ticket"
    r"|policy|count|total)|(?-i:Id))\W*(no|nr|num|number)?\W*$"
)
_SSN_WORD = r"(\bssn|(?-i:Ssn|SSN)|social.?sec(urity)?)\W*(no|num|number|is)?\W*$"
_LABELS = [
    re.compile(own.encode(), re.IGNORECASE | re.DOTALL)
    for own in (rf"(?=.{{,16}}$)({_PHONE_WORD})", _THING_WORD, _SSN_WORD)
]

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

_IS_ALPHANUMERIC = IS_LETTER | byte_set(string.digits)
_CONTINUES_A_CODE = _IS_ALPHANUMERIC | byte_set("-_/")
_ENDS_A_MAILBOX = _IS_ALPHANUMERIC | byte_set("_-") | (np.arange(256) > 127)
_ENDS_A_HOST = ~(_IS_ALPHANUMERIC | byte_set("-")) & (np.arange(256) < 128)
_POWERS_MOD_97 = np.array([pow(10, exponent, 97) for exponent in range(2 * 48 + 1)])


def unescaped(values: Packed) -> Packed:
    data = values.data
    leads = np.flatnonzero((data - np.uint8(ord("%")) < 2) | (data == ord("\\")))  # and &
    if not len(leads):
        return values
    found, data = blocks_at(data, leads), data.copy()
    for escape, stand_in in _ESCAPES.items():
        is_escape = found & (1 << 8 * len(escape)) - 1 == int.from_bytes(escape, "little")
        data[leads[is_escape, None] + np.arange(len(escape))] = np.frombuffer(stand_in, np.uint8)
    return replace(values, data=data)


def with_email(values: Packed) -> Array:
    """The values with x@host.yz in them. That leaves out logo@2x.png, pad@4.17 and git@."""
    data = values.data
    if not len(signs := np.flatnonzero(data == ord("@"))):
        return signs
    signs = signs[_ENDS_A_MAILBOX[data[signs - 1]]]
    signs = signs[~_ENDS_A_HOST[data[signs + 1]]]
    signs = signs[IS_LETTER[data[signs + 1]] | (data[signs + 2] != ord("x"))]
    signs = signs[blocks_at(data, (signs - 3).clip(0)).astype("<u4") != _GIT]
    dots, moving = signs + 1, np.arange(len(signs))
    while len(moving):  # past the host's first name, a block at a time
        is_past = _ENDS_A_HOST.take(blocks_at(data, dots[moving]).view(np.uint8)).view("<u8")
        steps = np.bitwise_count(~is_past & (is_past - 1)) >> 3
        dots[moving] += steps
        moving = moving[steps == BLOCK]
    has_domain = (data[dots] == ord(".")) & IS_LETTER[data[dots + 1]]
    return values.owners(signs[has_domain])


def with_iban(values: Packed) -> Array:
    """Written in one piece, or in fours."""
    data = values.data
    is_digit = are_digits(data)
    starts = np.flatnonzero((data[1:-2] >= ord("A")) & is_digit[2:-1] & is_digit[3:])
    lengths = _IBAN_LENGTHS[data[starts] & 31, data[starts + 1] & 31]
    lengths = lengths + (lengths - 1) // 4 * (data[starts + 4] == ord(" "))
    owners = values.owners(starts)
    fits = (lengths > 0) & (starts + lengths <= (values.starts + values.lengths)[owners])
    fits &= IS_LETTER[data[starts]] & ~_IS_ALPHANUMERIC[data[starts - 1]]
    fits &= ~_IS_ALPHANUMERIC[data.take(starts + lengths, mode="clip")]
    if not len(chosen := owners[fits]):
        return chosen
    spelt = fixed_width(data, starts[fits], lengths[fits])
    letters = np.roll(spelt.view(np.uint8).reshape(len(chosen), -1), -4, axis=1)[:, ::-1]
    # A letter stands for two digits, from 10 to 35, and any other character for none.
    widths = _IS_ALPHANUMERIC[letters].astype(np.int8) + IS_LETTER[letters]
    worth = np.where(widths == 2, (letters & 31) + 9, letters & 15) * (widths > 0)
    total = (worth * _POWERS_MOD_97[widths.cumsum(axis=1) - widths]).sum(axis=1)
    return chosen[total % 97 == 1]


def are_dialled(data: Array, numbers: Numbers) -> tuple[Array, Array]:
    """Which are grouped as phone numbers are, and which of those start with + and a country."""
    _, starts, _, lengths, groups, first_group, last_group = numbers
    has_zero = data[starts] == ord("0")
    is_domestic = has_zero & (lengths >= 10) & (lengths <= 12) & (groups > 1) & (first_group > 1)
    is_domestic &= (first_group <= 5) & (last_group > 1)
    # 03.05.2021 14 starts with a date, and 06.12.34.56.78 does not.
    is_domestic &= (first_group != 2) | are_digits(data[starts + 5]) | ~are_digits(data[starts + 8])
    is_foreign = (data[starts - 1] == ord("+")) & (lengths >= 9) & (lengths <= 15) & ~has_zero
    is_foreign &= (groups != 2) | (data[starts + first_group] != ord("."))  # not +40.7127753
    return numbers.are_in_three_groups(3, 3, 4) | is_domestic | is_foreign, is_foreign


def with_personal_numbers(values: Packed, numbers: Numbers, is_whole: Array) -> dict[str, Array]:
    """By check, the values that hold such a number. `is_whole` marks those that fill a value."""
    data = values.data
    kept = np.flatnonzero(_stand_alone(data, numbers) & ~_are_dates(numbers))
    numbers, is_whole = numbers.select(kept), is_whole[kept]
    owners, starts, _, lengths, groups, first_group, _ = numbers
    is_dialled, is_foreign = are_dialled(data, numbers)
    lead = starts - values.starts[owners]
    after_phone, after_thing, after_ssn = _labels(data, starts, lead * (lengths <= 15))

    has_exit_code = (data[starts] == ord("0")) & (data[starts + 1] == ord("0"))  # 0049 30 1234567
    has_exit_code &= (data[starts + 2] > ord("0")) & (data[starts + 4] == ord(" "))
    is_dialled |= has_exit_code & (groups > 2) & (lengths >= 12) & (lengths <= 15)
    # Whether 212-555-0187 alone is a phone number is for the rest of its column to show.
    is_phone = is_dialled & ~is_whole & (after_phone | ~after_thing)
    is_phone |= is_foreign | (after_phone & ~after_thing)
    is_ssn_like = numbers.are_in_three_groups(3, 2, 4) & ~after_thing & ~after_phone
    is_ssn_like |= after_ssn & (lengths == 9)
    may_be_card = (lengths >= 14) & ((groups == 1) | (first_group == 4))
    may_be_card &= data[starts - 1] != ord(".")

    checks = "phone", "card_like", "card", "ssn_like", "ssn"
    found = dict(zip(checks, np.zeros((len(checks), len(starts)), bool), strict=True))
    wanted = np.flatnonzero(is_phone | is_ssn_like | may_be_card)
    for same_length, places in digits_by_length(data, numbers.select(wanted)):
        own, is_real = wanted[same_length], ~are_fillers(places)
        found["phone"][own] = is_phone[own] & is_real
        if len(places) == 9:
            found["ssn_like"][own] = is_like = is_ssn_like[own] & is_real
            found["ssn"][own] = is_like & (_can_be_issued(places) | after_ssn[own])
        elif len(places) >= 14:
            found["card_like"][own] = is_like = may_be_card[own] & is_real & _have_issuers(places)
            found["card"][own] = is_like & pass_luhn(places)
    return {name: owners.compress(own) for name, own in found.items()}


def _stand_alone(data: Array, numbers: Numbers) -> Array:
    """Not part of a code or a time. An extension may follow, or the colon after a key."""
    before, after = data[numbers.starts - 1], data[numbers.ends]
    goes_on = are_digits(data[numbers.ends + 1])
    has_extension = (after == ord("x")) & goes_on & (numbers.groups > 1)
    is_continued = (_CONTINUES_A_CODE[after] & ~has_extension) | ((after == ord(":")) & goes_on)
    return ~_CONTINUES_A_CODE[before] & ~is_continued


def _are_dates(numbers: Numbers) -> Array:
    return numbers.are_in_three_groups(4, 2, 2) | numbers.are_in_three_groups(2, 2, 4)


def _labels(data: Array, starts: Array, room: Array) -> Array:
    """A row for each of _LABELS, with whether it is in the `room` bytes before each start."""
    found = np.zeros((len(starts), len(_LABELS)), bool)
    if len(chosen := np.flatnonzero(room > 2)):
        room = np.minimum(room[chosen], _MARGIN)
        spelt = fixed_width(data, starts[chosen] - room, room)
        # The same few labels come before most numbers, so each is read once.
        before = np.frombuffer(spelt.tobytes().translate(_ONLY_LETTERS), spelt.dtype).tolist()
        places = {own: place for place, own in enumerate(set(before))}
        read = np.array([[bool(label.search(own)) for label in _LABELS] for own in places])
        found[chosen] = read[np.fromiter(map(places.__getitem__, before), np.intp)]
    return found.T


def _have_issuers(places: Array) -> Array:
    prefixes = np.array([1000, 100, 10, 1]) @ places[:4]
    found = np.zeros(len(prefixes), bool)
    for least, greatest, lengths in _ISSUERS:
        if len(places) in lengths:
            found |= (prefixes >= least) & (prefixes <= greatest)
    return found


def _can_be_issued(places: Array) -> Array:
    """As a US social security number or, from 900 on, as a taxpayer's number."""
    area, group = places[0] * 100 + places[1] * 10 + places[2], places[3] * 10 + places[4]
    is_taxpayers = (group >= 50) & ~np.isin(group, (66, 67, 68, 69, 89, 93))
    has_area = (area > 0) & (area != 666) & ((area < 900) | is_taxpayers)
    return has_area & (group > 0) & places[5:].any(axis=0)
