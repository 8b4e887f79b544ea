"""The catalog of one connection: the database's own, and a part that lasts as long as it does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import duckdb

from attrudf.engines import Note, Source, StoredColumn, StoredProfile
from attrudf.engines.duckdb.metadata import TEMPORARY
from attrudf.engines.duckdb.queries import fetch
from attrudf.engines.duckdb.store import DuckDBStore
from attrudf.names import parse_reference
from attrudf.tables import Table


@dataclass
class Memory:
    """Holds the profiles of temporary tables and, for a read-only database, everything."""

    store: DuckDBStore | None = None
    has_everything: bool = False


class SessionStore:
    def __init__(self, cursor: duckdb.DuckDBPyConnection, database: str, memory: Memory) -> None:
        self._cursor = cursor
        self._database = database
        self._lasting = DuckDBStore(cursor, database)
        self._memory = memory

    def _stores(self) -> list[DuckDBStore]:
        lasting = [] if self._memory.has_everything else [self._lasting]
        return lasting + ([self._memory.store] if self._memory.store else [])

    def _in_memory(self) -> DuckDBStore:
        self._memory.store = self._memory.store or DuckDBStore(duckdb.connect(), "memory")
        return self._memory.store

    def _writable(self) -> DuckDBStore:
        """Where what is about permanent tables goes."""
        sql = "FROM duckdb_databases() WHERE database_name = ? AND type = 'duckdb' AND NOT readonly"
        if not self._memory.has_everything:
            if fetch(self._cursor, sql, self._database):
                return self._lasting
            self._in_memory().copy_from(self._lasting)
            self._memory.has_everything = True
        return self._in_memory()

    def profiles(self, table_ids: Collection[str] | None = None) -> list[StoredProfile]:
        return [profile for store in self._stores() for profile in store.profiles(table_ids)]

    def columns(
        self, profile_ids: Collection[str], *, with_signatures: bool = True
    ) -> list[StoredColumn]:
        stores = self._stores() if profile_ids else []
        return [c for s in stores for c in s.columns(profile_ids, with_signatures=with_signatures)]

    def notes(self, kind: str, names: Collection[str] | None = None) -> list[Note]:
        return [note for store in self._stores() for note in store.notes(kind, names)]

    def save_profiles(
        self, profiles: Sequence[tuple[Table, StoredProfile, list[StoredColumn]]]
    ) -> None:
        if temporary := [profile for profile in profiles if profile[0].is_temporary]:
            self._in_memory().save_profiles(temporary)
        if permanent := [profile for profile in profiles if not profile[0].is_temporary]:
            self._writable().save_profiles(permanent)

    def save_notes(self, notes: Sequence[Note]) -> None:
        if temporary := [note for note in notes if _ends_with_connection(note)]:
            self._in_memory().save_notes(temporary)
        if permanent := [note for note in notes if not _ends_with_connection(note)]:
            self._writable().save_notes(permanent)

    def delete_notes(self, notes: Sequence[Note]) -> None:
        self._writable()
        for store in self._stores():
            store.delete_notes(notes)

    def forget_dropped(self, source: Source) -> None:
        self._writable()
        for store in self._stores():
            store.forget_dropped(source)

    def commit(self) -> None:
        """Each write has committed already."""


def _ends_with_connection(note: Note) -> bool:
    paths = [parse_reference(place.table_id) for place in note.places]
    return not note.outlives_places and any(path[:-2] == (TEMPORARY,) for path in paths)
