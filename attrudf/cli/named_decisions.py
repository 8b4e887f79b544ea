"""Decisions by the names of their tables and columns, which last longer than the ids do.

`lasting_names` gives, by a table's reference, the name to store for it: for a data file, its full
path. If it is None, each table is stored under its schema and name.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from attrudf.catalog.decisions import DECISION
from attrudf.catalog.imports import Imports
from attrudf.engines import Note, Place, Source
from attrudf.errors import Error
from attrudf.names import parse_reference, reference
from attrudf.tables import Table

LastingNames = Mapping[str, str] | None


def to_ids(source: Source, lasting_names: LastingNames, notes: list[Note]) -> list[Note]:
    references = {name: own for own, name in (lasting_names or {}).items()}
    tables = []
    for name in _decided_tables(notes):
        with suppress(Error):  # the table is gone, or is a file that this command does not name
            tables.append(source.table(parse_reference(references.get(name, name))))
    places = _named_places(lasting_names, tables)
    return _translated(notes, {by_name: by_id for by_id, by_name in places.items()})


def to_names(source: Source, lasting_names: LastingNames, notes: list[Note]) -> list[Note]:
    tables = source.tables(_decided_tables(notes))
    return _translated(notes, _named_places(lasting_names, tables))


def _named_places(lasting_names: LastingNames, tables: list[Table]) -> dict[Place, Place]:
    """For each column's place by ids, its place by names."""
    places: dict[Place, Place] = {}
    for table in tables:
        name: str | None = reference(table.schema, table.name)
        if lasting_names is not None:
            name = lasting_names.get(reference(table.name))
        if name:
            places |= {Place(table.id, (c.id,)): Place(name, (c.name,)) for c in table.columns}
    return places


def _decided_tables(notes: list[Note]) -> set[str]:
    ids = {place.table_id for note in notes if note.kind == DECISION for place in note.places}
    return {table_id for table_id in ids if not Imports.is_imported(table_id)}


def _translated(notes: list[Note], places: Mapping[Place, Place]) -> list[Note]:
    """The notes, with the decisions moved to `places`. One with no place there is left out."""
    result = [note for note in notes if note.kind != DECISION]
    for note in (note for note in notes if note.kind == DECISION):
        with suppress(KeyError):
            own = [p if Imports.is_imported(p.table_id) else places[p] for p in note.places]
            result.append(replace(note, places=tuple(own)))
    return result
