"""What names say about links: orders.ship_cust_no points at customers.customer_id."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from attrudf.matching.words import name_words
from attrudf.tables import Table

_KEY_WORDS = frozenset(("id", "key", "code", "number", "sk", "fk", "pk", "reference", "uuid"))
_JOINED_KEY_WORD = re.compile(r"(.{3,}?)(?:id|key|code)")
_TABLE_WORDS = frozenset(
    ("tbl", "tb", "t", "dim", "fact", "lkp", "lu", "reference", "master", "stg")
)
_ROLE_WORDS = frozenset(
    ("by", "to", "from", "via", "parent", "manager", "owner", "boss", "supervisor")
)
_MEASURES = frozenset(
    """age amount cost count day duration flag height hour length level line minute month percent
    position price quantity rank rate rating revision score sequence size stock total version week
    weight width year""".split()  # noqa: SIM905
)
_MEASURE_STARTS = ("number", "is", "has", "quantity", "total")
_LONGEST_TABLE_PREFIX = 4
SHORTEST_STEM = 3
TELLING_MENTION = 0.6


class Name(NamedTuple):
    whole: str  # in lower case, without separators, and without its table's prefix
    words: tuple[str, ...]  # singular, without those that only say "key"
    says_key: bool = False
    says_role: bool = False
    says_measure: bool = False

    @property
    def stem(self) -> str:
        return "".join(self.words)


def table_name(table: Table) -> Name:
    words = name_words(table.name)
    kept = [word for word in words if word not in _TABLE_WORDS] or list(words)
    return Name("".join(words), tuple(kept))


def column_names(table: Table) -> list[Name]:
    """A short prefix that most columns of the table share, as in l_orderkey, is left out."""
    split = [name_words(column.name) for column in table.columns]
    prefixes = Counter(words[0] for words in split if len(words) > 1)
    for prefix, uses in prefixes.most_common(1):
        if len(prefix) <= _LONGEST_TABLE_PREFIX and uses == len(split) > 1:
            split = [words[1:] for words in split]
    return [_column_name(words) for words in split]


@lru_cache(maxsize=1 << 14)
def _column_name(words: tuple[str, ...]) -> Name:
    kept = [word for word in words if word not in _KEY_WORDS]
    says_key = len(kept) < len(words)
    if len(kept) > 1 and kept[-1].isdigit() and len(kept[-1]) == 1:  # country1, country2
        kept.pop()
    if kept and not says_key and (joined := _JOINED_KEY_WORD.fullmatch(kept[-1])):
        kept[-1], says_key = joined[1], True
    return Name(
        "".join(words),
        tuple(kept),
        says_key,
        says_role=not _ROLE_WORDS.isdisjoint(words),
        says_measure=not _MEASURES.isdisjoint(words[-1:])
        or (len(words) > 1 and words[0] in _MEASURE_STARTS),
    )


def mention(name: Name, thing: Name) -> float:
    """From 0 to 1, how plainly `name` speaks of `thing`."""
    return _mention(name.words, thing.words)


@lru_cache(maxsize=1 << 16)
def _mention(words: tuple[str, ...], others: tuple[str, ...]) -> float:
    stem, other = "".join(words), "".join(others)
    if not stem or not other:
        return 0.0
    if stem == other:
        return 1.0
    shorter, longer = sorted((stem, other), key=len)
    is_long = len(shorter) >= SHORTEST_STEM and not longer[-1].isdigit()
    if is_long and stem.endswith(other):  # a role comes first: billing_address
        return 0.7 + 0.2 * len(other) / len(stem)
    if len(others) > 1 and len(stem) > 1 and stem == "".join(word[0] for word in others):
        return 0.6
    named = [max(_word_likeness(word, other_word) for word in words) for other_word in others]
    used = [max(_word_likeness(word, other_word) for other_word in others) for word in words]
    by_words = 0.55 * sum(named) / len(named) + 0.15 * sum(used) / len(used) + 0.1 * used[-1]
    is_part = is_long and len(shorter) > SHORTEST_STEM and shorter in longer
    return max(by_words, (0.35 + 0.3 * len(shorter) / len(longer)) * is_part)


def _word_likeness(one: str, other: str) -> float:
    if one == other:
        return 1.0
    short, long = sorted((one, other), key=len)
    if len(short) < SHORTEST_STEM or short[0] != long[0] or short.isdigit():
        return 0.0
    if long.startswith(short):
        return 0.9
    letters = iter(long)
    return 0.7 * all(letter in letters for letter in short)  # dept, cstmr
