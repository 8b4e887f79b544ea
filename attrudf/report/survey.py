"""All that is known of some tables, gathered once for the report and for the dictionary."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from attrudf.catalog import Catalog
from attrudf.dependencies.conventions import Conventions, TableCounts
from attrudf.dependencies.copies import find_copies
from attrudf.dependencies.findings import ExactResults
from attrudf.dependencies.keys import keyed_tables
from attrudf.models import shipped_model
from attrudf.names import Dialect
from attrudf.tables import Table, TableProfile

Name = tuple[str, str]  # schema and table

# The others read well with spaces for their underscores.
_TYPE_LABELS = {
    "email": "e-mail address",
    "ip_address": "IP address",
    "mac_address": "MAC address",
    "markup": "structured text",
    "national_id": "national ID",
    "phone": "phone number",
    "url": "URL",
    "uuid": "UUID",
}
_DETAIL = re.compile(r"% hold (an? [^;]+)")  # as in "3% hold a phone number"


@dataclass
class SurveyedTable:
    profile: TableProfile
    is_wanted: bool = False  # False if it is there only as the other end of a link or a mapping
    copy_of: Table | None = None  # the live table, if this is its history or its backup
    keys: list[Any] = field(default_factory=list)  # rows of key_candidates, the likeliest first
    classes: dict[str, Any] = field(default_factory=dict)  # rows of classified_columns, by column
    links: list[Any] = field(default_factory=list)  # rows of dependency_candidates, to its parents
    children: set[Name] = field(default_factory=set)

    @property
    def table(self) -> Table:
        return self.profile.table


@dataclass
class Survey:
    title: str
    dialect: Dialect
    tables: dict[Name, SurveyedTable]  # in the order of their names
    closed_tables: Sequence[str] = ()  # those that are left out because the role may not read them


def survey(
    title: str,
    catalog: Catalog,
    tables: Sequence[Table],
    keys: Sequence[Any],
    links: Sequence[Any],
    classes: Sequence[Any],
    *,
    mapped: Sequence[Table] = (),
    closed_tables: Sequence[str] = (),
) -> Survey:
    """Of `tables`, those that they are linked to, and those of the `mapped` pairs.

    `keys`, `links` and `classes` are rows of key_candidates, dependency_candidates and
    classified_columns.
    """
    stored = {name_of(profile.table): profile for profile in catalog.stored()}
    wanted = set(map(name_of, tables))
    linked = {end for link in links for end in link_ends(link)}
    copies = _copies([profile for profile in stored.values() if not profile.table.is_derived])
    surveyed = {
        name: SurveyedTable(stored[name], name in wanted, copies.get(stored[name].table.id))
        for name in sorted(wanted.union(linked, map(name_of, mapped)) & stored.keys())
    }
    references = {(link_ends(link)[0], *link.child_columns) for link in links}
    for key in sorted(keys, key=lambda key: -key.confidence):
        name = key.table_schema, key.table_name
        # A reference that repeats is no broken key: it is how a parent has several children.
        if name in surveyed and not (key.duplicate_keys and (name, *key.columns) in references):
            surveyed[name].keys.append(key)
    for row in classes:
        if own := surveyed.get((row.table_schema, row.table_name)):
            own.classes[row.column_name] = row
    for link in links:
        child, parent = link_ends(link)
        if child in surveyed and parent in surveyed:
            surveyed[child].links.append(link)
            surveyed[parent].children.add(child)
    return Survey(title, catalog.source.dialect, surveyed, closed_tables)


def _copies(profiles: Sequence[TableProfile]) -> dict[str, Table]:
    """For each history or backup table, by id, its live table."""
    conventions = Conventions(map(TableCounts.of, profiles))
    keyed = keyed_tables(profiles, conventions, ExactResults(), shipped_model("dependencies"))
    copies = find_copies(keyed.values(), conventions)
    return {copy: keyed[live].table for copy, live in copies.items()}


def name_of(table: Table) -> Name:
    return table.schema, table.name


def link_ends(link: Any) -> tuple[Name, Name]:
    """The child and the parent of a row of dependency_candidates."""
    return (link.child_schema, link.child_table), (link.parent_schema, link.parent_table)


def type_label(semantic_type: str) -> str:
    """For people to read; empty where no type fits."""
    if semantic_type == "other":
        return ""
    return _TYPE_LABELS.get(semantic_type, semantic_type.replace("_", " "))


def details_inside(classified: Any) -> list[str]:
    """What a row of classified_columns found within the values, such as "a phone number".

    Those were counted. The row's confidence is that of the column's type, and says nothing of them.
    """
    return _DETAIL.findall(classified.evidence)


def unseen_in(table: Table) -> list[str]:
    """Sentences on what the role's rights keep out of a table's figures."""
    sentences = []
    if hidden := len(table.unreadable):
        more = f"{hidden} more column{'s' * (hidden > 1)}"
        sentences.append(f"It has {more} that this role may not read.")
    if table.depends_on_session:
        sentences.append("Other roles or sessions may see other rows of it.")
    return sentences


def is_tested(link: Any, child: Table) -> bool:
    """Whether it is known how many orphans it has. A NOT VALID constraint does not tell."""
    if link.orphan_rows is not None or link.status != "declared":
        return link.orphan_rows is not None
    columns = tuple(child.column(name).id for name in link.child_columns)
    return all(key.is_validated for key in child.foreign_keys if key.columns == columns)
