"""Calls that carry signatures between databases."""

from typing import NamedTuple

from attrudf.catalog import Catalog
from attrudf.catalog.document import read_document, write_document
from attrudf.catalog.semantic_types import learnt_types
from attrudf.errors import InvalidArgument, UndefinedObject, UndefinedSchema, did_you_mean
from attrudf.names import parse_reference, reference
from attrudf.operations.declaration import Within, sql_function, sql_recording_function
from attrudf.tables import Relation


class Export(NamedTuple):
    document: str


@sql_function
def export_signatures(
    catalog: Catalog, within: Within = None, with_values: bool = False
) -> list[Export]:
    """The signatures that you may see as one JSON document, for import_signatures elsewhere.
    It has imported tables only where within names them. Values that fewer than ten rows hold are
    withheld, unless with_values is true."""
    profiles = catalog.search(within)
    if within is None:
        profiles = [p for p in profiles if p.table.relation != Relation.IMPORTED]
        if not profiles:
            raise catalog.nothing_to_search(None)
    return [Export(write_document(profiles, learnt_types(catalog.store), with_values=with_values))]


class ImportedTable(NamedTuple):
    table_name: str
    column_count: int


@sql_recording_function
def import_signatures(catalog: Catalog, document: str, source_name: str) -> list[ImportedTable]:
    """Makes the tables of an exported document answer to 'source_name.table', in place of any
    that were imported under that name before."""
    name = _plain_name(source_name)
    try:
        catalog.source.schema_tables((name,))
    except UndefinedSchema:
        tables = catalog.imports.replace(name, read_document(document))
        return [ImportedTable(table.reference, len(table.columns)) for table in tables]
    raise InvalidArgument(f"{reference(name)} is a schema here", "Choose another source_name.")


@sql_recording_function
def forget_import(catalog: Catalog, source_name: str) -> list[ImportedTable]:
    """Removes the tables that were imported under a name, and lists them."""
    name = _plain_name(source_name)
    tables = [table for table in catalog.imports.tables if table.schema == name]
    if not tables:
        known = {table.schema for table in catalog.imports.tables}
        hint = did_you_mean(name, known, "Imports show in the view column_signatures.")
        raise UndefinedObject(f"nothing was imported as {reference(name)}", hint)
    catalog.imports.replace(name, [])
    return [ImportedTable(table.reference, len(table.columns)) for table in tables]


def _plain_name(source_name: str) -> str:
    name, *more = parse_reference(source_name)
    if more:
        raise InvalidArgument(
            f"source_name {source_name!r} has a dot", "Use one word, such as 'legacy'."
        )
    return name
