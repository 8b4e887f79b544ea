"""Keeping each table's semantic types, and the types that a role has learnt.

A table's types are one note on all its columns, since each column bears on its neighbours'. A role
that may read only some of them, like a table that has been renamed since, gets its types worked out
from the signatures when it asks.
"""

import hashlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from attrudf.catalog.catalog import Catalog
from attrudf.catalog.document import read_classification, read_signature
from attrudf.catalog.entries import Entry
from attrudf.engines import Note, Place, Store, StoredProfile
from attrudf.errors import DamagedData
from attrudf.names import reference
from attrudf.semantic_types import TYPES
from attrudf.semantic_types.classify import classify
from attrudf.semantic_types.learnt import Example, LearntType, classify_with
from attrudf.semantic_types.networks import model_checksum
from attrudf.signature import encode
from attrudf.tables import Classification, Column, ColumnProfile, Relation, Table, TableProfile

_FOUND, _LEARNT = "semantic types", "semantic type"  # kinds of note

TableTypes = list[tuple[Column, Classification]]


def save_types(
    store: Store, stored: Sequence[StoredProfile], profiles: Sequence[TableProfile]
) -> None:
    notes = []
    for saved, profile, found in zip(stored, profiles, classify(profiles), strict=True):
        rows = {own.column.name: row for own, row in zip(profile.columns, found, strict=True)}
        if rows:
            body = {"digest": _digest(profile.table, saved), "columns": rows}
            notes.append(Note(_FOUND, _note_name(profile.table), _places(profile.table), body))
    store.save_notes(notes)


def tidy_types(store: Store, entries: Sequence[Entry]) -> None:
    """For tables that are not profiled again, yet were renamed or never classified."""
    notes = store.notes(_FOUND)
    kept = _current(notes, [(entry.table, entry.stored) for entry in entries])
    wanted = {entry.table.id: (_note_name(entry.table), _places(entry.table)) for entry in entries}
    store.delete_notes(
        [
            note
            for note in notes
            if note.places
            and wanted.get(note.places[0].table_id) not in (None, (note.name, note.places))
        ]
    )
    lacking = [own for own in entries if own.table.id not in kept and not own.is_stale]
    save_types(store, [own.stored for own in lacking], [own.profile() for own in lacking])


def stored_types(catalog: Catalog, tables: Sequence[Table]) -> dict[str, TableTypes]:
    """By table id, of those that are profiled or imported. No user table is read."""
    learnt = learnt_types(catalog.store)
    own = {table.id: table for table in tables if table.relation != Relation.IMPORTED}
    found = {}
    if own and not learnt:  # learnt types are private, and need the signatures
        notes = catalog.store.notes(_FOUND, list(map(_note_name, own.values())))
        found = _current(notes, [(own[p.table_id], p) for p in catalog.store.profiles(own)])
    if missing := [table for table in tables if table.id not in found]:
        profiles = catalog.stored(missing)
        for profile, rows in zip(profiles, classify_with(profiles, learnt), strict=True):
            found[profile.table.id] = [
                (column.column, row) for column, row in zip(profile.columns, rows, strict=True)
            ]
    return found


def _note_name(table: Table) -> str:
    return reference(table.schema, table.name)


def _places(table: Table) -> tuple[Place, ...]:
    return (Place(table.id, tuple(column.id for column in table.columns)),)


def _digest(table: Table, stored: StoredProfile) -> str:
    """Of all that the types depend on."""
    columns = [(column.name, column.data_type) for column in table.columns]
    inputs = model_checksum(), stored.id, table.name, columns
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def _current(
    notes: Iterable[Note], profiled: Iterable[tuple[Table, StoredProfile]]
) -> dict[str, TableTypes]:
    """A table's owner can store any body, so one that is damaged is passed over."""
    by_places = defaultdict(list)
    for note in notes:
        by_places[note.name, note.places].append(note.body)
    found = {}
    for table, stored in profiled:
        for body in by_places[_note_name(table), _places(table)]:
            with suppress(TypeError, LookupError, DamagedData):
                if body["digest"] == _digest(table, stored):
                    found[table.id] = [
                        (column, read_classification(body["columns"][column.name]))
                        for column in table.columns
                        if column.name in body["columns"]
                    ]
    return found


def learnt_types(store: Store) -> list[LearntType]:
    return [
        LearntType(
            note.name,
            note.body["is_personal"],
            tuple(Example(name, read_signature(own)) for name, own in note.body["examples"]),
            frozenset((own.table_id, column) for own in note.places for column in own.column_ids),
        )
        for note in sorted(_learnt_notes(store), key=lambda note: note.name)
    ]


def _learnt_notes(store: Store, names: list[str] | None = None) -> list[Note]:
    """Only notes that outlive their tables are private: the rest may be another role's."""
    return [note for note in store.notes(_LEARNT, names) if note.outlives_places]


def save_learnt_type(
    store: Store, name: str, columns: Sequence[ColumnProfile], *, is_personal: bool
) -> list[str]:
    """Gives the names of its examples. Those of a built-in type are corrections, which add up."""
    own = [column for column in columns if column.table.relation != Relation.IMPORTED]
    places = tuple(Place(column.table.id, (column.column.id,)) for column in own)
    examples = [(c.column.name, b64encode(encode(c.signature)).decode()) for c in columns]
    for former in _learnt_notes(store, [name]) if name in TYPES else ():
        places = tuple(dict.fromkeys(former.places + places))
        examples = list(dict.fromkeys([*map(tuple, former.body["examples"]), *examples]))
    body = {"is_personal": is_personal, "examples": examples}
    store.save_notes([Note(_LEARNT, name, places, body, outlives_places=True)])
    return [column_name for column_name, _ in examples]


def forget_learnt_type(store: Store, name: str) -> bool:
    """Whether there was such a type."""
    notes = _learnt_notes(store, [name])
    store.delete_notes(notes)
    return bool(notes)
