"""All that differs between databases. A source has the user's tables; a store has the catalog."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from attrudf.names import Dialect
from attrudf.signature import Signature, Texts, ValueCounts
from attrudf.tables import Column, Table

SAMPLE_ROWS = 10_000
COUNTED_ROWS = 40_000  # a third more than ANALYZE takes: distinct counts need many rows
SAMPLE_SEED = 1
FAR_FUTURE = 1e11  # seconds since 1970, within what a timestamp holds
LINKS = "links"  # the kind of `Note` that holds one table's keys and links
DECISION = "decision"  # the kind of `Note` that only the user may delete
# The kinds of `Note` that say what a role last saw, by name. They outlive their places.
SCHEMA_BASELINE, TABLE_BASELINE = "schema baseline", "table baseline"
LINK_BASELINE, REPORTED = "link baseline", "reported changes"
VERIFIED = "completed verification"
BASELINES = SCHEMA_BASELINE, TABLE_BASELINE, LINK_BASELINE, REPORTED, VERIFIED
PLACEHOLDER = "placeholder"  # in place of a fingerprint: see `StoredProfile.is_placeholder`
# Row counts at which hashing a table and loading its profile is quicker than profiling it again.
_QUICKER_TO_HASH = range(1000, 10 * SAMPLE_ROWS)


class Reading(NamedTuple):
    row_count: int  # of the whole table; an estimate where counting would mean reading it all
    signatures: list[Signature]


class ListedTable(NamedTuple):
    """What can be learnt quickly of thousands of tables."""

    schema: str
    name: str
    parent_ids: tuple[str, ...]  # of its declared foreign keys


class Counting(NamedTuple):
    row_count: int  # of the whole table
    is_row_count_exact: bool
    counts: dict[str, ValueCounts]  # by column id


class Source(Protocol):
    """Reads with the caller's rights. A query that the engine refuses raises QueryFailed."""

    dialect: Dialect

    def table(self, name: tuple[str, ...]) -> Table:
        """The table that the caller's own query would find under this name."""

    def schema_tables(self, name: tuple[str, ...]) -> list[Table]:
        """The readable tables and views of a schema; a partitioned table counts as one."""

    def schema_table_ids(self, name: tuple[str, ...]) -> list[str]:
        """The ids of those, and perhaps of unreadable ones. It is quick for thousands."""

    def tables(self, ids: Collection[str]) -> list[Table]:
        """Those of the tables that still exist and are readable."""

    def listing(self, ids: Collection[str]) -> dict[str, ListedTable]:
        """By id, those of the tables that still exist, and the parents that they declare."""

    def dropped(self, ids: Collection[str]) -> set[str]:
        """Those of the tables that are gone, and not just out of reach for now."""

    def default_schema(self) -> str: ...

    def read(self, table: Table, columns: Sequence[Column], *, exact: bool) -> Reading: ...

    def count_values(
        self, table: Table, columns: Sequence[Column], row_count: int, *, exact: bool
    ) -> Counting:
        """In all the rows, or in about COUNTED_ROWS. `row_count` is what `read` has just given."""

    def with_labels(self, table: Table) -> Table:
        """With the `labels` of its columns, which a table of a list may lack."""

    def sample(self, table: Table) -> list[Texts]:
        """About SAMPLE_ROWS rows, or all there are, a column at a time."""

    def fingerprint(self, table: Table) -> str | None:
        """Text that changes when the rows do, reading them if it must; None if there is none."""

    def unchanged(self, profiled: Sequence[tuple[Table, "StoredProfile"]]) -> set[str]:
        """Tables that still have their stored fingerprint, as far as that is quicker to tell
        of many at once. Of the others, ask `fingerprint`."""

    def shrunk(self, profiled: Sequence[tuple[Table, "StoredProfile"]]) -> set[str]:
        """The tables that have lost rows, on an engine whose markers do not show that."""

    def rewritten(self, profiled: Sequence[tuple[Table, "StoredProfile"]]) -> set[str]:
        """The tables that may have been emptied or refilled since. Reads a few rows at most."""

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """Run a SELECT on the user's tables."""

    def snapshot_time(self) -> float | None:
        """When the caller's transaction began, if queries still see the data of that moment."""

    def joined_columns(
        self, views: Sequence[Table], tables: Sequence[Table]
    ) -> list[tuple["Place", "Place"]]:
        """The pairs of columns of `tables` that `views`, or the engine's logged queries, equate."""


class StoredProfile(NamedTuple):
    id: str  # new each time that the table is profiled
    table_id: str
    marker: str
    fingerprint: str | None
    row_count: int
    is_exact: bool
    profiled_at: float  # seconds since 1970

    @property
    def is_placeholder(self) -> bool:
        """It has no signatures, as the rows depend on the session. A search reads the table."""
        return self.fingerprint == PLACEHOLDER

    def is_worth_checking(self, *, for_all_columns: bool) -> bool:
        """Whether to read the table's fingerprint, and use this profile if it is unchanged."""
        is_better = self.is_exact and self.row_count > SAMPLE_ROWS
        is_quicker = for_all_columns and self.row_count in _QUICKER_TO_HASH
        return self.fingerprint is not None and (is_better or is_quicker)


class StoredColumn(NamedTuple):
    profile_id: str
    column_id: str
    data_type: str
    null_fraction: float | None
    distinct_count: int | None
    skip_reason: str | None  # why the last attempt failed; an older signature may still stand
    signature: bytes | None
    # The names of the figures that are estimates, between spaces. None if the values were not
    # counted, and the figures come from the signature.
    estimated: str | None = None
    index_entry: bytes | None = None  # for saving; `Store.index_entries` reads it


NewProfile = tuple[Table, StoredProfile, list[StoredColumn]]
IndexRow = tuple[str, str, bytes]  # the id of a profile or a table, a column's id, and its entry


class Place(NamedTuple):
    table_id: str
    column_ids: tuple[str, ...]


@dataclass(frozen=True)
class Note:
    """Anything else worth keeping: a decision, a test result, a subject, an imported table.

    It shows only to those who may read all its places, and follows them through renames and
    restores, so `name` and `body` must hold no ids. A place has at least one column.

    A table's owner can store any kind and body about it for all to see, so check what you load.
    Only a note that has no places, or outlives them, is sure to be the caller's own.
    """

    kind: str
    name: str
    places: tuple[Place, ...]
    body: Any  # what JSON can hold
    outlives_places: bool = False  # stays when they are dropped, and is private to its author

    @property
    def identity(self) -> tuple[str, str, tuple[Place, ...]]:
        """Saving a note replaces the one with the same identity."""
        return self.kind, self.name, () if self.outlives_places else self.places


class Store(Protocol):
    """Shows the caller only what the caller may see."""

    def profiles(self, table_ids: Collection[str] | None = None) -> list[StoredProfile]:
        """The newest profile of each table."""

    def columns(self, profile_ids: Collection[str]) -> list[StoredColumn]: ...

    def index_entries(self, profile_ids: Collection[str]) -> Iterator[IndexRow]:
        """Of the columns that have signatures; empty bytes where one lacks its entry.

        A profile with no entry at all may be left out. Run no other query until the last row.
        """

    def signatures(self, columns: Collection[tuple[str, str]]) -> list[tuple[str, str, bytes]]:
        """Of single columns, each known by its profile's id and its own. Those ids come first."""

    def save_profiles(self, profiles: Sequence[NewProfile]) -> None:
        """Replace the profiles of some tables, each whole or not at all."""

    def storable(self, text: str) -> str:
        """The text, with any character that the database's encoding lacks spelt out."""

    def forget_dropped(self, source: Source) -> None: ...

    def notes(self, kind: str, names: Collection[str] | None = None) -> list[Note]: ...

    def save_notes(self, notes: Sequence[Note]) -> None: ...

    def delete_notes(self, notes: Sequence[Note]) -> None: ...

    def commit(self) -> None:
        """Make the work so far last, unless the caller has a transaction open."""
