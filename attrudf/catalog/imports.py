"""Tables of other databases, known by their signatures alone. They are private to the importer."""

from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from attrudf.catalog.document import read_classification, read_signature
from attrudf.engines import IndexRow, Note, Store
from attrudf.errors import UndefinedTable, did_you_mean
from attrudf.figures import Figures
from attrudf.matching.columns import Columns
from attrudf.matching.index_entries import encode_entries, is_sound
from attrudf.names import fold, identifier, reference
from attrudf.signature import Kind, Signature
from attrudf.tables import IMPORTED_ID_PREFIX, Column, ColumnProfile, Relation, Table, TableProfile

# Three notes a table, so that finding a name or shortlisting columns loads no signature.
_TABLE, _SIGNATURES, _INDEX = "imported table", "imported signatures", "imported index"
_TABLES_AT_A_TIME = 200


class Imports:
    def __init__(self, store: Store) -> None:
        self._store = store

    @staticmethod
    def is_imported(table_id: str) -> bool:
        return table_id.startswith(IMPORTED_ID_PREFIX)

    @cached_property
    def tables(self) -> list[Table]:
        return sorted(map(_table, self._notes(_TABLE)), key=lambda table: table.id)

    def _bodies(self, kind: str, table_ids: Collection[str]) -> Iterator[tuple[str, Any]]:
        ids = list(table_ids)
        for start in range(0, len(ids), _TABLES_AT_A_TIME):
            notes = self._notes(kind, ids[start : start + _TABLES_AT_A_TIME])
            yield from ((note.name, note.body) for note in notes)

    def _notes(self, kind: str, names: list[str] | None = None) -> list[Note]:
        return [note for note in self._store.notes(kind, names) if not note.places]

    def find(self, name: tuple[str, ...]) -> Table | None:
        """None unless the name starts with that of an import."""
        tables = (
            [table for table in self.tables if table.schema == name[0]] if len(name) == 2 else []
        )
        if not tables:
            return None
        if found := [t for t in tables if t.name == name[1]] or [
            t for t in tables if fold(t.name) == name[1]
        ]:
            return found[0]
        wanted = reference(*name)
        hint = did_you_mean(
            wanted, [t.reference for t in tables], "See the view column_signatures."
        )
        raise UndefinedTable(f"table {wanted} was not imported", hint)

    def profiles(self, tables: Sequence[Table]) -> list[TableProfile]:
        bodies = dict(self._bodies(_SIGNATURES, [table.id for table in tables]))
        profiles = []
        for table in tables:
            body = bodies.get(table.id, {})
            if body.get("names") != [column.name for column in table.columns]:
                continue  # another connection has just imported it again, or forgotten it
            row_count, signatures = body["row_count"], body["signatures"]
            figures = body.get("figures") or [None] * len(signatures)  # 0.1.0 stored none
            counted = [own and Figures.checked(row_count, *own) for own in figures]
            types = body.get("types") or [None] * len(signatures)
            found = [read_classification(own) if own else None for own in types]
            each = zip(table.columns, signatures, counted, found, strict=True)
            columns = tuple(
                ColumnProfile(table, column, read_signature(signature), row_count, own, its_type)
                for column, signature, own, its_type in each
            )
            profiles.append(TableProfile(table, row_count, columns, is_stale=None))
        return profiles

    def signatures(self, columns: Collection[tuple[str, str]]) -> dict[tuple[str, str], Signature]:
        """Of single columns, each known by its table's id and its own."""
        return {
            (table_id, name): read_signature(signature)
            for table_id, body in self._bodies(_SIGNATURES, {table_id for table_id, _ in columns})
            for name, signature in zip(body["names"], body["signatures"], strict=True)
            if (table_id, name) in columns
        }

    def index_entries(self, table_ids: Collection[str]) -> Iterator[IndexRow]:
        for table_id, body in self._bodies(_INDEX, table_ids):
            yield from ((table_id, name, b64decode(entry)) for name, entry in body.items())

    def add_index_entries(self) -> None:
        """For the tables that have none, or none of this layout."""
        rows = self.index_entries([table.id for table in self.tables])
        indexed = {table_id for table_id, _, entry in rows if is_sound(entry)}
        tables = [table for table in self.tables if table.id not in indexed]
        for start in range(0, len(tables), _TABLES_AT_A_TIME):
            profiles = self.profiles(tables[start : start + _TABLES_AT_A_TIME])
            entries = iter(encode_entries(Columns.of([c for p in profiles for c in p.columns])))
            bodies = {
                p.table.id: {c.column.id: b64encode(next(entries)).decode() for c in p.columns}
                for p in profiles
            }
            self._store.save_notes([Note(_INDEX, i, (), body) for i, body in bodies.items()])

    def replace(self, source_name: str, tables: list[dict[str, Any]]) -> list[Table]:
        """Put the tables of a checked document in place of any imported under this name before."""
        uses = Counter(table["name"] for table in tables)
        described, signed = [], []
        for table in tables:
            name = (
                table["name"] if uses[table["name"]] == 1 else f"{table['schema']}.{table['name']}"
            )
            name = self._store.storable(name)
            for column in table["columns"]:
                column["name"] = self._store.storable(column["name"])
                if found := column["semantic_type"]:
                    column["semantic_type"] = found._replace(
                        semantic_type=self._store.storable(found.semantic_type),
                        evidence=self._store.storable(found.evidence),
                    )
            table_id = IMPORTED_ID_PREFIX + reference(source_name, name)
            signatures = [column.pop("signature") for column in table["columns"]]
            figures = [column.pop("figures") for column in table["columns"]]
            types = [column.pop("semantic_type") for column in table["columns"]]
            described.append(
                Note(_TABLE, table_id, (), {**table, "schema": source_name, "name": name})
            )
            names = [column["name"] for column in table["columns"]]
            body = {"row_count": table["row_count"], "names": names, "signatures": signatures}
            signed.append(
                Note(_SIGNATURES, table_id, (), body | {"figures": figures, "types": types})
            )
        former = {table.id for table in self.tables if table.schema == source_name}
        left_over = former - {note.name for note in described}
        self._store.delete_notes([Note(_INDEX, i, (), None) for i in former])
        self._store.save_notes(described + signed)
        self._store.delete_notes(
            [Note(kind, i, (), None) for kind in (_TABLE, _SIGNATURES) for i in left_over]
        )
        del self.tables
        self.add_index_entries()
        return [_table(note) for note in described]


def _table(note: Note) -> Table:
    schema, name = note.body["schema"], note.body["name"]
    columns = tuple(
        Column(own["name"], own["name"], own["data_type"], Kind(own["kind"]), own["comment"])
        for own in note.body["columns"]
    )
    return Table(
        id=note.name,
        schema=schema,
        name=name,
        reference=reference(schema, name),
        sql=identifier(schema, name),
        relation=Relation.IMPORTED,
        columns=columns,
        comment=note.body["comment"],
        ignores_case=True,
    )
