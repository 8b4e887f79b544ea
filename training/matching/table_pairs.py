"""Pairs of tables with a known answer.

A pair is two parts of one table, of which the second is disguised; or one entity, as two systems
that were designed apart would keep it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from attrudf.signature import Array, Kind
from attrudf.words import name_words
from attrudf.words.vocabulary import vocabulary
from training import disguises
from training.entities import ENTITIES
from training.matching import near_misses
from training.schemas import Conventions, generated_column, generated_table
from training.semantic_types.values import Dice, draw_of
from training.tables import RawColumn, RawTable
from training.values import LOCALES, amount, between, common_word, moment, skewed

_SIZES = [15, 30, 60, 100, 200, 400, 1000, 2000]
_MOST_COLUMNS = 40
_ENOUGH_LOOK_ALIKES, _MOST_DRAWN = 100, 150
_WIDTHS = [3, 4, 5, 6, 8, 12, 20, _MOST_COLUMNS, _MOST_COLUMNS]
_SHARE_DESIGNED_APART, _SHARE_UNRELATED, _SHARE_WIDE, _SHARE_SAFE = 0.55, 0.06, 0.08, 0.15
_SHARE_NARROW, _SHARE_WITH_HOMONYMS, _SHARE_WITH_NEAR_NAMES = 0.05, 0.15, 0.15
_SHARE_WITH_ASIDES, _SHARE_WITH_PLACEHOLDERS, _SHARE_JOINED = 0.25, 0.08, 0.12
_SHARE_WITH_LOOK_ALIKES, _SHARE_UNTIDY_SOURCE = 0.35, 0.5
_PLACEHOLDERS = ["Unknown", "unknown", "N/A", "NA", "Not Reported", "Other", "None", "-"]
_UNMISTAKABLE_TYPES = [
    "email", "email", "url", "street_address", "first_name", "last_name", "city", "ip_address",
]  # fmt: skip
HOMONYM = "homonym"  # the attribute of a column whose name belies its values

Side = list[RawColumn]


@dataclass(frozen=True)
class TablePair:
    source: RawTable
    target: RawTable
    decoys: int  # the last columns of each side, which look alike and only names tell apart
    is_safe: bool  # whether the source comes from an export, without its rare values

    @property
    def truth(self) -> Array:
        """Whether each source column matches each target column."""
        source, target = ([c.attribute for c in t.columns] for t in (self.source, self.target))
        return np.array(source)[:, None] == np.array(target)


def table_pairs(groups: list[list[RawTable]], rng: Random) -> Iterator[TablePair]:
    """Without end. The tables of a group have one origin, which must not outweigh the others."""
    groups = [usable for group in groups if (usable := list(_usable(group)))]
    weights = [len(group) ** 0.5 for group in groups]
    tables = [table for group in groups for table in group]
    by_type = defaultdict(list)
    for column in (c for table in tables for c in table.columns if _has_known_word(c.name)):
        by_type[column.texts.kind, column.is_integer].append(column)
    look_alikes = [own for own in by_type.values() if len(own) > _ENOUGH_LOOK_ALIKES]
    while True:
        if rng.random() < _SHARE_DESIGNED_APART:
            table, other = _designed_apart(rng)
            source, target, names = table.columns, other.columns, (table.name, other.name)
            renaming, names = 0.15, names if rng.random() < 0.7 else ("", "")
            respelling, restyling = rng.choice([(0, 0), (0.1, 0.3), (0.3, 0.6), (0.5, 0.9)])
            source = [restyled(c, rng) if rng.random() < restyling else c for c in source]
        else:
            table = rng.choice(rng.choices(groups, weights)[0])
            # Two copies of the same data differ in few columns, and two populations in most.
            respelling, drifting = rng.choice(
                [(0, 0), (0, 0), (0.15, 0), (0, 0.6), (0.3, 1), (0.7, 1)]
            )
            (source, target), names = _split(table, drifting, rng), ("", "")
            renaming = rng.choice([0, 0.4, 0.7, 0.9, 1])
        present = [*table.columns, *target]
        if rng.random() < _SHARE_JOINED:
            source = _joined(source, rng)
        if rng.random() < _SHARE_UNRELATED:
            target = _unrelated(rng.choice(tables), present, rng) or target
        elif rng.random() < 0.3:
            rng.choice([source, target]).extend(_unrelated(rng.choice(tables), present, rng))
        decoys = rng.choice([0, 0, 1, 2])
        if rng.random() < _SHARE_NARROW:
            source, target, decoys = *_narrowed(source, target, rng), 0
        elif rng.random() < _SHARE_WIDE:
            source, target = _widened(source, target, tables, rng)
            renaming = rng.choice([0.7, 0.9, 1])
        if rng.random() < _SHARE_WITH_ASIDES:
            for column in rng.sample(source, min(len(source), 3)):
                rng.choice([source, target]).extend(near_misses.aside(column, rng))
        if rng.random() < _SHARE_WITH_NEAR_NAMES or len(target) > 2 * _MOST_COLUMNS:
            side = rng.choice([source, target]) if len(target) <= 2 * _MOST_COLUMNS else target
            extra = _unrelated(rng.choice(tables), present + source + target, rng)
            side += [_named_like(c, rng.choice(source), rng) for c in extra[: len(side) // 3 + 1]]
        for _ in range(decoys):
            one, another = _decoys(look_alikes, source + target, rng)
            source, target = [*source, one], [*target, another]
        target = _disguised(target, table.name, renaming, respelling, rng)
        if rng.random() < _SHARE_WITH_LOOK_ALIKES:
            pair = near_misses.look_alikes(rng)
            if all(c.hints.isdisjoint(own.hints) for c in source + target for own in pair):
                source, target, decoys = [*source, pair[0]], [*target, pair[1]], decoys + 1
        if rng.random() < _SHARE_WITH_PLACEHOLDERS:
            word = rng.choice(_PLACEHOLDERS)
            source, target = (
                [near_misses.with_placeholder(c, word, rng) if rng.random() < 0.3 else c for c in s]
                for s in (source, target)
            )
        if rng.random() < _SHARE_UNTIDY_SOURCE and len(target) <= 2 * _MOST_COLUMNS:
            source, target, names = target, source, names[::-1]
        target = _emptied(target, rng)
        if rng.random() < _SHARE_WITH_HOMONYMS and all(len(column.texts) > 10 for column in target):
            one, another = _homonyms(source + target, rng)
            source, target = one + source, another + target
        if rng.random() < 0.03:  # two schemas without rows
            source, target = ([c.rows(slice(0)) for c in side] for side in (source, target))
        is_safe = rng.random() < _SHARE_SAFE
        yield TablePair(RawTable(names[0], source), RawTable(names[1], target), decoys, is_safe)


def _usable(tables: list[RawTable]) -> Iterator[RawTable]:
    for name, columns in tables:
        kept = [c for c in columns if len(c.texts) >= 16 and (c.texts.lengths > 0).mean() > 0.05]
        if len(kept) >= 3:
            yield RawTable(name, kept)


def _has_known_word(name: str) -> bool:
    return any(len(word) > 3 and word in vocabulary().ranks for word in name_words(name))


def _designed_apart(rng: Random) -> tuple[RawTable, RawTable]:
    entity, one = rng.choice(list(ENTITIES)), Conventions.drawn(rng)
    other = Conventions.drawn(rng, one.locale if rng.random() < 0.8 else None)
    source, target = (
        generated_table(entity, rng.choice([20, 50, 100, 300]), s, rng) for s in (one, other)
    )
    attributes = list(dict.fromkeys(c.attribute for c in source.columns + target.columns))
    kept = rng.sample(attributes, min(len(attributes), rng.choice(_WIDTHS) + 1))
    source, target = (
        RawTable(name, [c for c in columns if c.attribute in kept] or columns)
        for name, columns in (source, target)
    )
    return source, target


def restyled(raw: RawColumn, rng: Random) -> RawColumn:
    """Other values of its semantic type, in one of the many spellings that real ones have."""
    if not raw.semantic_type or raw.texts.kind != Kind.TEXT:
        return raw
    dice = Dice(rng.getrandbits(32))
    dice.locale = rng.choice(LOCALES)
    draw = draw_of(raw.semantic_type, dice)
    pool = [draw() for _ in range(min(len(set(raw.texts.to_list())) + 1, _MOST_DRAWN))]
    rows = len(raw.texts)
    return raw.holding_text(skewed(pool, rng, rows) if len(pool) < rows else pool[:rows])


def _split(table: RawTable, drifting: float, rng: Random) -> tuple[Side, Side]:
    columns = rng.sample(table.columns, min(len(table.columns), rng.choice(_WIDTHS)))
    shared = max(2, round(len(columns) * rng.choice([0.25, 0.4, 0.55, 0.7, 0.85, 1, 1])))
    cut = rng.randint(shared, len(columns))
    first, second = _two_parts(table.columns, rng)
    source = [column.rows(first) for column in columns[:cut]]
    target = [column.rows(second) for column in columns[:shared] + columns[cut:]]
    for place in range(shared):
        if rng.random() < drifting:
            source[place], target[place] = disguises.drifted(source[place], target[place], rng)
    return source, target


def _two_parts(columns: Side, rng: Random) -> tuple[Array, Array]:
    """Two sets of row numbers: at random, or from two ranges of the file or of some column."""
    count = len(columns[0].texts)
    shuffle = np.random.default_rng(rng.getrandbits(32)).permutation
    sizes = rng.choice(_SIZES), rng.choice(_SIZES)
    choice = rng.random()
    if choice < 0.15:
        return (shuffle(count)[: sizes[0]],) * 2
    if choice < 0.35:
        pool = shuffle(count)[: int(max(sizes) * 1.3)]
        return shuffle(pool)[: min(sizes[0], len(pool) * 3 // 4)], shuffle(pool)[: sizes[1]]
    order = shuffle(count) if choice < 0.6 else np.arange(count)
    if choice > 0.85:
        values = [value or "" for value in rng.choice(columns).texts.to_list()]
        order = np.argsort(values, kind="stable")
    cut = rng.randint(count // 3, 2 * count // 3)
    return shuffle(order[:cut])[: sizes[0]], shuffle(order[cut:])[: sizes[1]]


def some_rows(columns: Side, rng: Random, count: int | None = None) -> Side:
    rows = np.random.default_rng(rng.getrandbits(32)).permutation(len(columns[0].texts))
    rows = rows[: count or rng.choice(_SIZES)]
    return [column.rows(rows) for column in columns]


def _joined(columns: Side, rng: Random) -> Side:
    """As a join gives them: the rows of some columns repeat."""
    times = rng.choice([2, 4, 10])
    draw = np.random.default_rng(rng.getrandbits(32)).integers
    return [
        c.rows(draw(len(c.texts), size=min(len(c.texts) * times, _SIZES[-1])))
        if rng.random() < 0.6 and len(c.texts)
        else c
        for c in columns
    ]


def _unrelated(other: RawTable, present: Side, rng: Random, rows: int | None = None) -> Side:
    """Columns of another table, less those that may well match one that is present."""
    taken = {hint for column in present for hint in column.hints}
    columns = [c for c in other.columns[:_MOST_COLUMNS] if taken.isdisjoint(c.hints)]
    return some_rows(columns, rng, rows) if columns else []


def _decoys(look_alikes: list[Side], present: Side, rng: Random) -> Side:
    """Two columns of one type and about different things."""
    taken = {column.attribute for column in present}
    while True:
        one, other = pair = rng.sample(rng.choice(look_alikes), 2)
        if one.hints.isdisjoint(other.hints) and taken.isdisjoint(c.attribute for c in pair):
            return [some_rows([column], rng, 100)[0] for column in pair]


def _widened(source: Side, target: Side, tables: list[RawTable], rng: Random) -> tuple[Side, Side]:
    """A study and a standard: several topics in common, and many that only one of them has."""
    for _ in range(rng.randint(0, 4)):
        if len(columns := _unrelated(rng.choice(tables), source + target, rng, rows=200)) > 2:
            own, other = _split(RawTable("", columns[:8]), 0.6, rng)
            source, target = source + own, target + other
    shared = source + target
    for _ in range(rng.randint(8, 50)):
        target = target + _unrelated(rng.choice(tables), shared, rng, rows=60)
    for _ in range(rng.choice([0, 0, 2, 8])):
        source = source + _unrelated(rng.choice(tables), source + target, rng, rows=60)
    # A standard has families of names that share a word.
    return source, [
        _named_like(column, rng.choice(source), rng) if is_extra and rng.random() < 0.2 else column
        for column in target
        for is_extra in [not any(column is own for own in shared)]
    ]


def _named_like(column: RawColumn, other: RawColumn, rng: Random) -> RawColumn:
    """With a word of the other's name, as tumor_grade has one of tumor_size."""
    word = rng.choice(name_words(other.name) or [other.name])
    name = rng.choice(["{}_{}", "{1}_{0}"]).format(word, column.name)
    return replace(column, name=name, synonyms=())


def _narrowed(source: Side, target: Side, rng: Random) -> tuple[Side, Side]:
    """One or two columns of each. That they have no rivals is no reason to match them."""
    kept = rng.sample(source, min(len(source), rng.choice([1, 1, 2])))
    partners = [c for c in target if c.attribute == kept[0].attribute and rng.random() < 0.4]
    return kept, partners[:1] or rng.sample(target, min(len(target), rng.choice([1, 1, 2])))


def _homonyms(present: Side, rng: Random) -> tuple[Side, Side]:
    """Two columns of one name, of which one plainly holds something else."""
    system, semantic_type = Conventions.drawn(rng), rng.choice(_UNMISTAKABLE_TYPES)
    attributes = (item for _, own in ENTITIES.values() for item in own.items())
    names = rng.choice([names for names, source in attributes if source == semantic_type]).split()
    name, other = (
        rng.choice(names),
        rng.choice([between(0, 1, 3), amount(50, 1, 2), moment(1990, 2020)]),
    )
    pair = [
        replace(generated_column([name], maker, 100, system, rng), attribute=attribute)
        for maker, attribute in ((semantic_type, names[0]), (other, HOMONYM))
    ]
    if any(not pair[0].hints.isdisjoint(column.hints) for column in present):
        return [], []
    rng.shuffle(pair)
    return pair[:1], pair[1:]


def _disguised(columns: Side, table: str, renaming: float, respelling: float, rng: Random) -> Side:
    has_lengths, is_cryptic = rng.random() < 0.3, rng.random() < 0.05
    word = common_word(rng)
    path = "_".join(common_word(rng) for _ in range(rng.randint(2, 4)))
    layouts = ["{}", f"{table[:3]}_{{}}", f"{word}_{{}}", f"{{}}_{word}", f"{path}_{{}}"]
    layout, reach = rng.choices(layouts, [16, 2, 1, 2, 1])[0], rng.choice([0.4, 0.9, 1, 1])
    changed = []
    for column in columns:
        name = column.name
        if is_cryptic:
            name = disguises.cryptic_name(rng)
        elif rng.random() < renaming:
            name = disguises.disguise_name(column, table, rng)
        if rng.random() < respelling:
            column = disguises.disguise_values(column, rng)
        if has_lengths:
            column = disguises.with_declared_length(column, rng)
        changed.append(replace(column, name=layout.format(name) if rng.random() < reach else name))
    return changed


def _emptied(columns: Side, rng: Random) -> Side:
    """Before a migration a target may be empty, or have only its labels, or a few typed rows."""
    odds = [74, 13, 6, 7] if len(columns) <= 2 * _MOST_COLUMNS else [40, 15, 45, 0]
    state = rng.choices(["full", "empty", "labels", "typed"], odds)[0]
    # A table that was made from a header or a data dictionary has nothing but text.
    if state in ("empty", "labels") and rng.random() < 0.3:
        lists = (
            disguises.as_labels(c, rng) if state == "labels" else c.holding([]) for c in columns
        )
        return [column.holding_text(column.texts.to_list()) for column in lists]
    match state:
        case "labels":
            return [disguises.as_labels(column, rng) for column in columns]
        case "full":
            return columns
        case _:
            rows = slice(0 if state == "empty" else rng.randint(1, 5))
            return [column.rows(rows) for column in columns]
