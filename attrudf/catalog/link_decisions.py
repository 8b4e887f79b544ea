"""What users have decided about links. As with matches, only the user removes a decision.

A decision is a note with a place for each column, the child's and then the parent's. So dumps and
local catalogs keep it as they keep a decision on a match.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from attrudf.catalog.catalog import Catalog
from attrudf.catalog.decisions import (
    ColumnKey,
    DecisionHistory,
    RecordedColumn,
    column_key,
    is_recorded,
)
from attrudf.dependencies.findings import Link
from attrudf.engines import DECISION, FAR_FUTURE, Note, Place
from attrudf.errors import InvalidArgument, InvalidName, LimitExceeded, UndefinedTable
from attrudf.names import fold, parse_reference, reference
from attrudf.tables import Column, Relation, Table

_NAME = "link"  # of the notes
ACCEPTED, REJECTED = "accepted", "rejected"

Pairs = frozenset[tuple[ColumnKey, ColumnKey]]  # a link's columns, in whatever order


def column_pairs(link: Link) -> Pairs:
    return frozenset(
        (column_key(link.child, own), column_key(link.parent, key))
        for own, key in zip(link.child_columns, link.parent_columns, strict=True)
    )


class LinkNames(NamedTuple):
    """A link as the user wrote it, on tables and columns that may not exist."""

    child_table: str
    child_columns: Sequence[str]
    parent_table: str
    parent_columns: Sequence[str]

    def resolve(self, catalog: Catalog) -> Link:
        if not 0 < len(self.child_columns) == len(self.parent_columns):
            raise InvalidArgument(
                f"a link cannot pair {len(self.child_columns)} columns of the child"
                f" with {len(self.parent_columns)} of the parent",
                "List as many of each, at least one, in the same order.",
            )
        child, parent = catalog.table(self.child_table), catalog.table(self.parent_table)
        own, keys = _columns(child, self.child_columns), _columns(parent, self.parent_columns)
        if (child.id, own) == (parent.id, keys):
            raise InvalidArgument("a link cannot lead from columns to themselves")
        return Link(child, own, parent, keys)


def _columns(table: Table, names: Sequence[str]) -> tuple[Column, ...]:
    if table.relation == Relation.IMPORTED:
        raise InvalidArgument(
            f"{table.reference} is imported, so no link of it can be tested here",
            "Decide on the link where the table lives.",
        )
    columns = tuple(map(table.column, names))
    if len(set(columns)) < len(columns):
        raise InvalidArgument(f"a column of {table.reference} is listed twice")
    return columns


class End(NamedTuple):
    """By name; for one that is gone, as it was."""

    schema: str
    table: str
    columns: list[str]


class LinkDecision(NamedTuple):
    child: End
    parent: End
    decision: str
    decided_at: float  # seconds since 1970
    link: Link | None  # None while a column is gone or has another type
    columns: Pairs
    note: Note


class LinkDecisions(DecisionHistory[LinkDecision]):
    def __init__(self, catalog: Catalog) -> None:
        notes = catalog.store.notes(DECISION, [_NAME])
        super().__init__(catalog, list(filter(_is_link_decision, notes)))

    def links(self, decision: str) -> list[Link]:
        """The links on which this decision is active."""
        return [d.link for d in self._latest.values() if d.link and d.decision == decision]

    def named(self, names: LinkNames) -> LinkDecision | None:
        """The decision on a link, whose tables and columns need not exist any more."""
        pairs = set(zip(names.child_columns, names.parent_columns, strict=False))
        for own in reversed(self.listed()):
            if (
                own.link is None
                and len(names.child_columns) == len(names.parent_columns)
                and pairs == set(zip(own.child.columns, own.parent.columns, strict=True))
                and self._means(names.child_table, own.child)
                and self._means(names.parent_table, own.parent)
            ):
                return own
        return self._latest.get(column_pairs(names.resolve(self._catalog)))

    def _means(self, name: str, end: End) -> bool:
        with suppress(UndefinedTable):
            table = self._catalog.table(name)
            return (table.schema, table.name) == end[:2]
        parts = tuple(map(fold, parse_reference(name)))
        return parts == tuple(map(fold, end[:2]))[-len(parts) :]

    def save(self, decided: Iterable[tuple[Link, str]]) -> list[LinkDecision]:
        """Record a decision on each link, in place of earlier ones."""
        notes = []
        for link, decision in decided:
            ends = [(link.child, column) for column in link.child_columns]
            ends += [(link.parent, column) for column in link.parent_columns]
            records = [
                self._finder.record(t, c)._replace(reference=reference(t.schema, t.name, c.name))
                for t, c in ends
            ]
            places = tuple(Place(table.id, (column.id,)) for table, column in ends)
            body = [decision, time.time(), *map(list, records)]
            notes.append(Note(DECISION, _NAME, places, body))
        return self._replace_with(notes)

    def _resolve(self, note: Note) -> LinkDecision:
        keys, names, active = [], [], []
        for place, fields in zip(note.places, note.body[2:], strict=True):
            key, recorded = (place.table_id, place.column_ids[0]), RecordedColumn(*fields)
            if found := self._finder.find(key, recorded):
                table, column = found
                keys.append(column_key(table, column))
                names.append((table.schema, table.name, column.name))
                active += [found] if column.data_type == recorded.data_type else []
            else:
                schema, table_name, column_name = parse_reference(recorded.reference)
                keys.append((reference(schema, table_name), column_name))
                names.append((schema, table_name, column_name))
        half, link = len(keys) // 2, None
        is_one_table_each = all(len(dict(own)) == 1 for own in (keys[:half], keys[half:]))
        if len(active) == len(keys) and is_one_table_each:
            columns = tuple(column for _, column in active)
            link = Link(active[0][0], columns[:half], active[-1][0], columns[half:])
        child, parent = (
            End(*own[0][:2], [name for *_, name in own]) for own in (names[:half], names[half:])
        )
        pairs = frozenset(zip(keys[:half], keys[half:], strict=True))
        return LinkDecision(child, parent, note.body[0], note.body[1], link, pairs, note)


def _is_link_decision(note: Note) -> bool:
    """Any table's owner can store anything about it."""
    match note.body:
        case [str(decision), float(decided_at), *ends] if all(map(is_recorded, ends)):
            with suppress(InvalidName, LimitExceeded):
                return (
                    decision in (ACCEPTED, REJECTED)
                    and 0 <= decided_at < FAR_FUTURE
                    and 0 < len(ends) == len(note.places)
                    and len(ends) % 2 == 0
                    and all(len(place.column_ids) == 1 for place in note.places)
                    and all(len(parse_reference(fields[0])) == 3 for fields in ends)
                )
    return False
