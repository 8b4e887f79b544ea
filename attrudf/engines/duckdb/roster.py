"""Follows DuckDB's tables through renames and drops.

The catalog knows a table by its name, since its oid lasts only while the database is open. For
that long, a roster remembers which oid had which name.
"""

import secrets
import threading
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakValueDictionary

import duckdb

from attrudf.engines import Place
from attrudf.engines.duckdb.listing import ListedTable, Lister, Listing
from attrudf.engines.duckdb.metadata import Scope
from attrudf.engines.duckdb.queries import fetch
from attrudf.names import fold

_COLUMNS = """
    SELECT table_oid, list(column_name ORDER BY column_index) FROM duckdb_columns()
    WHERE database_name != 'system' -- whose views are slow to list
        AND table_oid IN (SELECT unnest(from_json(?, '["BIGINT"]')))
    GROUP BY table_oid
"""
# Connections to one database share a roster. Nothing else tells that they are such.
_IDENTIFY = """
    ATTACH IF NOT EXISTS ':memory:' AS attrudf_instance (HIDDEN, READ_WRITE);
    CREATE TABLE IF NOT EXISTS attrudf_instance.main.token AS SELECT '{token}' AS token;
    FROM attrudf_instance.main.token
"""
_INSTANCES: "WeakValueDictionary[str, Instance]" = WeakValueDictionary()
_OPENING = threading.Lock()


class Listed(NamedTuple):
    database_oid: int
    table_id: str
    column_ids: tuple[str, ...]


@dataclass
class Changes:
    """What has become of tables and columns, by the ids that they had."""

    tables: dict[str, str | None] = field(default_factory=dict)  # None if it is gone
    columns: dict[str, dict[str, str | None]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.tables or self.columns)

    def follow(self, place: Place) -> Place | None:
        table_id = self.tables.get(place.table_id, place.table_id)
        renamed = self.columns.get(place.table_id, {})
        column_ids = tuple(new for old in place.column_ids if (new := renamed.get(old, old)))
        is_whole = len(column_ids) == len(place.column_ids)
        return Place(table_id, column_ids) if table_id and is_whole else None


class Roster:
    def __init__(self) -> None:
        self._listed: dict[int, Listed] = {}
        self._claimed: set[int] = set()

    def claim(self, oids: Iterable[int]) -> None:
        """Something was stored about these tables, which may not be committed yet."""
        self._claimed.update(set(oids) - self._listed.keys())

    def update(
        self, now: dict[int, Listed], databases: Collection[int], apply: Callable[[Changes], None]
    ) -> None:
        """Apply the changes since last time. A detached database's tables are not gone."""
        changes = Changes()
        before = {oid: old for oid, old in self._listed.items() if old.database_oid in databases}
        for oid, old in before.items():
            new = now.get(oid)
            if new is None or new.table_id != old.table_id:
                changes.tables[old.table_id] = new.table_id if new else None
            if new and (renamed := _follow_columns(old.column_ids, new.column_ids)):
                changes.columns[old.table_id] = renamed
        for table_id in {now[oid].table_id for oid in self._claimed & now.keys()}:
            changes.tables.pop(table_id, None)
        if changes:
            apply(changes)
        self._listed, self._claimed = now, self._claimed - now.keys()


def _follow_columns(before: tuple[str, ...], now: tuple[str, ...]) -> dict[str, str | None]:
    """Columns have no oids. One that is added goes last, so a new name further up is a rename."""
    if before == now:
        return {}
    old_places = {name: place for place, name in enumerate(before)}
    result: dict[str, str | None] = dict.fromkeys(old_places.keys() - set(now))
    kept = [name for name in now if name in old_places]
    in_old_order = sorted(kept, key=old_places.__getitem__)
    if displaced := [name for name, old in zip(kept, in_old_order, strict=True) if name != old]:
        if len(displaced) > 2:  # not a swap: some were dropped, and added again at the end
            first = next(b for a, b in pairwise(kept) if old_places[b] < old_places[a])
            displaced = kept[kept.index(first) :]
        return result | dict.fromkeys(displaced)
    pairs = list(zip(before, now, strict=False))
    last_unmoved = max((i for i, (old, new) in enumerate(pairs) if old == new), default=0)
    renames = [(old, new) for old, new in pairs[:last_unmoved] if new not in old_places]
    return result | {old: new for old, new in renames if old in result}


class Instance:
    """The committed tables of one open DuckDB, and a roster for each database's catalog."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._rosters: dict[str, Roster] = {}
        self._column_ids: dict[tuple[int, int], tuple[str, ...]] = {}  # by oid and definition
        self._last_seen: dict[str, list[ListedTable]] = {}

    @classmethod
    def of(cls, cursor: duckdb.DuckDBPyConnection) -> "Instance":
        with _OPENING:
            ((token,),) = fetch(cursor, _IDENTIFY.format(token=secrets.token_hex(8)))
            return _INSTANCES.setdefault(token, cls())

    def claim(self, database: str, oids: Iterable[int]) -> None:
        with self.lock:
            self._rosters[database].claim(oids)

    def update(
        self,
        cursor: duckdb.DuckDBPyConnection,
        lister: Lister,
        database: str,
        apply: Callable[[Changes], None],
    ) -> Listing:
        with self.lock:
            listing = lister.now()
            tables = listing.tables
            if tables == self._last_seen.get(database):
                return listing
            known = self._column_ids
            unknown = {t.oid: t.definition for t in tables if (t.oid, t.definition) not in known}
            for oid, names in fetch(cursor, _COLUMNS, str(list(unknown))) if unknown else ():
                known[oid, unknown[oid]] = tuple(map(fold, names))
            self._column_ids = {
                (t.oid, t.definition): known.get((t.oid, t.definition), ()) for t in tables
            }
            scope = Scope(database)
            now = {
                t.oid: Listed(
                    t.database_oid, scope.table_id(t.path), self._column_ids[t.oid, t.definition]
                )
                for t in tables
            }
            self._rosters.setdefault(database, Roster()).update(now, listing.databases, apply)
            self._last_seen[database] = tables
            return listing
