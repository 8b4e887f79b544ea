"""A catalog in a file on this machine, for sources that cannot hold their own.

A command works on a copy in memory and saves only its changes, so several can run at once.
Signatures and test results go by table ids, and last only as long as those mean the same.
Decisions must last longer, so the file has them by name: a table's, or a data file's full path.
"""

import os
import time
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
from platformdirs import user_data_path

from attrudf.catalog.decisions import RecordedColumn
from attrudf.catalog.imports import Imports
from attrudf.database_files import is_duckdb_file
from attrudf.engines import (
    BASELINES,
    DECISION,
    NewProfile,
    Note,
    Place,
    Source,
    Store,
    StoredColumn,
    StoredProfile,
)
from attrudf.engines.duckdb.store import DuckDBStore
from attrudf.errors import BadFile, InvalidArgument
from attrudf.names import fold, identifier, parse_reference, reference
from attrudf.tables import IMPORTED_ID_PREFIX, Table

_OWNER = "owner"  # the kind of the note that says whose catalog a file is
_LOCK_WAIT_SECONDS = 30
_CREATION_WAIT_SECONDS = 1  # a file that another command is creating is no database yet
_PRIVATE_UMASK = 0o077


@dataclass(frozen=True)
class Owner:
    """Whose catalog it is: a role's in a PostgreSQL database, or that of all data files."""

    description: str
    file_stem: str  # of its default file
    lifetime: str | None = None  # PostgreSQL's table ids keep their meaning while this is the same
    file_tables: Mapping[str, str] | None = None  # the ids of data files' tables, by full path
    watched: str = ""  # names the data files that have baselines; other commands keep none


class LocalStore(DuckDBStore):
    """The copy in memory of a local catalog."""

    def __init__(
        self,
        memory: duckdb.DuckDBPyConnection,
        source: Source,
        owner: Owner,
        chosen_path: str | None,
        read_only_store: Store | None = None,
    ) -> None:
        """The decisions, subjects and imports of `read_only_store` show beside its own."""
        super().__init__(memory, "memory")
        self._owner, self._read_only_store = owner, read_only_store
        default_path = user_data_path("attrudf") / f"{owner.file_stem}.duckdb"
        self._path = Path(chosen_path or default_path).absolute()
        self._saved_profiles: set[StoredProfile] = set()
        self._tables: dict[str, Table] = {}
        if self._path.exists():
            with _opened(self._path, owner, read_only=True) as (file, ids_hold):
                notes = [n for n in _notes(file) if ids_hold or not _goes_by_ids(n)]
                self._saved_profiles = set(file.profiles() if ids_hold else ())
                profiles = _with_columns(file, self._saved_profiles)
            self.save_notes([self._loaded(n) for n in notes if self._is_about_source(n)])
            if tables := source.tables(profiles):
                self.save_profiles([(table, *profiles[table.id]) for table in tables])
        self._saved_notes = self._lasting_notes()

    def save_profiles(self, profiles: Sequence[NewProfile]) -> None:
        self._tables |= {table.id: table for table, _, _ in profiles}
        super().save_profiles(profiles)

    def notes(self, kind: str | None, names: Collection[str] | None = None) -> list[Note]:
        notes = super().notes(kind, names)
        if kind and kind not in BASELINES and self._read_only_store:
            notes += [n for n in self._read_only_store.notes(kind, names) if not _goes_by_ids(n)]
        return list({note.identity: note for note in notes}.values())

    def save(self) -> None:
        """Write what has changed to the file. It needs no source, whose connection may be lost."""
        owner, notes = self._owner, self._lasting_notes()
        profiles = set(self.profiles() if owner.lifetime else ())
        if notes == self._saved_notes and profiles == self._saved_profiles:
            return
        changed = [note for key, note in notes.items() if self._saved_notes.get(key) != note]
        removed = {key for key, note in self._saved_notes.items() if notes.get(key) != note}
        with _opened(self._path, owner, read_only=False) as (file, ids_hold):
            # In this order, a crash between two steps loses no decision and revives no old id.
            outdated = self._saved_profiles - profiles if ids_hold else file.profiles()
            file.delete_profiles([profile.table_id for profile in outdated])
            if not ids_hold:
                file.delete_notes(list(filter(_goes_by_ids, _notes(file))))
            unwanted = [note for note in _notes(file) if self._loaded(note).identity in removed]
            new_notes = list(filter(None, map(self._by_name, changed)))
            file.save_notes([Note(_OWNER, owner.description, (), owner.lifetime), *new_notes])
            replaced = {note.identity for note in new_notes}
            file.delete_notes([note for note in unwanted if note.identity not in replaced])
            if new := _with_columns(self, profiles - self._saved_profiles):
                file.save_profiles([(self._tables[i], *profile) for i, profile in new.items()])
        self._saved_notes, self._saved_profiles = notes, profiles

    def _lasting_notes(self) -> dict[Hashable, Note]:
        owner = self._owner
        return {
            note.identity: note
            for note in _notes(self)
            if owner.lifetime
            or not (_goes_by_ids(note) or (note.kind in BASELINES and not owner.watched))
        }

    def _is_about_source(self, note: Note) -> bool:
        """False for a decision or a baseline of other data files than these.

        One on a file that is gone shows with the files of its folder, and with those of its name.
        """
        loaded, watched = self._owner.file_tables, self._owner.watched
        if note.kind in BASELINES and loaded is not None:
            return bool(watched) and note.name.startswith(watched)
        paths = [p.table_id for p in note.places if not Imports.is_imported(p.table_id)]
        if note.kind != DECISION or loaded is None or not paths:
            return True
        parts = {part for path in loaded for part in os.path.split(path)}
        is_near = any(parts.intersection(os.path.split(path)) for path in paths)
        return is_near and all(path in loaded or not os.path.exists(path) for path in paths)

    def _loaded(self, note: Note) -> Note:
        """A note of the file as the copy has it. On PostgreSQL, `Decisions` resolves the names."""
        if note.kind in BASELINES:
            return replace(note, name=note.name.removeprefix(self._owner.watched))
        if note.kind != DECISION:
            return note
        tables = self._owner.file_tables or {}
        places = tuple(
            Place(tables[p.table_id], (fold(p.column_ids[0]),)) if p.table_id in tables else p
            for p in note.places
        )
        columns = note.body[2:] or [list(self._recorded_by_name(p)) for p in note.places]
        return replace(note, places=places, body=note.body[:2] + columns)

    def _recorded_by_name(self, place: Place) -> RecordedColumn:
        """For a decision of release 0.1.0, which has only its places."""
        table, (column,) = place
        if Imports.is_imported(table):
            return RecordedColumn(f"{table.removeprefix(IMPORTED_ID_PREFIX)}.{reference(column)}")
        if self._owner.file_tables is not None:
            return RecordedColumn(reference(Path(table).stem, column))
        parts = parse_reference(table)
        return RecordedColumn(reference(*parts, column), "", identifier(*parts), column)

    def _by_name(self, note: Note) -> Note | None:
        """A note as the file has it; None for a decision on a table that ends with the command."""
        if note.kind in BASELINES:
            return replace(note, name=self._owner.watched + note.name)
        if note.kind != DECISION:
            return note
        paths = {table_id: path for path, table_id in (self._owner.file_tables or {}).items()}
        places = []
        for place, fields in zip(note.places, note.body[2:], strict=False):
            column = RecordedColumn(*fields)
            if column.table_sql:
                places.append(Place(reference(*parse_reference(column.table_sql)), (column.name,)))
            elif place.table_id in paths or Imports.is_imported(place.table_id):
                places.append(Place(paths.get(place.table_id, place.table_id), place.column_ids))
            else:
                return None
        return replace(note, places=tuple(places))


def _notes(store: DuckDBStore) -> list[Note]:
    return [note for note in store.notes(None) if note.kind != _OWNER]


def _goes_by_ids(note: Note) -> bool:
    """Whether the note is worthless once table ids have changed."""
    return bool(note.places) and not note.outlives_places and note.kind != DECISION


def _with_columns(
    store: Store, profiles: Collection[StoredProfile]
) -> dict[str, tuple[StoredProfile, list[StoredColumn]]]:
    """By table id."""
    columns: dict[str, list[StoredColumn]] = {profile.id: [] for profile in profiles}
    for column in store.columns(columns):
        columns[column.profile_id].append(column)
    return {profile.table_id: (profile, columns[profile.id]) for profile in profiles}


@contextmanager
def _opened(path: Path, owner: Owner, *, read_only: bool) -> Iterator[tuple[DuckDBStore, bool]]:
    """The file's catalog, and whether its table ids still hold."""
    umask = os.umask(_PRIVATE_UMASK)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _connect(path, read_only=read_only) as connection:
            ((name, other_tables),) = connection.execute(
                "SELECT current_database(), count(*) FROM duckdb_tables()"
                " WHERE schema_name != 'attrudf'"
            ).fetchall()
            store = DuckDBStore(connection, name)
            owners = {note.name: note.body for note in store.notes(_OWNER)}
            if other_tables or set(owners) - {owner.description}:
                found = f"the catalog of {next(iter(owners))}" if owners else "a database"
                raise InvalidArgument(
                    f"{path} is {found}, not the catalog of {owner.description}",
                    "Give --catalog another file.",
                )
            yield store, bool(owner.lifetime) and owners.get(owner.description) == owner.lifetime
    finally:
        os.umask(umask)


def _connect(path: Path, *, read_only: bool) -> duckdb.DuckDBPyConnection:
    """DuckDB does not wait for a file that another command has open, so this does.

    Its error for a lock is in the system's own words, so the file tells whether to keep trying.
    """
    start = time.monotonic()
    while True:
        try:
            # With the prefix, DuckDB does not take a CSV file for a database in memory.
            return duckdb.connect(f"duckdb:{path}", read_only=read_only)
        except duckdb.Error as error:
            may_be_locked = isinstance(error, duckdb.IOException) and _is_usable(path, read_only)
            patience = _LOCK_WAIT_SECONDS if may_be_locked else _CREATION_WAIT_SECONDS
            if time.monotonic() - start > patience:
                raise BadFile(
                    f"cannot open the catalog {path}: {error}", "Choose another with --catalog."
                ) from None
        time.sleep(0.1)


def _is_usable(path: Path, read_only: bool) -> bool:
    try:
        return os.access(path, os.R_OK if read_only else os.W_OK) and is_duckdb_file(path)
    except PermissionError:  # on Windows, a lock stops all reading
        return True
