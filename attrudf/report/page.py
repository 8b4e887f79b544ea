"""The page: its content as JSON, in which tables refer to each other by position, and a script."""

import base64
import hashlib
import html
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.resources import files
from string import Template
from typing import Any

from attrudf import __version__
from attrudf.catalog import Catalog
from attrudf.catalog.decisions import Decisions, column_key
from attrudf.confidence import SUGGESTED
from attrudf.data_types import without_labels
from attrudf.figures import ROW_COUNT
from attrudf.report.charts import chart, reads_as
from attrudf.report.database_map import draw_map
from attrudf.report.survey import (
    Name,
    Survey,
    SurveyedTable,
    details_inside,
    is_tested,
    link_ends,
    name_of,
    type_label,
    unseen_in,
)
from attrudf.semantic_types.built_in import identifies_people
from attrudf.signature import withhold
from attrudf.tables import Column, ColumnProfile, Table

_PICTURED_SOURCES = 3  # for each target column
_FAINTEST_LINE = 0.1  # the least confidence that is drawn
_SCRIPTS = "content.js", "elements.js", "diagrams.js", "pages.js", "navigation.js"
_LINK_FIELDS = (
    "child_columns", "parent_columns", "confidence", "containment", "orphan_rows", "status",
    "evidence", "ddl", "duplicate_keys",
)  # fmt: skip

MatchTables = Callable[[str, str, int, float], Sequence[Any]]


@dataclass
class Mapping:
    source: Table
    target: Table
    pairs: list[dict[str, Any]]  # rows of match_tables, and whether each is accepted


def find_mappings(
    catalog: Catalog,
    named: Sequence[tuple[Table, Table]],
    tables: Sequence[Table],
    match_tables: MatchTables,
) -> list[Mapping]:
    """Of each `named` pair, and of each pair of `tables` that has an accepted match.

    `match_tables` runs the SQL call of that name.
    """
    decisions = Decisions(catalog)
    by_id = {table.id: table for table in tables}
    decided = [
        (by_id[source], by_id[target])
        for decision in decisions.active()
        for (source, _), (target, _) in [(decision.source, decision.target)]
        if decision.is_accepted and source != target and source in by_id and target in by_id
    ]
    mappings = []
    for source, target in {(own[0].id, own[1].id): own for own in [*named, *decided]}.values():
        pairs = []
        for match in match_tables(
            source.reference, target.reference, _PICTURED_SOURCES, _FAINTEST_LINE
        ):
            one = column_key(source, source.column(match.source_column))
            other = column_key(target, target.column(match.target_column))
            pairs.append(match._asdict() | {"accepted": bool(decisions.is_accepted(one, other))})
        mappings.append(Mapping(source, target, pairs))
    return mappings


def render(survey: Survey, mappings: Sequence[Mapping], *, with_values: bool = False) -> str:
    """Unless `with_values`, the page shows no more of a column than its safe signature does."""

    def read(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    style, script = read("page.css"), "\n".join(map(read, _SCRIPTS))
    content = _content(survey, mappings, with_values)
    data = json.dumps(content, separators=(",", ":"), default=vars)
    return Template(read("page.html")).substitute(
        title=html.escape(survey.title).encode("ascii", "xmlcharrefreplace").decode(),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_source(style)}; script-src {_source(script)}",
        data=data.replace("<", r"\u003c"),  # so that no name can end the element
    )


def _source(text: str) -> str:
    """What lets the browser use this text, and no other, as a style or a script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _content(survey: Survey, mappings: Sequence[Mapping], with_values: bool) -> dict[str, Any]:
    tables = survey.tables
    position = {name: at for at, name in enumerate(tables)}
    links = [link for own in tables.values() for link in own.links]
    live_links = (
        (position[child], position[parent])
        for child, parent in map(link_ends, links)
        if not tables[child].copy_of and not tables[parent].copy_of
    )
    return {
        "title": survey.title,
        "made": f"Made by attrudf {__version__} on {date.today()}",
        "dialect": survey.dialect.value,
        "with_values": with_values,
        "suggested": SUGGESTED,
        "closed_tables": survey.closed_tables,
        "tables": [_table(own, with_values) for own in tables.values()],
        "links": [_link(link, survey, position, with_values) for link in links],
        "map": draw_map([own.table.reference for own in tables.values()], live_links),
        "mappings": [
            {
                "source": position[name_of(mapping.source)],
                "target": position[name_of(mapping.target)],
                "pairs": mapping.pairs,
            }
            for mapping in mappings
        ],
    }


def _link(
    link: Any, survey: Survey, position: dict[Name, int], with_values: bool
) -> dict[str, Any]:
    child, parent = link_ends(link)
    row = {field: getattr(link, field) for field in _LINK_FIELDS} | {
        "child": position[child],
        "parent": position[parent],
        "is_tested": is_tested(link, survey.tables[child].table),
        "orphans_sql": link.orphans_sql if link.orphan_rows else None,
        "duplicates_sql": link.duplicates_sql if link.duplicate_keys else None,
    }
    if link.condition and with_values:
        row["evidence"] = f"where {link.condition}; {link.evidence}"
    elif link.condition:  # it quotes values, and the texts may repeat it
        row |= {"evidence": "holds for some of the rows only", "ddl": None, "orphans_sql": None}
    return row


def _table(surveyed: SurveyedTable, with_values: bool) -> dict[str, Any]:
    table, profile = surveyed.table, surveyed.profile
    signed = {own.column.id: own for own in profile.columns}
    return {
        "name": table.reference,
        "comment": table.comment,
        "is_view": table.is_derived,
        "copy_of": surveyed.copy_of and surveyed.copy_of.reference,
        "unseen": unseen_in(table),
        "closed_columns": len(table.unreadable),
        "rows": profile.row_count,
        "rows_estimated": any(ROW_COUNT in own.figures.estimated for own in profile.columns),
        "sampled": max((own.signature.rows for own in profile.columns), default=0),
        "keys": [
            {
                "columns": key.columns,
                "confidence": key.confidence,
                "status": key.status,
                "duplicate_keys": key.duplicate_keys,
                "duplicates_sql": key.duplicates_sql if key.duplicate_keys else None,
            }
            for key in surveyed.keys
        ],
        "columns": [
            _column(own, signed.get(own.id), surveyed.classes.get(own.name), with_values)
            for own in table.columns
        ],
    }


def _column(
    column: Column, profile: ColumnProfile | None, classified: Any, with_values: bool
) -> dict[str, Any]:
    described: dict[str, Any] = {
        "name": column.name,
        "type": column.data_type if with_values else without_labels(column.data_type),
        "comment": column.comment,
    }
    if profile:
        semantic_type = classified.semantic_type if classified else ""
        identifies = bool(classified) and identifies_people(semantic_type, classified.is_personal)
        shown = profile if with_values else replace(profile, signature=withhold(profile.signature))
        described |= {
            "holds": reads_as(shown.signature),
            "nulls": shown.figures.null_fraction,
            "distinct": shown.distinct_count,
            "estimated": shown.figures.estimated,
            "chart": chart(
                profile.signature,
                semantic_type,
                with_values=with_values,
                identifies_people=identifies,
                is_sample=profile.signature.rows < profile.row_count,
            ),
        }
    if classified and (classified.semantic_type != "other" or classified.is_personal):
        described["semantic"] = {
            "type": classified.semantic_type,
            "label": type_label(classified.semantic_type),
            "confidence": round(classified.confidence, 2),
            "is_personal": classified.is_personal,
            "evidence": classified.evidence,
            "details": details_inside(classified),
        }
    return described
