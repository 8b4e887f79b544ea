"""One side of a comparison: some columns, ready to be compared with others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache, cached_property

import numpy as np

from attrudf.data_types import is_integer_type, precision_and_scale
from attrudf.matching.contents import TypeChances
from attrudf.matching.names import Name, NameArrays, table_names
from attrudf.matching.traits import Traits
from attrudf.signature import Array, Kind, Signature, Texts, compute_signatures
from attrudf.tables import Column, ColumnProfile

_STOCK_VALUES = (
    "yes|no|y|n|true|false|0|1|2|3|-|?|na|n/a|nan|null|none|other|unknown|missing|undefined"
    "|unspecified|not applicable|not available|not specified|not reported"
)


class TypeFamily(IntEnum):
    """A group of declared types. Finer differences say nothing of what a column holds."""

    TEXT = 0
    INTEGER = 1
    DECIMAL = 2
    MOMENT = 3
    BOOLEAN = 4
    OTHER = 5


@cache
def _family(kind: Kind, data_type: str) -> TypeFamily:
    if kind == Kind.NUMBER:
        _, scale = precision_and_scale(data_type) or (None, None)
        return (
            TypeFamily.INTEGER if is_integer_type(data_type) or scale == 0 else TypeFamily.DECIMAL
        )
    families = {
        Kind.TEXT: TypeFamily.TEXT,
        Kind.DATE: TypeFamily.MOMENT,
        Kind.TIME: TypeFamily.MOMENT,
        Kind.BOOLEAN: TypeFamily.BOOLEAN,
    }
    return families.get(kind, TypeFamily.OTHER)


@dataclass(frozen=True, eq=False)
class Columns:
    traits: Traits
    names: Sequence[Name]  # empty where names are unknown or hidden
    families: Array
    max_lengths: Array  # 0 where none is declared
    seen_shares: Array  # the share of the column's distinct values that its sample held
    held: TypeChances  # by the values
    asked: TypeChances  # by the name

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, chosen: Array) -> "Columns":
        names = [self.names[index] for index in chosen.tolist()]
        arrays = self.families[chosen], self.max_lengths[chosen], self.seen_shares[chosen]
        return Columns(self.traits[chosen], names, *arrays, self.held[chosen], self.asked[chosen])

    @classmethod
    def of(cls, profiles: Sequence[ColumnProfile], *, use_names: bool = True) -> "Columns":
        names = [Name()] * len(profiles)
        if use_names:
            tables = {profile.table.id: profile.table for profile in profiles}
            by_table = {table_id: table_names(table) for table_id, table in tables.items()}
            names = [by_table[profile.table.id][profile.column.id] for profile in profiles]
        signatures = [_with_labels(p.signature, p.column) for p in profiles]
        return cls(
            Traits.of(signatures),
            names,
            np.array([_family(p.column.kind, p.column.data_type) for p in profiles], np.int8),
            np.array([p.column.max_length or 0 for p in profiles], np.float32),
            np.array([p.seen_share for p in profiles], np.float32),
            TypeChances.of_values(signatures),
            TypeChances.of_names(names),
        )

    @classmethod
    def join(cls, parts: Sequence["Columns"]) -> "Columns":
        if len(parts) == 1:
            return parts[0]
        return cls(
            Traits.join([part.traits for part in parts]),
            [name for part in parts for name in part.names],
            np.concatenate([part.families for part in parts]),
            np.concatenate([part.max_lengths for part in parts]),
            np.concatenate([part.seen_shares for part in parts]),
            TypeChances.join([part.held for part in parts]),
            TypeChances.join([part.asked for part in parts]),
        )

    @classmethod
    def of_signature(cls, signature: Signature) -> "Columns":
        """Values with no name and no declaration."""
        family = _family(signature.kind, "integer" if signature.is_whole_numbers else "")
        no_length, all_seen = np.zeros(1, np.float32), np.ones(1, np.float32)
        declared = np.array([family]), no_length, all_seen
        types = TypeChances.of_values([signature]), TypeChances.of_names([Name()])
        return cls(Traits.of([signature]), [Name()], *declared, *types)

    def without_names(self) -> "Columns":
        names = [Name()] * len(self)
        return replace(self, names=names, asked=TypeChances.of_names(names))

    @cached_property
    def name_arrays(self) -> NameArrays:
        return NameArrays(self.names)

    @cached_property
    def comment_arrays(self) -> NameArrays | None:
        """The comments, read as other names."""
        if not any(name.comment_words for name in self.names):
            return None
        return NameArrays([name.from_comment() for name in self.names])

    @cached_property
    def stock_values(self) -> Array:
        """A row for each column: its sketch's weight for each value that any column may hold."""
        stock, sketches = _stock_hashes(), self.traits.values
        places = stock.searchsorted(sketches.hashes).clip(max=len(stock) - 1)
        found = np.flatnonzero(stock[places] == sketches.hashes)
        matrix = np.zeros((len(self), len(stock)), np.float32)
        matrix[sketches.starts.searchsorted(found, side="right") - 1, places[found]] = (
            sketches.weights[found]
        )
        return matrix

    @cached_property
    def filled(self) -> tuple[Array, Traits]:
        """The columns that hold values."""
        indexes = np.flatnonzero(self.traits.figures["count"])
        return indexes, self.traits if len(indexes) == len(self) else self.traits[indexes]


@cache
def _stock_hashes() -> Array:
    return Traits.of(compute_signatures([Texts.of(_STOCK_VALUES.split("|"))])).values.hashes


def _with_labels(signature: Signature, column: Column) -> Signature:
    """The labels of an enum or a CHECK list stand in for the values, if they outnumber them."""
    if len(column.labels) <= signature.count:
        return signature
    return compute_signatures([Texts.of(column.labels, column.kind)])[0]
