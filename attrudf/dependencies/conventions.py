"""What holds across a schema, learnt from names, types and counts. It needs no signature."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from attrudf.dependencies.findings import ExactResults
from attrudf.dependencies.naming import (
    PLAIN_MENTION,
    Name,
    TableName,
    column_names,
    mention_of_table,
    table_names,
    thing_name,
)
from attrudf.signature import Kind
from attrudf.tables import Column, Table, TableProfile

_ROUGHLY_UNIQUE = 0.7  # below what counts as nearly unique, since distinct counts are estimates
_VERSIONED_UNIQUE = 0.2
_LEAST_STANDARD_TABLES = 3
_ALL_OF_A_NAME = 0.95
_LISTS_OF_TABLES = ("contenttype", "objecttype", "entitytype", "table")
_VALIDITY_WORDS = frozenset(("deleted", "removed", "discarded", "archived", "current", "valid"))


class TableCounts(NamedTuple):
    table: Table
    row_count: int
    distinct: Mapping[str, float]  # by column id
    filled: Mapping[str, float]  # the rows that are not NULL

    @classmethod
    def of(cls, profile: TableProfile) -> "TableCounts":
        distinct = {own.column.id: round(own.distinct_count) for own in profile.columns}
        filled = {
            own.column.id: profile.row_count * (1 - own.signature.null_fraction)
            for own in profile.columns
        }
        return cls(profile.table, profile.row_count, distinct, filled)


class Layout:
    """One table's names, and what they and its counts say."""

    def __init__(self, counts: TableCounts, name: TableName) -> None:
        self.table, self.counts, self.name = counts.table, counts, name
        ids = [column.id for column in self.table.columns]
        self.names = dict(zip(ids, column_names(self.table), strict=True))
        self.positions = {column_id: position for position, column_id in enumerate(ids)}
        # Whether its rows have names, as those of a table of things do.
        self.has_label = any(
            column.kind == Kind.TEXT
            and counts.distinct.get(column.id, 0) > counts.row_count / 2
            and not self.names[column.id].says_key
            for column in self.table.columns[1:]
        )
        # Whether it keeps deleted or outdated rows, among which a key may repeat.
        self.is_versioned = any(
            not _VALIDITY_WORDS.isdisjoint(n.words) for n in self.names.values()
        )

    def names_itself(self, column_id: str) -> float:
        """From 0 to 1: 1 for `id`, and for customer_id in customers."""
        name = self.names[column_id]
        return mention_of_table(name, self.name) if name.words else float(name.says_key)

    @cached_property
    def best_own_name(self) -> float:
        keys = (column_id for column_id, name in self.names.items() if name.says_key)
        return max(map(self.names_itself, keys), default=0.0)

    def may_repeat(self, column_id: str) -> bool:
        """Whether the column could be a key of the live rows, however often it repeats."""
        if (column_id,) in self.table.weak_keys:
            return True
        name = self.names[column_id]
        is_own = self.names_itself(column_id) >= PLAIN_MENTION or not name.says_key
        return self.is_versioned and is_own and self._uniqueness(column_id) >= _VERSIONED_UNIQUE

    def _uniqueness(self, column_id: str) -> float:
        filled = self.counts.filled.get(column_id, 0)
        return self.counts.distinct.get(column_id, 0) / max(filled, 1)

    def key_columns(self) -> set[str]:
        declared = {i for key in (*self.table.keys, *self.table.weak_keys) for i in key}
        return declared | {
            i for i in self.names if self._uniqueness(i) >= _ROUGHLY_UNIQUE or self.may_repeat(i)
        }

    @cached_property
    def _type_columns(self) -> list[tuple[int, Column, Name]]:
        columns = ((i, own, self.names[own.id]) for i, own in enumerate(self.table.columns))
        return [(i, own, name) for i, own, name in columns if name.type_of is not None]

    def type_column(self, column: Column) -> Column | None:
        """owner_type for owner_id: a column that may say which table this one refers to."""
        name, position = self.names[column.id], self.positions[column.id]
        if not name.says_key or name.whole in ("id", "key", "code", "number"):
            return None
        if not self._type_columns or self.names_itself(column.id) >= _ALL_OF_A_NAME:
            return None  # party_type says what a party is, and not where party_id leads
        for place, other, own in self._type_columns:
            if other is not column:
                is_plain = own.stem.removesuffix("name") in (*_LISTS_OF_TABLES, "model", "entity")
                is_near = is_plain or abs(place - position) <= 2
                is_beside = is_near and (name.says_any_row or name.stem in ("", "item"))
                if is_beside or (name.words and name.stem in (own.type_of, own.stem)):
                    return other
        return None


class Namesakes(NamedTuple):
    """The columns of a schema that have one name."""

    columns: int = 1
    most_values: float = 0  # the distinct values of the most varied one


class Habits:
    """How one schema names its links."""

    def __init__(self, layouts: list[Layout]) -> None:
        self.size = len(layouts)
        # Its tables, by their names with a module and without.
        self.stems = {t.name.core.stem: t for t in layouts} | {t.name.full.stem: t for t in layouts}
        self.stems.pop("", None)
        self.in_modules = {(t.name.module, t.name.core.stem) for t in layouts if t.name.module}
        self.namesakes: dict[str, Namesakes] = {}
        pointing = Counter[bool]()  # columns that name another table, by whether they say "key"
        for layout in layouts:
            for column_id, name in layout.names.items():
                if not name.words:
                    continue
                count, most = self.namesakes.get(name.whole, (0, 0))
                most = max(most, layout.counts.distinct.get(column_id, 0))
                self.namesakes[name.whole] = Namesakes(count + 1, most)
                if name.stem in self.stems and name.stem != layout.name.core.stem:
                    pointing[name.says_key] += 1
        most = max(self.size / 2, _LEAST_STANDARD_TABLES)
        self.standard_names = {name for name, own in self.namesakes.items() if own.columns > most}
        self.naming_rate = min(pointing.total() / self.size, 1.0)
        self.suffix_rate = pointing[True] / (pointing.total() + 1)

    def list_of_types(self, layout: Layout, column: Column) -> Layout | None:
        """The table that may say what the keys in the type column of `column` stand for.

        That is the one that the type column names, or else one like django_content_type.
        """
        type_column = layout.type_column(column)
        if type_column is None or layout.names[column.id].stem in self.stems:
            return None
        name = layout.names[type_column.id]
        stems = (name.stem, *_LISTS_OF_TABLES) if name.says_key else ()
        return next(filter(None, map(self.stems.get, stems)), None)

    def table_named(self, texts: Sequence[str]) -> Layout | None:
        """By a row of a list of types, such as ('shop', 'orderline') or ('Order Line',)."""
        names = (*map("_".join, pairwise(texts)), *reversed(texts))
        return next(filter(None, (self.stems.get(thing_name(own).stem) for own in names)), None)


class Conventions:
    def __init__(self, tables: Iterable[TableCounts]) -> None:
        by_schema = defaultdict(list)
        for counts in tables:
            by_schema[counts.table.schema].append(counts)
        self.layouts: dict[str, Layout] = {}  # by table id
        self.habits: dict[str, Habits] = {}  # by schema
        for schema, own in by_schema.items():
            layouts = list(map(Layout, own, table_names([counts.table for counts in own])))
            self.layouts |= {layout.table.id: layout for layout in layouts}
            self.habits[schema] = Habits(layouts)

    def key_columns(self, results: ExactResults) -> dict[str, set[str]]:
        """By table, the only columns whose signatures it needs as a possible parent."""
        composite = results.composite_keys()
        return {
            table_id: layout.key_columns().union(*composite.get(table_id, ()))
            for table_id, layout in self.layouts.items()
        }

    def namesakes(self, table: Table, name: Name) -> Namesakes:
        return self.habits[table.schema].namesakes.get(name.whole, Namesakes())
