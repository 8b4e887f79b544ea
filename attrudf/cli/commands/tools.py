"""The demo, the installer, and plain SQL."""

from __future__ import annotations

import signal
import sys
from typing import TYPE_CHECKING

import click

from attrudf.cli import options
from attrudf.cli.output import Result, show, tell, write
from attrudf.errors import InvalidArgument

if TYPE_CHECKING:
    from attrudf.cli.database import Database

_CHANGING = {"INSERT", "UPDATE", "DELETE", "MERGE_INTO", "ALTER", "DROP"}  # types of statement
_SAVING = {"COPY", "ATTACH"}


@click.command()
@click.option("--save", metavar="FILE", help="Write its database to a new DuckDB file instead.")
@click.option("--save-files", metavar="FOLDER", help="Write its tables to a new folder instead.")
def demo(save: str | None, save_files: str | None) -> None:
    """See it work on a small database with cryptic names.

    \b
    attrudf demo
    attrudf demo --save demo.duckdb --save-files demo
    """
    from attrudf import demo

    if save:
        demo.save_database(save)
        tell(f"Wrote {save}. Try: attrudf suggest {save} orders.loc")
    if save_files:
        demo.save_files(save_files)
        tell(f"Wrote {save_files}. Try: attrudf keys {save_files}/legacy")
    if save or save_files:
        return
    for question, statement, columns, rows in demo.tour():
        write(f"-- {question}\n{statement};\n\n")
        if rows:
            show(Result(columns, rows), "table")
            write("\n")
    write("To see it as a page, with a map:\n")
    write("attrudf demo --save demo.duckdb && attrudf report demo.duckdb -o demo.html\n")


@click.command()
@click.option("--pg-config", metavar="PATH", help="The server's pg_config, if not the one on PATH.")
@click.option("--uninstall", is_flag=True, help="Remove the extension instead.")
def install(pg_config: str | None, uninstall: bool) -> None:
    """Install the extension into the PostgreSQL on this machine.

    \b
    sudo "$(command -v attrudf)" install
    """
    from attrudf.install import installer

    signal.signal(signal.SIGHUP, signal.default_int_handler)  # a lost terminal undoes the work too
    click.echo(installer.uninstall(pg_config) if uninstall else installer.install(pg_config))


# A statement may start with --, like an option.
@options.source_command("[SOURCE]", writes=True, context_settings={"ignore_unknown_options": True})
@options.text_argument("statement", "end with the SQL, or with - to read it from standard input")
@options.format_option()
def sql(database: Database, statement: str, format_name: str) -> None:
    """Run SQL on DuckDB or on files, with attrudf's functions loaded.

    Shows the result of the last statement. A STATEMENT of - is read from standard input.

    \b
    attrudf sql shop.duckdb "SELECT * FROM relevant_tables('customers')"
    attrudf sql exports/ "SELECT * FROM confusable_columns" --format csv
    """
    from attrudf.engines.duckdb.queries import fetch
    from attrudf.plugin.duckdb import register

    if database.connection is None:
        raise InvalidArgument("attrudf sql does not run on PostgreSQL", "Use psql there.")
    database.check_no_tables_named()
    if database.is_copy and database.paths:
        database.profile(database.all_tables())
    if statement == "-":
        statement = sys.stdin.read()
    connection = register(database.connection, progress=database.catalog.progress)
    if not (types := {own.type.name for own in connection.extract_statements(statement)}):
        raise click.UsageError("the statement is empty")
    rows = fetch(connection, statement)
    if database.is_copy and database.paths and types & _CHANGING and not types & _SAVING:
        tell("That changed a copy in memory, and no file. To save a table, use COPY ... TO.")
    database.save()
    columns = [name for name, *_ in connection.description]
    if columns != ["Success"]:  # DuckDB's result for a statement that has none
        show(Result(columns, rows), format_name)
