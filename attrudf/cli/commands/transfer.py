"""Commands that carry signatures from one source to another."""

from __future__ import annotations

from typing import TYPE_CHECKING, BinaryIO

import click

from attrudf.cli import options
from attrudf.cli.output import show, write_document

if TYPE_CHECKING:
    from attrudf.cli.database import Database


@options.source_command()
@options.schema_option
@options.values_option
@options.output_option
def export(
    database: Database, schemas: tuple[str, ...], with_values: bool, output: str | None
) -> None:
    """Write the signatures of tables as JSON, to import elsewhere.

    \b
    attrudf export postgresql://old-host/shop --schema sales -o sales.json
    """
    from attrudf.catalog.document import write_document as to_document
    from attrudf.catalog.semantic_types import learnt_types

    tables = database.tables(schemas)
    database.profile(tables)
    learnt = learnt_types(database.catalog.store)
    document = to_document(database.catalog.stored(tables), learnt, with_values=with_values)
    write_document(document + "\n", output, database.paths, is_private=with_values)


@options.source_command("SOURCE", writes=True, name="import")
@click.argument("document", type=click.File("rb"))
@click.option("--as", "name", required=True, help="Its tables then answer to NAME.table.")
@options.format_option()
def import_(database: Database, document: BinaryIO, name: str, format_name: str) -> None:
    """Make exported tables known in another source.

    \b
    attrudf import new.duckdb sales.json --as legacy
    attrudf match new.duckdb legacy.cm01 customers
    """
    database.check_no_tables_named()
    text = document.read().decode("utf-8", "replace")
    with database.recording():
        imported = database.call("import_signatures", text, name)
    show(imported, format_name)
