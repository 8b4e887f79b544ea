"""What names say about links: orders.ship_cust_no points at customers.customer_id."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from attrudf.tables import Table
from attrudf.words import name_words


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEY_WORDS = _words("id ids key code number sk fk pk reference uuid guid oid ptr")
_JOINED_KEY_WORD = re.compile(r"(.{3,}?)(?:id|key|code|no|ref|num)")
_TABLE_WORDS = _words("tbl tb t dim fact lkp lu lookup reference master header table stg")
_ROLE_WORDS = _words("by to from via source target origin destination default primary")
_HIERARCHY_WORDS = _words("parent manager boss supervisor root previous next report super")
_ACTORS = _words(
    """by owner author creator editor assignee assigned approver reviewer modifier updater manager
    supervisor reporter sender recipient actor user employee staff rep agent salesman salesperson
    requester submitter uploader inviter moderator"""
)
_PEOPLE = _words("user employee staff person login operator")
_PERHAPS_PEOPLE = _words("account member party")  # in a schema that has none of those
_TYPE_WORDS = _words("type kind table model class entity")
_ANY_ROW = _words("object record row entity instance res")
_MEASURES = _words(
    """age amount cost count day depth duration flag height hour index length level limit line
    maximum minimum minute month order percent position price priority quantity rank rate rating
    revision score sequence size sort stock total value version week weight width year"""
)
_MEASURE_STARTS = ("number", "is", "has", "quantity", "total", "maximum", "minimum", "sequence")
_COLUMN_PREFIX_LENGTHS = range(2, 5)
_MODULE = re.compile(r"[^\W_]+(?:_\d+)?(?=_+[^\W_])")  # billing, or wp_2 for one of many sites
_IRREGULAR_PLURALS = {"people": "person", "children": "child", "men": "man", "women": "woman"}
_IRREGULAR_PLURALS |= {"indices": "index", "analyses": "analysis", "criteria": "criterion"}
SHORTEST_STEM = 3
TELLING_MENTION = 0.6
PLAIN_MENTION = 0.8
_QUALIFIED = 0.9  # a name that goes on to name a column of the table


class Name(NamedTuple):
    whole: str  # in lower case, without separators, and without its table's prefix
    words: tuple[str, ...]  # singular, without those that only say "key"
    stem: str  # those words, joined
    says_key: bool = False
    says_role: bool = False
    says_hierarchy: bool = False
    says_actor: bool = False
    says_measure: bool = False

    @property
    def says_any_row(self) -> bool:
        """As object_id does, which is made to refer to several tables."""
        return self.stem in _ANY_ROW

    @property
    def type_of(self) -> str | None:
        """'owner' for owner_type; None if the name does not end in such a word."""
        words = self.words[:-1] if self.words[-1:] == ("name",) else self.words
        return "".join(words[:-1]) if words and words[-1] in _TYPE_WORDS else None


class TableName(NamedTuple):
    full: Name
    core: Name  # without its module
    module: str  # as billing is in billing_invoice
    is_of_people: bool


def table_names(tables: Sequence[Table]) -> list[TableName]:
    """Of the tables of one schema. A first word is a module, unless it is a table's whole name.

    Where most tables have no module, a word that starts only one, such as line_items, is none.
    """
    wholes = [thing_name(table.name) for table in tables]
    stems = {whole.stem for whole in wholes}
    modules = [found[0].lower() if (found := _MODULE.match(own.name)) else "" for own in tables]
    if 2 * modules.count("") > len(modules):
        uses = Counter(modules)
        modules = [module if uses[module] > 1 else "" for module in modules]
    has_people = any(not _PEOPLE.isdisjoint(whole.words[-1:]) for whole in wholes)
    people = _PEOPLE if has_people else _PERHAPS_PEOPLE
    names = []
    for table, full, module in zip(tables, wholes, modules, strict=True):
        core = thing_name(table.name[len(module) :])
        is_module = thing_name(module).stem not in stems and not _TABLE_WORDS.issuperset(core.words)
        core, module = (core, module) if is_module else (full, "")
        names.append(TableName(full, core, module, not people.isdisjoint(core.words[-1:])))
    return names


def _singular_words(text: str) -> tuple[str, ...]:
    return tuple(_IRREGULAR_PLURALS.get(word, word) for word in name_words(text))


def thing_name(text: str) -> Name:
    """The name of a table, or a value that stands for one."""
    words = _singular_words(text)
    kept = tuple(word for word in words if word not in _TABLE_WORDS) or words
    return Name("".join(words), kept, "".join(kept), says_key=True)


def column_names(table: Table) -> list[Name]:
    """A short prefix that all columns of the table share, as in l_orderkey, is left out."""
    names = [column.name for column in table.columns]
    split = [_singular_words(name) for name in names]
    starts = {words[:1] for words in split}
    shared = "".join(
        own[0] for own in takewhile(lambda own: len(set(own)) == 1, zip(*names, strict=False))
    )
    if len(names) > 1 and len(starts) == 1 and all(len(words) > 1 for words in split):
        if len(split[0][0]) <= _COLUMN_PREFIX_LENGTHS[-1]:
            split = [words[1:] for words in split]
    elif len(names) > 2 and len(shared) in _COLUMN_PREFIX_LENGTHS and all(split):  # OHCUST, OHDATE
        split = [_singular_words(name[len(shared) :]) for name in names]
    return [_column_name(words) for words in split]


@lru_cache(maxsize=1 << 14)
def _column_name(words: tuple[str, ...]) -> Name:
    kept = [word for word in words if word not in _KEY_WORDS]
    if is_uid := len(kept) > 1 and kept[-1] == "uid":  # a user's id, as in create_uid
        kept.pop()
    is_count = len(words) > 1 and words[0] in _MEASURE_STARTS
    says_key = len(kept) < len(words) and not is_count
    if len(kept) > 1 and kept[-1].isdigit() and len(kept[-1]) == 1:  # country1, country2
        kept.pop()
    if kept and not says_key and (joined := _JOINED_KEY_WORD.fullmatch(kept[-1])):
        kept[-1], says_key = joined[1], True
    return Name(
        "".join(words),
        tuple(kept),
        "".join(kept),
        says_key,
        says_role=not _ROLE_WORDS.isdisjoint(words),
        says_hierarchy=not _HIERARCHY_WORDS.isdisjoint(words),
        says_actor=is_uid or not _ACTORS.isdisjoint(kept[-2:]),
        says_measure=is_count or not _MEASURES.isdisjoint(words[-1:]),
    )


class Agreement(NamedTuple):
    """How a child's name agrees with a parent's names, each from 0 to 1."""

    with_table: float
    with_column: float
    with_own_table: float  # once the child's table lends its words: ticket.type_id, ticket_type
    best: float


_NO_AGREEMENT = Agreement(0.0, 0.0, 0.0, 0.0)


def agreement(child: Name, child_table: TableName, table: TableName, column: Name) -> Agreement:
    with_table, with_column = mention_of_table(child, table), _mention(child.words, column.words)
    if not (with_table or with_column):
        return _NO_AGREEMENT
    if column.words and child.words[-len(column.words) :] == column.words:  # product_sku
        start = child._replace(words=child.words[: -len(column.words)])
        with_table = max(with_table, _QUALIFIED * mention_of_table(start, table))
    own = _completed(child.words, child_table.core.words, table.core.words) if with_table else 0.0
    return Agreement(with_table, with_column, own, max(with_table, with_column, 0.9 * own))


def mention_of_table(name: Name, table: TableName) -> float:
    plainly = _mention(name.words, table.full.words)
    return max(plainly, 0.95 * _mention(name.words, table.core.words)) if table.module else plainly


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
    shorter, longer = (other, stem) if len(other) < len(stem) else (stem, other)
    is_long = len(shorter) >= SHORTEST_STEM and not longer[-1].isdigit()
    if is_long and stem.endswith(other):  # a role comes first: billing_address
        return 0.75 + 0.15 * len(other) / len(stem)
    if words[:-1] == others and words[-1] in _ROLE_WORDS:  # or last: account_id_to
        return 0.85
    if len(words[-1]) == len(others) > 1 and words[-1] == "".join(word[0] for word in others):
        return 0.65
    is_part = is_long and len(shorter) > SHORTEST_STEM and shorter in longer
    by_letters = (0.35 + 0.3 * len(shorter) / len(longer)) * is_part
    alike = [
        (i, j, likeness)
        for i, word in enumerate(words)
        for j, other_word in enumerate(others)
        if word[0] == other_word[0] and (likeness := _word_likeness(word, other_word))
    ]
    if not alike:
        return by_letters
    named, used = [0.0] * len(others), [0.0] * len(words)
    for i, j, likeness in alike:
        used[i], named[j] = max(used[i], likeness), max(named[j], likeness)
    by_words = 0.55 * sum(named) / len(named) + 0.15 * sum(used) / len(used) + 0.1 * used[-1]
    return max(by_words, by_letters)


@lru_cache(maxsize=1 << 14)
def _completed(words: tuple[str, ...], lent: tuple[str, ...], others: tuple[str, ...]) -> float:
    """1 if `others` are `words` and some of the `lent` ones."""
    stem, other = "".join(words), "".join(others)
    if stem == other:
        return 0.0
    if stem in other:
        rest = other.replace(stem, "", 1)
        return float(len(rest) >= SHORTEST_STEM and rest in "".join(lent))
    missing = set(others) - set(words)
    return 0.8 * (bool(missing) and missing < set(others) and missing <= set(lent))


@lru_cache(maxsize=1 << 14)
def _word_likeness(one: str, other: str) -> float:
    if one == other:
        return 1.0
    short, long = sorted((one, other), key=len)
    if len(short) < SHORTEST_STEM or short.isdigit():
        return 0.0
    if long.startswith(short):
        return 0.9
    letters = iter(long)
    return 0.7 * all(letter in letters for letter in short)  # dept, cstmr
