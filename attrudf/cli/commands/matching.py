"""Commands that match columns, map tables and record decisions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from attrudf.cli import options
from attrudf.cli.output import Result, show, some, tell, write, write_document
from attrudf.confidence import SURE_ENOUGH
from attrudf.errors import NotReady
from attrudf.names import reference

if TYPE_CHECKING:
    from attrudf.cli.database import Database

_review_option = click.option(
    "--review",
    type=click.Path(dir_okay=False),
    help="Also write the suggestions to a new CSV file, to fill in for `decisions --load`.",
)
_HAS_DRIFTED = 4  # the exit code of match --strict
_NO_MATCH = "No column matches. To see the nearest, pass --min-confidence 0."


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
@options.verify_option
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
