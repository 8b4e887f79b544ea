"""The catalog as tables in one DuckDB database."""

import json
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files
from typing import Any

import duckdb
import pyarrow as pa

from attrudf.engines import Note, Place, Source, StoredColumn, StoredProfile
from attrudf.engines.duckdb.metadata import OWN_SCHEMA
from attrudf.engines.duckdb.queries import fetch, translated_errors
from attrudf.engines.duckdb.roster import Changes
from attrudf.errors import DamagedData
from attrudf.names import identifier, literal
from attrudf.tables import Table

_FORMATS = files("attrudf.sql").joinpath("duckdb/formats")
FORMAT_VERSION = sum(script.name.endswith(".sql") for script in _FORMATS.iterdir())
_IN_LIST = "IN (SELECT unnest(from_json(?, '[\"VARCHAR\"]')))"  # faster than a list parameter

# DuckDB aborts the second of two writers to a row. All its writers are in this process.
_ONE_WRITER = threading.RLock()


class DuckDBStore:
    def __init__(self, cursor: duckdb.DuckDBPyConnection, database: str) -> None:
        self._cursor = cursor
        self._database = database
        self._home = identifier(database, OWN_SCHEMA)
        self._was_found = False

    def is_writable(self) -> bool:
        sql = "FROM duckdb_databases() WHERE database_name = ? AND type = 'duckdb' AND NOT readonly"
        return bool(fetch(self._cursor, sql, self._database))

    def _table_names(self) -> list[str]:
        own = f"database_name = {literal(self._database)} AND schema_name = '{OWN_SCHEMA}'"
        sql = f"SELECT table_name FROM duckdb_tables() WHERE {own}"
        return [name for (name,) in fetch(self._cursor, sql)]

    def _version(self) -> int:
        """0 if there is no catalog."""
        if "format" not in self._table_names():
            return 0
        ((version,),) = fetch(self._cursor, f"SELECT max(version) FROM {self._home}.format")
        if version not in range(1, FORMAT_VERSION + 1):
            raise DamagedData(
                f"this catalog has format {version}, and this release reads up to {FORMAT_VERSION}",
                "Upgrade attrudf.",
            )
        return version

    def _exists(self) -> bool:
        """A catalog of an earlier format is upgraded: in its file if possible, else in memory."""
        if not self._was_found and (version := self._version()):
            if version < FORMAT_VERSION:
                if not self.is_writable():
                    copy = DuckDBStore(duckdb.connect(), "memory")
                    copy._migrate(0, version)
                    copy._add_rows(self)
                    self._cursor, self._database, self._home = copy._cursor, "memory", copy._home
                with self._writing():
                    pass
            self._was_found = True
        return self._was_found

    def _migrate(self, present: int, wanted: int) -> None:
        for version in range(present + 1, wanted + 1):
            script = _FORMATS.joinpath(f"{version}.sql").read_text()
            self._cursor.execute(script.format(home=self._home))
            self._cursor.execute(f"UPDATE {self._home}.format SET version = {version}")

    def _select(self, fields: str, table: str, **wanted: Collection[str] | None) -> list[Any]:
        if not self._exists():
            return []
        lists = {field: json.dumps(list(v)) for field, v in wanted.items() if v is not None}
        where = " AND ".join(f"{field}::VARCHAR {_IN_LIST}" for field in lists) or "true"
        sql = f"SELECT {fields} FROM {self._home}.{table} WHERE {where}"
        return fetch(self._cursor, sql, *lists.values())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with _ONE_WRITER, translated_errors():
            self._cursor.begin()
            try:
                if not self._was_found:
                    self._migrate(self._version(), FORMAT_VERSION)
                    self._was_found = True
                yield
            except BaseException:
                self._was_found = False
                self._cursor.rollback()
                raise
            self._cursor.commit()

    def _with_rows(self, sql: str, rows: pa.Table) -> None:
        self._cursor.register("given", rows)
        self._cursor.execute(sql)

    def _insert(self, table: str, rows: list[dict[str, Any]]) -> None:
        if rows:
            sql = f"INSERT INTO {self._home}.{table} BY NAME FROM given"
            self._with_rows(sql, pa.Table.from_pylist(rows))

    def copy_from(self, other: "DuckDBStore") -> None:
        if other._exists():
            with self._writing():
                self._add_rows(other)

    def _add_rows(self, other: "DuckDBStore") -> None:
        for table in map(identifier, set(other._table_names()) - {"format"}):
            rows = other._cursor.sql(f"FROM {other._home}.{table}").to_arrow_table()
            self._with_rows(f"INSERT INTO {self._home}.{table} FROM given", rows)

    def storable(self, text: str) -> str:
        return text

    def profiles(self, table_ids: Collection[str] | None = None) -> list[StoredProfile]:
        return list(map(StoredProfile._make, self._select("*", "profiles", table_id=table_ids)))

    def columns(self, profile_ids: Collection[str]) -> list[StoredColumn]:
        rows = self._select("*", "signatures", profile_id=profile_ids)
        return [StoredColumn(*row) for row in rows]

    def save_profiles(
        self, profiles: Sequence[tuple[Table, StoredProfile, list[StoredColumn]]]
    ) -> None:
        with self._writing():
            self._delete_profiles([table.id for table, _, _ in profiles])
            self._insert("profiles", [profile._asdict() for _, profile, _ in profiles])
            self._insert("signatures", [column._asdict() for *_, own in profiles for column in own])

    def _delete_profiles(self, table_ids: Collection[str]) -> None:
        if old := [profile.id for profile in self.profiles(table_ids)]:
            for table, field in (("signatures", "profile_id"), ("profiles", "id")):
                sql = f"DELETE FROM {self._home}.{table} WHERE {field} {_IN_LIST}"
                fetch(self._cursor, sql, json.dumps(old))

    def forget_dropped(self, source: Source) -> None:
        stored = {profile.table_id for profile in self.profiles()}
        self.forget_tables(source.dropped(stored))

    def forget_tables(self, table_ids: Collection[str]) -> None:
        if table_ids:
            with self._writing():
                self._delete_profiles(table_ids)

    def follow(self, changes: Changes) -> None:
        """Move what is stored about tables and columns to their new ids, or remove it."""
        with _ONE_WRITER:
            # Whatever lies under a name that a table has taken was about another table.
            taken = dict.fromkeys(filter(None, changes.tables.values()))
            changes = Changes(taken | changes.tables, changes.columns)
            changed = changes.tables.keys() | changes.columns.keys()
            profiles = {profile.id: profile for profile in self.profiles(changed)}
            notes = {
                note.identity: note
                for note in self._notes(outlives_places=["false"])
                if any(changes.follow(place) != place for place in note.places)
            }
            if not (profiles or notes):
                return
            columns = [
                column._replace(column_id=place.column_ids[0])
                for column in self.columns(profiles)
                if (place := changes.follow(_place(profiles[column.profile_id], column.column_id)))
            ]
            moved = [
                profile._replace(table_id=place.table_id)
                for profile in profiles.values()
                if (place := changes.follow(_place(profile)))
            ]
            with self._writing():
                self._delete_profiles(changed)
                self._insert("profiles", [profile._asdict() for profile in moved])
                self._insert("signatures", [column._asdict() for column in columns])
                self._delete_notes(list(notes.values()))
                self._insert_notes(
                    replace(note, places=places)
                    for note in notes.values()
                    if len(places := tuple(filter(None, map(changes.follow, note.places))))
                    == len(note.places)
                )

    def noted_tables(self) -> set[str]:
        notes = self._notes(outlives_places=["false"])
        return {place.table_id for note in notes for place in note.places}

    def notes(self, kind: str | None, names: Collection[str] | None = None) -> list[Note]:
        return self._notes(kind=[kind] if kind else None, name=names)

    def _notes(self, **wanted: Collection[str] | None) -> list[Note]:
        return [
            Note(kind, name, _read_places(places), json.loads(body), outlives_places)
            for kind, name, places, body, outlives_places in self._select("*", "notes", **wanted)
        ]

    def save_notes(self, notes: Sequence[Note]) -> None:
        if notes:
            with self._writing():
                self._delete_notes(notes)
                self._insert_notes(notes)

    def _insert_notes(self, notes: Iterable[Note]) -> None:
        rows = {note.identity: _note_row(note, json.dumps(note.body)) for note in notes}
        self._insert("notes", list(rows.values()))

    def delete_notes(self, notes: Sequence[Note]) -> None:
        if notes and self._exists():
            with self._writing():
                self._delete_notes(notes)

    def _delete_notes(self, notes: Sequence[Note]) -> None:
        same = (
            "stored.kind = given.kind AND stored.name = given.name"
            " AND (given.outlives_places OR stored.places = given.places)"
        )
        sql = f"DELETE FROM {self._home}.notes AS stored USING given WHERE {same}"
        if notes:
            self._with_rows(sql, pa.Table.from_pylist([_note_row(note, "") for note in notes]))

    def commit(self) -> None:
        """Each write has committed already."""


def _place(profile: StoredProfile, *column_ids: str) -> Place:
    return Place(profile.table_id, column_ids)


def _note_row(note: Note, body: str) -> dict[str, Any]:
    places = json.dumps([[place.table_id, place.column_ids] for place in note.places])
    return {**vars(note), "places": places, "body": body}


def _read_places(text: str) -> tuple[Place, ...]:
    return tuple(Place(table_id, tuple(column_ids)) for table_id, column_ids in json.loads(text))
