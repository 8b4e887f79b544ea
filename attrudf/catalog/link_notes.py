"""One table's keys and links as a note.

Its places are the table and then each parent, and its body gives columns by their position in a
place. A table's owner can store any body, so it holds no SQL, and reading checks all of it.
The body is JSON inside a text, since a view lists thousands of notes and then reads a few.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from math import isfinite
from typing import Any, NamedTuple, get_args, get_type_hints

from attrudf.dependencies.findings import Condition, Key, Link, Status
from attrudf.engines import FAR_FUTURE, LINKS, Note, Place
from attrudf.names import NOT_TEXT
from attrudf.tables import Column, Table

_LARGEST = 1 << 63
_PLAIN_TYPES = {bool, int, float, str, Status, type(None)}


class KeysAndLinks(NamedTuple):
    keys: list[Key]
    links: list[Link]  # from the table to its parents


def _plain_fields(kind: type) -> dict[str, set[type]]:
    """The fields that JSON can hold, with the types of each."""
    hints = get_type_hints(kind)
    types = {f.name: set(get_args(hints[f.name]) or [hints[f.name]]) for f in fields(kind)}
    return {name: own for name, own in types.items() if own <= _PLAIN_TYPES}


_KEY_FIELDS, _LINK_FIELDS = _plain_fields(Key), _plain_fields(Link)


def write_note(name: str, table: Table, found: KeysAndLinks) -> Note:
    own: dict[Column, int] = {table.columns[0]: 0}
    parents: dict[str, tuple[Table, dict[Column, int]]] = {}

    def positions(columns: Iterable[Column], place: dict[Column, int]) -> list[int]:
        return [place.setdefault(column, len(place)) for column in columns]

    keys = [[positions(key.columns, own), _plain(key, _KEY_FIELDS)] for key in found.keys]
    links = []
    for link in found.links:
        _, theirs = parents.setdefault(link.parent.id, (link.parent, {}))
        condition = link.condition
        links.append(
            [
                positions(link.child_columns, own),
                list(parents).index(link.parent.id),
                positions(link.parent_columns, theirs),
                condition and [*positions([condition.column], own), condition.value],
                _plain(link, _LINK_FIELDS),
            ]
        )
    ends = [(table, list(own)), *((parent, list(columns)) for parent, columns in parents.values())]
    places = tuple(Place(end.id, tuple(c.id for c in columns)) for end, columns in ends)
    body = {"definition": _digest(ends), "keys": keys, "links": links}
    return Note(LINKS, name, places, json.dumps(body))


def read_note(note: Note, tables: Mapping[str, Table]) -> KeysAndLinks | None:
    """None if it is damaged, or was written for other definitions of its `tables`."""
    with suppress(TypeError, ValueError, LookupError, RecursionError):
        body = json.loads(note.body)
        ends = [(tables[p.table_id], _columns(tables[p.table_id], p)) for p in note.places]
        if body["definition"] != _digest(ends):
            return None
        (table, own), *parents = ends
        keys = [
            Key(table, _chosen(own, columns), **_checked(plain, _KEY_FIELDS))
            for columns, plain in body["keys"]
        ]
        links = []
        for columns, number, parent_columns, condition, plain in body["links"]:
            parent, theirs = parents[number]
            if len(columns) != len(parent_columns):
                return None
            where = Condition(own[condition[0]], _text(condition[1])) if condition else None
            figures = _checked(plain, _LINK_FIELDS)
            chosen = _chosen(own, columns), _chosen(theirs, parent_columns)
            links.append(Link(table, chosen[0], parent, chosen[1], condition=where, **figures))
        return KeysAndLinks(keys, links)
    return None


def _digest(ends: Sequence[tuple[Table, Sequence[Column]]]) -> str:
    """Of all that is declared of the table, and of the names and types that it refers to."""
    (table, _), *parents = ends
    named = [
        (end.schema, end.name, [(column.name, column.data_type) for column in columns])
        for end, columns in ((table, table.columns), *parents)
    ]
    declared = table.keys, table.weak_keys, table.foreign_keys
    return hashlib.sha256(repr((named, declared)).encode()).hexdigest()[:16]


def _columns(table: Table, place: Place) -> list[Column]:
    by_id = {column.id: column for column in table.columns}
    return [by_id[column_id] for column_id in place.column_ids]


def _chosen(columns: list[Column], positions: list[int]) -> tuple[Column, ...]:
    return columns[positions[0]], *(columns[position] for position in positions[1:])


def _plain(found: Key | Link, names: Iterable[str]) -> list[Any]:
    return [getattr(found, name) for name in names]


def _checked(values: list[Any], types: Mapping[str, set[type]]) -> dict[str, Any]:
    checked = dict(zip(types, values, strict=True))
    for name, value in checked.items():
        if Status in types[name]:
            checked[name] = Status(value)
        elif isinstance(value, str) and str in types[name]:
            _text(value)
        elif type(value) not in types[name] | ({int} if float in types[name] else set()):
            raise TypeError(name)
        elif value and not (isfinite(value) and 0 <= value < _LARGEST):
            raise ValueError(name)
    if checked["confidence"] > 1 or (checked.get("verified_at") or 0) > FAR_FUTURE:
        raise ValueError(checked)
    return checked


def _text(value: str) -> str:
    if NOT_TEXT.search(value):
        raise ValueError(value)
    return value
