"""A data dictionary, as Markdown or as COMMENT ON statements. Neither quotes a value of any row."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from attrudf import __version__
from attrudf.confidence import SUGGESTED
from attrudf.data_types import without_labels
from attrudf.dependencies.ddl import SURE
from attrudf.dependencies.queries import table_sql
from attrudf.figures import DISTINCT_COUNT, NULL_FRACTION, ROW_COUNT
from attrudf.names import Dialect, identifier, literal, reference, visible
from attrudf.report.charts import reads_as
from attrudf.report.survey import (
    Survey,
    SurveyedTable,
    details_inside,
    link_ends,
    type_label,
    unseen_in,
)
from attrudf.signature import Kind, withhold
from attrudf.tables import Column, Relation

# What Markdown, HTML or GitHub would act on within a line. An underscore inside a word is safe.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$#@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=(?i:www))\.")
_PLAIN_MEANING = {Kind.DATE: "date", Kind.TIME: "time_of_day", Kind.BOOLEAN: "flag"}
_MOST_NAMED = 6  # of a table's children
_MARK = "[attrudf]"  # ends each comment, so that readers know that no person wrote it

_HEADING = """\
-- Comments for the tables and columns that have none. Read them, correct them, and run the file.
-- If one would replace a comment that was written since this file was made, it changes nothing."""
_CONFLICT = "some of these have got a comment since this script was made: make it again"
_COMMENTS = {
    Dialect.POSTGRES: """\
SELECT objoid, objsubid, description FROM pg_catalog.pg_description
    WHERE classoid = 'pg_catalog.pg_class'::regclass""",
    Dialect.DUCKDB: """\
SELECT database_name, schema_name, table_name, column_name, comment
    FROM (FROM duckdb_columns() UNION ALL BY NAME FROM duckdb_tables()) WHERE comment <> ''""",
}
_FAIL_IF_ANY = {
    Dialect.POSTGRES: """\
DO $$ BEGIN IF EXISTS (
    {rows}
) THEN RAISE '{message}'; END IF; END $$;""",
    Dialect.DUCKDB: """\
SELECT error('{message}') FROM (
    {rows}
);""",
}


def to_markdown(survey: Survey) -> str:
    lines = [
        f"# Data dictionary of {_escaped(survey.title)}",
        "",
        f"Made by attrudf {__version__} on {date.today()}. Descriptions are inferred from names and"
        " values, and comments are the database's own. A ~ marks an estimate.",
    ]
    if closed := ", ".join(survey.closed_tables):
        lines += ["", f"Left out, since this role may not read them: {_escaped(closed)}."]
    for surveyed in (own for own in survey.tables.values() if own.is_wanted):
        table, profile = surveyed.table, surveyed.profile
        is_estimate = any(ROW_COUNT in own.figures.estimated for own in profile.columns)
        rows = f"{'~' * is_estimate}{profile.row_count:,} row{'s' * (profile.row_count != 1)}"
        size = f"A view of {rows}." if table.is_derived else f"A table of {rows}."
        about = " ".join([size, *unseen_in(table), *_about_table(surveyed, survey)])
        lines += ["", f"## {_escaped(table.reference)}", "", _escaped(about)]
        if table.comment:
            lines += ["", f"Comment: {_escaped(table.comment)}"]
        has_comments = any(column.comment for column in table.columns)
        headings = ["Column", "Type", "NULL", "Distinct", "Description", "Comment"]
        width = len(headings) - (not has_comments)
        cells = [headings, *(_cells(surveyed, own, survey) for own in table.columns)]
        head, *body = (f"| {' | '.join(map(_escaped, row[:width]))} |" for row in cells)
        lines += ["", head, "|---|---|--:|--:|---|" + "---|" * has_comments, *body]
    return "\n".join(lines) + "\n"


def _cells(surveyed: SurveyedTable, column: Column, survey: Survey) -> list[str]:
    named = [column.name, without_labels(column.data_type)]
    profile = next((own for own in surveyed.profile.columns if own.column.id == column.id), None)
    if profile is None:
        return [*named, "", "", "Could not be read.", column.comment]
    share, distinct, estimated = profile.figures
    nulls = "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
    about = " ".join(_about_column(surveyed, column, survey))
    return [
        *named,
        "~" * (NULL_FRACTION in estimated) + nulls,
        "~" * (DISTINCT_COUNT in estimated) + f"{distinct:,}",
        about or _sentence(reads_as(withhold(profile.signature))),
        column.comment,
    ]


def _escaped(text: str) -> str:
    """As text on one line of Markdown, anywhere but at its start."""
    return _MARKUP.sub(r"\\\g<0>", visible(re.sub(r"\s*\n\s*", " ", text)))


def to_comments(survey: Survey) -> str:
    """A script in the source's dialect, which is one transaction."""
    blocks = []
    for surveyed in (own for own in survey.tables.values() if own.is_wanted):
        table = surveyed.table
        if table.relation == Relation.IMPORTED:
            continue
        name = table.sql if survey.dialect == Dialect.POSTGRES else table_sql(table)
        is_plain_table = table.relation == Relation.TABLE and not table.is_derived
        comments = {}
        if is_plain_table and not table.comment:
            comments[f"TABLE {name}"] = _about_table(surveyed, survey)
        for column in (column for column in table.columns if not column.comment):
            about = _about_column(surveyed, column, survey)
            comments[f"COLUMN {name}.{identifier(column.name)}"] = about
        statements = [
            f"COMMENT ON {target} IS {literal(visible(' '.join([*about, _MARK])))};"
            for target, about in comments.items()
            if about
        ]
        blocks += ["\n".join(statements)] * bool(statements)
    if not blocks:
        return "-- There is nothing to say of any table or column that has no comment.\n"
    comments_now = _COMMENTS[survey.dialect]
    replaced = f"SELECT * FROM attrudf_former_comments EXCEPT {comments_now}"
    parts = [
        _HEADING,
        f"BEGIN;\nCREATE TEMPORARY TABLE attrudf_former_comments AS\n    {comments_now};",
        *blocks,
        _FAIL_IF_ANY[survey.dialect].format(rows=replaced, message=_CONFLICT),
        "DROP TABLE attrudf_former_comments;\nCOMMIT;\n",
    ]
    return "\n\n".join(parts)


def _about_table(surveyed: SurveyedTable, survey: Survey) -> list[str]:
    """Only what stays true as rows come and go."""
    sentences = []
    if surveyed.copy_of:
        sentences.append(f"A history or a backup of {surveyed.copy_of.reference}.")
    if key := _main_key(surveyed):
        sentences.append(_sentence(f"one row for each {_listed(key.columns)}", key.confidence))
    children = [survey.tables[child] for child in sorted(surveyed.children)]
    if names := [child.table.reference for child in children if not child.copy_of]:
        listed = f"{len(names)} tables" if len(names) > _MOST_NAMED else ", ".join(names)
        sentences.append(f"Referred to by {listed}.")
    return sentences


def _about_column(surveyed: SurveyedTable, column: Column, survey: Survey) -> list[str]:
    sentences = []
    if (key := _main_key(surveyed)) and column.name in key.columns:
        role = f"part of the key {_listed(key.columns)}" if key.columns[1:] else "the key"
        sentences.append(_sentence(role, key.confidence))
    for link in (link for link in surveyed.links if column.name in link.child_columns):
        parent = survey.tables[link_ends(link)[1]].table.reference
        text = f"refers to {parent}.{_listed(link.parent_columns)}"
        text += f" as part of {_listed(link.child_columns)}" if link.child_columns[1:] else ""
        text += " in some rows" if link.condition else ""  # which quotes a value
        sentences.append(_sentence(text, link.confidence))
    if (classified := surveyed.classes.get(column.name)) and classified.confidence >= SUGGESTED:
        label = type_label(classified.semantic_type)
        if label and _PLAIN_MEANING.get(column.kind) != classified.semantic_type:
            sentences.append(_sentence(label, classified.confidence))
    if classified and (details := details_inside(classified)):
        sentences.append(f"Personal data: values were seen that hold {' or '.join(details)}.")
    elif classified and classified.is_personal:
        sentences.append(_sentence("personal data", classified.confidence))
    return sentences


def _main_key(surveyed: SurveyedTable) -> Any:
    """The likeliest key that has no duplicates, or None."""
    return next((key for key in surveyed.keys if not key.duplicate_keys), None)


def _listed(columns: Sequence[str]) -> str:
    listed = ", ".join(map(reference, columns))
    return f"({listed})" if columns[1:] else listed


def _sentence(text: str, confidence: float = 1.0) -> str:
    text = text if confidence >= SURE else f"probably {text}"
    return f"{text[0].upper()}{text[1:]}."
