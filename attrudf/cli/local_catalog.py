"""A catalog in a file on this machine, for sources that cannot hold their own.

A command works on a copy in memory and saves its changes at the end, so several can run at once.
Signatures and verdicts go by table ids, and last only as long as those mean the same. Decisions
are the user's work and must last longer, so the file has them by name.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
from platformdirs import user_data_path

from attrudf.catalog.decisions import DECISION
from attrudf.cli.named_decisions import LastingNames, to_ids, to_names
from attrudf.engines import Note, Source, StoredColumn
from attrudf.engines.duckdb.store import DuckDBStore
from attrudf.errors import BadFile, InvalidArgument

_OWNER = "owner"  # the kind of the note that says whose catalog a file is
_LOCK_WAIT_SECONDS = 30
_PRIVATE_UMASK = 0o077


@dataclass(frozen=True)
class Owner:
    """Whose catalog it is."""

    description: str
    file_stem: str  # of its default file
    # While this stays the same, table ids keep their meaning. None if they last for one command.
    lifetime: str | None = None
    lasting_names: LastingNames = None


@contextmanager
def local_catalog(
    source: Source, working: DuckDBStore, owner: Owner, chosen_path: str | None
) -> Iterator[None]:
    """Fill `working` from the file and, however the block ends, save what has changed."""
    path = Path(chosen_path or user_data_path("attrudf") / f"{owner.file_stem}.duckdb").absolute()
    if path.exists():
        with _opened(path, owner, read_only=True) as (file, ids_hold):
            notes = [n for n in _notes(file) if ids_hold or not _goes_by_ids(n)]
            working.save_notes(to_ids(source, owner.lasting_names, notes))
            if ids_hold:
                _copy_profiles(source, file, working)
    notes_before = {note.identity: note for note in _notes(working)}
    profiles_before = set(working.profiles())
    try:
        yield
    finally:
        notes_now = {
            n.identity: n for n in _notes(working) if owner.lifetime or not _goes_by_ids(n)
        }
        changed = [note for key, note in notes_now.items() if notes_before.get(key) != note]
        removed = [note for key, note in notes_before.items() if key not in notes_now]
        if changed or removed or (owner.lifetime and set(working.profiles()) != profiles_before):
            _save(source, working, owner, path, changed, removed)


def _save(
    source: Source,
    working: DuckDBStore,
    owner: Owner,
    path: Path,
    changed: list[Note],
    removed: list[Note],
) -> None:
    changed = to_names(source, owner.lasting_names, changed)
    removed = to_names(source, owner.lasting_names, removed)
    with _opened(path, owner, read_only=False) as (file, ids_hold):
        if not ids_hold:
            file.forget_tables([profile.table_id for profile in file.profiles()])
            file.delete_notes(list(filter(_goes_by_ids, _notes(file))))
        file.save_notes([Note(_OWNER, owner.description, (), owner.lifetime), *changed])
        file.delete_notes(removed)
        if owner.lifetime:
            _copy_profiles(source, working, file)
            file.forget_dropped(source)


def _notes(store: DuckDBStore) -> list[Note]:
    return [note for note in store.notes(None) if note.kind != _OWNER]


def _goes_by_ids(note: Note) -> bool:
    """Whether the note is worthless once table ids have changed."""
    return bool(note.places) and not note.outlives_places and note.kind != DECISION


def _copy_profiles(source: Source, origin: DuckDBStore, destination: DuckDBStore) -> None:
    new = {p.table_id: p for p in set(origin.profiles()) - set(destination.profiles())}
    columns: dict[str, list[StoredColumn]] = {profile.id: [] for profile in new.values()}
    for column in origin.columns(columns):
        columns[column.profile_id].append(column)
    if tables := source.tables(new):
        destination.save_profiles([(t, new[t.id], columns[new[t.id].id]) for t in tables])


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
    """DuckDB does not wait for a file that another command has open, so this does."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            # With the prefix, DuckDB does not take a CSV file for a database in memory.
            return duckdb.connect(f"duckdb:{path}", read_only=read_only)
        except duckdb.Error as error:
            if "lock on file" not in str(error) or time.monotonic() > deadline:
                raise BadFile(
                    f"cannot open the catalog {path}: {error}", "Choose another with --catalog."
                ) from None
        time.sleep(0.1)
