"""The stored results of verification. Each is filed under the state of the tables that it read.

A note's name is that state, then what kind of result it holds unless it is a plain count or
inclusion test, then the value of its condition if it has one. Its places are the child, the parent
and a copy of the parent, as far as it has them. A condition's column comes last among the child's.
"""

import base64
import hashlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from attrudf.catalog.catalog import Catalog
from attrudf.dependencies.findings import Address, Count, ExactResults, Extract, Inclusion
from attrudf.engines import FAR_FUTURE, Note, Place
from attrudf.errors import DamagedData
from attrudf.signature import decode, encode
from attrudf.tables import TableProfile

EXACT_RESULT = "verdict"  # the kind of their notes
_TEST, _EXTRACT, _JOIN = "", "extract", "join"
_OVERTAKEN = "overtaken"  # the state of a table that has changed since it was profiled
_LARGEST = 1 << 128

Result = Count | Inclusion | Extract | None  # None says that two columns are joined


class _Entry(NamedTuple):
    note: Note
    addresses: tuple[Address, ...]
    result: Result
    versions: list[str | None] | None  # of each address's rows; None if 0.1.0 stored it


class StoredResults:
    def __init__(self, catalog: Catalog, profiles: Iterable[TableProfile]) -> None:
        self._store = catalog.store
        self.snapshot_time = catalog.source.snapshot_time()
        self._profiles = {profile.table.id: profile for profile in profiles}
        self._versions: Mapping[str, str | None] = {}
        self._current: list[_Entry] = []
        self._outdated: dict[Hashable, _Entry] = {}
        self._unsaved: list[Note] = []
        self.retested: set[str] = set()  # the ids of the tables whose results have changed
        for note in self._store.notes(EXACT_RESULT):
            with suppress(TypeError, ValueError, OverflowError, LookupError, DamagedData):
                entry = _read(note)
                states = {self._state(entry.addresses, at) for at in (None, self.snapshot_time)}
                if note.name.partition(":")[0] in states:
                    self._current.append(entry)
                else:
                    self._outdated[note.identity] = entry
        self._collect()

    def _collect(self) -> None:
        self.results = ExactResults()
        for entry in self._outdated.values():
            _keep(self.results, entry.addresses, entry.result, is_current=False)
        for entry in self._current:
            _keep(self.results, entry.addresses, entry.result, is_current=True)
        self.extracted = {
            own.addresses[0] for own in self._current if isinstance(own.result, Extract)
        }

    def _state(self, addresses: Sequence[Address], snapshot_time: float | None) -> str | None:
        """None if a table is gone, or has changed since it was profiled.

        What an old snapshot shows may be out of date already, so it holds only within that one.
        """
        digest = hashlib.sha256(b"" if snapshot_time is None else repr(snapshot_time).encode())
        for table_id, column_ids, _ in addresses:
            profile = self._profiles.get(table_id)
            if profile is None or profile.is_stale:
                return None
            digest.update(f"{profile.fingerprint}:{profile.row_count}:".encode())
            for own in profile.columns if profile.fingerprint is None else ():
                if own.column.id in column_ids:  # all that a refresh can see of a change
                    digest.update(own.signature.tallies.tobytes())
                    digest.update(own.signature.values.keys.tobytes())
        return digest.hexdigest()[:24]

    def confirm(self, versions: Mapping[str, str | None]) -> set[str]:
        """Sets aside the results on other rows than these, and files new results under them.

        `versions` has, by table id, text that changes with the rows, or None if there is none.
        Gives the tables that have changed although their state says otherwise.
        """
        self._versions = versions
        kept, changed = [], set()
        for entry in self._current:
            ids = [own.table_id for own in entry.addresses]
            former = dict(zip(ids, entry.versions or [None] * len(ids), strict=True))
            doubted = [i for i in ids if i in versions and not former[i] == versions[i] is not None]
            changed |= {i for i in doubted if former[i] and versions[i]}
            if doubted:
                self._outdated[entry.note.identity] = entry
            else:
                kept.append(entry)
        self._current = kept
        self._collect()
        return changed

    def add(self, addresses: Sequence[Address], result: Result) -> None:
        _keep(self.results, addresses, result, is_current=True)
        state = self._state(addresses, self.snapshot_time) or _OVERTAKEN
        note = _note(state, addresses, result, [self._versions.get(a.table_id) for a in addresses])
        self._outdated.pop(note.identity, None)
        self._unsaved.append(note)
        self.retested.add(addresses[0].table_id)

    def replace_joins(self, table_ids: set[str], joins: Iterable[tuple[Address, Address]]) -> None:
        """Joins are found anew in each verification, and those within its tables are replaced."""
        found = {frozenset(ends) for ends in joins}
        for entry in self._current:
            is_ours = all(own.table_id in table_ids for own in entry.addresses)
            if entry.result is None and is_ours and frozenset(entry.addresses) not in found:
                self._outdated[entry.note.identity] = entry
        standing = {
            frozenset(entry.addresses)
            for entry in self._current
            if entry.result is None and entry.note.identity not in self._outdated
        }
        self.results.joins = set(standing)
        for ends in sorted(map(sorted, found - standing)):
            self.add(ends, None)

    def save(self) -> None:
        if self._unsaved:
            self._store.save_notes(list({note.identity: note for note in self._unsaved}.values()))
            self._store.commit()
            self._unsaved = []

    def forget_outdated(self, table_ids: set[str]) -> None:
        """Delete the former results on some tables, and those on tables that are gone."""
        if unwanted := [
            entry.note
            for entry in self._outdated.values()
            if any(
                a.table_id in table_ids or a.table_id not in self._profiles for a in entry.addresses
            )
        ]:
            self._store.delete_notes(unwanted)
            self.retested.update(note.places[0].table_id for note in unwanted)


def _keep(
    results: ExactResults, addresses: Sequence[Address], result: Result, *, is_current: bool
) -> None:
    match result, addresses:
        case None, [one, other]:
            results.joins.add(frozenset((one, other)))
        case Extract() as extract, [child]:
            results.extracts[child] = extract
        case Count() as count, [key] if is_current:
            results.counts[key] = count
        case Count(is_nearly_unique=True), [key]:
            results.former_keys.add(key)
        case Inclusion() as tested, [child, parent]:
            (results.inclusions if is_current else results.former_inclusions)[child, parent] = (
                tested
            )
        case Inclusion() as tested, [child, parent, copy] if is_current:
            results.in_copies.setdefault((child, parent), {})[copy.table_id] = tested


def _note(state: str, addresses: Sequence[Address], result: Result, versions: list[Any]) -> Note:
    kind, body = _JOIN, dict[str, Any]()
    if isinstance(result, Extract):
        signature = base64.b64encode(encode(result.signature)).decode()
        kind, body = _EXTRACT, result._asdict() | {"signature": signature}
    elif result:
        kind, body = _TEST, asdict(result)
    places = [Place(own.table_id, own.column_ids) for own in addresses]
    name = f"{state}:{kind}" if kind else state
    if condition := addresses[0].condition:
        places[0] = Place(places[0].table_id, (*places[0].column_ids, condition[0]))
        name = f"{state}:{kind}:{condition[1]}"
    return Note(EXACT_RESULT, name, tuple(places), body | {"versions": versions})


def _read(note: Note) -> _Entry:
    """A table's owner can store anything, and some of it gets into our queries."""
    addresses = [Address(*place) for place in note.places]
    kind, has_condition, value = note.name.partition(":")[2].partition(":")
    if has_condition:
        table_id, (column_id, type_column_id), _ = addresses[0]
        addresses[0] = Address(table_id, (column_id,), (type_column_id, value))
    result_type = Count if len(addresses) == 1 else Inclusion
    names = [field.name for field in fields(result_type)]
    # Release 0.1.0 stored the first fields in a list.
    body = note.body
    if isinstance(body, list):
        body = zip(names[: 4 if result_type is Count else 3], body, strict=True)
    body = dict(body)
    versions = body.pop("versions", None)
    if versions is not None and len(list(versions)) != len(addresses):
        raise ValueError(versions)
    result: Result = None
    if kind == _EXTRACT:
        signature = decode(base64.b64decode(body["signature"]))
        result = Extract(int(body["row_count"]), signature, str(body.get("table_name", "")))
    elif kind != _JOIN:
        tested_at = body.pop("tested_at", None)
        numbers: dict[str, Any] = {n: int(own) for n, own in body.items() if own is not None}
        if tested_at:
            numbers["tested_at"] = float(tested_at)
        result = result_type(**numbers)
    if not _is_sound(result, addresses):
        raise ValueError(note.body)
    return _Entry(note, tuple(addresses), result, versions)


def _is_sound(result: Result, addresses: Sequence[Address]) -> bool:
    if isinstance(result, Count):
        return (
            0 <= result.distinct <= result.filled < 1 << 63
            and -_LARGEST < (result.low or 0) <= (result.high or 0) < _LARGEST
            and 0 <= (result.duplicate_keys or 0) <= result.distinct
            and not addresses[0].condition
        )
    if isinstance(result, Inclusion):
        return (
            0 <= result.misspelt_values <= result.orphan_values <= result.orphan_rows
            and 0 <= result.misspelt_rows <= result.orphan_rows <= result.filled < 1 << 63
            and 0 <= (result.values or 0) <= result.filled
            and 0 <= (result.tested_at or 0) < FAR_FUTURE
        )
    is_single = all(len(own.column_ids) == 1 for own in addresses)
    if isinstance(result, Extract):
        return is_single and 0 < result.row_count < 1 << 63
    return is_single and not addresses[0].condition
