"""What users have decided about pairs of columns. A decision holds in both directions."""

from collections.abc import Iterable
from typing import NamedTuple

from attrudf.engines import Note, Place, Store
from attrudf.tables import Column, Table

DECISION = "decision"
_FAR_FUTURE = 1e11  # seconds since 1970, within what a timestamp holds

ColumnKey = tuple[str, str]  # the table's id and the column's


def column_key(table: Table, column: Column) -> ColumnKey:
    return table.id, column.id


class Decision(NamedTuple):
    source: ColumnKey
    target: ColumnKey
    is_accepted: bool
    decided_at: float  # seconds since 1970


class Decisions:
    """The decisions that the caller may see; of several on one pair, the latest."""

    def __init__(self, store: Store) -> None:
        self._store = store
        notes = filter(_is_decision, store.notes(DECISION))
        decisions = sorted(map(_decision, notes), key=lambda d: d.decided_at)
        self._by_pair = {frozenset((d.source, d.target)): d for d in decisions}

    def all(self) -> list[Decision]:
        return list(self._by_pair.values())

    def on(self, one: ColumnKey, other: ColumnKey) -> Decision | None:
        return self._by_pair.get(frozenset((one, other)))

    def verdict(self, one: ColumnKey, other: ColumnKey) -> bool | None:
        """True if the pair is accepted, False if it is rejected."""
        decision = self.on(one, other)
        return None if decision is None else decision.is_accepted

    def about(self, table_id: str) -> list[tuple[str, ColumnKey, bool]]:
        """Each decision on a table: its own column's id, the other column, whether accepted."""
        return [
            (own[1], other, decision.is_accepted)
            for decision in self._by_pair.values()
            for own, other in (
                (decision.source, decision.target),
                (decision.target, decision.source),
            )
            if own[0] == table_id
        ]

    def between(self, source_id: str, target_id: str) -> dict[tuple[str, str], bool]:
        """By the ids of a column of each table, whether the pair is accepted."""
        return {
            (own, other): is_accepted
            for own, (table_id, other), is_accepted in self.about(source_id)
            if table_id == target_id
        }

    def save(self, decisions: list[Decision]) -> None:
        self._store.delete_notes([_note(d.target, d.source) for d in decisions])
        self._store.save_notes(
            [_note(d.source, d.target, [d.is_accepted, d.decided_at]) for d in decisions]
        )

    def forget(self, one: ColumnKey, other: ColumnKey) -> None:
        self._store.delete_notes([_note(one, other), _note(other, one)])


def _note(source: ColumnKey, target: ColumnKey, body: Iterable[object] = ()) -> Note:
    places = tuple(Place(table_id, (column_id,)) for table_id, column_id in (source, target))
    return Note(DECISION, "", places, list(body))


def _is_decision(note: Note) -> bool:
    """Any table's owner can store anything about it."""
    match note.body, note.places:
        case [bool(), float(decided_at)], (Place(_, (_,)), Place(_, (_,))):
            return 0 <= decided_at < _FAR_FUTURE and note.places[0] != note.places[1]
    return False


def _decision(note: Note) -> Decision:
    source, target = ((place.table_id, place.column_ids[0]) for place in note.places)
    return Decision(source, target, *note.body)
