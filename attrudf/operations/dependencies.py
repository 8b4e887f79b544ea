"""Calls that recover keys and foreign keys."""

from datetime import UTC, datetime
from typing import NamedTuple

from attrudf.catalog import Catalog
from attrudf.catalog.constraints import constraints_script, ddl_writer
from attrudf.catalog.links import LinkNotes, read_notes
from attrudf.catalog.verification import verify
from attrudf.confidence import SUGGESTED
from attrudf.dependencies.ddl import DdlWriter
from attrudf.dependencies.findings import Key, Link
from attrudf.dependencies.queries import duplicate_rows_sql, orphan_rows_sql
from attrudf.engines import Note
from attrudf.operations.arguments import check_share
from attrudf.operations.declaration import (
    BigInt,
    ViewPart,
    Within,
    sql_function,
    sql_narrowed_view,
    sql_procedure,
)
from attrudf.tables import Column


def _names(columns: tuple[Column, ...]) -> list[str]:
    return [column.name for column in columns]


def _big(number: int | None) -> BigInt | None:
    return None if number is None else BigInt(number)


def _moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


class KeyCandidate(NamedTuple):
    table_schema: str
    table_name: str
    columns: list[str]
    confidence: float
    status: str
    duplicate_keys: BigInt | None
    duplicates_sql: str


def _tables(catalog: Catalog) -> list[ViewPart]:
    stored = LinkNotes(catalog)
    parts = (ViewPart(stored.listing[i][:2], note) for i, note in stored.up_to_date().items())
    return sorted(parts, key=lambda part: part.names)


@sql_narrowed_view(_tables, "table_schema", "table_name")
def key_candidates(catalog: Catalog, notes: list[Note]) -> list[list[KeyCandidate]]:
    """The columns that identify the rows of each profiled table.
    Composite keys come with verify_dependencies."""
    return [
        [_key_row(key) for key in sorted(found.keys, key=lambda key: -key.confidence)]
        for found in read_notes(catalog, notes)
    ]


def _key_row(key: Key) -> KeyCandidate:
    return KeyCandidate(
        table_schema=key.table.schema,
        table_name=key.table.name,
        columns=_names(key.columns),
        confidence=key.confidence,
        status=key.status.value,
        duplicate_keys=_big(key.duplicate_keys),
        duplicates_sql=duplicate_rows_sql(key.table, key.columns),
    )


class DependencyCandidate(NamedTuple):
    child_schema: str
    child_table: str
    child_columns: list[str]
    parent_schema: str
    parent_table: str
    parent_columns: list[str]
    confidence: float
    containment: float | None
    orphan_rows: BigInt | None
    status: str
    evidence: str
    ddl: str | None
    verified_at: datetime | None
    duplicate_keys: BigInt | None
    condition: str | None
    orphans_sql: str
    duplicates_sql: str


def _linked_pairs(catalog: Catalog) -> list[ViewPart]:
    stored = LinkNotes(catalog)
    listing = stored.listing
    parts = (
        ViewPart(listing[child][:2] + listing[parent][:2], (note, parent))
        for child, note in stored.up_to_date().items()
        for parent in {*listing[child].parent_ids, *(p.table_id for p in note.places[1:])}
        if parent in listing
    )
    return sorted(parts, key=lambda part: part.names)


@sql_narrowed_view(_linked_pairs, "child_schema", "child_table", "parent_schema", "parent_table")
def dependency_candidates(
    catalog: Catalog, pairs: list[tuple[Note, str]]
) -> list[list[DependencyCandidate]]:
    """The likely foreign keys among the profiled tables, with the statements that would declare
    them. Reads no table; verify_dependencies tests them on the data."""
    stored = read_notes(catalog, [note for note, _ in pairs])
    writer = ddl_writer(catalog, (link for found in stored for link in found.links))
    return [
        sorted(
            (_link_row(link, writer) for link in found.links if link.parent.id == parent_id),
            key=lambda row: (row.child_columns, -row.confidence, row.condition or ""),
        )
        for found, (_, parent_id) in zip(stored, pairs, strict=True)
    ]


def _link_row(link: Link, writer: DdlWriter) -> DependencyCandidate:
    return DependencyCandidate(
        child_schema=link.child.schema,
        child_table=link.child.name,
        child_columns=_names(link.child_columns),
        parent_schema=link.parent.schema,
        parent_table=link.parent.name,
        parent_columns=_names(link.parent_columns),
        confidence=link.confidence,
        containment=link.containment,
        orphan_rows=_big(link.orphan_rows),
        status=link.status.value,
        evidence=link.evidence,
        ddl=writer.link_ddl(link),
        verified_at=_moment(link.verified_at),
        duplicate_keys=_big(link.duplicate_keys),
        condition=link.condition.sql if link.condition else None,
        orphans_sql=orphan_rows_sql(link),
        duplicates_sql=duplicate_rows_sql(link.parent, link.parent_columns),
    )


class Constraints(NamedTuple):
    sql: str
    undo_sql: str


@sql_function
def constraints_sql(
    catalog: Catalog, within: Within = None, min_confidence: float = SUGGESTED
) -> list[Constraints]:
    """The text of a script that adds the missing keys, foreign keys and indexes on a live
    PostgreSQL server, and of one that undoes it. It executes nothing."""
    check_share("min_confidence", min_confidence)
    of_schemas, named = catalog.scope(within)
    ids = None if of_schemas is None else {*of_schemas, *(table.id for table in named)}
    return [Constraints(*constraints_script(catalog, ids, min_confidence))]


@sql_procedure
def verify_dependencies(catalog: Catalog, schema_name: str) -> None:
    """Tests the candidate keys and foreign keys of a schema on all rows, counts orphans and finds
    composite keys. Profiles what is new or changed first. Alters no table."""
    verify(catalog, catalog.tables_to_read(schema_name))
