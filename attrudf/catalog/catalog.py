"""The one object that operations work with: names in, profiles out."""

import warnings
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from attrudf.catalog.entries import Entry, load_entries
from attrudf.catalog.imports import Imports
from attrudf.catalog.reading import read_columns
from attrudf.engines import Source, Store
from attrudf.errors import InvalidName, NotReady, QueryFailed, UndefinedSchema, UndefinedTable
from attrudf.names import Dialect, fold, literal, parse_column_reference, parse_reference, reference
from attrudf.tables import Column, ColumnProfile, Relation, Table, TableProfile

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, out of how much


@dataclass
class Catalog:
    source: Source
    store: Store
    progress: Progress = lambda task, done, total: None

    def __post_init__(self) -> None:
        self.imports = Imports(self.store)

    def table(self, name: str) -> Table:
        return self._table(parse_reference(name))

    def column(self, name: str) -> tuple[Table, Column]:
        table_name, column_name = parse_column_reference(name)
        table = self._table(table_name)
        return table, table.column(column_name)

    def _table(self, name: tuple[str, ...]) -> Table:
        return self.imports.find(name) or self.source.table(name)

    def tables(self, ids: Collection[str]) -> list[Table]:
        """Those of the tables, imported ones too, that still exist and are readable."""
        own = [table_id for table_id in ids if not Imports.is_imported(table_id)]
        imported = [t for t in self.imports.tables if t.id in ids] if len(own) < len(ids) else []
        return self.source.tables(own) + imported

    def profile(self, table: Table, columns: Sequence[Column] | None = None) -> TableProfile:
        """The table as it is now: stored signatures if they are known to be fresh, else new ones.

        A column that cannot be read is left out; if none can, that is an error. Nothing is written.
        """
        wanted = table.columns if columns is None else tuple(columns)
        for known in self._fresh(table, for_all_columns=columns is None):
            kept = tuple(profile for profile in known.columns if profile.column in wanted)
            if len(kept) == len(wanted):
                return replace(known, columns=kept)
        row_count, results = read_columns(self.source, table, wanted, exact=False)
        failures = [result for result in results if isinstance(result, QueryFailed)]
        if failures and len(failures) == len(results):
            first = failures[0]
            raise QueryFailed(
                f"cannot read {table.reference}: {first.message}", first.hint, first.sqlstate
            )
        profiles = [
            ColumnProfile(table, column, result, row_count)
            for column, result in zip(wanted, results, strict=True)
            if not isinstance(result, QueryFailed)
        ]
        return TableProfile(table, row_count, tuple(profiles))

    def _fresh(self, table: Table, *, for_all_columns: bool) -> list[TableProfile]:
        if table.relation == Relation.IMPORTED:
            return self.imports.profiles([table])
        if table.marker_is_complete:
            entries = load_entries(self.store, [table])
            return [entry.profile() for entry in entries if entry.is_stale is False]
        unchanged = [
            stored
            for stored in self.store.profiles([table.id])
            if stored.is_worth_checking(for_all_columns=for_all_columns)
            and stored.fingerprint == self.source.fingerprint(table)
        ]
        return [entry.profile() for entry in load_entries(self.store, [table], unchanged)]

    def entries(self) -> list[Entry]:
        """All that has been profiled here and still exists, by schema and name."""
        profiles = self.store.profiles()
        tables = self.source.tables([profile.table_id for profile in profiles])
        tables.sort(key=lambda table: (table.schema, table.name))
        return load_entries(self.store, tables, profiles)

    def stored(self, tables: Sequence[Table] | None = None) -> list[TableProfile]:
        """The stored profiles, stale or not, of some tables or of all. No user table is read."""
        entries, imported = self.entries_and_imports(tables)
        return [entry.profile() for entry in entries] + imported

    def entries_and_imports(
        self, tables: Sequence[Table] | None
    ) -> tuple[list[Entry], list[TableProfile]]:
        if tables is None:
            return self.entries(), self.imports.profiles(self.imports.tables)
        own = [table for table in tables if table.relation != Relation.IMPORTED]
        imported = [table for table in tables if table.relation == Relation.IMPORTED]
        return load_entries(self.store, own), self.imports.profiles(imported)

    def _searchable(self, tables: Sequence[Table] | None) -> list[TableProfile]:
        """What is stored, except that a table which was emptied or refilled is read anew."""
        entries, imported = self.entries_and_imports(tables)
        rewritten = self.source.rewritten([(entry.table, entry.stored) for entry in entries])
        profiles = []
        for entry in entries:
            profiles += (
                self.reread(entry.table) if entry.table.id in rewritten else [entry.profile()]
            )
        return profiles + imported

    def reread(self, table: Table) -> list[TableProfile]:
        """A table that the call did not name, as it is now; nothing if it cannot safely be read."""
        with suppress(QueryFailed):
            return [] if table.runs_others_code else [self.profile(table)]
        return []

    def schema_table_ids(self, name: str) -> list[str] | None:
        """The tables of the schema or the import with this name; None if there is no such."""
        parts = parse_reference(name)
        if imported := [table.id for table in self.imports.tables if (table.schema,) == parts]:
            return imported
        try:
            return self.source.schema_table_ids(parts)
        except (UndefinedSchema, InvalidName):
            return None

    def schema_tables(self, name: str) -> list[Table] | None:
        ids = self.schema_table_ids(name)
        return None if ids is None else self.tables(ids)

    def search(self, within: Sequence[str] | None) -> list[TableProfile]:
        """The profiles that a search goes through; an error if there are none.

        `within` has schemas, which give what is stored, and tables, which need no profiling.
        """
        in_schemas, named = self.scope(within)
        tables = None if in_schemas is None else self.tables(in_schemas)
        found = self._searchable(tables) + [self.profile(table) for table in named]
        if not found and within != []:
            raise self.nothing_to_search(within)
        return list({profile.table.id: profile for profile in found}.values())

    def scope(self, within: Sequence[str] | None) -> tuple[list[str] | None, list[Table]]:
        """The ids of the tables of the schemas in `within`, None for all; the tables it names."""
        if within is None:
            return None, []
        schemas = {name: self.schema_table_ids(name) for name in within}
        return (
            [table_id for ids in schemas.values() for table_id in ids or ()],
            [self._table_in_scope(name) for name, ids in schemas.items() if ids is None],
        )

    def _table_in_scope(self, name: str) -> Table:
        """For a name that is no schema's."""
        parts = parse_reference(name)
        try:
            return self._table(parts)
        except UndefinedTable as no_table:
            try:
                if len(parts) == 1:
                    self.source.schema_tables(parts)
            except UndefinedSchema as no_schema:
                hints = f"For a schema: {no_schema.hint} For a table: {no_table.hint}"
                raise UndefinedTable(f"schema or table {name} does not exist", hints) from None
            raise

    def nothing_to_search(self, within: Sequence[str] | None) -> NotReady:
        schema = within[-1] if within else reference(self.source.default_schema())
        hint = f"Run CALL profile_schema({literal(schema)}) first."
        if frames := self._temporary_in_duckdb():
            hint += (
                " It reads no data frame or temporary table: for each of those,"
                f" run CALL profile_table({literal(frames[0].reference)})."
            )
        where = f" in {', '.join(within)}" if within else ""
        return NotReady(f"there is nothing to search: no table has been profiled{where}", hint)

    def tables_to_read(self, schema: str) -> list[Table]:
        """For a call on a whole schema, which must not pass over the user's data in silence."""
        parts = parse_reference(schema)
        tables = self.source.schema_tables(parts)
        # They seem to be in the default schema.
        is_default = fold(parts[-1]) == fold(self.source.default_schema())
        has_frames = is_default or any(table.is_temporary for table in tables)
        if has_frames and (names := [frame.reference for frame in self._temporary_in_duckdb()]):
            unread = NotReady(
                f"a call on a schema reads no data frame or temporary table: {', '.join(names)}",
                f"Profile each with CALL profile_table({literal(names[0])}). To test links,"
                " pass the frames to attrudf.keys in Python, or copy them with CREATE TABLE.",
            )
            if all(table.is_temporary for table in tables):
                raise unread
            warnings.warn(str(unread), stacklevel=1)
        return tables

    def _temporary_in_duckdb(self) -> list[Table]:
        """DuckDB shows their rows only to a statement that names them."""
        is_duckdb = self.source.dialect == Dialect.DUCKDB
        ids = self.source.schema_table_ids(("temp", "main")) if is_duckdb else []
        return self.source.tables(ids)
