"""Commands that say what is in a database, and what has changed."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from attrudf.cli import options
from attrudf.cli.output import Result, show, some, tell, write, write_document

if TYPE_CHECKING:
    from attrudf.cli.database import Database
    from attrudf.report.survey import Survey
    from attrudf.tables import Table

_PROFILE_COLUMNS = (
    "table_schema", "table_name", "column_name", "data_type",
    "row_count", "null_fraction", "distinct_count", "estimated",
)  # fmt: skip
_BROKEN = 4  # the exit code of check


@options.source_command(writes=True)
@options.schema_option
@click.option("--exact", is_flag=True, help="Read every row, not a sample.")
@options.format_option()
def profile(database: Database, schemas: tuple[str, ...], exact: bool, format_name: str) -> None:
    """Summarise each column.

    \b
    attrudf profile exports/
    attrudf profile postgresql:///shop orders --exact
    """
    tables = database.tables(schemas)
    database.profile(tables, exact=exact)
    stored = database.view("column_signatures", tables)
    show(stored.only(*_PROFILE_COLUMNS), format_name)


@options.source_command()
@options.schema_option
@click.option("--personal", is_flag=True, help="List only the columns that hold personal data.")
@options.format_option()
def classify(
    database: Database, schemas: tuple[str, ...], personal: bool, format_name: str
) -> None:
    """Say what each column holds, such as e-mail addresses, and whether it is personal.

    \b
    attrudf classify exports/
    attrudf classify postgresql:///shop --personal --format csv
    """
    tables = database.tables(schemas)
    database.profile(tables)
    closed = database.closed_tables(schemas)
    closed += [f"part of {table.reference}" for table in tables if table.unreadable]
    if closed:
        tell(f"Left out, since this role may not read them: {some(closed)}")
    found = database.view("classified_columns", tables)
    if personal:
        found = found.where(lambda row: row.is_personal)
    show(found, format_name, "No column seems to hold personal data." if personal else "No rows.")


@options.source_command()
@options.schema_option
@click.option("--unique", is_flag=True, help="List each table's own keys, not the links.")
@options.verify_option
@options.confidence_option
@click.option(
    "--review",
    type=click.Path(dir_okay=False),
    help="Also write the links to a new CSV file, to fill in for `decisions --load`.",
)
@options.format_option("mermaid", "sql")
def keys(
    database: Database,
    schemas: tuple[str, ...],
    unique: bool,
    verify: bool,
    min_confidence: float,
    review: str | None,
    format_name: str,
) -> None:
    """Find the keys, and the links between tables.

    \b
    attrudf keys exports/
    attrudf keys postgresql:///shop --schema sales --format mermaid
    attrudf keys postgresql:///shop --format sql > constraints.sql
    """
    from attrudf.cli import links

    if unique and format_name in ("mermaid", "sql"):
        raise click.UsageError(f"--format {format_name} shows links, and cannot go with --unique")
    tables, own_keys, found = _discover(database, schemas, verify, min_confidence)
    if review:
        from attrudf.cli.link_review import write_link_review

        write_link_review(found.rows, review)
    if format_name == "mermaid":
        write(links.to_mermaid(found.rows))
    elif format_name == "sql":
        from attrudf.catalog.constraints import constraints_script

        write(constraints_script(database.catalog, {t.id for t in tables}, min_confidence)[0])
    elif unique:
        brief = own_keys.only(*own_keys.columns[:-1])  # without the query
        show(brief if format_name == "table" else own_keys, format_name, "No key was found.")
    else:
        readable = links.to_table(found.rows) if format_name == "table" else found
        show(readable, format_name, "No link was found.")


@options.source_command()
@options.schema_option
@options.pairs_option("--match", "pairs", text="Draw the mapping of two tables. May be repeated.")
@options.verify_option
@options.confidence_option
@options.values_option
@options.output_option
def report(
    database: Database,
    schemas: tuple[str, ...],
    pairs: tuple[tuple[str, str], ...],
    verify: bool,
    min_confidence: float,
    with_values: bool,
    output: str | None,
) -> None:
    """Write a map of the tables, their columns, and what is broken, as one HTML page.

    \b
    attrudf report postgresql:///shop -o shop.html
    attrudf report old.csv new.csv --match old new -o mapping.html
    """
    from attrudf.report.page import find_mappings, render

    if output is None and sys.stdout.isatty():
        raise click.UsageError("name the page with -o report.html")
    named = [(database.catalog.table(one), database.catalog.table(other)) for one, other in pairs]
    found = _survey(database, schemas, verify, min_confidence, [t for pair in named for t in pair])
    mappings = find_mappings(
        database.catalog,
        named,
        [own.table for own in found.tables.values()],
        match_tables=lambda *arguments: database.call("match_tables", *arguments).rows,
    )
    page = render(found, mappings, with_values=with_values)
    write_document(page, output, database.paths, is_private=with_values)


@options.source_command()
@options.schema_option
@options.verify_option
@options.confidence_option
@click.option(
    "--format",
    "-f",
    "format_name",
    type=click.Choice(["markdown", "sql"]),
    default="markdown",
    show_default=True,
    help="A page to read, or COMMENT ON statements for what has no comment yet.",
)
@options.output_option
def dictionary(
    database: Database,
    schemas: tuple[str, ...],
    verify: bool,
    min_confidence: float,
    format_name: str,
    output: str | None,
) -> None:
    """Write a data dictionary: what each column holds, and what it refers to.

    \b
    attrudf dictionary postgresql:///shop -o dictionary.md
    attrudf dictionary postgresql:///shop --format sql -o comments.sql
    """
    from attrudf.database_files import is_sqlite_file
    from attrudf.report.dictionary import to_comments, to_markdown

    is_sqlite = any(is_sqlite_file(str(path)) for path in database.paths)
    if format_name == "sql" and (database.has_data_files or is_sqlite):
        raise click.UsageError("data files and SQLite keep no comments: leave out --format sql")
    found = _survey(database, schemas, verify, min_confidence)
    text = to_comments(found) if format_name == "sql" else to_markdown(found)
    write_document(text, output, database.paths)


def _survey(
    database: Database,
    schemas: tuple[str, ...],
    verify: bool,
    min_confidence: float,
    mapped: Sequence[Table] = (),
) -> Survey:
    from attrudf.report.survey import survey

    tables, _, links = _discover(database, schemas, verify, min_confidence)
    if others := [table for table in mapped if table.id not in {own.id for own in tables}]:
        database.profile(others)
    all_keys = database.call("key_candidates").where(lambda key: key.confidence >= min_confidence)
    classes = database.call("classified_columns")
    return survey(
        database.title,
        database.catalog,
        tables,
        all_keys.rows,
        links.rows,
        classes.rows,
        mapped=mapped,
        closed_tables=database.closed_tables(schemas),
    )


@options.source_command(writes=True, watches=True)
@options.schema_option
@options.verify_option
@options.format_option()
def check(database: Database, schemas: tuple[str, ...], verify: bool, format_name: str) -> int:
    """Say what has changed since the last check. Exits with 4 if something broke.

    It notices dropped and retyped columns, lost rows, jumps in NULLs, values that look
    different, new orphans and new duplicates. The first check only takes stock.

    \b
    attrudf check postgresql:///shop
    attrudf check exports/ --format json
    """
    from attrudf.catalog.changes import report_changes
    from attrudf.operations.changes import CatalogChange, change_row

    if database.refusal and database.connection:  # no baseline would last
        raise database.refusal
    tables = database.tables(schemas)
    database.profile(tables, verify=verify)
    is_narrowed = bool(schemas or database.table_arguments)
    changes = report_changes(database.catalog, tables if is_narrowed else None)
    found = Result(list(CatalogChange._fields), list(map(change_row, changes)))
    if format_name == "table":
        found = found.only(*CatalogChange._fields[1:])
    if changes or format_name != "table":  # cron sends mail if there is any output
        show(found, format_name)
    database.save()
    return _BROKEN if any(change.kind.is_breaking for change in changes) else 0


def _discover(
    database: Database, schemas: tuple[str, ...], verify: bool, min_confidence: float
) -> tuple[list[Table], Result, Result]:
    """The tables in question, their keys, and the links that start or end at them."""
    from attrudf.catalog.links import LinkNotes
    from attrudf.report.survey import link_ends

    tables = database.tables(schemas)
    wanted = {(table.schema, table.name) for table in tables}
    if database.named:  # any other table may be linked to these
        database.profile([t for t in database.all_tables() if (t.schema, t.name) not in wanted])
    database.profile(tables, verify=verify)
    LinkNotes(database.catalog).save(tables)

    def is_likely(row: Any) -> bool:
        return row.confidence >= min_confidence

    own_keys = database.view("key_candidates", tables).where(is_likely)
    links = database.call("dependency_candidates").where(is_likely)
    return tables, own_keys, links.where(lambda link: wanted.intersection(link_ends(link)))
