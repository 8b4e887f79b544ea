"""The commands. Each one's docstring is its --help."""

from __future__ import annotations

import signal
import sys
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from attrudf.cli import options
from attrudf.cli.output import Result, show, some, tell, write, write_document
from attrudf.confidence import SURE_ENOUGH
from attrudf.errors import Error, InvalidArgument, NotReady, UndefinedObject
from attrudf.names import reference

if TYPE_CHECKING:
    from attrudf.cli.database import Database
    from attrudf.report.survey import Survey
    from attrudf.tables import Table

_PROFILE_COLUMNS = (
    "table_schema", "table_name", "column_name", "data_type",
    "row_count", "null_fraction", "distinct_count", "estimated",
)  # fmt: skip
_verify_option = click.option(
    "--verify/--no-verify",
    default=True,
    help="Test keys and links on all rows (the default), or judge by signatures alone.",
)
_BROKEN = 4  # the exit code of check
_review_option = click.option(
    "--review",
    type=click.Path(dir_okay=False),
    help="Also write the suggestions to a new CSV file, to fill in for `decisions --load`.",
)
_HAS_DRIFTED = 4  # the exit code of match --strict
_CHANGING = {"INSERT", "UPDATE", "DELETE", "MERGE_INTO", "ALTER", "DROP"}  # types of statement
_SAVING = {"COPY", "ATTACH"}
_NO_MATCH = "No column matches. To see the nearest, pass --min-confidence 0."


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
    found = database.view("classified_columns", tables)
    if personal:
        found = found.where(lambda row: row.is_personal)
    show(found, format_name, "No column seems to hold personal data." if personal else "No rows.")


@options.source_command()
@options.schema_option
@click.option("--unique", is_flag=True, help="List each table's own keys, not the links.")
@_verify_option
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
@_verify_option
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
    found = _survey(database, schemas, verify, min_confidence)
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
@_verify_option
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
    database: Database, schemas: tuple[str, ...], verify: bool, min_confidence: float
) -> Survey:
    from attrudf.report.survey import survey

    tables, _, links = _discover(database, schemas, verify, min_confidence)
    all_keys = database.call("key_candidates").where(lambda key: key.confidence >= min_confidence)
    classes = database.call("classified_columns")
    return survey(database.title, database.catalog, tables, all_keys.rows, links.rows, classes.rows)


@options.source_command(writes=True, watches=True)
@options.schema_option
@_verify_option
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


def _top_option(default: int, what: str) -> options.Decorator:
    return click.option(
        "--top", type=click.IntRange(1), default=default, show_default=True, help=f"Most {what}."
    )


@options.source_command("SOURCE")
@click.argument("column")
@options.schema_option
@_top_option(10, "matches to show")
@options.confidence_option
@options.format_option()
def suggest(
    database: Database,
    column: str,
    schemas: tuple[str, ...],
    top: int,
    min_confidence: float,
    format_name: str,
) -> None:
    """Find the columns that hold the same thing as one column.

    \b
    attrudf suggest postgresql:///shop orders.loc
    attrudf suggest exports/ '"Order Details".Qty' --top 3
    """
    database.catalog.column(column)  # a misspelt name need not wait for the profiling
    within = database.prepare_search(schemas)
    found = database.call("suggest_matches", column, top, min_confidence, within)
    show(found, format_name, _NO_MATCH)


@options.source_command("SOURCE")
@click.option("--value", "-v", "values", multiple=True, required=True, help="An example value.")
@options.schema_option
@_top_option(10, "columns to show")
@options.confidence_option
@options.format_option()
def find(
    database: Database,
    values: tuple[str, ...],
    schemas: tuple[str, ...],
    top: int,
    min_confidence: float,
    format_name: str,
) -> None:
    """Find the columns that hold values like a few examples.

    \b
    attrudf find postgresql:///shop -v ann@example.org -v li.wei@example.com
    """
    within = database.prepare_search(schemas)
    found = database.call("match_values", list(values), top, min_confidence, within)
    show(found, format_name, _NO_MATCH)


@options.source_command(
    "FILE FILE | SOURCE TABLE TABLE", needs_only_named=True, writes_with=("accept",)
)
@_top_option(1, "source columns for each target column")
@options.confidence_option
@click.option("--accept", is_flag=True, help="Record the best suggestions as accepted.")
@_review_option
@click.option(
    "--strict", is_flag=True, help="Exit with 4 if a column is swapped, rescaled, missing or new."
)
@options.format_option("sql")
def match(
    database: Database,
    top: int,
    min_confidence: float,
    accept: bool,
    review: str | None,
    strict: bool,
    format_name: str,
) -> None:
    """Map the columns of one table to those of another.

    \b
    attrudf match old.csv new.parquet
    attrudf match postgresql:///shop legacy.cm01 customers --review review.csv
    attrudf match postgresql:///shop legacy.cm01 customers --accept --format sql
    """
    if len(database.named) != 2:
        raise click.UsageError("give two files, or a source and two of its tables")
    source, target = database.named
    if strict:
        _stop_at_differences(database, source, target, min_confidence)
    if accept:
        with database.recording():
            database.call("accept_matches", source, target, min_confidence)
    if review or format_name != "sql":  # mapping_sql does its own matching
        found = database.call("match_tables", source, target, top, min_confidence)
    if review:
        from attrudf.cli.review import Suggestion, write_review

        one, other = database.catalog.table(source), database.catalog.table(target)
        suggestions = [
            Suggestion((one, one.column(a)), (other, other.column(b)), confidence, evidence)
            for a, b, confidence, evidence in found.rows
        ]
        write_review(database.catalog, suggestions, review)
    if format_name == "sql":
        ((statement,),) = database.call("mapping_sql", source, target, min_confidence).rows
        write(statement.rstrip() + "\n")
        return
    show(found, format_name, _NO_MATCH)
    matched = {row.target_column for row in found.rows}
    columns = database.catalog.table(target).columns
    if matched and (left := [reference(c.name) for c in columns if c.name not in matched]):
        tell(f"No source for: {some(left, 20)}")


def _stop_at_differences(
    database: Database, source: str, target: str, min_confidence: float
) -> None:
    from attrudf.catalog.migration import Planner
    from attrudf.mapping.findings import differences

    tables = database.catalog.table(source), database.catalog.table(target)
    planner = Planner(database.catalog, tables)
    (load,) = planner.table_plan(*tables, min_confidence).loads
    if found := differences(load, planner.samples):
        _tell_list(f"{source} does not fit {target}:", found)
        raise click.exceptions.Exit(_HAS_DRIFTED)


def _tell_list(heading: str, lines: list[str]) -> None:
    for line in (heading, *(f"  {line}" for line in lines)):
        tell(line)


@options.source_command("SOURCE")
@click.argument("from_schema")
@click.argument("to_schema")
@click.option(
    "--on-conflict",
    type=click.Choice(["stop", "skip", "update"]),
    default="stop",
    show_default=True,
    help="What to do with a row whose key the target has already.",
)
@click.option(
    "--load-confidence",
    type=click.FloatRange(0, 1),
    default=SURE_ENOUGH,
    show_default=True,
    help="Only offer, and do not load, a suggestion that is less likely than this.",
)
@_verify_option
@options.confidence_option
@_review_option
@options.output_option
def migrate(
    database: Database,
    from_schema: str,
    to_schema: str,
    on_conflict: str,
    load_confidence: float,
    verify: bool,
    min_confidence: float,
    review: str | None,
    output: str | None,
) -> None:
    """Write the script that fills one schema from another, and list what is left to decide.

    \b
    attrudf migrate postgresql:///shop legacy public -o migrate.sql
    attrudf migrate shop.duckdb old new --review review.csv
    """
    from attrudf.catalog.schema_migration import SchemaPlanner
    from attrudf.cli.review import Suggestion, write_review
    from attrudf.mapping.findings import left_to_decide

    database.check_no_tables_named()
    planner = SchemaPlanner(database.catalog, from_schema, to_schema)
    database.profile(planner.sources, verify=verify)
    plan, steps = planner.script(min_confidence, load_confidence, on_conflict)
    if not steps:
        raise NotReady(
            f"no table of {from_schema} matches one of {to_schema}",
            "Accept a pair of columns with attrudf decisions, and their tables are paired.",
        )
    if review:
        suggestions = [
            Suggestion(
                (match.table, match.column),
                (load.target, feed.target),
                match.confidence,
                match.evidence
                if feed.is_loaded
                else f"{feed.reason}; likely {feed.conversion.sql}",
            )
            for load in plan.loads + planner.doubtful
            for feed in load.feeds
            for match in feed.matches
        ]
        write_review(database.catalog, suggestions, review)
    script = "\n\n".join(["BEGIN;", *(step.sql for step in steps), "COMMIT;\n"])
    write_document(script, output, database.paths, is_private=False)
    empty = [table for table in planner.targets if table.id in planner.known_empty]
    if left := left_to_decide(plan.loads, planner.sources, empty):
        _tell_list("Left to decide, the most blocking first:", left)


@options.source_command("SOURCE", writes_with=("accept", "reject", "forget", "load"))
@options.pairs_option("--accept", text="Record that two columns match.")
@options.pairs_option("--reject", text="Record that they do not.")
@options.pairs_option("--forget", text="Remove the decision on them.")
@click.option("--expression", metavar="SQL", help="With one --accept: how the value is converted.")
@click.option("--links", is_flag=True, help="Decide on links, from a child to its parent.")
@click.option("--load", metavar="FILE", help="Record the decisions in a CSV file or a workbook.")
@options.format_option()
def decisions(
    database: Database,
    accept: tuple[tuple[str, str], ...],
    reject: tuple[tuple[str, str], ...],
    forget: tuple[tuple[str, str], ...],
    expression: str | None,
    links: bool,
    load: str | None,
    format_name: str,
) -> None:
    """Record decisions on pairs of columns or on links, and list them.

    \b
    attrudf decisions old.csv new.csv --reject old.fax new.phone
    attrudf decisions postgresql:///shop --format csv > review.csv
    attrudf decisions postgresql:///shop --load review.csv
    attrudf decisions shop.duckdb --links --accept 'parcels.(ord, ln)' 'lines.(order_id, line)'
    """
    from attrudf.cli import link_review
    from attrudf.cli.review import DecisionRow, expression_cell, read_review, read_sheet, record

    database.check_no_tables_named()
    if expression is not None and len(accept) != 1:
        raise click.UsageError("--expression goes with exactly one --accept")
    sheet = read_sheet(load) if load else None
    if links or (sheet and "child" in sheet.headings):
        if expression is not None:
            raise click.UsageError("a link takes no --expression")
        given = [(*pair, True) for pair in accept] + [(*pair, False) for pair in reject]
        link_review.record_links(database, [*given, *((*pair, None) for pair in forget)], sheet)
        show(link_review.listed(database), format_name, "No decision on a link has been recorded.")
        return
    rows = read_review(sheet) if sheet else []
    rows += [DecisionRow(*pair, True, expression) for pair in accept]
    for pairs, is_accepted in ((reject, False), (forget, None)):
        rows += [DecisionRow(*pair, is_accepted) for pair in pairs]
    if rows:
        with database.recording():
            record(database.catalog, rows)
    listed = database.call("match_decisions")
    headings = ["source", "target", "decision", "is_active"]
    if any(row.expression for row in listed.rows):
        headings.append("expression")
    if format_name == "csv":
        cells = [row._replace(expression=expression_cell(row.expression)) for row in listed.rows]
        listed = Result(listed.columns, cells)
    show(listed.only(*headings), format_name, "No decision has been recorded.")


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
