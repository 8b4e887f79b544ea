"""What a column's name says of its values: their unit, which way a flag points, and the like."""

import json
import re
from fractions import Fraction
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from attrudf.tables import Column
from attrudf.words import name_words
from attrudf.words.vocabulary import vocabulary

MONEY, SHARE, MULTIPLE = "money", "share", "multiple"
ID_WORDS = frozenset({"id", "key", "number", "code", "reference", "fk", "pk", "uuid"})

_TOKEN = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|%")
_GLUED_UNIT = re.compile(r"(\w{3,}?)(percent|pct|cents|kgs?|lbs|km|days|hours|minutes|seconds)")
_FILLERS = frozenset({"is", "has", "flag", "x", "c", "the", "of", "in"})
_LEGACY_WORDS = frozenset(
    {"legacy", "old", "former", "imported", "import", "migrated", "migration"}
)
_FOREIGN_WORDS = frozenset({"external", "ext", "source", "original", "orig", "previous"})
# Words that are units only beside another unit: temp_min is no duration, and birth_year no age.
_ALSO_WORDS = frozenset(
    {
        "min",
        "in",
        "sec",
        "second",
        "minute",
        "hour",
        "day",
        "week",
        "month",
        "year",
        "yr",
        "cc",
        "pa",
        "pt",
        "ha",
        "dl",
        "cl",
        "meter",
        "yard",
    }
)
# Each line has words for one state, and for its opposite.
_OPPOSITES = [
    [side.split() for side in line.split("/")]
    for line in """
    active enabled live current inuse valid / disabled discontinued obsolete retired archived deleted removed suspended deactivated expired terminated dead cancelled canceled
    optin subscribed consent newsletter / optout
    visible shown show published display listed public / hidden hide private draft
    allowed allow permitted / blocked banned denied deny forbidden locked
    open pending outstanding / closed completed complete finished done fulfilled resolved
    auto automatic automated / manual
    required mandatory / optional
    taxable taxed / exempt
    included include / excluded exclude
    passed success successful / failed failure
    online on / offline off
    internal / external
    """.strip().splitlines()  # noqa: E501
]
_NEGATIONS = frozenset({"not", "no", "non", "never", "without", "dont"})
_NEGATING_PREFIX = re.compile(r"(un|in|im|dis|non)(\w{4,})")


class Unit(NamedTuple):
    name: str
    dimension: str
    size: Fraction  # in its dimension's base unit
    zero: Fraction = Fraction(0)  # where its scale starts, in the same
    varies: bool = False  # from place to place, as a gallon does
    is_plain: bool = True  # the word can hardly mean anything else


@cache
def _units() -> dict[str, Unit]:
    """Those that training/units.py copies from Pint, and those that are no matter of physics."""
    data = json.loads(files(__package__).joinpath("units.json").read_text())
    units = {
        spelling: Unit(
            name,
            dimension,
            Fraction(size),
            Fraction(zero),
            varies,
            is_plain=len(spelling) > 1 and spelling not in _ALSO_WORDS,
        )
        for spelling, (name, dimension, size, zero, varies) in data["units"].items()
    }
    units |= {
        code: Unit(code.upper(), MONEY, Fraction(1), is_plain=False) for code in data["currencies"]
    }
    for spellings, dimension, size in [
        ("cent pence minor", MONEY, "1/100"),
        ("micros", MONEY, "1/1000000"),
        ("dollar euro", MONEY, "1"),
        ("percent pct perc percentage %", SHARE, "1/100"),
        ("bps", SHARE, "1/10000"),
        ("fraction proportion", SHARE, "1"),
        ("thousands", MULTIPLE, "1000"),
        ("millions", MULTIPLE, "1000000"),
    ]:
        words = spellings.split()
        units |= dict.fromkeys(words, Unit(words[0], dimension, Fraction(size)))
    return units | {"hr": units["hours"]}


def _tokens(name: str) -> list[str]:
    """Unlike `name_words`, as they are spelt."""
    parts = re.split("[_ ()]+", name.removesuffix("__c"))
    # The capitals of KiB and kWh start no words.
    tokens = ([part] if part.lower() in _units() else _TOKEN.findall(part) for part in parts)
    return [token.lower() for own in tokens for token in own]


def _unit(word: str) -> Unit | None:
    return _units().get(word) or (
        _units().get(word[:-1]) if re.fullmatch(r"\w\w+s", word) else None
    )


@lru_cache(maxsize=1 << 14)
def _split_unit(name: str) -> tuple[str, Unit | None]:
    tokens = _tokens(name)
    if len(tokens) == 1 and not _unit(tokens[0]) and (glued := _GLUED_UNIT.fullmatch(tokens[0])):
        tokens = list(glued.groups())
    if tokens and "per" not in tokens:  # the unit of price_per_kg is no mass
        for place in range(-1, len(tokens) - 1):
            unit = _unit(tokens[place])
            if unit and (unit.is_plain or (place < 0 and len(tokens) > 1)):
                del tokens[place]
                return " ".join(tokens), unit
    return name, None


def stated_unit(column: Column) -> Unit | None:
    """As in weight_kg, days_open, or the comment 'in cents'."""
    in_comment = (_unit(word.lower()) for word in re.findall(r"\bin (\w\w+)", column.comment))
    return _split_unit(column.name)[1] or next((u for u in in_comment if u and u.is_plain), None)


@lru_cache(maxsize=1 << 14)
def stem(name: str) -> tuple[str, ...]:
    """The words of a name without its unit and its fillers."""
    rest, unit = _split_unit(name)
    is_dropped = unit and rest and unit.name not in ("year", "month", "day")
    words = name_words(rest if is_dropped else name)
    return tuple(word for word in words if word not in _FILLERS) or words


class Sense(NamedTuple):
    """What a flag is about, and whether true means that it holds."""

    topic: frozenset[str]
    is_positive: bool


@lru_cache(maxsize=1 << 14)
def sense(name: str) -> Sense:
    text = " ".join(_tokens(name) if len(_tokens(name)) > 1 else name_words(name))
    text = re.sub(r"\b(opt)(?:ed)? (in|out)\b|\b(in) (use)\b", r"\1\2\3\4", text)
    topic, is_positive = set(), True
    for word in text.split():
        prefixed = _NEGATING_PREFIX.fullmatch(word)
        if prefixed and _negates(*prefixed.groups()):
            word, is_positive = prefixed[2], not is_positive
        for positives, negatives in _OPPOSITES:
            if word in positives or word in negatives:
                is_positive ^= word in negatives
                word = positives[0]
        if word in _NEGATIONS:
            is_positive = not is_positive
        elif word not in _FILLERS and word != "do":
            topic.add(word)
    return Sense(frozenset(topic), is_positive)


def _negates(prefix: str, rest: str) -> bool:
    """Unpaid and ineligible are negations; unique, invoiced and discounted are not."""
    if prefix in ("un", "non"):
        return rest in vocabulary().ranks
    is_listed = any(rest in positives for positives, _ in _OPPOSITES)
    return is_listed or rest.endswith(
        ("ible", "able", "complete", "correct", "approved", "connected")
    )


def are_opposites(one: str, other: str) -> bool:
    """Flags about the same thing that point different ways: opt_out and opt_in."""
    return sense(one).topic == sense(other).topic and sense(one) != sense(other)


class Part(NamedTuple):
    """contact_first_name is the part 'first' of the whole ('contact',)."""

    role: str
    whole: tuple[str, ...]


_NAME_ROLES = {"first": "first", "given": "first", "middle": "middle", "last": "last",
               "family": "last", "full": "full", "display": "full"}  # fmt: skip


def name_part(name: str) -> Part | None:
    """The role of any other column that ends in 'name' is ''."""
    words = stem(name)
    if words in (("first",), ("last",)):
        return Part(words[0], ())
    if "name" not in (*words[:1], *words[-1:]):
        return None
    roles = [_NAME_ROLES[word] for word in words if word in _NAME_ROLES]
    whole = tuple(word for word in words if word != "name" and word not in _NAME_ROLES)
    return Part(roles[0] if roles else "", whole)


def date_part(name: str) -> Part | None:
    """The role is 'year', 'month' or 'day'; of any other name, None."""
    words = name_words(name)
    roles = [word for word in words if word in ("year", "month", "day")]
    is_plural = any(f"{role}s" in _tokens(name) for role in roles)
    if len(roles) != 1 or is_plural or {"week", "per", "fiscal"} & set(words):
        return None
    return Part(roles[0], event(name))


def event(name: str) -> tuple[str, ...]:
    """What a date is the date of: ('birth',) for date_of_birth and for birth_year."""
    return tuple(
        w for w in stem(name) if w not in ("year", "month", "day", "date", "time", "at", "on")
    )


def is_amount(column: Column) -> bool:
    """Unlike an id or a year, it should be of about the same size in each batch of rows."""
    return not (ID_WORDS & set(stem(column.name)) or date_part(column.name))


def is_for_legacy_key(column: Column) -> bool:
    """legacy_cust_no and external_id are; old_price is not."""
    words = set(name_words(column.name))
    return bool(words & (_LEGACY_WORDS | _FOREIGN_WORDS) and words & ID_WORDS)


def says_legacy(column: Column) -> bool:
    """Beyond doubt: an external_id may be some third system's."""
    return is_for_legacy_key(column) and bool(_LEGACY_WORDS & set(name_words(column.name)))
