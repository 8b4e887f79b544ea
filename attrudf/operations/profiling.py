"""Calls that fill the catalog and show what it holds."""

from datetime import UTC, datetime
from typing import NamedTuple

from attrudf.catalog import Catalog
from attrudf.catalog.profiling import profile_one, refresh
from attrudf.errors import InvalidArgument
from attrudf.names import parse_reference
from attrudf.operations.declaration import (
    BigInt,
    TableToProfile,
    sql_function,
    sql_procedure,
    sql_view,
)
from attrudf.signature import encode
from attrudf.tables import Relation


class ProfiledColumn(NamedTuple):
    column_name: str
    data_type: str
    row_count: BigInt | None
    null_fraction: float | None
    distinct_count: BigInt | None
    reason: str | None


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
    return [
        ProfiledColumn(column.name, column.data_type, None, None, None, stored.skip_reason)
        if stored.skip_reason
        else ProfiledColumn(
            column_name=column.name,
            data_type=column.data_type,
            row_count=BigInt(profile.row_count),
            null_fraction=stored.null_fraction,
            distinct_count=BigInt(stored.distinct_count or 0),
            reason=None,
        )
        for column, stored in zip(table.columns, columns, strict=True)
    ]


@sql_procedure
def profile_schema(catalog: Catalog, schema_name: str, exact: bool = False) -> None:
    """Profiles each table of a schema that is new or changed, and forgets what was dropped."""
    refresh(catalog, catalog.source.schema_tables(parse_reference(schema_name)), exact=exact)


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


@sql_view
def column_signatures(catalog: Catalog) -> list[ColumnSignature]:
    """The stored signatures that you may see. is_stale is NULL where only a refresh can tell."""
    rows = []
    for entry in catalog.entries():
        table, row_count, is_stale = entry.table, BigInt(entry.stored.row_count), entry.is_stale
        profiled_at = datetime.fromtimestamp(entry.stored.profiled_at, UTC)
        rows += [
            ColumnSignature(
                table_schema=table.schema,
                table_name=table.name,
                column_name=column.name,
                data_type=column.data_type,
                row_count=row_count,
                null_fraction=stored.null_fraction,
                distinct_count=BigInt(stored.distinct_count or 0),
                profiled_at=profiled_at,
                is_stale=is_stale,
                signature=stored.signature,
            )
            for column, stored in entry.columns
            if stored.signature is not None
        ]
    return rows + [
        ColumnSignature(
            table_schema=own.table.schema,
            table_name=own.table.name,
            column_name=own.column.name,
            data_type=own.column.data_type,
            row_count=BigInt(own.row_count),
            null_fraction=own.signature.null_fraction,
            distinct_count=BigInt(round(own.distinct_count)),
            profiled_at=None,
            is_stale=None,
            signature=encode(own.signature),
        )
        for profile in catalog.stored(catalog.imports.tables)
        for own in profile.columns
    ]


class SkippedColumn(NamedTuple):
    table_schema: str
    table_name: str
    column_name: str
    reason: str


@sql_view
def skipped_columns(catalog: Catalog) -> list[SkippedColumn]:
    """The columns that the last profiling of their table could not read, and why."""
    return [
        SkippedColumn(entry.table.schema, entry.table.name, column.name, stored.skip_reason)
        for entry in catalog.entries()
        for column, stored in entry.columns
        if stored.skip_reason
    ]
