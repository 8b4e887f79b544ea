"""Tables and columns as all of attrudf sees them, whatever the engine."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from attrudf.errors import PermissionDenied, UndefinedColumn, did_you_mean
from attrudf.figures import DISTINCT_COUNT, Declared, Figures, sketched_figures
from attrudf.names import fold, reference
from attrudf.signature import Kind, Signature

IMPORTED_ID_PREFIX = "imported:"
_UNIQUE_IF_ESTIMATED = 0.97  # distinct values per row; both numbers may be a little off


class Relation(StrEnum):
    TABLE = "table"  # holds its own rows; also partitioned tables and materialised views
    VIEW = "view"  # computes its rows when asked; also foreign tables and data frames
    IMPORTED = "imported"  # has signatures and no rows


@dataclass(frozen=True)
class Column:
    id: str  # unique in its table; follows a rename where the engine can
    name: str
    data_type: str  # as the engine spells it in a cast
    kind: Kind
    comment: str = ""
    max_length: int | None = None
    is_nullable: bool = True
    has_default: bool = False
    is_generated: bool = False  # takes no value from an INSERT
    is_identity: bool = False  # takes one only with OVERRIDING SYSTEM VALUE
    ignores_case: bool = field(default=False, compare=False)  # as a key, like SQLite's NOCASE
    labels: tuple[str, ...] = ()  # of its enum or CHECK list; known for tables named in a call
    # Also known only for those: the range in its CHECK, and the SQL of its default or identity.
    bounds: tuple[float, float] | None = field(default=None, compare=False)
    default: str = field(default="", compare=False)


class ForeignKey(NamedTuple):
    """A declared constraint, by ids."""

    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    is_validated: bool = True  # whether the engine vouches for all rows


@dataclass(frozen=True)
class Table:
    id: str
    schema: str
    name: str
    reference: str  # the shortest name that finds it
    sql: str  # its full name, quoted
    relation: Relation
    columns: tuple[Column, ...]  # those that the caller may read
    comment: str = ""
    keys: tuple[tuple[str, ...], ...] = ()  # declared unique sets of column ids, primary key first
    weak_keys: tuple[tuple[str, ...], ...] = ()  # the same, but unique only among some rows
    foreign_keys: tuple[ForeignKey, ...] = ()
    is_temporary: bool = False
    is_in_memory: bool = False  # in an attached DuckDB database that has no file
    is_partitioned: bool = False
    is_derived: bool = False  # a view, materialised or not, of other tables and not of files
    marker: str = ""  # known without reading rows; if it changes, the table has changed
    marker_is_complete: bool = False  # whether every change of the table changes the marker
    depends_on_session: bool = False  # another session of the same role may see other rows
    runs_others_code: bool = False  # reading it runs code that another role controls
    ignores_case: bool = False
    unreadable: frozenset[str] = frozenset()  # the names of its other columns

    def column(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        for column in self.columns if self.ignores_case else ():
            if fold(column.name) == fold(name):
                return column
        wanted = f"{self.reference}.{reference(name)}"
        if name in self.unreadable:
            raise PermissionDenied(
                f"permission denied for column {wanted}", "Ask its owner to GRANT SELECT on it."
            )
        names = [reference(column.name) for column in self.columns]
        hint = did_you_mean(name, names, f"Its columns include {', '.join(names[:12])}.")
        raise UndefinedColumn(f"column {wanted} does not exist", hint)

    def declared(self, column: Column) -> Declared:
        return Declared((column.id,) in self.keys, len(column.labels))

    def column_reference(self, column: Column) -> str:
        return f"{self.reference}.{reference(column.name)}"


class Storage(NamedTuple):
    """How PostgreSQL keeps a table. Indexes go by column ids."""

    indexes: tuple[tuple[str, ...], ...] = ()  # those that are valid and cover all rows
    referable_keys: tuple[frozenset[str], ...] = ()  # those that are unique and not deferrable
    has_primary_key: bool = False
    partitions: tuple[tuple[str, ...], ...] = ()  # the schema and name of each that holds rows
    partitioned_by: frozenset[str] = frozenset()  # names, at any level; '' for an expression
    has_heirs: bool = False


class Classification(NamedTuple):
    """What a column holds."""

    semantic_type: str
    confidence: float
    is_personal: bool
    evidence: str


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    table: Table
    column: Column
    signature: Signature
    row_count: int  # of the table; more than `signature.rows` if that comes from a sample
    counted: Figures | None = None  # where the engine counted the values, as for a stored profile
    type_at_source: Classification | None = None  # of an imported column

    @property
    def reference(self) -> str:
        return self.table.column_reference(self.column)

    @cached_property
    def figures(self) -> Figures:
        declared = self.table.declared(self.column)
        return self.counted or sketched_figures(self.signature, self.row_count, declared)

    @property
    def distinct_count(self) -> int:
        return self.figures.distinct_count

    @property
    def filled_count(self) -> float:
        """The table's rows that are not NULL in this column."""
        return max(self.row_count, self.signature.rows) * (1 - self.figures.null_fraction)

    @property
    def looks_unique(self) -> bool:
        """The sketch has too few values to rule out repeats, so the count must agree."""
        is_estimate = DISTINCT_COUNT in self.figures.estimated
        least = round(self.filled_count * (_UNIQUE_IF_ESTIMATED if is_estimate else 1))
        return self.signature.looks_unique and self.distinct_count >= least

    @property
    def seen_share(self) -> float:
        """The share of the column's distinct values that were read."""
        if self.row_count <= self.signature.rows or not self.signature.count:
            return 1.0
        return min(self.signature.distinct_count() / max(self.distinct_count, 1), 1.0)


@dataclass(frozen=True, eq=False)
class TableProfile:
    table: Table
    row_count: int
    columns: tuple[ColumnProfile, ...]  # without those that could not be read
    fingerprint: str | None = None  # of the rows when they were profiled, where one was stored
    is_stale: bool | None = False  # None where only reading the table can tell
