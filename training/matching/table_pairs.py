"""Pairs of tables with a known answer.

A pair is two parts of one table, of which the second is disguised; or one entity, as two systems
that were designed apart would keep it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from attrudf.signature import Array
from attrudf.words import name_words
from attrudf.words.vocabulary import vocabulary
from training import disguises
from training.entities import ENTITIES
from training.schemas import Conventions, generated_table
from training.tables import RawColumn, RawTable
from training.values import common_word

_SIZES = [15, 30, 60, 100, 200, 400, 1000, 2000]
_MOST_COLUMNS = 40
_ENOUGH_LOOK_ALIKES = 100
_WIDTHS = [3, 4, 5, 6, 8, 12, 20, _MOST_COLUMNS, _MOST_COLUMNS]
_SHARE_DESIGNED_APART, _SHARE_UNRELATED, _SHARE_WIDE, _SHARE_SAFE = 0.4, 0.06, 0.06, 0.15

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
            renaming, respelling = 0.15, rng.choice([0, 0.2, 0.5])
        else:
            table = rng.choice(rng.choices(groups, weights)[0])
            (source, target), names = _split(table, rng), ("", "")
            renaming = rng.choice([0, 0.4, 0.7, 0.9, 1])
            respelling = rng.choice([0, 0.2, 0.4, 0.7])
        present = [*table.columns, *target]
        if rng.random() < _SHARE_UNRELATED:
            target = _unrelated(rng.choice(tables), present, rng) or target
        elif rng.random() < 0.3:
            rng.choice([source, target]).extend(_unrelated(rng.choice(tables), present, rng))
        if rng.random() < _SHARE_WIDE:
            for _ in range(rng.randint(8, 50)):
                target += _unrelated(rng.choice(tables), present + source, rng, rows=60)
        decoys = rng.choice([0, 0, 1, 2])
        for _ in range(decoys):
            one, another = _decoys(look_alikes, source + target, rng)
            source, target = [*source, one], [*target, another]
        target = _emptied(_disguised(target, table.name, renaming, respelling, rng), rng)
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
    other = Conventions.drawn(rng, one.locale if rng.random() < 0.9 else None)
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


def _split(table: RawTable, rng: Random) -> tuple[Side, Side]:
    columns = rng.sample(table.columns, min(len(table.columns), rng.choice(_WIDTHS)))
    shared = max(2, round(len(columns) * rng.choice([0.25, 0.4, 0.55, 0.7, 0.85, 1, 1])))
    cut = rng.randint(shared, len(columns))
    first, second = _two_parts(table.columns, rng)
    source = [column.rows(first) for column in columns[:cut]]
    target = [column.rows(second) for column in columns[:shared] + columns[cut:]]
    drifting = rng.choice([0, 0.3, 0.6, 1])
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


def _disguised(columns: Side, table: str, renaming: float, respelling: float, rng: Random) -> Side:
    has_lengths, is_cryptic = rng.random() < 0.3, rng.random() < 0.05
    word = common_word(rng)
    layout = rng.choices(
        ["{}", f"{table[:3]}_{{}}", f"{word}_{{}}", f"{{}}_{word}"], [16, 2, 1, 2]
    )[0]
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
        changed.append(replace(column, name=layout.format(name) if rng.random() < 0.9 else name))
    return changed


def _emptied(columns: Side, rng: Random) -> Side:
    """Before a migration a target may be empty, or have only its labels, or a few typed rows."""
    odds = [74, 13, 6, 7] if len(columns) <= 2 * _MOST_COLUMNS else [40, 15, 45, 0]
    match rng.choices(["full", "empty", "labels", "typed"], odds)[0]:
        case "labels":
            return [disguises.as_labels(column, rng) for column in columns]
        case "full":
            return columns
        case state:
            rows = slice(0 if state == "empty" else rng.randint(1, 5))
            return [column.rows(rows) for column in columns]
