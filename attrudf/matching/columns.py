"""One side of a comparison: some columns, ready to be compared with others."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

import numpy as np

from attrudf.data_types import is_integer_type, precision_and_scale
from attrudf.matching.name_features import Names
from attrudf.matching.names import Name, table_names
from attrudf.matching.traits import Traits
from attrudf.signature import Array, Kind, Signature, Texts, compute_signatures
from attrudf.tables import Column, ColumnProfile


class Family(IntEnum):
    """A group of declared types. Finer differences say nothing of what a column holds."""

    TEXT = 0
    INTEGER = 1
    DECIMAL = 2
    MOMENT = 3
    BOOLEAN = 4
    OTHER = 5


@cache
def _family(kind: Kind, data_type: str) -> Family:
    if kind == Kind.NUMBER:
        _, scale = precision_and_scale(data_type) or (None, None)
        return Family.INTEGER if is_integer_type(data_type) or scale == 0 else Family.DECIMAL
    families = {
        Kind.TEXT: Family.TEXT,
        Kind.DATE: Family.MOMENT,
        Kind.TIME: Family.MOMENT,
        Kind.BOOLEAN: Family.BOOLEAN,
    }
    return families.get(kind, Family.OTHER)


@dataclass(frozen=True, eq=False)
class Columns:
    traits: Traits
    called: Sequence[Name]  # empty where names are unknown or hidden
    families: Array
    max_lengths: Array  # 0 where none is declared
    seen: Array  # the share of the column's distinct values that its sample held

    def __len__(self) -> int:
        return len(self.called)

    def __getitem__(self, chosen: Array) -> "Columns":
        called = [self.called[index] for index in chosen.tolist()]
        arrays = self.families[chosen], self.max_lengths[chosen], self.seen[chosen]
        return Columns(self.traits[chosen], called, *arrays)

    @classmethod
    def of(cls, profiles: Sequence[ColumnProfile], *, use_names: bool = True) -> "Columns":
        called = [Name()] * len(profiles)
        if use_names:
            tables = {profile.table.id: profile.table for profile in profiles}
            names = {table_id: table_names(table) for table_id, table in tables.items()}
            called = [names[profile.table.id][profile.column.id] for profile in profiles]
        return cls(
            Traits.of([_with_labels(p.signature, p.column) for p in profiles]),
            called,
            np.array([_family(p.column.kind, p.column.data_type) for p in profiles], np.int8),
            np.array([p.column.max_length or 0 for p in profiles], np.float32),
            np.array([p.seen_share for p in profiles], np.float32),
        )

    @classmethod
    def join(cls, parts: Sequence["Columns"]) -> "Columns":
        if len(parts) == 1:
            return parts[0]
        return cls(
            Traits.join([part.traits for part in parts]),
            [name for part in parts for name in part.called],
            np.concatenate([part.families for part in parts]),
            np.concatenate([part.max_lengths for part in parts]),
            np.concatenate([part.seen for part in parts]),
        )

    @classmethod
    def of_signature(cls, signature: Signature) -> "Columns":
        """Values with no name and no declaration."""
        family = _family(signature.kind, "integer" if signature.is_whole_numbers else "")
        no_length, all_seen = np.zeros(1, np.float32), np.ones(1, np.float32)
        return cls(Traits.of([signature]), [Name()], np.array([family]), no_length, all_seen)

    @cached_property
    def names(self) -> Names:
        return Names(self.called)

    @cached_property
    def comments(self) -> Names | None:
        """The comments, read as other names."""
        if not any(name.comment_words for name in self.called):
            return None
        return Names([name.from_comment() for name in self.called])

    @cached_property
    def filled(self) -> tuple[Array, Traits]:
        """The columns that hold values."""
        indexes = np.flatnonzero(self.traits.figures["count"])
        return indexes, self.traits if len(indexes) == len(self) else self.traits[indexes]


def _with_labels(signature: Signature, column: Column) -> Signature:
    """The labels of an enum or a CHECK list stand in for the values, if they outnumber them."""
    if len(column.labels) <= signature.count:
        return signature
    return compute_signatures([Texts.of(column.labels, column.kind)])[0]
