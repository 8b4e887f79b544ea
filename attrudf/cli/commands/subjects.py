"""Commands that learn subjects, and tell a table's subject."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from attrudf.cli import options
from attrudf.cli.output import Result, show
from attrudf.errors import Error, NotReady, UndefinedObject

if TYPE_CHECKING:
    from attrudf.cli.database import Database


@options.source_command("FILE... | SOURCE TABLE...", place=1, needs_only_named=True, writes=True)
@options.text_argument("subject", "put the subject's name first")
@options.format_option()
def learn(database: Database, subject: str, format_name: str) -> None:
    """Learn a subject from a typical table and any variants of it.

    The first table gives the columns their names.

    \b
    attrudf learn weather oslo.csv bergen.csv
    attrudf learn payroll postgresql:///hr salaries
    """
    if not database.named:
        raise click.UsageError("name at least one table to learn from")
    prototype, *variants = database.named
    with database.recording():
        learnt = database.call("learn_subject", subject, prototype, variants or None)
    show(learnt.only("subject", "prototype", "variants", "columns"), format_name)


@options.source_command("[SOURCE]", writes_with=("forget",))
@click.option("--forget", multiple=True, metavar="SUBJECT", help="Forget this subject.")
@options.format_option()
def subjects(database: Database, forget: tuple[str, ...], format_name: str) -> None:
    """List or forget the subjects that were learnt.

    Without a SOURCE, those that were learnt from files.

    \b
    attrudf subjects
    attrudf subjects postgresql:///hr --forget payroll
    """
    database.check_no_tables_named()
    for subject in forget:
        with database.recording():
            forgotten = database.call("forget_subject", subject)
        if not forgotten.rows:
            raise UndefinedObject(f"subject {subject!r} has not been learnt")
    known = database.call("learnt_subjects").only("subject", "prototype", "variants", "columns")
    show(known, format_name, "No subject has been learnt.")


@options.source_command()
@options.schema_option
@click.option("--columns", is_flag=True, help="Give each column the name it has in the subject.")
@options.format_option()
def detect(database: Database, schemas: tuple[str, ...], columns: bool, format_name: str) -> None:
    """Say which learnt subject each table is about, if any.

    \b
    attrudf detect inbox/
    attrudf detect inbox/x17.dat --columns
    """
    if not database.call("learnt_subjects").rows:
        raise NotReady(
            "no subject has been learnt " + ("from files" if database.has_data_files else "here"),
            "Show it a table that you know first: see attrudf learn --help.",
        )
    tables = database.tables(schemas)
    rows: list[tuple[object, ...]] = []
    for done, table in enumerate(tables, start=1):
        name = table.reference
        try:
            if columns:
                rows += [(name, *row) for row in database.call("recover_columns", name).rows]
            elif (best := database.call("detect_subject", name).rows[0]).is_similar:
                rows.append((name, best.subject, best.confidence, best.evidence))
            else:
                rows.append((name, None, None, f"none; nearest is {best.subject}: {best.evidence}"))
        except Error as error:
            if len(tables) == 1:
                raise
            database.leave_out(error)
        database.catalog.progress("detecting subjects", done, len(tables))
    recovered = ["column_name", "recovered_name", "confidence", "subject"]
    headings = recovered if columns else ["subject", "confidence", "evidence"]
    show(Result(["table_name", *headings], rows), format_name)
