"""The stored index: writing its entries, and reading the columns that a search goes through.

An entry only says where to look. A column is in a result once `Candidates` has found it
in its table as that is now.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain, groupby, islice
from operator import itemgetter

from attrudf.catalog.catalog import Catalog
from attrudf.catalog.decisions import ColumnKey
from attrudf.catalog.entries import Entry, load_entries
from attrudf.catalog.imports import Imports
from attrudf.engines import NewProfile, Store
from attrudf.errors import DamagedData
from attrudf.matching.columns import Columns
from attrudf.matching.index_entries import encode_entries, has_name, is_sound
from attrudf.matching.names import Name, table_names
from attrudf.signature import Signature, decode
from attrudf.tables import ColumnProfile, Relation, TableProfile

FEW_TABLES = 50  # of which a search checks each for having been refilled
_FEW_COLUMNS = 300  # which are quicker to score than to shortlist
_TABLES_AT_A_TIME, _COLUMNS_AT_A_TIME = 100, 4096  # to bound memory


def with_index_entries(
    profiles: Sequence[NewProfile], signed: Sequence[TableProfile]
) -> list[NewProfile]:
    decoded = [column for own in signed for column in own.columns]
    keys = [(profile.table.id, profile.column.id) for profile in decoded]
    entries = dict(zip(keys, encode_entries(Columns.of(decoded)), strict=True))
    return [
        (table, p, [c._replace(index_entry=entries.get((table.id, c.column_id))) for c in stored])
        for table, p, stored in profiles
    ]


def lacking_index_entries(store: Store, entries: Collection[Entry]) -> set[str]:
    """The tables with a column whose entry is missing, unsound, or made under another name."""
    names = {entry.stored.id: table_names(entry.table) for entry in entries}
    current = {
        (profile_id, column_id)
        for profile_id, column_id, entry in store.index_entries(names)
        if is_sound(entry) and has_name(entry, names[profile_id].get(column_id, Name()))
    }
    return {
        entry.table.id
        for entry in entries
        if not current.issuperset((entry.stored.id, column.id) for column, _ in entry.columns)
    }


class Candidates:
    """The tables that one call searches."""

    def __init__(self, catalog: Catalog, within: Sequence[str] | None) -> None:
        self._catalog, self._within = catalog, within
        in_schemas, named = catalog.scope(within)
        self._named = {table.id: catalog.profile(table) for table in named}
        self._stored = {profile.table_id: profile for profile in catalog.store.profiles()}
        self.table_ids = self._stored.keys() | {table.id for table in catalog.imports.tables}
        if in_schemas is not None:
            self.table_ids &= set(in_schemas)
        self.table_ids |= self._named.keys()
        self._tables = {table.id: table for table in named}
        self._rewritten: set[str] = set()
        self._looked_up, self._checked = set(self._named), set(self._named)
        # The tables to score in full. It is complete once `batches` has been read to its end.
        self.unindexed = set(self._named)
        if len(self.table_ids) <= FEW_TABLES:
            self.refilled(self.table_ids)
            self.table_ids &= self._tables.keys()
            width = sum(len(self._tables[i].columns) for i in self.table_ids - self.unindexed)
            self.unindexed |= self.table_ids if width <= _FEW_COLUMNS else self._rewritten
        if not self.table_ids and within != []:
            raise catalog.nothing_to_search(within)

    def batches(self) -> Iterator[tuple[list[str], list[str], list[bytes]]]:
        """Table ids, column ids and sound entries. Some tables may end up in `unindexed`."""
        wanted = self.table_ids - self.unindexed
        imported = set(filter(Imports.is_imported, wanted))
        table_of = {self._stored[i].id: i for i in wanted - imported}
        rows = chain(
            self._catalog.store.index_entries(list(table_of)),
            self._catalog.imports.index_entries(imported),
        )
        table_of |= {i: i for i in imported}
        while batch := list(islice(rows, _COLUMNS_AT_A_TIME)):
            sound = [row for row in batch if is_sound(row[2])]
            if len(sound) < len(batch):
                self.unindexed.update(table_of[row[0]] for row in batch if not is_sound(row[2]))
            table_ids = [table_of[row[0]] for row in sound]
            wanted.difference_update(table_ids)
            if sound:
                yield table_ids, [row[1] for row in sound], [row[2] for row in sound]
        self.unindexed |= wanted

    def signatures(self, keys: Collection[ColumnKey]) -> dict[ColumnKey, Signature]:
        """As they are stored, whatever has become of their tables."""
        found = self._catalog.imports.signatures({k for k in keys if Imports.is_imported(k[0])})
        stored = {(self._stored[key[0]].id, key[1]): key for key in keys if key[0] in self._stored}
        for profile_id, column_id, encoded in self._catalog.store.signatures(stored):
            with suppress(DamagedData):
                found[stored[profile_id, column_id]] = decode(encoded)
        return found

    def columns(self, keys: Iterable[ColumnKey]) -> list[ColumnProfile]:
        """Those that their tables still have, and perhaps others: all of a refilled table."""
        wanted = defaultdict(set)
        for table_id, column_id in keys:
            wanted[table_id].add(column_id)
        ids = sorted(self.table_ids.intersection(wanted))
        self.refilled(ids)
        groups = (ids[i : i + _TABLES_AT_A_TIME] for i in range(0, len(ids), _TABLES_AT_A_TIME))
        return [c for group in groups for p in self._load(group, wanted) for c in p.columns]

    def profiles(
        self,
        table_ids: Iterable[str],
        columns_at_a_time: int = _COLUMNS_AT_A_TIME,
        *,
        as_stored: bool = False,
    ) -> Iterator[list[TableProfile]]:
        """Those of the tables that still exist and have columns, a few at a time.

        A refilled table is read anew, unless it is wanted `as_stored`.
        """
        ids = sorted(self.table_ids.intersection(table_ids))
        self._look_up(ids)
        if not as_stored:
            self.refilled(ids)
        ids = [i for i in ids if i in self._tables]
        ends = accumulate(len(self._tables[i].columns) for i in ids)
        numbers = (end // min(columns_at_a_time, _COLUMNS_AT_A_TIME) for end in ends)
        for _, group in groupby(zip(numbers, ids, strict=True), itemgetter(0)):
            yield [profile for profile in self._load([i for _, i in group]) if profile.columns]

    def _load(
        self, table_ids: list[str], needed: Mapping[str, set[str]] | None = None
    ) -> list[TableProfile]:
        """With `needed`, the ids of some columns of each table, the others may be left out."""
        tables = [self._tables[i] for i in table_ids if i in self._tables and i not in self._named]
        found = [self._named[i] for i in table_ids if i in self._named]
        found += [p for t in tables if t.id in self._rewritten for p in self._catalog.reread(t)]
        imported = [table for table in tables if table.relation == Relation.IMPORTED]
        own = [t for t in tables if t.id in self._stored and t.id not in self._rewritten]
        entries = load_entries(self._catalog.store, own, [self._stored[t.id] for t in own])
        if needed is not None:
            entries = [_narrowed(entry, needed[entry.table.id]) for entry in entries]
        return found + self._catalog.imports.profiles(imported) + [e.profile() for e in entries]

    def _look_up(self, table_ids: Iterable[str]) -> None:
        if new := set(table_ids) - self._looked_up:
            self._looked_up |= new
            self._tables |= {table.id: table for table in self._catalog.tables(new)}

    def refilled(self, table_ids: Iterable[str]) -> set[str]:
        """Those of the tables that this finds emptied or refilled. Each is checked just once."""
        new = set(table_ids) - self._checked
        self._checked |= new
        self._look_up(new)
        profiled = sorted(new & self._tables.keys() & self._stored.keys())
        found = self._catalog.source.rewritten(
            [(self._tables[i], self._stored[i]) for i in profiled]
        )
        self._rewritten |= found
        return found


def _narrowed(entry: Entry, column_ids: Collection[str]) -> Entry:
    return entry._replace(columns=[own for own in entry.columns if own[0].id in column_ids])
