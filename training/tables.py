"""Tables in memory, as training holds them before they are profiled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from attrudf.engines.arrow import to_texts
from attrudf.signature import Array, Texts, compute_signatures, withhold
from attrudf.tables import Column, ColumnProfile, Relation, Table, TableProfile
from attrudf.words import name_words

BLAND_WORDS = frozenset({"id", "code", "key", "number", "type", "value", "1", "2"})


@dataclass(frozen=True)
class RawColumn:
    """A column with its rows."""

    name: str
    texts: Texts
    is_integer: bool = False  # as declared
    max_length: int | None = None
    synonyms: tuple[str, ...] = ()  # what other schemas might call it
    attribute: str = ""  # what it is, under any name; two columns match if they agree in this
    semantic_type: str = ""  # where that is known

    @cached_property
    def hints(self) -> frozenset[str]:
        """Two columns with a hint in common may match, though their attributes differ."""
        telling = (
            next((word for word in reversed(name_words(name)) if word not in BLAND_WORDS), "")
            for name in (self.name, self.attribute)
        )
        return frozenset({self.attribute, self.semantic_type, *telling} - {""})

    def rows(self, chosen: Array | slice) -> "RawColumn":
        return replace(self, texts=self.texts[chosen])

    def holding(self, values: Sequence[str | None]) -> "RawColumn":
        return replace(self, texts=Texts.of(values, self.texts.kind))

    def holding_text(self, values: Sequence[str | None]) -> "RawColumn":
        return replace(self, texts=Texts.of(values), is_integer=False)


class RawTable(NamedTuple):
    name: str
    columns: list[RawColumn]


class Database(NamedTuple):
    tables: list[RawTable]
    # By table and column, a number that is the same for all the keys that foreign keys connect.
    families: dict[tuple[str, str], int]


def from_arrow(name: str, rows: pa.Table) -> RawTable:
    """A column's attribute is its name, in no particular style."""
    columns = [
        RawColumn(
            field.name,
            texts,
            is_integer=pa.types.is_integer(field.type),
            attribute="_".join(name_words(field.name)) or field.name,
        )
        for field, texts in zip(rows.schema, to_texts(rows.columns), strict=True)
    ]
    return RawTable(name, columns)


def profile(name: str, raws: Sequence[RawColumn], is_safe: bool = False) -> TableProfile:
    """`is_safe` withholds rare values, as an export does."""
    columns = tuple(
        Column(
            id=str(place),
            name=raw.name,
            data_type="integer" if raw.is_integer else "other",
            kind=raw.texts.kind,
            max_length=raw.max_length,
        )
        for place, raw in enumerate(raws)
    )
    table = Table(name, "", name, name, name, Relation.TABLE, columns)
    rows = max(len(raw.texts) for raw in raws)
    signatures = compute_signatures([raw.texts for raw in raws])
    pairs = zip(columns, map(withhold, signatures) if is_safe else signatures, strict=True)
    return TableProfile(table, rows, tuple(ColumnProfile(table, c, s, rows) for c, s in pairs))
