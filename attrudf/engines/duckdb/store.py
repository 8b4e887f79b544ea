"""The catalog as tables in one DuckDB database."""

import json
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import duckdb
import pyarrow as pa

from attrudf.engines import Note, Place, Source, StoredColumn, StoredProfile
from attrudf.engines.duckdb.metadata import OWN_SCHEMA
from attrudf.engines.duckdb.queries import fetch, translated_errors
from attrudf.errors import DamagedData
from attrudf.names import identifier
from attrudf.tables import Table

FORMAT_VERSION = 1
_TABLES = "profiles", "signatures", "notes"
_IN_LIST = "IN (SELECT unnest(from_json(?, '[\"VARCHAR\"]')))"  # faster than a list parameter

# DuckDB aborts the second of two writers to a row. All its writers are in this process.
_ONE_WRITER = threading.RLock()


class DuckDBStore:
    def __init__(self, cursor: duckdb.DuckDBPyConnection, database: str) -> None:
        self._cursor = cursor
        self._database = database
        self._home = identifier(database, OWN_SCHEMA)
        self._was_found = False

    def _exists(self) -> bool:
        if not self._was_found and fetch(
            self._cursor,
            "FROM duckdb_tables()"
            " WHERE database_name = ? AND schema_name = ? AND table_name = 'format'",
            *(self._database, OWN_SCHEMA),
        ):
            ((version,),) = fetch(self._cursor, f"SELECT max(version) FROM {self._home}.format")
            if version != FORMAT_VERSION:
                raise DamagedData(
                    f"this catalog has format {version}, and this release reads {FORMAT_VERSION}",
                    "Upgrade attrudf.",
                )
            self._was_found = True
        return self._was_found

    def _select(self, fields: str, table: str, **wanted: Collection[str] | None) -> list[Any]:
        if not self._exists():
            return []
        lists = {field: json.dumps(list(v)) for field, v in wanted.items() if v is not None}
        where = " AND ".join(f"{field} {_IN_LIST}" for field in lists) or "true"
        sql = f"SELECT {fields} FROM {self._home}.{table} WHERE {where}"
        return fetch(self._cursor, sql, *lists.values())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with _ONE_WRITER, translated_errors():
            self._cursor.begin()
            try:
                if not self._exists():
                    script = files("attrudf.sql").joinpath("duckdb/catalog.sql").read_text()
                    self._cursor.execute(
                        script.format(home=self._home, format_version=FORMAT_VERSION)
                    )
                yield
            except BaseException:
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
        with self._writing():
            for table in _TABLES if other._exists() else ():
                rows = other._cursor.sql(f"FROM {other._home}.{table}").to_arrow_table()
                self._with_rows(f"INSERT INTO {self._home}.{table} FROM given", rows)

    def profiles(self, table_ids: Collection[str] | None = None) -> list[StoredProfile]:
        return [StoredProfile(*row) for row in self._select("*", "profiles", table_id=table_ids)]

    def columns(
        self, profile_ids: Collection[str], *, with_signatures: bool = True
    ) -> list[StoredColumn]:
        fields = "*" if with_signatures else "* REPLACE (NULL AS signature)"
        return [
            StoredColumn(*row) for row in self._select(fields, "signatures", profile_id=profile_ids)
        ]

    def save_profiles(
        self, profiles: Sequence[tuple[Table, StoredProfile, list[StoredColumn]]]
    ) -> None:
        with self._writing():
            self._delete_profiles([table.id for table, _, _ in profiles])
            self._insert("profiles", [vars(profile) for _, profile, _ in profiles])
            self._insert(
                "signatures", [vars(column) for *_, columns in profiles for column in columns]
            )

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

    def notes(self, kind: str | None, names: Collection[str] | None = None) -> list[Note]:
        return [
            Note(own_kind, name, _read_places(places), json.loads(body), outlives_places)
            for own_kind, name, places, body, outlives_places in self._select(
                "*", "notes", kind=[kind] if kind else None, name=names
            )
        ]

    def save_notes(self, notes: Sequence[Note]) -> None:
        if notes:
            with self._writing():
                self._delete_notes(notes)
                rows = {n.identity: _note_row(n, json.dumps(n.body)) for n in notes}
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
        self._with_rows(sql, pa.Table.from_pylist([_note_row(note, "") for note in notes]))

    def commit(self) -> None:
        """Each write has committed already."""


def _note_row(note: Note, body: str) -> dict[str, Any]:
    places = json.dumps([[place.table_id, place.column_ids] for place in note.places])
    return {**vars(note), "places": places, "body": body}


def _read_places(text: str) -> tuple[Place, ...]:
    return tuple(Place(table_id, tuple(column_ids)) for table_id, column_ids in json.loads(text))
