"""A stored profile, seen beside its table as that is now."""

from collections import defaultdict
from collections.abc import Container, Sequence
from contextlib import suppress
from typing import NamedTuple

from attrudf.engines import NewProfile, Source, Store, StoredColumn, StoredProfile
from attrudf.errors import DamagedData
from attrudf.figures import Figures
from attrudf.signature import decode
from attrudf.signature.encoding import is_intact
from attrudf.tables import Column, ColumnProfile, Table, TableProfile

_DAMAGED = "its stored signature is damaged or of a later release; profile the table again"
_MOST_ATTEMPTS = 10


class Entry(NamedTuple):
    table: Table
    stored: StoredProfile
    columns: list[tuple[Column, StoredColumn]]  # those that still exist, with the same type
    has_shrunk: bool = False  # known only after `with_deletes_noticed`

    @property
    def is_stale(self) -> bool | None:
        """None where only reading the table can tell."""
        table, stored = self.table, self.stored
        if self.has_shrunk or len(self.columns) < len(table.columns):
            return True
        if not (table.marker and stored.marker):
            return None
        if table.marker != stored.marker:
            return True
        return False if table.marker_is_complete and stored.fingerprint else None

    @property
    def has_skips(self) -> bool:
        return any(stored.skip_reason for _, stored in self.columns)

    def profile(self, column_ids: Container[str] | None = None) -> TableProfile:
        """With the signatures of some columns, or of all."""
        wanted = (own for own in self.columns if column_ids is None or own[0].id in column_ids)
        columns = filter(None, (self._column_profile(*pair) for pair in wanted))
        stored = self.stored
        return TableProfile(
            self.table, stored.row_count, tuple(columns), stored.fingerprint, self.is_stale
        )

    def figures(self, column: Column, stored: StoredColumn) -> Figures | None:
        """Those of `profile`, without decoding the signature where that can be helped."""
        if stored.signature is not None and (counted := self._counted(stored)):
            return counted
        profile = self._column_profile(column, stored)
        return profile.figures if profile else None

    def _counted(self, stored: StoredColumn) -> Figures | None:
        if stored.estimated is None:
            return None
        figures = stored.null_fraction or 0.0, stored.distinct_count or 0, stored.estimated.split()
        return Figures.checked(self.stored.row_count, *figures)

    def _column_profile(self, column: Column, stored: StoredColumn) -> ColumnProfile | None:
        with suppress(DamagedData):  # one bad signature must not stop a search
            if stored.signature is not None:
                signature, counted = decode(stored.signature), self._counted(stored)
                return ColumnProfile(self.table, column, signature, self.stored.row_count, counted)
        return None


def signatures_of(new: NewProfile) -> TableProfile:
    table, profile, stored = new
    by_id = {column.column_id: column for column in stored}
    columns = [(column, by_id[column.id]) for column in table.columns if column.id in by_id]
    return Entry(table, profile, columns).profile()


def load_entries(
    store: Store, tables: Sequence[Table], profiles: Sequence[StoredProfile] | None = None
) -> list[Entry]:
    """The entries of those of the tables that have been profiled, in the same order."""
    if profiles is None:
        profiles = store.profiles([table.id for table in tables]) if tables else []
    newest: dict[str, StoredProfile] = {}
    stored: dict[str, dict[tuple[str, str], StoredColumn]] = defaultdict(dict)
    for _ in range(_MOST_ATTEMPTS):
        if not profiles:
            break
        newest |= {profile.table_id: profile for profile in profiles}
        for column in store.columns([profile.id for profile in profiles]):
            stored[column.profile_id][column.column_id, column.data_type] = _checked(column)
        # Another connection may have replaced a profile between the two reads.
        bare = {profile.id: profile.table_id for profile in profiles if profile.id not in stored}
        profiles = [p for p in store.profiles(bare.values()) if p.id not in bare] if bare else []
    entries = []
    for table in tables:
        if profile := newest.get(table.id):
            own = stored[profile.id]
            columns = [
                (c, own[c.id, c.data_type]) for c in table.columns if (c.id, c.data_type) in own
            ]
            entries.append(Entry(table, profile, columns))
    return entries


def with_deletes_noticed(source: Source, entries: Sequence[Entry]) -> list[Entry]:
    """It may count each table's rows, so it is for the tables that are about to be shown."""
    shrunk = source.shrunk([(own.table, own.stored) for own in entries if own.is_stale is None])
    return [entry._replace(has_shrunk=entry.table.id in shrunk) for entry in entries]


def _checked(column: StoredColumn) -> StoredColumn:
    if column.signature is None or is_intact(column.signature):
        return column
    return column._replace(signature=None, skip_reason=_DAMAGED)
