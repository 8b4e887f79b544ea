"""Calls that fill the catalog and show what it holds."""

from datetime import UTC, datetime
from typing import NamedTuple

from attrudf.catalog import Catalog
from attrudf.catalog.entries import Entry, load_entries, with_deletes_noticed
from attrudf.catalog.profiling import profile_one, refresh, update_links
from attrudf.errors import InvalidArgument
from attrudf.operations.declaration import (
    BigInt,
    TableToProfile,
    ViewPart,
    sql_function,
    sql_narrowed_view,
    sql_procedure,
)
from attrudf.signature import encode
from attrudf.tables import ColumnProfile, Relation


class ProfiledColumn(NamedTuple):
    column_name: str
    data_type: str
    row_count: BigInt | None
    null_fraction: float | None
    distinct_count: BigInt | None
    reason: str | None
    estimated: list[str] | None


@sql_function
def profile_table(
    catalog: Catalog, table_name: TableToProfile, exact: bool = False
) -> list[ProfiledColumn]:
    """Stores the signature of each column, from a sample or, with exact, from every row.
    Gives a row per column, with the reason where one is skipped."""
    table = catalog.table(table_name)
    if table.relation == Relation.IMPORTED:
        raise InvalidArgument(
            f"{table.reference} is imported, and has no rows here",
            "Profile it where it lives, and import it again.",
        )
    _, profile, columns = profile_one(catalog, table, exact=exact)
    entry = Entry(table, profile, list(zip(table.columns, columns, strict=True)))
    update_links(catalog, [table.id])
    return [
        ProfiledColumn(
            column_name=column.name,
            data_type=column.data_type,
            row_count=BigInt(profile.row_count),
            null_fraction=figures.null_fraction,
            distinct_count=BigInt(figures.distinct_count),
            reason=None,
            estimated=list(figures.estimated),
        )
        if not stored.skip_reason and (figures := entry.figures(column, stored))
        else ProfiledColumn(
            column.name, column.data_type, None, None, None, stored.skip_reason, None
        )
        for column, stored in entry.columns
    ]


@sql_procedure
def profile_schema(catalog: Catalog, schema_name: str, exact: bool = False) -> None:
    """Profiles each table of a schema that is new or changed, forgets what was dropped, and brings
    the candidate keys and links up to date."""
    from attrudf.catalog.links import LinkNotes  # slow to import, and other calls here need none

    tables = catalog.tables_to_read(schema_name)
    refresh(catalog, tables, exact=exact)
    LinkNotes(catalog).save(tables)


class ColumnSignature(NamedTuple):
    table_schema: str
    table_name: str
    column_name: str
    data_type: str
    row_count: BigInt
    null_fraction: float | None
    distinct_count: BigInt
    profiled_at: datetime | None
    is_stale: bool | None
    signature: bytes
    estimated: list[str]


def _profiled_tables(catalog: Catalog) -> list[ViewPart]:
    ids = {profile.table_id for profile in catalog.store.profiles()}
    listed = catalog.source.listing(ids)
    return sorted(ViewPart((listed[i].schema, listed[i].name), i) for i in ids & listed.keys())


def profiled_and_imported_tables(catalog: Catalog) -> list[ViewPart]:
    imported = [ViewPart((table.schema, table.name), table.id) for table in catalog.imports.tables]
    return _profiled_tables(catalog) + imported


@sql_narrowed_view(profiled_and_imported_tables, "table_schema", "table_name")
def column_signatures(catalog: Catalog, table_ids: list[str]) -> list[list[ColumnSignature]]:
    """The stored signatures that you may see. is_stale is NULL where only a refresh can tell."""
    entries, imported = catalog.entries_and_imports(catalog.tables(table_ids))
    entries = with_deletes_noticed(catalog.source, entries)
    rows = {entry.table.id: _stored_signatures(entry) for entry in entries}
    rows |= {own.table.id: list(map(_imported_signature, own.columns)) for own in imported}
    return [rows.get(table_id, []) for table_id in table_ids]


def _stored_signatures(entry: Entry) -> list[ColumnSignature]:
    is_stale, profiled_at = entry.is_stale, datetime.fromtimestamp(entry.stored.profiled_at, UTC)
    return [
        ColumnSignature(
            table_schema=entry.table.schema,
            table_name=entry.table.name,
            column_name=column.name,
            data_type=column.data_type,
            row_count=BigInt(entry.stored.row_count),
            null_fraction=figures.null_fraction,
            distinct_count=BigInt(figures.distinct_count),
            profiled_at=profiled_at,
            is_stale=is_stale,
            signature=stored.signature,
            estimated=list(figures.estimated),
        )
        for column, stored in entry.columns
        if stored.signature is not None and (figures := entry.figures(column, stored))
    ]


def _imported_signature(own: ColumnProfile) -> ColumnSignature:
    return ColumnSignature(
        table_schema=own.table.schema,
        table_name=own.table.name,
        column_name=own.column.name,
        data_type=own.column.data_type,
        row_count=BigInt(own.row_count),
        null_fraction=own.figures.null_fraction,
        distinct_count=BigInt(own.distinct_count),
        profiled_at=None,
        is_stale=None,
        signature=encode(own.signature),
        estimated=list(own.figures.estimated),
    )


class SkippedColumn(NamedTuple):
    table_schema: str
    table_name: str
    column_name: str
    reason: str


@sql_narrowed_view(_profiled_tables, "table_schema", "table_name")
def skipped_columns(catalog: Catalog, table_ids: list[str]) -> list[list[SkippedColumn]]:
    """The columns that the last profiling of their table could not read, and why."""
    rows = {
        table.id: [
            SkippedColumn(table.schema, table.name, column.name, stored.skip_reason)
            for column, stored in columns
            if stored.skip_reason
        ]
        for table, _, columns, _ in load_entries(catalog.store, catalog.tables(table_ids))
    }
    return [rows.get(table_id, []) for table_id in table_ids]
