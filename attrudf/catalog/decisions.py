"""What users have decided about pairs of columns. A decision holds in both directions.

Only the user removes a decision. While one of its columns is gone or has another type, it is
inactive: it stays listed, and has no effect.

A decision that has an expression is private to its author, since the expression ends up in
statements that its reader will run. Nothing here or elsewhere evaluates it.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cache
from typing import Generic, NamedTuple, Protocol, TypeVar
from uuid import uuid4

from attrudf.catalog.catalog import Catalog
from attrudf.engines import DECISION, FAR_FUTURE, Note, Place, Store
from attrudf.errors import Error
from attrudf.names import NOT_TEXT, Dialect, parse_reference, reference
from attrudf.tables import Column, Relation, Table

# A restore gives the notes of a missing role to the caller, and puts this before the name of one
# that has an expression. It is inactive until the caller accepts the pair.
_INHERITED = "inherited "

ColumnKey = tuple[str, str]  # the table's id and the column's
TableColumn = tuple[Table, Column]


def column_key(table: Table, column: Column) -> ColumnKey:
    return table.id, column.id


class Decision(NamedTuple):
    source: ColumnKey
    target: ColumnKey
    is_accepted: bool
    decided_at: float  # seconds since 1970
    references: tuple[str, str]  # of the two columns; for one that is gone, as it was
    is_active: bool
    expression: str | None  # the user's own SQL that makes the target's value
    note: Note

    @property
    def columns(self) -> frozenset[ColumnKey]:
        return frozenset((self.source, self.target))


class NewDecision(NamedTuple):
    source: TableColumn
    target: TableColumn
    is_accepted: bool
    expression: str | None = None  # None keeps the one that the pair has, and '' removes it


class RecordedColumn(NamedTuple):
    """A column as it was when the user decided. Release 0.1.0 recorded none of this."""

    reference: str
    data_type: str = ""
    # PostgreSQL gives a table or column that is made again a new id, so these find it by name.
    table_sql: str = ""
    name: str = ""


def replace_notes(store: Store, former: list[Note], notes: list[Note]) -> None:
    """Saving comes first, so that a failure between the two steps loses nothing."""
    store.save_notes(notes)
    saved = {note.identity for note in notes}
    store.delete_notes([note for note in former if note.identity not in saved])


class ColumnFinder:
    """Records the columns of decisions, and finds them again."""

    def __init__(self, catalog: Catalog, notes: Iterable[Note]) -> None:
        self._catalog = catalog
        ids = {place.table_id for note in notes for place in note.places}
        self._tables = {table.id: table for table in catalog.tables(ids)} if ids else {}
        self._table_named = cache(self._find_table)

    def record(self, table: Table, column: Column) -> RecordedColumn:
        self._tables[table.id] = table
        recorded = RecordedColumn(table.column_reference(column), column.data_type)
        is_in_postgres = (
            self._catalog.source.dialect == Dialect.POSTGRES and table.relation != Relation.IMPORTED
        )
        return (
            recorded._replace(table_sql=table.sql, name=column.name) if is_in_postgres else recorded
        )

    def find(self, key: ColumnKey, recorded: RecordedColumn) -> TableColumn | None:
        table = self._tables.get(key[0])
        if table is not None:
            by_id = [column for column in table.columns if column.id == key[1]]
            if by_id:
                return table, by_id[0]
        elif recorded.table_sql:
            table = self._table_named(recorded.table_sql)
        if table is None:
            return None
        return next(((table, c) for c in table.columns if c.name == recorded.name), None)

    def _find_table(self, name: str) -> Table | None:
        with suppress(Error):
            return self._catalog.source.table(parse_reference(name))
        return None


class _Noted(Protocol):
    @property
    def columns(self) -> Hashable: ...
    @property
    def decided_at(self) -> float: ...
    @property
    def note(self) -> Note: ...


D = TypeVar("D", bound=_Noted)


class DecisionHistory(ABC, Generic[D]):
    """The decisions that the caller may see. Of several on the same columns, the latest holds."""

    def __init__(self, catalog: Catalog, notes: list[Note]) -> None:
        self._catalog = catalog
        self._finder = ColumnFinder(catalog, notes)
        self._history = sorted(map(self._resolve, notes), key=lambda own: own.decided_at)
        self._latest = {decision.columns: decision for decision in self._history}

    @abstractmethod
    def _resolve(self, note: Note) -> D:
        """What a note says of the columns as they are now."""

    def listed(self) -> list[D]:
        return list(self._latest.values())

    def forget(self, decision: D) -> None:
        self._catalog.store.delete_notes(self._notes_on([decision]))

    def _replace_with(self, notes: list[Note]) -> list[D]:
        decisions = list(map(self._resolve, notes))
        replace_notes(self._catalog.store, self._notes_on(decisions), notes)
        return decisions

    def _notes_on(self, decisions: list[D]) -> list[Note]:
        decided = {decision.columns for decision in decisions}
        return [decision.note for decision in self._history if decision.columns in decided]


class Decisions(DecisionHistory[Decision]):
    def __init__(self, catalog: Catalog, about: Table | None = None) -> None:
        """With `about`, only the decisions on that table, which is quicker."""
        notes = filter(_is_decision, catalog.store.notes(DECISION))
        super().__init__(catalog, [own for own in notes if about is None or _concerns(own, about)])

    def active(self) -> list[Decision]:
        return [decision for decision in self._latest.values() if decision.is_active]

    def on(self, one: ColumnKey, other: ColumnKey) -> Decision | None:
        """The active decision on a pair."""
        decision = self._latest.get(frozenset((one, other)))
        return decision if decision and decision.is_active else None

    def is_accepted(self, one: ColumnKey, other: ColumnKey) -> bool | None:
        """False if the pair is rejected, and None if no active decision is on it."""
        decision = self.on(one, other)
        return decision.is_accepted if decision else None

    def about(self, table_id: str) -> list[tuple[str, ColumnKey, bool]]:
        """Each active decision on a table: its column's id, the other column, whether accepted."""
        return [
            (own[1], other, d.is_accepted)
            for d in self.active()
            for own, other in ((d.source, d.target), (d.target, d.source))
            if own[0] == table_id
        ]

    def between(self, source_id: str, target_id: str) -> dict[tuple[str, str], bool]:
        """By the ids of a column of each table, whether the pair is accepted."""
        return {
            (own, other): is_accepted
            for own, (table_id, other), is_accepted in self.about(source_id)
            if table_id == target_id
        }

    def named(self, source: str, target: str) -> Decision | None:
        """The decision on two columns, which need not exist any more."""
        names = set(map(parse_reference, (source, target)))
        for decision in reversed(self.listed()):
            with suppress(Error):
                if set(map(parse_reference, decision.references)) == names:
                    return decision
        pair = frozenset(column_key(*self._catalog.column(name)) for name in (source, target))
        return self._latest.get(pair)

    def save(self, decided: Iterable[NewDecision]) -> list[Decision]:
        """Record for each source and target whether they match, in place of earlier decisions."""
        return self._replace_with(list(map(self._note, decided)))

    def _note(self, new: NewDecision) -> Note:
        ends, expression = (new.source, new.target), new.expression
        earlier = self._latest.get(frozenset(column_key(*end) for end in ends))
        if expression is None and earlier and earlier.expression:
            expression = earlier.expression
            ends = ends if earlier.source == column_key(*new.source) else (new.target, new.source)
        places = tuple(Place(table.id, (column.id,)) for table, column in ends)
        body = [new.is_accepted, time.time(), *(list(self._finder.record(*end)) for end in ends)]
        if new.is_accepted and expression and expression.strip():
            # Only its name tells one private note from another.
            body.append(expression.strip())
            return Note(DECISION, uuid4().hex, places, body, outlives_places=True)
        return Note(DECISION, "", places, body)

    def _resolve(self, note: Note) -> Decision:
        keys, references, is_active = [], [], not note.name.startswith(_INHERITED)
        for place, recorded in zip(note.places, _recorded(note), strict=True):
            key = place.table_id, place.column_ids[0]
            found = self._finder.find(key, recorded)
            keys.append(column_key(*found) if found else key)
            references.append(found[0].column_reference(found[1]) if found else recorded.reference)
            is_active &= found is not None and recorded.data_type in ("", found[1].data_type)
        is_accepted, decided_at = note.body[:2]
        names = references[0], references[1]
        expression = note.body[4] if len(note.body) > 4 else None
        source, target = keys
        return Decision(source, target, is_accepted, decided_at, names, is_active, expression, note)


def _recorded(note: Note) -> list[RecordedColumn]:
    return [RecordedColumn(*fields) for fields in note.body[2:4]] or [
        RecordedColumn(f"{place.table_id}.{reference(*place.column_ids)}") for place in note.places
    ]


def _concerns(note: Note, table: Table) -> bool:
    return any(place.table_id == table.id for place in note.places) or any(
        recorded.table_sql == table.sql for recorded in _recorded(note)
    )


def _is_decision(note: Note) -> bool:
    """Any table's owner can store anything about it."""
    match note.body, note.places:
        case [bool(), float(decided_at), *ends], (Place(_, (_,)), Place(_, (_,))):
            if note.outlives_places and len(ends) == 3 and _is_text(ends[-1]):
                del ends[-1]  # an expression, which only the caller's own note may have
            is_sound = len(ends) in (0, 2) and all(map(is_recorded, ends))
            return is_sound and 0 <= decided_at < FAR_FUTURE and note.places[0] != note.places[1]
    return False


def is_recorded(fields: object) -> bool:
    return isinstance(fields, list) and len(fields) == 4 and all(map(_is_text, fields))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not NOT_TEXT.search(value)
