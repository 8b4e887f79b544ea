"""Keys and links, and the results of testing them on all rows."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from attrudf.names import identifier, literal
from attrudf.signature import Kind, Signature
from attrudf.tables import Column, Table

CONFIDENCE_DIGITS = 4  # fewer than rounding errors reach, so that results repeat


class Condition(NamedTuple):
    """The rows in which a column holds a value."""

    column: Column
    value: str

    @property
    def sql(self) -> str:
        return f"{identifier(self.column.name)} = {literal(self.value)}"


class Address(NamedTuple):
    """Some columns of a table, by their ids."""

    table_id: str
    column_ids: tuple[str, ...]
    condition: tuple[str, str] | None = None  # a column's id and a value


def address(
    table: Table, columns: tuple[Column, ...], condition: Condition | None = None
) -> Address:
    where = (condition.column.id, condition.value) if condition else None
    return Address(table.id, tuple(column.id for column in columns), where)


Ends = tuple[Address, Address]  # a child and a parent


class Status(StrEnum):
    CANDIDATE = "candidate"
    VERIFIED = "verified"
    HAS_ORPHANS = "has_orphans"
    HAS_DUPLICATES = "has_duplicates"  # of keys only
    DECLARED = "declared"


def few_repeats(rows: int) -> int:
    """How many rows of a composite key may repeat by mistake. More show that it lacks a part."""
    return (rows + 950) // 1000


@dataclass(frozen=True)
class Count:
    """The result of a uniqueness test."""

    filled: int  # rows with no NULL in the columns
    distinct: int
    low: int | None = None  # of a single column of an integer type
    high: int | None = None
    duplicate_keys: int | None = None  # values that repeat; None if they were not counted
    is_probe: bool = False  # only the first rows were read, and they had repeats

    @property
    def is_unique(self) -> bool:
        return self.filled == self.distinct > 0

    @property
    def is_nearly_unique(self) -> bool:
        return not self.is_probe and self.filled - self.distinct <= few_repeats(self.filled)

    @property
    def is_gapless(self) -> bool:
        if self.low is None or self.high is None or self.is_probe:
            return False
        return self.distinct == self.high - self.low + 1


@dataclass(frozen=True)
class Inclusion:
    """The result of an inclusion test, which looks up each of a child's rows in a parent."""

    filled: int
    orphan_rows: int
    orphan_values: int
    values: int | None = None  # the child's distinct values; not counted in long tables
    # Orphans that have a parent if letter case and padding are ignored, and how they differ.
    misspelt_rows: int = 0
    misspelt_values: int = 0
    differs_in_case: bool = False
    differs_in_padding: bool = False
    is_probe: bool = False  # only a few values were looked up, and most were missing
    tested_at: float | None = None  # seconds since 1970


class Extract(NamedTuple):
    """The elements of an array column, or the values of a column under a condition."""

    row_count: int
    signature: Signature
    table_name: str = ""  # what a list of types says that the condition's value stands for


@dataclass
class ExactResults:
    """What verification has found out. The `former` results are of tables that changed since."""

    counts: dict[Address, Count] = field(default_factory=dict)
    inclusions: dict[Ends, Inclusion] = field(default_factory=dict)
    former_keys: set[Address] = field(default_factory=set)
    former_inclusions: dict[Ends, Inclusion] = field(default_factory=dict)
    # For a link and a copy of its parent table: the link's orphans, looked up in that copy.
    in_copies: dict[Ends, dict[str, Inclusion]] = field(default_factory=dict)
    extracts: dict[Address, Extract] = field(default_factory=dict)
    joins: set[frozenset[Address]] = field(default_factory=set)  # written in views and queries

    def composite_keys(self) -> dict[str, list[tuple[str, ...]]]:
        """By table, the sets of columns that were unique, or nearly, when last counted."""
        unique = {key for key, count in self.counts.items() if count.is_nearly_unique}
        found: dict[str, list[tuple[str, ...]]] = {}
        for key in sorted(unique | (self.former_keys - self.counts.keys())):
            if len(key.column_ids) > 1:
                found.setdefault(key.table_id, []).append(key.column_ids)
        return found


@dataclass(frozen=True, eq=False)
class Key:
    table: Table
    columns: tuple[Column, ...]
    confidence: float
    status: Status
    duplicate_keys: int | None = None

    @cached_property
    def address(self) -> Address:
        return address(self.table, self.columns)


class KnownLink(NamedTuple):
    """A link that was declared or found earlier, as evidence for others."""

    child: Address
    parent: Address
    confidence: float


@dataclass(frozen=True, eq=False)
class Link:
    """A foreign key. Its columns are paired by position."""

    child: Table
    child_columns: tuple[Column, ...]
    parent: Table
    parent_columns: tuple[Column, ...]
    status: Status = Status.CANDIDATE
    confidence: float = 1.0
    containment: float | None = None  # the share of the child's filled rows that have a parent
    orphan_rows: int | None = None
    evidence: str = ""
    duplicate_keys: int | None = None  # the parent's keys that repeat; None until counted
    condition: Condition | None = None  # the child's rows that it holds for, if not all
    verified_at: float | None = None  # of its last test, in seconds since 1970
    is_from_copy: bool = False  # the child is a history or a backup of another table
    is_misspelt: bool = False  # some rows have a parent only if case or padding is ignored
    converts: bool = True  # whether every child value can take the parent's type
    is_accepted: bool = False  # by the user

    @cached_property
    def addresses(self) -> Ends:
        child = address(self.child, self.child_columns, self.condition)
        return child, address(self.parent, self.parent_columns)

    @property
    def is_declared(self) -> bool:
        """A constraint that is not validated can have any status."""
        return self.confidence == 1 and not self.is_accepted

    @property
    def is_array(self) -> bool:
        return self.child_columns[0].kind == Kind.NESTED != self.parent_columns[0].kind

    @property
    def is_plain_join(self) -> bool:
        """Whether equating its columns gives each child row its one parent."""
        return not (self.condition or self.is_array or self.duplicate_keys or self.is_misspelt)
