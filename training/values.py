"""Makers of a column's values.

Each call of a maker stands for another system, which has its own population and its own format.
All chance comes from the `Random` that is passed in: no value depends on the clock.
"""

import math
import string
import uuid
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import accumulate
from random import Random
from typing import NamedTuple

import numpy as np
from faker import Faker

from attrudf.signature import Kind
from attrudf.words.vocabulary import vocabulary

LOCALES = ["en_US"] * 10 + ["en_GB"] * 2 + ["de_DE", "fr_FR", "es_ES", "ru_RU", "zh_CN", "ja_JP"]

_FAKES = 700  # of each locale and Faker method
_COMMON_WORDS = 14_000
_FILLERS = "the of and a in to with for on is was by from at".split()  # noqa: SIM905


class Values(NamedTuple):
    texts: Sequence[str]
    kind: Kind = Kind.TEXT


Maker = Callable[[Random, str, int], Values]  # takes a locale and a number of rows


def skewed(pool: Sequence[str], rng: Random, rows: int) -> list[str]:
    """Draws by Zipf's law, with the pool's first values the most frequent."""
    exponent = rng.choice([0, 0.5, 1, 1, 1.6])
    weights = accumulate(rank**-exponent for rank in range(1, len(pool) + 1))
    return rng.choices(pool, cum_weights=list(weights), k=rows)


@cache
def _words() -> list[str]:
    return list(vocabulary().ranks)


def common_word(rng: Random) -> str:
    return _words()[rng.randrange(1000, 6000)]


@cache
def related_words(word: str) -> list[str]:
    """The nearest in meaning first."""
    if word not in vocabulary().ranks:
        return [word]
    likeness = _common_vectors() @ vocabulary().vectors[vocabulary().ranks[word]]
    nearest = (_words()[rank] for rank in np.argsort(-likeness, kind="stable")[:300])
    return [other for other in nearest if other != word and other.isascii()] or [word]


@cache
def _common_vectors() -> np.ndarray:
    return vocabulary().vectors[:_COMMON_WORDS].astype(np.float32)


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale, use_weighting=False)


@cache
def _fakes(locale: str, method: str) -> list[str]:
    faker = _faker(locale)
    if not hasattr(faker, method):
        return _fakes("en_US", method)
    faker.seed_instance(0)
    return [str(getattr(faker, method)()) for _ in range(_FAKES)]


def fake(methods: str, varieties: Sequence[int] = (60, 250, 500)) -> Maker:
    """From one of some Faker methods. `varieties` are the likely numbers of distinct values."""

    def make(rng: Random, locale: str, rows: int) -> Values:
        pool = rng.sample(_fakes(locale, rng.choice(methods.split())), rng.choice(varieties))
        return Values(pool[:rows] if rows <= len(pool) / 3 else skewed(pool, rng, rows))

    return make


def labels(*vocabularies: str) -> Maker:
    """From one of some lists of labels, such as 'open|closed'."""

    def make(rng: Random, locale: str, rows: int) -> Values:
        pool = rng.choice(vocabularies).split("|")
        pool = rng.sample(pool, rng.randint(max(2, len(pool) * 2 // 3), len(pool)))
        case = rng.choice([str, str, str, str.upper, str.title])
        kind = Kind.NUMBER if all(map(str.isdigit, pool)) else Kind.TEXT
        return Values(skewed(list(map(case, pool)), rng, rows), kind)

    return make


def flag(rng: Random, locale: str, rows: int) -> Values:
    yes, no, kind = rng.choice(
        [("true", "false", Kind.BOOLEAN), ("1", "0", Kind.NUMBER)] * 2
        + [("Y", "N", Kind.TEXT), ("yes", "no", Kind.TEXT), ("T", "F", Kind.TEXT)]
    )
    share = rng.betavariate(0.7, 0.7)
    return Values([yes if rng.random() < share else no for _ in range(rows)], kind)


def amount(typical: float, spread: float, decimals: int = 0, zeros: float = 0) -> Maker:
    """Log-normal numbers. `spread` is that of their logarithm, and `zeros` the share of zeros."""

    def make(rng: Random, locale: str, rows: int) -> Values:
        centre = rng.gauss(math.log(typical), spread * 0.5)
        width, digits = spread * rng.uniform(0.7, 1.3), rng.choice([2, 3, 12, 12, 12])
        places = decimals and rng.choice([decimals, decimals, decimals - 1, decimals + 1])
        numbers = (rng.lognormvariate(centre, width) * (rng.random() >= zeros) for _ in range(rows))
        return Values([f"{float(f'{n:.{digits}g}'):.{places}f}" for n in numbers], Kind.NUMBER)

    return make


def between(low: float, high: float, decimals: int = 0) -> Maker:
    """Numbers that crowd somewhere in a range."""

    def make(rng: Random, locale: str, rows: int) -> Values:
        shape = rng.choice([(1, 1), (2, 2), (2, 4), (4, 2), (3, 1), (6, 6)])
        numbers = (low + (high - low) * rng.betavariate(*shape) for _ in range(rows))
        return Values([f"{number:.{decimals}f}" for number in numbers], Kind.NUMBER)

    return make


def moment(first_year: int, last_year: int, with_time: float = 0.2) -> Maker:
    """Dates or, with the chance `with_time`, timestamps."""

    def make(rng: Random, locale: str, rows: int) -> Values:
        days = 365 * (last_year - first_year)
        start = datetime(first_year, 1, 1) + timedelta(int(days * rng.uniform(0, 0.4)))
        days, lean = days * rng.uniform(0.4, 0.7), rng.choice([1, 0.5])
        length = 19 if rng.random() < with_time else 10
        moments = (start + timedelta(days * rng.random() ** lean) for _ in range(rows))
        return Values([str(one)[:length] for one in moments], Kind.DATE)

    return make


def time_of_day(rng: Random, locale: str, rows: int) -> Values:
    step = rng.choice([1, 5, 15, 30])
    minutes = (int(rng.triangular(0, 1439)) // step * step for _ in range(rows))
    return Values([f"{m // 60:02}:{m % 60:02}:00" for m in minutes], Kind.TIME)


def code(*patterns: str, variety: int | None = None) -> Maker:
    """# is a digit, ? a capital and % a hex digit. Without patterns, each system invents one."""
    alphabets = {"#": string.digits, "?": string.ascii_uppercase, "%": "0123456789abcdef"}

    def make(rng: Random, locale: str, rows: int) -> Values:
        prefix = rng.choice(["?", "??", "???", common_word(rng)[:3].upper(), "20##"])
        invented = prefix + rng.choice(["", "-", "-", "/", ".", "_"]) + "#" * rng.randint(2, 7)
        pattern, count = rng.choice(patterns or [invented]), variety or rows
        places = [rng.choices(alphabets.get(mark, mark), k=count) for mark in pattern]
        pool = list(map("".join, zip(*places, strict=True)))
        return Values(skewed(pool, rng, rows) if variety else pool)

    return make


def uuids(rng: Random, locale: str, rows: int) -> Values:
    return Values([str(uuid.UUID(int=rng.getrandbits(128), version=4)) for _ in range(rows)])


def serial(rng: Random, locale: str, rows: int) -> Values:
    """Rising whole numbers, with the gaps that deleted rows leave."""
    start = rng.choice([1, 1, 1, 1, 0, 100, 1001, 10_000, rng.randrange(10 ** rng.randint(3, 9))])
    gap = rng.choice([1, 1, 1, 2, 10, 300])
    steps = (rng.randint(1, gap) for _ in range(rows - 1))
    return Values(list(map(str, accumulate(steps, initial=start))), Kind.NUMBER)


def phrases(topics: str, shortest: int, longest: int, variety: int | None = None) -> Maker:
    """Words on some topics: a category's labels, titles or prose, by their length."""

    def make(rng: Random, locale: str, rows: int) -> Values:
        if not locale.startswith("en") and rng.random() < 0.7:
            words = _fakes(locale, "word")
            pool = Random(topics).sample(words, 200) + rng.sample(words, 100)
        else:
            reach = 40 if variety else 300
            pool = [word for topic in topics.split() for word in related_words(topic)[:reach]]
            pool = rng.sample(pool, len(pool) * 2 // 3 + 1)
            pool += _FILLERS * (len(pool) // (30 if longest > 8 else 90)) * (longest > 2)
        joint = "" if locale[:2] in ("zh", "ja") and not pool[0].isascii() else " "
        case = rng.choice([str.title, str.title, str.capitalize, str.lower])
        case, end = (str.capitalize, rng.choice([".", ""])) if longest > 8 else (case, "")
        count = max(2, round(variety * rng.uniform(0.5, 2))) if variety else rows
        most = max(shortest, round(longest * rng.uniform(0.6, 1.4)))
        sizes = (rng.randint(shortest, most) for _ in range(count))
        made = [case(joint.join(rng.choices(pool, k=size))) + end for size in sizes]
        return Values(skewed(made, rng, rows) if variety else made)

    return make


def joined(layouts: str | Sequence[str], *parts: Maker) -> Maker:
    """Several makers' values in one text, laid out by one of some format strings."""

    def make(rng: Random, locale: str, rows: int) -> Values:
        layout = layouts if isinstance(layouts, str) else rng.choice(layouts)
        columns = [part(rng, locale, rows).texts for part in parts]
        return Values([layout.format(*row) for row in zip(*columns, strict=True)])

    return make


def either(*makers: Maker) -> Maker:
    return lambda rng, locale, rows: rng.choice(makers)(rng, locale, rows)


_FIRST, _LAST, _FEW = fake("first_name"), fake("last_name"), (4, 12, 40, 200)
_LOGIN, _DOMAIN = fake("user_name", [500]), fake("free_email_domain domain_name", _FEW)
_WORD = phrases("file page home", 1, 1)

# What columns of any schema may hold.
SEMANTIC_TYPES: dict[str, Maker] = {
    "first_name": _FIRST,
    "last_name": _LAST,
    "person_name": either(
        fake("name"), joined(["{} {}", "{} {}", "{1}, {0}", "{0[0]}. {1}"], _FIRST, _LAST)
    ),
    "username": _LOGIN,
    "email": either(fake("email", [500]), joined("{}@{}", _LOGIN, _DOMAIN)),
    "phone": either(
        fake("phone_number", [500]),
        code("(###) ###-####", "###-###-####", "+## ### #######", "0##########", "###/###-####"),
    ),
    "gender": labels("M|F", "male|female", "male|female|unknown", "m|f|x", "1|2", "man|woman"),
    "birth_date": moment(1925, 2025, with_time=0.05),
    "national_id": code("###-##-####", "??######?", "###########"),
    "password": code("%" * 32, "%" * 40, "$2b$12$" + "?%#%" * 13),
    "card_number": code("4###############", "5### #### #### ####", "************####"),
    "bank_account": code("DE####################", "GB##????##############", "########"),
    "ip_address": fake("ipv4_private ipv4_private ipv6"),
    "street_address": fake("street_address street_address street_name address"),
    "city": fake("city", (12, 60, 250, 500)),
    "region": fake("administrative_unit administrative_unit state_abbr", _FEW),
    "country": fake("country country country country_code", _FEW),
    "postal_code": fake("postcode"),
    "latitude": either(between(-50, 70, 5), between(25, 49, 4), between(47, 55, 6)),
    "longitude": either(between(-170, 175, 5), between(-124, -68, 4), between(5, 15, 6)),
    "organization": fake("company"),
    "job_title": fake("job", _FEW),
    "currency": either(fake("currency_code currency_name", _FEW), labels("USD|EUR|GBP|JPY|CHF")),
    "language": either(fake("language_name", _FEW), labels("en|de|fr|es|it|ja", "en_US|de_DE")),
    "time_zone": fake("timezone", _FEW),
    "url": either(
        fake("url uri"), joined("https://{}/{}/{}", fake("domain_name", [1]), _WORD, serial)
    ),
    "file_path": joined(
        ["/{}/{}.jpg", "{}_{}.png", "http://img.example.com/{}/{}.jpg", "C:\\{}\\{}.pdf"],
        _WORD,
        either(serial, code("%%%%%%%%")),
    ),
    "uuid": uuids,
    "color": fake("color_name safe_color_name hex_color", _FEW),
    "markup": joined(['{{"{}": "{}"}}', "<{0}>{1}</{0}>"], _WORD, phrases("thing", 1, 6)),
    "free_text": phrases("please problem good time", 3, 25),
    "flag": flag,
}
