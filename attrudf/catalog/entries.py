"""A stored profile, seen beside its table as that is now."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from attrudf.engines import Store, StoredColumn, StoredProfile
from attrudf.errors import DamagedData
from attrudf.signature import decode
from attrudf.tables import Column, ColumnProfile, Table, TableProfile


@dataclass(frozen=True)
class Entry:
    table: Table
    stored: StoredProfile
    columns: list[tuple[Column, StoredColumn]]  # those that still exist, with the same type

    @property
    def is_stale(self) -> bool | None:
        """None where only reading the table can tell."""
        table = self.table
        if len(self.columns) < len(table.columns) or table.marker not in ("", self.stored.marker):
            return True
        return False if table.marker_is_complete else None

    @property
    def has_skips(self) -> bool:
        return any(stored.skip_reason for _, stored in self.columns)

    def profile(self) -> TableProfile:
        row_count = self.stored.row_count
        columns = []
        for column, stored in self.columns:
            # Any table's owner can store anything; that must not stop other people's searches.
            with suppress(DamagedData):
                if stored.signature is not None:
                    columns.append(
                        ColumnProfile(self.table, column, decode(stored.signature), row_count)
                    )
        return TableProfile(
            self.table, row_count, tuple(columns), self.stored.fingerprint, self.is_stale
        )


def load_entries(store: Store, tables: Sequence[Table], *, with_signatures: bool) -> list[Entry]:
    """The entries of those of the tables that have been profiled, in the same order."""
    profiles = {profile.table_id: profile for profile in store.profiles([t.id for t in tables])}
    stored: dict[str, dict[tuple[str, str], StoredColumn]] = defaultdict(dict)
    for column in store.columns([p.id for p in profiles.values()], with_signatures=with_signatures):
        stored[column.profile_id][column.column_id, column.data_type] = column
    entries = []
    for table in tables:
        if profile := profiles.get(table.id):
            own = stored[profile.id]
            columns = [
                (c, own[c.id, c.data_type]) for c in table.columns if (c.id, c.data_type) in own
            ]
            entries.append(Entry(table, profile, columns))
    return entries
