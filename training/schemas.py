"""Generated tables and databases, with the habits of real ones.

Each system has its own way of naming columns. Some columns are mostly NULL, hold a default, or keep
numbers and dates as text.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from attrudf.signature import Kind, Texts
from training import disguises
from training.entities import ENTITIES, HOUSEKEEPING, Reference
from training.tables import Database, RawColumn, RawTable
from training.values import (
    LOCALES,
    SEMANTIC_TYPES,
    Maker,
    Values,
    code,
    common_word,
    either,
    phrases,
    serial,
    skewed,
    uuids,
)

_KEYS = [serial] * 6 + [uuids, code(), code()]
_LOOKUP_TABLES = "type status category kind class group level reason source".split()  # noqa: SIM905
_DETAIL_TABLES = "history note tag link detail attachment log rate stats".split()  # noqa: SIM905
_CASES: list[Callable[[list[str]], str]] = [
    *["_".join] * 4,
    "".join,
    lambda words: "".join(map(str.title, words)),
    lambda words: " ".join(words).capitalize(),
]


@dataclass(frozen=True)
class Conventions:
    """How one system names and keeps its columns."""

    locale: str
    case: Callable[[list[str]], str]
    abbreviating: float  # the chance that a long word is shortened
    has_prefixes: bool  # whether columns start with a short form of their table's name
    key_word: str
    names_table_in_key: bool  # customer_id, not id
    key: Maker
    untidiness: float  # the chance that a column's values are disguised

    @classmethod
    def drawn(cls, rng: Random, locale: str | None = None) -> "Conventions":
        return cls(
            locale=locale or rng.choice(LOCALES),
            case=rng.choice(_CASES),
            abbreviating=rng.choice([0, 0, 0, 0, 0.2, 0.8]),
            has_prefixes=rng.random() < 0.12,
            key_word=rng.choice(["id"] * 6 + ["key", "no", "code"]),
            names_table_in_key=rng.random() < 0.5,
            key=either(*_KEYS) if rng.random() < 0.3 else rng.choice(_KEYS),
            untidiness=rng.choice([0, 0.05, 0.1, 0.3]),
        )

    def spelt(self, name: str, table: str) -> str:
        """A word is shortened alike wherever the system uses it."""
        words = [
            disguises.shortened(word, own) if own.random() < self.abbreviating else word
            for word in name.split("_")
            for own in [Random(f"{word} {self.key_word} {self.locale}")]
        ]
        return self.case([table[:3]] * self.has_prefixes + words)


def generated_column(
    names: Sequence[str], source: Maker | str, rows: int, system: Conventions, rng: Random
) -> RawColumn:
    """`source` is a maker or a semantic type."""
    semantic_type, maker = (source, SEMANTIC_TYPES[source]) if type(source) is str else ("", source)
    column = _column(rng.choice([names[0], *names]), maker(rng, system.locale, rows))
    column = replace(column, attribute=names[0], synonyms=tuple(names), semantic_type=semantic_type)
    if rng.random() < 0.25:
        column = disguises.with_gaps(column, rng)
    return disguises.disguise_values(column, rng) if rng.random() < system.untidiness else column


def _column(name: str, values: Values) -> RawColumn:
    is_integer = values.kind == Kind.NUMBER and not any("." in text for text in values.texts)
    return RawColumn(name, Texts.of(*values), is_integer)


def generated_table(entity: str, rows: int, system: Conventions, rng: Random) -> RawTable:
    """A table on its own: its references lead to tables that are not there."""
    builder = _Builder(system, rng, keeps_parents=False)
    builder.add(entity, rows)
    return builder.tables[0]


def generated_database(rng: Random) -> Database:
    """A few entities, those that they refer to, their details, and small tables of codes."""
    builder = _Builder(Conventions.drawn(rng), rng, keeps_parents=True)
    if rng.random() < 0.5:
        builder.hub = rng.choice(list(ENTITIES))
    for entity in rng.sample(list(ENTITIES), rng.randint(1, 6)):
        builder.add(entity, rng.choice([30, 100, 300, 1000, 2500]))
    return Database(builder.tables, builder.families)


class _Builder:
    def __init__(self, system: Conventions, rng: Random, *, keeps_parents: bool) -> None:
        self._system, self._rng, self._keeps_parents = system, rng, keeps_parents
        self._keys: dict[str, Values] = {}  # by entity
        self._table_names: dict[str, str] = {}  # by entity
        self.hub = ""  # an entity that many tables refer to, as they do to a tenant
        self.tables: list[RawTable] = []
        self.families: dict[tuple[str, str], int] = {}

    def add(self, entity: str, rows: int) -> None:
        if entity in self._keys:
            return
        rng, system = self._rng, self._system
        table_names, attributes = ENTITIES[entity]
        table, share = rng.choice([entity, *table_names]), rng.uniform(0.7, 1)
        chosen = [item for item in attributes.items() if rng.random() < share]
        chosen += rng.sample(list(HOUSEKEEPING.items()), rng.choice([0, 0, 1, 2, 4]))
        columns = [(self._key(entity, table, rows), entity)]
        for names, source in chosen:
            if isinstance(source, Reference):
                columns.append(self._reference(names.split(), source.entity, rows))
            else:
                # The column that names a product may be called just that.
                own = names.split() + [table] * (names.split()[0] in ("name", "title", "full_name"))
                columns.append((generated_column(own, source, rows, system, rng), ""))
        for word in rng.sample(_LOOKUP_TABLES, rng.choice([0, 1, 2]) * self._keeps_parents):
            self._add_lookup(f"{table}_{word}")
            names = [rng.choice([word, f"{table}_{word}"])]
            columns.append(self._reference(names, f"{table}_{word}", rows))
        self._keep(table, columns)
        for word in rng.sample(
            _DETAIL_TABLES, rng.choice([0, 0, 0, 1, 2, 5]) * self._keeps_parents
        ):
            self._add_details(f"{table}_{word}", table, entity)

    def _add_details(self, table: str, parent_table: str, parent: str) -> None:
        """A child of one entity or, as a junction table is, of two."""
        rng, rows = self._rng, self._rng.choice([10, 50, 300, 1500])
        columns = [self._reference([parent_table], parent, rows)]
        if rng.random() < 0.4:
            other = rng.choice(list(self._keys))
            columns.append(self._reference([other], other, rows))
        for names, source in rng.sample(list(HOUSEKEEPING.items()), rng.randint(0, 3)):
            columns.append((generated_column(names.split(), source, rows, self._system, rng), ""))
        self._keep(table, columns)

    def _add_lookup(self, table: str) -> None:
        rng, rows = self._rng, self._rng.choice([3, 5, 8, 20])
        names, maker = ["name", "label", "description"], phrases(common_word(rng), 1, 2)
        label = generated_column(names, maker, rows, self._system, rng)
        self._keep(table, [(self._key(table, table, rows), table), (label, "")])

    def _key(self, entity: str, table: str, rows: int) -> RawColumn:
        system, self._table_names[entity] = self._system, table
        self._keys[entity] = system.key(self._rng, system.locale, rows)
        name = f"{table}_{system.key_word}" if system.names_table_in_key else system.key_word
        column = _column(name, self._keys[entity])
        return replace(column, attribute=f"{entity}_id", synonyms=("id", f"{table}_id"))

    def _reference(self, names: list[str], parent: str, rows: int) -> tuple[RawColumn, str]:
        rng, system = self._rng, self._system
        parent_rows = rng.choice([8, 25, 80, 300, 1000])
        if self._keeps_parents:
            self.add(parent, parent_rows)
        keys = self._keys.get(parent) or system.key(rng, system.locale, parent_rows)
        used = rng.sample(keys.texts, max(2, int(len(keys.texts) * rng.choice([0.2, 0.7, 1, 1]))))
        name = rng.choice([names[0], *names])
        if name in ENTITIES.get(parent, [[]])[0] and rng.random() < 0.9:
            name = self._table_names.get(parent, name)  # a system keeps to one of the synonyms
        name += f"_{system.key_word}" * (rng.random() < 0.9)
        column = _column(name, Values(skewed(used, rng, rows), keys.kind))
        column = replace(column, attribute=f"{names[0]}_id", synonyms=tuple(names))
        return disguises.with_gaps(column, rng) if rng.random() < 0.1 else column, parent

    def _keep(self, table: str, columns: list[tuple[RawColumn, str]]) -> None:
        """Each column comes with the entity whose keys it holds, if any."""
        if self.hub and self._rng.random() < 0.6:
            rows = len(columns[0][0].texts)
            columns = [*columns, self._reference([self.hub], self.hub, rows)]
        while table in (other.name for other in self.tables):
            table += "2"
        named: dict[str, RawColumn] = {}
        for column, entity in columns:
            name = self._system.spelt(column.name, table)
            if name.lower() not in named:
                named[name.lower()] = replace(column, name=name)
                if entity in self._keys:
                    self.families[table, name] = list(self._keys).index(entity)
        self.tables.append(RawTable(table, list(named.values())))
