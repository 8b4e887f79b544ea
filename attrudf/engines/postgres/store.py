"""The catalog in the extension's tables, through the views of sql/postgres/privileges.sql.

What an owner stores about a table is shared; all else is private to its author.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from attrudf.engines import Note, Place, Source, StoredColumn, StoredProfile
from attrudf.engines.postgres.connection import Blobs, Connection
from attrudf.tables import Relation, Table

_SAVE_PROFILES = """
    INSERT INTO attrudf.own_profiles (
        id, relation, author_name, is_filtered, marker, fingerprint, row_count, is_exact,
        profiled_at
    )
    SELECT id, relation,
        CASE WHEN NOT (is_owned AND can_share) OR is_filtered THEN current_user END,
        is_filtered, marker, fingerprint, row_count, is_exact, to_timestamp(profiled_at)
    FROM json_to_recordset($1::json) AS given (
        id uuid, table_id oid, can_share bool, marker text, fingerprint text, row_count int8,
        is_exact bool, profiled_at float8
    )
    JOIN attrudf.readable_tables ON relation = table_id
"""
_SAVE_COLUMNS = """
    INSERT INTO attrudf.own_signatures (
        profile_id, relation, column_name, data_type, null_fraction, distinct_count, skip_reason,
        signature
    )
    SELECT profile_id, attrelid, attname, data_type, null_fraction, distinct_count, skip_reason,
        signature
    FROM ROWS FROM (
        json_to_recordset($1::json) AS (
            profile_id uuid, table_id oid, column_id int2, data_type text, null_fraction float8,
            distinct_count int8, skip_reason text
        ),
        unnest($2::bytea[])
    ) AS given (
        profile_id, table_id, column_id, data_type, null_fraction, distinct_count, skip_reason,
        signature
    )
    JOIN pg_attribute ON attrelid = table_id AND attnum = column_id AND NOT attisdropped
"""
_DELETE_OLDER_PROFILES = """
    DELETE FROM attrudf.own_profiles WHERE id = ANY (ARRAY(
        SELECT id FROM attrudf.own_profiles
        WHERE relation = ANY ($1::oid[]) AND id <> ALL ($2::uuid[]) FOR UPDATE SKIP LOCKED
    ))
"""
_SAVE_NOTES = """
    INSERT INTO attrudf.own_notes (
        kind, name, places, addresses, outlives_places, author_name, body
    )
    SELECT kind, name, places, addresses, outlives_places,
        CASE WHEN (can_share AND is_owned) IS NOT true THEN current_user END, body
    FROM json_to_recordset($1::json) AS given (
        kind text, name text, places text, relations oid[], numbers int2[], outlives_places bool,
        can_share bool, body text
    ),
    LATERAL (
        SELECT
            coalesce(array_agg(
                (attrelid, attname, attnum)::attrudf.column_address ORDER BY position
            ), '{}') AS addresses,
            bool_and((
                SELECT is_owned AND NOT is_filtered
                FROM attrudf.readable_tables WHERE relation = attrelid
            )) AS is_owned
        FROM unnest(relations, numbers) WITH ORDINALITY AS a (relation, number, position)
        JOIN pg_attribute ON attrelid = a.relation AND attnum = a.number AND NOT attisdropped
    ) AS found
    WHERE cardinality(addresses) = cardinality(numbers)
"""
_NOTE_FIELDS = """
    id::text, kind, name, places,
    ARRAY(SELECT relation::oid::text FROM unnest(addresses)) AS relations,
    ARRAY(SELECT coalesce(column_number, 0)::text FROM unnest(addresses)) AS numbers,
    outlives_places
"""


class PostgresStore:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def profiles(self, table_ids: Collection[str] | None = None) -> list[StoredProfile]:
        where, parameters = (
            ("true", []) if table_ids is None else ("relation = ANY ($1::oid[])", [list(table_ids)])
        )
        rows = self._connection.query(
            "SELECT DISTINCT ON (p.relation) id::text, relation::oid::text, marker, fingerprint,"
            " row_count, is_exact, date_part('epoch', profiled_at)"
            f" FROM attrudf.visible_profiles p WHERE {where} ORDER BY p.relation, saved_at DESC",
            *parameters,
        )
        return [StoredProfile(*row) for row in rows]

    def columns(
        self, profile_ids: Collection[str], *, with_signatures: bool = True
    ) -> list[StoredColumn]:
        rows = self._connection.query(
            "SELECT profile_id::text, column_number::text, data_type, null_fraction,"
            f" distinct_count, skip_reason, {'signature' if with_signatures else 'NULL'}"
            " FROM attrudf.visible_signatures WHERE profile_id = ANY ($1::uuid[])",
            list(profile_ids),
        )
        return [StoredColumn(*row) for row in rows]

    def save_profiles(
        self, profiles: Sequence[tuple[Table, StoredProfile, list[StoredColumn]]]
    ) -> None:
        # A view's rows may depend on who asks, so even its owner's profile of it is private.
        heads = [{**vars(p), "can_share": t.relation == Relation.TABLE} for t, p, _ in profiles]
        columns = [(table, column) for table, _, own in profiles for column in own]
        described = [{**vars(c), "signature": None, "table_id": t.id} for t, c in columns]
        self._connection.query(_SAVE_PROFILES, _json(heads))
        self._connection.query(
            _SAVE_COLUMNS, _json(described), Blobs(c.signature for _, c in columns)
        )
        table_ids, profile_ids = ([head[key] for head in heads] for key in ("table_id", "id"))
        self._connection.query(_DELETE_OLDER_PROFILES, table_ids, profile_ids)

    def forget_dropped(self, source: Source) -> None:
        self._connection.query("SELECT attrudf.forget_dropped()::text")

    def notes(self, kind: str, names: Collection[str] | None = None) -> list[Note]:
        where, parameters = ("true", []) if names is None else ("name = ANY ($2)", [list(names)])
        rows = self._connection.query(
            f"SELECT {_NOTE_FIELDS}, body FROM attrudf.visible_notes"
            f" WHERE kind = $1 AND {where} ORDER BY saved_at",
            kind,
            *parameters,
        )
        notes = [replace(_note(*row[1:-1]), body=json.loads(row[-1])) for row in rows]
        return list({note.identity: note for note in notes}.values())

    def save_notes(self, notes: Sequence[Note]) -> None:
        if notes:
            self.delete_notes(notes)
            self._connection.query(_SAVE_NOTES, _json([_note_row(note) for note in notes]))

    def delete_notes(self, notes: Sequence[Note]) -> None:
        rows = self._connection.query(
            f"SELECT {_NOTE_FIELDS} FROM attrudf.own_notes"
            " WHERE kind = ANY ($1) AND name = ANY ($2)",
            list({note.kind for note in notes}),
            list({note.name for note in notes}),
        )
        unwanted = {note.identity for note in notes}
        self._connection.query(
            "DELETE FROM attrudf.own_notes WHERE id = ANY (ARRAY("
            " SELECT id FROM attrudf.own_notes WHERE id = ANY ($1::uuid[])"
            " FOR UPDATE SKIP LOCKED))",
            [row[0] for row in rows if _note(*row[1:]).identity in unwanted],
        )

    def commit(self) -> None:
        self._connection.commit()


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)  # escapes would not convert to SQL_ASCII


def _note_row(note: Note) -> dict[str, Any]:
    """A place in this database is stored as its count of addresses; an imported one as it is."""
    local = [place for place in note.places if place.table_id.isdigit()]
    places = [len(p.column_ids) if p in local else [p.table_id, p.column_ids] for p in note.places]
    return {
        "kind": note.kind,
        "name": note.name,
        "places": json.dumps(places),
        "relations": [place.table_id for place in local for _ in place.column_ids],
        "numbers": [column_id for place in local for column_id in place.column_ids],
        "outlives_places": note.outlives_places,
        "can_share": len(local) == len(places) and not note.outlives_places,
        "body": json.dumps(note.body),
    }


def _note(
    kind: str, name: str, layout: str, relations: list[str], numbers: list[str], outlives: bool
) -> Note:
    addresses = zip(relations, numbers, strict=True)
    places = []
    for place in json.loads(layout):
        if isinstance(place, int):
            own = list(islice(addresses, place))
            places.append(Place(own[0][0], tuple(number for _, number in own)))
        else:
            places.append(Place(place[0], tuple(place[1])))
    return Note(kind, name, tuple(places), None, outlives)
